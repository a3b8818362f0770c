//! Finds accesses to the same bytes that no barrier, event, semaphore or host wait puts in order.
//!
//! Each past access keeps, per queue, the stages that are ordered after it and those to which it is visible.
//! Vector clocks carry that across queues and through the host.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::core::error::{Message, Subject};
use crate::core::limits::QUEUE_COUNT;
use crate::objects::command_buffer::{Barrier, Scope};
use crate::objects::prelude::*;

const QUEUES: usize = QUEUE_COUNT as usize;
/// Older accesses and signals are forgotten, which keeps the check's time linear.
const MOST_ACCESSES: usize = 4096;
const MOST_SIGNALS: usize = 64;

/// How many commands of each queue lie in the past.
#[derive(Clone, Copy, Default)]
struct Clock([u64; QUEUES]);

impl Clock {
    fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = other.max(*own));
    }

    fn includes(&self, past: &PastAccess) -> bool {
        past.serial <= self.0[past.queue]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// What one command did to one resource.
pub struct MemoryAccess {
    pub kind: AccessKind,
    pub scope: Scope,
    /// Host addresses, sorted, not overlapping and not empty.
    pub runs: Vec<Range<usize>>,
    pub command: String,
    pub resource: String,
    pub subject: Option<Subject>,
}

impl MemoryAccess {
    fn bounds(&self) -> Range<usize> {
        self.runs[0].start..self.runs[self.runs.len() - 1].end
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.runs.len() < other.runs.len() { (self, other) } else { (other, self) };
        let meets = |run: &Range<usize>| {
            many.runs
                .get(many.runs.partition_point(|next| next.end <= run.start))
                .is_some_and(|next| next.start < run.end)
        };
        meets(&few.bounds()) && few.runs.iter().any(meets)
    }

    fn contains(&self, other: &Self) -> bool {
        let own = self.bounds();
        let inner = other.bounds();
        own.start <= inner.start && inner.end <= own.end && (self.runs.len() == 1 || self.runs == other.runs)
    }
}

struct PastAccess {
    access: MemoryAccess,
    queue: usize,
    serial: u64,
    available: bool,
    /// Per queue: the stages that start after it has ended, and the scopes that see what it wrote.
    ordered: [Stage; QUEUES],
    visible: [Vec<Scope>; QUEUES],
}

impl PastAccess {
    fn make_visible(&mut self, queue: usize, scope: Scope) {
        if !self.visible[queue].contains(&scope) {
            self.visible[queue].push(scope);
        }
    }

    /// What is missing between this and a later access to the same bytes, if anything is.
    fn gap(&self, queue: usize, later: &MemoryAccess) -> Option<&'static str> {
        let ordered = self.ordered[queue].intersects(later.scope.stages);
        let safe = match (self.access.kind, later.kind) {
            (AccessKind::Read, AccessKind::Read) | (AccessKind::Atomic, AccessKind::Atomic) => true,
            (AccessKind::Read, _) => ordered,
            (_, AccessKind::Write) => ordered && self.available,
            _ => self.visible[queue].iter().any(|scope| scope.covers(&later.scope)),
        };
        (!safe).then_some(match (ordered, self.queue == queue) {
            (true, _) => "barriers order them, but with access masks or ranges that do not cover both",
            (false, true) => "no barrier between them covers the stages of both",
            (false, false) => "they are on different queues, and no semaphore orders them",
        })
    }
}

#[derive(Default)]
pub struct Hazards {
    past: VecDeque<PastAccess>,
    /// Per queue: what it has run or waited for, and the part of that which the host saw end before a submit.
    known: [Clock; QUEUES],
    settled: [Clock; QUEUES],
    /// What the host has seen end; and what it had, when it last signalled a semaphore or set an event.
    host: Clock,
    host_signal: Clock,
    /// Per queue: what the host had seen end when it submitted each batch that has yet to start.
    submitted_at: [VecDeque<Clock>; QUEUES],
    /// By handle, the values that fences, semaphores and events were signalled with, and when.
    signals: HashMap<u64, VecDeque<(u64, Clock)>>,
}

impl Hazards {
    /// Adds the accesses of a command. Those of one `call` into Vulkan do not conflict with each other.
    pub fn record(&mut self, queue: usize, same_call: bool, accesses: Vec<MemoryAccess>) -> Vec<Message> {
        self.known[queue].0[queue] += u64::from(!same_call);
        let serial = self.known[queue].0[queue];
        let settled = self.settled[queue];
        let mut findings = Vec::new();
        for access in accesses {
            let earlier = self
                .past
                .iter()
                .rev()
                .filter(|past| (past.queue, past.serial) != (queue, serial) && !settled.includes(past));
            let mut conflicts = earlier.filter_map(|past| {
                let gap = past.gap(queue, &access)?;
                past.access.overlaps(&access).then(|| describe(&past.access, &access, gap))
            });
            findings.extend(conflicts.next());
            // Whatever is in order with this access is then in order with those that it replaces.
            self.past.retain(|past| {
                let alike = (past.queue, past.access.kind) == (queue, access.kind)
                    && past.access.scope == access.scope;
                !((access.kind == AccessKind::Write || alike) && access.contains(&past.access))
            });
            if self.past.len() == MOST_ACCESSES {
                self.past.pop_front();
            }
            self.past.push_back(PastAccess {
                access,
                queue,
                serial,
                available: false,
                ordered: Default::default(),
                visible: Default::default(),
            });
        }
        findings
    }

    /// Applies barriers that act at once. With an `event`, they cover only what came before it was set.
    pub fn barriers(&mut self, queue: usize, barriers: &[Barrier], event: Option<u64>) {
        let limit = event.map_or(self.known[queue], |event| self.signaled(event, u64::MAX));
        if event.is_some() {
            self.settled[queue].merge(&self.host_signal);
        }
        for past in self.past.iter_mut().filter(|past| limit.includes(past)) {
            let ordered = past.ordered[queue];
            let bounds = past.access.bounds();
            for barrier in barriers {
                let waited_for = barrier.before.stages_and_earlier();
                let direct = past.queue == queue && waited_for.intersects(past.access.scope.stages);
                if !direct && !waited_for.intersects(ordered) {
                    continue;
                }
                past.ordered[queue] |= barrier.after.stages_and_later();
                if barrier.bytes.start < bounds.end && bounds.start < barrier.bytes.end {
                    past.available |= barrier.before.expanded().covers(&past.access.scope);
                    if past.available {
                        past.make_visible(queue, barrier.after.expanded());
                    }
                }
            }
        }
    }

    pub fn signal(&mut self, queue: usize, handle: u64, value: u64) {
        let history = self.signals.entry(handle).or_default();
        if history.len() == MOST_SIGNALS {
            history.pop_front();
        }
        history.push_back((value, self.known[queue]));
    }

    /// The clock of the first signal that reached `value`, or else of the last.
    fn signaled(&self, handle: u64, value: u64) -> Clock {
        let signal = self
            .signals
            .get(&handle)
            .and_then(|history| history.iter().find(|(reached, _)| *reached >= value).or(history.back()));
        signal.map(|(_, clock)| *clock).unwrap_or_default()
    }

    pub fn wait_for_semaphore(&mut self, queue: usize, handle: u64, value: u64, stages: Stage) {
        let clock = self.signaled(handle, value);
        let scope = Scope { stages, accesses: Access::from_raw(u64::MAX) };
        let stages = scope.stages_and_later();
        self.known[queue].merge(&clock);
        self.settled[queue].merge(&self.host_signal);
        for past in self.past.iter_mut().filter(|past| clock.includes(past)) {
            past.available = true;
            past.ordered[queue] |= stages;
            past.make_visible(queue, Scope { stages, ..scope });
        }
    }

    pub fn submit_batch(&mut self, queue: usize) {
        self.submitted_at[queue].push_back(self.host);
    }

    pub fn start_batch(&mut self, queue: usize) {
        let submitted_at = self.submitted_at[queue].pop_front().unwrap_or_default();
        self.settled[queue].merge(&submitted_at);
        self.known[queue].merge(&submitted_at);
    }

    pub fn host_signals(&mut self) {
        self.host_signal = self.host;
    }

    /// The host has seen a fence, semaphore or event reach `value`. With the device `idle`, all that the host has
    /// seen end is before any command still to run.
    pub fn host_sees(&mut self, handle: u64, value: u64, idle: bool) {
        self.host.merge(&self.signaled(handle, value));
        if idle {
            self.past.retain(|past| !self.host.includes(past));
            if self.past.is_empty() {
                self.signals.clear();
            }
        }
    }

    /// New memory may take the addresses of memory that was freed.
    pub fn forget(&mut self, bytes: Range<usize>) {
        self.past.retain(|past| !bytes.contains(&past.access.bounds().start));
    }
}

fn describe(earlier: &MemoryAccess, later: &MemoryAccess, gap: &str) -> Message {
    let noun = |access: &MemoryAccess| if access.kind == AccessKind::Read { "read" } else { "write" };
    let does = if later.kind == AccessKind::Read { "reads" } else { "writes" };
    let did = if earlier.kind == AccessKind::Read { "read" } else { "wrote" };
    let what = if earlier.resource == later.resource {
        "it".into()
    } else {
        format!("the same memory as {}", earlier.resource)
    };
    let text = format!(
        "{} after {}: {} {does} {} after {} {did} {what}; {gap}",
        noun(later),
        noun(earlier),
        later.command,
        later.resource,
        earlier.command
    );
    Message {
        id: "hazard".into(),
        text,
        subjects: [&later.subject, &earlier.subject].into_iter().flatten().cloned().collect(),
    }
}
