//! Copies between views, for the data movement that strides cannot absorb.

use std::mem::MaybeUninit;
use std::ptr;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{i8x16, i16x16, i32x16};
use softtensor_tensor::Isa;

use crate::access::{Extent, Rows};
use crate::machine::{Machine, read_first, with_machine, write_first};
use crate::{Context, Kernel, LANES, View};

/// Copies up to 64 bytes without a call, as two pieces that may overlap.
///
/// # Safety
///
/// `len` bytes must be readable at `from` and writable at `to`.
#[inline(always)]
pub(crate) unsafe fn copy_short(from: *const u8, to: *mut u8, len: usize) {
    macro_rules! ends {
        ($($size:literal)*) => {$(
            if len >= $size {
                // SAFETY: both pieces lie in the `len` bytes.
                return unsafe {
                    ptr::copy(from, to, $size);
                    ptr::copy(from.add(len - $size), to.add(len - $size), $size);
                };
            }
        )*};
    }
    ends!(32 16 8 4 2 1);
}

/// # Safety
///
/// `len` bytes must be readable at `from` and writable at `to`.
#[inline(always)]
pub(crate) unsafe fn copy_run(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { if len <= 64 { copy_short(from, to, len) } else { ptr::copy(from, to, len) } }
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    len: usize,
    from: isize,
    to: isize,
}

/// Copies the elements of one view to another of the same shape.
pub struct Transfer {
    from: Extent,
    to: Extent,
    /// The bytes that move as one.
    size: usize,
    /// The destination's innermost axis, then the source's or else the destination's next, then one along
    /// which those planes are stacked.
    axes: [Axis; 3],
    /// How much of each a unit of work covers.
    block: [usize; 3],
    /// The remaining axes, in the source and in the destination.
    stacks: [Rows; 2],
}

const BLOCK_BYTES: usize = 16 << 10;
/// Rows a multiple of this apart share at most two sets of a first-level cache.
const CONFLICTING_STEP: isize = 2048;

#[repr(align(64))]
struct Stage(#[expect(dead_code, reason = "used through pointers")] [u8; BLOCK_BYTES]);

impl Transfer {
    pub fn new(from: &View, to: &View) -> Self {
        assert!(from.dims == to.dims && from.element.size() == to.element.size());
        let pairs = from.axes().zip(to.axes()).filter(|(from, _)| from.0 > 1);
        let mut sorted: Vec<_> = pairs.map(|((len, from), (_, to))| Axis { len, from, to }).collect();
        sorted.sort_by_key(|axis| std::cmp::Reverse(axis.to.abs()));
        let mut axes = Vec::<Axis>::new();
        for axis in sorted {
            match axes.last_mut() {
                Some(outer)
                    if [outer.from, outer.to]
                        == [axis.from, axis.to].map(|step| step * axis.len as isize) =>
                {
                    *outer = Axis { len: outer.len * axis.len, ..axis };
                }
                _ => axes.push(axis),
            }
        }
        let mut size = from.element.size();
        let fits_a_word = |axis: &mut Axis| {
            [axis.from, axis.to] == [size as isize; 2] && matches!(axis.len * size, 2 | 4 | 8)
        };
        size *= axes.pop_if(fits_a_word).map_or(1, |axis| axis.len);
        let single = Axis { len: 1, from: size as isize, to: size as isize };
        let inner = axes.pop().unwrap_or(single);
        let gathers = inner.from != 0 && inner.from.abs() != single.from;
        let crossing = axes.iter().rposition(|axis| axis.from == single.from).filter(|_| gathers);
        // A plane of a few elements would not repay finding it.
        let next =
            axes.len().checked_sub(1).filter(|&index| axes[index].len >= LANES || inner.len * size > 256);
        let nearest = crossing.or(next).filter(|&index| inner.len * axes[index].len >= 4 * LANES);
        let longest = || (0..axes.len()).max_by_key(|&index| axes[index].len);
        let outer = nearest.or_else(longest).map_or(single, |index| axes.remove(index));
        let elements = BLOCK_BYTES / size;
        let width = inner.len.min(if crossing.is_some() {
            (elements / outer.len).max(elements.isqrt()).next_multiple_of(LANES).min(elements)
        } else {
            elements
        });
        let height = (elements / width).clamp(1, outer.len);
        let stack = axes.pop().unwrap_or(single);
        let rows = |step: fn(&Axis) -> isize| {
            Rows::new(&axes.iter().map(|axis| (axis.len, step(axis))).collect::<Vec<_>>())
        };
        Self {
            from: Extent::new(from, 0),
            to: Extent::new(to, 0),
            size,
            axes: [inner, outer, stack],
            block: [width, height, (elements / width / height).clamp(1, stack.len)],
            stacks: [rows(|axis| axis.from), rows(|axis| axis.to)],
        }
    }
}

impl Kernel for Transfer {
    fn run(&self, context: &Context) {
        let [across, down, deep] = [0, 1, 2].map(|axis| self.axes[axis].len.div_ceil(self.block[axis]));
        let cycles = 30 + self.block[2] * self.block[1] * (2 + self.block[0] * self.size / 16);
        context.split(self.stacks[0].count() * deep * down * across, cycles, &|blocks| {
            let (source, destination) = (self.from.resolve(context.memory), self.to.resolve(context.memory));
            for index in blocks {
                let (row, plane) = (index / across, index / across / down);
                let mut from = source.wrapping_offset(self.stacks[0].locate(plane / deep).0);
                let mut to = destination.wrapping_offset(self.stacks[1].locate(plane / deep).0);
                let mut block = self.axes;
                for (axis, position) in [index % across, row % down, plane % deep].into_iter().enumerate() {
                    let start = position * self.block[axis];
                    from = from.wrapping_offset(start as isize * block[axis].from);
                    to = to.wrapping_offset(start as isize * block[axis].to);
                    block[axis].len = self.block[axis].min(block[axis].len - start);
                }
                let [inner, outer, stack] = block;
                for _ in 0..stack.len {
                    // SAFETY: the plane lies in both views.
                    unsafe { self.copy_staged(context.isa, from, to, [inner, outer]) };
                    (from, to) = (from.wrapping_offset(stack.from), to.wrapping_offset(stack.to));
                }
            }
        });
    }
}

impl Transfer {
    /// A transposition walks down many rows at once. Where those would compete for the same few cache sets,
    /// it works on a compact copy of them instead.
    ///
    /// # Safety
    ///
    /// As for [`copy_block`].
    unsafe fn copy_staged(
        &self,
        isa: Isa,
        mut from: *const u8,
        to: *mut u8,
        [mut inner, mut outer]: [Axis; 2],
    ) {
        let size = self.size as isize;
        let copy = |from, to, block| {
            // SAFETY: the caller's promise, and a stage holds any block.
            with_machine!(isa, simd => unsafe {
                match self.size {
                    1 => copy_block::<_, i8, i8x16<_>>(simd, from, to, block),
                    2 => copy_block::<_, i16, i16x16<_>>(simd, from, to, block),
                    4 => copy_block::<_, i32, i32x16<_>>(simd, from, to, block),
                    _ => copy_elements::<i64>(from, to, block),
                }
            })
        };
        let transposes = inner.to == size && outer.from == size && inner.len.min(outer.len) >= LANES;
        let mut stages = MaybeUninit::<[Stage; 2]>::uninit();
        let [source, destination] =
            [0, 1].map(|index| stages.as_mut_ptr().cast::<Stage>().wrapping_add(index).cast::<u8>());
        if transposes && size < 4 && inner.from % CONFLICTING_STEP == 0 {
            let compact = outer.len as isize * size;
            copy(from, source, [Axis { to: size, ..outer }, Axis { to: compact, ..inner }]);
            (from, inner.from) = (source, compact);
        }
        if transposes && outer.to % CONFLICTING_STEP == 0 {
            let compact = inner.len as isize * size;
            copy(from, destination, [inner, Axis { to: compact, ..outer }]);
            (from, inner.from, outer.from) = (destination, size, compact);
        }
        copy(from, to, [inner, outer]);
    }
}

/// # Safety
///
/// As for every function below, each element of the block must be readable in the source and writable in
/// the destination.
unsafe fn copy_block<S: Machine, T: Pod, V: SimdBase<S, Array = [T; LANES]>>(
    simd: S,
    from: *const u8,
    to: *mut u8,
    block: [Axis; 2],
) {
    // SAFETY: each case visits the elements of the block and no others.
    simd.vectorize(
        #[inline(always)]
        move || unsafe {
            let (from, to, [inner, outer], size) = (from, to, block, size_of::<T>() as isize);
            let transposes = inner.to == size && outer.from == size;
            let interleaves = transposes && outer.to == inner.len as isize * size;
            let separates = transposes && inner.from == outer.len as isize * size;
            match (inner.len, outer.len) {
                _ if inner.to == size && (inner.from == size || inner.from == 0 || inner.from == -size) => {
                    for row in 0..outer.len as isize {
                        let (from, to) = (from.offset(row * outer.from), to.offset(row * outer.to));
                        if inner.from == size {
                            copy_run(from, to, inner.len * size_of::<T>());
                        } else if inner.from == 0 {
                            let value = from.cast::<T>().read_unaligned();
                            (0..inner.len).for_each(|index| to.cast::<T>().add(index).write_unaligned(value));
                        } else {
                            (0..inner.len).for_each(|index| {
                                move_one(from.cast::<T>().sub(index), to.cast::<T>().add(index))
                            });
                        }
                    }
                }
                (2, _) if interleaves => interleave::<T, 2>(from, to, inner.from, outer.len),
                (3, _) if interleaves => interleave::<T, 3>(from, to, inner.from, outer.len),
                (4, _) if interleaves => interleave::<T, 4>(from, to, inner.from, outer.len),
                (_, 2) if separates => separate::<T, 2>(from, to, outer.to, inner.len),
                (_, 3) if separates => separate::<T, 3>(from, to, outer.to, inner.len),
                (_, 4) if separates => separate::<T, 4>(from, to, outer.to, inner.len),
                (5.., 5..) if transposes => {
                    // The last square of each axis overlaps the one before it.
                    let starts = |len: usize| {
                        (0..len)
                            .step_by(LANES)
                            .map(move |start| start.min(len.saturating_sub(LANES)) as isize)
                    };
                    for y in starts(outer.len) {
                        for x in starts(inner.len) {
                            let (from, to) =
                                (from.offset(x * inner.from + y * size), to.offset(y * outer.to + x * size));
                            if inner.len.min(outer.len) >= LANES {
                                transpose_square::<S, T, V>(
                                    simd,
                                    from,
                                    to,
                                    [inner, outer].map(|axis| Axis { len: LANES, ..axis }),
                                );
                            } else {
                                transpose_square::<S, T, V>(simd, from, to, [inner, outer]);
                            }
                        }
                    }
                }
                _ => copy_elements::<T>(from, to, [inner, outer]),
            }
        },
    );
}

#[inline(always)]
unsafe fn move_one<T: Copy>(from: *const T, to: *mut T) {
    // SAFETY: the caller's promise.
    unsafe { to.write_unaligned(from.read_unaligned()) };
}

#[inline(never)]
unsafe fn copy_elements<T: Copy>(from: *const u8, to: *mut u8, mut block: [Axis; 2]) {
    if block[0].len < block[1].len.min(8) {
        block.reverse();
    }
    let [inner, outer] = block;
    for y in 0..outer.len as isize {
        for x in 0..inner.len as isize {
            // SAFETY: an element of the block.
            unsafe {
                move_one::<T>(
                    from.offset(y * outer.from + x * inner.from).cast(),
                    to.offset(y * outer.to + x * inner.to).cast(),
                );
            }
        }
    }
}

/// From `N` planes to pixels of `N` channels.
#[inline(always)]
unsafe fn interleave<T: Copy, const N: usize>(
    from: *const u8,
    to: *mut u8,
    plane_step: isize,
    pixels: usize,
) {
    for pixel in 0..pixels {
        for channel in 0..N {
            // SAFETY: an element of the block.
            unsafe {
                move_one(
                    from.offset(channel as isize * plane_step).cast::<T>().add(pixel),
                    to.cast::<T>().add(pixel * N + channel),
                );
            }
        }
    }
}

/// From pixels of `N` channels to `N` planes.
#[inline(always)]
unsafe fn separate<T: Copy, const N: usize>(from: *const u8, to: *mut u8, plane_step: isize, pixels: usize) {
    for pixel in 0..pixels {
        for channel in 0..N {
            // SAFETY: an element of the block.
            unsafe {
                move_one(
                    from.cast::<T>().add(pixel * N + channel),
                    to.offset(channel as isize * plane_step).cast::<T>().add(pixel),
                );
            }
        }
    }
}

/// Four perfect shuffles of sixteen rows transpose them.
#[inline(always)]
unsafe fn transpose_square<S: Machine, T: Pod, V: SimdBase<S, Array = [T; LANES]>>(
    simd: S,
    from: *const u8,
    to: *mut u8,
    [inner, outer]: [Axis; 2],
) {
    macro_rules! square {
        ($($index:literal)*) => {{
            // SAFETY: rows of the block. Where it has too few, its last is repeated.
            let mut rows = unsafe {
                [$({
                    let row = from.offset((inner.len as isize - 1).min($index) * inner.from);
                    V::load_array(simd, read_first(simd, row, outer.len * size_of::<T>()))
                }),*]
            };
            for _ in 0..4 {
                rows = [$({
                    let (upper, lower) = (rows[$index / 2], rows[$index / 2 + LANES / 2]);
                    if $index & 1 == 0 { upper.zip_low(lower) } else { upper.zip_high(lower) }
                }),*];
            }
            $(if $index < outer.len {
                let (row, len) = (rows[$index].to_array(), inner.len * size_of::<T>());
                // SAFETY: a row of the block.
                unsafe { write_first(simd, to.offset($index * outer.to), len, row) };
            })*
        }};
    }
    square!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
