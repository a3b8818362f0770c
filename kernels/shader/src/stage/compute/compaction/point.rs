//! Choosing the point at which invocations are set aside.

use crate::analysis::{ASSUMED_TRIPS, Analyzed, Uniformity};
use crate::ir::{Alu, Builtin, Function, Node, Op, Ty, Value, operand};

/// Larger shaders are not compiled twice.
const MAX_NODES: usize = 5000;
const MAX_SAVED_VALUES: usize = 40;
/// The work that it takes to set a wave aside and take it up again, in vector instructions.
const OVERHEAD: u32 = 200;
/// The work of a load or a store whose lanes are scattered.
const SCATTERED_ACCESS: u32 = 12;

pub enum Kind {
    /// An `If`, which lanes are kept from entering.
    Branch,
    /// A loop, which lanes leave at its `While` at position `test`.
    Loop {
        test: usize,
        /// The iterations with few lanes that cost as much as setting those aside.
        patience: u32,
        phis: Vec<Value>,
        /// What each phi starts from when the loop is taken up again.
        resumed: Vec<Value>,
    },
}

pub struct Point {
    pub kind: Kind,
    pub position: usize,
    /// The positions of the `If`s around it, outermost first.
    pub enclosing: Vec<usize>,
    /// The earlier values that are the same throughout a dispatch, and so are computed again.
    pub steady: Vec<Value>,
    /// The other earlier values that are needed from here on.
    pub saved: Vec<Value>,
}

impl Point {
    /// The values that an entry of the queue holds.
    pub fn state(&self) -> impl Iterator<Item = Value> {
        let phis = if let Kind::Loop { phis, .. } = &self.kind { &phis[..] } else { &[] };
        self.saved.iter().chain(phis).copied()
    }

    /// The conditions that hold for an invocation in the queue.
    pub fn conditions(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.enclosing
            .iter()
            .chain([&self.position])
            .filter_map(|&position| function.body[position].condition())
    }
}

/// How much a value can tell invocations apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Steady,
    /// A position in the dispatch, or a bound on one. Such conditions hold in whole waves, but for the edges.
    Position,
    Data,
}

struct Chooser<'a> {
    function: &'a Function,

    origins: Vec<Origin>,

    /// Of the nodes, in a wave of one workgroup.
    varies: &'a [bool],
}

/// The costliest divergent loop, or else the costliest divergent `If`, among those outside other loops.
pub fn choose(function: &Analyzed) -> Option<Point> {
    if function.body.len() > MAX_NODES {
        return None;
    }
    let chooser =
        Chooser { function, origins: origins(function), varies: &function.local_uniformity().varies };
    let (mut best, mut enclosing, mut position) = (None, Vec::new(), 0);
    while let Some(&node) = function.body.get(position) {
        let is_candidate = match node {
            Node::If(condition) => {
                chooser.origins[condition.index()] == Origin::Data
                    && chooser.varies[function.position_of(condition)]
            }
            _ => node == Node::Loop && chooser.varies[position],
        };
        if is_candidate {
            let rank = (node == Node::Loop, chooser.cost(position, chooser.varies));
            if (rank.0 || rank.1 >= OVERHEAD) && best.as_ref().is_none_or(|(best, _, _)| rank > *best) {
                best = Some((rank, position, enclosing.clone()));
            }
        }
        match node {
            Node::If(_) => enclosing.push(position),
            Node::EndIf => drop(enclosing.pop()),
            Node::Loop => position = function.end_of(position),
            _ => {}
        }
        position += 1;
    }
    let ((_, cost), position, enclosing) = best?;
    chooser.point(position, enclosing, cost)
}

fn origins(function: &Function) -> Vec<Origin> {
    use Alu::*;
    let mut origins = vec![Origin::Data; function.insts.len()];
    for value in function.values() {
        let inst = &function[value];
        let highest = inst.args.iter().map(|arg| origins[arg.index()]).max().unwrap_or(Origin::Steady);
        origins[value.index()] = match inst.op {
            Op::Builtin(Builtin::GroupCount(_)) => Origin::Steady,
            Op::Builtin(_) => Origin::Position,
            op if op.is_pure() && !op.is_varying() && highest == Origin::Steady => highest,
            Op::Alu(Add | Sub | Mul | Shl | UDiv | ULt | ULe | SLt | SLe) | Op::InRange { .. } => highest,
            Op::Alu(And | Or | Xor) if inst.ty == Ty::Bool => highest,
            _ => Origin::Data,
        };
    }
    origins
}

impl Chooser<'_> {
    /// The work in the construct at `start`, or in one iteration of it.
    fn cost(&self, start: usize, varies: &[bool]) -> u32 {
        let (mut total, mut weights) = (0u32, vec![1u32]);
        for position in start + 1..self.function.end_of(start) {
            let weight = weights[weights.len() - 1];
            match self.function.body[position] {
                Node::Inst(value) => {
                    let inst = &self.function[value];
                    let is_scattered = matches!(inst.op, Op::Load(..) | Op::Store(_) | Op::Atomic(..))
                        && varies[self.function.position_of(inst.args[operand::OFFSET])];
                    total = total.saturating_add(weight.saturating_mul(if is_scattered {
                        SCATTERED_ACCESS
                    } else {
                        1
                    }));
                }
                Node::Loop => weights.push(weight.saturating_mul(ASSUMED_TRIPS)),
                Node::EndLoop => drop(weights.pop()),
                _ => {}
            }
        }
        total
    }

    /// `None` if an iteration has effects on both sides of its test.
    fn loop_kind(&self, start: usize, cost: u32) -> Option<Kind> {
        let (function, test) = (self.function, self.function.test_of(start));
        let has_effects = |nodes: &[Node]| {
            nodes.iter().any(|node| matches!(*node, Node::Inst(value) if function[value].op.has_effect()))
        };
        let phis: Vec<_> = function.phis(start).collect();
        let nexts: Vec<_> = phis.iter().map(|&phi| function[phi].args[1]).collect();
        let is_at_end = !has_effects(&function.body[test..self.function.end_of(start)])
            && nexts.iter().all(|next| function.position_of(*next) < test);
        let resumed = if is_at_end { nexts } else { phis.clone() };
        let patience = OVERHEAD.div_ceil(cost.max(1)) + 1;
        (is_at_end || !has_effects(&function.body[start..test])).then_some(Kind::Loop {
            test,
            patience,
            phis,
            resumed,
        })
    }

    /// `None` if invocations would run much slower for having been set aside.
    fn point(&self, position: usize, enclosing: Vec<usize>, cost: u32) -> Option<Point> {
        let function = self.function;
        let kind = if function.body[position] == Node::Loop {
            self.loop_kind(position, cost)?
        } else {
            Kind::Branch
        };
        let mut point = Point { kind, position, enclosing, steady: Vec::new(), saved: Vec::new() };
        let mut is_needed = vec![false; function.insts.len()];
        let own_phis = function.phis(position).count();
        for (index, node) in function.body[position..].iter().enumerate() {
            let skipped = usize::from((1..=own_phis).contains(&index));
            function.operands(node)[skipped..].iter().for_each(|value| is_needed[value.index()] = true);
        }
        point.conditions(function).for_each(|value| is_needed[value.index()] = false);
        let earlier = function.values().take_while(|value| function.position_of(*value) < position);
        (point.steady, point.saved) =
            earlier.partition(|value| self.origins[value.index()] == Origin::Steady);
        point.saved.retain(|value| is_needed[value.index()]);

        let state: Vec<_> = point.state().collect();
        if state.len() > MAX_SAVED_VALUES {
            return None;
        }
        let is_own = |value: Value| function[value].op.is_varying() || state.contains(&value);
        let varies = Uniformity::new(function, is_own).varies;
        // Regions that differ between lanes are looked up lane by lane.
        let scatters_regions = function.values().any(|value| {
            let inst = &function[value];
            matches!(inst.op, Op::Load(..) | Op::Store(_) | Op::Atomic(..) | Op::Field(_)) && {
                let region = self.function.position_of(inst.args[operand::REGION]);
                varies[region] && !self.varies[region]
            }
        });
        (!scatters_regions && self.cost(position, &varies) / 2 <= cost).then_some(point)
    }
}
