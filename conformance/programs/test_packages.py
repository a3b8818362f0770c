"""The wheel, the sdist and the tarball, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest

import toolbox

NOBODY = 65534


@pytest.fixture(scope="module")
def dist(run):
    run(toolbox.ROOT / "scripts/package")
    return toolbox.ROOT / "target/dist"


@pytest.fixture(scope="module", params=["wheel", "tarball"])
def prefix(request, run, dist):
    with tempfile.TemporaryDirectory(prefix="with spaces ") as directory:
        os.chmod(directory, 0o755)
        if request.param == "wheel":
            run(sys.executable, "-m", "venv", "--without-pip", directory)
            run(sys.executable, "-m", "pip", "--python", directory, "install", "--no-index", next(dist.glob("*.whl")))
            yield Path(directory)
        else:
            run("tar", "-xf", next(dist.glob("*-linux-*.tar.gz")), "-C", directory)
            yield next(Path(directory).iterdir())


def test_the_demo_runs_for_an_ordinary_user_with_only_a_loader(prefix):
    shutil.copy(toolbox.old_loader() / "lib/libvulkan.so.1", prefix)
    output = subprocess.check_output(
        [prefix / "bin/softtensor", "demo"],
        env={"LD_LIBRARY_PATH": str(prefix), "LD_DEBUG": "files"},
        cwd=prefix,
        user=NOBODY if os.geteuid() == 0 else None,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "elements match" in output
    assert f"calling init: {prefix}/share/softtensor/" in output


def test_the_manifest_alone_gives_one_device_that_runs_graphs_and_draws(run, prefix):
    manifest = run(prefix / "bin/softtensor", "manifest").strip()
    assert Path(manifest).is_relative_to(prefix)
    tests = ["is_one_vulkan_1_4_cpu_device", "constants_may_be_strided", "both_stages_read_tensors"]
    command = ["cargo", "test", "--release", "--workspace", "--test", "api", "--", *tests]
    assert "3 passed" in run(*command, cwd=toolbox.ROOT, VK_DRIVER_FILES=manifest, VK_ICD_FILENAMES=None)


def test_arms_scenario_runner_runs_a_network(run, prefix, pytestconfig, tmp_path):
    models = pytestconfig.getoption("models") or pytest.skip("no --models folder")
    network = min(Path(models).glob("*int8"))
    command = ["scenario_runner", "--scenario", network / "scenario.json", "--output", tmp_path]
    run(prefix / "bin/softtensor", "run", "--", *command, cwd=tmp_path, VK_DRIVER_FILES="none.json")
    assert np.array_equal(np.load(tmp_path / "output_0.npy"), np.load(network / "expected/output_0.npy"))


def test_the_library_is_small_self_contained_and_exports_only_the_loader_interface(run, prefix):
    library = prefix / "share/softtensor/libvulkan_softtensor.so"
    assert library.stat().st_size < 15_000_000
    needed = re.findall(r"NEEDED.*\[(.*)\.so", run("readelf", "--dynamic", library))
    assert {name for name in needed if not name.startswith("ld-linux")} <= {"libc", "libm", "libgcc_s"}
    assert set(run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()) == {
        "vk_icdGetInstanceProcAddr",
        "vk_icdGetPhysicalDeviceProcAddr",
        "vk_icdNegotiateLoaderICDInterfaceVersion",
    }


def test_the_sdist_holds_the_whole_workspace(dist):
    with tarfile.open(next(path for path in dist.glob("*.tar.gz") if "linux" not in path.name)) as sdist:
        names = {name.split("/", 1)[1] for name in sdist.getnames()}
    sources = {
        str(path.relative_to(toolbox.ROOT)) for top in ("icd", "kernels") for path in (toolbox.ROOT / top).rglob("*.rs")
    }
    assert names >= sources | {
        "Cargo.toml",
        "Cargo.lock",
        "icd.json",
        "conformance/Cargo.toml",
        "scripts/wheel_hook.py",
    }
    assert not any(name.startswith("target/") for name in names)
