//! Gathering arithmetic into groups that run as one kernel.
//!
//! The members of a group agree element for element in row-major order, whatever their shapes, so fusion
//! sees through reshapes. A group that reduces rows also has members with one element for each row.

use num_integer::gcd;
use softtensor_operators::{LANES, MAX_LIVE_VALUES};

use super::Scheduler;
use crate::ir::View;
use crate::lower::primitives::{Primitive, Value};

/// Leaves registers for a member's operands.
const MAX_MEMBERS: usize = MAX_LIVE_VALUES - 5;

/// Where a member finds one of its inputs.
#[derive(Clone)]
pub(super) enum Input {
    /// In the register of an earlier member.
    Member(Value),
    Load(View),
}

pub(super) struct Member {
    pub value: Value,
    pub inputs: Vec<Input>,
}

/// What a group asks of the way that its elements are cut into rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Tiling {
    pub elements: usize,
    /// The length of a row, if a producer or a reduction sets it.
    pub columns: Option<usize>,
    /// The length of a row must divide this, so that rows are contiguous in all that is loaded and stored.
    pub run: usize,
    has_producer: bool,
    reduces: bool,
    members: usize,
    is_constant: bool,
}

impl Tiling {
    /// The tiling that serves both, if one kernel can.
    fn merged(self, other: Self) -> Option<Self> {
        let merged = Self {
            columns: self.columns.or(other.columns),
            run: gcd(self.run, other.run),
            has_producer: self.has_producer || other.has_producer,
            reduces: self.reduces || other.reduces,
            members: self.members + other.members,
            ..self
        };
        let are_alike = self.elements == other.elements && self.is_constant == other.is_constant;
        let columns_agree = other.columns.is_none() || other.columns == merged.columns;
        let rows_fit = self.allows_run(other.run, merged.columns);
        // A producer fills part of a row at a time, and a reduction needs all of it.
        let producers_fit =
            !(self.has_producer && other.has_producer || merged.has_producer && merged.reduces);
        (are_alike && columns_agree && rows_fit && producers_fit && merged.members <= MAX_MEMBERS)
            .then_some(merged)
    }

    /// Whether rows can also divide `run`. If their length is free, that must not make them shorter than a vector.
    pub fn allows_run(&self, run: usize, columns: Option<usize>) -> bool {
        let common = gcd(self.run, run);
        match columns {
            Some(columns) => common.is_multiple_of(columns),
            None => common >= LANES.min(self.run).min(run),
        }
    }

    /// Whether a value of this many elements has one for each row.
    pub fn is_per_row(&self, elements: usize) -> bool {
        self.reduces && self.columns.is_some_and(|columns| elements * columns == self.elements)
    }
}

#[derive(Default)]
pub(super) struct Group {
    pub members: Vec<Member>,
    pub tiling: Tiling,
}

/// A value that waits in a group, from whose registers a consumer can take it.
#[derive(Clone, Copy)]
struct Waiting {
    member: Value,
    group: usize,
}

impl Scheduler<'_> {
    /// What a node asks for by itself.
    fn own_tiling(&self, value: Value) -> Tiling {
        let node = &self.prims[value];
        let reduces = matches!(node.primitive, Primitive::ReduceRows(_));
        let has_producer = node.primitive.is_producer();
        let widest = if reduces { &self.prims[node.inputs[0]] } else { node };
        Tiling {
            elements: widest.elements(),
            columns: (reduces || has_producer).then(|| widest.columns()),
            run: widest.elements(),
            has_producer,
            reduces,
            members: 1,
            is_constant: node.is_constant,
        }
    }

    fn open(&mut self, group: Group) {
        for member in &group.members {
            self.group_of[member.value.0] = Some(self.groups.len());
        }
        self.groups.push(group);
    }

    /// Starts a group with a node that has a kernel of its own.
    pub(super) fn open_with_producer(&mut self, value: Value) {
        let inputs =
            self.prims[value].inputs.clone().into_iter().map(|input| Input::Load(self.view(input))).collect();
        self.open(Group { members: vec![Member { value, inputs }], tiling: self.own_tiling(value) });
    }

    fn without_reshape(&self, value: Value) -> Value {
        let node = &self.prims[value];
        if node.primitive == Primitive::Reshape { node.inputs[0] } else { value }
    }

    /// Whether a broadcast repeats one element for each row of `tiling` along that row.
    fn broadcasts_along_rows(&self, broadcast: Value, tiling: &Tiling) -> bool {
        let wide = &self.prims[broadcast];
        let narrow = &self.prims[wide.inputs[0]];
        let mut repeated = narrow.dims.iter().zip(&wide.dims).skip_while(|(narrow, wide)| narrow == wide);
        repeated.all(|(&narrow, _)| narrow == 1)
            && tiling.is_per_row(narrow.elements())
            && wide.elements() == tiling.elements
    }

    /// The member that `input` stands for, if its group's registers hold it as `consumer` needs it.
    fn waiting(&self, consumer: Value, input: Value) -> Option<Waiting> {
        let input = self.without_reshape(input);
        let is_broadcast = self.prims[input].primitive == Primitive::Broadcast;
        let member = if is_broadcast { self.without_reshape(self.prims[input].inputs[0]) } else { input };
        let group = self.group_of[member.0]?;
        let tiling = &self.groups[group].tiling;
        let fits = if is_broadcast {
            self.broadcasts_along_rows(input, tiling)
        } else {
            // What has one element for each row can be mapped further, but not reduced.
            self.prims[member].elements() == tiling.elements
                || matches!(self.prims[consumer].primitive, Primitive::Map(_))
        };
        (fits && tiling.is_constant == self.prims[consumer].is_constant).then_some(Waiting { member, group })
    }

    /// Adds an elementwise operation or a row reduction to the groups of its inputs, or starts a group.
    ///
    /// While those groups cannot all become one, it closes one of them and tries again.
    pub(super) fn fuse(&mut self, value: Value) {
        loop {
            self.store_other_inputs(value);
            let groups = self.input_groups(value);
            let (member, own) = self.as_member(value, &groups);
            if let Some(tiling) =
                groups.iter().try_fold(own, |merged, &group| merged.merged(self.groups[group].tiling))
            {
                let mut members = Vec::new();
                for group in groups {
                    members.extend(std::mem::take(&mut self.groups[group].members));
                }
                members.push(member);
                return self.open(Group { members, tiling });
            }
            let with_producer = groups.iter().find(|&&group| self.groups[group].tiling.has_producer);
            self.close_early(*with_producer.unwrap_or(&groups[0]));
        }
    }

    /// Puts in memory each input that cannot come from a register. That may close the group of another input.
    fn store_other_inputs(&mut self, value: Value) {
        let is_nowhere =
            |this: &Self, input: Value| this.views[input.0].is_none() && this.waiting(value, input).is_none();
        while let Some(&input) = self.prims[value].inputs.iter().find(|&&input| is_nowhere(self, input)) {
            self.view(input);
        }
    }

    fn input_groups(&self, value: Value) -> Vec<usize> {
        let waiting = self.prims[value].inputs.iter().filter_map(|&input| self.waiting(value, input));
        let mut groups: Vec<_> = waiting.map(|waiting| waiting.group).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// A node as a member of a group that takes in `groups`, and the tiling that it and its loads ask for.
    fn as_member(&mut self, value: Value, groups: &[usize]) -> (Member, Tiling) {
        let mut own = self.own_tiling(value);
        let mut tilings = groups.iter().map(|&group| self.groups[group].tiling);
        let reduction = tilings.find(|tiling| !own.reduces && tiling.is_per_row(own.elements));

        let mut inputs = Vec::new();
        for input in self.prims[value].inputs.clone() {
            inputs.push(match self.waiting(value, input) {
                Some(waiting) => Input::Member(waiting.member),
                // One element for each row may lie anywhere.
                None if reduction.is_some() => Input::Load(self.view(input)),
                None => {
                    let view = self.view_in_rows(input, own.columns);
                    own.run = gcd(own.run, view.run());
                    Input::Load(view)
                }
            });
        }
        if let Some(Tiling { elements, .. }) = reduction {
            own = Tiling { elements, run: elements, ..own };
        }
        (Member { value, inputs }, own)
    }

    /// A view from which vectors can be loaded, in rows of `columns` if that is set.
    fn view_in_rows(&mut self, value: Value, columns: Option<usize>) -> View {
        let view = self.view(value);
        let is_scattered = view.run() == 1 && view.elements() > 1;
        let breaks_rows = columns.is_some_and(|columns| !view.run().is_multiple_of(columns));
        if is_scattered || breaks_rows { self.pack(value) } else { view }
    }

    /// Closes a group that cannot take its next consumer. If it ends by widening a value, the narrow value
    /// is stored instead, and the widening starts a new group.
    fn close_early(&mut self, group: usize) {
        let prims = &self.prims;
        let size = |value: Value| prims[value].element.size();
        let widens = |Member { value, inputs }: &mut Member| {
            matches!(prims[*value].primitive, Primitive::Map(_))
                && matches!(inputs[0], Input::Member(input) if size(input) < size(*value))
                && prims[*value].inputs[1..].iter().all(|&input| prims[input].is_constant)
        };
        let widening = self.groups[group].members.pop_if(widens);
        self.close(group);
        if let Some(Member { value, .. }) = widening {
            self.group_of[value.0] = None;
            // Its input is in memory now, so this goes no deeper.
            self.fuse(value);
        }
    }
}
