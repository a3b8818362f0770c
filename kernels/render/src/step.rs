//! What a pass does.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use softtensor_tensor::Span;

use crate::{
    Attribute, FragmentConstants, FragmentState, GraphicsProgram, RasterState, Rect, Resources, Topology,
};

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly all steps are draws")]
pub enum Step<'a> {
    Draw(Draw<'a>),
    Clear(Clear),
}

impl<'a> Step<'a> {
    pub(crate) fn as_draw(&self) -> Option<&Draw<'a>> {
        match self {
            Self::Draw(draw) => Some(draw),
            Self::Clear(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Clear {
    pub aspect: Aspect,
    /// As in [`Load::Clear`](crate::Load::Clear).
    pub value: [u32; 4],
    pub rect: Rect,
    /// With multiview, every view is cleared instead.
    pub layers: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Color(usize),
    Depth,
    Stencil,
}

/// Small draws in a row are much cheaper if their program, resources and attributes are the same references.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub program: &'a GraphicsProgram,
    pub vertex_resources: &'a dyn Resources,
    pub fragment_resources: &'a dyn Resources,
    pub attributes: &'a [Attribute<'a>],
    pub indices: Option<Indices<'a>>,
    /// The first index, or with no indices the first vertex.
    pub first: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instances: u32,
    pub draw_index: u32,
    pub topology: Topology,
    pub raster: RasterState,
    pub fragment: FragmentState,
    pub constants: FragmentConstants,
    /// Gains the samples that pass in all views, if the fragment state counts them.
    pub samples_passed: Option<&'a AtomicU64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    /// Indices beyond them read as 0.
    pub bytes: Span<'a>,
    /// The bytes of an index: 1, 2 or 4.
    pub size: usize,
    pub vertex_offset: i32,
    /// Whether an index of all ones starts a new strip, fan or list.
    pub restarts: bool,
}
