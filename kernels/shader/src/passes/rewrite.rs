//! Copying a function into a builder.

use crate::ir::{Alu, Builder, Function, Op, Value, Values};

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
        self.old[old].args.iter().map(|&arg| self.get(arg)).collect()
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

    /// Whether the phi `old` has its first value in every iteration.
    pub fn is_invariant(&self, old: Value) -> bool {
        let args = &self.old[old].args;
        args[1] == old || args[1] == args[0]
    }
}
