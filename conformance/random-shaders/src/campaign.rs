//! A run over many seeds, which reports each failure and goes on.

use std::ops::Range;
use std::time::Duration;

use clap::ValueEnum;

use crate::check::{Checker, Failure, Step, Variant};
use crate::compile::Compiler;
use crate::generate::generate;
use crate::isolate::isolate;
use crate::tree::Program;
use crate::{Arguments, print, reduce};

/// The programs that one child process runs, unless one of them fails.
const BATCH: u64 = 500;

struct Finding {
    seed: u64,
    step: Step,
    failure: Failure,
}

pub struct Campaign {
    pub arguments: Arguments,
    pub compiler: Compiler,
    pub subgroup_size: u32,
    pub variants: Vec<Variant>,
}

impl Campaign {
    pub fn program(&self, seed: u64) -> Program {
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
    pub fn run(&self) -> u64 {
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
        println!("{count} programs, {failed} failed; spirv-opt failed on {not_optimized}");
        failed
    }
}
