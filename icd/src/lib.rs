//! The Vulkan driver: the C boundary and the Vulkan objects.
//!
//! A call enters through [`boundary`], which turns C pointers into references and slices, and reaches a
//! handler in the module of its object. Handlers check the call and return an [`error::Error`] that names
//! the broken rule. Recording stores [`command::Command`]s, and a [`queue`] hands them to the kernels.

#[macro_use]
mod error;
#[macro_use]
mod object;

mod boundary;
mod buffer;
mod command;
mod debug_utils;
mod deferred;
mod descriptor;
mod device;
mod faults;
mod format;
mod graphics;
mod image;
mod inspect;
mod instance;
mod memory;
mod physical;
mod pipeline;
mod private_data;
mod profile;
mod query;
mod queue;
mod reporter;
mod reserve;
mod rule_names;
mod sampler;
mod session;
mod settings;
mod sync;
mod tensor;

/// What nearly every handler needs.
mod prelude {
    pub use softtensor_sys::prelude::*;
    pub use softtensor_sys::vk;

    pub use crate::boundary::{Input, Output};
    pub use crate::device::Device;
    pub use crate::error::{Error, Result, present, protection};
    pub use crate::object::{Object, Ref};
    pub use crate::reserve::{TryGrow, ensure_room, ensure_room_for, try_collect};
}
