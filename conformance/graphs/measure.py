"""Timings of a network in Arm's scenario runner, in onnxruntime and in OpenVINO."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tools

import toolbox

CORES = len(os.sched_getaffinity(0))


@dataclass
class Timing:
    """In seconds. An inference is the median of a process's runs, apart from the first."""

    inference: float
    creation: float
    megabytes: float = 0


@dataclass
class Cold:
    seconds: float
    megabytes: float


def _counters(node: Any) -> Iterator[tuple[str, float]]:
    if isinstance(node, dict) and "name" in node and "value" in node:
        yield node["name"], node["value"] * 1e-6
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _counters(child)


def _with_empty_cache(env: Mapping[str, str], scratch: str) -> dict[str, str]:
    """Lavapipe compiles every shader afresh with an empty cache; with none it is slower still."""
    return {**env, "MESA_SHADER_CACHE_DIR": f"{scratch}/cache"}


def scenario(network: Path, env: Mapping[str, str], repeats: int) -> Timing:
    """An inference lasts from the submission to the end of the wait for its fence."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "counters.json"
        options: list[str | Path] = ["--repeat", str(repeats + 1), "--perf-counters-dump-path", path]
        tools.run_scenario(network, Path(scratch), _with_empty_cache(env, scratch), *options)
        counters = list(_counters(json.loads(path.read_text())))
    submits, waits, creations = (
        [seconds for name, seconds in counters if name.startswith(prefix)]
        for prefix in ("Submit Commands", "Wait for Fence", "Create Pipeline")
    )
    inferences = [submit + wait for submit, wait in zip(submits, waits, strict=True)]
    return Timing(statistics.median(inferences[1:]), sum(creations))


def cold(network: Path, env: Mapping[str, str]) -> Cold:
    """A whole process that runs one inference."""
    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak memory starts at its parent's, so a small program stands between.
        command: list[str | Path] = ["time", "--format=%M", f"--output={scratch}/memory"]
        command += [tools.program("scenario-runner"), "--scenario", "scenario.json", "--output", scratch]
        start = time.perf_counter()
        subprocess.run(command, cwd=network, env=_with_empty_cache(env, scratch), capture_output=True, check=True)
        return Cold(time.perf_counter() - start, int(Path(scratch, "memory").read_text()) / 1024)


def native(runtime: str, model: Path, repeats: int) -> Timing:
    """An ONNX file in one of the runtimes of native.py. It takes for ever where that cannot run it."""
    prefix = toolbox.openvino() if runtime == "OpenVINO" else toolbox.python_tools()
    command: list[str | Path] = [prefix / "bin/python", Path(__file__).with_name("native.py"), runtime, model]
    done = subprocess.run([*command, str(repeats)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"{runtime} cannot run {model}: {done.stderr.strip()[-200:]}", file=sys.stderr)
        return Timing(math.inf, math.inf, math.inf)
    return Timing(**json.loads(done.stdout))


def peers(widths: list[int]) -> list[toolbox.Environment]:
    return [toolbox.peer_environment(vector_width=width) for width in widths]
