//! What observed programs tell the driver.

use super::signed;

use crate::ir::{AccessKind, NOWHERE, Position, field};
use crate::runtime::kernels::{Place, Wave, lanes_of};

/// `args` are the mask, the region and the offset.
pub fn accessed(wave: &Wave, access: AccessKind, bytes: u32, origin: &str, args: &[Place]) {
    let (frame, context) = (wave.frame, &*wave.context);
    let announce = |(region, start, end): (u32, usize, usize)| {
        let span = context.record(region).span().clamped(start, end - start);
        if !span.is_empty() {
            context.resources.accessed(span, access, origin);
        }
    };
    let mut run = (0, 0, 0);
    for chunk in wave.chunks.clone() {
        let (regions, offsets) = (frame.read::<u32>(args[1], chunk), frame.read::<u32>(args[2], chunk));
        for lane in lanes_of(frame.bits(args[0], chunk)) {
            let (region, start) = (regions[lane], offsets[lane] as usize);
            if region != run.0 || !(run.1..=run.2).contains(&start) {
                announce(std::mem::replace(&mut run, (region, start, start)));
            }
            run.2 = run.2.max(start + bytes as usize);
        }
    }
    announce(run);
}

/// Reports the first active lane, once for each instruction and run. `args` are the mask, the region, the
/// global invocation id and then the position.
pub fn out_of_bounds(
    wave: &mut Wave,
    service: u32,
    access: AccessKind,
    position: Position,
    origin: &str,
    args: &[Place],
) {
    let frame = wave.frame;
    let is_null = |handle: u32| {
        wave.context.record(handle).span().is_empty() && !matches!(position, Position::Address(_))
    };
    let lanes = |chunk| lanes_of(frame.bits(args[0], chunk)).map(move |lane| (chunk, lane));
    let first =
        wave.chunks.clone().flat_map(lanes).find(|&(chunk, lane)| !is_null(frame.read(args[1], chunk)[lane]));
    let Some((chunk, lane)) = first.filter(|_| wave.context.reported.insert(service)) else { return };
    let read = |place: &Place| frame.read_wide(*place, chunk)[lane];
    let (record, invocation) =
        (wave.context.record(read(&args[1]) as u32), Vec::from_iter(args[2..5].iter().map(read)));
    let what = match position {
        Position::Bytes(bytes) if read(&args[5]) == NOWHERE.into() => {
            format!(
                "{bytes} bytes at an offset that overflows 32 bits, but the range has {}",
                record.span().len()
            )
        }
        Position::Bytes(bytes) => {
            format!("{bytes} bytes at offset {}, but the range has {}", read(&args[5]), record.span().len())
        }
        Position::Address(bytes) => {
            format!("{bytes} bytes at address {:#x}, which are not all in one allocation", read(&args[5]))
        }
        Position::Element => {
            let coordinate = |place: &Place| signed(read(place), if place.is_wide { 64 } else { 32 });
            let coordinates = Vec::from_iter(args[5..].iter().map(coordinate));
            format!(
                "element {coordinates:?}, but the shape is {:?}",
                &record.fields[field::EXTENTS.into()..][..coordinates.len()]
            )
        }
    };
    let text = format!("{origin}, invocation {invocation:?} {} {what}", verb(access));
    wave.context.resources.out_of_bounds(record.descriptor, &text);
}

pub fn verb(access: AccessKind) -> &'static str {
    match access {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Atomic => "updates",
    }
}
