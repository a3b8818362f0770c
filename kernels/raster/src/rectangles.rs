//! Two triangles that make an upright rectangle, as in text, tiles and user interfaces.
//!
//! They are drawn as one box, so that the waves along the diagonal are not shaded twice. That assumes that the first
//! triangle's planes and vertices give the second one's inputs too, which is checked here bit for bit.
//!
//! Whether a pair is found depends on the scissor, on its place in the draw and on the other varyings, none of which
//! may change a fragment's inputs. So a half interpolates in the same way with and without its partner.

use crate::binner::Chunk;
use crate::planes::in_pixels;
use crate::setup::PIXEL;
use crate::shape::Shape;
use crate::{Plane, Primitive};

/// A triangle with a level and an upright side, one depth and one w.
pub struct Half {
    /// The vertex at the right angle.
    apex: u32,
    across: u32,
    down: u32,
    provoking: u32,
}

impl Chunk<'_> {
    #[inline(always)]
    fn place(&self, vertex: u32) -> [i32; 2] {
        self.projected[vertex as usize].corner([0.0; 2]).at
    }

    /// Sorts the vertices of a triangle that is known to be a half, and to have an area.
    #[inline(always)]
    pub fn half(&self, [first, second, third]: [u32; 3]) -> Half {
        let y = |vertex| self.place(vertex)[1];
        let (down, [one, other]) = if y(first) == y(second) {
            (third, [first, second])
        } else if y(first) == y(third) {
            (second, [first, third])
        } else {
            (first, [second, third])
        };
        let [apex, across] =
            if self.place(one)[0] == self.place(down)[0] { [one, other] } else { [other, one] };
        Half { apex, across, down, provoking: first }
    }

    /// Makes a half's primitive go from the upper end of the diagonal over the apex to the lower end. The other half
    /// then takes the same two steps from the same vertex, in the other order. If a varying changes along one axis
    /// only, one of them adds 0, and both halves give it the same bits.
    #[inline(always)]
    pub fn interpolate_along_sides(&self, half: &Half, primitive: &mut Primitive) {
        let is_level_first = self.place(half.across)[1] < self.place(half.down)[1];
        let [upper, lower] = if is_level_first { [half.across, half.down] } else { [half.down, half.across] };
        let [start, end] = [in_pixels(self.place(upper)), in_pixels(self.place(lower))];
        let slope = |axis: usize| primitive.inverse_w.at_origin / (end[axis] - start[axis]);
        let level = Plane { per_x: slope(0), ..Plane::default() };
        let upright = Plane { per_y: slope(1), ..Plane::default() };
        primitive.origin = start;
        primitive.weights = if is_level_first { [level, upright] } else { [upright, level] };
        primitive.vertices = [upper, half.apex, lower];
    }

    /// The box that two halves cover, if it can stand for them. They must be wound alike.
    pub fn rectangle(&self, near: &Half, far: &Half) -> Option<Shape> {
        let varyings = &self.vertices.varyings;
        let is_same = |one: u32, other: u32| {
            one == other
                || (self.projected[one as usize] == self.projected[other as usize]
                    && varyings.of(one) == varyings.of(other))
        };
        if !is_same(near.across, far.down) || !is_same(near.down, far.across) {
            return None;
        }
        let [apex, across, down, opposite] =
            [near.apex, near.across, near.down, far.apex].map(|it| varyings.of(it));
        let changes_along_one_axis = |word: usize| {
            (apex[word] == across[word] && down[word] == opposite[word])
                || (apex[word] == down[word] && across[word] == opposite[word])
        };
        let provokes_alike =
            |&word: &usize| varyings.of(near.provoking)[word] == varyings.of(far.provoking)[word];
        if !(0..apex.len()).all(changes_along_one_axis) || !varyings.flat.iter().all(provokes_alike) {
            return None;
        }
        let ([x0, y0], [x1, y1]) = (self.place(near.apex), self.place(far.apex));
        let bounds = self.setup.pixels_between([x0.min(x1), y0.min(y1)], [x0.max(x1), y0.max(y1)], PIXEL / 2);
        Some(Shape::of_pixels(bounds))
    }
}
