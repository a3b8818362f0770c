//! Radix-2 Fourier transforms, sixteen side by side.

use std::f64::consts::PI;

use fearless_simd::prelude::*;

use crate::access::Extent;
use crate::machine::{Floats, Machine, VECTOR_BYTES, with_machine};
use crate::{Context, Kernel, LANES, View};

/// The bytes of a real vector and the imaginary one after it.
const POINT_BYTES: usize = 2 * VECTOR_BYTES;

/// Transforms packed `[strips, points, 2, 16]` floats along the points.
pub struct Fft {
    input: Extent,
    output: Extent,
    strips: usize,
    points: usize,
    /// The cosine and sine for each step of half a turn.
    twiddles: Vec<[f32; 2]>,
}

impl Fft {
    pub fn new(input: &View, output: &View, inverse: bool) -> Self {
        let (strips, points) = (input.dims[0], input.dims[1]);
        for view in [input, output] {
            assert!(view.dims[..] == [strips, points, 2, LANES] && view.element.size() == 4);
            assert!(view.is_dense_over(view.elements()) && points.is_power_of_two() && points > 1);
        }
        let twiddle = |step: usize| {
            let angle = 2.0 * PI * step as f64 / points as f64;
            // As a sine, the cosine of a right angle is exactly zero.
            [(PI / 2.0 - angle).sin() as f32, if inverse { angle.sin() } else { -angle.sin() } as f32]
        };
        let twiddles = (0..points / 2).map(twiddle).collect();
        Self { input: Extent::new(input, 0), output: Extent::new(output, 0), strips, points, twiddles }
    }

    /// # Safety
    ///
    /// A strip must be readable at `input` and writable at `output`.
    #[inline(always)]
    unsafe fn transform<S: Machine>(&self, simd: S, input: *const u8, output: *mut u8) {
        let (points, twiddles) = (self.points, &self.twiddles[..]);
        // SAFETY: every point is below `points`.
        unsafe {
            for pair in 0..points / 2 {
                let source =
                    input.add(((2 * pair).reverse_bits() >> (usize::BITS - points.ilog2())) * POINT_BYTES);
                let (sources, target) =
                    ([source, source.add(points / 2 * POINT_BYTES)], output.add(2 * pair * POINT_BYTES));
                butterfly(simd, sources, [target, target.add(POINT_BYTES)], twiddles[0]);
            }
            for done in (1..points.ilog2()).map(|stage| 1 << stage) {
                for first in (0..points).step_by(2 * done) {
                    for (point, twiddle) in (first..).zip(twiddles.iter().step_by(points / 2 / done)) {
                        let pair =
                            [output.add(point * POINT_BYTES), output.add((point + done) * POINT_BYTES)];
                        butterfly(simd, [pair[0], pair[1]], pair, *twiddle);
                    }
                }
            }
        }
    }
}

/// # Safety
///
/// A point must be readable at each of `sources` and writable at each of `targets`.
#[inline(always)]
unsafe fn butterfly<S: Machine>(
    simd: S,
    sources: [*const u8; 2],
    targets: [*mut u8; 2],
    [cosine, sine]: [f32; 2],
) {
    // SAFETY: the caller's promise.
    unsafe {
        let [even, odd]: [[Floats<S>; 2]; 2] = [
            [simd.read(sources[0]).bitcast(), simd.read(sources[0].add(VECTOR_BYTES)).bitcast()],
            [simd.read(sources[1]).bitcast(), simd.read(sources[1].add(VECTOR_BYTES)).bitcast()],
        ];
        let turned = [odd[0] * cosine - odd[1] * sine, odd[1] * cosine + odd[0] * sine];
        for part in 0..2 {
            simd.write(targets[0].add(part * VECTOR_BYTES), (even[part] + turned[part]).bitcast());
            simd.write(targets[1].add(part * VECTOR_BYTES), (even[part] - turned[part]).bitcast());
        }
    }
}

impl Kernel for Fft {
    fn run(&self, context: &Context) {
        context.split(self.strips, 3 * self.points * self.points.ilog2() as usize, &|strips| {
            let (input, output) = (self.input.resolve(context.memory), self.output.resolve(context.memory));
            for offset in strips.map(|strip| strip * self.points * POINT_BYTES) {
                // SAFETY: both views hold this strip.
                with_machine!(context.isa, simd => simd.vectorize(#[inline(always)] || unsafe {
                    self.transform(simd, input.add(offset), output.add(offset));
                }));
            }
        });
    }
}
