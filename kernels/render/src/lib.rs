//! Runs the draws of a render pass: first their geometry, in parallel chunks, and then the tiles, in parallel.
//!
//! `docs/graphics.md` follows a draw through it.

#![forbid(unsafe_code)]

mod assembly;
mod chunks;
mod feed;
mod geometry;
mod pass;
mod renderer;
mod resolve;
mod step;
mod surface;
mod target;
mod tile;
mod topology;
mod transfer;
mod vertex_cache;

pub use renderer::Renderer;
pub use softtensor_raster::{
    DepthBias, LineMode, MAX_FRAMEBUFFER_SIDE, MAX_LINE_WIDTH, MAX_POINT_SIZE, PolygonMode, RasterState,
    Rect, SUBPIXEL_BITS, Viewport,
};
pub use softtensor_shader::graphics::{
    Attribute, BlendOp, ColorState, Equation, Factor, FragmentConstants, FragmentState, GraphicsProgram,
    MAX_COLOR_ATTACHMENTS, StencilFace, StencilOp,
};
pub use softtensor_shader::{Fault, Resources};
pub use step::{Aspect, Clear, Draw, Indices, Step};
pub use target::{Attachment, Load, Resolve, ResolveMode, Target};
pub use topology::Topology;
