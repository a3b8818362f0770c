//! The extra code of traced programs, which tells the driver of accesses and of what orders them.

use std::sync::Arc;

use softtensor_spirv::spv::{self, Capability, MemorySemantics, Op};
use softtensor_spirv::{Id, Instruction, Result};

use super::entry::MAX_WORKGROUP_INVOCATIONS;
use super::pointer::{Pointer, Space};
use super::{Lowering, arrays, observe};
use crate::ir::{Action, Builtin, Memory, Scope, Semantics, Service, Site, Value, region};

/// `operands` are a region, an offset and the number that is written.
pub fn emit(cx: &Lowering, action: Action, variable: (String, u32), mask: Value, operands: [Value; 3]) {
    let b = cx.b;
    // Quads do not follow the order of the invocations' indices.
    let subgroup_size = if cx.modes.has_quads { MAX_WORKGROUP_INVOCATIONS } else { cx.subgroup_size };
    let (variable, shared_start) = variable;
    let site = Site { action, origin: cx.origin(), variable, shared_start, subgroup_size };
    let names = [Builtin::LocalIndex, Builtin::GroupId(0), Builtin::GroupId(1), Builtin::GroupId(2)];
    let args = [&names.map(|name| b.builtin(name))[..], &operands].concat();
    b.call(Service::Trace(Arc::new(site)), mask, &args, &[]);
}

/// Traces an access through `pointer`.
pub fn access(cx: &Lowering, action: Action, pointer: Pointer, operands: [Value; 3]) {
    if cx.observed.order && !matches!(pointer.space, Space::Memory { constant: true, .. }) {
        let start =
            pointer.variable.and_then(|id| cx.variables.shared_starts.get(&id)).map_or(0, |&start| start);
        let mask = cx.b.and(cx.exists(pointer), arrays::is_inside(cx, pointer));
        emit(cx, action, (observe::variable_name(cx, pointer), start), mask, operands);
    }
}

fn has_vulkan_model(cx: &Lowering) -> bool {
    cx.module.capabilities.contains(&Capability::VulkanMemoryModel)
}

fn scope(cx: &Lowering, id: Id) -> Result<Scope> {
    Ok(match spv::Scope::from_u32(cx.module.integer(id)? as u32) {
        Some(spv::Scope::Invocation) => Scope::Invocation,
        Some(spv::Scope::Subgroup) => Scope::Subgroup,
        Some(spv::Scope::Workgroup) => Scope::Group,
        _ => Scope::Device,
    })
}

/// From the ids of a scope and of memory semantics.
fn semantics(cx: &Lowering, scope_id: Id, bits: &[Id]) -> Result<Semantics> {
    use MemorySemantics as Bits;
    let bits = bits.iter().try_fold(0, |all, &id| cx.module.integer(id).map(|bits| all | bits as u32))?;
    let has = |wanted| Bits::from_bits_truncate(bits).intersects(wanted);
    let has_tensors = cx.module.capabilities.contains(&Capability::TensorsARM);
    let classes =
        [has(Bits::WORKGROUP_MEMORY), has(Bits::UNIFORM_MEMORY) || (has_tensors && has(Bits::IMAGE_MEMORY))];
    let both = Bits::ACQUIRE_RELEASE | Bits::SEQUENTIALLY_CONSISTENT;
    // Older compilers name the storage classes alone.
    let is_implied = !has_vulkan_model(cx) && !has(Bits::ACQUIRE | Bits::RELEASE);
    let [acquires, releases] = [Bits::ACQUIRE, Bits::RELEASE]
        .map(|bit| classes.map(|class| class && (is_implied || has(bit | both))));
    Ok(Semantics { scope: scope(cx, scope_id)?, acquires, releases })
}

/// Traces the atomic instruction `inst`, on so many `bytes` at a `place`.
pub fn atomic(
    cx: &Lowering,
    inst: Instruction,
    pointer: Pointer,
    place: [Value; 2],
    bytes: u32,
) -> Result<()> {
    if !cx.observed.order {
        return Ok(());
    }
    let mut semantics = match inst.op {
        Op::AtomicStore => semantics(cx, inst.word(1)?, &[inst.word(2)?])?,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
            semantics(cx, inst.word(3)?, &[inst.word(4)?, inst.word(5)?])?
        }
        _ => semantics(cx, inst.word(3)?, &[inst.word(4)?])?,
    };
    // GLSL's own model has no acquire: `coherent` reads that follow an atomic see what was released to it.
    if !has_vulkan_model(cx) {
        semantics.acquires = [true; 2];
    }
    let (reads, writes) = (inst.op != Op::AtomicStore, inst.op != Op::AtomicLoad);
    access(
        cx,
        Action::Atomic { bytes, reads, writes, semantics },
        pointer,
        [place[0], place[1], cx.b.word(0)],
    );
    Ok(())
}

fn synchronize(cx: &Lowering, action: Action) {
    let b = cx.b;
    emit(cx, action, Default::default(), b.boolean(true), [b.word(region::NULL), b.word(0), b.word(0)]);
}

/// Traces what a memory or a control barrier does to memory.
pub fn fence(cx: &Lowering, inst: Instruction) -> Result<()> {
    if cx.observed.order {
        let first = usize::from(inst.op == Op::ControlBarrier);
        let mut semantics = semantics(cx, inst.word(first)?, &[inst.word(first + 1)?])?;
        // GLSL's `barrier()` orders shared variables, which older compilers leave unsaid.
        if inst.op == Op::ControlBarrier && !has_vulkan_model(cx) {
            semantics.releases[Memory::Shared as usize] = true;
            semantics.scope = semantics.scope.max(scope(cx, inst.word(0)?)?);
        }
        synchronize(cx, Action::Fence(semantics));
    }
    Ok(())
}

/// Traces that the invocation has passed the control barrier `inst`.
pub fn passed(cx: &Lowering, inst: Instruction) -> Result<()> {
    if cx.observed.order {
        synchronize(cx, Action::Barrier(scope(cx, inst.word(0)?)?));
    }
    Ok(())
}
