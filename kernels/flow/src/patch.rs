//! How well a square of the input matches the reference at some vector. Each row of the square is one SIMD vector.

use std::ops::Range;

use softtensor_tensor::fearless_simd::f32x8;
use softtensor_tensor::fearless_simd::prelude::*;

use crate::field::{Vector, larger, smaller};
use crate::pyramid::Plane;

pub(crate) const SIDE: i32 = 8;
/// A patch with fewer rows or columns than this in both pictures says nothing.
const MIN_OVERLAP: i32 = 3;
/// How much of a difference in mean brightness is put down to lighting. The rest tells flat areas apart.
const LIGHTING: f32 = 0.9;

/// One level of both pyramids.
#[derive(Clone, Copy)]
pub(crate) struct Planes<'a> {
    pub input: Plane<'a>,
    pub reference: Plane<'a>,
}

pub(crate) struct Patch<'a, S: Simd> {
    simd: S,
    planes: &'a Planes<'a>,
    left: i32,
    top: i32,
    side: i32,
}

/// A vector as whole pixels and what remains.
#[derive(Clone, Copy)]
struct Displacement {
    x: i32,
    y: i32,
    fraction: Vector,
}

impl Displacement {
    #[inline(always)]
    fn of(vector: Vector) -> Self {
        // Beyond any picture, and far from overflow.
        const FAR: i32 = 1 << 20;
        let whole = Vector { x: vector.x.floor(), y: vector.y.floor() };
        Self {
            x: (whole.x as i32).clamp(-FAR, FAR),
            y: (whole.y as i32).clamp(-FAR, FAR),
            fraction: vector - whole,
        }
    }
}

/// The pixels of a patch that lie in both pictures.
struct Overlap<S: Simd> {
    rows: Range<i32>,
    /// 1 for each column that counts, and otherwise 0.
    columns: f32x8<S>,
    /// The weight of one pixel in a mean.
    share: f32,
}

impl<S: Simd> Overlap<S> {
    #[inline(always)]
    fn mean(&self, column_sums: f32x8<S>) -> f32 {
        (column_sums * self.columns).reduce_sum() * self.share
    }
}

/// Those of `side` pixels from `start` that lie in `0..len`, both before and after a move.
#[inline(always)]
fn overlap_along(start: i32, side: i32, len: usize, moved: i32, fraction: f32) -> Option<Range<i32>> {
    let reach = moved + i32::from(fraction > 0.5);
    let range = (-start - reach.min(0)).max(0)..(len as i32 - start - reach.max(0)).min(side);
    (range.end - range.start >= MIN_OVERLAP).then_some(range)
}

impl<'a, S: Simd> Patch<'a, S> {
    /// The square of this side, at most [`SIDE`], that is nearest to being centred on a position.
    #[inline(always)]
    pub fn centred(simd: S, planes: &'a Planes<'a>, position: Vector, side: i32) -> Self {
        let start = |centre: f32| (centre + 0.5 * (side + 1) as f32) as i32 - side;
        Self { simd, planes, left: start(position.x), top: start(position.y), side }
    }

    #[inline(always)]
    fn load(&self, pixels: &[f32], index: usize) -> f32x8<S> {
        f32x8::from_slice(self.simd, &pixels[index..index + SIDE as usize])
    }

    #[inline(always)]
    fn overlap(&self, moved: Displacement) -> Option<Overlap<S>> {
        const STEP: [f32; 16] = [1., 1., 1., 1., 1., 1., 1., 1., 0., 0., 0., 0., 0., 0., 0., 0.];
        let size = self.planes.input.size;
        let columns = overlap_along(self.left, self.side, size.width, moved.x, moved.fraction.x)?;
        let rows = overlap_along(self.top, self.side, size.height, moved.y, moved.fraction.y)?;
        let share = 1.0 / ((columns.end - columns.start) * (rows.end - rows.start)) as f32;
        let columns = self.load(&STEP, (SIDE - columns.end) as usize)
            - self.load(&STEP, (SIDE - columns.start) as usize);
        Some(Overlap { rows, columns, share })
    }

    #[inline(always)]
    pub fn stays_mostly_inside(&self, vector: Vector) -> bool {
        let pixels = (self.side * self.side) as f32;
        self.overlap(Displacement::of(vector)).is_some_and(|overlap| overlap.share * pixels <= 2.0)
    }

    /// Calls `visit` with the index of each row in the input, and the moved reference less the input.
    #[inline(always)]
    fn for_each_difference(
        &self,
        moved: Displacement,
        rows: &Range<i32>,
        mut visit: impl FnMut(usize, f32x8<S>),
    ) {
        let Planes { input, reference } = *self.planes;
        let stride = input.stride();
        let mut own = input.index(self.left, self.top + rows.start);
        let mut other = reference.index(self.left + moved.x, self.top + rows.start + moved.y);
        let mut upper = self.between_columns(other, moved.fraction.x);
        for _ in rows.clone() {
            other += stride;
            let lower = self.between_columns(other, moved.fraction.x);
            visit(own, upper + (lower - upper) * moved.fraction.y - self.load(input.pixels, own));
            upper = lower;
            own += stride;
        }
    }

    #[inline(always)]
    fn between_columns(&self, index: usize, fraction: f32) -> f32x8<S> {
        let pixels = &self.planes.reference.pixels[index..index + SIDE as usize + 1];
        let left = self.load(pixels, 0);
        left + (self.load(pixels, 1) - left) * fraction
    }

    /// Twice the input's derivatives across and down, for the row at `index`.
    #[inline(always)]
    fn slopes(&self, index: usize) -> [f32x8<S>; 2] {
        let input = self.planes.input;
        let stride = input.stride();
        [
            self.load(input.pixels, index + 1) - self.load(input.pixels, index - 1),
            self.load(input.pixels, index + stride) - self.load(input.pixels, index - stride),
        ]
    }

    /// The mean squared difference, less what lighting explains. `None` if the vector leads out of the picture.
    #[inline(always)]
    pub fn error(&self, vector: Vector) -> Option<f32> {
        let moved = Displacement::of(vector);
        let overlap = self.overlap(moved)?;
        let [mut sums, mut squares] = [f32x8::splat(self.simd, 0.0); 2];
        self.for_each_difference(
            moved,
            &overlap.rows,
            #[inline(always)]
            |_, difference| {
                sums += difference;
                squares += difference * difference;
            },
        );
        let mean = overlap.mean(sums);
        Some(overlap.mean(squares) - LIGHTING * mean * mean)
    }

    /// The variance of the input. An unrelated patch has about twice this as its error.
    #[inline(always)]
    pub fn variance(&self) -> f32 {
        let Some(overlap) = self.overlap(Displacement::of(Vector::default())) else { return 0.0 };
        let input = self.planes.input;
        let [mut sums, mut squares] = [f32x8::splat(self.simd, 0.0); 2];
        for row in overlap.rows.clone() {
            let pixels = self.load(input.pixels, input.index(self.left, self.top + row));
            sums += pixels;
            squares += pixels * pixels;
        }
        let mean = overlap.mean(sums);
        larger(overlap.mean(squares) - mean * mean, 0.0)
    }

    /// One step of Lucas and Kanade's method, of at most a pixel along each axis.
    ///
    /// The step is damped by the error, so that noise moves nothing along an edge or in a flat area.
    #[inline(always)]
    pub fn refine(&self, vector: Vector) -> Vector {
        const DAMPING_BY_ERROR: f32 = 0.1;
        const LEAST_DAMPING: f32 = 0.1;

        let moved = Displacement::of(vector);
        let Some(overlap) = self.overlap(moved) else { return vector };
        // The sums of the slopes, x and y, of the differences, d, and of their products.
        let [mut x, mut y, mut d, mut xx, mut xy, mut yy, mut xd, mut yd, mut dd] =
            [f32x8::splat(self.simd, 0.0); 9];
        self.for_each_difference(
            moved,
            &overlap.rows,
            #[inline(always)]
            |index, difference| {
                let [across, down] = self.slopes(index);
                x += across;
                y += down;
                d += difference;
                xx += across * across;
                xy += across * down;
                yy += down * down;
                xd += across * difference;
                yd += down * difference;
                dd += difference * difference;
            },
        );
        let [x, y, d] = [overlap.mean(x), overlap.mean(y), overlap.mean(d)];
        let damping = LEAST_DAMPING + DAMPING_BY_ERROR * (overlap.mean(dd) - LIGHTING * d * d);
        let xx = overlap.mean(xx) - LIGHTING * x * x + damping;
        let xy = overlap.mean(xy) - LIGHTING * x * y;
        let yy = overlap.mean(yy) - LIGHTING * y * y + damping;
        let xd = overlap.mean(xd) - LIGHTING * x * d;
        let yd = overlap.mean(yd) - LIGHTING * y * d;

        // The normal equations. The 2 makes up for the doubled slopes.
        let step = Vector { x: yy * xd - xy * yd, y: xx * yd - xy * xd } * (2.0 / (xx * yy - xy * xy));
        let limited = |step: f32| smaller(larger(step, -1.0), 1.0);
        vector - Vector { x: limited(step.x), y: limited(step.y) }
    }
}
