//! The instructions that compute, each for numbers of 32 and of 64 bits.
//!
//! The result comes first. One that is several machine instructions writes it last. A form for 64 bits follows a `/`.

use dynasmrt::DynasmApi;

use super::asm::{Assembler, arm};

/// Some instructions exist for 32 bits only.
macro_rules! by_width {
    ($ops:ident, $is_wide:ident, { $($narrow:tt)* } { $($wide:tt)* }) => {
        if $is_wide { arm!($ops; $($wide)*) } else { arm!($ops; $($narrow)*) }
    };
    ($ops:ident, $is_wide:ident, { $($narrow:tt)* }) => {{
        assert!(!$is_wide);
        arm!($ops; $($narrow)*)
    }};
}

macro_rules! opcodes {
    (
        lanes { $($binary:ident $binary_name:ident),* $(,)? }
        lane { $($unary:ident $unary_name:ident),* $(,)? }
        lanes_by_immediate { $($shift:ident $shift_name:ident),* $(,)? }
        bits { $($logic:ident $logic_name:ident),* $(,)? }
        scalars { $($scalar:ident $scalar_name:ident),* $(,)? }
        scalar_comparisons { $($comparison:ident $condition:ident),* $(,)? }
        $($(#[$doc:meta])* $other:ident($($operand:ident),*) { $($narrow:tt)* } $(/ { $($wide:tt)* })?)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            $($binary,)* $($unary,)* $($shift,)* $($logic,)* $($scalar,)* $($comparison,)* $($(#[$doc])* $other,)*
        }

        impl Opcode {
            /// `args` are the numbers of registers, and immediates.
            pub fn encode(self, ops: &mut Assembler, is_wide: bool, args: &[u8]) {
                use Opcode::*;
                match (self, is_wide, args) {
                    $(
                        ($binary, false, &[d, a, b]) => arm!(ops; $binary_name V(d).S4, V(a).S4, V(b).S4),
                        ($binary, true, &[d, a, b]) => arm!(ops; $binary_name V(d).D2, V(a).D2, V(b).D2),
                    )*
                    $(
                        ($unary, false, &[d, a]) => arm!(ops; $unary_name V(d).S4, V(a).S4),
                        ($unary, true, &[d, a]) => arm!(ops; $unary_name V(d).D2, V(a).D2),
                    )*
                    $(
                        ($shift, false, &[d, a, n]) => arm!(ops; $shift_name V(d).S4, V(a).S4, u32::from(n)),
                        ($shift, true, &[d, a, n]) => arm!(ops; $shift_name V(d).D2, V(a).D2, u32::from(n)),
                    )*
                    $(($logic, _, &[d, a, b]) => arm!(ops; $logic_name V(d).B16, V(a).B16, V(b).B16),)*
                    $(
                        ($scalar, false, &[d, a, b]) => arm!(ops; $scalar_name W(d), W(a), W(b)),
                        ($scalar, true, &[d, a, b]) => arm!(ops; $scalar_name X(d), X(a), X(b)),
                    )*
                    $(
                        ($comparison, false, &[d, a, b]) => arm!(ops; cmp W(a), W(b); csetm W(d), $condition),
                        ($comparison, true, &[d, a, b]) => arm!(ops; cmp X(a), X(b); csetm W(d), $condition),
                    )*
                    $(($other, _, &[$($operand),*]) => by_width!(ops, is_wide, { $($narrow)* } $({ $($wide)* })?),)*
                    _ => unreachable!("{self:?} does not take {} operands", args.len()),
                }
            }
        }
    };
}

opcodes! {
    lanes {
        Add add, Sub sub, Ushl ushl, Sshl sshl, Zip1 zip1, Zip2 zip2, Uzp1 uzp1, Uzp2 uzp2,
        Cmeq cmeq, Cmtst cmtst, Cmhi cmhi, Cmhs cmhs, Cmgt cmgt, Cmge cmge,
        Fadd fadd, Fsub fsub, Fmul fmul, Fdiv fdiv, Fmla fmla, Fmls fmls,
        Fmin fmin, Fmax fmax, Fminnm fminnm, Fmaxnm fmaxnm, Fcmeq fcmeq, Fcmgt fcmgt, Fcmge fcmge, Facgt facgt,
    }
    lane {
        Neg neg, Fsqrt fsqrt, Frintm frintm, Frintp frintp, Frintz frintz, Frintn frintn,
        Scvtf scvtf, Ucvtf ucvtf, Fcvtzs fcvtzs, Fcvtzu fcvtzu,
    }
    lanes_by_immediate { Shl shl, Ushr ushr, Sshr sshr }
    bits { And and, Bic bic, Orr orr, Orn orn, Eor eor, Bsl bsl, Bit bit, Bif bif }
    scalars {
        ScalarAdd add, ScalarSub sub, ScalarMul mul, ScalarAnd and, ScalarOrr orr, ScalarEor eor,
        ScalarLsl lslv, ScalarLsr lsrv, ScalarAsr asrv,
    }
    scalar_comparisons { SetEq eq, SetNe ne, SetLo lo, SetLs ls, SetLt lt, SetLe le }

    Mul(d, a, b) { mul V(d).S4, V(a).S4, V(b).S4 }
    Umin(d, a, b) { umin V(d).S4, V(a).S4, V(b).S4 }
    Umax(d, a, b) { umax V(d).S4, V(a).S4, V(b).S4 }
    Smin(d, a, b) { smin V(d).S4, V(a).S4, V(b).S4 }
    Smax(d, a, b) { smax V(d).S4, V(a).S4, V(b).S4 }
    Clz(d, a) { clz V(d).S4, V(a).S4 }
    Not(d, a) { not V(d).B16, V(a).B16 }
    MultiplyHigh(d, a, b) {
        umull v28.D2, V(a).S2, V(b).S2; umull2 v29.D2, V(a).S4, V(b).S4; uzp2 V(d).S4, v28.S4, v29.S4
    }
    CountOnes(d, a) {
        cnt v28.B16, V(a).B16; uaddlp v28.H8, v28.B16; uaddlp V(d).S4, v28.H8
    } / {
        cnt v28.B16, V(a).B16; uaddlp v28.H8, v28.B16; uaddlp v28.S4, v28.H8; uaddlp V(d).D2, v28.S4
    }

    SignExtendLow(d, a) { sxtl V(d).D2, V(a).S2 }
    SignExtendHigh(d, a) { sxtl2 V(d).D2, V(a).S4 }
    DoublesOfLow(d, a) { fcvtl V(d).D2, V(a).S2 }
    DoublesOfHigh(d, a) { fcvtl2 V(d).D2, V(a).S4 }
    Singles(d, low, high) { fcvtn v28.S2, V(low).D2; fcvtn2 v28.S4, V(high).D2; mov V(d).B16, v28.B16 }
    /// These six go between a word in each lane and the four halves or bytes at the start of a vector.
    FromHalfFloats(d, a) { fcvtl V(d).S4, V(a).H4 }
    /// `fcvtn V(d).H4, V(a).S4`, a form that dynasm lacks.
    ToHalfFloats(d, a) { .u32 0x0e21_6800 | u32::from(a) << 5 | u32::from(d) }
    FromHalves(d, a) { uxtl V(d).S4, V(a).H4 }
    ToHalves(d, a) { xtn V(d).H4, V(a).S4 }
    FromBytes(d, a) { uxtl v28.H8, V(a).B8; uxtl V(d).S4, v28.H4 }
    ToBytes(d, a) { xtn v28.H4, V(a).S4; xtn V(d).B8, v28.H8 }

    /// Drops so many bytes from the start of a vector.
    Skip(d, a, bytes) { ext V(d).B16, V(a).B16, V(a).B16, u32::from(bytes) }
    Tbl(d, table, indices) { tbl V(d).B16, {V(table).B16 * 1}, V(indices).B16 }
    Tbx(d, table, indices) { tbx V(d).B16, {V(table).B16 * 1}, V(indices).B16 }
    /// The instruction takes only a table in consecutive registers.
    TblOfFour(d, first, second, third, fourth, indices) {
        mov v28.B16, V(first).B16; mov v29.B16, V(second).B16; mov v30.B16, V(third).B16; mov v31.B16, V(fourth).B16;
        tbl V(d).B16, {v28.B16 * 4}, V(indices).B16
    }

    Splat(d, a) { dup V(d).S4, W(a) } / { dup V(d).D2, X(a) }
    Extract(d, a, lane) { mov W(d), V(a).S[u32::from(lane)] } / { mov X(d), V(a).D[u32::from(lane)] }
    Insert(d, a, lane) { mov V(d).S[u32::from(lane)], W(a) } / { mov V(d).D[u32::from(lane)], X(a) }
    SumOfLanes(d, a) { addv s28, V(a).S4; fmov W(d), s28 }
    LargestLane(d, a) { umaxv s28, V(a).S4; fmov W(d), s28 }
    SmallestLane(d, a) { uminv s28, V(a).S4; fmov W(d), s28 }

    /// Sets the flags for a branch.
    Test(a) { cmp W(a), wzr }
    ScalarSelect(d, condition, yes, no) {
        cmp W(condition), wzr; csel W(d), W(yes), W(no), ne
    } / {
        cmp W(condition), wzr; csel X(d), X(yes), X(no), ne
    }
    ScalarClz(d, a) { clz W(d), W(a) } / { clz X(d), X(a) }
    ScalarMultiplyHigh(d, a, b) { umull x17, W(a), W(b); lsr X(d), x17, 32 } / { umulh X(d), X(a), X(b) }
    /// A divisor of zero gives all ones.
    ScalarDivide(d, a, b) {
        udiv w17, W(a), W(b); cmp W(b), wzr; csinv W(d), w17, wzr, ne
    } / {
        udiv x17, X(a), X(b); cmp X(b), xzr; csinv X(d), x17, xzr, ne
    }
    ScalarLowWord(d, a) { mov W(d), W(a) }
    ScalarSignExtend(d, a) { sxtw X(d), W(a) }
    /// A pointer plus the low 32 bits of a register.
    Advance(d, pointer, offset) { add XSP(d), XSP(pointer), W(offset), UXTW }
}
