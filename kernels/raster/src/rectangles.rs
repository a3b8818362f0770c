//! Two triangles that make an upright rectangle, as in text, tiles and user interfaces.
//!
//! They are drawn as one box, so that the waves along the diagonal are not shaded twice. That assumes that the first
//! triangle's planes and vertices give the second one's inputs too, which is checked here bit for bit.

use crate::binner::Chunk;
use crate::setup::PIXEL;
use crate::shape::Shape;

/// A triangle with a level and an upright side.
struct Half {
    /// The vertex at the right angle.
    apex: u32,
    across: u32,
    down: u32,
}

impl Chunk<'_> {
    fn place(&self, vertex: u32) -> [i32; 2] {
        self.projected[vertex as usize].corner([0.0; 2]).at
    }

    fn half(&self, [first, second, third]: [u32; 3]) -> Option<Half> {
        [[first, second, third], [second, third, first], [third, first, second]].into_iter().find_map(
            |[apex, one, other]| {
                let [x, y] = self.place(apex);
                let [across, down] = if self.place(one)[1] == y { [one, other] } else { [other, one] };
                (self.place(across)[1] == y && self.place(down)[0] == x).then_some(Half {
                    apex,
                    across,
                    down,
                })
            },
        )
    }

    /// The box that two triangles cover, if it can stand for them. They must be unclipped and wound alike, have an area,
    /// and each have one depth and one w.
    pub fn rectangle(&self, first: [u32; 3], second: [u32; 3]) -> Option<Shape> {
        let (near, far) = (self.half(first)?, self.half(second)?);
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
        let provokes_alike = |&word: &usize| varyings.of(first[0])[word] == varyings.of(second[0])[word];
        if !(0..apex.len()).all(changes_along_one_axis) || !varyings.flat.iter().all(provokes_alike) {
            return None;
        }
        let ([x0, y0], [x1, y1]) = (self.place(near.apex), self.place(far.apex));
        let bounds = self.setup.pixels_between([x0.min(x1), y0.min(y1)], [x0.max(x1), y0.max(y1)], PIXEL / 2);
        Some(Shape::of_pixels(bounds))
    }
}
