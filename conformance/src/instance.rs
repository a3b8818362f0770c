//! An instance with a messenger, and the physical device's queries.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::sync::{LazyLock, Mutex};

use crate::*;

static LOADER: LazyLock<ash::Entry> = LazyLock::new(|| {
    unsafe { ash::Entry::load() }.expect("no Vulkan loader; run this under scripts/with-tools")
});

/// A warning or an error from the driver or a layer.
#[derive(Clone, Debug)]
pub struct Message {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

pub struct Instance {
    instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub arm: vk::InstanceFunctions,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Box<Mutex<Vec<Message>>>,
}

unsafe extern "system" fn collect(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    let string = |text: Option<&CStr>| text.unwrap_or_default().to_string_lossy().into_owned();
    let (data, messages) = unsafe { (&*data, &*messages.cast::<Mutex<Vec<Message>>>()) };
    let message = Message {
        id: string(unsafe { data.message_id_name_as_c_str() }),
        text: string(unsafe { data.message_as_c_str() }),
        is_error: severity == vk::DebugUtilsMessageSeverityFlagsEXT::ERROR,
    };
    // The loader warns about the environment variables that select layers.
    if message.is_error || message.id != "Loader Message" {
        messages.lock().unwrap().push(message);
    }
    vk::FALSE
}

impl Instance {
    pub fn loader() -> &'static ash::Entry {
        &LOADER
    }

    pub fn new() -> VkResult<Self> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let messages = Box::new(Mutex::default());
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::GENERAL | Type::VALIDATION)
            .pfn_user_callback(Some(collect))
            .user_data(next(&*messages).cast_mut());
        unsafe {
            let instance = LOADER.create_instance(&info, None)?;
            let debug = ash::ext::debug_utils::Instance::new(&LOADER, &instance);
            Ok(Self {
                messenger: debug.create_debug_utils_messenger(&listener, None)?,
                physical: instance.enumerate_physical_devices()?[0],
                arm: vk::InstanceFunctions::load(|name| {
                    LOADER.get_instance_proc_addr(instance.handle(), name.as_ptr())
                }),
                instance,
                messages,
            })
        }
    }

    /// Takes the messages that have arrived since the last call.
    pub fn messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.messages.lock().unwrap())
    }

    /// Drops the findings of one of the driver's optional checks, which the test provokes on purpose.
    pub fn forgive(&self, id: &str) {
        self.messages.lock().unwrap().retain(|message| message.id != id);
    }

    pub fn extensions(&self) -> Vec<String> {
        let extensions = unsafe { self.enumerate_device_extension_properties(self.physical) }.unwrap();
        extensions.iter().map(|e| e.extension_name_as_c_str().unwrap().to_str().unwrap().to_owned()).collect()
    }

    pub fn limits(&self) -> vk::PhysicalDeviceLimits {
        unsafe { self.get_physical_device_properties(self.physical) }.limits
    }

    pub fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut properties = T::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        unsafe { self.get_physical_device_properties2(self.physical, &mut all) };
        properties
    }

    pub fn tensor_format(&self, format: Format) -> vk::TensorFormatPropertiesARM {
        let mut tensor = vk::TensorFormatPropertiesARM::default();
        let mut all = vk::FormatProperties2::default().push_next(&mut tensor);
        unsafe { self.get_physical_device_format_properties2(self.physical, format, &mut all) };
        tensor
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.instance
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe {
            ash::ext::debug_utils::Instance::new(&LOADER, self)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.destroy_instance(None);
        }
        let messages = self.messages();
        assert!(messages.is_empty() || std::thread::panicking(), "unexpected messages: {messages:#?}");
    }
}
