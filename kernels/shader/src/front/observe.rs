//! The extra code of observed programs, which tells the driver about their accesses.

use softtensor_spirv::spv::{Decoration, StorageClass};
use softtensor_spirv::{Id, Result};

use super::entry::Stage;
use super::lines::printable;
use super::pointer::{Pointer, Space};
use super::{Lowering, arrays, inputs, trace};
use crate::ir::{AccessKind, Action, NOWHERE, Node, Position, Service, Slot, Ty, Value, field, region};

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
    let service = Service::OutOfBounds { access, position, origin: cx.origin().into() };
    call_if(cx, cx.b.not(is_inside), service, &args);
    Ok(())
}

/// How a message names the variable of a pointer.
pub fn variable_name(cx: &Lowering, pointer: Pointer) -> String {
    let Some(id) = pointer.variable else { return "a pointer".into() };
    let variable = cx.module.variable(id).ok();
    let name_of = |id| cx.module.name(id).filter(|name| !name.is_empty());
    // A block with no name of its own goes by that of its type.
    let name = name_of(id).or_else(|| name_of(variable?.data_type?));
    let name = name.map_or(format!("%{id}"), |name| format!("\"{}\"", printable(&name)));
    let [set, binding] =
        [Decoration::DescriptorSet, Decoration::Binding].map(|kind| cx.module.decoration_word(id, kind));
    match (variable.map(|variable| variable.class), set.zip(binding)) {
        (_, Some((set, binding))) => format!("{name} (set {set}, binding {binding})"),
        (Some(StorageClass::Workgroup), _) => format!("shared variable {name}"),
        _ => format!("variable {name}"),
    }
}

/// How a message names the descriptor behind a handle.
pub fn descriptor_name(cx: &Lowering, handle: Value) -> String {
    match cx.handles.get(&handle).map(|&resource| cx.interface.resources[resource as usize].slot) {
        Some(Slot::Binding { set, binding, .. }) => format!("set {set}, binding {binding}"),
        _ => "a descriptor".into(),
    }
}

/// An access that is about to be made.
#[derive(Clone, Copy)]
pub enum Use<'a> {
    /// Of a value of this type.
    Read(Id),
    /// Of bytes that are only copied.
    Copy,
    /// Of these scalars.
    Write(&'a [Value]),
    /// Its caller traces it.
    Atomic,
}

/// Announces an access to a buffer or to shared memory. Each scalar is a distance from `offset` and a size.
pub fn observe_bytes(
    cx: &mut Lowering,
    pointer: Pointer,
    [region, offset]: [Value; 2],
    scalars: impl IntoIterator<Item = (u32, u32)>,
    used: Use,
) -> Result<()> {
    if !cx.observed.has_code() {
        return Ok(());
    }
    let b = cx.b;
    let access = match used {
        Use::Read(_) | Use::Copy => AccessKind::Read,
        Use::Write(_) => AccessKind::Write,
        Use::Atomic => AccessKind::Atomic,
    };
    arrays::check_bounds(cx, pointer, access)?;
    let mut runs: Vec<(u32, u32)> = Vec::new();
    for (index, (distance, bytes)) in scalars.into_iter().enumerate() {
        match runs.last_mut() {
            Some((start, length)) if start.wrapping_add(*length) == distance => *length += bytes,
            _ => runs.push((distance, bytes)),
        }
        if let Use::Write(values) = used
            && let Some(&value) = values.get(index).filter(|_| cx.observed.order)
        {
            let bits = if b.ty(value) == Ty::Bool { b.replace(value, 1, b.word(0)) } else { value };
            trace::access(cx, Action::Write(bytes), pointer, [region, b.add(offset, distance), bits]);
        }
    }
    for &(distance, bytes) in &runs {
        let start = b.add(offset, distance);
        if access == AccessKind::Read {
            trace::access(cx, Action::Read(bytes), pointer, [region, start, b.word(0)]);
        }
        if cx.observed.unwritten_reads && cx.modes.stage == Stage::Compute {
            match used {
                Use::Read(ty) if runs.len() == 1 => {
                    arrays::use_shared(cx, pointer, [region, start], bytes, Some(ty))?
                }
                Use::Write(_) | Use::Atomic => arrays::use_shared(cx, pointer, [region, start], bytes, None)?,
                Use::Read(_) | Use::Copy => {}
            }
        }
    }
    let is_own = b.as_constant(region).is_some_and(|handle| handle < region::FIRST_DESCRIPTOR.into());
    if !cx.observed.accesses || is_own || matches!(pointer.space, Space::Texel(_)) {
        return Ok(());
    }
    let length = b.field(region, field::LENGTH, Ty::B32);
    for (distance, bytes) in runs {
        let start = b.select(cx.exists(pointer), b.add(offset, distance), b.word(NOWHERE));
        let service = Service::Accessed { access, bytes, origin: cx.origin().into() };
        b.call(service, cx.may_write(), &[region, start], &[]);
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
