//! Reading several elements at once in loops in which each lane walks along a row of its own.

use rustc_hash::FxHashMap;

use crate::ir::{Access, Alu, Builder, Function, Node, Op, Stability, Ty, Value, operand, region};

/// The elements that are read together.
const RUN: u32 = 4;
/// Each row ties up registers.
const MAX_ROWS: usize = 3;
/// How deep into an expression the search for its step looks.
const MAX_DEPTH: u32 = 6;

/// The state of one loop.
#[derive(Default)]
pub struct ReadAhead {
    /// Whether the loop leaves device memory alone. Any two descriptors may reach the same bytes, even at different
    /// addresses, so a store through one could change what was read ahead through another.
    is_read_only: bool,
    /// The amounts by which the new loop's uniform counters grow.
    pub steps: FxHashMap<Value, u32>,
    rows: usize,
    /// Whether this iteration starts a run.
    is_first: Option<Value>,
}

impl ReadAhead {
    /// `body` is the old loop's.
    pub fn new(function: &Function, body: &[Node]) -> Self {
        let is_read_only = body.iter().all(|&node| match node {
            Node::Inst(value) if matches!(function[value].op, Op::Store(_)) => {
                let handle = function.constant(function[value].args[operand::REGION]);
                handle.is_some_and(|handle| handle < region::FIRST_DESCRIPTOR.into())
            }
            Node::Inst(value) => !function[value].op.has_effect(),
            _ => node != Node::Loop,
        });
        Self { is_read_only, ..Self::default() }
    }

    /// How much `value` grows in each iteration, if that is a constant. `level` loops are open.
    fn step(&self, b: &Builder, value: Value, level: usize, depth: u32) -> Option<u32> {
        if b.loop_depth(value) < level {
            return Some(0);
        }
        let step = |value| self.step(b, value, level, depth.checked_sub(1)?);
        match b.op(value) {
            Op::Alu(Alu::Add) => {
                b.operands(value, Alu::Add).and_then(|[x, y]| Some(step(x)?.wrapping_add(step(y)?)))
            }
            Op::Alu(Alu::Shl) => {
                b.operands(value, Alu::Shl).and_then(|[x, y]| step(x)?.checked_shl(b.as_constant(y)? as u32))
            }
            _ => self.steps.get(&value).copied(),
        }
    }

    /// The load, if it is worth serving from a run. The loop is the builder's innermost construct.
    pub fn load(
        &mut self,
        b: &Builder,
        access: Access,
        stability: Stability,
        args: &[Value],
    ) -> Option<Value> {
        let level = b.loop_depth(*self.steps.keys().next()?);
        let (handle, offset, bytes) =
            (b.as_constant(args[operand::REGION])?, args[operand::OFFSET], u32::from(access.bytes));
        let lane = b.lane();
        let is_row = handle >= region::FIRST_DESCRIPTOR.into()
            && self.is_read_only
            && bytes <= 4
            && b.is_varying(offset)
            && b.loop_depth(offset) < level
            && self.step(b, args[operand::SHIFT], level, MAX_DEPTH)? == bytes;
        // Lanes that follow one another need only one load as it is.
        if !is_row || self.rows == MAX_ROWS || offset == b.mul(lane, bytes) {
            return None;
        }
        self.rows += 1;
        let is_first = *self.is_first.get_or_insert_with(|| {
            let iteration = b.phi(b.word(0), false);
            b.carry(iteration, b.add(iteration, 1));
            b.eq(b.urem(iteration, RUN), 0)
        });
        b.open(Node::If(is_first));
        let element =
            |index: u32| Access { displacement: access.displacement.wrapping_add(index * bytes), ..access };
        let run: Vec<_> =
            (0..RUN).map(|index| b.emit(Op::Load(element(index), stability), Ty::B32, args)).collect();
        b.close();
        // In the other iterations the elements move forward by one.
        run.into_iter().rev().reduce(|later, loaded| {
            let held = b.phi(b.word(0), true);
            b.carry(held, later);
            b.select(is_first, loaded, held)
        })
    }
}
