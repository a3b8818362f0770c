//! The liberties that a floating-point instruction allows, by `NoContraction` and `SPV_KHR_float_controls2`.
//!
//! The compiler takes few: it fuses products with sums, and ignores the special cases of some GLSL functions.

use softtensor_spirv::spv::{Decoration, FPFastMathMode as Flags};
use softtensor_spirv::{Id, Instruction};

use super::Lowering;

/// The entry point's `FPFastMathDefault` modes: a scalar type and its flags.
pub type FastMathDefaults = Vec<(Id, u32)>;

/// For an instruction whose operands have the type of its result.
pub fn flags(cx: &Lowering, inst: Instruction) -> Flags {
    let Ok([ty, id]) = inst.words() else { return Flags::all() };
    let defaults = &cx.modes.fast_math_defaults;
    let bits = match cx.module.decoration_word(id, Decoration::FPFastMathMode) {
        Some(bits) => bits,
        None if defaults.is_empty() => return Flags::all(),
        // Once one type has a default, the others have no flags.
        None => {
            let own =
                defaults.iter().find(|&&(other, _)| cx.types.number(other).ok() == cx.types.number(ty).ok());
            own.map_or(0, |&(_, bits)| bits)
        }
    };
    let flags = Flags::from_bits_truncate(bits);
    if flags.contains(Flags::FAST) { Flags::all() } else { flags }
}

/// Whether the result of an arithmetic instruction must be rounded on its own.
pub fn is_exact(cx: &Lowering, inst: Instruction) -> bool {
    cx.has_decoration(inst, Decoration::NoContraction) || !flags(cx, inst).contains(Flags::ALLOW_CONTRACT)
}
