//! Happens-before, for one kind of memory, as the Vulkan memory model builds it from barriers and atomics.
//!
//! Where this is simpler than the model, it orders more and never less, so that a race which it finds is one.

use hashbrown::HashMap;
use softtensor_shader::{Memory, Scope};

use super::clock::Clock;

/// Who made an access, and when.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Moment {
    /// Workgroups count from 1, in the order in which they run.
    pub workgroup: u32,
    pub time: u32,
    pub invocation: u16,
}

/// Whose accesses an entry of a clock covers, within a workgroup.
#[derive(Clone, Copy)]
enum Agent {
    Invocation(u16),
    Subgroup(usize),
    Workgroup,
    /// Only its reads.
    Readers,
}

impl Agent {
    fn key(self, workgroup: u32) -> u64 {
        let (kind, number) = match self {
            Self::Invocation(number) => (0, number.into()),
            Self::Subgroup(number) => (1, number as u64),
            Self::Workgroup => (2, 0),
            Self::Readers => (3, 0),
        };
        u64::from(workgroup) << 12 | number << 2 | kind
    }
}

/// How far barriers have ordered the accesses of some invocations for one another.
#[derive(Clone, Copy, Default)]
struct Barriers {
    /// The latest release by any of them, with a scope that covers them all.
    released: u32,
    /// What that was at their latest control barrier.
    ordered: u32,
}

/// All that happened before a release.
#[derive(Clone, Default)]
struct Release {
    known: Clock,
    /// The times for the invocation itself, its subgroup, its workgroup and that one's reads.
    times: [u32; 4],
}

#[derive(Clone, Default)]
struct Invocation {
    /// What it has acquired.
    known: Clock,
    /// What its atomics have read, which its next acquire takes.
    pending: Clock,
    /// Its latest release of any scope, and that of the device's. Its atomic writes pass these on.
    releases: [Option<Release>; 2],
}

/// What was released to an atomic variable.
#[derive(Default)]
struct Released {
    to_device: Clock,
    workgroup: u32,
    to_workgroup: Clock,
}

#[derive(Default)]
pub struct Order {
    subgroup_size: usize,
    /// These four are of the workgroup that is running.
    invocations: Vec<Invocation>,
    subgroups: Vec<Barriers>,
    workgroup: Barriers,
    /// The time of the latest control barrier, which orders a write after earlier reads whatever its semantics.
    met: u32,
    atomics: HashMap<(bool, usize), Released>,
}

impl Order {
    pub fn start_workgroup(&mut self, subgroup_size: u32) {
        self.subgroup_size = subgroup_size as usize;
        self.invocations.clear();
        self.subgroups.clear();
        (self.workgroup, self.met) = Default::default();
    }

    /// The number of atomic variables that hold clocks.
    pub fn atomics(&self) -> usize {
        self.atomics.len()
    }

    fn subgroup_of(&self, moment: Moment) -> usize {
        usize::from(moment.invocation) / self.subgroup_size
    }

    /// Makes room for an invocation.
    fn enter(&mut self, now: Moment) -> usize {
        let index = usize::from(now.invocation);
        if index >= self.invocations.len() {
            self.invocations.resize_with(index + 1, Invocation::default);
            self.subgroups.resize(self.subgroup_of(now) + 1, Barriers::default());
        }
        index
    }

    /// Whether an `earlier` access happens before one `now`.
    #[inline]
    pub fn is_before(&self, earlier: Moment, is_read: bool, now: Moment) -> bool {
        let is_near = earlier.workgroup == now.workgroup
            && (earlier.invocation == now.invocation
                || earlier.time <= if is_read { self.met } else { self.workgroup.ordered });
        is_near || self.is_known(earlier, is_read, now)
    }

    fn is_known(&self, earlier: Moment, is_read: bool, now: Moment) -> bool {
        let subgroup = self.subgroup_of(earlier);
        if earlier.workgroup == now.workgroup
            && self.subgroups.get(subgroup).is_some_and(|barriers| earlier.time <= barriers.ordered)
            && subgroup == self.subgroup_of(now)
        {
            return true;
        }
        let Some(Invocation { known, .. }) = self.invocations.get(usize::from(now.invocation)) else {
            return false;
        };
        let covers = |agent: Agent| earlier.time <= known.time(agent.key(earlier.workgroup));
        !known.is_empty()
            && ([Agent::Invocation(earlier.invocation), Agent::Subgroup(subgroup), Agent::Workgroup]
                .into_iter()
                .any(covers)
                || (is_read && covers(Agent::Readers)))
    }

    pub fn acquire(&mut self, now: Moment) {
        if let Some(invocation) = self.invocations.get_mut(usize::from(now.invocation)) {
            invocation.known.join(&std::mem::take(&mut invocation.pending));
        }
    }

    pub fn release(&mut self, now: Moment, scope: Scope) {
        if scope == Scope::Invocation {
            return;
        }
        let (index, subgroup) = (self.enter(now), self.subgroup_of(now));
        self.subgroups[subgroup].released = now.time;
        if scope >= Scope::Group {
            self.workgroup.released = now.time;
        }
        let invocation = &mut self.invocations[index];
        let times = [now.time, self.subgroups[subgroup].ordered, self.workgroup.ordered, self.met];
        let release = Some(Release { known: invocation.known.clone(), times });
        if scope == Scope::Device {
            invocation.releases[1] = release.clone();
        }
        invocation.releases[0] = release;
    }

    /// Call once for a control barrier, when all the invocations of its scope have reached it.
    pub fn barrier(&mut self, now: Moment, scope: Scope) {
        self.enter(now);
        let subgroup = self.subgroup_of(now);
        let (barriers, members) = if scope == Scope::Subgroup {
            let members = self.invocations.chunks_mut(self.subgroup_size).nth(subgroup).unwrap_or_default();
            (&mut self.subgroups[subgroup], members)
        } else {
            self.met = now.time;
            (&mut self.workgroup, &mut self.invocations[..])
        };
        barriers.ordered = barriers.released;
        let [mut known, mut pending] = [(); 2].map(|()| Clock::default());
        for member in &*members {
            known.join(&member.known);
            pending.join(&member.pending);
        }
        for member in members.iter_mut().filter(|_| !known.is_empty() || !pending.is_empty()) {
            (member.known, member.pending) = (known.clone(), pending.clone());
        }
    }

    /// Notes an invocation that will take part in a barrier.
    pub fn arrive(&mut self, now: Moment) {
        self.enter(now);
    }

    pub fn read_atomic(&mut self, now: Moment, memory: Memory, address: usize) {
        let index = self.enter(now);
        let Some(released) = self.atomics.get(&(memory == Memory::Shared, address)) else { return };
        let pending = &mut self.invocations[index].pending;
        pending.join(&released.to_device);
        if released.workgroup == now.workgroup {
            pending.join(&released.to_workgroup);
        }
    }

    /// Every write is taken to continue the release sequences before it.
    pub fn write_atomic(&mut self, now: Moment, memory: Memory, address: usize) {
        let index = self.enter(now);
        let agents = [
            Agent::Invocation(now.invocation),
            Agent::Subgroup(self.subgroup_of(now)),
            Agent::Workgroup,
            Agent::Readers,
        ];
        let [any, wide] = &self.invocations[index].releases;
        // The workgroup needs no word of what a barrier has ordered, and no other can read a shared variable.
        let near = any.as_ref().filter(|release| release.times[0] > self.workgroup.ordered);
        let far = wide.as_ref().filter(|_| memory == Memory::Device);
        if near.is_none() && far.is_none() {
            return;
        }
        let released = self.atomics.entry((memory == Memory::Shared, address)).or_default();
        if std::mem::replace(&mut released.workgroup, now.workgroup) != now.workgroup {
            released.to_workgroup = Clock::default();
        }
        let near = near.filter(|near| far.is_none_or(|far| far.times != near.times));
        for (release, clock) in [(near, &mut released.to_workgroup), (far, &mut released.to_device)] {
            let Some(Release { known, times }) = release else { continue };
            clock.join(known);
            agents.iter().zip(times).for_each(|(agent, &time)| clock.raise(agent.key(now.workgroup), time));
        }
    }
}
