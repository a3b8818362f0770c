//! A device with its features enabled, and the objects that it owns.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CString, c_void};
use std::ops::Deref;
use std::sync::Arc;

use antidote::Mutex;
use softtensor_sys::registry::{CORE_FEATURES, FEATURE_STRUCTS};

use crate::*;

const EXTENSIONS: &[&str] = &[
    "VK_ARM_data_graph",
    "VK_ARM_tensors",
    "VK_EXT_descriptor_buffer",
    "VK_EXT_descriptor_heap",
    "VK_EXT_external_memory_dma_buf",
    "VK_EXT_external_memory_host",
    "VK_EXT_frame_boundary",
    "VK_EXT_host_image_copy",
    "VK_EXT_queue_family_foreign",
    "VK_EXT_robustness2",
    "VK_EXT_shader_float8",
    "VK_EXT_shader_replicated_composites",
    "VK_EXT_ycbcr_2plane_444_formats",
    "VK_KHR_cooperative_matrix",
    "VK_KHR_deferred_host_operations",
    "VK_KHR_dynamic_rendering_local_read",
    "VK_KHR_external_memory_fd",
    "VK_KHR_external_memory_win32",
    "VK_KHR_index_type_uint8",
    "VK_KHR_maintenance5",
    "VK_KHR_maintenance6",
    "VK_KHR_push_descriptor",
    "VK_KHR_shader_bfloat16",
    "VK_KHR_shader_float_controls2",
    "VK_KHR_swapchain",
    "VK_KHR_vertex_attribute_divisor",
];

/// What to open. By default every feature of Vulkan 1.3 and of the extensions above is enabled.
#[derive(Clone, Copy, Default)]
pub struct Config<'a> {
    /// Extensions to add, which the validation layer may not know.
    pub with: &'a [&'a str],
    /// Features to leave off, by their names in the registry.
    pub without: &'a [&'a str],
    /// Enables the `robust*` features, which would slow other drivers down in benchmarks.
    pub robust: bool,
    /// Makes the queues protected-capable.
    pub protected: bool,
}

/// Any feature structure: none has more members than the core one.
#[repr(C)]
struct Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    values: [vk::Bool32; 64],
}

pub struct Device {
    device: ash::Device,
    pub arm: vk::DeviceFunctions,
    pub push_descriptor: ash::khr::push_descriptor::Device,
    pub descriptor_buffer: ash::ext::descriptor_buffer::Device,
    pub family: u32,
    /// Every queue of the family. `submit` uses the first.
    pub queues: Vec<vk::Queue>,
    pub memory_types: Vec<vk::MemoryPropertyFlags>,
    enabled: BTreeSet<String>,
    pub(crate) queue_lock: Mutex<()>,
    owned: Mutex<Owned>,
    pub instance: Arc<Instance>,
}

/// Objects with the order of their creation.
#[derive(Default)]
struct Owned {
    created: u64,
    objects: BTreeMap<(vk::ObjectType, u64), u64>,
}

/// The supported features that the configuration wants, as a chain that starts at element 0.
fn feature_chain(instance: &Instance, config: Config, enabled: &mut BTreeSet<String>) -> Vec<Features> {
    use vk::StructureType as S;
    let versions = [
        S::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        S::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        S::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
    ];
    let mut kinds = vec![(S::PHYSICAL_DEVICE_FEATURES_2, CORE_FEATURES)];
    for row in FEATURE_STRUCTS {
        let s_type = S::from_raw(row.s_type);
        if versions.contains(&s_type) || row.origin.extensions.iter().any(|name| enabled.contains(*name)) {
            kinds.push((s_type, row.features));
        }
    }
    let mut chain: Vec<_> = kinds
        .iter()
        .map(|&(s_type, _)| Features { s_type, p_next: std::ptr::null_mut(), values: [0; 64] })
        .collect();
    let first = chain.as_mut_ptr();
    unsafe {
        for index in 1..chain.len() {
            (*first.add(index - 1)).p_next = first.add(index).cast();
        }
        instance.get_physical_device_features2(instance.physical, &mut *first.cast());
    }
    for (structure, (_, names)) in chain.iter_mut().zip(kinds) {
        for (value, name) in structure.values.iter_mut().zip(names) {
            if config.without.contains(name) || (name.starts_with("robust") && !config.robust) {
                *value = vk::FALSE;
            } else if *value == vk::TRUE {
                enabled.insert(name.to_string());
            }
        }
    }
    chain
}

impl Device {
    pub fn new(instance: Arc<Instance>, config: Config) -> VkResult<Self> {
        let mut enabled: BTreeSet<_> = instance
            .try_extensions()?
            .into_iter()
            .filter(|name| EXTENSIONS.contains(&name.as_str()) || config.with.contains(&name.as_str()))
            .collect();
        let names: Vec<_> = enabled.iter().filter_map(|name| CString::new(name.as_str()).ok()).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let features = feature_chain(&instance, config, &mut enabled);

        let families = unsafe { instance.get_physical_device_queue_family_properties(instance.physical) };
        let family = families.iter().position(|f| f.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = family.ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
        let priorities = vec![1.0; families[family].queue_count as usize];
        let family = family as u32;
        let flags = if config.protected { vk::DeviceQueueCreateFlags::PROTECTED } else { Default::default() };
        let queues =
            [info!(DeviceQueueCreateInfo { flags, queue_family_index: family })
                .queue_priorities(&priorities)];
        let info = info!(DeviceCreateInfo { p_next: features.as_ptr().cast() })
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        unsafe {
            let device = instance.create_device(instance.physical, &info, None)?;
            let memory = instance.get_physical_device_memory_properties(instance.physical);
            let queue =
                |queue_index| info!(DeviceQueueInfo2 { flags, queue_family_index: family, queue_index });
            Ok(Self {
                arm: vk::DeviceFunctions::load(|name| {
                    instance.get_device_proc_addr(device.handle(), name.as_ptr())
                }),
                push_descriptor: ash::khr::push_descriptor::Device::new(&instance, &device),
                descriptor_buffer: ash::ext::descriptor_buffer::Device::new(&instance, &device),
                queues: (0..priorities.len() as u32)
                    .map(|index| device.get_device_queue2(&queue(index)))
                    .collect(),
                memory_types: memory.memory_types_as_slice().iter().map(|t| t.property_flags).collect(),
                queue_lock: Mutex::default(),
                owned: Mutex::default(),
                family,
                enabled,
                device,
                instance,
            })
        }
    }

    /// Whether a feature or an extension is enabled.
    pub fn has(&self, name: &str) -> bool {
        self.enabled.contains(name)
    }

    /// Has the object destroyed with the device.
    pub fn own<H: Handle + Copy>(&self, handle: H) -> H {
        let owned = &mut *self.owned.lock();
        owned.created += 1;
        owned.objects.insert((H::TYPE, handle.as_raw()), owned.created);
        handle
    }

    /// Makes a call that writes one handle, and owns the object.
    pub fn create<H: Handle + Copy>(&self, call: impl FnOnce(*mut H) -> vk::Result) -> VkResult<H> {
        let mut handle = H::from_raw(0);
        call(&mut handle).result()?;
        Ok(self.own(handle))
    }

    /// Destroys an object now.
    pub fn destroy<H: Handle>(&self, handle: H) {
        let raw = handle.as_raw();
        self.owned.lock().objects.remove(&(H::TYPE, raw));
        self.destroy_raw(H::TYPE, raw);
    }

    fn destroy_raw(&self, kind: vk::ObjectType, raw: u64) {
        use vk::ObjectType as T;
        fn of<H: Handle>(raw: u64) -> H {
            H::from_raw(raw)
        }
        let device = self.handle();
        let none = std::ptr::null();
        unsafe {
            match kind {
                T::BUFFER => self.destroy_buffer(of(raw), None),
                T::BUFFER_VIEW => self.destroy_buffer_view(of(raw), None),
                T::COMMAND_POOL => self.destroy_command_pool(of(raw), None),
                T::DESCRIPTOR_POOL => self.destroy_descriptor_pool(of(raw), None),
                T::DESCRIPTOR_SET_LAYOUT => self.destroy_descriptor_set_layout(of(raw), None),
                T::DESCRIPTOR_UPDATE_TEMPLATE => self.destroy_descriptor_update_template(of(raw), None),
                T::DEVICE_MEMORY => self.free_memory(of(raw), None),
                T::EVENT => self.destroy_event(of(raw), None),
                T::FENCE => self.destroy_fence(of(raw), None),
                T::FRAMEBUFFER => self.destroy_framebuffer(of(raw), None),
                T::IMAGE => self.destroy_image(of(raw), None),
                T::IMAGE_VIEW => self.destroy_image_view(of(raw), None),
                T::PIPELINE => self.destroy_pipeline(of(raw), None),
                T::PIPELINE_CACHE => self.destroy_pipeline_cache(of(raw), None),
                T::PIPELINE_LAYOUT => self.destroy_pipeline_layout(of(raw), None),
                T::QUERY_POOL => self.destroy_query_pool(of(raw), None),
                T::RENDER_PASS => self.destroy_render_pass(of(raw), None),
                T::SAMPLER => self.destroy_sampler(of(raw), None),
                T::SAMPLER_YCBCR_CONVERSION => self.destroy_sampler_ycbcr_conversion(of(raw), None),
                T::SEMAPHORE => self.destroy_semaphore(of(raw), None),
                T::SHADER_MODULE => self.destroy_shader_module(of(raw), None),
                T::TENSOR_ARM => self.arm.destroy_tensor_arm(device, of(raw), none),
                T::TENSOR_VIEW_ARM => self.arm.destroy_tensor_view_arm(device, of(raw), none),
                T::DATA_GRAPH_PIPELINE_SESSION_ARM => {
                    self.arm.destroy_data_graph_pipeline_session_arm(device, of(raw), none)
                }
                _ => panic!("the client cannot destroy a {kind:?}"),
            }
        }
    }

    pub fn try_name(&self, handle: impl Handle, name: &std::ffi::CStr) -> VkResult<()> {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(name);
        unsafe {
            ash::ext::debug_utils::Device::new(&self.instance, self).set_debug_utils_object_name(&info)
        }?;

        Ok(())
    }
}

impl Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A panic may leave a queue waiting for ever.
        if std::thread::panicking() {
            return std::mem::forget(self.instance.clone());
        }
        let mut objects = Vec::from_iter(std::mem::take(&mut self.owned.lock().objects));
        objects.sort_by_key(|&(_, order)| std::cmp::Reverse(order));
        // A lost device is idle too.
        let _ = unsafe { self.device_wait_idle() };
        for ((kind, raw), _) in objects {
            self.destroy_raw(kind, raw);
        }
        unsafe { self.destroy_device(None) };
    }
}
