//! Checked pointers to short runs of a region, which neighbouring loads share.
//!
//! A window that is not all inside its region points to a copy that has zeros for the missing bytes, so the
//! loads themselves need no check.

use std::cell::Cell;
use std::rc::Rc;

use iced_x86::Code;
use iced_x86::Register::{EAX, ECX, EDX, ESI, RAX, RCX, RDI, RDX, RSI, RSP};

use super::address::{otherwise, register};
use super::asm::Arg::Imm32;
use super::asm::{Arg, Asm, Condition, Masking, Mem, emit};
use super::layout::TEMP;
use super::mir::Operand::{Def, Use};
use super::mir::View::Whole;
use super::mir::{Class, Var, View};
use super::routines::Routine;
use super::select::Selector;
use crate::ir::{Op, Stability, Value, operand};

/// The most bytes in a window.
const MAX_BYTES: i32 = 1024;
/// A window takes no more loads after this many nodes without one, so that it frees its register.
const MAX_IDLE: usize = 64;

/// What the loads of a window have in common: the region, the shift, the size, the stability and the end of their scope.
type Key = (Value, Value, u8, Stability, usize);

pub struct Window {
    key: Key,
    pointer: Var,
    /// The displacement of the first load.
    anchor: u32,
    /// The bytes that the loads need, from the anchor. They are final once code is emitted.
    extent: Rc<Cell<[i32; 2]>>,
    last_use: usize,
}

impl Window {
    /// Makes room for `bytes` bytes at `displacement`, if they are near enough.
    fn grow(&self, displacement: u32, bytes: u32) -> bool {
        let ([start, end], first) = (self.extent.get(), displacement.wrapping_sub(self.anchor) as i32);
        let grown = [start.min(first), end.max(first.saturating_add(bytes as i32))];
        let fits = grown[1].saturating_sub(grown[0]) <= MAX_BYTES;
        if fits {
            self.extent.set(grown);
        }
        fits
    }
}

impl Selector<'_> {
    /// Has `code` read `bytes` bytes at `displacement` from the shift of the load `value`, into a new variable.
    pub fn read(
        &mut self,
        value: Value,
        [displacement, bytes]: [u32; 2],
        code: Code,
        (class, view): (Class, View),
    ) -> Var {
        let (address, uniform) = self.address(value).expect("the region is uniform");
        let result = self.variable(class);
        if address.is_inside(displacement, bytes) {
            self.many(&[uniform[0], uniform[1], Def(result, view)], move |asm, args| {
                let (source, _) = address.reach(asm, args, displacement, bytes);
                asm.emit(code, &[args[2], source.into()], Masking::None);
            });
            return result;
        }
        let (inst, position) = (&self.function[value], self.position);
        let Op::Load(access, stability) = inst.op else { unreachable!("only loads read") };
        let key = (
            inst.args[operand::REGION],
            inst.args[operand::SHIFT],
            access.bytes,
            stability,
            self.facts.scope_end[value.index()],
        );
        let idle = if stability == Stability::Volatile { 0 } else { MAX_IDLE };
        self.windows.retain(|window| position - window.last_use <= MAX_IDLE);
        let known = self.windows.iter().position(|window| {
            window.key == key && position - window.last_use <= idle && window.grow(displacement, bytes)
        });
        let index = known.unwrap_or_else(|| {
            let (pointer, extent) = (self.variable(Class::Scalar), Rc::new(Cell::new([0, bytes as i32])));
            self.windows.push(Window {
                key,
                pointer,
                anchor: displacement,
                extent: extent.clone(),
                last_use: position,
            });
            self.many(&[uniform[0], uniform[1], Def(pointer, Whole)], move |asm, args| {
                let [start, end] = extent.get();
                let (first, bytes) = (displacement.wrapping_add_signed(start), (end - start) as u32);
                let outside = address.point(asm, args, register(args[2]), first, bytes);
                otherwise(asm, Some(outside), |asm| {
                    let copy = asm.layout.reserve(bytes as usize);
                    emit!(asm, Lea_r64_m, args[2], copy);
                    emit!(asm, Push_r64, args[2]);
                    emit!(asm, Pushq_imm32, Arg::Imm32To64(bytes as i32));
                    address.enter(asm, args, first, Routine::Clip);
                    emit!(asm, Mov_r64_rm64, args[2], RAX);
                });
            });
            self.windows.len() - 1
        });
        let window = &mut self.windows[index];
        window.last_use = position;
        let (pointer, extent) = (window.pointer, window.extent.clone());
        let distance = displacement.wrapping_sub(window.anchor) as i32;
        self.many(&[Def(result, view), Use(pointer, Whole)], move |asm, args| {
            let source = Mem::at(register(args[1]), distance - extent.get()[0]);
            asm.emit(code, &[args[0], source.into()], Masking::None);
        });
        result
    }
}

/// Gives in RAX the address of a window that is not all inside its region. The position, the region's start and its
/// length are as for the memory routines. The caller pushes the address of room for a copy, and then its size.
pub fn clip(asm: &mut Asm) {
    let [bytes, copy] = [8, 16].map(|offset| Mem::at(RSP, offset));
    let (position, nothing) = (RAX, asm.label());
    // A window that wraps round starts before the region.
    emit!(asm, Add_r32_rm32, EAX, bytes);
    emit!(asm, Sub_r64_rm64, position, bytes);
    emit!(asm, Cmp_r64_rm64, position, RDX);
    asm.jump_if(Condition::GreaterOrEqual, nothing);

    [RSI, RDI].into_iter().for_each(|kept| emit!(asm, Push_r64, kept));
    let [bytes, copy] = [bytes, copy].map(|argument| argument.plus(16));
    // RDX becomes the position of the end of what is inside, and RSI that of its start.
    emit!(asm, Mov_r64_rm64, RSI, position);
    emit!(asm, Add_r64_rm64, RSI, bytes);
    emit!(asm, Cmp_r64_rm64, RSI, RDX);
    emit!(asm, Cmovl_r64_rm64, RDX, RSI);
    emit!(asm, Xor_r32_rm32, ESI, ESI);
    emit!(asm, Test_rm64_r64, position, position);
    emit!(asm, Cmovg_r64_rm64, RSI, position);
    emit!(asm, Sub_r64_rm64, RDX, RSI);
    emit!(asm, Mov_r64_rm64, RDI, RSI);
    emit!(asm, Sub_r64_rm64, RDI, position);
    emit!(asm, Add_r64_rm64, RDI, copy);
    emit!(asm, Add_r64_rm64, RSI, RCX);
    // Vector stores clear the copy, which is padded for them.
    let (zeros, vector) = (asm.words(|_| 0), TEMP[0]);
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, vector, zeros);
    emit!(asm, Mov_r64_rm64, RAX, copy);
    emit!(asm, Xor_r32_rm32, ECX, ECX);
    let next = asm.mark();
    emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, Mem::at(RAX, 0).indexed(RCX, 1), vector);
    emit!(asm, Add_rm32_imm32, ECX, Imm32(asm.target.vector_bytes() as u32));
    emit!(asm, Cmp_r32_rm32, ECX, bytes);
    asm.jump_if(Condition::Below, next);
    emit!(asm, Mov_r32_rm32, ECX, EDX);
    asm.copy_bytes();
    [RDI, RSI].into_iter().for_each(|kept| emit!(asm, Pop_r64, kept));
    emit!(asm, Retnq_imm16, Arg::Imm16(16));

    asm.bind(nothing);
    let zeros = asm.layout.reserve(MAX_BYTES as usize);
    emit!(asm, Lea_r64_m, RAX, zeros);
    emit!(asm, Retnq_imm16, Arg::Imm16(16));
}
