//! `VkSurfaceKHR`. Surfaces belong to an instance, and all its devices can use them.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use hashbrown::HashMap;
use softtensor_sys::vk::Handle as _;
use softtensor_tensor::os::ForkSafeMutex;

use super::prelude::*;
use crate::core::error::Message;

/// Opaque pixels of blue, green, red and 255, in rows from the top with no padding.
pub struct Frame {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 4]>,
}

/// What a window system does for a surface. Its calls fail once the window is gone.
pub trait Window: Send + Sync {
    fn size(&self) -> Result<[u32; 2]>;

    /// Whether it can show a [`Frame`].
    fn is_supported(&self) -> Result<bool>;

    fn show(&self, frame: &Frame) -> Result;
}

/// The error of a call on a [`Window`].
pub fn lost(cause: impl Display) -> Error {
    let text = format!("cannot use the window: {cause}");
    Error::new(vk::Result::ERROR_SURFACE_LOST_KHR, Message::new("surface-lost", &[], text))
}

pub struct Surface {
    /// `None` if it is headless.
    pub window: Option<Box<dyn Window>>,
    is_claimed: AtomicBool,
}

/// The right to acquire images for a surface, which only one swapchain has at a time.
pub struct Claim(Arc<Surface>);

impl Claim {
    pub fn take(surface: &Arc<Surface>) -> Option<Self> {
        (!surface.is_claimed.swap(true, Ordering::AcqRel)).then(|| Self(surface.clone()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.is_claimed.store(false, Ordering::Release);
    }
}

#[derive(Default)]
pub struct Surfaces {
    live: ForkSafeMutex<HashMap<vk::SurfaceKHR, Arc<Surface>>>,
    created: AtomicU64,
}

impl Surfaces {
    pub fn create(&self, window: Option<Box<dyn Window>>, handle: &mut vk::SurfaceKHR) -> Result {
        ensure_room(0)?;
        *handle = vk::SurfaceKHR::from_raw(self.created.fetch_add(1, Ordering::Relaxed) + 1);
        self.live.lock().insert(*handle, Arc::new(Surface { window, is_claimed: AtomicBool::new(false) }));
        Ok(())
    }

    /// Anything but a live surface breaks the rule `vuid`.
    pub fn get(&self, handle: vk::SurfaceKHR, vuid: &'static str) -> Result<Arc<Surface>> {
        let found = self.live.lock().get(&handle).cloned();
        found.ok_or_else(|| invalid!(vuid, [], "{handle:?} is not a live surface"))
    }

    pub fn destroy(&self, handle: vk::SurfaceKHR) -> Result {
        if !handle.is_null() {
            let _surface = self.get(handle, "VUID-vkDestroySurfaceKHR-surface-parameter")?;
            self.live.lock().remove(&handle);
        }
        Ok(())
    }
}
