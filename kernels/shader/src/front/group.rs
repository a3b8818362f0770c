//! Subgroup operations, all built from shuffles and ballots.

use softtensor_spirv::spv::{GroupOperation, Op};
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};

use super::Lowering;
use crate::ir::{Alu, Builder, Builtin, CHUNK_LANES, Number, Ty, Value, Values};
use crate::library::numbers::Reading;
use crate::library::subgroup::{self, Subgroup};

/// The number of the invocation's subgroup.
pub fn subgroup_id(cx: &Lowering) -> Value {
    let (b, size) = (cx.b, cx.subgroup_size);
    let chunk = b.builtin(Builtin::ChunkId);
    if size < CHUNK_LANES {
        return b.add(b.mul(chunk, CHUNK_LANES / size), b.udiv(b.builtin(Builtin::ChunkLane), size));
    }
    b.udiv(chunk, size / CHUNK_LANES)
}

/// The invocation's subgroup, as if all its lanes were active.
pub fn whole_subgroup<'a>(cx: &Lowering<'a>) -> Subgroup<'a> {
    let (b, size) = (cx.b, cx.subgroup_size);
    let mut position = b.builtin(Builtin::ChunkLane);
    if size > CHUNK_LANES {
        let chunk = b.urem(b.builtin(Builtin::ChunkId), size / CHUNK_LANES);
        position = b.add(b.mul(chunk, CHUNK_LANES), position);
    }
    Subgroup { b, size, position, active: b.boolean(true) }
}

/// A set of lanes as the four words that SPIR-V has for it.
pub fn ballot_words(b: &Builder, lanes: Value) -> Values {
    let mut words = b.regroup(&[lanes], b.ty(lanes).width(), 32);
    words.resize(4, b.word(0));
    words
}

/// The inverse, which leaves out the bits beyond the subgroup.
fn ballot_bits(cx: &mut Lowering, id: Id) -> Result<Value> {
    let (b, all) = (cx.b, whole_subgroup(cx).all_lanes());
    let words = cx.fixed::<4>(id)?.map(|word| b.expect(word, Ty::B32));
    let width = b.ty(all).width();
    Ok(b.and(b.regroup(&words[..width as usize / 32], 32, width)[0], all))
}

fn cluster_size(cx: &Lowering, id: Option<Id>) -> Result<u32> {
    let size = id.map_or(Ok(cx.subgroup_size.into()), |id| cx.module.integer(id))?;
    Ok(size.clamp(1, cx.subgroup_size.into()) as u32)
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let is_core = (GroupNonUniformElect as u32..=GroupNonUniformQuadSwap as u32).contains(&(inst.op as u32));
    if !is_core && inst.op != GroupNonUniformRotateKHR {
        return Ok(false);
    }
    cx.interface.subgroup_lanes = cx.subgroup_size;
    let subgroup = Subgroup { active: b.active(), ..whole_subgroup(cx) };
    let lane = subgroup.lane();
    let has_bit = |bits, index| b.ne(b.and(bits, subgroup.only(index)), 0);
    let scalar = match inst.op {
        GroupNonUniformElect => b.eq(lane, subgroup.first_lane()),
        GroupNonUniformAll => b.eq(subgroup.ballot(b.not(cx.scalar(inst.word(3)?)?)), 0),
        GroupNonUniformAny => b.ne(subgroup.ballot(cx.scalar(inst.word(3)?)?), 0),
        GroupNonUniformAllEqual => {
            let number = cx.number_of(inst.word(3)?)?;
            let differs = |own| match (number, subgroup.shuffle(own, subgroup.first_lane())) {
                (Number::Bool, first) => b.xor(own, first),
                (Number::Int { .. }, first) => b.ne(own, first),
                (Number::Float(_), first) => b.not(b.feq(own, first)),
            };
            let components = cx.unpacked(inst.word(3)?, Reading::Unsigned)?.into_iter();
            b.eq(subgroup.ballot(components.fold(b.boolean(false), |any, own| b.or(any, differs(own)))), 0)
        }
        GroupNonUniformBallot => {
            let bits = subgroup.ballot(cx.scalar(inst.word(3)?)?);
            return cx.define(inst, ballot_words(b, bits)).map(|()| true);
        }
        GroupNonUniformInverseBallot => has_bit(ballot_bits(cx, inst.word(3)?)?, lane),
        GroupNonUniformBallotBitExtract => {
            has_bit(ballot_bits(cx, inst.word(3)?)?, cx.index(inst.word(4)?, 32)?)
        }
        GroupNonUniformBallotBitCount => {
            let counted = match inst.enumerant(3, GroupOperation::from_u32)? {
                GroupOperation::InclusiveScan => b.sub(b.shl(subgroup.only(lane), 1), 1),
                GroupOperation::ExclusiveScan => b.sub(subgroup.only(lane), 1),
                _ => subgroup.all_lanes(),
            };
            subgroup::count_bits(b, b.and(ballot_bits(cx, inst.word(4)?)?, counted))
        }
        GroupNonUniformBallotFindLSB => subgroup::lowest_bit(b, ballot_bits(cx, inst.word(3)?)?),
        GroupNonUniformBallotFindMSB => subgroup::highest_bit(b, ballot_bits(cx, inst.word(3)?)?),
        _ => return Ok(subgroup_shuffle(cx, inst, subgroup)? || subgroup_arithmetic(cx, inst, subgroup)?),
    };
    let width = cx.types.number(inst.word(0)?)?.width();
    cx.define(inst, [b.resize(scalar, b.ty(scalar).width(), width, false)]).map(|()| true)
}

fn subgroup_shuffle(cx: &mut Lowering, inst: Instruction, subgroup: Subgroup) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let mut operand = || cx.index(inst.word(4)?, 32);
    let source = match inst.op {
        GroupNonUniformBroadcastFirst => subgroup.first_lane(),
        GroupNonUniformBroadcast | GroupNonUniformShuffle => operand()?,
        GroupNonUniformShuffleXor => b.xor(subgroup.lane(), operand()?),
        GroupNonUniformShuffleUp => b.sub(subgroup.lane(), operand()?),
        GroupNonUniformShuffleDown => b.add(subgroup.lane(), operand()?),
        GroupNonUniformQuadBroadcast => b.or(b.and(subgroup.lane(), !3), b.and(operand()?, 3)),
        GroupNonUniformQuadSwap => b.xor(subgroup.lane(), b.add(operand()?, 1)),
        GroupNonUniformRotateKHR => {
            let moved = b.add(subgroup.lane(), operand()?);
            let within = cluster_size(cx, inst.optional(5))? - 1;
            b.or(b.and(subgroup.lane(), !within), b.and(moved, within))
        }
        _ => return Ok(false),
    };
    let shuffled = cx.scalars(inst.word(3)?)?.into_iter().map(|value| subgroup.shuffle(value, source));
    cx.define(inst, shuffled).map(|()| true)
}

fn subgroup_arithmetic(cx: &mut Lowering, inst: Instruction, subgroup: Subgroup) -> Result<bool> {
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
            subgroup.size
        }
        GroupOperation::ClusteredReduce => cluster_size(cx, Some(inst.word(5)?))?,
        _ => return Err(unsupported!("the group operation {operation:?}")),
    };
    let reading = if matches!(alu, Alu::SMin | Alu::SMax) { Reading::Signed } else { Reading::Unsigned };
    let width = cx.number_of(inst.word(4)?)?.width();
    let values = cx.unpacked(inst.word(4)?, reading)?;
    let model = *values.first().ok_or_else(|| invalid!("{inst} has no value"))?;
    let identity = subgroup::identity(b, alu, model, width);
    let combined = values.into_iter().map(|value| match operation {
        GroupOperation::InclusiveScan => subgroup.scan(alu, identity, value, true),
        GroupOperation::ExclusiveScan => subgroup.scan(alu, identity, value, false),
        _ => subgroup.reduce(alu, identity, value, cluster),
    });
    cx.define_packed(inst, combined).map(|()| true)
}
