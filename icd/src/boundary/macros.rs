//! The shape of the generated shims.

/// A type that stands for a command, with the signature of its handler and the function that the loader calls.
macro_rules! command {
    ($name:ident: $enter:ident($($handle:ident: $handle_type:ty)?) as $receiver:ty,
     ($($c_name:ident: $c_type:ty),*) -> $c_result:ty
     => |$reporter:ident| ($($ty:ty = $value:expr),*) -> $result:ty) => {
        pub struct $name;

        impl Command for $name {
            type Handler = fn($receiver, $($ty),*) -> Result<$result>;
        }

        impl $name {
            pub unsafe extern "system" fn shim<Driver: Implements<Self>>(
                $($handle: $handle_type,)? $($c_name: $c_type),*
            ) -> $c_result {
                // SAFETY: the application vouches for the handle, and for each pointer with its count.
                unsafe {
                    $enter($($handle,)? stringify!($name), |receiver: $receiver, $reporter: &Reporter| {
                        Driver::HANDLER(receiver, $($value),*)
                    })
                }
                .into_c()
            }
        }
    };
}
