//! Optical flow: for each cell of one picture, where it lies in another.
//!
//! Both pictures become `pyramid`s of luma. Each level has a `field` of vectors, one for each of its overlapping
//! `patch`es. From coarse to fine, `search` gives a patch the best of a few candidates and refines that by gradients.
//! `output` then turns the finest field into a vector for each cell.
//!
//! The patches and their inverse-compositional refinement follow Kroeger et al., "Fast Optical Flow using Dense Inverse
//! Search" (2016). Candidates from neighbours, hints and the last frame follow de Haan's recursive search (1993).
//!
//! Every pass reads only the passes before it, and floats are never fused or reordered. So the results have the same
//! bits on any instruction set and with any number of threads.

mod field;
mod luma;
mod output;
mod patch;
mod pyramid;
mod run;
mod search;

use softtensor_tensor::Span;

pub use luma::PixelFormat;
pub use run::{Cache, Dispatch, History, Role};

/// The shortest side of a picture.
pub const MIN_SIDE: usize = 16;
/// The longest side of a picture.
pub const MAX_SIDE: usize = 16384;
/// The sides that a cell may have.
pub const GRIDS: [usize; 4] = [1, 2, 4, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// How many squares of this side cover it.
    pub fn div_ceil(self, side: usize) -> Self {
        Self { width: self.width.div_ceil(side), height: self.height.div_ceil(side) }
    }

    fn area(self) -> usize {
        self.width * self.height
    }

    fn shorter_side(self) -> usize {
        self.width.min(self.height)
    }
}

/// Rows of texels in device memory. Texels that lie outside the span are not accessed.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub bytes: Span<'a>,
    pub row_pitch: usize,
}

impl<'a> Image<'a> {
    /// The bytes from the start of a row on.
    fn row(self, y: usize) -> Span<'a> {
        self.bytes.clamped(y * self.row_pitch, usize::MAX)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Low,
    Medium,
    High,
}

/// The estimator for pictures of one size and format. It may run in any number of sessions at once.
#[derive(Debug)]
pub struct OpticalFlow {
    size: Size,
    format: PixelFormat,
    grid: usize,
    effort: Effort,
    /// From fine to coarse.
    levels: Vec<Level>,
}

/// One level of the pyramids.
#[derive(Clone, Copy, Debug)]
struct Level {
    size: Size,
    /// How many pixels of the picture lie along the side of one of its own.
    scale: usize,
}

impl OpticalFlow {
    /// `None` if a side or the grid is outside the limits.
    pub fn new(size: Size, format: PixelFormat, grid: usize, effort: Effort) -> Option<Self> {
        /// A small picture is cheap to match in full, and has little detail to spare.
        const MIN_FINEST_SIDE: usize = 64;
        /// The coarsest level is still larger than a patch.
        const MIN_COARSEST_SIDE: usize = 12;

        let fits = |side| (MIN_SIDE..=MAX_SIDE).contains(&side);
        if !(fits(size.width) && fits(size.height)) {
            return None;
        }
        let finest_scales = match effort {
            Effort::High | Effort::Medium => [1, 1, 2, 4],
            Effort::Low => [1, 2, 4, 4],
        };
        let mut finest = finest_scales[GRIDS.iter().position(|&known| known == grid)?];
        while finest > 1 && size.shorter_side() / finest < MIN_FINEST_SIDE {
            finest /= 2;
        }
        let levels = std::iter::successors(Some(finest), |scale| Some(2 * scale))
            .map(|scale| Level { size: size.div_ceil(scale), scale })
            .take_while(|level| level.size.shorter_side() >= MIN_COARSEST_SIDE);
        Some(Self { size, format, grid, effort, levels: levels.collect() })
    }

    /// The size of the two pictures.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The size of the images of vectors, hints and costs.
    pub fn cells(&self) -> Size {
        self.size.div_ceil(self.grid)
    }
}
