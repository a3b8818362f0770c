"""The driver's side of the C boundary: safe readers of structures, and a shim for each command.

The registry says which pointers are arrays, of what length, and which may be null. With that written here
once, the driver's own code sees references and slices only.
"""

import re
from collections.abc import Iterator
from functools import cache

from model import C_TYPES, CRATE, PLATFORMS, REGISTRY, ash_types, snake_case, type_name
from vulkan_object.vulkan_object import Command, Member, Param, Struct

RECEIVERS = {"VkInstance", "VkPhysicalDevice", "VkDevice", "VkQueue", "VkCommandBuffer"}
# These take or give up ownership of their first argument, or run before there is one.
HANDWRITTEN = {"vkGetInstanceProcAddr", "vkGetDeviceProcAddr", "vkDestroyInstance", "vkDestroyDevice"}
# Pointers to these are passed on, and never followed.
OPAQUE = {"xcb_connection_t", "Display", "SECURITY_ATTRIBUTES"}
# These arrays have one element on this device.
ONE_ELEMENT = {"pSampleMask"}
# The specification writes the rules of these parameters by hand, and numbers them.
NUMBERED_RULES = {
    ("vkCmdClearColorImage", "pColor"): "04961",
    ("vkFreeCommandBuffers", "pCommandBuffers"): "00048",
    ("vkFreeDescriptorSets", "pDescriptorSets"): "00310",
}


@cache
def advertised() -> dict[str, str]:
    """Each extension, with the `#[cfg]` that it has if only one platform offers it."""
    table = (CRATE.parent / "src/core/capabilities.rs").read_text()
    return {name: cfg for cfg, name in re.findall(r'(#\[cfg\(\w+\)\]\n)? *"(VK_[A-Z]+_[a-z0-9_]+)"', table)}


def is_provided(item: Command | Struct) -> bool:
    in_core = item.version.name <= "VK_VERSION_1_4" if item.version else not item.extensions
    return item.protect in PLATFORMS and (in_core or not advertised().keys().isdisjoint(item.extensions))


def struct_named(c_name: str) -> Struct | None:
    return next((s for s in REGISTRY.structs.values() if c_name in (s.name, *s.aliases)), None)


def rust_type(c_name: str, lifetime: str = "'static") -> str:
    if c_name in C_TYPES or c_name == "int":
        return C_TYPES.get(c_name, "i32")
    name = type_name(c_name)
    return f"vk::{name}<{lifetime}>" if ash_types().get(name) else f"vk::{name}"


def is_known(c_name: str) -> bool:
    struct = struct_named(c_name)
    return is_provided(struct) if struct else not c_name.startswith("PFN_")


def needs_readers(c_name: str) -> bool:
    struct = struct_named(c_name)
    if struct is None or c_name.startswith("VkBase"):
        return False
    return struct.union or any(member.pointer or needs_readers(member.type) for member in struct.members)


def element_type(field: Member | Param) -> str:
    """What the driver sees a pointer as pointing to."""
    if field.type == "void":
        return "u8"
    struct = struct_named(field.type)
    if field.pointer and not field.const and struct and struct.sType:
        return f"Output<{rust_type(field.type)}>"
    return f"Input<{rust_type(field.type)}>" if needs_readers(field.type) else rust_type(field.type)


def reader(struct: Struct, member: Member) -> str | None:
    field = snake_case(member.name)
    head = f"{re.sub('^pp?_', '', field)}"
    if member.name == "pNext" or member.type in OPAQUE or not is_known(member.type):
        return None
    if not member.pointer:
        wanted = (struct.union or needs_readers(member.type)) and not member.bitFieldWidth
        inner = element_type(member)
        inner = f"[{inner}; {member.fixedSizeArray[0]}]" if member.fixedSizeArray else inner
        return f"{head}: &{inner} = member({field})" if wanted else None
    if element_type(member).startswith("Output<"):
        return None
    length = re.fullmatch(r"(\w+)(?: / (\d+))?", member.length or "")
    count = f"{snake_case(length[1])} / {length[2] or 1}" if length and length[1][0].islower() else None
    inner = element_type(member) if member.const else f"Cell<{element_type(member)}>"
    if member.fullType.count("*") == 2:
        return f"{head}: Vec<&CStr> = strings({field}, {count})" if member.type == "char" else None
    if member.type == "char":
        return f"{head}: Option<&CStr> = string({field})"
    if member.length and member.name not in ONE_ELEMENT:
        return f"{head}: &[{inner}] = slice({field}, {count})" if count else None
    return None if member.type == "void" else f"{head}: Option<&{inner}> = optional({field})"


def readers() -> Iterator[str]:
    for struct in REGISTRY.structs.values():
        if is_provided(struct) and not struct.returnedOnly and not struct.name.startswith("VkBase"):
            if lines := [line for member in struct.members if (line := reader(struct, member))]:
                yield f"readers!({rust_type(struct.name, chr(39) + '_')} {{"
                yield from (f"    {line};" for line in lines)
                yield "});"


def c_type(param: Param) -> str:
    rust = rust_type(param.type)
    for _ in range(param.fullType.count("*") + len(param.fixedSizeArray)):
        rust = f"*{'const' if param.const else 'mut'} {rust}"
    return rust


def argument(command: Command, param: Param) -> str | None:
    """The handler's parameter for a C parameter, as `type = expression`; None if it has none."""
    name = snake_case(param.name)
    rule = NUMBERED_RULES.get((command.name, param.name), "parameter")
    vuid = f'"VUID-{command.name}-{param.name}-{rule}"'
    if param.name == "pAllocator" or any(other.length == param.name for other in command.params):
        return None
    if param.fixedSizeArray:
        return f"Option<&[{rust_type(param.type)}; {param.fixedSizeArray[0]}]> = optional({name})"
    is_untyped = param.type == "void" and not param.length and param.fullType.count("*") == 1
    if not param.pointer or is_untyped or param.type in OPAQUE:
        return f"{c_type(param)} = {name}"
    inner = "*mut c_void" if param.fullType.count("*") == 2 else element_type(param)
    checked = f'tagged({{}}, reporter, "{param.type}")' if inner.startswith("Output<") else "{}"
    if param.type == "char":
        return f"Option<&CStr> = string({name})"
    if param.length and "->" in param.length:
        owner, count = map(snake_case, param.length.split("->"))
        return f"&mut [{inner}] = slice_mut({name}, (*{owner}).{count} as usize, {vuid})?"
    if param.length:
        count = snake_case(param.length)
        counter = next(other for other in command.params if other.name == param.length)
        if counter.pointer:
            count_vuid = vuid.replace(f"-{param.name}-", f"-{counter.name}-")
            value = checked.format(f"enumeration({name}, {count}, {count_vuid})?")
            return f"Enumeration<'_, {inner}, {rust_type(counter.type)}> = {value}"
        if param.const:
            reading = "slice({}, {} as usize)" if param.optional else "required_slice({}, {} as usize, {})?"
            return f"&[{inner}] = {reading.format(name, count, vuid)}"
        return f"&mut [{inner}] = " + checked.format(f"slice_mut({name}, {count} as usize, {vuid})?")
    if param.const:
        return f"Option<&{inner}> = optional({name})" if param.optional else f"&{inner} = required({name}, {vuid})?"
    return f"&mut {inner} = " + checked.format(f"required_mut({name}, {vuid})?")


def shim(command: Command) -> str:
    first = command.params[0]
    receiver = first.type.removeprefix("Vk") if first.type in RECEIVERS else None
    params = command.params[1:] if receiver else command.params
    if command.name.startswith("vkCmd"):
        entry = "enter_recording(handle: vk::CommandBuffer) as &mut Recorder"
    elif receiver:
        own = "own_handle" if any(p.name == "handle" for p in params) else "handle"
        entry = f"enter({own}: vk::{receiver}) as &{receiver}"
    else:
        entry = "enter_global() as &Reporter"
    c_result = "()" if command.returnType == "void" else rust_type(command.returnType)
    result = "()" if command.returnType == "VkResult" else c_result
    c_params = ", ".join(f"{snake_case(p.name)}: {c_type(p)}" for p in params)
    arguments = ", ".join(filter(None, (argument(command, p) for p in params)))
    signature = f"({c_params}) -> {c_result} => |reporter| ({arguments}) -> {result}"
    cfg = "".join(advertised().get(name, "") for name in command.extensions)
    return f"{cfg}command! {{ {command.name}: {entry}, {signature} }}"


def shims() -> Iterator[str]:
    provided = {c.alias or c.name for c in REGISTRY.commands.values() if is_provided(c)}
    for name in sorted(provided - HANDWRITTEN):
        command = REGISTRY.commands[name]
        if all(is_known(p.type) for p in command.params):
            yield shim(command)
