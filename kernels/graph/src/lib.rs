//! The compiler and runtime for data graphs.
//!
//! `read` walks the SPIR-V graph, and has one of the `sets` check each operator and name its operation in `ir`.
//! `lower` expresses those in a few primitives, for one CPU. `schedule` fuses the primitives into kernels, and
//! gives their buffers addresses. Kernels that depend on constants alone run once, during compilation: that is all
//! there is to constant folding and weight packing.

mod arena;
mod error;
mod execute;
mod graph;
mod inspect;
mod ir;
mod layer;
mod lower;
mod outline;
mod read;
mod schedule;
mod sets;

pub use error::{Error, Result};
pub use graph::Graph;
pub use inspect::{Event, Inspection, Operator};
pub use layer::Layer;
pub use outline::{OperatorInfo, Origin, Outline};
pub use read::is_specializable;
use softtensor_spirv::Specialization;
pub use softtensor_tensor::MAX_RANK;
use softtensor_tensor::{Element, Isa, Layout, ReadTensor};

/// The largest tensor, in bytes.
pub const MAX_TENSOR_BYTES: usize = 1 << 38;
/// The largest stride, dilation, padding or window of a convolution or pooling.
pub const MAX_WINDOW: usize = 1 << 20;
/// The most products that a convolution or MATMUL may sum into one output.
pub const MAX_DOT_LENGTH: usize = 1 << 31;
/// How many bytes the constants in a module may expand to, and how many its operators' tables may take. One
/// repeated value counts once.
pub const MAX_EXPANDED_BYTES: usize = 1 << 32;
/// The most primitives that a graph may lower to. An operator takes about five.
pub const MAX_PRIMITIVES: usize = 1 << 23;
/// The most tensors that a graph may read and write.
pub const MAX_PORTS: usize = 1 << 16;

/// The descriptor through which a graph reaches a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Port {
    pub set: u32,
    pub binding: u32,
    /// The index in an array of descriptors.
    pub element: u32,
}

impl std::fmt::Display for Port {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "set {}, binding {}, element {}", self.set, self.binding, self.element)
    }
}

/// An input or output of a compiled graph, as the application declared it.
#[derive(Clone, Copy, Debug)]
pub struct PortInfo {
    pub port: Port,
    pub element: Element,
    pub layout: Layout,
    pub is_output: bool,
}

/// What to compile.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub words: &'a [u32],
    pub entry_point: &'a str,
    pub specialization: &'a Specialization,
    /// The data of each `OpGraphConstantARM`, by its id. It is read only during compilation.
    pub constants: &'a [(u32, ReadTensor<'a>)],
    /// The tensors that the application will bind.
    pub resources: &'a [(Port, Element, Layout)],
    pub isa: Isa,
}
