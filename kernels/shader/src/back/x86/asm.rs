//! The assembler: iced's encoder, with labels and a separate section for code that seldom runs.

use std::fmt;

use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use softtensor_tensor::os;

use super::extension::{Extension, half_register, half_width};
use super::registers::{SCRATCH_BASE, low_quarter};
use crate::back::machine::frame::FrameLayout;
use crate::ir::Atomic;

/// An operand of a machine instruction.
#[derive(Clone, Copy)]
pub enum Arg {
    Reg(Register),
    Mem(Mem),
    Imm8(u8),
    Imm16(u16),
    Imm32(u32),
    /// Sign-extended to 64 bits.
    Imm32To64(i32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mem {
    pub base: Register,
    pub index: Register,
    pub scale: u8,
    pub displacement: i32,
}

impl Arg {
    /// The register that an operand asked for.
    pub fn register(self) -> Register {
        let Self::Reg(register) = self else { unreachable!("the operand is in a register") };
        register
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Reg(Register::None) => f.write_str("_"),
            Self::Reg(register) => write!(f, "{register:?}"),
            Self::Mem(memory) => write!(f, "[{:?} + {}]", memory.base, memory.displacement),
            Self::Imm8(value) => write!(f, "{value}"),
            Self::Imm16(value) => write!(f, "{value}"),
            Self::Imm32(value) => write!(f, "{value}"),
            Self::Imm32To64(value) => write!(f, "{value}"),
        }
    }
}

impl Mem {
    /// An offset in the scratch memory.
    pub fn scratch(offset: i32) -> Self {
        Self::at(SCRATCH_BASE, offset)
    }

    pub fn at(base: Register, displacement: i32) -> Self {
        Self { base, index: Register::None, scale: 1, displacement }
    }

    pub fn indexed(self, index: Register, scale: u8) -> Self {
        Self { index, scale, ..self }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement.wrapping_add(bytes), ..self }
    }
}

impl From<Register> for Arg {
    fn from(register: Register) -> Self {
        Self::Reg(register)
    }
}

impl From<Mem> for Arg {
    fn from(memory: Mem) -> Self {
        Self::Mem(memory)
    }
}

/// Which lanes an instruction writes, and what becomes of the others.
#[derive(Clone, Copy)]
pub enum Masking {
    None,
    Merge(Register),
    Zero(Register),
}

/// A condition on the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    Below,
    AboveOrEqual,
    BelowOrEqual,
    Above,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    /// The opposite condition, then the jump, the conditional move and the set instruction.
    fn table(self) -> (Self, Code, Code, Code) {
        use Code::*;
        match self {
            Self::Equal => (Self::NotEqual, Je_rel32_64, Cmove_r64_rm64, Sete_rm8),
            Self::NotEqual => (Self::Equal, Jne_rel32_64, Cmovne_r64_rm64, Setne_rm8),
            Self::Below => (Self::AboveOrEqual, Jb_rel32_64, Cmovb_r64_rm64, Setb_rm8),
            Self::AboveOrEqual => (Self::Below, Jae_rel32_64, Cmovae_r64_rm64, Setae_rm8),
            Self::BelowOrEqual => (Self::Above, Jbe_rel32_64, Cmovbe_r64_rm64, Setbe_rm8),
            Self::Above => (Self::BelowOrEqual, Ja_rel32_64, Cmova_r64_rm64, Seta_rm8),
            Self::Less => (Self::GreaterOrEqual, Jl_rel32_64, Cmovl_r64_rm64, Setl_rm8),
            Self::GreaterOrEqual => (Self::Less, Jge_rel32_64, Cmovge_r64_rm64, Setge_rm8),
            Self::LessOrEqual => (Self::Greater, Jle_rel32_64, Cmovle_r64_rm64, Setle_rm8),
            Self::Greater => (Self::LessOrEqual, Jg_rel32_64, Cmovg_r64_rm64, Setg_rm8),
        }
    }

    pub fn opposite(self) -> Self {
        self.table().0
    }

    pub fn conditional_move(self) -> Code {
        self.table().2
    }

    pub fn set(self) -> Code {
        self.table().3
    }
}

/// Code that is emitted once, after the function, if anything calls it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Load { bytes: u32 },
    Store { bytes: u32 },
    Atomic { op: Atomic, is_locked: bool },
    Clip,
    Poll,
}

#[derive(Clone, Copy)]
pub struct Label(usize);

/// A section and an offset in it.
type Position = (usize, usize);

pub struct Asm<'a> {
    pub extension: Extension,
    pub layout: &'a mut FrameLayout,
    /// The usual path, and the rest.
    sections: [(Encoder, usize); 2],
    current: usize,
    labels: Vec<Option<Position>>,
    /// The ends of the instructions whose last four bytes are the distance to a label.
    references: Vec<(Position, Label)>,
    routines: Vec<(Routine, Label)>,
}

/// Emits `Code::$code` with operands that convert to [`Arg`].
macro_rules! emit {
    ($asm:expr, $code:ident $(, $arg:expr)* $(; $masking:expr)?) => {
        $asm.emit(
            iced_x86::Code::$code,
            &[$($crate::back::x86::asm::Arg::from($arg)),*],
            [$($masking,)? $crate::back::x86::asm::Masking::None][0],
        )
    };
}
pub(super) use emit;

impl<'a> Asm<'a> {
    pub fn new(extension: Extension, layout: &'a mut FrameLayout) -> Self {
        Self {
            extension,
            layout,
            // The first encoder builds a table for the process, which a forked child must not inherit half built.
            sections: [(); 2].map(|()| (os::without_fork(|| Encoder::new(64)), 0)),
            current: 0,
            labels: Vec::new(),
            references: Vec::new(),
            routines: Vec::new(),
        }
    }

    pub fn emit(&mut self, code: Code, args: &[Arg], masking: Masking) {
        let is_avx2 = self.extension == Extension::Avx2;
        let into_vector = match code {
            Code::EVEX_Vpbroadcastd_zmm_k1z_r32 => {
                Some([Code::VEX_Vmovd_xmm_rm32, Code::VEX_Vpbroadcastd_ymm_xmmm32])
            }
            Code::EVEX_Vpbroadcastq_zmm_k1z_r64 => {
                Some([Code::VEX_Vmovq_xmm_rm64, Code::VEX_Vpbroadcastq_ymm_xmmm64])
            }
            _ => None,
        };
        // AVX2 broadcasts only from vector registers.
        if let (Some([transfer, broadcast]), &[Arg::Reg(vector), scalar], true) = (into_vector, args, is_avx2)
        {
            self.emit(transfer, &[low_quarter(vector).into(), scalar], masking);
            return self.emit(broadcast, &[vector.into(), low_quarter(vector).into()], masking);
        }
        let mut instruction =
            Instruction::with(if is_avx2 { half_width(code).unwrap_or(code) } else { code });
        for (index, &arg) in (0..).zip(args) {
            let kind = match arg {
                Arg::Reg(register) => {
                    instruction
                        .set_op_register(index, if is_avx2 { half_register(register) } else { register });
                    OpKind::Register
                }
                Arg::Mem(memory) => {
                    instruction.set_memory_base(memory.base);
                    instruction.set_memory_index(memory.index);
                    instruction.set_memory_index_scale(memory.scale.into());
                    instruction.set_memory_displacement64(i64::from(memory.displacement) as u64);
                    // The encoder widens a displacement that does not fit one byte.
                    instruction.set_memory_displ_size(1);
                    OpKind::Memory
                }
                Arg::Imm8(value) => {
                    instruction.set_immediate8(value);
                    OpKind::Immediate8
                }
                Arg::Imm16(value) => {
                    instruction.set_immediate16(value);
                    OpKind::Immediate16
                }
                Arg::Imm32(value) => {
                    instruction.set_immediate32(value);
                    OpKind::Immediate32
                }
                Arg::Imm32To64(value) => {
                    instruction.set_immediate32to64(value.into());
                    OpKind::Immediate32to64
                }
            };
            instruction.set_op_kind(index, kind);
        }
        if let Masking::Merge(mask) | Masking::Zero(mask) = masking {
            instruction.set_op_mask(mask);
            instruction.set_zeroing_masking(matches!(masking, Masking::Zero(_)));
        }
        self.encode(&instruction);
    }

    /// Makes the next instruction atomic.
    pub fn lock(&mut self) {
        const PREFIX: u8 = 0xf0;
        self.sections[self.current].0.write_u8(PREFIX);
        self.sections[self.current].1 += 1;
    }

    /// Copies RCX bytes from RSI to RDI.
    pub fn copy_bytes(&mut self) {
        self.encode(&Instruction::with_rep_movsb(64).expect("64 bits is an address size"));
    }

    fn encode(&mut self, instruction: &Instruction) {
        let (encoder, length) = &mut self.sections[self.current];
        *length += encoder
            .encode(instruction, 0)
            .unwrap_or_else(|error| panic!("{:?}: {error}", instruction.code()));
    }

    fn here(&self) -> Position {
        (self.current, self.sections[self.current].1)
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.here());
    }

    /// A label for this point.
    pub fn mark(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Pads to a multiple of 32 bytes with instructions that do nothing.
    pub fn align(&mut self) {
        while self.here().1.wrapping_neg() % 32 >= 8 {
            emit!(self, Nop_rm32, Mem::at(Register::RAX, 128).indexed(Register::RAX, 1));
        }
        while !self.here().1.is_multiple_of(32) {
            emit!(self, Nopd);
        }
    }

    fn branch(&mut self, code: Code, target: Label) {
        self.encode(&Instruction::with_branch(code, 0).expect("the code is a branch"));
        self.references.push((self.here(), target));
    }

    pub fn jump(&mut self, target: Label) {
        self.branch(Code::Jmp_rel32_64, target);
    }

    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        self.branch(condition.table().1, target);
    }

    pub fn address_of(&mut self, register: Register, target: Label) {
        emit!(self, Lea_r64_m, register, Mem::at(Register::RIP, 0));
        self.references.push((self.here(), target));
    }

    pub fn call(&mut self, routine: Routine) {
        let known = self.routines.iter().find(|known| known.0 == routine).map(|known| known.1);
        let label = known.unwrap_or_else(|| self.label());
        if known.is_none() {
            self.routines.push((routine, label));
        }
        self.branch(Code::Call_rel32_64, label);
    }

    /// Emits `body` out of line, starting at `label`.
    pub fn cold(&mut self, label: Label, body: impl FnOnce(&mut Self)) {
        self.current = 1;
        self.bind(label);
        body(self);
        self.current = 0;
    }

    /// Sixteen words in the pool of constants.
    pub fn words(&mut self, word: impl FnMut(usize) -> u32) -> Mem {
        Mem::scratch(self.layout.words(word))
    }

    /// Byte `offset` of the frame.
    pub fn frame(&self, offset: usize) -> Mem {
        Mem::scratch(self.layout.at(offset))
    }

    pub fn temporaries(&self) -> Mem {
        Mem::scratch(self.layout.temporaries())
    }

    /// Appends the routines that were called, and resolves the labels. `None` if the code is too large.
    pub fn finish(mut self, emit_routine: impl Fn(&mut Self, Routine)) -> Option<Vec<u8>> {
        let mut done = 0;
        while let Some(&(routine, label)) = self.routines.get(done) {
            self.align();
            self.bind(label);
            emit_routine(&mut self, routine);
            done += 1;
        }
        let starts = [0, self.sections[0].1];
        let mut code = self.sections[0].0.take_buffer();
        code.append(&mut self.sections[1].0.take_buffer());
        i32::try_from(code.len()).ok()?;
        let offset = |(section, offset): Position| starts[section] + offset;
        for &(end, label) in &self.references {
            let distance =
                offset(self.labels[label.0].expect("labels are bound")) as i32 - offset(end) as i32;
            code[offset(end) - 4..offset(end)].copy_from_slice(&distance.to_le_bytes());
        }
        Some(code)
    }
}
