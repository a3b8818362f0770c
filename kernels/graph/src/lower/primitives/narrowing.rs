//! Keeping f32 constants in 16 bits where that loses nothing, as for a model that was trained in bf16 or fp16.

use softtensor_tensor::Element::{Bf16, F16, F32};
use softtensor_tensor::ReadSpan;

use super::{Primitive, Primitives, Value};

/// A smaller constant stays in the caches, however wide.
const MIN_ELEMENTS: usize = 1 << 16;
/// How many elements are tested together.
const CHUNK: usize = 256;

fn fits_bf16(value: f32) -> bool {
    (value.to_bits() << 16 == 0) & value.is_finite()
}

fn fits_f16(value: f32) -> bool {
    let size = value.abs();
    // Next to one half, floats are as far apart as the subnormals of f16.
    (value.to_bits() & 0x1fff == 0) & (size <= 65504.0) & (size + 0.5 - 0.5 == size)
}

/// It stops soon after the first that does not fit.
fn all_fit(data: ReadSpan, fits: impl Fn(f32) -> bool) -> bool {
    let last = data.len() - size_of::<[f32; CHUNK]>();
    let chunk_fits = |chunk: [f32; CHUNK]| chunk.into_iter().fold(true, |all, value| all & fits(value));
    let mut starts = (0..last).step_by(size_of::<[f32; CHUNK]>()).chain([last]);
    starts.all(|start| data.read(start).is_some_and(chunk_fits))
}

impl Primitives<'_> {
    /// The value in a type of 16 bits, if it is a large f32 constant of finite numbers that all fit one exactly.
    pub fn narrowed_exactly(&mut self, value: Value) -> Option<Value> {
        let Primitive::Stored(view) = &self[value].primitive else { return None };
        let elements = view.elements();
        if view.element != F32 || elements < MIN_ELEMENTS || !view.is_dense_over(elements) {
            return None;
        }
        let data = self.buffers[view.buffer].data()?.clamped(view.offset as usize, elements * F32.size());
        let search =
            || if all_fit(data, fits_bf16) { Some(Bf16) } else { all_fit(data, fits_f16).then_some(F16) };
        let element = (*self.exact_types.entry(value).or_insert_with(search))?;
        Some(self.narrow(value, element))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floats_that_fit_f16_are_those_that_come_back_from_it() {
        for bits in (0..=u32::MAX).step_by(1 << 12) {
            let value = f32::from_bits(bits);
            let comes_back = value.is_finite() && half::f16::from_f32(value).to_f32() == value;
            assert_eq!(fits_f16(value), comes_back, "{value}");
        }
    }
}
