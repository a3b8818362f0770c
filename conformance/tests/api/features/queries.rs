//! Commands that ask about the device or its objects, and later forms of old commands.

use std::ffi::CString;

use softtensor_conformance::*;

use super::*;

#[test]
fn private_data_belongs_to_one_slot_of_one_object() {
    let gpu = Gpu::open();
    let [first, second] = [(); 2].map(|()| gpu.buffer(4).handle);
    unsafe {
        let slots = [(); 2].map(|()| gpu.create_private_data_slot(&Default::default(), None).unwrap());
        gpu.set_private_data(first, slots[0], 1 << 40).unwrap();
        let read = [(first, 0), (first, 1), (second, 0)]
            .map(|(object, slot)| gpu.get_private_data(object, slots[slot]));
        assert_eq!(read, [1 << 40, 0, 0]);
        slots.into_iter().for_each(|slot| gpu.destroy_private_data_slot(slot, None));
    }
}

#[test]
fn the_device_is_a_group_of_one_with_no_tool_of_its_own() {
    let gpu = Gpu::open();
    let instance = &gpu.instance;
    let mut groups = [vk::PhysicalDeviceGroupProperties::default()];
    unsafe {
        assert_eq!(instance.enumerate_physical_device_groups_len(), Ok(1));
        instance.enumerate_physical_device_groups(&mut groups).unwrap();
        let tools = instance.get_physical_device_tool_properties_len(instance.physical);
        assert_eq!(tools, Ok(crate::common::is_validated().into()));
    }
    assert_eq!(groups[0].physical_devices_as_slice(), [instance.physical]);
    let buffer = gpu.buffer(4);
    gpu.run(|cmd| unsafe {
        gpu.cmd_set_device_mask(cmd, 1);
        gpu.cmd_fill_buffer(cmd, buffer.handle, 0, 4, 6);
    });
    assert_eq!(buffer.read::<u32>(), [6]);
}

#[test]
fn fences_and_semaphores_say_that_they_cannot_be_shared() {
    let instance = Instance::new().unwrap();
    let mut fence =
        info!(ExternalFenceProperties { external_fence_features: vk::ExternalFenceFeatureFlags::EXPORTABLE });
    let mut semaphore = info!(ExternalSemaphoreProperties {
        external_semaphore_features: vk::ExternalSemaphoreFeatureFlags::EXPORTABLE
    });
    unsafe {
        let info = info!(PhysicalDeviceExternalFenceInfo {
            handle_type: vk::ExternalFenceHandleTypeFlags::OPAQUE_FD
        });
        instance.get_physical_device_external_fence_properties(instance.physical, &info, &mut fence);
        let info = info!(PhysicalDeviceExternalSemaphoreInfo {
            handle_type: vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD
        });
        instance.get_physical_device_external_semaphore_properties(instance.physical, &info, &mut semaphore);
    }
    assert!(fence.external_fence_features.is_empty() && semaphore.external_semaphore_features.is_empty());
}

/// Creates and destroys a device with one queue, and returns the commands that it lacks.
fn missing_commands(
    instance: &Instance,
    queue: vk::DeviceQueueCreateInfo,
    extensions: &[String],
) -> Vec<&'static str> {
    let names = Vec::from_iter(extensions.iter().map(|name| CString::new(name.as_str()).unwrap()));
    let names = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
    let queues = [queue.queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
    let device = unsafe { instance.create_device(instance.physical, &info, None) }.unwrap();
    let is_missing = |command: &&registry::Command| {
        let name = CString::new(command.name).unwrap();
        command.level == registry::Level::Device
            && command.origin.extensions.iter().any(|origin| extensions.iter().any(|name| name == origin))
            && unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) }.is_none()
    };
    let missing = registry::COMMANDS.iter().filter(is_missing).map(|command| command.name).collect();
    unsafe { device.destroy_device(None) };
    missing
}

#[test]
fn newer_than_the_layer_all_extensions_are_enabled_at_once_and_have_their_commands() {
    let instance = Instance::new().unwrap();
    // Descriptor buffers have this one only together with acceleration structures.
    let excused = ["vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT"];
    assert_eq!(missing_commands(&instance, Default::default(), &instance.extensions()), excused);
}

#[test]
fn a_queue_takes_each_global_priority_that_is_listed() {
    let instance = Instance::new().unwrap();
    let mut listed = vk::QueueFamilyGlobalPriorityPropertiesKHR::default();
    let mut families = [vk::QueueFamilyProperties2::default().push_next(&mut listed)];
    unsafe { instance.get_physical_device_queue_family_properties2(instance.physical, &mut families) };
    assert!(listed.priorities_as_slice().contains(&vk::QueueGlobalPriorityKHR::MEDIUM));
    for &global_priority in listed.priorities_as_slice() {
        let priority = info!(DeviceQueueGlobalPriorityCreateInfoKHR { global_priority });
        let queue = info!(DeviceQueueCreateInfo { p_next: next(&priority) });
        assert!(missing_commands(&instance, queue, &["VK_KHR_global_priority".into()]).is_empty());
    }
}

#[test]
fn a_buffer_is_measured_bound_mapped_and_copied_by_the_later_commands() {
    use vk::BufferUsageFlags2KHR as Usage;
    let gpu = with_extensions(&["VK_KHR_map_memory2"]);
    let usage = info!(BufferUsageFlags2CreateInfoKHR { usage: Usage::TRANSFER_SRC });
    let create = info!(BufferCreateInfo { p_next: next(&usage), size: 8192 });
    let [mut ahead, mut needs] = [vk::MemoryRequirements2::default(); 2];
    let target = gpu.buffer(4);
    unsafe {
        gpu.get_device_buffer_memory_requirements(
            &vk::DeviceBufferMemoryRequirements::default().create_info(&create),
            &mut ahead,
        );
        let buffer = gpu.own(gpu.create_buffer(&create, None).unwrap());
        gpu.get_buffer_memory_requirements2(&info!(BufferMemoryRequirementsInfo2 { buffer }), &mut needs);
        assert_eq!(format!("{:?}", ahead.memory_requirements), format!("{:?}", needs.memory_requirements));
        let memory = gpu.allocate(needs.memory_requirements).handle;
        gpu.bind_buffer_memory2(&[info!(BindBufferMemoryInfo { buffer, memory })]).unwrap();

        let mapper = ash::khr::map_memory2::Device::new(&gpu.instance, &gpu);
        (mapper.fp().unmap_memory2_khr)(gpu.handle(), &info!(MemoryUnmapInfoKHR { memory }))
            .result()
            .unwrap();
        let mut word = std::ptr::null_mut();
        let range = info!(MemoryMapInfoKHR { memory, offset: 4100, size: 4 });
        (mapper.fp().map_memory2_khr)(gpu.handle(), &range, &mut word).result().unwrap();
        word.cast::<u32>().write(12);
        let regions = [info!(BufferCopy2 { src_offset: 4100, size: 4 })];
        let copy = info!(CopyBufferInfo2 { src_buffer: buffer, dst_buffer: target.handle }).regions(&regions);
        gpu.run(|cmd| gpu.cmd_copy_buffer2(cmd, &copy));
    }
    assert_eq!(target.read::<u32>(), [12]);
}

#[test]
fn a_layout_is_supported_up_to_the_most_descriptors() {
    let gpu = Gpu::open();
    let most = gpu.instance.properties::<vk::PhysicalDeviceMaintenance3Properties>().max_per_set_descriptors;
    let is_supported = |count| {
        let entries = [layout_entry(0, vk::DescriptorType::SAMPLER, count)];
        let mut support = vk::DescriptorSetLayoutSupport::default();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
        unsafe { gpu.get_descriptor_set_layout_support(&info, &mut support) };
        support.supported == vk::TRUE
    };
    assert_eq!([most, u32::MAX].map(is_supported), [true, false]);
}

#[test]
fn a_viewport_of_negative_height_flips_the_picture() {
    use crate::drawing::{FULL_SCREEN, fill, float_target, floats, picture};
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let upper_half = FULL_SCREEN.replace("2 ? 3 : -1", "2 ? 0 : -1").replace("1 ? 3 : -1", "1 ? 1e3 : -1");
    let fragment = "layout(location = 0) out float result; void main() { result = 1; }";
    let pipeline =
        gpu.graphics([&upper_half, fragment], Model::Set, bindings![], &targets, Default::default());
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || {
            unsafe {
                gpu.cmd_set_viewport(
                    cmd,
                    0,
                    &[info!(Viewport { y: 8.0, width: 8.0, height: -8.0, max_depth: 1.0 })],
                )
            };
            fill(&gpu, cmd, &pipeline, 0.0, 0.0);
        })
    });
    assert_eq!(floats(&gpu, &targets.colors[0]), picture(|_, y| f32::from(y >= 4)));
}
