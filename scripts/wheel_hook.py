"""Builds the driver into a wheel, which installs bin/softtensor and share/softtensor/."""

import json
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "libvulkan_softtensor.so"


class CargoHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("cargo"):
            raise RuntimeError("building Softtensor from source needs Rust: see https://rustup.rs")
        root = Path(self.root)
        target = root / "target"
        packages = ["--package=softtensor-icd", "--package=softtensor-cli"]
        subprocess.run(["cargo", "build", "--release", f"--target-dir={target}", *packages], cwd=root, check=True)

        manifest = json.loads((root / "icd.json").read_text())
        manifest["ICD"]["library_path"] = f"./{LIBRARY}"
        (target / "installed-icd.json").write_text(json.dumps(manifest, indent=4) + "\n")
        build_data["shared_scripts"] = {str(target / "release/softtensor"): "softtensor"}
        build_data["shared_data"] = {
            str(target / "release" / LIBRARY): f"share/softtensor/{LIBRARY}",
            str(target / "installed-icd.json"): "share/softtensor/icd.json",
        }
        # The library needs only glibc and libgcc, so it runs wherever glibc is as new as the builder's.
        glibc = platform.libc_ver()[1].replace(".", "_")
        build_data["tag"] = f"py3-none-manylinux_{glibc}_{platform.machine()}"
        build_data["pure_python"] = False
