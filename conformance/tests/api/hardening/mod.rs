//! Long, random and hostile use, which must never crash, hang or leak.
//!
//! `CONFORMANCE_SEEDS=FIRST..END` replaces the few seeds of the random tests, for longer runs.

mod corruption;
mod endurance;
#[cfg(unix)]
mod forks;
#[cfg(unix)]
mod little_memory;
mod model_files;
mod sequences;
mod shader_limits;

use softtensor_conformance::*;

fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("CONFORMANCE_SEEDS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Lets this process map only `bytes` more.
#[cfg(unix)]
fn limit_address_space(bytes: u64) {
    let limit = (crate::common::usage().mapped_kib << 10) + bytes;
    assert_eq!(
        unsafe {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: limit, rlim_max: libc::RLIM_INFINITY })
        },
        0
    );
}

/// Drops the messages, of which none may report a panic that the driver caught.
#[track_caller]
fn expect_no_internal_error(gpu: &Gpu, context: impl std::fmt::Display) {
    for message in gpu.instance.messages() {
        assert!(!message.id.contains("internal"), "{context}: {}", message.text);
    }
}
