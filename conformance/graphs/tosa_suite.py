"""Runs the cases of the TOSA test generator through Arm's scenario runner, and has the TOSA verifier judge them."""

import argparse
import json
import random
import re
import shutil
import subprocess
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

import tools

import toolbox

EXTENSIONS = ["int16", "bf16", "fp8e4m3", "fp8e5m2", "fft", "doubleround", "inexactround"]
# The generator also covers operators that TOSA.001000.1 has no instruction for, and booleans in GATHER and SCATTER.
FOREIGN = re.compile(
    r"(.*_shape|dim|const|identity|.*_adaptive|.*_block_scaled|matmul_t|row_gather|argmin)/|(gather|scatter)/.*_b_"
)


def generate(seed: int) -> Path:
    folder = toolbox.ROOT / "target/tosa" / f"{version('tosa-tools')}-{seed}"
    if not (folder / "complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        config = toolbox.site_packages() / "tosa_tools/conformance/cts-config_v1.0.json"
        command: list[str | Path] = [toolbox.python_tools() / "bin/tosa_verif_build_tests", "-o", folder]
        command += ["--seed", str(seed), "--tosa-version", "1.0.2", "--tensor-dim-range", "1,12"]
        command += ["--test-selection-config", config, "--extension", *(f"tosa-ext-{name}" for name in EXTENSIONS)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"the generator failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        (folder / "complete").touch()
    return folder


def sample(cases: list[Path], count: int, seed: int) -> list[Path]:
    """`count` cases for each operator, type combination and set of extensions."""
    groups = defaultdict(list)
    for case in cases:
        description = json.loads((case / "desc.json").read_text())
        details, first = description["test_details"], next(iter(description["meta"]["data_gen"]["tensors"].values()))
        extensions = description["test_requirements"].get("extensions_required")
        types = first["data_type"], details.get("accumulator_types"), details["output_types"]
        groups[details["operator"], str(types), str(extensions)].append(case)
    chooser = random.Random(seed)
    return [case for group in groups.values() for case in chooser.sample(group, min(count, len(group)))]


def check(case: Path, env: toolbox.Environment, same_bits: bool) -> None:
    description = json.loads((case / "desc.json").read_text())
    if not (case / "scenario.json").exists():
        tools.call("tosa_reference_model", "--test_desc", "desc.json", "--precise_mode=1", cwd=case)
        tools.convert(case, "test.tosa", description["ifm_file"])
    results = tools.run_scenario(case, case / "out", env)
    for index, (name, reference) in enumerate(zip(description["ofm_name"], description["ofm_file"], strict=True)):
        data = (case / f"out/output_{index}.npy").read_bytes()
        if not description["meta"]["compliance"]["tensors"][name]["shape"]:
            data = data.replace(tools.VECTOR_SHAPE, tools.SCALAR_SHAPE, 1)
        (case / "out/judged.npy").write_bytes(data)
        arguments = ["--test_desc", "desc.json", "--ofm_name", name]
        arguments += ["--imp_result_file", "out/judged.npy", "--ref_result_file", reference]
        if (case / f"bounds_{reference}").exists():
            arguments += ["--bnd_result_file", f"bounds_{reference}"]
        tools.call("tosa_verify", *arguments, cwd=case)
    if same_bits:
        tools.check_same_bits(case, case / "out", env, results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="only cases whose name matches this regular expression")
    parser.add_argument("--seed", type=int, default=42, help="for the generator and the sample")
    parser.add_argument("--sample", type=int, metavar="N", help="only N cases of each operator and type combination")
    parser.add_argument("--same-bits", action="store_true", help="repeat on each instruction set and thread count")
    parser.add_argument("--peer", action="store_true", help="run on Arm's emulation layer instead")
    args = parser.parse_args()
    cases = sorted(path.parent for path in generate(args.seed).glob("*/*/desc.json"))
    cases = [
        case
        for case in cases
        if not FOREIGN.match(f"{case.parent.name}/{case.name}") and re.search(args.filter, case.name)
    ]
    if args.sample:
        cases = sample(cases, args.sample, args.seed)
    env = toolbox.peer_environment() if args.peer else toolbox.softtensor_environment()
    tools.run_all("TOSA cases", cases, lambda case: check(case, env, args.same_bits))


if __name__ == "__main__":
    main()
