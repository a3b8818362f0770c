//! Instructions that only rearrange scalars.

use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Result, Type, invalid};

use super::types::MatrixLayout;
use super::{Lowering, Object};
use crate::ir::Values;

/// The positions among the scalars of `composite` of the constituent at `path`.
fn constituent(cx: &mut Lowering, composite: Id, path: &[u32]) -> Result<std::ops::Range<usize>> {
    let (mut ty, mut start) = (cx.type_of(composite)?, 0);
    for &index in path {
        if cx.module.ty(ty)?.constituent_count().is_none_or(|count| u64::from(index) >= count) {
            return Err(invalid!("%{composite} has no constituent {path:?}"));
        }
        let part = cx.types.part(ty, index.into(), MatrixLayout::default())?;
        (ty, start) = (part.ty, start + part.scalar as usize);
    }
    Ok(start..start + cx.types.get(ty)?.scalars as usize)
}

/// The result of `inst`, with its operand for each constituent.
fn replicate(cx: &mut Lowering, inst: Instruction) -> Result<Values> {
    let count = cx.undefined(inst.word(0)?)?.len();
    Ok(cx.scalars(inst.word(2)?)?.iter().copied().cycle().take(count).collect())
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    let b = cx.b;
    let mismatch = || invalid!("the operands of {inst} do not fit together");
    let scalars = match inst.op {
        Op::Undef => cx.undefined(inst.word(0)?)?,
        Op::CopyObject | Op::ExpectKHR if matches!(cx.object(inst.word(2)?)?.1, Object::Pointer(_)) => {
            let object = cx.object(inst.word(2)?)?.clone();
            cx.objects.insert(inst.word(1)?, object);
            return Ok(true);
        }
        Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => cx.scalars(inst.word(2)?)?,
        Op::CompositeConstruct if matches!(cx.module.ty(inst.word(0)?)?, Type::CooperativeMatrix { .. }) => {
            replicate(cx, inst)?
        }
        Op::CompositeConstruct | Op::SampledImage => {
            let mut scalars = Values::new();
            for &part in inst.rest(2) {
                scalars.extend(cx.scalars(part)?);
            }
            scalars
        }
        Op::CompositeConstructReplicateEXT => replicate(cx, inst)?,
        Op::Image => Values::from_slice(&cx.fixed::<2>(inst.word(2)?)?[..1]),
        Op::CompositeExtract => {
            let range = constituent(cx, inst.word(2)?, inst.rest(3))?;
            cx.spend(range.len() as u64 / 4)?;
            let Object::Scalars(scalars) = &cx.object(inst.word(2)?)?.1 else { return Err(mismatch()) };
            Values::from_slice(scalars.get(range).ok_or_else(mismatch)?)
        }
        Op::CompositeInsert => {
            let range = constituent(cx, inst.word(3)?, inst.rest(4))?;
            let (part, mut whole) = (cx.scalars(inst.word(2)?)?, cx.scalars(inst.word(3)?)?);
            whole
                .get_mut(range)
                .filter(|old| old.len() == part.len())
                .ok_or_else(mismatch)?
                .copy_from_slice(&part);
            whole
        }
        Op::VectorShuffle => {
            let mut both = cx.scalars(inst.word(2)?)?;
            both.extend(cx.scalars(inst.word(3)?)?);
            let ty = cx.types.number(inst.word(0)?)?.ty();
            inst.rest(4)
                .iter()
                .map(|&i| both.get(i as usize).copied().unwrap_or_else(|| b.undef(ty)))
                .collect()
        }
        Op::VectorExtractDynamic => {
            let (ty, index) = (cx.number_of(inst.word(2)?)?.ty(), cx.index(inst.word(3)?, 32)?);
            let components = cx.scalars(inst.word(2)?)?;
            Values::from_slice(&[cx.pick(components.into_iter(), index, ty)])
        }
        Op::VectorInsertDynamic => {
            let (component, index) = (cx.scalar(inst.word(3)?)?, cx.index(inst.word(4)?, 32)?);
            let components = (0u32..).zip(cx.scalars(inst.word(2)?)?);
            components.map(|(position, old)| b.select(b.eq(index, position), component, old)).collect()
        }
        Op::Select => {
            let [_, _, conditions, yes, no] = inst.words()?;
            let (conditions, yes, no) = (cx.scalars(conditions)?, cx.scalars(yes)?, cx.scalars(no)?);
            let arms = yes.into_iter().zip(no).zip(conditions.iter().cycle());
            arms.map(|((yes, no), &condition)| b.select(condition, yes, no)).collect()
        }
        _ => return Ok(false),
    };
    cx.define(inst, scalars).map(|()| true)
}
