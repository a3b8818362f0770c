//! The quantised sum or product of two bytes, as one operation.
//!
//! A quantised addition scales each operand, adds, and scales the sum, and rounds each time. With the right
//! coefficients one rounding nearly always gives the same bytes. There are only 65,536 pairs, so all are tried.

use fearless_simd::prelude::*;
use softtensor_tensor::Isa;

use crate::format::{Byte, Format};
use crate::machine::{Machine, Vector, unroll};
use crate::pass::Pass;
use crate::{LANES, Op, Rescale};

const PAIRS_AT_ONCE: usize = 1024;

/// A function from two bytes to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blend {
    form: Form,
    /// What is added to twice the result before that is halved.
    addend: i32,
    pub(crate) min: i32,
    pub(crate) max: i32,
}

/// Twice the result, rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Sum(Sum),
    Product(Product),
}

/// `(a * weights[0] + b * weights[1] + offset) >> shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Sum {
    weights: [i32; 2],
    offset: i32,
    shift: i32,
}

/// `((a - zeros[0]) * (b - zeros[1]) << headroom) * multiplier >> (32 + shift)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Product {
    zeros: [i32; 2],
    headroom: i32,
    multiplier: i32,
    shift: i32,
}

trait Doubled: Copy {
    fn doubled<S: Machine>(self, a: Vector<S>, b: Vector<S>) -> Vector<S>;
}

impl Doubled for Sum {
    #[inline(always)]
    fn doubled<S: Machine>(self, a: Vector<S>, b: Vector<S>) -> Vector<S> {
        (a * self.weights[0] + (b * self.weights[1] + self.offset)) >> a.simd.ints(self.shift)
    }
}

impl Doubled for Product {
    #[inline(always)]
    fn doubled<S: Machine>(self, a: Vector<S>, b: Vector<S>) -> Vector<S> {
        let simd = a.simd;
        let product = ((a - self.zeros[0]) * (b - self.zeros[1])) << simd.ints(self.headroom);
        Rescale::doubled::<S, false>(product, simd.ints(self.multiplier), simd.ints(self.shift))
    }
}

impl Sum {
    /// Each result that is not saturated bounds the offset from both sides.
    #[inline(always)]
    fn with_fitting_offset(self, results: &[i8]) -> Option<Self> {
        let unit = 2 << self.shift;
        let mut least = i32::MIN;
        let mut most = i32::MAX;
        for (a, results) in (-128..128).zip(results.as_chunks::<256>().0) {
            let start = a * self.weights[0] + self.offset;
            for (index, &result) in results.iter().enumerate() {
                let shortfall = i32::from(result) * unit - (start + (index as i32 - 128) * self.weights[1]);
                least = least.max(if result > i8::MIN { shortfall } else { i32::MIN });
                most = most.min(if result < i8::MAX { shortfall + unit - 1 } else { i32::MAX });
            }
        }
        (least <= most).then(|| Self { offset: self.offset.wrapping_add(0.clamp(least, most)), ..self })
    }
}

/// What a function of two operands gives for every pair of bytes, in order.
///
/// It takes a few pairs at a time, because fresh memory for all would cost more than the arithmetic.
fn for_all_pairs(isa: Isa, function: impl Fn(&[[i32; PAIRS_AT_ONCE]; 2]) -> Vec<i32>) -> Vec<i8> {
    let mut pairs = Box::new([[0; PAIRS_AT_ONCE], std::array::from_fn(|index| index as i32 % 256 - 128)]);
    let mut results = vec![0; 1 << 16];
    for (part, results) in results.chunks_mut(PAIRS_AT_ONCE).enumerate() {
        for (row, firsts) in pairs[0].chunks_mut(256).enumerate() {
            firsts.fill((part * PAIRS_AT_ONCE / 256 + row) as i32 - 128);
        }
        let lanes = function(&pairs);
        isa.vectorize(
            #[inline(always)]
            || results.iter_mut().zip(&lanes).for_each(|(result, &lane)| *result = lane as i8),
        );
    }
    results
}

impl Blend {
    /// A weighted sum that gives the same byte as `exact` for every pair of bytes, if one is found near the plane
    /// `a * slopes[0] + b * slopes[1] + intercept`.
    pub fn fit_sum(
        isa: Isa,
        exact: impl Fn([&[i32]; 2]) -> Vec<i32>,
        slopes: [f64; 2],
        intercept: f64,
    ) -> Option<Self> {
        // No sum, nor its distance from a byte, may overflow.
        let reach = 128.0 * (slopes[0].abs() + slopes[1].abs()) + intercept.abs() + 132.0;
        let fraction_bits = Some((31.0 - reach.log2()).floor()).filter(|&bits| bits >= 8.0)?;
        let fixed = |real: f64| (real * fraction_bits.exp2()).round() as i32;
        let nudges = [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1], [1, -1], [-1, 1]];
        let mut candidates = nudges.into_iter().map(|nudge| Sum {
            weights: [0, 1].map(|operand| fixed(slopes[operand]) + nudge[operand]),
            offset: fixed(intercept + 0.5),
            shift: fraction_bits as i32 - 1,
        });
        let results = for_all_pairs(isa, |[a, b]| exact([a, b]));
        let sum = candidates.find_map(|sum| {
            isa.vectorize(
                #[inline(always)]
                || sum.with_fitting_offset(&results),
            )
        })?;
        let blend = Self { form: Form::Sum(sum), addend: 0, min: i8::MIN.into(), max: i8::MAX.into() };
        (for_all_pairs(isa, |pairs| Op::Blend(blend).evaluate(isa, pairs)) == results).then_some(blend)
    }

    /// The product of two bytes less their zero points, rescaled to a byte.
    pub fn product(zeros: [i32; 2], rescale: Rescale, multiplier: i32, shift: i32) -> Option<Self> {
        const PRODUCT_BITS: i32 = 17;
        let is_plain = !rescale.double_round && rescale.input_zero == 0;
        let headroom = rescale.headroom(&[shift], PRODUCT_BITS).filter(|_| is_plain)? as i32;
        let form = Form::Product(Product { zeros, headroom, multiplier, shift: shift + headroom - 33 });
        Some(Self { form, addend: rescale.addend(), min: rescale.min, max: rescale.max })
    }

    /// The same function with its operands exchanged.
    pub(crate) fn swapped(mut self) -> Self {
        match &mut self.form {
            Form::Sum(sum) => sum.weights.reverse(),
            Form::Product(product) => product.zeros.reverse(),
        }
        self
    }

    #[inline(always)]
    fn finish<S: Machine>(&self, doubled: Vector<S>) -> Vector<S> {
        ((doubled + self.addend) >> 1).max(self.min).min(self.max)
    }

    pub(crate) fn run<S: Machine>(self, simd: S, pass: &Pass) {
        match self.form {
            Form::Sum(form) => pass.run(
                simd,
                #[inline(always)]
                move |[a, b, _]| self.finish(form.doubled(a, b)),
            ),
            Form::Product(form) => pass.run(
                simd,
                #[inline(always)]
                move |[a, b, _]| self.finish(form.doubled(a, b)),
            ),
        }
    }

    /// Goes straight from bytes in memory to bytes in memory.
    ///
    /// # Safety
    ///
    /// The columns must be readable in the rows of both operands, and writable in those of the result. A row of
    /// the result may be the same row of an operand.
    pub(crate) unsafe fn run_on_bytes<S: Machine>(self, simd: S, rows: ByteRows) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.form {
                Form::Sum(form) => self.run_form_on_bytes(simd, form, rows),
                Form::Product(form) => self.run_form_on_bytes(simd, form, rows),
            }
        }
    }

    unsafe fn run_form_on_bytes<S: Machine>(self, simd: S, form: impl Doubled, rows: ByteRows) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let blend = self;
                let form = form;
                let ByteRows { operands: [firsts, seconds], results, column, count } = rows;
                let end = column + count;
                for ((&a, &b), &result) in firsts.iter().zip(seconds).zip(results) {
                    let mut at = column;
                    // SAFETY: the promise made to `run_on_bytes`.
                    unsafe {
                        // Four vectors share the work of narrowing.
                        while at + 4 * LANES <= end {
                            let mut doubled = [simd.ints(0); 4];
                            unroll!(vector < 4 => {
                                let a = Byte::load(simd, a.add(at + vector * LANES), LANES);
                                let b = Byte::load(simd, b.add(at + vector * LANES), LANES);
                                doubled[vector] = form.doubled(a, b);
                            });
                            let bytes = simd.halve_to_bytes(doubled, blend.addend as i16);
                            simd.write(
                                result.add(at),
                                bytes.max(blend.min as i8).min(blend.max as i8).bitcast(),
                            );
                            at += 4 * LANES;
                        }
                        while at < end {
                            let a = Byte::load(simd, a.add(at), end - at);
                            let b = Byte::load(simd, b.add(at), end - at);
                            Byte::store(simd, result.add(at), end - at, blend.finish(form.doubled(a, b)));
                            at += LANES;
                        }
                    }
                }
            },
        );
    }
}

/// Some columns of rows of bytes. Addresses are those of column 0.
#[derive(Clone, Copy)]
pub(crate) struct ByteRows<'a> {
    pub operands: [&'a [*mut u8]; 2],
    pub results: &'a [*mut u8],
    pub column: usize,
    pub count: usize,
}
