//! The checks of a shader's own variables: indices outside their arrays, and reads of what was never written.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use softtensor_spirv::{Id, Result, Type};

use super::pointer::{Pointer, Space};
use super::{Lowering, inputs, observe};
use crate::ir::{AccessKind, ArrayFault, Builtin, Op, Service, Stability, Value, region};

/// The most private memory that an invocation spends on [`WrittenFlags`].
const MAX_FLAG_BYTES: u64 = 256 << 10;
const FLAG_BYTES: u32 = 4;

/// The first index of a pointer that is outside its array, if any is.
#[derive(Clone, Copy)]
pub struct Stray {
    pub is_outside: Value,
    index: Value,
    length: Value,
}

/// A word of private memory for each scalar of the function and private arrays, which is 1 once that is written.
#[derive(Default)]
pub struct WrittenFlags {
    pub bytes: u32,
    /// Where each variable's flags start, and their number.
    places: FxHashMap<Id, (u32, u32)>,
}

/// What [`Pointer::stray`] becomes when `index` picks a part of a `composite`.
pub fn check_index(
    cx: &mut Lowering,
    pointer: Pointer,
    composite: &Type,
    index: Id,
) -> Result<Option<Stray>> {
    let b = cx.b;
    let (Space::Local { .. } | Space::Shared, &Type::Array { length, .. }) = (pointer.space, composite)
    else {
        return Ok(pointer.stray);
    };
    let (index, length) = (cx.index(index, 32)?, b.word(length as u32));
    let own = Stray { is_outside: b.not(b.ult(index, length)), index, length };
    Ok(Some(pointer.stray.map_or(own, |outer| Stray {
        is_outside: b.or(outer.is_outside, own.is_outside),
        index: b.select(outer.is_outside, outer.index, index),
        length: b.select(outer.is_outside, outer.length, length),
    })))
}

/// Whether all of a pointer's checked indices are inside their arrays.
pub fn is_inside(cx: &Lowering, pointer: Pointer) -> Value {
    pointer.stray.map_or(cx.b.boolean(true), |stray| cx.b.not(stray.is_outside))
}

fn fault(cx: &Lowering, pointer: Pointer, access: AccessKind, is_out_of_bounds: bool) -> Arc<ArrayFault> {
    let variable = observe::variable_name(cx, pointer);
    Arc::new(ArrayFault { access, is_out_of_bounds, variable, origin: cx.origin().into() })
}

/// Reports an access through a pointer that has left its array.
pub fn check_bounds(cx: &mut Lowering, pointer: Pointer, access: AccessKind) -> Result<()> {
    if let Some(stray) = pointer.stray.filter(|stray| cx.b.as_constant(stray.is_outside) != Some(0)) {
        let args = [&inputs::invocation_name(cx)?[..], &[stray.index, stray.length]].concat();
        observe::call_if(cx, stray.is_outside, Service::Misused(fault(cx, pointer, access, true)), &args);
    }
    Ok(())
}

/// Whether a load of a `ty` means to use it. A copy of an array or a structure may carry parts that nobody will use.
fn is_element(cx: &Lowering, ty: Id) -> Result<bool> {
    Ok(cx.types.get(ty)?.number.is_some())
}

/// Follows a read of a `ty`, or else a write, of so many `bytes` at a `place` that may be in shared memory.
pub fn use_shared(
    cx: &mut Lowering,
    pointer: Pointer,
    place: [Value; 2],
    bytes: u32,
    read: Option<Id>,
) -> Result<()> {
    let b = cx.b;
    let is_elsewhere = b.as_constant(place[0]).is_some_and(|handle| handle != region::SHARED.into())
        || !matches!(pointer.space, Space::Shared | Space::Memory { .. })
        || cx.handles.contains_key(&place[0]);
    if is_elsewhere || cx.variables.has_zeroed_shared || !read.map_or(Ok(true), |ty| is_element(cx, ty))? {
        return Ok(());
    }
    let fault = read.map(|_| fault(cx, pointer, AccessKind::Read, false));
    let group = [0, 1, 2].map(|axis| b.builtin(Builtin::GroupId(axis)));
    let args = [&inputs::invocation_name(cx)?[..], &group, &place].concat();
    b.call(Service::UsesShared { bytes, fault }, is_inside(cx, pointer), &args, &[]);
    Ok(())
}

/// Where the invocation's flag for a `scalar` is, among those from `start` on. Lanes are interleaved.
fn flag_place(cx: &Lowering, start: u32, scalar: Value, mask: Value) -> [Value; 3] {
    let b = cx.b;
    let row = b.mul(b.add(b.mul(scalar, FLAG_BYTES), start), b.builtin(Builtin::PrivateLanes));
    let own = b.add(b.builtin(Builtin::PrivateBase), b.mul(b.builtin(Builtin::PrivateLane), FLAG_BYTES));
    [b.word(region::PRIVATE), b.add(own, row), mask]
}

/// Sets so many flags, from that of scalar `first` on, but none beyond their variable's.
fn set_flags(
    cx: &mut Lowering,
    (start, length): (u32, u32),
    first: Value,
    count: u32,
    flag: u32,
    mask: Value,
) {
    let b = cx.b;
    let set = |index| {
        let scalar = b.add(first, index);
        let place = flag_place(cx, start, scalar, b.and(mask, b.ult(scalar, length)));
        b.access(Op::Store, FLAG_BYTES, place, &[b.word(flag)]);
    };
    match count {
        ..=4 => (0..count).for_each(|index| set(b.word(index))),
        _ => b.count(b.word(0), b.word(count), 1, set),
    }
    cx.epoch += 1;
}

/// Starts to follow a new variable with no value, if it is an array or has one as a member.
pub fn declare(cx: &mut Lowering, variable: Id, ty: Id) -> Result<()> {
    let is_array = |&ty: &Id| matches!(cx.module.ty(ty), Ok(Type::Array { .. }));
    let has_array = is_array(&ty)
        || matches!(cx.module.ty(ty)?, Type::Struct { members } if members.iter().any(is_array));
    let scalars = cx.types.get(ty)?.scalars;
    let bytes = scalars.saturating_mul(FLAG_BYTES.into());
    let flags = &mut cx.written_flags;
    if has_array && bytes <= MAX_FLAG_BYTES - u64::from(flags.bytes) && !flags.places.contains_key(&variable)
    {
        flags.places.insert(variable, (cx.interface.private_bytes, scalars as u32));
        flags.bytes += bytes as u32;
        cx.interface.private_bytes += bytes as u32;
    }
    if let Some(&place) = flags.places.get(&variable) {
        set_flags(cx, place, cx.b.word(0), place.1, 0, cx.b.boolean(true));
    }
    Ok(())
}

/// Checks a read or a write of a `ty` in a function or private variable.
pub fn use_local(cx: &mut Lowering, pointer: Pointer, ty: Id, access: AccessKind) -> Result<()> {
    let b = cx.b;
    check_bounds(cx, pointer, access)?;
    let Some(&place) = pointer.variable.and_then(|id| cx.written_flags.places.get(&id)) else {
        return Ok(());
    };
    let count = cx.types.get(ty)?.scalars.min(place.1.into()) as u32;
    if access != AccessKind::Read {
        set_flags(cx, place, pointer.offset, count, 1, is_inside(cx, pointer));
    } else if is_element(cx, ty)? {
        // A swizzle loads the whole vector, so one written component is enough.
        let any_written = (0..count).fold(b.word(0), |any, index| {
            let flag = flag_place(cx, place.0, b.add(pointer.offset, index), b.boolean(true));
            b.or(any, b.access(|access| Op::Load(access, Stability::Epoch(cx.epoch)), FLAG_BYTES, flag, &[]))
        });
        let is_inside = b.and(is_inside(cx, pointer), b.ult(pointer.offset, place.1));
        let args = inputs::invocation_name(cx)?;
        let service = Service::Misused(fault(cx, pointer, access, false));
        observe::call_if(cx, b.and(is_inside, b.eq(any_written, 0)), service, &args);
    }
    Ok(())
}
