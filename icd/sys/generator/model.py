"""The Vulkan registry as ash names it, and what ash already defines."""

import json
import re
import subprocess
from functools import cache
from pathlib import Path

from vulkan_object import get_vulkan_object
from vulkan_object.vulkan_object import Member, Param

CRATE = Path(__file__).resolve().parent.parent
REGISTRY = get_vulkan_object()

C_TYPES = {
    "void": "c_void",
    "char": "c_char",
    "float": "f32",
    "size_t": "usize",
    "uint8_t": "u8",
    "uint16_t": "u16",
    "uint32_t": "u32",
    "uint64_t": "u64",
    "int32_t": "i32",
    "int64_t": "i64",
}


# The platforms that the driver reaches, by the macros that guard their declarations.
PLATFORMS = {None, "VK_USE_PLATFORM_WIN32_KHR", "VK_USE_PLATFORM_XCB_KHR", "VK_USE_PLATFORM_XLIB_KHR"}


@cache
def ash_source() -> str:
    command = ["cargo", "metadata", "--format-version=1"]
    metadata = json.loads(subprocess.check_output(command, cwd=CRATE))
    manifest = next(p["manifest_path"] for p in metadata["packages"] if p["name"] == "ash")
    return "\n".join(path.read_text() for path in sorted(Path(manifest).parent.glob("src/vk/*.rs")))


@cache
def ash_types() -> dict[str, bool]:
    """Each type of ash, and whether it takes a lifetime."""
    pattern = r"(?:pub (?:struct|union|type) |_handle!\s*\(\s*|handle_nondispatchable!\s*\(\s*)(\w+)(<'a>)?"
    return {name: bool(lifetime) for name, lifetime in re.findall(pattern, ash_source())}


@cache
def ash_constants() -> set[tuple[str, str]]:
    """The (type, name) of each enumerant of ash."""
    blocks = re.findall(r"^impl (\w+) \{\n(.*?)^\}", ash_source(), re.DOTALL | re.MULTILINE)
    return {(owner, name) for owner, body in blocks for name in re.findall(r"pub const (\w+):", body)}


@cache
def spellings() -> dict[str, list[str]]:
    """Every name of each type that has several, the current one first."""
    tables = [REGISTRY.structs, REGISTRY.enums, REGISTRY.bitmasks, REGISTRY.flags]
    types = [entry for table in tables for entry in table.values()]
    return {name: [t.name, *t.aliases] for t in types for name in [t.name, *t.aliases]}


def type_name(c_name: str) -> str:
    """ash may know a type under the name that it had before its promotion."""
    names = [name.removeprefix("Vk").replace("FlagBits", "Flags") for name in spellings().get(c_name, [c_name])]
    return C_TYPES.get(c_name) or next((name for name in names if name in ash_types()), names[0])


def snake_case(name: str) -> str:
    words = re.sub(r"([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])", r"\1\3_\2\4", name).lower()
    return "ty" if words == "type" else words


def enumerant_name(c_type: str, c_name: str) -> str:
    """VK_TENSOR_USAGE_SHADER_BIT_ARM of VkTensorUsageFlagBitsARM is SHADER."""
    stem, vendor = re.findall(r"^(.*?)([A-Z]{2,})?$", c_type)[0]
    prefix = snake_case(stem.replace("FlagBits2", "_2").replace("FlagBits", "")).upper() + "_"
    name = c_name.removeprefix("VK_" if c_type == "VkResult" else prefix)
    if "FlagBits" in c_type:
        name = re.sub(r"_BIT(?=_|$)", "", name)
    name = name.removesuffix(f"_{vendor}") if vendor else name
    return f"TYPE_{name}" if name[0].isdigit() else name


def declared_type(field: Member | Param, lifetime: str) -> str:
    rust = type_name(field.type)
    if ash_types().get(rust):
        rust += f"<{lifetime}>"
    for _ in range(field.fullType.count("*")):
        rust = f"*{'const' if field.const else 'mut'} {rust}"
    for size in field.fixedSizeArray:
        rust = f"[{rust}; {REGISTRY.constants[size].value if size in REGISTRY.constants else size}]"
    return rust


def stype_value(c_name: str) -> int:
    return int(next(f.value for f in REGISTRY.enums["VkStructureType"].fields if f.name == c_name))
