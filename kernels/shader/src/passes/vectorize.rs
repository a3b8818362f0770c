//! Vectorising: each lane's control flow becomes masks, and control flow that is common to the wave.
//!
//! In the result, `If` runs its body, and `While` goes on, if the condition holds in any lane. Every instruction with
//! an effect has an explicit mask.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::WaveAccess;
use super::index_split::IndexSplitter;
use super::read_ahead::ReadAhead;
use super::{bounds, division};
use crate::analysis::{Analyzed, Counter, Range, Ranges, Uniformity, step_of};
use crate::ir::{Alu, Builder, Function, Node, Op, Rewrite, Ty, Value};

/// An `If` with no more than this much work runs without a branch.
const MAX_FLATTENED_COST: usize = 12;

/// How deep into a loop's condition the search for its uniform part looks.
const MAX_CONDITION_DEPTH: u32 = 4;

/// What the rules may assume about the wave.
#[derive(Clone, Copy)]
pub struct Wave {
    pub lanes: u32,
    /// The waves that take turns at barriers.
    pub turns: u32,
    /// Whether the executor loads neighbouring elements together, so that reading ahead pays.
    pub reads_ahead: bool,
    /// See [`DescriptorState`](super::DescriptorState).
    pub has_huge_buffers: bool,
}

/// An open `If` or loop.
struct Construct {
    outer_mask: Value,
    /// Whether it has a counterpart in the new function.
    is_kept: bool,
    repetition: Repetition,
}

/// What only a loop needs.
#[derive(Default)]
struct Repetition {
    /// A divergent loop's phi of the lanes that are still in it.
    mask_phi: Option<Value>,
    /// Old phis that have new ones.
    phis: Vec<Value>,
    /// Counters that replace inductions, with their old steps.
    counters: Vec<(Value, Value)>,
    /// Old values used after a divergent loop, with what each lane held when it left.
    captures: Vec<(Value, Value)>,
    /// New phis that stand still in the lanes that have left, by the old values that they take next.
    frozen: FxHashMap<Value, Value>,
    /// The old values that therefore need no capture.
    lasting: FxHashSet<Value>,
    read_ahead: ReadAhead,
}

struct Vectorizer<'a> {
    rewrite: Rewrite<'a>,
    uniformity: &'a Uniformity,
    wave: Wave,
    ranges: Ranges,
    splitter: IndexSplitter,
    /// The lanes that run the current instruction.
    mask: Value,
    open: Vec<Construct>,
}

pub fn vectorize(old: &Analyzed, wave: Wave) -> Function {
    let builder = Builder::continuing(old);
    let mut pass = Vectorizer {
        rewrite: Rewrite::new(old, &builder),
        uniformity: old.uniformity(),
        wave,
        ranges: Ranges::new(wave.lanes, wave.turns),
        splitter: IndexSplitter::new(wave.lanes),
        mask: builder.boolean(true),
        open: Vec::new(),
    };

    for (position, &node) in old.body.iter().enumerate() {
        match node {
            Node::Inst(value) => pass.instruction(value),
            Node::If(condition) => pass.begin_if(position, pass.rewrite.get(condition)),
            Node::Loop => pass.begin_loop(position),
            Node::While(condition) => pass.test(position, pass.rewrite.get(condition)),
            Node::EndIf | Node::EndLoop => pass.end(),
        }
    }
    builder.finish()
}

impl Vectorizer<'_> {
    fn begin_if(&mut self, position: usize, condition: Value) {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        let unlikely = b.operands(condition, Alu::Unlikely).map(|[inner]| inner);
        let condition = unlikely.unwrap_or(condition);
        let mut cost = 0;
        let is_cheap = old.body[position + 1..old.end_of(position)].iter().all(|&node| {
            cost += match node {
                Node::Inst(value) => match old[value].op {
                    Op::Alu(Alu::UDiv | Alu::FDiv | Alu::Sqrt) => 6,
                    Op::Alu(_)
                    | Op::InRange { .. }
                    | Op::Active
                    | Op::Shuffle
                    | Op::SwapChunks(_)
                    | Op::Ballot => 1,
                    _ => return false,
                },
                Node::Loop => return false,
                _ => 1,
            };
            cost <= MAX_FLATTENED_COST
        });
        let is_kept = !is_cheap && b.as_constant(condition) != Some(1);
        self.open.push(Construct { outer_mask: self.mask, is_kept, repetition: Repetition::default() });
        // Past a branch on a uniform condition, that condition holds in every lane.
        let decided = is_kept && !b.is_varying(condition);
        if !decided {
            self.mask = b.and(self.mask, condition);
        }
        if is_kept {
            let entered = if decided { condition } else { self.mask };
            b.open(Node::If(if unlikely.is_some() { b.unary(Alu::Unlikely, entered) } else { entered }));
        }
    }

    fn begin_loop(&mut self, position: usize) {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        b.open(Node::Loop);
        let (test, end) = (old.test_of(position), old.end_of(position));
        let read_ahead = ReadAhead::new(old, &old.body[position + 1..end]);
        let mut repetition = Repetition { read_ahead, ..Repetition::default() };
        for phi in old.phis(position) {
            let new = self.phi(phi, position, test, &mut repetition);
            self.rewrite.set(phi, new);
        }
        let diverges = self.uniformity.varies[position];
        repetition.mask_phi = diverges.then(|| b.phi(self.mask, true));
        let inner_mask = repetition.mask_phi.unwrap_or(self.mask);
        let outer_mask = std::mem::replace(&mut self.mask, inner_mask);
        self.open.push(Construct { outer_mask, is_kept: true, repetition });
    }

    /// The new value for a phi of the loop at `start`, whose `While` is at `test`.
    fn phi(&mut self, phi: Value, start: usize, test: usize, repetition: &mut Repetition) -> Value {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        let initial = self.rewrite.get(old[phi].args[0]);
        if self.rewrite.is_invariant(phi) {
            return initial;
        }
        let varies = self.uniformity.varies[old.position_of(phi)];
        let step = step_of(old, phi, start).filter(|&step| !b.is_varying(self.rewrite.get(step)));
        let constant_step = step.and_then(|step| old.constant(step)).map(|bits| bits as u32);
        let limits = self.limits(phi, start);
        if let Some(step) = step.filter(|_| varies) {
            // Lanes keep their distances, so addresses made from this have an invariant varying part.
            let counter = b.phi(b.word(0), false);
            repetition.counters.push((counter, step));
            self.note_step(counter, constant_step, limits.map(|(_, growth)| (0, growth)), repetition);
            return b.add(initial, counter);
        }
        let new = b.phi(initial, varies);
        repetition.phis.push(phi);
        let range = limits.map(|((least, most), growth)| (least, most + growth));
        self.note_step(new, constant_step, range, repetition);

        // What is used after the loop is the phi if the test comes first, and otherwise the value that it takes next.
        let next = old[phi].args[1];
        let result = if (start..test).contains(&old.position_of(next)) { next } else { phi };
        let diverges = self.uniformity.varies[start];
        if diverges && varies && self.uniformity.last_use[result.index()] > old.end_of(start) {
            repetition.frozen.insert(next, new);
            repetition.lasting.extend((result == phi).then_some(phi));
        }
        new
    }

    /// The range in which `phi` starts and the most that it grows by, if it counts the trips of the loop at `start`.
    fn limits(&mut self, phi: Value, start: usize) -> Option<(Range, i32)> {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        let counter = step_of(old, phi, start)
            .and_then(|_| Counter::of(old, start))
            .filter(|counter| counter.phi == phi)?;
        let [initial, bound] =
            [counter.initial, counter.bound].map(|old| self.ranges.of(b, self.rewrite.get(old)));
        Some((initial?, counter.growth(initial?, bound?)?))
    }

    /// Tells the rules about a new uniform phi, if it has a constant step.
    fn note_step(
        &mut self,
        phi: Value,
        step: Option<u32>,
        range: Option<Range>,
        repetition: &mut Repetition,
    ) {
        let Some(step) = step else { return };
        repetition.read_ahead.steps.insert(phi, step);
        self.splitter.steps.insert(phi, step);
        if let Some(range) = range {
            self.ranges.assume(phi, range);
        }
    }

    fn test(&mut self, position: usize, condition: Value) {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        let repetition = &mut self.open.last_mut().expect("a loop is open").repetition;
        if repetition.mask_phi.is_none() {
            return b.proceed_while(condition);
        }
        let start = old.start_of(position);
        for &node in &old.body[start..position] {
            if let Node::Inst(value) = node
                && self.uniformity.last_use[value.index()] > old.end_of(start)
                && !repetition.lasting.contains(&value)
                && old[value].op != Op::Latest
            {
                let new = self.rewrite.get(value);
                if b.loop_depth(new) == b.loop_depth(self.mask) {
                    let held = b.phi(b.constant(b.ty(new), 0), true);
                    let captured = b.select(self.mask, new, held);
                    b.carry(held, captured);
                    repetition.captures.push((value, captured));
                }
            }
        }
        // The part of the condition that is uniform holds in every later iteration.
        let (own, common) = separate(b, condition, MAX_CONDITION_DEPTH);
        self.mask = b.and(self.mask, own);
        b.proceed_while(b.and(self.mask, common));
    }

    fn end(&mut self) {
        let b = self.rewrite.b;
        let Construct { outer_mask, is_kept, repetition } = self.open.pop().expect("constructs nest");
        for old in repetition.phis {
            let [phi, next] = [old, self.rewrite.old[old].args[1]].map(|value| self.rewrite.get(value));
            b.carry(
                phi,
                if repetition.lasting.contains(&old) { update(b, self.mask, next, phi) } else { next },
            );
        }
        for (counter, step) in repetition.counters {
            b.carry(counter, b.add(counter, self.rewrite.get(step)));
        }
        if let Some(phi) = repetition.mask_phi {
            b.carry(phi, self.mask);
        }
        for (old, captured) in repetition.captures {
            self.rewrite.set(old, captured);
        }
        if is_kept {
            b.close();
        }
        self.mask = outer_mask;
    }

    fn instruction(&mut self, value: Value) {
        let (b, inst) = (self.rewrite.b, &self.rewrite.old[value]);
        if inst.op == Op::Phi {
            return;
        }
        let mut args = self.rewrite.args(value);
        let new = match inst.op {
            Op::Active => self.mask,
            Op::Latest => args[0],
            Op::Shuffle | Op::SwapChunks(_) if !b.is_varying(args[0]) => args[0],
            Op::Alu(Alu::UDiv) if inst.ty == Ty::B32 => {
                division::divide(b, &mut self.ranges, args[0], args[1])
            }
            Op::Alu(alu @ (Alu::Shr | Alu::And | Alu::Xor)) => {
                let separated = self.splitter.separate(b, &mut self.ranges, alu, [args[0], args[1]]);
                separated.unwrap_or_else(|| b.alu(alu, &args))
            }
            Op::InRange { stride, start, has_constant_region } => {
                let slack = bounds::slack(self.wave, has_constant_region);
                bounds::in_range(b, &mut self.ranges, args[0], stride, start, slack)
            }
            Op::Load(access, stability) => {
                let innermost = self.open.last_mut().filter(|_| self.wave.reads_ahead);
                let read_ahead = innermost.map(|construct| &mut construct.repetition.read_ahead);
                WaveAccess::new(b, access, args, self.mask).load(
                    stability,
                    self.wave,
                    &mut self.ranges,
                    read_ahead,
                )
            }
            Op::Store(access) => WaveAccess::new(b, access, args, self.mask).store(),
            Op::Atomic(access, atomic) => WaveAccess::new(b, access, args, self.mask).atomic(atomic),
            Op::Call { .. } => {
                args[0] = b.and(args[0], self.mask);
                self.rewrite.copy(value, &args)
            }
            _ => self.rewrite.copy(value, &args),
        };
        let new = self.freeze(value, new);
        self.rewrite.set(value, new);
    }

    /// Updates a frozen phi at once, so that the selection can become the mask of the instruction before.
    fn freeze(&mut self, old: Value, new: Value) -> Value {
        let b = self.rewrite.b;
        let Some(Construct { repetition, .. }) = self.open.last_mut() else { return new };
        let Some(&phi) = repetition.frozen.get(&old).filter(|_| b.is_varying(new)) else { return new };
        repetition.lasting.insert(old);
        update(b, self.mask, new, phi)
    }
}

/// A varying and a uniform condition that together equal `condition`.
fn separate(b: &Builder, condition: Value, depth: u32) -> (Value, Value) {
    match b.operands(condition, Alu::And) {
        _ if !b.is_varying(condition) => (b.boolean(true), condition),
        Some([x, y]) if depth > 0 => {
            let (x, y) = (separate(b, x, depth - 1), separate(b, y, depth - 1));
            (b.and(x.0, y.0), b.and(x.1, y.1))
        }
        _ => (condition, b.boolean(true)),
    }
}

/// `new` within `mask` and `old` elsewhere, in one selection even if `new` is such an update already.
fn update(b: &Builder, mask: Value, new: Value, old: Value) -> Value {
    match b.operands(new, Alu::Select) {
        Some([condition, yes, no]) if no == old => b.select(b.and(mask, condition), yes, old),
        Some([condition, yes, no]) if yes == old => b.select(b.and(mask, b.not(condition)), no, old),
        _ => b.select(mask, new, old),
    }
}
