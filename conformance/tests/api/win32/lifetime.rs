//! Unloading the driver, and exiting.

use std::ffi::c_void;
use std::time::Duration;

use softtensor_conformance::*;
use windows_sys::Win32::Foundation::FreeLibrary;
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::System::Threading::{FlsAlloc, FlsSetValue};
use windows_sys::w;

use crate::common::*;

/// A device whose threads are busy for ever.
fn busy_gpu() -> Gpu {
    let gpu = Gpu::open();
    let kernel = gpu.kernel(&glsl(ENDLESS), Model::Set, bindings![&gpu.buffer(4)]);
    let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [4, 1, 1])).unwrap();
    enqueue(&gpu, gpu.queues[0], None, cmd, None);
    std::thread::sleep(Duration::from_millis(50));
    gpu
}

#[test]
fn the_library_stays_under_a_leaked_devices_threads() {
    isolated(&[&[]], || {
        std::mem::forget(busy_gpu());
        let find = || unsafe { GetModuleHandleW(w!("vulkan_softtensor.dll")) };
        for _ in 0..10 {
            assert!(!find().is_null());
            unsafe { FreeLibrary(find()) };
        }
        Vec::new()
    });
}

#[test]
fn a_device_may_be_destroyed_after_the_exit_has_ended_its_threads() {
    /// Runs when the destructors of libraries do.
    unsafe extern "system" fn destructor(gpu: *const c_void) {
        let gpu = unsafe { &*gpu.cast::<Gpu>() };
        let outcome = unsafe { gpu.device_wait_idle() };
        unsafe { gpu.destroy_device(None) };
        eprintln!("destroyed after {outcome:?}");
    }
    let runs = isolated(&[&[]], || {
        let gpu = Box::leak(Box::new(busy_gpu()));
        assert_ne!(unsafe { FlsSetValue(FlsAlloc(Some(destructor)), next(gpu)) }, 0);
        Vec::new()
    });
    assert_eq!(runs[0].stderr.trim(), "destroyed after Err(ERROR_DEVICE_LOST)");
}
