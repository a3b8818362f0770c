"""Rust definitions of the handles, enums, structures and commands that ash lacks."""

from collections.abc import Iterable, Iterator

from model import REGISTRY, ash_constants, ash_source, ash_types, declared_type, enumerant_name, snake_case, type_name
from vulkan_object.vulkan_object import Bitmask, Command, Enum, Struct

EXTENSIONS = {
    "VK_ARM_data_graph",
    "VK_ARM_data_graph_instruction_set_tosa",
    "VK_ARM_data_graph_optical_flow",
    "VK_ARM_tensor_controls",
    "VK_ARM_tensors",
    "VK_EXT_descriptor_heap",
    "VK_EXT_shader_float8",
    "VK_EXT_shader_replicated_composites",
    "VK_KHR_compute_shader_derivatives",
    "VK_KHR_maintenance7",
    "VK_KHR_shader_bfloat16",
    "VK_KHR_shader_untyped_pointers",
    "VK_KHR_unified_image_layouts",
}
# ash has the rest of Vulkan 1.4 under the names of its extensions.
CORE_STRUCTS = {"VkPhysicalDeviceVulkan14Features", "VkPhysicalDeviceVulkan14Properties"}
STATIC, ELIDED = "'static", "'_"


def is_missing(c_name: str, extensions: Iterable[str]) -> bool:
    return not EXTENSIONS.isdisjoint(extensions) and type_name(c_name) not in ash_types()


def structs() -> list[Struct]:
    return [s for s in REGISTRY.structs.values() if s.name in CORE_STRUCTS or is_missing(s.name, s.extensions)]


def handles() -> Iterator[str]:
    for handle in REGISTRY.handles.values():
        if is_missing(handle.name, handle.extensions):
            yield f"handle!({type_name(handle.name)}, {enumerant_name('VkObjectType', handle.type)});"


def enumerants(group: Enum | Bitmask, only_ours: bool) -> list[tuple[str, int]]:
    fields = group.fields if isinstance(group, Enum) else group.flags
    tags = {REGISTRY.structs[name].sType for name in CORE_STRUCTS}
    wanted = [f for f in fields if not only_ours or f.name in tags or not EXTENSIONS.isdisjoint(f.extensions)]
    named = [(enumerant_name(group.name, f.name), f.value) for f in wanted]
    return [(name, value) for name, value in named if (type_name(group.name), name) not in ash_constants()]


def enums() -> Iterator[str]:
    """New enums whole. ash's enums gain their new values through traits."""
    traits = []
    for group in [*REGISTRY.enums.values(), *REGISTRY.bitmasks.values()]:
        name = type_name(group.name)
        if is_missing(group.name, group.extensions):
            kind = f"enumeration!({name}" if isinstance(group, Enum) else f"flags!({name}: u{group.bitWidth}"
            yield f"{kind} {{ {', '.join(f'{n} = {v}' for n, v in enumerants(group, False))} }});"
        elif name in ash_types() and (values := enumerants(group, True)):
            lines = "".join(f"        {n} = {v},\n" for n, v in values)
            traits.append(f"    extend!({name} as {name}Values {{\n{lines}    }});")
    for flags in REGISTRY.flags.values():
        if flags.bitmaskName is None and is_missing(flags.name, flags.extensions):
            yield f"flags!({type_name(flags.name)}: u{flags.bitWidth} {{}});"
    yield "pub mod prelude {\n    use ash::vk::*;\n" + "\n".join(traits) + "\n}"


def structures() -> Iterator[str]:
    for struct in structs():
        name = type_name(struct.name)
        yield "#[repr(C)]\n#[derive(Clone, Copy)]"
        yield f"pub {'union' if struct.union else 'struct'} {name} {{"
        yield from (f"pub {snake_case(m.name)}: {declared_type(m, STATIC)}," for m in struct.members)
        yield "}"
        tag = f", {enumerant_name('VkStructureType', struct.sType)}" if struct.sType else ""
        parents = [f"Extends{type_name(parent)}" for parent in struct.extends]
        parents = [trait for trait in parents if f"trait {trait} " in ash_source()]
        yield f"structure!({', '.join([name + tag, *parents])});"


def function_table(name: str, table: list[Command]) -> Iterator[str]:
    yield f"function_table!({name} {{"
    for command in table:
        params = ", ".join(f"{snake_case(p.name)}: {declared_type(p, ELIDED)}" for p in command.params)
        result = "()" if command.returnType == "void" else type_name(command.returnType)
        method = snake_case(command.name.removeprefix("vk"))
        yield f'    c"{command.name}" as PFN_{command.name} => fn {method}({params}) -> {result};'
    yield "});"


def commands() -> Iterator[str]:
    ours = [c for c in REGISTRY.commands.values() if is_missing(f"PFN_{c.name}", c.extensions)]
    yield from function_table("InstanceFunctions", [c for c in ours if c.instance])
    yield from function_table("DeviceFunctions", [c for c in ours if c.device])


def layouts() -> Iterator[str]:
    """What the layout test holds against the C headers."""
    yield "&["
    for struct in structs():
        name = type_name(struct.name)
        offsets = ", ".join(f'("{m.name}", offset_of!(vk::{name}, {snake_case(m.name)}))' for m in struct.members)
        extension = struct.version.name if struct.version else min(EXTENSIONS.intersection(struct.extensions))
        yield f'    ("{extension}", "{struct.name}", size_of::<vk::{name}>(), &[{offsets}]),'
    yield "]"
