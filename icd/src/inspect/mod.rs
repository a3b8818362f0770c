//! The debugging tools: checks, dumps and traces. The driver knows them only as an [`Observer`].

mod command;
mod drawing;
mod dump;
mod footprint;
mod hazards;
mod json_list;
mod labels;
mod leaks;
mod nans;
mod outputs;
mod poison;
mod race_message;
mod races;
mod range_index;
mod resources;
mod shader_dump;
mod transfers;
mod values;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use antidote::Mutex;
use hashbrown::HashMap;
use serde_json::{Value, json};
use softtensor_graph::Inspection;
use softtensor_shader::Observed;
use softtensor_tensor::{Span, os};

use crate::core::error::Message;
use crate::core::handle::Header;
use crate::core::reporter::Reporter;
use crate::core::settings::{Check, Settings};
use crate::objects::command_buffer::{Recorded, Recording, host_addresses};
use crate::objects::object::AnyRef;
use crate::objects::observer::{CommandObserver, Interests, Observer};
use crate::objects::prelude::*;
use crate::objects::queue::{Batch, Queue};
use command::CommandInspector;
use hazards::Hazards;
use outputs::Outputs;
use shader_dump::ShaderDumps;

/// A device has ten tracks in a trace. Its queues take the first ones.
const TRACKS_PER_DEVICE: usize = 10;
const PIPELINE_TRACK: usize = TRACKS_PER_DEVICE - 1;

/// Counts across devices, since those of a process share a dump and a trace.
static NEXT_PIPELINE_NUMBER: AtomicU64 = AtomicU64::new(0);

pub fn make_observer(settings: &Arc<Settings>, reporter: &Reporter) -> Result<Option<Box<dyn Observer>>> {
    let outputs = [&settings.dump, &settings.trace, &settings.shader_dump];
    if settings.checks.is_empty() && outputs.iter().all(|path| path.is_none()) {
        return Ok(None);
    }
    // This is read first, because an `Instant` on Windows cannot lie before the clock's zero.
    let since_zero = Duration::from_nanos(os::monotonic_nanoseconds());
    let clock_zero = Instant::now() - since_zero;
    Ok(Some(Box::new(Inspector {
        settings: settings.clone(),
        hazards: settings.checks.contains(&Check::Hazards).then(Mutex::default),
        outputs: Outputs::open(settings, reporter)?,
        shader_dumps: settings.shader_dump.as_deref().map(ShaderDumps::open).transpose()?,
        clock_zero,
        pipeline_numbers: Mutex::default(),
        has_filtered_dump: AtomicBool::new(false),
    })))
}

pub struct Inspector {
    settings: Arc<Settings>,
    hazards: Option<Mutex<Hazards>>,
    outputs: Outputs,
    shader_dumps: Option<ShaderDumps>,
    /// Counting from the monotonic clock's zero lines a trace up with timestamp queries and with the system's traces.
    clock_zero: Instant,
    /// By handle, for dumps and traces.
    pipeline_numbers: Mutex<HashMap<u64, u64>>,
    /// Whether the filters have kept anything out of the dump.
    has_filtered_dump: AtomicBool,
}

impl Inspector {
    fn checks(&self, check: Check) -> bool {
        self.settings.checks.contains(&check)
    }

    /// Tells the hazard check of something, if it is on.
    fn track<R>(&self, tell: impl FnOnce(&mut Hazards) -> R) -> Option<R> {
        Some(tell(&mut self.hazards.as_ref()?.lock()))
    }

    fn pipeline_number(&self, pipeline: &Header) -> Option<u64> {
        self.pipeline_numbers.lock().get(&pipeline.raw_handle()).copied()
    }

    /// Adds a slice to the queue's track of the trace.
    fn trace(
        &self,
        queue: &Queue,
        category: &str,
        times: (Instant, Instant),
        label: impl FnOnce() -> (String, Value),
    ) {
        self.trace_on(&queue.device, queue.number, category, times, label);
    }

    fn trace_on(
        &self,
        device: &Device,
        track: usize,
        category: &str,
        (start, end): (Instant, Instant),
        label: impl FnOnce() -> (String, Value),
    ) {
        let Some(trace) = &self.outputs.trace else { return };
        let microseconds = |span: Duration| span.as_nanos() as f64 / 1e3;
        let begin = microseconds(start.saturating_duration_since(self.clock_zero));
        let (name, arguments) = label();
        let track = device.objects.owner() as usize * TRACKS_PER_DEVICE + track;
        let event = json!({
            "ph": "X", "cat": category, "name": name, "args": arguments,
            "pid": std::process::id(), "tid": track, "ts": begin, "dur": microseconds(end - start),
        });
        report_failure(&device.reporter, trace.path(), trace.append(&event));
    }
}

impl Observer for Inspector {
    fn interests(&self) -> Interests {
        Interests {
            barriers: self.checks(Check::Hazards),
            shaders: Observed {
                accesses: [Check::Hazards, Check::Uninitialized, Check::Bounds]
                    .into_iter()
                    .any(|check| self.checks(check)),
                array_bounds: self.checks(Check::Bounds),
                unwritten_reads: self.checks(Check::Uninitialized),
                order: self.checks(Check::Races),
                name: true,
            },
            graphs: Inspection {
                results: self.checks(Check::Nan) || self.settings.dump.is_some(),
                requirements: self.checks(Check::Require),
                operators: true,
            },
        }
    }

    fn shader_compiling(&self, device: &Device) -> Option<softtensor_shader::Dump> {
        self.shader_dumps.as_ref()?.start(device.reporter.clone())
    }

    fn pipeline_created(&self, device: &Device, pipeline: vk::Pipeline, time: Duration, cache_hit: bool) {
        if self.outputs.dump.is_none() && self.outputs.trace.is_none() {
            return;
        }
        let number = NEXT_PIPELINE_NUMBER.fetch_add(1, Ordering::Relaxed);
        self.pipeline_numbers.lock().insert(vk::Handle::as_raw(pipeline), number);
        let end = Instant::now();
        let label = || {
            (format!("create pipeline {number}"), json!({ "pipeline_number": number, "cached": cache_hit }))
        };
        self.trace_on(device, PIPELINE_TRACK, "pipeline", (end - time, end), label);
    }

    fn memory_allocated(&self, device: &Device, bytes: Span, imported: bool) {
        self.track(|hazards| hazards.forget(host_addresses(bytes)));
        if self.checks(Check::Uninitialized) && !imported {
            poison::apply(&device.pool, bytes);
        }
    }

    fn host_signals(&self) {
        self.track(Hazards::host_signals);
    }

    fn host_sees(&self, device: &Device, object: &Header, value: u64) {
        self.track(|hazards| hazards.host_sees(object.raw_handle(), value, device.is_idle()));
    }

    fn batch_submitted(&self, queue: &Queue) {
        self.track(|hazards| hazards.submit_batch(queue.number));
    }

    fn batch_started(&self, queue: &Queue, batch: &Batch) {
        self.track(|hazards| {
            hazards.start_batch(queue.number);
            for wait in &batch.waits {
                let handle = wait.semaphore.header().raw_handle();
                hazards.wait_for_semaphore(queue.number, handle, wait.value, wait.stages);
            }
        });
    }

    fn batch_finished(&self, queue: &Queue, batch: &Batch, command_buffers: usize, start: Instant) {
        let label = || ("submit".into(), json!({ "command buffers": command_buffers }));
        self.trace(queue, "submit", (start, Instant::now()), label);
        self.track(|hazards| {
            hazards.signal(queue.number, queue.header().raw_handle(), 0);
            if let Some(fence) = &batch.fence {
                hazards.signal(queue.number, fence.header().raw_handle(), 0);
            }
            for signal in &batch.signals {
                hazards.signal(queue.number, signal.semaphore.header().raw_handle(), signal.value);
            }
        });
    }

    fn command_started<'a>(
        &'a self,
        queue: &'a Queue,
        recording: &'a Recording,
        recorded: &'a Recorded,
        continues_call: bool,
    ) -> Box<dyn CommandObserver + 'a> {
        let inspector = CommandInspector::new(self, queue, recording, recorded, continues_call);
        transfers::announce(&inspector, &recorded.command, &recording.objects);
        Box::new(inspector)
    }

    fn rendered(&self, queue: &Queue, begin: &Recorded, draws: usize, start: Instant) {
        let label =
            || (begin.name.into(), json!({ "command": begin.name, "index": begin.index, "draws": draws }));
        self.trace(queue, "command", (start, Instant::now()), label);
    }

    fn device_destroyed(&self, device: &Device, left: &[Option<AnyRef>]) {
        if self.checks(Check::Leaks) {
            leaks::report_leaks(device, left);
        }
        // A misspelt operator or name would otherwise go unnoticed.
        if self.has_filtered_dump.load(Ordering::Relaxed)
            && self.outputs.dump.as_ref().is_some_and(|dump| dump.is_empty())
        {
            let text = "the dump is empty: nothing has met all of SOFTTENSOR_DUMP_DISPATCHES, \
                        SOFTTENSOR_DUMP_OPERATORS and SOFTTENSOR_DUMP_NAMES";
            let severity = vk::DebugUtilsMessageSeverityFlagsEXT::INFO;
            device.reporter.report(severity, &Message::new("output", &[], text.into()));
        }
    }
}

/// A full disk spoils the file, and need not spoil the run.
fn report_failure(reporter: &Reporter, path: &Path, outcome: std::io::Result<()>) {
    if let Err(cause) = outcome {
        reporter.warn_once("output", &[], format_args!("cannot write {path:?}: {cause}"));
    }
}
