//! Graphics pipelines and dynamic rendering.

use softtensor_client::registry::FORMATS;
use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};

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
#[derive(Clone, Copy, Default)]
pub enum Start {
    Kept,
    /// This colour, a depth of 1 and a stencil of 0.
    Cleared([f32; 4]),
    #[default]
    Undefined,
}

/// The images of a pass, which all have the same size and samples.
#[derive(Clone, Default)]
pub struct Framebuffer {
    pub colors: Vec<Image>,
    pub depth_stencil: Option<Image>,
    /// Receives the average of the first colour, which is then not stored.
    pub resolve: Option<Image>,
    /// Whether depth and stencil are not needed after the pass.
    pub drops_depth: bool,
    pub view_mask: u32,
}

impl Framebuffer {
    pub fn of(color: Image) -> Self {
        Self { colors: vec![color], ..Self::default() }
    }

    fn info(&self) -> &vk::ImageCreateInfo<'static> {
        &self.colors.iter().chain(&self.depth_stencil).next().expect("there is an attachment").info
    }

    pub fn area(&self) -> vk::Rect2D {
        rect([0, 0], [self.info().extent.width, self.info().extent.height])
    }

    fn with_aspect(&self, aspect: Aspect) -> Option<&Image> {
        self.depth_stencil.as_ref().filter(|image| image.aspects().contains(aspect))
    }

    /// Records a pass over the whole images, and a barrier after it.
    pub fn render(&self, gpu: &Gpu, cmd: vk::CommandBuffer, start: Start, draws: impl FnOnce()) {
        self.render_area(gpu, cmd, start, self.area(), draws);
    }

    /// The viewport is the whole images, and the scissor is `area`.
    pub fn render_area(
        &self,
        gpu: &Gpu,
        cmd: vk::CommandBuffer,
        start: Start,
        area: vk::Rect2D,
        draws: impl FnOnce(),
    ) {
        let (load_op, float32) = match start {
            Start::Kept => (vk::AttachmentLoadOp::LOAD, [0.0; 4]),
            Start::Cleared(color) => (vk::AttachmentLoadOp::CLEAR, color),
            Start::Undefined => (vk::AttachmentLoadOp::DONT_CARE, [0.0; 4]),
        };
        let attachment = |image: Option<&Image>, clear_value, is_dropped| {
            info!(RenderingAttachmentInfo {
                image_view: image.map_or_else(Default::default, |image| image.view),
                image_layout: vk::ImageLayout::GENERAL,
                load_op,
                store_op: if is_dropped {
                    vk::AttachmentStoreOp::DONT_CARE
                } else {
                    vk::AttachmentStoreOp::STORE
                },
                clear_value,
            })
        };
        let color = vk::ClearValue { color: vk::ClearColorValue { float32 } };
        let mut colors: Vec<_> =
            self.colors.iter().map(|image| attachment(Some(image), color, false)).collect();
        if let Some(resolve) = &self.resolve {
            colors[0] = attachment(self.colors.first(), color, true)
                .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(resolve.view)
                .resolve_image_layout(vk::ImageLayout::GENERAL);
        }
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let [depth, stencil] = [Aspect::DEPTH, Aspect::STENCIL]
            .map(|aspect| attachment(self.with_aspect(aspect), far, self.drops_depth));
        let layer_count = self.info().array_layers;
        let rendering = info!(RenderingInfo { render_area: area, layer_count, view_mask: self.view_mask })
            .color_attachments(&colors)
            .depth_attachment(&depth)
            .stencil_attachment(&stencil);
        let vk::Extent3D { width, height, .. } = self.info().extent;
        let viewport = info!(Viewport { width: width as f32, height: height as f32, max_depth: 1.0 });
        unsafe {
            gpu.cmd_begin_rendering(cmd, &rendering);
            gpu.cmd_set_viewport(cmd, 0, &[viewport]);
            gpu.cmd_set_scissor(cmd, 0, &[area]);
            draws();
            gpu.cmd_end_rendering(cmd);
        }
        gpu.barrier(cmd);
    }
}

/// Packed attributes, which take the next locations.
#[derive(Clone, Copy)]
pub struct VertexBuffer {
    pub formats: &'static [Format],
    pub rate: vk::VertexInputRate,
}

/// The fixed-function state of a pipeline, whose viewport and scissor are dynamic.
#[derive(Clone, Copy)]
pub struct DrawState {
    pub vertex_buffers: &'static [VertexBuffer],
    pub topology: vk::PrimitiveTopology,
    pub restarts: bool,
    pub raster: vk::PipelineRasterizationStateCreateInfo<'static>,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'static>,
    /// The source and the destination factor of every attachment.
    pub blend: Option<[vk::BlendFactor; 2]>,
}

impl Default for DrawState {
    fn default() -> Self {
        Self {
            vertex_buffers: &[],
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            restarts: false,
            raster: info!(PipelineRasterizationStateCreateInfo { line_width: 1.0 }),
            depth_stencil: Default::default(),
            blend: None,
        }
    }
}

impl DrawState {
    /// Tests and writes depth.
    pub fn with_depth(self, test: vk::CompareOp) -> Self {
        let depth_stencil =
            self.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(test);
        Self { depth_stencil, ..self }
    }

    fn vertex_input(
        &self,
    ) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
        let mut bindings = Vec::new();
        let mut attributes = Vec::new();
        for (binding, buffer) in (0..).zip(self.vertex_buffers) {
            let mut offset = 0;
            for &format in buffer.formats {
                let location = attributes.len() as u32;
                attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
                offset += FORMATS.iter().find(|row| row.value == format.as_raw()).unwrap().size as u32;
            }
            bindings.push(vk::VertexInputBindingDescription {
                binding,
                stride: offset,
                input_rate: buffer.rate,
            });
        }
        (bindings, attributes)
    }
}

impl Gpu {
    /// Bindings for graphics pipelines, with 128 bytes of push constants.
    pub fn graphics_bound(&self, bindings: Vec<Binding>) -> Bound {
        let mut bound = self.bound_at(vk::PipelineBindPoint::GRAPHICS, Model::Set, bindings);
        let sets = [bound.set_layout];
        let ranges =
            [info!(PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL_GRAPHICS, size: 128 })];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        bound.layout = self.own(unsafe { self.create_pipeline_layout(&info, None) }.unwrap());
        bound
    }

    pub fn push_graphics<T: bytemuck::Pod>(&self, cmd: vk::CommandBuffer, bound: &Bound, values: &[T]) {
        let stages = vk::ShaderStageFlags::ALL_GRAPHICS;
        unsafe { self.cmd_push_constants(cmd, bound.layout, stages, 0, bytemuck::cast_slice(values)) }
    }

    /// A buffer of vertices or indices.
    pub fn geometry<T: bytemuck::Pod>(&self, data: &[T]) -> Buffer {
        let usage = vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::INDEX_BUFFER;
        let buffer = self.buffer_for(size_of_val(data) as u64, usage);
        buffer.memory.write(0, data);
        buffer
    }

    /// `shaders` are a vertex shader and any fragment shader.
    pub fn graphics_pipeline(
        &self,
        shaders: &[Vec<u32>],
        bound: &Bound,
        state: &DrawState,
        framebuffer: &Framebuffer,
    ) -> vk::Pipeline {
        let stage = |(stage, spirv): (_, &Vec<u32>)| {
            info!(PipelineShaderStageCreateInfo { stage, module: self.module(spirv).unwrap() }).name(c"main")
        };
        let stages = [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT];
        let stages: Vec<_> = stages.into_iter().zip(shaders).map(stage).collect();
        let (bindings, attributes) = state.vertex_input();
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = info!(PipelineInputAssemblyStateCreateInfo { topology: state.topology })
            .primitive_restart_enable(state.restarts);
        let viewport = info!(PipelineViewportStateCreateInfo { viewport_count: 1, scissor_count: 1 });
        let multisample =
            info!(PipelineMultisampleStateCreateInfo { rasterization_samples: framebuffer.info().samples });
        let [source, destination] = state.blend.unwrap_or_default();
        let color = info!(PipelineColorBlendAttachmentState {
            blend_enable: state.blend.is_some().into(),
            src_color_blend_factor: source,
            dst_color_blend_factor: destination,
            src_alpha_blend_factor: vk::BlendFactor::ONE,
            dst_alpha_blend_factor: destination,
            color_write_mask: vk::ColorComponentFlags::RGBA,
        });
        let colors = vec![color; framebuffer.colors.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let formats: Vec<_> = framebuffer.colors.iter().map(|image| image.info.format).collect();
        let format_of =
            |aspect| framebuffer.with_aspect(aspect).map_or(Format::UNDEFINED, |image| image.info.format);
        let rendering = info!(PipelineRenderingCreateInfo {
            view_mask: framebuffer.view_mask,
            depth_attachment_format: format_of(Aspect::DEPTH),
            stencil_attachment_format: format_of(Aspect::STENCIL),
        })
        .color_attachment_formats(&formats);
        let info = info!(GraphicsPipelineCreateInfo { p_next: next(&rendering), layout: bound.layout })
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&state.raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&state.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic);
        self.own(unsafe { self.create_graphics_pipelines(Default::default(), &[info], None) }.unwrap()[0])
    }
}
