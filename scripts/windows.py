"""Cross-builds for Windows on x86-64, with MinGW's linker."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import toolbox

TARGET = "x86_64-pc-windows-gnu"
MINGW = "x86_64-w64-mingw32-gcc"
RUST_PINS = ["rust=1.94.0", "rust-src=1.94.0"]
# A folder of its own, because the compiler is not the host build's.
BUILD = toolbox.ROOT / "target/windows"
DIST = BUILD / "dist"


def install_rust(prefix: Path) -> None:
    """No registry of the pinned tools has this target's standard library, so Cargo builds it from source.

    That leaves out the two objects which begin and end every program.
    """
    toolbox.conda_install(prefix, RUST_PINS)
    libraries = prefix / "lib/rustlib" / TARGET / "lib"
    libraries.mkdir(parents=True)
    for name in ["rsbegin", "rsend"]:
        source = prefix / f"lib/rustlib/src/rust/library/rtstartup/{name}.rs"
        options = [f"--target={TARGET}", "--emit=obj", "--cap-lints=allow", "-O", "-o", f"{libraries}/{name}.o"]
        toolbox.run([prefix / "bin/rustc", source, *options], os.environ | {"RUSTC_BOOTSTRAP": "1"})


def cargo_environment(env: Mapping[str, str]) -> toolbox.Environment:
    """The environment, changed so that `cargo` builds for Windows."""
    if not shutil.which(MINGW):
        sys.exit("install gcc-mingw-w64-x86-64-win32")
    rust = toolbox.toolset("rust-windows", [*RUST_PINS, TARGET], install_rust)
    return {
        **env,
        "PATH": f"{rust}/bin{os.pathsep}{env['PATH']}",
        "RUSTC_BOOTSTRAP": "1",
        "CARGO_UNSTABLE_BUILD_STD": "std,panic_unwind,panic_abort",
        "CARGO_BUILD_TARGET": TARGET,
        "CARGO_TARGET_DIR": str(BUILD),
    }


def wine_path(path: Path) -> str:
    """The name of an absolute path under Wine."""
    return "Z:" + str(path).replace("/", "\\")
