"""`softtensor infer` and `softtensor inspect`."""

import json
import struct
from pathlib import Path

import flatbuffers
import models
import numpy as np
import pytest
import vgfpy
from models import BIAS, FLOAT, FLOAT4, TENSOR

import toolbox

COMMAND = toolbox.RELEASE / "softtensor"
X = np.array([[1, -2, 3], [-4, 5, 6.5]], np.float32)
ADD = "%y = OpExtInst %T %tosa ADD %x %bias"
GLSLANG = ["glslang", "--target-env", "vulkan1.3"]


@pytest.fixture
def infer(run, tmp_path, ci_line):
    """Returns the output, or else the message. It runs in the strict profile, with every check."""

    def infer(model, x, *flags, status=0):
        np.save(tmp_path / "x.npy", x)
        arguments = [model, "--input", "x.npy", "--output", "out", *flags]
        text = run(COMMAND, "infer", *arguments, cwd=tmp_path, status=status, **ci_line)
        return text if status else np.load(tmp_path / "out/output_0.npy")

    return infer


@pytest.fixture
def adder(tmp_path):
    return models.chain(tmp_path / "add.vgf", models.graph(ADD))


@pytest.mark.parametrize("x", [X, np.asfortranarray(X), X.astype(">f4"), np.asfortranarray(X.astype(">f4"))])
def test_any_order_of_elements_and_bytes(infer, adder, x):
    np.testing.assert_array_equal(infer(adder, x), X + BIAS, strict=True)


def test_a_wrong_input_is_explained(infer, adder, run, tmp_path):
    for x, clue in [(X.T.copy(), "float32 [3, 2]; its axes"), (X.astype(float), "float64 [2, 3]; convert it")]:
        assert f'input 0 ("image") is float32 [2, 3], but "x.npy" holds {clue}' in infer(adder, x, status=1)
    assert "needs 1 --input, and got 2" in infer(adder, X, "--input=x.npy", status=1)
    assert "not a VGF file" in infer(tmp_path / "x.npy", X, status=1)
    (tmp_path / "short.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    np.savez(tmp_path / "both.npz", X)
    for name, clue in [
        ("short.npy", "cut short"),
        ("both.npz", "archive"),
        ("add.vgf", "not a .npy"),
        ("no", "No such"),
    ]:
        assert clue in run(COMMAND, "infer", adder, "--input", tmp_path / name, status=1)
    assert f"softtensor infer {adder}" in run(COMMAND, "run", adder, status=1)


def test_seeded_inputs_repeat(run, adder, tmp_path):
    def output(seed):
        assert "3 inferences" in run(COMMAND, "infer", adder, "--seed", seed, "--repeat=3", "--output", tmp_path)
        return (np.load(tmp_path / "output_0.npy") - BIAS).tolist()

    assert output("1") == output("1") != output("2")
    assert np.abs(output("1")).max() <= 1


def test_unshaped_segments_take_their_sizes_from_the_input(infer, run, tmp_path):
    graphs = [models.graph(f"%y = OpExtInst %T %tosa {op}", shaped=False) for op in ("ABS %x", "ADD %x %x")]
    model = models.chain(tmp_path / "any.vgf", *graphs, shape=[-1, -1])
    x = np.tile(X, (2, 3))
    np.testing.assert_array_equal(infer(model, x, "--ignore=09919"), 2 * abs(x))
    assert "float32 [?, ?], so its size must come from a file" in run(COMMAND, "infer", model, status=1)
    assert "float32 [?, ?]" in run(COMMAND, "inspect", model)
    assert "float32 [4, 9]" in run(COMMAND, "inspect", model, "--input", tmp_path / "x.npy")


@pytest.mark.parametrize("form", ["spirv", "glsl", "missing"])
def test_a_shader_segment(infer, tmp_path, form):
    code = {
        "spirv": [models.spirv(GLSLANG, "a.comp", models.DOUBLE)],
        "glsl": [vgfpy.ShaderType.Glsl, models.DOUBLE],
        "missing": [],
    }
    model = models.graph_then_shader(tmp_path / "two.vgf", *code[form])
    np.save(tmp_path / "push.npy", np.float32([3]))
    (tmp_path / "scale.comp").write_text(models.DOUBLE)
    flags = ["--shader=scale=scale.comp"] if form == "missing" else []
    assert ("--shader" if flags else "--push-constants") in infer(model, X, status=1)
    np.testing.assert_array_equal(infer(model, X, "--push-constants=push.npy", *flags), 3 * (X + BIAS))


def test_an_hlsl_shader_samples_an_image_that_aliases_a_tensor(infer, tmp_path):
    source = """[[vk::binding(5, 0)]] Texture2D<float4> picture;
        [[vk::binding(5, 0)]] SamplerState near;
        [[vk::binding(1, 2)]] RWStructuredBuffer<float4> result;
        [numthreads(1, 1, 1)] void main(uint3 at : SV_GroupID) {
            result[at.y * 3 + at.x] = picture.SampleLevel(near, (at.xy + float2(1.5, 0.5)) / float2(3, 2), 0);
        }"""
    builder, shape = models.Builder(), [1, 2, 3, 4]
    tensor = builder.encoder.AddInputResource(TENSOR, FLOAT, shape, [], 9)
    image = builder.encoder.AddIntermediateResource(models.SAMPLED_IMAGE, FLOAT4, shape, [], 9)
    builder.encoder.AddSamplerConfig(image, 0, 0, 0, 0, 0)
    result = builder.encoder.AddOutputResource(models.BUFFER, FLOAT, shape, [])
    builder.shader((vgfpy.ShaderType.Hlsl, source), image, result, pushes=False)
    x = np.arange(24, dtype=np.float32).reshape(shape)
    np.testing.assert_array_equal(infer(builder.write(tmp_path / "a.vgf", tensor, result), x), np.roll(x, -1, axis=2))


def test_the_old_magic_and_constant_section(infer, adder):
    builder = flatbuffers.Builder()
    data = builder.CreateByteVector((2 * BIAS).tobytes())
    builder.StartObject(3)
    builder.PrependUint32Slot(0, 2, 0)
    builder.PrependUOffsetTRelativeSlot(2, data, 0)
    constant = builder.EndObject()
    builder.StartVector(4, 1, 4)
    builder.PrependUOffsetTRelative(constant)
    constants = builder.EndVector()
    builder.StartObject(1)
    builder.PrependUOffsetTRelativeSlot(0, constants, 0)
    builder.Finish(builder.EndObject())
    # Old files do not align their sections.
    file = bytearray(adder.read_bytes() + b"\0")
    struct.pack_into("<I4x3B", file, 0, 0xF0E1D2C3, 0, 3, 0)
    struct.pack_into("<2Q", file, 64, len(file), len(builder.Output()))
    adder.write_bytes(file + builder.Output())
    np.testing.assert_array_equal(infer(adder, X), X + 2 * BIAS)


def test_inspect_lists_the_interface_and_the_operators(run, tmp_path):
    body = "%a = OpExtInst %T %tosa ABS %x %y = OpExtInst %T %tosa ADD %a %bias"
    model = models.chain(tmp_path / "a.vgf", models.graph(body, {"a": models.location("block.\x1bfc", 12)}))
    words = " ".join(run(COMMAND, "inspect", model, "--operators").split())
    assert 'input 0 ("image") float32 [2, 3] 24 B output 0 ("scores") float32 [2, 3] 24 B' in words
    assert r"0 ABS float32 [2, 3] block.\u{1b}fc (net.py:12) 1 ADD float32 [2, 3] last" in words
    assert "ABS 1 24 B ADD 1 24 B" in " ".join(run(COMMAND, "inspect", model).split())


def test_the_fuzzers_model_is_built_from_its_source(tmp_path):
    built = models.graph_then_shader(tmp_path / "a.vgf", vgfpy.ShaderType.Glsl, models.DOUBLE)
    assert built.read_bytes() == (toolbox.ROOT / "conformance/tests/api/hardening/segments.vgf").read_bytes()


def test_whole_networks_give_the_scenario_runners_bytes(run, request, tmp_path):
    if not (folder := request.config.getoption("--models")):
        pytest.skip("it needs --models")
    runner = toolbox.site_packages() / "scenario_runner/binaries/bin/scenario-runner"
    scenarios = sorted(Path(folder).glob("*/scenario.json"))
    assert scenarios
    for scenario in scenarios:
        tensors = [item["tensor"] for item in json.loads(scenario.read_text())["resources"] if "tensor" in item]
        inputs = [f"--input={tensor['src']}" for tensor in tensors if "src" in tensor]
        run(runner, "--scenario", scenario, "--output", tmp_path, cwd=scenario.parent)
        for profile in ("default", "strict"):
            flags = ["--output", tmp_path / profile, "--profile", profile]
            run(COMMAND, "infer", "model.vgf", *inputs, *flags, cwd=scenario.parent)
            theirs, ours = (np.load(tmp_path / name / "output_0.npy") for name in ("", profile))
            assert (ours.dtype, ours.shape, ours.tobytes()) == (theirs.dtype, theirs.shape, theirs.tobytes())
