"""Installs the pinned outside tools under target/tools and builds environments that use them.

Only the standard library is imported, so that this runs on a fresh machine. Each toolset is
installed on first use and again when its pins change. SOFTTENSOR_TOOLS_DIR moves the tools, so
that several checkouts can share them.
"""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# icd.json names this folder, so it overrides any that the user has chosen for Cargo.
TARGET = ROOT / "target"
RELEASE = TARGET / "release"
MANIFEST = ROOT / "icd.json"
TOOLS = Path(os.environ.get("SOFTTENSOR_TOOLS_DIR") or ROOT / "target" / "tools").resolve()

LOADER = "libvulkan-loader=1.4.341"
VULKAN_PINS = [
    LOADER,
    "libvulkan-headers=1.4.341",
    "vulkan-tools=1.4.341",
    "vulkan-validation-layers=1.4.341",
    "glslang=16.6",
    "spirv-tools=2026.4",
    "mesa-lavapipe=26.2.3",
]
PEER = "ai-ml-emulation-layer-for-vulkan==0.12.0.dev20261024"
PYTHON_PINS = [
    "ai-ml-emulation-layer-for-vulkan==0.11.0",
    "ai-ml-sdk-model-converter==0.11.0",
    "ai-ml-sdk-scenario-runner==0.11.0",
    "ai-ml-sdk-vgf-library==0.11.0",
    "tosa-tools==2026.11.0",
    "onnxruntime==1.32.0",
    "vulkan-object==1.4.366",
    "numpy==2.1.3",
    "pytest==9.2.0",
    "ruff==0.17.8",
    "mypy==2.5.0",
]
# ExecuTorch pins its own TOSA tools. PyPI's torch for Linux needs CUDA's wheels even on a CPU, so this takes 6 GB.
EXPORTER_PINS = [
    "executorch[vgf]==1.6.0",
    "torch==2.15.0",
    "transformers==5.27.1",
    "timm==1.1.0",
    "onnxruntime==1.32.0",
    "onnxscript",
    "ai-ml-sdk-vgf-library==0.11.0",
]

Environment = dict[str, str]


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None, cwd: Path = ROOT) -> None:
    """Runs a command, and ends this program if it fails."""
    text = shlex.join(map(str, command))
    try:
        status = subprocess.run(command, env=env, cwd=cwd, check=False).returncode
    except OSError as error:
        sys.exit(f"cannot run {text}: {error}")
    if status != 0:
        sys.exit(f"failed with status {status}: {text}")


def run_stages(stages: Mapping[str, tuple[Sequence[str | Path], Environment]], env: Environment) -> bool:
    """Runs each command with its further variables, prints a summary, and returns whether all passed."""
    summary, failed = [], False
    for name, (command, settings) in stages.items():
        print(f"\n=== {name}", flush=True)
        start = time.monotonic()
        passed = subprocess.run(command, env=env | settings, cwd=ROOT, check=False).returncode == 0
        summary.append(f"{'passed' if passed else 'FAILED'}  {name} ({time.monotonic() - start:.0f} s)")
        failed |= not passed
    print("", *summary, sep="\n")
    return not failed


@contextmanager
def x_server(*options: str | Path) -> Iterator[str]:
    """Starts the system's Xvfb, and gives the name of its display."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def toolset(name: str, pins: Sequence[str], install: Callable[[Path], None]) -> Path:
    prefix = TOOLS / name
    stamp = prefix / "pins.txt"
    # Both kinds of prefix hold absolute paths, so a moved one is installed afresh.
    wanted = "\n".join([str(prefix), *pins])
    TOOLS.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"installing {' '.join(pins)}", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            stamp.write_text(wanted)
    return prefix


def venv(name: str, pins: Sequence[str]) -> Path:
    """The prefix of a virtual environment that holds these PyPI packages."""

    def install(prefix: Path) -> None:
        # Debian ships ensurepip apart. Any other pip can stand in; with neither, venv names the missing package.
        if find_spec("pip") and not find_spec("ensurepip"):
            run([sys.executable, "-m", "venv", "--without-pip", prefix])
            run([sys.executable, "-m", "pip", "--python", prefix, "install", "--quiet", "pip"])
        else:
            run([sys.executable, "-m", "venv", prefix])
        run([prefix / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *pins])

    return toolset(name, pins, install)


def conda_install(prefix: Path, pins: Sequence[str]) -> None:
    python = venv("rattler", ["py-rattler==0.30.0"]) / "bin/python"
    run([python, ROOT / "scripts/conda_install.py", prefix, TOOLS / "cache", *pins])


def conda(name: str, pins: Sequence[str]) -> Path:
    return toolset(name, pins, lambda prefix: conda_install(prefix, pins))


@cache
def loader() -> Path:
    """The prefix of a current Vulkan loader alone."""
    return conda("loader", [LOADER])


@cache
def old_loader() -> Path:
    """The prefix of the loader version that Debian 12 ships, which predates the ARM extensions."""
    return conda("old-loader", ["libvulkan-loader=1.3.239"])


@cache
def vulkan_tools() -> Path:
    """The prefix of the loader, headers, validation layer, shader compilers and lavapipe."""
    return conda("vulkan", VULKAN_PINS)


@cache
def python_tools() -> Path:
    """The prefix of Arm's tools, the TOSA tools, onnxruntime and the Python linters."""
    return venv("python", PYTHON_PINS)


@cache
def exporter() -> Path:
    """The prefix of ExecuTorch, PyTorch and the model libraries. No test needs it."""
    return venv("exporter", EXPORTER_PINS)


@cache
def openvino() -> Path:
    """The prefix of OpenVINO, which only benchmarks need."""
    return venv("openvino", ["openvino==2026.5.1"])


@cache
def pillow() -> Path:
    """The folder to import Pillow from."""
    return site_packages(venv("pillow", ["pillow==13.0.0"]))


@cache
def deqp_runner() -> Path:
    pin = "deqp-runner@0.24.0"
    command = ["cargo", "install", "--quiet", "--debug", "--bin=deqp-runner", pin, "--root"]
    return toolset("deqp-runner", [pin], lambda prefix: run([*command, prefix])) / "bin/deqp-runner"


def site_packages(prefix: Path | None = None) -> Path:
    return next((prefix or python_tools()).glob("lib/python3*/site-packages"))


def _prepend(env: Environment, name: str, *paths: Path) -> None:
    entries = [*map(str, paths), *env.get(name, "").split(os.pathsep)]
    env[name] = os.pathsep.join(dict.fromkeys(filter(None, entries)))


def _link_directory(name: str, files: Sequence[Path]) -> Path:
    """A directory of links. A whole conda bin/ on the search path would hide system programs."""
    directory = TOOLS / "links" / name
    directory.mkdir(parents=True, exist_ok=True)
    for file in files:
        link = directory / file.name
        if not link.is_symlink() or link.readlink() != file:
            link.unlink(missing_ok=True)
            link.symlink_to(file)
    return directory


def driver_environment(manifest: Path, loader_prefix: Path) -> Environment:
    """This process's environment with one driver, no layer, and the given loader."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("VK_")}
    env["VK_DRIVER_FILES"] = env["VK_ICD_FILENAMES"] = str(manifest)
    env["VK_LOADER_LAYERS_DISABLE"] = "~implicit~"
    _prepend(env, "LD_LIBRARY_PATH", loader_prefix / "lib")
    return env


def tools_environment(manifest: Path) -> Environment:
    """An environment with one driver and every tool on the search paths."""
    vulkan = vulkan_tools()
    env = driver_environment(manifest, vulkan)
    programs = [path for glob in ("glslang*", "spirv-*", "vulkaninfo") for path in vulkan.glob(f"bin/{glob}")]
    _prepend(env, "PATH", python_tools() / "bin", _link_directory("bin", programs))
    _prepend(env, "PYTHONPATH", ROOT / "scripts")
    env["VK_ADD_LAYER_PATH"] = str(vulkan / "share/vulkan/explicit_layer.d")
    env["VULKAN_SDK"] = str(vulkan)
    return env


def softtensor_environment() -> Environment:
    """Runs a program on this checkout's release build."""
    return tools_environment(MANIFEST)


def exporter_environment() -> Environment:
    """Runs a program with the exporter's Python first on the search path."""
    env = softtensor_environment()
    _prepend(env, "PATH", exporter() / "bin")
    return env


def peer_environment(layers: bool = True, vector_width: int | None = None) -> Environment:
    """Runs a program on the peer: lavapipe, under Arm's emulation layers unless `layers` is false."""
    env = tools_environment(next(vulkan_tools().glob("share/vulkan/icd.d/lvp_icd*.json")))
    if layers:
        binaries = site_packages(venv("peer", [PEER])) / "emulation_layer/binaries"
        _prepend(env, "LD_LIBRARY_PATH", binaries / "lib")
        _prepend(env, "VK_ADD_LAYER_PATH", binaries / "share/vulkan/explicit_layer.d")
        env["VK_INSTANCE_LAYERS"] = "VK_LAYER_ML_Graph_Emulation:VK_LAYER_ML_Tensor_Emulation"
    if vector_width:
        env["LP_NATIVE_VECTOR_WIDTH"] = str(vector_width)
    return env


def build(*packages: str) -> None:
    """Builds the named Cargo packages, or the whole workspace."""
    run(["cargo", "build", "--release", f"--target-dir={TARGET}", *(f"--package={name}" for name in packages)])


def build_with_tests() -> None:
    """Without the tests, the dependencies have other features, so running those would build everything again."""
    run(["cargo", "build", "--release", f"--target-dir={TARGET}", "--workspace", "--all-targets"])
