//! The entry points: C in, Rust out.
//!
//! # Safety contract
//!
//! Vulkan obliges the application to pass pointers that are valid, for the lengths that the registry gives
//! them, until the call returns. Everything unsafe here rests on that; null is caught all the same. No panic
//! leaves this module.

#[macro_use]
mod macros;

mod entry_points;
mod exports;
mod frame;
#[allow(dead_code, deprecated, non_camel_case_types, unused_variables, clippy::all)]
mod generated;

/// What the generated code refers to.
mod prelude {
    pub use std::ffi::{CStr, c_char, c_void};

    pub use super::entry_points::{Command, Implements};
    pub use super::frame::{IntoC, enter, enter_global, enter_recording};
    pub use crate::core::arguments::*;
    pub use crate::core::reporter::Reporter;
    pub use crate::objects::command_buffer::CommandBuffer;
    pub use crate::objects::instance::Instance;
    pub use crate::objects::physical_device::PhysicalDevice;
    pub use crate::objects::prelude::*;
    pub use crate::objects::queue::Queue;
    pub use crate::record::Recorder;
}
