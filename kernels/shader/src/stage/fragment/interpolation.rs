//! What a primitive has at a place in a pixel.

use std::mem::offset_of;

use softtensor_raster::{Plane, Primitive};

use super::lanes::Lanes;
use super::{FragmentConstants, regions};
use crate::ir::{Alu, Value};
use crate::library::maths;
use crate::stage::graphics::Link;

/// A place in each lane's pixel.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub lanes: &'a Lanes<'a>,
    /// From the pixel's upper left corner.
    pub place: [Value; 2],
}

impl Point<'_> {
    /// The value of the [`Plane`] at `offset` in the primitive.
    fn on_plane(self, offset: usize) -> Value {
        let Self { lanes, place } = self;
        let b = lanes.b;
        let [x, y] = [0, 1].map(|axis| {
            let window = b.fadd(b.unary(Alu::SToF, lanes.pixel(axis as u8)), place[axis]);
            b.fsub(window, lanes.primitive_word(offset_of!(Primitive, origin) + 4 * axis))
        });
        let [at_origin, per_x, per_y] =
            [offset_of!(Plane, at_origin), offset_of!(Plane, per_x), offset_of!(Plane, per_y)]
                .map(|field| lanes.primitive_word(offset + field));
        b.fma(y, per_y, b.fma(x, per_x, at_origin))
    }

    pub fn depth(self) -> Value {
        clamp_depth(self.lanes, self.on_plane(offset_of!(Primitive, depth)))
    }

    pub fn inverse_w(self) -> Value {
        self.on_plane(offset_of!(Primitive, inverse_w))
    }

    /// The weight of the step to the second vertex, or of that from there to the third.
    pub fn weight(self, which: usize) -> Value {
        let b = self.lanes.b;
        b.fmul(
            self.on_plane(offset_of!(Primitive, weights) + which * size_of::<Plane>()),
            maths::reciprocal(b, self.inverse_w()),
        )
    }

    pub fn interpolate(self, links: &[Link], link: Link) -> Value {
        let b = self.lanes.b;
        let [first, second, third] = [0, 1, 2]
            .map(|corner| at_vertex(self.lanes, links, link, offset_of!(Primitive, vertices) + 4 * corner));
        // Working from differences keeps a constant exact.
        let value =
            b.fma(self.weight(1), b.fsub(third, second), b.fma(self.weight(0), b.fsub(second, first), first));
        if link.is_times_w { b.fmul(value, self.inverse_w()) } else { value }
    }
}

/// One of the `links` as the provoking vertex has it.
pub fn flat(lanes: &Lanes, links: &[Link], link: Link) -> Value {
    at_vertex(lanes, links, link, offset_of!(Primitive, provoking))
}

/// One of the `links`, of the vertex whose number is at `offset` in the primitive.
fn at_vertex(lanes: &Lanes, links: &[Link], link: Link, offset: usize) -> Value {
    let b = lanes.b;
    let word = links.binary_search(&link).expect("every input is linked") as u32;
    let vertex = lanes.primitive_word(offset);
    lanes.read(regions::VARYINGS, b.add(b.mul(vertex, 4 * links.len() as u32), 4 * word))
}

pub fn clamp_depth(lanes: &Lanes, depth: Value) -> Value {
    let [low, high] = [0, 4].map(|end| lanes.constant(offset_of!(FragmentConstants, depth_range) + end));
    lanes.b.fmin(lanes.b.fmax(depth, low), high)
}
