"""Writes TOSA graphs, and turns them into networks that `networks.py` and the benchmarks take."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tools
from tools import Array
from tosa_tools import tosa_serializer as ts  # type: ignore[import-untyped]

Shape = Sequence[int]
TYPES = {
    "bool": ts.DType.BOOL,
    "int8": ts.DType.INT8,
    "int16": ts.DType.INT16,
    "int32": ts.DType.INT32,
    "int64": ts.DType.INT48,
    "float16": ts.DType.FP16,
    "float32": ts.DType.FP32,
}
SUMS = {"int8": "int32", "int16": "int64", "float16": "float16", "float32": "float32"}
PROPAGATE = ts.NanPropagationMode.PROPAGATE


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype.startswith("float")


def accumulator(dtype: str) -> Any:
    return ts.DType.FP32 if dtype.startswith("float") else TYPES[SUMS[dtype]]


class Model:
    """A graph under construction. Methods work out the shape of their result."""

    def __init__(self, seed: int = 0) -> None:
        self.random = np.random.default_rng(seed)
        self.serializer = ts.TosaSerializer(targetMajor=1, targetMinor=0, targetPatch=2, targetDraft=False)
        self.inputs: list[tuple[Tensor, Array]] = []
        self.constants: dict[Tensor, Array] = {}
        self.operators: list[tuple[str, Sequence[Tensor], Tensor]] = []
        self.log: list[str] = []

    def values(self, shape: Shape, dtype: str) -> Array:
        """Random elements: floats of about 1, or integers of at most 16 bits."""
        if dtype.startswith("float"):
            return self.random.standard_normal(shape).astype(dtype)
        low, high = {"bool": (0, 2), "int8": (-128, 128)}.get(dtype, (-32768, 32768))
        return self.random.integers(low, high, shape).astype(dtype)

    def input(self, values: Array) -> Tensor:
        placeholder = self.serializer.addPlaceholder(values.shape, TYPES[values.dtype.name], None)
        tensor = Tensor(placeholder.name, values.shape, values.dtype.name)
        self.inputs.append((tensor, values))
        return tensor

    def constant(self, values: Any, dtype: str | None = None) -> Tensor:
        array = np.ascontiguousarray(values, dtype)
        constant = self.serializer.addConst(array.shape, TYPES[array.dtype.name], array)
        tensor = Tensor(constant.name, array.shape, array.dtype.name)
        self.constants[tensor] = array
        return tensor

    def numbers(self, values: Sequence[int]) -> Tensor:
        """A `shape_t` operand."""
        constant = self.serializer.addConst([len(values)], ts.DType.SHAPE, np.array(values, "int64"))
        return Tensor(constant.name, (len(values),), "shape")

    def ops(
        self, name: str, inputs: Sequence[Tensor], shape: Shape, dtype: str, count: int, *rest: Any
    ) -> list[Tensor]:
        """An operator with `count` results, and the attributes `rest`."""
        shape = tuple(map(int, shape))
        results = [
            Tensor(self.serializer.addIntermediate(shape, TYPES[dtype]).name, shape, dtype) for _ in range(count)
        ]
        attribute, op = ts.TosaSerializerAttribute(), getattr(ts.Op, name)
        attribute.setAttribute(op, *rest)
        self.serializer.addOperator(op, [x.name for x in inputs], [x.name for x in results], attribute)
        self.operators += [(name, inputs, result) for result in results]
        self.log.append(f"{results[0].name} {dtype}{list(shape)} = {name} {[x.name for x in inputs]} {rest}")
        return results

    def op(self, name: str, inputs: Sequence[Tensor], shape: Shape, dtype: str, *attributes: Any) -> Tensor:
        return self.ops(name, inputs, shape, dtype, 1, *attributes)[0]

    def map(self, name: str, *operands: Tensor | float, dtype: str | None = None, rest: Sequence[Any] = ()) -> Tensor:
        """An elementwise operator. Numbers become constants like the first operand."""
        first = next(x for x in operands if isinstance(x, Tensor))
        ones = [1] * len(first.shape)
        inputs = [x if isinstance(x, Tensor) else self.constant(np.full(ones, x), first.dtype) for x in operands]
        shape = np.broadcast_shapes(*(x.shape for x in inputs))
        dtype = dtype or ("bool" if name in ("EQUAL", "GREATER", "GREATER_EQUAL") else inputs[-1].dtype)
        if name == "MUL":
            inputs.append(self.constant(rest or [0], "int8"))
            dtype, rest = dtype if first.is_float else "int32", ()
        elif name == "NEGATE":
            inputs += [self.constant([0], dtype), self.constant([0], dtype)]
        return self.op(name, inputs, shape, dtype, *([PROPAGATE] if name in ("MAXIMUM", "MINIMUM") else rest))

    def clamp(self, x: Tensor, low: float, high: float) -> Tensor:
        bounds = [list(np.array(bound, x.dtype).tobytes().ljust(8, b"\0")) for bound in (low, high)]
        return self.op("CLAMP", [x], x.shape, x.dtype, *bounds, PROPAGATE)

    def rescale(self, x: Tensor, scale: Any, dtype: str, zeros: Shape = (0, 0), double: bool = False) -> Tensor:
        """Multiplies by one real number, or by one for each channel."""
        bits = 15 if x.dtype == "int64" else 31
        fractions, exponents = np.frexp(np.atleast_1d(scale))
        multipliers = self.constant(fractions * 2**bits, f"int{bits + 1}")
        inputs = [x, multipliers, self.constant(bits - exponents, "int8")]
        inputs += [self.constant(zeros[:1], x.dtype), self.constant(zeros[1:], dtype)]
        mode = ts.RoundingMode.DOUBLE_ROUND if double and bits == 31 else ts.RoundingMode.SINGLE_ROUND
        return self.op("RESCALE", inputs, x.shape, dtype, bits == 31, mode, multipliers.size > 1, False, False)

    def table(self, x: Tensor, entries: Array) -> Tensor:
        return self.op("TABLE", [x, self.constant(entries, x.dtype)], x.shape, "int8" if x.dtype == "int8" else "int32")

    def fit(self, x: Tensor, reach: Shape, stride: Shape, pad: Shape) -> tuple[Tensor, list[int], list[int]]:
        """Trims the far padding, and if need be the input, so that the stride divides evenly, as exporters do."""
        pad, shape, outputs = list(pad), list(x.shape), []
        for axis, (window, step) in enumerate(zip(reach, stride, strict=True)):
            count, excess = divmod(shape[axis + 1] + pad[2 * axis] + pad[2 * axis + 1] - window, step)
            if excess - pad[2 * axis + 1] >= shape[axis + 1]:
                count, excess = count + 1, excess - step
            shape[axis + 1] -= max(0, excess - pad[2 * axis + 1])
            pad[2 * axis + 1] = max(0, pad[2 * axis + 1] - excess)
            outputs.append(count + 1)
        return x if tuple(shape) == x.shape else self.slice(x, [0] * len(shape), shape), pad, outputs

    def conv(
        self, x: Tensor, weights: Tensor, bias: Tensor, *, stride: Shape, pad: Shape, dilation: Shape,
        zeros: Shape = (0, 0), depthwise: bool = False,
    ) -> Tensor:  # fmt: skip
        kernel = weights.shape[:2] if depthwise else weights.shape[1:-1]
        channels = math.prod(weights.shape[2:]) if depthwise else weights.shape[0]
        x, pad, outputs = self.fit(x, [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)], stride, pad)
        inputs = [x, weights, bias, self.constant(zeros[:1], x.dtype), self.constant(zeros[1:], weights.dtype)]
        name, shape = "DEPTHWISE_CONV2D" if depthwise else f"CONV{len(kernel)}D", [x.shape[0], *outputs, channels]
        return self.op(name, inputs, shape, bias.dtype, pad, stride, dilation, False, accumulator(x.dtype))

    def transpose_conv(
        self, x: Tensor, weights: Tensor, bias: Tensor, *, stride: Shape, pad: Shape, zeros: Shape = (0, 0)
    ) -> Tensor:
        sides = [(x.shape[a + 1] - 1) * stride[a] + pad[2 * a] + pad[2 * a + 1] + weights.shape[a + 1] for a in (0, 1)]
        inputs = [x, weights, bias, self.constant(zeros[:1], x.dtype), self.constant(zeros[1:], weights.dtype)]
        shape = [x.shape[0], *sides, weights.shape[0]]
        return self.op("TRANSPOSE_CONV2D", inputs, shape, bias.dtype, pad, stride, False, accumulator(x.dtype))

    def matmul(self, a: Tensor, b: Tensor, zeros: Shape = (0, 0)) -> Tensor:
        inputs = [a, b, self.constant(zeros[:1], a.dtype), self.constant(zeros[1:], a.dtype)]
        return self.op("MATMUL", inputs, [*a.shape[:2], b.shape[2]], "float32" if a.is_float else SUMS[a.dtype])

    def pool(self, name: str, x: Tensor, kernel: Shape, stride: Shape, pad: Shape, zeros: Shape = (0, 0)) -> Tensor:
        x, pad, outputs = self.fit(x, kernel, stride, pad)
        inputs, last = [x], PROPAGATE
        if name == "AVG_POOL2D":
            inputs += [self.constant([zero], x.dtype) for zero in zeros]
            last = ts.DType.FP32 if x.is_float else ts.DType.INT32
        return self.op(name, inputs, [x.shape[0], *outputs, x.shape[3]], x.dtype, kernel, stride, pad, last)

    def upsample(self, x: Tensor, factor: int, bilinear: bool) -> Tensor:
        """With half-pixel centres. Bilinear integers come out times `4 * factor ** 2`."""
        numbers = [[2 * factor, 2] * 2, [1 - factor] * 2, [factor - 1] * 2]
        shape = [x.shape[0], x.shape[1] * factor, x.shape[2] * factor, x.shape[3]]
        mode = ts.ResizeMode.BILINEAR if bilinear else ts.ResizeMode.NEAREST
        return self.op("RESIZE", [x, *map(self.numbers, numbers)], shape, SUMS[x.dtype] if bilinear else x.dtype, mode)

    def reduce(self, name: str, x: Tensor, axis: int) -> Tensor:
        shape = [*x.shape[:axis], *([] if name == "ARGMAX" else [1]), *x.shape[axis + 1 :]]
        attributes = [axis, PROPAGATE] if name.endswith(("MAX", "MIN")) else [axis]
        return self.op(name, [x], shape, "int32" if name == "ARGMAX" else x.dtype, *attributes)

    def reshape(self, x: Tensor, shape: Shape) -> Tensor:
        return self.op("RESHAPE", [x, self.numbers(shape)], shape, x.dtype)

    def transpose(self, x: Tensor, order: Shape) -> Tensor:
        return self.op("TRANSPOSE", [x], [x.shape[axis] for axis in order], x.dtype, order)

    def slice(self, x: Tensor, start: Shape, size: Shape) -> Tensor:
        return self.op("SLICE", [x, self.numbers(start), self.numbers(size)], size, x.dtype)

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self.op("CONCAT", parts, shape, parts[0].dtype, axis)

    def pad(self, x: Tensor, amounts: Shape, value: float) -> Tensor:
        shape = [dim + amounts[2 * axis] + amounts[2 * axis + 1] for axis, dim in enumerate(x.shape)]
        return self.op("PAD", [x, self.numbers(amounts), self.constant([value], x.dtype)], shape, x.dtype)

    def tile(self, x: Tensor, counts: Shape) -> Tensor:
        return self.op("TILE", [x, self.numbers(counts)], np.multiply(x.shape, counts).tolist(), x.dtype)

    def gather(self, x: Tensor, indices: Tensor) -> Tensor:
        return self.op("GATHER", [x, indices], [*indices.shape, x.shape[2]], x.dtype)

    def write(self, folder: Path, outputs: Sequence[Tensor]) -> list[str]:
        """Writes the graph and its inputs, and returns the inputs' files. A model can be written only once."""
        tensors = self.serializer.currRegion.currBasicBlock.tensors
        for output in outputs:
            self.serializer.addOutputTensor(tensors[output.name])
        (folder / "model.tosa").write_bytes(self.serializer.serialize())
        (folder / "operators.txt").write_text("\n".join([*self.log, f"outputs: {[x.name for x in outputs]}\n"]))
        files = [f"input_{index}.npy" for index in range(len(self.inputs))]
        for file, (_, values) in zip(files, self.inputs, strict=True):
            np.save(folder / file, values)
        return files

    def run_reference(self, folder: Path, input_files: Sequence[str], outputs: Sequence[Tensor]) -> list[Array]:
        """Runs the written graph on the reference model, which leaves its outputs in expected/."""
        inputs = {tensor.name: file for (tensor, _), file in zip(self.inputs, input_files, strict=True)}
        return tools.run_reference(folder, inputs, [output.name for output in outputs])

    def save(self, folder: Path, outputs: Sequence[Tensor], expected: bool = True) -> None:
        """Writes the scenario and, if `expected`, what the reference model makes of it."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        files = self.write(folder, outputs)
        if expected:
            self.run_reference(folder, files, outputs)
        tools.convert(folder, "model.tosa", files)
