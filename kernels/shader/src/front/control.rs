//! Structured control flow.
//!
//! The IR has no jumps. `break`, `continue` and `return` clear a flag of each construct that they
//! leave, and what follows them runs under an `If` on the innermost flag.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};

use super::blocks::Blocks;
use super::cells::{Branch, Cell};
use super::loops::{Loop, Test, WaysOut};
use super::{Lowering, Object, instruction};
use crate::ir::{Ty, Value, Values};

/// How deep calls and constructs may nest in all. SPIR-V allows 1,023 constructs in one function, and a loop counts twice.
const MAX_NESTING: u32 = 4096;
/// Stands for the end of the function where a label goes. No id is zero.
const RETURN: Id = 0;

/// A construct that a branch may leave.
pub struct Exit {
    target: Id,
    /// Whether the invocation is still inside.
    flag: Cell,
    pub test: Test,
    pub ways_out: Option<WaysOut>,
}

/// A call that is being inlined.
pub struct Frame<'a> {
    pub blocks: Rc<Blocks<'a>>,
    pub exits: Vec<Exit>,
    pub phis: FxHashMap<Id, std::ops::Range<Cell>>,
    result: std::ops::Range<Cell>,
}

/// Follows the control flow of an entry point, into the functions that it calls.
pub struct Walker<'w, 'a> {
    pub cx: &'w mut Lowering<'a>,
    functions: FxHashMap<Id, Rc<Blocks<'a>>>,
    pub frames: Vec<Frame<'a>>,
    /// The headers of loops that could not be unrolled.
    pub rolled_loops: FxHashSet<Id>,
    pub nesting: u32,
    /// Whether a call may end the invocation, and so be a way out of any loop around it.
    pub calls_may_kill: bool,
}

impl<'w, 'a> Walker<'w, 'a> {
    pub fn new(cx: &'w mut Lowering<'a>, entry_point: Id) -> Self {
        let module = cx.module;
        let mut callees = module
            .ids()
            .filter(|&id| id != entry_point && module.is_function(id))
            .flat_map(|id| module.function(id));
        let kills = |inst: &Instruction| matches!(inst.op, Op::Kill | Op::TerminateInvocation);
        let calls_may_kill = cx.is_alive.is_some() && callees.any(|body| body.instructions.iter().any(kills));
        Self {
            cx,
            functions: FxHashMap::default(),
            frames: Vec::new(),
            rolled_loops: FxHashSet::default(),
            nesting: 0,
            calls_may_kill,
        }
    }
    pub fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("code is inside a function")
    }

    fn undefined_cells(&mut self, ty: Id) -> Result<std::ops::Range<Cell>> {
        let values = self.cx.undefined(ty)?;
        let first = self.cx.cells.add(values.iter().copied());
        Ok(first..first + values.len())
    }

    fn assign(&mut self, cells: std::ops::Range<Cell>, id: Id) -> Result<()> {
        let values = self.cx.scalars(id)?;
        if values.len() != cells.len() {
            return Err(invalid!("%{id} has the wrong type for its phi or return"));
        }
        cells.zip(values).for_each(|(cell, value)| self.cx.cells.write(cell, value));
        Ok(())
    }

    /// Inlines a function and returns its result.
    pub fn call(&mut self, function: Id, args: &[Id]) -> Result<Values> {
        let body = self.cx.module.function(function)?;
        let blocks = match self.functions.get(&function) {
            Some(blocks) => blocks.clone(),
            None => Rc::new(Blocks::new(self.cx.module, &body.instructions)?),
        };
        if self.frames.iter().any(|frame| Rc::ptr_eq(&frame.blocks, &blocks)) {
            return Err(invalid!("function %{function} is recursive"));
        }
        self.functions.insert(function, blocks.clone());
        if args.len() != blocks.parameters.len() {
            return Err(invalid!("function %{function} is called with {} arguments", args.len()));
        }
        for (&parameter, &arg) in blocks.parameters.iter().zip(args) {
            let object = self.cx.object(arg)?.clone();
            self.cx.spend(if let Object::Scalars(scalars) = &object.1 { scalars.len() as u64 } else { 1 })?;
            self.cx.objects.insert(parameter, object);
        }
        let mut phis = FxHashMap::default();
        for phi in &blocks.phis {
            phis.insert(phi.word(1)?, self.undefined_cells(phi.word(0)?)?);
        }
        let (entry, result) = (blocks.entry, self.undefined_cells(body.ty)?);
        self.frames.push(Frame { blocks, exits: Vec::new(), phis, result: result.clone() });
        self.push_exit(RETURN, Test::None);
        self.sequence(entry, RETURN)?;
        self.frames.pop();
        Ok(result.map(|cell| self.cx.cells.read(cell)).collect())
    }

    pub fn push_exit(&mut self, target: Id, test: Test) -> &mut Exit {
        let flag = self.cx.cells.add([self.cx.b.boolean(true)]);
        self.frame().exits.push(Exit { target, flag, test, ways_out: None });
        self.frame().exits.last_mut().expect("just pushed")
    }

    pub fn pop_exit(&mut self) -> Exit {
        self.frame().exits.pop().expect("an exit was pushed")
    }

    /// Whether the invocation is still in the innermost construct.
    pub fn running(&mut self) -> Value {
        let flag = self.frame().exits.last().expect("a function can be left").flag;
        self.cx.cells.read(flag)
    }

    pub fn exit_to(&mut self, label: Id) -> Option<usize> {
        self.frame().exits.iter().rposition(|exit| exit.target == label)
    }

    pub fn leave_through(&mut self, exit: usize) {
        let frame = self.frames.last().expect("code is inside a function");
        frame.exits[exit..].iter().for_each(|exit| self.cx.cells.write(exit.flag, self.cx.b.boolean(false)));
    }

    pub fn close(&mut self, branch: Option<Branch>) -> Result<()> {
        let changed = branch.map_or(0, |branch| {
            let changes = self.cx.cells.leave(branch);
            self.cx.cells.merge(changes)
        });
        self.cx.spend(changed)
    }

    /// Lowers the blocks from `label` until control reaches `stop` or leaves the construct.
    pub fn sequence(&mut self, mut label: Id, stop: Id) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(unsupported!("calls and control flow nested more than {MAX_NESTING} deep"));
        }
        let (mut guard, mut unvisited) = (None, self.frame().blocks.count() + 1);
        while label != stop {
            unvisited = unvisited
                .checked_sub(1)
                .ok_or_else(|| invalid!("block %{label} is in a cycle that is not a loop"))?;
            match self.cx.b.as_constant(self.running()) {
                Some(0) => break,
                Some(_) => {}
                None => {
                    self.close(guard.take())?;
                    let running = self.running();
                    guard = Some(self.cx.cells.enter(running));
                }
            }
            if let Some(exit) = self.exit_to(label) {
                self.leave_through(exit);
                break;
            }
            let next = match self.frame().blocks.get(label)?.merge {
                Some(inst) if inst.op == Op::LoopMerge => {
                    let [merge, continue_target] = inst.words()?;
                    self.lower_loop(Loop { header: label, merge, continue_target })?;
                    Some(merge)
                }
                _ => self.block(label, stop)?,
            };
            let Some(next) = next else { break };
            label = next;
        }
        self.nesting -= 1;
        self.close(guard)
    }

    /// Lowers a block and any selection that it heads, and returns the label that comes next.
    pub fn block(&mut self, label: Id, stop: Id) -> Result<Option<Id>> {
        let block = self.frame().blocks.get(label)?;
        self.cx.spend(1 + block.body.len() as u64)?;
        for &phi in block.phis.iter().filter(|inst| inst.op == Op::Phi) {
            let cells = self.frame().phis[&phi.word(1)?].clone();
            let values: Values = cells.clone().map(|cell| self.cx.cells.read(cell)).collect();
            cells
                .zip(&values)
                .for_each(|(cell, &value)| self.cx.cells.write(cell, self.cx.b.undef(self.cx.b.ty(value))));
            self.cx.define(phi, values)?;
        }
        for (position, &inst) in block.body.iter().enumerate() {
            self.cx.current = Some(inst);
            self.cx.following = &block.body[position + 1..];
            if inst.op == Op::FunctionCall {
                let result = self.call(inst.word(2)?, inst.rest(3))?;
                self.cx.define(inst, result)?;
            } else {
                instruction::lower(self.cx, inst)?;
            }
        }
        let inst = block.terminator;
        self.cx.current = Some(inst);
        let merge =
            block.merge.filter(|merge| merge.op == Op::SelectionMerge).map(|m| m.word(0)).transpose()?;
        match inst.op {
            Op::Branch => self.edge(label, inst.word(0)?).map(Some),
            Op::BranchConditional => self.conditional(label, inst, merge, stop),
            Op::Switch => {
                let merge = merge.ok_or_else(|| invalid!("the OpSwitch of block %{label} has no merge"))?;
                self.switch(label, inst, merge)?;
                Ok(Some(merge))
            }
            Op::Return | Op::ReturnValue | Op::Unreachable => {
                if inst.op == Op::ReturnValue {
                    let result = self.frame().result.clone();
                    self.assign(result, inst.word(0)?)?;
                }
                self.leave_through(0);
                Ok(None)
            }
            Op::Kill | Op::TerminateInvocation => {
                self.cx.demote(inst)?;
                for exit in self.frames.iter().flat_map(|frame| &frame.exits) {
                    self.cx.cells.write(exit.flag, self.cx.b.boolean(false));
                }
                Ok(None)
            }
            _ => Err(unsupported!("{inst}")),
        }
    }

    /// Assigns the phis of `target` for a branch from `source`, and returns `target`.
    pub fn edge(&mut self, source: Id, target: Id) -> Result<Id> {
        for phi in self.frame().blocks.get(target)?.phis.iter().filter(|inst| inst.op == Op::Phi) {
            self.cx.spend(1 + phi.operands.len() as u64 / 64)?;
            let id = phi.word(1)?;
            let pair = phi.rest(2).chunks_exact(2).find(|pair| pair[1] == source);
            let pair = pair.ok_or_else(|| invalid!("phi %{id} has no value for block %{source}"))?;
            let cells = self.frame().phis[&id].clone();
            self.assign(cells, pair[0])?;
        }
        Ok(target)
    }

    fn conditional(
        &mut self,
        label: Id,
        inst: Instruction,
        merge: Option<Id>,
        stop: Id,
    ) -> Result<Option<Id>> {
        let [condition, yes, no] = inst.words()?;
        let condition = self.cx.b.expect(self.cx.scalar(condition)?, Ty::Bool);
        let condition = if yes == no { self.cx.b.boolean(true) } else { self.cx.cells.refine(condition) };
        let mut arms = [(condition, yes), (self.cx.b.not(condition), no)];
        if let Some(merge) = merge {
            self.alternatives(label, &arms, merge)?;
            return Ok(Some(merge));
        }
        if let Some(truth) = self.cx.b.as_constant(condition) {
            return self.edge(label, if truth != 0 { yes } else { no }).map(Some);
        }
        // Prefer the arm that leaves the most constructs.
        let mut exit_of = |target| self.exit_to(target).filter(|_| target != stop).unwrap_or(usize::MAX);
        arms.sort_by_key(|arm| exit_of(arm.1));
        let ([leaving, staying], exit) = (arms, exit_of(arms[0].1));
        let depth = self.cx.b.depth();
        match self.frame().exits.get(exit).map(|exit| exit.test) {
            None => {
                self.alternatives(label, &arms, stop)?;
                return Ok(None);
            }
            Some(Test::Unrolling(wanted)) if wanted == depth => {
                self.frame().exits[exit].test = Test::Abandoned;
                self.leave_through(exit);
                return Ok(None);
            }
            Some(Test::Wanted(wanted)) if wanted == depth => {
                self.edge(label, leaving.1)?;
                self.cx.b.proceed_while(staying.0);
                self.frame().exits[exit].test = Test::Placed(self.cx.cells.mark());
                self.cx.cells.assume(staying.0);
            }
            Some(_) => self.alternatives(label, &[leaving], stop)?,
        }
        self.edge(label, staying.1).map(Some)
    }

    /// Lowers branches from `source` under conditions that exclude one another.
    fn alternatives(&mut self, source: Id, arms: &[(Value, Id)], stop: Id) -> Result<()> {
        self.exclusively(arms.iter().copied(), |this, target| {
            if this.postpone([source, target], stop)? {
                return Ok(());
            }
            this.edge(source, target)?;
            this.sequence(target, stop)
        })
    }

    /// Lowers each arm under its condition. The conditions exclude one another, so every arm starts from the same values.
    pub fn exclusively<Arm>(
        &mut self,
        arms: impl Iterator<Item = (Value, Arm)>,
        mut lower: impl FnMut(&mut Self, Arm) -> Result<()>,
    ) -> Result<()> {
        let mut results = Vec::new();
        for (condition, arm) in arms {
            let branch = match self.cx.b.as_constant(condition) {
                Some(0) => continue,
                Some(_) => None,
                None => Some(self.cx.cells.enter(condition)),
            };
            lower(self, arm)?;
            results.extend(branch.map(|branch| self.cx.cells.leave(branch)));
        }
        let changed = results.into_iter().map(|changes| self.cx.cells.merge(changes)).sum();
        self.cx.spend(changed)
    }
}
