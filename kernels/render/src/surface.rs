//! An attachment as planes of a tile.

use softtensor_image::{Encoding, Field, Format};
use softtensor_raster::{BLOCK_SIDE, TILE_SIDE, pixel_index};
use softtensor_shader::graphics::{PLANE_WORDS, TargetFormats};

use crate::{Aspect, Attachment, FragmentState, MAX_COLOR_ATTACHMENTS, Rect, StencilOp, Target};

pub const TILE_PIXELS: usize = (TILE_SIDE * TILE_SIDE) as usize;
pub type Plane = [u32; PLANE_WORDS];

/// The colours, the depth and the stencil.
pub const SURFACES: usize = MAX_COLOR_ATTACHMENTS + 2;
const DEPTH: usize = MAX_COLOR_ATTACHMENTS;
const STENCIL: usize = DEPTH + 1;

impl Aspect {
    pub(crate) fn surface(self) -> usize {
        match self {
            Self::Color(attachment) => attachment,
            Self::Depth => DEPTH,
            Self::Stencil => STENCIL,
        }
    }
}

/// The surfaces that a draw needs in the tile, and those that it may change, as a bit for each.
pub fn used_and_written(state: &FragmentState, stencil_write_mask: [u32; 2]) -> (u16, u16) {
    let colors = state.colors.iter().rev().fold(0, |all, color| all << 1 | u16::from(color.write_mask != 0));
    let uses_depth = state.depth_test.is_some() || state.tests_depth_bounds;
    let writes_depth = state.depth_test.is_some() && state.writes_depth;
    let writes_stencil = state.stencil.iter().flatten().zip(stencil_write_mask).any(|(face, mask)| {
        mask & 0xff != 0 && [face.on_fail, face.on_depth_fail, face.on_pass] != [StencilOp::Keep; 3]
    });
    let with =
        |depth: bool, stencil: bool| colors | u16::from(depth) << DEPTH | u16::from(stencil) << STENCIL;
    (with(uses_depth, state.stencil.is_some()), with(writes_depth, writes_stencil))
}

pub struct Surface<'a> {
    pub attachment: &'a Attachment<'a>,
    /// Whether it is depth or stencil, whose one plane for each sample holds only the aspect's own bits.
    pub is_aspect: bool,
    /// What a pixel's words in the planes mean.
    pub format: Format,
    pub samples: usize,
    first_plane: usize,
}

impl<'a> Surface<'a> {
    pub fn all(target: &'a Target<'a>, formats: &TargetFormats) -> [Option<Self>; SURFACES] {
        std::array::from_fn(|index| {
            let (attachment, first_plane) = match index {
                DEPTH => (target.depth.as_ref()?, formats.depth_plane(0)),
                STENCIL => (target.stencil.as_ref()?, formats.stencil_plane(0)),
                _ => (target.colors[index].as_ref()?, formats.color_plane(index, 0, 0)),
            };
            let is_aspect = index >= DEPTH;
            let mut format = *attachment.view.format();
            if let (true, Encoding::Fields([field, ..])) = (is_aspect, &mut format.encoding) {
                *field = Field { offset: 0, ..*field };
                format.size = size_of::<u32>();
            }
            Some(Self { attachment, is_aspect, format, samples: target.samples as usize, first_plane })
        })
    }

    pub fn words(&self) -> usize {
        self.format.size.div_ceil(size_of::<u32>())
    }

    /// Its own planes: those of all the samples of one word after the other.
    pub fn planes<'t>(&self, tile: &'t mut [Plane]) -> &'t mut [Plane] {
        &mut tile[self.first_plane..][..self.words() * self.samples]
    }

    /// The words for some components.
    pub fn encode(&self, components: [u32; 4]) -> [u32; 4] {
        let mut words = [[0]; 4];
        self.format.encode(components.map(|component| [component]).each_ref(), &mut words, 1);
        words.map(|[word]| word)
    }

    /// Sets all the samples of some pixels, or with none of the whole tile.
    #[inline(always)]
    pub fn fill(&self, tile: &mut [Plane], pixels: Option<Rect>, words: [u32; 4]) {
        for (index, plane) in self.planes(tile).iter_mut().enumerate() {
            let word = words[index / self.samples];
            let Some(Rect { start, end }) = pixels else {
                plane[..TILE_PIXELS].fill(word);
                continue;
            };
            for y in start[1]..end[1] {
                for left in (start[0] / BLOCK_SIDE * BLOCK_SIDE..end[0]).step_by(BLOCK_SIDE as usize) {
                    let row = &mut plane[pixel_index(left, y) as usize..][..BLOCK_SIDE as usize];
                    for (pixel, x) in row.iter_mut().zip(left..) {
                        *pixel = if (start[0]..end[0]).contains(&x) { word } else { *pixel };
                    }
                }
            }
        }
    }
}
