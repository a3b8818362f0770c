//! The blocks of a function, and what its loops contain.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Module, Result, invalid};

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
}

/// What has to be known about a loop before it is lowered.
#[derive(Default)]
pub struct LoopSummary {
    /// The variables and parameters through which it may write.
    pub written: Vec<Id>,
    /// Those that it indexes with something other than a constant.
    pub indexed: Vec<Id>,
    pub has_calls: bool,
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

impl<'a> Blocks<'a> {
    pub fn new(instructions: &'a [Instruction<'a>]) -> Result<Self> {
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
        Ok(function)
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
            let terminator = block.terminator;
            let targets = match terminator.op {
                Op::Branch => terminator.operands,
                Op::BranchConditional => terminator.operands.get(1..3).unwrap_or_default(),
                // A case's literal may be taken for a label, as its width is not known here. That only adds blocks.
                Op::Switch => terminator.rest(1),
                _ => &[merge],
            };
            for &target in targets {
                if target == merge {
                    summary.exits += 1;
                } else if self.blocks.contains_key(&target) {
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
