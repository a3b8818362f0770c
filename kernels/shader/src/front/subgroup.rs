//! Subgroup operations, all built from shuffles and ballots.

use softtensor_spirv::spv::{GroupOperation, Op};
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};

use super::arithmetic::Reading;
use super::{Lowering, Number};
use crate::SUBGROUP_SIZE;
use crate::ir::{Alu, Builder, Builtin, Subgroup, Value, Values};

const ALL_LANES: u32 = (1 << SUBGROUP_SIZE) - 1;

impl Builder {
    fn subgroup_lane(&self) -> Value {
        self.builtin(Builtin::SubgroupLane)
    }

    fn subgroup(&self) -> Subgroup<'_> {
        Subgroup { b: self, lane: self.subgroup_lane(), active: self.active() }
    }
}

impl Lowering<'_> {
    /// The subgroup's bits of a ballot.
    fn ballot_bits(&mut self, id: Id) -> Result<Value> {
        Ok(self.b.and(self.fixed::<4>(id)?[0], ALL_LANES))
    }

    fn cluster_size(&self, id: Option<Id>) -> Result<u32> {
        let size = id.map_or(Ok(SUBGROUP_SIZE.into()), |id| self.module.integer(id))?;
        Ok(size.clamp(1, SUBGROUP_SIZE.into()) as u32)
    }

    fn shuffle_from(&mut self, id: Id, lane: Value) -> Result<Values> {
        Ok(self.scalars(id)?.into_iter().map(|value| self.b.shuffle(value, lane)).collect())
    }

    pub fn subgroup(&mut self, inst: Instruction) -> Result<bool> {
        use Op::*;
        let b = self.b;
        let lane = || b.subgroup_lane();
        let has_bit = |bits, index| b.ne(b.and(b.shr(bits, index), 1), 0);
        let scalar = match inst.op {
            GroupNonUniformElect => b.eq(lane(), b.subgroup().first_lane()),
            GroupNonUniformAll => b.eq(b.subgroup().ballot(b.not(self.scalar(inst.word(3)?)?)), 0),
            GroupNonUniformAny => b.ne(b.subgroup().ballot(self.scalar(inst.word(3)?)?), 0),
            GroupNonUniformAllEqual => {
                let number = self.number_of(inst.word(3)?)?;
                let differs = |own| match (number, b.shuffle(own, b.subgroup().first_lane())) {
                    (Number::Bool, first) => b.xor(own, first),
                    (Number::Int { .. }, first) => b.ne(own, first),
                    (Number::Float(_), first) => b.not(b.feq(own, first)),
                };
                let components = self.unpacked(inst.word(3)?, Reading::Unsigned)?.into_iter();
                b.eq(
                    b.subgroup()
                        .ballot(components.fold(b.boolean(false), |any, own| b.or(any, differs(own)))),
                    0,
                )
            }
            GroupNonUniformBallot => {
                let bits = b.subgroup().ballot(self.scalar(inst.word(3)?)?);
                return self.define(inst, [bits, b.word(0), b.word(0), b.word(0)]).map(|()| true);
            }
            GroupNonUniformInverseBallot => has_bit(self.ballot_bits(inst.word(3)?)?, lane()),
            GroupNonUniformBallotBitExtract => {
                has_bit(self.ballot_bits(inst.word(3)?)?, self.index(inst.word(4)?, 32)?)
            }
            GroupNonUniformBallotBitCount => {
                let counted = match inst.enumerant(3, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => b.sub(b.shl(b.word(2), lane()), 1),
                    GroupOperation::ExclusiveScan => b.sub(b.shl(b.word(1), lane()), 1),
                    _ => b.word(ALL_LANES),
                };
                b.unary(Alu::CountOnes, b.and(self.ballot_bits(inst.word(4)?)?, counted))
            }
            GroupNonUniformBallotFindLSB => b.lowest_bit(self.ballot_bits(inst.word(3)?)?),
            GroupNonUniformBallotFindMSB => {
                b.sub(b.word(31), b.unary(Alu::LeadingZeros, self.ballot_bits(inst.word(3)?)?))
            }
            _ => return Ok(self.subgroup_shuffle(inst)? || self.subgroup_arithmetic(inst)?),
        };
        let width = self.types.number(inst.word(0)?)?.width();
        self.define(inst, [b.resize(scalar, b.ty(scalar).width(), width, false)]).map(|()| true)
    }

    fn subgroup_shuffle(&mut self, inst: Instruction) -> Result<bool> {
        use Op::*;
        let b = self.b;
        let mut operand = || self.index(inst.word(4)?, 32);
        let source = match inst.op {
            GroupNonUniformBroadcastFirst => b.subgroup().first_lane(),
            GroupNonUniformBroadcast | GroupNonUniformShuffle => operand()?,
            GroupNonUniformShuffleXor => b.xor(b.subgroup_lane(), operand()?),
            GroupNonUniformShuffleUp => b.sub(b.subgroup_lane(), operand()?),
            GroupNonUniformShuffleDown => b.add(b.subgroup_lane(), operand()?),
            GroupNonUniformQuadBroadcast => b.or(b.and(b.subgroup_lane(), !3), b.and(operand()?, 3)),
            GroupNonUniformQuadSwap => b.xor(b.subgroup_lane(), b.add(operand()?, 1)),
            GroupNonUniformRotateKHR => {
                let moved = b.add(b.subgroup_lane(), operand()?);
                let within = self.cluster_size(inst.optional(5))? - 1;
                b.or(b.and(b.subgroup_lane(), !within), b.and(moved, within))
            }
            _ => return Ok(false),
        };
        let shuffled = self.shuffle_from(inst.word(3)?, source)?;
        self.define(inst, shuffled).map(|()| true)
    }

    fn subgroup_arithmetic(&mut self, inst: Instruction) -> Result<bool> {
        use Op::*;
        let b = self.b;
        let alu = match inst.op {
            GroupNonUniformIAdd => Alu::Add,
            GroupNonUniformIMul => Alu::Mul,
            GroupNonUniformFAdd => Alu::FAdd,
            GroupNonUniformFMul => Alu::FMul,
            GroupNonUniformSMin => Alu::SMin,
            GroupNonUniformSMax => Alu::SMax,
            GroupNonUniformUMin => Alu::UMin,
            GroupNonUniformUMax => Alu::UMax,
            GroupNonUniformFMin => Alu::FMin,
            GroupNonUniformFMax => Alu::FMax,
            GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Alu::And,
            GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Alu::Or,
            GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Alu::Xor,
            _ => return Ok(false),
        };
        let operation = inst.enumerant(3, GroupOperation::from_u32)?;
        let cluster = match operation {
            GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => {
                SUBGROUP_SIZE
            }
            GroupOperation::ClusteredReduce => self.cluster_size(Some(inst.word(5)?))?,
            _ => return Err(unsupported!("the group operation {operation:?}")),
        };
        let reading = if matches!(alu, Alu::SMin | Alu::SMax) { Reading::Signed } else { Reading::Unsigned };
        let width = self.number_of(inst.word(4)?)?.width();
        let values = self.unpacked(inst.word(4)?, reading)?;
        let model = *values.first().ok_or_else(|| invalid!("{inst} has no value"))?;
        let (identity, subgroup) = (b.identity(alu, model, width), b.subgroup());
        let combined = values.into_iter().map(|value| match operation {
            GroupOperation::InclusiveScan => subgroup.scan(alu, identity, value, true),
            GroupOperation::ExclusiveScan => subgroup.scan(alu, identity, value, false),
            _ => subgroup.reduce(alu, identity, value, cluster),
        });
        self.define_packed(inst, combined).map(|()| true)
    }
}
