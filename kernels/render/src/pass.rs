//! What all threads share while they work on a pass.

use std::collections::TryReserveError;
use std::sync::{Arc, OnceLock};

use antidote::Mutex;
use softtensor_image::{Encoding, Numeric};
use softtensor_raster::{DepthFormat, Grid};
use softtensor_shader::graphics::{FragmentStage, TargetFormats};
use softtensor_tensor::Isa;

use crate::surface::{SURFACES, Surface};
use crate::{Attachment, Draw, Fault, MAX_FRAMEBUFFER_SIDE, Rect, Step, Target};

pub fn out_of_memory(_: TryReserveError) -> Fault {
    Fault::OutOfMemory
}

/// A step with this many runs to come keeps its stage to the end of the pass.
const MANY_RUNS: usize = 16;

/// A draw's fragment stage.
#[derive(Default)]
struct SharedStage<'a> {
    /// For a step of many runs, which then write nothing that other threads read.
    lasting: OnceLock<Box<FragmentStage<'a>>>,
    brief: Mutex<BriefStage<'a>>,
}

/// It lives from its first run in a batch to its last. Keeping those of thousands of small draws to the end of the pass
/// would grow and shrink the heap in every frame.
#[derive(Default)]
struct BriefStage<'a> {
    stage: Option<Arc<FragmentStage<'a>>>,
    runs_left: usize,
}

pub struct Pass<'a> {
    pub isa: Isa,
    pub steps: &'a [Step<'a>],
    pub area: Rect,
    pub grid: Grid,
    pub is_multiview: bool,
    pub formats: TargetFormats,
    pub depth_format: DepthFormat,
    pub surfaces: [Option<Surface<'a>>; SURFACES],
    /// For each step.
    fragment_stages: Vec<SharedStage<'a>>,
    /// The first fault of any thread, which stops the others.
    fault: OnceLock<Fault>,
}

impl<'a> Pass<'a> {
    pub fn new(isa: Isa, target: &'a Target<'a>, steps: &'a [Step<'a>]) -> Result<Self, Fault> {
        let format = |attachment: &Option<Attachment>| attachment.as_ref().map(|it| *it.view.format());
        let formats = TargetFormats {
            samples: target.samples,
            colors: target.colors.each_ref().map(format),
            depth: format(&target.depth),
            stencil: format(&target.stencil),
        };
        let depth_format = match formats.depth.map(|format| (format.numeric, format.encoding)) {
            Some((Numeric::Unorm, Encoding::Fields([field, ..]))) => DepthFormat::Unorm { bits: field.bits },
            _ => DepthFormat::Float,
        };
        let area = target.area.intersection(&Rect { start: [0; 2], end: [MAX_FRAMEBUFFER_SIDE; 2] });
        let mut fragment_stages = Vec::new();
        fragment_stages.try_reserve_exact(steps.len()).map_err(out_of_memory)?;
        fragment_stages.resize_with(steps.len(), SharedStage::default);
        Ok(Self {
            isa,
            steps,
            area,
            grid: Grid::new(&area),
            is_multiview: target.view_mask != 0,
            formats,
            depth_format,
            surfaces: Surface::all(target, &formats),
            fragment_stages,
            fault: OnceLock::new(),
        })
    }

    /// Notes that tiles will run a step so many more times.
    pub fn expect_runs(&self, step: usize, runs: usize) {
        self.fragment_stages[step].brief.lock().runs_left += runs;
    }

    /// Lends `run` the stage for one of the expected runs. `draw` is the step of that index.
    pub fn with_fragment_stage<R>(
        &self,
        step: usize,
        draw: &Draw<'a>,
        run: impl FnOnce(&FragmentStage) -> R,
    ) -> R {
        let SharedStage { lasting, brief } = &self.fragment_stages[step];
        let create = || {
            draw.program.fragment_stage(
                draw.fragment_resources,
                &self.formats,
                &draw.fragment,
                &draw.constants,
            )
        };
        if let Some(stage) = lasting.get() {
            return run(stage);
        }
        let mut brief = brief.lock();
        if brief.runs_left >= MANY_RUNS {
            drop(brief);
            return run(lasting.get_or_init(|| Box::new(create())));
        }
        let stage = brief.stage.take().unwrap_or_else(|| Arc::new(create()));
        brief.runs_left -= 1;
        brief.stage = (brief.runs_left > 0).then(|| stage.clone());
        drop(brief);
        run(&stage)
    }

    /// Runs `work` unless the pass has failed, and keeps its fault.
    pub fn attempt(&self, work: impl FnOnce() -> Result<(), Fault>) {
        if let Err(fault) = self.outcome().and_then(|()| work()) {
            self.fault.get_or_init(|| fault);
        }
    }

    pub fn outcome(&self) -> Result<(), Fault> {
        self.fault.get().copied().map_or(Ok(()), Err)
    }
}
