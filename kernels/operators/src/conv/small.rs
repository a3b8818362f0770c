//! A product of small matrices that needs no plan, such as a shader's cooperative matrices.

use std::array::from_fn;

use softtensor_tensor::{Element, Isa, ReadSpan, Span};

use super::WORD_BYTES;
use super::post_ops::PostOps;
use super::tile::Block;
use crate::LANES;
use crate::machine::{Machine, with_machine};

/// Multiplies packed row-major matrices of singles. Each sum starts from zero, and takes its terms in order with FMA.
///
/// # Panics
///
/// Unless there are 16 or 32 columns and terms, the rows are a multiple of 8, and the spans are long enough.
#[inline(always)]
pub fn multiply_small(isa: Isa, [rows, columns, depth]: [usize; 3], factors: [ReadSpan; 2], product: Span) {
    with_machine!(isa, simd => match (columns, depth) {
        (16, 16) => multiply::<_, 16, 16>(simd, rows, factors, product),
        (32, 16) => multiply::<_, 32, 16>(simd, rows, factors, product),
        (16, 32) => multiply::<_, 16, 32>(simd, rows, factors, product),
        (32, 32) => multiply::<_, 32, 32>(simd, rows, factors, product),
        _ => panic!("no small product has {columns} columns and {depth} terms"),
    })
}

/// With constant sizes, a tile needs no tables of addresses, which would cost as much as a product this short.
#[inline(always)]
fn multiply<S: Machine, const COLUMNS: usize, const DEPTH: usize>(
    simd: S,
    rows: usize,
    [left, right]: [ReadSpan; 2],
    product: Span,
) {
    assert!(rows.is_multiple_of(8) && right.len() >= DEPTH * COLUMNS * WORD_BYTES);
    assert!(left.len() / (DEPTH * WORD_BYTES) >= rows && product.len() / (COLUMNS * WORD_BYTES) >= rows);
    let matrices = [left.as_ptr().cast_mut(), right.as_ptr().cast_mut(), product.as_ptr()];
    simd.vectorize(
        #[inline(always)]
        // SAFETY: the matrices were found to be inside their spans, and the tiles divide them.
        move || unsafe {
            match (S::WIDE, COLUMNS > LANES) {
                (true, true) => tiles::<S, COLUMNS, DEPTH, 8, 2>(simd, rows, matrices),
                (true, false) => tiles::<S, COLUMNS, DEPTH, 8, 1>(simd, rows, matrices),
                (false, _) => tiles::<S, COLUMNS, DEPTH, 4, 1>(simd, rows, matrices),
            }
        },
    );
}

/// # Safety
///
/// The factors must be readable and the product writable, and it must consist of whole tiles.
#[inline(always)]
unsafe fn tiles<
    S: Machine,
    const COLUMNS: usize,
    const DEPTH: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
>(
    simd: S,
    rows: usize,
    [left, right, product]: [*mut u8; 3],
) {
    let offsets: [isize; DEPTH] = from_fn(|step| (step * WORD_BYTES) as isize);
    for tile in 0..rows / HEIGHT {
        let row = |matrix: *mut u8, length: usize, row: usize| {
            matrix.wrapping_add((tile * HEIGHT + row) * length * WORD_BYTES)
        };
        let inputs = from_fn(|index| row(left, DEPTH, index));
        let outputs = from_fn(|index| row(product, COLUMNS, index));
        for panel in 0..COLUMNS / (WIDTH * LANES) {
            let column = panel * WIDTH * LANES;
            let block = Block {
                inputs: &[],
                outputs: &[],
                offsets: &offsets,
                weights: right.wrapping_add(column * WORD_BYTES),
                weight_step: COLUMNS * WORD_BYTES,
                weight_element: Element::F32,
                upcoming: right,
                bias: None,
                row_bias: None,
                column,
                columns: WIDTH * LANES,
                post_ops: &PostOps::NONE,
            };
            // SAFETY: the caller's promise.
            unsafe { block.float_tile::<S, HEIGHT, WIDTH>(simd, inputs, &outputs) };
        }
    }
}
