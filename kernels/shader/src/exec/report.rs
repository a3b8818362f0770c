//! Reports of accesses out of bounds.

use softtensor_spirv::sign_extend;

use super::kernel::{Place, Wave, lanes_of};
use crate::interface::{Overrun, Position};
use crate::ir::field;

/// Reports the first active lane, once for each instruction and run. `args` are the mask, the region, the
/// global invocation id and then the position.
pub fn out_of_bounds(wave: &mut Wave, service: u32, overrun: Overrun, args: &[Place]) {
    let frame = wave.frame;
    let first =
        wave.chunks.clone().find_map(|chunk| Some((chunk, lanes_of(frame.bits(args[0], chunk)).next()?)));
    let Some((chunk, lane)) = first.filter(|_| wave.context.reported.insert(service)) else { return };
    let read = |place: &Place| frame.read_wide(*place, chunk)[lane];
    let (record, invocation) =
        (wave.context.record(read(&args[1]) as u32), args[2..5].iter().map(read).collect::<Vec<_>>());
    let (verb, position) = (if overrun.writes { "writes" } else { "reads" }, &args[5..]);
    let what = match overrun.position {
        Position::Bytes(bytes) => {
            format!(
                "{bytes} bytes at offset {}, but the range has {}",
                read(&position[0]),
                record.fields[usize::from(field::LENGTH)]
            )
        }
        Position::Element => {
            let coordinates: Vec<_> = position
                .iter()
                .map(|place| sign_extend(read(place), if place.is_wide { 64 } else { 32 }))
                .collect();
            format!(
                "element {coordinates:?}, but the shape is {:?}",
                &record.fields[field::EXTENTS.into()..][..coordinates.len()]
            )
        }
    };
    let text = format!("invocation {invocation:?} {verb} {what}");
    wave.context.resources.out_of_bounds(record.descriptor, &text);
}
