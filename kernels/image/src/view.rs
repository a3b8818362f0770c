use softtensor_tensor::Span;

use crate::{Conversion, Corners, Format, Level, MAX_LEVELS};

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
    /// If there is one, all of the above describes luma.
    conversion: Option<Conversion>,
    chroma: [Option<(Span<'a>, Format, Level)>; 2],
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
            conversion: None,
            chroma: [None; 2],
        };
        for level in levels {
            let [x, y, z] = level.extent.map(|side| side.checked_sub(1));
            let last = [x? / format.block_side(), y? / format.block_side(), z?];
            span.get(level.offset_of(last, format.size), format.size)?;
            u32::try_from(level.offset_of([last[0], last[1], 0], format.size) - level.offset).ok()?;
            *view.levels.get_mut(view.level_count)? = level;
            view.level_count += 1;
        }
        (view.level_count > 0).then_some(view)
    }

    /// As many texels as the span holds, up to the limit of 2^27.
    pub fn texel_buffer(span: Span<'a>, format: Format) -> Option<Self> {
        let width = (span.len() / format.size).min(1 << 27) as u32;
        Self::new(span, format, Dimension::Line, [Level { extent: [width, 1, 1], ..Level::default() }])
    }

    /// This view as the luma of a Y'CbCr image. One plane has both Cb and Cr, or two have one each.
    pub fn with_chroma(self, first: &Self, second: Option<&Self>, conversion: Conversion) -> Self {
        let chroma =
            [Some(first), second].map(|plane| plane.map(|plane| (plane.span, plane.format, plane.levels[0])));
        Self { conversion: Some(conversion), chroma, ..self }
    }

    pub fn conversion(&self) -> Option<Conversion> {
        self.conversion
    }

    /// Empty unless there is a conversion.
    pub fn chroma_planes(&self) -> impl Iterator<Item = Self> {
        let planes = self.chroma.iter().flatten();
        planes.filter_map(|&(span, format, level)| Self::new(span, format, self.dimension, [level]))
    }

    pub fn span(&self) -> Span<'a> {
        self.span
    }

    pub fn format(&self) -> &Format {
        &self.format
    }

    /// The bytes from the first texel of a level to the end of its last.
    pub fn level_span(&self, level: usize) -> Span<'a> {
        let (level, side) = (&self.levels()[level], self.format.block_side());
        let [x, y, z] = level.extent.map(|count| count - 1);
        let end = level.offset_of([x / side, y / side, z], self.format.size) + self.format.size;
        self.span.clamped(level.offset, end - level.offset)
    }

    /// The bytes of one row of the first level: of texels, or of compressed blocks.
    #[inline]
    pub(crate) fn row(&self, y: u32, z: u32) -> Span<'a> {
        let (level, size) = (&self.levels[0], self.format.size);
        self.span
            .get(
                level.offset_of([0, y, z], size),
                level.extent[0].div_ceil(self.format.block_side()) as usize * size,
            )
            .expect("the row exists")
    }

    /// The bytes of each row of a box in the first level.
    pub fn rows(&self, corners: Corners) -> impl Iterator<Item = Span<'a>> {
        let [x, y, z] =
            [(0, self.format.block_side()), (1, self.format.block_side()), (2, 1)].map(|(axis, side)| {
                let [first, second] = corners.map(|corner| corner[axis] as u32);
                first.min(second) / side..first.max(second).div_ceil(side)
            });
        let starts = z.flat_map(move |z| y.clone().map(move |y| [x.start, y, z]));
        let length = (x.end - x.start) as usize * self.format.size;
        starts.map(move |start| self.span.clamped(self.levels[0].offset_of(start, self.format.size), length))
    }

    /// Never empty. Offsets count from the start of the span.
    pub fn levels(&self) -> &[Level] {
        &self.levels[..self.level_count]
    }

    /// The width, the height and the depth or the number of layers of a level, where a cube is one layer.
    /// Zeros if there is no such level.
    pub fn size(&self, level: u32) -> [u32; 3] {
        let per_layer = if self.dimension == crate::Dimension::Cube { 6 } else { self.samples };
        self.levels()
            .get(level as usize)
            .map_or([0; 3], |&Level { extent: [width, height, depth], .. }| {
                [width, height, depth / per_layer]
            })
    }
}
