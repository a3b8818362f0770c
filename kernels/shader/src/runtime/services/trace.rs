//! What traced programs tell the driver.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::ir::{Action, Memory, Site, region};
use crate::runtime::TracedLane;
use crate::runtime::kernels::{Place, Wave, lanes_of};

/// `args` are the mask and the operands of [`Service::Trace`](crate::ir::Service::Trace). A wave holds one group.
pub fn trace(wave: &Wave, number: u32, site: &Arc<Site>, args: &[Place]) {
    let (frame, context) = (wave.frame, &*wave.context);
    let bytes = match site.action {
        Action::Read(bytes) | Action::Write(bytes) | Action::Atomic { bytes, .. } => bytes as usize,
        Action::Fence(_) | Action::Barrier(_) => 0,
    };
    let mut lanes = SmallVec::<[TracedLane; 64]>::new();
    let mut group = [0; 3];
    for chunk in wave.chunks.clone() {
        let [invocations, regions, offsets] = [1, 5, 6].map(|arg| frame.read::<u32>(args[arg], chunk));
        let values = frame.read_wide(args[7], chunk);
        for lane in lanes_of(frame.bits(args[0], chunk)) {
            let offset = offsets[lane] as usize;
            // An access outside its region touches nothing.
            let Some(span) = context.record(regions[lane]).span().get(offset, bytes) else { continue };
            let (memory, address) = match regions[lane] {
                region::SHARED => (Memory::Shared, offset),
                _ => (Memory::Device, span.as_ptr().addr()),
            };
            if lanes.is_empty() {
                group = [2, 3, 4].map(|arg| frame.lane(args[arg], chunk, lane));
            }
            lanes.push(TracedLane { invocation: invocations[lane], memory, address, value: values[lane] });
        }
    }
    if !lanes.is_empty() {
        context.resources.traced(number, site, group, &lanes);
    }
}
