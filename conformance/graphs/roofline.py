"""The least time that this machine could take for a network: that of its multiply-adds, or of reading its weights."""

import json
import re
import subprocess
import tempfile
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import measure
import numpy as np
from model import Model

import toolbox


@cache
def multiply_adds_per_second(dtype: str) -> float:
    """The best rate of a MATMUL that fits the caches, which is within a few percent of what the cores can do."""
    rows, depth, columns = 1536 * measure.CORES, 512, 512
    model = Model()
    left = model.input(model.values([1, rows, depth], dtype))
    product = model.matmul(left, model.constant(model.values([1, depth, columns], dtype)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "peak")
        model.save(folder, [product], expected=False)
        seconds = min(measure.scenario(folder, toolbox.softtensor_environment(), 20).inference for _ in range(3))
    return rows * depth * columns / seconds


@cache
def bytes_per_second() -> float:
    """How fast all cores read memory that no cache holds."""
    parts = np.ones([measure.CORES, (128 << 20) // measure.CORES], "float32")
    with ThreadPoolExecutor(measure.CORES) as pool:
        return parts.nbytes / min(timeit.repeat(lambda: list(pool.map(np.dot, parts, parts)), number=1, repeat=10))


def _work(network: Path) -> dict[str, Any]:
    """A network that was not exported with a work.json is taken to have weights that the caches hold."""
    if (network / "work.json").exists():
        return dict(json.loads((network / "work.json").read_text()))
    text = subprocess.check_output([toolbox.RELEASE / "softtensor", "inspect", next(network.glob("*.vgf"))], text=True)
    graphs = re.findall(r"^segment .* ([\d.]+) ([kMGT]?)MAC$", text, re.MULTILINE)
    return {
        "precision": "int8" if re.search(r"^input 0 .* int8 ", text, re.MULTILINE) else "fp32",
        "multiply_adds": sum(float(count) * 1000 ** ["", *"kMGT"].index(prefix) for count, prefix in graphs),
        "weight_bytes": 0,
    }


def seconds(network: Path) -> float:
    work = _work(network)
    rate = multiply_adds_per_second("int8" if work["precision"] == "int8" else "float32")
    return float(max(work["multiply_adds"] / rate, work["weight_bytes"] / bytes_per_second()))
