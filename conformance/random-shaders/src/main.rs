//! Runs generated GLSL programs on whatever driver the loader finds. See docs/testing.md.

mod campaign;
mod check;
mod compile;
mod evaluate;
mod executor;
mod generate;
mod isolate;
mod libraries;
mod pages;
mod print;
mod reduce;
mod run;
mod tree;
mod types;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::campaign::Campaign;
use crate::check::Variant;
use crate::compile::Compiler;
use crate::executor::Executor;
use crate::generate::Feature;
use crate::libraries::Libraries;

/// Runs generated GLSL programs, plain and after spirv-opt, and compares them with an evaluation on the host
#[derive(Parser)]
struct Arguments {
    /// One seed, or a range such as 0..1000
    #[arg(value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// Use undefined values and wild indices, which the driver only has to survive
    #[arg(long)]
    wild: bool,
    /// The executors to run on [default: all that this processor has]
    #[arg(long, value_delimiter = ',', value_name = "EXECUTORS")]
    on: Vec<Executor>,
    /// Features to leave out
    #[arg(long, value_delimiter = ',', value_name = "FEATURES")]
    without: Vec<Feature>,
    /// The time to spend on reducing each failure
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    reduce: u64,
    /// Write each reduced program to this folder, in place of printing it
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Run glslang and spirv-opt as programs, not as libraries
    #[arg(long)]
    spawn_tools: bool,
    /// Print the programs, and run nothing
    #[arg(long)]
    print: bool,
}

fn parse_seeds(text: &str) -> Result<Range<u64>, std::num::ParseIntError> {
    match text.split_once("..") {
        Some((start, end)) => Ok(start.parse()?..end.parse()?),
        None => text.parse().map(|seed: u64| seed..seed.saturating_add(1)),
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // This process never loads the driver, so that it has no threads and can fork.
    let mut executors = arguments.on.clone();
    if executors.is_empty() {
        let candidates = Executor::value_variants().iter().filter(|executor| executor.suits_architecture());
        executors.extend(candidates.filter(|executor| executor.subgroup_size().is_some()));
    }
    let Some(subgroup_size) = executors.first().and_then(|executor| executor.subgroup_size()) else {
        eprintln!("no driver offers the executor; build it first, and run this under scripts/with-tools");
        return ExitCode::FAILURE;
    };
    eprintln!("executors: {}", Vec::from_iter(executors.iter().map(Executor::to_string)).join(", "));
    let compiler =
        if arguments.spawn_tools { Compiler::Programs } else { Compiler::Libraries(Libraries::new()) };
    let campaign = Campaign { arguments, compiler, subgroup_size, variants: Variant::all(&executors) };
    if campaign.arguments.print {
        for seed in campaign.arguments.seeds.clone() {
            println!("{}", print::print(&campaign.program(seed)).glsl);
        }
        return ExitCode::SUCCESS;
    }
    if campaign.run() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
