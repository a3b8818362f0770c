//! Arithmetic, logic and comparisons on scalars and vectors.

use softtensor_spirv::spv::Op;
use softtensor_spirv::{Instruction, Result, invalid};

use super::{Lowering, fast_math};
use crate::ir::{Alu, Float, Number, Ty, Value, Values};
use crate::library::numbers::{self, Reading};

/// Applies `function` to each component of the `N` operands from `first` on. Scalars serve every component.
pub fn apply<const N: usize>(
    cx: &mut Lowering,
    inst: Instruction,
    first: usize,
    reading: Reading,
    function: &dyn Fn(&Lowering, [Value; N]) -> Value,
) -> Result<Values> {
    let mut operands = [const { Values::new_const() }; N];
    for (index, operand) in operands.iter_mut().enumerate() {
        *operand = cx.unpacked(inst.word(first + index)?, reading)?;
    }
    let count = operands.iter().map(Values::len).max().unwrap_or(0);
    Ok((0..count).map(|index| function(cx, operands.each_ref().map(|all| all[index % all.len()]))).collect())
}

/// `x * y` for `inst`.
pub fn product(cx: &Lowering, inst: Instruction, x: Value, y: Value) -> Value {
    let product = keep_exact(cx, inst, cx.b.fmul(x, y));
    if gives_halves(cx, inst) {
        cx.half_products.borrow_mut().insert(product);
    }
    product
}

fn gives_halves(cx: &Lowering, inst: Instruction) -> bool {
    matches!(inst.word(0).and_then(|ty| cx.types.number(ty)), Ok(Number::Float(Float::F16)))
}

/// For a term of a sum of halves that is a product of halves, that product before it was rounded.
fn unrounded(cx: &Lowering, inst: Instruction, term: Value) -> Option<Value> {
    let [half] = cx.b.operands(term, Alu::FromHalf)?;
    let [product] = cx.b.operands(half, Alu::ToHalf)?;
    (cx.half_products.borrow().contains(&product) && gives_halves(cx, inst)).then_some(product)
}

/// Keeps the result of `inst` from being fused, if that is forbidden. A quotient may have become a product.
fn keep_exact(cx: &Lowering, inst: Instruction, product: Value) -> Value {
    if fast_math::is_exact(cx, inst) {
        cx.exact_products.borrow_mut().insert(product);
    }
    product
}

/// `x + y` or `x - y` for `inst`, fused with a product where that is allowed.
pub fn sum(cx: &Lowering, inst: Instruction, alu: Alu, x: Value, y: Value) -> Value {
    let b = cx.b;
    let factors = |term| {
        let product = unrounded(cx, inst, term).unwrap_or(term);
        let is_exact = || cx.exact_products.borrow().contains(&product) || fast_math::is_exact(cx, inst);
        b.operands::<2>(product, Alu::FMul).filter(|_| !is_exact())
    };
    let signed = |value| if alu == Alu::FSub { b.fneg(value) } else { value };
    match (factors(x), factors(y)) {
        // Rounding only one of two equal products would leave a difference, and shaders test such for zero.
        (Some(_), Some(_)) if alu == Alu::FSub => b.alu(alu, &[x, y]),
        (_, Some([p, q])) => b.fma(p, signed(q), x),
        (Some([p, q]), _) => b.fma(p, q, signed(y)),
        _ => b.alu(alu, &[x, y]),
    }
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let is_signed = matches!(
        inst.op,
        SDiv | SRem
            | SMod
            | ShiftRightArithmetic
            | SLessThan
            | SLessThanEqual
            | SGreaterThan
            | SGreaterThanEqual
            | SMulExtended
    );
    let reading = if is_signed { Reading::Signed } else { Reading::Unsigned };
    macro_rules! each {
        (|$($operand:ident),*| $body:expr) => {
            apply(cx, inst, 2, reading, &|_, [$($operand),*]| $body)?
        };
    }
    let srem = |x, y| b.sub(x, b.mul(b.sdiv(x, y), y));
    let remainder = |x, y, rounding| b.fma(b.fneg(b.unary(rounding, b.fdiv(x, y))), y, x);
    let differ = |x, y| b.or(b.flt(x, y), b.flt(y, x));
    let results = match inst.op {
        IAdd => each!(|x, y| b.add(x, y)),
        ISub => each!(|x, y| b.sub(x, y)),
        IMul => each!(|x, y| b.mul(x, y)),
        SNegate => each!(|x| b.neg(x)),
        UDiv => each!(|x, y| b.udiv(x, y)),
        SDiv => each!(|x, y| b.sdiv(x, y)),
        UMod => each!(|x, y| b.urem(x, y)),
        SRem => each!(|x, y| srem(x, y)),
        SMod => each!(|x, y| match b.as_constant(y) {
            Some(bits) if bits.is_power_of_two() && bits < 1 << 31 => b.urem(x, y),
            _ => {
                let rest = srem(x, y);
                b.select(b.and(b.ne(rest, 0), b.slt(b.xor(rest, y), 0)), b.add(rest, y), rest)
            }
        }),
        ShiftLeftLogical => each!(|x, y| b.shl(x, b.fit(y, x))),
        ShiftRightLogical => each!(|x, y| b.shr(x, b.fit(y, x))),
        ShiftRightArithmetic => each!(|x, y| b.sar(x, b.fit(y, x))),
        BitwiseAnd | LogicalAnd => each!(|x, y| b.and(x, y)),
        BitwiseOr | LogicalOr => each!(|x, y| b.or(x, y)),
        BitwiseXor | LogicalNotEqual => each!(|x, y| b.xor(x, y)),
        LogicalEqual => each!(|x, y| b.not(b.xor(x, y))),
        Not | LogicalNot => each!(|x| b.not(x)),
        IEqual => each!(|x, y| b.eq(x, y)),
        INotEqual => each!(|x, y| b.ne(x, y)),
        ULessThan => each!(|x, y| b.ult(x, y)),
        UGreaterThan => each!(|x, y| b.ult(y, x)),
        ULessThanEqual => each!(|x, y| b.alu(Alu::ULe, &[x, y])),
        UGreaterThanEqual => each!(|x, y| b.alu(Alu::ULe, &[y, x])),
        SLessThan => each!(|x, y| b.slt(x, y)),
        SGreaterThan => each!(|x, y| b.slt(y, x)),
        SLessThanEqual => each!(|x, y| b.alu(Alu::SLe, &[x, y])),
        SGreaterThanEqual => each!(|x, y| b.alu(Alu::SLe, &[y, x])),
        FAdd => apply(cx, inst, 2, reading, &|cx, [x, y]| sum(cx, inst, Alu::FAdd, x, y))?,
        FSub => apply(cx, inst, 2, reading, &|cx, [x, y]| sum(cx, inst, Alu::FSub, x, y))?,
        // Only cooperative matrices can be of integers.
        MatrixTimesScalar if matches!(cx.number_of(inst.word(2)?)?, Number::Int { .. }) => {
            each!(|x, y| b.mul(x, y))
        }
        FMul | VectorTimesScalar | MatrixTimesScalar => {
            apply(cx, inst, 2, reading, &|cx, [x, y]| product(cx, inst, x, y))?
        }
        FmaKHR => each!(|x, y, z| b.fma(x, y, z)),
        FDiv => apply(cx, inst, 2, reading, &|cx, [x, y]| keep_exact(cx, inst, b.fdiv(x, y)))?,
        FNegate => each!(|x| b.fneg(x)),
        FRem => each!(|x, y| remainder(x, y, Alu::Trunc)),
        FMod => each!(|x, y| b.fsub(x, b.fmul(y, b.unary(Alu::Floor, b.fdiv(x, y))))),
        FOrdEqual => each!(|x, y| b.feq(x, y)),
        FUnordNotEqual => each!(|x, y| b.not(b.feq(x, y))),
        FOrdNotEqual => each!(|x, y| differ(x, y)),
        FUnordEqual => each!(|x, y| b.not(differ(x, y))),
        FOrdLessThan => each!(|x, y| b.flt(x, y)),
        FOrdGreaterThan => each!(|x, y| b.flt(y, x)),
        FOrdLessThanEqual => each!(|x, y| b.alu(Alu::FLe, &[x, y])),
        FOrdGreaterThanEqual => each!(|x, y| b.alu(Alu::FLe, &[y, x])),
        FUnordLessThan => each!(|x, y| b.not(b.alu(Alu::FLe, &[y, x]))),
        FUnordGreaterThan => each!(|x, y| b.not(b.alu(Alu::FLe, &[x, y]))),
        FUnordLessThanEqual => each!(|x, y| b.not(b.flt(y, x))),
        FUnordGreaterThanEqual => each!(|x, y| b.not(b.flt(x, y))),
        IsNan => each!(|x| b.is_nan(x)),
        IsInf => each!(|x| b.feq(b.fabs(x), f64::INFINITY)),
        Any | All => {
            let alu = if inst.op == Any { Alu::Or } else { Alu::And };
            cx.scalars(inst.word(2)?)?.into_iter().reduce(|x, y| b.alu(alu, &[x, y])).into_iter().collect()
        }
        BitCount => {
            let width = cx.types.number(inst.word(0)?)?.width();
            each!(|x| b.resize(b.unary(Alu::CountOnes, x), b.ty(x).width(), width, false))
        }
        BitReverse => {
            let width = cx.types.number(inst.word(0)?)?.width();
            each!(|x| numbers::reverse_bits(b, x, width))
        }
        BitFieldInsert => each!(|base, insert, offset, count| {
            let field = b.shl(numbers::low_bits(b, b.fit(count, base)), b.fit(offset, base));
            b.or(b.and(base, b.not(field)), b.and(b.shl(insert, b.fit(offset, base)), field))
        }),
        BitFieldUExtract => {
            each!(|base, offset, count| b
                .and(b.shr(base, b.fit(offset, base)), numbers::low_bits(b, b.fit(count, base))))
        }
        BitFieldSExtract => each!(|base, offset, count| {
            let (offset, count) = (b.fit(offset, base), b.fit(count, base));
            let spare = b.sub(b.like(base, b.ty(base).width()), count);
            b.replace(b.eq(count, 0), 0, b.sar(b.shl(base, b.sub(spare, offset)), spare))
        }),
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
            let width = cx.number_of(inst.word(2)?)?.width();
            let flag = |condition, model| b.replace(condition, 1, b.like(model, 0));
            let (low, high) = match inst.op {
                IAddCarry => {
                    (each!(|x, y| b.add(x, y)), each!(|x, y| flag(b.ult(b.wrap(b.add(x, y), width), x), x)))
                }
                ISubBorrow => (each!(|x, y| b.sub(x, y)), each!(|x, y| flag(b.ult(x, y), x))),
                _ => {
                    (each!(|x, y| b.mul(x, y)), each!(|x, y| numbers::upper_product(b, x, y, width, reading)))
                }
            };
            return cx
                .define(inst, low.into_iter().chain(high).map(|half| b.wrap(half, width)))
                .map(|()| true);
        }
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
            Values::from_slice(&[integer_dot(cx, inst)?])
        }
        _ => return Ok(false),
    };
    cx.define_packed(inst, results).map(|()| true)
}

fn integer_dot(cx: &mut Lowering, inst: Instruction) -> Result<Value> {
    let b = cx.b;
    let width = cx.types.number(inst.word(0)?)?.width();
    let signed =
        [!matches!(inst.op, Op::UDot | Op::UDotAccSat), matches!(inst.op, Op::SDot | Op::SDotAccSat)];
    let from = cx.number_of(inst.word(2)?)?.width();
    let factors = [cx.scalars(inst.word(2)?)?, cx.scalars(inst.word(3)?)?];
    // A scalar is four packed bytes.
    let is_packed = factors[0].len() == 1;
    let dot = if cx.has_byte_dot && (is_packed || (from == 8 && factors[0].len() == 4)) {
        let words = factors.map(|parts| if is_packed { parts } else { b.regroup(&parts, 8, 32) });
        let [&[x], &[y]] = [&words[0][..], &words[1][..]] else {
            return Err(invalid!("the operands of {inst} differ in type"));
        };
        b.resize(numbers::dot_bytes(b, [x, y], signed), 32, width.max(32), true)
    } else {
        let [left, right] = [0, 1].map(|side| {
            let (from, parts) =
                if is_packed { (8, b.regroup(&factors[side], 32, 8)) } else { (from, factors[side].clone()) };
            parts.into_iter().map(move |part| b.resize(part, from, width.max(32), signed[side]))
        });
        left.zip(right).fold(b.constant(Ty::holding(width), 0), |sum, (x, y)| b.add(sum, b.mul(x, y)))
    };
    let dot = b.wrap(dot, width);
    match (inst.op, width) {
        (_, 1) => Err(invalid!("{inst} gives a boolean")),
        (Op::SDot | Op::UDot | Op::SUDot, _) => Ok(dot),
        _ => {
            let reading = if signed[0] { Reading::Signed } else { Reading::Unsigned };
            Ok(numbers::saturating_add(b, dot, cx.scalar(inst.word(4)?)?, width, reading))
        }
    }
}
