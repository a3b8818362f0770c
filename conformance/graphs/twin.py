"""Builds a network twice from one description: as TOSA, the way that ExecuTorch lowers it, and as ONNX.

Each layer also runs in NumPy, which calibrates the quantisation of the TOSA network. onnxruntime quantises its twin
itself, so the twin is for timing only.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from model import Model, Shape, Tensor
from tools import Array

import toolbox

# Nothing else needs onnx, so it is installed apart and on first use.
sys.path.append(str(toolbox.site_packages(toolbox.venv("onnx", ["onnx==1.21.0"]))))
onnx = import_module("onnx")
quantize_twin = import_module("quantize").quantize_twin

NHWC, NCHW = [0, 2, 3, 1], [0, 3, 1, 2]
FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "Relu": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "EXP": np.exp,
    "RECIPROCAL": lambda x: 1 / np.maximum(x, 1e-3),
    "RSQRT": lambda x: np.maximum(x, 1e-3) ** -0.5,
}
BINARY: dict[str, Callable[[Array, Array], Array]] = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}


@dataclass
class Value:
    """Images are NHWC in `tensor` and `real`, and NCHW under `name` in the ONNX graph."""

    tensor: Tensor
    real: Array
    scale: float = 1
    zero: int = 0
    name: str = ""


def quantisation(real: Array) -> tuple[float, int]:
    low, high = min(float(real.min()), 0), max(float(real.max()), 1e-6)
    return (high - low) / 255, round(-128 - 255 * low / (high - low))


class Lowering:
    """TOSA operators on values in one element type."""

    def __init__(self, dtype: str) -> None:
        self.model, self.dtype, self.is_quantised = Model(1), dtype, dtype == "int8"

    def encode(self, real: Array, make: Callable[[Array], Tensor]) -> Value:
        if not self.is_quantised:
            return Value(make(real.astype(self.dtype)), real)
        scale, zero = quantisation(real)
        return Value(make(np.clip(np.round(real / scale) + zero, -128, 127).astype("int8")), real, scale, zero)

    def narrow(self, wide: Tensor, unit: Any, real: Array) -> Value:
        """The result of an operator whose int32 output counts in steps of `unit`."""
        if not self.is_quantised:
            return Value(wide, real)
        scale, zero = quantisation(real)
        return Value(self.model.rescale(wide, unit / scale, "int8", [0, zero]), real, scale, zero)

    def widen(self, x: Value, unit: float) -> Tensor:
        return self.model.rescale(x.tensor, x.scale / unit, "int32", [x.zero, 0]) if self.is_quantised else x.tensor

    def binary(self, name: str, a: Value, b: Value | float | Array) -> Value:
        if not isinstance(b, Value):
            b = self.encode(np.reshape(b, [1] * (a.real.ndim - 1) + [-1]), self.model.constant)
        units = [a.scale, b.scale] if name == "MUL" else [max(a.scale, b.scale) / 2**19] * 2
        wide = self.model.map(name, self.widen(a, units[0]), self.widen(b, units[1]))
        return self.narrow(wide, math.prod(units) if name == "MUL" else units[0], BINARY[name](a.real, b.real))

    def sum(self, x: Value, axis: int) -> Value:
        wide = self.model.reduce("REDUCE_SUM", self.widen(x, x.scale), axis)
        return self.narrow(wide, x.scale, x.real.sum(axis, keepdims=True))

    def mean(self, x: Value, axis: int) -> Value:
        return self.binary("MUL", self.sum(x, axis), 1 / x.real.shape[axis])

    def function(self, name: str, x: Value) -> Value:
        real = FUNCTIONS[name](x.real)
        if name == "Relu":
            top = 127 if self.is_quantised else float(np.finfo(self.dtype).max)
            return Value(self.model.clamp(x.tensor, x.zero, top), real, x.scale, x.zero)
        if self.is_quantised:
            scale, zero = quantisation(real)
            entries = FUNCTIONS[name]((np.arange(-128, 128) - x.zero) * x.scale) / scale + zero
            return Value(self.model.table(x.tensor, np.clip(np.round(entries), -128, 127)), real, scale, zero)
        if name == "Gelu":
            gate = self.model.map("ADD", self.model.map("ERF", self.model.map("MUL", x.tensor, 0.5**0.5)), 1)
            return Value(self.model.map("MUL", x.tensor, self.model.map("MUL", gate, 0.5)), real)
        return Value(self.model.map(name.upper(), x.tensor), real)

    def convolve(self, x: Value, weights: Array, bias: Array, stride: int, dilation: int, pad: int) -> Value:
        """`weights` are OIHW, with one input channel if the convolution is depthwise."""
        size, depthwise = weights.shape[2], weights.shape[1] != x.real.shape[3]
        padded = np.pad(x.real, [(0, 0), (pad, pad), (pad, pad), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, [(size - 1) * dilation + 1] * 2, (1, 2))  # type: ignore[call-overload]
        windows = windows[:, ::stride, ::stride, :, ::dilation, ::dilation]
        real = (
            (windows * weights[:, 0]).sum((4, 5))
            if depthwise
            else np.tensordot(windows, weights, ([3, 4, 5], [1, 2, 3]))
        )
        steps = np.abs(weights).max((1, 2, 3)) / 127
        stored, offsets = weights.astype(self.dtype), bias.astype(self.dtype)
        if self.is_quantised:
            stored = np.round(weights / steps[:, None, None, None]).astype("int8")
            offsets = np.round(bias / steps / x.scale).astype("int32")
        constants = (
            self.model.constant(stored.transpose([2, 3, 0, 1] if depthwise else NHWC)),
            self.model.constant(offsets),
        )
        wide = self.model.conv(
            x.tensor,
            *constants,
            stride=[stride] * 2,
            pad=[pad] * 4,
            dilation=[dilation] * 2,
            zeros=[x.zero, 0],
            depthwise=depthwise,
        )
        return self.narrow(wide, steps * x.scale, real + bias)

    def reshaped(self, x: Value, shape: Shape) -> Value:
        return Value(self.model.reshape(x.tensor, shape), x.real.reshape(shape), x.scale, x.zero)

    def transposed(self, x: Value, order: Shape) -> Value:
        return Value(self.model.transpose(x.tensor, order), x.real.transpose(order), x.scale, x.zero)


class Twin(Lowering):
    """Layers, each in both forms. The ONNX graph keeps to f32 inside if it is to be quantised."""

    def __init__(self, dtype: str) -> None:
        super().__init__(dtype)
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self.native_type = "float32" if self.is_quantised else dtype
        self.image = np.zeros(0)

    def named(self, value: Value, op: str, *inputs: Value | Array | str, **attributes: Any) -> Value:
        """Gives `value` the ONNX node that computes it."""
        names = []
        for operand in inputs:
            if isinstance(operand, np.ndarray):
                array = operand.astype(self.native_type) if operand.dtype == float else operand
                self.initializers.append(onnx.numpy_helper.from_array(array, f"w{len(self.initializers)}"))
                operand = self.initializers[-1].name
            names.append(operand if isinstance(operand, str) else operand.name)
        name = f"v{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(op, names, [name], **attributes))
        return Value(value.tensor, value.real, value.scale, value.zero, name)

    def input(self, height: int, width: int) -> Value:
        self.image = self.model.random.standard_normal([1, 3, height, width])
        x = self.transposed(self.encode(self.image, self.model.input), NHWC)
        x.name = "input"
        return x

    def parameters(self, *shape: int) -> tuple[Array, Array]:
        normal = self.model.random.standard_normal
        return normal(shape) * (1.5 / math.prod(shape[1:])) ** 0.5, normal(shape[0]) / 10

    def conv(self, x: Value, channels: int | None, size: int = 1, stride: int = 1, dilation: int = 1) -> Value:
        """Depthwise without `channels`."""
        inputs, pad = x.real.shape[3], 0 if size == stride else size // 2 * dilation
        weights, bias = self.parameters(channels or inputs, inputs if channels else 1, size, size)
        attributes = {"strides": [stride] * 2, "dilations": [dilation] * 2, "pads": [pad] * 4}
        y = self.convolve(x, weights, bias, stride, dilation, pad)
        return self.named(y, "Conv", x, weights, bias, group=1 if channels else inputs, **attributes)

    def linear(self, x: Value, features: int) -> Value:
        *leading, inputs = x.real.shape
        weights, bias = self.parameters(features, inputs, 1, 1)
        y = self.convolve(self.reshaped(x, [1, 1, math.prod(leading), inputs]), weights, bias, 1, 1, 0)
        y = self.reshaped(y, [*leading, features])
        return self.named(y, "Add", self.named(y, "MatMul", x, weights[:, :, 0, 0].T), bias)

    def activate(self, x: Value, name: str = "Relu") -> Value:
        return self.named(self.function(name, x), name, x)

    def combine(self, name: str, a: Value, b: Value | float) -> Value:
        return self.named(self.binary(name, a, b), name.title(), a, b if isinstance(b, Value) else np.array(b))

    def global_mean(self, x: Value) -> Value:
        return self.named(self.mean(self.mean(x, 2), 1), "GlobalAveragePool", x)

    def max_pool(self, x: Value) -> Value:
        real = x.real.reshape(1, x.real.shape[1] // 2, 2, x.real.shape[2] // 2, 2, -1).max((2, 4))
        y = Value(self.model.pool("MAX_POOL2D", x.tensor, [2, 2], [2, 2], [0] * 4), real, x.scale, x.zero)
        return self.named(y, "MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])

    def upsample(self, x: Value, factor: int) -> Value:
        """Bilinear, for floats. Calibration takes the nearest pixel."""
        y = Value(self.model.upsample(x.tensor, factor, True), x.real.repeat(factor, 1).repeat(factor, 2))
        return self.named(y, "Resize", x, "", np.array([1, 1, factor, factor], "float32"), mode="linear")

    def concat(self, parts: Sequence[Value]) -> Value:
        real = np.concatenate([part.real for part in parts], 3)
        scale, zero = quantisation(real) if self.is_quantised else (1, 0)
        tensors = [
            self.model.rescale(x.tensor, x.scale / scale, "int8", [x.zero, zero]) if self.is_quantised else x.tensor
            for x in parts
        ]
        return self.named(Value(self.model.concat(tensors, 3), real, scale, zero), "Concat", *parts, axis=1)

    def channels(self, x: Value, start: int, end: int) -> Value:
        real = x.real[..., start:end]
        y = Value(self.model.slice(x.tensor, [0, 0, 0, start], real.shape), real, x.scale, x.zero)
        return self.named(y, "Slice", x, np.array([start]), np.array([end]), np.array([1]))

    def planar(self, x: Value) -> Value:
        """An image as NCHW in both graphs, for `reshape`, `transpose` and the output."""
        y = self.transposed(x, NCHW)
        y.name = x.name
        return y

    def interleaved(self, x: Value) -> Value:
        """Undoes `planar`."""
        y = self.transposed(x, NHWC)
        y.name = x.name
        return y

    def reshape(self, x: Value, *shape: int) -> Value:
        return self.named(self.reshaped(x, shape), "Reshape", x, np.array(shape))

    def transpose(self, x: Value, *order: int) -> Value:
        return self.named(self.transposed(x, order), "Transpose", x, perm=order)

    def matmul(self, a: Value, b: Value) -> Value:
        wide = self.model.matmul(a.tensor, b.tensor, [a.zero, b.zero])
        return self.named(self.narrow(wide, a.scale * b.scale, a.real @ b.real), "MatMul", a, b)

    def softmax(self, x: Value) -> Value:
        axis = x.real.ndim - 1
        top = Value(self.model.reduce("REDUCE_MAX", x.tensor, axis), x.real.max(axis, keepdims=True), x.scale, x.zero)
        powers = self.function("EXP", self.binary("SUB", x, top))
        return self.named(self.binary("MUL", powers, self.function("RECIPROCAL", self.sum(powers, axis))), "Softmax", x)

    def layer_norm(self, x: Value) -> Value:
        axis = x.real.ndim - 1
        gain, bias = (self.model.random.normal(centre, 0.1, x.real.shape[axis]) for centre in (1, 0))
        centred = self.binary("SUB", x, self.mean(x, axis))
        variance = self.binary("ADD", self.mean(self.binary("MUL", centred, centred), axis), 1e-5)
        y = self.binary("MUL", self.binary("MUL", centred, self.function("RSQRT", variance)), gain)
        return self.named(self.binary("ADD", y, bias), "LayerNormalization", x, gain, bias)

    def save(self, folder: Path, output: Value) -> None:
        self.model.save(folder, [output.tensor])
        (folder / "native").mkdir()
        image, path = self.image.astype(self.native_type), folder / "native/model.onnx"
        np.save(folder / "native/input_0.npy", image)
        element = onnx.helper.np_dtype_to_tensor_dtype(image.dtype)
        ports = [("input", image.shape), (output.name, output.real.shape)]
        source, result = ([onnx.helper.make_tensor_value_info(name, element, shape)] for name, shape in ports)
        graph = onnx.helper.make_graph(self.nodes, folder.name, source, result, self.initializers)
        onnx.save(onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 20)]), path)
        if self.is_quantised:
            quantize_twin(path, {"input": image})
