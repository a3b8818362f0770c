//! Clips lines and triangles. A new corner carries its weights within the primitive, so no attribute is touched
//! and no vertex is made.

use crate::planes::Corner;
use crate::project::Projected;
use crate::setup::CLIP_BAND;
use crate::{Setup, Vertices};

const MAX_DISTANCES: usize = 8;
const MAX_HALF_SPACES: usize = 6 + MAX_DISTANCES;
/// Each half-space adds at most one corner to a convex polygon.
pub const MAX_CORNERS: usize = 3 + MAX_HALF_SPACES;

/// The position, the two weights and the clip distances: all that is linear in clip space.
type Point = [f64; DISTANCES + MAX_DISTANCES];
const Z: usize = 2;
const W: usize = 3;
const WEIGHTS: usize = 4;
const DISTANCES: usize = 6;

/// The [weights](crate::Primitive::weights) at each vertex.
pub const VERTEX_WEIGHTS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]];

/// The points whose `coordinate` is at least (with a `sign` of 1) or at most (with -1) `bound * w`.
#[derive(Clone, Copy)]
struct HalfSpace {
    coordinate: usize,
    sign: f64,
    bound: f64,
}

impl HalfSpace {
    fn distance(&self, point: &Point) -> f64 {
        self.sign * (point[self.coordinate] - self.bound * point[W])
    }

    fn holds(&self, point: &Point) -> bool {
        self.distance(point) >= 0.0
    }

    /// Both triangles that share an edge name its ends in this order, so they get the same bits.
    fn crossing(&self, inside: &Point, outside: &Point) -> Point {
        let mut ends = [(inside, self.distance(inside)), (outside, self.distance(outside))];
        // Starting from the nearer end keeps the precision when the other is very far away.
        if ends[0].1 > -ends[1].1 {
            ends.reverse();
        }
        let [(from, from_distance), (to, to_distance)] = ends;
        let share = from_distance / (from_distance - to_distance);
        let mut point: Point = std::array::from_fn(|index| from[index] + share * (to[index] - from[index]));
        point[self.coordinate] = self.bound * point[W];
        point
    }
}

pub struct Clipper<'a> {
    pub setup: &'a Setup,
    pub vertices: &'a Vertices<'a>,
}

impl Clipper<'_> {
    /// The two sides in x leave only points with a w of 0 or more, so w needs no half-space of its own.
    fn half_spaces(&self, reach: f32) -> impl Iterator<Item = HalfSpace> {
        let between = |coordinate, [low, high]: [f32; 2]| {
            [(1.0, low), (-1.0, high)].map(|(sign, bound)| HalfSpace {
                coordinate,
                sign,
                bound: bound.into(),
            })
        };
        let [x, y] = self.setup.limits(CLIP_BAND, reach);
        let depth = self.setup.state.clips_depth.then(|| between(Z, [0.0, 1.0]));
        let distances = (DISTANCES..DISTANCES + self.vertices.clip_distances).map(|coordinate| HalfSpace {
            coordinate,
            sign: 1.0,
            bound: 0.0,
        });
        depth.into_iter().flatten().chain(between(0, x)).chain(between(1, y)).chain(distances)
    }

    /// `None` unless the position is finite.
    fn point(&self, vertex: u32, weights: [f32; 2]) -> Option<Point> {
        let position = self.vertices.position(vertex);
        let mut point = Point::default();
        point[..WEIGHTS].copy_from_slice(&position.map(f64::from));
        point[WEIGHTS..DISTANCES].copy_from_slice(&weights.map(f64::from));
        for index in 0..self.vertices.clip_distances {
            let distance = self.vertices.value(self.vertices.first_distance() + index, vertex);
            point[DISTANCES + index] = distance.clamp(f32::MIN, f32::MAX).into();
        }
        position.iter().all(|coordinate| coordinate.is_finite()).then_some(point)
    }

    /// `None` at the eye, through which only primitives that are seen edge on can pass.
    fn corner(&self, point: &Point) -> Option<Corner> {
        let position = [0, 1, Z, W].map(|index| point[index] as f32);
        let weights = [point[WEIGHTS] as f32, point[WEIGHTS + 1] as f32];
        (position[W] > 0.0).then(|| Projected::new(self.setup, position).corner(weights))
    }

    /// What lies inside the view volume.
    pub fn line(&self, [start, end]: [u32; 2]) -> Option<[Corner; 2]> {
        let mut start = self.point(start, VERTEX_WEIGHTS[0])?;
        let mut end = self.point(end, VERTEX_WEIGHTS[1])?;
        for half_space in self.half_spaces(1.0) {
            match (half_space.holds(&start), half_space.holds(&end)) {
                (true, true) => {}
                (true, false) => end = half_space.crossing(&start, &end),
                (false, true) => start = half_space.crossing(&end, &start),
                (false, false) => return None,
            }
        }
        Some([self.corner(&start)?, self.corner(&end)?])
    }

    /// The polygon that lies inside the guard band, with the triangle's winding.
    pub fn triangle<'c>(
        &self,
        vertices: [u32; 3],
        out: &'c mut [Corner; MAX_CORNERS],
    ) -> Option<&'c [Corner]> {
        let [mut points, mut kept] =
            [&mut [Point::default(); MAX_CORNERS], &mut [Point::default(); MAX_CORNERS]];
        for index in 0..3 {
            points[index] = self.point(vertices[index], VERTEX_WEIGHTS[index])?;
        }
        let mut count = 3;
        for half_space in self.half_spaces(f32::MAX) {
            let polygon = &points[..count];
            if polygon.iter().all(|point| half_space.holds(point)) {
                continue;
            }
            count = 0;
            for (point, next) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let is_inside = half_space.holds(point);
                let crossing = (is_inside != half_space.holds(next)).then(|| {
                    if is_inside {
                        half_space.crossing(point, next)
                    } else {
                        half_space.crossing(next, point)
                    }
                });
                for corner in is_inside.then_some(*point).into_iter().chain(crossing) {
                    // Rounding can add further corners only to a polygon that has no area to speak of.
                    *kept.get_mut(count)? = corner;
                    count += 1;
                }
            }
            std::mem::swap(&mut points, &mut kept);
        }
        for (corner, point) in out.iter_mut().zip(&points[..count]) {
            *corner = self.corner(point)?;
        }
        (count >= 3).then(|| &out[..count])
    }
}
