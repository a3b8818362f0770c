"""The example that draws, runs a graph and presents, against a picture that is computed here."""

import numpy as np
import pytest
from PIL import Image

import toolbox

SOURCES = toolbox.ROOT / "examples/outline"
WIDTH, HEIGHT = 320, 256


def city():
    """Casts a ray for each pixel, where the example rasterises. No pixel's centre lies on an edge."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    # The ray passes the ground at (x, y), and (x + z, y + z) at the height z.
    x = (rows - 100) + (columns - 160) / 2
    y = (rows - 100) - (columns - 160) / 2
    picture = np.full((HEIGHT, WIDTH, 3), 255)
    nearest = np.zeros((HEIGHT, WIDTH))
    for i, j in np.ndindex(8, 8):
        height = 8 + 8 * ((i * i + 3 * j * j + i * j) % 7) + 2 * (14 - i - j)
        faces = np.stack([np.full_like(x, height), 18 * j + 14 - y, 18 * i + 14 - x])
        entry = faces.min(axis=0)
        is_seen = entry > np.maximum.reduce([nearest, 18 * i - x, 18 * j - y])
        shade = 5 - faces.argmin(axis=0)[is_seen, None]
        picture[is_seen] = np.array([250 - 20 * j, 160 + height, 110 + 20 * i]) * shade // 5
        nearest[is_seen] = entry[is_seen]
    return picture


def outlined(picture):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture[..., 1], 1), (3, 3))
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    edges = sum(abs((windows * weights).sum(axis=(2, 3))) for weights in (sobel, sobel.T))
    return np.maximum(picture - edges[..., None], 0)


def assert_is_the_picture(path):
    scene = city()
    np.testing.assert_array_equal(np.asarray(Image.open(path).convert("RGB")), np.hstack([scene, outlined(scene)]))


@pytest.fixture(scope="module")
def check_outline(run, compile_c, tmp_path_factory):
    build = tmp_path_factory.mktemp("outline")
    for shader in ["city.vert", "city.frag"]:
        run("glslang", "-V", SOURCES / shader, "-o", f"{shader}.spv", cwd=build)
    run("spirv-as", "--target-env", "vulkan1.3", SOURCES / "ink.spvasm", "-o", "ink.spv", cwd=build)
    program = compile_c(SOURCES / "outline.c", build)

    def check_outline(**settings):
        frames = tmp_path_factory.mktemp("frames")
        assert run(program, cwd=build, SOFTTENSOR_FRAMES=frames, **settings) == ""
        [frame] = frames.iterdir()
        assert_is_the_picture(frame)

    return check_outline


@pytest.mark.parametrize("profile", ["default", "strict"])
def test_it_presents_the_city_and_its_outlines(check_outline, loader_environment, profile):
    check_outline(env=loader_environment, SOFTTENSOR_PROFILE=profile)


def test_it_passes_the_line_recommended_for_ci(check_outline, ci_line):
    check_outline(**ci_line)


def test_it_is_valid_vulkan(check_outline):
    check_outline(VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation")


def test_the_readme_shows_its_picture():
    assert_is_the_picture(toolbox.ROOT / "docs/outline.png")
