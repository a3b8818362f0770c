//! A harness for black-box tests and benchmarks. It opens whatever driver the loader finds.
//!
//! A [`Gpu`] is the client's [`Device`] with what tests add. It fails the test if a debug message is left that the
//! test did not expect, and its methods panic on failure, except those that return a `VkResult`.
//!
//! # Safety
//!
//! Each `unsafe` block in this package is a Vulkan call or an access to mapped memory. Its pointers
//! name live locals and its handles belong to a live `Gpu`; the validation layer checks the rest.
//! Tests of misuse break a stated rule on purpose, which Softtensor promises to survive.

mod compile;
mod draw;
mod flow;
mod gpu;
mod graph;
mod graph_module;
mod isolate;
mod motion_engine;
mod screen;
mod shader_file;
mod ycbcr;

pub use compile::{assemble, glsl, glsl_stages, glsl_with, run_spirv_tool};
pub use draw::{DrawOptionsExt, Start, VertexBuffer, attachment_2d, rect};
pub use flow::{FlowInfos, FlowNode};
pub use gpu::{BoundExt, Gpu, Instance};
pub use graph::{GraphInfos, GraphOptions, Session};
pub use graph_module::{GraphModule, Value};
pub use isolate::{Run, each_isa, isolated, with_profile};
pub use motion_engine::BlockMatching;
pub use screen::Screen;
pub use shader_file::{Resource, ShaderFile};
pub use softtensor_client::*;
pub use ycbcr::{converted, try_view};

/// Seeded bytes.
pub fn random_bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
