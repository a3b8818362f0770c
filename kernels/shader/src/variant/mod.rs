//! A program's code for one way of packing workgroups into waves.

#[cfg(test)]
mod tests;

use parking_lot::Mutex;

use crate::exec::{Context, Interpreter, MAX_QUEUING_THREADS, Parts, Scratch};
use crate::interface::Interface;
use crate::ir::{Builtin, Function, Node, Op, Stability, launch};
use crate::native::Native;
use crate::passes::{self, Packing, Shape};
use crate::{Fault, Options, Resources, SUBGROUP_SIZE};

/// The lanes of an interpreted wave: enough to hide the cost of each step, few enough for the L1 cache.
const INTERPRETED_LANES: u32 = 256;
/// Workgroups are not packed beyond this much shared and private memory for a wave.
const MAX_PACKED_MEMORY: u32 = 256 << 10;
/// Larger scratch memory is freed after each task.
const MAX_KEPT_SCRATCH: usize = 16 << 20;

/// What a shader does that limits how its invocations can be laid out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub has_barriers: bool,
    pub has_loops: bool,
    uses_subgroups: bool,
    /// It may wait for another workgroup, which therefore must not be in the same wave.
    may_spin: bool,
    /// The number of vectors that suits a native wave.
    native_vectors: u32,
}

/// What a loop does, apart from its inner loops.
#[derive(Default)]
struct LoopProfile {
    phis: usize,
    arithmetic: usize,
    accesses: usize,
}

impl Traits {
    pub fn of(function: &Function) -> Self {
        let mut traits = Self::default();
        let uses = function.use_counts();
        let (mut open, mut closed) = (vec![LoopProfile::default()], Vec::new());
        let mut calls_host = false;
        for &node in &function.body {
            let value = match node {
                Node::Inst(value) => value,
                Node::Loop => {
                    open.push(LoopProfile::default());
                    continue;
                }
                Node::EndLoop => {
                    closed.extend(open.pop());
                    continue;
                }
                _ => continue,
            };
            let (op, is_in_loop) = (function[value].op, open.len() > 1);
            let profile = open.last_mut().expect("the function stays open");
            match op {
                Op::Phi => profile.phis += 1,
                Op::Alu(_) => profile.arithmetic += 1,
                Op::Load(..) | Op::Store(_) => profile.accesses += 1,
                Op::Atomic(..) | Op::Call { .. } => calls_host = true,
                Op::Barrier => traits.has_barriers = true,
                Op::Shuffle | Op::Ballot | Op::Builtin(Builtin::SubgroupId | Builtin::SubgroupLane) => {
                    traits.uses_subgroups = true
                }
                _ => {}
            }
            traits.may_spin |= is_in_loop
                && match op {
                    Op::Load(_, Stability::Volatile) | Op::Fence => true,
                    Op::Atomic(..) => uses[value.index()] > 0,
                    _ => false,
                };
        }
        traits.has_loops = !closed.is_empty();
        // More vectors hide the latency of long chains and share the cost of calls, but need more registers.
        let is_long_chain =
            |profile: &LoopProfile| profile.arithmetic >= 32 * (1 + profile.accesses) && profile.phis <= 8;
        traits.native_vectors = match () {
            () if closed.iter().any(|profile| profile.phis > 12) => 1,
            () if calls_host || closed.iter().any(is_long_chain) => 4,
            () => 2,
        };
        traits
    }

    /// The lanes of a native wave, if there is to be native code.
    fn native_lanes(self, options: &Options) -> Option<u32> {
        let lanes = Native::vector_lanes(options.isa).filter(|_| options.native)?;
        Some((lanes * self.native_vectors).max(SUBGROUP_SIZE))
    }

    /// The layout in waves of about `lanes` lanes, with workgroups side by side if `packing` says so and they fit.
    fn shape(self, interface: &Interface, lanes: u32, packing: Packing, is_native: bool) -> Shape {
        let Interface { workgroup_size, shared_bytes, private_bytes, .. } = *interface;
        let invocations: u32 = workgroup_size.iter().product();
        let group_lanes = invocations.next_multiple_of(if self.uses_subgroups { SUBGROUP_SIZE } else { 1 });
        let memory = shared_bytes + private_bytes * group_lanes;
        let groups = (lanes / group_lanes).min(MAX_PACKED_MEMORY / memory.max(1));
        let (packing, lanes) = match groups {
            2.. if !self.may_spin && packing != Packing::Single => (packing, groups * group_lanes),
            _ if self.has_barriers && !is_native => (Packing::Single, group_lanes),
            _ => (Packing::Single, group_lanes.div_ceil(group_lanes.div_ceil(lanes))),
        };
        let lanes = lanes.next_multiple_of(SUBGROUP_SIZE);
        let concurrent = self.has_barriers && group_lanes > lanes;
        Shape {
            workgroup_size,
            lanes,
            group_lanes,
            packing,
            concurrent,
            reads_ahead: is_native,
            shared_bytes,
            private_bytes,
        }
    }

    /// The packing for a dispatch of `count` workgroups.
    pub fn packing(self, interface: &Interface, count: [u32; 3], options: &Options) -> Packing {
        let shape = self.shape(
            interface,
            self.native_lanes(options).unwrap_or(INTERPRETED_LANES),
            Packing::Row,
            true,
        );
        let (columns, rows) = (u64::from(count[0]), u64::from(count[1]) * u64::from(count[2]));
        let padded = columns.next_multiple_of(shape.groups_per_wave().into());
        match shape.packing {
            // With one workgroup, much more is uniform.
            _ if (columns, rows) == (1, 1) => Packing::Single,
            Packing::Row if rows > 1 && padded * 3 > columns * 4 && columns * rows < 1 << 31 => Packing::Flat,
            packing => packing,
        }
    }
}

enum Executor {
    Interpreter(Interpreter),
    Native(Native),
}

pub struct Variant {
    pub shape: Shape,
    parts: Parts,
    executor: Executor,
    spare_scratch: Mutex<Vec<Scratch>>,
}

impl Variant {
    pub fn new(
        invocation: &Function,
        interface: &Interface,
        traits: Traits,
        packing: Packing,
        options: &Options,
    ) -> Self {
        let variant = |shape, executor| Self {
            shape,
            parts: Parts::new(interface, &shape),
            executor,
            spare_scratch: Mutex::default(),
        };
        if let Some(lanes) = traits.native_lanes(options) {
            let shape = traits.shape(interface, lanes, packing, true);
            let function = passes::vectorize(invocation, &shape);
            if let Some(native) = Native::new(&function, &shape, Parts::new(interface, &shape), options.isa) {
                return variant(shape, Executor::Native(native));
            }
        }
        let shape = traits.shape(interface, INTERPRETED_LANES, packing, false);
        variant(
            shape,
            Executor::Interpreter(Interpreter::new(
                &passes::vectorize(invocation, &shape),
                shape.lanes,
                options.isa,
            )),
        )
    }

    fn new_scratch(&self, interface: &Interface) -> Result<Scratch, Fault> {
        let (frame_bytes, (start, constants)) = match &self.executor {
            Executor::Interpreter(interpreter) => (interpreter.frame_bytes(), Default::default()),
            Executor::Native(native) => (native.frame_bytes(), native.constants()),
        };
        let mut scratch = Scratch::new(interface, self.parts, frame_bytes)?;
        let [.., frame] = scratch.spans();
        frame.clamped(start, constants.len()).copy_from(constants);
        Ok(scratch)
    }

    /// Runs the workgroups that `launch` describes on this thread, which is one of `threads`.
    pub fn run(
        &self,
        interface: &Interface,
        resources: &dyn Resources,
        launch: [u32; launch::LENGTH],
        threads: usize,
    ) -> Result<(), Fault> {
        let spare = self.spare_scratch.lock().pop();
        let mut scratch = spare.map_or_else(|| self.new_scratch(interface), Ok)?;
        let mut context = Context::new(interface, resources, &mut scratch);
        (context.launch, context.is_crowded) = (launch, threads > MAX_QUEUING_THREADS);
        // SAFETY: `new_scratch` made the scratch memory for this executor.
        let outcome = unsafe {
            match &self.executor {
                Executor::Interpreter(interpreter) => interpreter.run(&mut context),
                Executor::Native(native) => native.run(&mut context),
            }
        };
        drop(context);
        if scratch.size() <= MAX_KEPT_SCRATCH {
            self.spare_scratch.lock().push(scratch);
        }
        outcome
    }
}
