//! Windows: checked pointers to short runs of a region, which neighbouring loads share.
//!
//! A window that is not all inside its region points to a copy that has zeros for the missing bytes, so the
//! loads themselves need no check.

use std::ops::Range;

use super::facts::Facts;
use super::ir::VReg;
use crate::ir::{Op, Stability, Value, operand};

/// The most bytes in a window.
pub const MAX_WINDOW_BYTES: u32 = 1024;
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

/// Some bytes that a load needs.
pub struct Request {
    key: Key,
    position: usize,
    start: u32,
    bytes: u32,
}

impl Request {
    /// `start` is a displacement from the shift of `load`.
    pub fn new(facts: &Facts, load: Value, start: u32, bytes: u32) -> Self {
        let inst = &facts.function[load];
        let Op::Load(access, stability) = inst.op else { unreachable!("only loads read") };
        let key = Key {
            region: inst.args[operand::REGION],
            shift: inst.args[operand::SHIFT],
            number_bytes: access.bytes,
            stability,
            scope_end: facts.scope_end(load),
        };
        Self { key, position: facts.position, start, bytes }
    }
}

pub struct Window {
    key: Key,
    pointer: VReg,
    /// The displacement of the first load. Until the windows are finished, statements count from there.
    anchor: u32,
    /// The bytes that the loads need, from the anchor.
    pub extent: Range<i32>,
    last_use: usize,
    /// The indices of the statement that opens it and of those that read it.
    pub statements: Vec<usize>,
}

impl Window {
    /// Makes room for a request, if it is near enough.
    fn grow(&mut self, request: &Request) -> bool {
        let first = request.start.wrapping_sub(self.anchor) as i32;
        let end = first.saturating_add(request.bytes as i32);
        let grown = self.extent.start.min(first)..self.extent.end.max(end);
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
    /// The number of a window that serves `request`, if one can.
    pub fn find(&mut self, request: &Request) -> Option<usize> {
        let position = request.position;
        self.closed.extend(self.open.extract_if(.., |window| position - window.last_use > MAX_IDLE));
        self.open.iter_mut().position(|window| {
            let is_fresh = request.key.stability != Stability::Volatile || window.last_use == position;
            let serves = window.key == request.key && is_fresh && window.grow(request);
            if serves {
                window.last_use = position;
            }
            serves
        })
    }

    /// Adds the window that the statement of this index opens, and returns its number.
    pub fn open(&mut self, request: Request, pointer: VReg, statement: usize) -> usize {
        let Request { key, position, start, bytes } = request;
        let extent = 0..bytes as i32;
        let statements = vec![statement];
        self.open.push(Window { key, pointer, anchor: start, extent, last_use: position, statements });
        self.open.len() - 1
    }

    /// Notes that a statement reads at the displacement `start`. Returns the pointer, and the distance from the anchor.
    pub fn read(&mut self, number: usize, start: u32, statement: usize) -> (VReg, i32) {
        let window = &mut self.open[number];
        window.statements.push(statement);
        (window.pointer, start.wrapping_sub(window.anchor) as i32)
    }

    pub fn close_all(&mut self) {
        self.closed.append(&mut self.open);
    }

    /// Each window, whose final extent the target must write into its statements.
    pub fn finish(&mut self) -> impl Iterator<Item = Window> {
        self.close_all();
        self.closed.drain(..)
    }
}
