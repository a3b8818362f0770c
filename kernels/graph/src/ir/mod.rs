//! A graph as typed tensors and checked operations, which name neither an instruction set nor a CPU.

mod names;
mod operation;

use std::fmt;
use std::ops::Index;

use smallvec::SmallVec;
pub(crate) use softtensor_operators::{BufferId, Dims, NanMode, Range, Sampling, View, Window};
use softtensor_operators::{OVERREAD, decode};
use softtensor_tensor::{Element, ReadSpan};

pub(crate) use self::names::Names;
pub(crate) use self::operation::*;
use crate::{Operator, PortInfo};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TensorType {
    pub element: Element,
    pub dims: Dims,
}

impl TensorType {
    pub fn rank(&self) -> usize {
        self.dims.len()
    }

    pub fn elements(&self) -> usize {
        self.dims.iter().product()
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.element, self.dims)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TensorId(pub usize);

pub(crate) struct Tensor {
    pub ty: TensorType,
    /// Where an input or a constant lies. The result of a node has no place yet.
    pub storage: Option<View>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub operation: Operation,
    pub inputs: SmallVec<[TensorId; 3]>,
    pub results: SmallVec<[TensorId; 2]>,
    /// The instruction that it stands for, if that is an operator.
    pub operator: Option<Operator>,
}

/// Memory that views point into.
pub(crate) enum Buffer<'a> {
    /// The tensor that is bound to this entry of [`Dataflow::ports`].
    Port(usize),
    /// The application's constant data.
    Borrowed(ReadSpan<'a>),
    /// Constant data, followed by [`OVERREAD`] spare bytes.
    Owned(Vec<u8>),
    /// Only the scheduler adds these.
    Computed { size: usize, is_constant: bool },
}

impl Buffer<'_> {
    /// An empty vector that takes `len` bytes and then becomes an [`owned`](Self::owned) buffer without growing.
    pub fn try_reserve(len: usize) -> crate::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len + OVERREAD).map_err(|_| crate::Error::OutOfMemory(len))?;
        Ok(bytes)
    }

    pub fn owned(mut bytes: Vec<u8>) -> Self {
        bytes.reserve_exact(OVERREAD);
        bytes.extend([0; OVERREAD]);
        Self::Owned(bytes)
    }

    /// The contents, if they are known before anything runs.
    pub fn data(&self) -> Option<ReadSpan<'_>> {
        match self {
            Self::Borrowed(span) => Some(*span),
            Self::Owned(bytes) => Some(ReadSpan::from_slice(bytes)),
            Self::Port(_) | Self::Computed { .. } => None,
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

    /// The elements of a view of constant data, as lanes: integers sign-extended, and floats as the bits of an f32.
    pub fn lanes<'s>(&'s self, view: &'s View) -> Option<impl Iterator<Item = i32> + 's> {
        let data = self.data()?;
        Some((0..view.elements()).map(move |index| {
            let offset = view.offset_of(index) as usize;
            let bits = match view.element.size() {
                1 => data.read::<u8>(offset).map(u64::from),
                2 => data.read::<u16>(offset).map(u64::from),
                _ => data.read::<u32>(offset).map(u64::from),
            };
            decode(view.element, bits.expect("a view lies inside its buffer"))
        }))
    }
}

/// A whole graph. Each node comes after those that give its inputs.
#[derive(Default)]
pub(crate) struct Dataflow<'a> {
    pub tensors: Vec<Tensor>,
    pub nodes: Vec<Node>,
    pub buffers: Vec<Buffer<'a>>,
    pub ports: Vec<PortInfo>,
    /// Each with the view of its port.
    pub outputs: Vec<(TensorId, View)>,
    pub names: Names,
}

impl Index<TensorId> for Dataflow<'_> {
    type Output = Tensor;

    fn index(&self, id: TensorId) -> &Tensor {
        &self.tensors[id.0]
    }
}

impl<'a> Dataflow<'a> {
    pub fn add_buffer(&mut self, buffer: Buffer<'a>) -> BufferId {
        self.buffers.push(buffer);
        self.buffers.len() - 1
    }

    fn add_tensor(&mut self, ty: TensorType, storage: Option<View>) -> TensorId {
        self.tensors.push(Tensor { ty, storage });
        TensorId(self.tensors.len() - 1)
    }

    /// Adds an input or a constant.
    pub fn add_stored(&mut self, view: View) -> TensorId {
        self.add_tensor(TensorType { element: view.element, dims: view.dims.clone() }, Some(view))
    }

    /// Adds a node, and returns its results.
    pub fn add_node(
        &mut self,
        operator: Option<Operator>,
        operation: Operation,
        inputs: &[TensorId],
        results: impl IntoIterator<Item = TensorType>,
    ) -> SmallVec<[TensorId; 2]> {
        let results: SmallVec<_> = results.into_iter().map(|ty| self.add_tensor(ty, None)).collect();
        self.nodes.push(Node { operation, inputs: inputs.into(), results: results.clone(), operator });
        results
    }

    /// The [lanes](Buffer::lanes) of a constant.
    pub fn lanes(&self, id: TensorId) -> Option<impl Iterator<Item = i32>> {
        let view = self[id].storage.as_ref()?;
        self.buffers[view.buffer].lanes(view)
    }
}

/// The least and greatest value of a signed integer type.
pub(crate) fn integer_range(element: Element) -> (i32, i32) {
    let spare = 32 - 8 * element.size();
    (i32::MIN >> spare, i32::MAX >> spare)
}

/// The greatest value of an integer type of 8 or 16 bits, read without its sign.
pub(crate) fn unsigned_max(element: Element) -> i32 {
    (1 << (8 * element.size())) - 1
}
