//! The Vulkan definitions that ash 0.38 lacks, and the registry's facts as tables.
//!
//! `generator/generate.py` writes everything under `generated/`; it needs the `vulkan-object` package.

#[macro_use]
mod macros;
pub mod registry;

mod generated {
    #[allow(non_camel_case_types, clippy::too_many_arguments)]
    pub mod definitions;
    pub mod tables;
}

/// Brings the new values of ash's enums into scope, such as `vk::Format::R8_BOOL_ARM`.
pub use generated::definitions::prelude;

/// ash's `vk` module and the generated definitions together.
pub mod vk {
    pub use ash::vk::*;

    pub use crate::generated::definitions::*;
}
