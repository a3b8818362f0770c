//! Triangles that go one at a time: those that need clipping, and those that are drawn as lines or points.

use std::collections::TryReserveError;

use crate::PolygonMode;
use crate::binner::Chunk;
use crate::clip::{MAX_CORNERS, VERTEX_WEIGHTS};
use crate::planes::{Corner, Face, across_triangle, cross, in_pixels};
use crate::shape::Shape;

fn fan(corners: &[Corner]) -> impl Iterator<Item = [&Corner; 3]> {
    corners[1..].windows(2).map(|pair| [&corners[0], &pair[0], &pair[1]])
}

impl Chunk<'_> {
    pub fn add_polygon(&mut self, vertices: [u32; 3]) -> Result<(), TryReserveError> {
        let projected = vertices.map(|vertex| &self.projected[vertex as usize]);
        let [first, second, third] = projected.map(|vertex| vertex.clip_code());
        if first | second | third == 0 {
            let corners = [0, 1, 2].map(|index| projected[index].corner(VERTEX_WEIGHTS[index]));
            return self.add_corners(vertices, &corners);
        }
        if first & second & third != 0 {
            return Ok(());
        }
        let mut corners = [Corner::default(); MAX_CORNERS];
        let corners = self.clipper().triangle(vertices, &mut corners);
        corners.map_or(Ok(()), |corners| self.add_corners(vertices, corners))
    }

    fn add_corners(&mut self, vertices: [u32; 3], corners: &[Corner]) -> Result<(), TryReserveError> {
        let area: i64 = fan(corners).map(cross).sum();
        // Without an area, the outline is still drawn, and faces away.
        let is_clockwise = if area == 0 { !self.setup.state.is_front_clockwise } else { area > 0 };
        if self.setup.culls(is_clockwise) {
            return Ok(());
        }
        let face = Face { vertices, is_front: self.setup.is_front(is_clockwise) };
        // Snapping may turn a sliver over, and the other pieces then cover its place.
        let pieces = || fan(corners).filter(|&piece| cross(piece) * area.signum() > 0);
        let largest_depth = corners.iter().map(|corner| corner.depth().abs()).fold(0.0, f32::max);
        let largest_piece =
            self.setup.state.depth_bias.and_then(|_| pieces().max_by_key(|&piece| cross(piece).abs()));
        let bias = largest_piece.map_or(0.0, |piece| {
            self.setup.depth_bias(&across_triangle(piece, piece[0].at)[0], largest_depth)
        });
        let biased = |corner: &Corner| {
            let mut corner = *corner;
            corner.values[0] += bias;
            corner
        };
        match self.setup.state.polygon_mode {
            PolygonMode::Fill => pieces().try_for_each(|piece| {
                let origin = self.setup.nearest_in_viewport(piece[0].at);
                let mut primitive = face.primitive(in_pixels(origin), across_triangle(piece, origin));
                primitive.depth.at_origin += bias;
                let shape = Shape::polygon(self.setup, piece.map(|corner| corner.at), is_clockwise);
                self.add_shape(shape, primitive)
            }),
            PolygonMode::Line => (corners.iter().zip(corners.iter().cycle().skip(1)))
                .try_for_each(|(start, end)| self.add_segment(&face, [&biased(start), &biased(end)])),
            PolygonMode::Point => corners.iter().try_for_each(|corner| self.add_dot(&face, &biased(corner))),
        }
    }
}
