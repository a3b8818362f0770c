//! A program's code for one way of packing workgroups into waves.

#[cfg(test)]
mod tests;
mod traits;
mod width;

use std::sync::{Mutex, MutexGuard, PoisonError};

use self::traits::INTERPRETED_LANES;
pub use self::traits::Traits;
use crate::exec::{Context, Interpreter, Parts, Scratch};
use crate::interface::Interface;
use crate::ir::{Function, launch};
use crate::native::Native;
use crate::passes::{self, Packing, Shape};
use crate::{Fault, Options, Resources};

/// Larger scratch memory is freed after each task.
const MAX_KEPT_SCRATCH: usize = 16 << 20;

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
            let mut shape = traits.shape(interface, lanes, packing, true);
            let function = passes::vectorize(invocation, interface, &mut shape);
            if let Some(native) = Native::new(&function, &shape, Parts::new(interface, &shape), options.isa) {
                return variant(shape, Executor::Native(native));
            }
        }
        let mut shape = traits.shape(interface, INTERPRETED_LANES, packing, false);
        let function = passes::vectorize(invocation, interface, &mut shape);
        variant(shape, Executor::Interpreter(Interpreter::new(&function, shape.lanes, options.isa)))
    }

    fn spare_scratch(&self) -> MutexGuard<'_, Vec<Scratch>> {
        self.spare_scratch.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// Runs the workgroups that `launch` describes on this thread.
    pub fn run(
        &self,
        interface: &Interface,
        resources: &dyn Resources,
        launch: [u32; launch::LENGTH],
    ) -> Result<(), Fault> {
        let spare = self.spare_scratch().pop();
        let mut scratch = spare.map_or_else(|| self.new_scratch(interface), Ok)?;
        let mut context = Context::new(interface, resources, &mut scratch);
        context.launch = launch;
        // SAFETY: `new_scratch` made the scratch memory for this executor.
        let outcome = unsafe {
            match &self.executor {
                Executor::Interpreter(interpreter) => interpreter.run(&mut context),
                Executor::Native(native) => native.run(&mut context),
            }
        };

        drop(context);
        // A run that stopped early may have left invocations in its queue.
        if outcome.is_ok() && scratch.size() <= MAX_KEPT_SCRATCH {
            self.spare_scratch().push(scratch);
        }
        outcome
    }
}
