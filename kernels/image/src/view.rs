use softtensor_tensor::Span;

use crate::{Format, Level, MAX_LEVELS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// A 1D image or a texel buffer.
    Line,
    Plane,
    Volume,
    /// Six layers make a cube.
    Cube,
}

/// Where a component of a read texel comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    R,
    G,
    B,
    A,
    Zero,
    One,
}

/// Some levels and layers of an image, or a texel buffer. Every texel lies inside the span.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    span: Span<'a>,
    format: Format,
    levels: [Level; MAX_LEVELS],
    level_count: usize,
    pub dimension: Dimension,
    pub samples: u32,
    pub swizzle: [Component; 4],
}

impl<'a> View<'a> {
    pub const IDENTITY: [Component; 4] = [Component::R, Component::G, Component::B, Component::A];

    /// A single-sampled view with no swizzle. `None` if it has no texels or too many levels, or does not fit the span.
    pub fn new(
        span: Span<'a>,
        format: Format,
        dimension: Dimension,
        levels: impl IntoIterator<Item = Level>,
    ) -> Option<Self> {
        let mut view = Self {
            span,
            format,
            levels: Default::default(),
            level_count: 0,
            dimension,
            samples: 1,
            swizzle: Self::IDENTITY,
        };
        for level in levels {
            let [x, y, z] = level.extent.map(|side| side.checked_sub(1));
            let last = [x? / format.block_side(), y? / format.block_side(), z?];
            span.get(level.offset_of(last, format.size), format.size)?;
            u32::try_from(level.row_pitch).ok()?;
            *view.levels.get_mut(view.level_count)? = level;
            view.level_count += 1;
        }
        (view.level_count > 0).then_some(view)
    }

    /// As many texels as the span holds.
    pub fn texel_buffer(span: Span<'a>, format: Format) -> Option<Self> {
        let width = (span.len() / format.size).min(i32::MAX as usize) as u32;
        Self::new(span, format, Dimension::Line, [Level { extent: [width, 1, 1], ..Level::default() }])
    }

    pub(crate) fn unswizzled(&self) -> Self {
        Self { swizzle: Self::IDENTITY, ..*self }
    }

    pub fn span(&self) -> Span<'a> {
        self.span
    }

    pub fn format(&self) -> &Format {
        &self.format
    }

    /// Never empty. Offsets count from the start of the span.
    pub fn levels(&self) -> &[Level] {
        &self.levels[..self.level_count]
    }
}
