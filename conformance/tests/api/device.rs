//! What the device says of itself, its settings, and its life cycle.

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn is_one_vulkan_1_4_cpu_device_with_compute_and_graph_queues() {
    let instance = Instance::new().unwrap();
    assert_eq!(unsafe { instance.enumerate_physical_devices() }.unwrap().len(), 1);
    let properties = unsafe { instance.get_physical_device_properties(instance.physical) };
    assert_eq!(properties.device_type, vk::PhysicalDeviceType::CPU);
    assert_eq!(vk::api_version_minor(properties.api_version), 4);
    assert!(properties.device_name_as_c_str().unwrap().to_str().unwrap().contains("Softtensor"));
    let version = instance.properties::<vk::PhysicalDeviceDriverProperties>().conformance_version;
    assert_eq!([version.major, version.minor, version.subminor, version.patch], [0; 4]);

    for family in unsafe { instance.get_physical_device_queue_family_properties(instance.physical) } {
        use vk::QueueFlags as Q;
        assert!(family.queue_flags.contains(Q::COMPUTE | Q::TRANSFER | Q::DATA_GRAPH_ARM));
        assert!(family.queue_flags.contains(Q::GRAPHICS));
        assert!(family.timestamp_valid_bits >= 36);
    }
}

#[test]
fn the_structures_of_vulkan_1_4_agree_with_those_of_its_extensions() {
    let instance = Instance::new().unwrap();
    let core: vk::PhysicalDeviceVulkan14Properties = instance.properties();
    let push: vk::PhysicalDevicePushDescriptorPropertiesKHR = instance.properties();
    let host_copy: vk::PhysicalDeviceHostImageCopyPropertiesEXT = instance.properties();
    assert!(core.max_push_descriptors >= 32);
    assert_eq!(core.max_push_descriptors, push.max_push_descriptors);
    assert_eq!(core.optimal_tiling_layout_uuid, host_copy.optimal_tiling_layout_uuid);
    assert_eq!(core.copy_src_layout_count, host_copy.copy_src_layout_count);

    let mut layouts = [vk::ImageLayout::UNDEFINED; 64];
    let mut listed = info!(PhysicalDeviceVulkan14Properties {
        copy_dst_layout_count: 64,
        p_copy_dst_layouts: layouts.as_mut_ptr()
    });
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut listed);
    unsafe { instance.get_physical_device_properties2(instance.physical, &mut all) };
    assert!(layouts[..listed.copy_dst_layout_count as usize].contains(&vk::ImageLayout::GENERAL));
}

#[test]
fn has_everything_that_known_clients_enable() {
    let gpu = Gpu::open();
    let wanted = "VK_ARM_tensors VK_ARM_data_graph VK_KHR_maintenance5 VK_KHR_deferred_host_operations
        VK_EXT_shader_replicated_composites shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64
        storageBuffer8BitAccess vulkanMemoryModel synchronization2 pipelineCreationCacheControl hostQueryReset
        maintenance4 maintenance5 shaderReplicatedComposites tensors tensorNonPacked shaderTensorAccess dataGraph
        dataGraphShaderModule dataGraphSpecializationConstants frameBoundary";
    for name in wanted.split_whitespace() {
        assert!(gpu.has(name), "{name}");
    }
}

#[test]
fn tensor_limits_allow_rank_8_and_sizes_beyond_4_gib() {
    let limits: vk::PhysicalDeviceTensorPropertiesARM = Instance::new().unwrap().properties();
    assert!(limits.max_tensor_dimension_count >= 8);
    assert!(limits.max_tensor_size > 1 << 33 && limits.max_tensor_elements > 1 << 33);
    assert!(limits.max_tensor_stride > 1 << 32);
    assert!(limits.max_tensor_shader_access_array_length >= 4 && limits.max_tensor_shader_access_size >= 32);
    use vk::ShaderStageFlags as Stages;
    assert_eq!(limits.shader_tensor_supported_stages, Stages::VERTEX | Stages::FRAGMENT | Stages::COMPUTE);
}

#[test]
fn tensor_formats_report_their_uses_in_both_tilings() {
    use vk::FormatFeatureFlags2 as F;
    let instance = Instance::new().unwrap();
    for format in all_formats() {
        let features = instance.tensor_format(format);
        for tiling in [features.linear_tiling_tensor_features, features.optimal_tiling_tensor_features] {
            assert!(tiling.contains(F::TENSOR_SHADER_ARM | F::TRANSFER_SRC | F::TRANSFER_DST), "{format:?}");
        }
    }
    assert!(instance.tensor_format(Format::R8G8B8A8_UNORM).linear_tiling_tensor_features.is_empty());
}

#[test]
fn the_default_profile_starts_with_unified_memory_and_protects_nothing() {
    with_profile("default", || {
        use vk::MemoryPropertyFlags as P;
        let gpu = Gpu::open();
        assert!(gpu.memory_types[0].contains(HOST | P::DEVICE_LOCAL | P::HOST_CACHED));
        assert!(!gpu.has("protectedMemory"));
    });
}

#[test]
fn a_short_extension_enumeration_stops_at_the_callers_count() {
    let instance = Instance::new().unwrap();
    let total = instance.extensions().len();
    let mut room = vec![info!(ExtensionProperties { spec_version: 0xDEAD }); total];
    let mut count = total as u32 - 1;
    let enumerate = instance.fp_v1_0().enumerate_device_extension_properties;
    let result = unsafe { enumerate(instance.physical, std::ptr::null(), &mut count, room.as_mut_ptr()) };
    assert_eq!((result, count as usize), (vk::Result::INCOMPLETE, total - 1));
    assert_ne!(room[total - 2].spec_version, 0xDEAD);
    assert_eq!(room[total - 1].spec_version, 0xDEAD);
}

#[test]
fn commands_resolve_through_the_instance_and_the_device() {
    let gpu = Gpu::open();
    let by_instance = |name: &std::ffi::CStr| unsafe {
        Instance::loader().get_instance_proc_addr(gpu.instance.handle(), name.as_ptr()).is_some()
    };
    let by_device = |name: &std::ffi::CStr| unsafe {
        gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()).is_some()
    };
    assert!(by_instance(c"vkCreateTensorARM") && by_device(c"vkCreateTensorARM"));
    assert!(by_instance(c"vkGetPhysicalDeviceExternalTensorPropertiesARM"));
    assert!(!by_instance(c"vkNoSuchCommand") && !by_device(c"vkNoSuchCommand"));
    assert!(!by_device(c"vkCmdDrawMeshTasksEXT"));
}

#[test]
fn a_bad_setting_fails_instance_creation_and_lists_the_valid_values() {
    let settings: [&[_]; 3] =
        [&[("SOFTTENSOR_ISA", "mmx")], &[("SOFTTENSOR_PROFILE", "lax")], &[("SOFTTENSOR_THREADS", "many")]];
    let runs = isolated(&settings, || {
        assert!(Instance::new().is_err());
        Vec::new()
    });
    for ((run, setting), hint) in runs.iter().zip(settings).zip(["portable", "strict", "many"]) {
        assert!(run.stderr.contains(setting[0].0) && run.stderr.contains(hint), "{}", run.stderr);
    }
}

#[test]
fn a_submit_may_mark_a_frame_boundary_with_tensors() {
    let gpu = Gpu::open();
    let (source, result) = (gpu.tensor_from(&words(&[4]), &iota(4)), gpu.tensor(&words(&[4])));
    let tensors = info!(FrameBoundaryTensorsARM { tensor_count: 1, p_tensors: &result.handle });
    let frame =
        info!(FrameBoundaryEXT { p_next: next(&tensors), flags: vk::FrameBoundaryFlagsEXT::FRAME_END });
    gpu.submit_with(gpu.record(|cmd| gpu.copy(cmd, source.handle, result.handle)).unwrap(), next(&frame))
        .unwrap();
    assert_eq!(gpu.read::<u32>(&result), iota(4));
}

#[test]
fn settings_are_read_as_people_type_them() {
    let typed = [
        ("SOFTTENSOR_PROFILE", " Strict\r"),
        ("SOFTTENSOR_CHECK", "ALL,"),
        ("SOFTTENSOR_ISA", "PORTABLE"),
        ("SOFTTENSOR_JIT", "0"),
        ("SOFTTENSOR_HEAP_SIZE", "2G"),
        ("SOFTTENSOR_THREADS", " 2"),
        ("SOFTTENSOR_TIME_LIMIT", "500ms"),
        ("SOFTTENSOR_ON_FINDING", "\"exit\""),
    ];
    isolated(&[&typed], || {
        let instance = Instance::new().unwrap();
        let memory = unsafe { instance.get_physical_device_memory_properties(instance.physical) };
        assert_eq!(memory.memory_heaps[0].size, 2 << 30);
        assert!(memory.memory_type_count > 1);
        let driver: vk::PhysicalDeviceDriverProperties = instance.properties();
        assert!(driver.driver_info_as_c_str().unwrap().to_str().unwrap().contains("portable"));
        Vec::new()
    });
}

#[test]
fn a_misspelt_name_fails_instance_creation() {
    let runs = isolated(&[&[("SOFTTENSOR_CHECKS", "all")], &[("SOFTENSOR_CHECK", "all")]], || {
        assert!(Instance::new().is_err());
        Vec::new()
    });
    assert!(runs.iter().all(|run| run.stderr.contains("did you mean SOFTTENSOR_CHECK?")));
}
