//! The operands and the type combinations of each operator.

use softtensor_tensor::Element::{self, *};

use super::Opcode::{self, *};
use crate::Result;
use crate::error::{ensure, one_of};
use crate::sets::Signature;

const ELEMENTS: [Element; 10] = [Bool, I8, I16, I32, I64, F8E4M3, F8E5M2, F16, Bf16, F32];

macro_rules! signatures {
    ($(($attributes:literal, $inputs:expr, $results:literal): $($opcode:ident)*;)*) => {
        pub(super) fn of(opcode: Opcode) -> Signature {
            match opcode {$($(
                $opcode => Signature {
                    name: stringify!($opcode),
                    attributes: $attributes,
                    inputs: $inputs,
                    results: $results,
                },
            )*)*}
        }
    };
}

// How many attributes, inputs and results.
signatures! {
    (0, Some(1), 1): ABS BITWISE_NOT CAST CEIL CLZ COS ERF EXP FLOOR LOG LOGICAL_NOT RECIPROCAL RSQRT SIGMOID SIN TANH;
    (0, Some(2), 1): ADD BITWISE_AND BITWISE_OR BITWISE_XOR EQUAL GATHER GREATER GREATER_EQUAL INTDIV LOGICAL_AND
        LOGICAL_LEFT_SHIFT LOGICAL_OR LOGICAL_RIGHT_SHIFT LOGICAL_XOR POW RESHAPE SUB TABLE TILE;
    (0, Some(3), 1): MUL NEGATE PAD SCATTER SELECT SLICE;
    (0, Some(4), 1): MATMUL;
    (1, None, 1): CONCAT;
    (1, Some(1), 1): REDUCE_ALL REDUCE_ANY REDUCE_PRODUCT REDUCE_SUM REVERSE TRANSPOSE;
    (1, Some(1), 2): RFFT2D;
    (1, Some(2), 1): ARITHMETIC_RIGHT_SHIFT MAXIMUM MINIMUM;
    (1, Some(4), 1): RESIZE;
    (2, Some(1), 1): ARGMAX REDUCE_MAX REDUCE_MIN;
    (2, Some(2), 2): FFT2D;
    (3, Some(1), 1): CLAMP;
    (4, Some(1), 1): MAX_POOL2D;
    (4, Some(3), 1): AVG_POOL2D;
    (4, Some(5), 1): TRANSPOSE_CONV2D;
    (5, Some(5), 1): CONV2D CONV3D DEPTHWISE_CONV2D RESCALE;
}

/// Checks the element types of the first input and of the result.
pub(super) fn check_types(opcode: Opcode, input: Element, output: Element) -> Result<()> {
    let outputs_for = |input| ELEMENTS.into_iter().filter(move |&output| allows(opcode, input, output));
    let names =
        |elements: &mut dyn Iterator<Item = Element>| one_of(elements.map(|element| format!("{element:?}")));
    ensure!(
        outputs_for(input).next().is_some(),
        "it does not take {input:?} to {output:?}; its first input must be {}",
        names(&mut ELEMENTS.into_iter().filter(|&input| outputs_for(input).next().is_some()))
    );
    ensure!(
        allows(opcode, input, output),
        "it does not take {input:?} to {output:?}; the result must be {}",
        names(&mut outputs_for(input))
    );
    Ok(())
}

/// Whether the profiles and extensions let the operator take `input`, as its first input, to `output`.
fn allows(opcode: Opcode, input: Element, output: Element) -> bool {
    let is_float = |element| matches!(element, F16 | Bf16 | F32);
    let is_integer = |element| matches!(element, I8 | I16 | I32);
    let is_fp8 = |element| matches!(element, F8E4M3 | F8E5M2);
    let same = input == output;
    let float = is_float(input);
    let integer = is_integer(input);
    let fp8 = is_fp8(input);
    let sums = matches!((input, output), (I8, I32) | (I16, I64) | (F8E4M3 | F8E5M2, F16));
    match opcode {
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
