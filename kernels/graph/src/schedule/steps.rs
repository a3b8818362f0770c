//! The steps of a schedule, and how several become one.

use softtensor_operators::{Blocked, Borders, Kernel, WithBorders};

use super::bands::Layer;
use super::blocking::Stage;
use crate::Operator;
use crate::inspect::Purpose;
use crate::ir::{Buffer, BufferId, View};

pub(crate) enum Action {
    Run(Box<dyn Kernel>),
    Fill(Box<Padding>),
    Show(View, Purpose),
}

pub(crate) struct Step {
    pub action: Action,
    /// Every buffer that it reads or writes.
    pub buffers: Vec<BufferId>,
    pub operators: Vec<Operator>,
    /// How to make the kernel again for a block of rows, if it could join others in that.
    pub(super) stage: Option<Box<Stage>>,
    /// The same for a band of an image.
    pub(super) layer: Option<Box<Layer>>,
}

impl Step {
    pub(super) fn new(action: Action, buffers: Vec<BufferId>, operators: Vec<Operator>) -> Self {
        Self { action, buffers, operators, stage: None, layer: None }
    }

    pub fn kernel(&self) -> Option<&dyn Kernel> {
        match &self.action {
            Action::Run(kernel) => Some(kernel.as_ref()),
            Action::Fill(padding) => Some(&padding.borders),
            Action::Show(..) => None,
        }
    }
}

/// The parts of a tensor that each repeat one element.
pub(crate) struct Padding {
    pub(super) whole: View,
    /// Each as its element and its place.
    pub(super) parts: Vec<[View; 2]>,
    pub(super) borders: Borders,
}

impl Padding {
    pub(super) fn new(whole: &View) -> Self {
        Self { whole: whole.clone(), parts: Vec::new(), borders: Borders::new(whole) }
    }

    /// Takes on a copy to a part of the tensor, if it is of the right kind.
    pub(super) fn add(&mut self, from: &View, to: &View) -> bool {
        let fits = self.borders.add(from, to);
        if fits {
            self.parts.push([from.clone(), to.clone()]);
        }
        fits
    }
}

/// For each buffer, the steps that touch it, in order, and as often as they do.
pub(super) fn users(steps: &[Step], buffers: usize) -> Vec<Vec<usize>> {
    let mut users = vec![Vec::new(); buffers];
    for (index, step) in steps.iter().enumerate() {
        step.buffers.iter().for_each(|&buffer| users[buffer].push(index));
    }
    users
}

/// A kernel that does the work of several steps.
pub(super) struct Joint {
    /// Their indices, last first. All but that one write only intermediates.
    pub members: Vec<usize>,
    /// The buffers that the kernel does without.
    pub intermediates: Vec<BufferId>,
    pub kernel: Blocked,
}

/// Replaces the members of each joint with one step, in the place of their last. No buffer is written twice at any one
/// address before memory is planned, so the earlier steps find their operands unchanged there.
pub(super) fn join(steps: &mut Vec<Step>, joints: Vec<Joint>) {
    let mut is_joined = vec![false; steps.len()];
    for Joint { members, intermediates, kernel } in joints {
        let touched = members.iter().flat_map(|&member| &steps[member].buffers);
        let buffers = touched.filter(|buffer| !intermediates.contains(buffer)).copied().collect();
        let mut operators: Vec<_> =
            members.iter().flat_map(|&member| steps[member].operators.clone()).collect();
        operators.sort_by_key(|operator| operator.index);
        operators.dedup();
        steps[members[0]] = Step::new(Action::Run(Box::new(kernel)), buffers, operators);
        members[1..].iter().for_each(|&member| is_joined[member] = true);
    }
    let mut is_joined = is_joined.into_iter();
    steps.retain(|_| is_joined.next() == Some(false));
}

/// Leaves constant borders to the step before, if that works on the same tensor. It mostly computes the interior.
pub(super) fn merge_fills(steps: Vec<Step>, buffers: &[Buffer]) -> Vec<Step> {
    let mut merged = Vec::<Step>::new();
    for step in steps {
        let can_take = |last: &mut Step| {
            let Action::Fill(padding) = &step.action else { return false };
            matches!(last.action, Action::Run(_))
                && last.buffers.contains(&padding.whole.buffer)
                && padding.parts.iter().all(|[fill, _]| buffers[fill.buffer].data().is_some())
        };
        let last = merged.pop_if(can_take);
        merged.push(match (last, step.action) {
            (Some(Step { action: Action::Run(kernel), buffers, operators, .. }), Action::Fill(padding)) => {
                let kernel = Box::new(WithBorders { kernel, borders: padding.borders });
                Step::new(Action::Run(kernel), [buffers, step.buffers].concat(), operators)
            }
            (_, action) => Step::new(action, step.buffers, step.operators),
        });
    }
    merged
}
