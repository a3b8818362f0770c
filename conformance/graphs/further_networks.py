"""Builds networks of several kinds with seeded weights, their reference outputs and their twins for onnxruntime."""

import argparse
from collections.abc import Callable
from pathlib import Path

from twin import Twin, Value


def encoder_block(t: Twin, x: Value, width: int, heads: int) -> Value:
    """One pre-norm encoder block over `[1, tokens, width]`."""
    tokens, normed = x.real.shape[1], t.layer_norm(x)
    query, key, value = (t.reshape(t.linear(normed, width), tokens, heads, width // heads) for _ in range(3))
    scores = t.matmul(t.transpose(query, 1, 0, 2), t.transpose(key, 1, 2, 0))
    mixed = t.matmul(t.softmax(t.combine("MUL", scores, (heads / width) ** 0.5)), t.transpose(value, 1, 0, 2))
    x = t.combine("ADD", x, t.linear(t.reshape(t.transpose(mixed, 1, 0, 2), 1, tokens, width), width))
    return t.combine("ADD", x, t.linear(t.activate(t.linear(t.layer_norm(x), 4 * width), "Gelu"), width))


def vision_transformer(t: Twin, x: Value) -> Value:
    x = t.planar(t.conv(x, 256, 16, 16))
    x = t.transpose(t.reshape(x, 1, 256, x.real[0, 0].size), 0, 2, 1)
    for _ in range(4):
        x = encoder_block(t, x, 256, 4)
    return t.layer_norm(x)


def shuffle_and_excite(t: Twin, x: Value) -> Value:
    x = t.max_pool(t.activate(t.conv(x, 32, 3, 2)))
    for channels in (88, 176, 352):
        x = t.activate(t.conv(t.conv(x, None, 3, 2), channels))
        half, (height, width) = channels // 2, x.real.shape[1:3]
        for _ in range(3):
            y = t.activate(t.conv(t.conv(t.activate(t.conv(t.channels(x, half, channels), half)), None, 5), half))
            gate = t.activate(t.conv(t.activate(t.conv(t.global_mean(y), half // 4)), half), "Sigmoid")
            x = t.planar(t.concat([t.channels(x, 0, half), t.combine("MUL", y, gate)]))
            x = t.transpose(t.reshape(x, 1, 2, half, height, width), 0, 2, 1, 3, 4)
            x = t.interleaved(t.reshape(x, 1, channels, height, width))
    return t.planar(t.conv(t.global_mean(t.activate(t.conv(x, 1024))), 1000))


def dilated_segmenter(t: Twin, x: Value) -> Value:
    skip = t.activate(t.conv(t.activate(t.conv(x, 24, 3, 2)), 48, 3, 2))
    x = t.activate(t.conv(skip, 96, 3, 2))
    for dilation in (1, 2, 4):
        x = t.activate(t.combine("ADD", x, t.conv(t.activate(t.conv(x, None, 3, 1, dilation)), 96)))
    x = t.concat([t.activate(t.conv(x, 48, 3, 1, dilation)) for dilation in (1, 4, 8)])
    x = t.concat([t.upsample(t.activate(t.conv(x, 48)), 2), skip])
    return t.planar(t.upsample(t.conv(t.activate(t.conv(x, 48, 3)), 19), 4))


def upscaler(t: Twin, x: Value) -> Value:
    x = first = t.activate(t.conv(x, 48, 3))
    for _ in range(2):
        x = t.combine("ADD", x, t.conv(t.activate(t.conv(x, 24, 3)), 48, 3))
    x = t.planar(t.conv(t.combine("ADD", x, first), 27, 3))
    height, width = x.real.shape[2:]
    return t.reshape(
        t.transpose(t.reshape(x, 1, 3, 3, 3, height, width), 0, 1, 4, 2, 5, 3), 1, 3, 3 * height, 3 * width
    )


def fire_modules(t: Twin, x: Value) -> Value:
    """In the manner of SqueezeNet."""
    x = t.activate(t.conv(x, 64, 3, 2))
    for squeezed in (16, 32, 48):
        x = t.max_pool(x)
        for _ in range(2):
            y = t.activate(t.conv(x, squeezed))
            x = t.concat([t.activate(t.conv(y, 4 * squeezed, size)) for size in (1, 3)])
    return t.planar(t.global_mean(t.activate(t.conv(x, 1000))))


def feature_pyramid(t: Twin, x: Value) -> Value:
    """A detector with separable convolutions and swish."""

    def swish(y: Value) -> Value:
        return t.combine("MUL", y, t.activate(y, "Sigmoid"))

    def separable(y: Value, channels: int, stride: int = 1) -> Value:
        return swish(t.conv(swish(t.conv(y, None, 3, stride)), channels))

    x = swish(t.conv(x, 16, 3, 2))
    levels = []
    for channels in (24, 40, 80, 160):
        x = separable(x, channels, 2)
        x = t.combine("ADD", x, separable(x, channels))
        levels.append(x)
    x = t.conv(x, 64)
    for level in levels[2:0:-1]:
        x = separable(t.combine("ADD", t.upsample(x, 2), t.conv(level, 64)), 64)
    return t.planar(t.conv(x, 85))


def mixer(t: Twin, x: Value) -> Value:
    """An MLP-Mixer, which multiplies along the tokens and along the channels in turn."""

    def perceptron(y: Value) -> Value:
        width = y.real.shape[2]
        return t.linear(t.activate(t.linear(y, 2 * width), "Gelu"), width)

    x = t.planar(t.conv(x, 160, 8, 8))
    x = t.transpose(t.reshape(x, 1, 160, x.real[0, 0].size), 0, 2, 1)
    for _ in range(4):
        x = t.combine("ADD", x, t.transpose(perceptron(t.transpose(t.layer_norm(x), 0, 2, 1)), 0, 2, 1))
        x = t.combine("ADD", x, perceptron(t.layer_norm(x)))
    return t.layer_norm(x)


def keyword_spotter(t: Twin, x: Value) -> Value:
    """Separable convolutions on a small spectrogram."""
    x = t.activate(t.conv(x, 172, 5, 2))
    for _ in range(4):
        x = t.activate(t.conv(t.activate(t.conv(x, None, 3)), 172))
    return t.planar(t.conv(t.global_mean(x), 12))


def dense_blocks(t: Twin, x: Value) -> Value:
    """In the manner of DenseNet: each layer adds channels to all that came before."""
    x = t.activate(t.conv(x, 48, 5, 2))
    for channels in (72, 96, 120):
        x = t.max_pool(x)
        for _ in range(4):
            x = t.concat([x, t.activate(t.conv(t.activate(t.conv(x, 96)), 24, 3))])
        x = t.activate(t.conv(x, channels))
    return t.planar(t.conv(t.global_mean(x), 100))


def cross_stage(t: Twin, x: Value) -> Value:
    """A detector's backbone, in which half of the channels go around each stage."""

    def layer(y: Value, channels: int, size: int = 1, stride: int = 1) -> Value:
        y = t.conv(y, channels, size, stride)
        return t.combine("MUL", y, t.activate(y, "Sigmoid"))

    x = layer(x, 16, 3, 2)
    for channels in (32, 64, 128, 256):
        x, half = layer(layer(x, channels, 3, 2), channels), channels // 2
        around, y = t.channels(x, 0, half), t.channels(x, half, channels)
        x = layer(t.concat([around, y, t.combine("ADD", y, layer(layer(y, half, 3), half, 3))]), channels)
    return t.planar(t.conv(x, 84))


def wide_windows(t: Twin, x: Value) -> Value:
    """In the manner of ConvNeXt, without its normalisations."""
    for channels, step in ((40, 4), (80, 2), (160, 2)):
        x = t.conv(x, channels, step, step)
        for _ in range(2):
            x = t.combine("ADD", x, t.conv(t.activate(t.conv(t.conv(x, None, 7), 4 * channels), "Gelu"), channels))
    return t.planar(t.conv(t.global_mean(x), 200))


def speech_transformer(t: Twin, x: Value) -> Value:
    """Two convolutions shorten a spectrogram, whose frames are then the tokens."""
    x = t.planar(t.activate(t.conv(t.activate(t.conv(x, 32, 3, 2)), 32, 3, 2)))
    _, channels, frames, bands = x.real.shape
    x = t.linear(t.reshape(t.transpose(x, 0, 2, 1, 3), 1, frames, channels * bands), 144)
    for _ in range(3):
        x = encoder_block(t, x, 144, 4)
    return t.linear(t.layer_norm(x), 128)


NETWORKS: dict[str, tuple[Callable[[Twin, Value], Value], str, tuple[int, int]]] = {
    "vision_transformer_int8": (vision_transformer, "int8", (160, 192)),
    "shuffle_excite_int8": (shuffle_and_excite, "int8", (192, 256)),
    "dilated_segmenter_fp32": (dilated_segmenter, "float32", (192, 320)),
    "upscaler_fp16": (upscaler, "float16", (72, 120)),
    "fire_modules_int8": (fire_modules, "int8", (192, 192)),
    "feature_pyramid_fp32": (feature_pyramid, "float32", (256, 320)),
    "mixer_fp32": (mixer, "float32", (80, 96)),
    "keyword_spotter_int8": (keyword_spotter, "int8", (50, 20)),
    # These are kept out of tuning.
    "dense_blocks_int8": (dense_blocks, "int8", (160, 160)),
    "cross_stage_fp32": (cross_stage, "float32", (192, 256)),
    "wide_windows_fp32": (wide_windows, "float32", (160, 160)),
    "speech_transformer_int8": (speech_transformer, "int8", (400, 80)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--area", type=int, default=1, help="make images this many times as tall")
    parser.add_argument("--only", nargs="+", choices=NETWORKS, default=NETWORKS, help="build only these")
    args = parser.parse_args()
    for name in args.only:
        layers, dtype, (height, width) = NETWORKS[name]
        twin = Twin(dtype)
        twin.save(args.folder / name, layers(twin, twin.input(height * args.area, width)))


if __name__ == "__main__":
    main()
