//! Subgroup operations, all built from shuffles and ballots.

use softtensor_spirv::spv::{GroupOperation, Op};
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};

use super::arithmetic::Reading;
use super::{Lowering, Number};
use crate::SUBGROUP_SIZE;
use crate::ir::{self, Alu, Builder, Builtin, Ty, Value, Values};

const ALL_LANES: u32 = (1 << SUBGROUP_SIZE) - 1;

impl Builder {
    fn active(&self) -> Value {
        self.emit(ir::Op::Active, Ty::Bool, &[])
    }

    fn subgroup_lane(&self) -> Value {
        self.builtin(Builtin::SubgroupLane)
    }

    /// The active lanes in which `condition` holds.
    fn ballot(&self, condition: Value) -> Value {
        let condition = self.and(self.active(), self.expect(condition, Ty::Bool));
        self.emit(ir::Op::Ballot, Ty::B32, &[condition])
    }

    fn shuffle(&self, value: Value, lane: Value) -> Value {
        match self.ty(value) {
            Ty::Bool => self.ne(self.shuffle(self.replace(value, 1, self.word(0)), lane), 0),
            Ty::B64 => {
                let halves: Values =
                    self.regroup(&[value], 64, 32).iter().map(|&x| self.shuffle(x, lane)).collect();
                self.regroup(&halves, 32, 64)[0]
            }
            _ => self.emit(ir::Op::Shuffle, Ty::B32, &[value, lane]),
        }
    }

    fn lowest_bit(&self, bits: Value) -> Value {
        self.unary(Alu::CountOnes, self.sub(self.and(bits, self.neg(bits)), 1))
    }

    fn first_active_lane(&self) -> Value {
        self.lowest_bit(self.ballot(self.boolean(true)))
    }

    /// Reduces clusters of lanes, or scans the subgroup. Idle lanes take part, holding the identity.
    fn combine(
        &self,
        alu: Alu,
        identity: Value,
        value: Value,
        operation: GroupOperation,
        cluster: u32,
    ) -> Value {
        let lane = self.subgroup_lane();
        let apply = |x, y| {
            if matches!(alu, Alu::FMin | Alu::FMax) {
                self.extreme(alu, x, y)
            } else {
                self.alu(alu, &[x, y])
            }
        };
        let from_below = |x, distance: u32| {
            self.select(self.ult(lane, distance), identity, self.shuffle(x, self.sub(lane, distance)))
        };
        let value = self.select(self.active(), value, identity);
        let distances = (0..cluster.ilog2()).map(|level| 1u32 << level);
        let scan = |x| distances.clone().fold(x, |x, distance| apply(from_below(x, distance), x));
        match operation {
            GroupOperation::InclusiveScan => scan(value),
            GroupOperation::ExclusiveScan => scan(from_below(value, 1)),
            _ => distances.fold(value, |x, distance| apply(x, self.shuffle(x, self.xor(lane, distance)))),
        }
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
            GroupNonUniformElect => b.eq(lane(), b.first_active_lane()),
            GroupNonUniformAll => b.eq(b.ballot(b.not(self.scalar(inst.word(3)?)?)), 0),
            GroupNonUniformAny => b.ne(b.ballot(self.scalar(inst.word(3)?)?), 0),
            GroupNonUniformAllEqual => {
                let number = self.number_of(inst.word(3)?)?;
                let differs = |own| match (number, b.shuffle(own, b.first_active_lane())) {
                    (Number::Bool, first) => b.xor(own, first),
                    (Number::Int { .. }, first) => b.ne(own, first),
                    (Number::Float(_), first) => b.not(b.feq(own, first)),
                };
                let components = self.unpacked(inst.word(3)?, Reading::Unsigned)?.into_iter();
                b.eq(b.ballot(components.fold(b.boolean(false), |any, own| b.or(any, differs(own)))), 0)
            }
            GroupNonUniformBallot => {
                let bits = b.ballot(self.scalar(inst.word(3)?)?);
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
            GroupNonUniformBroadcastFirst => b.first_active_lane(),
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
        let sign_bit = 1u64 << (self.number_of(inst.word(4)?)?.width() - 1);
        let values = self.unpacked(inst.word(4)?, reading)?;
        let model = *values.first().ok_or_else(|| invalid!("{inst} has no value"))?;
        let identity = match alu {
            Alu::Mul => b.like(model, 1),
            Alu::FMul => b.like(model, 1.0),
            Alu::FMin => b.like(model, f64::INFINITY),
            Alu::FMax => b.like(model, f64::NEG_INFINITY),
            Alu::SMin => b.like(model, sign_bit - 1),
            Alu::SMax => b.like(model, sign_bit.wrapping_neg()),
            Alu::UMin | Alu::And => b.like(model, -1),
            _ => b.like(model, 0),
        };
        let combined = values.into_iter().map(|value| b.combine(alu, identity, value, operation, cluster));
        self.define_packed(inst, combined).map(|()| true)
    }
}
