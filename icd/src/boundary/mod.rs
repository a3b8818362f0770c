//! The C boundary.
//!
//! # Safety contract
//!
//! Vulkan obliges the application to pass pointers that are valid, for the lengths that the registry gives
//! them, until the call returns. Everything unsafe here rests on that; null is caught all the same. No panic
//! leaves this module.

#[macro_use]
mod macros;

mod arguments;
mod dispatchable;
mod entry_points;
mod exports;
#[allow(dead_code, deprecated, non_camel_case_types, unused_variables, clippy::all)]
mod generated;
mod messenger;
mod structures;

pub use arguments::Enumeration;
pub use dispatchable::{CommandName, Dispatchable, LoaderSlot};
pub use messenger::Messenger;
pub use structures::{Input, Output, fill_text};

/// What the generated code refers to.
mod prelude {
    pub use std::cell::Cell;
    pub use std::ffi::{CStr, c_char, c_void};

    pub use super::arguments::*;
    pub use super::dispatchable::{IntoC, enter, enter_global, record};
    pub use super::entry_points::{Command, Implements};
    pub use crate::command::{CommandBuffer, Recorder};
    pub use crate::instance::Instance;
    pub use crate::physical::PhysicalDevice;
    pub use crate::prelude::*;
    pub use crate::queue::Queue;
    pub use crate::reporter::Reporter;
}
