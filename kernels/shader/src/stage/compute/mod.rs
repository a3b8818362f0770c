//! Compute shaders: workgroups are packed into waves, and a dispatch is shared among threads.

mod compaction;
mod layout;
mod packing;
mod properties;
mod repeats;
#[cfg(test)]
mod tests;
mod tiling;
mod variant;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;
use std::{fmt, iter};

use softtensor_tensor::{DefaultFloatMode, Pool};

use self::layout::Grid;
use self::packing::Packing;
use self::tiling::{Tile, Tiling};
use self::variant::{Specialized, Variant};
use super::cache::Cache;
use super::routines::Routines;
use super::state::descriptor_state;
use crate::front::{Error, Shader, Source, Stage};
use crate::ir::{Node, Resource};
use crate::options::Options;
use crate::passes::DescriptorState;
use crate::runtime::{Bindings, Fault, Resources};

/// The most workgroups along each axis of a dispatch.
pub const MAX_WORKGROUP_COUNT: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// Work that is expected to take fewer nanoseconds than this stays on the calling thread.
const MIN_TASK_NANOS: u64 = 10_000;
/// Several tasks for each thread even out uneven workgroups and uneven threads.
const TASKS_PER_THREAD: u64 = 16;

/// A compiled entry point. It does not depend on any pipeline layout.
pub struct Program {
    shader: Shader,
    options: Options,
    specialized: Cache<DescriptorState, Specialized>,
    routines: Routines,
    /// How long a workgroup is expected to take, in picoseconds.
    group_time: AtomicU64,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("modes", &self.shader.modes).finish_non_exhaustive()
    }
}

impl Program {
    /// Compiles a compute entry point.
    pub fn compile(source: Source, options: &Options) -> Result<Self, Error> {
        let shader = super::lower(source, Stage::Compute, options)?;
        // A first guess: 50 ps for each instruction of each invocation, and loops that go round 100 times.
        let invocations: u32 = shader.modes.local_size.iter().product();
        let body = &shader.function.body;
        let picoseconds = if body.contains(&Node::Loop) { 5000 } else { 50 };
        let group_time = AtomicU64::new(body.len() as u64 * u64::from(invocations) * picoseconds);
        Ok(Self {
            shader,
            options: options.clone(),
            specialized: Cache::default(),
            routines: Routines::new(options),
            group_time,
        })
    }

    /// The descriptors that the entry point uses.
    pub fn resources(&self) -> &[Resource] {
        &self.shader.interface.resources
    }

    /// The name of the source file, if the module has it and the options asked for it.
    pub fn source_file(&self) -> Option<&str> {
        self.shader.modes.source_file.as_deref()
    }

    /// The size of a workgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.shader.modes.local_size
    }

    /// Runs `count` workgroups along each axis, numbered from `base`. Counts above [`MAX_WORKGROUP_COUNT`]
    /// are cut to it.
    pub fn dispatch(
        &self,
        pool: &Pool,
        base: [u32; 3],
        count: [u32; 3],
        resources: &dyn Resources,
    ) -> Result<(), Fault> {
        let count = [0, 1, 2].map(|axis| count[axis].min(MAX_WORKGROUP_COUNT[axis]));
        if count.contains(&0) {
            return Ok(());
        }
        let _mode = DefaultFloatMode::enter();
        let bindings = Bindings::new(&self.shader.interface, resources);
        let specialize = |state: &DescriptorState| Specialized::new(&self.shader, state, &self.options);
        let specialized = self.specialized.get(descriptor_state(&bindings), specialize);
        let grid = Grid { base, count };
        specialized.with_code(&self.shader, grid, &bindings, &self.options, |variant| {
            self.share(pool, variant, count, |tiles| variant.run(&bindings, &self.routines, grid, tiles))
        })
    }

    /// Has the pool's threads `run` all the workgroups, in tasks that are long enough to be worth handing over.
    fn share(
        &self,
        pool: &Pool,
        variant: &Variant,
        count: [u32; 3],
        run: impl Fn(&mut dyn Iterator<Item = Tile>) -> Result<(), Fault> + Sync,
    ) -> Result<(), Fault> {
        let groups: u64 = count.into_iter().map(u64::from).product();
        let (columns, rows) = match variant.shape.packing {
            Packing::Flat => (groups as u32, 1),
            _ => (count[0], count[1] * count[2]),
        };
        let step = variant.shape.groups_per_wave();
        if pool.threads() == 1 || self.options.observed.order || (rows == 1 && columns <= step) {
            return run(&mut iter::once(Tile { rows: [0, rows], columns: [0, columns] }));
        }
        let expected_nanos = groups.saturating_mul(self.group_time.load(Relaxed)) / 1000;
        let tasks = (expected_nanos / MIN_TASK_NANOS).min(pool.threads() as u64 * TASKS_PER_THREAD);
        let tiling = Tiling::new(columns, rows, step, tasks);
        let fault = OnceLock::new();
        let busy_nanos = AtomicU64::new(0);
        // Tasks start in order, so a workgroup can wait for an earlier one.
        let next_task = AtomicUsize::new(0);
        pool.for_each(tiling.tasks().min(pool.threads()), |_, _| {
            let start = Instant::now();
            let tasks = iter::repeat_with(|| next_task.fetch_add(1, Relaxed));
            let tasks = tasks.take_while(|&task| task < tiling.tasks() && fault.get().is_none());
            let mut tiles = tasks.map(|task| tiling.tile(task)).peekable();
            if tiles.peek().is_some()
                && let Err(new) = run(&mut tiles)
            {
                _ = fault.set(new);
            }
            busy_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        });
        self.group_time.store(busy_nanos.into_inner().saturating_mul(1000) / groups, Relaxed);
        fault.into_inner().map_or(Ok(()), Err)
    }
}
