//! Shorthands for building expressions.

use super::{Access, Alu, Builder, Builtin, Node, Op, Ty, Value, Values};

/// A value, or a literal that takes the type of the operand beside it.
pub trait Operand: Copy {
    fn into_value(self, builder: &Builder, ty: Ty) -> Value;
}

impl Operand for Value {
    fn into_value(self, _: &Builder, _: Ty) -> Value {
        self
    }
}

impl Operand for f64 {
    fn into_value(self, builder: &Builder, ty: Ty) -> Value {
        builder.constant(ty, if ty == Ty::B64 { self.to_bits() } else { (self as f32).to_bits().into() })
    }
}

macro_rules! integer_operands {
    ($($integer:ty),*) => {$(
        impl Operand for $integer {
            fn into_value(self, builder: &Builder, ty: Ty) -> Value {
                builder.constant(ty, self as u64)
            }
        }
    )*};
}

integer_operands!(i32, u32, u64);

macro_rules! binary {
    ($($name:ident $alu:ident),*) => {$(
        pub fn $name(&self, a: Value, b: impl Operand) -> Value {
            self.alu(Alu::$alu, &[a, self.like(a, b)])
        }
    )*};
}

impl Builder {
    binary!(add Add, sub Sub, mul Mul, udiv UDiv, and And, or Or, xor Xor, shl Shl, shr Shr, sar Sar);
    binary!(umin UMin, smin SMin, smax SMax, eq Eq, ne Ne, ult ULt, slt SLt, umul_high UMulHigh);
    binary!(fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, fmin FMin, fmax FMax, feq FEq, flt FLt);

    /// `operand` with the type of `model`.
    pub fn like(&self, model: Value, operand: impl Operand) -> Value {
        operand.into_value(self, self.ty(model))
    }

    pub fn word(&self, bits: u32) -> Value {
        self.constant(Ty::B32, bits.into())
    }

    pub fn boolean(&self, truth: bool) -> Value {
        self.constant(Ty::Bool, truth.into())
    }

    pub fn builtin(&self, builtin: Builtin) -> Value {
        self.emit(Op::Builtin(builtin), Ty::B32, &[])
    }

    pub fn lane(&self) -> Value {
        self.emit(Op::Lane, Ty::B32, &[])
    }

    pub fn active(&self) -> Value {
        self.emit(Op::Active, Ty::Bool, &[])
    }

    pub fn launch(&self, position: u8) -> Value {
        self.emit(Op::Launch(position), Ty::B32, &[])
    }

    pub fn unary(&self, alu: Alu, a: Value) -> Value {
        self.alu(alu, &[a])
    }

    pub fn not(&self, a: Value) -> Value {
        self.xor(a, -1)
    }

    pub fn neg(&self, a: Value) -> Value {
        self.sub(self.like(a, 0), a)
    }

    pub fn abs(&self, a: Value) -> Value {
        self.smax(a, self.neg(a))
    }

    pub fn urem(&self, a: Value, b: impl Operand) -> Value {
        let b = self.like(a, b);
        match self.as_constant(b) {
            Some(bits) if bits.is_power_of_two() => self.and(a, bits - 1),
            _ => self.sub(a, self.mul(self.udiv(a, b), b)),
        }
    }

    /// All ones where `a` is negative, and zero elsewhere.
    pub fn sign_mask(&self, a: Value) -> Value {
        self.sar(a, self.ty(a).width() - 1)
    }

    pub fn sdiv(&self, a: Value, b: Value) -> Value {
        let width = self.ty(a).width();
        match self.as_constant(b) {
            Some(bits) if bits.is_power_of_two() && bits.ilog2() < width - 1 => {
                self.sar(self.add(a, self.and(self.sign_mask(a), bits - 1)), bits.ilog2())
            }
            _ => {
                let negative = self.xor(self.sign_mask(a), self.sign_mask(b));
                self.sub(self.xor(self.udiv(self.abs(a), self.abs(b)), negative), negative)
            }
        }
    }

    pub fn fma(&self, a: Value, b: impl Operand, c: impl Operand) -> Value {
        self.alu(Alu::Fma, &[a, self.like(a, b), self.like(a, c)])
    }

    pub fn fneg(&self, a: Value) -> Value {
        self.xor(a, -0.0)
    }

    pub fn fabs(&self, a: Value) -> Value {
        self.and(a, self.ty(a).ones() >> 1)
    }

    pub fn fgt(&self, a: Value, b: impl Operand) -> Value {
        self.flt(self.like(a, b), a)
    }

    pub fn is_nan(&self, a: Value) -> Value {
        self.not(self.feq(a, a))
    }

    /// The minimum or maximum, ignoring a NaN.
    pub fn extreme(&self, alu: Alu, x: Value, y: Value) -> Value {
        self.select(self.feq(y, y), self.alu(alu, &[x, y]), x)
    }

    /// `a`, negated where `sign` is negative.
    pub fn apply_sign(&self, a: Value, sign: Value) -> Value {
        self.xor(a, self.and(sign, -0.0))
    }

    /// `yes` where `condition` holds and `no` elsewhere, where `yes` may be a literal.
    pub fn replace(&self, condition: Value, yes: impl Operand, no: Value) -> Value {
        self.select(condition, self.like(no, yes), no)
    }

    /// A region's field as a value of type `ty`.
    pub fn field(&self, region: Value, field: u8, ty: Ty) -> Value {
        self.emit(Op::Field(field), ty, &[self.expect(region, Ty::B32)])
    }

    /// Adds a load, a store or an atomic of `bytes` bytes, whose operands after the mask are `data`.
    pub fn access(
        &self,
        op: impl FnOnce(Access) -> Op,
        bytes: u32,
        place: [Value; 3],
        data: &[Value],
    ) -> Value {
        let [region, offset, mask] = place;
        let op = op(Access { bytes: bytes as u8, displacement: 0 });
        let ty = Ty::holding(bytes * 8);
        let [region, offset] = [region, offset].map(|number| self.expect(number, Ty::B32));
        let mut args = Values::from_buf([region, offset, self.word(0), self.expect(mask, Ty::Bool)]);
        args.extend(data.iter().map(|&value| self.expect(value, ty)));
        self.emit(op, if matches!(op, Op::Store(_)) { Ty::Void } else { ty }, &args)
    }

    /// The values of `branch` where `condition` holds, and the `usual` ones elsewhere.
    pub fn replace_where(
        &self,
        condition: Value,
        usual: &[Value],
        branch: impl FnOnce() -> Values,
    ) -> Values {
        if self.as_constant(condition) == Some(0) {
            return Values::from_slice(usual);
        }
        self.open(Node::If(condition));
        let values = branch();
        self.close();
        values.into_iter().zip(usual).map(|(value, &usual)| self.select(condition, value, usual)).collect()
    }

    /// Runs `body` on `start`, `start + step` and so on while they are below `end`, and at least once.
    pub fn count(&self, start: Value, end: Value, step: u32, body: impl FnOnce(Value)) {
        self.open(Node::Loop);
        let counter = self.phi(start, self.is_varying(start));
        body(counter);
        let next = self.add(counter, step);
        self.proceed_while(self.ult(next, end));
        self.carry(counter, next);
        self.close();
    }
}
