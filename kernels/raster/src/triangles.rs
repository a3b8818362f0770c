//! Sets up filled triangles, one in each lane.
//!
//! A triangle is small if its samples fit a window that starts at even coordinates. Its edge functions then fit 16
//! bits, and it is rasterised at once: if it covers no sample, it costs nothing further. Any other becomes a [`Shape`].

use std::collections::TryReserveError;

use softtensor_tensor::fearless_simd::prelude::*;
use softtensor_tensor::fearless_simd::{f32x16, i16x32, i32x4, i32x16, mask32x16};

use crate::binner::Chunk;
use crate::planes::{Face, Gradients, QUANTITIES};
use crate::project::{OUTSIDE, Projected};
use crate::setup::{PIXEL, sample_offsets};
use crate::shape::Shape;
use crate::window::{SIDE, set_bits};
use crate::{LANES, MAX_SAMPLES, Plane, Primitive, SUBPIXEL_BITS, Setup};

/// The coordinate along an axis of each pixel in the upper half of a window.
const fn window_pixels(axis: usize) -> [i16; 32] {
    let mut coordinates = [0; 32];
    let mut lane = 0;
    while lane < 32 {
        coordinates[lane] = if axis == 0 { lane as i32 % SIDE } else { lane as i32 / SIDE } as i16;
        lane += 1;
    }
    coordinates
}

/// The same corner of each triangle.
#[derive(Clone, Copy)]
struct Corners<S: Simd> {
    x: i32x16<S>,
    y: i32x16<S>,
    depth: f32x16<S>,
    inverse_w: f32x16<S>,
}

impl<S: Simd> Corners<S> {
    /// Whole vertices are loaded and then transposed, which is much faster than a gather for each member.
    #[inline(always)]
    fn gather(simd: S, projected: &[Projected], triangles: &[[u32; 3]; LANES], corner: usize) -> Self {
        let mut rows = [i32x16::splat(simd, 0); 4];
        for (row, triangles) in rows.iter_mut().zip(triangles.as_chunks::<4>().0) {
            let mut four = [i32x4::splat(simd, 0); 4];
            for (vertex, triangle) in four.iter_mut().zip(triangles) {
                *vertex =
                    i32x4::load_array_ref(simd, bytemuck::cast_ref(&projected[triangle[corner] as usize]));
            }
            *row = four[0].combine(four[1]).combine(four[2].combine(four[3]));
        }
        let low = rows[0].deinterleave(rows[1]);
        let high = rows[2].deinterleave(rows[3]);
        let (x, depth) = low.0.deinterleave(high.0);
        let (y, inverse_w) = low.1.deinterleave(high.1);
        Self { x, y, depth: depth.bitcast(), inverse_w: inverse_w.bitcast() }
    }

    #[inline(always)]
    fn clip_code(&self) -> i32x16<S> {
        self.x.simd_eq(OUTSIDE).select(self.y, i32x16::splat(self.x.simd, 0))
    }

    /// The side from here to another corner, which floats hold exactly.
    #[inline(always)]
    fn side_to(&self, other: &Self) -> [f32x16<S>; 2] {
        [(other.x - self.x).to_float(), (other.y - self.y).to_float()]
    }
}

/// Rounded only once, so its sign is exact.
#[inline(always)]
fn cross<S: Simd>(second: [f32x16<S>; 2], third: [f32x16<S>; 2]) -> f32x16<S> {
    let simd = second[0].simd;
    let [x1, y1] = [simd.widen_f32x16(second[0]), simd.widen_f32x16(second[1])];
    let [x2, y2] = [simd.widen_f32x16(third[0]), simd.widen_f32x16(third[1])];
    simd.narrow_f64x8(x1.0 * y2.0 - x2.0 * y1.0, x1.1 * y2.1 - x2.1 * y1.1)
}

/// A bit for each triangle that has a level side and an upright one, one depth and one w.
#[inline(always)]
fn halves_of_rectangles<S: Simd>([first, second, third]: &[Corners<S>; 3]) -> u64 {
    let has_level_side = first.y.simd_eq(second.y) | second.y.simd_eq(third.y) | third.y.simd_eq(first.y);
    let has_upright_side = first.x.simd_eq(second.x) | second.x.simd_eq(third.x) | third.x.simd_eq(first.x);
    let has_one_depth = first.depth.simd_eq(second.depth) & first.depth.simd_eq(third.depth);
    let has_one_w = first.inverse_w.simd_eq(second.inverse_w) & first.inverse_w.simd_eq(third.inverse_w);
    (has_level_side & has_upright_side & has_one_depth & has_one_w).to_bitmask()
}

/// The pixels along one axis that may have a sample inside each triangle.
struct Extent<S: Simd> {
    /// The even pixel from which a window would start.
    window: i32x16<S>,
    is_visible: mask32x16<S>,
    /// Whether they fit a window, and need no scissor.
    is_small: mask32x16<S>,
}

impl<S: Simd> Extent<S> {
    #[inline(always)]
    fn new(setup: &Setup, axis: usize, [first, second, third]: [i32x16<S>; 3]) -> Self {
        let start = (first.min(second).min(third) + (setup.sample_margin - 1)) >> SUBPIXEL_BITS;
        let end = (first.max(second).max(third) + (PIXEL - setup.sample_margin - 1)) >> SUBPIXEL_BITS;
        let low = setup.bounds.start[axis] as i32;
        let high = setup.bounds.end[axis] as i32;
        let window = start & !1;
        Self {
            window,
            is_visible: start.max(low).simd_lt(end.min(high)),
            is_small: start.simd_ge(low) & end.simd_le((window + SIDE).min(high)),
        }
    }
}

/// The edge functions of small triangles, for steps of whole pixels from the start of their windows.
struct SmallEdges<const SAMPLES: usize> {
    per_x: [[i32; LANES]; 3],
    per_y: [[i32; LANES]; 3],
    at_window: [[[i32; LANES]; 3]; SAMPLES],
}

impl<const SAMPLES: usize> SmallEdges<SAMPLES> {
    /// Follows [`crate::shape::Edge::new`].
    #[inline(always)]
    fn new<S: Simd>(corners: &[Corners<S>; 3], is_clockwise: mask32x16<S>, window: [i32x16<S>; 2]) -> Self {
        let zeros = [[0; LANES]; 3];
        let mut edges = Self { per_x: zeros, per_y: zeros, at_window: [zeros; SAMPLES] };
        for edge in 0..3 {
            let (start, end) = (&corners[edge], &corners[(edge + 1) % 3]);
            let per_x = is_clockwise.select(start.y - end.y, end.y - start.y);
            let per_y = is_clockwise.select(end.x - start.x, start.x - end.x);
            let is_top_left = per_x.simd_gt(0) | (per_x.simd_eq(0) & per_y.simd_gt(0));
            let value = per_x * ((window[0] << SUBPIXEL_BITS) - start.x)
                + per_y * ((window[1] << SUBPIXEL_BITS) - start.y);
            let value = is_top_left.select(value, value - 1);
            for (sample, &[x, y]) in sample_offsets(SAMPLES as u32).iter().enumerate() {
                // Steps of whole pixels never carry out of the low bits, so those cannot change the sign.
                edges.at_window[sample][edge] = ((value + per_x * x + per_y * y) >> SUBPIXEL_BITS).to_array();
            }
            edges.per_x[edge] = per_x.to_array();
            edges.per_y[edge] = per_y.to_array();
        }
        edges
    }

    /// For each sample, a bit for each pixel of a triangle's window.
    #[inline(always)]
    fn coverage<S: Simd>(&self, simd: S, lane: usize) -> [u64; SAMPLES] {
        let x = i16x32::load_array(simd, const { window_pixels(0) });
        let y = i16x32::load_array(simd, const { window_pixels(1) });
        let mut outside = [[i16x32::splat(simd, 0); 2]; SAMPLES];
        for edge in 0..3 {
            let per_y = i16x32::splat(simd, self.per_y[edge][lane] as i16);
            let upper = x * self.per_x[edge][lane] as i16 + y * per_y;
            let lower = upper + per_y * (SIDE / 2) as i16;
            for (outside, at_window) in outside.iter_mut().zip(&self.at_window) {
                let start = i16x32::splat(simd, at_window[edge][lane] as i16);
                *outside = [outside[0] | (upper + start), outside[1] | (lower + start)];
            }
        }
        let mut coverage = [0; SAMPLES];
        for (coverage, [upper, lower]) in coverage.iter_mut().zip(outside) {
            *coverage = !(upper.simd_lt(0).to_bitmask() | lower.simd_lt(0).to_bitmask() << 32);
        }
        coverage
    }
}

/// The members of each triangle's [`Primitive`].
struct Planes {
    origin: [[f32; LANES]; 2],
    planes: [[[f32; LANES]; 3]; QUANTITIES],
    largest_depth: [f32; LANES],
}

impl Planes {
    #[inline(always)]
    fn new<S: Simd>(simd: S, [first, second, third]: &[Corners<S>; 3], cross: f32x16<S>) -> Self {
        let gradients = Gradients::new(first.side_to(second), first.side_to(third), cross);
        let zero = f32x16::splat(simd, 0.0);
        let quantities = [
            [first.depth, second.depth, third.depth],
            [first.inverse_w, second.inverse_w, third.inverse_w],
            [zero, second.inverse_w, third.inverse_w],
            [zero, zero, third.inverse_w],
        ];
        let mut planes = [[[0.0; LANES]; 3]; QUANTITIES];
        for (plane, values) in planes.iter_mut().zip(quantities) {
            let [at_origin, per_x, per_y] = gradients.plane(values);
            *plane = [at_origin.to_array(), per_x.to_array(), per_y.to_array()];
        }
        let x = first.x.to_float::<f32x16<S>>() * (1.0 / PIXEL as f32);
        let y = first.y.to_float::<f32x16<S>>() * (1.0 / PIXEL as f32);
        // As integers, magnitudes compare in the same way on every CPU, even NaN.
        let magnitudes: [i32x16<S>; 3] =
            [first.depth.abs().bitcast(), second.depth.abs().bitcast(), third.depth.abs().bitcast()];
        let largest_depth: f32x16<S> = magnitudes[0].max(magnitudes[1]).max(magnitudes[2]).bitcast();
        Self { origin: [x.to_array(), y.to_array()], planes, largest_depth: largest_depth.to_array() }
    }

    #[inline(always)]
    fn primitive(&self, setup: &Setup, lane: usize, face: &Face) -> Primitive {
        let plane = |index: usize| {
            let [at_origin, per_x, per_y] = &self.planes[index];
            Plane { at_origin: at_origin[lane], per_x: per_x[lane], per_y: per_y[lane] }
        };
        let mut depth = plane(0);
        depth.at_origin += setup.depth_bias(&depth, self.largest_depth[lane]);
        face.primitive([self.origin[0][lane], self.origin[1][lane]], [depth, plane(1), plane(2), plane(3)])
    }
}

#[inline(always)]
pub fn add<S: Simd>(simd: S, chunk: &mut Chunk, triangles: &[[u32; 3]]) -> Result<(), TryReserveError> {
    let mut padded;
    for group in triangles.chunks(LANES) {
        let lanes = match group.first_chunk() {
            Some(lanes) => lanes,
            None => {
                padded = [group[0]; LANES];
                padded[..group.len()].copy_from_slice(group);
                &padded
            }
        };
        let active = (1 << group.len()) - 1;
        if chunk.setup.samples == 1 {
            add_group::<S, 1>(simd, chunk, lanes, active)?;
        } else {
            add_group::<S, MAX_SAMPLES>(simd, chunk, lanes, active)?;
        }
    }
    Ok(())
}

/// Sets of triangles are a bit for each lane.
#[inline(always)]
fn add_group<S: Simd, const SAMPLES: usize>(
    simd: S,
    chunk: &mut Chunk,
    triangles: &[[u32; 3]; LANES],
    active: u64,
) -> Result<(), TryReserveError> {
    let setup = chunk.setup;
    let first = Corners::gather(simd, chunk.projected, triangles, 0);
    let second = Corners::gather(simd, chunk.projected, triangles, 1);
    let third = Corners::gather(simd, chunk.projected, triangles, 2);
    let codes = [first.clip_code(), second.clip_code(), third.clip_code()];
    let inside = (codes[0] | codes[1] | codes[2]).simd_eq(0).to_bitmask();
    let clipped = active & !inside & (codes[0] & codes[1] & codes[2]).simd_eq(0).to_bitmask();

    let cross = cross(first.side_to(&second), first.side_to(&third));
    let is_clockwise = cross.simd_gt(0.0);
    let clockwise = is_clockwise.to_bitmask();
    let facing = if setup.culls(true) { 0 } else { clockwise }
        | if setup.culls(false) { 0 } else { cross.simd_lt(0.0).to_bitmask() };
    let columns = Extent::new(setup, 0, [first.x, second.x, third.x]);
    let rows = Extent::new(setup, 1, [first.y, second.y, third.y]);
    let mut visible = active & inside & facing & (columns.is_visible & rows.is_visible).to_bitmask();
    if visible | clipped == 0 {
        return Ok(());
    }

    let corners = [first, second, third];
    let halves = if SAMPLES == 1 { visible & halves_of_rectangles(&corners) } else { 0 };
    // Those that may make a rectangle with the next one.
    let paired = halves & halves >> 1 & !(clockwise ^ clockwise >> 1);

    let small = visible & (columns.is_small & rows.is_small).to_bitmask();
    let mut coverage = [[0; SAMPLES]; LANES];
    if small != 0 {
        let edges = SmallEdges::<SAMPLES>::new(&corners, is_clockwise, [columns.window, rows.window]);
        for lane in set_bits(small) {
            coverage[lane % LANES] = edges.coverage(simd, lane % LANES);
            visible ^= u64::from(coverage[lane % LANES] == [0; SAMPLES]) << lane;
        }
    }

    let planes = Planes::new(simd, &corners, cross);
    let windows = [columns.window.to_array(), rows.window.to_array()];
    let mut left = visible | clipped;
    while left != 0 {
        let lane = left.trailing_zeros() as usize % LANES;
        left &= left - 1;
        if clipped >> lane & 1 != 0 {
            chunk.add_polygon(triangles[lane])?;
            continue;
        }
        let is_clockwise = clockwise >> lane & 1 != 0;
        let face = Face { vertices: triangles[lane], is_front: setup.is_front(is_clockwise) };
        let mut primitive = planes.primitive(setup, lane, &face);
        let mut rectangle = None;
        if halves >> lane & 1 != 0 {
            let half = chunk.half(triangles[lane]);
            chunk.interpolate_along_sides(&half, &mut primitive);
            if paired >> lane & 1 != 0 {
                rectangle = chunk.rectangle(&half, &chunk.half(triangles[(lane + 1) % LANES]));
            }
        }
        if let Some(rectangle) = rectangle {
            left &= !(2 << lane);
            chunk.add_shape(rectangle, primitive)?;
        } else if small >> lane & 1 != 0 {
            let window = [windows[0][lane] as u32, windows[1][lane] as u32];
            chunk.bins.add_window(window, coverage[lane], primitive)?;
        } else {
            let at = |corner: usize| chunk.projected[face.vertices[corner] as usize].corner([0.0; 2]).at;
            chunk.add_shape(Shape::polygon(setup, [at(0), at(1), at(2)], is_clockwise), primitive)?;
        }
    }
    Ok(())
}
