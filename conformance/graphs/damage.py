"""Damages one scale of pretrained int8 networks, and checks that `softtensor diff` names that layer first.

Run it under `scripts/with-tools --exporter`. Each case is an export, which takes up to a minute.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pretrained
import torch
from export import Precision, Source, write_vgf

import toolbox

COMMAND = toolbox.RELEASE / "softtensor"
NETWORKS: dict[str, Callable[[], Source]] = {
    "resnet18": partial(pretrained.classifier, "resnet18.a1_in1k"),
    "minilm": partial(pretrained.text_encoder, pretrained.MINILM, 64),
}
# The network, the layer, whose scale is multiplied, and by what.
CASES = [
    ("resnet18", "layer2.0.conv1", "weights", 4.0),
    ("minilm", "model.encoder.layer.2.intermediate.dense", "weights", 4.0),
    ("resnet18", "layer3.1.conv2", "weights", 0.25),
    ("minilm", "model.encoder.layer.0.attention.self.value", "result", 0.25),
    ("resnet18", "layer1.1.conv1", "result", 16.0),
    ("resnet18", "layer4.0.conv2", "weights", 2.0),
]
# Shown but not judged: `diff` misses it. The sound export has an error of 80% at this layer, and the damage adds none.
WITHIN_NOISE = [("minilm", "model.encoder.layer.4.attention.output.dense", "weights", 0.5)]


def damage(module: torch.fx.GraphModule, layer: str, part: str, factor: float) -> None:
    def is_wanted(node: torch.fx.Node) -> bool:
        paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        return layer in paths and str(node.target).startswith(("aten.conv", "aten.linear"))

    node = next(filter(is_wanted, module.graph.nodes))
    if part == "weights":
        conversions = [node.args[1]]
    else:
        while "quantize" not in str(node.target):
            node = next(iter(node.users))
        conversions = [node, *node.users]
    for conversion in conversions:
        scale = conversion.args[1]
        if isinstance(scale, float):
            conversion.update_arg(1, scale * factor)
        else:
            getattr(module, scale.target).mul_(factor)
    module.recompile()


def dump(folder: Path, network: str, precision: Precision, edit: Callable[..., None] | None = None) -> Path:
    """An export that is already in the folder is kept."""
    if not (folder / "scenario.json").exists():
        write_vgf(folder, NETWORKS[network](), precision, names=True, edit=edit)
    inputs = [f"--input={path}" for path in sorted(folder.glob("input_*.npy"))]
    toolbox.run([COMMAND, "infer", folder / "model.vgf", *inputs, "--dump", folder / "dump"])
    return folder / "dump"


def first_divergence(reference: Path, other: Path) -> str | None:
    done = subprocess.run([COMMAND, "diff", reference, other], stdout=subprocess.PIPE, text=True, check=False)
    print(done.stdout, flush=True)
    return done.stdout.split("First to diverge: ")[1].split()[0] if done.returncode else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    floats = {network: dump(folder / f"{network}_fp32", network, "fp32") for network in NETWORKS}
    results = {}
    for network, reference in floats.items():
        sound = dump(folder / f"{network}_int8", network, "int8")
        results[f"{network}, undamaged"] = first_divergence(reference, sound) is None
    for network, layer, part, factor in CASES + WITHIN_NOISE:
        name = f"{network}_{layer}_{part}_{factor}"
        damaged = dump(folder / name, network, "int8", partial(damage, layer=layer, part=part, factor=factor))
        found = first_divergence(floats[network], damaged)
        if (network, layer, part, factor) in CASES:
            results[name] = found == layer
    for name, passed in results.items():
        print("passed" if passed else "FAILED", name)
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
