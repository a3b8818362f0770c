//! Points, which are squares.

use std::collections::TryReserveError;

use crate::binner::Chunk;
use crate::planes::{Corner, Face, in_pixels};
use crate::setup::PIXEL;
use crate::shape::Shape;
use crate::{MAX_POINT_SIZE, Plane};

fn constant(at_origin: f32) -> Plane {
    Plane { at_origin, per_x: 0.0, per_y: 0.0 }
}

impl Chunk<'_> {
    pub fn add_point(&mut self, vertex: u32) -> Result<(), TryReserveError> {
        let projected = &self.projected[vertex as usize];
        if projected.clip_code() != 0 {
            return Ok(());
        }
        let center = projected.corner([0.5, 0.5]);
        let size = self.vertices.point_size(vertex);
        let size = if size > 1.0 { size.min(MAX_POINT_SIZE) } else { 1.0 };
        // Point coordinates are measured from the centre as it was before snapping.
        let [x, y, z, w] = self.vertices.position(vertex);
        let [x, y, _] = self.setup.transform([x / w, y / w, z / w]);
        let [depth, inverse_w, s, t] = center.values.map(constant);
        let slope = center.inverse_w() / size;
        let planes = [depth, inverse_w, Plane { per_x: slope, ..s }, Plane { per_y: slope, ..t }];
        let face = Face { vertices: [vertex; 3], is_front: true };
        let origin = [x / PIXEL as f32, y / PIXEL as f32];
        self.add_shape(self.square(center.at, size), face.primitive(origin, planes))
    }

    /// Draws a corner of a polygon, which has a size of 1 and no point coordinates.
    pub fn add_dot(&mut self, face: &Face, corner: &Corner) -> Result<(), TryReserveError> {
        let primitive = face.primitive(in_pixels(corner.at), corner.values.map(constant));
        self.add_shape(self.square(corner.at, 1.0), primitive)
    }

    #[inline(always)]
    fn square(&self, [x, y]: [i32; 2], size: f32) -> Shape {
        let half = (size * (PIXEL / 2) as f32 + 0.5) as i32;
        if self.setup.samples == 1 {
            let bounds = self.setup.pixels_between([x - half, y - half], [x + half, y + half], PIXEL / 2);
            return Shape::of_pixels(bounds);
        }
        let corners =
            [[x - half, y - half], [x + half, y - half], [x + half, y + half], [x - half, y + half]];
        Shape::polygon(self.setup, corners, true)
    }
}
