//! Watching a graph run.

use std::fmt;
use std::time::Instant;

use softtensor_operators::View;
use softtensor_tensor::{Element, Layout, MAX_RANK, Span, TensorRef};

use crate::Layer;

/// What a graph is compiled to report. Events cost speed and session memory. No choice changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Inspection {
    /// Report [`Event::Result`].
    pub results: bool,
    /// Report [`Event::Violation`].
    pub requirements: bool,
    /// Keep [`Graph::operators`](crate::Graph::operators). This costs a run nothing.
    pub operators: bool,
}

/// An operator of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator {
    /// Its position among the graph's operators, from 0.
    pub index: usize,
    /// Its SPIR-V result id.
    pub id: u32,
    /// Its name in its instruction set, such as `CONV2D`.
    pub name: &'static str,
}

impl Operator {
    pub(crate) fn in_layer(self, layer: Option<&Layer>) -> String {
        layer.map_or_else(|| self.to_string(), |layer| format!("{self} of {layer}"))
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "operator {} ({}, %{})", self.index, self.name, self.id)
    }
}

/// Something that happened during a run. Results and violations come in the order of their operators.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A kernel ran, doing work for these operators. There are none for a copy to an output.
    Step { operators: &'a [Operator], start: Instant, end: Instant },
    /// A packed result of an operator. Only the FFTs have a second `output`.
    Result { operator: Operator, output: usize, tensor: TensorRef<'a> },
    /// The data breaks one of TOSA's `REQUIRE` conditions, first at `position`.
    Violation { operator: Operator, condition: &'static str, position: &'a [usize] },
}

/// Why a value is shown to the observer.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    /// With whether its innermost axis is the two words of 48-bit integers.
    Result { output: usize, is_wide: bool },
    /// The value is true where the condition is broken.
    Requirement(&'static str),
}

/// Tells the observer about a packed view of `buffer`.
pub(crate) fn show(
    buffer: Span,
    view: &View,
    operator: Operator,
    purpose: Purpose,
    observer: &mut dyn FnMut(Event),
) {
    let span = buffer.clamped(view.offset as usize, view.elements() * view.element.size());
    match purpose {
        Purpose::Result { output, is_wide } => {
            let element = if is_wide { Element::I64 } else { view.element };
            let layout = Layout::packed(&view.dims[..view.dims.len() - usize::from(is_wide)], element.size());
            let tensor = layout.and_then(|layout| TensorRef::new(span, element, layout));
            observer(Event::Result { operator, output, tensor: tensor.expect("results are valid tensors") });
        }
        Purpose::Requirement(condition) => {
            let Some(mut index) = (0..span.len()).find(|&index| span.read(index) != Some(0u8)) else {
                return;
            };
            let position = &mut [0; MAX_RANK][..view.dims.len()];
            for (coordinate, dim) in position.iter_mut().zip(&view.dims).rev() {
                *coordinate = index % dim;
                index /= dim;
            }
            observer(Event::Violation { operator, condition, position });
        }
    }
}
