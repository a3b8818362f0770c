"""docs/coverage.md against the driver's table of capabilities and the tests."""

import re
from fnmatch import fnmatchcase

import toolbox

ROWS = re.findall(r"^\| (.*) \| `(.*)` \|$", (toolbox.ROOT / "docs/coverage.md").read_text(), re.MULTILINE)


def test_the_rows_name_just_what_is_advertised():
    table = (toolbox.ROOT / "icd/src/core/capabilities.rs").read_text()
    advertised = set(re.findall(r'"(\w+)"', table))
    patterns = [pattern for names, _ in ROWS for pattern in re.findall("`(.*?)`", names)]
    matches = {pattern: {name for name in advertised if fnmatchcase(name, pattern)} for pattern in patterns}
    assert [pattern for pattern, names in matches.items() if not names] == []
    assert advertised - set().union(*matches.values()) == set()


def test_each_rows_test_exists():
    for _, test in ROWS:
        module, name = test.rsplit("::", 1)
        path = f"programs/{module}.py" if module.startswith("test_") else f"tests/api/{module.replace('::', '/')}.rs"
        assert f" {name}(" in (toolbox.ROOT / "conformance" / path).read_text(), test
