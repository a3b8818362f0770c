//! Choosing how wide waves are, and how workgroups are packed into them.

use super::width;
use crate::interface::Interface;
use crate::ir::{Builtin, Function, Node, Op, Stability};
use crate::native::Native;
use crate::passes::{self, Packing, Shape};
use crate::{MAX_NATIVE_LANES, Options, SUBGROUP_SIZE};

/// The lanes of an interpreted wave: enough to hide the cost of each step, few enough for the L1 cache.
pub const INTERPRETED_LANES: u32 = 256;
/// Workgroups are not packed beyond this much shared and private memory for a wave.
const MAX_PACKED_MEMORY: u32 = 256 << 10;

/// A workgroup that is narrower than this means its neighbours in memory to lie along another axis.
const MIN_LINE_WIDTH: u32 = 4;

/// A native wave of this many lanes gains more from a uniform workgroup than from a second one.
const MIN_UNPACKED_LANES: u32 = 32;

/// What a shader does that limits how its invocations can be laid out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub has_barriers: bool,
    pub has_loops: bool,

    uses_subgroups: bool,
    /// It may wait for another workgroup, which therefore must not be in the same wave.
    may_spin: bool,
    /// Lanes may leave a loop at different times, which they do less in a square than along a line.
    diverges: bool,
    /// It does more with its workgroup's position along x than to find its own.
    uses_column: bool,
    /// The number of vectors that suits a native wave.
    pub native_vectors: u32,
}

impl Traits {
    pub fn of(function: &Function) -> Self {
        let (diverges, native_vectors) = (passes::has_divergent_loop(function), width::vectors(function));
        let mut traits = Self { diverges, native_vectors, ..Self::default() };
        let (uses, mut loops) = (function.use_counts(), 0);
        for &node in &function.body {
            loops = loops + u32::from(node == Node::Loop) - u32::from(node == Node::EndLoop);
            traits.has_loops |= loops > 0;
            let Node::Inst(value) = node else { continue };
            match function[value].op {
                Op::Atomic(..) => traits.may_spin |= loops > 0 && uses[value.index()] > 0,
                Op::Load(_, Stability::Volatile) | Op::Fence => traits.may_spin |= loops > 0,
                Op::Barrier => traits.has_barriers = true,
                Op::Builtin(Builtin::GroupId(0)) => traits.uses_column = uses[value.index()] > 1,
                Op::Shuffle | Op::Ballot | Op::Builtin(Builtin::SubgroupId | Builtin::SubgroupLane) => {
                    traits.uses_subgroups = true
                }
                _ => {}
            }
        }
        traits
    }

    /// The lanes of a native wave, if there is to be native code.
    pub fn native_lanes(self, options: &Options) -> Option<u32> {
        let lanes = Native::vector_lanes(options.isa).filter(|_| options.native)?;
        Some((lanes * self.native_vectors).max(SUBGROUP_SIZE))
    }

    /// The layout in waves of about `lanes` lanes, with workgroups side by side if `packing` says so and they fit.
    pub fn shape(self, interface: &Interface, lanes: u32, packing: Packing, is_native: bool) -> Shape {
        let Interface { workgroup_size, shared_bytes, private_bytes, .. } = *interface;
        let invocations: u32 = workgroup_size.iter().product();
        let is_tied = self.has_barriers || self.uses_subgroups || shared_bytes > 0;
        let packing = if packing == Packing::Line && is_tied { Packing::Row } else { packing };
        let whole_group = invocations.next_multiple_of(if self.uses_subgroups { SUBGROUP_SIZE } else { 1 });
        let group_lanes = if packing == Packing::Line { workgroup_size[0] } else { whole_group };
        let memory = shared_bytes + private_bytes * group_lanes;
        let groups = (lanes / group_lanes).min(MAX_PACKED_MEMORY / memory.max(1));
        let is_wide_enough = is_native && packing != Packing::Line && whole_group >= MIN_UNPACKED_LANES;
        let (packing, group_lanes, lanes) = match groups {
            2.. if !self.may_spin && packing != Packing::Single && !is_wide_enough => {
                (packing, group_lanes, groups * group_lanes)
            }
            // A second wave would be half empty.
            _ if (self.has_barriers && !is_native)
                || whole_group <= (lanes * 3 / 2).min(MAX_NATIVE_LANES) =>
            {
                (Packing::Single, whole_group, whole_group)
            }
            _ => (Packing::Single, whole_group, whole_group.div_ceil(whole_group.div_ceil(lanes))),
        };
        let lanes = lanes.next_multiple_of(SUBGROUP_SIZE);
        let are_free = !is_tied && !self.may_spin && private_bytes == 0;
        let concurrent = self.has_barriers && group_lanes > lanes;
        Shape {
            workgroup_size,
            lanes,
            group_lanes,
            packing,
            concurrent,
            reads_ahead: is_native,
            compacting: is_native && are_free && (packing != Packing::Single || invocations >= SUBGROUP_SIZE),
            shared_bytes,
            private_bytes,
        }
    }

    /// The packing for a dispatch of `count` workgroups.
    pub fn packing(self, interface: &Interface, count: [u32; 3], options: &Options) -> Packing {
        let lanes = self.native_lanes(options).unwrap_or(INTERPRETED_LANES);
        let [shape, line] =
            [Packing::Row, Packing::Line].map(|packing| self.shape(interface, lanes, packing, true));
        let (columns, rows) = (u64::from(count[0]), u64::from(count[1]) * u64::from(count[2]));
        let padded = columns.next_multiple_of(shape.groups_per_wave().into());
        let suits_lines = !self.diverges
            && !self.uses_column
            && line.waves_per_group() > 1
            && interface.workgroup_size[0] >= MIN_LINE_WIDTH
            && columns.next_multiple_of(line.groups_per_wave().into()) * 7 <= columns * 8;
        match shape.packing {
            _ if line.packing == Packing::Line && suits_lines => Packing::Line,
            // With one workgroup, much more is uniform.
            _ if (columns, rows) == (1, 1) => Packing::Single,
            Packing::Row if rows > 1 && padded * 3 > columns * 4 && columns * rows < 1 << 31 => Packing::Flat,
            packing => packing,
        }
    }
}
