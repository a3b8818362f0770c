//! Sums and products of floats whose partial results leave the range of f32.
//!
//! Reductions fold in the order that suits vectors, in which a partial result can overflow although the whole does
//! not. That always leaves an infinity or a NaN, and such a result is computed again, in order and in f64.

use fearless_simd::prelude::*;
use softtensor_tensor::Element;

use crate::access::Extent;
use crate::machine::{Floats, Machine, VECTOR_BYTES, Vector};
use crate::program::Tile;
use crate::{Memory, Reducer, View, decode};

/// Whether any lane is infinite or NaN.
#[inline(always)]
pub(crate) fn any_not_finite<S: Machine>(lanes: Vector<S>) -> bool {
    !lanes.bitcast::<Floats<S>>().abs().simd_lt(f32::INFINITY).all_true()
}

/// Replaces each of the first `count` lanes that is not finite with `recompute(lane)`.
#[cold]
#[inline(never)]
pub(crate) fn recompute_lanes(lanes: &mut [i32], count: usize, recompute: &dyn Fn(usize) -> f32) {
    for (index, lane) in lanes.iter_mut().enumerate().take(count) {
        if !f32::from_bits(*lane as u32).is_finite() {
            *lane = recompute(index).to_bits() as i32;
        }
    }
}

/// The sum or the product of the floats at `addresses`.
///
/// # Safety
///
/// An `element` must be readable at each.
pub(crate) unsafe fn fold_in_f64(
    reducer: Reducer,
    element: Element,
    addresses: impl Iterator<Item = *const u8>,
) -> f64 {
    // SAFETY: the caller's promise.
    let values = addresses.map(|address| f64::from(unsafe { read_float(element, address) }));
    if reducer == Reducer::FloatProduct { values.product() } else { values.sum() }
}

/// # Safety
///
/// An `element` must be readable at `address`.
#[inline]
pub(crate) unsafe fn read_float(element: Element, address: *const u8) -> f32 {
    // SAFETY: the caller's promise.
    let bits = unsafe {
        match element.size() {
            1 => address.read().into(),
            2 => address.cast::<u16>().read_unaligned().into(),
            _ => address.cast::<u32>().read_unaligned().into(),
        }
    };
    f32::from_bits(decode(element, bits) as u32)
}

/// The last step of a reduction that takes several kernels: it folds again each row whose total is not finite.
pub struct Refold {
    reducer: Reducer,
    rows: View,
    rows_extent: Extent,
    totals: Extent,
    total_stride: isize,
}

impl Refold {
    /// Takes floats as `[rows, columns]`, and their f32 totals as `[rows, 1]`.
    pub fn new(reducer: Reducer, rows: View, totals: &View) -> Self {
        assert!(rows.dims.len() == 2 && totals.dims[..] == [rows.dims[0], 1]);
        assert!(rows.element.is_float() && totals.element == Element::F32);
        Self {
            reducer,
            rows_extent: Extent::new(&rows, 0),
            rows,
            totals: Extent::new(totals, 0),
            total_stride: totals.strides[0],
        }
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows.dims[0], 1)
    }

    /// # Safety
    ///
    /// The tile must lie in the shape, and `register` have room for it.
    pub(crate) unsafe fn fill<S: Machine>(
        &self,
        simd: S,
        memory: &dyn Memory,
        tile: Tile,
        register: *mut u8,
    ) {
        let rows = self.rows_extent.resolve(memory);
        let totals = self.totals.resolve(memory);
        for index in 0..tile.rows {
            let row = (tile.row + index) as isize;
            let columns = (0..self.rows.dims[1] as isize).map(|column| {
                rows.wrapping_offset(row * self.rows.strides[0] + column * self.rows.strides[1])
            });
            // SAFETY: the row is in both views, and the register has a vector for it.
            unsafe {
                let mut total = read_float(Element::F32, totals.offset(row * self.total_stride));
                if !total.is_finite() {
                    total = fold_in_f64(self.reducer, self.rows.element, columns) as f32;
                }
                simd.write(register.add(index * VECTOR_BYTES), simd.floats(total).bitcast());
            }
        }
    }
}
