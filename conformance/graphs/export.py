"""Exports a PyTorch module with ExecuTorch, as a network that `networks.py` checks and `bench_networks.py` times.

Run what imports this under `scripts/with-tools --exporter`. The folder of a network holds:

    model.vgf, scenario.json, input_N.npy   for Arm's scenario runner
    expected/output_0.npy                   from the TOSA reference model
    native/*.onnx, native/input_N.npy       twins for other runtimes, quantised separately, so for timing only
    work.json                               the multiply-adds and the bytes of weights that an inference needs
"""

import copy
import json
import logging
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tools
import torch
from executorch.backends.arm import quantizer as arm
from executorch.backends.arm.vgf import VgfCompileSpec, VgfPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir.passes.quantize_io_pass import QuantizeInputs, QuantizeOutputs
from onnxruntime import quantization
from quantize import quantize_twin
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from tosa.TosaGraph import TosaGraph

Precision = Literal["fp32", "fp16", "int8"]
WEIGHT_BYTES = {"fp32": 4, "fp16": 2, "int8": 1}


@dataclass
class Source:
    """A float module with one output, and inputs for it, on which int8 is calibrated too."""

    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]

    def halved(self) -> "Source":
        inputs = tuple(tensor.half() if tensor.is_floating_point() else tensor for tensor in self.inputs)
        return Source(copy.deepcopy(self.module).half(), inputs)


def compile_spec(precision: Precision, names: bool) -> VgfCompileSpec:
    spec = VgfCompileSpec("TOSA-1.0+FP+INT" if precision != "int8" else "TOSA-1.0+INT", emit_debug_info=names)
    return spec.dump_debug_info(VgfCompileSpec.DebugMode.TOSA) if names else spec


def quantize(source: Source, spec: VgfCompileSpec) -> torch.fx.GraphModule:
    quantizer = arm.VgfQuantizer(spec)
    quantizer.set_global(arm.get_symmetric_quantization_config())
    observed = prepare_pt2e(torch.export.export(source.module, source.inputs).module(check_guards=False), quantizer)
    observed(*source.inputs)
    return convert_pt2e(observed)


def _integer_inputs(lowered: Any, inputs: tuple[torch.Tensor, ...]) -> list[tools.Array]:
    """The graph takes and gives integers; ExecuTorch would convert them outside it."""
    arrays = [tensor.numpy() for tensor in inputs]
    floats = [index for index, tensor in enumerate(inputs) if tensor.is_floating_point()]
    passes = [QuantizeInputs(lowered, floats), QuantizeOutputs(lowered, [0])]
    lowered.transform(passes)
    for index, (scale, zero_point, low, high, _) in passes[0].quant_args.items():
        arrays[index] = np.clip(np.rint(arrays[index] / scale) + zero_point, low, high).astype(np.int8)
    return arrays


def write_vgf(
    folder: Path,
    source: Source,
    precision: Precision,
    names: bool = False,
    edit: Callable[[torch.fx.GraphModule], None] | None = None,
) -> None:
    """Writes model.tosa, model.vgf, scenario.json and the inputs.

    With `names`, each operator carries its layer's path and source line; Arm's scenario runner refuses such a model.
    `edit` may change the quantised module before it is lowered.
    """
    folder.mkdir(parents=True, exist_ok=True)
    source = source.halved() if precision == "fp16" else source
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        spec = compile_spec(precision, names).dump_intermediate_artifacts_to(scratch)
        module = quantize(source, spec) if precision == "int8" else source.module
        if edit:
            edit(module)
        lowered = to_edge_transform_and_lower(
            torch.export.export(module, source.inputs),
            partitioner=[VgfPartitioner(spec)],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        )
        parts = list(Path(scratch).glob("*.vgf"))
        if len(parts) != 1:
            raise tools.CaseError(f"ExecuTorch made {len(parts)} graphs of it:\n{lowered.exported_program().graph}")
        order = _delegate_order(lowered.exported_program())
        arrays = _integer_inputs(lowered, source.inputs) if precision == "int8" else [t.numpy() for t in source.inputs]
        shutil.move(parts[0], folder / "model.vgf")
        shutil.move(next(Path(scratch).glob("*.tosa")), folder / "model.tosa")
    files = [f"input_{position}.npy" for position in range(len(order))]
    for file, index in zip(files, order, strict=True):
        np.save(folder / file, arrays[index])
    tools.write_scenario(folder, files)


def _delegate_order(program: Any) -> list[int]:
    """For each input of the graph, which of the module's it is."""
    call = next(node for node in program.graph.nodes if "call_delegate" in str(node.target))
    inputs = list(program.graph_signature.user_inputs)
    # A float input reaches an int8 graph through one quantisation.
    return [inputs.index((node if node.op == "placeholder" else node.args[0]).name) for node in call.args[1:]]


def write_expected(folder: Path) -> None:
    """Runs the reference model on model.tosa."""
    block = TosaGraph.GetRootAs((folder / "model.tosa").read_bytes()).Regions(0).Blocks(0)
    inputs = {block.Inputs(index).decode(): f"input_{index}.npy" for index in range(block.InputsLength())}
    tools.run_reference(folder, inputs, [block.Outputs(0).decode()])


def write_twins(folder: Path, source: Source, precision: Precision) -> None:
    """Writes each form in which users of other runtimes would run the model, so that the fastest can be taken."""
    native = folder / "native"
    native.mkdir(exist_ok=True)
    feed = {f"input_{index}": tensor.numpy() for index, tensor in enumerate(source.inputs)}
    for name, array in feed.items():
        np.save(native / f"{name}.npy", array)

    def to_onnx(source: Source, name: str) -> None:
        options = {"input_names": list(feed), "external_data": False, "verbose": False}
        torch.onnx.export(source.module, source.inputs, native / name, **options)

    to_onnx(source, "model.onnx")
    if precision == "fp16":
        to_onnx(source.halved(), "half.onnx")
    if precision == "int8":
        logging.disable(logging.WARNING)
        path = native / "model.onnx"
        convolves = any(isinstance(layer, torch.nn.Conv2d) for layer in source.module.modules())
        attends = any(isinstance(layer, torch.nn.LayerNorm) for layer in source.module.modules())
        if attends:
            quantization.quantize_dynamic(path, native / "dynamic.onnx", op_types_to_quantize=["MatMul", "Gemm"])
        products = ["MatMul", "Gemm", *(["Conv"] if convolves else [])]
        quantize_twin(path, feed, products if attends else None)


def write_work(folder: Path, source: Source, precision: Precision) -> None:
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH), torch.no_grad():
        source.module(*source.inputs)
    products = (torch.nn.Linear, torch.nn.Conv1d, torch.nn.Conv2d)
    # GPT-2 has a class of its own for linear layers.
    layers = [m for m in source.module.modules() if isinstance(m, products) or type(m).__name__ == "Conv1D"]
    work = {
        "precision": precision,
        "multiply_adds": counter.get_total_flops() // 2,
        "weight_bytes": sum(layer.weight.numel() for layer in layers) * WEIGHT_BYTES[precision],
    }
    (folder / "work.json").write_text(json.dumps(work, indent=1))


def export(folder: Path, source: Source, precision: Precision, names: bool = False) -> None:
    """Writes a whole network."""
    write_vgf(folder, source, precision, names)
    write_twins(folder, source, precision)
    write_work(folder, source, precision)
    write_expected(folder)
    (folder / "model.tosa").unlink()
