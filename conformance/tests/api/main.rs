//! Black-box tests through the real loader, in one binary so that it links once.
//!
//! Tests outside `misuse` and `hardening` are valid Vulkan: they also run under the validation layer, and any
//! message fails them. Those named `newer_than_the_layer` rely on later revisions than it knows. All tests run in both profiles.

mod binding;
mod cache;
mod common;
mod copies;
mod device;
#[cfg(unix)]
mod dma_buf;
mod drawing;
mod external;
mod features;
mod graphs;
mod hardening;
mod host_copies;
mod images;
mod memory;
mod misuse;
mod motion_engine;
mod optical_flow;
mod outputs;
mod presenting;
mod reordering;
mod sampling;
mod shader_language;
mod shaders;
mod strict;
mod sync;
mod system;
mod tensor_controls;
mod tensor_shaders;
mod tensors;
#[cfg(windows)]
mod win32;
mod ycbcr;
