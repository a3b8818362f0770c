//! Radix-2 Fourier transforms, sixteen side by side, with up to three stages in each pass over memory.

use std::f64::consts::PI;

use fearless_simd::prelude::*;

use crate::access::Extent;
use crate::copy::{Axis, copy_block};
use crate::format::{Format, Word};
use crate::machine::{Floats, Machine, VECTOR_BYTES, Vector, unroll, with_machine};
use crate::{Context, Executor, Kernel, LANES, View};

/// One part, real or imaginary, of up to sixteen columns.
#[derive(Clone, Copy)]
struct Strip {
    start: *mut u8,
    step: isize,
    column_step: isize,
    columns: usize,
}

impl Strip {
    /// Whether each point is a whole vector.
    fn has_vectors(&self) -> bool {
        self.column_step == 4 && self.columns == LANES
    }

    /// # Safety
    ///
    /// The columns that both strips have must be readable here and writable there, for this many points.
    unsafe fn copy_to<S: Machine>(self, simd: S, target: Self, points: usize) {
        let across =
            Axis { len: self.columns.min(target.columns), from: self.column_step, to: target.column_step };
        let along = Axis { len: points, from: self.step, to: target.step };
        let block = if target.column_step == 4 { [across, along] } else { [along, across] };
        // SAFETY: the caller's promise.
        unsafe { copy_block::<S, i32, Vector<S>>(simd, self.start, target.start, block) };
    }

    /// The address and the columns of the point that lies `skip` bytes after point `first`, in a pass of radix `N`.
    #[inline(always)]
    fn at<const N: usize>(&self, first: usize, skip: isize) -> (*mut u8, usize) {
        let address = self.start.wrapping_offset(first as isize * self.step).wrapping_offset(skip);
        (address, if N == 2 { self.columns } else { LANES })
    }
}

/// A part of a signal, as `[groups, points, columns]`.
struct Component {
    extent: Extent,
    steps: [isize; 3],
}

/// Transforms along the middle axis of `[groups, points, columns]` floats.
pub struct Fft {
    inputs: [Component; 2],
    outputs: [Component; 2],
    /// What each column is multiplied by first.
    scales: Option<Extent>,
    groups: usize,
    points: usize,
    /// How many of the first points the outputs hold.
    kept_points: usize,
    columns: usize,
    /// The cosine and sine for each step of half a turn.
    twiddles: Vec<[f32; 2]>,
}

impl Fft {
    /// Longer transforms work in their output, whose strides suit a cache less well than the workspace's.
    pub const MAX_STAGED_POINTS: usize = 4096;

    /// Takes the real and the imaginary parts, and perhaps packed `[groups, columns]` factors for the inputs. Up to
    /// [`Self::MAX_STAGED_POINTS`], the parts may have any strides, and the outputs fewer points.
    pub fn new(inputs: [View; 2], scales: Option<&View>, outputs: [View; 2], inverse: bool) -> Self {
        let [groups, points, columns] = [0, 1, 2].map(|axis| inputs[0].dims[axis]);
        let kept_points = outputs[0].dims[1];
        let is_staged = points <= Self::MAX_STAGED_POINTS;
        assert!(points.is_power_of_two() && points > 1);
        assert!(kept_points == points || is_staged && kept_points < points);
        assert!(scales.iter().all(|view| {
            view.element.size() == 4
                && view.elements() == groups * columns
                && view.is_dense_over(groups * columns)
        }));
        let part = |view: View, points: usize| {
            assert!(view.dims[..] == [groups, points, columns] && view.element.size() == 4);
            assert!(is_staged || view.is_dense_over(columns));
            Component { extent: Extent::new(&view, 0), steps: [0, 1, 2].map(|axis| view.strides[axis]) }
        };
        let twiddle = |step: usize| {
            let angle = 2.0 * PI * step as f64 / points as f64;
            // As a sine, the cosine of a right angle is exactly zero.
            [(PI / 2.0 - angle).sin() as f32, if inverse { angle.sin() } else { -angle.sin() } as f32]
        };
        Self {
            inputs: inputs.map(|view| part(view, points)),
            outputs: outputs.map(|view| part(view, kept_points)),
            scales: scales.map(|view| Extent::new(view, 0)),
            groups,
            points,
            kept_points,
            columns,
            twiddles: (0..points / 2).map(twiddle).collect(),
        }
    }

    /// Transforms up to sixteen columns, from `column` on. Strips that are not whole vectors go by way of the workspace.
    fn run_strip<S: Machine>(&self, simd: S, context: &Context, group: usize, column: usize) {
        let memory = context.memory;
        let columns = LANES.min(self.columns - column);
        let strip = |Component { steps, .. }: &Component, base: *mut u8| Strip {
            start: base.wrapping_offset(group as isize * steps[0] + column as isize * steps[2]),
            step: steps[1],
            column_step: steps[2],
            columns,
        };
        let mut input =
            self.inputs.each_ref().map(|part| strip(part, part.extent.resolve(memory).cast_mut()));
        let output = self.outputs.each_ref().map(|part| strip(part, part.extent.resolve_mut(memory)));
        let scales = self.scales.map(|scales| {
            let first = scales.resolve(memory).wrapping_add((group * self.columns + column) * 4);
            // SAFETY: there is a factor for each column.
            unsafe { Word::load(simd, first, columns) }
        });
        if self.points > Self::MAX_STAGED_POINTS {
            // SAFETY: the strips lie in their views, whose columns are adjacent.
            return unsafe { self.transform(simd, scales, input, output, output) };
        }

        assert!(context.workspace.len() >= self.workspace());
        let [gathered, stage] = [0, self.workspace() / 2].map(|half| {
            [0, VECTOR_BYTES].map(|skip| Strip {
                start: context.workspace.as_ptr().wrapping_add(half + skip),
                step: 2 * VECTOR_BYTES as isize,
                column_step: 4,
                columns: LANES,
            })
        });
        // SAFETY: the strips lie in their views, or in the workspace.
        unsafe {
            if !input.iter().all(Strip::has_vectors) {
                (0..2).for_each(|part| input[part].copy_to(simd, gathered[part], self.points));
                input = gathered;
            }
            if self.kept_points == self.points && output.iter().all(Strip::has_vectors) {
                return self.transform(simd, scales, input, stage, output);
            }
            self.transform(simd, scales, input, stage, stage);
            (0..2).for_each(|part| stage[part].copy_to(simd, output[part], self.kept_points));
        }
    }

    /// # Safety
    ///
    /// As for [`Self::pass`], where `stage` is both a source and a target.
    unsafe fn transform<S: Machine>(
        &self,
        simd: S,
        mut scales: Option<Vector<S>>,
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
                    2 => self.pass::<S, 2>(simd, scales.take(), from, to, done),
                    4 => self.pass::<S, 4>(simd, scales.take(), from, to, done),
                    _ => self.pass::<S, 8>(simd, scales.take(), from, to, done),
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
        scales: Option<Vector<S>>,
        from: [Strip; 2],
        to: [Strip; 2],
        done: usize,
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let (scales, from, to) = (scales, from, to);
                let points = self.points;
                let twiddles = &self.twiddles[..];
                let turn = points / 2 / done;
                let mut skips = [[[0; 2]; 2]; N];
                for (slot, skips) in skips.iter_mut().enumerate() {
                    let distance = if done == 1 { reversed(slot, N) * (points / N) } else { slot * done };
                    *skips = [0, 1].map(|part| {
                        [distance as isize * from[part].step, (slot * done) as isize * to[part].step]
                    });
                }
                for index in 0..points / N {
                    let position = index & (done - 1);
                    let mut values = [[simd.floats(0.0); 2]; N];
                    let first = (index - position) * N + position;
                    let source = if done == 1 { reversed(first, points) } else { first };
                    unroll!(slot < N => unroll!(part < 2 => {
                        let (address, columns) = from[part].at::<N>(source, skips[slot][part][0]);
                        // SAFETY: the caller's promise, as the point is below `points`.
                        values[slot][part] = unsafe { Word::load(simd, address, columns) }.bitcast();
                    }));
                    if let Some(scales) = scales {
                        let scales: Floats<S> = scales.bitcast();
                        unroll!(slot < N => unroll!(part < 2 => values[slot][part] *= scales));
                    }
                    unroll!(stage < N.ilog2() as usize => unroll!(pair < N / 2 => {
                        let low = pair & ((1 << stage) - 1);
                        let (even, odd) = (2 * pair - low, 2 * pair - low + (1 << stage));
                        let twiddle = twiddles[(position + low * done) * (turn >> stage)];
                        [values[even], values[odd]] = butterfly(values[even], values[odd], twiddle);
                    }));
                    unroll!(slot < N => unroll!(part < 2 => {
                        let (address, columns) = to[part].at::<N>(first, skips[slot][part][1]);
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
        let cycles = 2 * self.points * self.points.ilog2() as usize;
        executor.split(self.groups * across, cycles, &|strips, context| {
            for index in strips {
                with_machine!(context.isa, simd => self.run_strip(simd, context, index / across, index % across * LANES));
            }
        });
    }

    fn workspace(&self) -> usize {
        if self.points <= Self::MAX_STAGED_POINTS { 2 * self.points * 2 * VECTOR_BYTES } else { 0 }
    }
}
