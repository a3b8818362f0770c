//! Which operations may be fused, by `NoContraction` and `SPV_KHR_float_controls2`.
//!
//! Fusing is the only liberty that the compiler takes, so the other fast-math flags make no difference.

use softtensor_spirv::spv::{Decoration, FPFastMathMode};
use softtensor_spirv::{Id, Instruction};

use super::Lowering;

/// The entry point's `FPFastMathDefault` modes: a scalar type and its flags.
pub type FastMathDefaults = Vec<(Id, u32)>;

/// Whether the result of the arithmetic instruction `inst` must be rounded on its own.
pub fn is_exact(cx: &Lowering, inst: Instruction) -> bool {
    let Ok([ty, id]) = inst.words() else { return false };
    if cx.module.decoration(id, Decoration::NoContraction).is_some() {
        return true;
    }
    let allowing = FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::FAST;
    let forbids = |flags: u32| flags & allowing.bits() == 0;
    if let Some(flags) = cx.module.decoration_word(id, Decoration::FPFastMathMode) {
        return forbids(flags);
    }
    // Once one type has a default, the others have no flags.
    let defaults = &cx.modes.fast_math_defaults;
    let is_own = |other: Id| cx.types.number(other).ok() == cx.types.number(ty).ok();
    !defaults.is_empty() && defaults.iter().all(|&(other, flags)| !is_own(other) || forbids(flags))
}
