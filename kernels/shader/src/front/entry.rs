//! The entry point and its execution modes.

use std::collections::BTreeMap;

use corosensei::stack::DefaultStack;
use softtensor_spirv::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel};
use softtensor_spirv::{Id, Module, Result, Specialization, invalid, unsupported};

use super::cells::Cells;
use super::control::Walker;
use super::fast_math::FastMathDefaults;
use super::lines::Lines;
use super::outputs::Outputs;
use super::types::Types;
use super::variables::{Plan, Variables};
use super::{Lowering, inputs};
use crate::ir::{Builder, Function, Interface, Number};
use crate::options::{Observed, Options};

/// The most invocations in a workgroup, and along each of its axes.
pub const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
/// Lowering may take this many steps, plus [`WORK_PER_WORD`] for each word of the module.
const BASE_WORK: u64 = 2 << 20;
const WORK_PER_WORD: u64 = 16;
/// Lowering recurses once for each level of nesting, which the application's stack may have no room for.
const STACK_BYTES: usize = 32 << 20;

/// An entry point of a SPIR-V module.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Source<'a> {
    pub words: &'a [u32],
    pub entry_point: &'a str,
    pub specialization: &'a Specialization,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Compute,
    Vertex,
    Fragment,
}

/// What an entry point declares about how it runs.
#[derive(Clone, Debug, Default)]
pub struct Modes {
    pub stage: Stage,
    pub local_size: [u32; 3],
    /// Whether a compute shader takes derivatives across 2 by 2 invocations, rather than across four in a row.
    pub has_quads: bool,
    /// Whether a fragment shader wants depth and stencil tested before it runs.
    pub tests_early: bool,
    /// Whether its inputs ask for it to run for each sample.
    pub shades_samples: bool,
    /// The kind of number that a fragment shader writes to each location.
    pub outputs: BTreeMap<u8, Number>,
    pub fast_math_defaults: FastMathDefaults,
    pub source_file: Option<String>,
}

/// An entry point in the IR.
#[derive(Default)]
pub struct Shader {
    /// The code of one invocation.
    pub function: Function,
    pub interface: Interface,
    pub modes: Modes,
}

/// Lowers an entry point.
pub fn lower(source: Source, stage: Stage, options: &Options) -> Result<Shader> {
    let stack = DefaultStack::new(STACK_BYTES)
        .map_err(|error| unsupported!("no memory for the compiler's stack: {error}"))?;
    corosensei::on_stack(stack, || lower_here(source, stage, options))
}

fn lower_here(source: Source, stage: Stage, options: &Options) -> Result<Shader> {
    let module =
        &Module::parse_for_subgroups(source.words, source.specialization, Some(options.subgroup_size))?;
    let name = source.entry_point;
    let model = match stage {
        Stage::Compute => ExecutionModel::GLCompute,
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Fragment => ExecutionModel::Fragment,
    };
    let entry_point = (module.entry_points.iter())
        .find(|entry_point| entry_point.model == model && entry_point.name == name)
        .ok_or_else(|| {
            invalid!("the module has no {} entry point named {name:?}", format!("{stage:?}").to_lowercase())
        })?;
    let mut modes = modes(module, entry_point.function, stage)?;
    let types = Types::new(module)?;
    let lines = Lines::new(module, source.words);
    modes.source_file = options.observed.name.then(|| lines.source_file()).flatten();
    let mut plan = Plan::default();
    let mut work = 0;
    // Each attempt shows where variables have to live, and the second almost always confirms it.
    loop {
        let b = Builder::new();
        let mut cx = Lowering {
            module,
            types: &types,
            modes: &modes,
            b: &b,
            observed: Observed {
                order: options.observed.order && stage == Stage::Compute,
                ..options.observed
            },
            lines: &lines,
            current: None,
            following: &[],
            written_flags: Default::default(),
            subgroup_size: options.subgroup_size,
            has_byte_dot: options.isa.has_vnni(),
            interface: Interface::default(),
            objects: Default::default(),
            cells: Cells::new(&b),
            variables: Variables::new(plan),
            resource_positions: Default::default(),
            descriptor_positions: Default::default(),
            handles: Default::default(),
            exact_products: Default::default(),
            half_products: Default::default(),
            inputs: Vec::new(),
            is_alive: None,
            epoch: 0,
            private_writes: 0,
            products: Default::default(),
            deferred_size: 0,
            work,
            work_limit: BASE_WORK + WORK_PER_WORD * source.words.len() as u64,
        };
        cx.initialize_globals()?;
        let shades_samples = inputs::declare(&mut cx, &entry_point.interface)?;
        let outputs = Outputs::declare(&mut cx, &entry_point.interface)?;
        let walked = Walker::new(&mut cx, entry_point.function).call(entry_point.function, &[]);
        walked
            .map_err(|error| cx.current.into_iter().fold(error, |error, inst| lines.locate(error, inst)))?;
        outputs.export(&mut cx)?;
        if b.is_mistyped() {
            return Err(invalid!("a branch or a phi has an operand of the wrong type"));
        }
        work = cx.work;
        let interface = cx.interface;
        match cx.variables.revised_plan() {
            Some(revised) => plan = revised,
            None => {
                modes.shades_samples = shades_samples;
                modes.outputs = outputs.numbers();
                return Ok(Shader { function: b.finish(), interface, modes });
            }
        }
    }
}

fn modes(module: &Module, function: Id, stage: Stage) -> Result<Modes> {
    let mut modes = Modes { stage, ..Modes::default() };
    let mut size = Vec::new();
    for mode in module.execution_modes.iter().filter(|mode| mode.optional(0) == Some(function)) {
        match mode.enumerant(1, ExecutionMode::from_u32)? {
            ExecutionMode::LocalSize => size = mode.rest(2).iter().map(|&extent| extent.into()).collect(),
            ExecutionMode::LocalSizeId => {
                size = mode.rest(2).iter().map(|&id| module.integer(id)).collect::<Result<_>>()?;
            }
            ExecutionMode::EarlyFragmentTests => modes.tests_early = true,
            ExecutionMode::DerivativeGroupQuadsKHR => modes.has_quads = true,
            ExecutionMode::FPFastMathDefault => {
                modes.fast_math_defaults.push((mode.word(2)?, module.integer(mode.word(3)?)? as u32));
            }
            mode @ (ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ) => {
                return Err(unsupported!("the execution mode {mode:?}"));
            }
            _ => {}
        }
    }
    if stage != Stage::Compute {
        return Ok(modes);
    }
    let is_size = |id| module.decoration_word(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    if let Some(id) = module.ids().find(|&id| module.is_constant(id) && is_size(id)) {
        size = module.scalars(id, 3)?;
    }
    match size[..] {
        [x @ (1..), y @ (1..), z @ (1..)]
            if x.saturating_mul(y).saturating_mul(z) <= MAX_WORKGROUP_INVOCATIONS.into() =>
        {
            if modes.has_quads && (x % 2 != 0 || y % 2 != 0) {
                return Err(invalid!("the workgroup size {size:?} does not divide into quads"));
            }
            Ok(Modes { local_size: [x as u32, y as u32, z as u32], ..modes })
        }
        _ => Err(invalid!(
            "the workgroup size {size:?} does not give 1 to {MAX_WORKGROUP_INVOCATIONS} invocations"
        )),
    }
}
