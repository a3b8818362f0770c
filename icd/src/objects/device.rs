//! `VkDevice`.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use antidote::RwLock;
use softtensor_render::Renderer;
use softtensor_sys::registry::Origin;
use softtensor_sys::vk::Handle as _;
use softtensor_tensor::Pool;
use softtensor_tensor::os::Process;

use super::command_pool::CommandBuffers;
use super::memory::{AddressSpace, Heap};
use super::object::ObjectTable;
use super::observer::{Interests, Observer};
use super::physical_device::PhysicalDevice;
use super::prelude::*;
use super::queue::Queue;
use super::surface::Surfaces;
use crate::core::capabilities;
use crate::core::faults::Faults;
use crate::core::handle::{Dispatchable, Header, LoaderSlot};
use crate::core::limits::QUEUE_COUNT;
use crate::core::profile::Profile;
use crate::core::reporter::Reporter;
use crate::core::settings::Settings;
use crate::core::signals::Signals;

#[repr(C)]
pub struct Device {
    loader: LoaderSlot,
    header: Header,
    this: Weak<Device>,
    /// A forked child has none of the device's threads, and may find its locks held.
    pub process: Process,
    /// Held for reading while a command touches memory.
    pub memory_in_use: RwLock<()>,
    /// Until it has, no shader needs code to wrap coordinates round.
    pub has_made_rolling_tensor: AtomicBool,
    pub reporter: Arc<Reporter>,
    pub settings: Arc<Settings>,
    pub profile: &'static Profile,
    api_minor: u32,
    extensions: Vec<&'static str>,
    features: HashSet<&'static str>,
    pub objects: ObjectTable,
    pub command_buffers: CommandBuffers,
    pub surfaces: Arc<Surfaces>,
    pub heap: Heap,
    pub addresses: AddressSpace,
    pub signals: Signals,
    pub pool: Pool,
    pub renderer: Renderer,
    pub observer: Option<Box<dyn Observer>>,
    /// The observer's, or none.
    pub interests: Interests,
    pub faults: Faults,
    /// Queues and command buffers refer back to the device, so `shut_down` empties both lists.
    queues: RwLock<Vec<Arc<Queue>>>,
}

impl Dispatchable for Device {
    type Handle = vk::Device;

    fn reporter(&self) -> &Reporter {
        &self.reporter
    }

    fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }
}

pub fn create(
    physical: &PhysicalDevice,
    info: &Input<vk::DeviceCreateInfo>,
    handle: &mut vk::Device,
) -> Result {
    let settings = physical.settings.clone();
    let extensions =
        capabilities::select_extensions(capabilities::DEVICE_EXTENSIONS, &info.enabled_extension_names())?;
    let features = info.requested_features(|structure| capabilities::provides(&structure.origin));
    if let Some(feature) =
        features.iter().find(|feature| !capabilities::has_feature(settings.profile, feature))
    {
        let text = format!("the feature {feature} is not supported");
        return Err(Error::unsupported(vk::Result::ERROR_FEATURE_NOT_PRESENT, text));
    }
    check_queue_requests(info.queue_create_infos())?;
    ensure_room(0)?;
    let observer = (physical.make_observer)(&settings, &physical.reporter)?;
    let device = Arc::new_cyclic(|this: &Weak<Device>| Device {
        loader: LoaderSlot::default(),
        header: Header::new(vk::ObjectType::DEVICE, "device", this.as_ptr().addr() as u64),
        this: this.clone(),
        process: Process::current(),
        memory_in_use: RwLock::new(()),
        has_made_rolling_tensor: AtomicBool::new(false),
        reporter: physical.reporter.clone(),
        profile: settings.profile,
        api_minor: physical.api_minor,
        extensions,
        features: features.into_iter().collect(),
        objects: ObjectTable::new(),
        command_buffers: CommandBuffers::default(),
        surfaces: physical.surfaces.clone(),
        heap: Heap::new(physical.heap_size, physical.heap_usage.clone()),
        addresses: AddressSpace::default(),
        signals: Signals::new(),
        pool: Pool::new(settings.threads),
        renderer: Renderer::default(),
        interests: observer.as_ref().map(|observer| observer.interests()).unwrap_or_default(),
        observer,
        faults: Faults::new(&settings),
        queues: RwLock::new(Vec::new()),
        settings,
    });
    let requests = info
        .queue_create_infos()
        .iter()
        .flat_map(|request| (0..request.queue_count).map(|index| (request.flags, index)));
    *device.queues.write() = requests
        .enumerate()
        .map(|(number, (flags, index))| Queue::new(device.clone(), flags, index, number))
        .collect();
    *handle = device.handle();
    std::mem::forget(device);
    Ok(())
}

fn check_queue_requests(requests: &[Input<vk::DeviceQueueCreateInfo>]) -> Result {
    let mut count = 0u32;
    for request in requests {
        let family = request.queue_family_index;
        require!(
            family == 0,
            "VUID-VkDeviceQueueCreateInfo-queueFamilyIndex-00381",
            [],
            "there is no queue family {family}; the device has only family 0"
        );
        count = count.saturating_add(request.queue_count);
        require!(
            count <= QUEUE_COUNT,
            "VUID-VkDeviceQueueCreateInfo-queueCount-00382",
            [],
            "{count} queues were asked for, but the family has {QUEUE_COUNT}"
        );
    }
    Ok(())
}

impl Device {
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("a device that is in use is alive")
    }

    /// Whether the application enabled the feature of that name in the registry.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.contains(name)
    }

    /// Reports, once, the use of a feature that the application did not enable. The feature works anyway.
    pub fn expect_feature(&self, name: &str, vuid: &str) {
        advise!(self.reporter, self.has_feature(name), vuid, [], "the {name} feature is not enabled");
    }

    /// Whether the application's API version or extensions include something.
    pub fn enables(&self, origin: &Origin) -> bool {
        let enabled =
            |name| self.extensions.contains(name) || capabilities::INSTANCE_EXTENSIONS.contains(name);
        // Applications forget to ask for the version that they use, so it counts only where maintenance5 demands that.
        let in_version = |minor| minor <= self.api_minor || !self.has_feature("maintenance5");
        origin.core_minor.is_some_and(in_version) || origin.extensions.iter().any(enabled)
    }

    /// Tells the observer of something, if there is one.
    pub fn notify(&self, tell: impl FnOnce(&dyn Observer)) {
        if let Some(observer) = &self.observer {
            tell(&**observer);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.queues.read().iter().all(|queue| queue.is_idle())
    }

    pub fn queues(&self) -> Vec<Arc<Queue>> {
        self.queues.read().clone()
    }

    /// Calls `visit` on the object of any type that `handle` names.
    pub fn with_header(
        &self,
        object_type: vk::ObjectType,
        handle: u64,
        vuid: &'static str,
        visit: impl FnOnce(&Header),
    ) -> Result {
        let missing = || invalid!(vuid, [], "{handle:#x} is not a live object of this device");
        match object_type {
            vk::ObjectType::DEVICE => visit(&self.header),
            vk::ObjectType::QUEUE => {
                let queues = self.queues();
                let queue = queues.iter().find(|queue| queue.handle().as_raw() == handle);
                visit(queue.ok_or_else(missing)?.header());
            }
            vk::ObjectType::COMMAND_BUFFER => {
                visit(self.command_buffers.get(vk::CommandBuffer::from_raw(handle), vuid)?.header())
            }
            _ => visit(self.objects.read().find(handle).ok_or_else(missing)?.header()),
        }
        Ok(())
    }

    /// Stops the queues, abandoning any work that is left, and drops every object.
    pub fn shut_down(&self) -> Result {
        self.signals.lose_device();
        let queues = std::mem::take(&mut *self.queues.write());
        queues.iter().for_each(|queue| queue.stop());
        self.command_buffers.clear();
        let left = self.objects.drain();
        self.notify(|observer| observer.device_destroyed(self, &left));
        Ok(())
    }

    fn find_queue(&self, flags: vk::DeviceQueueCreateFlags, family: u32, index: u32) -> Option<vk::Queue> {
        let queues = self.queues.read();
        queues
            .iter()
            .find(|queue| (queue.flags, 0, queue.index) == (flags, family, index))
            .map(|queue| queue.handle())
    }
}

pub fn queue(device: &Device, family: u32, index: u32, handle: &mut vk::Queue) -> Result {
    let found = device.find_queue(vk::DeviceQueueCreateFlags::empty(), family, index);
    *handle = found.unwrap_or_default();
    require!(
        found.is_some(),
        "VUID-vkGetDeviceQueue-queueIndex-00385",
        [],
        "the device has no queue {index} of family {family}"
    );
    Ok(())
}

pub fn queue2(device: &Device, info: &Input<vk::DeviceQueueInfo2>, handle: &mut vk::Queue) -> Result {
    *handle = device.find_queue(info.flags, info.queue_family_index, info.queue_index).unwrap_or_default();
    Ok(())
}
