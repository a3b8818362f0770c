//! Submits, and the running of recorded commands.
//!
//! [`submit`] checks what could not be checked while recording, and [`queue`] takes the batches in order. Both play a
//! recording through [`state`] to learn what each pipeline has bound; [`resources`] turns that into the memory that
//! kernels see. Commands run one after another, but a [`rendering`] gathers its draws and runs them together.

mod check;
mod commands;
mod dispatch;
mod draw;
mod draw_state;
mod optical_flow;
pub mod queue;
mod rendering;
mod resources;
mod rolling;
mod state;
pub mod submit;
