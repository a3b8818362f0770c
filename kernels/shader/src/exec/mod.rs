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
mod interpreter;
mod kernel;
mod memory;
mod print;
mod slots;

pub use context::{Context, HUGE_TENSOR_BYTES, Scratch};
pub use interpreter::Interpreter;
