//! An instance with a messenger, and the physical device's queries.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::path::Path;
use std::sync::LazyLock;

use antidote::Mutex;

use crate::*;

static LOADER: LazyLock<Result<ash::Entry, ash::LoadingError>> =
    LazyLock::new(|| unsafe { ash::Entry::load() });

/// A warning or an error from the driver or a layer.
#[derive(Clone, Debug)]
pub struct Message {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

pub struct Instance {
    instance: ash::Instance,
    debug_utils: ash::ext::debug_utils::Instance,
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
        messages.lock().push(message);
    }
    vk::FALSE
}

impl Instance {
    pub fn loader() -> Result<&'static ash::Entry, &'static ash::LoadingError> {
        LOADER.as_ref()
    }

    /// Opens a driver's library in the loader's place, for good. That takes a driver which, like Softtensor, needs
    /// nothing of a loader; there are no layers then.
    pub fn without_loader(driver: &Path) -> Result<ash::Entry, libloading::Error> {
        unsafe {
            let library = std::mem::ManuallyDrop::new(libloading::Library::new(driver)?);
            let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr\0")?;
            Ok(ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }))
        }
    }

    /// On the first physical device.
    pub fn new(loader: &ash::Entry) -> VkResult<Self> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let extensions = [
            ash::ext::debug_utils::NAME,
            ash::khr::surface::NAME,
            ash::ext::headless_surface::NAME,
            ash::khr::win32_surface::NAME,
        ];
        let offered = unsafe { loader.enumerate_instance_extension_properties(None) }?;
        let is_offered =
            |name: &&CStr| offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(name));
        let extensions: Vec<_> = extensions.into_iter().filter(is_offered).map(CStr::as_ptr).collect();
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let messages = Box::new(Mutex::<Vec<Message>>::default());
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::GENERAL | Type::VALIDATION)
            .pfn_user_callback(Some(collect))
            .user_data(next(&*messages).cast_mut());
        unsafe {
            let instance = loader.create_instance(&info, None)?;
            // From here on, dropping cleans up after a failure.
            let mut created = Self {
                debug_utils: ash::ext::debug_utils::Instance::new(loader, &instance),
                arm: vk::InstanceFunctions::load(|name| {
                    loader.get_instance_proc_addr(instance.handle(), name.as_ptr())
                }),
                messenger: Default::default(),
                physical: Default::default(),
                instance,
                messages,
            };
            created.messenger = created.debug_utils.create_debug_utils_messenger(&listener, None)?;
            let devices = created.enumerate_physical_devices()?;
            created.physical = *devices.first().ok_or(vk::Result::ERROR_INCOMPATIBLE_DRIVER)?;
            Ok(created)
        }
    }

    /// Takes the messages that have arrived since the last call.
    pub fn messages(&self) -> Vec<Message> {
        std::mem::take(&mut self.messages.lock())
    }

    /// Drops the messages with this id, which the caller provoked on purpose.
    pub fn forgive(&self, id: &str) {
        self.messages.lock().retain(|message| message.id != id);
    }

    pub fn try_extensions(&self) -> VkResult<Vec<String>> {
        let extensions = unsafe { self.enumerate_device_extension_properties(self.physical) }?;
        Ok(extensions
            .iter()
            .filter_map(|extension| Some(extension.extension_name_as_c_str().ok()?.to_str().ok()?.to_owned()))
            .collect())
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
            self.debug_utils.destroy_debug_utils_messenger(self.messenger, None);
            self.destroy_instance(None);
        }
    }
}
