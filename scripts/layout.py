"""Holds the code to its layout: which components of a crate may use which, and which folders alone may name what.

A component is a module with all that is below it. Comments, strings and tests do not count.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# For each crate's source folder, what each component may use. A component that is not listed is a top-level module,
# and may use any other. No components of a crate may form a cycle. What lib.rs itself defines is open to all.
MAY_USE: dict[str, dict[str, list[str]]] = {
    "icd/src": {
        "boundary": ["record", "execute", "present", "inspect", "objects", "core"],
        "record": ["objects", "core"],
        "execute": ["objects", "core"],
        "present": ["objects", "core"],
        "inspect": ["objects", "core"],
        "objects": ["core"],
        "core": [],
    },
    "kernels/shader/src": {
        "ir": [],
        "options": ["ir"],
        "library": ["ir"],
        "front": ["ir", "library", "options"],
        "analysis": ["ir"],
        "passes": ["ir", "library", "analysis", "options"],
        "runtime": ["ir", "options"],
        "back/interpreter": ["ir", "analysis", "runtime", "options"],
        "back/machine": ["ir", "analysis", "runtime", "options"],
        "back/x86": ["ir", "analysis", "runtime", "options", "back/machine"],
        "back/aarch64": ["ir", "analysis", "runtime", "options", "back/machine"],
    },
    "kernels/graph/src": {
        "sets": ["ir", "error"],
    },
}


@dataclass(frozen=True)
class Confined:
    """Within some folders, a pattern may appear only in others."""

    what: str
    pattern: str
    within: Sequence[str]
    only_in: Sequence[str] = ()


CONFINED = [
    Confined("the operating system", r"\b(libc|rustix|windows_sys)::", ["icd", "kernels"], ["kernels/tensor/src/os"]),
    Confined("a Vulkan type", r"\b(ash|softtensor_sys)::", ["kernels"]),
    Confined("SPIR-V", r"\b(softtensor_)?spirv::", ["kernels/shader/src"], ["kernels/shader/src/front"]),
    Confined("x86's assembler", r"\biced_x86\b", ["icd", "kernels"], ["kernels/shader/src/back/x86"]),
    Confined("aarch64's assembler", r"\bdynasmrt\b", ["icd", "kernels"], ["kernels/shader/src/back/aarch64"]),
    # The front end reads SPIR-V's words for workgroups, and lib.rs exports their limits.
    Confined(
        "workgroups",
        r"(?i)workgroup",
        ["kernels/shader/src"],
        ["kernels/shader/src/stage/compute", "kernels/shader/src/front", "kernels/shader/src/lib.rs"],
    ),
    Confined("TOSA's opcodes", r"\bTosa\d+Op\b", ["kernels/graph/src"], ["kernels/graph/src/sets/tosa"]),
    Confined("the CPU's type", r"\b(Isa|fearless_simd|softtensor_operators)\b", ["kernels/graph/src/sets"]),
]

# The packages below these folders reach the driver only through the loader, so of our own crates they may use these.
CLIENTS = {
    "icd/client": ["softtensor-sys"],
    # The command reads graphs for their shapes and operators, which Vulkan cannot be asked for. It runs none itself.
    "icd/cli": ["softtensor-client", "softtensor-graph", "softtensor-npy", "softtensor-tensor", "softtensor-vgf"],
    "conformance": ["softtensor-client", "softtensor-conformance", "softtensor-vgf"],
}

IGNORED = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \br(\#*)".*?"\1 | "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)'
    | ^\#\[cfg\(test\)\]\s*mod\ \w+\ \{\n.*?^\}""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
TOKEN = re.compile(r"\w+|::|\S")

ModulePath = tuple[str, ...]


def sources(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each file of the product, with its code alone."""
    for path in sorted(folder.rglob("*.rs")):
        if "tests" not in path.relative_to(folder).with_suffix("").parts:
            yield path, IGNORED.sub(lambda ignored: "\n" * ignored[0].count("\n"), path.read_text())


def read_tree(tokens: Sequence[str], position: int) -> tuple[list[ModulePath], int]:
    """The paths of `a::{b, c::d}` at a position, and where that ends."""
    if tokens[position] != "{":
        head = tokens[position]
        if tokens[position + 1] != "::" or tokens[position + 2] == "<":
            return [(head,)], position + 1
        tails, end = read_tree(tokens, position + 2)
        return [(head, *tail) for tail in tails], end
    paths: list[ModulePath] = []
    while tokens[position] != "}" and tokens[position + 1] != "}":
        branch, position = read_tree(tokens, position + 1)
        paths += branch
        if tokens[position] == "as":
            position += 2
    return paths, position + (1 if tokens[position] == "}" else 2)


def paths_after(code: str, starts: Sequence[str], skip: int = 0) -> Iterator[ModulePath]:
    """The paths that begin `skip` tokens after one of the words `starts`."""
    tokens = [*TOKEN.findall(code), ";", ";"]
    for position, token in enumerate(tokens):
        if token in starts and tokens[position - 1] != "::":
            yield from read_tree(tokens, position + skip)[0]


def resolve(path: ModulePath, module: ModulePath, exports: Mapping[str, ModulePath]) -> ModulePath:
    """The path from the crate's root, of one that starts with `crate` or `super` in `module`."""
    base = () if path[0] == "crate" else module
    for part in path:
        if part == "super":
            base = base[:-1]
        elif part != "crate":
            base = (*base, part)
    return exports.get(base[0], base) if base else base


def component_edges(folder: Path, listed: Sequence[str]) -> Iterator[tuple[Path, str, str]]:
    """Each use of a component from another: the file, its component and the used component."""
    modules = {path.stem for path in folder.iterdir()} - {"lib"}

    def component_of(path: ModulePath) -> str | None:
        prefixes = ["/".join(path[:length]) for length in range(len(path), 0, -1)]
        return next((prefix for prefix in prefixes if prefix in listed or prefix in modules), None)

    files = dict(sources(folder))
    exported = paths_after(files[folder / "lib.rs"], ["use"], skip=1)
    exports = {path[-1]: path for path in exported if path[0] in modules}
    for file, code in files.items():
        parts = file.relative_to(folder).with_suffix("").parts
        module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
        # In a module that is written inline, the first `super` is the file itself.
        inline = re.compile(r"^(?:pub\S* )?mod \w+ \{\n.*?^\}", re.DOTALL | re.MULTILINE)
        scopes = [(module, inline.sub("", code)), *(((*module, "inline"), text) for text in inline.findall(code))]
        for scope, text in scopes:
            for path in paths_after(text, ["crate", "super"]):
                user = component_of(module)
                used = component_of(resolve(path, scope, exports)) if len(path) > 1 else None
                if user and used and user != used:
                    yield file, user, used


def check_components(folder: Path, may_use: Mapping[str, Sequence[str]]) -> Iterator[str]:
    graph: dict[str, set[str]] = {}
    for file, user, used in sorted(set(component_edges(folder, list(may_use)))):
        graph.setdefault(user, set()).add(used)
        if user in may_use and used not in may_use[user]:
            yield f"{file}: {user} uses {used}, but may use only [{', '.join(may_use[user])}]"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield f"{folder}: the components form a cycle: {' -> '.join(reversed(error.args[1]))}"


def check_confined(root: Path, rule: Confined) -> Iterator[str]:
    for folder in rule.within:
        for file, code in sources(root / folder):
            found = re.search(rule.pattern, code)
            if found and not any(file.is_relative_to(root / place) for place in rule.only_in):
                line = code.count("\n", 0, found.start()) + 1
                yield f"{file}:{line}: names {rule.what}, which only [{', '.join(rule.only_in)}] may"


def check_client(folder: Path, allowed: Sequence[str]) -> Iterator[str]:
    for manifest in sorted(folder.rglob("Cargo.toml")):
        package = tomllib.loads(manifest.read_text())
        for name in [*package.get("dependencies", {}), *package.get("dev-dependencies", {})]:
            if name.startswith("softtensor-") and name not in allowed:
                yield f"{manifest}: depends on {name}, but may use only [{', '.join(allowed)}]"


def breaches(root: Path) -> Iterator[str]:
    for folder, may_use in MAY_USE.items():
        yield from check_components(root / folder, may_use)
    for rule in CONFINED:
        yield from check_confined(root, rule)
    for folder, allowed in CLIENTS.items():
        yield from check_client(root / folder, allowed)
