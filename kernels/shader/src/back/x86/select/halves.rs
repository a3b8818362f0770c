//! Conversions of 16-bit floats.
//!
//! The IR holds a half in 32 bits, but the instructions take and give them packed. So whatever makes a half notes where
//! its bits came from, and a conversion starts from there. The unpacked form is then mostly dead code.

use iced_x86::Code::*;

use super::permute;
use super::selector::Selector;
use crate::back::machine::ir::Operand::{Fixed, Use};
use crate::back::machine::ir::VReg;
use crate::back::machine::ir::View::Whole;
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::extension::Extension;
use crate::ir::{Alu, Op, Value};

/// Where a slice of 16-bit numbers is.
#[derive(Clone, Copy)]
pub enum Halves {
    /// In the lower half of a vector.
    Packed(VReg),
    /// In the lower or the upper half of each word.
    Low(VReg),
    High(VReg),
}

fn find(s: &mut Selector, value: Value, index: usize) -> Halves {
    let index = index % s.part_count(value);
    if let Some(&halves) = s.halves.get(&(value, index)) {
        return halves;
    }
    let inst = &s.function[value];
    match (inst.op, inst.args.get(1).and_then(|&operand| s.bits(operand))) {
        (Op::Alu(Alu::Shr), Some(16)) => Halves::High(s.part(inst.args[0], index)),
        (Op::Alu(Alu::And), Some(0xffff)) => Halves::Low(s.part(inst.args[0], index)),
        _ => Halves::Low(s.part(value, index)),
    }
}

/// Part `index` of the word whose two halves `value` joins, as `pack32` does, if that word was loaded whole.
pub fn rejoined(s: &Selector, value: Value, index: usize) -> Option<VReg> {
    let inst = &s.function[value];
    let (Op::Alu(Alu::Or), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(low, shifted)| {
        let shift = Some(&s.function[shifted]).filter(|shift| shift.op == Op::Alu(Alu::Shl))?;
        match (s.halves.get(&(low, index))?, s.halves.get(&(shift.args[0], index))?, s.bits(shift.args[1])?) {
            (&Halves::Low(word), &Halves::High(same), 16) if word == same => Some(word),
            _ => None,
        }
    })
}

/// Part `index` of the singles that equal `value`.
pub fn from_half(s: &mut Selector, value: Value, index: usize) -> VReg {
    let packed = match (find(s, value, index), s.extension) {
        (Halves::Packed(packed), _) => packed,
        (halves @ (Halves::Low(words) | Halves::High(words)), Extension::Avx2) => {
            let first = if let Halves::High(_) = halves { 0x0706_0302 } else { 0x0504_0100 };
            let indices = s.words(|lane| first + 0x0808_0808 * (lane as u32 % 2));
            let pairs = s.apply(VEX_Vpshufb_ymm_ymm_ymmm256, words, indices);
            s.apply_immediate(VEX_Vpermq_ymm_ymmm256_imm8, pairs, 0b1000)
        }
        (Halves::Low(words), _) => permute::halve(s, EVEX_Vpmovdw_ymmm256_k1z_zmm, &[Use(words, Whole)]),
        (Halves::High(words), _) => {
            let indices = s.words(|pair| 0x0003_0001 + 0x0004_0004 * pair as u32);
            s.apply(EVEX_Vpermw_zmm_k1z_zmm_zmmm512, indices, words)
        }
    };
    permute::widen(s, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae, packed, false)
}

/// Part `index` of `value`, which rounds these `singles`.
pub fn to_half(s: &mut Selector, value: Value, singles: VReg, index: usize) -> VReg {
    let operands = [Use(singles, Whole), Fixed(Imm8(0))];
    let packed = permute::halve(s, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae, &operands);
    s.halves.insert((value, index), Halves::Packed(packed));
    permute::widen(s, EVEX_Vpmovzxwd_zmm_k1z_ymmm256, packed, false)
}
