"""Compares optical flow with the peer's: the end-point error on pairs with known motion, and the time at 1080p."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import measure
import numpy as np
import tools
from tools import Array

import toolbox
from benchmarks import duration, heading, ratio, row

LEVELS, GRIDS = ["slow", "medium", "fast"], [1, 2, 4, 8]
TEXTURE_SIDE = 1024
DDS_HEADER_BYTES = 148
# Points and vectors are complex numbers, x + iy. A motion gives the vectors at points, counted from the centre.
Motion = Callable[[Array], Array]


@dataclass
class Scene:
    motion: Motion
    objects: int = 0
    noise: float = 0


SCENES = {
    "Shift": Scene(lambda z: 0 * z + 5 - 3j),
    "Long shift": Scene(lambda z: 0 * z - 37 + 22j),
    "Sub-pixel": Scene(lambda z: 0 * z + 0.4 - 0.7j),
    "Rotation": Scene(lambda z: z * (np.exp(0.05j) - 1)),
    "Zoom": Scene(lambda z: z * 0.06),
    "Objects": Scene(lambda z: 0 * z + 1.5 + 0.5j, objects=10),
    "Noise": Scene(lambda z: 0 * z - 2.5 + 1.25j, noise=8),
}


def texture(random: np.random.Generator) -> Array:
    """A periodic picture with the statistics of a photograph: flat discs of every size, under faint 1/f noise."""
    picture = np.full((TEXTURE_SIDE, TEXTURE_SIDE, 3), 128.0)
    for radius in random.uniform(120**-2, 4**-2, 30_000) ** -0.5:
        offsets = np.arange(-int(radius), int(radius) + 1)
        rows, columns = np.nonzero(np.hypot(*np.meshgrid(offsets, offsets)) <= radius)
        top, left = random.integers(TEXTURE_SIDE, size=2)
        picture[(top + rows) % TEXTURE_SIDE, (left + columns) % TEXTURE_SIDE] = random.uniform(30, 225, 3)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(TEXTURE_SIDE)] * 2))[..., None]
    noise = np.fft.fft2(random.standard_normal(frequency.shape), axes=(0, 1)) / np.maximum(frequency, 0.01)
    lens = np.exp(-10 * frequency**2)
    return np.fft.ifft2((np.fft.fft2(picture, axes=(0, 1)) + noise) * lens, axes=(0, 1)).real


def sample(picture: Array, points: Array) -> Array:
    """Bilinear."""
    left, top = np.floor(points.real).astype(int), np.floor(points.imag).astype(int)
    across, down = (points.real - left)[..., None], (points.imag - top)[..., None]
    upper, lower = (
        picture[y % TEXTURE_SIDE, left % TEXTURE_SIDE] * (1 - across)
        + picture[y % TEXTURE_SIDE, (left + 1) % TEXTURE_SIDE] * across
        for y in (top, top + 1)
    )
    result: Array = upper * (1 - down) + lower * down
    return result


def render(scene: Scene, picture: Array, size: tuple[int, int], random: np.random.Generator) -> list[Array]:
    """The input, the reference and the true flow of each pixel."""
    width, height = size
    points = np.arange(width) - width / 2 + 1j * (np.arange(height)[:, None] - height / 2)
    flow = scene.motion(points)
    frames = [sample(picture, points + flow), sample(picture, points)]
    for _ in range(scene.objects):
        centre, radius = random.choice(points.ravel()), random.uniform(0.04, 0.2) * height
        velocity, source = complex(*random.uniform(-16, 16, 2)), complex(*random.uniform(0, TEXTURE_SIDE, 2))
        flow[abs(points - centre) < radius] = velocity
        for frame, place in zip(frames, (centre, centre + velocity), strict=True):
            inside = abs(points - place) < radius
            frame[inside] = sample(picture, points[inside] - place + source)
    noisy = (frame + random.normal(0, scene.noise, frame.shape) for frame in frames)
    return [*(np.dstack([frame.round().clip(0, 255), np.full(flow.shape, 255)]).astype("u1") for frame in noisy), flow]


def write_scenario(folder: Path, pairs: list[list[Array]], level: str, grid: int) -> None:
    """One dispatch for each pair, which writes output_N.dds."""
    resources: list[dict[str, Any]] = []
    commands = []
    for index, (first, second, _) in enumerate(pairs):
        height, width = first.shape[:2]
        for name, frame in (f"input_{index}", first), (f"reference_{index}", second):
            np.save(folder / f"{name}.npy", frame[None])
            image = {"uid": name, "dims": [1, width, height, 1], "format": "VK_FORMAT_R8G8B8A8_UNORM"}
            resources.append({"image": image | {"shader_access": "readonly", "src": f"{name}.npy"}})
        dims = [1, -(-width // grid), -(-height // grid), 1]
        image = {"uid": f"output_{index}", "dims": dims, "format": "VK_FORMAT_R16G16_SFLOAT"}
        resources.append({"image": image | {"shader_access": "writeonly", "dst": f"output_{index}.dds"}})
        roles = {"search_image": "input", "template_image": "reference", "output_image": "output"}
        bindings = {
            role: {"set": 0, "id": binding, "resource_ref": f"{name}_{index}"}
            for binding, (role, name) in enumerate(roles.items())
        }
        settings = {"width": width, "height": height, "grid_size": f"{grid}x{grid}", "performance_level": level}
        # The runner repeats a dispatch for its timings, and the last result would be a perfect hint.
        extras = {"execution_flags": ["disable_temporal_hints"], "bindings": bindings}
        commands.append({"dispatch_optical_flow": settings | extras})
    (folder / "scenario.json").write_text(json.dumps({"resources": resources, "commands": commands}))


def end_point_error(output: Array, truth: Array, grid: int) -> float:
    """The mean over the pixels that stay in the picture. Each has the vector of its cell."""
    rows, columns = np.indices(truth.shape)
    cells = output.reshape(-(-truth.shape[0] // grid), -1, 2).astype(float)[rows // grid, columns // grid]
    x, y = columns + truth.real, rows + truth.imag
    stays = (x >= 0) & (x <= columns.max()) & (y >= 0) & (y <= rows.max())
    return float(abs(cells[..., 0] + 1j * cells[..., 1] - truth)[stays].mean())


def errors(pairs: list[list[Array]], level: str, grid: int, env: toolbox.Environment) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        write_scenario(Path(scratch), pairs, level, grid)
        tools.run_scenario(Path(scratch), Path(scratch), env)
        outputs = [np.fromfile(f"{scratch}/output_{n}.dds", "f2", offset=DDS_HEADER_BYTES) for n in range(len(pairs))]
    return [end_point_error(output, pair[2], grid) for output, pair in zip(outputs, pairs, strict=True)]


def accuracy_table(pairs: list[list[Array]], settings: list[tuple[str, int]]) -> bool:
    """Returns whether no error is above the peer's."""
    heading("Level, grid", *SCENES)
    holds = True
    for level, grid in settings:
        environments = toolbox.softtensor_environment(), toolbox.peer_environment()
        cells = list(zip(*(errors(pairs, level, grid, env) for env in environments), strict=True))
        row([f"{level}, {grid}", *(f"{ours:.2f} / {peer:.2f}" for ours, peer in cells)])
        holds &= all(ours <= peer for ours, peer in cells)
    return holds


def speed_table(pair: list[Array], settings: list[tuple[str, int]], widths: list[int]) -> None:
    """Each side has the better of two processes, the peer's with different vector widths."""
    heading("Level, grid", "Dispatch", "Peer", "Ratio")
    for level, grid in settings:
        with tempfile.TemporaryDirectory() as scratch:
            write_scenario(Path(scratch), [pair], level, grid)
            ours = min(measure.scenario(Path(scratch), toolbox.softtensor_environment(), 9).inference for _ in range(2))
            peer = min(measure.scenario(Path(scratch), env, 1).inference for env in measure.peers(widths))
        row([f"{level}, {grid}", duration(ours), duration(peer), ratio(peer / ours)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=["accuracy", "speed"], default=["accuracy", "speed"])
    parser.add_argument("--levels", nargs="+", choices=LEVELS, default=LEVELS)
    parser.add_argument("--grids", nargs="+", type=int, choices=GRIDS, default=GRIDS)
    parser.add_argument("--seed", type=int, default=0, help="of the pictures")
    parser.add_argument("--widths", type=int, nargs="+", default=[256, 512], help="the peer's vector widths to try")
    args = parser.parse_args()
    random = np.random.default_rng(args.seed)
    picture = texture(random)
    settings = [(level, grid) for level in args.levels for grid in args.grids]
    if "speed" in args.tables:
        scene = Scene(SCENES["Rotation"].motion, objects=10, noise=2)
        speed_table(render(scene, picture, (1920, 1080), np.random.default_rng(args.seed)), settings, args.widths)
    if "accuracy" in args.tables:
        pairs = [render(scene, picture, (640, 360), random) for scene in SCENES.values()]
        if not accuracy_table(pairs, settings):
            sys.exit("an error is above the peer's")


if __name__ == "__main__":
    main()
