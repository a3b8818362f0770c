//! What a pass draws into.

use softtensor_image::View;

use crate::{MAX_COLOR_ATTACHMENTS, Rect};

#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// No pixel outside it is touched.
    pub area: Rect,
    /// Draws go to the first. It is ignored with multiview.
    pub layers: u32,
    /// The layers that each get every step as a view, or 0 for no multiview.
    pub view_mask: u32,
    /// 1 or 4.
    pub samples: u32,
    pub colors: [Option<Attachment<'a>>; MAX_COLOR_ATTACHMENTS],
    pub depth: Option<Attachment<'a>>,
    pub stencil: Option<Attachment<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attachment<'a> {
    /// One aspect, with texels of 1, 2, 4, 8 or 16 bytes.
    pub view: View<'a>,
    pub load: Load,
    /// If not, what the steps write may or may not reach the view.
    pub stores: bool,
    pub resolve: Option<Resolve<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    Keep,
    /// Components, as [`View::clear`] takes them.
    Clear([u32; 4]),
    DontCare,
}

#[derive(Clone, Copy, Debug)]
pub struct Resolve<'a> {
    /// Its aspect has the attachment's format.
    pub view: View<'a>,
    pub mode: ResolveMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResolveMode {
    SampleZero,
    /// In linear space.
    Average,
    /// For depth and stencil.
    Min,
    /// For depth and stencil.
    Max,
}
