//! The few primitives that operations lower to, and that kernels are made from.
//!
//! A value is a tensor of at most 32 bits per element. Nodes only refer to earlier nodes.

mod arithmetic;
mod blends;
mod layout;
mod movement;
mod narrowing;
mod reduction;
mod tables;

use std::collections::HashMap;
use std::ops::Index;

use smallvec::SmallVec;
use softtensor_operators::{BlockSearch, Op, Product, Reducer, WindowReduction, WinogradTiling};
use softtensor_tensor::{Element, Isa, ReadSpan};

pub(crate) use self::arithmetic::MAX_PHASES;
pub(crate) use self::movement::{Region, inverse, whole};
use crate::error::{ensure_room, limit};
use crate::inspect::Purpose;
use crate::ir::{Buffer, BufferId, Dims, Sampling, Sweep, View};
use crate::{Inspection, MAX_EXPANDED_BYTES, MAX_PRIMITIVES, Operator, Result};

/// Some seconds of work, and enough to pack billions of weights.
const MAX_FOLDED_WORK: usize = 1 << 35;
/// A smaller constant costs little, whatever it holds.
const MIN_SCANNED_ELEMENTS: usize = 4096;
/// More than a node takes, with its share of the schedule.
const NODE_BYTES: usize = 2048;
/// How many nodes may be added between two looks at the free memory.
const NODES_PER_CHECK: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Primitive {
    /// An input, or constant data.
    Stored(View),
    Reshape,
    Permute(Dims),
    Slice(Region),
    Broadcast,
    /// From `[N, spatial axes, C]` to `[N, outputs, taps, C]`. All windows lie inside the input.
    Patches(Vec<Sweep>),
    /// The input, copied if need be so that runs of this length are adjacent, and so that it can be overread.
    Dense {
        run: usize,
        overread: bool,
    },
    /// Input `i` fills region `i`, and the regions cover the result. Phases are parts of one operation's result.
    Assemble {
        regions: Vec<Region>,
        are_phases: bool,
    },
    /// All inputs have the shape of the result.
    Map(Op),
    /// From `[rows, columns]` to `[rows, 1]`.
    ReduceRows(Reducer),
    /// Takes `[rows, columns]` and their totals, and computes again those that are not finite.
    Refold(Reducer),
    Pool(WindowReduction),
    Resize {
        samplings: [Sampling; 2],
        is_bilinear: bool,
    },
    /// Takes patches, packed weights and a bias. Bytes may also take a bias for each pixel.
    Conv {
        product: Product,
        window_axes: usize,
    },
    /// Takes an image, packed and transformed weights and a bias. Floats also take the weights before the transform.
    Winograd(Product, WinogradTiling),
    /// From real and imaginary parts to both, stacked along the first axis. It transforms the middle one of three axes.
    Fft {
        is_inverse: bool,
        /// Transforms the last axis instead, after scaling each row by a third input, and may keep fewer points.
        along_rows: bool,
    },
    /// From a template and an image to search, each `[planes, rows, phases, columns]`, to `[planes, layers, rows, columns]`.
    BlockMatch(Box<BlockSearch>),
    Gather,
    Scatter,
}

impl Primitive {
    /// Whether the result is only another way to look at the input.
    pub fn is_view(&self) -> bool {
        matches!(self, Self::Reshape | Self::Permute(_) | Self::Slice(_) | Self::Broadcast | Self::Patches(_))
    }

    /// Whether it has a kernel of its own, which a program may follow.
    pub fn is_producer(&self) -> bool {
        matches!(
            self,
            Self::Refold(_) | Self::Pool(_) | Self::Resize { .. } | Self::Conv { .. } | Self::Winograd(..)
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub primitive: Primitive,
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

/// The bits of the first element, if all have them. It stops soon after the first that differs.
fn repeated_bits(data: ReadSpan, element_size: usize) -> Option<i32> {
    const CHUNK: usize = 256;
    let first: [u8; CHUNK] = data.read(0)?;
    let last = data.len() - CHUNK;
    let mut starts = (0..last).step_by(CHUNK).chain([last]);
    let repeats = first[element_size..] == first[..CHUNK - element_size]
        && starts.all(|start| data.read(start) == Some(first));
    let mut bits = [0; 4];
    bits[..element_size].copy_from_slice(&first[..element_size]);
    repeats.then_some(i32::from_le_bytes(bits))
}

/// All that the contents of a constant depend on.
type ConstantKey = (Primitive, SmallVec<[Value; 3]>, Element, Dims);

/// A packed value to show to an observer.
pub(crate) struct Probe {
    pub value: Value,
    pub operator: Option<Operator>,
    pub purpose: Purpose,
}

/// A graph of primitives, with the methods that build it.
pub(crate) struct Primitives<'a> {
    pub isa: Isa,
    pub inspection: Inspection,
    pub nodes: Vec<Node>,
    pub buffers: Vec<Buffer<'a>>,
    pub outputs: Vec<(Value, View)>,
    pub probes: Vec<Probe>,
    /// The operator that is being lowered.
    pub operator: Option<Operator>,
    /// Equal constants are one node, so weights are packed once however often they are used.
    constants: HashMap<ConstantKey, Value>,
    /// The buffer that holds each repeated element.
    splats: HashMap<(Element, i32), BufferId>,
    /// The 16-bit type that holds each f32 constant exactly, if any does. A constant is searched once, however often it is used.
    exact_types: HashMap<Value, Option<Element>>,
    table_bytes: usize,
    /// The element operations that constant folding has taken on.
    folded_work: usize,
    /// How many nodes there is known to be memory for.
    nodes_with_room: usize,
}

impl Index<Value> for Primitives<'_> {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0]
    }
}

impl<'a> Primitives<'a> {
    pub fn new(isa: Isa, inspection: Inspection, buffers: Vec<Buffer<'a>>) -> Self {
        Self {
            isa,
            inspection,
            nodes: Vec::new(),
            buffers,
            outputs: Vec::new(),
            probes: Vec::new(),
            operator: None,
            constants: HashMap::new(),
            splats: HashMap::new(),
            exact_types: HashMap::new(),
            table_bytes: 0,
            folded_work: 0,
            nodes_with_room: NODES_PER_CHECK,
        }
    }

    /// Accounts for a table that the compiler is about to build, now or when it makes the kernels.
    pub fn reserve_table(&mut self, bytes: usize) -> Result<()> {
        self.table_bytes += bytes;
        limit!(
            self.table_bytes <= MAX_EXPANDED_BYTES,
            "the operators' tables take {} bytes or more, and the limit is {MAX_EXPANDED_BYTES}",
            self.table_bytes
        );
        // A table may be copied once before it is complete.
        ensure_room(2 * bytes)
    }

    /// Stops a graph that outgrows the limit, or the memory. Whatever adds nodes without bound calls this.
    pub fn check_growth(&mut self) -> Result<()> {
        limit!(
            self.nodes.len() <= MAX_PRIMITIVES,
            "the graph lowers to more than the limit of {MAX_PRIMITIVES} primitives"
        );
        if self.nodes.len() > self.nodes_with_room {
            self.nodes_with_room = self.nodes.len() + NODES_PER_CHECK;
            self.ensure_room_to_schedule()?;
        }
        Ok(())
    }

    pub fn ensure_room_to_schedule(&self) -> Result<()> {
        ensure_room(self.nodes.len() * NODE_BYTES + self.table_bytes)
    }

    /// Whether there is time to compute a node of constants at creation. If not, each dispatch does.
    fn affords_folding(&mut self, primitive: &Primitive, inputs: &[Value], dims: &[usize]) -> bool {
        let read = self[inputs[0]].elements();
        let written: usize = dims.iter().product();
        let work = match primitive {
            _ if primitive.is_view() => 0,
            Primitive::Conv { .. } => read.saturating_mul(dims[dims.len() - 1]),
            Primitive::Winograd(..) => written.saturating_mul(4 * self[inputs[0]].columns()),
            Primitive::Pool(pool) => written.saturating_mul(pool.windows[0].size * pool.windows[1].size),
            Primitive::BlockMatch(search) => {
                read.saturating_mul(search.order.len() * search.block[0] * search.block[1])
            }
            _ => read.max(written),
        };
        let affords = work <= MAX_FOLDED_WORK - self.folded_work;
        if affords {
            self.folded_work += work;
        }
        affords
    }

    pub fn push(
        &mut self,
        primitive: Primitive,
        inputs: &[Value],
        element: Element,
        dims: &[usize],
    ) -> Value {
        let reads_constants = match &primitive {
            Primitive::Stored(view) => self.buffers[view.buffer].data().is_some(),
            _ => inputs.iter().all(|&input| self[input].is_constant),
        };
        let value = Value(self.nodes.len());
        // Bounds of 0 and -0 compare equal, but clamp differently.
        if reads_constants && !matches!(primitive, Primitive::Map(Op::FloatClamp(..))) {
            let key = (primitive.clone(), inputs.into(), element, dims.into());
            let first = *self.constants.entry(key).or_insert(value);
            if first != value {
                return first;
            }
        }
        let is_constant =
            reads_constants && (inputs.is_empty() || self.affords_folding(&primitive, inputs, dims));
        let bits = if primitive.is_view() { self[inputs[0]].bits } else { 8 * element.size() as u32 };
        self.nodes.push(Node {
            primitive,
            inputs: inputs.into(),
            element,
            dims: dims.into(),
            is_constant,
            bits,
            operator: self.operator,
        });
        value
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

    pub fn own(&mut self, element: Element, dims: &[usize], bytes: Vec<u8>) -> View {
        View::packed(self.add_buffer(Buffer::owned(bytes)), element, dims)
    }

    pub fn stored(&mut self, view: View) -> Value {
        let element = view.element;
        let dims = view.dims.clone();
        self.push(Primitive::Stored(view), &[], element, &dims)
    }

    /// An input or a constant of the graph. Exporters write out whole tensors of zeros, for which one element will do.
    pub fn given(&mut self, view: View) -> Value {
        let is_packed = view.elements() >= MIN_SCANNED_ELEMENTS && view.is_dense_over(view.elements());
        let size = view.element.size();
        let data = self.buffers[view.buffer].data().filter(|_| is_packed);
        match data
            .and_then(|data| repeated_bits(data.clamped(view.offset as usize, view.elements() * size), size))
        {
            Some(bits) => self.splat(view.element, bits, &view.dims),
            None => self.stored(view),
        }
    }

    /// One element, given by its bits, throughout `dims`.
    pub fn splat(&mut self, element: Element, bits: i32, dims: &[usize]) -> Value {
        let buffer = *self.splats.entry((element, bits)).or_insert_with(|| {
            self.buffers.push(Buffer::owned(bits.to_le_bytes()[..element.size()].to_vec()));
            self.buffers.len() - 1
        });
        self.stored(View::packed(buffer, element, &Dims::from_elem(1, dims.len())).broadcast(dims))
    }

    /// A constant of 32-bit elements. One word may stand for all.
    pub fn words(&mut self, element: Element, dims: &[usize], words: &[i32]) -> Value {
        if words.iter().all(|&word| word == words[0]) {
            return self.splat(element, words[0], dims);
        }
        let view = self.own(element, dims, bytemuck::cast_slice(words).to_vec());
        self.stored(view)
    }

    /// The lane that all elements of a view hold, if it repeats one element of constant data.
    pub fn uniform_lane(&self, view: &View) -> Option<i32> {
        self.buffers[view.buffer].lanes(view).filter(|_| view.is_uniform())?.next()
    }

    /// The lane that a value repeats, if it is constant data that does.
    pub fn as_splat(&self, value: Value) -> Option<i32> {
        if let Primitive::Stored(view) = &self[value].primitive { self.uniform_lane(view) } else { None }
    }

    /// The elements of a value as lanes, if it is constant data.
    pub fn lanes(&self, value: Value) -> Option<impl Iterator<Item = i32>> {
        let Primitive::Stored(view) = &self[value].primitive else { return None };
        self.buffers[view.buffer].lanes(view)
    }

    pub fn probe(&mut self, value: Value, purpose: Purpose) {
        let value = self.packed(value);
        self.probes.push(Probe { value, operator: self.operator, purpose });
    }
}
