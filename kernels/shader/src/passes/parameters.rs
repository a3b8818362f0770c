//! Turning a shader's parameters into constants: the sizes, strides and flags in push constants and uniform buffers.
//!
//! It assumes only what [`Stability::Constant`] says, that nothing writes them during a dispatch.

use rustc_hash::FxHashSet;

use crate::analysis::{Counter, LaneConstants};
use crate::ir::{Alu, Builder, Function, Node, Op, Rewrite, Stability, Value, operand, region};

/// Reading more than these for each dispatch would take too long.
const MAX_PARAMETERS: usize = 64;

/// A word at a fixed place in memory that does not change.
#[derive(Clone, Copy)]
pub struct Parameter {
    load: Value,
    pub region: u32,
    pub offset: u32,
}

/// The parameters that are used as integers. Floats, such as a time, change more often and decide less.
pub fn find_parameters(function: &Function) -> Vec<Parameter> {
    use Alu::*;
    let takes_integers = |op| {
        matches!(
            op,
            Op::Alu(Add | Sub | Mul | UMulHigh | UDiv | And | Shl | Shr | Sar | ZeroExtend | SignExtend)
        ) || matches!(op, Op::Alu(UMin | UMax | SMin | SMax | Eq | Ne | ULt | ULe | SLt | SLe))
    };
    let users = function.values().map(|value| &function[value]).filter(|inst| takes_integers(inst.op));
    let integers: FxHashSet<Value> = users.flat_map(|inst| inst.args.iter().copied()).collect();
    let parameter = |load: Value| {
        let Op::Load(access, Stability::Constant) = function[load].op else { return None };
        let [region, offset, shift, mask] = [operand::REGION, operand::OFFSET, operand::SHIFT, operand::MASK]
            .map(|position| function.constant(function[load].args[position]).map(|bits| bits as u32));
        let region = region
            .filter(|&handle| handle == region::PUSH_CONSTANTS || handle >= region::FIRST_DESCRIPTOR)?;
        let offset = offset?.wrapping_add(shift?).wrapping_add(access.displacement);
        (access.bytes == 4 && mask? == 1 && integers.contains(&load)).then_some(Parameter {
            load,
            region,
            offset,
        })
    };
    function.values().filter_map(parameter).take(MAX_PARAMETERS).collect()
}

/// `old` with these `words` in place of its `parameters`.
pub fn bind_parameters(old: &Function, parameters: &[Parameter], words: &[u32]) -> Function {
    let b = Builder::continuing(old);
    Rewrite::new(old, &b).copy_body(|_, value| {
        let position = parameters.iter().position(|parameter| parameter.load == value)?;
        Some(b.word(words[position]))
    });
    b.finish()
}

/// Folds what only a wave of `lanes` lanes shows to be constant: values that depend on the lane's number and yet are
/// equal in all lanes, and counters after their loops. Loops with such bounds then do not diverge.
pub fn fold_lanes(old: &Function, lanes: u32) -> Function {
    let constants = LaneConstants::new(old, lanes);
    let b = Builder::continuing(old);
    let mut rewrite = Rewrite::new(old, &b);
    for (position, &node) in old.body.iter().enumerate() {
        if let Node::Inst(value) = node
            && let Some(lanes) = constants.get(value)
            && lanes.iter().all(|&lane| lane == lanes[0])
        {
            rewrite.set(value, b.constant(old[value].ty, lanes[0].into()));
            continue;
        }
        rewrite.copy_node(position);
        if node == Node::EndLoop
            && let Some(counter) = Counter::of(old, old.start_of(position))
            && let [Some(initial), Some(bound)] = [counter.initial, counter.bound]
                .map(|old| b.as_constant(rewrite.get(old)).map(|bits| bits as i32))
            && let Some(growth) = counter.growth((initial, initial), (bound, bound))
        {
            rewrite.set(counter.phi, b.word((initial + growth) as u32));
        }
    }
    b.finish()
}
