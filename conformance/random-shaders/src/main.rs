//! Runs generated GLSL programs on whatever driver the loader finds. See docs/testing.md.

mod check;
mod compile;
mod evaluate;
mod executor;
mod generate;
mod isolate;
mod pages;
mod print;
mod reduce;
mod run;
mod tree;
mod types;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, ValueEnum};

use crate::check::{Checker, Failure, Step, Variant};
use crate::compile::Compiler;
use crate::executor::Executor;
use crate::generate::{Feature, generate};
use crate::isolate::isolate;
use crate::tree::Program;

/// The programs that one child process runs, unless one of them fails.
const BATCH: u64 = 500;

/// Runs generated GLSL programs, plain and after spirv-opt, and compares them with an evaluation on the host
#[derive(Parser)]
struct Arguments {
    /// One seed, or a range such as 0..1000
    #[arg(value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// Use undefined values and wild indices, and check only that the driver survives and keeps to the resources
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

struct Finding {
    seed: u64,
    step: Step,
    failure: Failure,
}

struct Campaign {
    arguments: Arguments,
    compiler: Compiler,
    subgroup_size: u32,
    variants: Vec<Variant>,
}

impl Campaign {
    fn program(&self, seed: u64) -> Program {
        generate(seed, self.arguments.wild, &self.arguments.without, self.subgroup_size)
    }

    /// Checks programs in a child process, up to the first that fails.
    fn first_finding(
        &self,
        seeds: Range<u64>,
        variants: &[Variant],
        program: impl Fn(u64) -> Program,
    ) -> Option<Finding> {
        let steps = Vec::from_iter(
            [Step::Prepare, Step::Optimize].into_iter().chain(variants.iter().copied().map(Step::Run)),
        );
        // A note holds a seed, the number of a step and perhaps a failure.
        let (note, death) = isolate(|progress| {
            let mut checker = Checker::new(&self.compiler, self.subgroup_size);
            for seed in seeds {
                let mut number = 0;
                progress.note(&format!("{seed} {number} "));
                let outcome = checker.check(seed, &program(seed), variants, |step| {
                    number = steps.iter().position(|&other| other == step).unwrap();
                    progress.note(&format!("{seed} {number} "));
                });
                if let Err(failure) = outcome {
                    return progress.note(&format!("{seed} {number} {failure}"));
                }
            }
        });
        let [seed, step, failure] = Vec::from_iter(note.splitn(3, ' '))[..] else {
            panic!("a child left {note:?}")
        };
        let failure = if failure.is_empty() { death? } else { failure.to_owned() };
        Some(Finding { seed: seed.parse().unwrap(), step: steps[step.parse::<usize>().unwrap()], failure })
    }

    fn rerun_command(&self, seed: u64) -> String {
        let Arguments { wild, on, without, .. } = &self.arguments;
        let mut words = vec![format!("scripts/with-tools target/release/random-shaders {seed}")];
        words.extend(wild.then(|| "--wild".to_owned()));
        words.extend(on.iter().map(|executor| format!("--on {executor}")));
        words.extend(
            without
                .iter()
                .map(|feature| format!("--without {}", feature.to_possible_value().unwrap().get_name())),
        );
        words.join(" ")
    }

    /// A reduced program, under a comment that says how it fails in each variant.
    fn report(&self, finding: &Finding) -> String {
        let Finding { seed, step, failure } = finding;
        let check = |program: &Program, variant: Variant| {
            self.first_finding(*seed..seed + 1, &[variant], |_| program.clone())
        };
        let mut program = self.program(*seed);
        let mut lines = vec![self.rerun_command(*seed)];
        if let Step::Run(variant) = *step {
            let is_alike = |other: Finding| {
                other.step == *step && other.failure.lines().next() == failure.lines().next()
            };
            let time = Duration::from_secs(self.arguments.reduce);
            program =
                reduce::reduce(program, time, |candidate| check(candidate, variant).is_some_and(is_alike));
            for &variant in &self.variants {
                let outcome = check(&program, variant).map_or("passes".to_owned(), |finding| finding.failure);
                let shown = if Step::Run(variant) == *step { usize::MAX } else { 1 };
                lines.push(format!(
                    "{}: {}",
                    Step::Run(variant),
                    Vec::from_iter(outcome.lines().take(shown)).join("\n    ")
                ));
            }
        } else {
            lines.push(failure.clone());
        }
        lines.push(format!("workgroups: {:?}", program.workgroups));
        format!("{}/*\n{}\n*/\n", print::print(&program).glsl, lines.join("\n"))
    }

    /// Returns the number of programs that failed.
    fn run(&self) -> u64 {
        let Range { mut start, end } = self.arguments.seeds;
        let mut failed = 0;
        let mut not_optimized = 0;
        while start < end {
            let batch = start..end.min(start.saturating_add(BATCH));
            let Some(finding) = self.first_finding(batch.clone(), &self.variants, |seed| self.program(seed))
            else {
                start = batch.end;
                continue;
            };
            let Finding { seed, step, ref failure } = finding;
            start = seed + 1;
            println!("seed {seed}: {step}: {}", failure.lines().next().unwrap());
            if step == Step::Optimize {
                not_optimized += 1;
                continue;
            }
            failed += 1;
            let report = self.report(&finding);
            match &self.arguments.save {
                Some(folder) => {
                    let mode = if self.arguments.wild { "wild-" } else { "" };
                    std::fs::create_dir_all(folder).unwrap();
                    std::fs::write(folder.join(format!("{mode}{seed}.comp")), report).unwrap();
                }
                None => println!("{report}"),
            }
        }
        let count = self.arguments.seeds.clone().count();
        println!(
            "{count} programs, {failed} failed; {not_optimized} ran only plain because spirv-opt failed on them"
        );
        failed
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // This process never loads the driver, so that it has no threads and can fork.
    let mut executors = arguments.on.clone();
    if executors.is_empty() {
        executors
            .extend(Executor::value_variants().iter().filter(|executor| executor.subgroup_size().is_some()));
    }
    let Some(subgroup_size) = executors.first().and_then(|executor| executor.subgroup_size()) else {
        eprintln!(
            "no Vulkan driver offers the executor; build it first, and run this under scripts/with-tools"
        );
        return ExitCode::FAILURE;
    };
    eprintln!("executors: {}", Vec::from_iter(executors.iter().map(Executor::to_string)).join(", "));
    let variants = |is_optimized| executors.iter().map(move |&executor| Variant { executor, is_optimized });
    let variants = variants(false).chain(variants(true)).collect();
    let campaign = Campaign { arguments, compiler: Compiler::new(), subgroup_size, variants };
    if campaign.arguments.print {
        campaign
            .arguments
            .seeds
            .clone()
            .for_each(|seed| println!("{}", print::print(&campaign.program(seed)).glsl));
        return ExitCode::SUCCESS;
    }
    if campaign.run() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
