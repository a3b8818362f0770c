//! One program's way through the evaluator, the compilers and the executors.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use softtensor_conformance::Instance;

use crate::compile::Compiler;
use crate::evaluate::evaluate;
use crate::executor::Executor;
use crate::print::{literal, print};
use crate::run::{Memories, run};
use crate::tree::{Program, View, ViewKind};
use crate::types::Kind;

/// One run of a program.
#[derive(Clone, Copy, PartialEq)]
pub struct Variant {
    pub executor: Executor,
    /// What spirv-opt does to the module first.
    pub flags: &'static str,
}

const PLAIN: &str = "";
const OPTIMIZED: &str = "-O";
/// `-O` also inlines and merges returns. This leaves phis among calls and early returns, as other compilers
/// do.
const SSA: &str = "--scalar-replacement --convert-local-access-chains --ssa-rewrite --merge-blocks";

impl Variant {
    pub fn all(executors: &[Executor]) -> Vec<Self> {
        let on_each = |flags| executors.iter().map(move |&executor| Self { executor, flags });
        on_each(PLAIN).chain(on_each(OPTIMIZED)).chain(on_each(SSA).take(1)).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// Evaluating and compiling. A failure here is the generator's.
    Prepare,
    /// A failure here is the optimiser's.
    Optimize,
    Run(Variant),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Prepare => write!(f, "the generator"),
            Self::Optimize => write!(f, "spirv-opt"),
            Self::Run(Variant { executor, flags: PLAIN }) => write!(f, "{executor}, plain"),
            Self::Run(Variant { executor, flags }) => write!(f, "{executor}, after spirv-opt {flags}"),
        }
    }
}

/// The first line says what kind of failure it is, and the others give details.
pub type Failure = String;

pub struct Checker<'a> {
    compiler: &'a Compiler,
    subgroup_size: u32,
    instances: HashMap<(Executor, u32), Arc<Instance>>,
}

impl<'a> Checker<'a> {
    pub fn new(compiler: &'a Compiler, subgroup_size: u32) -> Self {
        Self { compiler, subgroup_size, instances: HashMap::new() }
    }

    /// Stops at the first failure, which belongs to the last step that `announce` was given.
    pub fn check(
        &mut self,
        seed: u64,
        program: &Program,
        variants: &[Variant],
        mut announce: impl FnMut(Step),
    ) -> Result<(), Failure> {
        announce(Step::Prepare);
        let expected = (!program.is_wild).then(|| evaluate(program, self.subgroup_size)).transpose();
        let expected = expected.map_err(|what| format!("undefined behaviour: {what}"))?;
        let text = print(program);
        let plain = self.compiler.compile(&text.glsl).map_err(|log| format!("invalid GLSL\n{log}"))?;
        let mut modules = HashMap::from([(PLAIN, plain.clone())]);
        for &variant in variants {
            if !modules.contains_key(variant.flags) {
                announce(Step::Optimize);
                modules.insert(
                    variant.flags,
                    self.compiler.spirv_opt(&plain, variant.flags).ok_or("it gave up")?,
                );
            }
            let spirv = &modules[variant.flags];
            announce(Step::Run(variant));
            let threads = if seed % 4 == 3 { 5 } else { 1 };
            let is_at_end = !seed.is_multiple_of(3);
            let instance = self.instances.entry((variant.executor, threads));
            let instance = instance.or_insert_with(|| variant.executor.instance(threads).unwrap());
            let outcome = run(instance, program, &text.views, spirv, is_at_end)
                .map_err(|error| format!("an error\n{error}"))
                .and_then(|memories| compare(program, &text.views, expected.as_deref(), &memories));
            if outcome.is_err() && !self.compiler.is_valid(spirv) {
                announce(if self.compiler.is_valid(&plain) { Step::Optimize } else { Step::Prepare });
                return Err("invalid SPIR-V".into());
            }
            outcome?;
        }
        Ok(())
    }
}

/// The offset of each element of a view.
fn offsets(view: &View) -> Vec<usize> {
    view.shape.iter().zip(&view.strides).fold(vec![view.offset as usize], |starts, (&extent, &stride)| {
        starts
            .iter()
            .flat_map(|start| (0..extent).map(move |index| start + (index * stride) as usize))
            .collect()
    })
}

fn compare(
    program: &Program,
    views: &[usize],
    expected: Option<&[Vec<u8>]>,
    got: &Memories,
) -> Result<(), Failure> {
    let is_address = |&view: &usize| matches!(program.views[view].kind, ViewKind::Address { .. });
    if program.is_wild && views.iter().any(is_address) {
        // A wild address may name any byte of any allocation.
        return Ok(());
    }
    if got.has_dead_canary {
        return Err("a write outside the resources".into());
    }
    for (number, (region, got)) in program.regions.iter().zip(&got.regions).enumerate() {
        let Some(got) = got else { continue };
        let views =
            Vec::from_iter(views.iter().copied().filter(|&view| program.views[view].region == number));
        let mut wanted = expected.map_or(&region.initial[..], |expected| &expected[number]).to_vec();
        if program.is_wild && region.is_written {
            for view in views.iter().map(|&view| &program.views[view]) {
                for range in
                    offsets(view).into_iter().map(|start| start..start + view.element.bytes() as usize)
                {
                    wanted[range.clone()].copy_from_slice(&got[range]);
                }
            }
        }
        if *got != wanted {
            let kind = if program.is_wild { "a write outside the resources" } else { "a wrong result" };
            return Err(format!("{kind}\n{}", differences(program, &views, &wanted, got)));
        }
    }
    Ok(())
}

/// The first elements that differ, as the first view that shows a difference sees them.
fn differences(program: &Program, views: &[usize], expected: &[u8], got: &[u8]) -> String {
    for &number in views {
        let view = &program.views[number];
        let show = |bytes: &[u8], start: usize| {
            let components =
                bytes[start..][..view.element.bytes() as usize].chunks(view.element.bits as usize / 8);
            let bits =
                components.map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            literal(&view.element.with_kind(Kind::Unsigned).into(), &Vec::from_iter(bits))
        };
        let difference = |(index, start)| {
            let [expected, got] = [expected, got].map(|bytes| show(bytes, start));
            (expected != got).then(|| format!("r{number}, element {index}: expected {expected}, got {got}"))
        };
        let lines = Vec::from_iter(offsets(view).into_iter().enumerate().filter_map(difference));
        if !lines.is_empty() {
            let shown = lines[..lines.len().min(8)].join("\n");
            return format!("{shown}\n{} of {} elements differ", lines.len(), view.elements());
        }
    }
    format!("memory {} changed outside its views", program.views[views[0]].region)
}
