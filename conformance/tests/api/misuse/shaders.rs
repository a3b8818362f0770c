//! The rules of descriptors, barriers and shader dispatches.

use softtensor_conformance::*;
use vk::DescriptorType as Type;

use super::without;
use crate::common::*;

#[test]
fn wgsl_from_naga_runs_although_its_workgroup_arrays_have_strides() {
    let source = "
        @group(0) @binding(0) var<storage, read> values: array<u32>;
        @group(0) @binding(1) var<storage, read_write> sums: array<atomic<u32>>;
        var<workgroup> squares: array<u32, 64>;
        fn square(value: ptr<function, u32>) { *value *= *value; }
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
            if id.x < arrayLength(&values) {
                var value = values[id.x];
                square(&value);
                squares[t] = value;
            }
            for (var half = 32u; half > 1u; half /= 2u) {
                workgroupBarrier();
                if t < half { squares[t] += squares[t + half]; }
            }
            workgroupBarrier();
            if t < 2u { atomicAdd(&sums[id.x / 64u], squares[t]); }
        }";
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let analysis =
        naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
    let options = naga::back::spv::Options { fake_missing_bindings: true, ..Default::default() };
    check_block_sums(&naga::back::spv::write_vec(&module, &analysis, &options, None).unwrap());
}

#[test]
fn a_binding_that_is_declared_twice() {
    let gpu = Gpu::open();
    let binding =
        |descriptor_type| info!(DescriptorSetLayoutBinding { descriptor_type, descriptor_count: 1 });
    let create = |second| {
        let bindings = [binding(Type::TENSOR_ARM), binding(second)];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        unsafe { gpu.create_descriptor_set_layout(&info, None) }.map(|layout| gpu.own(layout))
    };
    let vuid = "VUID-VkDescriptorSetLayoutCreateInfo-binding-00279";
    create(Type::TENSOR_ARM).unwrap();
    assert!(!gpu.reported(vuid).is_error);
    gpu.refused(vuid, create(Type::STORAGE_BUFFER));
}

#[test]
fn more_workgroups_than_the_limit() {
    let gpu = Gpu::open();
    let tensor = gpu.tensor_from(&words(&[1]), &[0u32]);
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensor, &tensor]);
    let recorded = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1, 1 << 16, 1]));
    gpu.refused("VUID-vkCmdDispatch-groupCountY-00387", recorded);
}

#[test]
fn tensor_writes_without_their_views() {
    let gpu = Gpu::open();
    let tensor = gpu.tensor(&words(&[1]));
    let write = info!(WriteDescriptorSet {
        dst_set: gpu.bound(Model::Set, bindings![&tensor]).set,
        descriptor_count: 1,
        descriptor_type: Type::TENSOR_ARM
    });
    unsafe { gpu.update_descriptor_sets(&[write], &[]) };
    gpu.reported("VUID-VkWriteDescriptorSet-descriptorType-09945");
    unsafe {
        gpu.descriptor_buffer
            .get_descriptor(&info!(DescriptorGetInfoEXT { ty: Type::TENSOR_ARM }), &mut [0; 64])
    };
    gpu.reported("VUID-VkDescriptorGetInfoEXT-type-09701");

    gpu.destroy(tensor.view);
    gpu.bound(Model::Set, bindings![&tensor]);
    gpu.reported("VUID-VkWriteDescriptorSetTensorARM-pTensorViews-parameter");
    gpu.bound(Model::DescriptorBuffer, bindings![&tensor]);
    gpu.reported("VUID-VkDescriptorGetTensorInfoARM-tensorView-parameter");
}

#[test]
fn null_descriptors_without_their_feature() {
    let gpu = without(&["nullDescriptor"]);
    gpu.bound(Model::Set, vec![Binding::null_tensor()]);
    gpu.reported("VUID-VkWriteDescriptorSetTensorARM-nullDescriptor-09898");
    gpu.bound(Model::DescriptorBuffer, vec![Binding::null_tensor()]);
    gpu.reported("VUID-VkDescriptorGetTensorInfoARM-nullDescriptor-09899");
}

#[test]
fn tensor_barriers() {
    let gpu = Gpu::open();
    let record = |tensor, dst_queue_family_index| {
        let barrier = info!(TensorMemoryBarrierARM { tensor, dst_queue_family_index });
        gpu.record(|cmd| unsafe {
            gpu.cmd_pipeline_barrier2(cmd, &info!(DependencyInfo { p_next: next(&barrier) }))
        })
    };
    gpu.refused("VUID-VkTensorMemoryBarrierARM-tensor-parameter", record(vk::TensorARM::null(), 0));
    gpu.refused("VUID-VkTensorMemoryBarrierARM-tensor-09758", record(gpu.unbound(&words(&[1])), 0));
    gpu.tolerated("VUID-VkTensorMemoryBarrierARM-tensor-09756", record(gpu.tensor(&words(&[1])).handle, 5));
}

#[test]
fn dispatches_with_something_missing() {
    let gpu = Gpu::open();
    let tensor = gpu.tensor(&words(&[1]).usage(vk::TensorUsageFlagsARM::DATA_GRAPH));
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensor, &tensor]);
    gpu.refused("VUID-vkCmdDispatch-None-08606", gpu.record(|cmd| unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) }));
    let without_set = gpu.record(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, kernel.bound.point, kernel.pipeline);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    gpu.refused("VUID-vkCmdDispatch-None-08600", without_set);
    gpu.tolerated(
        "VUID-vkCmdDispatch-pDescription-09900",
        gpu.try_run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])),
    );
    assert_eq!(gpu.read::<u32>(&tensor), [1]);
}

#[test]
fn a_view_of_another_rank_or_type_reaches_nothing_outside_its_tensor() {
    let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
    for desc in [words(&[2, 2]), Desc::linear(Format::R8_UINT, &[16]), Desc::linear(Format::R64_UINT, &[2])] {
        let handle = gpu.unbound(&desc);
        let tensor = gpu.place(handle, &desc, gpu.allocate(gpu.needs(handle).size(8192)), 0);
        let kernel = gpu.kernel(&shader, Model::Set, bindings![&tensor, &tensor]);
        gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [100, 1, 1]));
        assert_eq!(tensor.memory.read::<u8>(16, 8000), [0; 8000]);
    }
    gpu.instance.messages();
}

#[test]
fn an_unsupported_instruction_is_named_at_creation() {
    let gpu = Gpu::open();
    let shader = glsl_with(
        "#extension GL_ARB_shader_clock : require
        #line 40
        layout(binding = 0) buffer Result { uvec2 time; };
        void main() { time = clock2x32ARB(); }",
        &["-g"],
    );
    assert!(
        gpu.try_pipeline(&shader, &gpu.bound(Model::Set, bindings![&gpu.buffer(8)]), Default::default())
            .is_err()
    );
    let text = &gpu.instance.messages()[0].text;
    assert!(text.contains("Clock") && text.contains("in.comp:41"), "{text}");
}

#[test]
fn a_descriptor_type_that_heaps_do_not_hold() {
    let gpu = Gpu::open();
    let dynamic = Binding::buffer_range(Type::STORAGE_BUFFER_DYNAMIC, &gpu.buffer(4), 0, 4);
    gpu.refused(
        "VUID-VkResourceDescriptorInfoEXT-type-11210",
        dynamic.heap_descriptor(&gpu, 0, &mut [0; 256]),
    );
}
