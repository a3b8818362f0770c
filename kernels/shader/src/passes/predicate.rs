//! Turning each lane's control flow into masks and control flow that is common to the wave.

use super::address;
use super::read_ahead::ReadAhead;
use super::rewrite::Rewrite;
use super::uniformity::{self, Uniformity};
use crate::ir::{Access, Alu, Builder, Function, Node, Op, Stability, Ty, Value, operand};

/// An `If` with no more than this much work runs without a branch.
const MAX_FLATTENED_COST: usize = 12;

/// An open construct.
struct Construct {
    outer_mask: Value,
    /// Whether it has a counterpart in the new function.
    is_kept: bool,
    /// A divergent loop's phi of the lanes that are still in it.
    mask_phi: Option<Value>,
    /// New phis, with the old values that they take next.
    phis: Vec<(Value, Value)>,
    /// Counters that replace inductions, with their old steps.
    counters: Vec<(Value, Value)>,
    /// Old values used after a divergent loop, with what each lane held when it left.
    captures: Vec<(Value, Value)>,
    read_ahead: ReadAhead,
}

struct Predicator<'a> {
    rewrite: Rewrite<'a>,
    partners: Vec<usize>,
    uniformity: Uniformity,
    /// For each old value, its position in the body.
    positions: Vec<usize>,
    reads_ahead: bool,
    mask: Value,
    open: Vec<Construct>,
}

pub fn predicate(old: &Function, reads_ahead: bool) -> Function {
    let builder = Builder::new();
    let partners = old.partners();
    let mut pass = Predicator {
        rewrite: Rewrite::new(old, &builder),
        uniformity: uniformity::analyze(old, &partners),
        partners,
        positions: vec![0; old.insts.len()],
        reads_ahead,
        mask: builder.boolean(true),
        open: Vec::new(),
    };
    for (position, &node) in old.body.iter().enumerate() {
        if let Node::Inst(value) = node {
            pass.positions[value.index()] = position;
        }
    }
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

impl Predicator<'_> {
    fn push(&mut self, is_kept: bool) {
        let (phis, counters, captures, read_ahead) = Default::default();
        self.open.push(Construct {
            outer_mask: self.mask,
            is_kept,
            mask_phi: None,
            phis,
            counters,
            captures,
            read_ahead,
        });
    }

    fn begin_if(&mut self, position: usize, condition: Value) {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        let mut cost = 0;
        let is_cheap = old.body[position + 1..self.partners[position]].iter().all(|&node| {
            cost += match node {
                Node::Inst(value) => match old[value].op {
                    Op::Alu(Alu::UDiv | Alu::FDiv | Alu::Sqrt) => 6,
                    Op::Alu(_) | Op::Active | Op::Shuffle | Op::Ballot => 1,
                    _ => return false,
                },
                Node::Loop => return false,
                _ => 1,
            };
            cost <= MAX_FLATTENED_COST
        });
        let is_kept = !is_cheap && b.as_constant(condition) != Some(1);
        self.push(is_kept);
        // Past a branch on a uniform condition, that condition holds in every lane.
        let decided = is_kept && !b.is_varying(condition);
        if !decided {
            self.mask = b.and(self.mask, condition);
        }
        if is_kept {
            b.open(Node::If(if decided { condition } else { self.mask }));
        }
    }

    fn begin_loop(&mut self, position: usize) {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        b.open(Node::Loop);
        self.push(true);
        let (mut phis, mut counters) = (Vec::new(), Vec::new());
        let mut read_ahead = ReadAhead::new(old, &old.body[position + 1..self.partners[position]]);
        for (index, phi) in old.phis(position).enumerate() {
            let initial = self.rewrite.get(old[phi].args[0]);
            let varies = self.uniformity.varies[position + 1 + index];
            let step = self.uniform_step(phi, position);
            let mut note_step = |counter| {
                read_ahead
                    .steps
                    .extend(step.and_then(|step| old.constant(step)).map(|bits| (counter, bits as u32)))
            };
            let new = if self.rewrite.is_invariant(phi) {
                initial
            } else if let Some(step) = step.filter(|_| varies) {
                // Lanes keep their distances, so addresses made from this have an invariant varying part.
                let counter = b.phi(b.word(0), false);
                counters.push((counter, step));
                note_step(counter);
                b.add(initial, counter)
            } else {
                let new = b.phi(initial, varies);
                phis.push((new, old[phi].args[1]));
                note_step(new);
                new
            };
            self.rewrite.set(phi, new);
        }
        let mask_phi = self.uniformity.varies[position].then(|| b.phi(self.mask, true));
        self.mask = mask_phi.unwrap_or(self.mask);
        let construct = self.open.last_mut().expect("just pushed");
        (construct.phis, construct.counters, construct.mask_phi) = (phis, counters, mask_phi);
        construct.read_ahead = read_ahead;
    }

    /// The step of `phi`, if it grows by a uniform amount that is fixed before the loop at `start`.
    fn uniform_step(&self, phi: Value, start: usize) -> Option<Value> {
        let old = self.rewrite.old;
        let next = &old[old[phi].args[1]];
        let step = match (next.op, next.ty, &next.args[..]) {
            (Op::Alu(Alu::Add), Ty::B32, &[x, step] | &[step, x]) if x == phi => step,
            _ => return None,
        };
        (self.positions[step.index()] < start && !self.rewrite.b.is_varying(self.rewrite.get(step)))
            .then_some(step)
    }

    fn test(&mut self, position: usize, condition: Value) {
        let (b, old) = (self.rewrite.b, self.rewrite.old);
        let construct = self.open.last_mut().expect("a loop is open");
        if construct.mask_phi.is_none() {
            return b.proceed_while(condition);
        }
        let start = self.partners[position];
        for &node in &old.body[start..position] {
            if let Node::Inst(value) = node
                && self.uniformity.last_use[value.index()] > self.partners[start]
            {
                let new = self.rewrite.get(value);
                if b.loop_depth(new) == b.loop_depth(self.mask) {
                    let held = b.phi(b.constant(b.ty(new), 0), true);
                    let captured = b.select(self.mask, new, held);
                    b.carry(held, captured);
                    construct.captures.push((value, captured));
                }
            }
        }
        self.mask = b.and(self.mask, condition);
        b.proceed_while(self.mask);
    }

    fn end(&mut self) {
        let b = self.rewrite.b;
        let construct = self.open.pop().expect("constructs nest");
        for (phi, next) in construct.phis {
            b.carry(phi, self.rewrite.get(next));
        }
        for (counter, step) in construct.counters {
            b.carry(counter, b.add(counter, self.rewrite.get(step)));
        }
        if let Some(phi) = construct.mask_phi {
            b.carry(phi, self.mask);
        }
        for (old, captured) in construct.captures {
            self.rewrite.set(old, captured);
        }
        if construct.is_kept {
            b.close();
        }
        self.mask = construct.outer_mask;
    }

    fn instruction(&mut self, value: Value) {
        let (b, inst) = (self.rewrite.b, &self.rewrite.old[value]);
        if inst.op == Op::Phi {
            return;
        }
        let mut args = self.rewrite.args(value);
        let new = match inst.op {
            Op::Active => self.mask,
            Op::Shuffle if !b.is_varying(args[0]) => args[0],
            Op::Alu(Alu::UDiv) if inst.ty == Ty::B32 => divide(b, args[0], args[1]),
            Op::Load(access, stability) => {
                let access = split_address(b, access, &mut args);
                // A load is harmless in any lane, and without a mask it can be uniform or leave a loop.
                let is_uniform = !args[..operand::MASK].iter().any(|&arg| b.is_varying(arg));
                let is_free = is_uniform || stability == Stability::Constant;
                args[operand::MASK] = if is_free { b.boolean(true) } else { self.mask };
                let innermost = self.open.last_mut().filter(|_| self.reads_ahead);
                let from_run =
                    innermost.and_then(|construct| construct.read_ahead.load(b, access, stability, &args));
                from_run.unwrap_or_else(|| b.emit(Op::Load(access, stability), inst.ty, &args))
            }
            Op::Store(access) | Op::Atomic(access, _) => {
                let access = split_address(b, access, &mut args);
                args[operand::MASK] = b.and(args[operand::MASK], self.mask);
                let op = if let Op::Atomic(_, atomic) = inst.op {
                    Op::Atomic(access, atomic)
                } else {
                    Op::Store(access)
                };
                b.emit(op, inst.ty, &args)
            }
            Op::Call { .. } => {
                args[0] = b.and(args[0], self.mask);
                self.rewrite.copy(value, &args)
            }
            _ => self.rewrite.copy(value, &args),
        };
        self.rewrite.set(value, new);
    }
}

fn split_address(b: &Builder, access: Access, args: &mut [Value]) -> Access {
    let split = address::split(b, args[operand::OFFSET]);
    (args[operand::OFFSET], args[operand::SHIFT]) = (split.varying, split.uniform);
    Access { displacement: split.constant, ..access }
}

/// Divides by multiplying, after Granlund and Montgomery, if the divisor changes less often than the dividend.
fn divide(b: &Builder, dividend: Value, divisor: Value) -> Value {
    let is_steadier = b.is_varying(dividend) || b.loop_depth(divisor) < b.loop_depth(dividend);
    if b.is_varying(divisor) || !is_steadier || b.as_constant(divisor).is_some_and(u64::is_power_of_two) {
        return b.udiv(dividend, divisor);
    }
    let wide = |value| b.unary(Alu::ZeroExtend, value);
    let bits = b.sub(b.word(32), b.unary(Alu::LeadingZeros, b.sub(divisor, 1)));
    let excess = b.sub(b.shl(b.constant(Ty::B64, 1), wide(bits)), wide(divisor));
    let multiplier = b.add(b.unary(Alu::Narrow, b.udiv(b.shl(excess, 32), wide(divisor))), 1);
    let first_shift = b.umin(bits, 1);
    let high = b.umul_high(dividend, multiplier);
    b.shr(b.add(high, b.shr(b.sub(dividend, high), first_shift)), b.sub(bits, first_shift))
}
