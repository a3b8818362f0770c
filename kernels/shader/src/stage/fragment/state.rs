//! The fixed-function state around a fragment shader, and the layout of a tile.

use bytemuck::{Pod, Zeroable};
use softtensor_image::{Comparison, Format};
use softtensor_raster::TILE_SIDE;

use crate::library::blend::{ColorState, listed};

/// The most colour attachments.
pub const MAX_COLOR_ATTACHMENTS: usize = 8;
/// A tile is planes of this many words, each with a word for every pixel. The padding spreads them over the cache.
pub const PLANE_WORDS: usize = (TILE_SIDE * TILE_SIDE) as usize + 64;

/// The attachments of a pass, which decide what planes its tiles have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct TargetFormats {
    pub samples: u32,
    pub colors: [Option<Format>; MAX_COLOR_ATTACHMENTS],
    pub depth: Option<Format>,
    pub stencil: Option<Format>,
}

impl TargetFormats {
    /// The number of planes.
    pub fn planes(&self) -> usize {
        self.stencil_plane(0) + usize::from(self.stencil.is_some()) * self.samples as usize
    }

    /// The plane of one of the raw little-endian words of a colour. Texels of one or two bytes are zero-extended.
    pub fn color_plane(&self, attachment: usize, word: usize, sample: u32) -> usize {
        let earlier: usize =
            self.colors[..attachment].iter().flatten().map(|format| format.size.div_ceil(4)).sum();
        (earlier + word) * self.samples as usize + sample as usize
    }

    /// The plane of the depth's own bits: an `f32`, or an integer of 16 or 24 bits.
    pub fn depth_plane(&self, sample: u32) -> usize {
        self.color_plane(MAX_COLOR_ATTACHMENTS, 0, sample)
    }

    /// The plane of the stencil's eight bits.
    pub fn stencil_plane(&self, sample: u32) -> usize {
        self.color_plane(MAX_COLOR_ATTACHMENTS, self.depth.is_some().into(), sample)
    }
}

listed! {
    /// What becomes of a stored stencil value.
    StencilOp: Keep Zero Replace IncrementAndClamp DecrementAndClamp Invert IncrementAndWrap DecrementAndWrap
}

/// The stencil test for one facing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct StencilFace {
    /// Of the reference against the stored value.
    pub test: Comparison,
    pub on_fail: StencilOp,
    pub on_depth_fail: StencilOp,
    pub on_pass: StencilOp,
}

/// The state that code is specialised for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct FragmentState {
    pub sample_mask: u32,
    /// Whether the shader runs for each sample even if it does not ask to.
    pub shades_samples: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    /// Of the fragment's depth against the stored one. With no test, depth is not written.
    pub depth_test: Option<Comparison>,
    pub writes_depth: bool,
    pub tests_depth_bounds: bool,
    /// For front faces, and for back faces.
    pub stencil: Option<[StencilFace; 2]>,
    /// Vulkan's number for it.
    pub logic_op: Option<u8>,
    pub colors: [ColorState; MAX_COLOR_ATTACHMENTS],
    /// Whether to count the samples that pass.
    pub counts_samples: bool,
}

/// The state that code reads when it runs. Pairs of stencil values are for front faces, and for back faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct FragmentConstants {
    pub blend: [f32; 4],
    /// Every depth is clamped to this.
    pub depth_range: [f32; 2],
    pub depth_bounds: [f32; 2],
    pub stencil_reference: [u32; 2],
    pub stencil_compare_mask: [u32; 2],
    pub stencil_write_mask: [u32; 2],
}
