//! What one running command tells the inspector.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::time::Instant;

use antidote::Mutex;
use serde_json::{Value, json};
use softtensor_graph::{Event, OperatorInfo, PortInfo};
use softtensor_render::{Draw, Target};
use softtensor_shader::Resource;
use softtensor_tensor::{BackedTensor, Span, TensorRef};
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::hazards::{AccessKind, MemoryAccess};
use super::nans::NanTrails;
use super::resources::WatchedResources;
use super::transfers::stages_of;
use super::values::runs;
use super::{Inspector, drawing, labels, poison, report_failure};
use crate::core::error::{Message, Subject};
use crate::core::handle::Header;
use crate::core::settings::Check;
use crate::objects::command_buffer::{Barrier, Command, Recorded, Recording, Scope, Work, host_addresses};
use crate::objects::graph_session::Session;
use crate::objects::memory::Bindable;
use crate::objects::observer::{CommandObserver, NamedResources, ResourceWatcher};
use crate::objects::pipeline::PipelineKind;
use crate::objects::prelude::*;
use crate::objects::queue::Queue;

pub struct CommandInspector<'a> {
    inspector: &'a Inspector,
    device: &'a Device,
    queue: &'a Queue,
    start: Instant,
    recorded: &'a Recorded,
    continues_call: bool,
    pipeline: Option<&'a Header>,
    /// The source file of a compute shader, if its module names one.
    shader: Option<&'a str>,
    noted: Mutex<Vec<MemoryAccess>>,
    dispatch: OnceLock<u64>,
    /// Empty unless the command runs a graph.
    operators: &'a [OperatorInfo],
    nans: Mutex<NanTrails>,
    /// The host addresses that a draw renders to.
    attachments: OnceLock<Vec<Range<usize>>>,
}

/// How a message names a resource.
#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub subject: Option<Subject>,
}

impl From<&Header> for Name {
    fn from(header: &Header) -> Self {
        Self { text: header.to_string(), subject: Some(header.subject()) }
    }
}

impl<'a> CommandInspector<'a> {
    pub fn new(
        inspector: &'a Inspector,
        queue: &'a Queue,
        recording: &'a Recording,
        recorded: &'a Recorded,
        continues_call: bool,
    ) -> Self {
        let pipeline = recorded.command.pipeline().map(|pipeline| &recording.objects[pipeline]);
        let operators = match pipeline.map(|pipeline| &pipeline.kind) {
            Some(PipelineKind::Graph(graph)) => graph.operators(),
            _ => &[],
        };
        let shader = match pipeline.map(|pipeline| &pipeline.kind) {
            Some(PipelineKind::Compute(program, _)) => program.source_file(),
            _ => None,
        };
        Self {
            inspector,
            device: &queue.device,
            queue,
            start: Instant::now(),
            recorded,
            continues_call,
            pipeline: pipeline.map(|pipeline| pipeline.header()),
            shader,
            noted: Mutex::default(),
            dispatch: OnceLock::new(),
            operators,
            nans: Mutex::default(),
            attachments: OnceLock::new(),
        }
    }

    /// How messages name the command.
    fn command(&self) -> String {
        let pipeline = self.pipeline.map(|pipeline| format!(", {pipeline}")).unwrap_or_default();
        format!("{} (command {}{pipeline})", self.recorded.name, self.recorded.index)
    }

    fn pipeline_name(&self) -> Option<String> {
        self.pipeline?.subject().name
    }

    pub fn checks(&self, check: Check) -> bool {
        self.inspector.checks(check)
    }

    /// Whether the bytes overlap an attachment of the draw. The rules for reading those are not a barrier's.
    pub fn is_attachment(&self, bytes: Span) -> bool {
        let bytes = host_addresses(bytes);
        self.attachments.get().into_iter().flatten().any(|own| own.start < bytes.end && bytes.start < own.end)
    }

    /// `text` follows the name of the command.
    pub fn report(&self, id: &'static str, name: Option<&Name>, text: impl std::fmt::Display) {
        let subjects = self.pipeline.map(Header::subject).into_iter();
        let subjects = subjects.chain(name.and_then(|name| name.subject.clone())).collect();
        self.device.reporter.finding(&Message {
            id: id.into(),
            text: format!("{} {text}", self.command()),
            subjects,
        });
    }

    /// Reports a read that is about to find bytes which nobody wrote. Returns whether it did.
    pub fn check_read(&self, name: &Name, whole: Span, read: Span) -> bool {
        if !self.checks(Check::Uninitialized) {
            return false;
        }
        let Some(offset) = poison::find(read, whole) else { return false };
        let offset = read.as_ptr().addr() - whole.as_ptr().addr() + offset;
        let text = format_args!("reads {}, of which byte {offset} was never written", name.text);
        self.report("uninitialized", Some(name), text);
        true
    }

    /// The scope has the access types, other than those for all memory, of which a barrier needs one.
    /// `runs` are in order and apart.
    pub fn note_access(
        &self,
        name: Name,
        kind: AccessKind,
        Scope { stages, accesses }: Scope,
        mut runs: Vec<Range<usize>>,
    ) {
        runs.retain(|run| !run.is_empty());
        let general = match kind {
            AccessKind::Read => Access::MEMORY_READ,
            AccessKind::Write => Access::MEMORY_WRITE,
            AccessKind::Atomic => Access::MEMORY_READ | Access::MEMORY_WRITE,
        };

        if !runs.is_empty() {
            let scope = Scope { stages, accesses: accesses | general };
            let command = self.command();
            self.noted.lock().push(MemoryAccess {
                kind,
                scope,
                runs,
                command,
                resource: name.text,
                subject: name.subject,
            });
        }
    }

    pub fn note_lack_of_memory(&self) {
        let text = format_args!("the checks miss some accesses, for lack of memory");
        self.device.reporter.warn_once("out-of-memory", &[], text);
    }

    /// Call before the access. `whole` holds every one of `parts`.
    pub fn access<'s>(
        &self,
        name: Name,
        accesses: Access,
        whole: Span,
        parts: impl Iterator<Item = Span<'s>>,
    ) {
        let reads = !accesses.intersects(Access::TRANSFER_WRITE | Access::DATA_GRAPH_WRITE_ARM);
        let mut judging = reads && self.checks(Check::Uninitialized);
        let mut runs = Vec::new();
        if !judging && !self.checks(Check::Hazards) {
            return;
        }
        for part in parts {
            judging = judging && !self.check_read(&name, whole, part);
            if runs.try_push(host_addresses(part)).is_err() {
                return self.note_lack_of_memory();
            }
        }
        let stages = match accesses {
            Access::INDIRECT_COMMAND_READ => Stage::DRAW_INDIRECT,
            Access::INDEX_READ => Stage::INDEX_INPUT,
            Access::VERTEX_ATTRIBUTE_READ => Stage::VERTEX_ATTRIBUTE_INPUT,
            _ => stages_of(&self.recorded.command),
        };
        self.note_access(
            name,
            if reads { AccessKind::Read } else { AccessKind::Write },
            Scope { stages, accesses },
            runs,
        );
    }

    pub fn access_tensor(&self, name: Name, accesses: Access, tensor: &TensorRef) {
        self.access(name, accesses, tensor.span(), runs(tensor));
    }

    pub fn barriers(&self, barriers: &[Barrier], event: Option<&Header>) {
        self.inspector
            .track(|hazards| hazards.barriers(self.queue.number, barriers, event.map(Header::raw_handle)));
    }

    pub fn signal(&self, object: &Header) {
        self.inspector.track(|hazards| hazards.signal(self.queue.number, object.raw_handle(), 0));
    }

    /// A dispatch that has tensors takes a number, whether or not the filter admits them.
    fn dispatch_number(&self) -> Option<u64> {
        let dump = self.inspector.outputs.dump.as_ref()?;
        Some(*self.dispatch.get_or_init(|| dump.next_dispatch()))
    }

    fn pipeline_number(&self) -> Option<u64> {
        self.inspector.pipeline_number(self.pipeline?)
    }

    /// `origin` is a JSON object.
    pub fn dump(&self, tensor: &TensorRef, origin: impl FnOnce() -> Value) {
        let Some((dump, dispatch)) = self.inspector.outputs.dump.as_ref().zip(self.dispatch_number()) else {
            return;
        };
        let mut entry = origin();
        entry["dispatch"] = json!(dispatch);
        entry["command"] = json!(self.recorded.name);
        entry["pipeline"] = json!(self.pipeline_name());
        if let Some(file) = self.shader {
            entry["shader"] = json!(file);
        }
        entry["pipeline_number"] = json!(self.pipeline_number());

        let settings = &self.inspector.settings;
        let operator = entry["index"].as_u64().zip(entry["operator"].as_str());
        let names = ["layer", "tensor", "pipeline"].map(|key| entry[key].as_str().unwrap_or_default());
        if settings.dump_filter.admits(dispatch, operator, &names) {
            let outcome = if settings.dumps_statistics {
                dump.summarize(tensor, entry)
            } else {
                dump.write(tensor, entry)
            };
            report_failure(&self.device.reporter, dump.path(), outcome);
        } else {
            self.inspector.has_filtered_dump.store(true, Ordering::Relaxed);
        }
    }
}

impl CommandObserver for CommandInspector<'_> {
    fn watch_shader<'a>(
        &'a self,
        stage: Stage,
        resources: &'a dyn NamedResources,
        declared: &'a [Resource],
    ) -> Box<dyn ResourceWatcher + 'a> {
        Box::new(WatchedResources::new(resources, self, stage, declared))
    }

    fn watch_graph<'a>(
        &'a self,
        resources: &'a dyn NamedResources,
        session: &Object<Session>,
        ports: &[PortInfo],
        tensors: &[BackedTensor<'a>],
    ) -> Box<dyn ResourceWatcher + 'a> {
        let watched = WatchedResources::new(resources, self, Stage::DATA_GRAPH_ARM, &[]);
        for (index, (port, &tensor)) in ports.iter().zip(tensors).enumerate() {
            watched.note_port(port, tensor);
            if self.checks(Check::Nan) && !port.is_output {
                self.nans.lock().see_input(index, port, tensor.window());
            }
        }
        for binding in session.memory_bindings() {
            let memory = binding.span();
            self.access(
                session.header().into(),
                Access::DATA_GRAPH_WRITE_ARM,
                memory,
                std::iter::once(memory),
            );
        }
        Box::new(watched)
    }

    fn draw_starts(
        &self,
        draw: &Draw,
        target: &Target,
        vertex_buffers: &[Option<&Header>],
        index_buffer: Option<&Header>,
    ) {
        self.attachments.get_or_init(|| drawing::attachment_bytes(target));
        let is_wanted =
            [Check::Hazards, Check::Uninitialized, Check::Bounds].into_iter().any(|check| self.checks(check));
        if is_wanted && drawing::announce_fetches(self, draw, vertex_buffers, index_buffer).is_err() {
            self.note_lack_of_memory();
        }
    }

    fn graph_event(&self, event: Event) {
        match event {
            Event::Step { operators, start, end } => {
                self.inspector.trace(self.queue, "operator", (start, end), || {
                    let infos: Vec<_> =
                        operators.iter().map(|operator| &self.operators[operator.index]).collect();
                    let (name, mut arguments) = labels::kernel_slice(&infos);
                    arguments["pipeline_number"] = json!(self.pipeline_number());
                    (name, arguments)
                })
            }
            Event::Result { operator, output, tensor } => {
                let info = &self.operators[operator.index];
                self.dump(&tensor, || labels::result_entry(info, output));
                let finding = self.checks(Check::Nan).then(|| self.nans.lock().see_result(info, &tensor));
                if let Some(text) = finding.flatten() {
                    self.report("nan", None, text);
                }
            }
            Event::Violation { operator, condition, position } => {
                let place = self.operators[operator.index].place();
                let text = format_args!("breaks a REQUIRE of TOSA in {place}, at {position:?}: {condition}");
                self.report("require", None, text);
            }
        }
    }

    fn finish(self: Box<Self>) {
        let Recorded { command, name, index } = self.recorded;
        if stages_of(command).is_empty() {
            return;
        }
        let label = || {
            let title = self.pipeline_name().unwrap_or_else(|| self.shader.unwrap_or(name).to_string());
            let mut arguments =
                json!({ "command": name, "index": index, "pipeline_number": self.pipeline_number() });
            if let Command::Dispatch { work: Work::Groups { count, .. }, .. } = command {
                arguments["workgroups"] = json!(count);
            }
            if let Some(file) = self.shader {
                arguments["shader"] = json!(file);
            }
            (title, arguments)
        };
        // Draws run together, so their rendering has one slice for them all.
        if !matches!(command, Command::BeginRendering(_) | Command::Draw(_)) {
            self.inspector.trace(self.queue, "command", (self.start, Instant::now()), label);
        }
        let noted = self.noted.into_inner();
        let findings =
            self.inspector.track(|hazards| hazards.record(self.queue.number, self.continues_call, noted));
        for finding in findings.iter().flatten() {
            self.device.reporter.finding(finding);
        }
    }
}
