//! What follows from a draw's state and its target, and holds for all its primitives.

use crate::planes::Real;
use crate::{Plane, RasterState, Rect};

pub const SUBPIXEL_BITS: u32 = 8;
pub const MAX_FRAMEBUFFER_SIDE: u32 = 16_384;
pub const MAX_POINT_SIZE: f32 = 256.0;
pub const MAX_LINE_WIDTH: f32 = 256.0;

/// The side of a pixel, in subpixels.
pub(crate) const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// Triangles whose vertices lie between these subpixels are not clipped in x and y. The band is as wide as it can be
/// while an edge function changes by less than 2^30 across a tile.
pub(crate) const GUARD_BAND: [f32; 2] = [(-8192 * PIXEL) as f32, (24_576 * PIXEL) as f32];

/// The clipper cuts a little further out, so that it never moves a vertex that a neighbour took as it was.
pub(crate) const CLIP_BAND: [f32; 2] = [GUARD_BAND[0] - 4096.0, GUARD_BAND[1] + 4096.0];

/// How the depth attachment stores its values, which sets the unit of depth bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthFormat {
    Unorm { bits: u8 },
    Float,
}

/// [`crate::sample_positions`] in subpixels.
#[inline(always)]
pub(crate) fn sample_offsets(samples: u32) -> &'static [[i32; 2]] {
    const fn in_subpixels<const N: usize>() -> [[i32; 2]; N] {
        let mut offsets = [[0; 2]; N];
        let mut sample = 0;
        while sample < N {
            let [x, y] = crate::sample_positions(N as u32)[sample];
            offsets[sample] = [(x * PIXEL as f32) as i32, (y * PIXEL as f32) as i32];
            sample += 1;
        }
        offsets
    }
    if samples == 1 { &const { in_subpixels::<1>() } } else { &const { in_subpixels::<4>() } }
}

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub(crate) state: RasterState,
    /// The pixels inside the viewport, the scissor and the render area.
    pub(crate) bounds: Rect,
    pub(crate) samples: u32,
    /// No sample is closer to a side of its pixel than this many subpixels.
    pub(crate) sample_margin: i32,
    depth_format: DepthFormat,
    /// From normalised device coordinates to subpixels and depth.
    scale: [f32; 3],
    offset: [f32; 3],
}

impl Setup {
    /// `samples` is 1 or 4.
    pub fn new(state: &RasterState, area: &Rect, samples: u32, depth_format: DepthFormat) -> Self {
        let viewport = state.viewport;
        let [near, far] = viewport.depth;
        let half_size = viewport.size.map(|side| side * (PIXEL / 2) as f32);
        let center = [0, 1].map(|axis| viewport.origin[axis] * PIXEL as f32 + half_size[axis]);
        // The viewport takes the pixels whose centres it holds.
        let side = |sign: f32| {
            let subpixels = [0, 1].map(|axis| center[axis] + sign * half_size[axis].abs());
            subpixels.map(|side| ((side / PIXEL as f32 - 0.5).ceil() as u32).min(MAX_FRAMEBUFFER_SIDE))
        };
        let visible = Rect { start: side(-1.0), end: side(1.0) };
        Self {
            state: *state,
            bounds: visible.intersection(&state.scissor).intersection(area),
            samples,
            sample_margin: sample_offsets(samples).iter().map(|offset| offset[0]).fold(PIXEL, i32::min),
            depth_format,
            scale: [half_size[0], half_size[1], far - near],
            offset: [center[0], center[1], near],
        }
    }

    /// Whether no primitive can cover anything.
    pub fn draws_nothing(&self) -> bool {
        self.state.discards || self.bounds.is_empty()
    }

    /// The viewport transform, to subpixels and depth.
    #[inline(always)]
    pub(crate) fn transform<T: Real>(&self, [x, y, z]: [T; 3]) -> [T; 3] {
        let Self { scale, offset, .. } = self;
        [x * scale[0] + offset[0], y * scale[1] + offset[1], z * scale[2] + offset[2]]
    }

    /// The lowest and the highest normalised x and y inside a band of subpixels, and no further than `reach` from 0.
    pub(crate) fn limits(&self, band: [f32; 2], reach: f32) -> [[f32; 2]; 2] {
        [0, 1].map(|axis| {
            let [first, second] = band.map(|side| (side - self.offset[axis]) / self.scale[axis]);
            [first.min(second).max(-reach), first.max(second).min(reach)]
        })
    }

    /// In subpixels.
    pub(crate) fn nearest_in_viewport(&self, point: [i32; 2]) -> [i32; 2] {
        [0, 1].map(|axis| {
            let (center, reach) = (self.offset[axis], self.scale[axis].abs());
            let nearest = (point[axis] as f32).max(center - reach).min(center + reach);
            nearest.clamp(CLIP_BAND[0], CLIP_BAND[1]) as i32
        })
    }

    #[inline(always)]
    pub(crate) fn is_front(&self, is_clockwise: bool) -> bool {
        is_clockwise == self.state.is_front_clockwise
    }

    #[inline(always)]
    pub(crate) fn culls(&self, is_clockwise: bool) -> bool {
        if self.is_front(is_clockwise) { self.state.culls_front } else { self.state.culls_back }
    }

    /// The pixels inside the bounds that may have a sample from `low` up to but not including `high`.
    #[inline(always)]
    pub(crate) fn pixels_between(&self, low: [i32; 2], high: [i32; 2], margin: i32) -> Rect {
        let pixel = |subpixel: i32| (subpixel >> SUBPIXEL_BITS).max(0) as u32;
        let start = |axis: usize| pixel(low[axis] + margin - 1);
        let end = |axis: usize| pixel(high[axis] + PIXEL - margin - 1);
        Rect { start: [start(0), start(1)], end: [end(0), end(1)] }.intersection(&self.bounds)
    }

    /// What to add to the depth of a polygon, given the largest magnitude of its corners' depths.
    #[inline(always)]
    pub(crate) fn depth_bias(&self, depth: &Plane, largest_depth: f32) -> f32 {
        const EXPONENT: u32 = 0x7f80_0000;
        let Some(bias) = self.state.depth_bias else { return 0.0 };
        let unit = match self.depth_format {
            // Twice the attachment's step, which survives the rounding of a 24-bit depth in an `f32`.
            DepthFormat::Unorm { bits } => f32::from_bits((128 - u32::from(bits)) << 23),
            DepthFormat::Float => f32::from_bits(largest_depth.to_bits() & EXPONENT) * f32::EPSILON,
        };
        let offset = depth.per_x.abs().max(depth.per_y.abs()) * bias.slope + unit * bias.constant;
        if bias.clamp > 0.0 {
            offset.min(bias.clamp)
        } else if bias.clamp < 0.0 {
            offset.max(bias.clamp)
        } else {
            offset
        }
    }
}
