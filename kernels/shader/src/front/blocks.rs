//! The blocks of a function, and what its loops contain.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Module, Result, Type, invalid};

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub phis: &'a [Instruction<'a>],
    /// What follows the phis, up to the merge instruction.
    pub body: &'a [Instruction<'a>],
    pub merge: Option<Instruction<'a>>,
    pub terminator: Instruction<'a>,
}

pub struct Blocks<'a> {
    pub parameters: Vec<Id>,
    pub entry: Id,
    pub phis: Vec<Instruction<'a>>,
    blocks: FxHashMap<Id, Block<'a>>,
    /// The variable or parameter from which each access chain starts.
    roots: FxHashMap<Id, Id>,
    /// The labels that each block branches to.
    successors: FxHashMap<Id, Vec<Id>>,
    /// The reachable blocks that branch to each block. The first is on a shortest path from the entry.
    predecessors: FxHashMap<Id, Vec<Id>>,
}

/// What has to be known about a loop before it is lowered.
#[derive(Default)]
pub struct LoopSummary {
    /// The variables and parameters through which it may write.
    pub written: Vec<Id>,
    /// Those that it indexes with something other than a constant.
    pub indexed: Vec<Id>,
    pub has_calls: bool,
    pub demotes: bool,
    /// The number of ways out.
    pub exits: usize,
    pub instructions: u64,
    /// The blocks from which another iteration can be reached.
    pub repeating: Rc<FxHashSet<Id>>,
}

fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable | Kill | TerminateInvocation
    )
}

/// The literal and the label of each case of an `OpSwitch` whose selector has `width` bits.
pub fn switch_cases(switch: Instruction, width: u32) -> impl Iterator<Item = (u64, Id)> {
    switch.rest(2).chunks_exact(if width == 64 { 3 } else { 2 }).map(move |case| {
        let literal = softtensor_spirv::truncate(u64::from(case[1]) << 32 | u64::from(case[0]), width);
        (literal, case[case.len() - 1])
    })
}

impl<'a> Blocks<'a> {
    pub fn new(module: &Module, instructions: &'a [Instruction<'a>]) -> Result<Self> {
        let mut parts = instructions.chunk_by(|_, next| next.op != Op::Label).peekable();
        let header = parts.next_if(|part| part[0].op != Op::Label).unwrap_or_default();
        let parameters =
            header.iter().filter(|inst| inst.op == Op::FunctionParameter).map(|inst| inst.word(1));
        let mut function = Self {
            parameters: parameters.collect::<Result<_>>()?,
            entry: parts.peek().ok_or_else(|| invalid!("a function has no body"))?[0].word(0)?,
            phis: Vec::new(),
            blocks: FxHashMap::default(),
            roots: FxHashMap::default(),
            successors: FxHashMap::default(),
            predecessors: FxHashMap::default(),
        };
        for part in parts {
            let label = part[0].word(0)?;
            let end = part.iter().position(|inst| is_terminator(inst.op));
            let end = end.ok_or_else(|| invalid!("block %{label} has no terminator"))?;
            let merge =
                Some(part[end - 1]).filter(|inst| matches!(inst.op, Op::LoopMerge | Op::SelectionMerge));
            let inner = &part[1..end - usize::from(merge.is_some())];
            // Non-semantic instructions may stand among the phis.
            let (phis, body) =
                inner.split_at(inner.iter().rposition(|inst| inst.op == Op::Phi).map_or(0, |i| i + 1));
            function.phis.extend(phis.iter().filter(|inst| inst.op == Op::Phi));
            for inst in body {
                if matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
                    function.roots.insert(inst.word(1)?, function.root(inst.word(2)?));
                }
            }
            function.blocks.insert(label, Block { phis, body, merge, terminator: part[end] });
        }
        function.connect(module, instructions)?;
        Ok(function)
    }

    /// Finds the edges between the blocks that the entry reaches.
    fn connect(&mut self, module: &Module, instructions: &[Instruction]) -> Result<()> {
        let is_wide = |ty| module.is_type(ty) && matches!(module.ty(ty), Ok(Type::Int { width: 64, .. }));
        let typed_results = instructions.iter().filter_map(|inst| inst.operands.first_chunk());
        let wide_results: FxHashSet<Id> =
            typed_results.filter(|[ty, _]| is_wide(*ty)).map(|&[_, id]| id).collect();

        let mut pending = VecDeque::from([self.entry]);
        while let Some(label) = pending.pop_front() {
            let terminator = self.get(label)?.terminator;
            let targets = match terminator.op {
                Op::Branch => vec![terminator.word(0)?],
                Op::BranchConditional => vec![terminator.word(1)?, terminator.word(2)?],
                Op::Switch => {
                    let [selector, default] = terminator.words()?;
                    let has_wide_selector = wide_results.contains(&selector)
                        || (module.is_constant(selector) && is_wide(module.constant(selector)?.ty));
                    let cases = switch_cases(terminator, if has_wide_selector { 64 } else { 32 });
                    cases.map(|(_, target)| target).chain([default]).collect()
                }
                _ => Vec::new(),
            };
            for &target in &targets {
                let sources = self.predecessors.entry(target).or_default();
                if sources.is_empty() && target != self.entry {
                    pending.push_back(target);
                }
                sources.push(label);
            }
            self.successors.insert(label, targets);
        }
        Ok(())
    }

    fn successors(&self, label: Id) -> &[Id] {
        self.successors.get(&label).map_or(&[], Vec::as_slice)
    }

    fn predecessors(&self, label: Id) -> &[Id] {
        self.predecessors.get(&label).map_or(&[], Vec::as_slice)
    }

    /// For each of the `cases` of the switch in `header` that falls through, the case that it falls into.
    /// Also returns the number of blocks that it visited.
    pub fn fall_throughs(&self, header: Id, cases: &[Id]) -> (FxHashMap<Id, Id>, u64) {
        // A case dominates its blocks, so any path back from one of them leads to the case.
        let mut owners: FxHashMap<Id, Option<Id>> = cases.iter().map(|&case| (case, Some(case))).collect();
        owners.extend([(header, None), (self.entry, None)]);
        let mut falls = FxHashMap::default();
        for &case in cases {
            for &source in self.predecessors(case) {
                let mut path = Vec::new();
                let mut block = source;
                while !owners.contains_key(&block) {
                    path.push(block);
                    block = self.predecessors(block)[0];
                }
                let owner = owners[&block];
                owners.extend(path.into_iter().map(|block| (block, owner)));
                // A case that is a loop branches to itself.
                falls.extend(owner.filter(|&owner| owner != case).map(|owner| (owner, case)));
            }
        }
        (falls, owners.len() as u64)
    }

    pub fn get(&self, label: Id) -> Result<Block<'a>> {
        self.blocks.get(&label).copied().ok_or_else(|| invalid!("%{label} is not a block of this function"))
    }

    pub fn count(&self) -> usize {
        self.blocks.len()
    }

    fn root(&self, pointer: Id) -> Id {
        self.roots.get(&pointer).copied().unwrap_or(pointer)
    }

    pub fn summarize_loop(&self, module: &Module, header: Id, merge: Id) -> Result<LoopSummary> {
        let mut summary = LoopSummary::default();
        let mut seen = FxHashSet::from_iter([header]);
        let (mut pending, mut sources) = (vec![header], FxHashMap::<Id, Vec<Id>>::default());
        while let Some(label) = pending.pop() {
            let block = self.get(label)?;
            summary.instructions += 1 + block.body.len() as u64;
            for inst in block.body {
                summary.demotes |= inst.op == Op::DemoteToHelperInvocation;
                let written = match inst.op {
                    Op::Store | Op::CopyMemory => &inst.operands[..inst.operands.len().min(1)],
                    Op::FunctionCall => inst.rest(3),
                    // `modf` and `frexp` write through their second operand.
                    Op::ExtInst => inst.rest(5),
                    Op::AccessChain | Op::InBoundsAccessChain => {
                        if !inst.rest(3).iter().all(|&index| module.is_constant(index)) {
                            summary.indexed.push(self.root(inst.word(2)?));
                        }
                        continue;
                    }
                    _ => continue,
                };
                summary.has_calls |= inst.op == Op::FunctionCall;
                summary.written.extend(written.iter().map(|&pointer| self.root(pointer)));
            }
            // Returning is a way out too.
            let targets = match self.successors(label) {
                [] => &[merge],
                targets => targets,
            };
            for &target in targets {
                if target == merge {
                    summary.exits += 1;
                } else {
                    sources.entry(target).or_default().push(label);
                    pending.extend(seen.insert(target).then_some(target));
                }
            }
        }
        let (mut repeating, mut pending) = (FxHashSet::default(), vec![header]);
        while let Some(label) = pending.pop() {
            repeating.insert(label);
            pending.extend(sources.remove(&label).unwrap_or_default());
        }
        Ok(LoopSummary { repeating: Rc::new(repeating), ..summary })
    }
}
