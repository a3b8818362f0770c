//! The shapes of the generated definitions, after ash's.

macro_rules! handle {
    ($name:ident, $object_type:ident) => {
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(u64);

        impl $name {
            pub const fn null() -> Self {
                Self(0)
            }
        }

        impl Handle for $name {
            const TYPE: ObjectType = ObjectType::$object_type;

            fn as_raw(self) -> u64 {
                self.0
            }

            fn from_raw(raw: u64) -> Self {
                Self(raw)
            }
        }
    };
}

macro_rules! newtype {
    ($name:ident: $raw:ty { $($constant:ident = $value:expr),* }) => {
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name($raw);

        impl $name {
            $(pub const $constant: Self = Self($value);)*

            pub const fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            pub const fn as_raw(self) -> $raw {
                self.0
            }
        }
    };
}

macro_rules! enumeration {
    ($name:ident $values:tt) => {
        newtype!($name: i32 $values);
    };
}

macro_rules! flags {
    ($name:ident: $raw:ty { $($constant:ident = $value:expr),* }) => {
        newtype!($name: $raw { $($constant = $value),* });

        impl $name {
            pub const fn empty() -> Self {
                Self(0)
            }

            /// Every bit that the registry defines.
            pub const fn all() -> Self {
                Self(0 $(| $value)*)
            }

            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

macro_rules! extend {
    ($name:ident as $values:ident { $($constant:ident = $value:expr,)* }) => {
        pub trait $values {
            $(const $constant: $name = $name::from_raw($value);)*
        }

        impl $values for $name {}
    };
}

macro_rules! structure {
    ($name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: Vulkan structures hold only numbers and raw pointers.
                unsafe { std::mem::zeroed() }
            }
        }
    };
    ($name:ident, $tag:ident $(, $extends:ident)*) => {
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: Vulkan structures hold only numbers and raw pointers.
                Self { s_type: StructureType::$tag, ..unsafe { std::mem::zeroed() } }
            }
        }

        // SAFETY: the registry gives the structure this tag, and begins it with `sType` and `pNext`.
        unsafe impl TaggedStructure for $name {
            const STRUCTURE_TYPE: StructureType = StructureType::$tag;
        }

        // SAFETY: the registry lists the structure as extending that one.
        $(unsafe impl $extends for $name {})*
    };
}

macro_rules! function_table {
    ($name:ident {
        $($symbol:literal as $pointer:ident => fn $method:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*
    }) => {
        $(pub type $pointer = unsafe extern "system" fn($($arg: $ty),*) -> $result;)*

        /// Commands for an application to call. Calling one that the driver lacks panics.
        #[derive(Clone)]
        pub struct $name {
            $($method: Option<$pointer>,)*
        }

        impl $name {
            /// # Safety
            ///
            /// `lookup` must behave as `vkGetInstanceProcAddr` or `vkGetDeviceProcAddr` does.
            pub unsafe fn load(mut lookup: impl FnMut(&std::ffi::CStr) -> PFN_vkVoidFunction) -> Self {
                // SAFETY: the function of that name has that type.
                unsafe {
                    Self { $($method: std::mem::transmute::<PFN_vkVoidFunction, Option<$pointer>>(lookup($symbol)),)* }
                }
            }

            $(
                /// # Safety
                ///
                /// The arguments must be valid for the Vulkan command.
                pub unsafe fn $method(&self, $($arg: $ty),*) -> $result {
                    let function = self.$method.unwrap_or_else(|| panic!("the driver lacks {:?}", $symbol));
                    // SAFETY: the caller's promise.
                    unsafe { function($($arg),*) }
                }
            )*
        }
    };
}

macro_rules! promoted {
    ($name:ident.$field:ident = $core:ident.$core_field:ident) => {
        PromotedProperty {
            s_type: <vk::$name as vk::TaggedStructure>::STRUCTURE_TYPE,
            offset: std::mem::offset_of!(vk::$name, $field),
            core_type: <vk::$core as vk::TaggedStructure>::STRUCTURE_TYPE,
            core_offset: std::mem::offset_of!(vk::$core, $core_field),
            size: size_of_member(|parent: &vk::$name| parent.$field),
        }
    };
}
