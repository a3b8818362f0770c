//! Copies between views, for the data movement that strides cannot absorb.

mod borders;
mod plane;

use fearless_simd::{i8x16, i16x16, i32x16};

pub use self::borders::{Borders, WithBorders};
pub(crate) use self::plane::copy_block;
use self::plane::copy_elements;
use crate::access::{Extent, Rows};
use crate::machine::with_machine;
use crate::{Context, Executor, Kernel, LANES, View};

/// A length, with its steps in the source and in the destination.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub len: usize,
    pub from: isize,
    pub to: isize,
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

impl Transfer {
    pub fn new(from: &View, to: &View) -> Self {
        assert!(from.dims == to.dims && from.element.size() == to.element.size());
        let mut axes = merged_axes(from, to);

        // A few adjacent elements move as one word.
        let mut size = from.element.size();
        let fits_a_word = |axis: &mut Axis| {
            [axis.from, axis.to] == [size as isize; 2] && matches!(axis.len * size, 2 | 4 | 8)
        };
        size *= axes.pop_if(fits_a_word).map_or(1, |axis| axis.len);
        let single = Axis { len: 1, from: size as isize, to: size as isize };

        // A plane has the destination's innermost axis, and the source's if the copy transposes.
        let inner = axes.pop().unwrap_or(single);
        let gathers = inner.from != 0 && inner.from.abs() != single.from;
        let source_inner = axes.iter().rposition(|axis| axis.from == single.from).filter(|_| gathers);
        // A plane of a few elements would not repay finding it.
        let next =
            axes.len().checked_sub(1).filter(|&index| axes[index].len >= LANES || inner.len * size > 256);
        let nearest = source_inner.or(next).filter(|&index| inner.len * axes[index].len >= 4 * LANES);
        let longest = || (0..axes.len()).max_by_key(|&index| axes[index].len);
        let outer = nearest.or_else(longest).map_or(single, |index| axes.remove(index));
        let stack = axes.pop().unwrap_or(single);

        // Blocks are about square for a transposition, and otherwise as wide as they can be.
        let elements = BLOCK_BYTES / size;
        let square_side = (elements / outer.len).max(elements.isqrt()).next_multiple_of(LANES);
        let width = inner.len.min(elements).min(if source_inner.is_some() { square_side } else { elements });
        let height = (elements / width).clamp(1, outer.len);
        let depth = (elements / width / height).clamp(1, stack.len);

        let rows = |step: fn(&Axis) -> isize| {
            Rows::new(&axes.iter().map(|axis| (axis.len, step(axis))).collect::<Vec<_>>())
        };
        Self {
            from: Extent::new(from, 0),
            to: Extent::new(to, 0),
            size,
            axes: [inner, outer, stack],
            block: [width, height, depth],
            stacks: [rows(|axis| axis.from), rows(|axis| axis.to)],
        }
    }

    /// Whether the source of a plane, and whether its destination, goes by way of the workspace.
    ///
    /// A transposition walks down many rows at once. Where those would compete for the same few cache sets,
    /// it works on a compact copy of them instead.
    fn staging(&self, [inner, outer]: [Axis; 2]) -> [bool; 2] {
        let size = self.size as isize;
        let transposes = inner.to == size && outer.from == size && inner.len.min(outer.len) >= LANES;
        [
            transposes && size < 4 && inner.from % CONFLICTING_STEP == 0,
            transposes && outer.to % CONFLICTING_STEP == 0,
        ]
    }
}

/// The fewest axes that cover both views, with the destination's innermost last.
fn merged_axes(from: &View, to: &View) -> Vec<Axis> {
    let pairs = from.axes().zip(to.axes()).filter(|(from, _)| from.0 > 1);
    let mut sorted: Vec<_> = pairs.map(|((len, from), (_, to))| Axis { len, from, to }).collect();
    sorted.sort_by_key(|axis| std::cmp::Reverse(axis.to.abs()));
    let mut axes = Vec::<Axis>::new();
    for axis in sorted {
        let whole_steps = [axis.from, axis.to].map(|step| step * axis.len as isize);
        match axes.last_mut() {
            Some(outer) if [outer.from, outer.to] == whole_steps => {
                *outer = Axis { len: outer.len * axis.len, ..axis }
            }
            _ => axes.push(axis),
        }
    }
    axes
}

impl Kernel for Transfer {
    fn run(&self, executor: &dyn Executor) {
        let [across, down, deep] = [0, 1, 2].map(|axis| self.axes[axis].len.div_ceil(self.block[axis]));
        let cycles = 30 + self.block[2] * self.block[1] * (2 + self.block[0] * self.size / 16);
        executor.split(self.stacks[0].count() * deep * down * across, cycles, &|blocks, context| {
            assert!(self.workspace() <= context.workspace.len());
            let source = self.from.resolve(context.memory);
            let destination = self.to.resolve_mut(context.memory);
            for index in blocks {
                let row = index / across;
                let plane = index / across / down;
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
                    unsafe { self.copy_staged(context, from, to, [inner, outer]) };
                    (from, to) = (from.wrapping_offset(stack.from), to.wrapping_offset(stack.to));
                }
            }
        });
    }

    fn workspace(&self) -> usize {
        if self.staging([self.axes[0], self.axes[1]]).contains(&true) { 2 * BLOCK_BYTES } else { 0 }
    }
}

impl Transfer {
    /// # Safety
    ///
    /// As for [`copy_block`], and the context must have the workspace that this kernel asks for.
    unsafe fn copy_staged(
        &self,
        context: &Context,
        mut from: *const u8,
        to: *mut u8,
        [mut inner, mut outer]: [Axis; 2],
    ) {
        let size = self.size as isize;
        let copy = |from, to, block| {
            // SAFETY: the caller's promise, and a stage holds any block.
            with_machine!(context.isa, simd => unsafe {
                match self.size {
                    1 => copy_block::<_, i8, i8x16<_>>(simd, from, to, block),
                    2 => copy_block::<_, i16, i16x16<_>>(simd, from, to, block),
                    4 => copy_block::<_, i32, i32x16<_>>(simd, from, to, block),
                    _ => copy_elements::<i64>(from, to, block),
                }
            })
        };
        let [stages_source, stages_destination] = self.staging([inner, outer]);
        let source = context.workspace.as_ptr();
        let destination = source.wrapping_add(BLOCK_BYTES);
        if stages_source {
            let compact = outer.len as isize * size;
            copy(from, source, [Axis { to: size, ..outer }, Axis { to: compact, ..inner }]);
            (from, inner.from) = (source, compact);
        }
        if stages_destination {
            let compact = inner.len as isize * size;
            copy(from, destination, [inner, Axis { to: compact, ..outer }]);
            (from, inner.from, outer.from) = (destination, size, compact);
        }
        copy(from, to, [inner, outer]);
    }
}
