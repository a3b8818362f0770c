"""Small VGF models, written with Arm's encoder from SPIR-V assembly and GLSL."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import vgfpy

TENSOR, BUFFER, SAMPLED_IMAGE = 1000460000, 7, 1
FLOAT, FLOAT4 = 100, 109
SHAPE = [2, 3]
BIAS = np.arange(6, dtype=np.float32).reshape(SHAPE)

DOUBLE = """#version 450
#extension GL_ARM_tensors : require
layout(set = 0, binding = 5) uniform tensorARM<float, 2> source;
layout(set = 2, binding = 1) buffer Result { float result[]; };
layout(push_constant) uniform Push { float factor; };
void main() {
    float value;
    tensorReadARM(source, uint[](gl_WorkGroupID.y, gl_WorkGroupID.x), value);
    result[gl_WorkGroupID.y * 3 + gl_WorkGroupID.x] = factor * value;
}"""


def spirv(command: list[str], name: str, text: str) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / name).write_text(text)
        subprocess.run([*command, name, "-o", "out.spv"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return list(np.fromfile(Path(folder) / "out.spv", np.uint32).tolist())


def location(path: str, line: int) -> str:
    """As ExecuTorch writes it."""
    files = [("/src/net.py", line), ("/lib/torch/nn/linear.py", 1), ("/lib/executorch/_passes/fuse.py", 2)]
    frames = [f'  File "{file}", line {number}, in forward' for file, number in files]
    stack = {"z": ["", "Net"], "a": [path, "Linear"]}
    return json.dumps({"torch_info": {"stack_trace": frames, "nn_module_stack": stack}})


def graph(body: str, layers: dict[str, str] | None = None, shaped: bool = True) -> list[int]:
    """`body` makes %y from %x, of the type %T. It may use the graph constant %bias, whose id is 7, and %one.

    %F and %B are tensors of floats and booleans, and %Q of bytes. `layers` has debug information by result.
    """
    layers = layers or {}
    shape = "%shape" if shaped else ""
    quoted = {result: text.replace("\\", "\\\\").replace('"', '\\"') for result, text in layers.items()}
    strings = "\n".join(f'%{result}_name = OpString "{text}"' for result, text in quoted.items())
    operations = "\n".join(f"%{r}_info = OpExtInst %void %debug 2 %about %{r}_name %{r}" for r in layers)
    capabilities = ["Shader", "Int8", "TensorsARM", "GraphARM", "VulkanMemoryModel"]
    text = f"""{" ".join(f"OpCapability {name}" for name in capabilities)}
        OpExtension "SPV_ARM_tensors" OpExtension "SPV_ARM_graph"
        %tosa = OpExtInstImport "TOSA.001000.1"
        %debug = OpExtInstImport "NonSemantic.Graph.DebugInfo.1"
        OpMemoryModel Logical Vulkan
        %title = OpString "net" {strings}
        OpName %y "last"
        OpDecorate %in DescriptorSet 0 OpDecorate %in Binding 3
        OpDecorate %out DescriptorSet 0 OpDecorate %out Binding 1
        %void = OpTypeVoid %uint = OpTypeInt 32 0 %float = OpTypeFloat 32 %bool = OpTypeBool %byte = OpTypeInt 8 0
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %two = OpConstant %uint 2 %three = OpConstant %uint 3
        %pair = OpTypeArray %uint %two %shape = OpConstantComposite %pair %two %three
        %F = OpTypeTensorARM %float %two %shape %B = OpTypeTensorARM %bool %two %shape
        %Q = OpTypeTensorARM %byte %two %shape %T = OpTypeTensorARM %float %two {shape}
        %bias = OpGraphConstantARM %F 7
        %pointer = OpTypePointer UniformConstant %T
        %in = OpVariable %pointer UniformConstant %out = OpVariable %pointer UniformConstant
        %type = OpTypeGraphARM 1 %T %T
        OpGraphEntryPointARM %graph "main" %in %out
        %graph = OpGraphARM %type
        %x = OpGraphInputARM %T %zero
        {body}
        OpGraphSetOutputARM %y %zero
        OpGraphEndARM
        %about = OpExtInst %void %debug 1 %graph %title
        {operations}"""
    return spirv(["spirv-as"], "graph.spvasm", text)


class Builder:
    def __init__(self) -> None:
        self.encoder = vgfpy.CreateEncoder(341)

    def graph(self, words: list[int], source: object, result: object, bias: np.ndarray = BIAS) -> None:
        encoder = self.encoder
        module = encoder.AddModule(vgfpy.ModuleType.Graph, "graph", "main", words)
        slots = [encoder.AddBindingSlot(3, source), encoder.AddBindingSlot(1, result)]
        constant = encoder.AddConstant(encoder.AddConstantResource(FLOAT, SHAPE, []), bias)
        sets = [encoder.AddDescriptorSetInfo(slots)]
        encoder.AddSegmentInfo(module, "net", sets, slots[:1], slots[1:], [vgfpy.GraphConstantBindingRef(7, constant)])

    def shader(self, code: tuple[object, ...], source: object, result: object, pushes: bool = True) -> None:
        """It reads set 0, binding 5, and writes set 2, binding 1. `code` is nothing, words, or a language and text."""
        encoder = self.encoder
        module = encoder.AddModule(vgfpy.ModuleType.Compute, "scale", "main", *code)
        slots = [encoder.AddBindingSlot(5, source), encoder.AddBindingSlot(1, result)]
        sets = [encoder.AddDescriptorSetInfo(slots[:1], 0), encoder.AddDescriptorSetInfo(slots[1:], 2)]
        ranges = [encoder.AddPushConstRange(32, 0, 4)] if pushes else []
        encoder.AddSegmentInfo(module, "scaler", sets, slots[:1], slots[1:], [], [3, 2, 1], ranges)

    def write(self, path: Path, source: object, result: object) -> Path:
        slots = [[self.encoder.AddBindingSlot(number, end)] for number, end in enumerate([source, result])]
        self.encoder.AddModelSequenceInputsOutputs(slots[0], ["image"], slots[1], ["scores"])
        self.encoder.Finish()
        with path.open("wb") as file:
            self.encoder.WriteTo(file)
        return path


def chain(path: Path, *graphs: list[int], shape: list[int] = SHAPE, bias: np.ndarray = BIAS) -> Path:
    """A model with a segment for each graph."""
    builder = Builder()
    add = builder.encoder
    kinds = [add.AddInputResource, *[add.AddIntermediateResource] * (len(graphs) - 1), add.AddOutputResource]
    resources = [kind(TENSOR, FLOAT, shape, []) for kind in kinds]
    for words, source, result in zip(graphs, resources, resources[1:], strict=False):
        builder.graph(words, source, result, bias)
    return builder.write(path, resources[0], resources[-1])


def graph_then_shader(path: Path, *code: object) -> Path:
    """Adds the bias, and multiplies by the push constant."""
    builder = Builder()
    source = builder.encoder.AddInputResource(TENSOR, FLOAT, SHAPE, [])
    middle = builder.encoder.AddIntermediateResource(TENSOR, FLOAT, SHAPE, [])
    result = builder.encoder.AddOutputResource(BUFFER, FLOAT, SHAPE, [])
    builder.graph(graph("%y = OpExtInst %T %tosa ADD %x %bias"), source, middle)
    builder.shader(code, middle, result)
    return builder.write(path, source, result)
