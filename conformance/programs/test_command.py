"""The `softtensor` command."""

import os
import re
import shutil
import signal
import subprocess

import pytest

import toolbox

COMMAND = toolbox.RELEASE / "softtensor"


@pytest.mark.parametrize("profile", ["default", "strict"])
def test_the_demo_passes_whatever_driver_the_environment_names(run, profile):
    output = run(COMMAND, "demo", "--profile", profile, env=toolbox.peer_environment())
    assert "Device: Softtensor" in output
    assert "elements match" in output
    assert "VUID-VkBindTensorMemoryInfoARM-size-09716" in output


def test_the_demos_shader_is_built_from_its_source(run, tmp_path):
    source = toolbox.ROOT / "icd/cli/src/blur.comp"
    run("glslang", "--target-env", "vulkan1.3", source, "-o", tmp_path / "blur.spv")
    assert (tmp_path / "blur.spv").read_bytes() == source.with_suffix(".spv").read_bytes()


def test_manifest_prints_the_path(run):
    assert run(COMMAND, "manifest") == f"{toolbox.MANIFEST}\n"


def test_run_selects_the_driver_and_drops_only_the_emulation_layers(run):
    layers = "VK_LAYER_ML_Graph_Emulation:VK_LAYER_KHRONOS_validation:VK_LAYER_ML_Tensor_Emulation"
    leftovers = {"VK_INSTANCE_LAYERS": layers, "VK_DRIVER_FILES": "other.json", "VK_ADD_DRIVER_FILES": "more.json"}
    lines = run(COMMAND, "run", "--threads", "3", "--isa=portable", "--", "env", env={}, **leftovers).splitlines()
    assert dict(line.split("=", 1) for line in lines) == {
        "VK_DRIVER_FILES": str(toolbox.MANIFEST),
        "VK_ICD_FILENAMES": str(toolbox.MANIFEST),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LOADER_LAYERS_DISABLE": "VK_LAYER_ML_*",
        "SOFTTENSOR_THREADS": "3",
        "SOFTTENSOR_ISA": "portable",
        "WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER": "1",
    }


def test_every_setting_of_the_driver_has_a_flag(run):
    source = next((toolbox.ROOT / "icd/src").rglob("settings.rs")).read_text().split("NAMES_FOR_DEVELOPERS")[0]
    variables = set(re.findall(r'"(SOFTTENSOR_\w+)"', source))
    flags = [f"--{name.removeprefix('SOFTTENSOR_').lower().replace('_', '-')}=1" for name in variables]
    assert len(flags) > 10
    assert {f"{name}=1" for name in variables} <= set(run(COMMAND, "run", *flags, "env").splitlines())


def test_the_checks_find_nothing_in_doctors_job(run):
    assert "right result" in run(COMMAND, "doctor", SOFTTENSOR_CHECK="all", SOFTTENSOR_ON_FINDING="exit")


def test_the_demo_passes_the_line_recommended_for_ci(run, ci_line):
    assert "elements match" in run(COMMAND, "demo", **ci_line)


def test_a_finding_can_fail_the_process(run, build_example, tmp_path):
    shader = (toolbox.ROOT / "examples/transpose.comp").read_text()
    (tmp_path / "unguarded.comp").write_text(shader.replace("return;", ";"))
    example = build_example(tmp_path, tmp_path / "unguarded.comp")
    assert "out-of-bounds" in run(COMMAND, "run", "--check=bounds", "--on-finding=exit", example, status=86)


def test_run_passes_on_arguments_the_exit_status_and_signals(run):
    assert run(COMMAND, "run", "printf", "%s|", "a b", "--threads", "$HOME") == "a b|--threads|$HOME|"
    run(COMMAND, "run", "--", "sh", "-c", "exit 7", status=7)
    run(COMMAND, "run", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "cannot run no-such-program" in run(COMMAND, "run", "--", "no-such-program", status=127)


@pytest.mark.parametrize("action", ["manifest", "doctor", "demo"])
def test_a_reader_that_has_left_is_no_failure(action):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as stdout:
        done = subprocess.run([COMMAND, action], stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stderr


def test_doctor_is_content_with_a_clean_environment(run):
    output = run(COMMAND, "doctor", SOFTTENSOR_TEST_SEEDS="10")
    assert "right result" in output
    assert "warning" not in output


def test_doctor_explains_what_is_left_of_the_peer(run):
    output = run(COMMAND, "doctor", env=toolbox.peer_environment())
    assert "names another driver" in output
    assert "enables an emulation layer" in output


def test_doctor_explains_a_bad_setting(run):
    assert "valid values: default, strict" in run(COMMAND, "doctor", SOFTTENSOR_PROFILE="lax", status=1)


def test_doctor_explains_a_misspelt_setting(run):
    assert "did you mean SOFTTENSOR_THREADS?" in run(COMMAND, "doctor", SOFTTENSOR_THREAD="1", status=1)
    assert "SOFTTENSOR_VERBOSE is not a setting" in run(COMMAND, "doctor", SOFTTENSOR_VERBOSE="1")


def test_doctor_explains_a_missing_loader(run, tmp_path):
    (tmp_path / "libvulkan.so.1").touch()
    assert "install libvulkan1" in run(COMMAND, "doctor", LD_LIBRARY_PATH=tmp_path, status=1)


def test_a_command_without_its_driver_says_so(run, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    assert "no driver is installed" in run(shutil.copy(COMMAND, tmp_path / "a/b"), "manifest", status=1)
