//! The primitives that TOSA operators lower to.
//!
//! A value is a tensor of at most 32 bits per element. Nodes only refer to earlier nodes.

mod arithmetic;
mod layout;
mod movement;
mod tables;

use std::ops::Index;

use smallvec::SmallVec;
use softtensor_operators::{
    BufferId, Dims, OVERREAD, Op, Product, Range, Reducer, Sampling, Squares, View, Window, decode,
};
use softtensor_tensor::{Element, Isa, Span};

pub(crate) use self::movement::{Region, inverse};
use crate::error::limit;
use crate::inspect::Purpose;
use crate::{Inspection, MAX_EXPANDED_BYTES, Operator, Result};

/// Some seconds of work, and enough to pack billions of weights.
const MAX_FOLDED_WORK: usize = 1 << 35;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(pub usize);

/// How the windows of a convolution lie along one axis of an input that needs no further padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Taps {
    pub count: usize,
    pub dilation: usize,
    pub stride: usize,
    pub outputs: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// An input, or constant data.
    Stored(View),
    Reshape,
    Permute(Dims),
    Slice(Region),
    Broadcast,
    /// From `[N, spatial axes, C]` to `[N, outputs, taps, C]`.
    Patches(Vec<Taps>),
    /// The input, copied if need be so that runs of this length are adjacent, and so that it can be overread.
    Dense {
        run: usize,
        overread: bool,
    },
    /// Input `i` fills region `i`. Regions cover the result, and overlap only where their values agree.
    /// Phases are the interleaved parts of one operator's result.
    Assemble {
        regions: Vec<Region>,
        are_phases: bool,
    },
    /// All inputs have the shape of the result.
    Map(Op),
    /// From `[rows, columns]` to `[rows, 1]`.
    ReduceRows(Reducer),
    Pool(Reducer, [Window; 2]),
    Resize([Sampling; 2], bool),
    /// Takes patches with this many window axes, packed weights and a bias.
    Conv(Product, usize),
    /// Takes an image, packed and transformed weights and a bias.
    Winograd(Product, Squares),
    /// From real and imaginary parts to both, stacked along the first axis. With whether it is the inverse.
    Fft(bool),
    Gather,
    Scatter,
}

impl Kind {
    /// Whether the result is only another way to look at the input.
    pub fn is_view(&self) -> bool {
        matches!(self, Self::Reshape | Self::Permute(_) | Self::Slice(_) | Self::Broadcast | Self::Patches(_))
    }

    /// Whether it has a kernel of its own, which a program may follow.
    pub fn is_source(&self) -> bool {
        matches!(self, Self::Pool(..) | Self::Resize(..) | Self::Conv(..) | Self::Winograd(..))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub inputs: SmallVec<[Value; 3]>,
    pub element: Element,
    pub dims: Dims,
    /// Whether it is known at creation.
    pub is_constant: bool,
    /// How many bits, with the sign, an integer is known to fit.
    pub bits: u32,
    pub operator: Option<Operator>,
}

impl Node {
    pub fn elements(&self) -> usize {
        self.dims.iter().product()
    }

    pub fn columns(&self) -> usize {
        self.dims.last().copied().unwrap_or(1)
    }
}

pub(crate) enum Buffer<'a> {
    Port(usize),
    /// The application's constant data.
    Borrowed(Span<'a>),
    /// Constant data, followed by [`OVERREAD`] spare bytes.
    Owned(Vec<u8>),
    Computed {
        size: usize,
        is_constant: bool,
    },
}

impl Buffer<'_> {
    /// The contents, if they are known before anything runs.
    pub fn data(&self) -> Option<Span<'_>> {
        match self {
            Self::Borrowed(span) => Some(*span),
            // SAFETY: the bytes live as long as `self`, and no kernel writes to a stored value.
            Self::Owned(bytes) => Some(unsafe { Span::from_raw(bytes.as_ptr().cast_mut(), bytes.len()) }),
            _ => None,
        }
    }

    /// The bytes that the driver sets aside if it holds this buffer.
    pub fn size(&self) -> usize {
        match self {
            Self::Port(_) => 0,
            Self::Borrowed(span) => span.len(),
            Self::Owned(bytes) => bytes.len() - OVERREAD,
            Self::Computed { size, .. } => *size,
        }
    }
}

/// A packed value to show to an observer.
pub(crate) struct Probe {
    pub value: Value,
    pub operator: Option<Operator>,
    pub purpose: Purpose,
}

pub(crate) struct Ir<'a> {
    pub isa: Isa,
    pub inspection: Inspection,
    pub nodes: Vec<Node>,
    pub buffers: Vec<Buffer<'a>>,
    pub outputs: Vec<(Value, View)>,
    pub probes: Vec<Probe>,
    /// The operator that is being lowered.
    pub operator: Option<Operator>,
    expanded_bytes: usize,
    /// The element operations that constant folding has taken on.
    folded_work: usize,
}

impl Index<Value> for Ir<'_> {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0]
    }
}

impl<'a> Ir<'a> {
    pub fn new(isa: Isa, inspection: Inspection) -> Self {
        Self {
            isa,
            inspection,
            nodes: vec![],
            buffers: vec![],
            outputs: vec![],
            probes: vec![],
            operator: None,
            expanded_bytes: 0,
            folded_work: 0,
        }
    }

    /// Accounts for constants or tables that the compiler is about to build.
    pub fn expand(&mut self, bytes: usize) -> Result<()> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        limit!(
            self.expanded_bytes <= MAX_EXPANDED_BYTES,
            "constants and tables expand to over {MAX_EXPANDED_BYTES} bytes"
        );
        Ok(())
    }

    /// Whether there is time to compute a node of constants at creation. If not, each dispatch does.
    fn affords_folding(&mut self, kind: &Kind, inputs: &[Value], dims: &[usize]) -> bool {
        let (read, written) = (self[inputs[0]].elements(), dims.iter().product::<usize>());
        let work = match kind {
            _ if kind.is_view() => 0,
            Kind::Conv(..) => read.saturating_mul(dims[dims.len() - 1]),
            Kind::Winograd(..) => written.saturating_mul(4 * self[inputs[0]].columns()),
            Kind::Pool(_, [down, across]) => written.saturating_mul(down.size * across.size),
            _ => read.max(written),
        };
        let affords = work <= MAX_FOLDED_WORK - self.folded_work;
        self.folded_work += if affords { work } else { 0 };
        affords
    }

    pub fn push(&mut self, kind: Kind, inputs: &[Value], element: Element, dims: &[usize]) -> Value {
        let is_constant = match &kind {
            Kind::Stored(view) => self.buffers[view.buffer].data().is_some(),
            _ => {
                inputs.iter().all(|&input| self[input].is_constant)
                    && self.affords_folding(&kind, inputs, dims)
            }
        };
        let bits = if kind.is_view() { self[inputs[0]].bits } else { 8 * element.size() as u32 };
        let (inputs, dims, operator) = (inputs.into(), dims.into(), self.operator);
        self.nodes.push(Node { kind, inputs, element, dims, is_constant, bits, operator });
        Value(self.nodes.len() - 1)
    }

    /// Notes that no element of `value` is larger than `magnitude`.
    pub fn bound(&mut self, value: Value, magnitude: u64) {
        let bits = &mut self.nodes[value.0].bits;
        *bits = (*bits).min(65 - magnitude.leading_zeros());
    }

    pub fn dims(&self, value: Value) -> Dims {
        self[value].dims.clone()
    }

    pub fn add_buffer(&mut self, buffer: Buffer<'a>) -> BufferId {
        self.buffers.push(buffer);
        self.buffers.len() - 1
    }

    pub fn own(&mut self, element: Element, dims: &[usize], mut bytes: Vec<u8>) -> View {
        bytes.reserve_exact(OVERREAD);
        bytes.extend([0; OVERREAD]);
        View::packed(self.add_buffer(Buffer::Owned(bytes)), element, dims)
    }

    pub fn stored(&mut self, view: View) -> Value {
        let (element, dims) = (view.element, view.dims.clone());
        self.push(Kind::Stored(view), &[], element, &dims)
    }

    /// One element, given by its bits, throughout `dims`.
    pub fn splat(&mut self, element: Element, bits: i32, dims: &[usize]) -> Value {
        let view = self.own(element, &vec![1; dims.len()], bits.to_le_bytes()[..element.size()].to_vec());
        self.stored(view.broadcast(dims))
    }

    /// A constant of 32-bit elements.
    pub fn words(&mut self, element: Element, dims: &[usize], words: &[i32]) -> Value {
        if words.iter().all(|&word| word == words[0]) {
            return self.splat(element, words[0], dims);
        }
        let view = self.own(element, dims, bytemuck::cast_slice(words).to_vec());
        self.stored(view)
    }

    /// Element `index` of a view of constant data, as a lane.
    pub fn lane(&self, view: &View, index: usize) -> Option<i32> {
        let mut bytes = [0; 8];
        let span =
            self.buffers[view.buffer].data()?.get(view.offset_of(index) as usize, view.element.size())?;
        span.copy_to(&mut bytes);
        Some(decode(view.element, u64::from_le_bytes(bytes)))
    }

    /// The elements of a value as lanes, if it is constant data.
    pub fn lanes(&self, value: Value) -> Option<impl Iterator<Item = i32>> {
        let Kind::Stored(view) = &self[value].kind else { return None };
        self[value].is_constant.then(|| (0..view.elements()).filter_map(|index| self.lane(view, index)))
    }

    pub fn probe(&mut self, value: Value, purpose: Purpose) {
        let value = self.dense(value, self[value].elements(), false);
        self.probes.push(Probe { value, operator: self.operator, purpose });
    }

    /// If requirements are inspected, reports `condition` wherever the boolean from `broken` is true.
    pub fn require(&mut self, condition: &'static str, broken: impl FnOnce(&mut Self) -> Value) {
        if self.inspection.requirements {
            let value = broken(self);
            self.probe(value, Purpose::Requirement(condition));
        }
    }
}

/// The region that is all of `dims`.
pub(crate) fn whole(dims: &[usize]) -> Region {
    dims.iter().map(|&dim| Range::new(0, dim)).collect()
}
