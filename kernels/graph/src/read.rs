//! From a SPIR-V graph to primitives: its interface, its constants and the order of its operators.

use std::collections::{HashMap, HashSet};

use softtensor_operators::{Dims, View};
use softtensor_spirv::spv::{Decoration, Op, Tosa0010001Op};
use softtensor_spirv::{FloatKind, Id, Instruction, Module, Type, Value as Literal};
use softtensor_tensor::{Element, Layout, MAX_RANK, TensorRef};

use crate::error::{ensure, invalid, limit};
use crate::inspect::Purpose;
use crate::ir::{Buffer, Ir};
use crate::tosa::{self, Operand, Tensor, TensorType};
use crate::{Error, Inspection, MAX_PRIMITIVES, MAX_TENSOR_BYTES, Operator, Port, PortInfo, Request, Result};

const INSTRUCTION_SET: &str = "TOSA.001000.1";

struct Reader<'a, 'm> {
    module: &'m Module<'a>,
    constants: HashMap<u32, TensorRef<'a>>,
    resources: HashMap<Port, (Element, Layout)>,
    ir: Ir<'a>,
    ports: Vec<PortInfo>,
    written: HashSet<Port>,
    /// What each id holds: one tensor, or the members of a structure.
    results: HashMap<Id, Vec<Tensor>>,
    operators: usize,
}

pub(crate) fn read<'a>(request: &Request<'a>, inspection: Inspection) -> Result<(Ir<'a>, Vec<PortInfo>)> {
    let module = Module::parse(request.words, request.specialization)?;
    let entry = module.graph_entry_points.iter().find(|entry| entry.name == request.entry_point);
    let entry = entry.ok_or_else(|| {
        let names: Vec<_> = module.graph_entry_points.iter().map(|entry| &entry.name).collect();
        invalid!("there is no graph entry point {:?}; the module has {names:?}", request.entry_point)
    })?;
    let body = module.graph(entry.graph)?;
    let Type::Graph { inputs, outputs } = module.ty(body.ty)? else {
        return Err(invalid!("graph %{} does not have a graph type", entry.graph));
    };
    let (listed, typed) = (entry.interface.len(), inputs.len() + outputs.len());
    ensure!(listed == typed, "the entry point lists {listed} variables for {typed} inputs and outputs");
    let (input_variables, output_variables) = entry.interface.split_at(inputs.len());
    let mut reader = Reader {
        module: &module,
        constants: request.constants.iter().copied().collect(),
        resources: request
            .resources
            .iter()
            .map(|&(port, element, layout)| (port, (element, layout)))
            .collect(),
        ir: Ir::new(request.isa, inspection),
        ports: Vec::new(),
        written: HashSet::new(),
        results: HashMap::new(),
        operators: 0,
    };
    for instruction in &body.instructions {
        match instruction.op {
            Op::GraphInputARM => reader.input(instruction, input_variables)?,
            Op::GraphSetOutputARM => reader.output(instruction, output_variables)?,
            Op::ExtInst => reader.operator(instruction)?,
            Op::CompositeExtract => reader.extract(instruction)?,
            _ => return Err(invalid!("{instruction} is not allowed in a graph")),
        }
        limit!(
            reader.ir.nodes.len() <= MAX_PRIMITIVES,
            "the graph lowers to over {MAX_PRIMITIVES} primitives"
        );
    }
    ensure!(!reader.written.is_empty(), "the graph sets no output");
    Ok((reader.ir, reader.ports))
}

impl<'a> Reader<'a, '_> {
    fn element(&self, ty: Id) -> Result<Element> {
        Ok(match self.module.ty(ty)? {
            Type::Bool => Element::Bool,
            Type::Int { width: 8, .. } => Element::I8,
            Type::Int { width: 16, .. } => Element::I16,
            Type::Int { width: 32, .. } => Element::I32,
            Type::Int { width: 64, .. } => Element::I64,
            Type::Float(FloatKind::F8E4M3) => Element::F8E4M3,
            Type::Float(FloatKind::F8E5M2) => Element::F8E5M2,
            Type::Float(FloatKind::F16) => Element::F16,
            Type::Float(FloatKind::BF16) => Element::Bf16,
            Type::Float(FloatKind::F32) => Element::F32,
            other => return Err(invalid!("TOSA has no element type {other:?}")),
        })
    }

    /// The type of a tensor, or of a scalar or array that an attribute uses.
    fn tensor_type(&self, ty: Id) -> Result<TensorType> {
        let (element, shape) = self.module.element_and_shape(ty)?;
        let element = self.element(element)?;
        limit!(shape.len() <= MAX_RANK, "type %{ty} has rank {}, and the limit is {MAX_RANK}", shape.len());
        ensure!(!shape.contains(&0), "type %{ty} has the empty shape {shape:?}");
        let bytes = shape.iter().fold(element.size() as u64, |bytes, &dim| bytes.saturating_mul(dim));
        limit!(bytes <= MAX_TENSOR_BYTES as u64, "{element:?} {shape:?} has over {MAX_TENSOR_BYTES} bytes");
        Ok(TensorType { element, dims: shape.iter().map(|&dim| dim as usize).collect() })
    }

    /// The tensor of the variable that `indices` select.
    fn port(&mut self, variables: &[Id], indices: &[Id], ty: &TensorType, is_output: bool) -> Result<View> {
        let role = if is_output { "output" } else { "input" };
        let index =
            self.module.integer(*indices.first().ok_or_else(|| invalid!("a graph {role} has no index"))?)?;
        let &variable =
            variables.get(index as usize).ok_or_else(|| invalid!("the graph has no {role} {index}"))?;
        let decoration = |kind| {
            self.module
                .decoration_word(variable, kind)
                .ok_or_else(|| invalid!("{role} {index} has no {kind:?}"))
        };
        let element = indices.get(1).map_or(Ok(0), |&id| self.module.integer(id))? as u32;
        let port = Port {
            set: decoration(Decoration::DescriptorSet)?,
            binding: decoration(Decoration::Binding)?,
            element,
        };
        ensure!(!is_output || self.written.insert(port), "the graph sets {port} twice");
        let &(element, layout) = self
            .resources
            .get(&port)
            .ok_or_else(|| invalid!("no resource describes {role} {index} at {port}"))?;
        ensure!(
            holds(element, ty.element)
                && (layout.dims() == &ty.dims[..] || ty.dims.is_empty() && layout.elements() == 1),
            "{role} {index} is {ty}, but the resource at {port} is {element:?} {:?}",
            layout.dims()
        );
        limit!(layout.size() <= MAX_TENSOR_BYTES, "the strides of {port} span over {MAX_TENSOR_BYTES} bytes");
        self.ports.push(PortInfo { port, element, layout, is_output });
        Ok(self.view(Buffer::Port(self.ports.len() - 1), &layout, ty).expect("the shapes are equal"))
    }

    fn view(&mut self, buffer: Buffer<'a>, layout: &Layout, ty: &TensorType) -> Option<View> {
        let strides = layout.strides().iter().map(|&stride| stride as isize).collect();
        let buffer = self.ir.add_buffer(buffer);
        View { buffer, offset: 0, element: ty.element, dims: layout.dims().into(), strides }
            .reshaped(&ty.dims)
    }

    fn define(&mut self, id: Id, tensors: Vec<Tensor>) -> Result<()> {
        ensure!(self.results.insert(id, tensors).is_none(), "%{id} is defined twice");
        Ok(())
    }

    fn input(&mut self, instruction: &Instruction, variables: &[Id]) -> Result<()> {
        let [ty, id] = instruction.words()?;
        let view = self.port(variables, instruction.rest(2), &self.tensor_type(ty)?, false)?;
        let tensor = Tensor::stored(&mut self.ir, view);
        self.define(id, vec![tensor])
    }

    fn output(&mut self, instruction: &Instruction, variables: &[Id]) -> Result<()> {
        let tensor = self.tensor(instruction.word(0)?)?;
        let view = self.port(variables, instruction.rest(1), &tensor.ty(&self.ir), true)?;
        self.ir.outputs.extend(tensor.words().zip(Tensor::word_views(view)));
        Ok(())
    }

    fn extract(&mut self, instruction: &Instruction) -> Result<()> {
        let [_, id, composite, member] = instruction.words()?;
        let members = self.results.get(&composite).filter(|members| members.len() > 1);
        let tensor = members.and_then(|members| members.get(member as usize));
        self.define(id, vec![*tensor.ok_or_else(|| invalid!("%{composite} has no member {member}"))?])
    }

    fn operator(&mut self, instruction: &Instruction) -> Result<()> {
        let [ty, id, set, number] = instruction.words()?;
        let set = self.module.import(set)?;
        if set.starts_with("NonSemantic.") {
            return Ok(());
        }
        limit!(set == INSTRUCTION_SET, "the instruction set {set:?} is not {INSTRUCTION_SET}");
        let kind =
            Tosa0010001Op::from_u32(number).ok_or_else(|| invalid!("TOSA has no operator {number}"))?;
        let operator = Operator { index: self.operators, id, kind };
        self.operators += 1;
        self.ir.operator = Some(operator);
        let mut read = || -> Result<_> {
            let types = match self.module.ty(ty)? {
                Type::Struct { members } => members.iter().map(|&member| self.tensor_type(member)).collect(),
                _ => self.tensor_type(ty).map(|ty| vec![ty]),
            };
            Ok((types?, instruction.rest(4).iter().map(|&id| self.operand(id)).collect::<Result<Vec<_>>>()?))
        };
        let (types, operands) = read().map_err(|error| error.within(operator))?;
        let tensors = tosa::lower(&mut self.ir, operator, &operands, &types)?;
        if self.ir.inspection.results {
            for (output, tensor) in tensors.iter().enumerate() {
                let value = tensor.interleaved(&mut self.ir);
                self.ir.probe(value, Purpose::Result { output, is_wide: tensor.high.is_some() });
            }
        }
        self.ir.operator = None;
        self.define(id, tensors)
    }

    fn operand(&mut self, id: Id) -> Result<Operand> {
        if self.module.is_constant(id) {
            let constant = self.module.constant(id)?;
            if self.module.ty(constant.ty)?.scalar_width().is_some() {
                return Ok(Operand::Scalar(self.element(constant.ty)?, constant.value.scalar().unwrap_or(0)));
            }
        }
        self.tensor(id).map(Operand::Tensor)
    }

    fn tensor(&mut self, id: Id) -> Result<Tensor> {
        match self.results.get(&id).map(Vec::as_slice) {
            Some(&[tensor]) => return Ok(tensor),
            Some(_) => return Err(invalid!("%{id} is a structure, not a tensor")),
            None => {}
        }
        let view =
            if self.module.is_constant(id) { self.inline_constant(id)? } else { self.graph_constant(id)? };
        let tensor = Tensor::stored(&mut self.ir, view);
        self.results.insert(id, vec![tensor]);
        Ok(tensor)
    }

    fn graph_constant(&mut self, id: Id) -> Result<View> {
        let constant =
            self.module.graph_constant(id).map_err(|_| invalid!("%{id} is no tensor defined so far"))?;
        let (ty, number) = (self.tensor_type(constant.ty)?, constant.constant_id);
        let data = *self
            .constants
            .get(&number)
            .ok_or_else(|| invalid!("graph constant {number} was not supplied"))?;
        let (element, layout) = (data.element(), data.layout());
        let fits = element.size() == ty.element.size() && layout.elements() == ty.dims.iter().product();
        let view = fits.then(|| self.view(Buffer::Borrowed(data.span()), layout, &ty)).flatten();
        view.ok_or_else(|| {
            invalid!("graph constant {number} is {ty}, but its data is {element:?} {:?}", layout.dims())
        })
    }

    /// Leading axes that only repeat become strides of zero.
    fn inline_constant(&mut self, id: Id) -> Result<View> {
        let constant = self.module.constant(id)?;
        let ty = self.tensor_type(constant.ty)?;
        let (mut literal, mut dims) = (&constant.value, ty.dims.clone());
        let mut repeated = 0;
        // Arm's converter replicates a scalar straight into a tensor of any rank.
        while repeated < dims.len() && !matches!(literal, Literal::Composite(_)) {
            literal = literal.constituent(0).unwrap_or(literal);
            dims[repeated] = 1;
            repeated += 1;
        }
        let size = ty.element.size();
        let length = dims.iter().product::<usize>() * size;
        self.ir.expand(length)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length).map_err(|_| Error::OutOfMemory(length))?;
        let shape: Vec<_> = dims[repeated..].iter().map(|&dim| dim as u64).collect();
        literal.for_each_scalar(&shape, &mut |bits| bytes.extend(&bits.to_le_bytes()[..size]))?;
        let whole: Dims = ty.dims;
        Ok(self.ir.own(ty.element, &dims, bytes).broadcast(&whole))
    }
}

/// Whether a tensor of the `declared` type can stand for a graph's. Operators decide what is signed.
fn holds(declared: Element, wanted: Element) -> bool {
    declared == wanted || declared.is_integer() && wanted.is_integer() && declared.size() == wanted.size()
}
