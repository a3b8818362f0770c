"""Rewrites the generated files of this crate and of the driver from the vk.xml of the vulkan-object package."""

import subprocess
from collections.abc import Iterable
from itertools import chain

import boundary
import definitions
import tables
from model import CRATE, REGISTRY


def write(path: str, lines: Iterable[str]) -> None:
    banner = f"// Written by generator/generate.py from vk.xml {REGISTRY.headerVersionComplete}. Do not edit.\n"
    (CRATE / path).write_text("\n".join([banner, *lines, ""]))


def main() -> None:
    imports = ["use std::ffi::{c_char, c_void};", "", "use ash::vk::*;", "", "use prelude::*;", ""]
    parts = definitions.handles(), definitions.enums(), definitions.structures(), definitions.commands()
    write("src/generated/definitions.rs", chain(imports, *parts))
    write("src/generated/tables.rs", chain(["use crate::registry::*;", "use crate::vk;", ""], tables.tables()))
    write("tests/generated/layouts.rs", definitions.layouts())
    write("../src/core/readers/generated.rs", chain(["use super::prelude::*;", ""], boundary.readers()))
    write("../src/boundary/generated.rs", chain(["use super::prelude::*;", ""], boundary.shims()))
    subprocess.run(["cargo", "fmt"], cwd=CRATE, check=True)


if __name__ == "__main__":
    main()
