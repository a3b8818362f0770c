//! What the whole driver shares, and what knows of no Vulkan object: errors and messages, handles, settings,
//! capabilities, and safe views of the application's structures.

#[macro_use]
pub mod error;

pub mod arguments;
pub mod capabilities;
pub mod dump_filter;
pub mod faults;
pub mod format;
pub mod handle;
pub mod limits;
pub mod messenger;
pub mod profile;
mod readers;
pub mod reporter;
pub mod reserve;
pub mod rule_names;
pub mod settings;
pub mod signals;
pub mod structures;
pub mod waiver;

pub mod prelude {
    pub use softtensor_sys::prelude::*;
    pub use softtensor_sys::vk;

    pub use super::error::{Error, Result, present, protection};
    pub use super::reserve::{TryGrow, ensure_room, ensure_room_for, try_collect};
    pub use super::structures::{Input, Output};
}
