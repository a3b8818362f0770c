//! Times one case on whatever driver the loader finds. `scripts/bench` compares drivers with it.
//!
//! Each measurement is printed as its name, a tab, and seconds.

mod api;
mod growth;
mod scenes;
mod shader;

use std::hint::black_box;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use softtensor_conformance::*;

/// How long one measurement is repeated for.
const BUDGET: Duration = Duration::from_millis(250);
/// With this variable set, nothing is repeated: an emulator counts the instructions of one round.
const ONCE: &str = "BENCH_ONCE";

fn report(name: &str, time: f64) {
    println!("{name}\t{time:e}");
}

/// Reports the best time of one call, from rounds of `batch` calls.
fn measure(name: &str, batch: u32, mut call: impl FnMut()) {
    measure_rounds(name, batch, || (0..batch).for_each(|_| call()));
}

/// The same, for a round that does its `batch` operations itself.
fn measure_rounds(name: &str, batch: u32, mut round: impl FnMut()) {
    let (begun, mut best, mut rounds) = (Instant::now(), Duration::MAX, 0);
    let runs_once = std::env::var_os(ONCE).is_some();
    while rounds == 0 || (!runs_once && (rounds < 3 || begun.elapsed() < BUDGET)) {
        let start = Instant::now();
        round();
        best = best.min(start.elapsed());
        rounds += 1;
    }
    report(name, best.as_secs_f64() / f64::from(batch));
}

/// Reports the time from submitting these commands to their fence.
fn measure_commands(gpu: &Gpu, name: &str, batch: u32, commands: impl FnOnce(vk::CommandBuffer)) {
    let (cmds, fence) = ([gpu.record(commands).unwrap()], gpu.fence());
    measure(name, batch, || unsafe {
        gpu.queue_submit(gpu.queues[0], &[vk::SubmitInfo::default().command_buffers(&cmds)], fence).unwrap();
        gpu.wait(fence).unwrap();
        gpu.reset_fences(&[fence]).unwrap();
    });
}

/// Reports `name`, and beside it a `memcpy` of as many bytes.
fn measure_transfer(gpu: &Gpu, name: &str, bytes: usize, commands: impl FnOnce(vk::CommandBuffer)) {
    measure_commands(gpu, name, 1, commands);
    let (source, mut destination) = (vec![1u8; bytes], vec![2u8; bytes]);
    measure(&format!("memcpy {name}"), 1, || black_box(&mut destination).copy_from_slice(black_box(&source)));
}

/// Reports the time of one of 200 steps of a recording, with its share of the beginning and the end.
fn measure_recording(gpu: &Gpu, name: &str, step: impl Fn(vk::CommandBuffer, usize)) {
    let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, Default::default());
    measure_rounds(name, 200, || {
        gpu.record_into(cmd, |cmd| (0..200).for_each(|index| step(cmd, index))).unwrap()
    });
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let cases = api::cases();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["list"] => cases.iter().for_each(|(name, _)| println!("{name}")),
        ["api", name] => cases.iter().find(|case| case.0 == name).expect("no such case").1(),
        ["scenes"] => scenes::ALL.iter().for_each(|(name, _)| println!("{name}")),
        ["scene", name, outputs] => scenes::run(name, Path::new(outputs)),
        ["growth", triangles, draws, pixels] => {
            growth::run([triangles, draws, pixels].map(|count| count.parse().expect("a count")));
        }
        ["shader", source, outputs] => shader::run(Path::new(source), Path::new(outputs)),
        _ => {
            eprintln!(
                "usage: bench list | api CASE | shader FILE OUTPUT_DIRECTORY | scenes | scene NAME OUTPUT_DIRECTORY \
                | growth TRIANGLES DRAWS PIXELS"
            );
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
