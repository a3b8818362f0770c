//! Subgroup operations, all built from shuffles and ballots.

use softtensor_spirv::spv::{GroupOperation, Op};
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};

use super::Lowering;
use crate::ir::{Alu, Builder, Builtin, Number, SUBGROUP_SIZE, Value, Values};
use crate::library::numbers::Reading;
use crate::library::subgroup::{self, Subgroup};

const ALL_LANES: u32 = (1 << SUBGROUP_SIZE) - 1;

fn subgroup_lane(b: &Builder) -> Value {
    b.builtin(Builtin::SubgroupLane)
}

fn own_subgroup(b: &Builder) -> Subgroup<'_> {
    Subgroup { b, lane: subgroup_lane(b), active: b.active() }
}

/// The subgroup's bits of a ballot.
fn ballot_bits(cx: &mut Lowering, id: Id) -> Result<Value> {
    Ok(cx.b.and(cx.fixed::<4>(id)?[0], ALL_LANES))
}

fn cluster_size(cx: &Lowering, id: Option<Id>) -> Result<u32> {
    let size = id.map_or(Ok(SUBGROUP_SIZE.into()), |id| cx.module.integer(id))?;
    Ok(size.clamp(1, SUBGROUP_SIZE.into()) as u32)
}

fn shuffle_from(cx: &mut Lowering, id: Id, lane: Value) -> Result<Values> {
    Ok(cx.scalars(id)?.into_iter().map(|value| subgroup::shuffle(cx.b, value, lane)).collect())
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let lane = || subgroup_lane(b);
    let has_bit = |bits, index| b.ne(b.and(b.shr(bits, index), 1), 0);
    let scalar = match inst.op {
        GroupNonUniformElect => b.eq(lane(), own_subgroup(b).first_lane()),
        GroupNonUniformAll => b.eq(own_subgroup(b).ballot(b.not(cx.scalar(inst.word(3)?)?)), 0),
        GroupNonUniformAny => b.ne(own_subgroup(b).ballot(cx.scalar(inst.word(3)?)?), 0),
        GroupNonUniformAllEqual => {
            let number = cx.number_of(inst.word(3)?)?;
            let differs = |own| match (number, subgroup::shuffle(b, own, own_subgroup(b).first_lane())) {
                (Number::Bool, first) => b.xor(own, first),
                (Number::Int { .. }, first) => b.ne(own, first),
                (Number::Float(_), first) => b.not(b.feq(own, first)),
            };
            let components = cx.unpacked(inst.word(3)?, Reading::Unsigned)?.into_iter();
            b.eq(
                own_subgroup(b).ballot(components.fold(b.boolean(false), |any, own| b.or(any, differs(own)))),
                0,
            )
        }
        GroupNonUniformBallot => {
            let bits = own_subgroup(b).ballot(cx.scalar(inst.word(3)?)?);
            return cx.define(inst, [bits, b.word(0), b.word(0), b.word(0)]).map(|()| true);
        }
        GroupNonUniformInverseBallot => has_bit(ballot_bits(cx, inst.word(3)?)?, lane()),
        GroupNonUniformBallotBitExtract => {
            has_bit(ballot_bits(cx, inst.word(3)?)?, cx.index(inst.word(4)?, 32)?)
        }
        GroupNonUniformBallotBitCount => {
            let counted = match inst.enumerant(3, GroupOperation::from_u32)? {
                GroupOperation::InclusiveScan => b.sub(b.shl(b.word(2), lane()), 1),
                GroupOperation::ExclusiveScan => b.sub(b.shl(b.word(1), lane()), 1),
                _ => b.word(ALL_LANES),
            };
            b.unary(Alu::CountOnes, b.and(ballot_bits(cx, inst.word(4)?)?, counted))
        }
        GroupNonUniformBallotFindLSB => subgroup::lowest_bit(b, ballot_bits(cx, inst.word(3)?)?),
        GroupNonUniformBallotFindMSB => {
            b.sub(b.word(31), b.unary(Alu::LeadingZeros, ballot_bits(cx, inst.word(3)?)?))
        }
        _ => return Ok(subgroup_shuffle(cx, inst)? || subgroup_arithmetic(cx, inst)?),
    };
    let width = cx.types.number(inst.word(0)?)?.width();
    cx.define(inst, [b.resize(scalar, b.ty(scalar).width(), width, false)]).map(|()| true)
}

fn subgroup_shuffle(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let mut operand = || cx.index(inst.word(4)?, 32);
    let source = match inst.op {
        GroupNonUniformBroadcastFirst => own_subgroup(b).first_lane(),
        GroupNonUniformBroadcast | GroupNonUniformShuffle => operand()?,
        GroupNonUniformShuffleXor => b.xor(subgroup_lane(b), operand()?),
        GroupNonUniformShuffleUp => b.sub(subgroup_lane(b), operand()?),
        GroupNonUniformShuffleDown => b.add(subgroup_lane(b), operand()?),
        GroupNonUniformQuadBroadcast => b.or(b.and(subgroup_lane(b), !3), b.and(operand()?, 3)),
        GroupNonUniformQuadSwap => b.xor(subgroup_lane(b), b.add(operand()?, 1)),
        GroupNonUniformRotateKHR => {
            let moved = b.add(subgroup_lane(b), operand()?);
            let within = cluster_size(cx, inst.optional(5))? - 1;
            b.or(b.and(subgroup_lane(b), !within), b.and(moved, within))
        }
        _ => return Ok(false),
    };
    let shuffled = shuffle_from(cx, inst.word(3)?, source)?;
    cx.define(inst, shuffled).map(|()| true)
}

fn subgroup_arithmetic(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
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
        GroupOperation::ClusteredReduce => cluster_size(cx, Some(inst.word(5)?))?,
        _ => return Err(unsupported!("the group operation {operation:?}")),
    };
    let reading = if matches!(alu, Alu::SMin | Alu::SMax) { Reading::Signed } else { Reading::Unsigned };
    let width = cx.number_of(inst.word(4)?)?.width();
    let values = cx.unpacked(inst.word(4)?, reading)?;
    let model = *values.first().ok_or_else(|| invalid!("{inst} has no value"))?;
    let (identity, subgroup) = (subgroup::identity(b, alu, model, width), own_subgroup(b));
    let combined = values.into_iter().map(|value| match operation {
        GroupOperation::InclusiveScan => subgroup.scan(alu, identity, value, true),
        GroupOperation::ExclusiveScan => subgroup.scan(alu, identity, value, false),
        _ => subgroup.reduce(alu, identity, value, cluster),
    });
    cx.define_packed(inst, combined).map(|()| true)
}
