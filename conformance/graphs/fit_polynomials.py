"""Fits the polynomials of kernels/operators/src/math.rs, and prints their coefficients, lowest power first.

Each fit minimises the largest relative error of the whole function, by Lawson's reweighted least squares. Many fits are
within the precision of f32, above all where erf is nearly flat, so the numbers need not equal those in use. Replacing
those changes the bits of results.
"""

import math
from collections.abc import Sequence

import numpy as np
from tools import Array

POINTS = 2000
ROUNDS = 400


def fit(x: Array, function: Array, fixed: Array, powers: Sequence[int]) -> tuple[Array, float]:
    """The coefficients that bring `fixed` plus those powers of `x` nearest `function`, and the largest error."""
    basis = np.stack([x**power / function for power in powers], axis=1)
    target = (function - fixed) / function
    weights = np.ones_like(x)
    for _ in range(ROUNDS):
        roots = np.sqrt(weights)
        coefficients = np.linalg.lstsq(basis * roots[:, None], target * roots)[0]
        errors = np.abs(basis @ coefficients - target)
        weights = weights * errors / np.dot(weights, errors)
    return coefficients, errors.max()


def show(name: str, coefficients: Array, error: float) -> None:
    print(f"{name}: [{', '.join(str(np.float32(value)) for value in coefficients)}], relative error {error:.1e}")


def main() -> None:
    unit = (np.arange(POINTS) + 0.5) / POINTS
    rest = (unit - 0.5) * math.log(2)
    show("exp", *fit(rest, np.exp(rest), 1 + rest, range(2, 7)))
    size = 0.55 * unit
    show("tanh", *fit(size, np.tanh(size), size, range(3, 13, 2)))
    distance = unit / 2
    for piece in range(8):
        start = piece / 2
        erf = np.vectorize(math.erf)(start + distance)
        coefficients, error = fit(distance, erf, np.full(POINTS, math.erf(start)), range(1, 7))
        show(f"erf from {start}", np.array([math.erf(start), *coefficients]), error)


if __name__ == "__main__":
    main()
