//! Null pointers, dead handles and unset structure types.

use std::ptr::{null, null_mut};

use softtensor_conformance::*;

use crate::common::*;

/// Makes each call, and checks that its message names the rule.
macro_rules! check {
    ($gpu:ident: $($rule:literal => $call:expr;)*) => {$(
        let _ = unsafe { $call };
        $gpu.reported(concat!("VUID-", $rule));
    )*};
}

/// An input structure with only its type set.
fn blank<T: Default>() -> *mut T {
    Box::into_raw(Box::default())
}

#[test]
fn null_pointers_to_tensor_commands() {
    let gpu = Gpu::open();
    let (arm, device, physical) = (&gpu.arm, gpu.handle(), gpu.instance.physical);
    let tensor = gpu.unbound(&words(&[1]).flags(vk::TensorCreateFlagsARM::DESCRIPTOR_BUFFER_CAPTURE_REPLAY));
    let (captured, bound) =
        (info!(TensorCaptureDescriptorDataInfoARM { tensor }), gpu.tensor(&words(&[1])).handle);
    let regionless = info!(CopyTensorInfoARM { src_tensor: bound, dst_tensor: bound, region_count: 1 });
    let (data, instance) = (blank::<[u64; 32]>().cast(), &gpu.instance.arm);
    check! { gpu:
        "vkCreateTensorARM-pCreateInfo-parameter" => arm.create_tensor_arm(device, null(), null(), blank());
        "vkCreateTensorARM-pTensor-parameter" => arm.create_tensor_arm(device, blank(), null(), null_mut());
        "vkCreateTensorViewARM-pCreateInfo-parameter" => arm.create_tensor_view_arm(device, null(), null(), blank());
        "vkCreateTensorViewARM-pView-parameter" => arm.create_tensor_view_arm(device, blank(), null(), null_mut());
        "vkBindTensorMemoryARM-pBindInfos-parameter" => arm.bind_tensor_memory_arm(device, 1, null());
        "vkBindTensorMemoryARM-bindInfoCount-arraylength" => arm.bind_tensor_memory_arm(device, 0, null());
        "vkGetTensorMemoryRequirementsARM-pInfo-parameter" =>
            arm.get_tensor_memory_requirements_arm(device, null(), blank());
        "vkGetTensorMemoryRequirementsARM-pMemoryRequirements-parameter" =>
            arm.get_tensor_memory_requirements_arm(device, blank(), null_mut());
        "vkGetDeviceTensorMemoryRequirementsARM-pInfo-parameter" =>
            arm.get_device_tensor_memory_requirements_arm(device, null(), blank());
        "vkGetDeviceTensorMemoryRequirementsARM-pMemoryRequirements-parameter" =>
            arm.get_device_tensor_memory_requirements_arm(device, blank(), null_mut());
        "VkDeviceTensorMemoryRequirementsARM-pCreateInfo-parameter" =>
            arm.get_device_tensor_memory_requirements_arm(device, blank(), blank());
        "vkCmdCopyTensorARM-pCopyTensorInfo-parameter" => gpu.record(|cmd| arm.cmd_copy_tensor_arm(cmd, null()));
        "VkCopyTensorInfoARM-pRegions-parameter" => gpu.record(|cmd| arm.cmd_copy_tensor_arm(cmd, &regionless));
        "vkGetTensorOpaqueCaptureDataARM-pTensors-parameter" =>
            arm.get_tensor_opaque_capture_data_arm(device, 1, null(), blank());
        "vkGetTensorOpaqueCaptureDataARM-pDatas-parameter" =>
            arm.get_tensor_opaque_capture_data_arm(device, 1, &tensor, null_mut());
        "vkGetTensorOpaqueCaptureDescriptorDataARM-pInfo-parameter" =>
            arm.get_tensor_opaque_capture_descriptor_data_arm(device, null(), data);
        "vkGetTensorOpaqueCaptureDescriptorDataARM-pData-parameter" =>
            arm.get_tensor_opaque_capture_descriptor_data_arm(device, &captured, null_mut());
        "vkGetTensorViewOpaqueCaptureDescriptorDataARM-pInfo-parameter" =>
            arm.get_tensor_view_opaque_capture_descriptor_data_arm(device, null(), data);
        "vkGetPhysicalDeviceExternalTensorPropertiesARM-pExternalTensorInfo-parameter" =>
            instance.get_physical_device_external_tensor_properties_arm(physical, null(), blank());
        "vkGetPhysicalDeviceExternalTensorPropertiesARM-pExternalTensorProperties-parameter" =>
            instance.get_physical_device_external_tensor_properties_arm(physical, blank(), null_mut());
    }
}

#[test]
fn null_pointers_to_queries_of_operations() {
    let gpu = Gpu::open();
    let (arm, physical) = (&gpu.instance.arm, gpu.instance.physical);
    let properties = |operation, out| unsafe {
        arm.get_physical_device_queue_family_data_graph_engine_operation_properties_arm(
            physical, 0, operation, out,
        )
    };
    let formats = |operation, info, count, out| unsafe {
        arm.get_physical_device_queue_family_data_graph_optical_flow_image_formats_arm(
            physical, 0, operation, info, count, out,
        )
    };
    let reported = |command: &str, rule: &str, _: vk::Result| {
        gpu.reported(&format!("VUID-vkGetPhysicalDeviceQueueFamilyDataGraph{command}ARM-{rule}"));
    };
    let command = "EngineOperationProperties";
    reported(command, "pQueueFamilyDataGraphProperties-parameter", properties(null(), blank()));
    reported(command, "pProperties-parameter", properties(blank(), null_mut()));
    let command = "OpticalFlowImageFormats";
    reported(
        command,
        "pQueueFamilyDataGraphProperties-parameter",
        formats(null(), blank(), blank(), null_mut()),
    );
    reported(command, "pOpticalFlowImageFormatInfo-parameter", formats(blank(), null(), blank(), null_mut()));
    reported(command, "pFormatCount-parameter", formats(blank(), blank(), null_mut(), null_mut()));

    let flow = gpu.instance.graph_operation(c"OpticalFlow");
    let info = info!(DataGraphOpticalFlowImageFormatInfoARM {
        usage: vk::DataGraphOpticalFlowImageUsageFlagsARM::INPUT
    });
    let mut untagged = info!(DataGraphOpticalFlowImageFormatPropertiesARM { s_type: Default::default() });
    let _ = formats(&flow, &info, &mut 1, &mut untagged);
    gpu.reported("VUID-VkDataGraphOpticalFlowImageFormatPropertiesARM-sType-sType");
}

#[test]
fn null_pointers_to_graph_commands() {
    let gpu = Gpu::open();
    let (arm, device, physical, instance) =
        (&gpu.arm, gpu.handle(), gpu.instance.physical, &gpu.instance.arm);
    let (now, no_cache) = Default::default();
    check! { gpu:
        "vkCreateDataGraphPipelinesARM-pCreateInfos-parameter" =>
            arm.create_data_graph_pipelines_arm(device, now, no_cache, 1, null(), null(), blank());
        "vkCreateDataGraphPipelinesARM-pPipelines-parameter" =>
            arm.create_data_graph_pipelines_arm(device, now, no_cache, 1, blank(), null(), null_mut());
        "vkCreateDataGraphPipelineSessionARM-pCreateInfo-parameter" =>
            arm.create_data_graph_pipeline_session_arm(device, null(), null(), blank());
        "vkCreateDataGraphPipelineSessionARM-pSession-parameter" =>
            arm.create_data_graph_pipeline_session_arm(device, blank(), null(), null_mut());
        "vkBindDataGraphPipelineSessionMemoryARM-pBindInfos-parameter" =>
            arm.bind_data_graph_pipeline_session_memory_arm(device, 1, null());
        "vkGetDataGraphPipelineSessionBindPointRequirementsARM-pInfo-parameter" =>
            arm.get_data_graph_pipeline_session_bind_point_requirements_arm(device, null(), blank(), null_mut());
        "vkGetDataGraphPipelineSessionBindPointRequirementsARM-pBindPointRequirementCount-parameter" =>
            arm.get_data_graph_pipeline_session_bind_point_requirements_arm(device, blank(), null_mut(), null_mut());
        "vkGetDataGraphPipelineSessionMemoryRequirementsARM-pInfo-parameter" =>
            arm.get_data_graph_pipeline_session_memory_requirements_arm(device, null(), blank());
        "vkGetDataGraphPipelineSessionMemoryRequirementsARM-pMemoryRequirements-parameter" =>
            arm.get_data_graph_pipeline_session_memory_requirements_arm(device, blank(), null_mut());
        "vkGetDataGraphPipelineAvailablePropertiesARM-pPipelineInfo-parameter" =>
            arm.get_data_graph_pipeline_available_properties_arm(device, null(), blank(), null_mut());
        "vkGetDataGraphPipelineAvailablePropertiesARM-pPropertiesCount-parameter" =>
            arm.get_data_graph_pipeline_available_properties_arm(device, blank(), null_mut(), null_mut());
        "vkGetDataGraphPipelinePropertiesARM-pPipelineInfo-parameter" =>
            arm.get_data_graph_pipeline_properties_arm(device, null(), 1, blank());
        "vkGetDataGraphPipelinePropertiesARM-pProperties-parameter" =>
            arm.get_data_graph_pipeline_properties_arm(device, blank(), 1, null_mut());
        "vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM-pQueueFamilyDataGraphPropertyCount-parameter" =>
            instance.get_physical_device_queue_family_data_graph_properties_arm(physical, 0, null_mut(), null_mut());
        "vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM-pQueueFamilyDataGraphProcessingEngineInfo-parameter" =>
            instance.get_physical_device_queue_family_data_graph_processing_engine_properties_arm(physical, null(), blank());
        "vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM-pQueueFamilyDataGraphProcessingEngineProperties-parameter" =>
            instance.get_physical_device_queue_family_data_graph_processing_engine_properties_arm(physical, blank(), null_mut());
    }
}

#[test]
fn dead_and_foreign_handles() {
    let gpu = Gpu::open();
    let (dead, live) = (Handle::from_raw(1), gpu.tensor(&words(&[1])).handle);
    let other = Gpu::on(gpu.instance.clone(), Config::default());
    let dedicated = info!(MemoryDedicatedAllocateInfoTensorARM { tensor: dead });
    let tensors = info!(FrameBoundaryTensorsARM { tensor_count: 1, p_tensors: &dead });
    let frame = info!(FrameBoundaryEXT { p_next: next(&tensors) });
    check! { gpu:
        "VkTensorMemoryRequirementsInfoARM-tensor-parameter" =>
            gpu.arm.get_tensor_memory_requirements_arm(gpu.handle(), blank(), blank());
    }
    gpu.refused(
        "VUID-VkMemoryDedicatedAllocateInfoTensorARM-tensor-parameter",
        gpu.try_allocate(4, 0, next(&dedicated)),
    );
    gpu.refused(
        "VUID-VkTensorCaptureDescriptorDataInfoARM-tensor-parameter",
        tensor_capture_data(&gpu, dead),
    );
    gpu.refused(
        "VUID-VkTensorViewCaptureDescriptorDataInfoARM-tensorView-parameter",
        view_capture_data(&gpu, Handle::from_raw(1)),
    );
    gpu.refused(
        "VUID-VkFrameBoundaryTensorsARM-pTensors-parameter",
        gpu.submit_with(gpu.record(|_| {}).unwrap(), next(&frame)),
    );
    gpu.refused("VUID-VkCopyTensorInfoARM-commonparent", other.record(|cmd| other.copy(cmd, live, live)));
    other.destroy(live);
    gpu.reported("VUID-vkDestroyTensorARM-tensor-parent");
    other.destroy(gpu.try_view(live, Format::R32_UINT).unwrap());
    gpu.reported("VUID-vkDestroyTensorViewARM-tensorView-parent");
}

#[test]
fn unset_structure_types_are_reported_and_the_calls_work() {
    let (gpu, desc, unset) = (Gpu::open(), words(&[4]), vk::StructureType::from_raw(0));
    let description = vk::TensorDescriptionARM { s_type: unset, ..desc.description() };
    let result = gpu.try_tensor_info(&info!(TensorCreateInfoARM { p_description: &description }));
    gpu.tolerated("VUID-VkTensorDescriptionARM-sType-sType", result);
    let result = gpu
        .try_tensor_info(&info!(TensorCreateInfoARM { s_type: unset, p_description: &desc.description() }));
    gpu.tolerated("VUID-VkTensorCreateInfoARM-sType-sType", result);
    let view = info!(TensorViewCreateInfoARM {
        s_type: unset,
        tensor: gpu.tensor(&desc).handle,
        format: desc.format
    });
    gpu.tolerated("VUID-VkTensorViewCreateInfoARM-sType-sType", gpu.try_view_info(&view));

    let graph = sum_graph(&[4]);
    let session = gpu.graph(&graph, Model::Set, &gpu.graph_tensors(&graph)).handle;
    let info = info!(DataGraphPipelineSessionBindPointRequirementsInfoARM { session });
    let mut point = info!(DataGraphPipelineSessionBindPointRequirementARM { s_type: unset });
    let result = unsafe {
        gpu.arm.get_data_graph_pipeline_session_bind_point_requirements_arm(
            gpu.handle(),
            &info,
            &mut 1,
            &mut point,
        )
    };
    gpu.tolerated("VUID-VkDataGraphPipelineSessionBindPointRequirementARM-sType-sType", result.result());
    assert_eq!(point.num_objects, 1);
}
