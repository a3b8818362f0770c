//! The commands that set dynamic state. They record nothing: each draw takes the values that it needs.

use vk::StencilFaceFlags as Faces;

use super::Recorder;
use crate::objects::pipeline::graphics::{DynamicValues, StencilOps};
use crate::objects::prelude::*;

fn set(recorder: &mut Recorder, change: impl FnOnce(&mut DynamicValues)) -> Result {
    let graphics = &mut recorder.bound.graphics;
    change(&mut graphics.set_values);
    graphics.current_values = None;
    Ok(())
}

fn set_faces<T: Copy>(pair: &mut [T; 2], faces: Faces, value: T) {
    for (own, face) in pair.iter_mut().zip([Faces::FRONT, Faces::BACK]) {
        if faces.contains(face) {
            *own = value;
        }
    }
}

/// A handler for each field, under the field's name.
macro_rules! setters {
    (switches: $($switch:ident),*; values: $($value:ident: $ty:ty),*; per_face: $($per_face:ident),*;) => {
        $(pub fn $switch(recorder: &mut Recorder, on: vk::Bool32) -> Result {
            set(recorder, |values| values.$switch = on != vk::FALSE)
        })*
        $(pub fn $value(recorder: &mut Recorder, value: $ty) -> Result {
            set(recorder, |values| values.$value = value)
        })*
        $(pub fn $per_face(recorder: &mut Recorder, faces: Faces, value: u32) -> Result {
            set(recorder, |values| set_faces(&mut values.$per_face, faces, value))
        })*
    };
}

setters! {
    switches: restarts, discards, biases_depth, tests_depth, writes_depth, tests_depth_bounds, tests_stencil;
    values: topology: vk::PrimitiveTopology, cull_mode: vk::CullModeFlags, front_face: vk::FrontFace, line_width: f32,
        depth_test: vk::CompareOp, logic_op: vk::LogicOp;
    per_face: stencil_compare_mask, stencil_write_mask, stencil_reference;
}

pub fn viewports(recorder: &mut Recorder, first: u32, viewports: &[vk::Viewport]) -> Result {
    require!(
        first == 0,
        "VUID-vkCmdSetViewport-firstViewport-01224",
        [],
        "there is one viewport, and none has the index {first}"
    );
    set(recorder, |values| values.viewport = viewports.first().copied())
}

pub fn scissors(recorder: &mut Recorder, first: u32, scissors: &[vk::Rect2D]) -> Result {
    require!(
        first == 0,
        "VUID-vkCmdSetScissor-firstScissor-00593",
        [],
        "there is one scissor, and none has the index {first}"
    );
    set(recorder, |values| values.scissor = scissors.first().copied())
}

pub fn depth_bias(recorder: &mut Recorder, constant: f32, clamp: f32, slope: f32) -> Result {
    set(recorder, |values| values.depth_bias = [constant, clamp, slope])
}

pub fn depth_bounds(recorder: &mut Recorder, low: f32, high: f32) -> Result {
    set(recorder, |values| values.depth_bounds = [low, high])
}

pub fn blend_constants(recorder: &mut Recorder, constants: Option<&[f32; 4]>) -> Result {
    set(recorder, |values| values.blend_constants = constants.copied().unwrap_or_default())
}

pub fn stencil_ops(
    recorder: &mut Recorder,
    faces: Faces,
    on_fail: vk::StencilOp,
    on_pass: vk::StencilOp,
    on_depth_fail: vk::StencilOp,
    test: vk::CompareOp,
) -> Result {
    set(recorder, |values| {
        set_faces(&mut values.stencil_ops, faces, StencilOps { on_fail, on_pass, on_depth_fail, test })
    })
}
