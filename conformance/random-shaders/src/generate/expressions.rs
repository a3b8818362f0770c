//! Expressions without side effects.
//!
//! No operation has only constant operands: glslang would fold it, in doubles and not always as Vulkan does.

use super::random::{self, any_of, chance, literal, pick};
use super::{Context, Feature, Generator};
use crate::tree::Scalar::*;
use crate::tree::*;
use crate::types::*;

const COMPARISONS: [Scalar; 6] = [Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual];

/// The value with its NaNs replaced, so that its bits may be seen.
pub fn without_nan(value: Expr) -> Expr {
    if value.basic().kind == Kind::Float && !value.is_literal() {
        Expr::each(WithoutNan, [value])
    } else {
        value
    }
}

fn orderable(value: Expr) -> Expr {
    if value.basic().kind == Kind::Float && !value.is_literal() {
        Expr::each(Orderable, [value])
    } else {
        value
    }
}

fn float(ty: Basic, number: f64) -> Expr {
    Expr::splat(ty, ty.round(number))
}

/// The operands in either order.
fn shuffled(x: Expr, y: Expr) -> [Expr; 2] {
    if chance(0.25) { [y, x] } else { [x, y] }
}

impl Generator {
    /// A value that is no constant.
    pub fn value(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        if depth == 0 || chance(0.15) {
            return self.leaf(ty, depth.min(1), at);
        }
        let depth = depth - 1;
        match fastrand::u32(..20) {
            0 => {
                let args =
                    [self.condition(depth, at), self.value(ty, depth, at), self.operand(ty, depth, at)];
                Expr::new(ty, Op::Choose, args)
            }
            1 => {
                let [x, y] = shuffled(self.value(ty, depth, at), self.operand(ty, depth, at));
                Expr::each(Mix, [x, y, self.value(BOOL.with_len(ty.len), depth, at)])
            }
            2 | 3 => self.adapt(self.value(pick(&self.palette).with_len(ty.len), depth, at), ty, at),
            4 if ty.len > 1 => {
                let first = self.value(ty.with_len(fastrand::u32(1..ty.len)), depth, at);
                let rest = self.operand(ty.with_len(ty.len - first.basic().len), depth, at);
                Expr::new(ty, Op::Construct, shuffled(first, rest))
            }
            4 if self.has(Feature::Vectors) => {
                self.adapt(self.value(ty.with_len(pick(&[2, 3, 4])), depth, at), ty, at)
            }
            5..=7 if at.subgroups && !at.uniform => self.subgroup(ty, depth, at),
            _ => match ty.kind {
                Kind::Bool => self.boolean(ty, depth, at),
                Kind::Float => self.exact_float(ty, depth, at),
                _ => self.integer(ty, depth, at),
            },
        }
    }

    /// A value that may be a constant.
    pub fn operand(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        if chance(0.35) { literal(ty) } else { self.value(ty, depth, at.uniform_if(chance(0.15))) }
    }

    /// A value of any type.
    pub fn composite(&self, ty: &Type, depth: u32, at: Context) -> Expr {
        let equals =
            self.scope.iter().filter(|local| local.expr.ty == *ty && local.is_mutable && !at.uniform);
        match ty {
            Type::Basic(basic) => self.operand(*basic, depth, at),
            _ if chance(0.6) && equals.clone().count() > 0 => any_of(equals).unwrap().expr.clone(),
            // glslang can crash when it follows `precise` into the constructor of a structure.
            Type::Struct(..) if self.has(Feature::Floats) => literal(ty.clone()),
            _ if ty.scalars() > 8 || chance(0.2) => literal(ty.clone()),
            _ => {
                let parts =
                    ty.parts().into_iter().map(|part| self.composite(&part, depth.saturating_sub(1), at));
                Expr::new(ty.clone(), Op::Construct, Vec::from_iter(parts))
            }
        }
    }

    pub fn condition(&self, depth: u32, at: Context) -> Expr {
        self.boolean(BOOL, depth, at)
    }

    fn leaf(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let usable = self.scope.iter().filter(|local| local.is_uniform || !at.uniform);
        let alike = usable.clone().filter(|local| local.expr.basic().with_len(ty.len) == ty);
        let local = match fastrand::u32(..10) {
            0..=2 => any_of(alike.rev().take(4)),
            3..=5 => any_of(usable.rev().take(6)),
            6 => any_of(usable),
            _ => None,
        };
        let source = if let Some(local) = local {
            self.basic_part(local.expr.clone(), depth, at)
        } else if chance(0.7)
            && let Some(view) = self.readable_view(at, false)
        {
            self.access(view, 1, depth, at)
        } else {
            self.builtin(at)
        };
        self.adapt(source, ty, at)
    }

    fn builtin(&self, at: Context) -> Expr {
        let axis = pick(&[0, 0, 1, 2]);
        match fastrand::u32(..if at.uniform { 2 } else { 9 }) {
            0 => Builtin::WorkgroupId(axis).into(),
            1 => self.extent().unwrap_or(Builtin::Workgroups(axis).into()),
            2 => Builtin::LocalId(axis).into(),
            3 => Builtin::GlobalId(axis).into(),
            4 => Builtin::LocalIndex.into(),
            5 if self.has(Feature::Subgroups) => {
                let mask = Builtin::LaneMask(pick(&COMPARISONS[..5]));
                pick(&[Builtin::SubgroupId, Builtin::SubgroupLane, Builtin::Subgroups, mask]).into()
            }
            6 => self.id.clone().by(Mul, 0x9e37_79b9u32),
            _ => self.id.clone(),
        }
    }

    /// The size of a view, if the one that is picked can be asked.
    fn extent(&self) -> Option<Expr> {
        let number = fastrand::usize(..self.program.views.len());
        let view = &self.program.views[number];
        let axis = fastrand::usize(..view.shape.len());
        view.is_robust().then(|| Expr::new(UINT, Op::Extent(number, axis), []))
    }

    /// Makes a value of another type from one that is no constant.
    pub fn adapt(&self, value: Expr, to: Basic, at: Context) -> Expr {
        let from = value.basic();
        if from.len > 1 && from.len != to.len {
            let picks = (0..to.len).map(|_| fastrand::usize(..from.len as usize)).collect();
            return self.adapt(Expr::new(from.with_len(to.len), Op::Swizzle(picks), [value]), to, at);
        }
        if from.len != to.len {
            let scalar = to.with_len(1);
            let others =
                (1..to.len).map(|_| if chance(0.5) { literal(scalar) } else { self.leaf(scalar, 0, at) });
            let parts = [self.adapt(value, scalar, at)].into_iter().chain(others);
            return Expr::new(to, Op::Construct, Vec::from_iter(parts));
        }
        match (from.kind, to.kind) {
            _ if from == to => value,
            (Kind::Float, Kind::Bool) => value.compare(pick(&COMPARISONS), literal(from)),
            (_, Kind::Bool) => value.by(And, pick(&[1u64, 2, 3, 4, 16])).convert(to),
            (Kind::Float, Kind::Signed | Kind::Unsigned) if !self.dares(0.5) => {
                // Just under a power of two, and exact in every float type.
                let magnitude_bits = to.bits - u32::from(to.kind == Kind::Signed);
                let exponent = if from.bits == 16 { magnitude_bits.min(16) } else { magnitude_bits };
                let high = 2f64.powi(exponent as i32) * 1023.0 / 1024.0;
                let low = if to.kind == Kind::Signed { -high } else { 0.0 };
                Expr::each(Clamp, [orderable(value), float(from, low), float(from, high)]).convert(to)
            }
            _ => value.convert(to),
        }
    }

    fn boolean(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let inner = |ty| self.value(ty, depth, at);
        match fastrand::u32(..14) {
            0..=2 if depth > 0 && ty.len == 1 => {
                let args =
                    [self.condition(depth - 1, at.uniform_if(chance(0.2))), self.condition(depth - 1, at)];
                Expr::new(ty, pick(&[Op::AndAlso, Op::OrElse]), args)
            }
            3 if depth > 0 => Expr::each(Not, [inner(ty)]),
            4 if depth > 0 => inner(ty).compare(pick(&[Equal, NotEqual]), inner(ty)),
            5 if ty.len == 1 && self.has(Feature::Vectors) => {
                Expr::new(ty, pick(&[Op::Any, Op::All]), [inner(BOOL.with_len(fastrand::u32(2..=4)))])
            }
            6 => inner(ty),
            7..=9 => {
                let modulus = pick(&[2, 3, 4, 5, 8, 16, 61]);
                let residue = self.below(inner(UINT), modulus);
                let test = residue.compare(pick(&COMPARISONS), Expr::uint(fastrand::u32(..modulus)));
                self.adapt(test, ty, at)
            }
            _ => {
                let compared = pick(&self.palette).with_len(ty.len);
                if compared.kind == Kind::Float && chance(0.15) {
                    return Expr::new(ty, Op::Each(pick(&[IsNan, IsInf])), [inner(compared)]);
                }
                let [x, y] = shuffled(inner(compared), self.operand(compared, depth, at));
                x.compare(pick(&COMPARISONS), y)
            }
        }
    }

    fn integer(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let inner = |ty| self.value(ty, depth, at);
        let other = || self.operand(ty, depth, at);
        match fastrand::u32(..24) {
            0..=9 => Expr::each(
                pick(&[Add, Add, Add, Sub, Mul, Mul, And, Or, Xor, Xor]),
                shuffled(inner(ty), other()),
            ),
            10 | 11 => Expr::each(pick(&[Min, Max]), shuffled(inner(ty), other())),
            12..=14 => self.division(inner(ty), depth, at),
            15..=17 => {
                let count_type = if chance(0.7) { UINT } else { ty };
                let count = if chance(0.6) {
                    Expr::uint(fastrand::u32(..ty.bits))
                } else {
                    self.masked(self.value(count_type, depth, at.uniform_if(chance(0.4))), ty.bits - 1)
                };
                let shifted = if count.is_literal() || ty.len > 1 { inner(ty) } else { other() };
                shifted.with(pick(&[Shl, Shr]), count)
            }
            18 if ty.kind == Kind::Signed => Expr::each(pick(&[Abs, Sign, Neg]), [inner(ty)]),
            18 | 19 => Expr::each(pick(&[Neg, Not]), [inner(ty)]),
            20 => {
                let mut bounds = [random::scalar(ty), random::scalar(ty)];
                bounds.sort_by_key(|&bits| ty.integer(bits));
                Expr::each(Clamp, [inner(ty), Expr::splat(ty, bounds[0]), Expr::splat(ty, bounds[1])])
            }
            21 => self.reinterpretation(ty.with_kind(Kind::Unsigned), depth, at).convert(ty),
            _ => self.bit_operation(pick(&[INT, UINT]).with_len(ty.len), depth, at).convert(ty),
        }
    }

    /// `value & mask`, which a wild program may leave out.
    fn masked(&self, value: Expr, mask: impl Into<u64>) -> Expr {
        if self.dares(0.3) { value } else { value.by(And, mask) }
    }

    fn division(&self, dividend: Expr, depth: u32, at: Context) -> Expr {
        let ty = dividend.basic();
        let op = pick(&[Div, Rem]);
        let largest = if ty.kind == Kind::Signed { ty.mask() >> 1 } else { ty.mask() };
        let divisor = if chance(0.55) {
            let magnitude = (random::scalar(ty) & largest).max(pick(&[2, 3, 7]));
            let is_negative = op == Div && ty.kind == Kind::Signed && chance(0.3);
            Expr::splat(ty, if is_negative { ty.wrap(-i128::from(magnitude)) } else { magnitude })
        } else {
            let divisor = self.value(ty, depth, at.uniform_if(chance(0.5)));
            match fastrand::u32(..3) {
                _ if self.dares(0.4) => divisor,
                0 => divisor.by(Max, 1u64),
                // Even and not zero, so never -1.
                1 if op == Div => divisor.by(And, ty.mask() - 1).by(Or, 2u64),
                _ => divisor.by(And, pick(&[7, 63, largest >> 1])).by(Add, 1u64),
            }
        };
        let needs_sign = op == Rem && ty.kind == Kind::Signed;
        if needs_sign { self.masked(dividend, largest) } else { dividend }.with(op, divisor)
    }

    /// Vulkan has these only for 32 bits.
    fn bit_operation(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let word = self.value(ty, depth, at);
        let [offset, count] = if chance(0.6) {
            let offset = fastrand::u64(..32);
            [offset, fastrand::u64(..=32 - offset)].map(|number| Expr::splat(INT, number))
        } else {
            [0, 1].map(|extra| self.masked(self.value(INT, 0, at), 15u64).by(Add, extra as u64))
        };
        match fastrand::u32(..8) {
            6 if ty.kind == Kind::Unsigned => word.with(pick(&[Carry, Borrow]), self.operand(ty, depth, at)),
            6 | 7 => word.with(MulHigh, self.operand(ty, depth, at)),
            0 => Expr::each(BitReverse, [word]),
            1 => Expr::each(BitInsert, [word, self.operand(ty, depth, at), offset, count]),
            2 | 3 => Expr::each(BitExtract, [word, offset, count]),
            _ => Expr::new(INT.with_len(ty.len), Op::Each(pick(&[BitCount, FindLsb, FindMsb])), [word]),
        }
    }

    /// An unsigned value from the bits of a float, or of narrower or wider integers.
    fn reinterpretation(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let unsigned = |bits: u32| Basic::scalar(Kind::Unsigned, bits);
        let total = ty.bits * ty.len;
        let source = if self.has(Feature::Floats) && ty.bits > 8 {
            ty.with_kind(Kind::Float)
        } else if ty.len == 1 && ty.bits > 8 {
            let len = if ty.bits == 16 { 2 } else { pick(&[2, 4]) };
            unsigned(ty.bits / len).with_len(len)
        } else if ty.len.is_multiple_of(2) && total <= 64 {
            unsigned(total)
        } else {
            return self.value(ty, depth, at);
        };
        Expr::new(ty, Op::Bitcast, [without_nan(self.value(source, depth, at))])
    }

    /// Float operations that no compiler may fuse or reorder, with or without `precise`.
    fn exact_float(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        if chance(0.3) {
            return self.exact_sum_of_products(ty, depth, at);
        }
        let inner = self.value(ty, depth, at);
        match fastrand::u32(..8) {
            0..=3 => Expr::each(pick(&[Floor, Ceil, Trunc, RoundEven, Abs, Neg]), [inner]),
            4 => Expr::each(Sqrt, [Expr::each(Abs, [inner])]),
            5 => Expr::new(ty, Op::Bitcast, [self.value(ty.with_kind(Kind::Unsigned), depth, at)]),
            _ => Expr::each(pick(&[Min, Max]), [inner, self.operand(ty, depth, at)].map(orderable)),
        }
    }

    /// Small whole numbers give the same result whether or not products and sums are fused.
    fn exact_sum_of_products(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let small = |ty: Basic| {
            let whole = self.value(INT.with_len(ty.len), depth.min(1), at.uniform_if(chance(0.2)));
            let number = whole.by(And, 15u32).by(Add, 1u32).convert(ty);
            if chance(0.3) { Expr::each(Neg, [number]) } else { number }
        };
        let factor = if chance(0.3) { float(ty, pick(&[3.0, -5.0, 0.5])) } else { small(ty) };
        match fastrand::u32(..4) {
            0 if ty.len == 1 => {
                let vector = ty.with_len(fastrand::u32(2..=4));
                Expr::new(ty, Op::Dot, [small(vector), small(vector)])
            }
            0 | 1 => Expr::each(Fma, [small(ty), factor, small(ty)]),
            _ => Expr::each(pick(&[Add, Sub]), shuffled(small(ty).with(Mul, factor), small(ty))),
        }
    }

    /// What goes straight into a local variable. Only there is float arithmetic `precise`.
    pub fn precise_value(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        if ty.kind != Kind::Float || depth == 0 || chance(0.15) {
            return self.value(ty, depth, at);
        }
        if ty.len > 1 && chance(0.15) {
            return self.precise_value(ty, depth - 1, at).with(Mul, self.operand(ty.with_len(1), 0, at));
        }
        let other = if chance(0.3) { literal(ty) } else { self.precise_value(ty, depth - 1, at) };
        Expr::each(
            pick(&[Add, Add, Sub, Mul, Mul, Div]),
            shuffled(self.precise_value(ty, depth - 1, at), other),
        )
    }

    fn subgroup(&self, ty: Basic, depth: u32, at: Context) -> Expr {
        let call = |ty: Basic, op, args: &[Expr]| Expr::new(ty, Op::Subgroup(op), args);
        let vote = || [self.condition(depth, at)];
        let scan = pick(&[Span::Whole, Span::Inclusive, Span::Exclusive]);
        let lane = pick(&[0, 1, 2, 3, 5, 7, 8, 15, 16, 31, 32, 63]) % self.subgroup_size;
        let result = match fastrand::u32(..14) {
            0 => call(BOOL, Subgroup::Elect, &[]),
            1 => call(BOOL, pick(&[Subgroup::All, Subgroup::Any]), &vote()),
            2 => {
                call(BOOL, Subgroup::AllEqual, &[self.value(UINT.with_len(ty.len), depth, at).by(Div, 16u32)])
            }
            3 => call(UINT, pick(&[Subgroup::Ballot, Subgroup::BallotCount(scan)]), &vote()),
            4 => call(UINT, pick(&[Subgroup::LowestLane, Subgroup::HighestLane]), &[]),
            5 => call(ty, Subgroup::BroadcastFirst, &[self.value(ty, depth, at)]),
            6..=10 => {
                // Float sums depend on their order.
                let op = match ty.kind {
                    Kind::Bool => pick(&[And, Or, Xor]),
                    Kind::Float => pick(&[Min, Max]),
                    _ => pick(&[Add, Add, Add, Mul, Min, Max, And, Or, Xor]),
                };
                let cluster = Span::Cluster(pick(&[1, 2, 4, 8, 16, 32, 64]).min(self.subgroup_size));
                let span = if chance(0.25) { cluster } else { scan };
                call(ty, Subgroup::Combine(op, span), &[orderable(self.operand(ty, depth, at))])
            }
            _ => {
                use Source::*;
                let quad = [QuadBroadcast(lane % 4), QuadSwap(lane % 3 + 1)];
                let source = pick(&[Lane, Lane, Xor, Up, Down, Broadcast(lane), quad[0], quad[1]]);
                let computed = self.value(UINT, 0, at.uniform_if(source != Lane));
                let operand = if chance(0.5) {
                    Expr::uint(lane)
                } else {
                    self.masked(computed, self.subgroup_size - 1)
                };
                call(ty, Subgroup::Shuffle(source), &[self.value(ty, depth, at), operand])
            }
        };
        self.adapt(result, ty, at)
    }
}
