//! The debugging tools: checks, dumps and traces. A device has an [`Inspector`] only if one of them is on.

mod commands;
mod dump;
mod footprint;
pub mod hazards;
mod json_list;
mod outputs;
mod poison;
mod probe;
mod watched;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use antidote::Mutex;
use serde_json::{Value, json};
use softtensor_graph::Inspection;
use softtensor_tensor::{Span, os};

use hazards::Hazards;
pub use outputs::Outputs;
pub use probe::{Probe, addresses};
pub use watched::Watched;

use crate::command::Step;
use crate::error::Message;
use crate::object::AnyRef;
use crate::prelude::*;
use crate::reporter::Reporter;
use crate::settings::{Check, Settings};

pub struct Inspector {
    settings: Arc<Settings>,
    pub hazards: Option<Mutex<Hazards>>,
    outputs: Outputs,
    /// Counting from the monotonic clock's zero lines a trace up with timestamp queries and with the system's traces.
    clock_zero: Instant,
    dispatches: AtomicU64,
}

/// A list of leaks longer than this says nothing more.
const LEAKS_NAMED: usize = 10;

impl Inspector {
    pub fn new(settings: &Arc<Settings>, reporter: &Reporter) -> Result<Option<Self>> {
        if settings.checks.is_empty() && settings.dump.is_none() && settings.trace.is_none() {
            return Ok(None);
        }
        Ok(Some(Self {
            settings: settings.clone(),
            hazards: settings.checks.contains(&Check::Hazards).then(Mutex::default),
            outputs: Outputs::open(settings, reporter)?,
            clock_zero: Instant::now() - Duration::from_nanos(os::monotonic_nanoseconds()),
            dispatches: AtomicU64::new(0),
        }))
    }

    fn checks(&self, check: Check) -> bool {
        self.settings.checks.contains(&check)
    }

    /// Whether shaders must tell of each access, which slows them.
    pub fn observes_shaders(&self) -> bool {
        [Check::Hazards, Check::Uninitialized, Check::Bounds].into_iter().any(|check| self.checks(check))
    }

    pub fn graph_inspection(&self) -> Inspection {
        Inspection {
            results: self.checks(Check::Nan) || self.settings.dump.is_some(),
            requirements: self.checks(Check::Require),
        }
    }

    pub fn prepare_memory(&self, device: &Device, memory: Span, imported: bool) {
        device.track(|hazards| hazards.forget(addresses(memory)));
        if self.checks(Check::Uninitialized) && !imported {
            poison::apply(device.settings.isa, &device.pool, memory);
        }
    }

    /// Runs a command under watch.
    pub fn execute(&self, device: &Device, queue: usize, step: &Step) -> Result {
        let (probe, start, command) =
            (Probe::new(self, device, queue, step), Instant::now(), &step.recorded.command);
        probe.announce(command, step.recording);
        let outcome = match &step.dispatch {
            Some(dispatch) => dispatch.execute(device, Some(&probe)),
            None => command.execute(step.recording, device, queue),
        };
        probe.finish(start);
        outcome
    }

    fn next_dispatch(&self) -> u64 {
        self.dispatches.fetch_add(1, Ordering::Relaxed)
    }

    /// Adds a slice to the queue's track of the trace.
    pub fn trace(
        &self,
        device: &Device,
        queue: usize,
        category: &str,
        (start, end): (Instant, Instant),
        label: impl FnOnce() -> (String, Value),
    ) {
        let Some(trace) = &self.outputs.trace else { return };
        let microseconds = |span: Duration| span.as_nanos() as f64 / 1e3;
        let begin = microseconds(start.saturating_duration_since(self.clock_zero));
        let (name, arguments) = label();
        let track = device.objects.owner() as usize * 10 + queue;
        let event = json!({
            "ph": "X", "cat": category, "name": name, "args": arguments,
            "pid": std::process::id(), "tid": track, "ts": begin, "dur": microseconds(end - start),
        });
        report_failure(device, trace.path(), trace.append(&event));
    }

    /// `left` is what the application had not destroyed when it destroyed the device.
    pub fn report_leaks(&self, device: &Device, left: &[Option<AnyRef>]) {
        if !self.checks(Check::Leaks) {
            return;
        }
        // For each type, how many are left and the first few of them.
        let mut by_type = BTreeMap::<_, (usize, Vec<_>)>::new();
        for header in left.iter().flatten().map(AnyRef::header) {
            let (count, named) = by_type.entry(header.object_type()).or_default();
            *count += 1;
            if named.len() < LEAKS_NAMED {
                named.push(header);
            }
        }
        // Sets go with their pool.
        by_type.remove(&vk::ObjectType::DESCRIPTOR_SET);
        for (count, named) in by_type.values() {
            let mut list: Vec<_> = named.iter().map(ToString::to_string).collect();
            if *count > named.len() {
                list.push(format!("and {} more", count - named.len()));
            }
            device.reporter.finding(&Message::new(
                "leak",
                named,
                format!("the device is destroyed before {}", list.join(", ")),
            ));
        }
    }
}

/// A full disk spoils the file, and need not spoil the run.
fn report_failure(device: &Device, path: &Path, outcome: std::io::Result<()>) {
    if let Err(cause) = outcome {
        device.reporter.warn_once("output", &[], format_args!("cannot write {path:?}: {cause}"));
    }
}
