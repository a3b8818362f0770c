//! Calls that break a rule. Each gets a message that names the rule, and never a crash.

mod arguments;
mod bind;
mod checks;
mod codes;
mod commands;
mod drawing;
#[cfg(unix)]
mod file_descriptors;
mod graphs;
mod memory;
mod optical_flow;
mod races;
mod shaders;
mod tensor_controls;
mod tensors;
mod ycbcr;

use softtensor_conformance::*;

fn without(features: &[&str]) -> Gpu {
    Gpu::with(Config { without: features, ..Default::default() })
}
