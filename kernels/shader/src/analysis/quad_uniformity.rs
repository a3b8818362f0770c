//! The values that are the same within each four lanes, as a small primitive's are for the fragments of a quad.
//!
//! A load counts if its address does. A back end that relies on that must load such lanes whatever their mask says.

use super::LaneConstants;
use crate::ir::{Function, Op, Stability, Value, operand};

pub const QUAD_LANES: usize = 4;

pub struct QuadUniformity(Vec<bool>);

impl QuadUniformity {
    pub fn new(function: &Function, lane_constants: &LaneConstants) -> Self {
        let mut uniform = Self(vec![false; function.insts.len()]);
        let is_even = |quad: &[u32]| quad.iter().all(|&lane| lane == quad[0]);
        for value in function.values() {
            let args = &function[value].args;
            uniform.0[value.index()] = match (function[value].op, lane_constants.get(value)) {
                _ if !function.is_varying(value) => true,
                (_, Some(lanes)) => lanes.chunks(QUAD_LANES).all(is_even),
                (Op::Alu(_), _) => args.iter().all(|&arg| uniform.holds(arg)),
                (Op::Load(_, stability), _) => {
                    stability != Stability::Volatile
                        && !function.is_varying(args[operand::REGION])
                        && uniform.holds(args[operand::OFFSET])
                }
                _ => false,
            };
        }
        uniform
    }

    pub fn holds(&self, value: Value) -> bool {
        self.0[value.index()]
    }
}
