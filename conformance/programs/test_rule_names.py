"""The VUIDs in the driver's source against the registry."""

import json
import re

import pytest

import toolbox

SOURCE = toolbox.ROOT / "icd/src"
RULES = toolbox.ROOT / "docs/validation.md"


@pytest.fixture(scope="module")
def registered():
    registry = json.loads((toolbox.vulkan_tools() / "share/vulkan/registry/validusage.json").read_text())
    return {rule["vuid"] for owner in registry["validation"].values() for rule in owner["core"]}


def vuids_in(paths):
    return {vuid for path in paths for vuid in re.findall(r'"(VUID-\w+-[\w-]+)"', path.read_text())}


def test_every_vuid_exists(registered):
    """Those that came after the revision of the pinned registry must be in the documented table of such rules."""
    table = RULES.read_text().split("## Checked, newer")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", table, re.MULTILINE)
    newer = {f"VUID-{owner}-{rule}" for owner, rules in rows for rule in re.findall("`(.*?)`", rules)}
    # The shims' rules for null pointers are generated from a later registry.
    shims = vuids_in([SOURCE / "boundary/generated.rs"])
    assert vuids_in(SOURCE.rglob("*.rs")) - registered - newer - shims == set()


def test_every_vuid_of_a_shared_handler_is_renamed_to_one_that_exists(registered):
    table = next(SOURCE.rglob("rule_names.rs")).read_text()
    rows = re.findall(r'\(\s*"(vk\w+)",\s*"([\w-]+)",\s*"([\w-]+)",?\s*\)', table)
    assert len(rows) > 20
    # The generated shims and the check of a structure's two parents are not shared.
    handlers = vuids_in(path for path in SOURCE.rglob("*.rs") if path.name != "generated.rs")
    handlers = {vuid for vuid in handlers if not vuid.endswith("-commonparent")}
    renamed = {}
    for command, shared, own in rows:
        matching = [vuid for vuid in handlers if vuid.startswith(f"VUID-{shared}")]
        assert matching, shared
        for vuid in matching:
            renamed.setdefault((command, vuid), vuid.replace(shared, own))
    assert set(renamed.values()) - registered == set()
