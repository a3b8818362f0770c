//! `VkPhysicalDevice`.

pub mod cooperative_matrix;
pub mod external;
pub mod formats;
pub mod graph_support;
pub mod properties;

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use softtensor_tensor::os;

use super::memory::Heap;
use super::observer::ObserverFactory;
use super::prelude::*;
use super::surface::Surfaces;
use crate::core::arguments::Enumeration;
use crate::core::capabilities;
use crate::core::handle::{Dispatchable, LoaderSlot};
use crate::core::limits::QUEUE_COUNT;
use crate::core::reporter::Reporter;
use crate::core::settings::Settings;

#[repr(C)]
pub struct PhysicalDevice {
    loader: LoaderSlot,
    pub reporter: Arc<Reporter>,
    pub settings: Arc<Settings>,
    /// Of the Vulkan version that the application asked for.
    pub api_minor: u32,
    /// The machine's memory or the control group's limit, unless a setting gives it.
    pub heap_size: u64,
    pub heap_usage: Arc<AtomicU64>,
    pub make_observer: ObserverFactory,
    pub surfaces: Arc<Surfaces>,
}

impl Dispatchable for PhysicalDevice {
    type Handle = vk::PhysicalDevice;

    fn reporter(&self) -> &Reporter {
        &self.reporter
    }
}

impl PhysicalDevice {
    pub fn new(settings: Arc<Settings>, api_minor: u32, make_observer: ObserverFactory) -> Self {
        Self {
            loader: LoaderSlot::default(),
            reporter: Arc::new(Reporter::new(settings.on_finding, settings.waivers.clone())),
            api_minor,
            make_observer,
            surfaces: Arc::default(),
            heap_usage: Arc::default(),
            heap_size: settings.heap_size.unwrap_or_else(os::usable_memory),
            settings,
        }
    }

    fn queue_family(&self) -> vk::QueueFamilyProperties {
        let mut queue_flags = vk::QueueFlags::GRAPHICS
            | vk::QueueFlags::COMPUTE
            | vk::QueueFlags::TRANSFER
            | vk::QueueFlags::DATA_GRAPH_ARM;
        if self.settings.profile.has_protected_memory() {
            queue_flags |= vk::QueueFlags::PROTECTED;
        }
        vk::QueueFamilyProperties {
            queue_flags,
            queue_count: QUEUE_COUNT,
            timestamp_valid_bits: 64,
            min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
        }
    }
}

pub fn extensions(
    _: &PhysicalDevice,
    layer: Option<&CStr>,
    list: Enumeration<vk::ExtensionProperties>,
) -> Result {
    capabilities::list_extensions(&capabilities::DEVICE_EXTENSION_LIST, layer, list)
}

pub fn features(physical: &PhysicalDevice, features: &mut vk::PhysicalDeviceFeatures) -> Result {
    *features = Output::core_features(|name| capabilities::has_feature(physical.settings.profile, name));
    Ok(())
}

pub fn features2(physical: &PhysicalDevice, features: &mut Output<vk::PhysicalDeviceFeatures2>) -> Result {
    let supported = |name: &str| capabilities::has_feature(physical.settings.profile, name);
    features.fill_features(|structure| capabilities::provides(&structure.origin), supported);
    Ok(())
}

pub fn queue_families(physical: &PhysicalDevice, list: Enumeration<vk::QueueFamilyProperties>) -> Result {
    list.fill(&[physical.queue_family()])
}

pub fn queue_families2(
    physical: &PhysicalDevice,
    list: Enumeration<Output<vk::QueueFamilyProperties2>>,
) -> Result {
    use vk::QueueGlobalPriorityKHR as Priority;
    list.fill_with(&[physical.queue_family()], |item, family| {
        item.queue_family_properties = *family;
        // Priorities are hints, and the threads of all queues run alike.
        item.offer(vk::QueueFamilyGlobalPriorityPropertiesKHR::default().priorities(&[
            Priority::LOW,
            Priority::MEDIUM,
            Priority::HIGH,
            Priority::REALTIME,
        ]));
    })
}

pub fn memory_properties(
    physical: &PhysicalDevice,
    properties: &mut vk::PhysicalDeviceMemoryProperties,
) -> Result {
    let types = physical.settings.profile.memory_types.iter();
    let types: Vec<_> =
        types.map(|&property_flags| vk::MemoryType { property_flags, heap_index: 0 }).collect();
    let heap = vk::MemoryHeap { size: physical.heap_size, flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
    *properties = vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&[heap]);
    Ok(())
}

pub fn memory_properties2(
    physical: &PhysicalDevice,
    out: &mut Output<vk::PhysicalDeviceMemoryProperties2>,
) -> Result {
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    budget.heap_budget[0] = physical.heap_size;
    budget.heap_usage[0] = Heap::process_usage();
    out.offer(budget);
    memory_properties(physical, &mut out.memory_properties)
}
