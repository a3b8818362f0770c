//! Short ways to say what tests and benchmarks that draw often need.

use vk::ImageUsageFlags as Usage;

use crate::*;

/// An image to draw into, sample and copy.
pub fn attachment_2d(
    format: Format,
    [width, height]: [u32; 2],
    samples: u32,
) -> vk::ImageCreateInfo<'static> {
    let is_depth = (Format::D16_UNORM..=Format::D32_SFLOAT_S8_UINT).contains(&format);
    let usage = if is_depth { Usage::DEPTH_STENCIL_ATTACHMENT } else { Usage::COLOR_ATTACHMENT };
    image_2d(format, width, height)
        .samples(vk::SampleCountFlags::from_raw(samples))
        .usage(usage | Usage::INPUT_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
}

pub fn rect([x, y]: [u32; 2], [width, height]: [u32; 2]) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x: x as i32, y: y as i32 }, extent: vk::Extent2D { width, height } }
}

/// What the attachments hold when a pass begins.
#[derive(Clone, Copy)]
pub enum Start {
    Kept,
    /// This colour, a depth of 1 and a stencil of 0.
    Cleared([f32; 4]),
    Undefined,
}

impl Gpu {
    /// Records a rendering with its viewport and scissor, and a barrier after it.
    pub fn pass(&self, cmd: vk::CommandBuffer, targets: &Targets, start: Start, draws: impl FnOnce()) {
        let (load_op, clear_color) = match start {
            Start::Kept => (vk::AttachmentLoadOp::LOAD, [0.0; 4]),
            Start::Cleared(color) => (vk::AttachmentLoadOp::CLEAR, color),
            Start::Undefined => (vk::AttachmentLoadOp::DONT_CARE, [0.0; 4]),
        };
        Targets { clear_color, ..targets.clone() }.begin(self, cmd, load_op, Default::default());
        targets.set_viewport(self, cmd);
        draws();
        unsafe { self.cmd_end_rendering(cmd) };
        self.barrier(cmd);
    }
}

/// Packed attributes, which take the next locations.
#[derive(Clone, Copy)]
pub struct VertexBuffer {
    pub formats: &'static [Format],
    pub rate: vk::VertexInputRate,
}

/// Common changes to a pipeline's state.
pub trait DrawOptionsExt {
    fn with_vertices(self, buffers: &[VertexBuffer]) -> Self;
    /// Tests and writes depth.
    fn with_depth(self, test: vk::CompareOp) -> Self;
    /// Blends by the source's alpha.
    fn with_transparency(self) -> Self;
}

impl DrawOptionsExt for DrawOptions<'_> {
    fn with_vertices(self, buffers: &[VertexBuffer]) -> Self {
        let mut bindings = Vec::new();
        let mut attributes = Vec::new();
        for (binding, buffer) in (0..).zip(buffers) {
            let mut offset = 0;
            for &format in buffer.formats {
                let location = attributes.len() as u32;
                attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
                offset += registry::format(format).unwrap().size as u32;
            }
            bindings.push(vk::VertexInputBindingDescription {
                binding,
                stride: offset,
                input_rate: buffer.rate,
            });
        }
        Self { vertex_bindings: bindings.leak(), attributes: attributes.leak(), ..self }
    }

    fn with_depth(self, test: vk::CompareOp) -> Self {
        let depth_stencil =
            self.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(test);
        Self { depth_stencil, ..self }
    }

    fn with_transparency(self) -> Self {
        let blend = OPAQUE
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
            .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
        Self { blend, ..self }
    }
}
