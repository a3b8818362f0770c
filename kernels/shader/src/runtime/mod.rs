//! What running code needs: the application's resources, a thread's own memory, and the host's services.
//!
//! # Safety contract
//!
//! A kernel reads and writes the frame at the [`Place`](kernels::Place)s that it was built with, so whoever runs it
//! provides a frame that holds them. It reaches all other memory through [`Context`] records, checking
//! every handle and offset, and so trusts no value of the shader.

mod bindings;
mod context;
pub mod kernels;
mod resources;
mod scratch;
mod services;

pub use bindings::{Bindings, HUGE_BYTES, Record};
pub use context::{Context, Launch};
pub use resources::{Fault, Resources, TracedLane};
pub use scratch::{Footprint, MAX_PUSH_CONSTANTS, Parts, Scratch};
pub use services::{ImageRoutine, ImageRoutines, RESULT_ROWS, ROUTINE_LANES, Row, Usage};
