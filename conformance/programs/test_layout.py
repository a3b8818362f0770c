"""The checker of the code's layout, on small crates."""

import pytest

import layout

MAY_USE = {"low": [], "high": ["low"], "back/one": ["low"]}


@pytest.fixture
def crate(tmp_path):
    def crate(files):
        modules = {"lib.rs": "pub use high::{inner::Tall, Wide};", "low/mod.rs": "", "high/mod.rs": ""}
        for name, text in (modules | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return crate


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("low/a.rs", "use crate::high::Thing;"),
        ("low/a.rs", "use crate::{low::{B as C, D}, high::{self},};"),
        ("low/a.rs", "fn f() { crate::high::g::<u8>() }"),
        ("low/a.rs", "macro_rules! m { () => { $crate::high::g() } }"),
        ("low/a.rs", "use super::super::high;"),
        ("low/mod.rs", "use super::high::*;"),
        ("low/a.rs", "use crate::Tall;"),
        ("low/a.rs", 'const QUOTE: char = \'"\'; use crate::high; const TEXT: &str = "";'),
    ],
)
def test_a_use_against_the_table_is_found_however_it_is_written(crate, file, code):
    (breach,) = layout.check_components(crate({file: code}), MAY_USE)
    assert "low uses high" in breach


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("high/a.rs", "use crate::low::Thing;"),
        ("low/a.rs", "use super::high; use crate::LIMIT; pub(crate) fn f() {}"),
        ("low/mod.rs", "pub mod prelude {\n    pub use super::high::*;\n}\n"),
        ("low/a.rs", '// crate::high\nconst TEXT: &str = "crate::high";'),
        ("low/a.rs", "#[cfg(test)]\nmod tests {\n    use crate::high;\n}\n"),
        ("low/tests/mod.rs", "use crate::high;"),
    ],
)
def test_what_is_no_such_use_passes(crate, file, code):
    assert not list(layout.check_components(crate({file: code}), MAY_USE))


def test_components_within_a_folder_are_told_apart(crate):
    (breach,) = layout.check_components(crate({"back/one/a.rs": "use crate::back::two::Thing;"}), MAY_USE)
    assert "back/one uses back" in breach


def test_components_outside_the_table_may_not_form_a_cycle(crate):
    files = {"a.rs": "use crate::b;", "b.rs": "use crate::c;", "c.rs": "use crate::a;"}
    (breach,) = layout.check_components(crate(files), MAY_USE)
    assert "cycle" in breach


def test_a_confined_name_is_found_outside_its_folder(crate):
    root = crate({"low/a.rs": "use libc::exit;", "high/a.rs": "// libc::exit\nuse libc::exit;"})
    (breach,) = layout.check_confined(root, layout.Confined("the system", "libc::", ["."], ["low"]))
    assert "high/a.rs:2: names the system" in breach


def test_a_client_may_not_link_to_the_driver(crate):
    root = crate({"Cargo.toml": '[dependencies]\nsofttensor-client = "1"\nsofttensor-icd = "1"\n'})
    (breach,) = layout.check_client(root, ["softtensor-client"])
    assert "softtensor-icd" in breach
