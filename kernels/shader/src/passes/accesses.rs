//! Giving loads, stores and atomics the form that back ends take: a split address, and the wave's mask.

use super::address::{self, Split};
use super::read_ahead::ReadAhead;
use super::{Wave, atomics, bounds};
use crate::analysis::Ranges;
use crate::ir::{Access, Atomic, Builder, Op, Stability, Ty, Value, Values, operand};

/// An access of a wave in which the lanes of `active` run.
pub struct WaveAccess<'a> {
    b: &'a Builder,
    access: Access,
    args: Values,
    active: Value,
}

impl<'a> WaveAccess<'a> {
    pub fn new(b: &'a Builder, access: Access, mut args: Values, active: Value) -> Self {
        let split = address::split(b, args[operand::OFFSET]);
        args[operand::OFFSET] = split.varying;
        args[operand::SHIFT] = split.uniform;
        Self { b, access: Access { displacement: split.constant, ..access }, args, active }
    }

    pub fn load(
        self,
        stability: Stability,
        wave: Wave,
        ranges: &mut Ranges,
        read_ahead: Option<&mut ReadAhead>,
    ) -> Value {
        let Self { b, access, mut args, active } = self;
        let mut exists = args[operand::MASK];
        let offset = Split {
            varying: args[operand::OFFSET],
            uniform: args[operand::SHIFT],
            constant: access.displacement,
        };
        let slack = bounds::slack(wave, b.as_constant(args[operand::REGION]).is_some());
        if let Some(shift) = bounds::shift_unless(b, ranges, exists, offset, slack) {
            args[operand::SHIFT] = shift;
            exists = b.boolean(true);
        }
        // A load is harmless in any lane, and without a mask it can be uniform or leave a loop.
        let address = &args[..operand::MASK];
        let is_uniform = !address.iter().any(|&arg| b.is_varying(arg));
        let is_invariant =
            stability == Stability::Constant && address.iter().all(|&arg| b.loop_depth(arg) < b.loops());
        args[operand::MASK] = if is_uniform || is_invariant { b.boolean(true) } else { active };

        let from_run = read_ahead.and_then(|read_ahead| read_ahead.load(b, access, stability, &args));
        let ty = Ty::holding(8 * u32::from(access.bytes));
        let loaded = from_run.unwrap_or_else(|| b.emit(Op::Load(access, stability), ty, &args));
        b.select(exists, loaded, b.like(loaded, 0))
    }

    pub fn store(self) -> Value {
        let Self { b, access, mut args, active } = self;
        args[operand::MASK] = b.and(args[operand::MASK], active);
        b.emit(Op::Store(access), Ty::Void, &args)
    }

    pub fn atomic(self, atomic: Atomic) -> Value {
        let Self { b, access, mut args, active } = self;
        let exists = args[operand::MASK];
        args[operand::MASK] = b.and(exists, active);
        let merged = atomics::merge(b, access, atomic, &args);
        let old =
            merged.unwrap_or_else(|| b.emit(Op::Atomic(access, atomic), b.ty(args[operand::DATA]), &args));
        b.select(exists, old, b.like(old, 0))
    }
}
