//! Finds accesses to the same bytes that no barrier, event, semaphore or host wait puts in order.
//!
//! Each past access keeps, per queue, the stages that are ordered after it and those to which it is visible.
//! Vector clocks carry that across queues and through the host.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::error::{Message, Subject};
use crate::physical::QUEUE_COUNT;
use crate::prelude::*;

const QUEUES: usize = QUEUE_COUNT as usize;
/// Older accesses and signals are forgotten, which keeps the check's time linear.
const MOST_ACCESSES: usize = 4096;
const MOST_SIGNALS: usize = 64;
const EVERY_STAGE: Stage = Stage::from_raw(u64::MAX);

/// How many commands of each queue lie in the past.
#[derive(Clone, Copy, Default)]
pub struct Clock([u64; QUEUES]);

impl Clock {
    fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = other.max(*own));
    }

    fn includes(&self, past: &Past) -> bool {
        past.serial <= self.0[past.queue]
    }
}

/// Stages with access types. An access belongs to a scope if they share one of each.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub stages: Stage,
    pub accesses: Access,
}

impl Scope {
    fn covers(&self, access: &Self) -> bool {
        self.stages.intersects(access.stages) && self.accesses.intersects(access.accesses)
    }

    /// With the stages that stand for several spelled out.
    fn expanded(mut self) -> Self {
        if self.stages.contains(Stage::ALL_COMMANDS) {
            self.stages = EVERY_STAGE;
        } else if self.stages.contains(Stage::ALL_TRANSFER) {
            self.stages |= Stage::COPY | Stage::BLIT | Stage::CLEAR | Stage::RESOLVE;
        }
        self
    }

    /// The stages of an execution dependency: those given, and those logically before or after them.
    fn ordering(&self, whole_pipe: Stage, given: Stage, implied: Stage) -> Stage {
        match self.expanded().stages {
            stages if stages.contains(whole_pipe) => EVERY_STAGE,
            stages if stages.contains(given) => stages | implied,
            stages => stages,
        }
    }
}

#[derive(Clone)]
pub struct Barrier {
    pub before: Scope,
    pub after: Scope,
    /// Host addresses.
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

/// What one command did to one resource.
pub struct Touch {
    pub kind: Kind,
    pub scope: Scope,
    /// Host addresses, sorted, not overlapping and not empty.
    pub runs: Vec<Range<usize>>,
    pub command: String,
    pub resource: String,
    pub subject: Option<Subject>,
}

impl Touch {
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
        let (own, inner) = (self.bounds(), other.bounds());
        own.start <= inner.start && inner.end <= own.end && (self.runs.len() == 1 || self.runs == other.runs)
    }
}

struct Past {
    touch: Touch,
    queue: usize,
    serial: u64,
    available: bool,
    /// Per queue: the stages that start after it has ended, and the scopes that see what it wrote.
    ordered: [Stage; QUEUES],
    visible: [Vec<Scope>; QUEUES],
}

impl Past {
    fn make_visible(&mut self, queue: usize, scope: Scope) {
        if !self.visible[queue].contains(&scope) {
            self.visible[queue].push(scope);
        }
    }

    /// What is missing between this and a later access to the same bytes, if anything is.
    fn gap(&self, queue: usize, later: &Touch) -> Option<&'static str> {
        let ordered = self.ordered[queue].intersects(later.scope.stages);
        let safe = match (self.touch.kind, later.kind) {
            (Kind::Read, Kind::Read) | (Kind::Atomic, Kind::Atomic) => true,
            (Kind::Read, _) => ordered,
            (_, Kind::Write) => ordered && self.available,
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
    past: VecDeque<Past>,
    /// Per queue: what it has run or waited for, and the part of that which the host saw end before a submit.
    known: [Clock; QUEUES],
    settled: [Clock; QUEUES],
    /// What the host has seen end; and what it had, when it last signalled a semaphore or set an event.
    host: Clock,
    host_signal: Clock,
    /// By handle, the values that fences, semaphores and events were signalled with, and when.
    signals: HashMap<u64, VecDeque<(u64, Clock)>>,
}

impl Hazards {
    /// Adds the accesses of a command. Those of one `call` into Vulkan do not conflict with each other.
    pub fn record(&mut self, queue: usize, same_call: bool, touches: Vec<Touch>) -> Vec<Message> {
        self.known[queue].0[queue] += u64::from(!same_call);
        let (serial, settled) = (self.known[queue].0[queue], self.settled[queue]);
        let mut findings = Vec::new();
        for touch in touches {
            let earlier = self
                .past
                .iter()
                .rev()
                .filter(|past| (past.queue, past.serial) != (queue, serial) && !settled.includes(past));
            let mut conflicts = earlier.filter_map(|past| {
                Some((past, past.gap(queue, &touch).filter(|_| past.touch.overlaps(&touch))?))
            });
            findings.extend(conflicts.next().map(|(past, gap)| describe(&past.touch, &touch, gap)));
            // Whatever is in order with this access is then in order with those that it replaces.
            self.past.retain(|past| {
                let alike =
                    (past.queue, past.touch.kind) == (queue, touch.kind) && past.touch.scope == touch.scope;
                !((touch.kind == Kind::Write || alike) && touch.contains(&past.touch))
            });
            if self.past.len() == MOST_ACCESSES {
                self.past.pop_front();
            }
            self.past.push_back(Past {
                touch,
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
            let (ordered, bounds) = (past.ordered[queue], past.touch.bounds());
            for barrier in barriers {
                let waited_for = barrier.before.ordering(
                    Stage::BOTTOM_OF_PIPE,
                    Stage::COMPUTE_SHADER,
                    Stage::DRAW_INDIRECT,
                );
                let direct = past.queue == queue && waited_for.intersects(past.touch.scope.stages);
                if !direct && !waited_for.intersects(ordered) {
                    continue;
                }
                past.ordered[queue] |=
                    barrier.after.ordering(Stage::TOP_OF_PIPE, Stage::DRAW_INDIRECT, Stage::COMPUTE_SHADER);
                if barrier.bytes.start < bounds.end && bounds.start < barrier.bytes.end {
                    past.available |= barrier.before.expanded().covers(&past.touch.scope);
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
        let (clock, scope) =
            (self.signaled(handle, value), Scope { stages, accesses: Access::from_raw(u64::MAX) });
        let stages = scope.ordering(Stage::TOP_OF_PIPE, Stage::DRAW_INDIRECT, Stage::COMPUTE_SHADER);
        self.known[queue].merge(&clock);
        self.settled[queue].merge(&self.host_signal);
        for past in self.past.iter_mut().filter(|past| clock.includes(past)) {
            past.available = true;
            past.ordered[queue] |= stages;
            past.make_visible(queue, Scope { stages, ..scope });
        }
    }

    pub fn host_clock(&self) -> Clock {
        self.host
    }

    /// `submitted` is the host's clock when the batch was submitted.
    pub fn start_batch(&mut self, queue: usize, submitted: &Clock) {
        self.settled[queue].merge(submitted);
        self.known[queue].merge(submitted);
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
        self.past.retain(|past| !bytes.contains(&past.touch.bounds().start));
    }
}

fn describe(earlier: &Touch, later: &Touch, gap: &str) -> Message {
    let noun = |touch: &Touch| if touch.kind == Kind::Read { "read" } else { "write" };
    let (does, did) = (
        if later.kind == Kind::Read { "reads" } else { "writes" },
        if earlier.kind == Kind::Read { "read" } else { "wrote" },
    );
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

impl Device {
    /// Tells the hazard check of something, if it is on.
    pub fn track(&self, tell: impl FnOnce(&mut Hazards)) {
        if let Some(hazards) = self.inspector.as_ref().and_then(|inspector| inspector.hazards.as_ref()) {
            tell(&mut hazards.lock());
        }
    }

    /// The host has seen the object with this header reach `value`, or its latest signal for `u64::MAX`.
    pub fn host_sees(&self, header: &crate::object::Header, value: u64) {
        self.track(|hazards| {
            hazards.host_sees(header.raw_handle(), value, self.queues().iter().all(|queue| queue.is_idle()))
        });
    }
}
