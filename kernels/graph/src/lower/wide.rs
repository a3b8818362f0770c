//! Tensors as values. One of 48-bit integers takes two.

use softtensor_operators::Op;
use softtensor_tensor::Element;

use super::primitives::{Primitive, Primitives, Region, Value};
use crate::ir::{TensorType, View};

#[derive(Clone, Copy, Debug)]
pub(super) struct LoweredTensor {
    /// The elements, or their low words.
    pub value: Value,
    /// The high words of 48-bit integers.
    pub high: Option<Value>,
}

impl From<Value> for LoweredTensor {
    fn from(value: Value) -> Self {
        Self { value, high: None }
    }
}

impl LoweredTensor {
    /// The view itself, or views of its low and high words.
    pub fn word_views(view: View) -> Vec<View> {
        if view.element != Element::I64 {
            return vec![view];
        }
        [0, 4].map(|skip| View { offset: view.offset + skip, element: Element::I32, ..view.clone() }).into()
    }

    pub fn stored(prims: &mut Primitives, view: View) -> Self {
        let words: Vec<_> = Self::word_views(view).into_iter().map(|view| prims.given(view)).collect();
        Self { value: words[0], high: words.get(1).copied() }
    }

    pub fn words(self) -> impl Iterator<Item = Value> {
        [self.value].into_iter().chain(self.high)
    }

    pub fn ty(self, prims: &Primitives) -> TensorType {
        let element = if self.high.is_some() { Element::I64 } else { prims[self.value].element };
        TensorType { element, dims: prims.dims(self.value) }
    }

    /// Rearranges each word alike.
    pub fn each(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self { value: change(self.value), high: self.high.map(change) }
    }

    /// One value, with the words of wide elements along a last axis.
    pub fn interleaved(self, prims: &mut Primitives) -> Value {
        let Some(high) = self.high else { return self.value };
        let rank = prims[high].dims.len();
        let words = [self.value, high].map(|word| prims.unsqueeze(word, rank));
        prims.concat(&words, rank)
    }

    /// A 32-bit value times `2^shift`, as a wide tensor.
    pub fn shifted(prims: &mut Primitives, value: Value, shift: i32) -> Self {
        let high = prims.map_with(Op::ShiftRight, value, (32 - shift).min(31), Element::I32);
        Self { value: prims.map_with(Op::ShiftLeft, value, shift, Element::I32), high: Some(high) }
    }

    /// A 32-bit value as a wide tensor, in the form that [`Self::simplified`] knows.
    pub fn sign_extended(prims: &mut Primitives, value: Value) -> Self {
        let dims = prims.dims(value);
        let shift = prims.splat(Element::I32, 31, &dims);
        let high = prims.push(Primitive::Map(Op::ShiftRight), &[value, shift], Element::I32, &dims);
        Self { value, high: Some(high) }
    }

    /// Without the high words, if they only repeat the sign of the low ones.
    pub fn simplified(self, prims: &Primitives) -> Self {
        let is_sign = |high: &Value| {
            let node = &prims[*high];
            node.primitive == Primitive::Map(Op::ShiftRight)
                && node.inputs[0] == self.value
                && prims.as_splat(node.inputs[1]) == Some(31)
        };
        Self { high: self.high.filter(|high| !is_sign(high)), ..self }
    }

    /// The sum of two wide tensors.
    pub fn plus(self, prims: &mut Primitives, other: Self) -> Self {
        let value = prims.add(self.value, other.value);
        let carry = prims.map(Op::Below, &[value, other.value], Element::I32);
        Self {
            value,
            high: Some(self.high.into_iter().chain(other.high).fold(carry, |sum, high| prims.add(sum, high))),
        }
    }

    /// As [`Primitives::assemble`].
    pub fn assemble(
        prims: &mut Primitives,
        pieces: &[(Self, Region)],
        dims: &[usize],
        are_phases: bool,
    ) -> Self {
        let mut assemble = |word: usize| {
            let piece = |(tensor, region): &(Self, Region)| Some((tensor.words().nth(word)?, region.clone()));
            pieces
                .iter()
                .map(piece)
                .collect::<Option<_>>()
                .map(|pieces| prims.assemble(pieces, dims, are_phases))
        };
        Self { value: assemble(0).expect("every tensor has a first word"), high: assemble(1) }
    }
}

/// An int16 value as `256 * high + low + 128`, in two int8 values.
pub(super) fn split_bytes(prims: &mut Primitives, value: Value) -> [Value; 2] {
    let flipped = prims.map_with(Op::Xor, value, 0x80, Element::I32);
    [prims.narrow(flipped, Element::I8), prims.map_with(Op::ShiftRight, value, 8, Element::I8)]
}
