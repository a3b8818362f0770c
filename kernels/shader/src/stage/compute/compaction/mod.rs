//! Lane compaction: a wave with few lanes left in a long piece of code sets them aside in a queue, and the
//! queue's invocations later go on together as a full wave.

mod point;
mod queue;

use self::point::{Kind, Point};
use self::queue::Queue;
use crate::analysis::Analyzed;
use crate::ir::{Builder, Builtin, Function, Node, Op, Rewrite, Value};
use crate::passes::prune;

/// A shader in two parts.
pub struct Compacted {
    /// Runs an invocation to its end, or until it is set aside.
    pub start: Function,
    /// Runs in every lane after each wave of `start`, and finishes invocations from the queue.
    pub finish: Function,
    /// The private memory that the queue takes, for each lane.
    pub private_bytes: u32,
}

/// Splits a shader whose invocations have no private memory and do not meet, for waves of up to 64 lanes.
pub fn compact(invocation: &Analyzed, lanes: u32) -> Option<Compacted> {
    let point = point::choose(invocation)?;
    let queue = Queue::new(lanes, point.state().map(|value| invocation[value].ty).collect());
    let build = |part: fn(&mut Splitter)| {
        let b = Builder::continuing(invocation);
        part(&mut Splitter { rewrite: Rewrite::new(invocation, &b), point: &point, queue: &queue });
        prune(b.finish())
    };
    Some(Compacted {
        start: build(|splitter| splitter.start()),
        finish: build(|splitter| splitter.finish()),
        private_bytes: queue.private_bytes(),
    })
}

struct Splitter<'a> {
    rewrite: Rewrite<'a>,

    point: &'a Point,
    queue: &'a Queue,
}

impl Splitter<'_> {
    fn copy(&mut self, positions: std::ops::Range<usize>) {
        positions.for_each(|position| self.rewrite.copy_node(position));
    }

    fn condition(&self, position: usize) -> Value {
        self.rewrite.old.body[position].condition().expect("the node is a branch")
    }

    fn start(&mut self) {
        let b = self.rewrite.b;
        self.copy(0..self.point.position);
        let few = b.word(self.queue.few_lanes());
        let is_queued = match self.point.kind {
            Kind::Branch => self.branch(few),
            Kind::Loop { .. } => self.repeat(few, None),
        };
        self.rest(is_queued, true);
    }

    fn finish(&mut self) {
        let (b, old, point) = (self.rewrite.b, self.rewrite.old, self.point);
        self.queue.drain(b, b.ne(b.builtin(Builtin::IsLastWave), 0), |state, few| {
            for &value in &point.steady {
                self.rewrite.set(value, self.rewrite.copy(value, &self.rewrite.args(value)));
            }
            let (saved, phis) = state.split_at(point.saved.len());
            point.saved.iter().zip(saved).for_each(|(&old, &new)| self.rewrite.set(old, new));
            for condition in point.conditions(old) {
                self.rewrite.set(condition, b.boolean(true));
            }
            let is_queued = match point.kind {
                Kind::Branch => {
                    self.copy(point.position + 1..self.rewrite.old.end_of(point.position));
                    b.boolean(false)
                }
                Kind::Loop { .. } => self.repeat(few, Some(phis)),
            };
            self.rest(is_queued, false);
        });
    }

    /// Copies the `If`, which no more than `few` lanes pass by for the queue. Returns which lanes did.
    fn branch(&mut self, few: Value) -> Value {
        let (b, position) = (self.rewrite.b, self.point.position);
        let condition = self.rewrite.get(self.condition(position));
        let is_sparse = b.ult(queue::population(b, condition), b.add(few, 1));
        let is_queued = b.and(condition, is_sparse);
        self.set_aside(is_queued, &[]);
        b.open(Node::If(b.not(is_sparse)));
        self.copy(position..self.rewrite.old.end_of(position) + 1);
        b.close();
        is_queued
    }

    /// Copies the loop, which ends early if it has had no more than `few` lanes for a while. Returns which lanes
    /// it left unfinished.
    fn repeat(&mut self, few: Value, initial: Option<&[Value]>) -> Value {
        let (b, old, position) = (self.rewrite.b, self.rewrite.old, self.point.position);
        let Kind::Loop { test, patience, ref resumed, ref phis } = self.point.kind else {
            unreachable!("the point is a loop")
        };
        b.open(Node::Loop);
        for (index, &phi) in phis.iter().enumerate() {
            let initial = initial.map_or_else(|| self.rewrite.get(old[phi].args[0]), |values| values[index]);
            self.rewrite.set(phi, b.phi(initial, true));
        }
        let (waited, is_dense) = (b.phi(b.word(0), true), b.ult(few, queue::population(b, b.boolean(true))));
        let next = b.replace(is_dense, 0, b.add(waited, 1));
        b.carry(waited, next);
        self.copy(position + 1 + phis.len()..test);
        let condition = self.rewrite.get(self.condition(test));
        let latest = |value| b.emit(Op::Latest, b.ty(value), &[value]);
        let unfinished = [b.active(), condition].map(latest);
        let resumed: Vec<_> = resumed.iter().map(|&value| latest(self.rewrite.get(value))).collect();
        b.proceed_while(b.and(condition, b.ult(waited, patience)));
        self.copy(test + 1..self.rewrite.old.end_of(position));
        phis.iter().for_each(|&phi| b.carry(self.rewrite.get(phi), self.rewrite.get(old[phi].args[1])));
        b.close();
        let is_queued = b.and(unfinished[0], unfinished[1]);
        self.set_aside(is_queued, &resumed);
        is_queued
    }

    fn set_aside(&self, is_queued: Value, phis: &[Value]) {
        let saved = self.point.saved.iter().map(|&value| self.rewrite.get(value));
        self.queue.push(self.rewrite.b, is_queued, saved.chain(phis.iter().copied()));
    }

    /// Copies what follows the point, for the lanes that are not queued. The `If`s around it may be `open`.
    fn rest(&mut self, mut is_queued: Value, are_open: bool) {
        let (b, point) = (self.rewrite.b, self.point);
        let mut position = self.rewrite.old.end_of(point.position) + 1;
        for outer in point.enclosing.iter().rev().map(Some).chain([None]) {
            let end = outer.map_or(self.rewrite.old.body.len(), |&outer| self.rewrite.old.end_of(outer));
            b.open(Node::If(b.not(is_queued)));
            self.copy(position..end);
            b.close();
            if let Some(&outer) = outer.filter(|_| are_open) {
                b.close();
                is_queued = b.and(self.rewrite.get(self.condition(outer)), is_queued);
            }
            position = end + 1;
        }
    }
}
