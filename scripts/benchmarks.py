"""Times Softtensor and the peer side by side and prints Markdown tables of ratios."""

import argparse
import hashlib
import pickle
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import toolbox

WORKER = toolbox.RELEASE / "bench"
SHADERS = toolbox.ROOT / "conformance/shaders"
SCENES = toolbox.ROOT / "conformance/scenes"
DTYPES = {"u8": "u1", "i8": "i1", "u32": "u4", "i32": "i4", "f16": "f2", "f32": "f4"}
# These need the peer's layers. All other scenes are compared with plain lavapipe.
SCENES_WITH_GRAPHS = {"upscaling"}
# How far a byte of a picture may be from the peer's, and the share of the pixels that may be further.
PICTURE_TOLERANCE = 8
PICTURE_OUTLIERS = 0.01


class CaseError(Exception):
    """A case crashed, or its output was wrong."""


@dataclass
class Measured:
    seconds: dict[str, float]
    outputs: dict[str, NDArray[np.generic]]


def run_case(arguments: Sequence[str], env: toolbox.Environment) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        # Lavapipe compiles every shader afresh with an empty cache; with none it is slower still.
        env = env | {"MESA_SHADER_CACHE_DIR": f"{scratch}/cache"}
        command = [str(WORKER), *arguments, *([scratch] if arguments[0] in ("shader", "scene") else [])]
        try:
            done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)
        except subprocess.TimeoutExpired as error:
            raise CaseError("timed out") from error
        if done.returncode != 0:
            raise CaseError(f"exit status {done.returncode}\n{done.stderr[:2000]}")
        rows = (line.split("\t") for line in done.stdout.splitlines() if "\t" in line)
        outputs = {path.name: np.fromfile(path, DTYPES[path.suffix[1:]]) for path in Path(scratch).glob("*.*")}
        return Measured({name: float(seconds) for name, seconds in rows}, outputs)


def best(runs: Sequence[Measured]) -> Measured:
    return Measured({name: min(run.seconds[name] for run in runs) for name in runs[0].seconds}, runs[0].outputs)


def run_ours(args: argparse.Namespace, arguments: Sequence[str], **settings: str) -> Measured:
    env = toolbox.softtensor_environment() | settings | ({"SOFTTENSOR_ISA": "avx2"} if args.avx2 else {})
    return best([run_case(arguments, env) for _ in range(args.rounds)])


def run_peer(args: argparse.Namespace, arguments: Sequence[str], layers: bool, source: str = "") -> Measured:
    """The peer at its better vector width."""
    widths = [256] if args.avx2 else args.widths
    key = hashlib.sha256(repr((arguments, widths, source)).encode()).hexdigest()
    saved = toolbox.ROOT / "target/bench" / key
    if not (args.quick and saved.exists()):
        runs, failure = [], None
        for width in [*widths] * args.rounds:
            try:
                runs.append(run_case(arguments, toolbox.peer_environment(layers, width)))
            except CaseError as error:
                failure = error
        # Lavapipe crashes on some cases at one width only.
        if failure and not runs:
            raise failure
        measured = best(runs)
        saved.parent.mkdir(exist_ok=True)
        saved.write_bytes(pickle.dumps(measured))
    result: Measured = pickle.loads(saved.read_bytes())
    return result


def check_outputs(source: str, ours: Measured, peer: Measured) -> None:
    def setting(name: str, default: float) -> float:
        match = re.search(rf"^//! {name} (\S+)", source, re.MULTILINE)
        return float(match[1]) if match else default

    for name, expected in peer.outputs.items():
        wanted, got = expected.astype(float), ours.outputs[name].astype(float)
        largest = np.abs(wanted).max()
        if not largest > 0:
            raise CaseError(f"the peer's output {name} is empty or holds a NaN")
        limit = setting("tolerance", 1e-4 if expected.dtype.kind == "f" else 0) * largest
        wrong = np.flatnonzero(~(np.abs(got - wanted) <= limit))
        if wrong.size > setting("outliers", 0) * wanted.size:
            at = wrong[0]
            raise CaseError(f"{wrong.size} elements of output {name} differ: [{at}] is {got[at]}, not {wanted[at]}")


def duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in [(1, "s"), (1e3, "ms"), (1e6, "µs")] if seconds * s >= 1), (1e9, "ns"))
    return f"{seconds * scale:.3g} {unit}" if seconds * scale < 999 else f"{seconds * scale:.0f} {unit}"


def ratio(value: float) -> str:
    return f"{value:.0f}x" if value >= 100 else f"{value:.1f}x" if value >= 2 else f"{value:.2f}x"


def row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*titles: str) -> None:
    print()
    row(titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def selected(args: argparse.Namespace, name: str) -> bool:
    return not args.filter or re.search(args.filter, name) is not None


def ratio_table(
    kind: str,
    metrics: Sequence[str],
    names: Iterable[str],
    compare: Callable[[str], tuple[Measured, Measured]],
    failures: list[str],
) -> None:
    """Prints a row for each name, and the summaries. `compare` gives our results and the peer's."""
    heading(kind, *(title for metric in metrics for title in (metric.capitalize(), "Peer", "Ratio")))
    ratios: dict[str, list[float]] = {metric: [] for metric in metrics}
    for name in names:
        try:
            ours, peer = compare(name)
        except CaseError as error:
            failures.append(f"{name}: {error}")
            continue
        cells = [name]
        for metric, values in ratios.items():
            values.append(peer.seconds[metric] / ours.seconds[metric])
            cells += [duration(ours.seconds[metric]), duration(peer.seconds[metric]), ratio(values[-1])]
        row(cells)
    if ratios[metrics[0]]:
        means, worst = [statistics.geometric_mean(v) for v in ratios.values()], [min(v) for v in ratios.values()]
        for title, summary in [("Geometric mean", means), ("Worst", worst)]:
            row([f"**{title}**", *(cell for value in summary for cell in ("", "", ratio(value)))])


def shader_table(args: argparse.Namespace, failures: list[str]) -> None:
    def compare(name: str) -> tuple[Measured, Measured]:
        path = SHADERS / f"{name}.comp"
        source = path.read_text()
        peer = run_peer(args, ["shader", str(path)], "tensorARM" in source, source)
        ours = run_ours(args, ["shader", str(path)])
        check_outputs(source, ours, peer)
        return ours, peer

    paths = sorted(SHADERS.rglob("*.comp"), key=lambda path: (len(path.parts), path))
    names = [str(path.relative_to(SHADERS).with_suffix("")) for path in paths]
    ratio_table("Shader", ["dispatch", "first result"], (n for n in names if selected(args, n)), compare, failures)


def check_picture(ours: Measured, peer: Measured) -> None:
    """Vulkan leaves room in mip levels, filter weights and the rounding of edges, so a few pixels may differ."""
    got, wanted = (measured.outputs["picture.u8"].astype(int).reshape(-1, 4) for measured in (ours, peer))
    if wanted[:, :3].std(axis=0).max() < PICTURE_TOLERANCE:
        raise CaseError("the peer's picture is blank")
    wrong = np.mean(np.abs(got - wanted).max(axis=1) > PICTURE_TOLERANCE)
    if wrong > PICTURE_OUTLIERS:
        raise CaseError(f"{wrong:.2%} of the pixels differ from the peer's by more than {PICTURE_TOLERANCE}")


def scene_table(args: argparse.Namespace, failures: list[str]) -> None:
    sources = "".join(path.read_text() for path in sorted(SCENES.iterdir()))

    def compare(name: str) -> tuple[Measured, Measured]:
        peer = run_peer(args, ["scene", name], name in SCENES_WITH_GRAPHS, sources)
        ours = run_ours(args, ["scene", name])
        check_picture(ours, peer)
        return ours, peer

    names = subprocess.check_output([WORKER, "scenes"], text=True).split()
    ratio_table("Scene", ["frame", "first frame"], (n for n in names if selected(args, n)), compare, failures)


def api_table(args: argparse.Namespace, failures: list[str]) -> None:
    heading("Operation", "Softtensor", "Peer", "Ratio", "`memcpy` of the elements")
    for case in subprocess.check_output([WORKER, "list"], text=True).split():
        if not selected(args, case):
            continue
        try:
            ours = run_ours(args, ["api", case]).seconds
        except CaseError as error:
            failures.append(f"{case}: {error}")
            continue
        try:
            peer = run_peer(args, ["api", case], case.startswith("tensor")).seconds
        except CaseError:
            peer = {}
        for name, seconds in ours.items():
            if not name.startswith("memcpy"):
                compared = [duration(peer[name]), ratio(peer[name] / seconds)] if peer else ["fails", ""]
                memcpy = ours.get(f"memcpy {name}")
                row([name, duration(seconds), *compared, duration(memcpy) if memcpy else ""])


def scaling_tables(args: argparse.Namespace, failures: list[str]) -> None:
    """Softtensor alone: a second thread, and ten times the work."""
    heading("Scene", "One thread", "Two", "Ratio")
    for name in subprocess.check_output([WORKER, "scenes"], text=True).split():
        if selected(args, name):
            one, two = (run_ours(args, ["scene", name], SOFTTENSOR_THREADS=n).seconds["frame"] for n in "12")
            row([name, duration(one), duration(two), ratio(one / two)])
    heading("Triangles", "Draws", "Pixels", "Frame", "Peak memory")
    start = [500_000, 1_000, 1_000_000]
    for grown in [None, *range(len(start))]:
        counts = [count * (10 if index == grown else 1) for index, count in enumerate(start)]
        figures = run_ours(args, ["growth", *map(str, counts)]).seconds
        row([*(f"{count:,}" for count in counts), duration(figures["frame"]), f"{figures['peak KiB'] / 1024:.0f} MiB"])


TABLES = {"api": api_table, "shaders": shader_table, "scenes": scene_table, "scaling": scaling_tables}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("table", nargs="?", choices=TABLES, help="only this table")
    parser.add_argument("filter", nargs="?", help="only cases whose name matches this regular expression")
    parser.add_argument("--rounds", type=int, default=1, choices=range(1, 100), metavar="N", help="best of N processes")
    parser.add_argument("--quick", action="store_true", help="reuse the peer's results from the last run, for tuning")
    parser.add_argument("--widths", type=int, nargs="+", default=[256, 512], help="the peer's vector widths to try")
    parser.add_argument("--avx2", action="store_true", help="hold both drivers to 256-bit vectors")
    parser.add_argument("--no-build", action="store_true", help="time the driver as it was last built")
    parser.add_argument("--models", type=Path, help="also time the networks in this folder")
    args = parser.parse_args()
    if not args.no_build:
        toolbox.build()
    failures: list[str] = []
    for name, table in TABLES.items():
        if args.table in (None, name):
            table(args, failures)
    if args.models:
        command = ["python", "conformance/graphs/bench_networks.py", args.models.resolve()]
        toolbox.run(command, toolbox.softtensor_environment())
    sys.exit("\n".join(["", "Failed:", *failures]) if failures else 0)


if __name__ == "__main__":
    main()
