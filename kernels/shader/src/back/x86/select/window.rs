//! Loads through [windows](crate::back::machine::window).

use iced_x86::Code;

use super::address::Base;
use super::selector::Selector;
use crate::back::machine::ir::Operand::{Def, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Class, VReg};
use crate::back::machine::window::{Request, Window};
use crate::back::x86::operation::{Access, AccessKind, Operand, Operation, Pseudo, Statement};
use crate::ir::Value;

/// Writes each window's final extent into its statements.
pub fn settle(s: &mut Selector) {
    for Window { extent, statements, .. } in s.windows.finish() {
        for index in statements {
            let Statement::Do(instruction) = &mut s.code.body[index] else { unreachable!("an instruction") };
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

/// Has `code` read `bytes` bytes at the displacement `start` from the shift of `load`, into `result`.
pub fn read(s: &mut Selector, load: Value, start: u32, bytes: u32, code: Code, result: Operand) {
    let base = Base::of(s, load);
    if base.address.is_inside(start, bytes) {
        return base.push(s, Access { kind: AccessKind::ReadInside(code), start, bytes }, [result]);
    }
    let request = Request::new(s, load, start, bytes);
    let window = s.windows.find(&request).unwrap_or_else(|| {
        let pointer = s.vreg(Class::Scalar);
        let statement = s.code.body.len();
        base.push(s, Access { kind: AccessKind::OpenWindow, start, bytes }, [Def(pointer, Whole)]);
        s.windows.open(request, pointer, statement)
    });
    let (pointer, displacement) = s.windows.read(window, start, s.code.body.len());
    s.pseudo(Pseudo::Read { code, displacement }, &[result, Use(pointer, Whole)]);
}

/// The same into a new vector.
pub fn read_vector(s: &mut Selector, load: Value, start: u32, bytes: u32, code: Code) -> VReg {
    let result = s.vreg(Class::Vector);
    read(s, load, start, bytes, code, Def(result, Whole));
    result
}
