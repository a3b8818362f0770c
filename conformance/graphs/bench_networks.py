"""Times networks on Softtensor, onnxruntime, OpenVINO and the peer, in turns, and prints Markdown tables."""

import argparse
import math
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cache
from pathlib import Path

import measure
import networks
import roofline
import tools

import toolbox
from benchmarks import duration, heading, ratio, row


def table(titles: Sequence[str], found: Sequence[Path], columns: Callable[[Path], list[str | float]]) -> None:
    """Numbers among the columns are ratios, and get a geometric mean."""
    heading("Network", *titles)
    lines = []
    for network in found:
        lines.append(columns(network))
        row([network.name, *(cell if isinstance(cell, str) else ratio(cell) for cell in lines[-1])])
    means = [[cell for cell in column if not isinstance(cell, str)] for column in zip(*lines, strict=True)]
    row(["**Geometric mean**", *(ratio(statistics.geometric_mean(ratios)) if ratios else "" for ratios in means)])


def best(rounds: int, *contestants: Callable[[], measure.Timing]) -> list[measure.Timing]:
    """Takes turns, so that a slow spell of the machine falls on all."""
    results = zip(*([contestant() for contestant in contestants] for _ in range(rounds)), strict=True)
    return [measure.Timing(*map(min, zip(*map(astuple, runs), strict=True))) for runs in results]


def fastest_twin(runtime: str, network: Path, repeats: int) -> Callable[[], measure.Timing]:
    """Tries each of the network's twins in the first round, and the fastest of them in later ones."""
    twins = sorted(network.glob("native/*.onnx"))

    def contestant() -> measure.Timing:
        timings = {twin: measure.native(runtime, twin, repeats) for twin in twins}
        twins[:] = sorted(timings, key=lambda twin: timings[twin].inference)[:1]
        return timings[twins[0]]

    return contestant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of networks, each with a twin in native/")
    parser.add_argument("filter", nargs="?", default="", help="only networks that match this regular expression")
    parser.add_argument(
        "--tables", nargs="+", choices=["native", "peer", "scaling"], default=["native", "peer", "scaling"]
    )
    parser.add_argument("--rounds", type=int, default=5, help="processes for each timing, of which the best counts")
    parser.add_argument(
        "--seconds", type=float, default=0.25, help="for the inferences of each process, of which the median counts"
    )
    parser.add_argument("--widths", type=int, nargs="+", default=[256, 512], help="the peer's vector widths to try")
    args = parser.parse_args()
    found = [network for network in networks.find(args.models) if re.search(args.filter, network.name)]
    if not found:
        parser.error(f"there is no such network in {args.models}")
    env = toolbox.softtensor_environment()
    for network in found:
        networks.check(network, env, same_bits=False)

    @cache
    def repeats(network: Path) -> int:
        return max(5, round(args.seconds / measure.scenario(network, env, 2).inference))

    def ours(network: Path, **settings: str) -> Callable[[], measure.Timing]:
        return lambda: measure.scenario(network, env | settings, repeats(network))

    def against_native(network: Path) -> list[str | float]:
        rivals = (fastest_twin(runtime, network, repeats(network)) for runtime in ("onnxruntime", "OpenVINO"))
        own, ort, openvino = best(args.rounds, ours(network), *rivals)
        times = [duration(t.inference) if t.inference < math.inf else "fails" for t in (own, ort, openvino)]
        model_file = sum(path.stat().st_size for path in network.glob("*.vgf")) / 2**20
        return [
            *times,
            min(ort.inference, openvino.inference) / own.inference,
            f"{roofline.seconds(network) / own.inference:.0%}",
            *(duration(t.creation) for t in (own, ort)),
            *(f"{size:.0f} MB" for size in (measure.cold(network, env).megabytes, model_file, ort.megabytes)),
        ]

    def against_peer(network: Path) -> list[str | float]:
        mine, peers = best(args.rounds, ours(network))[0].inference, measure.peers(args.widths)
        other = min(measure.scenario(network, peer, 1).inference for peer in peers)
        runs = [[measure.cold(network, env) for _ in range(args.rounds)], [measure.cold(network, p) for p in peers]]
        cold, peer_cold = (min(run.seconds for run in side) for side in runs)
        memory, peer_memory = (min(run.megabytes for run in side) for side in runs)
        times: list[str | float] = [duration(mine), duration(other), other / mine]
        times += [duration(cold), duration(peer_cold), peer_cold / cold]
        return [*times, f"{memory:.0f} MB", f"{peer_memory:.0f} MB", peer_memory / memory]

    narrow = [isa for variant in tools.variants() if (isa := variant.get("SOFTTENSOR_ISA", "")).startswith("avx2")]

    def scaling(network: Path) -> list[str | float]:
        settings = [{}, {"SOFTTENSOR_THREADS": "1"}, *({"SOFTTENSOR_ISA": isa} for isa in narrow)]
        usual, *others = best(args.rounds, *(ours(network, **setting) for setting in settings))
        return [duration(usual.inference), *(other.inference / usual.inference for other in others)]

    if "native" in args.tables:
        titles = ["Inference", "onnxruntime", "OpenVINO", "Ratio", "Of the roofline"]
        table([*titles, "Creation", "onnxruntime", "Peak memory", "Model file", "onnxruntime"], found, against_native)
    if "peer" in args.tables:
        titles = [title for first in ("Inference", "Cold process", "Peak memory") for title in (first, "Peer", "Ratio")]
        table(titles, found, against_peer)
    if "scaling" in args.tables:
        slowdowns = [f"Slowdown on {setting}" for setting in ["1 thread", *narrow]]
        table([f"Inference on {measure.CORES} threads", *slowdowns], found, scaling)


if __name__ == "__main__":
    main()
