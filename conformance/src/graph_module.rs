//! Writes a graph as SPIR-V assembly.

use std::collections::HashMap;
use std::fmt::{Display, Write};

use crate::*;

/// The name of a SPIR-V result.
pub type Value = String;

/// One graph, named "main". Its inputs and outputs take bindings in the order of their declaration.
#[derive(Default)]
pub struct GraphModule {
    decorations: String,
    globals: String,
    known: HashMap<String, Value>,
    body: String,
    results: usize,
    inputs: Vec<(Value, Value)>,
    outputs: Vec<(Value, Value, Value)>,
    specialization_constants: usize,
    /// Leaves the shapes out of the types of inputs, outputs, graph constants and results.
    is_unshaped: bool,
    pub resources: Vec<Desc>,
    /// Each graph constant's description and bytes, by id.
    pub constants: Vec<(Desc, Vec<u8>)>,
}

impl GraphModule {
    pub fn unshaped() -> Self {
        Self { is_unshaped: true, ..Self::default() }
    }

    fn fresh(&mut self) -> Value {
        self.results += 1;
        format!("%v{}", self.results)
    }

    fn declare(&mut self, definition: &str) -> Value {
        let name = self.fresh();
        writeln!(self.globals, "{name} = {definition}").unwrap();
        name
    }

    /// A type or constant, declared once.
    fn global(&mut self, definition: String) -> Value {
        if !self.known.contains_key(&definition) {
            let name = self.declare(&definition);
            self.known.insert(definition.clone(), name);
        }
        self.known[&definition].clone()
    }

    fn element_type(&mut self, format: Format) -> Value {
        let bits = 8 * Desc::linear(format, &[]).element_size();
        self.global(match format {
            Format::R8_BOOL_ARM => "OpTypeBool".into(),
            Format::R16_SFLOAT | Format::R32_SFLOAT => format!("OpTypeFloat {bits}"),
            _ => format!("OpTypeInt {bits} 0"),
        })
    }

    pub fn scalar(&mut self, format: Format, value: impl Display) -> Value {
        let ty = self.element_type(format);
        self.global(format!("OpConstant {ty} {value}"))
    }

    pub fn uint(&mut self, value: impl Display) -> Value {
        self.scalar(Format::R32_UINT, value)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        let ty = self.element_type(Format::R8_BOOL_ARM);
        self.global(format!("OpConstant{} {ty}", if value { "True" } else { "False" }))
    }

    /// A boolean that defaults to false. Specialisation ids count up from 0.
    pub fn specialized_boolean(&mut self) -> Value {
        let ty = self.element_type(Format::R8_BOOL_ARM);
        let name = self.declare(&format!("OpSpecConstantFalse {ty}"));
        writeln!(self.decorations, "OpDecorate {name} SpecId {}", self.specialization_constants).unwrap();
        self.specialization_constants += 1;
        name
    }

    fn tensor_type(&mut self, format: Format, shape: &[i64]) -> Value {
        let element = self.element_type(format);
        let uint = self.element_type(Format::R32_UINT);
        let rank = self.uint(shape.len());
        let array = self.global(format!("OpTypeArray {uint} {rank}"));
        let extents: Vec<_> = shape.iter().map(|extent| self.uint(extent)).collect();
        let shape = self.global(format!("OpConstantComposite {array} {}", extents.join(" ")));
        self.global(format!("OpTypeTensorARM {element} {rank} {shape}"))
    }

    fn value_type(&mut self, desc: &Desc) -> Value {
        if !self.is_unshaped {
            return self.tensor_type(desc.format, &desc.shape);
        }
        let element = self.element_type(desc.format);
        let rank = self.uint(desc.shape.len());
        self.global(format!("OpTypeTensorARM {element} {rank}"))
    }

    /// An inline constant of rank 1. Integers are written unsigned.
    pub fn list(&mut self, format: Format, values: &[impl Display]) -> Value {
        let ty = self.tensor_type(format, &[values.len() as i64]);
        let values: Vec<_> = values.iter().map(|value| self.scalar(format, value)).collect();
        self.global(format!("OpConstantComposite {ty} {}", values.join(" ")))
    }

    /// A constant whose bytes, laid out as `desc` says, are given at pipeline creation.
    pub fn constant<T: bytemuck::Pod>(&mut self, desc: &Desc, data: &[T]) -> Value {
        let ty = self.value_type(desc);
        let name = self.declare(&format!("OpGraphConstantARM {ty} {}", self.constants.len()));
        let desc = desc.clone().usage(vk::TensorUsageFlagsARM::DATA_GRAPH);
        self.constants.push((desc, bytemuck::cast_slice(data).to_vec()));
        name
    }

    fn resource(&mut self, desc: &Desc) -> (Value, Value) {
        let ty = self.value_type(desc);
        let pointer = self.global(format!("OpTypePointer UniformConstant {ty}"));
        let variable = self.declare(&format!("OpVariable {pointer} UniformConstant"));
        writeln!(self.decorations, "OpDecorate {variable} DescriptorSet 0").unwrap();
        writeln!(self.decorations, "OpDecorate {variable} Binding {}", self.resources.len()).unwrap();
        self.resources.push(desc.clone().also(vk::TensorUsageFlagsARM::DATA_GRAPH));
        (ty, variable)
    }

    /// Inputs come before operators.
    pub fn input(&mut self, desc: &Desc) -> Value {
        let (ty, variable) = self.resource(desc);
        let index = self.uint(self.inputs.len());
        let name = self.fresh();
        writeln!(self.body, "{name} = OpGraphInputARM {ty} {index}").unwrap();
        self.inputs.push((ty, variable));
        name
    }

    /// An operator whose result has the format and shape of `result`. Attributes precede inputs.
    pub fn op(&mut self, operator: &str, result: &Desc, operands: &[&str]) -> Value {
        let ty = self.value_type(result);
        let name = self.fresh();
        writeln!(self.body, "{name} = OpExtInst {ty} %tosa {operator} {}", operands.join(" ")).unwrap();
        name
    }

    /// The same for an operator of the motion engine, which may have several results.
    pub fn motion_op(&mut self, operator: &str, results: &[Desc], operands: &[Value]) -> Vec<Value> {
        let types: Vec<_> = results.iter().map(|desc| self.value_type(desc)).collect();
        let ty = match &types[..] {
            [only] => only.clone(),
            _ => self.global(format!("OpTypeStruct {}", types.join(" "))),
        };
        let name = self.fresh();
        writeln!(self.body, "{name} = OpExtInst {ty} %motion {operator} {}", operands.join(" ")).unwrap();
        if types.len() == 1 {
            return vec![name];
        }
        let member = |(index, ty)| {
            let member = self.fresh();
            writeln!(self.body, "{member} = OpCompositeExtract {ty} {name} {index}").unwrap();
            member
        };
        types.iter().enumerate().map(member).collect()
    }

    pub fn output(&mut self, desc: &Desc, value: &str) {
        let (ty, variable) = self.resource(desc);
        let index = self.uint(self.outputs.len());
        self.outputs.push((ty, variable, format!("OpGraphSetOutputARM {value} {index}\n")));
    }

    pub fn spirv(&self) -> Vec<u32> {
        let interface =
            self.inputs.iter().map(|(ty, v)| (ty, v)).chain(self.outputs.iter().map(|(ty, v, _)| (ty, v)));
        let (types, variables): (String, String) =
            interface.map(|(ty, v)| (format!(" {ty}"), format!(" {v}"))).unzip();
        let capabilities =
            ["Shader", "Int8", "Int16", "Int64", "Float16", "TensorsARM", "GraphARM", "VulkanMemoryModel"];
        let capabilities = capabilities.map(|name| format!("OpCapability {name}\n")).concat();
        let set_outputs: String = self.outputs.iter().map(|(.., line)| line.as_str()).collect();
        let Self { decorations, globals, body, .. } = self;
        let input_count = self.inputs.len();
        let sets = [("%tosa", "TOSA.001000.1"), ("%motion", "Arm.MotionEngine.100")];
        let used = sets.into_iter().filter(|(id, _)| body.contains(id));
        let imports: String = used.map(|(id, name)| format!("{id} = OpExtInstImport {name:?}\n")).collect();
        assemble(&format!(
            r#"{capabilities}
            OpExtension "SPV_ARM_tensors"
            OpExtension "SPV_ARM_graph"
            {imports}
            OpMemoryModel Logical Vulkan
            {decorations}{globals}
            %type = OpTypeGraphARM {input_count}{types}
            OpGraphEntryPointARM %graph "main"{variables}
            %graph = OpGraphARM %type
            {body}{set_outputs}
            OpGraphEndARM"#
        ))
    }
}
