//! The calls into generated code and out of it. On x86 they follow System V on every system, so the code is the same.

use super::native::serve;

macro_rules! declare_calls {
    ($convention:literal) => {
        /// Takes the scratch memory, the records and the first wave.
        pub type Entry = unsafe extern $convention fn(*mut u8, *const (), *mut u8);

        pub type Callback = unsafe extern $convention fn(*mut (), u32) -> *const ();

        /// # Safety
        ///
        /// As for [`serve`].
        pub unsafe extern $convention fn callback(host: *mut (), request: u32) -> *const () {
            // SAFETY: by the contract above.
            unsafe { serve(host, request) }
        }
    };
}

#[cfg(target_arch = "x86_64")]
declare_calls!("sysv64");
#[cfg(not(target_arch = "x86_64"))]
declare_calls!("C");
