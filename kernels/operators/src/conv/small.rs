//! A product of small matrices that needs no plan, such as a shader's cooperative matrices.

use std::array::from_fn;
use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use softtensor_tensor::{Element, Isa, ReadSpan, Span};

use super::WORD_BYTES;
use super::post_ops::PostOps;
use super::tile::Block;
use crate::LANES;
use crate::format::{Bf16, Byte, F16, Format, Word};
use crate::machine::{Floats, Machine, Vector, transposed, with_machine};

/// The most rows or columns of a matrix.
const MAX_EXTENT: usize = 2 * LANES;

/// How one factor of a [`SmallProduct`] lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct SmallFactor {
    /// F16, Bf16, F32, I8 or U8.
    pub element: Element,
    pub is_column_major: bool,
}

/// Adds the product of two matrices to a third. Each element of the product starts from zero, and takes its terms in
/// order as singles, with FMA. That is exact for bytes.
#[derive(Clone, Copy, Debug)]
pub struct SmallProduct {
    /// These three are 16 or 32.
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    pub factors: [SmallFactor; 2],
    /// F16, Bf16, F32, I32 or U32. The sums are row-major and packed.
    pub sums: Element,
    pub saturates: bool,
}

/// A factor's first element, and the bytes from each of its rows or columns to the next.
type Lines = (*const u8, usize);

/// Room for a factor as row-major singles.
#[repr(align(64))]
struct Singles(MaybeUninit<[f32; MAX_EXTENT * MAX_EXTENT]>);

/// A [`SmallProduct`] that is ready to run. It is so short that choosing its code each time would show.
pub struct SmallKernel {
    product: SmallProduct,
    isa: Isa,
    /// How many rows or columns each factor has in memory, and the bytes of each.
    pub lines: [[usize; 2]; 2],
    pub sum_bytes: usize,
    run: unsafe fn(&SmallKernel, &[Lines; 2], *mut u8),
}

impl SmallKernel {
    /// # Panics
    ///
    /// If a size is not allowed.
    pub fn new(isa: Isa, product: SmallProduct) -> Self {
        let SmallProduct { rows, columns, depth, factors, sums, .. } = product;
        let run = match (rows, columns, depth) {
            (16 | 32, 16, 16) => Self::run::<16, 16>,
            (16 | 32, 32, 16) => Self::run::<32, 16>,
            (16 | 32, 16, 32) => Self::run::<16, 32>,
            (16 | 32, 32, 32) => Self::run::<32, 32>,
            size => panic!("no small product has the size {size:?}"),
        };
        let lines = |SmallFactor { element, is_column_major }, rows, columns| {
            if is_column_major { [columns, rows * element.size()] } else { [rows, columns * element.size()] }
        };
        let lines = [lines(factors[0], rows, depth), lines(factors[1], depth, columns)];
        Self { product, isa, lines, sum_bytes: rows * columns * sums.size(), run }
    }

    /// Each of the `factors` comes with the pitch of its lines. Does nothing, and returns false, if a span is too short.
    #[inline(always)]
    pub fn accumulate(&self, [left, right]: [(ReadSpan, u32); 2], sums: Span) -> bool {
        let holds = |(memory, pitch): (ReadSpan, u32), [lines, bytes]: [usize; 2]| {
            memory.len() >= (lines - 1) * pitch as usize + bytes
        };
        let fits = holds(left, self.lines[0]) && holds(right, self.lines[1]) && sums.len() >= self.sum_bytes;
        if fits {
            let factors = [(left.0.as_ptr(), left.1 as usize), (right.0.as_ptr(), right.1 as usize)];
            // SAFETY: the matrices are inside their spans.
            unsafe { (self.run)(self, &factors, sums.as_ptr()) };
        }
        fits
    }

    /// # Safety
    ///
    /// The factors must be readable, and the sums writable.
    unsafe fn run<const COLUMNS: usize, const DEPTH: usize>(&self, factors: &[Lines; 2], sums: *mut u8) {
        // SAFETY: the caller's promise.
        with_machine!(self.isa, simd => unsafe { self.product.run::<_, COLUMNS, DEPTH>(simd, factors, sums) })
    }
}

impl SmallProduct {
    /// With constant sizes, a tile needs no tables of addresses, which would cost as much as a product this short.
    ///
    /// # Safety
    ///
    /// The factors must be readable, and the sums writable.
    #[inline(always)]
    unsafe fn run<S: Machine, const COLUMNS: usize, const DEPTH: usize>(
        &self,
        simd: S,
        factors: &[Lines; 2],
        sums: *mut u8,
    ) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise, and each widened factor has been written whole.
            move || unsafe {
                let [left, right] = *factors;
                let mut room = [const { Singles(MaybeUninit::uninit()) }; 2];
                let (left, _) = widen(simd, self.factors[0], left, [self.rows, DEPTH], &mut room[0]);
                let right = match self.factors[1] {
                    SmallFactor { element: Element::F16, is_column_major: false } => {
                        return self.panels::<S, F16, COLUMNS, DEPTH>(simd, left, right, sums);
                    }
                    SmallFactor { element: Element::F32, is_column_major: false } => right,
                    factor => widen(simd, factor, right, [DEPTH, COLUMNS], &mut room[1]),
                };
                self.panels::<S, Word, COLUMNS, DEPTH>(simd, left, right, sums)
            },
        );
    }

    /// # Safety
    ///
    /// As for [`Self::run`]. `left` is packed singles, and `right` has rows of `F`.
    #[inline(always)]
    unsafe fn panels<S: Machine, F: Format, const COLUMNS: usize, const DEPTH: usize>(
        &self,
        simd: S,
        left: *const u8,
        right: Lines,
        sums: *mut u8,
    ) {
        // SAFETY: the caller's promise, and the tiles divide the matrices.
        unsafe {
            match (S::WIDE, COLUMNS > LANES) {
                (true, true) => self.tiles::<S, F, COLUMNS, DEPTH, 8, 2>(simd, left, right, sums),
                (true, false) => self.tiles::<S, F, COLUMNS, DEPTH, 16, 1>(simd, left, right, sums),
                (false, _) => self.tiles::<S, F, COLUMNS, DEPTH, 4, 1>(simd, left, right, sums),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::panels`], and the sums must consist of whole tiles.
    #[inline(always)]
    unsafe fn tiles<
        S: Machine,
        F: Format,
        const COLUMNS: usize,
        const DEPTH: usize,
        const HEIGHT: usize,
        const WIDTH: usize,
    >(
        &self,
        simd: S,
        left: *const u8,
        (right, right_pitch): Lines,
        sums: *mut u8,
    ) {
        let offsets: [isize; DEPTH] = from_fn(|step| (step * WORD_BYTES) as isize);
        for first_row in (0..self.rows / HEIGHT).map(|tile| tile * HEIGHT) {
            let inputs = from_fn(|row| left.cast_mut().wrapping_add((first_row + row) * DEPTH * WORD_BYTES));
            for column in (0..COLUMNS / (WIDTH * LANES)).map(|panel| panel * WIDTH * LANES) {
                let block = Block {
                    inputs: &[],
                    outputs: &[],
                    offsets: &offsets,
                    weights: right.wrapping_add(column * F::SIZE),
                    weight_step: right_pitch,
                    weight_element: Element::F32,
                    upcoming: right,
                    bias: None,
                    row_bias: None,
                    column,
                    columns: WIDTH * LANES,
                    post_ops: &PostOps::NONE,
                };
                // SAFETY: the caller's promise.
                let products = unsafe { block.float_tile::<S, F, HEIGHT, WIDTH>(simd, inputs) };
                macro_rules! update {
                    ($format:ty, $add:expr) => {
                        for row in 0..HEIGHT {
                            for vector in 0..WIDTH {
                                let element = (first_row + row) * COLUMNS + column + vector * LANES;
                                let place = sums.wrapping_add(element * <$format>::SIZE);
                                // SAFETY: the caller's promise.
                                unsafe {
                                    let sum =
                                        $add(<$format>::load(simd, place, LANES), products[vector][row]);
                                    <$format>::store(simd, place, LANES, sum);
                                }
                            }
                        }
                    };
                }
                match self.sums {
                    Element::F32 => update!(Word, add_floats),
                    Element::F16 => update!(F16, add_floats),
                    Element::Bf16 => update!(Bf16, add_floats),
                    _ => update!(Word, |sum, product| self.add_integers(simd, sum, product)),
                }
            }
        }
    }

    #[inline(always)]
    fn add_integers<S: Machine>(&self, simd: S, sum: Vector<S>, product: Vector<S>) -> Vector<S> {
        let product: Vector<S> = product.bitcast::<Floats<S>>().to_int();
        if !self.saturates {
            return sum + product;
        }
        // Flipping the top bit moves unsigned numbers to the signed range.
        let bias = simd.ints(if self.sums == Element::U32 { i32::MIN } else { 0 });
        let (sum, zero) = (sum ^ bias, simd.ints(0));
        let least = simd.ints(i32::MIN) - product.min(zero);
        let most = simd.ints(i32::MAX) - product.max(zero);
        (sum.max(least).min(most) + product) ^ bias
    }
}

#[inline(always)]
fn add_floats<S: Machine>(sum: Vector<S>, product: Vector<S>) -> Vector<S> {
    (sum.bitcast::<Floats<S>>() + product.bitcast::<Floats<S>>()).bitcast()
}

/// Converts a factor of so many rows and columns to packed row-major singles.
///
/// # Safety
///
/// It must be readable, and each extent must be 16 or 32.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the array in registers")]
unsafe fn widen<S: Machine>(
    simd: S,
    factor: SmallFactor,
    (start, pitch): Lines,
    [rows, columns]: [usize; 2],
    room: &mut Singles,
) -> Lines {
    let singles = room.0.as_mut_ptr().cast::<u8>();
    for square in 0..rows / LANES * (columns / LANES) {
        let [row, column] = [square / (columns / LANES) * LANES, square % (columns / LANES) * LANES];
        let [line, element] = if factor.is_column_major { [column, row] } else { [row, column] };
        let first_line = start.wrapping_add(line * pitch);
        let mut lines = [simd.ints(0); LANES];
        macro_rules! read {
            ($format:ty, |$line:ident| $singles:expr) => {
                for index in 0..LANES {
                    // SAFETY: the caller's promise.
                    let $line = unsafe {
                        <$format>::load(
                            simd,
                            first_line.add(index * pitch + element * <$format>::SIZE),
                            LANES,
                        )
                    };
                    lines[index] = $singles;
                }
            };
        }
        match factor.element {
            Element::F16 => read!(F16, |line| line),
            Element::Bf16 => read!(Bf16, |line| line),
            Element::I8 => read!(Byte, |line| line.to_float::<Floats<S>>().bitcast()),
            Element::U8 => read!(Byte, |line| (line & 0xff).to_float::<Floats<S>>().bitcast()),
            other => {
                assert!(other == Element::F32, "no small product takes {other:?}");
                read!(Word, |line| line)
            }
        }
        if factor.is_column_major {
            lines = transposed(lines);
        }
        for index in 0..LANES {
            // SAFETY: the room holds the largest factor.
            unsafe { simd.write(singles.add(((row + index) * columns + column) * WORD_BYTES), lines[index]) };
        }
    }
    (singles, columns * WORD_BYTES)
}
