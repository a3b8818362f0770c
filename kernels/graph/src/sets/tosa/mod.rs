//! `TOSA.001000.1`: the `ERROR_IF` rules of TOSA 1.0, and the operation that each operator stands for.

mod convert;
mod convolution;
mod elementwise;
mod movement;
mod operands;
mod signature;
mod window;

use softtensor_spirv::spv::Tosa0010001Op as Opcode;

use self::operands::Operands;
use super::{Checked, Instruction, InstructionSet, Signature};
use crate::Result;

pub(super) struct Tosa;

impl InstructionSet for Tosa {
    fn name(&self) -> &'static str {
        "TOSA.001000.1"
    }

    fn signature(&self, opcode: u32) -> Option<Signature> {
        Opcode::from_u32(opcode).map(signature::of)
    }

    fn check(&self, instruction: &Instruction) -> Result<Checked> {
        use Opcode::*;
        let operands = Operands::new(instruction)?;
        match operands.opcode {
            CONV2D | CONV3D | DEPTHWISE_CONV2D => operands.convolution(),
            TRANSPOSE_CONV2D => operands.transposed_convolution(),
            MATMUL => operands.matmul(),
            FFT2D | RFFT2D => operands.fft(),
            AVG_POOL2D => operands.average_pool(),
            MAX_POOL2D => operands.max_pool(),
            RESIZE => operands.resize(),
            ARGMAX => operands.argmax(),
            REDUCE_ALL | REDUCE_ANY | REDUCE_MAX | REDUCE_MIN | REDUCE_PRODUCT | REDUCE_SUM => {
                operands.reduce()
            }
            CONCAT => operands.concat(),
            PAD => operands.pad(),
            RESHAPE => operands.reshape(),
            REVERSE => operands.reverse(),
            SLICE => operands.slice(),
            TILE => operands.tile(),
            TRANSPOSE => operands.transpose(),
            GATHER | SCATTER => operands.gather_or_scatter(),
            CAST => Ok(operands.cast()),
            RESCALE => operands.rescale(),
            TABLE => operands.table(),
            _ => operands.elementwise(),
        }
    }
}
