//! A vector for each patch of a level.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use crate::{Level, Size};

/// The distance between patches, in pixels of their level. Patch 0 is centred on the first square of this side.
pub(crate) const SPACING: usize = 4;

/// A motion, or a position counted from the outer corner of the first pixel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct Vector {
    pub x: f32,
    pub y: f32,
}

impl Vector {
    /// The centre of one of a grid of squares.
    #[inline(always)]
    pub fn centre_of(column: usize, row: usize, side: f32) -> Self {
        Self { x: column as i32 as f32 + 0.5, y: row as i32 as f32 + 0.5 } * side
    }

    /// The L1 distance.
    #[inline(always)]
    pub fn distance(self, other: Self) -> f32 {
        (self.x - other.x).abs() + (self.y - other.y).abs()
    }
}

impl Add for Vector {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Vector {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f32> for Vector {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

impl Level {
    pub(crate) fn patches(self) -> Size {
        self.size.div_ceil(SPACING)
    }
}

/// Its vectors and positions are in pixels of its level.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub size: Size,
    pub vectors: &'a [Vector],
}

/// The four patches whose centres surround a position.
pub(crate) struct Surroundings {
    /// Those of the upper left one.
    pub column: i32,
    pub row: i32,
    /// Row by row.
    pub vectors: [Vector; 4],
    /// From 0 at the upper left one to 1 at the lower right one.
    fraction: Vector,
}

impl Surroundings {
    #[inline(always)]
    pub fn interpolate(&self) -> Vector {
        let [a, b, c, d] = self.vectors;
        let upper = a + (b - a) * self.fraction.x;
        let lower = c + (d - c) * self.fraction.x;
        upper + (lower - upper) * self.fraction.y
    }

    /// How far apart the vectors are.
    #[inline(always)]
    pub fn spread(&self) -> f32 {
        let [a, b, c, d] = self.vectors;
        larger(a.distance(d), b.distance(c))
    }
}

impl<'a> Field<'a> {
    pub fn new(level: Level, vectors: &'a [Vector]) -> Self {
        let size = level.patches();
        Self { size, vectors: &vectors[..size.area()] }
    }

    /// The edges repeat outwards.
    #[inline(always)]
    pub fn at(&self, column: i32, row: i32) -> Vector {
        let column = column.min(self.size.width as i32 - 1).max(0);
        let row = row.min(self.size.height as i32 - 1).max(0);
        self.vectors[row as usize * self.size.width + column as usize]
    }

    /// The position is inside the picture.
    #[inline(always)]
    pub fn around(&self, position: Vector) -> Surroundings {
        // One patch further on, so that truncation rounds down.
        let place = position * (1.0 / SPACING as f32) + Vector { x: 0.5, y: 0.5 };
        let right = place.x as i32;
        let below = place.y as i32;
        let column = right - 1;
        let row = below - 1;
        Surroundings {
            column,
            row,
            vectors: [
                self.at(column, row),
                self.at(right, row),
                self.at(column, below),
                self.at(right, below),
            ],
            fraction: place - Vector { x: right as f32, y: below as f32 },
        }
    }

    /// A patch's vector without outliers or noise: the mean of those in its 3x3 neighbourhood that are near their median.
    #[inline(always)]
    pub fn smoothed(&self, column: i32, row: i32) -> Vector {
        const NEAR: f32 = 0.75;
        let mut vectors = [Vector::default(); 9];
        for (index, vector) in (0..).zip(&mut vectors) {
            *vector = self.at(column + index % 3 - 1, row + index / 3 - 1);
        }
        let median = Vector { x: median(vectors.map(|v| v.x)), y: median(vectors.map(|v| v.y)) };
        let mut sum = median;
        let mut count = 1.0;
        for vector in vectors {
            let weight = if vector.distance(median) < NEAR { 1.0 } else { 0.0 };
            sum = sum + vector * weight;
            count += weight;
        }
        sum * (1.0 / count)
    }
}

/// Unlike `f32::min`, this treats the two zeros alike on every CPU.
#[inline(always)]
pub(crate) fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub(crate) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn sorted([a, b, c]: [f32; 3]) -> [f32; 3] {
    let low = smaller(a, b);
    let high = larger(a, b);
    [smaller(low, c), larger(low, smaller(high, c)), larger(high, c)]
}

/// With its rows and then its columns sorted, a 3x3 matrix has its median on the diagonal that rises to the right.
#[inline(always)]
fn median(values: [f32; 9]) -> f32 {
    let rows = values.as_chunks().0;
    let [a, b, c] = [sorted(rows[0]), sorted(rows[1]), sorted(rows[2])];
    sorted([sorted([a[0], b[0], c[0]])[2], sorted([a[1], b[1], c[1]])[1], sorted([a[2], b[2], c[2]])[0]])[1]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_median_is_the_fifth_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut values = [(); 9].map(|()| f32::from(random.i8(-5..6)));
            let median = super::median(values);
            values.sort_by(f32::total_cmp);
            assert_eq!(median, values[4]);
        }
    }
}
