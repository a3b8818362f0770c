//! The planes that interpolate across a primitive.

use std::ops::{Add, Div, Mul, Sub};

use crate::setup::PIXEL;
use crate::{Plane, Primitive};

/// An `f32` or a vector of them. Formulas that take either give the same bits for both.
pub trait Real:
    Copy
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Mul<f32, Output = Self>
{
}

impl<T> Real for T where
    T: Copy
        + Sub<Output = T>
        + Mul<Output = T>
        + Div<Output = T>
        + Add<f32, Output = T>
        + Mul<f32, Output = T>
{
}

/// The quantities of a [`Primitive`]: depth, 1 / w, and the two weights.
pub const QUANTITIES: usize = 4;

/// A corner of a primitive in the framebuffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Corner {
    /// In subpixels.
    pub at: [i32; 2],
    pub values: [f32; QUANTITIES],
}

impl Corner {
    #[inline(always)]
    pub fn depth(&self) -> f32 {
        self.values[0]
    }

    #[inline(always)]
    pub fn inverse_w(&self) -> f32 {
        self.values[1]
    }
}

/// A subpixel in pixels, which an `f32` holds exactly.
#[inline(always)]
pub fn in_pixels([x, y]: [i32; 2]) -> [f32; 2] {
    [x as f32 / PIXEL as f32, y as f32 / PIXEL as f32]
}

/// Which vertices a primitive takes its attributes from, and which side of it is seen.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub vertices: [u32; 3],
    pub is_front: bool,
}

impl Face {
    #[inline(always)]
    pub fn primitive(&self, origin: [f32; 2], planes: [Plane; QUANTITIES]) -> Primitive {
        let [depth, inverse_w, to_second, to_third] = planes;
        Primitive {
            origin,
            depth,
            inverse_w,
            weights: [to_second, to_third],
            vertices: self.vertices,
            provoking: self.vertices[0],
            is_front_facing: self.is_front.into(),
        }
    }
}

/// How the barycentric coordinates of a triangle's second and third corner change from pixel to pixel.
pub struct Gradients<T> {
    per_x: [T; 2],
    per_y: [T; 2],
}

impl<T: Real> Gradients<T> {
    /// Takes the sides from the first corner to the other two, in subpixels, and their cross product.
    #[inline(always)]
    pub fn new(second: [T; 2], third: [T; 2], cross: T) -> Self {
        let forwards = cross * (1.0 / PIXEL as f32);
        let backwards = forwards * -1.0;
        Self {
            per_x: [third[1] / forwards, second[1] / backwards],
            per_y: [third[0] / backwards, second[0] / forwards],
        }
    }

    /// The members of the [`Plane`] through a value at each corner. Equal values give slopes of exactly 0.
    #[inline(always)]
    pub fn plane(&self, [first, second, third]: [T; 3]) -> [T; 3] {
        let rise = second - first;
        let fall = first - third;
        [first, rise * self.per_x[0] - fall * self.per_x[1], rise * self.per_y[0] - fall * self.per_y[1]]
    }
}

/// Twice the area of a triangle, which is positive if it is clockwise.
#[inline(always)]
pub fn cross([first, second, third]: [&Corner; 3]) -> i64 {
    let side = |corner: &Corner, axis: usize| i64::from(corner.at[axis] - first.at[axis]);
    side(second, 0) * side(third, 1) - side(third, 0) * side(second, 1)
}

/// The planes of a triangle that has an area, from any subpixel. Clipping leaves long slivers with distant corners,
/// for which [`Gradients`] would be too coarse.
pub fn across_triangle([first, second, third]: [&Corner; 3], origin: [i32; 2]) -> [Plane; QUANTITIES] {
    let area = cross([first, second, third]) as f64;
    let from_first = |at: [i32; 2]| [f64::from(at[0] - first.at[0]), f64::from(at[1] - first.at[1])];
    let [[x1, y1], [x2, y2], [x, y]] = [second.at, third.at, origin].map(from_first);
    std::array::from_fn(|index| {
        let [start, second, third] = [first, second, third].map(|corner| f64::from(corner.values[index]));
        let per_x = ((second - start) * y2 - (third - start) * y1) / area;
        let per_y = ((third - start) * x1 - (second - start) * x2) / area;
        let at_origin = (start + per_x * x + per_y * y) as f32;
        Plane { at_origin, per_x: per_x as f32 * PIXEL as f32, per_y: per_y as f32 * PIXEL as f32 }
    })
}

/// The planes of a line that has a length, from its start. They change only in one `direction`.
pub fn along_line([start, end]: [&Corner; 2], direction: [f32; 2]) -> [Plane; QUANTITIES] {
    let [x, y] = [0, 1].map(|axis| (end.at[axis] - start.at[axis]) as f32 / PIXEL as f32);
    let length = x * direction[0] + y * direction[1];
    std::array::from_fn(|index| {
        let slope = (end.values[index] - start.values[index]) / length;
        Plane { at_origin: start.values[index], per_x: slope * direction[0], per_y: slope * direction[1] }
    })
}
