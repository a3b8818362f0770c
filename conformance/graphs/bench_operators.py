"""Times each TOSA operator at a small and a large size, against its roofline and the peer, as a Markdown table.

The roofline is the longer of two times: `memcpy` moving as many bytes as the operator reads and writes, on one
core, and its multiply-adds at the rate of the fastest operator of the same type in the table. Times include the
submission and the wait, which is nearly all that the small size measures.
"""

import argparse
import math
import re
import timeit
from collections.abc import Callable
from dataclasses import dataclass

import measure
import numpy as np
import tools
from model import SUMS, Model, Tensor

import toolbox
from benchmarks import duration, heading, ratio, row

SIDES = {"small": 8, "large": 128}
CHANNELS = 64


class Case:
    """Builds one operator on images of a given side."""

    def __init__(self, side: int, dtype: str) -> None:
        self.model, self.side, self.dtype, self.products = Model(), side, dtype, 0

    def image(self, *shape: int, low: float | None = None, high: float = 7) -> Tensor:
        shape = shape or (1, self.side, self.side, CHANNELS)
        if low is None:
            return self.model.input(self.model.values(shape, self.dtype))
        return self.model.input(self.model.random.uniform(low, high, shape).astype(self.dtype))

    def rows(self) -> Tensor:
        return self.image(1, self.side**2, CHANNELS)

    def indices(self) -> Tensor:
        return self.model.input(self.model.random.permutation(self.side**2).astype("int32")[None])

    def conv(self, name: str) -> Tensor:
        axes = 3 if name == "CONV3D" else 2
        shape = [3, 3, CHANNELS, 1] if name == "DEPTHWISE_CONV2D" else [CHANNELS, *[3] * axes, CHANNELS]
        x = self.image(1, 8, self.side // 8, self.side, CHANNELS) if axes == 3 else self.image()
        weights = self.model.constant(self.model.values(shape, "int8" if self.dtype == "int16" else self.dtype))
        bias = self.model.constant(np.zeros(CHANNELS), SUMS[self.dtype])
        self.products = self.side**2 * weights.size
        if name == "TRANSPOSE_CONV2D":
            return self.model.transpose_conv(x, weights, bias, stride=[2, 2], pad=[0] * 4)
        ones = [1] * axes
        return self.model.conv(x, weights, bias, stride=ones, pad=ones * 2, dilation=ones, depthwise=shape[-1] == 1)

    def matmul(self) -> Tensor:
        side = 4 * self.side
        self.products = side**3
        return self.model.matmul(self.image(1, side, side), self.image(1, side, side))

    def fft(self, name: str) -> list[Tensor]:
        parts = [self.image(16, self.side, self.side) for _ in range(1 + (name == "FFT2D"))]
        shape = [16, self.side, self.side if name == "FFT2D" else self.side // 2 + 1]
        return self.model.ops(name, parts, shape, self.dtype, 2, *[False] * len(parts))


Builder = Callable[[Case, str], Tensor | list[Tensor]]
# Operators, the types that each is timed in, and how to build it.
OPERATORS: list[tuple[str, str, Builder]] = [
    ("CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D", "int8 float32", Case.conv),
    ("CONV2D", "int16", lambda c, op: c.model.rescale(c.conv(op), 0.001, "int16")),
    ("MATMUL", "int8 float32", lambda c, _: c.matmul()),
    ("AVG_POOL2D MAX_POOL2D", "int8 float32", lambda c, op: c.model.pool(op, c.image(), [3, 3], [2, 2], [1] * 4)),
    ("FFT2D RFFT2D", "float32", Case.fft),
    ("ABS CEIL COS ERF EXP FLOOR NEGATE SIGMOID SIN TANH", "float32", lambda c, op: c.model.map(op, c.image())),
    ("LOG RECIPROCAL RSQRT", "float32", lambda c, op: c.model.map(op, c.image(low=0.1))),
    ("BITWISE_NOT CLZ", "int32", lambda c, op: c.model.map(op, c.image())),
    ("LOGICAL_NOT", "bool", lambda c, op: c.model.map(op, c.image())),
    ("ADD SUB MUL MAXIMUM MINIMUM POW", "float32", lambda c, op: c.model.map(op, c.image(low=0.1), c.image())),
    ("EQUAL GREATER GREATER_EQUAL", "float32", lambda c, op: c.model.map(op, c.image(), c.image())),
    ("BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV", "int32", lambda c, op: c.model.map(op, c.image(), c.image(low=1))),
    ("LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT", "int32", lambda c, op: c.model.map(op, c.image(), c.image(low=0))),
    ("ARITHMETIC_RIGHT_SHIFT", "int32", lambda c, op: c.model.map(op, c.image(), c.image(low=0), rest=[True])),
    ("LOGICAL_AND LOGICAL_OR LOGICAL_XOR", "bool", lambda c, op: c.model.map(op, c.image(), c.image())),
    (
        "SELECT",
        "float32",
        lambda c, op: c.model.map(op, c.model.input(c.model.values((x := c.image()).shape, "bool")), x, c.image()),
    ),
    ("CLAMP", "int8 float32", lambda c, _: c.model.clamp(c.image(), 0, 6)),
    ("CAST", "float32", lambda c, op: c.model.map(op, c.image(), dtype="float16")),
    ("RESCALE", "int32", lambda c, _: c.model.rescale(c.image(), np.linspace(0.001, 0.01, CHANNELS), "int8")),
    ("TABLE", "int8", lambda c, _: c.model.table(c.image(), c.model.values([256], "int8"))),
    ("REDUCE_ALL REDUCE_ANY", "bool", lambda c, op: c.model.reduce(op, c.image(), 3)),
    ("ARGMAX REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT", "float32", lambda c, op: c.model.reduce(op, c.image(), 3)),
    ("REDUCE_SUM", "float32", lambda c, op: c.model.reduce(op, c.image(), 1)),
    ("CONCAT", "float32", lambda c, _: c.model.concat([c.image(), c.image()], 3)),
    ("PAD", "float32", lambda c, _: c.model.pad(c.image(), [0, 0, 1, 1, 1, 1, 0, 0], 0)),
    ("RESHAPE", "float32", lambda c, _: c.model.reshape(c.image(), [c.side**2, CHANNELS])),
    ("REVERSE", "float32", lambda c, op: c.model.op(op, [x := c.image()], x.shape, x.dtype, 3)),
    ("SLICE", "float32", lambda c, _: c.model.slice(c.image(), [0, 1, 1, 0], [1, c.side - 2, c.side - 2, CHANNELS])),
    ("TILE", "float32", lambda c, _: c.model.tile(c.image(), [1, 1, 2, 1])),
    ("TRANSPOSE", "int8 float32", lambda c, _: c.model.transpose(c.image(), [0, 3, 1, 2])),
    ("GATHER", "float32", lambda c, _: c.model.gather(c.rows(), c.indices())),
    ("SCATTER", "float32", lambda c, op: c.model.op(op, [x := c.rows(), c.indices(), c.rows()], x.shape, x.dtype)),
    ("RESIZE", "int8 float32", lambda c, _: c.model.upsample(c.image(), 2, bilinear=True)),
]


@dataclass
class Result:
    seconds: float
    peer: float | None
    memcpy: float
    products: int


def memcpy_time(size: int) -> float:
    source, destination = np.ones(size // 2, "u1"), np.ones(size // 2, "u1")
    return min(timeit.repeat(lambda: np.copyto(destination, source), number=1, repeat=20))


def run(name: str, dtype: str, build: Builder, side: int, args: argparse.Namespace) -> Result:
    case, folder = Case(side, dtype), toolbox.ROOT / "target/bench/operator"
    built = build(case, name)
    outputs = built if isinstance(built, list) else [built]
    case.model.save(folder, outputs, expected=False)
    env = toolbox.softtensor_environment()
    seconds = min(measure.scenario(folder, env, 30).inference for _ in range(args.rounds))
    try:
        peer = min((measure.scenario(folder, env, 2).inference for env in measure.peers(args.widths)), default=None)
    except tools.CaseError:
        peer = None
    tensors = [*(tensor for tensor, _ in case.model.inputs), *outputs]
    return Result(seconds, peer, memcpy_time(sum(x.size * np.dtype(x.dtype).itemsize for x in tensors)), case.products)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="only operators that match this regular expression")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each timing, of which the best counts")
    parser.add_argument("--widths", type=int, nargs="*", default=[256, 512], help="the peer's vector widths to try")
    args = parser.parse_args()
    results = {
        (name, dtype): [run(name, dtype, build, side, args) for side in SIDES.values()]
        for names, dtypes, build in OPERATORS
        for name in names.split()
        for dtype in dtypes.split()
        if re.search(args.filter, name)
    }
    peaks: dict[str, float] = {}
    for (name, dtype), (_, large) in results.items():
        # Winograd's algorithm does fewer multiply-adds than it is credited with.
        rate = 0 if name == "CONV2D" and dtype != "int16" else large.products / large.seconds
        peaks[dtype] = max(peaks.get(dtype, 0), rate)
    heading("Operator", "Type", "Small", "Peer ratio", "Large", "Peer ratio", "Roofline", "Times the roofline")
    for (name, dtype), (small, large) in sorted(results.items()):
        roofline = max(large.memcpy, large.products / (peaks[dtype] or math.inf))
        cells = [(duration(r.seconds), ratio(r.peer / r.seconds) if r.peer else "") for r in (small, large)]
        row([name, dtype, *cells[0], *cells[1], duration(roofline), ratio(large.seconds / roofline)])
    print("\nFastest rates:", ", ".join(f"{rate / 1e9:.0f} GMAC/s in {dtype}" for dtype, rate in peaks.items() if rate))


if __name__ == "__main__":
    main()
