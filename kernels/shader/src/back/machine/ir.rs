//! The machine IR: a target's instructions on virtual registers, in SSA form, with the IR's structured control flow.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A 32-bit number is zero-extended, and a boolean is 32 equal bits.
    Scalar,
    Vector,
    Mask,
}

/// A virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VReg(pub u32);

impl VReg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The low part of a register that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Whole,
    Half,
    Quarter,
}

#[derive(Clone, Copy)]
pub enum Operand<F> {
    Def(VReg, View),
    /// Defines the first register, which starts as a copy of the second.
    Update(VReg, VReg, View),
    Use(VReg, View),
    /// Read from a register or from memory.
    Any(VReg, View),
    /// An immediate, or something else that the allocator has no say in.
    Fixed(F),
}

impl<F: Copy> Operand<F> {
    pub fn defined(self) -> Option<VReg> {
        match self {
            Self::Def(vreg, _) | Self::Update(vreg, ..) => Some(vreg),
            _ => None,
        }
    }

    pub fn used(self) -> Option<VReg> {
        match self {
            Self::Update(_, vreg, _) | Self::Use(vreg, _) | Self::Any(vreg, _) => Some(vreg),
            _ => None,
        }
    }
}

/// What an operation asks of the register allocator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constraint {
    /// It reads all its operands before it writes, so a result may take the register of one.
    None,
    /// Its results need registers that no operand has.
    EarlyClobber,
    /// It keeps no register.
    ClobbersAll,
}

/// A target's instruction, apart from the operands.
pub trait Operation: Display {
    type Fixed: Copy + Display;
    /// A condition on the flags.
    type Condition: Copy + fmt::Debug;

    fn constraint(&self) -> Constraint;
}

/// An instruction is dropped if it has results and none of them is used.
pub struct Instruction<O: Operation> {
    pub operation: O,
    pub operands: SmallVec<[Operand<O::Fixed>; 4]>,
}

impl<O: Operation> Instruction<O> {
    pub fn uses(&self) -> impl Iterator<Item = VReg> {
        self.operands.iter().filter_map(|operand| operand.used())
    }

    pub fn results(&self) -> impl Iterator<Item = VReg> {
        self.operands.iter().filter_map(|operand| operand.defined())
    }
}

/// A phi, and the value that it takes.
pub type Phi = (VReg, VReg);

pub enum Statement<O: Operation> {
    Do(Instruction<O>),
    /// Enters on a condition of the flags, which the statement before has set.
    If(O::Condition),
    EndIf {
        is_unlikely: bool,
    },
    Loop(Vec<Phi>),
    While(O::Condition),
    EndLoop(Vec<Phi>),
}

impl<O: Operation> Statement<O> {
    pub fn for_each_use(&self, visit: impl FnMut(VReg)) {
        match self {
            Self::Do(instruction) => instruction.uses().for_each(visit),
            Self::Loop(phis) | Self::EndLoop(phis) => phis.iter().map(|&(_, value)| value).for_each(visit),
            _ => {}
        }
    }
}

pub struct MachineFunction<O: Operation> {
    pub body: Vec<Statement<O>>,
    pub classes: Vec<Class>,
    /// For each virtual register that is a constant, where that lies in the scratch memory.
    pub constants: Vec<Option<i32>>,
    /// All users of a constant share a register for it.
    constant_vregs: FxHashMap<(Class, i32), VReg>,
}

impl<O: Operation> Default for MachineFunction<O> {
    fn default() -> Self {
        Self {
            body: Vec::new(),
            classes: Vec::new(),
            constants: Vec::new(),
            constant_vregs: FxHashMap::default(),
        }
    }
}

impl<O: Operation> MachineFunction<O> {
    pub fn add_vreg(&mut self, class: Class, constant: Option<i32>) -> VReg {
        let new = VReg(self.classes.len() as u32);
        let vreg = constant.map_or(new, |offset| *self.constant_vregs.entry((class, offset)).or_insert(new));
        if vreg == new {
            self.classes.push(class);
            self.constants.push(constant);
        }
        vreg
    }

    /// Drops the instructions whose users were fused with them.
    pub fn remove_dead_code(&mut self) {
        let mut is_used = vec![false; self.classes.len()];
        let mut is_kept = vec![true; self.body.len()];
        for (statement, is_kept) in self.body.iter().zip(&mut is_kept).rev() {
            if let Statement::Do(instruction) = statement {
                let has_effect = instruction.results().next().is_none();
                *is_kept = has_effect || instruction.results().any(|vreg| is_used[vreg.index()]);
            }
            if *is_kept {
                statement.for_each_use(|vreg| is_used[vreg.index()] = true);
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.body.retain(|_| is_kept.next() == Some(true));
    }

    /// `s`, `v` or `m` for the class and then the number, or where a constant lies.
    pub fn name(&self, vreg: VReg) -> String {
        match self.constants[vreg.index()] {
            Some(offset) => format!("constant@{offset}"),
            None => format!("{}{}", ["s", "v", "m"][self.classes[vreg.index()] as usize], vreg.0),
        }
    }

    fn describe(&self, instruction: &Instruction<O>) -> String {
        let viewed = |vreg, view| match view {
            View::Whole => self.name(vreg),
            View::Half => self.name(vreg) + ".half",
            View::Quarter => self.name(vreg) + ".quarter",
        };
        let mut results = Vec::new();
        let mut sources = Vec::new();
        for &operand in &instruction.operands {
            match operand {
                Operand::Def(result, view) => results.push(viewed(result, view)),
                Operand::Update(result, source, view) => {
                    results.push(viewed(result, view));
                    sources.push(viewed(source, view));
                }
                Operand::Use(source, view) | Operand::Any(source, view) => sources.push(viewed(source, view)),
                Operand::Fixed(fixed) => sources.push(fixed.to_string()),
            }
        }
        let assigns = if results.is_empty() { "" } else { " = " };
        format!("{}{assigns}{} {}", results.join(", "), instruction.operation, sources.join(", "))
    }
}

impl<O: Operation> Display for MachineFunction<O> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |phis: &[Phi]| {
            let each = phis.iter().map(|&(phi, value)| format!("{} = {}", self.name(phi), self.name(value)));
            each.collect::<Vec<_>>().join(", ")
        };
        let mut depth = 0;
        for (position, statement) in self.body.iter().enumerate() {
            let text = match statement {
                Statement::Do(instruction) => self.describe(instruction),
                Statement::If(condition) => format!("if {condition:?}"),
                Statement::EndIf { .. } => "end".to_owned(),
                Statement::Loop(phis) => format!("loop {}", list(phis)),
                Statement::While(condition) => format!("while {condition:?}"),
                Statement::EndLoop(phis) => format!("repeat {}", list(phis)),
            };
            depth -= usize::from(matches!(statement, Statement::EndIf { .. } | Statement::EndLoop(_)));
            writeln!(f, "{position:5}  {:indent$}{}", "", text.trim_end(), indent = 2 * depth)?;
            depth += usize::from(matches!(statement, Statement::If(_) | Statement::Loop(_)));
        }
        Ok(())
    }
}
