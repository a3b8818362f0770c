//! The assembler: dynasm's, with offsets of any size and a place for code that seldom runs.

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use super::registers::{FAR, FRAME};
use crate::back::machine::frame::FrameLayout;

pub type Assembler = VecAssembler<Aarch64Relocation>;
pub type Label = DynamicLabel;

macro_rules! arm {
    ($ops:expr; $($code:tt)*) => { dynasmrt::dynasm!($ops; .arch aarch64; $($code)*) };
}
pub(super) use arm;

/// The largest immediate of an addition, and the largest offset of a load in units of its size.
pub const MAX_IMMEDIATE: u32 = 4095;

/// A conditional branch spans 1 MiB. In larger code it skips an unconditional one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Near,
    Far,
}

/// A condition on the flags. The orders are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    Higher,
    LowerOrSame,
}

impl Condition {
    pub fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Higher => Self::LowerOrSame,
            Self::LowerOrSame => Self::Higher,
        }
    }
}

/// So many bytes of a kind of register. A load clears the rest of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar(u32),
    Vector(u32),
    /// A load into every lane.
    Splat(u32),
}

/// A base register and an offset.
pub type Memory = (u8, i32);

/// Code that is emitted once, after the function, if anything calls it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Clip,
    Scatter { bytes: u32 },
    Poll,
}

type Deferred<'a> = Box<dyn FnOnce(&mut Asm<'a>) + 'a>;

pub struct Asm<'a> {
    pub ops: Assembler,
    pub layout: &'a mut FrameLayout,
    reach: Reach,
    cold: Vec<Deferred<'a>>,
    routines: Vec<(Routine, Label)>,
}

impl<'a> Asm<'a> {
    pub fn new(reach: Reach, layout: &'a mut FrameLayout) -> Self {
        Self { ops: Assembler::new(0), layout, reach, cold: Vec::new(), routines: Vec::new() }
    }

    pub fn label(&mut self) -> Label {
        self.ops.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        self.ops.dynamic_label(label);
    }

    /// A label for this point.
    pub fn mark(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn jump(&mut self, target: Label) {
        arm!(self.ops; b =>target);
    }

    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        if self.reach == Reach::Near {
            return self.jump_near_if(condition, target);
        }
        let next = self.label();
        self.jump_near_if(condition.opposite(), next);
        self.jump(target);
        self.bind(next);
    }

    fn jump_near_if(&mut self, condition: Condition, target: Label) {
        match condition {
            Condition::Equal => arm!(self.ops; b.eq =>target),
            Condition::NotEqual => arm!(self.ops; b.ne =>target),
            Condition::Higher => arm!(self.ops; b.hi =>target),
            Condition::LowerOrSame => arm!(self.ops; b.ls =>target),
        }
    }

    pub fn call(&mut self, routine: Routine) {
        let index = self.routines.iter().position(|known| known.0 == routine).unwrap_or_else(|| {
            self.routines.push((routine, self.ops.new_dynamic_label()));
            self.routines.len() - 1
        });
        let label = self.routines[index].1;
        arm!(self.ops; bl =>label);
    }

    /// Emits `fallback` out of line, for a jump to `label`, and has it come back here.
    pub fn otherwise(&mut self, label: Label, fallback: impl FnOnce(&mut Self) + 'a) {
        let done = self.mark();
        self.cold.push(Box::new(move |asm| {
            asm.bind(label);
            fallback(asm);
            asm.jump(done);
        }));
    }

    /// Like the helpers below, this leaves the flags alone.
    pub fn set(&mut self, target: u8, value: u32) {
        arm!(self.ops; movz W(target), value & 0xffff);
        if value > 0xffff {
            arm!(self.ops; movk W(target), value >> 16, LSL 16);
        }
    }

    /// The sum of a register's low 32 bits and a number, modulo 2^32.
    pub fn add_word(&mut self, target: u8, source: u8, addend: u32) {
        if addend <= MAX_IMMEDIATE {
            return arm!(self.ops; add WSP(target), WSP(source), addend);
        }
        self.set(FAR, addend);
        arm!(self.ops; add W(target), W(source), W(FAR));
    }

    pub fn address_of(&mut self, target: u8, (base, offset): Memory) {
        if let Ok(offset @ ..=MAX_IMMEDIATE) = u32::try_from(offset) {
            return arm!(self.ops; add XSP(target), XSP(base), offset);
        }
        self.set(FAR, offset as u32);
        arm!(self.ops; add XSP(target), XSP(base), W(FAR), SXTW);
    }

    /// An offset in the scratch memory that lies in the frame.
    pub fn scratch(&self, offset: i32) -> Memory {
        (FRAME, offset - self.layout.at(0))
    }

    /// The same place, with an offset that is a multiple of `step` and at most `most`.
    fn encodable(&mut self, (base, offset): Memory, step: u32, most: u32) -> (u8, u32) {
        match u32::try_from(offset) {
            Ok(offset) if offset.is_multiple_of(step) && offset <= most => (base, offset),
            _ => {
                self.address_of(FAR, (base, offset));
                (FAR, 0)
            }
        }
    }

    pub fn load(&mut self, unit: Unit, target: u8, memory: Memory) {
        let (base, offset) = match unit {
            Unit::Scalar(bytes) | Unit::Vector(bytes) => self.encodable(memory, bytes, bytes * MAX_IMMEDIATE),
            Unit::Splat(_) => self.encodable(memory, 1, 0),
        };
        match unit {
            Unit::Scalar(1) => arm!(self.ops; ldrb W(target), [XSP(base), offset]),
            Unit::Scalar(2) => arm!(self.ops; ldrh W(target), [XSP(base), offset]),
            Unit::Scalar(4) => arm!(self.ops; ldr W(target), [XSP(base), offset]),
            Unit::Scalar(_) => arm!(self.ops; ldr X(target), [XSP(base), offset]),
            Unit::Vector(1) => arm!(self.ops; ldr B(target), [XSP(base), offset]),
            Unit::Vector(2) => arm!(self.ops; ldr H(target), [XSP(base), offset]),
            Unit::Vector(4) => arm!(self.ops; ldr S(target), [XSP(base), offset]),
            Unit::Vector(8) => arm!(self.ops; ldr D(target), [XSP(base), offset]),
            Unit::Vector(_) => arm!(self.ops; ldr Q(target), [XSP(base), offset]),
            Unit::Splat(4) => arm!(self.ops; ld1r {V(target).S4 * 1}, [XSP(base)]),
            Unit::Splat(_) => arm!(self.ops; ld1r {V(target).D2 * 1}, [XSP(base)]),
        }
    }

    pub fn store(&mut self, unit: Unit, source: u8, memory: Memory) {
        let (Unit::Scalar(bytes) | Unit::Vector(bytes) | Unit::Splat(bytes)) = unit;
        let (base, offset) = self.encodable(memory, bytes, bytes * MAX_IMMEDIATE);
        match (unit, bytes) {
            (Unit::Scalar(_), 1) => arm!(self.ops; strb W(source), [XSP(base), offset]),
            (Unit::Scalar(_), 2) => arm!(self.ops; strh W(source), [XSP(base), offset]),
            (Unit::Scalar(_), 4) => arm!(self.ops; str W(source), [XSP(base), offset]),
            (Unit::Scalar(_), _) => arm!(self.ops; str X(source), [XSP(base), offset]),
            (_, 1) => arm!(self.ops; str B(source), [XSP(base), offset]),
            (_, 2) => arm!(self.ops; str H(source), [XSP(base), offset]),
            (_, 4) => arm!(self.ops; str S(source), [XSP(base), offset]),
            (_, 8) => arm!(self.ops; str D(source), [XSP(base), offset]),
            _ => arm!(self.ops; str Q(source), [XSP(base), offset]),
        }
    }

    /// Appends the code that is out of line, and the routines. `None` if a branch is out of reach.
    pub fn finish(mut self, emit_routine: impl Fn(&mut Self, Routine)) -> Option<Vec<u8>> {
        for deferred in std::mem::take(&mut self.cold) {
            deferred(&mut self);
        }
        for (routine, label) in std::mem::take(&mut self.routines) {
            self.bind(label);
            emit_routine(&mut self, routine);
        }
        self.ops.finalize().ok()
    }
}
