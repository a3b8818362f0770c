//! Every way to give a tensor to a shader or a graph.

use softtensor_conformance::*;
use vk::{DescriptorMappingSourceEXT as Source, TensorCreateFlagsARM as Flags};

use crate::common::*;

#[test]
fn one_shader_gives_the_same_bytes_through_every_model() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(local_size_x = 12) in;
        layout(push_constant) uniform Push { uint chosen; };
        layout(binding = 0) uniform tensorARM<uint, 1> sources[3];
        layout(binding = 1) uniform Scale { uint scale; };
        layout(binding = 2) buffer Bias { uint bias[]; };
        layout(binding = 3) uniform tensorARM<uint, 1> result;
        void main() {
            uint i = gl_LocalInvocationID.x, same, own;
            tensorReadARM(sources[chosen], uint[](i), same);
            tensorReadARM(sources[nonuniformEXT(i % 3)], uint[](i), own, gl_TensorOperandsOutOfBoundsValueARM, 7u);
            tensorWriteARM(result, uint[](i), same * scale + own + bias[i] + bias.length());
        }",
    );
    let data = [Vec::from_iter(100..106u32), Vec::from_iter(200..209), Vec::from_iter(300..312)];
    let sources = data
        .each_ref()
        .map(|values| gpu.tensor_from(&Desc::optimal(Format::R32_UINT, &[values.len() as i64]), values));
    let (scale, bias) = (gpu.buffer_from(&[1000u32]), gpu.buffer_from(&iota(12)));
    let expected =
        Vec::from_iter((0..12).map(|i| data[2][i] * 1000 + data[i % 3].get(i).unwrap_or(&7) + i as u32 + 12));
    for model in tensor_models() {
        let result = gpu.tensor(&words(&[12]));
        let kernel = gpu.kernel(
            &shader,
            model,
            bindings![Binding::tensors(&sources), Binding::uniform(&scale), &bias, &result],
        );
        gpu.run(|cmd| {
            kernel.bind(&gpu, cmd);
            kernel.bound.push_constants(&gpu, cmd, &[2u32]);
            unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
        });
        assert_eq!(gpu.read::<u32>(&result), expected, "{model:?}");
    }
}

#[test]
fn one_graph_gives_the_same_bytes_through_every_model_that_graphs_have() {
    let (gpu, graph) = (Gpu::open(), sum_graph(&[3, 5]));
    for model in tensor_models().filter(|model| !matches!(model, Model::Push | Model::Heap)) {
        let tensors = gpu.graph_tensors(&graph);
        check_sum(&gpu, &gpu.graph(&graph, model, &tensors), &tensors, 1);
    }
}

#[test]
fn descriptors_may_change_between_recording_and_submission() {
    let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
    let [old, new, result] = [10u32, 20, 0].map(|value| gpu.tensor_from(&words(&[1]), &[value]));
    for model in [Model::UpdateAfterBind, Model::DescriptorBuffer, Model::Heap] {
        let mut kernel = gpu.kernel(&shader, model, bindings![&old, &result]);
        let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
        for (source, expected) in [(&new, 21), (&old, 11)] {
            kernel.bound.set_bindings(&gpu, bindings![source, &result]);
            gpu.submit(cmd).unwrap();
            assert_eq!(gpu.read::<u32>(&result), [expected], "{model:?}");
        }
    }
}

#[test]
fn pushed_descriptors_keep_the_values_of_their_moment() {
    let gpu = Gpu::open();
    let chain = [5u32, 0, 0].map(|value| gpu.tensor_from(&words(&[1]), &[value]));
    let mut kernel = gpu.kernel(&glsl(INCREMENT), Model::Push, bindings![&chain[0], &chain[1]]);
    gpu.run(|cmd| {
        for pair in chain.windows(2) {
            kernel.bound.set_bindings(&gpu, bindings![&pair[0], &pair[1]]);
            kernel.dispatch(&gpu, cmd, [1; 3]);
            gpu.barrier(cmd);
        }
    });
    assert_eq!(chain.map(|tensor| gpu.read::<u32>(&tensor)[0]), [5, 6, 7]);
}

#[test]
fn layouts_may_be_destroyed_before_the_submit() {
    let gpu = Gpu::open();
    for model in [Model::Set, Model::Push, Model::DescriptorBuffer] {
        let [source, result] = [5u32, 0].map(|value| gpu.tensor_from(&words(&[1]), &[value]));
        let kernel = gpu.kernel(&glsl(INCREMENT), model, bindings![&source, &result]);
        // The validation layer wants the set layout alive while descriptors are pushed.
        let pushes = model == Model::Push;
        if !pushes {
            gpu.destroy(kernel.bound.set_layout);
        }
        let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
        if pushes {
            gpu.destroy(kernel.bound.set_layout);
        }
        gpu.destroy(kernel.bound.layout);
        gpu.submit(cmd).unwrap();
        assert_eq!(gpu.read::<u32>(&result), [6], "{model:?}");
    }
}

#[test]
fn copied_tensor_descriptors_keep_their_views() {
    let gpu = Gpu::open();
    let [eleven, twenty_two, result] = [11u32, 22, 0].map(|value| gpu.tensor_from(&words(&[1]), &[value]));
    let shader = glsl(
        &INCREMENT
            .replace("> source;", "> source[2];")
            .replace("(source,", "(source[1],")
            .replace(" + 1", ""),
    );
    let kernel = gpu.kernel(&shader, Model::Set, bindings![Binding::tensors([&result, &result]), &result]);
    let original = gpu.bound(Model::Set, vec![Binding::tensors([&eleven, &twenty_two])]);
    let copy =
        info!(CopyDescriptorSet { src_set: original.set, dst_set: kernel.bound.set, descriptor_count: 2 });
    unsafe { gpu.update_descriptor_sets(&[], &[copy]) };
    gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(gpu.read::<u32>(&result), [22]);
}

#[test]
fn a_null_tensor_descriptor_is_out_of_bounds_everywhere() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(binding = 0) uniform tensorARM<uint, 2> nothing;
        layout(binding = 1) buffer Result { uint result[3]; };
        void main() {
            uint plain, padded;
            tensorWriteARM(nothing, uint[](0, 0), 5u);
            tensorReadARM(nothing, uint[](0, 0), plain);
            tensorReadARM(nothing, uint[](0, 0), padded, gl_TensorOperandsOutOfBoundsValueARM, 8u);
            result = uint[](plain, padded, tensorSizeARM(nothing, 1));
        }",
    );
    for model in tensor_models() {
        let result = gpu.buffer_from(&[99u32; 3]);
        let kernel = gpu.kernel(&shader, model, bindings![Binding::null_tensor(), &result]);
        gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
        assert_eq!(result.read::<u32>(), [0, 8, 0], "{model:?}");
    }
}

#[test]
fn heap_mappings_take_indices_and_addresses_from_push_data() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(binding = 0) uniform tensorARM<uint, 1> by_push;
        layout(binding = 1) uniform tensorARM<uint, 1> by_memory;
        layout(binding = 2) uniform Inline { uint addend; };
        layout(binding = 3) buffer Result { uint result[2]; };
        void main() {
            uint a, b;
            tensorReadARM(by_push, uint[](0), a);
            tensorReadARM(by_memory, uint[](0), b);
            result = uint[](a + addend, b + addend);
        }",
    );
    let tensors = [10u32, 20, 30].map(|value| gpu.tensor_from(&words(&[1]), &[value]));
    let bound = gpu.bound(Model::Heap, vec![Binding::tensors(&tensors)]);
    let first = bound.heap_mappings()[0];
    let heap_index_stride = unsafe { first.source_data.constant_offset.heap_array_stride };
    let (index, result) = (gpu.buffer_from(&[0u32, 1]), gpu.buffer(8));
    let mut mappings =
        [0, 1, 2, 3].map(|first_binding| vk::DescriptorSetAndBindingMappingEXT { first_binding, ..first });
    mappings[0].source = Source::HEAP_WITH_PUSH_INDEX;
    mappings[0].source_data.push_index = info!(DescriptorMappingSourcePushIndexEXT { heap_index_stride });
    mappings[1].source = Source::HEAP_WITH_INDIRECT_INDEX;
    mappings[1].source_data.indirect_index = info!(DescriptorMappingSourceIndirectIndexEXT {
        push_offset: 8,
        address_offset: 4,
        heap_index_stride
    });
    (mappings[2].source, mappings[2].source_data.push_data_offset) = (Source::PUSH_DATA, 16);
    (mappings[3].source, mappings[3].source_data.push_address_offset) = (Source::PUSH_ADDRESS, 24);
    let options = ShaderOptions { mappings: Some(&mappings), ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
    gpu.run(|cmd| {
        kernel.bound.push_constants(&gpu, cmd, &[2, index.address, 5, result.address]);
        kernel.dispatch(&gpu, cmd, [1; 3]);
    });
    assert_eq!(result.read::<u32>(), [35, 25]);
}

#[test]
fn heap_mappings_tell_the_variables_of_one_binding_apart() {
    use vk::SpirvResourceTypeFlagsEXT as Mask;
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(binding = 0) uniform Constant { uint constant; };
        layout(binding = 0) readonly buffer Source { uint source; };
        layout(binding = 0) buffer Result { uint result; };
        void main() { result += constant * source; }",
    );
    let [constant, source, result] = [3u32, 5, 100].map(|word| gpu.buffer_from(&[word]));
    let bound = gpu.bound(Model::Heap, bindings![Binding::uniform(&constant), &source, &result]);
    let masks = [Mask::UNIFORM_BUFFER, Mask::READ_ONLY_STORAGE_BUFFER, Mask::READ_WRITE_STORAGE_BUFFER];
    let mut mappings = bound.heap_mappings();
    for (mapping, mask) in mappings.iter_mut().zip(masks) {
        (mapping.first_binding, mapping.resource_mask) = (0, mask);
    }
    let options = ShaderOptions { mappings: Some(&mappings), ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
    gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(result.read::<u32>(), [115]);
}

/// What a capture tool saves of one tensor.
#[derive(Default, PartialEq, Debug)]
struct Capture {
    memory: u64,
    tensor: Vec<u8>,
    view: Vec<u8>,
    descriptor: Vec<u8>,
}

/// Creates a working tensor, afresh or from a capture, and captures it.
fn capture(gpu: &Gpu, model: Model, earlier: Option<&Capture>) -> Capture {
    let heap = model == Model::Heap;
    let replay = |data: &Vec<u8>| {
        info!(OpaqueCaptureDescriptorDataCreateInfoEXT {
            opaque_capture_descriptor_data: data.as_ptr().cast()
        })
    };
    let range = earlier
        .map(|c| vk::HostAddressRangeConstEXT { address: c.tensor.as_ptr().cast(), size: c.tensor.len() });
    let for_heap = range.as_ref().map(|range| info!(OpaqueCaptureDataCreateInfoEXT { p_data: range }));
    let (for_tensor, for_view) = (earlier.map(|c| replay(&c.tensor)), earlier.map(|c| replay(&c.view)));
    let chain = if heap { for_heap.as_ref().map(next) } else { for_tensor.as_ref().map(next) };

    let flags =
        if heap { Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY } else { Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY };
    let desc = words(&[4]).flags(flags);
    let handle = gpu.try_tensor(&desc, chain.unwrap_or_default()).unwrap();
    let memory = replayable_memory(gpu, gpu.needs(handle), earlier.map_or(0, |c| c.memory));
    let mut tensor = gpu.place(handle, &desc, memory, 0);
    let memory = info!(DeviceMemoryOpaqueCaptureAddressInfo { memory: memory.handle });
    let mut capture = Capture {
        memory: unsafe { gpu.get_device_memory_opaque_capture_address(&memory) },
        ..Default::default()
    };
    if heap {
        let sizes: vk::PhysicalDeviceDescriptorHeapTensorPropertiesARM = gpu.instance.properties();
        capture.tensor = heap_capture_data(gpu, handle, 0).unwrap();
        capture.descriptor.resize(sizes.tensor_descriptor_size as usize, 0);
        Binding::from(&tensor).heap_descriptor(gpu, 0, &mut capture.descriptor).unwrap();
    } else {
        let view = info!(TensorViewCreateInfoARM {
            p_next: for_view.as_ref().map(next).unwrap_or_default(),
            flags: vk::TensorViewCreateFlagsARM::DESCRIPTOR_BUFFER_CAPTURE_REPLAY,
            tensor: handle,
            format: desc.format,
        });
        tensor.view = gpu.try_view_info(&view).unwrap();
        let sizes: vk::PhysicalDeviceDescriptorBufferTensorPropertiesARM = gpu.instance.properties();
        capture.tensor = tensor_capture_data(gpu, handle).unwrap();
        capture.view = view_capture_data(gpu, tensor.view).unwrap();
        capture.descriptor.resize(sizes.tensor_descriptor_size, 0);
        Binding::from(&tensor).buffer_descriptor(gpu, 0, &mut capture.descriptor);
    }

    // The captured bytes, not the new ones, must reach the replayed tensor.
    let result = gpu.tensor(&words(&[4]));
    let kernel = gpu.kernel(&glsl(INCREMENT), model, bindings![&result, &result]);
    kernel
        .bound
        .storage
        .unwrap()
        .memory
        .write(kernel.bound.offset(0), &earlier.unwrap_or(&capture).descriptor);
    gpu.write(&tensor, &iota(4));
    gpu.run(|cmd| kernel.dispatch(gpu, cmd, [4, 1, 1]));
    assert_eq!(gpu.read::<u32>(&result), [1, 2, 3, 4]);
    capture
}

#[test]
fn a_replay_in_another_order_gives_identical_descriptor_bytes() {
    for model in [Model::DescriptorBuffer, Model::Heap] {
        let gpu = Gpu::open();
        let captures = [0; 2].map(|_| capture(&gpu, model, None));
        assert_ne!(captures[0].descriptor, captures[1].descriptor);
        drop(gpu);

        let gpu = Gpu::open();
        gpu.tensor(&words(&[1000]));
        for earlier in captures.iter().rev() {
            assert_eq!(capture(&gpu, model, Some(earlier)).descriptor, earlier.descriptor, "{model:?}");
        }
    }
}

#[test]
fn each_submit_sees_the_changes_to_a_large_set() {
    let gpu = Gpu::open();
    let (mut buffers, total) = (vec![gpu.buffer_from(&[1u32]); 3000], gpu.buffer(4));
    let shader = glsl(
        "layout(binding = 0) buffer Part { uint word; } parts[3000];
        layout(binding = 1) buffer Total { uint total; };
        void main() { total = 0; for (uint i = 0; i < 3000; i++) total += parts[i].word * i; }",
    );
    let mut kernel =
        gpu.kernel(&shader, Model::UpdateAfterBind, bindings![Binding::buffers(&buffers), &total]);
    let (cmd, mut expected) = (gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap(), 2999 * 1500);
    for index in [2999, 63, 64, 1500] {
        (buffers[index as usize], expected) = (gpu.buffer_from(&[3u32]), expected + 2 * index);
        kernel.bound.set_bindings(&gpu, bindings![Binding::buffers(&buffers), &total]);
        gpu.submit(cmd).unwrap();
        assert_eq!(total.read::<u32>(), [expected]);
    }
}
