"""Times an ONNX file in onnxruntime or OpenVINO, with a thread for each core, and prints the figures as JSON.

It has a process of its own, so that a runtime's memory can be measured and its threads are gone afterwards.
"""

import argparse
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

CORES = len(os.sched_getaffinity(0))
Loader = Callable[[Path, list[Any]], Callable[[], object]]


def onnxruntime_loader() -> Loader:
    import onnxruntime

    def load(model: Path, inputs: list[Any]) -> Callable[[], object]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = CORES, 3
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        feed = {
            port.name: array.astype("float16") if "float16" in port.type else array
            for port, array in zip(session.get_inputs(), inputs, strict=True)
        }
        return lambda: session.run(None, feed)

    return load


def openvino_loader() -> Loader:
    # Its model converter starts a telemetry client when it is imported.
    sys.modules["openvino.tools"] = None  # type: ignore[assignment]
    import openvino

    def load(model: Path, inputs: list[Any]) -> Callable[[], object]:
        # Without the hint it computes floats in bf16.
        settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": CORES}
        request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
        for index, array in enumerate(inputs):
            request.get_input_tensor(index).data[...] = array
        return lambda: request.infer(share_outputs=True)

    return load


LOADERS = {"onnxruntime": onnxruntime_loader, "OpenVINO": openvino_loader}


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", choices=LOADERS)
    parser.add_argument("model", type=Path, help="an ONNX file, with input_0.npy and so on beside it")
    parser.add_argument("repeats", type=int)
    args = parser.parse_args()
    interpreter = peak_megabytes()
    inputs = [np.load(path) for path in sorted(args.model.parent.glob("input_*.npy"))]
    load = LOADERS[args.runtime]()
    start = time.perf_counter()
    infer = load(args.model, inputs)
    creation = time.perf_counter() - start
    infer()
    inference = statistics.median(timed(infer) for _ in range(args.repeats))
    print(json.dumps({"inference": inference, "creation": creation, "megabytes": peak_megabytes() - interpreter}))


if __name__ == "__main__":
    main()
