//! Copying a function into a builder.

use super::{Alu, Builder, Function, Node, Op, Value, Values};

/// The state of a copy: which new value stands for each old one.
pub struct Rewrite<'a> {
    pub old: &'a Function,
    pub b: &'a Builder,
    new: Vec<Option<Value>>,
}

impl<'a> Rewrite<'a> {
    pub fn new(old: &'a Function, b: &'a Builder) -> Self {
        Self { old, b, new: vec![None; old.insts.len()] }
    }

    /// The new value for `old`. One that was skipped, or that invalid SPIR-V uses too early, is undefined.
    pub fn get(&self, old: Value) -> Value {
        self.new[old.index()].unwrap_or_else(|| self.b.undef(self.old[old].ty))
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.new[old.index()] = Some(new);
    }

    pub fn args(&self, old: Value) -> Values {
        let mut args = Values::from_slice(&self.old[old].args);
        args.iter_mut().for_each(|arg| *arg = self.get(*arg));
        args
    }

    /// Builds the instruction `old` on new operands.
    pub fn copy(&self, old: Value, args: &[Value]) -> Value {
        let inst = &self.old[old];
        match inst.op {
            Op::Alu(Alu::Select) => self.b.select(args[0], args[1], args[2]),
            Op::Alu(alu) => self.b.alu(alu, args),
            op => self.b.emit(op, inst.ty, args),
        }
    }

    /// Copies the whole body, but for the instructions for which `replace` gives a value.
    pub fn copy_body(&mut self, mut replace: impl FnMut(&Self, Value) -> Option<Value>) {
        for (position, &node) in self.old.body.iter().enumerate() {
            if let Node::Inst(value) = node
                && let Some(new) = replace(self, value)
            {
                self.set(value, new);
            } else {
                self.copy_node(position);
            }
        }
    }

    /// Copies the node at `position` as it is. A new phi counts as varying.
    pub fn copy_node(&mut self, position: usize) {
        let (b, old) = (self.b, self.old);
        match old.body[position] {
            Node::Inst(value) => {
                let args = self.args(value);
                let new = match old[value].op {
                    Op::Phi if self.is_invariant(value) => args[0],
                    Op::Phi => b.phi(args[0], true),
                    _ => self.copy(value, &args),
                };
                self.set(value, new);
            }
            Node::If(condition) => b.open(Node::If(self.get(condition))),
            Node::Loop => b.open(Node::Loop),
            Node::While(condition) => b.proceed_while(self.get(condition)),
            Node::EndIf => b.close(),
            Node::EndLoop => {
                for phi in old.phis(old.start_of(position)).filter(|&phi| !self.is_invariant(phi)) {
                    b.carry(self.get(phi), self.get(old[phi].args[1]));
                }
                b.close();
            }
        }
    }

    /// Whether the phi `old` has its first value in every iteration.
    pub fn is_invariant(&self, old: Value) -> bool {
        let args = &self.old[old].args;
        args[1] == old || args[1] == args[0]
    }
}
