//! The 32-bit and boolean values that depend on the lane's number alone, and so are constant vectors.

use std::rc::Rc;

use crate::ir::{Function, Op, Ty, Value};

pub struct LaneConstants(Vec<Option<Rc<[u32]>>>);

impl LaneConstants {
    pub fn new(function: &Function, lanes: u32) -> Self {
        let mut constants = Self(vec![None; function.insts.len()]);
        for value in function.values() {
            constants.0[value.index()] = constants.evaluate(function, value, lanes);
        }
        constants
    }

    /// The bits of each lane.
    pub fn get(&self, value: Value) -> Option<&Rc<[u32]>> {
        self.0[value.index()].as_ref()
    }

    fn evaluate(&self, function: &Function, value: Value, lanes: u32) -> Option<Rc<[u32]>> {
        let inst = &function[value];
        let bits =
            |arg: Value, lane: usize| function.constant(arg).or_else(|| Some(self.get(arg)?[lane].into()));
        match inst.op {
            Op::Lane => Some((0..lanes).collect()),
            Op::Alu(alu) if inst.ty != Ty::B64 && inst.args.iter().all(|&arg| bits(arg, 0).is_some()) => {
                let ty = function[*inst.args.last()?].ty;
                let result = |lane| {
                    let operand = |index| inst.args.get(index).and_then(|&arg| bits(arg, lane)).unwrap_or(0);
                    Some(alu.evaluate(ty, std::array::from_fn(operand))? as u32)
                };
                (0..lanes as usize).map(result).collect()
            }
            _ => None,
        }
    }
}
