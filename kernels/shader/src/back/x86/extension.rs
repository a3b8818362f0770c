//! The two instruction sets. Code is written for AVX-512, and where AVX2 has the same instruction at half
//! the width, the assembler substitutes it.

use iced_x86::Code::{self, *};
use iced_x86::Register;

use super::registers::TEMP;
use crate::back::machine::ir::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Avx2,
    Avx512,
}

impl Extension {
    /// The number of 32-bit lanes in a vector.
    pub fn lanes(self) -> usize {
        if self == Self::Avx2 { 8 } else { 16 }
    }

    pub fn vector_bytes(self) -> usize {
        4 * self.lanes()
    }

    /// The vector registers that are not temporaries. AVX2 has only the first four of those.
    pub fn vector_registers(self) -> usize {
        if self == Self::Avx2 { 12 } else { 26 }
    }

    /// Where varying booleans live.
    pub fn booleans(self) -> Class {
        if self == Self::Avx2 { Class::Vector } else { Class::Mask }
    }

    pub fn has(self, code: Code) -> bool {
        self == Self::Avx512 || half_width(code).is_some()
    }
}

/// The register that is half as wide, down to 128 bits.
pub fn half_register(register: Register) -> Register {
    let family = [
        (Register::ZMM0, Register::YMM0),
        (Register::YMM0, Register::XMM0),
        (Register::XMM0, Register::XMM0),
    ];
    let Some((first, half)) = family.into_iter().find(|&(first, _)| (first..first + 32).contains(&register))
    else {
        return register;
    };
    let (number, first_temporary) = (register as u32 - first as u32, TEMP[0] as u32 - Register::ZMM0 as u32);
    half + number
        .checked_sub(first_temporary)
        .map_or(number, |index| Extension::Avx2.vector_registers() as u32 + index)
}

/// The AVX2 instruction that does the same to half as many lanes.
pub fn half_width(code: Code) -> Option<Code> {
    Some(match code {
        EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpaddd_ymm_ymm_ymmm256,
        EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpsubd_ymm_ymm_ymmm256,
        EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32 => VEX_Vpmulld_ymm_ymm_ymmm256,
        EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32 => VEX_Vpminud_ymm_ymm_ymmm256,
        EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32 => VEX_Vpmaxud_ymm_ymm_ymmm256,
        EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpminsd_ymm_ymm_ymmm256,
        EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpmaxsd_ymm_ymm_ymmm256,
        EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpsllvd_ymm_ymm_ymmm256,
        EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpsrlvd_ymm_ymm_ymmm256,
        EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpsravd_ymm_ymm_ymmm256,
        EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32 => VEX_Vpunpckldq_ymm_ymm_ymmm256,
        EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32 => VEX_Vpunpckhdq_ymm_ymm_ymmm256,
        EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpermd_ymm_ymm_ymmm256,
        EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpaddq_ymm_ymm_ymmm256,
        EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpsubq_ymm_ymm_ymmm256,
        EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpmuludq_ymm_ymm_ymmm256,
        EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpsllvq_ymm_ymm_ymmm256,
        EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpsrlvq_ymm_ymm_ymmm256,
        EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32 | EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpand_ymm_ymm_ymmm256,
        EVEX_Vpord_zmm_k1z_zmm_zmmm512b32 | EVEX_Vporq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpor_ymm_ymm_ymmm256,
        EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32 | EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64 => VEX_Vpxor_ymm_ymm_ymmm256,
        EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vaddps_ymm_ymm_ymmm256,
        EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vsubps_ymm_ymm_ymmm256,
        EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vmulps_ymm_ymm_ymmm256,
        EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vdivps_ymm_ymm_ymmm256,
        EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfmadd231ps_ymm_ymm_ymmm256,
        EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfmadd213ps_ymm_ymm_ymmm256,
        EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfnmadd231ps_ymm_ymm_ymmm256,
        EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfnmadd213ps_ymm_ymm_ymmm256,
        EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfmsub231ps_ymm_ymm_ymmm256,
        EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfmsub213ps_ymm_ymm_ymmm256,
        EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfnmsub231ps_ymm_ymm_ymmm256,
        EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er => VEX_Vfnmsub213ps_ymm_ymm_ymmm256,
        EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae => VEX_Vminps_ymm_ymm_ymmm256,
        EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae => VEX_Vmaxps_ymm_ymm_ymmm256,
        EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er => VEX_Vsqrtps_ymm_ymmm256,
        EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae => VEX_Vroundps_ymm_ymmm256_imm8,
        EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae => VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
        EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vaddpd_ymm_ymm_ymmm256,
        EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vsubpd_ymm_ymm_ymmm256,
        EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vmulpd_ymm_ymm_ymmm256,
        EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vdivpd_ymm_ymm_ymmm256,
        EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfmadd231pd_ymm_ymm_ymmm256,
        EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfmadd213pd_ymm_ymm_ymmm256,
        EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfnmadd231pd_ymm_ymm_ymmm256,
        EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfnmadd213pd_ymm_ymm_ymmm256,
        EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfmsub231pd_ymm_ymm_ymmm256,
        EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfmsub213pd_ymm_ymm_ymmm256,
        EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfnmsub231pd_ymm_ymm_ymmm256,
        EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er => VEX_Vfnmsub213pd_ymm_ymm_ymmm256,
        EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae => VEX_Vminpd_ymm_ymm_ymmm256,
        EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae => VEX_Vmaxpd_ymm_ymm_ymmm256,
        EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er => VEX_Vsqrtpd_ymm_ymmm256,
        EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae => VEX_Vroundpd_ymm_ymmm256_imm8,
        EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae => VEX_Vcmppd_ymm_ymm_ymmm256_imm8,
        EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8 => VEX_Vpslld_ymm_ymm_imm8,
        EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8 => VEX_Vpsrld_ymm_ymm_imm8,
        EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8 => VEX_Vpsrad_ymm_ymm_imm8,
        EVEX_Vpcmpeqd_kr_k1_zmm_zmmm512b32 => VEX_Vpcmpeqd_ymm_ymm_ymmm256,
        EVEX_Vpcmpgtd_kr_k1_zmm_zmmm512b32 => VEX_Vpcmpgtd_ymm_ymm_ymmm256,
        EVEX_Vpbroadcastd_zmm_k1z_xmmm32 => VEX_Vpbroadcastd_ymm_xmmm32,
        EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8 => VEX_Vpsllq_ymm_ymm_imm8,
        EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8 => VEX_Vpsrlq_ymm_ymm_imm8,
        EVEX_Vpcmpeqq_kr_k1_zmm_zmmm512b64 => VEX_Vpcmpeqq_ymm_ymm_ymmm256,
        EVEX_Vpcmpgtq_kr_k1_zmm_zmmm512b64 => VEX_Vpcmpgtq_ymm_ymm_ymmm256,
        EVEX_Vpbroadcastq_zmm_k1z_xmmm64 => VEX_Vpbroadcastq_ymm_xmmm64,
        EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32 => VEX_Vpandn_ymm_ymm_ymmm256,
        EVEX_Vpshufb_zmm_k1z_zmm_zmmm512 => VEX_Vpshufb_ymm_ymm_ymmm256,
        EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8 => VEX_Vpshufd_ymm_ymmm256_imm8,
        EVEX_Vpaddb_zmm_k1z_zmm_zmmm512 => VEX_Vpaddb_ymm_ymm_ymmm256,
        EVEX_Vpackusdw_zmm_k1z_zmm_zmmm512b32 => VEX_Vpackusdw_ymm_ymm_ymmm256,
        EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8 => VEX_Vshufps_ymm_ymm_ymmm256_imm8,
        EVEX_Vpermq_zmm_k1z_zmmm512b64_imm8 => VEX_Vpermq_ymm_ymmm256_imm8,
        EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er => VEX_Vcvtdq2ps_ymm_ymmm256,
        EVEX_Vcvtps2dq_zmm_k1z_zmmm512b32_er => VEX_Vcvtps2dq_ymm_ymmm256,
        EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae => VEX_Vcvttps2dq_ymm_ymmm256,
        EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er => VEX_Vcvtpd2ps_xmm_ymmm256,
        EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae => VEX_Vcvtps2pd_ymm_xmmm128,
        EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae => VEX_Vcvtph2ps_ymm_xmmm128,
        EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae => VEX_Vcvtps2ph_xmmm128_ymm_imm8,
        EVEX_Vpmovzxdq_zmm_k1z_ymmm256 => VEX_Vpmovzxdq_ymm_xmmm128,
        EVEX_Vpmovsxdq_zmm_k1z_ymmm256 => VEX_Vpmovsxdq_ymm_xmmm128,
        EVEX_Vpmovzxwd_zmm_k1z_ymmm256 => VEX_Vpmovzxwd_ymm_xmmm128,
        EVEX_Vpmovzxbd_zmm_k1z_xmmm128 => VEX_Vpmovzxbd_ymm_xmmm64,
        EVEX_Vextracti32x8_ymmm256_k1z_zmm_imm8 => VEX_Vextracti128_xmmm128_ymm_imm8,
        EVEX_Vinserti32x8_zmm_k1z_zmm_ymmm256_imm8 => VEX_Vinserti128_ymm_ymm_xmmm128_imm8,
        EVEX_Vmovdqa32_zmm_k1z_zmmm512 => VEX_Vmovdqa_ymm_ymmm256,
        EVEX_Vmovdqa32_zmmm512_k1z_zmm => VEX_Vmovdqa_ymmm256_ymm,
        EVEX_Vmovdqu32_zmm_k1z_zmmm512 => VEX_Vmovdqu_ymm_ymmm256,
        EVEX_Vmovdqu32_zmmm512_k1z_zmm => VEX_Vmovdqu_ymmm256_ymm,
        EVEX_Vmovd_rm32_xmm => VEX_Vmovd_rm32_xmm,
        EVEX_Vmovq_rm64_xmm => VEX_Vmovq_rm64_xmm,
        EVEX_Vmovd_xmm_rm32 => VEX_Vmovd_xmm_rm32,
        EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er => VEX_Vaddss_xmm_xmm_xmmm32,
        _ => return None,
    })
}
