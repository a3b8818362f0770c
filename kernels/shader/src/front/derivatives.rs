//! Derivatives, and the instructions about helper invocations.

use softtensor_spirv::spv::Op;
use softtensor_spirv::{Instruction, Result};

use super::{Lowering, arithmetic};
use crate::library::fragment::derivative;
use crate::library::numbers::Reading;

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let axis = match inst.op {
        DPdx | DPdxFine | DPdxCoarse => Some(0),
        DPdy | DPdyFine | DPdyCoarse => Some(1),
        Fwidth | FwidthFine | FwidthCoarse => None,
        DemoteToHelperInvocation => return cx.demote(inst).map(|()| true),
        IsHelperInvocationEXT => return cx.define(inst, [b.not(cx.may_write())]).map(|()| true),
        _ => return Ok(false),
    };
    let is_fine = !matches!(inst.op, DPdxCoarse | DPdyCoarse | FwidthCoarse);
    let results = arithmetic::apply(cx, inst, 2, Reading::Unsigned, &|_, [value]| {
        let along = |axis| derivative(b, value, axis, is_fine);
        axis.map_or_else(|| b.fadd(b.fabs(along(0)), b.fabs(along(1))), along)
    })?;
    cx.define_packed(inst, results).map(|()| true)
}
