//! What happens to sums before they leave their registers.

use fearless_simd::prelude::*;

use crate::access::Extent;
use crate::format::{F16, Format, Short, Word};
use crate::machine::{Floats, Machine, Vector, unroll, write_first};
use crate::{LANES, Memory, Rescale, math};

/// A 32-bit value for each column.
#[derive(Clone, Copy)]
pub(super) enum Parameter<Place> {
    Uniform(i32),
    Columns(Place),
}

impl Parameter<Extent> {
    pub fn resolve(self, memory: &dyn Memory) -> Parameter<*mut u8> {
        match self {
            Self::Uniform(value) => Parameter::Uniform(value),
            Self::Columns(extent) => Parameter::Columns(extent.resolve(memory).cast_mut()),
        }
    }
}

impl Parameter<*mut u8> {
    /// # Safety
    ///
    /// This many lanes, or sixteen if there are more, must be readable from `column` on.
    #[inline(always)]
    unsafe fn at<S: Machine>(self, simd: S, column: usize, lanes: usize) -> Vector<S> {
        match self {
            Self::Uniform(value) => simd.ints(value),
            // SAFETY: the caller's promise.
            Self::Columns(start) => unsafe { Word::load(simd, start.add(column * 4), lanes) },
        }
    }
}

/// The steps, each of which may be absent, in the order in which they apply.
#[derive(Clone, Copy)]
pub(super) struct PostOps<'a, Place> {
    /// What floats are multiplied by.
    pub scale: Option<Parameter<Place>>,
    /// Floats to add, by the address of column 0 in each row that is still to be stored.
    pub addends: Option<&'a [Place]>,
    /// The columns of the scale and the addends, which may end within a vector that is stored whole.
    pub columns: usize,
    pub clamp: Option<(f32, f32)>,
    pub is_canonical: bool,
    pub rounds_to_half: bool,
    /// With the headroom, the multiplier and the shift.
    pub rescale: Option<(Rescale, u32, [Parameter<Place>; 2])>,
    /// Only for results that are stored as bytes.
    pub table: Option<&'a [i8; 256]>,
    /// The size of each stored result.
    pub bytes: usize,
}

impl<Place> PostOps<'_, Place> {
    /// Stores sums as they are.
    pub const NONE: Self = Self {
        scale: None,
        addends: None,
        columns: 0,
        clamp: None,
        rounds_to_half: false,
        is_canonical: false,
        rescale: None,
        table: None,
        bytes: 4,
    };
}

impl PostOps<'_, *mut u8> {
    /// Moves on past rows that have been stored.
    #[inline(always)]
    pub fn skip_rows(&mut self, count: usize) {
        if let Some(addends) = &mut self.addends {
            *addends = &addends[count..];
        }
    }

    /// Finishes and stores the sums of `count` columns, from `column` on, of several rows.
    ///
    /// # Safety
    ///
    /// Those columns must be the product's, writable in each row, and readable in the addends'. All vectors but the last are full.
    #[inline(always)]
    pub unsafe fn store<S: Machine, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        is_float: bool,
        mut sums: [[Vector<S>; HEIGHT]; WIDTH],
        rows: &[*mut u8; HEIGHT],
        column: usize,
        count: usize,
    ) {
        macro_rules! each {
            ($vector:ident, |$sum:ident| $body:expr) => {
                for place in &mut sums[$vector] {
                    let $sum = *place;
                    *place = $body;
                }
            };
            (|$sum:ident| $body:expr) => {{
                unroll!(vector < WIDTH => each!(vector, |$sum| $body));
            }};
        }
        if is_float {
            let lanes = |vector: usize| {
                if vector + 1 < WIDTH { LANES } else { self.columns - column - vector * LANES }
            };
            if let Some(scale) = self.scale {
                unroll!(vector < WIDTH => {
                    // SAFETY: the caller's promise.
                    let scale: Floats<S> = unsafe { scale.at(simd, column + vector * LANES, lanes(vector)) }.bitcast();
                    each!(vector, |sum| (sum.bitcast::<Floats<S>>() * scale).bitcast());
                });
            }
            if let Some(rows) = self.addends {
                let rows = &rows[..HEIGHT];
                unroll!(vector < WIDTH => unroll!(row < HEIGHT => {
                    let column = column + vector * LANES;
                    // SAFETY: the caller's promise.
                    let addend = unsafe { Word::load(simd, rows[row].add(column * 4), lanes(vector)) };
                    let sum = &mut sums[vector][row];
                    *sum = (sum.bitcast::<Floats<S>>() + addend.bitcast::<Floats<S>>()).bitcast();
                }));
            }
            if let Some((min, max)) = self.clamp {
                each!(|sum| math::clamp::<S>(sum.bitcast(), min, max).bitcast());
            }
            if self.is_canonical {
                each!(|sum| math::canonical::<S>(sum.bitcast()));
            }
            if self.rounds_to_half {
                each!(|sum| F16::decode(simd, F16::encode(simd, sum)));
            }
        } else if let Some((rescale, headroom, [multiplier, shift])) = self.rescale {
            macro_rules! scale {
                ($double_round:literal) => {{
                    unroll!(vector < WIDTH => {
                        let column = column + vector * LANES;
                        // SAFETY: their extents allow a vector to start at any column.
                        let scale = unsafe { [multiplier.at(simd, column, LANES), shift.at(simd, column, LANES)] };
                        each!(vector, |sum| Rescale::doubled::<S, $double_round>(sum, scale[0], scale[1]));
                    });
                }};
            }
            if headroom > 0 {
                each!(|sum| sum << headroom);
            }
            if rescale.double_round {
                scale!(true)
            } else {
                scale!(false)
            }
            if self.bytes == 1 {
                // SAFETY: the caller's promise.
                return unsafe { store_bytes(simd, &rescale, self.table, sums, rows, column, count) };
            }
            each!(|sum| rescale.halve(sum));
            if self.bytes == 2 {
                // SAFETY: the caller's promise.
                return unsafe { store_as::<S, Short, HEIGHT, WIDTH>(simd, sums, rows, column, count) };
            }
        }
        // SAFETY: the caller's promise.
        unsafe { store_as::<S, Word, HEIGHT, WIDTH>(simd, sums, rows, column, count) };
    }
}

/// # Safety
///
/// As for [`PostOps::store`].
#[inline(always)]
unsafe fn store_as<S: Machine, F: Format, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    results: [[Vector<S>; HEIGHT]; WIDTH],
    rows: &[*mut u8; HEIGHT],
    column: usize,
    count: usize,
) {
    unroll!(row < HEIGHT => {
        let start = rows[row].wrapping_add(column * F::SIZE);
        for (vector, results) in results.iter().enumerate() {
            let lanes = if vector + 1 < WIDTH { LANES } else { count - vector * LANES };
            // SAFETY: the caller's promise.
            unsafe { F::store(simd, start.add(vector * LANES * F::SIZE), lanes, results[row]) };
        }
    });
}

/// Packs four vectors of doubled results at a time, from as many rows as that takes.
///
/// # Safety
///
/// As for [`PostOps::store`].
#[inline(always)]
unsafe fn store_bytes<S: Machine, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    rescale: &Rescale,
    table: Option<&[i8; 256]>,
    doubled: [[Vector<S>; HEIGHT]; WIDTH],
    rows: &[*mut u8; HEIGHT],
    column: usize,
    count: usize,
) {
    let width = WIDTH.next_power_of_two();
    unroll!(group < HEIGHT.div_ceil(4 / WIDTH.next_power_of_two()) => {
        let first = group * (4 / width);
        let mut vectors = [simd.ints(0); 4];
        for (slot, vector) in vectors.iter_mut().enumerate() {
            *vector = doubled[(slot % width).min(WIDTH - 1)][(first + slot / width).min(HEIGHT - 1)];
        }
        let bytes = simd.halve_to_bytes(vectors, rescale.addend() as i16);
        let bytes = bytes.max(rescale.min as i8).min(rescale.max as i8);
        let bytes = if let Some(table) = table { simd.look_up_bytes(table, bytes) } else { bytes };
        let (low, high) = bytes.split();
        let quarters = [low.split(), high.split()];
        let rows = &rows[first..HEIGHT.min(first + 4 / width)];
        macro_rules! write_rows {
            ($($piece:expr),*) => {{
                let pieces = [$($piece.to_array()),*];
                for (row, piece) in rows.iter().zip(&pieces) {
                    // SAFETY: the caller's promise.
                    unsafe { write_first(simd, row.add(column), count, *piece) };
                }
            }};
        }
        match width {
            1 => write_rows!(quarters[0].0, quarters[0].1, quarters[1].0, quarters[1].1),
            2 => write_rows!(low, high),
            _ => write_rows!(bytes),
        }
    });
}
