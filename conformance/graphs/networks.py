"""Checks networks against their expected outputs, and that every instruction set and thread count gives the same bits.

A network is a folder with scenario.json, the files that it names, and expected/output_0.npy and so on.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import tools

import toolbox


def find(folder: Path) -> list[Path]:
    return sorted(path.parent.resolve() for path in folder.glob("*/scenario.json"))


def check(
    network: Path,
    env: toolbox.Environment,
    same_bits: bool = True,
    errors: Sequence[float] = (),
    unshaped: bool = False,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        results = tools.run_scenario(network, Path(scratch), env)
        tools.compare(results, tools.outputs(network / "expected"), errors)
        if same_bits:
            tools.check_same_bits(network, Path(scratch), env, results)
        if unshaped:
            tools.check_unshaped(network, Path(scratch), env, results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of networks")
    env = toolbox.softtensor_environment()
    tools.run_all("networks", find(parser.parse_args().models), lambda network: check(network, env))


if __name__ == "__main__":
    main()
