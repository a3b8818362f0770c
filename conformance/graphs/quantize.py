"""Quantises a network's ONNX twin the way that onnxruntime runs fastest."""

import logging
from pathlib import Path

from onnxruntime import quantization
from tools import Array


class Calibration:
    def __init__(self, feed: dict[str, Array]) -> None:
        self.feeds = iter([feed])

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)


def quantize_twin(path: Path, feed: dict[str, Array], operators: list[str] | None = None) -> None:
    """Rewrites the file, with all operators in int8, or only these."""
    logging.disable(logging.WARNING)
    # Unsigned activations with signed weights are onnxruntime's fast path on x86.
    quantization.quantize_static(
        path,
        path,
        Calibration(feed),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=operators,
    )
