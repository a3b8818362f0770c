//! Copying one plane of elements, in the way that its strides allow.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::Axis;
use crate::LANES;
use crate::machine::{Machine, copy_run, read_first, transposed, write_first};

/// # Safety
///
/// As for every function below, each element of the block must be readable in the source and writable in
/// the destination.
pub(crate) unsafe fn copy_block<S: Machine, T: Pod, V: SimdBase<S, Array = [T; LANES]>>(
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
pub(super) unsafe fn copy_elements<T: Copy>(from: *const u8, to: *mut u8, mut block: [Axis; 2]) {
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
            let rows = unsafe {
                [$({
                    let row = from.offset((inner.len as isize - 1).min($index) * inner.from);
                    V::load_array(simd, read_first(simd, row, outer.len * size_of::<T>()))
                }),*]
            };
            let rows = transposed(rows);
            $(if $index < outer.len {
                let row = rows[$index].to_array();
                let len = inner.len * size_of::<T>();
                // SAFETY: a row of the block.
                unsafe { write_first(simd, to.offset($index * outer.to), len, row) };
            })*
        }};
    }
    square!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}
