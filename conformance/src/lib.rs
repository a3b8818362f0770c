//! A harness for black-box tests and benchmarks. It opens whatever driver the loader finds.
//!
//! A [`Gpu`] owns every object made through it and destroys them when it is dropped. It also
//! collects debug messages, and fails the test if one is left that the test did not expect.
//! Methods panic on failure, except those that return a `VkResult`.
//!
//! # Safety
//!
//! Each `unsafe` block in this package is a Vulkan call or an access to mapped memory. Its pointers
//! name live locals and its handles belong to a live `Gpu`; the validation layer checks the rest.
//! Tests of misuse break a stated rule on purpose, which Softtensor promises to survive.

mod binding;
mod command;
mod compile;
mod device;
mod graph;
mod graph_module;
mod image;
mod instance;
mod isolate;
mod memory;
mod shader;
mod shader_file;
mod tensor;

pub use ash::prelude::VkResult;
pub use binding::{Binding, Bound, Model};
pub use command::TIMEOUT_NS;
pub use compile::{assemble, glsl, glsl_with, run_spirv_tool};
pub use device::{Config, Gpu};
pub use graph::{GraphInfos, GraphOptions, Session};
pub use graph_module::{GraphModule, Value};
pub use image::{Image, image_2d};
pub use instance::{Instance, Message};
pub use isolate::{Run, each_isa, isolated, with_profile};
pub use memory::{Buffer, HOST, Memory};
pub use shader::{Kernel, ShaderOptions};
pub use shader_file::{Resource, ShaderFile};
pub use softtensor_sys::prelude::*;
pub use softtensor_sys::vk;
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

/// Seeded bytes.
pub fn random_bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
