//! `VkTensorARM`.

mod description;
mod rolling;
mod tiling;

use std::sync::atomic::Ordering;

use softtensor_tensor::{BackedTensor, Element, Layout, TensorRef};
use vk::{MemoryAllocateFlags as Allocate, TensorCreateFlagsARM as Flags, TensorUsageFlagsARM as Usage};

pub use description::Description;
pub use tiling::needs_dedicated_memory;

use super::memory::{
    Address, AddressRequest, Addressable, BindRules, Bindable, MemoryBinding, Requirements, bind_all,
};
use super::object::AnyObject;
use super::physical_device::external;
use super::prelude::*;

pub struct Tensor {
    pub description: Description,
    pub flags: Flags,
    /// What memory holds of a tensor with a rolling backing.
    window: Option<Layout>,
    /// The bytes before the first element.
    prefix: usize,
    memory_binding: MemoryBinding,
    address: Address,
}

object_kind!(
    Tensor,
    vk::TensorARM,
    "tensor",
    "VUID-vkDestroyTensorARM-tensor-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        self.memory_binding.memory()
    },
    fn on_destroy(tensor: &Ref<Self>, device: &Device) {
        device.addresses.remove(tensor);
    }
);

impl Bindable for Tensor {
    const RULES: BindRules = BindRules {
        resource: "VUID-VkBindTensorMemoryInfoARM-tensor-parameter",
        memory: "VUID-VkBindTensorMemoryInfoARM-memory-parameter",
        same_device: "VUID-VkBindTensorMemoryInfoARM-commonparent",
        unbound: "VUID-VkBindTensorMemoryInfoARM-tensor-09712",
        offset_inside: "VUID-VkBindTensorMemoryInfoARM-memoryOffset-09713",
        memory_type: "VUID-VkBindTensorMemoryInfoARM-memory-09714",
        alignment: "VUID-VkBindTensorMemoryInfoARM-memoryOffset-09715",
        size: "VUID-VkBindTensorMemoryInfoARM-size-09716",
        needs_dedicated: "VUID-VkBindTensorMemoryInfoARM-tensor-09717",
        dedicated_elsewhere: "VUID-VkBindTensorMemoryInfoARM-memory-09806",
        dedicated_to_other_type: None,
        handle_types: Some([
            "VUID-VkBindTensorMemoryInfoARM-memory-09895",
            "VUID-VkBindTensorMemoryInfoARM-memory-09896",
        ]),
        protected: "VUID-VkBindTensorMemoryInfoARM-tensor-09718",
        unprotected: "VUID-VkBindTensorMemoryInfoARM-tensor-09719",
    };

    fn memory_binding(&self) -> &MemoryBinding {
        &self.memory_binding
    }
}

/// Each capture/replay flag, with an allocation flag that it needs and the rule that says so.
const REPLAY_NEEDS: [(Flags, Allocate, &str); 4] = [
    (
        Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY,
        Allocate::DEVICE_ADDRESS,
        "VUID-VkBindTensorMemoryInfoARM-tensor-09943",
    ),
    (
        Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY,
        Allocate::DEVICE_ADDRESS_CAPTURE_REPLAY,
        "VUID-VkBindTensorMemoryInfoARM-tensor-09944",
    ),
    (
        Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY,
        Allocate::DEVICE_ADDRESS,
        "VUID-VkBindTensorMemoryInfoARM-tensor-11406",
    ),
    (
        Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY,
        Allocate::DEVICE_ADDRESS_CAPTURE_REPLAY,
        "VUID-VkBindTensorMemoryInfoARM-tensor-11407",
    ),
];

impl Addressable for Tensor {
    fn address(&self) -> &Address {
        &self.address
    }
}

impl Tensor {
    fn new(device: &Device, info: &Input<vk::TensorCreateInfoARM>) -> Result<Self> {
        let given = present(info.description(), "VUID-VkTensorCreateInfoARM-pDescription-parameter")?;
        let description = Description::read(device, given)?;
        let window = match info.chained() {
            Some(backing) => {
                rolling::window_layout(device, &description, !given.strides().is_empty(), backing)?
            }
            None => None,
        };
        let flags = info.flags;
        let protected = flags.contains(Flags::PROTECTED);
        require!(
            !protected || device.profile.has_protected_memory(),
            "VUID-VkTensorCreateInfoARM-protectedMemory-09729",
            [],
            "the device has no protected memory; SOFTTENSOR_PROFILE=strict emulates it"
        );
        let handle_types = info
            .chained::<vk::ExternalMemoryTensorCreateInfoARM>()
            .map(|shared| shared.handle_types)
            .unwrap_or_default();
        require!(
            handle_types.is_empty() || external::support(device.profile, handle_types).is_some(),
            "VUID-VkTensorCreateInfoARM-pNext-09864",
            [],
            "a tensor can be shared as one type of handle that vkGetPhysicalDeviceExternalTensorPropertiesARM offers, not as {handle_types:?}"
        );
        let prefix = if description.is_linear() { 0 } else { device.profile.optimal_prefix };
        let replay_needs = REPLAY_NEEDS.iter().filter(|(flag, ..)| flags.contains(*flag));
        let requirements = Requirements {
            size: tiling::required_size(
                description.tiling,
                prefix,
                window.as_ref().unwrap_or(&description.layout),
            ) as u64,
            alignment: device.profile.resource_alignment,
            properties: vk::MemoryPropertyFlags::DEVICE_LOCAL,
            protected,
            dedicated: needs_dedicated_memory(description.tiling),
            handle_types,
            flags: replay_needs.map(|&(_, needed, vuid)| (needed, vuid)).collect(),
        };
        Ok(Self {
            description,
            flags,
            window,
            prefix,
            memory_binding: MemoryBinding::new(requirements),
            address: Address::default(),
        })
    }

    /// The tensor's memory as `element`s. `None` if it is unbound, or its own elements have another size.
    pub fn elements(&self, element: Element) -> Option<BackedTensor<'_>> {
        let span = self.memory_binding.span().clamped(self.prefix, usize::MAX);
        let whole = &self.description.layout;
        Some(match self.window {
            Some(window) => BackedTensor::rolling(TensorRef::new(span, element, window)?, whole.dims()),
            None => TensorRef::new(span, element, *whole)?.into(),
        })
    }
}

impl Object<Tensor> {
    /// Reports a missing usage bit, which does no harm on this device.
    pub fn expect_usage(&self, device: &Device, any_of: Usage, name: &str, vuid: &str) {
        advise!(
            device.reporter,
            self.description.usage.intersects(any_of),
            vuid,
            [self],
            "{self} lacks the {name} usage"
        );
    }
}

pub fn create(device: &Device, info: &Input<vk::TensorCreateInfoARM>, handle: &mut vk::TensorARM) -> Result {
    let tensor = Tensor::new(device, info)?;
    advise_on_creation(device, info);
    let replayable = info
        .flags
        .intersects(Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY | Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY);
    let request = AddressRequest::read(info, replayable, "VUID-VkTensorCreateInfoARM-flags-11396")?;
    if tensor.window.is_some() {
        device.has_made_rolling_tensor.store(true, Ordering::Relaxed);
    }
    device.create_addressable(tensor, request, handle)
}

fn advise_on_creation(device: &Device, info: &Input<vk::TensorCreateInfoARM>) {
    let reporter = &device.reporter;
    let flags = info.flags;
    device.expect_feature("tensors", "VUID-vkCreateTensorARM-tensors-09832");
    advise!(
        reporter,
        info.has_right_tag(),
        "VUID-VkTensorCreateInfoARM-sType-sType",
        [],
        "sType is {:?}, not TENSOR_CREATE_INFO_ARM",
        info.s_type
    );
    advise!(
        reporter,
        Flags::all().contains(flags),
        "VUID-VkTensorCreateInfoARM-flags-parameter",
        [],
        "the flags {:#x} have unknown bits",
        flags.as_raw()
    );
    if flags.contains(Flags::PROTECTED) {
        device.expect_feature("protectedMemory", "VUID-VkTensorCreateInfoARM-protectedMemory-09729");
    }
    if flags.contains(Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY) {
        device.expect_feature("descriptorBufferCaptureReplay", "VUID-VkTensorCreateInfoARM-flags-09726");
    } else {
        let replays = info.chained::<vk::OpaqueCaptureDescriptorDataCreateInfoEXT>().is_some();
        advise!(
            reporter,
            !replays,
            "VUID-VkTensorCreateInfoARM-pNext-09727",
            [],
            "captured data needs the DESCRIPTOR_BUFFER_CAPTURE_REPLAY flag"
        );
    }
    let replays =
        info.chained::<vk::OpaqueCaptureDataCreateInfoEXT>().is_some_and(|chained| chained.data().is_some());
    advise!(
        reporter,
        !replays || flags.contains(Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY),
        "VUID-VkTensorCreateInfoARM-flags-11395",
        [],
        "captured data needs the DESCRIPTOR_HEAP_CAPTURE_REPLAY flag"
    );
    if info.sharing_mode == vk::SharingMode::CONCURRENT {
        let count = info.queue_family_index_count;
        let families = info.queue_family_indices();
        advise!(
            reporter,
            families.len() == count as usize,
            "VUID-VkTensorCreateInfoARM-sharingMode-09722",
            [],
            "the list of queue families is null"
        );
        advise!(
            reporter,
            count > 1,
            "VUID-VkTensorCreateInfoARM-sharingMode-09723",
            [],
            "concurrent sharing needs several queue families, not {count}"
        );
        advise!(
            reporter,
            matches!(families, [] | [0]),
            "VUID-VkTensorCreateInfoARM-sharingMode-09725",
            [],
            "{families:?} are not distinct queue families; the device has only family 0"
        );
    }
}

pub fn requirements(
    device: &Device,
    info: &Input<vk::TensorMemoryRequirementsInfoARM>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    let tensor = device.get(info.tensor, "VUID-VkTensorMemoryRequirementsInfoARM-tensor-parameter")?;
    tensor.memory_binding.requirements.fill(device, out)
}

pub fn requirements_of_info(
    device: &Device,
    info: &Input<vk::DeviceTensorMemoryRequirementsARM>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    device.expect_feature("tensors", "VUID-vkGetDeviceTensorMemoryRequirementsARM-tensors-09831");
    let info = present(info.create_info(), "VUID-VkDeviceTensorMemoryRequirementsARM-pCreateInfo-parameter")?;
    Tensor::new(device, info)?.memory_binding.requirements.fill(device, out)
}

pub fn bind(device: &Device, infos: &[Input<vk::BindTensorMemoryInfoARM>]) -> Result {
    advise!(
        device.reporter,
        !infos.is_empty(),
        "VUID-vkBindTensorMemoryARM-bindInfoCount-arraylength",
        [],
        "there is nothing to bind"
    );
    for (index, info) in infos.iter().enumerate() {
        require!(
            info.has_right_tag(),
            "VUID-VkBindTensorMemoryInfoARM-sType-sType",
            [],
            "the sType of element {index} is {:?}, not BIND_TENSOR_MEMORY_INFO_ARM",
            info.s_type
        );
        advise!(
            device.reporter,
            info.p_next.is_null(),
            "VUID-VkBindTensorMemoryInfoARM-pNext-pNext",
            [],
            "the pNext of element {index} is not null, and is ignored"
        );
    }
    bind_all::<Tensor>(
        device,
        "vkBindTensorMemoryARM",
        infos.iter().map(|info| (info.tensor, info.memory, info.memory_offset)),
    )
}
