"""The registry's facts as Rust tables: extensions, commands, feature structures and formats."""

import json
import re
from collections.abc import Iterable, Iterator

from model import PLATFORMS, REGISTRY, snake_case, stype_value, type_name
from vulkan_object.vulkan_object import Command, Format, Struct

# The driver has no use for the extensions of other vendors.
VENDORS = ("VK_KHR_", "VK_EXT_", "VK_ARM_")
CORE_PROPERTIES = [f"VkPhysicalDeviceVulkan1{minor}Properties" for minor in (1, 2, 3, 4)]


def table(name: str, row_type: str, rows: Iterable[str]) -> str:
    body = "".join(f"    {row},\n" for row in rows)
    return f"#[rustfmt::skip]\npub static {name}: &[{row_type}] = &[\n{body}];"


def origin(item: Command | Struct) -> str | None:
    """The core version and the extensions that provide an item; None if the driver can have neither."""
    extensions = sorted(e for e in set(item.extensions) if e.startswith(VENDORS))
    if item.version:
        core = f"Some({item.version.name[-1]})"
    else:
        core = "None" if item.extensions else "Some(0)"
    if item.protect not in PLATFORMS or (core == "None" and not extensions):
        return None
    return f"Origin {{ core_minor: {core}, extensions: &{json.dumps(extensions)} }}"


def extensions() -> Iterator[str]:
    for name, extension in sorted(REGISTRY.extensions.items()):
        if name.startswith(VENDORS) and extension.protect in PLATFORMS:
            yield f'("{name}", {extension.specVersionValue})'


def commands() -> Iterator[str]:
    levels = {"VkInstance": "Instance", "VkPhysicalDevice": "PhysicalDevice"}
    results = {name: f.value for f in REGISTRY.enums["VkResult"].fields for name in (f.name, *f.aliases)}
    for name, command in sorted(REGISTRY.commands.items()):
        if provided := origin(command):
            level = "Device" if command.device else levels.get(command.params[0].type, "Global")
            target = command.alias or name
            errors = [results[code] for code in command.errorCodes or []]
            yield (
                f'Command {{ name: "{name}", target: "{target}", level: Level::{level}, origin: {provided}, '
                f"errors: &{errors} }}"
            )


def feature_names(struct: Struct) -> str:
    return "&" + json.dumps([member.name for member in struct.members if member.type == "VkBool32"])


def features() -> Iterator[str]:
    for struct in REGISTRY.structs.values():
        if "VkPhysicalDeviceFeatures2" in struct.extends and (provided := origin(struct)):
            tag = stype_value(struct.sType)
            yield f"FeatureStruct {{ s_type: {tag}, origin: {provided}, features: {feature_names(struct)} }}"


def promoted_properties() -> Iterator[str]:
    """The members of the per-extension structures that the per-version structures repeat."""
    cores = {member.name: name for name in CORE_PROPERTIES for member in REGISTRY.structs[name].members}
    for struct in REGISTRY.structs.values():
        if "VkPhysicalDeviceProperties2" in struct.extends and struct.version and struct.name not in CORE_PROPERTIES:
            # Lists are the application's own memory, so they are filled in place.
            counts = {member.length for member in struct.members if member.pointer}
            for member in (m for m in struct.members[2:] if not m.pointer and m.name not in counts):
                prefixed = "subgroup" + member.name[0].upper() + member.name[1:]
                if twin := next((name for name in (member.name, prefixed) if name in cores), None):
                    place = f"{type_name(struct.name)}.{snake_case(member.name)}"
                    yield f"promoted!({place} = {type_name(cores[twin])}.{snake_case(twin)})"


SUBSAMPLING = {None: "None", "444": "Some([1, 1])", "422": "Some([2, 1])", "420": "Some([2, 2])"}


def format_row(entry: Format) -> str:
    value = next(f.value for f in REGISTRY.enums["VkFormat"].fields if f.name == entry.name)
    components = ", ".join(f"(b'{c.type}', {0 if entry.compressed else c.bits})" for c in entry.components)
    # The alpha of an sRGB format is UNORM, and may come first.
    numeric = min(entry.components, key=lambda component: component.type == "A").numericFormat
    return (
        f'Format {{ value: {value}, name: "{entry.name}", class: "{entry.className}", size: {entry.blockSize}, '
        f"packed: {str(bool(entry.packed)).lower()}, numeric: Numeric::{numeric.title()}, "
        f"components: &[{components}], planes: {len(entry.planes) or 1}, subsampling: {SUBSAMPLING[entry.chroma]} }}"
    )


def formats() -> Iterator[str]:
    for entry in REGISTRY.formats.values():
        # A format with unused bits in each component is of use for tensors, which have one component, and for Y'CbCr.
        is_padded = re.search(r"\dX\d", entry.name) and len(entry.components) > 1
        is_for_ycbcr = (entry.chroma or entry.name.endswith("UNORM_2PACK16")) and not entry.name.endswith("_ARM")
        if entry.compressed in (None, "BC") and (is_for_ycbcr or not is_padded):
            yield format_row(entry)


def tables() -> Iterator[str]:
    yield table("EXTENSION_REVISIONS", "(&str, u32)", extensions())
    yield table("COMMANDS", "Command", commands())
    yield table("FEATURE_STRUCTS", "FeatureStruct", features())
    yield f"pub static CORE_FEATURES: &[&str] = {feature_names(REGISTRY.structs['VkPhysicalDeviceFeatures'])};"
    yield table("PROMOTED_PROPERTIES", "PromotedProperty", promoted_properties())
    yield table("FORMATS", "Format", formats())
