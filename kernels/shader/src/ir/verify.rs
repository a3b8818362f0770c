//! The verifier. These are the invariants that passes may count on, and must keep.
//!
//! In every form:
//!
//! 1. Each loop has exactly one `While`, directly inside it. Its phis come first, and there are no others.
//! 2. Each value is defined once, before it is used. A phi uses its second operand at the end of its loop.
//! 3. A value that a loop defines after its `While` is not used after the loop.
//! 4. Operands, results and conditions have the types that their operations ask for.
//! 5. An `Output` follows its call, or another output of that call.
//! 6. Each operation is one that the form allows: see [`Form`].
//!
//! Before vectorising:
//!
//! 7. The shift and the displacement of an access are zero.
//!
//! After it:
//!
//! 8. A uniform value has no varying operand, unless it is a `LaneBits`, and no operation that varies by nature.
//! 9. The shift of an access is uniform.

use super::{Export, Function, Node, Op, Stability, Ty, Value, operand};

/// How far a function has come. Each form allows fewer operations than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// One invocation, for any descriptors.
    Generic,
    /// One invocation, with no operation that waits for the descriptors to be known.
    Specialized,
    /// A loop over waves in which each lane still has its own control flow. Built-ins, inputs and exports are gone.
    LaidOut,
    /// Control flow is common to the wave, and effects have masks. This is what back ends take.
    Vectorized,
}

/// The last form in which `op` may occur.
fn last_form(op: Op) -> Form {
    match op {
        Op::TensorLoad(..) | Op::TensorStore(_) | Op::Load(_, Stability::Uniform(_)) => Form::Generic,
        Op::Builtin(_) | Op::Interpolate { .. } | Op::Export(_) => Form::Specialized,
        Op::Active | Op::Latest | Op::InRange { .. } => Form::LaidOut,
        _ => Form::Vectorized,
    }
}

/// The first invariant that `function` breaks, if any.
pub fn verify(function: &Function, form: Form) -> Result<(), String> {
    let mut verifier =
        Verifier { function, form, is_usable: vec![false; function.insts.len()], open: Vec::new() };
    for (position, &node) in function.body.iter().enumerate() {
        verifier.node(position, node).map_err(|fault| format!("{node:?} at position {position} {fault}"))?;
    }
    require(verifier.open.is_empty(), "a construct has no end")
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

struct Construct {
    start: usize,
    test: Option<usize>,
}

struct Verifier<'a> {
    function: &'a Function,
    form: Form,
    is_usable: Vec<bool>,
    open: Vec<Construct>,
}

impl Verifier<'_> {
    fn node(&mut self, position: usize, node: Node) -> Result<(), String> {
        let function = self.function;
        if let Some(condition) = node.condition() {
            self.used(condition)?;
            require(function[condition].ty == Ty::Bool, "tests a number")?;
        }
        match node {
            Node::Inst(value) => return self.instruction(position, value),
            Node::If(_) | Node::Loop => self.open.push(Construct { start: position, test: None }),
            Node::While(_) => {
                let construct = self.open.last_mut().filter(|open| function.body[open.start] == Node::Loop);
                let earlier = construct.ok_or("is not directly inside a loop")?.test.replace(position);
                require(earlier.is_none(), "is the second of its loop")?;
            }
            Node::EndIf => {
                let construct = self.open.pop().ok_or("ends nothing")?;
                require(function.body[construct.start] != Node::Loop, "ends a loop")?;
            }
            Node::EndLoop => {
                let construct = self.open.pop().ok_or("ends nothing")?;
                let test = construct.test.ok_or("ends no loop with a While")?;
                function.phis(construct.start).try_for_each(|phi| self.used(function[phi].args[1]))?;
                for node in &function.body[test..position] {
                    if let Node::Inst(value) = node {
                        self.is_usable[value.index()] = false;
                    }
                }
            }
        }
        Ok(())
    }

    fn used(&self, value: Value) -> Result<(), String> {
        if self.is_usable[value.index()] {
            Ok(())
        } else {
            Err(format!("uses %{}, which is not defined there", value.0))
        }
    }

    fn instruction(&mut self, position: usize, value: Value) -> Result<(), String> {
        let function = self.function;
        let inst = &function[value];
        require(function.position_of(value) == position, "is defined again later")?;
        require(self.form <= last_form(inst.op), "should be gone by now")?;
        require(has_right_types(function, value), "has the wrong types")?;
        let used_here = if inst.op == Op::Phi { &inst.args[..1] } else { &inst.args };
        used_here.iter().try_for_each(|&arg| self.used(arg))?;

        let previous = position.checked_sub(1).map(|position| function.body[position]);
        let before = if let Some(Node::Inst(before)) = previous { Some(before) } else { None };
        match inst.op {
            Op::Phi => {
                let follows_phi = before.is_some_and(|before| function[before].op == Op::Phi);
                require(previous == Some(Node::Loop) || follows_phi, "is not at the start of a loop")?;
            }
            Op::Output(_) => {
                let is_of_call = |other: Value| other == inst.args[0] || function[other].args == inst.args;
                require(before.is_some_and(is_of_call), "does not follow its call")?;
            }
            _ => {}
        }
        if let Some(access) = inst.op.access() {
            let shift = inst.args[operand::SHIFT];
            let is_whole = function.constant(shift) == Some(0) && access.displacement == 0;
            require(self.form == Form::Vectorized || is_whole, "has its address split too early")?;
            require(!function.is_varying(shift), "has a varying shift")?;
        }
        if self.form == Form::Vectorized && !function.is_varying(value) {
            let inherits = inst.op != Op::LaneBits && inst.args.iter().any(|&arg| function.is_varying(arg));
            require(!inherits && !inst.op.is_varying(), "varies, but counts as uniform")?;
        }
        self.is_usable[value.index()] = true;
        Ok(())
    }
}

fn has_right_types(function: &Function, value: Value) -> bool {
    use Ty::*;
    let inst = &function[value];
    let types: Vec<Ty> = inst.args.iter().map(|&arg| function[arg].ty).collect();
    let is_number = |ty: Ty| ty == B32 || ty == B64;
    match (inst.op, &types[..], inst.ty) {
        (Op::Const(bits), [], ty) => ty != Void && bits <= ty.ones(),
        (Op::Undef, [], _) => true,
        (Op::Builtin(_) | Op::Launch(_) | Op::WaveNumber | Op::Lane, [], B32) | (Op::Active, [], Bool) => {
            true
        }
        (Op::Phi, &[first, next], ty) => first == ty && next == ty,
        (Op::Latest, &[latest], ty) => latest == ty,
        (Op::Alu(alu), &[.., last], ty) => alu.signature(last).is_some_and(|[operands @ .., result]| {
            result == ty && operands.iter().filter(|&&operand| operand != Void).eq(&types)
        }),
        (Op::Shuffle | Op::Window, [B32, B32], B32)
        | (Op::SwapChunks(_), [B32], B32)
        | (Op::Ballot, [Bool], B32)
        | (Op::LaneBits, [Bool], B64) => true,
        (Op::InRange { .. }, [B32], Bool) | (Op::Resolve(_), [B32], B32) | (Op::Locate, [B64], B32) => true,
        (Op::Interpolate { .. }, [B32, B32], B32) => true,
        (Op::Export(export), &[ty], Void) => ty == if export == Export::IsAlive { Bool } else { B32 },
        (Op::Field(_), [B32], ty) => is_number(ty),
        (
            Op::Load(access, _) | Op::Store(access) | Op::Atomic(access, _),
            [B32, B32, B32, Bool, data @ ..],
            ty,
        ) => {
            let number = Ty::holding(8 * u32::from(access.bytes));
            let (operands, result) = match inst.op {
                Op::Load(..) => (0, number),
                Op::Store(_) => (1, Void),
                Op::Atomic(_, super::Atomic::CompareExchange) => (2, number),
                _ => (1, number),
            };
            ty == result && data.len() == operands && data.iter().all(|&ty| ty == number)
        }
        (Op::TensorLoad(..), &[B32, outside, ..], ty) => outside == ty && is_number(ty),
        (Op::TensorStore(_), &[B32, element, Bool, ..], Void) => is_number(element),
        (Op::Barrier | Op::Join | Op::Fence | Op::WaveFence, [], Void)
        | (Op::Call { .. }, [Bool, ..], Void) => true,
        (Op::Output(_), [Void], ty) => ty != Void,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Builtin, region};

    /// Halves an invocation's index until it is zero.
    fn halvings() -> Function {
        let b = Builder::new();
        let index = b.builtin(Builtin::LocalIndex);
        b.open(Node::Loop);
        let rest = b.phi(index, true);
        b.proceed_while(b.ne(rest, 0));
        b.carry(rest, b.shr(rest, 1));
        b.close();
        b.access(Op::Store, 4, [b.word(region::SHARED), index, b.boolean(true)], &[rest]);
        b.finish()
    }

    #[test]
    fn a_function_prints_as_it_was_built() {
        let expected = "\
%0*: B32 = LocalIndex
loop {
  %1*: B32 = Phi %0*, %5*
  %3*: Bool = Ne %1*, 0
  while %3*
  %5*: B32 = Shr %1*, 1
}
Store(4 bytes at +0) 2, %0*, 0, true, %1*
";
        assert_eq!(halvings().to_string(), expected);
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        let fault = |form, damage: fn(&mut Function)| {
            let mut function = halvings();
            damage(&mut function);
            let body = function.body.clone();
            verify(&function.with_body(body), form).err().unwrap_or_default()
        };
        fn store_data(function: &mut Function, value: u32) {
            function.insts.last_mut().unwrap().args[operand::DATA] = Value(value);
        }
        assert_eq!(fault(Form::Generic, |_| {}), "");
        assert!(fault(Form::LaidOut, |_| {}).contains("should be gone"));
        assert!(fault(Form::Generic, |function| store_data(function, 5)).contains("uses %5"));
        assert!(fault(Form::Generic, |function| store_data(function, 3)).contains("wrong types"));
        let without_test =
            |function: &mut Function| function.body.retain(|node| !matches!(node, Node::While(_)));
        assert!(fault(Form::Generic, without_test).contains("no loop with a While"));
        let twice = |function: &mut Function| function.body.push(Node::Inst(Value(0)));
        assert!(fault(Form::Generic, twice).contains("defined again"));
    }
}
