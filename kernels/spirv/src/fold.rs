//! Evaluation of `OpSpecConstantOp`.

use half::{bf16, f16};
use softtensor_tensor::fp8::{E4M3, E5M2};
use spirv::{Decoration, Op};

use crate::{
    Constant, FloatKind, Id, Instruction, Module, Result, Type, Value, invalid, sign_extend, truncate,
    unsupported,
};

/// How many constituents the `OpCompositeInsert`s of one module may copy in all.
pub(crate) const INSERT_BUDGET: u64 = 1 << 22;

/// The value of an `OpSpecConstantOp`.
pub(crate) fn evaluate(module: &Module, outer: Instruction) -> Result<Value> {
    let [ty, id] = outer.words()?;
    let inst = Instruction { op: outer.enumerant(2, Op::from_u32)?, operands: outer.rest(3) };
    let operand = |index| module.constant(inst.word(index)?);
    let of_result_type = |constant: Constant| {
        if module.depth(constant.ty)? == module.depth(ty)? {
            Ok(constant.value)
        } else {
            Err(invalid!("{outer} {inst} has the wrong result type"))
        }
    };
    match inst.op {
        Op::CompositeExtract => {
            of_result_type(inst.rest(1).iter().try_fold(operand(0)?.clone(), |c, &i| extract(module, &c, i))?)
        }
        Op::CompositeInsert => {
            let value = insert(module, operand(1)?, inst.rest(2), operand(0)?)?;
            of_result_type(Constant { ty: operand(1)?.ty, value })
        }
        Op::CooperativeMatrixLengthKHR => match *module.ty(inst.word(0)?)? {
            Type::CooperativeMatrix { count, .. } => Ok(Value::Scalar(count.into())),
            _ => Err(invalid!("{inst} needs a cooperative matrix type")),
        },
        Op::VectorShuffle => {
            let (first, second) = (operand(0)?, operand(1)?);
            let split = module.ty(first.ty)?.constituent_count().unwrap_or(0) as u32;
            let pick = |&index: &u32| {
                let part = match index {
                    u32::MAX => return Ok(Value::Null),
                    _ if index < split => extract(module, first, index)?,
                    _ => extract(module, second, index - split)?,
                };
                part.value.scalar().map(Value::Scalar).ok_or_else(|| invalid!("{inst} needs vectors"))
            };
            Ok(Value::Composite(inst.rest(2).iter().map(pick).collect::<Result<_>>()?))
        }
        Op::Select if module.ty(operand(0)?.ty)? == &Type::Bool => {
            of_result_type(operand(if module.integer(inst.word(0)?)? != 0 { 1 } else { 2 })?.clone())
        }
        _ => match *module.ty(ty)? {
            Type::Vector { element, count } => Ok(Value::Composite(
                (0..count)
                    .map(|index| component(module, inst, id, element, Some(index)))
                    .collect::<Result<_>>()?,
            )),
            _ => component(module, inst, id, ty, None),
        },
    }
}

fn extract(module: &Module, composite: &Constant, index: u32) -> Result<Constant> {
    let ty = module.ty(composite.ty)?.constituent(index.into());
    ty.zip(composite.value.constituent(index.into()))
        .map(|(ty, value)| Constant { ty, value: value.clone() })
        .ok_or_else(|| invalid!("a constant has no constituent {index}"))
}

fn insert(module: &Module, composite: &Constant, path: &[u32], object: &Constant) -> Result<Value> {
    let Some((&index, path)) = path.split_first() else {
        if module.depth(composite.ty)? != module.depth(object.ty)? {
            return Err(invalid!("OpCompositeInsert of a constant of the wrong type"));
        }
        return Ok(object.value.clone());
    };
    let replacement = insert(module, &extract(module, composite, index)?, path, object)?;
    let count = module.ty(composite.ty)?.constituent_count().unwrap_or(0);
    let left = module.insert_budget.get().checked_sub(count);
    module.insert_budget.set(
        left.ok_or_else(|| unsupported!("specialisation expands more than {INSERT_BUDGET} constituents"))?,
    );
    let part =
        |i| if i == index { Ok(replacement.clone()) } else { Ok(extract(module, composite, i)?.value) };
    Ok(Value::Composite((0..count as u32).map(part).collect::<Result<_>>()?))
}

/// One component of an operation that works on each component alone.
fn component(module: &Module, inst: Instruction, id: Id, ty: Id, index: Option<u32>) -> Result<Value> {
    let not_scalar = || invalid!("{inst} on constants needs scalars or vectors");
    let operand = |position| {
        let whole = module.constant(inst.word(position)?)?;
        let part = index.map_or_else(|| Ok(whole.clone()), |index| extract(module, whole, index))?;
        Ok((part.value.scalar().ok_or_else(not_scalar)?, module.ty(part.ty)?))
    };
    let (a, source) = operand(0)?;
    let result = module.ty(ty)?;
    let width = source.scalar_width().ok_or_else(not_scalar)?;
    let bits = match (inst.op, source, result) {
        (Op::SConvert, ..) => sign_extend(a, width) as u64,
        (Op::UConvert, ..) => a,
        (Op::SNegate, ..) => a.wrapping_neg(),
        (Op::Not | Op::LogicalNot, ..) => !a,
        (Op::Select, ..) => operand(if a != 0 { 1 } else { 2 })?.0,
        (Op::FConvert, &Type::Float(from), &Type::Float(to)) => {
            let saturation = module.decoration(id, Decoration::SaturatedToLargestFloat8NormalConversionEXT);
            encode(decode(a, from), to, saturation.is_some())
        }
        (Op::QuantizeToF16, ..) => {
            let exact = f32::from_bits(a as u32);
            let rounded = f16::from_f32(exact).to_f32();
            let is_subnormal = rounded.abs() < f16::MIN_POSITIVE.to_f32();
            if is_subnormal { 0f32.copysign(exact) } else { rounded }.to_bits().into()
        }
        _ => binary(inst, a, operand(1)?.0, width)?,
    };
    Ok(Value::Scalar(truncate(bits, result.scalar_width().ok_or_else(not_scalar)?)))
}

fn binary(inst: Instruction, a: u64, b: u64, width: u32) -> Result<u64> {
    let (x, y) = (sign_extend(a, width), sign_extend(b, width));
    let shift = b as u32 % width;
    Ok(match inst.op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => x.checked_div(y).unwrap_or(0) as u64,
        Op::SRem => x.checked_rem(y).unwrap_or(0) as u64,
        Op::SMod => match x.checked_rem(y).unwrap_or(0) {
            rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y) as u64,
            rest => rest as u64,
        },
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (x >> shift) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return Err(invalid!("{inst} is not allowed in OpSpecConstantOp")),
    })
}

fn decode(bits: u64, kind: FloatKind) -> f64 {
    match kind {
        FloatKind::F8E4M3 => E4M3.to_f32(bits as u8).into(),
        FloatKind::F8E5M2 => E5M2.to_f32(bits as u8).into(),
        FloatKind::F16 => f16::from_bits(bits as u16).into(),
        FloatKind::BF16 => bf16::from_bits(bits as u16).into(),
        FloatKind::F32 => f32::from_bits(bits as u32).into(),
        FloatKind::F64 => f64::from_bits(bits),
    }
}

fn encode(value: f64, kind: FloatKind, saturates: bool) -> u64 {
    // Rounding to odd on the way keeps the last rounding from being a double one.
    let nearest = value as f32;
    let chopped = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    let odd = f32::from_bits(chopped | u32::from(f64::from(nearest) != value));
    match kind {
        FloatKind::F8E4M3 => E4M3.round(odd, saturates).into(),
        FloatKind::F8E5M2 => E5M2.round(odd, saturates).into(),
        FloatKind::F16 => f16::from_f32(odd).to_bits().into(),
        FloatKind::BF16 => bf16::from_f32(odd).to_bits().into(),
        FloatKind::F32 => nearest.to_bits().into(),
        FloatKind::F64 => value.to_bits(),
    }
}
