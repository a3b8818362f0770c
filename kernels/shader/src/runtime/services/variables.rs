//! Reports of faults in the use of a shader's own variables. Each instruction has at most one in a run.

use super::report::verb;
use super::signed;
use crate::ir::{ArrayFault, region};
use crate::runtime::kernels::{Place, Wave, lanes_of};

fn report(wave: &mut Wave, service: u32, fault: &ArrayFault, invocation: [u32; 3], what: &str) {
    if wave.context.reported.insert(service) {
        let text = format!("{}, invocation {invocation:?} {} {what}", fault.origin, verb(fault.access));
        wave.context.resources.misused(fault, &text);
    }
}

/// `args` are the mask and the operands of [`Service::Misused`](crate::ir::Service::Misused).
pub fn misused(wave: &mut Wave, service: u32, fault: &ArrayFault, args: &[Place]) {
    let frame = wave.frame;
    let first_lane = |chunk| Some((chunk, lanes_of(frame.bits(args[0], chunk)).next()?));
    let Some((chunk, lane)) = wave.chunks.clone().find_map(first_lane) else { return };
    if wave.context.reported.contains(&service) {
        return;
    }
    let read = |arg: usize| frame.lane(args[arg], chunk, lane);
    let what = match fault.is_out_of_bounds {
        true => format!("element {}, but the length is {}", signed(read(4).into(), 32), read(5)),
        false => "an element that it has not written".into(),
    };
    report(wave, service, fault, [1, 2, 3].map(read), &what);
}

/// `args` are the mask and the operands of [`Service::UsesShared`](crate::ir::Service::UsesShared).
pub fn uses_shared(wave: &mut Wave, service: u32, bytes: u32, fault: Option<&ArrayFault>, args: &[Place]) {
    let frame = wave.frame;
    let size = wave.context.record(region::SHARED).span().len();
    wave.context.shared_writers.resize(size, None);
    for chunk in wave.chunks.clone() {
        for lane in lanes_of(frame.bits(args[0], chunk)) {
            let read = |arg: usize| frame.lane(args[arg], chunk, lane);
            let (group, start) = (Some([4, 5, 6].map(read)), read(8) as usize);
            let writers = wave.context.shared_writers.get_mut(start..start + bytes as usize);
            let Some(writers) = writers.filter(|_| read(7) == region::SHARED) else { continue };
            match fault {
                None => writers.fill(group),
                Some(fault) if !writers.contains(&group) => {
                    report(wave, service, fault, [1, 2, 3].map(read), "an element that nothing has written")
                }
                Some(_) => {}
            }
        }
    }
}
