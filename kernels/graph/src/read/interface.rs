//! A graph's inputs and outputs, and the resources that the application describes for them.

use std::collections::{HashMap, HashSet};
use std::fmt;

use softtensor_spirv::spv::Decoration;
use softtensor_spirv::{Id, Module, Type};
use softtensor_tensor::{Element, Layout};

use super::types::{is_compatible, view_as};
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
    written: HashSet<Port>,
    pub warnings: Vec<Error>,
}

impl<'m, 'a> Interface<'m, 'a> {
    pub fn new(
        module: &'m Module<'a>,
        graph_type: Id,
        variables: &[Id],
        described: &[(Port, Element, Layout)],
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
            written: HashSet::new(),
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

    pub fn input(
        &mut self,
        graph: &mut Dataflow,
        index: usize,
        element: u32,
        ty: &TensorType,
    ) -> Result<TensorId> {
        let view = self.add_port(graph, Position { index, is_output: false }, element, ty)?;
        Ok(graph.add_stored(view))
    }

    pub fn set_output(
        &mut self,
        graph: &mut Dataflow,
        index: usize,
        element: u32,
        tensor: TensorId,
    ) -> Result<()> {
        let ty = graph[tensor].ty.clone();
        let view = self.add_port(graph, Position { index, is_output: true }, element, &ty)?;
        graph.outputs.push((tensor, view));
        Ok(())
    }

    fn add_port(
        &mut self,
        graph: &mut Dataflow,
        position: Position,
        element: u32,
        ty: &TensorType,
    ) -> Result<View> {
        let port = self.port(position, element)?;
        let is_output = position.is_output;
        ensure!(
            !is_output || self.written.insert(port),
            "the graph sets {port} twice, but may set it only once"
        );
        limit!(
            graph.ports.len() < MAX_PORTS,
            "the graph has more than the limit of {MAX_PORTS} inputs and outputs"
        );
        let (element, layout) = self.resource(position, port, ty)?;
        let buffer = graph.add_buffer(Buffer::Port(graph.ports.len()));
        graph.ports.push(PortInfo { port, element, layout, is_output });
        Ok(view_as(buffer, &layout, ty))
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
    fn resource(&mut self, position: Position, port: Port, ty: &TensorType) -> Result<(Element, Layout)> {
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

        let dims = layout.dims();
        let fits_shape = dims == &ty.dims[..] || ty.rank() == 0 && layout.elements() == 1;
        if !(fits_shape && is_compatible(element, ty.element)) {
            return Err(Error::Resource(format!(
                "{position} is {ty}, but the resource at {port} is {element:?} {dims:?}"
            )));
        }
        limit!(
            layout.size() <= MAX_TENSOR_BYTES,
            "the strides of {port} span {} bytes, and the limit is {MAX_TENSOR_BYTES}",
            layout.size()
        );
        Ok((element, layout))
    }
}
