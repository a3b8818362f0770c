//! The debugging tools: checks, dumps and traces. A device has an [`Inspector`] only if one of them is on.

mod commands;
mod dump;
mod footprint;
pub mod hazards;
mod json_list;
mod poison;
mod probe;
mod watched;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use softtensor_graph::Inspection;
use softtensor_tensor::Span;

pub use dump::Dump;
use hazards::Hazards;
pub use json_list::JsonList;
pub use probe::{Probe, addresses};
pub use watched::Watched;

use crate::command::Step;
use crate::error::Message;
use crate::object::AnyRef;
use crate::prelude::*;
use crate::query::timestamp;
use crate::settings::{Check, Settings};

pub struct Inspector {
    settings: Arc<Settings>,
    pub hazards: Option<Mutex<Hazards>>,
    dispatches: AtomicU64,
}

/// A list of leaks longer than this says nothing more.
const LEAKS_NAMED: usize = 10;

/// Counting from the monotonic clock's zero lines a trace up with timestamp queries and with the system's traces.
static CLOCK_ZERO: LazyLock<Instant> = LazyLock::new(|| Instant::now() - Duration::from_nanos(timestamp()));

impl Inspector {
    pub fn new(settings: &Arc<Settings>) -> Option<Self> {
        (!settings.checks.is_empty() || settings.dump.is_some() || settings.trace.is_some()).then(|| Self {
            settings: settings.clone(),
            hazards: settings.checks.contains(&Check::Hazards).then(Mutex::default),
            dispatches: AtomicU64::new(0),
        })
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
        let Some(trace) = &self.settings.trace else { return };
        let microseconds = |span: Duration| span.as_nanos() as f64 / 1e3;
        let begin = microseconds(start.saturating_duration_since(*CLOCK_ZERO));
        let (name, arguments) = label();
        let track = device.objects.owner() as usize * 10 + queue;
        let event = json!({
            "ph": "X", "cat": category, "name": name, "args": arguments,
            "pid": std::process::id(), "tid": track, "ts": begin, "dur": microseconds(end - start),
        });
        report_failure(device, trace.path(), trace.append(&event));
    }

    /// `left` is what the application had not destroyed when it destroyed the device.
    pub fn report_leaks(&self, device: &Device, left: &[AnyRef]) {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        // Sets go with their pool.
        for header in left
            .iter()
            .map(AnyRef::header)
            .filter(|header| header.object_type() != vk::ObjectType::DESCRIPTOR_SET)
        {
            by_kind.entry(header.object_type()).or_default().push(header);
        }
        for headers in by_kind.values().filter(|_| self.checks(Check::Leaks)) {
            let named = &headers[..headers.len().min(LEAKS_NAMED)];
            let mut list: Vec<_> = named.iter().map(ToString::to_string).collect();
            if headers.len() > named.len() {
                list.push(format!("and {} more", headers.len() - named.len()));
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
