//! Watching a graph run.

use std::fmt;
use std::time::Instant;

use softtensor_spirv::spv::Tosa0010001Op;
use softtensor_tensor::TensorRef;

/// What a graph is compiled to report. Either choice costs speed and session memory, and changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Inspection {
    /// Report [`Event::Result`].
    pub results: bool,
    /// Report [`Event::Violation`].
    pub requirements: bool,
}

/// An operator of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator {
    /// Its position among the graph's operators, from 0.
    pub index: usize,
    /// Its SPIR-V result id.
    pub id: u32,
    pub kind: Tosa0010001Op,
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "operator {} ({:?}, %{})", self.index, self.kind, self.id)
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
