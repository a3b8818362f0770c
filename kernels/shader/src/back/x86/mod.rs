//! The back end for x86-64 with AVX2 or AVX-512, and the System V calling convention.

mod asm;
mod emit;
mod extension;
mod opcodes;
mod operation;
mod pattern;
mod registers;
mod select;

use std::fmt;

use iced_x86::{Decoder, DecoderOptions, FastFormatter};
use softtensor_tensor::{Isa, os};

use self::extension::Extension;
use self::operation::{MachineFunction, Operation};
use crate::analysis::Analyzed;
use crate::back::machine::Target;
use crate::back::machine::allocate::{Allocation, RegisterFile};
use crate::back::machine::frame::FrameLayout;
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub struct X86 {
    isa: Isa,
    extension: Extension,
}

// SAFETY: all memory is reached through `emit::address`, which makes the comparisons. The extension is the CPU's.
unsafe impl Target for X86 {
    type Operation = Operation;

    fn new(isa: Isa) -> Option<Self> {
        let avx512 = isa.level().as_avx512().map(|_| Extension::Avx512);
        let extension = avx512.or(isa.level().as_avx2().map(|_| Extension::Avx2))?;
        Some(Self { isa, extension })
    }

    fn register_file(&self) -> RegisterFile {
        registers::file(self.extension)
    }

    fn select(
        &self,
        function: &Analyzed,
        footprint: &Footprint,
        layout: &mut FrameLayout,
    ) -> (MachineFunction, Vec<Kernel>) {
        select::select(function, footprint, self, layout)
    }

    fn emit(
        &self,
        function: &MachineFunction,
        allocation: &Allocation,
        waves: u32,
        layout: &mut FrameLayout,
    ) -> Option<Vec<u8>> {
        emit::emit(asm::Asm::new(self.extension, layout), function, allocation, waves)
    }

    fn disassemble(code: &[u8], f: &mut fmt::Formatter) -> fmt::Result {
        // The first of these build tables for the process, which a forked child must not inherit half built.
        let (decoder, mut formatter) =
            os::without_fork(|| (Decoder::new(64, code, DecoderOptions::NONE), FastFormatter::new()));
        formatter.options_mut().set_space_after_operand_separator(true);
        formatter.options_mut().set_use_hex_prefix(true);
        for instruction in decoder {
            let mut text = String::new();
            formatter.format(&instruction, &mut text);
            writeln!(f, "{:6X}  {text}", instruction.ip())?;
        }
        Ok(())
    }
}
