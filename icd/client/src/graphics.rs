//! Graphics pipelines and dynamic rendering.

use crate::image::aspect;
use crate::shader::DESCRIPTOR_HEAP;
use crate::*;

/// No blending, and every component written.
pub const OPAQUE: vk::PipelineColorBlendAttachmentState = vk::PipelineColorBlendAttachmentState {
    blend_enable: vk::FALSE,
    src_color_blend_factor: vk::BlendFactor::ONE,
    dst_color_blend_factor: vk::BlendFactor::ZERO,
    color_blend_op: vk::BlendOp::ADD,
    src_alpha_blend_factor: vk::BlendFactor::ONE,
    dst_alpha_blend_factor: vk::BlendFactor::ZERO,
    alpha_blend_op: vk::BlendOp::ADD,
    color_write_mask: vk::ColorComponentFlags::RGBA,
};

/// The images of a rendering. They have one size, and are in the GENERAL layout.
#[derive(Clone, Default)]
pub struct Targets {
    pub colors: Vec<Image>,
    pub depth_stencil: Option<Image>,
    /// Where the first colour is resolved to.
    pub resolve: Option<Image>,
    pub view_mask: u32,
    /// The render area, if it is not the whole images.
    pub part: Option<vk::Rect2D>,
    pub clear_color: [f32; 4],
    /// Whether depth, stencil and a resolved colour are dropped at the end.
    pub is_transient: bool,
}

/// A graphics pipeline's state. The viewport and the scissor are always dynamic.
#[derive(Clone, Copy)]
pub struct DrawOptions<'a> {
    pub vertex_bindings: &'a [vk::VertexInputBindingDescription],
    pub attributes: &'a [vk::VertexInputAttributeDescription],
    pub divisors: &'a [vk::VertexInputBindingDivisorDescriptionKHR],
    pub topology: vk::PrimitiveTopology,
    pub restarts: bool,
    pub rasterization: vk::PipelineRasterizationStateCreateInfo<'a>,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    /// For every colour attachment, unless the first has its own.
    pub blend: vk::PipelineColorBlendAttachmentState,
    pub first_blend: Option<vk::PipelineColorBlendAttachmentState>,
    pub logic_op: Option<vk::LogicOp>,
    pub dynamic: &'a [vk::DynamicState],
    /// For a render pass object, with the subpass.
    pub subpass: Option<(vk::RenderPass, u32)>,
    pub cache: vk::PipelineCache,
    pub p_next: *const std::ffi::c_void,
}

impl Default for DrawOptions<'_> {
    fn default() -> Self {
        Self {
            vertex_bindings: &[],
            attributes: &[],
            divisors: &[],
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            restarts: false,
            rasterization: info!(PipelineRasterizationStateCreateInfo { line_width: 1.0 }),
            depth_stencil: Default::default(),
            alpha_to_coverage: false,
            alpha_to_one: false,
            blend: OPAQUE,
            first_blend: None,
            logic_op: None,
            dynamic: &[],
            subpass: None,
            cache: Default::default(),
            p_next: std::ptr::null(),
        }
    }
}

impl Targets {
    pub fn color(image: Image) -> Self {
        Self { colors: vec![image], ..Self::default() }
    }

    fn first(&self) -> &Image {
        self.colors.iter().chain(&self.depth_stencil).next().expect("there is an attachment")
    }

    pub fn area(&self) -> vk::Rect2D {
        let vk::Extent3D { width, height, .. } = self.first().info.extent;
        vk::Extent2D { width, height }.into()
    }

    /// The image that has the aspect.
    fn having(&self, wanted: vk::ImageAspectFlags) -> Option<&Image> {
        self.depth_stencil.as_ref().filter(|image| aspect(image.info.format).contains(wanted))
    }

    /// Sets the viewport to the whole images, and the scissor to the render area.
    pub fn set_viewport(&self, device: &Device, cmd: vk::CommandBuffer) {
        let area = self.area();
        let viewport = info!(Viewport {
            width: area.extent.width as f32,
            height: area.extent.height as f32,
            max_depth: 1.0
        });
        unsafe {
            device.cmd_set_viewport(cmd, 0, &[viewport]);
            device.cmd_set_scissor(cmd, 0, &[self.part.unwrap_or(area)]);
        }
    }

    /// The depth is cleared to 1, and the stencil to 0.
    pub fn begin(
        &self,
        device: &Device,
        cmd: vk::CommandBuffer,
        load_op: vk::AttachmentLoadOp,
        flags: vk::RenderingFlags,
    ) {
        let image_layout = vk::ImageLayout::GENERAL;
        let clear_value = vk::ClearValue { color: vk::ClearColorValue { float32: self.clear_color } };
        let attachment = |image: &Image| {
            info!(RenderingAttachmentInfo { image_view: image.view, image_layout, load_op, clear_value })
        };
        let store_op =
            if self.is_transient { vk::AttachmentStoreOp::DONT_CARE } else { vk::AttachmentStoreOp::STORE };
        let mut colors: Vec<_> = self.colors.iter().map(attachment).collect();
        if let Some(target) = &self.resolve {
            colors[0].resolve_image_view = target.view;
            colors[0].resolve_image_layout = image_layout;
            colors[0].resolve_mode = vk::ResolveModeFlags::AVERAGE;
            colors[0].store_op = store_op;
        }
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let [depth, stencil] = [vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL].map(|wanted| {
            self.having(wanted).map(attachment).unwrap_or_default().clear_value(far).store_op(store_op)
        });
        let info = info!(RenderingInfo {
            flags,
            render_area: self.part.unwrap_or(self.area()),
            layer_count: self.first().info.array_layers,
            view_mask: self.view_mask
        });
        let info = info.color_attachments(&colors).depth_attachment(&depth).stencil_attachment(&stencil);
        unsafe { device.cmd_begin_rendering(cmd, &info) }
    }

    /// Records a whole rendering that clears, and then draws to all of the area.
    pub fn render(&self, device: &Device, cmd: vk::CommandBuffer, draws: impl FnOnce()) {
        self.begin(device, cmd, vk::AttachmentLoadOp::CLEAR, Default::default());
        self.set_viewport(device, cmd);
        draws();
        unsafe { device.cmd_end_rendering(cmd) }
    }
}

impl Device {
    /// `shaders` are the vertex and the fragment shader, which may be empty.
    pub fn try_graphics_pipeline(
        &self,
        shaders: [&[u32]; 2],
        bound: &Bound,
        targets: &Targets,
        options: DrawOptions,
    ) -> VkResult<vk::Pipeline> {
        let mappings = bound.heap_mappings();
        let mapped = info!(ShaderDescriptorSetAndBindingMappingInfoEXT {
            mapping_count: mappings.len() as u32,
            p_mappings: mappings.as_ptr()
        });
        let mut stages = Vec::new();
        for (spirv, stage) in shaders
            .into_iter()
            .zip([vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT])
            .filter(|(spirv, _)| !spirv.is_empty())
        {
            let p_next = if bound.model == Model::Heap { next(&mapped) } else { std::ptr::null() };
            stages.push(
                info!(PipelineShaderStageCreateInfo { p_next, stage, module: self.module(spirv)? })
                    .name(c"main"),
            );
        }

        let mut divisors = vk::PipelineVertexInputDivisorStateCreateInfoKHR::default()
            .vertex_binding_divisors(options.divisors);
        let mut input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(options.vertex_bindings)
            .vertex_attribute_descriptions(options.attributes);
        if !options.divisors.is_empty() {
            input = input.push_next(&mut divisors);
        }
        let assembly = info!(PipelineInputAssemblyStateCreateInfo { topology: options.topology })
            .primitive_restart_enable(options.restarts);
        let viewports = info!(PipelineViewportStateCreateInfo { viewport_count: 1, scissor_count: 1 });
        let multisample = info!(PipelineMultisampleStateCreateInfo {
            rasterization_samples: targets.first().info.samples,
            alpha_to_coverage_enable: options.alpha_to_coverage.into(),
            alpha_to_one_enable: options.alpha_to_one.into(),
        });
        let blends = options.first_blend.into_iter().chain(std::iter::repeat(options.blend));
        let blends = Vec::from_iter(blends.take(targets.colors.len()));
        let blend =
            info!(PipelineColorBlendStateCreateInfo { logic_op: options.logic_op.unwrap_or_default() })
                .logic_op_enable(options.logic_op.is_some())
                .attachments(&blends);
        let dynamic = [&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR], options.dynamic].concat();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);

        let colors: Vec<_> = targets.colors.iter().map(|image| image.info.format).collect();
        let format = |wanted| targets.having(wanted).map_or(Format::UNDEFINED, |image| image.info.format);
        let formats = info!(PipelineRenderingCreateInfo {
            p_next: options.p_next,
            view_mask: targets.view_mask,
            depth_attachment_format: format(vk::ImageAspectFlags::DEPTH),
            stencil_attachment_format: format(vk::ImageAspectFlags::STENCIL),
        })
        .color_attachment_formats(&colors);
        let heap =
            info!(PipelineCreateFlags2CreateInfoKHR { p_next: next(&formats), flags: DESCRIPTOR_HEAP });
        let (render_pass, subpass) = options.subpass.unwrap_or_default();
        let mut info = info!(GraphicsPipelineCreateInfo {
            p_next: next(&formats),
            layout: bound.layout,
            render_pass,
            subpass
        })
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewports)
        .rasterization_state(&options.rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&options.depth_stencil)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic);
        match bound.model {
            Model::DescriptorBuffer => info.flags |= vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT,
            Model::Heap => info.p_next = next(&heap),
            _ => {}
        }
        let created = unsafe { self.create_graphics_pipelines(options.cache, &[info], None) };
        stages.iter().for_each(|stage| self.destroy(stage.module));
        Ok(self.own(created.map_err(|(_, error)| error)?[0]))
    }
}
