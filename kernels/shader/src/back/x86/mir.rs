//! Machine instructions on virtual registers, in SSA form with the IR's structured control flow.

use iced_x86::{Code, Register};
use smallvec::SmallVec;

use super::asm::{Arg, Asm, Condition, Mem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A 32-bit number is zero-extended, and a boolean is 32 equal bits.
    Scalar,
    Vector,
    Mask,
}

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The part of a register that an instruction names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Whole,
    /// 32 bits of a scalar, or 256 of a vector.
    Half,
    /// 16 bits of a scalar, or 128 of a vector.
    Quarter,
}

impl View {
    pub fn of(self, whole: Register) -> Register {
        let (first, views) = match whole < Register::ZMM0 {
            true => (Register::RAX, [Register::EAX, Register::AX]),
            false => (Register::ZMM0, [Register::YMM0, Register::XMM0]),
        };
        match self {
            Self::Whole => whole,
            Self::Half => views[0] + (whole as u32 - first as u32),
            Self::Quarter => views[1] + (whole as u32 - first as u32),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Operand {
    Def(Var, View),
    /// Defines the first variable, which starts as a copy of the second.
    Update(Var, Var, View),
    Use(Var, View),
    /// Read from a register or from memory.
    Any(Var, View),
    Fixed(Arg),
}

impl Operand {
    pub fn defined(self) -> Option<Var> {
        if let Self::Def(var, _) | Self::Update(var, ..) = self { Some(var) } else { None }
    }

    pub fn used(self) -> Option<Var> {
        if let Self::Update(_, var, _) | Self::Use(var, _) | Self::Any(var, _) = self {
            Some(var)
        } else {
            None
        }
    }
}

pub type Emitter = Box<dyn Fn(&mut Asm, &[Arg])>;

pub enum Action {
    One(Code),
    /// The last operand is a mask. Other lanes of a vector are cleared or kept, as the flag says.
    Masked {
        code: Code,
        clears: bool,
    },
    /// Any code. Its results get registers that no operand has.
    Many(Emitter),
}

/// An instruction is dropped if it defines variables and none of them is used.
pub struct Instruction {
    pub operands: SmallVec<[Operand; 4]>,
    pub action: Action,
}

/// A phi and the value that it takes.
pub type Carry = (Var, Var);

pub enum Step {
    Do(Instruction),
    /// Code that keeps no variable's register.
    Clobber(Emitter),
    /// Enters on a condition of the flags, which the step before has set.
    If(Condition),
    EndIf,
    Loop(Vec<Carry>),
    While(Condition),
    EndLoop(Vec<Carry>),
}

impl Step {
    pub fn for_each_use(&self, visit: impl FnMut(Var)) {
        match self {
            Self::Do(instruction) => {
                instruction.operands.iter().filter_map(|operand| operand.used()).for_each(visit)
            }
            Self::Loop(phis) | Self::EndLoop(phis) => phis.iter().map(|&(_, value)| value).for_each(visit),
            _ => {}
        }
    }
}

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    pub classes: Vec<Class>,
    /// Where each variable that is a constant can be read.
    pub constants: Vec<Option<Mem>>,
}

impl Program {
    pub fn variable(&mut self, class: Class, constant: Option<Mem>) -> Var {
        self.classes.push(class);
        self.constants.push(constant);
        Var(self.classes.len() as u32 - 1)
    }

    /// Drops instructions whose users were fused with them.
    pub fn prune(&mut self) {
        let mut is_used = vec![false; self.classes.len()];
        let mut keep = vec![true; self.steps.len()];
        for (step, keep) in self.steps.iter().zip(&mut keep).rev() {
            if let Step::Do(instruction) = step {
                let results = instruction.operands.iter().filter_map(|operand| operand.defined());
                *keep = results.map(|var| is_used[var.index()]).reduce(|a, b| a || b).unwrap_or(true);
            }
            if *keep {
                step.for_each_use(|var| is_used[var.index()] = true);
            }
        }
        let mut keep = keep.into_iter();
        self.steps.retain(|_| keep.next() == Some(true));
    }
}
