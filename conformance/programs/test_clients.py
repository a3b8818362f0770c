"""Programs that hold no code of the driver's, under a current loader and Debian 12's."""

import pytest

import toolbox


@pytest.mark.parametrize("profile", ["default", "strict"])
def test_the_c_example(run, example, loader_environment, profile):
    assert run(example, env=loader_environment, SOFTTENSOR_PROFILE=profile) == "1500 of 1500 elements are right\n"


def test_the_c_example_passes_the_line_recommended_for_ci(run, example, ci_line):
    tested = ["outline.c", "transpose.c"]
    assert sorted(path.name for path in (toolbox.ROOT / "examples").rglob("*.c")) == tested
    assert run(example, **ci_line) == "1500 of 1500 elements are right\n"


def test_the_c_example_is_valid_vulkan(run, example):
    assert run(example, VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation") == "1500 of 1500 elements are right\n"


def test_vulkaninfo_runs_to_its_end(run, tmp_path):
    report = run("vulkaninfo", "--show-formats", cwd=tmp_path)
    assert "VK_ARM_tensors" in report
    assert "VK_ARM_data_graph" in report
    assert "softtensor: " not in report
