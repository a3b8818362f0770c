//! The Vulkan driver. Its modules depend one way, and `scripts/lint` holds them to it:
//!
//! ```text
//! boundary -> record, execute, present, inspect -> objects -> core
//! ```
//!
//! A call enters through [`boundary`], which turns C pointers into references and slices, and reaches a handler.
//! Handlers check the call and return an error that names the broken rule. Those in [`objects`] create and query
//! objects, those in [`record`] store plain commands, and [`execute`] hands the commands to the kernels.
//! [`present`] shows the results in windows. The
//! debugging tools of [`inspect`] see all this through one observer.

// These come first, for their macros.
#[macro_use]
mod core;
#[macro_use]
mod objects;

mod boundary;
mod execute;
mod inspect;
mod present;
mod record;
