//! A small Vulkan client for tensors, buffers, images, compute shaders and draws, on whatever driver the loader finds.
//!
//! A [`Device`] owns every object made through it and destroys them when it is dropped. Whatever Vulkan can refuse
//! returns a `VkResult`.
//!
//! # Safety
//!
//! Each `unsafe` block in this crate is a Vulkan call or an access to mapped memory. Its pointers name live locals.
//! As in Vulkan itself, handles and [`Memory`] are plain values, which the caller must not use once their object or
//! its device is gone.

mod binding;
mod bound;
mod command;
mod device;
mod graph;
mod graphics;
mod image;
mod instance;
mod memory;
mod sets;
mod shader;
mod tensor;

pub use ash::Entry;
pub use ash::prelude::VkResult;
pub use binding::Binding;
pub use bound::{Bound, Model};
pub use command::TIMEOUT_NS;
pub use device::{Config, Device};
pub use graphics::{DrawOptions, OPAQUE, Targets};
pub use image::{Image, image_2d};
pub use instance::{Instance, Message};
pub use memory::{Buffer, HOST, Memory};
pub use sets::Sets;
pub use shader::{Kernel, ShaderOptions, with_specialization};
pub use softtensor_sys::prelude::*;
pub use softtensor_sys::{registry, vk};
pub use tensor::{Desc, Tensor};
pub use vk::{Format, Handle};

/// A structure's address as a `pNext` value.
pub fn next<T>(structure: &T) -> *const std::ffi::c_void {
    std::ptr::from_ref(structure).cast()
}

/// An output structure's address as a `pNext` value.
pub fn next_mut<T>(structure: &mut T) -> *mut std::ffi::c_void {
    std::ptr::from_mut(structure).cast()
}

/// Builds a Vulkan structure from the named members and defaults for the rest.
#[macro_export]
macro_rules! info {
    ($name:ident { $($member:ident $(: $value:expr)?),* $(,)? }) => {
        $crate::vk::$name { $($member $(: $value)?,)* ..Default::default() }
    };
}
