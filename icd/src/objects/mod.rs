//! The Vulkan objects, a file or a folder each, with the handlers of the commands that create and query them.
//!
//! Three modules are not objects: [`object`] has what they all share, [`descriptor`] the forms of descriptors, and
//! [`observer`] the interface of the debugging tools.

#[macro_use]
pub mod object;

pub mod buffer;
pub mod buffer_view;
pub mod command_buffer;
pub mod command_pool;
pub mod debug_messenger;
pub mod deferred_operation;
pub mod descriptor;
pub mod descriptor_pool;
pub mod descriptor_set;
pub mod descriptor_set_layout;
pub mod descriptor_update_template;
pub mod device;
pub mod event;
pub mod fence;
pub mod framebuffer;
pub mod graph_session;
pub mod image;
pub mod image_view;
pub mod instance;
pub mod memory;
pub mod observer;
pub mod physical_device;
pub mod pipeline;
pub mod pipeline_cache;
pub mod pipeline_layout;
pub mod private_data_slot;
pub mod query_pool;
pub mod queue;
pub mod render_pass;
pub mod sampler;
pub mod semaphore;
pub mod shader_module;
pub mod surface;
pub mod swapchain;
pub mod tensor;
pub mod tensor_view;
pub mod ycbcr_conversion;

/// What nearly every handler needs.
pub mod prelude {
    pub use super::device::Device;
    pub use super::object::{Object, Ref};
    pub use crate::core::prelude::*;
}
