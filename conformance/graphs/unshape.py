"""Removes the shapes from a network's graphs, so that the driver has to infer them."""

import struct

SPIRV_MAGIC, HEADER_WORDS, BOUND = 0x07230203, 5, 3
EXT_INST, TYPE_STRUCT, TYPE_POINTER, COMPOSITE_EXTRACT = 12, 30, 32, 81
TYPE_TENSOR, GRAPH_INPUT, GRAPH_SET_OUTPUT, TYPE_GRAPH = 4163, 4184, 4185, 4190
# OpConstantComposite, OpConstantNull, OpGraphConstantARM and OpConstantCompositeReplicateEXT.
CONSTANTS = (44, 46, 4181, 4461)
# The operands that are the types of inputs, outputs and results. Constants keep theirs.
TYPE_OPERANDS = {
    EXT_INST: slice(0, 1),
    COMPOSITE_EXTRACT: slice(0, 1),
    GRAPH_INPUT: slice(0, 1),
    TYPE_STRUCT: slice(1, None),
    TYPE_POINTER: slice(2, 3),
    TYPE_GRAPH: slice(2, None),
}
# Where a VGF's header has the offset and the size of its table of modules, which is a FlatBuffer.
MODULE_TABLE = 16


def module(words: list[int]) -> list[int]:
    """A SPIR-V module in which only constants have shapes."""
    header, instructions, at = words[:HEADER_WORDS], [], HEADER_WORDS
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        instructions.append((opcode, words[at + 1 : at + count]))
        at += count
    # An output that is a constant must have the constant's type.
    outputs = {operands[0] for opcode, operands in instructions if opcode == GRAPH_SET_OUTPUT}
    kept = {operands[0] for opcode, operands in instructions if opcode in CONSTANTS and operands[1] in outputs}

    rewritten: list[tuple[int, list[int]]] = []
    by_element_and_rank: dict[tuple[int, int], int] = {}
    replacements: dict[int, int] = {}
    for opcode, operands in instructions:
        if opcode == TYPE_TENSOR and operands[0] not in kept:
            key = operands[1], operands[2]
            if key not in by_element_and_rank:
                by_element_and_rank[key] = header[BOUND]
                rewritten.append((TYPE_TENSOR, [header[BOUND], *key]))
                header[BOUND] += 1
            replacements[operands[0]] = by_element_and_rank[key]
        if types := TYPE_OPERANDS.get(opcode):
            operands[types] = [replacements.get(ty, ty) for ty in operands[types]]
        rewritten.append((opcode, operands))
    return header + [word for opcode, operands in rewritten for word in ((len(operands) + 1) << 16 | opcode, *operands)]


def vgf(data: bytes) -> bytes:
    """A VGF of one graph, with a new table of modules at its end. The table's code is appended and pointed to."""
    offset, size = struct.unpack_from("<2Q", data, MODULE_TABLE)
    table = list(struct.unpack_from(f"<{size // 4}I", data, offset))
    # A vector starts with its length, and a reference holds the distance in bytes to that.
    vector = table.index(SPIRV_MAGIC) - 1
    (reference,) = (at for at in range(vector) if table[at] == 4 * (vector - at))
    words = module(table[vector + 1 :][: table[vector]])
    table[reference] = 4 * (len(table) - reference)
    table += [len(words), *words]
    result = bytearray(data + bytes(-len(data) % 8))
    struct.pack_into("<2Q", result, MODULE_TABLE, len(result), 4 * len(table))
    return bytes(result) + struct.pack(f"<{len(table)}I", *table)
