"""Fits every polynomial of the kernels again, and measures the constants that are in use.

Run it as `scripts/with-tools python scripts/fit_polynomials.py`. Coefficients are printed lowest power first, and
errors are those of exact arithmetic on coefficients rounded to f32.

Each fit minimises the largest error of the whole function, by Lawson's reweighted least squares. Many fits are within
the precision of f32, so the numbers need not equal those in use. Replacing those changes the bits of results.
"""

import ast
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

import toolbox

Array = NDArray[np.float64]

POINTS = 2000
ROUNDS = 400
OPERATORS = "kernels/operators/src/math.rs"
SHADERS = "kernels/shader/src/library/maths.rs"
SRGB = "kernels/image/src/srgb.rs"


@dataclass
class Polynomial:
    """`function` on `interval` is about the `fixed` terms plus the coefficients times those `powers`."""

    path: str
    constant: str
    formula: str
    function: Callable[[Array], Array]
    interval: tuple[float, float]
    powers: Sequence[int]
    # Coefficients by their power.
    fixed: dict[int, float] = field(default_factory=dict)
    error: str = "relative"
    # Where the constant is a table with a polynomial in each column.
    column: int | None = None

    def in_use(self) -> Array:
        source = (toolbox.ROOT / self.path).read_text()
        match = re.search(rf"const {self.constant}: [^=]*=\s*(\[.*?\]);", source, re.DOTALL)
        if not match:
            raise SystemExit(f"{self.path} has no constant {self.constant}")
        values = np.array(ast.literal_eval(match[1].replace("LOG2_E", repr(math.log2(math.e)))))
        return values if self.column is None else values[:, self.column]

    def system(self) -> tuple[Array, Array]:
        """A matrix and a vector such that `matrix @ coefficients - vector` are the errors."""
        low, high = self.interval
        x = low + (high - low) * (np.arange(POINTS) + 0.5) / POINTS
        exact = self.function(x)
        scale = exact if self.error == "relative" else np.ones_like(x)
        rest = exact - sum(coefficient * x**power for power, coefficient in self.fixed.items())
        return np.stack([x**power / scale for power in self.powers], axis=1), rest / scale


def erf_from(start: float, distance: Array) -> Array:
    return np.array([math.erf(start + x) for x in distance])


def polynomials() -> Iterator[Polynomial]:
    half_ln_2 = math.log(2) / 2
    yield Polynomial(OPERATORS, "EXP", "exp(x)", np.exp, (-half_ln_2, half_ln_2), range(2, 7), {0: 1, 1: 1})
    yield Polynomial(OPERATORS, "TANH", "tanh(x)", np.tanh, (0, 0.55), range(3, 13, 2), {1: 1})
    for piece in range(8):
        erf = partial(erf_from, piece / 2)
        yield Polynomial(OPERATORS, "PIECES", f"erf({piece / 2} + x)", erf, (0, 0.5), range(7), column=piece)

    yield Polynomial(SHADERS, "EXP2", "2^x", np.exp2, (0, 1), range(1, 6), {0: 1})
    around_one = (math.sqrt(0.5) - 1, math.sqrt(2) - 1)
    yield Polynomial(SHADERS, "LOG2", "log2(1 + x)", lambda x: np.log2(1 + x), around_one, range(1, 10))
    yield Polynomial(
        SHADERS, "ROUGH_LOG2", "log2(1 + x)", lambda x: np.log2(1 + x), (0, 1), range(1, 5), error="absolute"
    )
    yield Polynomial(SHADERS, "SIN", "sin(x)", np.sin, (0, math.pi / 2), range(3, 11, 2), {1: 1})
    yield Polynomial(SHADERS, "ATAN", "atan(x)", np.arctan, (0, 1), range(3, 19, 2), {1: 1})
    yield Polynomial(SHADERS, "ASIN", "asin(x)", np.arcsin, (0, 0.5), range(3, 13, 2), {1: 1})
    yield Polynomial(SHADERS, "TANH", "tanh(x)", np.tanh, (0, 0.5), range(3, 11, 2), {1: 1})

    yield Polynomial(
        SRGB, "CURVE", "((x + 0.055) / 1.055)^2.4", lambda x: ((x + 0.055) / 1.055) ** 2.4, (11 / 255, 1), range(8)
    )
    yield Polynomial(
        SRGB,
        "BYTE_FROM_FOURTH_ROOT",
        "255 (1.055 x^(4 / 2.4) - 0.055)",
        lambda x: 255 * (1.055 * x ** (4 / 2.4) - 0.055),
        (0.0031308**0.25, 1),
        range(6),
        error="absolute",
    )


def fit(matrix: Array, vector: Array) -> Array:
    weights = np.ones_like(vector)
    for _ in range(ROUNDS):
        roots = np.sqrt(weights)
        coefficients: Array = np.linalg.lstsq(matrix * roots[:, None], vector * roots)[0].astype(np.float64)
        errors = np.abs(matrix @ coefficients - vector)
        weights = weights * errors / np.dot(weights, errors)
    return coefficients


def main() -> None:
    for polynomial in polynomials():
        low, high = polynomial.interval
        print(f"{polynomial.constant} in {polynomial.path}")
        print(f"  {polynomial.formula} on [{low:.4g}, {high:.4g}], degree {polynomial.powers[-1]}")
        matrix, vector = polynomial.system()
        for title, coefficients in [("fitted", fit(matrix, vector)), ("in use", polynomial.in_use())]:
            singles = coefficients.astype(np.float32)
            error = np.abs(matrix @ singles - vector).max()
            print(f"  {title}: {polynomial.error} error {error:.1e}, [{', '.join(map(str, singles))}]")


if __name__ == "__main__":
    main()
