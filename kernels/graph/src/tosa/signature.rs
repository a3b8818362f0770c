//! The operands and the type combinations of each operator.

use softtensor_spirv::spv::Tosa0010001Op::{self, *};
use softtensor_tensor::Element::{self, *};

/// How many attributes come before the inputs.
pub(super) fn attributes(kind: Tosa0010001Op) -> usize {
    match kind {
        CONV2D | CONV3D | DEPTHWISE_CONV2D | RESCALE => 5,
        AVG_POOL2D | MAX_POOL2D | TRANSPOSE_CONV2D => 4,
        CLAMP => 3,
        ARGMAX | FFT2D | REDUCE_MAX | REDUCE_MIN => 2,
        RFFT2D
        | ARITHMETIC_RIGHT_SHIFT
        | MAXIMUM
        | MINIMUM
        | REDUCE_ALL
        | REDUCE_ANY
        | REDUCE_PRODUCT
        | REDUCE_SUM
        | CONCAT
        | REVERSE
        | TRANSPOSE
        | RESIZE => 1,
        _ => 0,
    }
}

/// How many inputs there are. CONCAT takes any number.
pub(super) fn inputs(kind: Tosa0010001Op) -> Option<usize> {
    Some(match kind {
        CONCAT => return None,
        CONV2D | CONV3D | DEPTHWISE_CONV2D | TRANSPOSE_CONV2D | RESCALE => 5,
        MATMUL | RESIZE => 4,
        AVG_POOL2D | MUL | NEGATE | SELECT | PAD | SLICE | SCATTER => 3,
        FFT2D
        | ADD
        | SUB
        | ARITHMETIC_RIGHT_SHIFT
        | BITWISE_AND
        | BITWISE_OR
        | BITWISE_XOR
        | INTDIV
        | LOGICAL_AND
        | LOGICAL_OR
        | LOGICAL_XOR
        | LOGICAL_LEFT_SHIFT
        | LOGICAL_RIGHT_SHIFT
        | MAXIMUM
        | MINIMUM
        | POW
        | TABLE
        | EQUAL
        | GREATER
        | GREATER_EQUAL
        | RESHAPE
        | TILE
        | GATHER => 2,
        _ => 1,
    })
}

/// Whether the profiles and extensions let the operator take `input`, as its first input, to `output`.
pub(super) fn allows(kind: Tosa0010001Op, input: Element, output: Element) -> bool {
    let is_float = |element| matches!(element, F16 | Bf16 | F32);
    let is_integer = |element| matches!(element, I8 | I16 | I32);
    let is_fp8 = |element| matches!(element, F8E4M3 | F8E5M2);
    let (same, float, integer, fp8) = (input == output, is_float(input), is_integer(input), is_fp8(input));
    let sums = matches!((input, output), (I8, I32) | (I16, I64) | (F8E4M3 | F8E5M2, F16));
    match kind {
        ARGMAX => output == I32 && (float || fp8 || matches!(input, I8 | I16)),
        AVG_POOL2D | MAX_POOL2D => same && (float || fp8 || matches!(input, I8 | I16)),
        CONV2D | CONV3D | DEPTHWISE_CONV2D | TRANSPOSE_CONV2D => sums || same && float,
        MATMUL => sums || float && output == F32 || same && input == F16,
        FFT2D | RFFT2D => same && input == F32,
        CLAMP => same && (float || matches!(input, I8 | I16)),
        ERF | SIGMOID | TANH | POW | CEIL | COS | EXP | FLOOR | LOG | RECIPROCAL | RSQRT | SIN
        | REDUCE_PRODUCT => same && float,
        ADD | SUB | MAXIMUM | MINIMUM | ABS | REDUCE_SUM => same && (float || input == I32),
        ARITHMETIC_RIGHT_SHIFT
        | BITWISE_AND
        | BITWISE_OR
        | BITWISE_XOR
        | BITWISE_NOT
        | LOGICAL_LEFT_SHIFT
        | LOGICAL_RIGHT_SHIFT => same && integer,
        INTDIV | CLZ => same && input == I32,
        LOGICAL_AND | LOGICAL_OR | LOGICAL_XOR | LOGICAL_NOT | REDUCE_ALL | REDUCE_ANY => {
            same && input == Bool
        }
        MUL => same && float || integer && output == I32,
        TABLE => matches!((input, output), (I8, I8) | (I16, I32)),
        NEGATE | REDUCE_MAX | REDUCE_MIN => same && (float || integer),
        SELECT => input == Bool && (output == Bool || is_float(output) || is_integer(output)),
        EQUAL | GREATER | GREATER_EQUAL => output == Bool && (float || input == I32),
        CONCAT | PAD | RESHAPE | REVERSE | SLICE | TILE | TRANSPOSE | GATHER | SCATTER => {
            same && input != I64
        }
        RESIZE => same && float || matches!((input, output), (I8, I8 | I32) | (I16, I16 | I64)),
        CAST => match input {
            Bool => output == Bool || is_integer(output),
            _ if integer => output == Bool || is_integer(output) || is_float(output),
            _ => {
                float && is_integer(output) || input.is_float() && is_float(output) || float && is_fp8(output)
            }
        },
        RESCALE => (integer || input == I64) && is_integer(output),
    }
}

/// Whether `acc_type` may accompany this input.
pub(super) fn allows_accumulator(kind: Tosa0010001Op, input: Element, acc_type: i32) -> bool {
    match (acc_type, input) {
        (1, I8) | (2, F16 | F8E4M3 | F8E5M2) | (3, F16 | Bf16 | F32) => true,
        (_, I16) => acc_type == if kind == AVG_POOL2D { 1 } else { 4 },
        _ => false,
    }
}
