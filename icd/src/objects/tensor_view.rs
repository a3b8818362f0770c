//! `VkTensorViewARM`.

use softtensor_tensor::BackedTensor;
use vk::{TensorUsageFlagsARM as Usage, TensorViewCreateFlagsARM as Flags};

use super::object::AnyObject;
use super::prelude::*;
use super::tensor::Tensor;
use crate::core::format::{Format, TensorFormat};

pub struct TensorView {
    pub tensor: Ref<Tensor>,
    pub format: TensorFormat,
    pub flags: Flags,
}

object_kind!(
    TensorView,
    vk::TensorViewARM,
    "tensor view",
    "VUID-vkDestroyTensorViewARM-tensorView-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        Some(&*self.tensor)
    }
);

impl TensorView {
    pub fn new(device: &Device, info: &Input<vk::TensorViewCreateInfoARM>) -> Result<Self> {
        let tensor = device.get(info.tensor, "VUID-VkTensorViewCreateInfoARM-tensor-parameter")?;
        tensor.bound_region("VUID-VkTensorViewCreateInfoARM-tensor-09749")?;
        let own = tensor.description.format.format;
        let wanted = Format::name_of(info.format);
        let mutable = tensor.flags.contains(vk::TensorCreateFlagsARM::MUTABLE_FORMAT);
        require!(
            mutable || info.format == own.vulkan,
            "VUID-VkTensorViewCreateInfoARM-tensor-09743",
            [tensor],
            "{tensor} has the format {own} and is not mutable, so it has no view as {wanted}"
        );
        let compatible = Format::find(info.format).is_some_and(|format| format.class == own.class);
        require!(
            compatible,
            "VUID-VkTensorViewCreateInfoARM-tensor-09744",
            [tensor],
            "{wanted} is not compatible with {own}, the format of {tensor}"
        );
        let vuid = "VUID-VkTensorViewCreateInfoARM-usage-09748";
        let Some(format) = Format::find(info.format).and_then(Format::as_tensor_format) else {
            return Err(invalid!(
                vuid,
                [tensor],
                "a view cannot be {wanted}: its elements are integers, floats or booleans"
            ));
        };
        let graphs_take_it =
            Format::features_of(info.format).tensor.contains(vk::FormatFeatureFlags2::TENSOR_DATA_GRAPH_ARM);
        advise!(
            device.reporter,
            graphs_take_it || !tensor.description.usage.contains(Usage::DATA_GRAPH),
            vuid,
            [tensor],
            "{tensor} has the DATA_GRAPH usage, but graphs cannot use a view as {wanted}"
        );

        let reporter = &device.reporter;
        advise!(
            reporter,
            info.has_right_tag(),
            "VUID-VkTensorViewCreateInfoARM-sType-sType",
            [],
            "sType is {:?}, not TENSOR_VIEW_CREATE_INFO_ARM",
            info.s_type
        );
        tensor.expect_usage(
            device,
            Usage::SHADER | Usage::DATA_GRAPH,
            "SHADER or DATA_GRAPH",
            "VUID-VkTensorViewCreateInfoARM-usage-09747",
        );
        if info.flags.contains(Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY) {
            device.expect_feature(
                "descriptorBufferCaptureReplay",
                "VUID-VkTensorViewCreateInfoARM-flags-09745",
            );
        } else {
            let replays = info.chained::<vk::OpaqueCaptureDescriptorDataCreateInfoEXT>().is_some();
            advise!(
                reporter,
                !replays,
                "VUID-VkTensorViewCreateInfoARM-pNext-09746",
                [],
                "captured data needs the DESCRIPTOR_BUFFER_CAPTURE_REPLAY flag"
            );
        }
        Ok(Self { tensor, format, flags: info.flags })
    }

    pub fn elements(&self) -> Option<BackedTensor<'_>> {
        self.tensor.elements(self.format.element)
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::TensorViewCreateInfoARM>,
    handle: &mut vk::TensorViewARM,
) -> Result {
    device.create(TensorView::new(device, info)?, handle)
}
