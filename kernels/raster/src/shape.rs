//! Convex shapes as edge functions, in which points, lines and triangles all reach their tiles.

use crate::setup::PIXEL;
use crate::{Rect, Setup};

/// A function of subpixel coordinates that is 0 or more on the inner side of an edge. The default is 0 everywhere.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub per_x: i32,
    pub per_y: i32,
    at_origin: i64,
}

impl Edge {
    /// The edge from `start` to `end` of a shape that is wound as `is_clockwise` says.
    #[inline(always)]
    pub fn new(start: [i32; 2], end: [i32; 2], is_clockwise: bool) -> Self {
        let sign = if is_clockwise { 1 } else { -1 };
        let per_x = sign * (start[1] - end[1]);
        let per_y = sign * (end[0] - start[0]);
        // A sample on an edge belongs to the shape only if that is a left or a top edge.
        let is_top_left = (per_x > 0) | ((per_x == 0) & (per_y > 0));
        let through_origin = Self { per_x, per_y, at_origin: 0 };
        Self { at_origin: -through_origin.at(start) - i64::from(!is_top_left), ..through_origin }
    }

    #[inline(always)]
    pub fn at(&self, [x, y]: [i32; 2]) -> i64 {
        self.at_origin + i64::from(self.per_x) * i64::from(x) + i64::from(self.per_y) * i64::from(y)
    }

    /// Whether any of the pixels reaches the inner side.
    #[inline(always)]
    pub fn touches(&self, pixels: &Rect) -> bool {
        let x = if self.per_x > 0 { pixels.end[0] } else { pixels.start[0] };
        let y = if self.per_y > 0 { pixels.end[1] } else { pixels.start[1] };
        self.at([x as i32 * PIXEL, y as i32 * PIXEL]) >= 0
    }
}

pub const MAX_EDGES: usize = 4;

/// Covers the samples that are inside its bounds and all its edges.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub edges: [Edge; MAX_EDGES],
    pub bounds: Rect,
    /// Whether a pixel's centre decides for all its samples.
    pub covers_whole_pixels: bool,
}

impl Shape {
    #[inline(always)]
    pub fn of_pixels(bounds: Rect) -> Self {
        Self { edges: Default::default(), bounds, covers_whole_pixels: true }
    }

    /// Whether its bounds alone decide. Edges that are in use come first.
    #[inline(always)]
    pub fn is_box(&self) -> bool {
        self.edges[0].per_x | self.edges[0].per_y == 0
    }

    /// A triangle or a convex quadrilateral.
    #[inline(always)]
    pub fn polygon<const N: usize>(setup: &Setup, corners: [[i32; 2]; N], is_clockwise: bool) -> Self {
        let mut edges = [Edge::default(); MAX_EDGES];
        let mut low = corners[0];
        let mut high = corners[0];
        for (index, corner) in corners.into_iter().enumerate() {
            edges[index] = Edge::new(corner, corners[(index + 1) % N], is_clockwise);
            low = [low[0].min(corner[0]), low[1].min(corner[1])];
            high = [high[0].max(corner[0]), high[1].max(corner[1])];
        }
        Self {
            edges,
            bounds: setup.pixels_between(low, high, setup.sample_margin),
            covers_whole_pixels: false,
        }
    }
}
