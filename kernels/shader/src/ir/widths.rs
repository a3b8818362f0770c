//! Integers of any width up to 64 bits.

use super::{Alu, Builder, Ty, Value, Values};

impl Builder {
    /// Clears the bits above `width`.
    pub fn wrap(&self, value: Value, width: u32) -> Value {
        self.and(value, u64::MAX >> (64 - width))
    }

    /// Copies bit `width - 1` into those above it.
    pub fn spread_sign(&self, value: Value, width: u32) -> Value {
        let spare = self.ty(value).width().saturating_sub(width);
        self.sar(self.shl(value, spare), spare)
    }

    /// Converts an integer between widths.
    pub fn resize(&self, value: Value, from: u32, to: u32, signed: bool) -> Value {
        let value = if signed && from < to { self.spread_sign(value, from) } else { value };
        let value = match (from == 64, to == 64) {
            (false, true) => self.unary(if signed { Alu::SignExtend } else { Alu::ZeroExtend }, value),
            (true, false) => self.unary(Alu::Narrow, value),
            _ => value,
        };
        self.wrap(value, to)
    }

    /// Regroups the bits of `parts`, which have `from` bits each, lowest first.
    pub fn regroup(&self, parts: &[Value], from: u32, to: u32) -> Values {
        if from >= to {
            let pieces =
                |&part| (0..from / to).map(move |i| self.resize(self.shr(part, i * to), from, to, false));
            return parts.iter().flat_map(pieces).collect();
        }
        let join = |group: &[Value]| {
            let placed =
                (0..).zip(group).map(|(i, &part)| self.shl(self.resize(part, from, to, false), i * from));
            placed.fold(self.constant(Ty::holding(to), 0), |whole, part| self.or(whole, part))
        };
        parts.chunks((to / from) as usize).map(join).collect()
    }

    /// `value` as an integer of the same type as `model`.
    pub fn fit(&self, value: Value, model: Value) -> Value {
        self.resize(value, self.ty(value).width(), self.ty(model).width(), false)
    }
}
