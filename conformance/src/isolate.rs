//! Runs a test's body in processes of its own: the driver reads its settings from the environment,
//! which threads cannot safely change.

use std::cell::Cell;
use std::panic::Location;
use std::process::Command;

const RESULT_PATH: &str = "CONFORMANCE_RESULT_PATH";
/// The program that runs the tests, if they were built for another processor.
const EMULATOR: &str = "CONFORMANCE_EMULATOR";

thread_local! {
    static LAST_CALL: Cell<Option<&'static Location<'static>>> = const { Cell::new(None) };
}

/// What one process left.
pub struct Run {
    pub result: Vec<u8>,
    pub stderr: String,
}

/// Runs `body` once in each environment, by starting the calling test again. A test may call this
/// from one place only, and code after the call runs only in the parent.
#[track_caller]
pub fn isolated(environments: &[&[(&str, &str)]], body: impl FnOnce() -> Vec<u8>) -> Vec<Run> {
    let place = Location::caller();
    let earlier = LAST_CALL.replace(Some(place));
    assert!(earlier.is_none_or(|earlier| earlier == place), "a second call would run the body of the first");
    if let Some(path) = std::env::var_os(RESULT_PATH) {
        std::fs::write(path, body()).unwrap();
        std::process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let run = |environment: &&[(&str, &str)]| {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("result");
        let program = std::env::current_exe().unwrap().into_os_string();
        let mut words = std::env::var_os(EMULATOR).into_iter().chain([program]);
        let output = Command::new(words.next().unwrap())
            .args(words)
            .args(["--exact", &test, "--nocapture"])
            .envs(environment.iter().copied())
            .env(RESULT_PATH, &path)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let tail = &stderr[stderr.floor_char_boundary(stderr.len().saturating_sub(4000))..];
        assert!(output.status.success(), "with {environment:?}: {}\n{tail}", output.status);
        Run { result: std::fs::read(path).unwrap(), stderr }
    };
    environments.iter().map(run).collect()
}

/// Runs `body` in one profile, whichever the suite runs in.
#[track_caller]
pub fn with_profile(profile: &str, body: impl FnOnce()) {
    isolated(&[&[("SOFTTENSOR_PROFILE", profile)]], || {
        body();
        Vec::new()
    });
}

fn isas() -> Vec<&'static str> {
    let mut isas = vec!["portable"];
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        isas.extend((has!("avx2") && has!("fma")).then_some("avx2"));
        isas.extend((has!("avxvnni") || has!("avx512vnni")).then_some("avx2-vnni"));
        isas.extend((has!("avx512vbmi2") && has!("avx512vnni")).then_some("avx512"));
    }
    #[cfg(target_arch = "aarch64")]
    {
        isas.push("neon");
        isas.extend(std::arch::is_aarch64_feature_detected!("i8mm").then_some("neon-i8mm"));
    }
    isas
}

/// Runs `body` on every ISA that this processor has, and with 1, 2 and 7 threads. The results must be equal.
#[track_caller]
pub fn each_isa(body: impl FnOnce() -> Vec<u8>) {
    let by_isa = isas().into_iter().map(|isa| [("SOFTTENSOR_ISA", isa)]);
    let by_threads = ["1", "2", "7"].map(|count| [("SOFTTENSOR_THREADS", count)]);
    let settings: Vec<_> = by_isa.chain(by_threads).collect();
    let runs = isolated(&settings.iter().map(|setting| &setting[..]).collect::<Vec<_>>(), body);
    for (run, setting) in runs.iter().zip(&settings) {
        assert!(run.result == runs[0].result, "{setting:?} gives other bits than {:?}", settings[0]);
    }
}
