//! The AVX-512 and scalar instructions for the operations of the IR.

use iced_x86::Code::{self, *};

use super::asm::Condition;
use crate::ir::Alu;

/// Rounding modes of `vrndscale`, with exceptions suppressed.
const NEAREST: u8 = 8;
const DOWN: u8 = 9;
const UP: u8 = 10;
const TOWARD_ZERO: u8 = 11;
/// A predicate of the comparisons.
pub const AT_MOST: u8 = 2;
/// By whether the addend is negated, whether the product is, which operand is overwritten, and width.
pub const FUSED: [[[[Code; 2]; 2]; 2]; 2] = [
    [
        [
            [EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
        [
            [EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
    ],
    [
        [
            [EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
        [
            [EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
    ],
];

/// The instructions for 32 and for 64 bits of an operation on two vectors.
pub fn binary(alu: Alu) -> Option<[Code; 2]> {
    Some(match alu {
        Alu::Add => [EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
        Alu::Sub => [EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
        Alu::Mul => [EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64],
        Alu::And => [EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64],
        Alu::Or => [EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, EVEX_Vporq_zmm_k1z_zmm_zmmm512b64],
        Alu::Xor => [EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64],
        Alu::UMin => [EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64],
        Alu::UMax => [EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64],
        Alu::SMin => [EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64],
        Alu::SMax => [EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64],
        Alu::FAdd => [EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FSub => [EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FMul => [EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FDiv => [EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FMin => [EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
        Alu::FMax => [EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
        _ => return None,
    })
}

/// The same for one vector, with any immediate.
pub fn unary(alu: Alu) -> Option<([Code; 2], Option<u8>)> {
    let round = [EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae];
    Some(match alu {
        Alu::LeadingZeros => ([EVEX_Vplzcntd_zmm_k1z_zmmm512b32, EVEX_Vplzcntq_zmm_k1z_zmmm512b64], None),
        Alu::CountOnes => ([EVEX_Vpopcntd_zmm_k1z_zmmm512b32, EVEX_Vpopcntq_zmm_k1z_zmmm512b64], None),
        Alu::Sqrt => ([EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er], None),
        Alu::SToF => ([EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er], None),
        Alu::UToF => ([EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er], None),
        Alu::FToS => ([EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae], None),
        Alu::Floor => (round, Some(DOWN)),
        Alu::Ceil => (round, Some(UP)),
        Alu::Trunc => (round, Some(TOWARD_ZERO)),
        Alu::RoundEven => (round, Some(NEAREST)),
        _ => return None,
    })
}

/// The same for a comparison, with its predicate. Flipping bit 2 of a predicate negates it.
pub fn comparison(alu: Alu) -> Option<([Code; 2], u8)> {
    let unsigned = [EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8];
    let signed = [EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8];
    let float = [EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae];
    Some(match alu {
        Alu::Eq => (unsigned, 0),
        Alu::Ne => (unsigned, 4),
        Alu::ULt => (unsigned, 1),
        Alu::ULe => (unsigned, AT_MOST),
        Alu::SLt => (signed, 1),
        Alu::SLe => (signed, AT_MOST),
        Alu::FEq => (float, 0),
        Alu::FLt => (float, 1),
        Alu::FLe => (float, AT_MOST),
        _ => return None,
    })
}

/// When a comparison holds, or when a minimum or a maximum is its first operand.
pub fn condition(alu: Alu) -> Option<Condition> {
    Some(match alu {
        Alu::Eq => Condition::Equal,
        Alu::Ne => Condition::NotEqual,
        Alu::ULt | Alu::UMin => Condition::Below,
        Alu::ULe => Condition::BelowOrEqual,
        Alu::SLt | Alu::SMin => Condition::Less,
        Alu::SLe => Condition::LessOrEqual,
        Alu::UMax => Condition::Above,
        Alu::SMax => Condition::Greater,
        _ => return None,
    })
}

/// The forms of a two-address instruction: 32 and 64 bits with a register or memory, then with an immediate.
pub type Forms = [Code; 4];

pub const COMPARE: Forms = [Cmp_r32_rm32, Cmp_r64_rm64, Cmp_rm32_imm32, Cmp_rm64_imm32];
pub const TEST: Forms = [Test_rm32_r32, Test_rm64_r64, Test_rm32_imm32, Test_rm64_imm32];

pub fn two_address(alu: Alu) -> Option<Forms> {
    Some(match alu {
        Alu::Add => [Add_r32_rm32, Add_r64_rm64, Add_rm32_imm32, Add_rm64_imm32],
        Alu::Sub => [Sub_r32_rm32, Sub_r64_rm64, Sub_rm32_imm32, Sub_rm64_imm32],
        Alu::And => [And_r32_rm32, And_r64_rm64, And_rm32_imm32, And_rm64_imm32],
        Alu::Or => [Or_r32_rm32, Or_r64_rm64, Or_rm32_imm32, Or_rm64_imm32],
        Alu::Xor => [Xor_r32_rm32, Xor_r64_rm64, Xor_rm32_imm32, Xor_rm64_imm32],
        _ => return None,
    })
}
