"""How far rounding can take each float tensor of a graph from its exact value.

A difference of nearly equal numbers is small, but keeps the errors of those numbers, so an output's own size is no
measure of its error. First-order error analysis gives one: each operator rounds its result, a sum also rounds each
partial sum, and the errors of each operand pass on, times the derivative. Separate errors are independent, so they
add as squares.
"""

import math
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from model import Model, Tensor
from tools import Array

PRODUCTS = {"CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "MATMUL"}
# Each element of their results is one of an operand, but for its sign.
EXACT = {"ABS", "NEGATE", "CLAMP", "MAXIMUM", "SELECT", "MAX_POOL2D", "REDUCE_MAX", "REDUCE_MIN", "GATHER"}
EXACT |= {"CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE"}


def roundoff(dtype: str) -> float:
    return float(np.finfo(dtype).eps) / 2


def terms(name: str, operands: list[Array], result: Array) -> float:
    """How many terms each element of the result sums."""
    if name in PRODUCTS:
        batches = result.shape[0] if name == "MATMUL" else 1
        return float(operands[1].size / batches / result.shape[-1])
    return operands[0].size / result.size if name == "REDUCE_SUM" else 1


def gains(name: str, operands: list[Array], result: Array) -> list[float]:
    """For each float operand, how much its errors grow."""
    root = math.sqrt(terms(name, operands, result))
    if name in PRODUCTS:
        norms = [root * math.sqrt(np.mean(np.square(operand))) for operand in operands[:2]]
        return [norms[1], norms[0]] + [1] * (len(operands) - 2)
    if name == "MUL":
        return [np.abs(operand).max() for operand in reversed(operands)]
    # The other operators of the random graphs add, move data, or have a slope of about one at most.
    return [root] * len(operands)


def reference_values(model: Model) -> Mapping[Tensor, Array]:
    """What each float tensor holds, by the reference model. The model must not have been written yet."""
    results = [result for _, _, result in model.operators if result.is_float]
    with tempfile.TemporaryDirectory() as scratch:
        files = model.write(Path(scratch), results)
        values = dict(zip(results, model.run_reference(Path(scratch), files, results), strict=True))
    return {**dict(model.inputs), **model.constants, **values}


def rounding_errors(model: Model) -> Mapping[Tensor, float]:
    """For each float tensor, the error to expect in its largest elements."""
    values = {tensor: array.astype(float) for tensor, array in reference_values(model).items() if tensor.is_float}
    errors = dict.fromkeys(values, 0.0)
    for name, inputs, result in model.operators:
        if not result.is_float:
            continue
        floats = [tensor for tensor in inputs if tensor.is_float]
        operands = [values[tensor] for tensor in floats]
        factors = gains(name, operands, values[result])
        inherited = [gain * errors[tensor] for gain, tensor in zip(factors, floats, strict=True)]
        if name in EXACT:
            errors[result] = max(inherited)
            continue
        final = roundoff(result.dtype) * np.abs(values[result]).max()
        partial_sum = factors[0] * np.abs(operands[0]).max()
        accumulated = roundoff("float32") * partial_sum * math.sqrt(terms(name, operands, values[result]))
        errors[result] = math.hypot(final, accumulated, *inherited)
    return errors
