//! Routines for image instructions whose descriptors are only known when the code runs.
//!
//! Each is the code that specialising would put in the shader, in a loop over rows of operands.

use std::sync::Arc;

use softtensor_image::{Sampler, View};
use softtensor_tensor::Span;

use super::cache::Cache;
use crate::back::{self, Executable, Runner};
use crate::ir::{
    Builder, ImageCall, ImageOperation, Interface, LAUNCH_WORDS, Node, Op, SUBGROUP_SIZE, Stability, Values,
    region,
};
use crate::library::image::{Request, ViewState};
use crate::options::Options;
use crate::runtime::{
    Bindings, Fault, Footprint, ImageRoutine, ImageRoutines, Launch, ROUTINE_LANES, Resources,
};

/// The routines of one program.
pub struct Routines {
    options: Options,
    /// They have no resources of their own.
    interface: Interface,
    compiled: Cache<(ImageCall, ViewState, Option<Sampler>), Executable>,
}

impl Routines {
    pub fn new(options: &Options) -> Self {
        Self { options: options.clone(), interface: Interface::default(), compiled: Cache::default() }
    }

    fn compile(
        &self,
        call: &ImageCall,
        view: ViewState,
        sampler: Option<Sampler>,
        is_native: bool,
    ) -> Option<Executable> {
        let lanes = if is_native { SUBGROUP_SIZE } else { ROUTINE_LANES as u32 };
        let row_bytes = 4 * ROUTINE_LANES as u32;
        let rows = 4 + call.roles.len() as u32;
        let b = Builder::new();
        b.count(b.word(0), b.launch(0), lanes, |first| {
            let lane = b.add(first, b.lane());
            let place =
                |row: u32| [b.word(region::PRIVATE), b.add(b.shl(lane, 2), row * row_bytes), b.boolean(true)];
            b.open(Node::If(b.ult(lane, b.launch(0))));
            let operands: Values = (4..rows)
                .map(|row| b.access(|access| Op::Load(access, Stability::Epoch(0)), 4, place(row), &[]))
                .collect();
            let request = Request::new(call, view, b.word(region::FIRST_DESCRIPTOR), &operands);
            let results = request.expand(&b, call.operation, sampler, b.boolean(true));
            if call.operation != ImageOperation::Write {
                (0..)
                    .zip(results)
                    .for_each(|(row, result)| _ = b.access(Op::Store, 4, place(row), &[result]));
            }
            b.close();
        });
        let private_bytes = rows * row_bytes / lanes;
        let footprint = Footprint {
            lanes,
            waves: 1,
            shared_bytes: 0,
            private_bytes,
            regions: region::FIRST_DESCRIPTOR + 1,
            views: 1,
        };
        super::finish(b.finish(), &footprint, false, is_native, &self.options)
    }
}

impl ImageRoutines for Routines {
    fn prepare<'a>(
        &'a self,
        call: &ImageCall,
        view: &View<'a>,
        sampler: Option<Sampler>,
        resources: &'a dyn Resources,
    ) -> Result<Box<dyn ImageRoutine + 'a>, Fault> {
        // Instructions that differ only in what was stored before them can share a routine.
        let call = ImageCall { stability: Stability::Epoch(0), ..call.clone() };
        let executable = self.compiled.get((call, ViewState::of(view), sampler), |(call, view, sampler)| {
            let native =
                back::vector_lanes(&self.options).and_then(|_| self.compile(call, *view, *sampler, true));
            native
                .or_else(|| self.compile(call, *view, *sampler, false))
                .expect("the interpreter takes any function")
        });
        let bindings = Bindings::of_view(&self.interface, resources, view);
        let launch = Launch { bindings: &bindings, routines: self, words: [0; LAUNCH_WORDS], regions: &[] };
        Ok(Box::new(Runner::new(executable, launch)?))
    }
}

impl ImageRoutine for Runner<'_, Arc<Executable>> {
    fn rows(&self) -> Span<'_> {
        self.private()
    }

    fn run(&mut self, lanes: usize) -> Result<(), Fault> {
        self.set_launch_word(0, lanes as u32);
        Runner::run(self)
    }
}
