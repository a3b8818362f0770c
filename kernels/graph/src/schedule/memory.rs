//! Which memory each buffer lies in.

use super::offsets::{LiveRange, assign_offsets};
use super::{Schedule, Step};
use crate::ir::Buffer;

/// Folded and packed constants may take this many bytes,
const FOLDING_ALLOWANCE: usize = 512 << 20;
/// and this many times the constants that they come from.
const FOLDING_GROWTH: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum Location {
    /// Constant data that only the setup reads, or a buffer that nothing touches.
    Elsewhere,
    Port(usize),
    /// In the graph's own memory.
    Kept {
        offset: usize,
        size: usize,
    },
    /// In a session's memory, or for the setup, in memory that lasts as long as compilation.
    Transient {
        offset: usize,
        size: usize,
    },
}

pub(crate) struct MemoryPlan {
    /// Of each buffer.
    pub locations: Vec<Location>,
    pub kept_bytes: usize,
    pub setup_bytes: usize,
    pub session_bytes: usize,
}

impl Schedule<'_> {
    /// If folding would take far more memory than the constants do, each dispatch computes them instead.
    pub fn plan_memory(&mut self) -> MemoryPlan {
        let plan = MemoryPlan::new(self);
        let given: usize = self.buffers.iter().filter_map(Buffer::data).map(|data| data.len()).sum();
        if plan.kept_bytes + plan.setup_bytes <= FOLDING_ALLOWANCE + FOLDING_GROWTH * given {
            return plan;
        }
        self.steps.splice(..0, std::mem::take(&mut self.setup));
        for buffer in &mut self.buffers {
            if let Buffer::Computed { is_constant, .. } = buffer {
                *is_constant = false;
            }
        }
        MemoryPlan::new(self)
    }
}

impl MemoryPlan {
    fn new(Schedule { setup, steps, buffers }: &Schedule) -> Self {
        let in_setup = lifetimes(setup, buffers.len());
        let in_dispatch = lifetimes(steps, buffers.len());
        let mut locations = vec![Location::Elsewhere; buffers.len()];
        let [mut kept, mut temporary, mut transient] = [const { Vec::new() }; 3];
        for (index, buffer) in buffers.iter().enumerate() {
            let live = |(first, last)| LiveRange { buffer: index, size: buffer.size(), first, last };
            match (buffer, in_dispatch[index]) {
                (&Buffer::Port(port), _) => locations[index] = Location::Port(port),
                (Buffer::Computed { is_constant: false, .. }, lifetime) => {
                    transient.extend(lifetime.map(live))
                }
                (_, Some(_)) => kept.push(live((0, 0))),
                (Buffer::Computed { .. }, None) => temporary.extend(in_setup[index].map(live)),
                (Buffer::Borrowed(_) | Buffer::Owned(_), None) => {}
            }
        }

        let mut place = |ranges, location: fn(usize, usize) -> Location| {
            assign_offsets(ranges, |buffer, offset| {
                locations[buffer] = location(offset, buffers[buffer].size())
            })
        };
        let kept_bytes = place(kept, |offset, size| Location::Kept { offset, size });
        let setup_bytes = place(temporary, |offset, size| Location::Transient { offset, size });
        let session_bytes = place(transient, |offset, size| Location::Transient { offset, size });
        Self { locations, kept_bytes, setup_bytes, session_bytes }
    }
}

/// For each buffer, the first and the last of `steps` that touches it.
fn lifetimes(steps: &[Step], buffers: usize) -> Vec<Option<(usize, usize)>> {
    let mut lifetimes = vec![None; buffers];
    for (index, step) in steps.iter().enumerate() {
        for &buffer in &step.buffers {
            lifetimes[buffer].get_or_insert((index, index)).1 = index;
        }
    }
    lifetimes
}
