//! Which vertices of a list, a strip or a fan make up each primitive.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
}

/// How a topology uses its vertices.
#[derive(Clone, Copy)]
pub struct Pattern {
    /// The vertices that are drawn of each primitive.
    pub corners: usize,
    /// The vertices that the first primitive needs.
    pub length: u32,
    /// The further ones that each later primitive needs.
    pub stride: u32,
}

impl Pattern {
    /// How many primitives that many vertices complete.
    pub fn primitives(self, vertices: u32) -> u32 {
        vertices.checked_sub(self.length).map_or(0, |further| further / self.stride + 1)
    }

    /// Whether the vertices are just the primitives' corners, one after the other.
    pub fn is_plain_list(self) -> bool {
        self.corners as u32 == self.length && self.length == self.stride
    }
}

impl Topology {
    pub(crate) fn pattern(self) -> Pattern {
        let (corners, length, stride) = match self {
            Self::PointList => (1, 1, 1),
            Self::LineList => (2, 2, 2),
            Self::LineStrip => (2, 2, 1),
            Self::TriangleList => (3, 3, 3),
            Self::TriangleStrip | Self::TriangleFan => (3, 3, 1),
            Self::LineListWithAdjacency => (2, 4, 4),
            Self::LineStripWithAdjacency => (2, 4, 1),
            Self::TriangleListWithAdjacency => (3, 6, 6),
            Self::TriangleStripWithAdjacency => (3, 6, 2),
        };
        Pattern { corners, length, stride }
    }

    /// The vertices of primitive `i`, the provoking one first. Points and lines repeat their last.
    #[inline(always)]
    pub(crate) fn corners(self, i: u32) -> [u32; 3] {
        match self {
            Self::PointList => [i; 3],
            Self::LineList => [2 * i, 2 * i + 1, 2 * i + 1],
            Self::LineStrip => [i, i + 1, i + 1],
            Self::TriangleList => [3 * i, 3 * i + 1, 3 * i + 2],
            Self::TriangleStrip => [i, i + 1 + i % 2, i + 2 - i % 2],
            Self::TriangleFan => [i + 1, i + 2, 0],
            Self::LineListWithAdjacency => [4 * i + 1, 4 * i + 2, 4 * i + 2],
            Self::LineStripWithAdjacency => [i + 1, i + 2, i + 2],
            Self::TriangleListWithAdjacency => [6 * i, 6 * i + 2, 6 * i + 4],
            Self::TriangleStripWithAdjacency => [2 * i, 2 * (i + 1 + i % 2), 2 * (i + 2 - i % 2)],
        }
    }
}
