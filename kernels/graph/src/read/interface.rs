//! A graph's inputs and outputs, and the resources that the application describes for them.

use std::collections::{HashMap, HashSet};
use std::fmt;

use softtensor_spirv::spv::Decoration;
use softtensor_spirv::{Id, Module, Type};
use softtensor_tensor::{Element, Layout};

use super::types::{DeclaredType, check_size, is_compatible, view_as};
use crate::error::{ensure, invalid, limit};
use crate::ir::{Buffer, Dataflow, TensorId, TensorType, View};
use crate::{Error, MAX_PORTS, MAX_TENSOR_BYTES, Port, PortInfo, Result};

/// An input or an output, by its index among those.
#[derive(Clone, Copy)]
struct Position {
    index: usize,
    is_output: bool,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.is_output { "output" } else { "input" }, self.index)
    }
}

/// Where the layouts of the outputs come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outputs {
    Described,
    Inferred,
}

/// An entry of the interface.
#[derive(Clone, Copy)]
struct Variable {
    id: Id,
    /// A tensor type, or an array of one.
    ty: Id,
}

pub(super) struct Interface<'m, 'a> {
    module: &'m Module<'a>,
    inputs: Vec<Variable>,
    outputs: Vec<Variable>,
    /// There should be one description for each port.
    resources: HashMap<Port, Vec<(Element, Layout)>>,
    output_layouts: Outputs,
    written: HashSet<Port>,
    /// Whether an input or an output has been found to lack its shape.
    is_unshaped: bool,
    /// Whether an input has another size than the module declares, so that no declared shape can be relied on.
    pub is_resized: bool,
    pub warnings: Vec<Error>,
}

impl<'m, 'a> Interface<'m, 'a> {
    pub fn new(
        module: &'m Module<'a>,
        graph_type: Id,
        variables: &[Id],
        described: &[(Port, Element, Layout)],
        output_layouts: Outputs,
    ) -> Result<Self> {
        let Type::Graph { inputs, outputs } = module.ty(graph_type)? else {
            return Err(invalid!("the graph's type %{graph_type} must be an OpTypeGraphARM"));
        };
        let count = inputs.len() + outputs.len();
        ensure!(
            variables.len() == count,
            "the entry point lists {} variables, but must list {count} for the graph's inputs and outputs",
            variables.len()
        );
        let mut entries =
            variables.iter().zip(inputs.iter().chain(outputs)).map(|(&id, &ty)| Variable { id, ty });
        let mut resources = HashMap::<_, Vec<_>>::new();
        for &(port, element, layout) in described {
            resources.entry(port).or_default().push((element, layout));
        }
        Ok(Self {
            module,
            inputs: entries.by_ref().take(inputs.len()).collect(),
            outputs: entries.collect(),
            resources,
            output_layouts,
            written: HashSet::new(),
            is_unshaped: false,
            is_resized: false,
            warnings: Vec::new(),
        })
    }

    fn variable(&self, position: Position) -> Result<Variable> {
        let variables = if position.is_output { &self.outputs } else { &self.inputs };
        let missing = || invalid!("the graph has no {position}; the index must be below {}", variables.len());
        variables.get(position.index).copied().ok_or_else(missing)
    }

    /// The type of the tensors of an input that is an array.
    pub fn input_element_type(&self, index: usize) -> Result<Id> {
        let ty = self.variable(Position { index, is_output: false })?.ty;
        let element = self.module.ty(ty)?.constituent(0);
        element
            .ok_or_else(|| invalid!("input {index} is read as an array, but must be read as its type, %{ty}"))
    }

    /// The element type and the length of an output that is an array.
    pub fn output_array(&self, index: usize) -> Result<Option<(Id, u32)>> {
        match *self.module.ty(self.variable(Position { index, is_output: true })?.ty)? {
            Type::Array { element, length } => Ok(Some((element, length.try_into().unwrap_or(u32::MAX)))),
            Type::RuntimeArray { .. } => Err(Error::Unsupported(format!(
                "output {index} is an array of unknown length, so it must be set one element at a time"
            ))),
            _ => Ok(None),
        }
    }

    /// Adds an input, whose shape is that of its resource.
    pub fn input(
        &mut self,
        graph: &mut Dataflow,
        index: usize,
        element: u32,
        declared: &DeclaredType,
    ) -> Result<TensorId> {
        let position = Position { index, is_output: false };
        let info = self.describe(position, element, declared)?;
        let dims = info.layout.dims();
        let is_scalar = declared.rank == Some(0) && info.layout.elements() == 1;
        let ty = TensorType { element: declared.element, dims: if is_scalar { &[] } else { dims }.into() };
        let mismatch = || format!("{position} is {declared}, but {}", resource_text(&info));
        if !(declared.admits_rank(ty.rank()) && is_compatible(info.element, ty.element)) {
            return Err(Error::Resource(mismatch()));
        }
        if !declared.admits_shape(&ty.dims) {
            self.is_resized = true;
            self.warnings.push(Error::Resource(mismatch() + "; the graph runs at the size of its resources"));
        }
        check_size(&ty)?;
        let view = add_port(graph, info, &ty)?;
        Ok(graph.add_stored(view))
    }

    pub fn set_output(
        &mut self,
        graph: &mut Dataflow,
        index: usize,
        element: u32,
        tensor: TensorId,
    ) -> Result<()> {
        let position = Position { index, is_output: true };
        let ty = graph[tensor].ty.clone();
        let info = match self.output_layouts {
            Outputs::Described => self.describe(position, element, &ty)?,
            Outputs::Inferred => {
                // Vulkan has no tensors of rank 0.
                let dims = if ty.rank() == 0 { &[1] } else { &ty.dims[..] };
                let layout = Layout::packed(dims, ty.element.size())
                    .ok_or_else(|| invalid!("{position} is {ty}, which no tensor can be"))?;
                PortInfo { port: self.port(position, element)?, element: ty.element, layout, is_output: true }
            }
        };
        let port = info.port;
        ensure!(self.written.insert(port), "the graph sets {port} twice, but may set it only once");
        let fits_shape = info.layout.dims() == &ty.dims[..] || ty.rank() == 0 && info.layout.elements() == 1;
        if !(fits_shape && is_compatible(info.element, ty.element)) {
            let node = graph.nodes.iter().find(|node| node.results.contains(&tensor));
            let origin = node.and_then(|node| node.operator);
            let origin =
                origin.map(|operator| format!(", from {},", graph.names.place(operator))).unwrap_or_default();
            return Err(Error::Resource(format!("{position}{origin} is {ty}, but {}", resource_text(&info))));
        }
        let view = add_port(graph, info, &ty)?;
        graph.outputs.push((tensor, view));
        Ok(())
    }

    fn warn_if_unshaped(&mut self, position: Position) -> Result<()> {
        let ty = self.variable(position)?.ty;
        let tensor = self.module.ty(ty)?.constituent(0).unwrap_or(ty);
        if matches!(self.module.ty(tensor)?, Type::Tensor { shape: None, .. }) && !self.is_unshaped {
            self.is_unshaped = true;
            self.warnings.push(Error::UnshapedInterface(format!(
                "the type of {position} must have a shape; the graph takes its shapes from its resources"
            )));
        }
        Ok(())
    }

    fn port(&self, position: Position, element: u32) -> Result<Port> {
        let variable = self.variable(position)?;
        if let &Type::Array { length, .. } = self.module.ty(variable.ty)? {
            ensure!(
                u64::from(element) < length,
                "{position} has no element {element}; the index must be below {length}"
            );
        }
        let decoration = |kind| {
            let missing =
                || invalid!("{position} is %{}, which must have a {kind:?} decoration", variable.id);
            self.module.decoration_word(variable.id, kind).ok_or_else(missing)
        };
        Ok(Port {
            set: decoration(Decoration::DescriptorSet)?,
            binding: decoration(Decoration::Binding)?,
            element,
        })
    }

    /// The description of a port. That of element 0 serves the elements of an array that have none of their own.
    fn describe(&mut self, position: Position, element: u32, ty: &dyn fmt::Display) -> Result<PortInfo> {
        let port = self.port(position, element)?;
        self.warn_if_unshaped(position)?;
        let first = Port { element: 0, ..port };
        let descriptions = self.resources.get(&port).or(self.resources.get(&first));
        let Some(&[(element, layout), ref others @ ..]) = descriptions.map(Vec::as_slice) else {
            return Err(Error::Resource(format!(
                "no resource describes {position} at {first}; it must be given as {ty}"
            )));
        };
        if !others.is_empty() {
            let error =
                Error::Resource(format!("{port} is described {} times, but must be once", others.len() + 1));
            if others.iter().any(|&other| other != (element, layout)) {
                return Err(error);
            }
            self.warnings.push(error);
        }

        limit!(
            layout.size() <= MAX_TENSOR_BYTES,
            "the strides of {port} span {} bytes, and the limit is {MAX_TENSOR_BYTES}",
            layout.size()
        );
        Ok(PortInfo { port, element, layout, is_output: position.is_output })
    }
}

fn resource_text(PortInfo { port, element, layout, .. }: &PortInfo) -> String {
    format!("the resource at {port} is {element:?} {:?}", layout.dims())
}

fn add_port(graph: &mut Dataflow, info: PortInfo, ty: &TensorType) -> Result<View> {
    limit!(
        graph.ports.len() < MAX_PORTS,
        "the graph has more than the limit of {MAX_PORTS} inputs and outputs"
    );
    let buffer = graph.add_buffer(Buffer::Port(graph.ports.len()));
    graph.ports.push(info);
    Ok(view_as(buffer, &info.layout, ty))
}
