//! `VkSwapchainKHR`. It owns ordinary images and their memory; `present` has its commands.

use std::collections::VecDeque;
use std::sync::Arc;

use antidote::Mutex;

use super::image::Image;
use super::memory::Bindable;
use super::prelude::*;
use super::surface::{Claim, Surface};

pub struct Swapchain {
    pub surface: Arc<Surface>,
    pub size: [u32; 2],
    pub images: Vec<Ref<Image>>,
    /// `None` once it is retired.
    pub claim: Mutex<Option<Claim>>,
    /// The indices of the images that the application does not have, the longest unused first.
    pub available: Mutex<VecDeque<u32>>,
}

object_kind!(
    Swapchain,
    vk::SwapchainKHR,
    "swapchain",
    "VUID-vkDestroySwapchainKHR-swapchain-parameter",
    fn on_destroy(swapchain: &Ref<Self>, device: &Device) {
        swapchain.claim.lock().take();
        destroy_images(device, &swapchain.images);
    }
);

/// With their memory. The application may wrongly have destroyed an image already.
pub fn destroy_images(device: &Device, images: &[Ref<Image>]) {
    for image in images {
        let _ = device.destroy(image.handle());
        if let Some(region) = image.memory_binding().region() {
            let _ = device.destroy(region.memory.handle());
        }
    }
}

/// The memory of one of a swapchain's images, for an alias of it.
pub fn memory_of(device: &Device, info: &vk::BindImageMemorySwapchainInfoKHR) -> Result<vk::DeviceMemory> {
    let swapchain =
        device.get(info.swapchain, "VUID-VkBindImageMemorySwapchainInfoKHR-swapchain-parameter")?;
    let vuid = "VUID-VkBindImageMemorySwapchainInfoKHR-imageIndex-01644";
    let index = info.image_index;
    let Some(image) = swapchain.images.get(index as usize) else {
        return Err(invalid!(
            vuid,
            [swapchain],
            "{swapchain} has no image {index}, but only {}",
            swapchain.images.len()
        ));
    };
    Ok(image.bound_region(vuid)?.memory.handle())
}
