//! The coverage of a shape in a tile: first of whole blocks, and then of the pixels in those that an edge crosses.

use softtensor_tensor::fearless_simd::i32x16;
use softtensor_tensor::fearless_simd::prelude::*;

use crate::setup::{PIXEL, sample_offsets};
use crate::shape::{MAX_EDGES, Shape};
use crate::window::{SIDE, columns, rows, set_bits};
use crate::{BLOCK_SIDE, Block, MAX_SAMPLES, Rect, SUBPIXEL_BITS};

/// A vector holds two rows of eight: pixels of a block, or blocks of a tile.
const COLUMNS: [i32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7];
const ROWS: [i32; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1];

/// An edge function changes by less than this across a tile, so clamping to it changes no sign.
const LIMIT: i64 = 1 << 30;

/// An edge function for steps of whole pixels from an origin, across a tile at most.
#[derive(Clone, Copy)]
struct LocalEdge<S: Simd, const SAMPLES: usize> {
    per_x: i32,
    per_y: i32,
    at_origin: [i32; SAMPLES],
    /// The change from the first pixel to each of two rows.
    steps: i32x16<S>,
}

/// A bit for each of 16 lanes in which no edge function was negative, given their bitwise or.
#[inline(always)]
fn inside<S: Simd>(signs: i32x16<S>) -> u64 {
    signs.simd_lt(0).to_bitmask() ^ 0xffff
}

/// The blocks that the edges may leave a sample of, and those that they leave whole, in some pairs of rows.
#[inline(always)]
fn classify<S: Simd, const SAMPLES: usize>(
    simd: S,
    edges: &[LocalEdge<S, SAMPLES>; MAX_EDGES],
    pairs: std::ops::Range<i32>,
) -> (u64, u64) {
    let mut touched = 0;
    let mut whole = 0;
    for pair in pairs {
        let mut highest = i32x16::splat(simd, 0);
        let mut lowest = highest;
        for edge in edges {
            let at_blocks = (edge.steps + edge.per_y * 2 * pair) * SIDE;
            let rise = (edge.per_x.max(0) + edge.per_y.max(0)) * (SIDE - 1);
            let fall = (edge.per_x.min(0) + edge.per_y.min(0)) * (SIDE - 1);
            highest |= at_blocks + (edge.at_origin.into_iter().fold(i32::MIN, i32::max) + rise);
            lowest |= at_blocks + (edge.at_origin.into_iter().fold(i32::MAX, i32::min) + fall);
        }
        touched |= inside(highest) << (16 * pair);
        whole |= inside(lowest) << (16 * pair);
    }
    (touched, whole)
}

/// The pixels of the block at (x, y) whose sample is inside every edge.
#[inline(always)]
fn pixels<S: Simd, const SAMPLES: usize>(
    simd: S,
    edges: &[LocalEdge<S, SAMPLES>; MAX_EDGES],
    [x, y]: [i32; 2],
    sample: usize,
) -> u64 {
    let mut signs = [i32x16::splat(simd, 0); 4];
    for edge in edges {
        let mut values = edge.steps + (edge.at_origin[sample] + edge.per_x * x + edge.per_y * y);
        for signs in &mut signs {
            *signs |= values;
            values += 2 * edge.per_y;
        }
    }
    inside(signs[0]) | inside(signs[1]) << 16 | inside(signs[2]) << 32 | inside(signs[3]) << 48
}

#[inline(always)]
fn local_edges<S: Simd, const SAMPLES: usize>(
    simd: S,
    shape: &Shape,
    origin: [u32; 2],
) -> [LocalEdge<S, SAMPLES>; MAX_EDGES] {
    let zero = i32x16::splat(simd, 0);
    let mut edges =
        [LocalEdge::<S, SAMPLES> { per_x: 0, per_y: 0, at_origin: [0; SAMPLES], steps: zero }; MAX_EDGES];
    for (local, edge) in edges.iter_mut().zip(&shape.edges) {
        for (at_origin, &offset) in local.at_origin.iter_mut().zip(sample_offsets(SAMPLES as u32)) {
            let [x, y] = if shape.covers_whole_pixels { [PIXEL / 2; 2] } else { offset };
            let value = edge.at([origin[0] as i32 * PIXEL + x, origin[1] as i32 * PIXEL + y]);
            // Steps of whole pixels never carry out of the low bits, so those cannot change the sign.
            *at_origin = (value >> SUBPIXEL_BITS).clamp(-LIMIT, LIMIT) as i32;
        }
        local.per_x = edge.per_x;
        local.per_y = edge.per_y;
        local.steps =
            i32x16::load_array(simd, COLUMNS) * edge.per_x + i32x16::load_array(simd, ROWS) * edge.per_y;
    }
    edges
}

/// The left, top, right and bottom of some pixels, counted from `origin`.
#[inline(always)]
fn sides(pixels: &Rect, origin: [u32; 2]) -> [i32; 4] {
    let Rect { start, end } = pixels.relative_to(origin);
    [start[0] as i32, start[1] as i32, end[0] as i32, end[1] as i32]
}

/// What a shape covers of the window at `origin`.
#[inline(always)]
pub fn cover_window<S: Simd, const SAMPLES: usize>(
    simd: S,
    shape: &Shape,
    origin: [u32; 2],
) -> [u64; SAMPLES] {
    let [left, top, right, bottom] = sides(&shape.bounds, origin);
    let mut coverage = [columns(left, right) & rows(top, bottom); SAMPLES];
    if !shape.is_box() {
        let edges = local_edges::<S, SAMPLES>(simd, shape, origin);
        for (sample, coverage) in coverage.iter_mut().enumerate() {
            *coverage &= pixels(simd, &edges, [0, 0], sample);
        }
    }
    coverage
}

/// Appends the blocks of a tile in which a shape covers any sample.
#[inline(always)]
pub fn cover<S: Simd, const SAMPLES: usize>(
    simd: S,
    shape: &Shape,
    primitive: u32,
    tile: &Rect,
    out: &mut Vec<Block>,
) {
    let edges = local_edges::<S, SAMPLES>(simd, shape, tile.start);
    let [left, top, right, bottom] = sides(&shape.bounds.intersection(tile), tile.start);
    let pairs = top / (2 * SIDE)..(bottom - 1) / (2 * SIDE) + 1;
    let (touched, whole) = if shape.is_box() { (u64::MAX, u64::MAX) } else { classify(simd, &edges, pairs) };
    let in_bounds =
        columns(left / SIDE, (right + SIDE - 1) / SIDE) & rows(top / SIDE, (bottom + SIDE - 1) / SIDE);
    let uncut =
        columns((left + SIDE - 1) / SIDE, right / SIDE) & rows((top + SIDE - 1) / SIDE, bottom / SIDE);
    for block in set_bits(touched & in_bounds) {
        let mut coverage = [0; MAX_SAMPLES];
        if (whole & uncut) >> block & 1 != 0 {
            coverage[..SAMPLES].fill(u64::MAX);
        } else {
            let x = block as i32 % SIDE * SIDE;
            let y = block as i32 / SIDE * SIDE;
            let in_bounds = columns(left - x, right - x) & rows(top - y, bottom - y);
            for (sample, coverage) in coverage[..SAMPLES].iter_mut().enumerate() {
                *coverage = in_bounds;
                if whole >> block & 1 == 0 {
                    *coverage &= pixels(simd, &edges, [x, y], sample);
                }
            }
            if coverage.iter().fold(0, |all, sample| all | sample) == 0 {
                continue;
            }
        }
        out.push(Block { first_pixel: block as u32 * BLOCK_SIDE * BLOCK_SIDE, primitive, coverage });
    }
}
