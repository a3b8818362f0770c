//! Memory shared through opaque handles and host pointers.

use softtensor_conformance::*;
use vk::{ExternalMemoryFeatureFlags as Feature, ExternalMemoryHandleTypeFlags as HandleType};

use crate::common::*;

fn import(gpu: &Gpu, desc: &Desc, handle: RawHandle) -> Tensor {
    try_shared(gpu, desc, next(&import_info(handle))).unwrap()
}

#[test]
fn only_this_systems_extensions_are_advertised() {
    let instance = Instance::new().unwrap();
    let mut offered = instance.extensions();
    let of_instance = unsafe { Instance::loader().enumerate_instance_extension_properties(None) }.unwrap();
    offered.extend(
        of_instance.iter().map(|found| found.extension_name_as_c_str().unwrap().to_string_lossy().into()),
    );
    let linux = [
        "VK_KHR_external_memory_fd",
        "VK_EXT_external_memory_dma_buf",
        "VK_KHR_xcb_surface",
        "VK_KHR_xlib_surface",
    ];
    let windows = ["VK_KHR_external_memory_win32", "VK_KHR_win32_surface"];
    let is_offered = |name| offered.iter().any(|offer| offer == name);
    assert_eq!(linux.map(is_offered), [cfg!(unix); 4]);
    assert_eq!(windows.map(is_offered), [cfg!(windows); 2]);
}

#[test]
fn queries_offer_opaque_handles_and_host_pointers_for_tensors_and_buffers() {
    let (instance, desc) = (Instance::new().unwrap(), words(&[8]));
    let both = Feature::IMPORTABLE | Feature::EXPORTABLE;
    let only = |is_here, features| if is_here { features } else { Feature::empty() };
    for (handle_type, expected) in [
        (HandleType::OPAQUE_FD, only(cfg!(unix), both)),
        (HandleType::OPAQUE_WIN32, only(cfg!(windows), both)),
        (HOST_POINTER, Feature::IMPORTABLE),
        (DMA_BUF, only(cfg!(unix), Feature::IMPORTABLE)),
        (HandleType::OPAQUE_WIN32_KMT, Feature::empty()),
    ] {
        let description = desc.description();
        let tensor_info =
            info!(PhysicalDeviceExternalTensorInfoARM { p_description: &description, handle_type });
        let buffer_info = info!(PhysicalDeviceExternalBufferInfo {
            usage: vk::BufferUsageFlags::STORAGE_BUFFER,
            handle_type
        });
        let (mut tensor, mut buffer) = Default::default();
        unsafe {
            instance.arm.get_physical_device_external_tensor_properties_arm(
                instance.physical,
                &tensor_info,
                &mut tensor,
            );
            instance.get_physical_device_external_buffer_properties(
                instance.physical,
                &buffer_info,
                &mut buffer,
            );
        }
        for properties in [tensor.external_memory_properties, buffer.external_memory_properties] {
            assert_eq!(properties.external_memory_features & both, expected, "{handle_type:?}");
        }
    }
}

#[test]
fn two_processes_share_a_tensor_with_no_copy() {
    let desc = words(&[1000]);
    if let Ok(handle) = std::env::var("SHARED_HANDLE") {
        isolated(&[], || {
            let gpu = Gpu::open();
            let tensor = import(&gpu, &desc, handle.parse().unwrap());
            gpu.compute(&glsl(INCREMENT), bindings![&tensor, &tensor], [1000, 1, 1]);
            Vec::new()
        });
    }
    let gpu = Gpu::open();
    let shared = exportable(&gpu, &desc);
    gpu.write(&shared, &iota(1000));
    let handle = export(&gpu, &shared.memory);
    bequeath(handle);
    isolated(&[&[("SHARED_HANDLE", &handle.to_string())]], Vec::new);
    assert_eq!(gpu.read::<u32>(&shared), iota(1001)[1..]);
}

#[test]
fn imported_memory_outlives_its_exporter() {
    let (exporter, importer) = (Gpu::open(), Gpu::open());
    let desc = Desc::optimal(Format::R32_UINT, &[7, 9]);
    let original = exportable(&exporter, &desc);
    let imported = import(&importer, &desc, export(&exporter, &original.memory));
    exporter.write(&original, &iota(63));
    drop(exporter);
    assert_eq!(importer.read::<u32>(&imported), iota(63));
}

#[test]
#[cfg(unix)]
fn a_holder_of_the_descriptor_cannot_shrink_the_memory_under_the_driver() {
    use std::os::fd::FromRawFd;
    let gpu = Gpu::open();
    let shared = exportable(&gpu, &words(&[5000]));
    shared.memory.fill(0);
    let file = unsafe { std::fs::File::from_raw_fd(export(&gpu, &shared.memory)) };
    assert!(file.set_len(0).is_err());
    gpu.compute(&glsl(INCREMENT), bindings![&shared, &shared], [5000, 1, 1]);
    assert_eq!(gpu.read::<u32>(&shared), [1; 5000]);
}

#[test]
fn a_tensor_computes_in_the_applications_own_pages() {
    let (gpu, desc) = (Gpu::open(), words(&[100]));
    let properties: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT = gpu.instance.properties();
    let (tensor, alignment) =
        (external_tensor(&gpu, &desc, HOST_POINTER), properties.min_imported_host_pointer_alignment);
    let needs = gpu.needs(tensor);
    let size = needs.size.next_multiple_of(alignment);
    let mut pages = memmap2::MmapMut::map_anon((size + alignment) as usize).unwrap();
    let start = pages.as_ptr().align_offset(alignment as usize);
    let p_host_pointer = pages[start..].as_mut_ptr().cast();

    let host = ash::ext::external_memory_host::Device::new(&gpu.instance, &gpu);
    let mut types = vk::MemoryHostPointerPropertiesEXT::default();
    unsafe {
        (host.fp().get_memory_host_pointer_properties_ext)(
            gpu.handle(),
            HOST_POINTER,
            p_host_pointer,
            &mut types,
        )
    }
    .result()
    .unwrap();
    let import = info!(ImportMemoryHostPointerInfoEXT { handle_type: HOST_POINTER, p_host_pointer });
    let needs = needs.size(size).memory_type_bits(needs.memory_type_bits & types.memory_type_bits);
    let tensor = gpu.place(tensor, &desc, gpu.allocate_with(needs, next(&import)), 0);
    pages[start..][..400].copy_from_slice(bytemuck::cast_slice(&iota(100)));
    gpu.compute(&glsl(INCREMENT), bindings![&tensor, &tensor], [100, 1, 1]);
    drop(gpu);
    assert_eq!(bytemuck::cast_slice::<u8, u32>(&pages[start..][..400]), &iota(101)[1..]);
}

#[test]
fn shared_memory_passes_to_a_foreign_queue_and_back() {
    let gpu = Gpu::open();
    let tensor = exportable(&gpu, &words(&[4]));
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensor, &tensor]);
    let transfer = |cmd, src_queue_family_index, dst_queue_family_index| {
        let barrier = info!(TensorMemoryBarrierARM {
            src_queue_family_index,
            dst_queue_family_index,
            tensor: tensor.handle
        });
        gpu.barrier(cmd);
        unsafe { gpu.cmd_pipeline_barrier2(cmd, &info!(DependencyInfo { p_next: next(&barrier) })) };
        gpu.barrier(cmd);
    };
    tensor.memory.write(0, &iota(4));
    gpu.run(|cmd| {
        transfer(cmd, vk::QUEUE_FAMILY_FOREIGN_EXT, gpu.family);
        kernel.dispatch(&gpu, cmd, [4, 1, 1]);
        transfer(cmd, gpu.family, vk::QUEUE_FAMILY_FOREIGN_EXT);
    });
    assert_eq!(tensor.memory.read::<u32>(0, 4), [1, 2, 3, 4]);
}
