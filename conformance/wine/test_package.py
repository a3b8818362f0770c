"""The package for Windows and its command, under the Wine that scripts/test-windows sets up."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import toolbox
import windows

sys.path.append(str(toolbox.ROOT / "conformance/graphs"))
import tools

PREFIX = Path(os.environ["CONFORMANCE_INSTALLATION"])
COMMAND = PREFIX / "bin/softtensor.exe"
MANIFEST = windows.wine_path(PREFIX / "share/softtensor/icd.json")


def softtensor(*arguments, status=0, cwd=None, **variables):
    done = subprocess.run(
        ["wine", COMMAND, *arguments],
        env=os.environ | variables,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def test_the_wheel_is_for_windows_and_holds_three_files():
    (wheel,) = windows.DIST.glob("*-py3-none-win_amd64.whl")
    names = {name.split("/", 1)[1] for name in zipfile.ZipFile(wheel).namelist() if ".data/" in name}
    shared = {f"data/share/softtensor/{name}" for name in ("icd.json", "vulkan_softtensor.dll")}
    assert names == {"scripts/softtensor.exe", *shared}


def test_the_library_needs_only_the_system_and_exports_only_the_loader_interface():
    library = PREFIX / "share/softtensor/vulkan_softtensor.dll"
    headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", library], text=True)
    needed = {name for name in re.findall(r"dll name: (\S+)\.dll", headers.lower()) if "api-ms-win" not in name}
    assert "kernel32" in needed
    assert needed <= {
        "advapi32",
        "bcryptprimitives",
        "gdi32",
        "kernel32",
        "msvcrt",
        "ntdll",
        "user32",
        "userenv",
        "ws2_32",
    }
    assert set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.MULTILINE)) == {
        "vk_icdGetInstanceProcAddr",
        "vk_icdGetPhysicalDeviceProcAddr",
        "vk_icdNegotiateLoaderICDInterfaceVersion",
    }


def test_the_manifest_and_its_path_have_the_separator_that_the_loader_knows():
    assert softtensor("manifest").strip() == MANIFEST
    ours, linux = (json.loads(path.read_text()) for path in (PREFIX / "share/softtensor/icd.json", toolbox.MANIFEST))
    linux["ICD"]["library_path"] = ".\\vulkan_softtensor.dll"
    assert ours == linux


@pytest.mark.parametrize("profile", ["default", "strict"])
def test_the_demo_passes_with_every_check(profile):
    assert "elements match" in softtensor("demo", "--profile", profile, "--check=all", "--on-finding=exit")


def test_doctor_runs_its_job_and_says_how_an_administrator_registers_the_driver():
    # Every process under Wine is an administrator's, and Wine's own loader knows only the host's drivers.
    output = softtensor("doctor", status=1, VK_DRIVER_FILES="none.json", VK_ICD_FILENAMES="none.json")
    assert "right result" in output
    assert f'/v "{MANIFEST}" /t REG_DWORD /d 0' in output
    assert "other programs cannot reach the driver" in output


def test_a_registered_driver_needs_no_advice():
    entry = ["HKLM\\SOFTWARE\\Khronos\\Vulkan\\Drivers", "/v", MANIFEST, "/f"]
    try:
        # The loader skips an entry whose number is not 0.
        for number, is_advised in [("1", True), ("0", False)]:
            subprocess.run(["wine", "reg", "add", *entry, "/t", "REG_DWORD", "/d", number], check=True)
            assert ("reg add" in softtensor("run", "cmd", "/c", "exit")) == is_advised
    finally:
        subprocess.run(["wine", "reg", "delete", *entry], check=True)


def test_run_selects_the_driver_and_drops_only_the_emulation_layers():
    layers = "VK_LAYER_ML_Graph_Emulation;VK_LAYER_KHRONOS_validation;VK_LAYER_ML_Tensor_Emulation"
    # Wine keeps Vulkan's variables for the host, unless they have this prefix.
    lines = softtensor("run", "--threads=3", "cmd", "/c", "set", WINEVK_INSTANCE_LAYERS=layers).splitlines()
    assert {"VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", "SOFTTENSOR_THREADS=3"} <= set(lines)
    assert any(re.fullmatch(r"VK_DRIVER_FILES=Z:.*\\share\\softtensor\\icd.json", line) for line in lines)


def test_run_passes_on_the_exit_status():
    softtensor("run", "--", "cmd", "/c", "exit", "7", status=7)
    assert "cannot run no-such-program" in softtensor("run", "--", "no-such-program", status=127)


def infer(network, command, output, *flags):
    inputs = [f"--input={path.name}" for path in sorted(network.glob("input_*.npy"))]
    subprocess.run([*command, "infer", "model.vgf", *inputs, f"--output={output}", *flags], cwd=network, check=True)


@pytest.mark.parametrize("flag", ["--profile=default", "--profile=strict", "--isa=portable"])
def test_a_network_gives_the_expected_outputs_and_linuxs_bytes(network, flag, tmp_path):
    infer(network, ["wine", COMMAND], windows.wine_path(tmp_path / "windows"), flag)
    infer(network, [toolbox.RELEASE / "softtensor"], tmp_path / "linux")
    tools.compare(tools.outputs(tmp_path / "windows"), tools.outputs(network / "expected"))
    for path in (network / "expected").glob("output_*.npy"):
        assert (tmp_path / "windows" / path.name).read_bytes() == (tmp_path / "linux" / path.name).read_bytes()


def test_dumps_and_traces_can_be_compared_and_summed_up(network, tmp_path):
    folder = windows.wine_path(tmp_path)
    flags = [f"--dump={folder}\\dump", "--dump-operators=0-3", f"--trace={folder}\\trace.json"]
    for _ in range(2):
        infer(network, ["wine", COMMAND], folder, *flags)
    softtensor("diff", "dump", "dump\\run-1", cwd=tmp_path)
    assert "CONV2D" in softtensor("report", "trace.1.json", cwd=tmp_path)
