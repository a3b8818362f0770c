//! Constants, and instructions that only rearrange scalars.

use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Result, Value as Constant, invalid};

use super::types::MatrixLayout;
use super::{Lowering, Object};
use crate::ir::Values;

impl Lowering<'_> {
    pub fn constant(&mut self, ty: Id, value: &Constant) -> Result<Values> {
        let numbers = self.flatten(ty, MatrixLayout::default())?;
        let mut bits = Vec::with_capacity(numbers.len());
        self.constant_bits(ty, value, &mut bits)?;
        Ok(numbers
            .into_iter()
            .zip(bits)
            .map(|((number, _), bits)| self.b.constant(number.ty(), bits))
            .collect())
    }

    fn constant_bits(&self, ty: Id, value: &Constant, out: &mut Vec<u64>) -> Result<()> {
        let scalars = self.types.get(ty)?.scalars as usize;
        match (value.scalar(), self.module.ty(ty)?.constituent_count()) {
            (None, Some(count)) => (0..count).try_for_each(|index| {
                let part =
                    value.constituent(index).ok_or_else(|| invalid!("a constant lacks constituents"))?;
                self.constant_bits(self.types.part(ty, index, MatrixLayout::default())?.ty, part, out)
            }),
            (bits, _) => {
                out.resize(out.len() + scalars, bits.unwrap_or(0));
                Ok(())
            }
        }
    }

    /// The positions among the scalars of `composite` of the constituent at `path`.
    fn constituent(&mut self, composite: Id, path: &[u32]) -> Result<std::ops::Range<usize>> {
        let (mut ty, mut start) = (self.type_of(composite)?, 0);
        for &index in path {
            if self.module.ty(ty)?.constituent_count().is_none_or(|count| u64::from(index) >= count) {
                return Err(invalid!("%{composite} has no constituent {path:?}"));
            }
            let part = self.types.part(ty, index.into(), MatrixLayout::default())?;
            (ty, start) = (part.ty, start + part.scalar as usize);
        }
        Ok(start..start + self.types.get(ty)?.scalars as usize)
    }

    pub fn composite(&mut self, inst: Instruction) -> Result<bool> {
        let b = self.b;
        let mismatch = || invalid!("the operands of {inst} do not fit together");
        let scalars = match inst.op {
            Op::Undef => self.undefined(inst.word(0)?)?,
            Op::CopyObject | Op::ExpectKHR if matches!(self.object(inst.word(2)?)?.1, Object::Pointer(_)) => {
                let object = self.object(inst.word(2)?)?.clone();
                self.objects.insert(inst.word(1)?, object);
                return Ok(true);
            }
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.scalars(inst.word(2)?)?,
            Op::CompositeConstruct | Op::SampledImage => {
                let mut scalars = Values::new();
                for &part in inst.rest(2) {
                    scalars.extend(self.scalars(part)?);
                }
                scalars
            }
            Op::CompositeConstructReplicateEXT => {
                let count = self.undefined(inst.word(0)?)?.len();
                self.scalars(inst.word(2)?)?.iter().copied().cycle().take(count).collect()
            }
            Op::Image => Values::from_slice(&self.fixed::<2>(inst.word(2)?)?[..1]),
            Op::CompositeExtract => {
                let range = self.constituent(inst.word(2)?, inst.rest(3))?;
                self.spend(range.len() as u64 / 4)?;
                let Object::Scalars(scalars) = &self.object(inst.word(2)?)?.1 else { return Err(mismatch()) };
                Values::from_slice(scalars.get(range).ok_or_else(mismatch)?)
            }
            Op::CompositeInsert => {
                let range = self.constituent(inst.word(3)?, inst.rest(4))?;
                let (part, mut whole) = (self.scalars(inst.word(2)?)?, self.scalars(inst.word(3)?)?);
                whole
                    .get_mut(range)
                    .filter(|old| old.len() == part.len())
                    .ok_or_else(mismatch)?
                    .copy_from_slice(&part);
                whole
            }
            Op::VectorShuffle => {
                let mut both = self.scalars(inst.word(2)?)?;
                both.extend(self.scalars(inst.word(3)?)?);
                let ty = self.types.number(inst.word(0)?)?.ty();
                inst.rest(4)
                    .iter()
                    .map(|&i| both.get(i as usize).copied().unwrap_or_else(|| b.undef(ty)))
                    .collect()
            }
            Op::VectorExtractDynamic => {
                let (ty, index) = (self.number_of(inst.word(2)?)?.ty(), self.index(inst.word(3)?, 32)?);
                let components = self.scalars(inst.word(2)?)?;
                Values::from_slice(&[self.pick(components.into_iter(), index, ty)])
            }
            Op::VectorInsertDynamic => {
                let (component, index) = (self.scalar(inst.word(3)?)?, self.index(inst.word(4)?, 32)?);
                let components = (0u32..).zip(self.scalars(inst.word(2)?)?);
                components.map(|(position, old)| b.select(b.eq(index, position), component, old)).collect()
            }
            Op::Select => {
                let [_, _, conditions, yes, no] = inst.words()?;
                let (conditions, yes, no) =
                    (self.scalars(conditions)?, self.scalars(yes)?, self.scalars(no)?);
                let arms = yes.into_iter().zip(no).zip(conditions.iter().cycle());
                arms.map(|((yes, no), &condition)| b.select(condition, yes, no)).collect()
            }
            _ => return Ok(false),
        };
        self.define(inst, scalars).map(|()| true)
    }
}
