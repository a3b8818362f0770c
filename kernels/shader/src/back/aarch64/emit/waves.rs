//! Barriers, at which a workgroup's waves take turns on their thread.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use crate::back::aarch64::asm::{Asm, arm};
use crate::back::aarch64::registers::{FRAME, WAVE};
use crate::back::machine::frame::{Header, WaveHeader};

const RESUME: u32 = offset_of!(WaveHeader, resume) as u32;
const NEXT: u32 = offset_of!(WaveHeader, next) as u32;

/// Has every wave start right after this.
pub fn start(asm: &mut Asm, waves: u32) {
    arm!(asm.ops; adr x0, >start);
    for _ in 0..waves {
        arm!(asm.ops; str x0, [XSP(WAVE), RESUME]; ldr X(WAVE), [XSP(WAVE), NEXT]);
    }
    arm!(asm.ops; start:);
}

/// Hands the thread to the next wave. By the time it returns, every wave has had a turn.
pub fn switch(asm: &mut Asm) {
    arm!(asm.ops
        ; adr x0, >after
        ; str x0, [XSP(WAVE), RESUME]
        ; ldr X(WAVE), [XSP(WAVE), NEXT]
        ; ldr x0, [XSP(WAVE), RESUME]
        ; br x0
        ; after:
    );
}

/// Waits until every wave has come here, however many barriers each went through.
pub fn join(asm: &mut Asm, waves: u32) {
    const ARRIVALS: u32 = offset_of!(Header, arrivals) as u32;
    const EXPECTED: u32 = offset_of!(WaveHeader, expected_arrivals) as u32;
    arm!(asm.ops
        ; ldr w0, [XSP(FRAME), ARRIVALS]
        ; add w0, w0, 1
        ; str w0, [XSP(FRAME), ARRIVALS]
        ; ldr w0, [XSP(WAVE), EXPECTED]
        ; add w0, w0, #waves
        ; str w0, [XSP(WAVE), EXPECTED]
        ; wait:
    );
    switch(asm);
    arm!(asm.ops
        ; ldr w0, [XSP(FRAME), ARRIVALS]
        ; ldr w1, [XSP(WAVE), EXPECTED]
        ; cmp w0, w1
        ; b.mi <wait
    );
}
