//! The IR as text. `%n` is a value that is the same in every lane, and `%n*` one that may vary.

use std::fmt::{self, Display, Formatter};

use super::{Access, Function, Node, Op, Ty, Value};

/// A value as an operand: a constant stands for itself.
struct Name<'a>(&'a Function, Value);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let &Self(function, value) = self;
        match (function[value].op, function[value].ty) {
            (Op::Const(bits), Ty::Bool) => write!(f, "{}", bits != 0),
            (Op::Const(bits @ ..4096), _) => write!(f, "{bits}"),
            (Op::Const(bits), _) => write!(f, "{bits:#x}"),
            (Op::Undef, _) => write!(f, "undef"),
            _ => write!(f, "%{}{}", value.0, if function.is_varying(value) { "*" } else { "" }),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} bytes at {:+}", self.bytes, self.displacement as i32)
    }
}

fn write_instruction(f: &mut Formatter, function: &Function, value: Value) -> fmt::Result {
    let inst = &function[value];
    if inst.ty != Ty::Void || matches!(inst.op, Op::Call { effect: false, .. }) {
        write!(f, "{}: {:?} = ", Name(function, value), inst.ty)?;
    }
    match inst.op {
        Op::Alu(alu) => write!(f, "{alu:?}")?,
        Op::Builtin(builtin) => write!(f, "{builtin:?}")?,
        Op::Load(access, stability) => write!(f, "Load({access}, {stability:?})")?,
        Op::Store(access) => write!(f, "Store({access})")?,
        Op::Atomic(access, atomic) => write!(f, "Atomic({access}, {atomic:?})")?,
        Op::Call { service, .. } => {
            write!(f, "Call({:?})", function.declarations.services[service as usize])?
        }
        op => write!(f, "{op:?}")?,
    }
    for (index, &arg) in inst.args.iter().enumerate() {
        write!(f, "{} {}", if index == 0 { "" } else { "," }, Name(function, arg))?;
    }
    Ok(())
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut depth = 0;
        for &node in &self.body {
            if matches!(node, Node::Inst(value) if matches!(self[value].op, Op::Const(_) | Op::Undef)) {
                continue;
            }
            depth -= usize::from(matches!(node, Node::EndIf | Node::EndLoop));
            write!(f, "{:1$}", "", 2 * depth)?;
            match node {
                Node::Inst(value) => write_instruction(f, self, value)?,
                Node::If(condition) => write!(f, "if {} {{", Name(self, condition))?,
                Node::Loop => write!(f, "loop {{")?,
                Node::While(condition) => write!(f, "while {}", Name(self, condition))?,
                Node::EndIf | Node::EndLoop => write!(f, "}}")?,
            }
            writeln!(f)?;
            depth += usize::from(matches!(node, Node::If(_) | Node::Loop));
        }
        Ok(())
    }
}
