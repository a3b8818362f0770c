//! Work in a child process, so that a crash or a hang ends only that.

use std::io::{BufRead, BufReader, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

/// The processor time of one step after which it counts as a hang, and the same for a step that sleeps.
const CPU_SECONDS: libc::time_t = 10;
const WALL_SECONDS: u32 = 120;

/// The child's line to its parent.
pub struct Progress(PipeWriter);

impl Progress {
    /// Says what the child is about to do, and restarts its timers.
    pub fn note(&mut self, step: &str) {
        self.0.write_all(format!("{step}\0").as_bytes()).unwrap();
        let timer = libc::itimerval {
            it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
            it_value: libc::timeval { tv_sec: CPU_SECONDS, tv_usec: 0 },
        };
        // SAFETY: the pointer names a live local. Both signals end the process.
        unsafe {
            libc::syscall(
                libc::SYS_setitimer,
                libc::ITIMER_PROF,
                &timer,
                std::ptr::null_mut::<libc::itimerval>(),
            );
            libc::alarm(WALL_SECONDS);
        }
    }
}

/// Runs `work` in a copy of this process, which must have only one thread. Returns the child's last note, and
/// how it died if it did.
pub fn isolate(work: impl FnOnce(&mut Progress)) -> (String, Option<String>) {
    let (reader, writer) = std::io::pipe().unwrap();
    // SAFETY: the process has one thread, so the child inherits no held lock.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "{}", std::io::Error::last_os_error());
    if child == 0 {
        let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer names a live local, and `_exit` leaves the parent's state alone.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut Progress(writer))));
            libc::_exit(outcome.is_err().into());
        }
    }
    drop(writer);
    let last = BufReader::new(reader).split(0).last().map_or(Vec::new(), Result::unwrap);
    let mut status = 0;
    // SAFETY: the pointer names a live local.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    let status = ExitStatus::from_raw(status);
    let death = match status.signal() {
        Some(libc::SIGPROF | libc::SIGALRM) => Some("a hang".to_owned()),
        _ => (!status.success()).then(|| format!("a crash ({status})")),
    };
    (String::from_utf8_lossy(&last).into_owned(), death)
}
