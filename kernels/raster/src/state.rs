//! The fixed-function state of a draw, as Vulkan defines it.

/// The pixels from `start` up to but not including `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub start: [u32; 2],
    pub end: [u32; 2],
}

impl Rect {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start[0] >= self.end[0] || self.start[1] >= self.end[1]
    }

    #[inline]
    pub fn intersection(&self, other: &Self) -> Self {
        Self {
            start: [self.start[0].max(other.start[0]), self.start[1].max(other.start[1])],
            end: [self.end[0].min(other.end[0]), self.end[1].min(other.end[1])],
        }
    }

    /// The same pixels, counted from `origin`. Those before it are left out.
    #[inline]
    pub fn relative_to(&self, origin: [u32; 2]) -> Self {
        let moved = |[x, y]: [u32; 2]| [x.saturating_sub(origin[0]), y.saturating_sub(origin[1])];
        Self { start: moved(self.start), end: moved(self.end) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    pub origin: [f32; 2],
    /// The height may be negative.
    pub size: [f32; 2],
    /// The depths of the near and the far plane.
    pub depth: [f32; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    pub constant: f32,
    pub slope: f32,
    /// An upper bound if positive, a lower one if negative.
    pub clamp: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PolygonMode {
    #[default]
    Fill,
    Line,
    Point,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineMode {
    /// Vulkan's strict lines.
    #[default]
    Rectangle,
    Bresenham,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RasterState {
    /// Whether primitives are discarded after the vertex stage.
    pub discards: bool,
    pub viewport: Viewport,
    pub scissor: Rect,
    pub culls_front: bool,
    pub culls_back: bool,
    pub is_front_clockwise: bool,
    pub polygon_mode: PolygonMode,
    pub clips_depth: bool,
    pub depth_bias: Option<DepthBias>,
    pub line_width: f32,
    pub line_mode: LineMode,
}
