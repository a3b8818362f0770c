//! A draw's fixed-function state, in the renderer's terms.

use softtensor_render::{DepthBias, LineMode, PolygonMode, RasterState, Target, Topology, Viewport};
use softtensor_shader::graphics::{ColorState, FragmentConstants, FragmentState, StencilFace, StencilOp};

use super::rendering::ColorSlots;
use crate::objects::command_buffer::rect_of;
use crate::objects::pipeline::graphics::{DynamicValues, FixedState, StencilOps};
use crate::objects::prelude::*;
use crate::objects::sampler::comparison;

pub fn topology(topology: vk::PrimitiveTopology) -> Topology {
    use vk::PrimitiveTopology as Given;
    match topology {
        Given::POINT_LIST => Topology::PointList,
        Given::LINE_LIST => Topology::LineList,
        Given::LINE_STRIP => Topology::LineStrip,
        Given::TRIANGLE_STRIP => Topology::TriangleStrip,
        Given::TRIANGLE_FAN => Topology::TriangleFan,
        Given::LINE_LIST_WITH_ADJACENCY => Topology::LineListWithAdjacency,
        Given::LINE_STRIP_WITH_ADJACENCY => Topology::LineStripWithAdjacency,
        Given::TRIANGLE_LIST_WITH_ADJACENCY => Topology::TriangleListWithAdjacency,
        Given::TRIANGLE_STRIP_WITH_ADJACENCY => Topology::TriangleStripWithAdjacency,
        _ => Topology::TriangleList,
    }
}

pub fn raster_state(fixed: &FixedState, values: &DynamicValues) -> RasterState {
    let vk::Viewport { x, y, width, height, min_depth, max_depth } = values.viewport.unwrap_or_default();
    let [constant, clamp, slope] = values.depth_bias;
    RasterState {
        discards: values.discards,
        viewport: Viewport { origin: [x, y], size: [width, height], depth: [min_depth, max_depth] },
        scissor: rect_of(values.scissor.unwrap_or_default()),
        culls_front: values.cull_mode.contains(vk::CullModeFlags::FRONT),
        culls_back: values.cull_mode.contains(vk::CullModeFlags::BACK),
        is_front_clockwise: values.front_face == vk::FrontFace::CLOCKWISE,
        polygon_mode: match fixed.polygon_mode {
            vk::PolygonMode::LINE => PolygonMode::Line,
            vk::PolygonMode::POINT => PolygonMode::Point,
            _ => PolygonMode::Fill,
        },
        clips_depth: !fixed.clamps_depth,
        depth_bias: values.biases_depth.then_some(DepthBias { constant, slope, clamp }),
        line_width: values.line_width,
        line_mode: match fixed.line_mode {
            vk::LineRasterizationModeKHR::BRESENHAM => LineMode::Bresenham,
            _ => LineMode::Rectangle,
        },
    }
}

/// What cannot apply is left out, so that draws which differ only in that share their code.
pub fn fragment_state(
    fixed: &FixedState,
    values: &DynamicValues,
    target: &Target,
    slots: &ColorSlots,
) -> FragmentState {
    let tests_depth = values.tests_depth && target.depth.is_some();
    let mut colors = [ColorState { write_mask: 0, blend: None }; _];
    for (index, &slot) in slots.slot_of.iter().enumerate() {
        if slots.has_location[index] && target.colors[slot].is_some() {
            colors[slot] = fixed.colors[index];
        }
    }
    FragmentState {
        sample_mask: fixed.sample_mask,
        shades_samples: fixed.shades_samples,
        alpha_to_coverage: fixed.alpha_to_coverage,
        alpha_to_one: fixed.alpha_to_one,
        depth_test: tests_depth.then(|| comparison(values.depth_test)),
        writes_depth: tests_depth && values.writes_depth,
        tests_depth_bounds: values.tests_depth_bounds && target.depth.is_some(),
        stencil: (values.tests_stencil && target.stencil.is_some())
            .then(|| values.stencil_ops.map(stencil_face)),
        logic_op: fixed.has_logic_op.then_some(values.logic_op.as_raw() as u8 & 0xf),
        colors,
        counts_samples: false,
    }
}

fn stencil_face(ops: StencilOps) -> StencilFace {
    let [on_fail, on_depth_fail, on_pass] = [ops.on_fail, ops.on_depth_fail, ops.on_pass]
        .map(|op| StencilOp::ALL[op.as_raw() as usize % StencilOp::ALL.len()]);
    StencilFace { test: comparison(ops.test), on_fail, on_depth_fail, on_pass }
}

pub fn fragment_constants(fixed: &FixedState, values: &DynamicValues) -> FragmentConstants {
    let vk::Viewport { min_depth, max_depth, .. } = values.viewport.unwrap_or_default();
    FragmentConstants {
        blend: values.blend_constants,
        depth_range: if fixed.clamps_depth {
            [min_depth.min(max_depth), min_depth.max(max_depth)]
        } else {
            [0.0, 1.0]
        },
        depth_bounds: values.depth_bounds,
        stencil_reference: values.stencil_reference,
        stencil_compare_mask: values.stencil_compare_mask,
        stencil_write_mask: values.stencil_write_mask,
    }
}
