//! Loads. Lanes at constant offsets that lie close together read through a window, and others are gathered.

use super::address::{self, Address, Pattern};
use super::lanes::transpose;
use super::selector::{Selector, VRegs, used};
use crate::analysis::{AccessGroup, Member, ROW_BYTES};
use crate::back::aarch64::asm::Unit;
use crate::back::aarch64::opcodes::Opcode::*;
use crate::back::aarch64::operation::{Operand, Operation, Statement};
use crate::back::aarch64::registers::{LANES, VECTOR_BYTES};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Class, VReg};
use crate::back::machine::window::{MAX_WINDOW_BYTES, Request, Window};
use crate::ir::{Access, Stability, Value};

/// Some bytes that need no further check: a pointer, and their displacement from it.
#[derive(Clone, Copy)]
enum Source {
    Proved(Operand, i32),
    /// Its number, and the displacement from the shift.
    Window(usize, u32),
}

impl Source {
    /// For `bytes` bytes at `start` from the shift of `load`. `None` if they are too many.
    fn new(s: &mut Selector, load: Value, start: u32, bytes: u32) -> Option<Self> {
        let address = Address::of(s, load);
        if let Some((pointer, displacement)) = address.proved(s, start, bytes) {
            return Some(Self::Proved(pointer, displacement));
        }
        let request = (bytes <= MAX_WINDOW_BYTES).then(|| Request::new(s, load, start, bytes))?;
        let window = s.windows.find(&request).unwrap_or_else(|| {
            let statement = s.code.body.len();
            let operands = [address.start, address.length, address.shift].map(used);
            let pointer = s.compute(Class::Scalar, Operation::OpenWindow { start, bytes }, &operands);
            s.windows.open(request, pointer, statement)
        });
        Some(Self::Window(window, start))
    }

    fn read(self, s: &mut Selector, unit: Unit, distance: u32) -> VReg {
        match self {
            Self::Proved(pointer, start) => s.read(unit, pointer, start + distance as i32),
            Self::Window(window, start) => {
                let statement = s.code.body.len();
                let (pointer, displacement) = s.windows.read(window, start.wrapping_add(distance), statement);
                s.read(unit, used(pointer), displacement)
            }
        }
    }
}

/// Writes each window's final extent into its statements.
pub fn settle_windows(s: &mut Selector) {
    for Window { extent, statements, .. } in s.windows.finish() {
        for index in statements {
            let Statement::Do(instruction) = &mut s.code.body[index] else { unreachable!("an instruction") };
            match &mut instruction.operation {
                Operation::OpenWindow { start, bytes } => {
                    *start = start.wrapping_add_signed(extent.start);
                    *bytes = extent.len() as u32;
                }
                Operation::Read { displacement, .. } => *displacement -= extent.start,
                _ => unreachable!("a window is only opened and read"),
            }
        }
    }
}

pub fn load(s: &mut Selector, value: Value, access: Access, stability: Stability) {
    // Another thread may be watching the order of such loads.
    if stability == Stability::Volatile {
        s.end_run();
    }
    let bytes = u32::from(access.bytes);
    let pattern = Pattern::of(s, value);
    if !s.function.is_varying(value) {
        return load_uniform(s, value, access, stability, pattern.map(|pattern| pattern.lowest));
    }
    // The first member of a group loads for them all.
    if s.is_defined(value) {
        return;
    }
    let is_direct = |pattern: &Pattern| {
        (0..s.slices)
            .all(|slice| pattern.has_step(slice, bytes) || (bytes >= 4 && pattern.has_step(slice, 0)))
    };
    if let Some(pattern) = pattern.as_ref().filter(|pattern| is_direct(pattern))
        && let Some(source) = Source::new(
            s,
            value,
            access.displacement.wrapping_add(pattern.lowest),
            pattern.furthest() + bytes,
        )
    {
        return s.define_by_slice(value, |s, index| load_direct(s, source, pattern, bytes, index));
    }
    load_rows(s, value, &s.groups.of(value, access), pattern);
}

fn load_uniform(s: &mut Selector, value: Value, access: Access, stability: Stability, offset: Option<u32>) {
    let bytes = u32::from(access.bytes);
    let start = access.displacement.wrapping_add(offset.expect("the shift has all that is uniform"));
    let source = Source::new(s, value, start, bytes).expect("a number fits a window");
    let scalar = source.read(s, Unit::Scalar(bytes), 0);
    // Two loads of what another thread writes could disagree.
    if bytes < 4 || stability == Stability::Volatile {
        return s.define_scalar(value, scalar);
    }
    let vector = source.read(s, Unit::Splat(bytes), 0);
    s.define_uniform(value, scalar, vector);
}

/// Vector number `index` in one load, where the lanes of each slice follow one another or read the same number.
fn load_direct(s: &mut Selector, source: Source, pattern: &Pattern, bytes: u32, index: usize) -> VReg {
    let (slice, half) = if bytes == 8 { (index / 2, index % 2) } else { (index, 0) };
    let [first, ..] = pattern.slice(slice);
    if pattern.has_step(slice, 0) {
        return source.read(s, Unit::Splat(bytes), first);
    }
    let packed =
        source.read(s, Unit::Vector(LANES as u32 * bytes.min(4)), first + (half * VECTOR_BYTES) as u32);
    match bytes {
        1 => s.apply(FromBytes, false, &[packed]),
        2 => s.apply(FromHalves, false, &[packed]),
        _ => packed,
    }
}

/// Loads a row for each lane, which has all the members of the group.
fn load_rows(s: &mut Selector, load: Value, group: &AccessGroup, pattern: Option<Pattern>) {
    let bytes = group.bytes().next_power_of_two().min(ROW_BYTES);
    let close = pattern.and_then(|pattern| {
        let source =
            Source::new(s, load, group.start.wrapping_add(pattern.lowest), pattern.furthest() + bytes)?;
        Some((source, pattern))
    });
    let address = Address::of(s, load);
    let common = address.spread_position(s, group.start);
    let mut results = vec![VRegs::new(); group.members.len()];
    for slice in 0..s.slices {
        s.in_slice(slice, |s| {
            let rows = match &close {
                Some((source, pattern)) => {
                    pattern.slice(slice).map(|at| source.read(s, Unit::Vector(bytes), at))
                }
                None => {
                    // Idle lanes may point anywhere, and must not send the others the slow way.
                    let positions = address.positions(s, common, slice);
                    let mask = address::mask(s, load, slice);
                    let positions = mask.map_or(positions, |mask| s.apply(And, false, &[positions, mask]));
                    gather(s, address, positions, bytes)
                }
            };
            let words = transpose(s, rows);
            for (parts, &member) in results.iter_mut().zip(&group.members) {
                extract(s, &words, bytes, member, parts);
            }
        });
    }
    for (member, parts) in group.members.iter().zip(results) {
        s.define_parts(member.access, parts);
    }
}

fn gather(s: &mut Selector, address: Address, positions: VReg, bytes: u32) -> [VReg; LANES] {
    let rows = [(); LANES].map(|()| s.vreg(Class::Vector));
    let results = rows.map(|row| Operand::Def(row, Whole));
    s.push(
        Operation::Gather { bytes },
        &[&results[..], &[address.start, address.length, positions].map(used)].concat(),
    );
    rows
}

/// Appends to `parts` the vectors of a member, from the words of rows of `row_bytes` bytes.
fn extract(s: &mut Selector, words: &[VReg], row_bytes: u32, member: Member, parts: &mut VRegs) {
    let Member { distance, bytes, .. } = member;
    let first = distance as usize / 4;
    if bytes == 8 {
        return parts.extend([Zip1, Zip2].map(|zip| s.apply(zip, false, &words[first..first + 2])));
    }
    let mut number = words[first];
    if distance % 4 != 0 {
        number = s.apply_immediate(Ushr, false, number, 8 * (distance % 4));
    }
    if (distance + bytes) % row_bytes.min(4) != 0 {
        let kept = s.words(|_| (1 << (8 * bytes)) - 1);
        number = s.apply(And, false, &[number, kept]);
    }
    parts.push(number);
}
