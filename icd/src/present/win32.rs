//! Windows of Win32.

use softtensor_tensor::os;

use crate::objects::instance::Instance;
use crate::objects::physical_device::PhysicalDevice;
use crate::objects::prelude::*;
use crate::objects::surface::{Frame, Window, lost};

impl Window for os::Window {
    fn size(&self) -> Result<[u32; 2]> {
        let size = self.size().map_err(lost)?;
        // Vulkan has both sides of a Win32 surface be 0, or neither.
        Ok(if size.contains(&0) { [0; 2] } else { size })
    }

    /// GDI converts to any screen's pixels.
    fn is_supported(&self) -> Result<bool> {
        self.size().map(|_| true).map_err(lost)
    }

    fn show(&self, frame: &Frame) -> Result {
        self.show(frame.size[0], &frame.pixels).map_err(lost)
    }
}

pub fn create_surface(
    instance: &Instance,
    info: &Input<vk::Win32SurfaceCreateInfoKHR>,
    handle: &mut vk::SurfaceKHR,
) -> Result {
    let hwnd = info.hwnd;
    let window = os::Window::new(hwnd).map_err(|cause| {
        invalid!("VUID-VkWin32SurfaceCreateInfoKHR-hwnd-01308", [], "hwnd {hwnd:#x} is not a window: {cause}")
    })?;
    instance.physical.surfaces.create(Some(Box::new(window)), handle)
}

pub fn support(_: &PhysicalDevice, family: u32) -> Result<vk::Bool32> {
    Ok((family == 0).into())
}
