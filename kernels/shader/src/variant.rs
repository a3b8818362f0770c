//! A program's code for one way of packing workgroups into waves.

use parking_lot::Mutex;

use crate::exec::{Context, Interpreter, Scratch};
use crate::interface::Interface;
use crate::ir::{Atomic, Builtin, Function, Node, Op, Stability};
use crate::passes::{self, Packing, Shape};
use crate::{Fault, Options, SUBGROUP_SIZE};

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
}

impl Traits {
    pub fn of(function: &Function) -> Self {
        let mut traits = Self::default();
        let mut is_used = vec![false; function.insts.len()];
        function.values().flat_map(|value| &function[value].args).for_each(|arg| is_used[arg.index()] = true);
        let mut loops = 0;
        for &node in &function.body {
            match node {
                Node::Loop => (loops, traits.has_loops) = (loops + 1, true),
                Node::EndLoop => loops -= 1,
                Node::Inst(value) => match function[value].op {
                    Op::Barrier => traits.has_barriers = true,
                    Op::Shuffle | Op::Ballot | Op::Builtin(Builtin::SubgroupId | Builtin::SubgroupLane) => {
                        traits.uses_subgroups = true;
                    }
                    Op::Load(_, Stability::Volatile) | Op::Atomic(_, Atomic::Load) | Op::Fence => {
                        traits.may_spin |= loops > 0;
                    }
                    Op::Atomic(..) => traits.may_spin |= loops > 0 && is_used[value.index()],
                    _ => {}
                },
                _ => {}
            }
        }
        traits
    }

    /// The widest packing of workgroups that suits the shader. It is `Single` or `Row`.
    pub fn shape(self, interface: &Interface) -> Shape {
        let Interface { workgroup_size, shared_bytes, private_bytes, .. } = *interface;
        let invocations: u32 = workgroup_size.iter().product();
        let group_lanes = invocations.next_multiple_of(if self.uses_subgroups { SUBGROUP_SIZE } else { 1 });
        let memory = shared_bytes + private_bytes * group_lanes;
        let groups = (INTERPRETED_LANES / group_lanes).min(MAX_PACKED_MEMORY / memory.max(1));
        let (packing, lanes) = match groups {
            2.. if !self.may_spin => (Packing::Row, groups * group_lanes),
            _ if self.has_barriers => (Packing::Single, group_lanes),
            _ => (Packing::Single, group_lanes.div_ceil(group_lanes.div_ceil(INTERPRETED_LANES))),
        };
        let lanes = lanes.next_multiple_of(SUBGROUP_SIZE);
        Shape { workgroup_size, lanes, group_lanes, packing, concurrent: false, shared_bytes, private_bytes }
    }
}

pub struct Variant {
    pub shape: Shape,
    interpreter: Interpreter,
    spare_scratch: Mutex<Vec<Scratch>>,
}

impl Variant {
    pub fn new(invocation: &Function, shape: Shape, options: &Options) -> Self {
        let interpreter = Interpreter::new(&passes::vectorize(invocation, &shape), shape.lanes, options.isa);
        Self { shape, interpreter, spare_scratch: Mutex::default() }
    }

    /// Runs the workgroups that `launch` describes on this thread.
    pub fn run(
        &self,
        interface: &Interface,
        resources: &dyn crate::Resources,
        launch: [u32; crate::ir::launch::LENGTH],
    ) -> Result<(), Fault> {
        let spare = self.spare_scratch.lock().pop();
        let mut scratch =
            spare.map_or_else(|| Scratch::new(interface, &self.shape, self.interpreter.frame_bytes()), Ok)?;
        let mut context = Context::new(interface, resources, &mut scratch);
        context.launch = launch;
        // SAFETY: the scratch memory was sized for this code.
        let outcome = unsafe { self.interpreter.run(&mut context) };
        if scratch.size() <= MAX_KEPT_SCRATCH {
            self.spare_scratch.lock().push(scratch);
        }
        outcome
    }
}
