use std::arch::asm;
use std::marker::PhantomData;

/// Holds this thread in IEEE 754's default mode (round to nearest, subnormals kept, no traps) until dropped.
///
/// Applications built with `-ffast-math` flush subnormals, and new threads inherit the mode of their parent.
pub struct DefaultFloatMode {
    saved: Control,
    same_thread: PhantomData<*const ()>,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        let saved = read_control();
        if saved & MODE_BITS != DEFAULT {
            write_control(DEFAULT);
        }
        Self { saved, same_thread: PhantomData }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        if self.saved & MODE_BITS != DEFAULT {
            write_control(self.saved);
        }
    }
}

use register::{Control, DEFAULT, MODE_BITS, read_control, write_control};

#[cfg(target_arch = "x86_64")]
mod register {
    use super::asm;

    pub type Control = u32;
    pub const DEFAULT: Control = 0x1f80;
    /// The low six bits of MXCSR are sticky exception flags.
    pub const MODE_BITS: Control = !0x3f;

    pub fn read_control() -> Control {
        let mut control = 0;
        // SAFETY: stores MXCSR into a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut control, options(nostack, preserves_flags)) };
        control
    }

    pub fn write_control(control: Control) {
        // SAFETY: loads either the mode that Rust assumes or the one that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const control, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use super::asm;

    pub type Control = u64;
    pub const DEFAULT: Control = 0;
    pub const MODE_BITS: Control = !0;

    pub fn read_control() -> Control {
        let control;
        // SAFETY: reads FPCR into a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) control, options(nostack, preserves_flags)) };
        control
    }

    pub fn write_control(control: Control) {
        // SAFETY: loads either the mode that Rust assumes or the one that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) control, options(nostack)) };
    }
}
