//! TOSA's tensors, of which the 48-bit ones are two values.

use std::fmt;

use softtensor_operators::{Dims, Op, Range, View};
use softtensor_tensor::Element;

use crate::ir::{Ir, Value, whole};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TensorType {
    pub element: Element,
    pub dims: Dims,
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.element, self.dims)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tensor {
    /// The elements, or their low words.
    pub value: Value,
    /// The high words of 48-bit integers.
    pub high: Option<Value>,
}

impl From<Value> for Tensor {
    fn from(value: Value) -> Self {
        Self { value, high: None }
    }
}

impl Tensor {
    /// The view itself, or views of its low and high words.
    pub fn word_views(view: View) -> Vec<View> {
        if view.element != Element::I64 {
            return vec![view];
        }
        [0, 4].map(|skip| View { offset: view.offset + skip, element: Element::I32, ..view.clone() }).into()
    }

    pub fn stored(ir: &mut Ir, view: View) -> Self {
        let words: Vec<_> = Self::word_views(view).into_iter().map(|view| ir.stored(view)).collect();
        Self { value: words[0], high: words.get(1).copied() }
    }

    pub fn words(self) -> impl Iterator<Item = Value> {
        [self.value].into_iter().chain(self.high)
    }

    pub fn ty(self, ir: &Ir) -> TensorType {
        let element = if self.high.is_some() { Element::I64 } else { ir[self.value].element };
        TensorType { element, dims: ir.dims(self.value) }
    }

    /// Rearranges each word alike.
    pub fn each(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self { value: change(self.value), high: self.high.map(change) }
    }

    /// One value, with the words of wide elements along a last axis.
    pub fn interleaved(self, ir: &mut Ir) -> Value {
        let Some(high) = self.high else { return self.value };
        let rank = ir[high].dims.len();
        let words = [self.value, high].map(|word| ir.unsqueeze(word, rank));
        ir.concat(&words, rank)
    }

    /// A 32-bit value times `2^shift`, as a wide tensor.
    pub fn shifted(ir: &mut Ir, value: Value, shift: i32) -> Self {
        let high = ir.map_with(Op::ShiftRight, value, (32 - shift).min(31), Element::I32);
        Self { value: ir.map_with(Op::ShiftLeft, value, shift, Element::I32), high: Some(high) }
    }

    /// The sum of two wide tensors.
    pub fn plus(self, ir: &mut Ir, other: Self) -> Self {
        let value = ir.add(self.value, other.value);
        let carry = ir.map(Op::Below, &[value, other.value], Element::I32);
        Self {
            value,
            high: Some(self.high.into_iter().chain(other.high).fold(carry, |sum, high| ir.add(sum, high))),
        }
    }

    /// Interleaved or adjoining parts as one tensor.
    pub fn from_phases(ir: &mut Ir, phases: &[(Self, [Range; 2])], dims: &[usize]) -> Self {
        let mut assemble = |word: usize| {
            let piece = |(tensor, ranges): &(Self, [Range; 2])| {
                let mut region = whole(dims);
                region[1..3].copy_from_slice(ranges);
                Some((tensor.words().nth(word)?, region))
            };
            phases.iter().map(piece).collect::<Option<_>>().map(|pieces| ir.assemble(pieces, dims, true))
        };
        Self { value: assemble(0).expect("every tensor has a first word"), high: assemble(1) }
    }
}

/// An int16 value as `256 * high + low + 128`, in two int8 values.
pub(crate) fn split_bytes(ir: &mut Ir, value: Value) -> [Value; 2] {
    let flipped = ir.map_with(Op::Xor, value, 0x80, Element::I32);
    [ir.narrow(flipped, Element::I8), ir.map_with(Op::ShiftRight, value, 8, Element::I8)]
}
