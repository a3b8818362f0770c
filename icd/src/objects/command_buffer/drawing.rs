//! The recorded commands of a rendering, and the state that recording keeps for them.

use std::sync::Arc;

use softtensor_render::{Aspect, Load, Rect, ResolveMode};
use softtensor_shader::graphics::MAX_COLOR_ATTACHMENTS;

use crate::objects::buffer::BufferRange;
use crate::objects::pipeline::graphics::DynamicValues;
use crate::objects::prelude::*;
use crate::objects::query_pool::QueryRange;
use crate::objects::render_pass::RenderPass;

/// What `vkCmdBeginRendering` or a subpass draws to. Every attachment holds the area and the layers.
pub struct Rendering {
    pub area: Rect,
    pub layers: u32,
    pub view_mask: u32,
    pub attachments: Vec<Attachment>,
    /// Whether it goes on with one that was suspended.
    pub resumes: bool,
}

pub struct Attachment {
    pub aspect: Aspect,
    pub view: vk::ImageView,
    pub load: Load,
    pub stores: bool,
    /// Whether the application promises not to write it.
    pub is_read_only: bool,
    pub resolve: Option<(vk::ImageView, ResolveMode)>,
}

impl Rendering {
    /// How many layers of each attachment it reaches.
    pub fn layers_used(&self) -> u32 {
        self.view_mask.checked_ilog2().map_or(self.layers, |last_view| last_view + 1)
    }
}

/// How colours are resolved where the application has no say.
pub fn color_resolve_mode(is_integer: bool) -> ResolveMode {
    if is_integer { ResolveMode::SampleZero } else { ResolveMode::Average }
}

/// The part of a rectangle that has no negative coordinates.
pub fn rect_of(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
    let clamp = |edge: i64| edge.clamp(0, u32::MAX.into()) as u32;
    let [x, y] = [offset.x, offset.y].map(i64::from);
    Rect {
        start: [x, y].map(clamp),
        end: [x + i64::from(extent.width), y + i64::from(extent.height)].map(clamp),
    }
}

/// For each colour attachment, the location of the fragment shader's output that it takes. No two are equal.
pub type Locations = [Option<usize>; MAX_COLOR_ATTACHMENTS];

pub struct Draw {
    pub pipeline: vk::Pipeline,
    /// The pipeline's values, with the dynamic ones replaced.
    pub values: Arc<DynamicValues>,
    /// By binding.
    pub vertex_buffers: Arc<Vec<VertexBuffer>>,
    /// `None` unless it is indexed.
    pub indices: Option<IndexBuffer>,
    pub source: DrawSource,
}

#[derive(Clone, Copy, Default)]
pub struct VertexBuffer {
    /// `None` if it is null.
    pub range: Option<BufferRange>,
    pub dynamic_stride: u32,
    pub is_bound: bool,
}

#[derive(Clone, Copy)]
pub struct IndexBuffer {
    /// `None` if it is null.
    pub range: Option<BufferRange>,
    pub index_size: usize,
}

pub enum DrawSource {
    Direct(DrawArguments),
    /// `most` draws, or as many of them as `count` holds.
    Indirect {
        arguments: BufferRange,
        stride: u32,
        most: u32,
        count: Option<BufferRange>,
    },
}

#[derive(Clone, Copy)]
pub struct DrawArguments {
    /// These two are of indices if the draw has any, and otherwise of vertices.
    pub count: u32,
    pub first: u32,
    pub instances: u32,
    pub first_instance: u32,
    pub vertex_offset: i32,
}

impl Draw {
    /// The bytes of one draw's arguments in a buffer.
    pub fn indirect_size(is_indexed: bool) -> usize {
        if is_indexed {
            size_of::<vk::DrawIndexedIndirectCommand>()
        } else {
            size_of::<vk::DrawIndirectCommand>()
        }
    }
}

#[derive(Default)]
pub struct GraphicsSoFar {
    pub rendering: RenderingState,
    pub set_values: DynamicValues,
    /// What the last draw had, unless a command has changed that since.
    pub current_values: Option<Arc<DynamicValues>>,
    pub vertex_buffers: Arc<Vec<VertexBuffer>>,
    pub indices: Option<IndexBuffer>,
    pub active_query: Option<QueryRange>,
}

#[derive(Default)]
pub enum RenderingState {
    #[default]
    Outside,
    /// A secondary command buffer, for a rendering that its primary begins.
    Inherited,
    Dynamic,
    Pass(Box<PassInstance>),
}

/// A render pass that has begun.
pub struct PassInstance {
    pub pass: Ref<RenderPass>,
    pub subpass: usize,
    pub area: Rect,
    pub layers: u32,
    pub attachments: Vec<PassAttachment>,
}

pub struct PassAttachment {
    pub view: vk::ImageView,
    /// The words of its `VkClearValue`.
    pub clear_value: [u32; 4],
    /// The views that a subpass has used, which takes their load operation. Without multiview there is one.
    pub loaded_views: u32,
}
