//! Routines for image instructions whose descriptors are only known when the code runs.
//!
//! Each is the code that specialising would put in the shader, in a loop over rows of operands.

use std::sync::Arc;

use softtensor_image::{Sampler, View};

use super::cache::Cache;
use crate::back::{self, Executable, Runner};
use crate::ir::{Builder, ImageCall, ImageOperation, Interface, LAUNCH_WORDS, Op, Stability, Values, region};
use crate::library::image::{Request, ViewState};
use crate::library::ycbcr;
use crate::options::Options;
use crate::runtime::{
    Bindings, Fault, Footprint, ImageRoutine, ImageRoutines, Launch, RESULT_ROWS, ROUTINE_LANES, Resources,
    Row, Usage,
};

/// All that a routine's code depends on.
#[derive(PartialEq)]
struct State {
    call: ImageCall,
    usage: Usage,
    view: ViewState,
    chroma: Vec<ViewState>,
    sampler: Option<Sampler>,
}

/// The routines of one program.
pub struct Routines {
    options: Options,
    /// They have no resources of their own.
    interface: Interface,
    compiled: Cache<State, Executable>,
}

impl Routines {
    pub fn new(options: &Options) -> Self {
        Self { options: options.clone(), interface: Interface::default(), compiled: Cache::default() }
    }

    fn compile(&self, state: &State, is_native: bool) -> Option<Executable> {
        let State { ref call, ref usage, view, ref chroma, sampler } = *state;
        let lanes = if is_native { usage.lanes } else { ROUTINE_LANES } as u32;
        let row_bytes = 4 * ROUTINE_LANES as u32;
        let rows = RESULT_ROWS as u32 + call.roles.len() as u32;
        let b = Builder::new();
        b.count(b.word(0), b.launch(0), lanes, |first| {
            let lane = b.add(first, b.lane());
            let place = |row: u32, lane| {
                [b.word(region::PRIVATE), b.add(b.shl(lane, 2), row * row_bytes), b.boolean(true)]
            };
            let load = |(row, &is_uniform)| {
                let place = place(row, if is_uniform { b.word(0) } else { lane });
                b.access(|access| Op::Load(access, Stability::Epoch(0)), 4, place, &[])
            };
            let operands: Values = (RESULT_ROWS as u32..).zip(&usage.are_uniform).map(load).collect();
            let request_for = |(handle, &view)| Request::new(call, view, b.word(handle), &operands);
            let request = request_for((region::FIRST_DESCRIPTOR, &view));
            // Lanes past the last read with whatever operands are left in the rows, which is harmless.
            let results = match (call.operation, sampler, view.conversion) {
                (ImageOperation::Sample, Some(sampler), Some(conversion)) => {
                    let planes: Vec<_> =
                        (region::FIRST_DESCRIPTOR + 1..).zip(chroma).map(request_for).collect();
                    ycbcr::sample(&b, &request, &planes, sampler, conversion)
                }
                _ => request.expand(&b, call.operation, sampler, b.ult(lane, b.launch(0))),
            };
            for (row, result) in (0..).zip(results).take(usage.results) {
                b.access(Op::Store, 4, place(row, lane), &[result]);
            }
        });
        let private_bytes = rows * row_bytes / lanes;
        let footprint = Footprint {
            lanes,
            waves: 1,
            shared_bytes: 0,
            private_bytes,
            regions: region::FIRST_DESCRIPTOR + 1 + chroma.len() as u32,
            views: 1,
        };
        super::finish(b.finish(), &footprint, false, is_native, &self.options)
    }
}

impl ImageRoutines for Routines {
    fn prepare<'a>(
        &'a self,
        call: &ImageCall,
        usage: Usage,
        view: &View<'a>,
        sampler: Option<Sampler>,
        resources: &'a dyn Resources,
    ) -> Result<Box<dyn ImageRoutine + 'a>, Fault> {
        // Instructions that differ only in their descriptors and in what was stored before them can share a routine.
        let call = ImageCall { stability: Stability::Epoch(0), arrays: [None; 2], ..call.clone() };
        let chroma = view.chroma_planes().map(|plane| ViewState::of(&plane)).collect();
        let state = State { call, usage, view: ViewState::of(view), chroma, sampler };
        let executable = self.compiled.get(state, |state| {
            let native = back::vector_lanes(&self.options).and_then(|_| self.compile(state, true));
            native.or_else(|| self.compile(state, false)).expect("the interpreter takes any function")
        });
        let bindings = Bindings::of_view(&self.interface, resources, view);
        let launch = Launch { bindings: &bindings, routines: self, words: [0; LAUNCH_WORDS], regions: &[] };
        Ok(Box::new(Runner::new(executable, launch)?))
    }
}

impl ImageRoutine for Runner<'_, Arc<Executable>> {
    fn rows(&mut self) -> &mut [Row] {
        let private = self.private();
        // SAFETY: the memory is this runner's own, initialised and aligned, and its code cannot run while it is borrowed.
        unsafe { std::slice::from_raw_parts_mut(private.as_ptr().cast(), private.len() / size_of::<Row>()) }
    }

    fn run(&mut self, lanes: usize) -> Result<(), Fault> {
        self.set_launch_word(0, lanes as u32);
        Runner::run(self)
    }
}
