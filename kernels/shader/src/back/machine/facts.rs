//! What every target's instruction selection asks about the function, at the node that it has come to.

use std::ops::Range;

use super::classes;
use crate::analysis::{AccessGroups, Analyzed, LaneConstants, Ranges};
use crate::ir::{Alu, Op, Ty, Value};
use crate::runtime::{Footprint, Parts, Record};

pub struct Facts<'a> {
    pub function: &'a Analyzed,
    pub lane_constants: LaneConstants,
    pub groups: AccessGroups,
    /// The node that is being selected.
    pub position: usize,
    ranges: Ranges,
    is_scalar: Vec<bool>,
    parts: Parts,
}

impl<'a> Facts<'a> {
    pub fn new(function: &'a Analyzed, footprint: &Footprint, parts: Parts) -> Self {
        Self {
            function,
            lane_constants: LaneConstants::new(function, footprint.lanes),
            groups: AccessGroups::new(function),
            position: 0,
            ranges: Ranges::new(footprint.lanes, footprint.waves),
            is_scalar: classes::scalar_values(function),
            parts,
        }
    }

    /// Whether `value` is computed in a general-purpose register.
    pub fn is_scalar(&self, value: Value) -> bool {
        self.is_scalar[value.index()]
    }

    pub fn is_wide(&self, value: Value) -> bool {
        self.function[value].ty == Ty::B64
    }

    pub fn scope_end(&self, value: Value) -> usize {
        self.function.scopes().end(value)
    }

    /// A limit on the low 32 bits of `value` here, whatever undefined values hold.
    pub fn maximum(&mut self, value: Value) -> u32 {
        let is_in_scope = |value| self.function.scopes().end(value) > self.position;
        let range = self.ranges.at(self.function, &is_in_scope, value);
        range.filter(|&(least, _)| least >= 0).map_or(u32::MAX, |(_, most)| most as u32)
    }

    /// The operand of `value`, if that is a negated boolean or float.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        let sign = if inst.ty == Ty::Bool { 1 } else { 1 << (inst.ty.width() - 1) };
        (inst.op == Op::Alu(Alu::Xor) && self.function.constant(inst.args[1]) == Some(sign))
            .then(|| inst.args[0])
    }

    /// The bits of a constant. Undefined values are zero.
    pub fn bits(&self, value: Value) -> Option<u64> {
        let inst = &self.function[value];
        match inst.op {
            Op::Const(1) if inst.ty == Ty::Bool => Some(u32::MAX.into()),
            Op::Const(bits) => Some(bits),
            Op::Undef => Some(0),
            _ => None,
        }
    }

    /// Whether `value` is used only here, in the construct that defines it, so that the two may be fused.
    pub fn is_fusible(&self, value: Value, user: Value) -> bool {
        let [inner, outer] = [value, user].map(|value| self.scope_end(value));
        self.function.uses(value) == 1 && inner <= outer && self.lane_constants.get(value).is_none()
    }

    /// At the end of an `If`, whether it is seldom entered.
    pub fn ends_unlikely_if(&self) -> bool {
        let condition = self.function.body[self.function.start_of(self.position)].condition();
        condition.is_some_and(|condition| self.function[condition].op == Op::Alu(Alu::Unlikely))
    }

    /// Where a region lies in the scratch memory, if it is known to be a part of that.
    pub fn scratch_part(&self, handle: Value) -> Option<Range<usize>> {
        self.parts.of_region(self.bits(handle)? as u32)
    }

    /// The distance from the first record to that of a region, if it is known to have one.
    pub fn record_distance(&self, handle: Value) -> Option<i32> {
        let known = self.bits(handle).filter(|&handle| handle < self.parts.records as u64)?;
        i32::try_from(known as usize * size_of::<Record>()).ok()
    }
}
