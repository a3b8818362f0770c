//! A guess at how the lanes of a value differ within each chunk, for values that are not provably regular.
//!
//! `(start + lane) / 32 * 18` has no constant distances, since `start` is unknown. But shaders align their work, so the
//! distances are nearly always those that a `start` of zero gives. Code that acts on a guess must check it first.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::LaneConstants;
use crate::ir::{Alu, CHUNK_LANES, Function, Op, Ty, Value};

/// How deep into an expression the analysis looks.
const MAX_DEPTH: u32 = 32;

type Lanes = Rc<[u32]>;

pub struct LikelyLanes {
    zeros: Lanes,
    known: FxHashMap<Value, Option<Lanes>>,
}

impl LikelyLanes {
    pub fn new(lanes: u32) -> Self {
        Self { zeros: vec![0; lanes as usize].into(), known: FxHashMap::default() }
    }

    /// The lanes of `value` if all uniform values were zero. `None` if they depend on data or on a uniform factor.
    pub fn get(&mut self, function: &Function, constants: &LaneConstants, value: Value) -> Option<Lanes> {
        Search { likely: self, function, constants }.lanes(value, MAX_DEPTH)
    }
}

struct Search<'a> {
    likely: &'a mut LikelyLanes,
    function: &'a Function,
    constants: &'a LaneConstants,
}

impl Search<'_> {
    fn lanes(&mut self, value: Value, depth: u32) -> Option<Lanes> {
        if let Some(lanes) = self.constants.get(value) {
            return Some(lanes.clone());
        }
        if !self.function.is_varying(value) {
            return Some(self.likely.zeros.clone());
        }
        if let Some(lanes) = self.likely.known.get(&value) {
            return lanes.clone();
        }
        let lanes = self.derive(value, depth.checked_sub(1)?);
        self.likely.known.insert(value, lanes.clone());
        lanes
    }

    fn derive(&mut self, value: Value, depth: u32) -> Option<Lanes> {
        use Alu::*;
        let function = self.function;
        let inst = &function[value];
        let alu = match inst.op {
            Op::Phi => {
                let initial = self.lanes(inst.args[0], depth)?;
                self.likely.known.insert(value, Some(initial.clone()));
                return self.lanes(inst.args[1], depth).and(Some(initial));
            }
            Op::Alu(alu) if inst.ty != Ty::B64 => alu,
            _ => return None,
        };
        let operands: Vec<_> = inst.args.iter().map(|&arg| self.lanes(arg, depth)).collect::<Option<_>>()?;
        let is_even = |lanes: &Lanes| {
            lanes.chunks(CHUNK_LANES as usize).all(|chunk| chunk.iter().all(|&lane| lane == chunk[0]))
        };
        let constant = inst.args.get(1).and_then(|&arg| function.constant(arg));
        match (alu, constant) {
            // All that counts of a condition is that it does not depend on data.
            _ if inst.ty == Ty::Bool || operands.iter().all(is_even) => Some(self.likely.zeros.clone()),
            (Select, _) => Some(operands[if is_even(&operands[1]) { 2 } else { 1 }].clone()),
            (Add | Sub, _) | (Mul | Shl | Shr | Sar | And | Or | Xor, Some(_)) => {
                let result = |(&x, &y): (&u32, &u32)| {
                    Some(alu.evaluate(Ty::B32, [x.into(), constant.unwrap_or(y.into()), 0])? as u32)
                };
                operands[0].iter().zip(&*operands[1]).map(result).collect()
            }
            _ => None,
        }
    }
}
