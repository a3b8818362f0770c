//! Loops: unrolled if their trips are few and known, and otherwise with their ways out moved behind them.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use softtensor_spirv::spv::{Capability, Op};
use softtensor_spirv::{Id, Result};

use super::Lowering;
use super::blocks::LoopSummary;
use super::cells::{Cell, Mark};
use super::control::Walker;
use crate::ir::{self, Node, Value};

const MAX_UNROLLED_ITERATIONS: usize = 64;
/// The most values that unrolling may produce, and the most if it can turn an array into registers.
const UNROLL_BUDGETS: [usize; 2] = [400, 3000];
/// A way out of a loop with no more than this many assignments stays where it is.
const MAX_TRIVIAL_EXIT: usize = 4;

/// The state of a loop's `While`.
#[derive(Clone, Copy)]
pub enum Test {
    /// There is none, or it goes at the end of the loop.
    None,
    /// The loop's only way out is being followed with constants, at this depth of the builder.
    Unrolling(usize),
    /// That way out turned out not to be constant.
    Abandoned,
    /// The loop's only way out becomes the test if it is met at this depth of the builder.
    Wanted(usize),
    /// The cells were at this mark at the test.
    Placed(Mark),
}

/// The labels of a loop.
#[derive(Clone, Copy)]
pub struct Loop {
    pub header: Id,
    pub merge: Id,
    pub continue_target: Id,
}

/// Branches that end a loop. Lanes take them in different iterations, so a wave runs them once afterwards.
pub struct WaysOut {
    repeating: Rc<FxHashSet<Id>>,
    /// One more than the position of the branch that the invocation took, or zero.
    taken: Cell,
    /// The cells that the loop writes.
    carried: Vec<Cell>,
    /// The source and the target of each, and what those cells held there.
    branches: Vec<([Id; 2], Vec<Value>)>,
}

fn is_about_subgroups(capability: &Capability) -> bool {
    (Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32)
        .contains(&(*capability as u32))
        || *capability == Capability::GroupNonUniformRotateKHR
}

fn may_wait(op: ir::Op) -> bool {
    op.has_effect() && !matches!(op, ir::Op::Store(_) | ir::Op::TensorStore(_) | ir::Op::Call { .. })
}

impl Walker<'_, '_> {
    /// Lowers one iteration. The loop's own exit must have been pushed.
    fn iteration(&mut self, labels: Loop) -> Result<()> {
        self.push_exit(labels.continue_target, Test::None);
        self.nesting += 1;
        if let Some(next) = self.block(labels.header, labels.continue_target)? {
            self.sequence(next, labels.continue_target)?;
        }
        self.nesting -= 1;
        self.pop_exit();
        self.sequence(labels.continue_target, labels.header)
    }

    /// Leaves the loop in place of a branch that can only end it, if that is worth doing. `merge` is where the
    /// branch's selection ends.
    pub fn postpone(&mut self, branch: [Id; 2], merge: Id) -> Result<bool> {
        if self.exit_to(branch[1]).is_some() {
            return Ok(false);
        }
        let frame = self.frames.last_mut().expect("code is inside a function");
        // Only the exit for `continue` may lie between: the branch could lead to any other, which is gone after the loop.
        let Some(exit) = frame.exits.len().checked_sub(2) else { return Ok(false) };
        let Some(ways_out) = &mut frame.exits[exit].ways_out else { return Ok(false) };
        let block = frame.blocks.get(branch[1])?;
        let is_trivial = block.merge.is_none()
            && block.body.len() <= MAX_TRIVIAL_EXIT
            && block
                .body
                .iter()
                .all(|inst| matches!(inst.op, Op::Load | Op::Store | Op::IAdd | Op::FAdd | Op::CopyObject));
        if is_trivial || ways_out.repeating.contains(&branch[1]) || !ways_out.repeating.contains(&merge) {
            return Ok(false);
        }
        ways_out
            .branches
            .push((branch, ways_out.carried.iter().map(|&cell| self.cx.cells.read(cell)).collect()));
        let (taken, number, cells) = (ways_out.taken, ways_out.branches.len() as u32, ways_out.carried.len());
        self.cx.spend(cells as u64)?;
        self.cx.cells.write(taken, self.cx.b.word(number));
        self.leave_through(exit);
        Ok(true)
    }

    /// Lowers the branches that [`Self::postpone`] left out.
    fn take_ways_out(&mut self, ways_out: Option<WaysOut>, merge: Id) -> Result<()> {
        let Some(WaysOut { taken, carried, branches, .. }) = ways_out else { return Ok(()) };
        let taken = self.cx.cells.read(taken);
        for (number, ([source, target], values)) in (1u32..).zip(branches) {
            self.push_exit(merge, Test::None);
            let branch = self.cx.cells.enter(self.cx.b.eq(taken, number));
            // The cells hold the same, but by way of selections that would keep their phis alive.
            carried.iter().zip(values).for_each(|(&cell, value)| self.cx.cells.write(cell, value));
            self.edge(source, target)?;
            self.sequence(target, merge)?;
            self.close(Some(branch))?;
            self.pop_exit();
        }
        Ok(())
    }

    pub fn lower_loop(&mut self, labels: Loop) -> Result<()> {
        let module = self.cx.module;
        let mut summary = self.frame().blocks.summarize_loop(module, labels.header, labels.merge)?;
        summary.exits += usize::from(summary.has_calls && self.calls_may_kill);
        self.cx.spend(summary.instructions / 8)?;
        if !self.rolled_loops.contains(&labels.header) && self.unroll(labels, &summary)? {
            return Ok(());
        }
        self.rolled_loops.insert(labels.header);

        let b = self.cx.b;
        let mut carried = self.cx.cells_written_by(&summary);
        for phi in self.frame().blocks.get(labels.header)?.phis.iter().filter(|inst| inst.op == Op::Phi) {
            carried.extend(self.frame().phis[&phi.word(1)?].clone());
        }
        self.cx.spend(carried.len() as u64)?;
        let initial: Vec<_> = carried.iter().map(|&cell| self.cx.cells.read(cell)).collect();
        b.open(Node::Loop);
        self.cx.epoch += 1;
        let phis: Vec<_> = initial.into_iter().map(|value| b.phi(value, true)).collect();
        carried.iter().zip(&phis).for_each(|(&cell, &phi)| self.cx.cells.write(cell, phi));
        // A subgroup operation or a derivative on the way out involves only the lanes that leave together.
        let postpones = !module.capabilities.iter().any(is_about_subgroups) && self.cx.is_alive.is_none();
        let (taken, size) = (self.cx.cells.add([b.word(0)]), b.size());
        let test = if summary.exits == 1 { Test::Wanted(b.depth()) } else { Test::None };
        self.push_exit(labels.merge, test).ways_out = postpones.then(|| WaysOut {
            repeating: summary.repeating,
            taken,
            carried: carried.clone(),
            branches: Vec::new(),
        });
        self.iteration(labels)?;
        let running = self.running();
        let mut exit = self.pop_exit();
        // Other lanes may be waiting in the loop for what one does on its way out, such as releasing a lock.
        if exit.ways_out.as_ref().is_some_and(|ways_out| !ways_out.branches.is_empty())
            && b.any_since(size, may_wait)
        {
            self.take_ways_out(exit.ways_out.take(), labels.merge)?;
        }
        let at_test = if let Test::Placed(mark) = exit.test {
            mark
        } else {
            let mark = self.cx.cells.mark();
            b.proceed_while(running);
            self.cx.cells.assume(running);
            mark
        };
        carried.iter().zip(phis).for_each(|(&cell, phi)| b.carry(phi, self.cx.cells.read(cell)));
        self.cx.cells.restore(at_test);
        b.close();
        self.take_ways_out(exit.ways_out, labels.merge)
    }

    /// Lowers iterations for as long as their number is known. Undoes it all if that does not end the loop.
    fn unroll(&mut self, labels: Loop, summary: &LoopSummary) -> Result<bool> {
        let b = self.cx.b;
        let budget =
            UNROLL_BUDGETS[usize::from(summary.indexed.iter().any(|&id| self.cx.is_local_pointer(id)))];
        let checkpoint = b.checkpoint();
        let mark = self.cx.cells.mark();
        let size = |cx: &Lowering| b.size() + cx.deferred_size - cx.products.discount;
        let size_before = size(self.cx);
        let work_before = self.cx.work;
        self.push_exit(
            labels.merge,
            if summary.exits == 1 { Test::Unrolling(b.depth()) } else { Test::None },
        );
        let mut running = None;
        for _ in 0..=MAX_UNROLLED_ITERATIONS {
            let is_over_budget =
                size(self.cx) - size_before > budget || self.cx.work - work_before > 8 * budget as u64;
            if is_over_budget {
                break;
            }
            self.iteration(labels)?;
            running = b.as_constant(self.running());
            if running != Some(1) {
                break;
            }
        }
        let is_unrolled = !matches!(self.pop_exit().test, Test::Abandoned) && running == Some(0);
        if !is_unrolled {
            self.cx.cells.restore(mark);
            b.roll_back(checkpoint);
        }
        Ok(is_unrolled)
    }
}
