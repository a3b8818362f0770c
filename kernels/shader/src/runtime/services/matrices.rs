//! Products of cooperative matrices, on the graph compiler's register tiles.

use softtensor_tensor::Isa;

use crate::ir::MatrixProduct;
use crate::runtime::kernels::{Place, Wave, lanes_of};

/// `args` are the mask, which has one lane of each subgroup, and the product's offset.
#[inline(always)]
pub fn multiply(isa: Isa, wave: &Wave, product: MatrixProduct, args: &[Place]) {
    let MatrixProduct { rows, columns, depth, left, right } = product;
    let size = [rows, columns, depth].map(|extent| extent as usize);
    for chunk in wave.chunks.clone() {
        for lane in lanes_of(wave.frame.bits(args[0], chunk)) {
            let memory =
                wave.context.private().clamped(wave.frame.lane(args[1], chunk, lane) as usize, usize::MAX);
            let factors = [left, right].map(|start| memory.clamped(start as usize, usize::MAX).read_only());
            softtensor_operators::multiply_small(isa, size, factors, memory);
        }
    }
}
