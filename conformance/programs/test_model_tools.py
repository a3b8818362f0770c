"""Layers' names, dumps and their filters, `softtensor diff`, `softtensor report`, the NaN check and waivers."""

import json
import re

import models
import numpy as np
import pytest

import toolbox

COMMAND = toolbox.RELEASE / "softtensor"
BODY = "%a = OpExtInst %T %tosa ABS %x %b = OpExtInst %T %tosa ADD %a %bias %y = OpExtInst %T %tosa EXP %b"
LAYERS = {"a": models.location("stem", 10), "b": models.location("block.fc", 12)}
# What commit b96ffd0 wrote for BODY.
VERSION_1 = toolbox.ROOT / "conformance/programs/version_1"


@pytest.fixture
def model(tmp_path):
    return models.chain(tmp_path / "net.vgf", models.graph(BODY, LAYERS))


def index(folder):
    return json.loads((folder / "index.json").read_text())


def test_an_error_names_the_layer(run, tmp_path):
    model = models.chain(tmp_path / "bad.vgf", models.graph(BODY.replace("%T %tosa ADD", "%B %tosa ADD"), LAYERS))
    for action in ("infer", "inspect"):
        assert re.search(r'ADD, %\d+\) of layer "block.fc" \(net.py:12\)', run(COMMAND, action, model, status=1))


def test_the_documented_way_to_read_a_dump(run, model, tmp_path):
    run(COMMAND, "infer", model, "--dump", tmp_path / "dump")
    script = (toolbox.ROOT / "docs/models.md").read_text().split("## Dumps")[1].split("```python")[1].split("```")[0]
    assert "0 ADD [2, 3]" in run("python", "-c", script, cwd=tmp_path)
    layers = [(entry["layer"], entry["source"], entry["inputs"]) for entry in index(tmp_path / "dump")[:3]]
    assert layers == [("stem", "net.py:10", []), ("block.fc", "net.py:12", [0]), ("last", None, [1])]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--dump-operators=abs,2-"], ["0 ABS", "0 EXP", "1 ABS", "1 EXP"]),
        (["--dump-names=Block, output_"], ["0 ADD", "0 output_0", "1 ADD", "1 output_0"]),
        (["--dump-dispatches=1", "--dump-operators=0-1"], ["1 ABS", "1 ADD"]),
    ],
)
def test_dump_filters(run, model, tmp_path, flags, expected):
    run(COMMAND, "infer", model, "--repeat=2", "--dump", tmp_path / "dump", *flags)
    assert [f"{e['dispatch']} {e.get('operator') or e['tensor']}" for e in index(tmp_path / "dump")] == expected
    assert len(list((tmp_path / "dump").iterdir())) == len(expected) + 1


@pytest.mark.parametrize(("kind", "is_empty"), [("abs", False), ("absolute", True)])
def test_a_filter_that_nothing_meets_is_pointed_out(run, model, tmp_path, kind, is_empty):
    output = run(COMMAND, "infer", model, "--dump", tmp_path / "dump", "--dump-operators", kind)
    assert ("the dump is empty" in output) == is_empty


def test_statistics_write_no_files_and_tell_models_apart(run, tmp_path):
    model = models.chain(tmp_path / "two.vgf", *[models.graph(BODY)] * 2)
    x = np.float32([[1, -2, 3], [np.inf, np.nan, 0]])
    np.save(tmp_path / "x.npy", x)
    for _ in range(2):
        run(COMMAND, "infer", model, "--input=x.npy", "--dump=dump", "--dump-mode=statistics", cwd=tmp_path)
    assert sorted(path.name for path in (tmp_path / "dump").rglob("*")) == ["index.json", "index.json", "run-1"]
    entries = index(tmp_path / "dump")
    expected = {"min": 0, "max": 3, "mean": 1.5, "rms": 3.5**0.5, "nans": 1, "infinities": 1}
    assert {key: entries[0][key] for key in expected} == pytest.approx(expected)
    assert [entry["pipeline_number"] for entry in entries] == [0] * 5 + [1] * 5
    assert "only statistics" in run(COMMAND, "diff", "dump", "dump", cwd=tmp_path, status=2)


def test_a_nan_counts_only_at_an_output_and_can_be_waived(run, tmp_path):
    # Half of the inputs are negative. As in a masked softmax, SELECT replaces their NaNs.
    start = "%a = OpExtInst %T %tosa LOG %x %b = OpExtInst %T %tosa ADD %a %bias "
    masked = start + "%m = OpExtInst %B %tosa EQUAL %b %b %y = OpExtInst %T %tosa SELECT %m %b %x"
    np.save(tmp_path / "x.npy", np.float32([[1, -1, 1], [-1, 1, -1]]))

    def infer(body, *flags, status=0):
        model = models.chain(tmp_path / "a.vgf", models.graph(body, LAYERS))
        checks = ["--check=all", "--on-finding=exit"]
        return run(COMMAND, "infer", model, "--input=x.npy", *checks, *flags, cwd=tmp_path, status=status)

    assert "nan" not in infer(masked)
    bare = start + "%y = OpExtInst %T %tosa EXP %b"
    assert re.search(
        r'began in operator 0 \(LOG, %\d+\) of layer "stem" \(net.py:10\), at \[0, 1\]', infer(bare, status=86)
    )
    assert "nan" not in infer(bare, "--ignore=hazards, NaN") + infer(bare, '--ignore=nan:layer "stem"')
    infer(bare, "--ignore=nan:another layer", status=86)
    np.save(tmp_path / "x.npy", np.full((2, 3), np.nan, np.float32))
    assert "began in the input at set 0, binding 3" in infer(bare, status=86)


def test_a_waived_refusal_is_silent_but_stands(run):
    output = run(COMMAND, "demo", "--ignore=VUID-VkBindTensorMemoryInfoARM-size-09716")
    assert "refused the call" in output
    assert "09716" not in output


def test_diff_of_two_runs(run, model, tmp_path):
    other = models.chain(tmp_path / "other.vgf", models.graph(BODY, LAYERS), bias=models.BIAS * np.float32(1.01))
    for name, file, seed in [("a", model, "0"), ("b", model, "0"), ("c", other, "0"), ("d", model, "1")]:
        run(COMMAND, "infer", file, "--seed", seed, "--dump", tmp_path / name)
    assert "No layer diverges" in run(COMMAND, "diff", "a", "b", cwd=tmp_path)
    assert "First to diverge: block.fc (net.py:12)" in run(COMMAND, "diff", "a", "c", cwd=tmp_path, status=1)
    run(COMMAND, "diff", "a", "c", "--tolerance=10%", cwd=tmp_path)
    assert 'First to diverge: tensor "input_0"' in run(COMMAND, "diff", "a", "d", cwd=tmp_path, status=1)
    assert "is not a dump" in run(COMMAND, "diff", "a", "nothing", cwd=tmp_path, status=2)


def write_dump(folder, results, named):
    """Each result is an operator, a layer and its values, and is computed from the one before."""
    folder.mkdir()
    entries = []
    for number, (operator, layer, values) in enumerate(results):
        np.save(folder / f"{number}.npy", values)
        entry = {"file": f"{number}.npy", "shape": values.shape, "type": f"{values.dtype.kind}{8 * values.itemsize}"}
        entry |= {"dispatch": 0, "operator": operator, "index": number}
        entries.append(entry | ({"layer": layer, "inputs": [number - 1] * (number > 0)} if named else {}))
    (folder / "index.json").write_text(json.dumps(entries))
    return folder


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.uint64([2**63, 5]), np.uint64([2**63 + 1, 5])),
        (np.int64([-(2**60), 5]), np.int64([-(2**60) - 1, 5])),
        (np.float64([1e200, 5]), np.float64([2e200, 5])),
        (np.float64([1e-200, 0]), np.float64([2e-200, 0])),
    ],
)
def test_diff_sees_differences_at_any_magnitude(run, tmp_path, first, second):
    a, b = (write_dump(tmp_path / name, [("ADD", "", x)], named=False) for name, x in [("a", first), ("b", second)])
    assert "No layer diverges" in run(COMMAND, "diff", a, a)
    assert "First to diverge: operator 0 ADD" in run(COMMAND, "diff", a, b, status=1)


def test_diff_pairs_an_array_of_tensors_by_element_in_whatever_order_they_were_used(run, tmp_path):
    def write(name, order, values):
        (tmp_path / name).mkdir()
        common = {"shape": [2], "type": "i32", "dispatch": 0, "set": 0, "binding": 1, "written": True}
        for element in order:
            np.save(tmp_path / name / f"{element}.npy", np.int32([values[element]] * 2))
        entries = [common | {"file": f"{element}.npy", "element": element} for element in order]
        (tmp_path / name / "index.json").write_text(json.dumps(entries))
        return tmp_path / name

    first = write("first", [0, 1], [3, 4])
    assert "No layer diverges" in run(COMMAND, "diff", first, write("same", [1, 0], [3, 4]))
    output = run(COMMAND, "diff", first, write("other", [1, 0], [3, 5]), status=1)
    assert "First to diverge: tensor at set 0, binding 1, element 1," in output


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("factor", [1, 4, 0.25])
def test_diff_of_a_float_and_a_quantised_network(run, tmp_path, named, factor):
    """The float one is NCHW, with ReLUs of their own. The other is NHWC, and has layer 2's scale times `factor`."""
    random = np.random.default_rng(0)
    exact = rough = random.normal(size=(1, 16, 16, 16))
    floats, integers = [], []
    for number in range(5):
        weights, bias = random.normal(size=(16, 16)) / 3, random.normal(size=16)
        sums = exact @ weights + bias
        exact = np.maximum(sums, 0)
        for operator, layer, values in [("CONV2D", f"conv{number}", sums), ("CLAMP", f"relu{number}", exact)]:
            floats.append((operator, layer, values.transpose(0, 3, 1, 2).astype(np.float32)))
        sums, scale = rough @ weights + bias, exact.max() / 255
        steps = np.clip(np.rint(sums * (factor if number == 2 else 1) / scale), 0, 255)
        rough = steps * scale
        integers.append(("CONV2D", f"conv{number}", (1000 * sums).astype(np.int32)))
        integers.append(("RESCALE", f"conv{number}", (steps - 128).astype(np.int8)))
    dumps = [write_dump(tmp_path / "float", floats, named), write_dump(tmp_path / "int8", integers, named)]
    culprit = "conv2 at operator 5" if named else "operator 5"
    for order in (dumps, dumps[::-1]):
        output = run(COMMAND, "diff", *order, status=int(factor != 1))
        assert ("No layer diverges" if factor == 1 else f"First to diverge: {culprit} RESCALE") in output


def test_report_adds_up_a_trace(run, tmp_path):
    def kernel(duration):
        details = {"layer": "fc", "source": "net.py:3", "shape": [4, 8], "type": "i32", "operators": [1]}
        work = {"operator": 1, "multiply_adds": 6e6}
        return {"cat": "operator", "name": "MATMUL", "dur": duration, "args": details | {"work": work}}

    shader = {
        "cat": "command",
        "name": "blur",
        "dur": 500,
        "args": {"command": "vkCmdDispatch", "workgroups": [5, 2, 1]},
    }
    (tmp_path / "t.json").write_text(json.dumps([kernel(1000), kernel(2000), shader] * 2))
    words = " ".join(run(COMMAND, "report", tmp_path / "t.json").split())
    assert "6.000 100.0% 4 2.0 GMAC/s i32 [4, 8] fc (net.py:3)" in words
    assert "1.000 100.0% 2 20.0 kgroups/s [5, 2, 1] blur (vkCmdDispatch)" in words


def test_a_trace_has_layers_and_pipeline_creation(run, model, tmp_path):
    run(COMMAND, "infer", model, "--trace", tmp_path / "t.json")
    report = run(COMMAND, "report", tmp_path / "t.json")
    assert "pipelines created: 1" in report
    assert re.search(r"f32 \[2, 3\] +(stem|block.fc|last)", report)


def test_dumps_and_traces_of_version_1_open(run, model, tmp_path):
    run(COMMAND, "infer", model, "--input", VERSION_1 / "input.npy", "--dump", tmp_path / "dump")
    assert "Compared 5 results.\nNo layer diverges" in run(COMMAND, "diff", VERSION_1 / "dump", tmp_path / "dump")
    assert re.search(r"operator 0: .*ABS", run(COMMAND, "report", VERSION_1 / "trace.json"), re.IGNORECASE)
