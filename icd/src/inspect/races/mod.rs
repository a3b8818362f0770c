//! Finds data races within one dispatch. Its workgroups run one after another, and tell of each access to memory
//! that they may share. [`Shadow`] remembers the accesses before, and [`Order`] says whether those happen before it.

mod clock;
mod order;
mod shadow;

use std::sync::Arc;

use softtensor_shader::{Action, Memory, Scope, Site, TracedLane};

use self::order::{Moment, Order};
use self::shadow::{Cell, Shadow, Stamp, bytes_of};

/// The detector forgets the accesses so far when it holds about this much.
const MAX_BYTES: usize = 512 << 20;
/// About what a release adds to a clock, and what an atomic variable with clocks takes.
const CLOCK_BYTES: usize = 512;
/// The most races that are reported for one dispatch.
const MAX_RACES: usize = 8;

/// One of the two accesses of a race.
pub struct Side {
    pub site: Arc<Site>,
    pub invocation: u16,
    pub workgroup: [u32; 3],
}

pub struct Race {
    pub memory: Memory,
    /// Of the first byte in question, as a [`TracedLane`] has it.
    pub address: usize,
    /// In the order in which they ran.
    pub sides: [Side; 2],
}

#[derive(Default)]
pub struct Detector {
    /// By their numbers.
    sites: Vec<Option<Arc<Site>>>,
    /// Those that have started, in order.
    workgroups: Vec<[u32; 3]>,
    /// Advances after each release and barrier. If it stops at its maximum, more is ordered.
    time: u32,
    /// The workgroup barriers that each invocation has passed, and the most that any has.
    barriers_passed: Vec<u32>,
    barriers: u32,
    atomic_releases: usize,
    /// These two are by [`Memory`].
    orders: [Order; 2],
    shadows: [Shadow; 2],
    /// At most one for each pair of places in the source.
    pub races: Vec<Race>,
    pub lacks_memory: bool,
}

fn writes(action: Action) -> bool {
    matches!(action, Action::Write(_) | Action::Atomic { writes: true, .. })
}

/// Whether two accesses to the same bytes need an order.
fn conflict(first: Action, second: Action, is_one_workgroup: bool) -> bool {
    let needed = if is_one_workgroup { Scope::Subgroup } else { Scope::Device };
    let is_atomic = |action| matches!(action, Action::Atomic { semantics, .. } if semantics.scope >= needed);
    (writes(first) || writes(second)) && !(is_atomic(first) && is_atomic(second))
}

impl Detector {
    /// Follows one instruction, as [`Resources::traced`](softtensor_shader::Resources::traced) tells of it.
    pub fn follow(&mut self, number: u32, site: &Arc<Site>, workgroup: [u32; 3], lanes: &[TracedLane]) {
        if self.workgroups.last() != Some(&workgroup) {
            self.start_workgroup(workgroup, site.subgroup_size);
        }
        if self.sites.len() <= number as usize {
            self.sites.resize(number as usize + 1, None);
        }
        self.sites[number as usize].get_or_insert_with(|| site.clone());
        if self.shadows[Memory::Device as usize].bytes() > MAX_BYTES {
            self.shadows[Memory::Device as usize] = Shadow::default();
        }
        let mut latest_subgroup = None;
        for lane in lanes {
            let moment = Moment {
                workgroup: self.workgroups.len() as u32,
                time: self.time,
                invocation: lane.invocation as u16,
            };
            let stamp = Stamp { moment, site: number };
            match site.action {
                Action::Read(bytes) | Action::Write(bytes) => self.access(stamp, site.action, lane, bytes),
                Action::Atomic { .. } => self.atomic(stamp, site.action, lane),
                Action::Fence(semantics) => {
                    for (memory, order) in self.orders.iter_mut().enumerate() {
                        order.arrive(moment);
                        if semantics.acquires[memory] {
                            order.acquire(moment);
                        }
                        if semantics.releases[memory] {
                            order.release(moment, semantics.scope);
                        }
                    }
                }
                Action::Barrier(scope) => {
                    // The first invocation that passes stands for all.
                    let subgroup = lane.invocation / site.subgroup_size;
                    let is_first = match scope {
                        Scope::Invocation => false,
                        Scope::Subgroup => latest_subgroup.replace(subgroup) != Some(subgroup),
                        Scope::Group | Scope::Device => self.is_first_past_barrier(lane.invocation as usize),
                    };
                    self.orders
                        .iter_mut()
                        .filter(|_| is_first)
                        .for_each(|order| order.barrier(moment, scope));
                }
            }
        }
        if !matches!(site.action, Action::Read(_) | Action::Write(_)) {
            self.time = self.time.saturating_add(1);
        }
    }

    fn start_workgroup(&mut self, workgroup: [u32; 3], subgroup_size: u32) {
        let clocks = self.atomic_releases + self.orders.iter().map(Order::atomics).sum::<usize>();
        if clocks * CLOCK_BYTES + size_of_val(&self.workgroups[..]) > MAX_BYTES || self.time > u32::MAX / 2 {
            *self = Self {
                races: std::mem::take(&mut self.races),
                lacks_memory: self.lacks_memory,
                ..Self::default()
            };
        }
        self.workgroups.push(workgroup);
        self.time += 1;
        self.barriers_passed.clear();
        self.barriers = 0;
        self.shadows[Memory::Shared as usize] = Shadow::default();
        self.orders.iter_mut().for_each(|order| order.start_workgroup(subgroup_size));
    }

    fn is_first_past_barrier(&mut self, invocation: usize) -> bool {
        self.barriers_passed.resize(self.barriers_passed.len().max(invocation + 1), 0);
        let passed = &mut self.barriers_passed[invocation];
        *passed = passed.wrapping_add(1);
        let is_first = *passed == self.barriers.wrapping_add(1);
        if is_first {
            self.barriers = *passed;
        }
        is_first
    }

    fn atomic(&mut self, stamp: Stamp, action: Action, lane: &TracedLane) {
        let Action::Atomic { bytes, reads, writes, semantics } = action else { return };
        for (order, acquires) in self.orders.iter_mut().zip(semantics.acquires).filter(|_| reads) {
            order.read_atomic(stamp.moment, lane.memory, lane.address);
            if acquires {
                order.acquire(stamp.moment);
            }
        }
        self.access(stamp, action, lane, bytes);
        for (order, releases) in self.orders.iter_mut().zip(semantics.releases).filter(|_| writes) {
            if releases {
                order.release(stamp.moment, semantics.scope);
            }
            order.write_atomic(stamp.moment, lane.memory, lane.address);
            self.atomic_releases += usize::from(order.atomics() > 0);
        }
    }

    fn access(&mut self, stamp: Stamp, action: Action, lane: &TracedLane, bytes: u32) {
        let mut start = 0;
        while start < bytes as usize {
            let address = lane.address + start;
            let Some((cell, size)) = self.shadows[lane.memory as usize].cell(address, bytes as usize - start)
            else {
                self.lacks_memory = true;
                return;
            };
            let judge =
                Judge { order: &self.orders[lane.memory as usize], sites: &self.sites, stamp, action };
            let rival = match action {
                Action::Write(_) => judge.write(cell, bytes_of(lane.value, start, size)),
                _ => judge.read_or_atomic(cell),
            };
            if let Some(rival) = rival {
                self.note_race(lane.memory, address, [rival, stamp]);
            }
            start += size;
        }
    }

    #[cold]
    fn note_race(&mut self, memory: Memory, address: usize, stamps: [Stamp; 2]) {
        let sites = stamps.map(|stamp| site_of(&self.sites, stamp));
        let is_repeat = |race: &Race| {
            let [first, second] = race.sides.each_ref().map(|side| &side.site.origin);
            [[first, second], [second, first]].contains(&sites.map(|site| &site.origin))
        };
        if self.races.len() < MAX_RACES && !self.races.iter().any(is_repeat) {
            let sides = stamps.map(|stamp| Side {
                site: site_of(&self.sites, stamp).clone(),
                invocation: stamp.moment.invocation,
                workgroup: self.workgroups[stamp.moment.workgroup as usize - 1],
            });
            self.races.push(Race { memory, address, sides });
        }
    }
}

fn site_of(sites: &[Option<Arc<Site>>], stamp: Stamp) -> &Arc<Site> {
    sites[stamp.site as usize].as_ref().expect("a site is noted before its accesses")
}

/// Compares a new access with those that a cell remembers. Its methods return one that it races with.
struct Judge<'a> {
    order: &'a Order,
    sites: &'a [Option<Arc<Site>>],
    stamp: Stamp,
    action: Action,
}

impl Judge<'_> {
    fn follows_write(&self, cell: &Cell) -> bool {
        !cell.write.exists() || self.order.is_before(cell.write.moment, false, self.stamp.moment)
    }

    fn follows(&self, other: Stamp) -> bool {
        !other.exists()
            || self.order.is_before(
                other.moment,
                !writes(site_of(self.sites, other).action),
                self.stamp.moment,
            )
    }

    fn rival_among_others(&self, cell: &Cell) -> Option<Stamp> {
        cell.others.into_iter().filter(Stamp::exists).find(|&other| {
            let is_one_workgroup = other.moment.workgroup == self.stamp.moment.workgroup;
            conflict(site_of(self.sites, other).action, self.action, is_one_workgroup) && !self.follows(other)
        })
    }

    fn write(&self, cell: &mut Cell, value: u32) -> Option<Stamp> {
        let rival = if self.follows_write(cell) { self.rival_among_others(cell) } else { Some(cell.write) };
        // Writing what the cell holds already has the same result in any order.
        if rival.is_some() && cell.value == Some(value) {
            cell.is_agreed = true;
            return None;
        }
        let is_agreed = cell.is_agreed && cell.value == Some(value);
        *cell = Cell { write: self.stamp, value: Some(value), is_agreed, ..Cell::default() };
        rival
    }

    fn read_or_atomic(&self, cell: &mut Cell) -> Option<Stamp> {
        let is_settled = (cell.is_agreed && !writes(self.action)) || self.follows_write(cell);
        // Plain reads race with no other until an atomic has made the value unknown.
        let may_conflict = writes(self.action) || cell.value.is_none();
        let rival = match is_settled {
            true => may_conflict.then(|| self.rival_among_others(cell)).flatten(),
            false => Some(cell.write),
        };
        if writes(self.action) {
            cell.value = None;
        }
        // An access that this one does not follow stays, so that two invocations are remembered.
        cell.others[usize::from(!self.follows(cell.others[0]))] = self.stamp;
        rival
    }
}
