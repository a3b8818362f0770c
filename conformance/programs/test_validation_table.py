"""docs/validation.md against the registry, the driver's source and the tests."""

import json
import re
from fnmatch import fnmatchcase

import pytest

import toolbox

MISUSE_TESTS = toolbox.ROOT / "conformance/tests/api/misuse"


@pytest.fixture(scope="module")
def vuids():
    """The rules of the extensions' own commands and structures, and the numbered rules elsewhere that mention them."""
    registry = json.loads((toolbox.vulkan_tools() / "share/vulkan/registry/validusage.json").read_text())
    return {
        rule["vuid"]
        for owner in registry["validation"].values()
        for rule in owner["core"]
        if re.match(r"VUID-\w*(Tensor|DataGraph)\w*ARM-", rule["vuid"])
        or (rule["vuid"][-1].isdigit() and re.search(r"(Tensor|TENSOR|DataGraph|DATA_GRAPH)\w*ARM", rule["text"]))
    }


@pytest.fixture(scope="module")
def entries():
    """Each entry's section, owner, rule and last cell."""
    found = []
    for section in (toolbox.ROOT / "docs/validation.md").read_text().split("\n## ")[1:]:
        title, *lines = section.splitlines()
        for cells in (line.strip("| ").split(" | ") for line in lines if line.startswith("| `")):
            owners, rules = (re.findall("`(.*?)`", cell) for cell in cells[:2])
            found += [(title, owner, rule, cells[-1].strip("`")) for owner in owners for rule in rules]
    return found


def test_each_vuid_is_listed_once_and_nothing_else_is(vuids, entries):
    listed = []
    for _, owner, rule, _ in (entry for entry in entries if "newer" not in entry[0]):
        matches = [vuid for vuid in vuids if fnmatchcase(vuid, f"VUID-{owner}-{rule}")]
        assert matches, f"{owner}-{rule}"
        listed += matches
    assert sorted(listed) == sorted(vuids)


def test_of_the_21_bind_rules_only_androids_is_unreachable(entries):
    bind = {rule: title for title, owner, rule, _ in entries if owner == "VkBindTensorMemoryInfoARM"}
    assert len(bind) == 21
    assert {rule: title for rule, title in bind.items() if title != "Checked"} == {"memory-09897": "Unreachable"}


def test_each_checked_rule_has_a_test_that_names_it(entries):
    for _, _, rule, test in (entry for entry in entries if entry[0].startswith("Checked")):
        module, name = test.split("::")
        body = (MISUSE_TESTS / f"{module}.rs").read_text().split(f"fn {name}()")[1].split("#[test]")[0]
        assert (rule[-5:] if rule[-1].isdigit() else rule) + '"' in body, f"{test} does not name {rule}"


def test_each_rule_that_the_driver_names_is_listed_as_checked(vuids, entries):
    source = "".join(path.read_text() for path in (toolbox.ROOT / "icd/src").rglob("*.rs"))
    checked = {f"VUID-{owner}-{rule}" for title, owner, rule, _ in entries if title == "Checked"}
    assert set(re.findall(r'"(VUID-[\w-]+)"', source)) & vuids <= checked
