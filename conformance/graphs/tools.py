"""Arm's converter and scenario runner, and the TOSA reference model.

The programs are called directly, because their Python launchers take longer than most cases.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import unshape
from numpy.typing import NDArray

import toolbox

Array = NDArray[Any]
Item = TypeVar("Item")

PROGRAMS = {
    "model-converter": "model_converter/binaries/bin",
    "scenario-runner": "scenario_runner/binaries/bin",
    "vgf_dump": "vgf_lib/binaries/bin",
    "tosa_reference_model": "tosa_tools/bin",
    "tosa_verify": "tosa_tools/bin",
}


# NumPy cannot write back the types of narrow floats as it found them, so headers are edited as text.
SCALAR_SHAPE, VECTOR_SHAPE, HEADER_BYTES = b"'shape': (), }  ", b"'shape': (1,), }", 128


class CaseError(Exception):
    """A tool failed, or a result was wrong."""


@cache
def program(name: str) -> Path:
    return toolbox.site_packages() / PROGRAMS[name] / name


def call(name: str, *arguments: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """Runs one of the programs, and returns what it printed."""
    command = [program(name), *arguments]
    try:
        done = subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, errors="replace", timeout=600, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise CaseError(f"{name} timed out") from error
    if done.returncode != 0:
        raise CaseError(f"{name} ended with status {done.returncode}: {(done.stdout + done.stderr)[-1500:]}")
    return done.stdout


def convert(folder: Path, source: str, inputs: Sequence[str]) -> None:
    """Makes model.vgf and its scenario."""
    call("model-converter", "-i", source, "-o", "model.vgf", cwd=folder)
    write_scenario(folder, inputs)


def write_scenario(folder: Path, inputs: Sequence[str]) -> None:
    """Makes scenario.json for model.vgf. It reads `inputs`, and writes output_0.npy and so on."""
    scenario = json.loads(call("vgf_dump", "-i", "model.vgf", "--scenario-template", cwd=folder))
    for tensor in (resource["tensor"] for resource in scenario["resources"] if "tensor" in resource):
        index = int(tensor.get("src", tensor.get("dst")).rsplit("_", 1)[1])
        if "dst" in tensor:
            tensor["dst"] = f"output_{index}.npy"
            continue
        tensor["src"] = inputs[index]
        # SPIR-V has no tensors of rank 0.
        data = (folder / inputs[index]).read_bytes()
        if SCALAR_SHAPE in data[:HEADER_BYTES]:
            tensor["src"] = f"vector_{index}.npy"
            (folder / tensor["src"]).write_bytes(data.replace(SCALAR_SHAPE, VECTOR_SHAPE, 1))
    (folder / "scenario.json").write_text(json.dumps(scenario, indent=1))


def run_reference(folder: Path, inputs: Mapping[str, str], results: Sequence[str]) -> list[Array]:
    """Runs model.tosa on the reference model, given the file of each input. It leaves its outputs in expected/."""
    (folder / "expected").mkdir(exist_ok=True)
    lists = {
        "ifm_name": list(inputs),
        "ifm_file": list(inputs.values()),
        "ofm_name": list(results),
        "ofm_file": [f"expected/output_{index}.npy" for index in range(len(results))],
    }
    options = [f"--{option}={','.join(names)}" for option, names in lists.items()]
    call("tosa_reference_model", "--tosa_file=model.tosa", "--tosa_level=NONE", *options, cwd=folder)
    return outputs(folder / "expected")


def run_scenario(
    folder: Path, output: Path, env: Mapping[str, str], *options: str | Path, scenario: str = "scenario.json"
) -> list[Array]:
    """Runs a folder's scenario, and returns its outputs."""
    output.mkdir(parents=True, exist_ok=True)
    for stale in output.glob("output_*.npy"):
        stale.unlink()
    call("scenario-runner", "--scenario", scenario, "--output", output.resolve(), *options, cwd=folder, env=env)
    return outputs(output)


def outputs(folder: Path) -> list[Array]:
    return [np.load(folder / f"output_{index}.npy") for index in range(len(list(folder.glob("output_*.npy"))))]


def variants() -> list[dict[str, str]]:
    """Settings that must not change a bit: each instruction set of this CPU, and several thread counts."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = [("portable", ""), ("avx2", "avx2 fma"), ("avx2-vnni", "avx_vnni"), ("avx2-vnni", "avx512_vnni")]
    needs += [("avx512", "avx512_vnni avx512_vbmi2"), ("neon", "asimd"), ("neon-i8mm", "asimd i8mm")]
    names = dict.fromkeys(isa for isa, wanted in needs if set(wanted.split()) <= flags)
    isas = [{"SOFTTENSOR_ISA": name} for name in names]
    return [*isas[:-1], *({"SOFTTENSOR_THREADS": count} for count in ("1", "2", "7"))]


def check_same_bits(folder: Path, output: Path, env: Mapping[str, str], results: Sequence[Array]) -> None:
    for variant in variants():
        others = run_scenario(folder, output, {**env, **variant})
        if [array.tobytes() for array in others] != [array.tobytes() for array in results]:
            raise CaseError(f"the bits change with {variant}")


def check_unshaped(folder: Path, output: Path, env: Mapping[str, str], results: Sequence[Array]) -> None:
    (folder / "unshaped.vgf").write_bytes(unshape.vgf((folder / "model.vgf").read_bytes()))
    (folder / "unshaped.json").write_text((folder / "scenario.json").read_text().replace("model.vgf", "unshaped.vgf"))
    others = run_scenario(folder, output, env, scenario="unshaped.json")
    if [array.tobytes() for array in others] != [array.tobytes() for array in results]:
        raise CaseError("the bits change without shapes")


def compare(results: Sequence[Array], expected: Sequence[Array], errors: Sequence[float] = ()) -> None:
    """Integers must be equal. Floats must be within a small part of the largest expected value, or their `errors`."""
    if len(results) != len(expected) or not expected:
        raise CaseError(f"there are {len(results)} outputs for {len(expected)} expected")
    for index, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        if result.size != wanted.size:
            raise CaseError(f"output {index} has the shape {result.shape}, not {wanted.shape}")
        tolerance = {"float32": 2e-4, "float16": 1e-2}.get(result.dtype.name, 0)
        got, right = result.ravel().astype(float), wanted.ravel().astype(float)
        bound = max(tolerance * np.abs(right).max(), errors[index] if errors else 0)
        wrong = np.flatnonzero(~(np.abs(got - right) <= bound))
        if wrong.size:
            at = wrong[0]
            raise CaseError(f"{wrong.size} elements of output {index} differ: [{at}] is {got[at]}, not {right[at]}")


def run_all(what: str, items: Iterable[Item], check: Callable[[Item], None]) -> None:
    """Checks the items on all cores, and ends the program if any fails."""

    def passes(item: Item) -> bool:
        try:
            check(item)
        except CaseError as error:
            print(f"FAIL {item}: {error}", flush=True)
            return False
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(passes, items))
    print(f"{sum(passed)} of {len(passed)} {what} pass", flush=True)
    if not (passed and all(passed)):
        sys.exit(1)
