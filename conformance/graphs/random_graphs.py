"""Checks seeded random graphs against the TOSA reference model.

Single operators cannot show a fault in fusion, placement or the memory plan. These graphs branch and join, mix
arithmetic with data movement, and have sizes on both sides of every vector and tile width.
"""

import argparse
import json
import math
import random
import shutil
from collections.abc import Callable

import conditioning
import networks
import numpy as np
import tools
from model import SUMS, Model, Tensor

import toolbox

MAX_ELEMENTS = 150_000
# Graphs whose outputs are mostly rounding error, which every run includes.
CANCELLING_SEEDS = [1760, 2970, 2992, 3567]
CHANNELS = [1, 2, 3, 4, 5, 8, 15, 16, 17, 24, 32, 48, 63, 64, 80, 96, 130]


class Grower:
    """Grows a graph whose tensors have one element type, and values that stay in its range."""

    def __init__(self, seed: int) -> None:
        self.model, self.random = Model(seed), random.Random(seed)
        self.dtype = self.random.choice(["int8", "int8", "int8", "int16", "float32", "float32", "float16"])
        self.is_float = self.dtype.startswith("float")
        shape = [self.random.choice([1, 1, 2]), *self.random.choices(range(1, 24), k=2), self.random.choice(CHANNELS)]
        self.tensors = [self.model.input(self.model.values(shape, self.dtype))]

    def some(self, low: int, high: int, count: int) -> list[int]:
        return [self.random.randint(low, high) for _ in range(count)]

    def zeros(self) -> list[int]:
        return [self.random.choice([0, -128, self.random.randint(-128, 127)]) * (self.dtype == "int8") for _ in "io"]

    def fresh(self, shape: list[int], dtype: str, scale: float = 1) -> Tensor:
        values = self.model.values(shape, dtype)
        values = (values * scale).astype(dtype) if self.is_float else values
        return self.model.input(values) if self.random.random() < 0.2 else self.model.constant(values)

    def broadcast_operand(self, x: Tensor) -> Tensor:
        """A tensor that broadcasts against `x`."""
        shape = [self.random.choice([1, dim, dim]) for dim in x.shape]
        alike = [y for y in self.tensors if y.size == x.size]
        if self.random.random() < 0.3:
            return self.fresh(shape, x.dtype)
        y = self.random.choice(alike)
        return y if y.shape == x.shape else self.model.reshape(y, x.shape)

    def narrow(self, x: Tensor, scale: float) -> Tensor:
        if x.dtype == self.dtype:
            return x
        scales = scale * self.model.random.uniform(0.5, 2, self.random.choice([1, x.shape[-1]]))
        return self.model.rescale(x, scales, self.dtype, [0, self.zeros()[1]], self.random.random() < 0.3)

    def widen(self, x: Tensor) -> Tensor:
        return x if self.is_float else self.model.rescale(x, self.random.uniform(1, 500), "int32", [self.zeros()[0], 0])

    def shaped(self, x: Tensor, rank: int) -> Tensor:
        if len(x.shape) == rank:
            return x
        shape = [math.prod(x.shape[: 1 - rank]), *x.shape[1 - rank :]]
        return self.model.reshape(x, [1] * (rank - len(shape)) + shape)

    def conv(self, x: Tensor) -> Tensor:
        kind = self.random.choice(["dense", "dense", "3x3", "3x3", "depthwise", "depthwise", "transposed", "volume"])
        axes = 3 if kind == "volume" else 2
        x = self.shaped(x, axes + 2)
        kernel, stride, dilation = self.some(1, 3, axes), self.some(1, 2, axes), self.some(1, 2, axes)
        if kind == "3x3":
            kernel, stride, dilation = [3, 3], [1, 1], self.random.choices([1, 1, 1, 2, 3, 5], k=2)
        pad = self.some(0, 2, 2 * axes)
        for axis in range(axes):
            pad[2 * axis + 1] += max(0, (kernel[axis] - 1) * dilation[axis] + 1 - x.shape[axis + 1])
        inputs, outputs = x.shape[-1], self.random.choice(CHANNELS)
        shape = [outputs, *kernel, inputs]
        if kind == "depthwise":
            shape = [*kernel, inputs, self.random.choice([1, 1, 1, 2])]
            outputs = inputs * shape[3]
        scale = (math.prod(shape) / outputs) ** -0.5
        weights = self.fresh(shape, self.dtype if self.is_float else "int8", scale)
        bias = self.model.constant(self.model.values([self.random.choice([1, outputs, outputs])], SUMS[self.dtype]))
        if kind == "transposed":
            pad = [self.random.randint(-((kernel[side // 2] - 1) // 2), 2) for side in range(4)]
            y = self.model.transpose_conv(x, weights, bias, stride=self.some(1, 3, 2), pad=pad, zeros=self.zeros())
        else:
            y = self.model.conv(
                x,
                weights,
                bias,
                stride=stride,
                pad=pad,
                dilation=dilation,
                zeros=self.zeros(),
                depthwise=kind == "depthwise",
            )
        return self.narrow(y, scale / 128)

    def matmul(self, x: Tensor) -> Tensor:
        x = self.shaped(x, 3)
        scale = x.shape[2] ** -0.5
        if self.random.random() < 0.5 and x.shape[1] < 100:
            other = self.model.transpose(self.activate(x), [0, 2, 1])
            scale *= scale
        else:
            other = self.fresh([x.shape[0], x.shape[2], self.random.choice(CHANNELS)], self.dtype, scale)
        y = self.model.matmul(x, other, self.zeros())
        if not self.is_float:
            return self.narrow(y, scale / np.iinfo(self.dtype).max)
        return self.model.clamp(y if y.dtype == x.dtype else self.model.map("CAST", y, dtype=x.dtype), -4, 4)

    def activate(self, x: Tensor) -> Tensor:
        if self.random.random() < 0.4:
            return self.model.clamp(x, *((-0.5, 2) if self.is_float else sorted(self.some(-128, 127, 2))))
        if self.random.random() < 0.3:
            return self.gate(x)
        if self.is_float:
            return self.model.map(self.random.choice(["TANH", "SIGMOID", "ERF", "ABS", "NEGATE"]), x)
        entries = self.model.values([256 if self.dtype == "int8" else 513], self.dtype)
        return self.narrow(self.model.table(x, entries if self.dtype == "int8" else entries // 2), 1 / 128)

    def gate(self, x: Tensor) -> Tensor:
        """An activation that is spelled out, and depends on `x` alone."""
        if self.is_float:
            curve = self.model.map(self.random.choice(["TANH", "SIGMOID", "ERF"]), self.model.map("MUL", x, 0.7))
            return self.model.map("MUL", x, self.model.map("MUL", self.model.map("ADD", curve, 1), 0.5))
        other = self.model.map("ADD", self.widen(self.random.choice([self.activate(x), x])), 77)
        return self.narrow(self.model.map("MAXIMUM", self.widen(x), other), 1 / 200)

    def combine(self, x: Tensor) -> Tensor:
        if self.dtype == "int8" and self.random.random() < 0.5:
            return self.blend(x)
        operands = [self.widen(y) for y in self.random.sample([x, self.broadcast_operand(x)], 2)]
        if self.random.random() < 0.2:
            return self.narrow(self.model.map("SELECT", self.model.map("GREATER", *operands), *operands), 1 / 200)
        return self.narrow(self.model.map(self.random.choice(["ADD", "SUB", "MAXIMUM"]), *operands), 1 / 200)

    def blend(self, x: Tensor) -> Tensor:
        """A quantised sum, difference or product, scaled as exporters do."""
        name = self.random.choice(["ADD", "SUB", "MUL"])
        scales = [1, 1, 2**-7] if name == "MUL" else [2**19, 2**19 * self.random.uniform(0.1, 1), 2**-19]
        pair = zip(self.random.sample([x, self.broadcast_operand(x)], 2), scales, strict=False)
        wide = self.model.map(name, *(self.model.rescale(y, scale, "int32", [self.zeros()[0], 0]) for y, scale in pair))
        return self.model.rescale(wide, scales[2] * self.random.uniform(0.3, 2), "int8", [0, self.zeros()[1]])

    def normalise(self, x: Tensor) -> Tensor:
        """Subtracts a statistic of an axis, or returns the statistic."""
        axis = self.random.choice([len(x.shape) - 1, self.random.randrange(len(x.shape))])
        name = self.random.choice(["REDUCE_MAX", "REDUCE_MIN", "REDUCE_SUM"])
        wide = self.model.map("CAST", x, dtype="float32" if self.is_float else "int32") if x.dtype != "float32" else x
        y = self.model.reduce(name, wide, axis)
        if name == "REDUCE_SUM":
            y = (
                self.model.map("MUL", y, 1 / x.shape[axis])
                if self.is_float
                else self.model.map("INTDIV", y, x.shape[axis])
            )
        if self.random.random() < 0.7:
            y = self.model.map("SUB", wide, y)
        return self.model.map("CAST", y, dtype=x.dtype) if y.dtype != x.dtype else y

    def window(self, x: Tensor) -> Tensor:
        x = self.shaped(x, 4)
        if self.random.random() < 0.3:
            return self.narrow(self.model.upsample(x, 2, self.random.random() < 0.5), 1 / 16)
        kernel = [self.random.randint(1, min(4, side)) for side in x.shape[1:3]]
        pad = [self.random.randrange(kernel[side // 2]) for side in range(4)]
        name = self.random.choice(["AVG_POOL2D", "MAX_POOL2D"])
        return self.model.pool(name, x, kernel, self.some(1, 2, 2), pad, self.zeros())

    def reshape(self, x: Tensor) -> Tensor:
        shape, left = [], x.size
        for _ in range(self.random.randint(0, 4)):
            shape.append(self.random.choice([n for n in range(1, 65) if left % n == 0]))
            left //= shape[-1]
        return self.model.reshape(x, [*shape, left] if self.random.random() < 0.5 else [left, *shape])

    def move(self, x: Tensor) -> Tensor:
        rank, model = len(x.shape), self.model
        axis = self.random.randrange(rank)
        match self.random.randrange(8):
            case 0:
                size = [self.random.choice([dim, self.random.randint(1, dim)]) for dim in x.shape]
                return model.slice(x, [self.random.randint(0, d - s) for d, s in zip(x.shape, size, strict=True)], size)
            case 1:
                return model.pad(x, [self.random.choice([0, 0, 1, 2]) for _ in range(2 * rank)], 1)
            case 2:
                return model.op("REVERSE", [x], x.shape, x.dtype, axis)
            case 3:
                return model.tile(x, [1 + (index == axis) for index in range(rank)])
            case 4:
                alike = [y for y in self.tensors if y.shape == x.shape]
                return model.concat([self.activate(x), *self.random.choices(alike, k=self.random.randint(1, 2))], axis)
            case 5:
                x = self.shaped(x, 3)
                return model.gather(x, model.constant(model.random.integers(x.shape[1], size=x.shape[:2]), "int32"))
            case _:
                return model.transpose(x, self.random.sample(range(rank), rank))

    def grow(self) -> list[Tensor]:
        """Returns outputs on which every tensor has a bearing."""
        steps: list[Callable[[Tensor], Tensor]] = [self.conv, self.activate, self.combine, self.move] * 2
        steps += [self.matmul, self.normalise, self.window, self.reshape]
        used = set()
        for _ in range(self.random.randint(3, 16)):
            fitting = [x for x in self.tensors if x.size <= MAX_ELEMENTS and x.shape[-1] <= 4096] or self.tensors[:1]
            x = fitting[-1] if self.random.random() < 0.75 else self.random.choice(fitting)
            step = self.random.choice(steps)
            if step in (self.conv, self.matmul, self.window) and x.size // x.shape[-1] > 2000:
                step = self.combine
            used.add(x)
            self.tensors.append(step(x))
        return [x for x in self.tensors[1:] if x not in used or self.random.random() < 0.1]


class BlockGrower(Grower):
    """Grows the blocks of convolutional networks, as exporters write them, on images that are worth cutting up."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        shape = [1, self.random.randint(22, 64), self.random.randint(16, 36), self.random.choice(CHANNELS[2:12])]
        self.tensors.append(self.model.input(self.model.values(shape, self.dtype)))

    def layer(self, x: Tensor, outputs: int | None, taps: int, stride: int, zeros: list[int]) -> Tensor:
        """A convolution with symmetric weights, which is depthwise without `outputs`."""
        shape = [outputs, taps, taps, x.shape[3]] if outputs else [taps, taps, x.shape[3], 1]
        columns = outputs or x.shape[3]
        scale = (math.prod(shape) / columns) ** -0.5
        values = self.model.values(shape, self.dtype if self.is_float else "int8")
        weights = self.model.constant((values * scale).astype(self.dtype) if self.is_float else values)
        bias = self.model.constant(self.model.values([columns], SUMS[self.dtype]))
        pad = [taps // 2] * 4
        y = self.model.conv(
            x, weights, bias, stride=[stride] * 2, pad=pad, dilation=[1, 1], zeros=[zeros[0], 0], depthwise=not outputs
        )
        if not self.is_float:
            scales = self.model.random.uniform(0.5, 2, columns) * scale / 128
            y = self.model.rescale(y, scales, self.dtype, [0, zeros[1]])
        self.tensors.append(y)
        return y

    def inverted_residual(self, x: Tensor) -> Tensor:
        y = self.activate(self.layer(x, self.random.choice(CHANNELS[-6:]), 1, 1, self.zeros()))
        y = self.layer(y, None, self.random.choice([3, 3, 5]), self.random.choice([1, 1, 2]), self.zeros())
        y = self.layer(self.activate(y), x.shape[3], 1, 1, self.zeros())
        if y.shape != x.shape:
            return y
        return self.narrow(self.model.map("ADD", self.widen(x), self.widen(y)), 1 / 200)

    def grouped(self, x: Tensor) -> Tensor:
        width = self.random.randint(1, x.shape[3] // 2)
        starts = range(0, x.shape[3] - width + 1, width)[:6]
        form = self.random.choice(CHANNELS[1:10]), self.random.choice([1, 3]), 1, self.zeros()
        parts = [self.model.slice(x, [0, 0, 0, start], [*x.shape[:3], width]) for start in starts]
        return self.activate(self.model.concat([self.layer(part, *form) for part in parts], 3))

    def plain(self, x: Tensor) -> Tensor:
        y = self.layer(x, self.random.choice(CHANNELS[10:15]), 1, 1, self.zeros())
        return self.combine(self.layer(y, self.random.choice(CHANNELS[2:15]), 3, 1, self.zeros()))

    def grow(self) -> list[Tensor]:
        first, x = self.tensors
        for block in self.random.choices([self.inverted_residual, self.grouped, self.plain], k=2):
            x = block(x)
        return [self.activate(first), x]


def make_grower(seed: int) -> Grower:
    return BlockGrower(seed) if seed % 4 == 1 else Grower(seed)


def allowed_errors(seed: int, outputs: list[Tensor]) -> list[float]:
    """Twice what rounding explains, since the reference model rounds too.

    It grows the graph afresh, because making outputs of all its tensors would keep them from fusing.
    """
    grower = make_grower(seed)
    if not grower.is_float:
        return []
    grower.grow()
    errors = conditioning.rounding_errors(grower.model)
    return [2 * errors[output] for output in outputs]


def check(seed: int, env: toolbox.Environment, same_bits: bool, unshaped: bool) -> None:
    """Leaves the folder of a graph that fails."""
    folder = toolbox.ROOT / "target/random-graphs" / str(seed)
    grower = make_grower(seed)
    outputs = grower.grow()
    grower.model.save(folder, outputs)
    bindings = json.loads((folder / "scenario.json").read_text())["commands"][0]["dispatch_graph"]["bindings"]
    if len({binding["id"] for binding in bindings}) < len(bindings):
        # The converter gives outputs that it finds equal the same binding, which Vulkan forbids.
        grower = make_grower(seed)
        outputs = grower.grow()[-1:]
        grower.model.save(folder, outputs)
    networks.check(folder, env, same_bits, allowed_errors(seed, outputs), unshaped)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first graph")
    parser.add_argument("--same-bits", action="store_true", help="repeat on each instruction set and thread count")
    parser.add_argument("--unshaped", action="store_true", help="repeat with the shapes removed")
    args = parser.parse_args()
    env = toolbox.softtensor_environment()
    seeds = sorted({*range(args.seed, args.seed + args.count), *CANCELLING_SEEDS})
    tools.run_all("random graphs", seeds, lambda seed: check(seed, env, args.same_bits, args.unshaped))


if __name__ == "__main__":
    main()
