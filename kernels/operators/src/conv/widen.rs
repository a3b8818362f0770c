//! Weights that are kept as narrow floats, for a product with many rows: each panel is widened once for all of them.

use softtensor_tensor::Element;

use crate::LANES;
use crate::format::{Format, with_format};
use crate::machine::{Machine, VECTOR_BYTES};

/// # Safety
///
/// That many vectors' worth of elements must be readable at `narrow`, and of f32 writable at `wide`.
pub(super) unsafe fn widen<S: Machine>(
    simd: S,
    element: Element,
    narrow: *const u8,
    wide: *mut u8,
    vectors: usize,
) {
    with_format!(element, F => simd.vectorize(
        #[inline(always)]
        move || {
            for vector in 0..vectors {
                // SAFETY: the caller's promise.
                unsafe {
                    let floats = F::load(simd, narrow.add(vector * LANES * F::SIZE), LANES);
                    simd.write(wide.add(vector * VECTOR_BYTES), floats);
                }
            }
        },
    ); F16 F16, Bf16 Bf16, F8E4M3 F8E4M3, F8E5M2 F8E5M2);
}
