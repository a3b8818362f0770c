//! What launches a shader and feeds it. A stage lays invocations out in waves, and the rest is common to all.

mod cache;
pub mod compute;
mod fragment;
pub mod graphics;
mod invocation;
mod routines;
mod state;
mod vertex;

use crate::analysis::Analyzed;
use crate::back::Executable;
use crate::front::{self, Error, Shader, Source, Stage};
use crate::ir::{Form, Function};
use crate::options::Options;
use crate::passes::{self, DescriptorState, Wave};
use crate::runtime::Footprint;

/// The code of one invocation, for any descriptors.
fn lower(source: Source, stage: Stage, options: &Options) -> Result<Shader, Error> {
    let _mode = softtensor_tensor::DefaultFloatMode::enter();
    let shader = front::lower(source, stage, options)?;
    if let Some(file) = &shader.modes.source_file {
        options.show("source", &file.escape_debug());
    }
    let function = options.after("lower", Form::Generic, passes::prune(shader.function));
    Ok(Shader { function, ..shader })
}

/// The code of one invocation, for descriptors in this `state`.
fn specialize(invocation: &Function, state: &DescriptorState, options: &Options) -> Analyzed {
    let specialized = passes::prune(passes::specialize(invocation, state));
    options.after("specialize", Form::Specialized, specialized).into()
}

/// Turns a loop over waves into something to run. `None` if it `is_native` and there can be no such code.
fn finish(
    laid_out: Function,
    footprint: &Footprint,
    has_huge_buffers: bool,
    is_native: bool,
    options: &Options,
) -> Option<Executable> {
    let laid_out = options.after("lay out", Form::LaidOut, passes::prune(laid_out));
    let wave =
        Wave { lanes: footprint.lanes, turns: footprint.waves, reads_ahead: is_native, has_huge_buffers };
    let vectorized = passes::prune(passes::vectorize(&laid_out.into(), wave));
    let vectorized = options.after("vectorize", Form::Vectorized, vectorized).into();
    if is_native {
        Executable::native(&vectorized, footprint, options)
    } else {
        Some(Executable::interpreted(&vectorized, footprint, options))
    }
}
