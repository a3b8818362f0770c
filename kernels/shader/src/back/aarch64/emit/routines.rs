//! Routines that the generated code calls. They keep every register of the allocator's.
//!
//! Those for memory take the region's start in X1 and its length in X2.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use crate::back::aarch64::asm::{Asm, Condition, Label, Routine, Unit, arm};
use crate::back::aarch64::registers::{COUNTDOWN, FRAME, LANES, RECORDS, VECTORS};
use crate::back::machine::frame::Header;
use crate::back::machine::window::MAX_WINDOW_BYTES;
use crate::back::machine::{POLL, POLL_INTERVAL};

pub fn emit(asm: &mut Asm, routine: Routine, exit: Label) {
    match routine {
        Routine::Clip => clip(asm),
        Routine::Scatter { bytes } => scatter(asm, bytes),
        Routine::Poll => poll(asm, exit),
    }
}

/// Gives in X0 the address of X3 bytes at the position in W0. If they are not all inside the region, that is the
/// address of zeros, or of a copy at X4 that has zeros for the missing bytes. It keeps X1 to X4.
fn clip(asm: &mut Asm) {
    arm!(asm.ops
        ; add x5, x0, x3
        ; cmp x5, x2
        ; b.hi >not_inside
        ; add x0, x1, x0
        ; ret
        ; not_inside:
        ; cmp x0, x2
        ; b.lo >copy
        // Bytes that wrap round start before the region, and may end in it.
        ; tbnz x5, 32, >copy
    );
    let zeros = asm.layout.reserve(MAX_WINDOW_BYTES as usize);
    asm.address_of(0, asm.scratch(zeros));
    arm!(asm.ops
        ; ret
        ; copy:
        ; mov x5, xzr
        ; next:
        ; add w16, w0, w5
        ; mov w17, wzr
        ; cmp x16, x2
        ; b.hs >missing
        ; ldrb w17, [x1, x16]
        ; missing:
        ; strb w17, [x4, x5]
        ; add x5, x5, 1
        ; cmp x5, x3
        ; b.lo <next
        ; mov x0, x4
        ; ret
    );
}

/// Takes the positions in V28 and the data in V29, or if it is wide in V29 and V30.
fn scatter(asm: &mut Asm, bytes: u32) {
    arm!(asm.ops; subs x2, x2, #bytes; b.lo >done);
    for lane in 0..LANES as u32 {
        arm!(asm.ops; mov w0, v28.S[lane]; cmp x0, x2; b.hi >outside; add x0, x1, x0);
        match bytes {
            1 => arm!(asm.ops; st1 {v29.B * 1}[4 * lane], [x0]),
            2 => arm!(asm.ops; st1 {v29.H * 1}[2 * lane], [x0]),
            4 => arm!(asm.ops; st1 {v29.S * 1}[lane], [x0]),
            _ => arm!(asm.ops; st1 {V(29 + lane as u8 / 2).D * 1}[lane % 2], [x0]),
        }
        arm!(asm.ops; outside:);
    }
    arm!(asm.ops; done:; ret);
}

/// Calls the host with `request`, and goes to `exit` if that says to stop. It keeps no register of the allocator's.
pub fn call_host(asm: &mut Asm, request: u32, exit: Label) {
    asm.load(Unit::Scalar(8), 0, (FRAME, offset_of!(Header, host) as i32));
    asm.set(1, request);
    asm.load(Unit::Scalar(8), 2, (FRAME, offset_of!(Header, callback) as i32));
    arm!(asm.ops; blr x2; mov X(RECORDS), x0; cmp x0, xzr);
    asm.jump_if(Condition::Equal, exit);
}

fn poll(asm: &mut Asm, exit: Label) {
    // In pairs. The host keeps the allocator's other scalars.
    let scalars = (6..16u8).step_by(2);
    let vectors = (0..VECTORS).step_by(2);
    arm!(asm.ops; str x30, [sp, -16]!);
    scalars.clone().for_each(|first| arm!(asm.ops; stp X(first), X(first + 1), [sp, -16]!));
    vectors.clone().for_each(|first| arm!(asm.ops; stp Q(first), Q(first + 1), [sp, -32]!));
    call_host(asm, POLL, exit);
    vectors.rev().for_each(|first| arm!(asm.ops; ldp Q(first), Q(first + 1), [sp], 32));
    scalars.rev().for_each(|first| arm!(asm.ops; ldp X(first), X(first + 1), [sp], 16));
    asm.set(COUNTDOWN, POLL_INTERVAL);
    arm!(asm.ops; ldr x30, [sp], 16; ret);
}
