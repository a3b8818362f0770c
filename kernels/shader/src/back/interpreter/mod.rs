//! The portable executor: a list of kernels, each run over hundreds of lanes.

mod slots;

use std::ops::Range;

use smallvec::SmallVec;
use softtensor_tensor::Isa;

use self::slots::Slots;
use crate::analysis::{Analyzed, Liveness};
use crate::ir::{Function, Node, Op, Ty, Value};
use crate::runtime::kernels::{self, CHUNK, Frame, Kernel, Place, Wave};
use crate::runtime::{Context, Fault};

/// About this many steps of loops run between two looks at whether the dispatch was cancelled.
const POLL_INTERVAL: usize = 4096;

enum Instruction {
    Run(Kernel),
    /// Remembers the active chunks.
    Enter,
    /// Drops the chunks at either end in which the condition is false, and jumps if none is left.
    Narrow {
        condition: Place,
        target: usize,
    },
    /// Returns to the chunks of the matching `Enter`.
    Leave,
    Repeat {
        target: usize,
    },
}

pub struct Interpreter {
    isa: Isa,
    steps: Vec<Instruction>,
    chunks: usize,
    /// So many chunks, a power of two, read one another and therefore stay active together.
    linked_chunks: usize,
    frame_bytes: usize,
}

impl Interpreter {
    pub fn new(function: &Analyzed, lanes: u32, isa: Isa) -> Self {
        let chunks = lanes as usize / CHUNK;

        let mut assembler = Assembler {
            function,
            isa,
            live: function.liveness(),
            slots: Slots::new(chunks),
            places: vec![None; function.insts.len()],
            steps: Vec::with_capacity(function.body.len()),
            open: Vec::new(),
        };
        function.body.iter().enumerate().for_each(|(position, &node)| assembler.node(position, node));
        let swapped_bits = function.values().fold(0, |all, value| match function[value].op {
            Op::SwapChunks(bits) => all | usize::from(bits),
            _ => all,
        });
        let linked_chunks = (swapped_bits + 1).next_power_of_two();
        Self { isa, steps: assembler.steps, chunks, linked_chunks, frame_bytes: assembler.slots.frame_bytes }
    }

    pub fn frame_bytes(&self) -> usize {
        self.frame_bytes
    }

    /// # Safety
    ///
    /// The context's frame has [`Self::frame_bytes`] bytes.
    pub unsafe fn run(&self, context: &mut Context) -> Result<(), Fault> {
        // SAFETY: every place of these steps lies within `frame_bytes`.
        let frame = unsafe { Frame::new(context.frame) };
        let mut wave = Wave { frame, chunks: 0..self.chunks, context };
        self.isa.vectorize(
            #[inline(always)]
            || self.follow_steps(&mut wave),
        )
    }

    #[inline(always)]
    fn follow_steps(&self, wave: &mut Wave) -> Result<(), Fault> {
        let mut outer = SmallVec::<[Range<usize>; 16]>::new();
        let (mut next, mut unpolled) = (0, 0);
        while let Some(step) = self.steps.get(next) {
            next += 1;
            match *step {
                Instruction::Run(ref kernel) => kernel(wave),
                Instruction::Enter => outer.push(wave.chunks.clone()),
                Instruction::Leave => wave.chunks = outer.pop().expect("constructs nest"),
                Instruction::Narrow { condition, target } if condition.is_uniform() => {
                    if wave.frame.word(condition) == 0 {
                        next = target;
                    }
                }
                Instruction::Narrow { condition, target } => {
                    let Range { mut start, mut end } = wave.chunks;
                    while start < end && wave.frame.read::<u32>(condition, start) == [0; CHUNK] {
                        start += 1;
                    }
                    while start < end && wave.frame.read::<u32>(condition, end - 1) == [0; CHUNK] {
                        end -= 1;
                    }
                    let within = self.linked_chunks - 1;
                    wave.chunks = start & !within..(end + within) & !within;
                    if start == end {
                        next = target;
                    }
                }
                Instruction::Repeat { target } => {
                    unpolled += std::mem::replace(&mut next, target) - target;
                    if unpolled >= POLL_INTERVAL {
                        unpolled = 0;
                        if wave.context.resources.cancelled() {
                            return Err(Fault::Cancelled);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// A construct whose end has not been reached.
#[derive(Default)]
struct Open {
    first_step: usize,
    narrow_step: usize,
}

struct Assembler<'a> {
    function: &'a Function,
    isa: Isa,
    live: &'a Liveness,
    slots: Slots,
    places: Vec<Option<Place>>,
    steps: Vec<Instruction>,
    open: Vec<Open>,
}

impl Assembler<'_> {
    fn place(&self, value: Value) -> Place {
        self.places[value.index()].expect("definitions precede uses")
    }

    fn allocate(&mut self, value: Value, until: usize) -> Place {
        let (ty, varying) = (self.function[value].ty, self.function.is_varying(value));
        *self.places[value.index()].get_or_insert_with(|| self.slots.take(ty, varying, until))
    }

    fn copy(&mut self, source: Place, target: Place) {
        if source != target {
            self.steps.push(Instruction::Run(kernels::copy(self.isa, source, target)));
        }
    }

    fn narrow(&mut self, condition: Value) {
        self.open.last_mut().expect("a construct is open").narrow_step = self.steps.len();
        self.steps.push(Instruction::Narrow { condition: self.place(condition), target: 0 });
    }

    fn node(&mut self, position: usize, node: Node) {
        match node {
            Node::Inst(value) => self.instruction(position, value),
            Node::If(condition) => {
                self.steps.push(Instruction::Enter);
                self.open.push(Open::default());
                self.narrow(condition);
            }
            Node::Loop => self.begin_loop(position),
            Node::While(condition) => self.narrow(condition),
            Node::EndIf | Node::EndLoop => {
                let open = self.open.pop().expect("constructs nest");
                if node == Node::EndLoop {
                    self.carry(position);
                    self.steps.push(Instruction::Repeat { target: open.first_step });
                }
                let end = self.steps.len();
                if let Instruction::Narrow { target, .. } = &mut self.steps[open.narrow_step] {
                    *target = end;
                }
                self.steps.push(Instruction::Leave);
            }
        }
    }

    fn instruction(&mut self, position: usize, value: Value) {
        let (function, inst) = (self.function, &self.function[value]);
        let mut results = SmallVec::<[Place; 4]>::new();
        match inst.op {
            Op::Phi | Op::Output(_) | Op::WaveFence => return,
            Op::Call { .. } => {
                self.slots.release(position.saturating_sub(1));
                for (index, output) in function.outputs(position) {
                    results.resize(index, self.slots.take(Ty::B64, true, position));
                    results.push(self.allocate(output, self.live.until(output)));
                }
            }
            _ => {
                // A kernel reads each chunk before it writes it, so the result may replace an operand.
                self.slots.release(position);
                results.extend((inst.ty != Ty::Void).then(|| self.allocate(value, self.live.until(value))));
            }
        }
        let args: SmallVec<[Place; 6]> = inst.args.iter().map(|&arg| self.place(arg)).collect();
        self.steps.push(Instruction::Run(kernels::build(self.isa, function, value, &args, &results)));
    }

    fn begin_loop(&mut self, position: usize) {
        let function = self.function;
        for phi in function.phis(position) {
            let [initial, next] = [0, 1].map(|index| function[phi].args[index]);
            let (until, next_defined) = (self.live.until(phi), function.position_of(next));
            // Computing the next value straight into the phi's place saves a copy.
            let shares = self.places[next.index()].is_none()
                && matches!(function[next].op, Op::Alu(_))
                && until <= next_defined
                && function.is_varying(next) == function.is_varying(phi);
            let until =
                until.max(function.end_of(position)).max(if shares { self.live.until(next) } else { 0 });
            let place = self.allocate(phi, until);
            if shares {
                self.places[next.index()] = Some(place);
            }
            self.copy(self.place(initial), place);
        }
        self.steps.push(Instruction::Enter);
        self.open.push(Open { first_step: self.steps.len(), narrow_step: 0 });
    }

    /// Gives the phis of the loop that ends at `position` their next values, as if all at once.
    fn carry(&mut self, position: usize) {
        let (function, start) = (self.function, self.function.start_of(position));
        let mut copies = Vec::new();
        for phi in function.phis(start) {
            let next = function[phi].args[1];
            let mut source = self.place(next);
            if function[next].op == Op::Phi && function.position_of(next) > start && next != phi {
                let saved = self.slots.take(function[next].ty, function.is_varying(next), position);
                self.copy(source, saved);
                source = saved;
            }
            copies.push((source, self.place(phi)));
        }
        copies.into_iter().for_each(|(source, target)| self.copy(source, target));
    }
}
