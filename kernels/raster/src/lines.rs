//! Lines, as rectangles or by the diamond-exit rule.

use std::collections::TryReserveError;

use crate::binner::Chunk;
use crate::clip::VERTEX_WEIGHTS;
use crate::planes::{Corner, Face, along_line, in_pixels};
use crate::setup::PIXEL;
use crate::shape::{Edge, Shape};
use crate::{LineMode, MAX_LINE_WIDTH, SUBPIXEL_BITS, Setup};

impl Chunk<'_> {
    pub fn add_line(&mut self, ends: [u32; 2]) -> Result<(), TryReserveError> {
        let [start, end] = ends.map(|vertex| &self.projected[vertex as usize]);
        let corners = if start.clip_code() | end.clip_code() == 0 {
            Some([start.corner(VERTEX_WEIGHTS[0]), end.corner(VERTEX_WEIGHTS[1])])
        } else if start.clip_code() & end.clip_code() == 0 {
            self.clipper().line(ends)
        } else {
            None
        };
        let face = Face { vertices: [ends[0], ends[1], ends[1]], is_front: true };
        corners.map_or(Ok(()), |corners| self.add_segment(&face, corners.each_ref()))
    }

    pub fn add_segment(&mut self, face: &Face, ends: [&Corner; 2]) -> Result<(), TryReserveError> {
        let [start, end] = ends.map(|corner| corner.at);
        if start == end {
            return Ok(());
        }
        let major = usize::from(start[1].abs_diff(end[1]) > start[0].abs_diff(end[0]));
        let segment = Segment { start, end, major };
        let width = self.setup.state.line_width;
        let width = if width > 1.0 { width.min(MAX_LINE_WIDTH) } else { 1.0 };
        let (shape, direction) = match self.setup.state.line_mode {
            LineMode::Rectangle => (segment.rectangle(self.setup, width), segment.direction()),
            LineMode::Bresenham => (
                segment.bresenham(self.setup, (width + 0.5) as i32),
                [0, 1].map(|axis| f32::from(axis == major)),
            ),
        };
        self.add_shape(shape, face.primitive(in_pixels(start), along_line(ends, direction)))
    }
}

struct Segment {
    start: [i32; 2],
    end: [i32; 2],
    /// The axis along which it is longer.
    major: usize,
}

impl Segment {
    fn is_forwards(&self) -> bool {
        self.end[self.major] > self.start[self.major]
    }

    /// A point, moved along the minor axis.
    fn beside(&self, mut point: [i32; 2], distance: i32) -> [i32; 2] {
        point[1 - self.major] += distance;
        point
    }

    fn direction(&self) -> [f32; 2] {
        [0, 1].map(|axis| (self.end[axis] - self.start[axis]) as f32)
    }

    /// The parallelogram that reaches `offset` to either side. The first and the third edge are the long ones.
    fn widened(&self, setup: &Setup, offset: [i32; 2], is_clockwise: bool) -> Shape {
        let corners = [(self.start, -1), (self.end, -1), (self.end, 1), (self.start, 1)]
            .map(|([x, y], side)| [x + side * offset[0], y + side * offset[1]]);
        Shape::polygon(setup, corners, is_clockwise)
    }

    fn rectangle(&self, setup: &Setup, width: f32) -> Shape {
        let [x, y] = self.direction();
        let scale = width * (PIXEL / 2) as f32 / (x * x + y * y).sqrt();
        self.widened(setup, [-y, x].map(|normal| (normal * scale).round() as i32), true)
    }

    /// Where the line crosses the middle of a column or a row, the diamond that it meets is that of the pixel whose
    /// centre is nearest. So only the ends differ from a parallelogram that is sampled at pixel centres.
    fn bresenham(&self, setup: &Setup, width: i32) -> Shape {
        let half_width = width * PIXEL / 2;
        let is_clockwise = self.is_forwards() == (self.major == 0);
        let [first_side, _, second_side, _] =
            self.widened(setup, self.beside([0; 2], half_width), is_clockwise).edges;
        let [start, end] =
            [self.start, self.end].map(|point| self.next_diamond(self.beside(point, PIXEL / 2 - half_width)));
        let [first, last] = if self.is_forwards() { [start, end] } else { [end + 1, start + 1] };
        let minor = 1 - self.major;
        let mut low = [first * PIXEL; 2];
        let mut high = [last * PIXEL; 2];
        low[minor] = self.start[minor].min(self.end[minor]) - half_width - PIXEL;
        high[minor] = self.start[minor].max(self.end[minor]) + half_width + PIXEL;
        Shape {
            edges: [first_side, second_side, Edge::default(), Edge::default()],
            bounds: setup.pixels_between(low, high, PIXEL / 2),
            covers_whole_pixels: true,
        }
    }

    /// The column or the row of the first diamond that the line leaves from `point` on. As Vulkan says, the point
    /// counts as being a little to the left, and by even less higher up.
    fn next_diamond(&self, point: [i32; 2]) -> i32 {
        let pixel = point.map(|subpixel| (subpixel - 1) >> SUBPIXEL_BITS);
        let from_center = [0, 1].map(|axis| point[axis] - pixel[axis] * PIXEL - PIXEL / 2);
        let distance = from_center[0].abs() + from_center[1].abs();
        let is_inside = distance < PIXEL / 2 || (distance == PIXEL / 2 && from_center[0] > 0);
        let has_passed = !is_inside && (from_center[self.major] > 0) == self.is_forwards();
        let step = if self.is_forwards() { 1 } else { -1 };
        pixel[self.major] + step * i32::from(has_passed)
    }
}
