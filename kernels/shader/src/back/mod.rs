//! The back ends, which run vectorised functions.

// Tests on x86 build the other back end too, so that every build machine compiles and lints it.
#[cfg(any(target_arch = "aarch64", test))]
mod aarch64;
mod interpreter;
#[cfg_attr(target_arch = "aarch64", allow(dead_code, reason = "masks and operands in memory are x86's"))]
mod machine;
mod spare;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::Deref;
use std::sync::Arc;

use softtensor_tensor::Span;

#[cfg(target_arch = "aarch64")]
use self::aarch64::Aarch64 as HostTarget;
use self::interpreter::Interpreter;
pub use self::machine::MAX_NATIVE_LANES;
use self::machine::{Native, Target};
use self::spare::SpareScratch;
#[cfg(target_arch = "x86_64")]
use self::x86::X86 as HostTarget;
use crate::analysis::Analyzed;
use crate::ir::Declarations;
use crate::options::Options;
use crate::runtime::{Context, Fault, Footprint, Launch, Parts, Scratch};

/// The lanes of an interpreted wave: enough to hide the cost of each step, few enough for the L1 cache.
pub const INTERPRETED_LANES: u32 = 256;
/// Larger scratch memory is freed after each run.
const MAX_KEPT_SCRATCH: usize = 16 << 20;

/// The lanes of a vector of native code, if there is to be such code.
pub fn vector_lanes(options: &Options) -> Option<u32> {
    let target = HostTarget::new(options.isa).filter(|_| options.native)?;
    Some(target.register_file().vector_bytes as u32 / 4)
}

enum Executor {
    Interpreter(Interpreter),
    Native(Native),
}

/// A function that is ready to run.
pub struct Executable {
    executor: Executor,
    parts: Parts,
    declarations: Arc<Declarations>,
    spare_scratch: SpareScratch,
}

impl Executable {
    /// `None` if the function is too large, or the process may not map executable memory.
    pub fn native(function: &Analyzed, footprint: &Footprint, options: &Options) -> Option<Self> {
        let parts = Parts::new(function, footprint);
        #[cfg(all(test, target_arch = "x86_64"))]
        Native::compile(&aarch64::Aarch64 { isa: options.isa }, function, footprint, parts, options);
        let native = Native::compile(&HostTarget::new(options.isa)?, function, footprint, parts, options)?;
        Some(Self::new(function, parts, Executor::Native(native)))
    }

    /// The footprint must have one wave, since the interpreter takes no turns.
    pub fn interpreted(function: &Analyzed, footprint: &Footprint, options: &Options) -> Self {
        let interpreter = Interpreter::new(function, footprint.lanes, options.isa);
        Self::new(function, Parts::new(function, footprint), Executor::Interpreter(interpreter))
    }

    fn new(function: &Analyzed, parts: Parts, executor: Executor) -> Self {
        Self {
            executor,
            parts,
            declarations: function.declarations.clone(),
            spare_scratch: SpareScratch::default(),
        }
    }

    pub fn is_native(&self) -> bool {
        matches!(self.executor, Executor::Native(_))
    }

    fn new_scratch(&self) -> Result<Scratch, Fault> {
        let (frame_bytes, (start, constants)) = match &self.executor {
            Executor::Interpreter(interpreter) => (interpreter.frame_bytes(), Default::default()),
            Executor::Native(native) => (native.frame_bytes(), native.constants()),
        };
        let mut scratch = Scratch::new(&self.declarations.tables, self.parts, frame_bytes)?;
        let [.., frame] = scratch.spans();
        frame.clamped(start, constants.len()).copy_from(constants);
        Ok(scratch)
    }

    /// Runs the function once, on this thread.
    pub fn run(&self, launch: Launch) -> Result<(), Fault> {
        Runner::new(self, launch)?.run()
    }
}

/// An executable with a thread's memory for it, which can be run any number of times.
pub struct Runner<'a, E: Deref<Target = Executable>> {
    executable: E,
    /// Until a run stops early: that may leave state which the next would take for its own.
    context: Option<Context<'a>>,
}

impl<'a, E: Deref<Target = Executable>> Runner<'a, E> {
    pub fn new(executable: E, launch: Launch<'_, 'a>) -> Result<Self, Fault> {
        let spare = executable.spare_scratch.own().pop();
        let scratch = spare.map_or_else(|| executable.new_scratch(), Ok)?;
        Ok(Self { executable, context: Some(Context::new(launch, scratch)) })
    }

    pub fn private(&self) -> Span<'_> {
        self.context.as_ref().map_or(Span::EMPTY, Context::private)
    }

    pub fn set_launch_word(&mut self, position: usize, word: u32) {
        self.context.iter_mut().for_each(|context| context.launch[position] = word);
    }

    pub fn run(&mut self) -> Result<(), Fault> {
        let context = self.context.as_mut().ok_or(Fault::Cancelled)?;
        // SAFETY: the context has scratch memory that `new_scratch` made for this executor.
        let outcome = unsafe {
            match &self.executable.executor {
                Executor::Interpreter(interpreter) => interpreter.run(context),
                Executor::Native(native) => native.run(context),
            }
        };
        outcome.and(context.fault.map_or(Ok(()), Err)).inspect_err(|_| self.context = None)
    }
}

impl<E: Deref<Target = Executable>> Drop for Runner<'_, E> {
    fn drop(&mut self) {
        let scratch = self.context.take().map(Context::into_scratch);
        if let Some(scratch) =
            scratch.filter(|scratch| scratch.size() <= MAX_KEPT_SCRATCH && !std::thread::panicking())
        {
            self.executable.spare_scratch.own().push(scratch);
        }
    }
}
