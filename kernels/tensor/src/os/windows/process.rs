//! The process, its threads and its clock.

use std::ffi::{OsStr, c_void};
use std::io::{self, Write};
use std::ops::Range;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, SECURITY_MAX_SID_SIZE, TOKEN_MANDATORY_LABEL, TOKEN_QUERY,
    TokenIntegrityLevel,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    GetModuleHandleW, GetProcAddress,
};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_DWORD, RegGetValueW};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThreadStackLimits, OpenProcessToken, TerminateProcess,
};
use windows_sys::{s, w};

/// The time on the performance counter, which `Instant` also reads.
pub fn monotonic_nanoseconds() -> u64 {
    let mut ticks = 0;
    let mut ticks_per_second = 0;
    // SAFETY: each call writes one number, and cannot fail.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut ticks_per_second);
    }
    (ticks as u128 * 1_000_000_000 / ticks_per_second as u128) as u64
}

/// Errors are ignored.
pub fn write_to_stderr(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}

/// Ends the process from any thread. The application's exit handlers do not run, because they might wait for
/// the very work that is ending it.
pub fn exit_now(status: i32) -> ! {
    type Flush = unsafe extern "C" fn(*mut c_void) -> i32;
    // SAFETY: `fflush` has that type, and flushes all streams if given null. The other calls take anything.
    unsafe {
        // The application's C library need not be ours.
        for name in [w!("ucrtbase.dll"), w!("ucrtbased.dll"), w!("msvcrt.dll")] {
            let library = GetModuleHandleW(name);
            if !library.is_null()
                && let Some(flush) = GetProcAddress(library, s!("fflush"))
            {
                std::mem::transmute::<unsafe extern "system" fn() -> isize, Flush>(flush)(null_mut());
            }
        }
        TerminateProcess(GetCurrentProcess(), status as u32);
    }
    std::process::abort()
}

/// Keeps this library mapped when whoever loaded it lets go.
pub fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    // SAFETY: with these flags, the second argument is any address in the library.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut null_mut()) };
}

/// Whether the process has an administrator's rights, which makes the Vulkan loader ignore most of its variables.
pub fn is_elevated() -> bool {
    const HIGH_INTEGRITY: u32 = 0x3000;
    /// The label points into the bytes that follow it.
    #[repr(C)]
    struct Answer(TOKEN_MANDATORY_LABEL, [u8; SECURITY_MAX_SID_SIZE as usize]);

    let mut answer = Answer(Default::default(), [0; _]);
    let mut size = size_of::<Answer>() as u32;
    let mut token = null_mut();
    // SAFETY: the answer has the room that is stated, and an integrity label has one subauthority.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return false;
        }
        let is_known =
            GetTokenInformation(token, TokenIntegrityLevel, (&raw mut answer).cast(), size, &mut size) != 0;
        CloseHandle(token);
        is_known && *GetSidSubAuthority(answer.0.Label.Sid, 0) >= HIGH_INTEGRITY
    }
}

/// A number in the registry, whose `key` lies below `HKEY_LOCAL_MACHINE`.
pub fn machine_setting(key: &str, name: &OsStr) -> Option<u32> {
    let [key, name] = [key.as_ref(), name].map(|text| Vec::from_iter(text.encode_wide().chain([0])));
    let mut value = 0u32;
    let mut size = size_of_val(&value) as u32;
    // SAFETY: both strings are terminated, and the value has the room that is stated.
    let status = unsafe {
        let value = (&raw mut value).cast();
        RegGetValueW(
            HKEY_LOCAL_MACHINE,
            key.as_ptr(),
            name.as_ptr(),
            RRF_RT_REG_DWORD,
            null_mut(),
            value,
            &mut size,
        )
    };
    (status == 0).then_some(value)
}

/// The nearest to `exec`: runs the program, leaves Ctrl-C to it, and exits with its status. Returns only the cause
/// of a failure.
pub fn become_program(command: &mut Command) -> io::Error {
    extern "system" fn ignore(_event: u32) -> i32 {
        1
    }
    // SAFETY: the handler is a plain function. Unlike a null handler, it is not inherited.
    unsafe { SetConsoleCtrlHandler(Some(ignore), 1) };
    match command.spawn().inspect(end_with_this_process).and_then(|mut child| child.wait()) {
        Ok(status) => std::process::exit(status.code().expect("every process on Windows has a status")),
        Err(cause) => cause,
    }
}

/// Whoever ends this process means to end the child. Processes that the child starts are left alone.
fn end_with_this_process(child: &Child) {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let size = size_of_val(&limits) as u32;
    // SAFETY: the limits have the size that is stated. The job's handle stays open until this process ends.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size);
        AssignProcessToJobObject(job, child.as_raw_handle());
    }
}

/// Whether the process is exiting, and has only one thread left.
#[inline]
pub fn has_ended_threads() -> bool {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// Windows has no `fork`.
pub fn on_fork(_before: extern "C" fn(), _in_parent: extern "C" fn(), _in_child: extern "C" fn()) {}

pub fn stack_bounds() -> Option<Range<usize>> {
    let mut bounds = 0..0;
    // SAFETY: the call writes two numbers.
    unsafe { GetCurrentThreadStackLimits(&mut bounds.start, &mut bounds.end) };
    Some(bounds)
}
