//! Work at the advertised limits.

use softtensor_conformance::*;
use vk::DescriptorType as Type;

use super::samplers::{look_up, nearest, numbered};
use super::*;
use crate::drawing::{FULL_SCREEN, PIXELS, color_image, fill, flat_pipeline, float_target, floats};

#[test]
fn the_last_texel_of_the_longest_images_is_sampled() {
    use vk::ImageType as Kind;
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let (side, deepest) = (limits.max_image_dimension2_d, limits.max_image_dimension3_d);
    let plane = |width, height| image_2d(Format::R32_SFLOAT, width, height);
    let deep = vk::Extent3D { width: 1, height: 1, depth: deepest };
    let cases = [
        ("sampler1D", "0.99999", plane(limits.max_image_dimension1_d, 1).image_type(Kind::TYPE_1D)),
        ("sampler2D", "vec2(0.99999)", plane(side, 2)),
        ("sampler2D", "vec2(0.99999)", plane(2, side)),
        ("sampler3D", "vec3(0.99999)", plane(1, 1).image_type(Kind::TYPE_3D).extent(deep)),
        ("sampler2DArray", "vec3(0, 0, 1e6)", plane(1, 1).array_layers(limits.max_image_array_layers)),
    ];
    for (kind, place, info) in cases {
        let image = numbered(&gpu, info);
        let got = look_up(&gpu, kind, nearest(&gpu, &image), &format!("textureLod(image, {place}, 0)"));
        assert_eq!(got[0], (image.bytes(0) / 4 - 1) as f32, "{kind}");
    }
}

#[test]
fn the_corners_of_the_largest_image_keep_their_texels() {
    let gpu = Gpu::open();
    let side = gpu.instance.limits().max_image_dimension2_d;
    // Only the touched pages take memory.
    let image = gpu.image(image_2d(Format::R32G32B32A32_UINT, side, side));
    let shader = glsl(&format!(
        "layout(binding = 0) buffer Result {{ uint result[4]; }};
        layout(binding = 1, rgba32ui) uniform coherent uimage2D image;
        ivec2 corner(int index) {{ return ivec2(index % 2, index / 2) * ({side} - 1); }}
        void main() {{
            for (int index = 0; index < 4; index++) imageStore(image, corner(index), uvec4(index + 1));
            for (int index = 0; index < 4; index++) result[index] = imageLoad(image, corner(index)).w;
        }}"
    ));
    assert_eq!(results::<u32>(&gpu, &shader, bindings![&image], 4), [1, 2, 3, 4]);
}

#[test]
fn texel_offsets_and_the_bias_reach_their_limits() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let image = numbered(&gpu, image_2d(Format::R32_SFLOAT, 100, 100).mip_levels(2));
    let at = |x: i32, y: u32| (100 * (50 + y as i32) + 50 + x) as f32;
    let gather = format!(
        "textureGatherOffset(image, vec2(0.51), ivec2({}, {}) * int(gl_NumWorkGroups.x))",
        limits.min_texel_gather_offset, limits.max_texel_gather_offset
    );
    let got = look_up(&gpu, "sampler2D", nearest(&gpu, &image), &gather)[3];
    assert_eq!(got, at(limits.min_texel_gather_offset, limits.max_texel_gather_offset));

    let bias = limits.max_sampler_lod_bias;
    let info = info!(SamplerCreateInfo { mip_lod_bias: bias, max_lod: vk::LOD_CLAMP_NONE });
    let source = Binding::sampled(&image, gpu.own(unsafe { gpu.create_sampler(&info, None) }.unwrap()));
    assert_eq!(
        look_up(&gpu, "sampler2D", source, &format!("textureLod(image, vec2(0), 1 - {bias:?})"))[0],
        100.0
    );
}

#[test]
fn the_widest_and_the_tallest_framebuffer_are_drawn_to_their_ends() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    for size in [[limits.max_framebuffer_width, 2], [2, limits.max_framebuffer_height]] {
        let targets = Targets::color(gpu.image(attachment_2d(Format::R32_SFLOAT, size, 1)));
        let pipeline = flat_pipeline(&gpu, &targets, Default::default());
        gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 3.0, 0.0)));
        assert!(floats(&gpu, &targets.colors[0]).iter().all(|&texel| texel == 3.0), "{size:?}");
    }
}

#[test]
fn the_most_attributes_varyings_attachments_and_views_each_keep_their_values() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let views = gpu.instance.properties::<vk::PhysicalDeviceMultiviewProperties>().max_multiview_view_count;
    let (inputs, outputs) = (limits.max_vertex_input_attributes, limits.max_color_attachments);
    // The built-in outputs take seven of the components.
    let varyings = (limits.max_vertex_output_components - 7) / 4;
    let vertex = format!(
        "layout(location = 0) in uint given[{inputs}];
        layout(location = 0) flat out uvec4 passed[{varyings}];
        void main() {{
            gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
            for (uint k = 0; k < {varyings}; k++) passed[k] = uvec4(given[k], 0, 0, given[{inputs} - 1]);
        }}"
    );
    let fragment = format!(
        "{} layout(location = 0) flat in uvec4 passed[{varyings}];
        layout(location = 0) out float result[{outputs}];
        void main() {{
            uint sum = 0;
            for (uint k = 0; k < {varyings}; k++) sum += passed[k].x + passed[k].w;
            for (uint k = 0; k < {outputs}; k++) result[k] = 100 * sum + 10 * gl_ViewIndex + k;
        }}",
        requiring("EXT_multiview")
    );
    let image = |_| gpu.image(attachment_2d(Format::R32_SFLOAT, [1, 1], 1).array_layers(views));
    let colors = (0..outputs).map(image).collect();
    let targets = Targets { colors, view_mask: (1 << views) - 1, ..Default::default() };
    let (stride, offset) = (limits.max_vertex_input_binding_stride, limits.max_vertex_input_attribute_offset);
    let binding = |binding| info!(VertexInputBindingDescription { binding, stride });
    let attribute = |location| vk::VertexInputAttributeDescription {
        location,
        binding: location,
        format: Format::R8_UINT,
        offset,
    };
    let options = DrawOptions {
        vertex_bindings: &Vec::from_iter((0..limits.max_vertex_input_bindings).map(binding)),
        attributes: &Vec::from_iter((0..inputs).map(attribute)),
        ..Default::default()
    };
    let pipeline = gpu.graphics([&vertex, &fragment], Model::Set, bindings![], &targets, options);
    let buffer = |index: u32| gpu.buffer_from(&vec![index as u8; 3 * stride as usize]).handle;
    let buffers = Vec::from_iter((0..limits.max_vertex_input_bindings).map(buffer));
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || unsafe {
            gpu.cmd_bind_vertex_buffers(cmd, 0, &buffers, &vec![0; buffers.len()]);
            fill(&gpu, cmd, &pipeline, 0.0, 0.0);
        })
    });
    let sum: u32 = (0..varyings).map(|index| index + inputs - 1).sum();
    for (index, image) in (0..).zip(&targets.colors) {
        assert_eq!(
            floats(&gpu, image),
            Vec::from_iter((0..views).map(|view| (100 * sum + 10 * view + index) as f32))
        );
    }
}

#[test]
fn the_largest_point_and_the_widest_line_reach_in_from_far_away() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let cases = [
        (vk::PrimitiveTopology::POINT_LIST, limits.point_size_range[1]),
        (vk::PrimitiveTopology::LINE_LIST, limits.line_width_range[1]),
    ];
    for (topology, size) in cases {
        let targets = Targets::color(gpu.image(attachment_2d(Format::R32_SFLOAT, [2 * size as u32, 1], 1)));
        let vertex = format!(
            "void main() {{ gl_Position = vec4(0, 2 * gl_VertexIndex - 1, 0, 1); gl_PointSize = {size:?}; }}"
        );
        let fragment = "layout(location = 0) out float result; void main() { result = 1; }";
        let mut options = DrawOptions { topology, ..Default::default() };
        options.rasterization.line_width = limits.line_width_range[1];
        let pipeline = gpu.graphics([&vertex, fragment], Model::Set, bindings![], &targets, options);
        gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 0.0, 0.0)));
        assert_eq!(floats(&gpu, &targets.colors[0]).iter().sum::<f32>(), size, "{topology:?}");
    }
}

#[test]
fn the_largest_workgroups_fill_all_shared_memory() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let words = limits.max_compute_shared_memory_size / 4;
    for (axis, size) in ["x", "y", "z"].into_iter().zip(limits.max_compute_work_group_size) {
        let shader = glsl(&format!(
            "layout(local_size_{axis}_id = 0) in;
            layout(constant_id = 1) const uint SIZE = 1;
            layout(binding = 0) buffer Result {{ uint result[]; }};
            shared uint cells[{words}];
            void main() {{
                uint i = gl_LocalInvocationID.{axis};
                for (uint k = i; k < {words}; k += SIZE) cells[k] = k;
                barrier();
                result[i] = cells[{words} - 1 - i];
            }}"
        ));
        // glslang refuses a literal size along z above 64.
        let result = gpu.buffer(4 * u64::from(size));
        let bound = gpu.bound(Model::Set, bindings![&result]);
        let options = ShaderOptions { specialization: &[size; 2], ..Default::default() };
        let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
        gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
        assert_eq!(result.read::<u32>(), Vec::from_iter((words - size..words).rev()));
    }
}

#[test]
fn workgroups_are_numbered_up_to_their_limits() {
    let gpu = Gpu::open();
    let last = gpu.instance.limits().max_compute_work_group_count.map(|count| count - 1);
    let result = gpu.buffer(12);
    let shader =
        glsl("layout(binding = 0) buffer Result { uvec3 result; }; void main() { result = gl_WorkGroupID; }");
    let bound = gpu.bound(Model::Set, bindings![&result]);
    let options = ShaderOptions { flags: vk::PipelineCreateFlags::DISPATCH_BASE, ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
    gpu.run(|cmd| {
        kernel.bind(&gpu, cmd);
        unsafe { gpu.cmd_dispatch_base(cmd, last[0], last[1], last[2], 1, 1, 1) };
    });
    assert_eq!(result.read::<u32>(), last);
}

#[test]
fn the_most_sets_dynamic_offsets_and_push_constants_all_arrive() {
    let gpu = with_extensions(&["VK_KHR_maintenance7"]);
    let limits = gpu.instance.limits();
    let totals: vk::PhysicalDeviceMaintenance7PropertiesKHR = gpu.instance.properties();
    let count = limits.max_bound_descriptor_sets;
    let each = totals.max_descriptor_set_total_buffers_dynamic / count / 2;
    let types = [Type::STORAGE_BUFFER_DYNAMIC, Type::UNIFORM_BUFFER_DYNAMIC];
    let entries = [0, 1].map(|binding| layout_entry(binding, types[binding as usize], each));
    let layouts = vec![
        set_layout(&gpu, vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries));
        count as usize
    ];
    let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: count * each });
    let sets = allocate_sets(
        &gpu,
        vk::DescriptorPoolCreateInfo::default().pool_sizes(&sizes),
        &layouts,
        std::ptr::null(),
    );

    // Each storage descriptor receives what its uniform twin shows, plus the last push constant.
    let step =
        limits.min_uniform_buffer_offset_alignment.max(limits.min_storage_buffer_offset_alignment) as u32;
    let words = count * each * step / 4;
    let buffers = [gpu.buffer(4 * u64::from(words)), gpu.buffer_from(&crate::common::iota(words))];
    let mut offsets = Vec::new();
    let mut declarations = String::new();
    let mut statements = String::new();
    for (set, &dst_set) in (0..).zip(&sets) {
        for (dst_binding, dst_array_element) in
            (0..2).flat_map(|binding| (0..each).map(move |element| (binding, element)))
        {
            let target = info!(WriteDescriptorSet { dst_set, dst_binding, dst_array_element });
            write_buffer(
                &gpu,
                target.descriptor_type(types[dst_binding as usize]),
                &buffers[dst_binding as usize],
                4,
            );
            offsets.push((set * each + dst_array_element) * step);
        }
        declarations += &format!(
            "layout(set = {set}, binding = 0) buffer Target{set} {{ uint word; }} targets{set}[{each}];
            layout(set = {set}, binding = 1) uniform Source{set} {{ uint word; }} sources{set}[{each}];"
        );
        statements +=
            &format!("for (uint k = 0; k < {each}; k++) targets{set}[k].word = sources{set}[k].word + last;");
    }
    let last = limits.max_push_constants_size - 4;
    let shader = glsl(&format!(
        "layout(push_constant) uniform Push {{ layout(offset = {last}) uint last; }};
        {declarations} void main() {{ {statements} }}"
    ));
    let pipeline = pipeline_of(&gpu, Model::Set, &shader, &layouts);
    gpu.run(|cmd| {
        unsafe {
            gpu.cmd_push_constants(cmd, pipeline.1, vk::ShaderStageFlags::COMPUTE, last, &[7, 0, 0, 0])
        };
        dispatch_with_sets(&gpu, cmd, pipeline, &sets, &offsets);
    });
    let expected = (0..words).map(|index| if index % (step / 4) == 0 { index + 7 } else { 0 });
    assert_eq!(buffers[0].read::<u32>(), Vec::from_iter(expected));
}

#[test]
fn the_ends_of_the_largest_ranges_are_read() {
    use vk::BufferUsageFlags as Usage;
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let size = u64::from(limits.max_storage_buffer_range.max(limits.max_uniform_buffer_range));
    let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::UNIFORM_TEXEL_BUFFER;
    // Only the touched pages take memory.
    let (handle, needs) = gpu.unbound_buffer(size, usage);
    let buffer = Buffer { handle, memory: gpu.allocate(needs), size, address: 0 };
    unsafe { gpu.bind_buffer_memory(handle, buffer.memory.handle, 0) }.unwrap();
    buffer.memory.write(size - 4, &[9u32]);
    let texels = limits.max_texel_buffer_elements;
    let view = texel_view(&gpu, &buffer, Format::R32_UINT, size - 4 * u64::from(texels));
    let shader = glsl(&format!(
        "layout(binding = 0) buffer Result {{ uint result[3]; }};
        layout(binding = 1) readonly buffer Stored {{ uint stored[]; }};
        layout(binding = 2) uniform Constant {{ uvec4 constants[2]; }};
        layout(binding = 3) uniform usamplerBuffer texels;
        void main() {{ result = uint[](stored[stored.length() - 1], stored.length(), texelFetch(texels, {texels} - 1).x); }}"
    ));
    let sources = bindings![
        &buffer,
        Binding::uniform(&buffer),
        Binding::texel_buffer(Type::UNIFORM_TEXEL_BUFFER, view)
    ];
    assert_eq!(results::<u32>(&gpu, &shader, sources, 3), [9, (size / 4) as u32, 9]);
}

#[test]
fn the_most_allocations_and_samplers_exist_at_once() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let targets = float_target(&gpu);
    let image = color_image(&gpu, Format::R32_SFLOAT);
    gpu.write_image(&image, 0, &[4f32; PIXELS]);
    let sampler = |_| gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
    let samplers = Vec::from_iter((0..limits.max_sampler_allocation_count).map(sampler));
    // The images and the staging buffers take a few.
    let memory_type = gpu.memory_type(u32::MAX, HOST);
    let allocate = |_| gpu.try_allocate(8, memory_type, std::ptr::null()).unwrap();
    let allocations = Vec::from_iter((8..limits.max_memory_allocation_count).map(allocate));
    allocations[allocations.len() - 1].fill(1);
    let fragment = "layout(binding = 0) uniform sampler2D image;
        layout(location = 0) out vec4 result;
        void main() { result = texture(image, vec2(0)); }";
    let source = vec![Binding::sampled(&image, samplers[samplers.len() - 1])];
    let pipeline = gpu.graphics([FULL_SCREEN, fragment], Model::Set, source, &targets, Default::default());
    gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 0.0, 0.0)));
    assert_eq!(floats(&gpu, &targets.colors[0]), [4.0; PIXELS]);
}

#[test]
fn the_longest_array_of_a_tensors_elements_is_read_and_written() {
    let gpu = Gpu::open();
    let length = gpu
        .instance
        .properties::<vk::PhysicalDeviceTensorPropertiesARM>()
        .max_tensor_shader_access_array_length;
    let values = Vec::from_iter((0..u64::from(length)).map(|index| index << 33 | 1));
    let desc = Desc::linear(Format::R64_UINT, &[length.into()]);
    let (source, target) = (gpu.tensor_from(&desc, &values), gpu.tensor(&desc));
    let shader = glsl(&format!(
        "layout(binding = 0) uniform tensorARM<uint64_t, 1> source;
        layout(binding = 1) uniform tensorARM<uint64_t, 1> target;
        void main() {{ uint64_t row[{length}]; tensorReadARM(source, uint[](0), row); tensorWriteARM(target, uint[](0), row); }}"
    ));
    gpu.compute(&shader, bindings![&source, &target], [1; 3]);
    assert_eq!(gpu.read::<u64>(&target), values);
}
