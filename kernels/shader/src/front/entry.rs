//! The entry point and its execution modes.

use softtensor_spirv::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel};
use softtensor_spirv::{Id, Module, Result, invalid, unsupported};

use super::Lowering;
use super::cells::Cells;
use super::types::Types;
use super::variables::{Plan, Variables};
use crate::interface::Interface;
use crate::ir::{Builder, Function};
use crate::profile::Profile;
use crate::{MAX_WORKGROUP_INVOCATIONS, Options};

/// Lowering may take this many steps, plus [`WORK_PER_WORD`] for each word of the module.
const BASE_WORK: u64 = 2 << 20;
const WORK_PER_WORD: u64 = 16;

/// Lowers the compute entry point `name` of a module of `words` words.
pub fn lower(
    module: &Module,
    words: usize,
    name: &str,
    profile: &Profile,
    options: &Options,
) -> Result<(Function, Interface)> {
    let entry_point = (module.entry_points.iter())
        .find(|entry_point| entry_point.model == ExecutionModel::GLCompute && entry_point.name == name)
        .ok_or_else(|| invalid!("the module has no compute entry point named {name:?}"))?;
    let workgroup_size = workgroup_size(module, entry_point.function)?;
    let types = Types::new(module)?;
    let (mut plan, mut work) = (Plan::default(), 0);
    // Each attempt shows where variables have to live, and the second almost always confirms it.
    loop {
        let b = Builder::new();
        let mut lowering = Lowering {
            module,
            types: &types,
            b: &b,
            interface: Interface {
                workgroup_size,
                has_huge_buffers: profile.has_huge_buffers,
                ..Interface::default()
            },
            profile,
            options,
            objects: Default::default(),
            functions: Default::default(),
            frames: Vec::new(),
            cells: Cells::new(&b),
            variables: Variables::new(plan),
            resource_positions: Default::default(),
            descriptor_positions: Default::default(),
            handles: Default::default(),
            exact_products: Default::default(),
            rolled_loops: Default::default(),

            epoch: 0,
            nesting: 0,
            work,
            work_limit: BASE_WORK + WORK_PER_WORD * words as u64,
        };
        lowering.initialize_globals()?;
        lowering.call(entry_point.function, &[])?;
        if b.is_mistyped() {
            return Err(invalid!("a branch or a phi has an operand of the wrong type"));
        }
        let Lowering { variables, interface, work: spent, .. } = lowering;
        match variables.revised_plan() {
            Some(revised) => (plan, work) = (revised, spent),
            None => {
                let tables = b.take_tables();
                return Ok((b.finish(), Interface { tables, ..interface }));
            }
        }
    }
}

fn workgroup_size(module: &Module, function: Id) -> Result<[u32; 3]> {
    let mut size = Vec::new();
    for mode in module.execution_modes.iter().filter(|mode| mode.optional(0) == Some(function)) {
        match mode.enumerant(1, ExecutionMode::from_u32)? {
            ExecutionMode::LocalSize => size = mode.rest(2).iter().map(|&extent| extent.into()).collect(),
            ExecutionMode::LocalSizeId => {
                size = mode.rest(2).iter().map(|&id| module.integer(id)).collect::<Result<_>>()?;
            }
            mode @ (ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ) => {
                return Err(unsupported!("the execution mode {mode:?}"));
            }
            _ => {}
        }
    }
    let is_size = |id| module.decoration_word(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    if let Some(id) = module.ids().find(|&id| module.is_constant(id) && is_size(id)) {
        size = module.scalars(id, 3)?;
    }
    match size[..] {
        [x @ (1..), y @ (1..), z @ (1..)]
            if x.saturating_mul(y).saturating_mul(z) <= MAX_WORKGROUP_INVOCATIONS.into() =>
        {
            Ok([x as u32, y as u32, z as u32])
        }
        _ => Err(invalid!(
            "the workgroup size {size:?} does not give 1 to {MAX_WORKGROUP_INVOCATIONS} invocations"
        )),
    }
}
