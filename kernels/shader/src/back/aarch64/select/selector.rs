//! The state of instruction selection: where each value of the IR is, and the code so far.
//!
//! A wave's values would fill the registers several times over. So in a *run* of instructions in which no lane sees
//! another's work, all the statements of one slice come before those of the next.

use std::ops::{Deref, DerefMut};

use smallvec::{SmallVec, smallvec};
use softtensor_tensor::Isa;

use crate::analysis::Analyzed;
use crate::back::aarch64::asm::Unit;
use crate::back::aarch64::opcodes::Opcode;
use crate::back::aarch64::operation::{Fixed, MachineFunction, Operand, Operation, Statement};
use crate::back::aarch64::registers::LANES;
use crate::back::machine::facts::Facts;
use crate::back::machine::frame::FrameLayout;
use crate::back::machine::ir::Operand::{Def, Update, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Class, Instruction, VReg};
use crate::back::machine::window::Windows;
use crate::ir::{Ty, Value};
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub type VRegs = SmallVec<[VReg; 4]>;

/// When a statement runs. Those with the same turn keep their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    run: usize,
    /// What all slices need counts as the first's.
    slice: usize,
}

pub struct Selector<'a> {
    facts: Facts<'a>,
    pub isa: Isa,
    pub slices: usize,
    pub waves: u32,
    pub layout: &'a mut FrameLayout,
    pub code: MachineFunction,
    pub kernels: Vec<Kernel>,
    pub windows: Windows,
    turn: Turn,
    /// For each statement.
    turns: Vec<Turn>,
    scalars: Vec<Option<VReg>>,
    parts: Vec<VRegs>,
}

impl<'a> Deref for Selector<'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        &self.facts
    }
}

impl DerefMut for Selector<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.facts
    }
}

pub fn used(vreg: VReg) -> Operand {
    Use(vreg, Whole)
}

impl<'a> Selector<'a> {
    pub fn new(function: &'a Analyzed, footprint: &Footprint, isa: Isa, layout: &'a mut FrameLayout) -> Self {
        Self {
            facts: Facts::new(function, footprint, layout.parts),
            isa,
            slices: footprint.lanes as usize / LANES,
            waves: footprint.waves,
            layout,
            code: MachineFunction::default(),
            kernels: Vec::new(),
            windows: Windows::default(),
            turn: Turn::default(),
            turns: Vec::new(),
            scalars: vec![None; function.insts.len()],
            parts: vec![VRegs::new(); function.insts.len()],
        }
    }

    pub fn finish(self) -> (MachineFunction, Vec<Kernel>) {
        let Self { mut code, kernels, turns, .. } = self;
        let mut statements: Vec<_> = turns.into_iter().zip(code.body.drain(..)).collect();
        statements.sort_by_key(|&(turn, _)| turn);
        code.body.extend(statements.into_iter().map(|(_, statement)| statement));
        code.remove_dead_code();
        (code, kernels)
    }

    /// What follows comes after all that came before, in every slice.
    pub fn end_run(&mut self) {
        self.turn.run += 1;
    }

    /// Has `select` add statements to the turn of a slice.
    pub fn in_slice<R>(&mut self, slice: usize, select: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.turn.slice, slice);
        let selected = select(self);
        self.turn.slice = outer;
        selected
    }

    fn push_statement(&mut self, statement: Statement) {
        self.code.body.push(statement);
        self.turns.push(self.turn);
    }

    pub fn push_control(&mut self, statement: Statement) {
        self.end_run();
        self.push_statement(statement);
    }

    pub fn push(&mut self, operation: Operation, operands: &[Operand]) {
        self.push_statement(Statement::Do(Instruction {
            operation,
            operands: SmallVec::from_slice(operands),
        }));
    }

    /// An instruction that nothing may cross.
    pub fn push_effect(&mut self, operation: Operation, operands: &[Operand]) {
        self.end_run();
        self.push(operation, operands);
    }

    pub fn vreg(&mut self, class: Class) -> VReg {
        self.code.add_vreg(class, None)
    }

    /// An instruction whose first operand is a new virtual register.
    pub fn compute(&mut self, class: Class, operation: Operation, operands: &[Operand]) -> VReg {
        let result = self.vreg(class);
        let mut operands = SmallVec::from_slice(operands);
        operands.insert(0, Def(result, Whole));
        self.push_statement(Statement::Do(Instruction { operation, operands }));
        result
    }

    fn plain(&mut self, class: Class, opcode: Opcode, is_wide: bool, sources: &[VReg]) -> VReg {
        let operands: SmallVec<[Operand; 5]> = sources.iter().copied().map(used).collect();
        self.compute(class, Operation::Plain { opcode, is_wide }, &operands)
    }

    /// An instruction that gives a vector.
    pub fn apply(&mut self, opcode: Opcode, is_wide: bool, sources: &[VReg]) -> VReg {
        self.plain(Class::Vector, opcode, is_wide, sources)
    }

    /// An instruction that gives a scalar.
    pub fn calculate(&mut self, opcode: Opcode, is_wide: bool, sources: &[VReg]) -> VReg {
        self.plain(Class::Scalar, opcode, is_wide, sources)
    }

    pub fn apply_immediate(&mut self, opcode: Opcode, is_wide: bool, source: VReg, immediate: u32) -> VReg {
        let class = if opcode == Opcode::Extract { Class::Scalar } else { Class::Vector };
        let operands = [used(source), Operand::Fixed(Fixed::Immediate(immediate as u8))];
        self.compute(class, Operation::Plain { opcode, is_wide }, &operands)
    }

    /// An instruction that overwrites the first of three vectors.
    pub fn update(&mut self, opcode: Opcode, is_wide: bool, [first, second, third]: [VReg; 3]) -> VReg {
        let result = self.vreg(Class::Vector);
        let operands = [Update(result, first, Whole), used(second), used(third)];
        self.push(Operation::Plain { opcode, is_wide }, &operands);
        result
    }

    pub fn read(&mut self, unit: Unit, pointer: Operand, displacement: i32) -> VReg {
        let class = if matches!(unit, Unit::Scalar(_)) { Class::Scalar } else { Class::Vector };
        self.compute(class, Operation::Read { unit, displacement }, &[pointer])
    }

    /// A constant scalar.
    pub fn number(&mut self, bits: u64) -> VReg {
        self.code.add_vreg(Class::Scalar, Some(self.layout.constant(&bits.to_le_bytes())))
    }

    /// A constant vector.
    pub fn words(&mut self, word: impl FnMut(usize) -> u32) -> VReg {
        let words: [u32; LANES] = std::array::from_fn(word);
        self.code.add_vreg(Class::Vector, Some(self.layout.constant(bytemuck::bytes_of(&words))))
    }

    /// The same number in every lane.
    pub fn splat(&mut self, bits: u64, is_wide: bool) -> VReg {
        self.words(|word| (bits >> (32 * (word & usize::from(is_wide)))) as u32)
    }

    /// The number of vectors of a value.
    pub fn part_count(&self, value: Value) -> usize {
        if self.function.is_varying(value) { self.slices << usize::from(self.is_wide(value)) } else { 1 }
    }

    pub fn is_defined(&self, value: Value) -> bool {
        !self.parts[value.index()].is_empty()
    }

    /// Gives a uniform value its two forms.
    pub fn define_uniform(&mut self, value: Value, scalar: VReg, vector: VReg) {
        self.scalars[value.index()] = Some(scalar);
        self.parts[value.index()] = smallvec![vector];
    }

    pub fn define_scalar(&mut self, value: Value, scalar: VReg) {
        let vector = self.apply(Opcode::Splat, self.is_wide(value), &[scalar]);
        self.define_uniform(value, scalar, vector);
    }

    pub fn define_parts(&mut self, value: Value, parts: VRegs) {
        if !self.function.is_varying(value) {
            let scalar = self.apply_immediate(Opcode::Extract, self.is_wide(value), parts[0], 0);
            self.scalars[value.index()] = Some(scalar);
        }
        self.parts[value.index()] = parts;
    }

    /// Defines each vector of a value in the turn of its slice.
    pub fn define_by_slice(&mut self, value: Value, mut part: impl FnMut(&mut Self, usize) -> VReg) {
        let per_slice = 1 << usize::from(self.is_wide(value));
        let count = self.part_count(value);
        let parts = (0..count).map(|index| self.in_slice(index / per_slice, |s| part(s, index))).collect();
        self.define_parts(value, parts);
    }

    pub fn define_as(&mut self, value: Value, equal: Value) {
        self.parts[value.index()] =
            (0..self.part_count(equal)).map(|index| self.part(equal, index)).collect();
        self.scalars[value.index()] = (!self.function.is_varying(equal)).then(|| self.scalar(equal));
    }

    /// A uniform value in a general-purpose register.
    pub fn scalar(&mut self, value: Value) -> VReg {
        match self.bits(value) {
            Some(bits) => self.number(bits),
            None => self.scalars[value.index()].expect("definitions precede uses"),
        }
    }

    /// Vector number `index` of a value. A uniform value has the same one for every index.
    pub fn part(&mut self, value: Value, index: usize) -> VReg {
        if !self.is_defined(value) {
            self.parts[value.index()] = self.constant_parts(value);
        }
        let parts = &self.parts[value.index()];
        parts[index % parts.len()]
    }

    fn constant_parts(&mut self, value: Value) -> VRegs {
        let Some(lanes) = self.lane_constants.get(value).cloned() else {
            let bits = self.bits(value).expect("definitions precede uses");
            return smallvec![self.splat(bits, self.is_wide(value))];
        };
        let is_boolean = self.function[value].ty == Ty::Bool;
        let word = |bits: u32| if is_boolean { bits.wrapping_neg() } else { bits };
        lanes.chunks(LANES).map(|slice| self.words(|lane| word(slice[lane]))).collect()
    }

    /// Combines the vectors of a value into one, after all slices have computed theirs.
    pub fn fold(&mut self, value: Value, opcode: Opcode) -> VReg {
        self.end_run();
        let first = self.part(value, 0);
        (1..self.part_count(value)).fold(first, |all, index| {
            let part = self.part(value, index);
            self.apply(opcode, false, &[all, part])
        })
    }
}
