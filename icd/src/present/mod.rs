//! Surfaces and swapchains.
//!
//! Presenting happens on the application's thread, and is over when the call returns. So an image can always be
//! acquired at once, and a window system's connection is never used behind its owner's back.

mod frames;
pub mod surface;
pub mod swapchain;
#[cfg(windows)]
pub mod win32;
#[cfg(unix)]
pub mod x11;
