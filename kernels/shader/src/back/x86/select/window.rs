//! Windows: checked pointers to short runs of a region, which neighbouring loads share.
//!
//! A window that is not all inside its region points to a copy that has zeros for the missing bytes, so the
//! loads themselves need no check.

use std::ops::Range;

use iced_x86::Code;

use super::address::Base;
use super::selector::Selector;
use crate::back::machine::ir::Operand::{Def, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Class, VReg};
use crate::back::x86::operation::{
    Access, AccessKind, MAX_WINDOW_BYTES, MachineFunction, Operand, Operation, Pseudo, Statement,
};
use crate::ir::{Op, Stability, Value, operand};

/// A window takes no more loads after this many nodes without one, so that it frees its register.
const MAX_IDLE: usize = 64;

/// What the loads of a window have in common.
#[derive(PartialEq)]
struct Key {
    region: Value,
    shift: Value,
    number_bytes: u8,
    stability: Stability,
    scope_end: usize,
}

struct Window {
    key: Key,
    pointer: VReg,
    /// The displacement of the first load.
    anchor: u32,
    /// The bytes that the loads need, from the anchor.
    extent: Range<i32>,
    last_use: usize,
    /// The indices of the statement that opens it and of those that read it.
    statements: Vec<usize>,
}

impl Window {
    /// Makes room for `bytes` bytes at `displacement`, if they are near enough.
    fn grow(&mut self, displacement: u32, bytes: u32) -> bool {
        let first = displacement.wrapping_sub(self.anchor) as i32;
        let grown = self.extent.start.min(first)..self.extent.end.max(first.saturating_add(bytes as i32));
        let fits = grown.len() <= MAX_WINDOW_BYTES as usize;
        if fits {
            self.extent = grown;
        }
        fits
    }
}

#[derive(Default)]
pub struct Windows {
    /// Those that further loads may use.
    open: Vec<Window>,
    closed: Vec<Window>,
}

impl Windows {
    pub fn close_all(&mut self) {
        self.closed.append(&mut self.open);
    }

    /// Writes each window's final extent into its statements, which so far count from its anchor.
    pub fn settle(&mut self, code: &mut MachineFunction) {
        self.close_all();
        for Window { extent, statements, .. } in self.closed.drain(..) {
            for index in statements {
                let Statement::Do(instruction) = &mut code.body[index] else {
                    unreachable!("an instruction")
                };
                match &mut instruction.operation {
                    Operation::Access(_, opening) => {
                        opening.start = opening.start.wrapping_add_signed(extent.start);
                        opening.bytes = extent.len() as u32;
                    }
                    Operation::Pseudo(Pseudo::Read { displacement, .. }) => *displacement -= extent.start,
                    _ => unreachable!("a window is only opened and read"),
                }
            }
        }
    }
}

/// Has `code` read `bytes` bytes at the displacement `start` from the shift of `load`, into `result`.
pub fn read(s: &mut Selector, load: Value, start: u32, bytes: u32, code: Code, result: Operand) {
    let base = Base::of(s, load);
    if base.address.is_inside(start, bytes) {
        return base.push(s, Access { kind: AccessKind::ReadInside(code), start, bytes }, [result]);
    }
    let inst = &s.function[load];
    let Op::Load(access, stability) = inst.op else { unreachable!("only loads read") };
    let key = Key {
        region: inst.args[operand::REGION],
        shift: inst.args[operand::SHIFT],
        number_bytes: access.bytes,
        stability,
        scope_end: s.scope_end(load),
    };
    let position = s.position;
    let Windows { open, closed } = &mut s.windows;
    closed.extend(open.extract_if(.., |window| position - window.last_use > MAX_IDLE));
    let shared = open.iter_mut().position(|window| {
        let is_fresh = stability != Stability::Volatile || window.last_use == position;
        window.key == key && is_fresh && window.grow(start, bytes)
    });
    let index = shared.unwrap_or_else(|| {
        let pointer = s.vreg(Class::Scalar);
        let statements = vec![s.code.body.len()];
        base.push(s, Access { kind: AccessKind::OpenWindow, start, bytes }, [Def(pointer, Whole)]);
        s.windows.open.push(Window {
            key,
            pointer,
            anchor: start,
            extent: 0..bytes as i32,
            last_use: position,
            statements,
        });
        s.windows.open.len() - 1
    });
    let window = &mut s.windows.open[index];
    window.last_use = position;
    window.statements.push(s.code.body.len());
    let displacement = start.wrapping_sub(window.anchor) as i32;
    let pointer = window.pointer;
    s.pseudo(Pseudo::Read { code, displacement }, &[result, Use(pointer, Whole)]);
}

/// The same into a new vector.
pub fn read_vector(s: &mut Selector, load: Value, start: u32, bytes: u32, code: Code) -> VReg {
    let result = s.vreg(Class::Vector);
    read(s, load, start, bytes, code, Def(result, Whole));
    result
}
