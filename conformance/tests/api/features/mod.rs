//! A test for each advertised feature, format bit and limit that the other modules do not reach.
//! `docs/coverage.md` lists which test shows what.

mod attachments;
mod descriptors;
mod formats;
mod instructions;
mod layouts;
mod limits;
mod queries;
mod rasterization;
mod samplers;

use bytemuck::Pod;
use softtensor_conformance::*;

fn with_extensions(with: &[&str]) -> Gpu {
    Gpu::with(Config { with, ..Config::default() })
}

/// The GLSL that enables these extensions, each named without its `GL_`.
fn requiring(extensions: &str) -> String {
    extensions.split_whitespace().map(|name| format!("#extension GL_{name} : require\n")).collect()
}

/// Runs one workgroup whose binding 0 is a buffer of `count` elements, and returns those.
#[track_caller]
fn results<T: Pod>(gpu: &Gpu, shader: &[u32], others: Vec<Binding>, count: usize) -> Vec<T> {
    let result = gpu.buffer((count * size_of::<T>()) as u64);
    gpu.compute(shader, [bindings![&result], others].concat(), [1; 3]);
    result.read()
}

fn texel_view(gpu: &Gpu, buffer: &Buffer, format: Format, offset: u64) -> vk::BufferView {
    let info = info!(BufferViewCreateInfo { buffer: buffer.handle, format, offset, range: vk::WHOLE_SIZE });
    gpu.own(unsafe { gpu.create_buffer_view(&info, None) }.unwrap())
}

fn image_view(gpu: &Gpu, info: vk::ImageViewCreateInfo) -> vk::ImageView {
    gpu.own(unsafe { gpu.create_image_view(&info, None) }.unwrap())
}

fn set_layout(gpu: &Gpu, info: vk::DescriptorSetLayoutCreateInfo) -> vk::DescriptorSetLayout {
    gpu.own(unsafe { gpu.create_descriptor_set_layout(&info, None) }.unwrap())
}

fn layout_entry(binding: u32, ty: vk::DescriptorType, count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    let stage_flags = vk::ShaderStageFlags::COMPUTE;
    info!(DescriptorSetLayoutBinding { binding, descriptor_type: ty, descriptor_count: count, stage_flags })
}

/// A compute pipeline of these set layouts, with the most push constants.
fn pipeline_of(
    gpu: &Gpu,
    model: Model,
    shader: &[u32],
    sets: &[vk::DescriptorSetLayout],
) -> (vk::Pipeline, vk::PipelineLayout) {
    let size = gpu.instance.limits().max_push_constants_size;
    let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::COMPUTE, offset: 0, size }];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges);
    let mut bound = gpu.bound(model, bindings![&gpu.buffer(4)]);
    bound.layout = gpu.own(unsafe { gpu.create_pipeline_layout(&info, None) }.unwrap());
    (gpu.try_pipeline(shader, &bound, Default::default()).unwrap(), bound.layout)
}

/// Sets from a pool of their own. `p_next` extends the allocation.
fn allocate_sets(
    gpu: &Gpu,
    pool: vk::DescriptorPoolCreateInfo,
    layouts: &[vk::DescriptorSetLayout],
    p_next: *const std::ffi::c_void,
) -> Vec<vk::DescriptorSet> {
    let pool = pool.max_sets(layouts.len() as u32);
    let descriptor_pool = gpu.own(unsafe { gpu.create_descriptor_pool(&pool, None) }.unwrap());
    let info = info!(DescriptorSetAllocateInfo { p_next, descriptor_pool }).set_layouts(layouts);
    unsafe { gpu.allocate_descriptor_sets(&info) }.unwrap()
}

fn write_buffer(gpu: &Gpu, target: vk::WriteDescriptorSet, buffer: &Buffer, range: u64) {
    let buffers = [vk::DescriptorBufferInfo { buffer: buffer.handle, offset: 0, range }];
    unsafe { gpu.update_descriptor_sets(&[target.buffer_info(&buffers)], &[]) }
}

fn dispatch_with_sets(
    gpu: &Gpu,
    cmd: vk::CommandBuffer,
    (pipeline, layout): (vk::Pipeline, vk::PipelineLayout),
    sets: &[vk::DescriptorSet],
    dynamic_offsets: &[u32],
) {
    unsafe {
        gpu.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, pipeline);
        gpu.cmd_bind_descriptor_sets(cmd, vk::PipelineBindPoint::COMPUTE, layout, 0, sets, dynamic_offsets);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    }
}
