//! Safe methods that follow the pointers in the application's structures.

/// Methods that follow the pointers of a structure. Where Vulkan lets a member be garbage unless another
/// member selects it, call the reader only when it is selected.
macro_rules! readers {
    ($structure:ty { $($name:ident: $result:ty = $read:ident($field:ident $(, $count:ident / $unit:literal)?);)* }) => {
        impl Input<$structure> {
            $(pub fn $name(&self) -> $result {
                // SAFETY: an `Input` came from the application, which vouches for its pointers and counts.
                unsafe { readers!(@read $read(self.$field $(, self.$count as usize / $unit)?)) }
            })*
        }
    };
    (@read member($place:expr)) => { &*(&raw const $place).cast() };
    (@read $read:ident($($argument:expr),*)) => { $read($($argument),*) };
}

#[allow(dead_code, deprecated, clippy::all)]
mod generated;

/// What the generated code refers to.
mod prelude {
    pub use std::cell::Cell;
    pub use std::ffi::CStr;

    pub use crate::core::arguments::{optional, slice, string, strings};
    pub use crate::core::prelude::{Input, vk};
}
