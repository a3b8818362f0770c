//! Draws, and the buffers of their vertices and indices.

use std::sync::Arc;

use super::Recorder;
use super::bind::ready_pipeline;
use crate::core::limits::MAX_VERTEX_BINDINGS;
use crate::core::rule_names::own_name;
use crate::objects::buffer::BufferRange;
use crate::objects::command_buffer::{Command, Draw, DrawArguments, DrawSource, IndexBuffer, VertexBuffer};
use crate::objects::pipeline::graphics::DynamicValues;
use crate::objects::pipeline::{BindPoint, Pipeline};
use crate::objects::prelude::*;

/// `sizes` and `strides` may be empty.
pub fn bind_vertex_buffers(
    recorder: &mut Recorder,
    first: u32,
    buffers: &[vk::Buffer],
    offsets: &[u64],
    sizes: &[u64],
    strides: &[u64],
) -> Result {
    let end = first as usize + buffers.len();
    require!(
        end <= MAX_VERTEX_BINDINGS as usize,
        "VUID-vkCmdBindVertexBuffers-firstBinding-00625",
        [],
        "the bindings {first}..{end} exceed the limit of {MAX_VERTEX_BINDINGS}"
    );
    let rules = [
        "VUID-vkCmdBindVertexBuffers-pBuffers-parameter",
        "VUID-vkCmdBindVertexBuffers-pBuffers-00628",
        "VUID-vkCmdBindVertexBuffers-pOffsets-00626",
    ];
    for (index, (&buffer, &offset)) in buffers.iter().zip(offsets).enumerate() {
        let size = sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE);
        let range = optional_range(recorder, buffer, offset, size, rules)?;
        let bound = Arc::make_mut(&mut recorder.bound.graphics.vertex_buffers);
        bound.resize(bound.len().max(end), VertexBuffer::default());
        let binding = &mut bound[first as usize + index];
        let dynamic_stride = strides.get(index).map_or(binding.dynamic_stride, |&stride| stride as u32);
        *binding = VertexBuffer { range, dynamic_stride, is_bound: true };
    }
    Ok(())
}

pub fn bind_index_buffer(
    recorder: &mut Recorder,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    index_type: vk::IndexType,
) -> Result {
    let index_size = match index_type {
        vk::IndexType::UINT8_KHR => 1,
        vk::IndexType::UINT16 => 2,
        vk::IndexType::UINT32 => 4,
        _ => {
            let vuid = "VUID-vkCmdBindIndexBuffer-indexType-parameter";
            return Err(invalid!(vuid, [], "indices are UINT8, UINT16 or UINT32, not {index_type:?}"));
        }
    };
    let rules = [
        "VUID-vkCmdBindIndexBuffer-buffer-parameter",
        "VUID-vkCmdBindIndexBuffer-buffer-08785",
        "VUID-vkCmdBindIndexBuffer-offset-08782",
    ];
    let range = optional_range(recorder, buffer, offset, size, rules)?;
    recorder.bound.graphics.indices = Some(IndexBuffer { range, index_size });
    Ok(())
}

fn optional_range(
    recorder: &mut Recorder,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    rules: [&'static str; 3],
) -> Result<Option<BufferRange>> {
    (buffer != vk::Buffer::null()).then(|| recorder.get_range(buffer, offset, size, rules)).transpose()
}

pub fn vertices(
    recorder: &mut Recorder,
    count: u32,
    instances: u32,
    first: u32,
    first_instance: u32,
) -> Result {
    let arguments = DrawArguments { count, first, instances, first_instance, vertex_offset: 0 };
    draw(recorder, false, DrawSource::Direct(arguments))
}

pub fn indexed(
    recorder: &mut Recorder,
    count: u32,
    instances: u32,
    first: u32,
    vertex_offset: i32,
    first_instance: u32,
) -> Result {
    let arguments = DrawArguments { count, first, instances, first_instance, vertex_offset };
    draw(recorder, true, DrawSource::Direct(arguments))
}

pub fn indirect<const INDEXED: bool>(
    recorder: &mut Recorder,
    buffer: vk::Buffer,
    offset: u64,
    most: u32,
    stride: u32,
) -> Result {
    let arguments = indirect_arguments(recorder, INDEXED, buffer, offset, most, stride)?;
    draw(recorder, INDEXED, DrawSource::Indirect { arguments, stride, most, count: None })
}

pub fn indirect_count<const INDEXED: bool>(
    recorder: &mut Recorder,
    buffer: vk::Buffer,
    offset: u64,
    count_buffer: vk::Buffer,
    count_offset: u64,
    most: u32,
    stride: u32,
) -> Result {
    let arguments = indirect_arguments(recorder, INDEXED, buffer, offset, most, stride)?;
    let rules = [
        "VUID-vkCmdDrawIndirectCount-countBuffer-parameter",
        "VUID-vkCmdDrawIndirectCount-countBuffer-02714",
        "VUID-vkCmdDrawIndirectCount-countBufferOffset-04129",
    ];
    let count = Some(recorder.get_range(count_buffer, count_offset, 4, rules)?);
    draw(recorder, INDEXED, DrawSource::Indirect { arguments, stride, most, count })
}

fn indirect_arguments(
    recorder: &mut Recorder,
    is_indexed: bool,
    buffer: vk::Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) -> Result<BufferRange> {
    let rules = [
        "VUID-vkCmdDrawIndirect-buffer-parameter",
        "VUID-vkCmdDrawIndirect-buffer-02708",
        "VUID-vkCmdDrawIndirect-drawCount-00488",
    ];
    // With no draw, the offset means nothing.
    let Some(last) = count.checked_sub(1) else { return recorder.get_range(buffer, 0, 0, rules) };
    let size = u64::from(last) * u64::from(stride) + Draw::indirect_size(is_indexed) as u64;
    recorder.get_range(buffer, offset, size, rules)
}

fn draw(recorder: &mut Recorder, is_indexed: bool, source: DrawSource) -> Result {
    recorder.expect_rendering()?;
    let pipeline = ready_pipeline(recorder, BindPoint::Graphics)?;
    let graphics = &recorder.bound.graphics;
    require!(
        !is_indexed || graphics.indices.is_some(),
        "VUID-vkCmdDrawIndexed-None-07312",
        [],
        "no index buffer is bound"
    );
    let values = match &graphics.current_values {
        Some(values) => values.clone(),
        None => {
            advise_on_vertex_buffers(recorder, pipeline);
            current_values(pipeline, &graphics.set_values)?
        }
    };
    let draw = Draw {
        pipeline: pipeline.handle(),
        values: values.clone(),
        vertex_buffers: graphics.vertex_buffers.clone(),
        indices: graphics.indices.filter(|_| is_indexed),
        source,
    };
    recorder.bound.graphics.current_values = Some(values);
    recorder.push(Command::Draw(Box::new(draw)))
}

fn current_values(pipeline: &Object<Pipeline>, set_values: &DynamicValues) -> Result<Arc<DynamicValues>> {
    let graphics = pipeline.graphics();
    let mut values = graphics.values.clone();
    for &state in &graphics.dynamic {
        Arc::make_mut(&mut values).copy_from(set_values, state);
    }
    if !values.discards {
        require!(
            values.viewport.is_some(),
            "VUID-vkCmdDraw-None-07831",
            [pipeline],
            "{pipeline} has no viewport, and none is set"
        );
        require!(
            values.scissor.is_some(),
            "VUID-vkCmdDraw-None-07832",
            [pipeline],
            "{pipeline} has no scissor, and none is set"
        );
    }
    Ok(values)
}

fn advise_on_vertex_buffers(recorder: &Recorder, pipeline: &Object<Pipeline>) {
    let bound = &recorder.bound.graphics.vertex_buffers;
    // A pipeline may describe attributes that its shader does not read, so one bound buffer is enough to trust it.
    let attributes = &pipeline.graphics().attributes;
    let has_any =
        attributes.iter().any(|attribute| bound.get(attribute.binding).is_some_and(|buffer| buffer.is_bound));
    advise!(
        recorder.device.reporter,
        has_any || attributes.is_empty(),
        &own_name(recorder.command_name, "VUID-vkCmdDraw-None-04007"),
        [pipeline],
        "none of the vertex buffers of {pipeline} is bound, so its attributes read as zero"
    );
}
