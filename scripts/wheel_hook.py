"""Builds the driver into a wheel, which installs the command and share/softtensor/."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class System(NamedTuple):
    command: str
    library: str
    manifest: str
    # The loader takes only the system's own separator for one.
    separator: str


LINUX = System("softtensor", "libvulkan_softtensor.so", "icd.json", "/")
WINDOWS = System("softtensor.exe", "vulkan_softtensor.dll", "icd-windows.json", "\\")


def platform_tag(triple: str) -> str:
    if triple.startswith("x86_64-pc-windows"):
        return "win_amd64"
    if sys.platform == "win32":
        return sysconfig.get_platform().replace("-", "_")
    # The library needs only glibc and libgcc, so it runs wherever glibc is as new as the builder's.
    return f"manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"


class CargoHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("cargo"):
            raise RuntimeError("building Softtensor from source needs Rust: see https://rustup.rs")
        root = Path(self.root)
        target = root / os.environ.get("CARGO_TARGET_DIR", "target")
        packages = ["--package=softtensor-icd", "--package=softtensor-cli"]
        subprocess.run(["cargo", "build", "--release", f"--target-dir={target}", *packages], cwd=root, check=True)

        triple = os.environ.get("CARGO_BUILD_TARGET", "")
        release = target / triple / "release"
        tag = platform_tag(triple)
        system = WINDOWS if tag.startswith("win") else LINUX
        manifest = json.loads((root / system.manifest).read_text())
        manifest["ICD"]["library_path"] = f".{system.separator}{system.library}"
        (release / "installed-icd.json").write_text(json.dumps(manifest, indent=4) + "\n")
        build_data["shared_scripts"] = {str(release / system.command): system.command}
        build_data["shared_data"] = {
            str(release / system.library): f"share/softtensor/{system.library}",
            str(release / "installed-icd.json"): "share/softtensor/icd.json",
        }
        build_data["tag"] = f"py3-none-{tag}"
        build_data["pure_python"] = False
