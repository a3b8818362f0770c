//! From clip space to the framebuffer, for each vertex.

use std::collections::TryReserveError;

use bytemuck::{Pod, Zeroable};
use softtensor_tensor::fearless_simd::prelude::*;
use softtensor_tensor::fearless_simd::{f32x16, i32x16, mask32x16};

use crate::Setup;
use crate::planes::Corner;
use crate::setup::{CLIP_BAND, GUARD_BAND};

/// Vertices and triangles are handled this many at a time.
pub const LANES: usize = 16;

/// What the vertex stage made of a chunk.
#[derive(Clone, Copy, Debug)]
pub struct Vertices<'a> {
    /// x, y, z, w, any point size, the clip distances and the cull distances, one plane after the other.
    pub planes: &'a [f32],
    /// The length of each plane: a multiple of [`LANES`].
    pub plane_length: usize,
    pub has_point_size: bool,
    /// At most 8 of each.
    pub clip_distances: usize,
    pub cull_distances: usize,
    pub varyings: Varyings<'a>,
}

/// The words that the fragment shader reads of each vertex.
#[derive(Clone, Copy, Debug, Default)]
pub struct Varyings<'a> {
    pub words: &'a [u32],
    pub per_vertex: usize,
    /// Which of a vertex's words are taken from the provoking one alone.
    pub flat: &'a [usize],
}

impl Varyings<'_> {
    #[inline(always)]
    pub(crate) fn of(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.per_vertex..][..self.per_vertex]
    }
}

impl Vertices<'_> {
    #[inline(always)]
    pub(crate) fn value(&self, plane: usize, vertex: u32) -> f32 {
        self.planes[plane * self.plane_length + vertex as usize]
    }

    #[inline(always)]
    pub(crate) fn position(&self, vertex: u32) -> [f32; 4] {
        [self.value(0, vertex), self.value(1, vertex), self.value(2, vertex), self.value(3, vertex)]
    }

    #[inline(always)]
    pub(crate) fn point_size(&self, vertex: u32) -> f32 {
        if self.has_point_size { self.value(4, vertex) } else { 1.0 }
    }

    /// The plane of the first distance.
    #[inline(always)]
    pub(crate) fn first_distance(&self) -> usize {
        4 + usize::from(self.has_point_size)
    }

    #[inline(always)]
    fn lanes<S: Simd>(&self, simd: S, plane: usize, first: usize) -> f32x16<S> {
        f32x16::from_slice(simd, &self.planes[plane * self.plane_length + first..][..LANES])
    }
}

/// The `x` of a vertex that cannot be drawn as it is. Its `y` is then its clip code: a bit for each half-space that
/// it is outside of.
pub const OUTSIDE: i32 = i32::MIN;

/// A vertex in the framebuffer, in 16 bytes so that one load fetches it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Projected {
    /// In subpixels.
    x: i32,
    y: i32,
    depth: f32,
    inverse_w: f32,
}

impl Projected {
    #[inline(always)]
    pub fn clip_code(&self) -> i32 {
        if self.x == OUTSIDE { self.y } else { 0 }
    }

    /// For a vertex without a clip code, given its [weights](crate::Primitive::weights).
    #[inline(always)]
    pub fn corner(&self, [to_second, to_third]: [f32; 2]) -> Corner {
        let Self { x, y, depth, inverse_w } = *self;
        Corner { at: [x, y], values: [depth, inverse_w, to_second * inverse_w, to_third * inverse_w] }
    }

    /// Projects a position that the clipper has passed, to the same bits as [`project`].
    pub fn new(setup: &Setup, [x, y, z, w]: [f32; 4]) -> Self {
        let [x, y, depth] = setup.transform([x / w, y / w, z / w]);
        let snap = |subpixel: f32| subpixel.clamp(CLIP_BAND[0], CLIP_BAND[1]).round_ties_even() as i32;
        Self { x: snap(x), y: snap(y), depth, inverse_w: 1.0 / w }
    }
}

/// Clip codes, built up one half-space at a time.
struct Codes<S: Simd> {
    bits: i32x16<S>,
    next_bit: i32,
}

impl<S: Simd> Codes<S> {
    #[inline(always)]
    fn add(&mut self, is_outside: mask32x16<S>) {
        self.bits = is_outside.select(self.bits | self.next_bit, self.bits);
        self.next_bit <<= 1;
    }
}

#[inline(always)]
fn snap<S: Simd>(subpixels: f32x16<S>) -> i32x16<S> {
    // Only an absurd viewport puts a vertex without a clip code outside the band.
    let rounded: i32x16<S> = subpixels.round_ties_even().to_int();
    rounded.max(CLIP_BAND[0] as i32).min(CLIP_BAND[1] as i32)
}

/// Projects every vertex. Those whose normalised x or y is further than `reach` from 0 count as outside.
#[inline(always)]
pub fn project<S: Simd>(
    simd: S,
    setup: &Setup,
    vertices: &Vertices,
    reach: f32,
    out: &mut Vec<Projected>,
) -> Result<(), TryReserveError> {
    if out.len() < vertices.plane_length {
        out.try_reserve(vertices.plane_length - out.len())?;
        out.resize(vertices.plane_length, Projected::default());
    }
    let limits = setup.limits(GUARD_BAND, reach);
    for first in (0..vertices.plane_length).step_by(LANES) {
        let z = vertices.lanes(simd, 2, first);
        let w = vertices.lanes(simd, 3, first);
        let normalised = [vertices.lanes(simd, 0, first) / w, vertices.lanes(simd, 1, first) / w, z / w];

        // The comparisons are negated so that NaN is outside.
        let mut codes = Codes { bits: i32x16::splat(simd, 0), next_bit: 1 };
        let is_ahead = w.simd_gt(0.0);
        codes.add(!is_ahead);
        for (coordinate, [low, high]) in normalised.into_iter().zip(limits) {
            codes.add(is_ahead & !coordinate.simd_ge(low));
            codes.add(is_ahead & !coordinate.simd_le(high));
        }
        if setup.state.clips_depth {
            codes.add(!z.simd_ge(0.0));
            codes.add(!z.simd_le(w));
        }
        for distance in 0..vertices.clip_distances + vertices.cull_distances {
            codes.add(vertices.lanes(simd, vertices.first_distance() + distance, first).simd_lt(0.0));
        }

        let [x, y, depth] = setup.transform(normalised);
        let is_inside = codes.bits.simd_eq(0);
        let x = is_inside.select(snap(x), i32x16::splat(simd, OUTSIDE));
        let y = is_inside.select(snap(y), codes.bits);
        let inverse_w = f32x16::splat(simd, 1.0) / w;
        let even = x.interleave(depth.bitcast::<i32x16<S>>());
        let odd = y.interleave(inverse_w.bitcast::<i32x16<S>>());
        let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
        let words: &mut [[i32; LANES]] = bytemuck::cast_slice_mut(&mut out[first..first + LANES]);
        for (words, four_vertices) in words.iter_mut().zip([low.0, low.1, high.0, high.1]) {
            four_vertices.store_slice(words);
        }
    }
    Ok(())
}
