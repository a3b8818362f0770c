//! Algebraic rules. None changes the bits of a floating-point result, apart from a NaN's payload.

use super::{Alu, Builder, Op, Ty, Value};

impl Builder {
    /// A simpler equal of `alu(args)`. A commutative operation has any constant last.
    pub(super) fn simplify(&self, alu: Alu, ty: Ty, args: &[Value]) -> Option<Value> {
        match *args {
            [a] => self.simplify_unary(alu, a),
            [a, b] => match self.as_constant(b) {
                Some(bits) => self.simplify_with_constant(alu, ty, a, b, bits),
                None => self.simplify_binary(alu, ty, a, b),
            },
            _ => None,
        }
    }

    fn simplify_unary(&self, alu: Alu, a: Value) -> Option<Value> {
        match alu {
            Alu::Narrow => {
                let extended =
                    self.operands(a, Alu::ZeroExtend).or_else(|| self.operands(a, Alu::SignExtend));
                extended.map(|[narrow]| narrow)
            }
            Alu::ToHalf => self.operands(a, Alu::FromHalf).map(|[half]| self.wrap(half, 16)),
            Alu::FromHalf => self
                .operands(a, Alu::ToHalf)
                .map(|[single]| single)
                .filter(|&single| self.fits_half(single, 3)),
            _ => None,
        }
    }

    /// Whether rounding to a half is known to leave `single` as it is, after a search to this `depth`.
    fn fits_half(&self, single: Value, depth: u32) -> bool {
        match self.op(single) {
            Op::Alu(Alu::FromHalf) => true,
            Op::Const(bits) => {
                half::f16::from_f32(f32::from_bits(bits as u32)).to_f32().to_bits() == bits as u32
            }
            Op::Alu(alu @ (Alu::FMin | Alu::FMax)) if depth > 0 => (self.operands::<2>(single, alu))
                .is_some_and(|operands| operands.iter().all(|&operand| self.fits_half(operand, depth - 1))),
            _ => false,
        }
    }

    fn simplify_binary(&self, alu: Alu, ty: Ty, a: Value, b: Value) -> Option<Value> {
        // A value from a closed `If` may be garbage, and `a` may be there to mask that.
        let absorbs =
            || self.is_in_scope(b) && self.operands::<2>(b, alu).is_some_and(|parts| parts.contains(&a));
        Some(match alu {
            Alu::And | Alu::Or | Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax if a == b || absorbs() => b,
            Alu::Sub | Alu::Xor | Alu::Ne | Alu::ULt | Alu::SLt if a == b => self.constant(ty, 0),
            Alu::Add => return self.accumulate(a, b).or_else(|| self.accumulate(b, a)),
            Alu::Eq | Alu::ULe | Alu::SLe if a == b => self.boolean(true),
            Alu::And | Alu::Or if ty == Ty::Bool && self.negated(b) == Some(a) => {
                self.boolean(alu == Alu::Or)
            }
            _ => return None,
        })
    }

    /// `dot + addend` as one instruction, if `dot` is a dot product that starts from zero.
    fn accumulate(&self, dot: Value, addend: Value) -> Option<Value> {
        let [unsigned, signed, start] =
            self.operands(dot, Alu::DotBytes).filter(|_| self.is_in_scope(dot))?;
        (self.as_constant(start) == Some(0)).then(|| self.alu(Alu::DotBytes, &[unsigned, signed, addend]))
    }

    fn simplify_with_constant(&self, alu: Alu, ty: Ty, a: Value, b: Value, bits: u64) -> Option<Value> {
        use Alu::*;
        let nested = self.operands(a, alu).filter(|&[_, inner]| self.as_constant(inner).is_some());
        Some(match (alu, bits) {
            (Add | Sub | Or | Xor | Shl | Shr | Sar | UMax, 0) | (Mul | UDiv, 1) => a,
            (FMul | FDiv, _) if b == self.like(a, 1.0) => a,
            (Mul | And | UMin | UMulHigh, 0) => b,
            (ULt, 0) => self.boolean(false),
            (And, _) if bits & self.possible_bits(a) == self.possible_bits(a) => a,
            (Or, _) if bits == ty.ones() => b,
            (Sub, _) => self.add(a, bits.wrapping_neg()),
            (Mul, _) if bits.is_power_of_two() => self.shl(a, bits.ilog2()),
            (UDiv, _) if bits.is_power_of_two() => self.shr(a, bits.ilog2()),
            (Add | Mul | And | Or | Xor, _) => {
                let [inner, first] = nested?;
                self.alu(alu, &[inner, self.alu(alu, &[first, b])])
            }
            (Shl | Shr, _) => {
                let [inner, first] = nested?;
                let width = u64::from(ty.width());
                let total = self.as_constant(first)? % width + bits % width;
                if total < width {
                    self.alu(alu, &[inner, self.constant(ty, total)])
                } else {
                    self.constant(ty, 0)
                }
            }
            (Eq | Ne, _) => {
                // A boolean that went through an integer.
                let [condition, yes, no] = self.operands(a, Select)?;
                let compare = |value| self.as_constant(value).map(|_| self.alu(alu, &[value, b]));
                self.select(condition, compare(yes)?, compare(no)?)
            }
            (FDiv, _)
                if ty == Ty::B32 && bits & 0x7f_ffff == 0 && (1..254).contains(&(bits >> 23 & 0xff)) =>
            {
                self.fmul(a, self.fdiv(self.like(a, 1.0), b))
            }
            _ => return None,
        })
    }

    /// The bits of `value` that can be set.
    pub fn possible_bits(&self, value: Value) -> u64 {
        let ty = self.ty(value);
        match self.op(value) {
            // After its construct it may hold any bits.
            _ if !self.is_in_scope(value) => ty.ones(),
            Op::Load(access, _) => u64::MAX >> (64 - 8 * u32::from(access.bytes)),
            Op::Ballot | Op::Alu(Alu::ToHalf) => 0xffff,
            Op::Alu(Alu::And) => self
                .operands(value, Alu::And)
                .and_then(|[_, mask]| self.as_constant(mask))
                .unwrap_or(ty.ones()),
            _ => (self.operands(value, Alu::Shr))
                .and_then(|[_, count]| self.as_constant(count))
                .map_or(ty.ones(), |count| ty.ones() >> (count % u64::from(ty.width()))),
        }
    }

    /// The boolean of which `value` is the negation.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let [inner, other] = self.operands(value, Alu::Xor)?;
        (self.ty(value) == Ty::Bool && self.as_constant(other) == Some(1)).then_some(inner)
    }

    /// `yes` where `condition` holds and `no` elsewhere, for values of any type.
    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        let (condition, no) = (self.expect(condition, Ty::Bool), self.expect(no, self.ty(yes)));
        if let Some(inner) = self.negated(condition) {
            return self.select(inner, no, yes);
        }
        let arm = |value, index: usize| match self.operands::<3>(value, Alu::Select) {
            Some(inner) if inner[0] == condition => inner[index],
            _ => value,
        };
        let (yes, no) = (arm(yes, 1), arm(no, 2));
        match self.as_constant(condition) {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no || self.op(no) == Op::Undef => yes,
            None if self.op(yes) == Op::Undef => no,
            None if self.ty(yes) != Ty::Bool => self.alu(Alu::Select, &[condition, yes, no]),
            None if self.as_constant(yes) == Some(1) || yes == condition => self.or(condition, no),
            None if no == condition => self.and(condition, yes),
            None if self.as_constant(no) == Some(1) => self.or(self.not(condition), yes),
            None => self.or(self.and(condition, yes), self.and(self.not(condition), no)),
        }
    }
}
