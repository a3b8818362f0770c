//! A compiled shader, and the sharing of a dispatch among threads.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use corosensei::stack::DefaultStack;
use softtensor_spirv::{Module, unsupported};
use softtensor_tensor::{DefaultFloatMode, Pool};

use crate::interface::Interface;
use crate::ir::{Function, launch};
use crate::passes::{self, Packing};
use crate::profile::Profile;
use crate::variant::{Traits, Variant};
use crate::{Error, Fault, Options, Resource, Resources, Specialization, front};

/// Work that is expected to take fewer nanoseconds than this stays on the calling thread.
const MIN_TASK_NANOS: u64 = 10_000;
/// Several tasks for each thread even out uneven workgroups and uneven threads.
const TASKS_PER_THREAD: u64 = 16;

/// Lowering recurses once for each level of nesting, which the application's stack may have no room for.
const LOWERING_STACK_BYTES: usize = 32 << 20;

/// The most profiles whose code a program keeps.
const MAX_PROFILES: usize = 64;

/// The code for one invocation, and the variants that dispatches have needed so far.
struct Lowered {
    invocation: Function,
    interface: Interface,
    traits: Traits,
    /// By [`Packing`].
    variants: [OnceLock<Variant>; 4],
}

impl Lowered {
    fn new(source: &Source, profile: &Profile, options: &Options) -> Result<Self, Error> {
        let _mode = DefaultFloatMode::enter();
        let stack = DefaultStack::new(LOWERING_STACK_BYTES)
            .map_err(|error| unsupported!("no memory for the compiler's stack: {error}"))?;
        let (invocation, mut interface) = corosensei::on_stack(stack, || {
            let module = Module::parse(&source.words, &source.specialization)?;
            front::lower(&module, source.words.len(), &source.entry_point, profile, options)
        })?;
        let invocation = passes::tabulate(passes::prune(invocation), &mut interface.tables);
        Ok(Self { traits: Traits::of(&invocation), invocation, interface, variants: Default::default() })
    }

    fn variant(&self, count: [u32; 3], options: &Options) -> &Variant {
        let packing = self.traits.packing(&self.interface, count, options);
        self.variants[packing as usize]
            .get_or_init(|| Variant::new(&self.invocation, &self.interface, self.traits, packing, options))
    }
}

struct Source {
    words: Box<[u32]>,
    entry_point: String,
    specialization: Specialization,
}

/// A compiled entry point. It does not depend on any pipeline layout.
pub struct Program {
    source: Source,
    options: Options,
    usual: Lowered,
    /// The same for the descriptors of recent dispatches, oldest first.
    specialized: Mutex<Vec<(Profile, Arc<Lowered>)>>,
    /// How long a workgroup is expected to take, in picoseconds.
    group_time: AtomicU64,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("entry_point", &self.source.entry_point).finish_non_exhaustive()
    }
}

impl Program {
    /// Compiles the compute entry point `entry_point` of a module.
    pub fn compile(
        words: &[u32],
        entry_point: &str,
        specialization: &Specialization,
        options: &Options,
    ) -> Result<Self, Error> {
        let source = Source {
            words: words.into(),
            entry_point: entry_point.into(),
            specialization: specialization.clone(),
        };
        let usual = Lowered::new(&source, &Profile::default(), options)?;
        // A first guess: 50 ps for each instruction of each invocation, and loops that go round 100 times.
        let steps = usual.invocation.body.len() as u64
            * u64::from(usual.interface.workgroup_size.iter().product::<u32>());
        let group_time = AtomicU64::new(steps * if usual.traits.has_loops { 5000 } else { 50 });
        Ok(Self { source, options: *options, usual, specialized: Mutex::default(), group_time })
    }

    /// The descriptors that the entry point uses.
    pub fn resources(&self) -> &[Resource] {
        &self.usual.interface.resources
    }

    /// The size of a workgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.usual.interface.workgroup_size
    }

    /// The code for these descriptors, unless the usual code is the one to use.
    fn specialize(&self, resources: &dyn Resources) -> Result<Option<Arc<Lowered>>, Fault> {
        let profile = Profile::of(&self.usual.interface, resources);
        if profile == Profile::default() {
            return Ok(None);
        }
        let mut specialized = self.specialized.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, lowered)) = specialized.iter().find(|known| known.0 == profile) {
            return Ok(Some(lowered.clone()));
        }
        let lowered = match Lowered::new(&self.source, &profile, &self.options) {
            Ok(lowered) => Arc::new(lowered),
            // Inline code can take a very large shader past the limits.
            Err(_) => {
                return if profile.has_huge_tensors || profile.has_huge_buffers {
                    Err(Fault::OutOfMemory)
                } else {
                    Ok(None)
                };
            }
        };
        if specialized.len() == MAX_PROFILES {
            specialized.remove(0);
        }
        specialized.push((profile, lowered.clone()));
        Ok(Some(lowered))
    }

    /// Runs `count` workgroups along each axis, numbered from `base`. Counts above [`MAX_WORKGROUP_COUNT`]
    /// are cut to it.
    ///
    /// [`MAX_WORKGROUP_COUNT`]: crate::MAX_WORKGROUP_COUNT
    pub fn dispatch(
        &self,
        pool: &Pool,
        base: [u32; 3],
        count: [u32; 3],
        resources: &dyn Resources,
    ) -> Result<(), Fault> {
        let count = [0, 1, 2].map(|axis| count[axis].min(crate::MAX_WORKGROUP_COUNT[axis]));
        let groups = count.iter().map(|&extent| u64::from(extent)).product::<u64>();
        if groups == 0 {
            return Ok(());
        }
        let _mode = DefaultFloatMode::enter();
        let specialized = self.specialize(resources)?;
        let lowered = specialized.as_deref().unwrap_or(&self.usual);
        let variant = lowered.variant(count, &self.options);
        let (columns, rows) = match variant.shape.packing {
            Packing::Flat => (groups as u32, 1),
            _ => (count[0], count[1] * count[2]),
        };
        let run = |tile: Tile| {
            let mut parts = count.into_iter().chain(base).chain(tile.rows).chain(tile.columns);
            let numbers = [(); launch::LENGTH].map(|()| parts.next().unwrap_or(0));
            variant.run(&lowered.interface, resources, numbers)
        };
        let step = variant.shape.groups_per_wave();
        if pool.threads() == 1 || (rows == 1 && columns <= step) {
            return run(Tile { rows: [0, rows], columns: [0, columns] });
        }
        let expected = groups.saturating_mul(self.group_time.load(Relaxed)) / 1000;
        let tiling = Tiling::new(
            columns,
            rows,
            step,
            (expected / MIN_TASK_NANOS).min(pool.threads() as u64 * TASKS_PER_THREAD),
        );
        let (fault, busy) = (OnceLock::new(), AtomicU64::new(0));
        pool.for_each(tiling.tasks(), |task, _| {
            let start = Instant::now();
            if fault.get().is_none()
                && let Err(new) = run(tiling.tile(task))
            {
                _ = fault.set(new);
            }
            busy.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        });
        self.group_time.store(busy.into_inner().saturating_mul(1000) / groups, Relaxed);
        fault.into_inner().map_or(Ok(()), Err)
    }
}

/// The workgroups of one task: half-open ranges. A row is a value of y and z.
struct Tile {
    rows: [u32; 2],
    columns: [u32; 2],
}

/// A dispatch cut into runs of consecutive workgroups. Tasks start in order, so a workgroup that waits
/// for an earlier one never waits for a task that has not started.
struct Tiling {
    columns: u32,
    rows: u32,
    width: u32,
    height: u32,
}

impl Tiling {
    /// About `wanted` tasks, whose widths are multiples of `step`.
    fn new(columns: u32, rows: u32, step: u32, wanted: u64) -> Self {
        let wanted = wanted.clamp(1, u32::MAX.into()) as u32;
        let width = columns.div_ceil(wanted.div_ceil(rows)).next_multiple_of(step);
        Self { columns, rows, width, height: rows.div_ceil(wanted) }
    }

    fn tasks(&self) -> usize {
        self.columns.div_ceil(self.width) as usize * self.rows.div_ceil(self.height) as usize
    }

    fn tile(&self, task: usize) -> Tile {
        let across = self.columns.div_ceil(self.width) as usize;
        let range = |index: usize, size: u32, end: u32| {
            [index as u32 * size, (index as u32 * size).saturating_add(size).min(end)]
        };
        Tile {
            rows: range(task / across, self.height, self.rows),
            columns: range(task % across, self.width, self.columns),
        }
    }
}
