//! The extra code of observed programs, which tells the driver about their accesses.

use softtensor_spirv::Result;

use super::pointer::{Pointer, Space};
use super::{Lowering, inputs};
use crate::ir::{AccessKind, NOWHERE, Node, Position, Service, Ty, Value, field, region};

pub fn call_if(cx: &mut Lowering, condition: Value, service: Service, args: &[Value]) {
    cx.b.open(Node::If(condition));
    cx.b.call(service, cx.may_write(), args, &[]);
    cx.b.close();
}

/// Reports an access at `place` in `region` where `is_inside` does not hold.
pub fn report_unless(
    cx: &mut Lowering,
    is_inside: Value,
    access: AccessKind,
    position: Position,
    region: Value,
    place: &[Value],
) -> Result<()> {
    let args = [&[region], &inputs::invocation_name(cx)?[..], place].concat();
    call_if(cx, cx.b.not(is_inside), Service::OutOfBounds { access, position }, &args);
    Ok(())
}

/// Announces an access to a buffer. Each scalar is a distance from `offset` and a size.
pub fn observe_bytes(
    cx: &mut Lowering,
    pointer: Pointer,
    [region, offset]: [Value; 2],
    scalars: impl IntoIterator<Item = (u32, u32)>,
    access: AccessKind,
) -> Result<()> {
    let b = cx.b;
    let is_own = b.as_constant(region).is_some_and(|handle| handle < region::FIRST_DESCRIPTOR.into());
    if !cx.is_observed || is_own || matches!(pointer.space, Space::Texel(_)) {
        return Ok(());
    }
    let mut runs: Vec<(u32, u32)> = Vec::new();
    for (distance, bytes) in scalars {
        match runs.last_mut() {
            Some((start, length)) if start.wrapping_add(*length) == distance => *length += bytes,
            _ => runs.push((distance, bytes)),
        }
    }
    let length = b.field(region, field::LENGTH, Ty::B32);
    for (distance, bytes) in runs {
        let start = b.select(cx.exists(pointer), b.add(offset, distance), b.word(NOWHERE));
        b.call(Service::Accessed { access, bytes }, cx.may_write(), &[region, start], &[]);
        let is_inside = b.not(b.or(b.ult(length, start), b.ult(b.sub(length, start), bytes)));
        match pointer.space {
            Space::Physical(_) => {
                let address = b.add(cx.pointer_to_scalars(pointer)?[0], distance);
                report_unless(cx, is_inside, access, Position::Address(bytes), region, &[address])?;
            }
            _ => report_unless(cx, is_inside, access, Position::Bytes(bytes), region, &[start])?,
        }
    }
    Ok(())
}
