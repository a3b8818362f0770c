//! The back end for aarch64 with NEON, and the AAPCS64 calling convention.

// `dynasm!` converts each register number, whatever its type.
#![allow(clippy::useless_conversion)]

mod asm;
mod emit;
mod opcodes;
mod operation;
mod registers;
mod select;

use std::fmt;

use dynasmrt::cache_control;
use softtensor_tensor::Isa;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use self::asm::{Asm, Reach};
use self::operation::{MachineFunction, Operation};
use crate::analysis::Analyzed;
use crate::back::machine::Target;
use crate::back::machine::allocate::{Allocation, RegisterFile};
use crate::back::machine::frame::FrameLayout;
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub struct Aarch64 {
    /// For the kernels that the code calls.
    pub(super) isa: Isa,
}

// SAFETY: `select::address` gives every pointer into a region, together with its comparison or its proof. Every aarch64
// processor has the instructions.
unsafe impl Target for Aarch64 {
    type Operation = Operation;

    fn new(isa: Isa) -> Option<Self> {
        cfg!(target_arch = "aarch64").then_some(Self { isa })
    }

    fn register_file(&self) -> RegisterFile {
        registers::FILE
    }

    fn select(
        &self,
        function: &Analyzed,
        footprint: &Footprint,
        layout: &mut FrameLayout,
    ) -> (MachineFunction, Vec<Kernel>) {
        select::select(function, footprint, self.isa, layout)
    }

    fn emit(
        &self,
        function: &MachineFunction,
        allocation: &Allocation,
        waves: u32,
        layout: &mut FrameLayout,
    ) -> Option<Vec<u8>> {
        [Reach::Near, Reach::Far]
            .into_iter()
            .find_map(|reach| emit::emit(Asm::new(reach, layout), function, allocation, waves))
    }

    fn publish(code: &[u8]) {
        cache_control::synchronize_icache(code);
    }

    fn prepare_thread(code: &[u8]) {
        cache_control::prepare_for_execution(code);
    }

    fn disassemble(code: &[u8], f: &mut fmt::Formatter) -> fmt::Result {
        for (offset, word) in (0..).step_by(4).zip(code.chunks(4)) {
            match InstDecoder::default().decode(&mut U8Reader::new(word)) {
                Ok(instruction) => writeln!(f, "{offset:6X}  {instruction}")?,
                Err(error) => writeln!(f, "{offset:6X}  {word:02x?}: {error}")?,
            }
        }
        Ok(())
    }
}
