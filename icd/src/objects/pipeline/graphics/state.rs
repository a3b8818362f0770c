//! The fixed-function state of a graphics pipeline.

use softtensor_shader::graphics::{BlendOp, ColorState, Equation, Factor, MAX_COLOR_ATTACHMENTS};
use vk::DynamicState as Dynamic;

use super::GraphicsInfo;
use crate::objects::prelude::*;

/// The state that only a pipeline can give.
#[derive(Default)]
pub struct FixedState {
    pub clamps_depth: bool,
    pub polygon_mode: vk::PolygonMode,
    pub line_mode: vk::LineRasterizationModeKHR,
    pub samples: u32,
    pub sample_mask: u32,
    pub shades_samples: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub has_logic_op: bool,
    pub colors: [ColorState; MAX_COLOR_ATTACHMENTS],
}

#[derive(Clone, Copy, Default)]
pub struct StencilOps {
    pub on_fail: vk::StencilOp,
    pub on_pass: vk::StencilOp,
    pub on_depth_fail: vk::StencilOp,
    pub test: vk::CompareOp,
}

macro_rules! dynamic_values {
    ($($(#[$doc:meta])* $field:ident: $ty:ty = $($state:ident)|+,)*) => {
        /// The state that either a pipeline or a command can give. Pairs of stencil values are for front and back faces.
        #[derive(Clone, Default)]
        pub struct DynamicValues {
            $($(#[$doc])* pub $field: $ty,)*
        }

        impl DynamicValues {
            pub fn copy_from(&mut self, source: &Self, state: Dynamic) {
                match state {
                    $($(Dynamic::$state)|+ => self.$field = source.$field,)*
                    _ => {}
                }
            }
        }
    };
}

dynamic_values! {
    topology: vk::PrimitiveTopology = PRIMITIVE_TOPOLOGY,
    restarts: bool = PRIMITIVE_RESTART_ENABLE,
    viewport: Option<vk::Viewport> = VIEWPORT | VIEWPORT_WITH_COUNT,
    scissor: Option<vk::Rect2D> = SCISSOR | SCISSOR_WITH_COUNT,
    discards: bool = RASTERIZER_DISCARD_ENABLE,
    cull_mode: vk::CullModeFlags = CULL_MODE,
    front_face: vk::FrontFace = FRONT_FACE,
    line_width: f32 = LINE_WIDTH,
    biases_depth: bool = DEPTH_BIAS_ENABLE,
    /// The constant factor, the clamp and the slope factor.
    depth_bias: [f32; 3] = DEPTH_BIAS,
    tests_depth: bool = DEPTH_TEST_ENABLE,
    writes_depth: bool = DEPTH_WRITE_ENABLE,
    depth_test: vk::CompareOp = DEPTH_COMPARE_OP,
    tests_depth_bounds: bool = DEPTH_BOUNDS_TEST_ENABLE,
    depth_bounds: [f32; 2] = DEPTH_BOUNDS,
    tests_stencil: bool = STENCIL_TEST_ENABLE,
    stencil_ops: [StencilOps; 2] = STENCIL_OP,
    stencil_compare_mask: [u32; 2] = STENCIL_COMPARE_MASK,
    stencil_write_mask: [u32; 2] = STENCIL_WRITE_MASK,
    stencil_reference: [u32; 2] = STENCIL_REFERENCE,
    logic_op: vk::LogicOp = LOGIC_OP_EXT,
    blend_constants: [f32; 4] = BLEND_CONSTANTS,
}

/// Vulkan lets a pointer be garbage where its state does not apply, so this follows only those that do.
pub fn read(
    device: &Device,
    info: &GraphicsInfo,
    dynamic: &[Dynamic],
) -> Result<(FixedState, DynamicValues)> {
    let mut fixed = FixedState { samples: 1, sample_mask: u32::MAX, ..FixedState::default() };
    let mut values = DynamicValues::default();
    if let Some(assembly) = info.input_assembly_state() {
        values.topology = assembly.topology;
        values.restarts = assembly.primitive_restart_enable != vk::FALSE;
    }
    let vuid = "VUID-VkGraphicsPipelineCreateInfo-pRasterizationState-06601";
    read_rasterization(present(info.rasterization_state(), vuid)?, &mut fixed, &mut values);
    if values.discards && !dynamic.contains(&Dynamic::RASTERIZER_DISCARD_ENABLE) {
        return Ok((fixed, values));
    }

    if let Some(viewports) = info.viewport_state() {
        let is_static = |names: [Dynamic; 2]| !names.iter().any(|name| dynamic.contains(name));
        if is_static([Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT]) {
            values.viewport = viewports.viewports().first().copied();
        }
        if is_static([Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT]) {
            values.scissor = viewports.scissors().first().copied();
        }
    }
    if let Some(multisample) = info.multisample_state() {
        read_multisample(multisample, &mut fixed)?;
    }
    let (has_color, has_depth_stencil) = kinds_of_attachment(device, info)?;
    if has_depth_stencil && let Some(depth_stencil) = info.depth_stencil_state() {
        read_depth_stencil(depth_stencil, &mut values);
    }
    if has_color && let Some(blend) = info.color_blend_state() {
        fixed.has_logic_op = blend.logic_op_enable != vk::FALSE;
        values.logic_op = blend.logic_op;
        values.blend_constants = blend.blend_constants;
        for (color, given) in fixed.colors.iter_mut().zip(blend.attachments()) {
            *color = color_state(given)?;
        }
    }
    Ok((fixed, values))
}

/// Whether the pipeline is for any colour attachment, and for depth or stencil.
fn kinds_of_attachment(device: &Device, info: &GraphicsInfo) -> Result<(bool, bool)> {
    let vuid = "VUID-VkGraphicsPipelineCreateInfo-renderPass-06603";
    let Some(pass) = device.get_optional(info.render_pass, vuid)? else {
        let Some(formats) = info.chained::<vk::PipelineRenderingCreateInfo>() else {
            return Ok((false, false));
        };
        let is_defined = |format: &vk::Format| *format != vk::Format::UNDEFINED;
        let depth_stencil = [formats.depth_attachment_format, formats.stencil_attachment_format];
        return Ok((
            formats.color_attachment_formats().iter().any(is_defined),
            depth_stencil.iter().any(is_defined),
        ));
    };
    let Some(subpass) = pass.subpasses.get(info.subpass as usize) else {
        let vuid = "VUID-VkGraphicsPipelineCreateInfo-renderPass-06046";
        return Err(invalid!(
            vuid,
            [pass],
            "{pass} has no subpass {}, but only {}",
            info.subpass,
            pass.subpasses.len()
        ));
    };
    Ok((subpass.colors.iter().any(Option::is_some), subpass.depth_stencil.is_some()))
}

fn read_rasterization(
    info: &Input<vk::PipelineRasterizationStateCreateInfo>,
    fixed: &mut FixedState,
    values: &mut DynamicValues,
) {
    fixed.clamps_depth = info.depth_clamp_enable != vk::FALSE;
    fixed.polygon_mode = info.polygon_mode;
    if let Some(lines) = info.chained::<vk::PipelineRasterizationLineStateCreateInfoKHR>() {
        fixed.line_mode = lines.line_rasterization_mode;
    }
    values.discards = info.rasterizer_discard_enable != vk::FALSE;
    values.cull_mode = info.cull_mode;
    values.front_face = info.front_face;
    values.line_width = info.line_width;
    values.biases_depth = info.depth_bias_enable != vk::FALSE;
    values.depth_bias =
        [info.depth_bias_constant_factor, info.depth_bias_clamp, info.depth_bias_slope_factor];
}

fn read_multisample(info: &Input<vk::PipelineMultisampleStateCreateInfo>, fixed: &mut FixedState) -> Result {
    fixed.samples = info.rasterization_samples.as_raw();
    require!(
        [1, 4].contains(&fixed.samples),
        "VUID-VkPipelineMultisampleStateCreateInfo-rasterizationSamples-parameter",
        [],
        "pipelines have 1 or 4 samples, not {}",
        fixed.samples
    );
    fixed.sample_mask = info.sample_mask().copied().unwrap_or(u32::MAX);
    fixed.shades_samples =
        info.sample_shading_enable != vk::FALSE && info.min_sample_shading * fixed.samples as f32 > 1.0;
    fixed.alpha_to_coverage = info.alpha_to_coverage_enable != vk::FALSE;
    fixed.alpha_to_one = info.alpha_to_one_enable != vk::FALSE;
    Ok(())
}

fn read_depth_stencil(info: &vk::PipelineDepthStencilStateCreateInfo, values: &mut DynamicValues) {
    values.tests_depth = info.depth_test_enable != vk::FALSE;
    values.writes_depth = info.depth_write_enable != vk::FALSE;
    values.depth_test = info.depth_compare_op;
    values.tests_depth_bounds = info.depth_bounds_test_enable != vk::FALSE;
    values.depth_bounds = [info.min_depth_bounds, info.max_depth_bounds];
    values.tests_stencil = info.stencil_test_enable != vk::FALSE;
    let faces = [info.front, info.back];
    values.stencil_ops = faces.map(|face| StencilOps {
        on_fail: face.fail_op,
        on_pass: face.pass_op,
        on_depth_fail: face.depth_fail_op,
        test: face.compare_op,
    });
    values.stencil_compare_mask = faces.map(|face| face.compare_mask);
    values.stencil_write_mask = faces.map(|face| face.write_mask);
    values.stencil_reference = faces.map(|face| face.reference);
}

fn color_state(info: &vk::PipelineColorBlendAttachmentState) -> Result<ColorState> {
    let write_mask = info.color_write_mask.as_raw() as u8 & 0xf;
    if info.blend_enable == vk::FALSE {
        return Ok(ColorState { write_mask, blend: None });
    }
    let color = equation(info.src_color_blend_factor, info.dst_color_blend_factor, info.color_blend_op);
    let alpha = equation(info.src_alpha_blend_factor, info.dst_alpha_blend_factor, info.alpha_blend_op);
    let Some((color, alpha)) = color.zip(alpha) else {
        let vuid = "VUID-VkPipelineColorBlendAttachmentState-colorBlendOp-parameter";
        return Err(invalid!(vuid, [], "a factor or an operation is not one of core Vulkan's in {info:?}"));
    };
    Ok(ColorState { write_mask, blend: Some([color, alpha]) })
}

fn equation(source: vk::BlendFactor, destination: vk::BlendFactor, op: vk::BlendOp) -> Option<Equation> {
    Some(Equation {
        source: *Factor::ALL.get(source.as_raw() as usize)?,
        destination: *Factor::ALL.get(destination.as_raw() as usize)?,
        op: *BlendOp::ALL.get(op.as_raw() as usize)?,
    })
}
