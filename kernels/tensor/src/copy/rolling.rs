//! Copies from and to rolling windows, as a few ordinary copies of boxes.

use std::array;

use super::{copy, copy_rows};
use crate::{BackedTensor, Isa, Layout, MAX_ROLLING_RANK, Pool, TensorRef};

/// A number for each axis. Those past the rank mean nothing.
type PerAxis = [usize; MAX_ROLLING_RANK];

/// As [`copy`]. Of the elements that share a place in the destination, the last in row-major order stays.
///
/// The time depends on the size of the destination's window, however large the shape is.
///
/// # Panics
///
/// If the two differ in shape or element size.
#[inline]
pub fn copy_backed(isa: Isa, pool: &Pool, source: &BackedTensor<'_>, destination: &BackedTensor<'_>) {
    if source.is_rolling() || destination.is_rolling() {
        assert_eq!(source.dims(), destination.dims(), "copy between unlike tensors");
        copy_rolling(isa, pool, source.dims(), source.window(), destination.window());
    } else {
        copy(isa, pool, source.window(), destination.window());
    }
}

fn copy_rolling(isa: Isa, pool: &Pool, dims: &[usize], source: &TensorRef<'_>, destination: &TensorRef<'_>) {
    let padded =
        |sizes: &[usize]| -> PerAxis { array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)) };
    let shape = padded(dims);
    let period = padded(source.layout().dims());
    // Only the last window's worth of each axis survives in the destination.
    let kept = padded(destination.layout().dims());
    let start: PerAxis = array::from_fn(|axis| shape[axis] - kept[axis]);

    let mut filled: PerAxis = array::from_fn(|axis| kept[axis].min(period[axis]));
    for_each_piece([(source, start), (destination, start)], filled, &|from, to| copy(isa, pool, from, to));

    // The source repeats from there on, so what is filled can be doubled until it is all.
    for axis in (0..dims.len()).rev() {
        while filled[axis] < kept[axis] {
            let mut next = start;
            next[axis] += filled[axis];
            let mut extent = filled;
            extent[axis] = filled[axis].min(kept[axis] - filled[axis]);
            // The two boxes may interleave, but share no element.
            for_each_piece([(destination, start), (destination, next)], extent, &|from, to| {
                copy_rows(isa, pool, &from.read_only(), to)
            });
            filled[axis] += extent[axis];
        }
    }
}

/// Cuts two boxes of the same `extent`, each given by its window and its first coordinates, wherever either wraps
/// round, and calls `body` on each pair of pieces.
fn for_each_piece(
    boxes: [(&TensorRef<'_>, PerAxis); 2],
    extent: PerAxis,
    body: &dyn Fn(&TensorRef<'_>, &TensorRef<'_>),
) {
    for axis in 0..boxes[0].0.layout().rank() {
        let [from, to] = boxes.map(|(window, start)| {
            let wrap = window.layout().dims()[axis];
            wrap - start[axis] % wrap
        });
        let room = from.min(to);
        if room < extent[axis] {
            let [mut before, mut after] = [extent; 2];
            before[axis] = room;
            after[axis] -= room;
            let mut rest = boxes;
            rest.iter_mut().for_each(|(_, start)| start[axis] += room);
            for_each_piece(boxes, before, body);
            return for_each_piece(rest, after, body);
        }
    }
    let [from, to] = boxes.map(|(window, start)| piece(window, start, extent));
    body(&from, &to);
}

/// A box that does not wrap round.
fn piece<'a>(window: &TensorRef<'a>, start: PerAxis, extent: PerAxis) -> TensorRef<'a> {
    let whole = window.layout();
    let axes = whole.dims().iter().zip(whole.strides()).zip(start);
    let offset = axes.map(|((wrap, stride), coordinate)| coordinate % wrap * stride).sum();
    Layout::strided(&extent[..whole.rank()], whole.strides())
        .and_then(|layout| {
            TensorRef::new(window.span().clamped(offset, usize::MAX), window.element(), layout)
        })
        .expect("the box lies inside the window")
}
