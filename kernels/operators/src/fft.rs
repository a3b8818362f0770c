//! Radix-2 Fourier transforms, sixteen side by side, with up to three stages in each pass over memory.

use std::f64::consts::PI;

use fearless_simd::prelude::*;

use crate::access::Extent;
use crate::format::{Format, Word};
use crate::machine::{Floats, Machine, VECTOR_BYTES, unroll, with_machine};
use crate::{Executor, Kernel, LANES, View};

/// Longer transforms work in their output, whose strides suit a cache less well than the workspace's.
const MAX_STAGED_POINTS: usize = 4096;

/// One part, real or imaginary, of some adjacent columns.
#[derive(Clone, Copy)]
struct Strip {
    start: *mut u8,
    step: isize,
    columns: usize,
}

impl Strip {
    /// The address and the columns of point `first + distance`, in a pass of radix `N`.
    #[inline(always)]
    fn at<const N: usize>(&self, first: usize, distance: usize) -> (*mut u8, usize) {
        let offset = first as isize * self.step + distance as isize * self.step;
        (self.start.wrapping_offset(offset), if N == 2 { self.columns } else { LANES })
    }
}

/// A part of a signal, as `[groups, points, columns]`.
struct Component {
    extent: Extent,
    steps: [isize; 2],
}

/// Transforms along the middle axis of `[groups, points, columns]` floats.
pub struct Fft {
    inputs: [Component; 2],
    outputs: [Component; 2],
    groups: usize,
    points: usize,
    columns: usize,
    /// The cosine and sine for each step of half a turn.
    twiddles: Vec<[f32; 2]>,
}

impl Fft {
    /// Takes the real and the imaginary parts, with adjacent columns.
    pub fn new(inputs: [View; 2], outputs: [View; 2], inverse: bool) -> Self {
        let [groups, points, columns] = [0, 1, 2].map(|axis| inputs[0].dims[axis]);
        assert!(points.is_power_of_two() && points > 1);
        let part = |view: View| {
            assert!(view.dims[..] == [groups, points, columns] && view.element.size() == 4);
            assert!(view.is_dense_over(columns));
            Component { extent: Extent::new(&view, 0), steps: [view.strides[0], view.strides[1]] }
        };
        let twiddle = |step: usize| {
            let angle = 2.0 * PI * step as f64 / points as f64;
            // As a sine, the cosine of a right angle is exactly zero.
            [(PI / 2.0 - angle).sin() as f32, if inverse { angle.sin() } else { -angle.sin() } as f32]
        };
        let twiddles = (0..points / 2).map(twiddle).collect();
        Self { inputs: inputs.map(part), outputs: outputs.map(part), groups, points, columns, twiddles }
    }

    /// # Safety
    ///
    /// As for [`Self::pass`], where `stage` is both a source and a target.
    unsafe fn transform<S: Machine>(
        &self,
        simd: S,
        input: [Strip; 2],
        stage: [Strip; 2],
        output: [Strip; 2],
    ) {
        // Eight points fill half of 32 registers. Only the plainest pass takes part of a vector.
        let widest = if input[0].columns < LANES {
            2
        } else if S::WIDE {
            8
        } else {
            4
        };
        let mut done = 1;
        let mut from = input;
        while done < self.points {
            let radix = widest.min(self.points / done);
            let to = if done * radix == self.points { output } else { stage };
            // SAFETY: the caller's promise.
            unsafe {
                match radix {
                    2 => self.pass::<S, 2>(simd, from, to, done),
                    4 => self.pass::<S, 4>(simd, from, to, done),
                    _ => self.pass::<S, 8>(simd, from, to, done),
                }
            }
            (done, from) = (done * radix, to);
        }
    }

    /// Joins each `N` transforms of `done` points. The first pass also puts the points in bit-reversed order.
    ///
    /// # Safety
    ///
    /// The columns of every point must be readable in `from` and writable in `to`, and fill a vector unless `N`
    /// is two.
    unsafe fn pass<S: Machine, const N: usize>(
        &self,
        simd: S,
        from: [Strip; 2],
        to: [Strip; 2],
        done: usize,
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let (from, to) = (from, to);
                let points = self.points;
                let twiddles = &self.twiddles[..];
                let turn = points / 2 / done;
                let mut slots = [0; N];
                for (slot, distance) in slots.iter_mut().enumerate() {
                    *distance = if done == 1 { reversed(slot, N) * (points / N) } else { slot * done };
                }
                for index in 0..points / N {
                    let position = index & (done - 1);
                    let mut values = [[simd.floats(0.0); 2]; N];
                    let first = (index - position) * N + position;
                    let source = if done == 1 { reversed(first, points) } else { first };
                    unroll!(slot < N => unroll!(part < 2 => {
                        let (address, columns) = from[part].at::<N>(source, slots[slot]);
                        // SAFETY: the caller's promise, as the point is below `points`.
                        values[slot][part] = unsafe { Word::load(simd, address, columns) }.bitcast();
                    }));
                    unroll!(stage < N.ilog2() as usize => unroll!(pair < N / 2 => {
                        let low = pair & ((1 << stage) - 1);
                        let (even, odd) = (2 * pair - low, 2 * pair - low + (1 << stage));
                        let twiddle = twiddles[(position + low * done) * (turn >> stage)];
                        [values[even], values[odd]] = butterfly(values[even], values[odd], twiddle);
                    }));
                    unroll!(slot < N => unroll!(part < 2 => {
                        let (address, columns) = to[part].at::<N>(first, slot * done);
                        // SAFETY: the caller's promise, as the point is below `points`.
                        unsafe { Word::store(simd, address, columns, values[slot][part].bitcast()) }
                    }));
                }
            },
        );
    }
}

/// An index below a power of two, with its bits in the opposite order.
#[inline(always)]
fn reversed(index: usize, count: usize) -> usize {
    index.reverse_bits() >> (usize::BITS - count.ilog2())
}

#[inline(always)]
fn butterfly<S: Machine>(
    even: [Floats<S>; 2],
    odd: [Floats<S>; 2],
    [cosine, sine]: [f32; 2],
) -> [[Floats<S>; 2]; 2] {
    let turned =
        [odd[0].mul_add_precise(cosine, odd[1] * -sine), odd[1].mul_add_precise(cosine, odd[0] * sine)];
    [[even[0] + turned[0], even[1] + turned[1]], [even[0] - turned[0], even[1] - turned[1]]]
}

impl Kernel for Fft {
    fn run(&self, executor: &dyn Executor) {
        let across = self.columns.div_ceil(LANES);
        executor.split(
            self.groups * across,
            2 * self.points * self.points.ilog2() as usize,
            &|strips, context| {
                assert!(context.workspace.len() >= self.workspace());
                let staged = [0, VECTOR_BYTES].map(|skip| Strip {
                    start: context.workspace.as_ptr().wrapping_add(skip),
                    step: 2 * VECTOR_BYTES as isize,
                    columns: LANES,
                });
                for index in strips {
                    let (group, column) = (index / across, index % across * LANES);
                    let strip = |part: &Component, base: *mut u8| Strip {
                        start: base.wrapping_offset(group as isize * part.steps[0]).wrapping_add(column * 4),
                        step: part.steps[1],
                        columns: LANES.min(self.columns - column),
                    };
                    let memory = context.memory;
                    let input = self
                        .inputs
                        .each_ref()
                        .map(|part| strip(part, part.extent.resolve(memory).cast_mut()));
                    let output =
                        self.outputs.each_ref().map(|part| strip(part, part.extent.resolve_mut(memory)));
                    let stage = if self.points <= MAX_STAGED_POINTS { staged } else { output };
                    // SAFETY: the strips lie in their views, or in the workspace.
                    with_machine!(context.isa, simd => unsafe { self.transform(simd, input, stage, output) });
                }
            },
        );
    }

    fn workspace(&self) -> usize {
        if self.points <= MAX_STAGED_POINTS { self.points * 2 * VECTOR_BYTES } else { 0 }
    }
}
