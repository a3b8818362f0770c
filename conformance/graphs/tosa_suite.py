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
# The generator drops float sums of products that have under a thousand outputs, so those come again, larger.
FLOATS = [word for name in ("fp32", "fp16", "bf16", "fp8e4m3", "fp8e5m2") for word in ("--target-dtype", name)]
BATCHES = {
    "small": ["--tensor-dim-range", "1,12"],
    "medium": [
        "--tensor-dim-range",
        "12,18",
        "--filter",
        ".*conv[23]d|avg_pool2d$",
        "--conv-kernel",
        "2,3",
        "2,1,2",
        *FLOATS,
    ],
    # Large enough for Winograd's algorithm.
    "3x3": ["--filter", "^conv2d$", "--target-shape", "1,16,20,24", "--conv-kernel", "3,3", "--max-conv-stride", "1"],
    "large": ["--tensor-dim-range", "32,40", "--filter", "^(r?fft2d|matmul|reduce_sum)$", *FLOATS],
}
# The rows of the specification's type tables for the 66 operators, CONST and IDENTITY, without int4.
COMBINATIONS = 370
# The generator also covers operators that TOSA.001000.1 has no way to write, and booleans in GATHER and SCATTER.
FOREIGN = re.compile(r"(.*_shape|dim|.*_adaptive|.*_block_scaled|matmul_t|row_gather|argmin)/|(gather|scatter)/.*_b_")


def generate(seed: int) -> list[Path]:
    """Returns the cases, which are made on first use."""
    root = toolbox.ROOT / "target/tosa" / f"{version('tosa-tools')}-{seed}"
    for name, options in BATCHES.items():
        if (root / name / "complete").exists():
            continue
        shutil.rmtree(root / name, ignore_errors=True)
        config = toolbox.site_packages() / "tosa_tools/conformance/cts-config_v1.0.json"
        command: list[str | Path] = [toolbox.python_tools() / "bin/tosa_verif_build_tests", "-o", root / name]
        command += ["--seed", str(seed), "--tosa-version", "1.0.2", "--test-selection-config", config, *options]
        command += ["--extension", *(f"tosa-ext-{extension}" for extension in EXTENSIONS)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"the generator failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        (root / name / "complete").touch()
    cases = sorted(path.parent for name in BATCHES for path in (root / name).glob("*/*/desc.json"))
    return [case for case in cases if not FOREIGN.match(f"{case.parent.name}/{case.name}")]


def by_combination(cases: list[Path]) -> list[list[Path]]:
    """The cases of each operator and type combination."""
    groups = defaultdict(list)
    for case in cases:
        description = json.loads((case / "desc.json").read_text())
        details, inputs = description["test_details"], description["meta"]["data_gen"]["tensors"].values()
        types = next(iter(inputs))["data_type"], details.get("accumulator_types"), details["output_types"]
        groups[details["operator"], str(types)].append(case)
    return list(groups.values())


def check(case: Path, env: toolbox.Environment, same_bits: bool, unshaped: bool) -> None:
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
    if unshaped:
        tools.check_unshaped(case, case / "out", env, results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="only cases whose name matches this regular expression")
    parser.add_argument("--seed", type=int, default=42, help="for the generator and the sample")
    parser.add_argument("--sample", type=int, metavar="N", help="only N cases of each operator and type combination")
    parser.add_argument("--same-bits", action="store_true", help="repeat on each instruction set and thread count")
    parser.add_argument("--unshaped", action="store_true", help="repeat with the shapes removed")
    parser.add_argument("--peer", action="store_true", help="run on Arm's emulation layer instead")
    args = parser.parse_args()
    groups, chooser = by_combination(generate(args.seed)), random.Random(args.seed)
    print(f"the cases cover {len(groups)} of TOSA's {COMBINATIONS} combinations of operator and types")
    if args.sample and len(groups) < COMBINATIONS:
        raise SystemExit("a sample must cover them all; try another seed")
    groups = [[case for case in group if re.search(args.filter, case.name)] for group in groups]
    cases = [case for group in groups for case in chooser.sample(group, min(args.sample or len(group), len(group)))]
    env = toolbox.peer_environment() if args.peer else toolbox.softtensor_environment()
    tools.run_all("TOSA cases", cases, lambda case: check(case, env, args.same_bits, args.unshaped))


if __name__ == "__main__":
    main()
