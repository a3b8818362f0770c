"""vkcube in the windows of an X server that the test starts."""

import os
import shutil
import struct
import subprocess
import time

import pytest

import toolbox

WIDTH = HEIGHT = 500
VKCUBE = toolbox.vulkan_tools() / "bin/vkcube"


@pytest.fixture
def display(tmp_path):
    """The name of a display, whose screen is a file in tmp_path."""
    if not shutil.which("Xvfb"):
        pytest.fail(
            "Xvfb is missing, and no pinned tool has one: install it with `apt-get install xvfb`", pytrace=False
        )
    with toolbox.x_server("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", tmp_path) as name:
        yield name


def colors_on_screen(folder):
    """Each as red, green and blue."""
    pixels = (folder / "Xvfb_screen0").read_bytes()[-4 * WIDTH * HEIGHT :]
    return set(zip(pixels[2::4], pixels[1::4], pixels[0::4], strict=True))


@pytest.mark.parametrize("system", ["xcb", "xlib"])
def test_the_cube_is_on_the_screen(display, tmp_path, system):
    def is_logo(color):
        red, green, blue = color
        return red < 10 and 40 < green < blue

    with subprocess.Popen([VKCUBE, "--wsi", system], env=os.environ | {"DISPLAY": display}) as cube:
        deadline = time.monotonic() + 60
        while not any(map(is_logo, colors := colors_on_screen(tmp_path))) and time.monotonic() < deadline:
            time.sleep(0.05)
        cube.terminate()
    assert any(map(is_logo, colors))
    # vkcube clears to 0.2.
    assert (51, 51, 51) in colors


def test_the_cube_passes_the_checks_and_leaves_its_frames(run, display, tmp_path, ci_line):
    frames = tmp_path / "frames"
    output = run(VKCUBE, "--c", "3", DISPLAY=display, SOFTTENSOR_FRAMES=frames, **ci_line)
    assert "softtensor: " not in output
    sizes = [struct.unpack(">II", path.read_bytes()[16:24]) for path in frames.iterdir()]
    assert sizes == [(WIDTH, HEIGHT)] * 3
