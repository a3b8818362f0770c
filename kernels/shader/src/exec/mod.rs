//! Running vectorised code: the interpreter, and the kernels that it is made of.
//!
//! # Safety contract
//!
//! A kernel reads and writes the frame at the [`Place`]s that it was built with, so whoever runs it
//! provides a frame that holds them. It reaches all other memory through [`Context`] records, checking
//! every handle and offset, and so trusts no value of the shader.

mod alu;
mod atomic;
mod context;
mod image;
mod interpreter;
mod kernel;
mod memory;
mod print;
mod report;
mod scratch;
mod slots;

pub use context::Context;
pub use interpreter::Interpreter;
pub use scratch::{Parts, Scratch};
#[cfg(target_arch = "x86_64")]
pub use {
    context::Record,
    kernel::{Frame, Kernel, Place, Wave, build as build_kernel},
};
