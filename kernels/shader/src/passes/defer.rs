//! Finding atomic updates that nothing in the dispatch can observe.

use rustc_hash::FxHashSet;

use crate::ir::{Atomic, Function, Op, Stability, operand, region};

/// Marks the 32-bit updates of device memory as deferred, if the shader has no other way to see them or
/// to order anything by them.
pub fn defer_atomics(function: &mut Function) {
    let uses = function.use_counts();
    let (mut updates, mut updated, mut accessed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for value in function.values() {
        let inst = &function[value];
        let handle = || function.constant(inst.args[operand::REGION]);
        match inst.op {
            Op::Atomic(..) if handle() == Some(region::SHARED.into()) => {}
            Op::Atomic(access, Atomic::Update(alu))
                if access.bytes == 4 && uses[value.index()] == 0 && handle().is_some() =>
            {
                updates.push((value, Op::Atomic(access, Atomic::Deferred(alu))));
                // Two kinds of update of one region would lose their order.
                updated.insert((handle(), alu));
            }
            Op::Atomic(..) | Op::Fence | Op::Load(_, Stability::Volatile) => return,
            Op::Load(..) | Op::Store(_) => drop(accessed.insert(handle())),
            // A call's first operand after the mask may be an image.
            Op::Call { .. } => accessed.extend(inst.args.get(1).map(|&image| function.constant(image))),
            _ => {}
        }
    }
    if !accessed.contains(&None) && updated.into_iter().all(|(handle, _)| accessed.insert(handle)) {
        updates.into_iter().for_each(|(value, op)| function.insts[value.index()].op = op);
    }
}
