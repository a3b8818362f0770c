//! The rules of tensor creation, views, copies and capture.

use std::ptr::null;

use softtensor_conformance::*;
use vk::{TensorCreateFlagsARM as Flags, TensorTilingARM as Tiling, TensorUsageFlagsARM as Usage};

use super::without;
use crate::common::*;

#[test]
fn descriptions_that_describe_no_tensor() {
    let gpu = Gpu::open();
    let limits: vk::PhysicalDeviceTensorPropertiesARM = gpu.instance.properties();
    let (longest, widest) = (limits.max_per_dimension_tensor_elements as i64, limits.max_tensor_stride);
    let strided = |shape: &[i64], strides: &[i64]| Desc::strided(Format::R32_UINT, shape, strides);
    for (tail, desc) in [
        ("dimensionCount-arraylength", words(&[])),
        ("dimensionCount-09733", words(&vec![1; limits.max_tensor_dimension_count as usize + 1])),
        ("pDimensions-09734", words(&[3, 0])),
        ("pDimensions-09734", words(&[-1, -1])),
        ("pDimensions-09883", words(&[longest + 1])),
        ("format-09735", Desc::linear(Format::UNDEFINED, &[1])),
        ("format-09735", Desc::linear(Format::R8G8_UINT, &[1])),
        ("pStrides-09736", strided(&[2, 2], &[16, 8])),
        ("pStrides-09737", strided(&[2, 2], &[10, 4])),
        ("pStrides-09738", strided(&[2, 2], &[-8, 4])),
        ("pStrides-09738", strided(&[1, 2], &[i64::MAX - 3, 4])),
        ("pStrides-09739", strided(&[2, 3], &[8, 4])),
        ("pStrides-09884", strided(&[1 << 20, 1], &[widest & !3, 4])),
        ("tiling-09741", Desc::optimal(Format::R8_UINT, &[2, 2, 5]).also(Usage::IMAGE_ALIASING)),
        ("tiling-parameter", Desc { tiling: Tiling::from_raw(9), ..words(&[1]) }),
    ] {
        gpu.refused(&format!("VUID-VkTensorDescriptionARM-{tail}"), gpu.try_tensor(&desc, null()));
    }
    let shapeless = vk::TensorDescriptionARM { p_dimensions: null(), ..words(&[1]).description() };
    let result = gpu.try_tensor_info(&info!(TensorCreateInfoARM { p_description: &shapeless }));
    gpu.refused("VUID-VkTensorDescriptionARM-pDimensions-parameter", result);
}

#[test]
fn create_infos_that_the_device_cannot_honour() {
    with_profile("default", || {
        let gpu = Gpu::open();
        let direct3d = info!(ExternalMemoryTensorCreateInfoARM {
            handle_types: vk::ExternalMemoryHandleTypeFlags::D3D12_HEAP
        });
        for (tail, desc, p_next) in [
            (
                "pDescription-09720",
                Desc { strides: Some(vec![4]), ..Desc::optimal(Format::R32_UINT, &[1]) },
                null(),
            ),
            ("tensorElements-09721", words(&[1 << 16; 8]), null()),
            ("protectedMemory-09729", words(&[1]).flags(Flags::PROTECTED), null()),
            ("pNext-09864", words(&[1]), next(&direct3d)),
        ] {
            gpu.refused(&format!("VUID-VkTensorCreateInfoARM-{tail}"), gpu.try_tensor(&desc, p_next));
        }
        gpu.refused(
            "VUID-VkTensorCreateInfoARM-pDescription-parameter",
            gpu.try_tensor_info(&Default::default()),
        );
    });
}

#[test]
fn harmless_oddities_of_creation() {
    let gpu = Gpu::open();
    let data = [0u8; 256];
    let heaps: vk::PhysicalDeviceDescriptorHeapTensorPropertiesARM = gpu.instance.properties();
    let for_buffers = info!(OpaqueCaptureDescriptorDataCreateInfoEXT {
        opaque_capture_descriptor_data: data.as_ptr().cast()
    });
    let range = vk::HostAddressRangeConstEXT {
        address: data.as_ptr().cast(),
        size: heaps.tensor_capture_replay_opaque_data_size,
    };
    let for_heaps = info!(OpaqueCaptureDataCreateInfoEXT { p_data: &range });
    for (vuid, desc, p_next) in [
        ("VUID-VkTensorDescriptionARM-tiling-09742", words(&[2, 2, 4]).also(Usage::IMAGE_ALIASING), null()),
        ("VUID-VkTensorDescriptionARM-usage-requiredbitmask", words(&[1]).usage(Usage::empty()), null()),
        ("VUID-VkTensorDescriptionARM-usage-parameter", words(&[1]).also(Usage::from_raw(1 << 40)), null()),
        ("VUID-VkTensorCreateInfoARM-flags-parameter", words(&[1]).flags(Flags::from_raw(1 << 40)), null()),
        ("VUID-VkTensorCreateInfoARM-pNext-09727", words(&[1]), next(&for_buffers)),
        ("VUID-VkTensorCreateInfoARM-flags-11395", words(&[1]), next(&for_heaps)),
    ] {
        gpu.tolerated(vuid, gpu.try_tensor(&desc, p_next));
    }
    let range = vk::HostAddressRangeConstEXT { size: data.len(), ..range };
    let too_long = info!(OpaqueCaptureDataCreateInfoEXT { p_data: &range });
    let result = gpu.try_tensor(&words(&[1]).flags(Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY), next(&too_long));
    gpu.refused("VUID-VkTensorCreateInfoARM-flags-11396", result);
}

#[test]
fn concurrent_sharing_on_a_device_with_one_family() {
    let desc = words(&[1]);
    let (description, families) = (desc.description(), [0, 0]);
    for (tail, queue_family_index_count, p_queue_family_indices) in
        [("09722", 2, null()), ("09723", 1, families.as_ptr()), ("09725", 2, families.as_ptr())]
    {
        let gpu = Gpu::open();
        let info = info!(TensorCreateInfoARM {
            p_description: &description,
            sharing_mode: vk::SharingMode::CONCURRENT,
            queue_family_index_count,
            p_queue_family_indices,
        });
        gpu.tolerated(&format!("VUID-VkTensorCreateInfoARM-sharingMode-{tail}"), gpu.try_tensor_info(&info));
    }
}

#[test]
fn a_feature_that_is_not_enabled_is_reported_once_and_works() {
    let gpu = without(&["tensors"]);
    gpu.tolerated("VUID-vkCreateTensorARM-tensors-09832", gpu.try_tensor(&words(&[1]), null()));
    let (desc, tensor) = (words(&[1]), gpu.tensor_from(&Desc::optimal(Format::R32_UINT, &[2]), &[1u32, 2]));
    assert_eq!(gpu.read::<u32>(&tensor), [1, 2]);
    assert!(gpu.instance.messages().is_empty());

    let description = desc.description();
    let create = info!(TensorCreateInfoARM { p_description: &description });
    let (info, mut needs) =
        (info!(DeviceTensorMemoryRequirementsARM { p_create_info: &create }), Default::default());
    unsafe { gpu.arm.get_device_tensor_memory_requirements_arm(gpu.handle(), &info, &mut needs) };
    gpu.reported("VUID-vkGetDeviceTensorMemoryRequirementsARM-tensors-09831");
    assert!(needs.memory_requirements.size >= 4);

    let gpu = without(&["tensorNonPacked"]);
    gpu.tolerated(
        "VUID-VkTensorDescriptionARM-None-09740",
        gpu.try_tensor(&Desc::strided(desc.format, &[2, 1], &[8, 4]), null()),
    );
}

#[test]
fn capture_without_its_features() {
    let gpu = without(&["descriptorBufferCaptureReplay", "descriptorHeapCaptureReplay"]);
    let desc =
        words(&[1]).flags(Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY | Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY);
    let tensor = gpu.tolerated("VUID-VkTensorCreateInfoARM-flags-09726", gpu.try_tensor(&desc, null()));
    gpu.try_bind(tensor, replayable_memory(&gpu, gpu.needs(tensor), 0).handle, 0).unwrap();
    let flags = vk::TensorViewCreateFlagsARM::DESCRIPTOR_BUFFER_CAPTURE_REPLAY;
    let view = gpu.try_view_info(&info!(TensorViewCreateInfoARM { flags, tensor, format: desc.format }));
    let view = gpu.tolerated("VUID-VkTensorViewCreateInfoARM-flags-09745", view);
    let vuid = "VUID-vkGetTensorOpaqueCaptureDescriptorDataARM-descriptorBufferCaptureReplay-09702";
    gpu.tolerated(vuid, tensor_capture_data(&gpu, tensor));
    let vuid = "VUID-vkGetTensorViewOpaqueCaptureDescriptorDataARM-descriptorBufferCaptureReplay-09706";
    gpu.tolerated(vuid, view_capture_data(&gpu, view));
    gpu.tolerated(
        "VUID-vkGetTensorOpaqueCaptureDataARM-descriptorHeapCaptureReplay-11391",
        heap_capture_data(&gpu, tensor, 0),
    );
}

#[test]
fn capture_of_objects_that_were_not_made_for_it() {
    let gpu = Gpu::open();
    let plain = gpu.tensor(&words(&[1]));
    gpu.refused(
        "VUID-VkTensorCaptureDescriptorDataInfoARM-tensor-09705",
        tensor_capture_data(&gpu, plain.handle),
    );
    gpu.tolerated(
        "VUID-VkTensorViewCaptureDescriptorDataInfoARM-tensorView-09709",
        view_capture_data(&gpu, plain.view),
    );
    gpu.refused(
        "VUID-vkGetTensorOpaqueCaptureDataARM-pTensors-11394",
        heap_capture_data(&gpu, plain.handle, 0),
    );
    let tensor = gpu.unbound(&words(&[1]).flags(Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY));
    gpu.refused("VUID-vkGetTensorOpaqueCaptureDataARM-size-11392", heap_capture_data(&gpu, tensor, 1));
}

#[test]
fn views() {
    let gpu = Gpu::open();
    let (fixed, mutable) =
        (gpu.tensor(&words(&[1])).handle, gpu.tensor(&words(&[1]).flags(Flags::MUTABLE_FORMAT)).handle);
    for (tail, tensor, format) in [
        ("tensor-09743", fixed, Format::R32_SFLOAT),
        ("tensor-09744", mutable, Format::R64_UINT),
        ("usage-09748", mutable, Format::R8G8B8A8_UINT),
        ("tensor-09749", gpu.unbound(&words(&[1])), Format::R32_UINT),
        ("tensor-parameter", vk::TensorARM::null(), Format::R32_UINT),
    ] {
        gpu.refused(&format!("VUID-VkTensorViewCreateInfoARM-{tail}"), gpu.try_view(tensor, format));
    }
    let for_copies = gpu.tensor(&words(&[1]).usage(Usage::TRANSFER_SRC));
    gpu.tolerated(
        "VUID-VkTensorViewCreateInfoARM-usage-09747",
        gpu.try_view(for_copies.handle, Format::R32_UINT),
    );
    let doubles = Desc::linear(Format::R64_SINT, &[1]).usage(Usage::DATA_GRAPH).flags(Flags::MUTABLE_FORMAT);
    gpu.tolerated(
        "VUID-VkTensorViewCreateInfoARM-usage-09748",
        gpu.try_view(gpu.tensor(&doubles).handle, Format::R64_SFLOAT),
    );
    let data = [0u8; 64];
    let replay = info!(OpaqueCaptureDescriptorDataCreateInfoEXT {
        opaque_capture_descriptor_data: data.as_ptr().cast()
    });
    let info =
        info!(TensorViewCreateInfoARM { p_next: next(&replay), tensor: fixed, format: Format::R32_UINT });
    gpu.tolerated("VUID-VkTensorViewCreateInfoARM-pNext-09746", gpu.try_view_info(&info));
}

#[test]
fn copies_that_are_not_of_one_whole_tensor_to_its_like() {
    let gpu = Gpu::open();
    let (source, target) = (gpu.tensor_from(&words(&[2, 3]), &iota(6)).handle, gpu.tensor(&words(&[2, 3])));
    let (other, unbound) = (|desc| gpu.tensor(&desc).handle, gpu.unbound(&words(&[2, 3])));
    let (whole, ones) = (vk::TensorCopyARM::default(), [1, 1]);
    let part = vk::TensorCopyARM { dimension_count: 2, ..whole };
    for (tail, from, to, regions) in [
        ("dimensionCount-09684", other(words(&[6])), target.handle, vec![whole]),
        ("pDimensions-09685", other(words(&[3, 2])), target.handle, vec![whole]),
        ("regionCount-09686", source, target.handle, vec![whole; 2]),
        (
            "pRegions-09687",
            source,
            target.handle,
            vec![vk::TensorCopyARM { p_src_offset: ones.as_ptr(), ..part }],
        ),
        (
            "pRegions-09688",
            source,
            target.handle,
            vec![vk::TensorCopyARM { p_dst_offset: ones.as_ptr(), ..part }],
        ),
        (
            "pRegions-09689",
            source,
            target.handle,
            vec![vk::TensorCopyARM { p_extent: ones.as_ptr(), ..part }],
        ),
        ("pRegions-09954", source, target.handle, vec![vk::TensorCopyARM { dimension_count: 1, ..whole }]),
        ("srcTensor-09694", unbound, target.handle, vec![whole]),
        ("dstTensor-09695", source, unbound, vec![whole]),
        ("srcTensor-parameter", vk::TensorARM::null(), target.handle, vec![whole]),
        ("dstTensor-parameter", source, vk::TensorARM::null(), vec![whole]),
    ] {
        gpu.refused(
            &format!("VUID-VkCopyTensorInfoARM-{tail}"),
            gpu.record(|cmd| gpu.copy_regions(cmd, from, to, &regions)),
        );
    }
    let rankless = [vk::TensorCopyARM { p_extent: ones.as_ptr(), ..whole }];
    gpu.refused(
        "VUID-VkTensorCopyARM-dimensionCount-09955",
        gpu.record(|cmd| gpu.copy_regions(cmd, source, target.handle, &rankless)),
    );

    let narrower = other(Desc::linear(Format::R8_UINT, &[2, 3]));
    assert!(gpu.record(|cmd| gpu.copy(cmd, narrower, target.handle)).is_err());
    assert!(gpu.instance.messages()[0].text.contains("R8_UINT"));
    assert_eq!(gpu.read::<u32>(&target), [0; 6]);
}

#[test]
fn copies_without_the_transfer_usages_are_reported_and_done() {
    let gpu = Gpu::open();
    let (able, unable) =
        (gpu.tensor_from(&words(&[3]), &iota(3)), gpu.tensor(&words(&[3]).usage(Usage::SHADER)));
    gpu.tolerated(
        "VUID-VkCopyTensorInfoARM-dstTensor-09693",
        gpu.try_run(|cmd| gpu.copy(cmd, able.handle, unable.handle)),
    );
    able.memory.fill(0);
    gpu.tolerated(
        "VUID-VkCopyTensorInfoARM-srcTensor-09691",
        gpu.try_run(|cmd| gpu.copy(cmd, unable.handle, able.handle)),
    );
    assert_eq!(gpu.read::<u32>(&able), iota(3));
}
