//! Register allocation and emission, in one pass.
//!
//! When registers run out, the variable whose next use is furthest away goes to memory. Where paths
//! join, the one that skips an `If` or repeats a loop moves its variables to where the other has them.

use iced_x86::Register;
use smallvec::SmallVec;

use super::asm::{Arg, Asm, Condition, Label, Masking, emit};
use super::layout::COUNTDOWN;
use super::lifetimes::Lifetimes;
use super::mir::{Action, Carry, Class, Instruction, Operand, Program, Step, Var};
use super::moves::{self, Location, Move};
use super::routines::Routine;

const SCALARS: [Register; 8] = {
    use Register::*;
    [RBX, RSI, RDI, R8, R9, R10, R11, R12]
};
const VECTORS: usize = 26;
const MASKS: usize = 6;
const REGISTERS: usize = SCALARS.len() + VECTORS + MASKS;

fn register(number: usize) -> Register {
    match number.checked_sub(SCALARS.len()) {
        None => SCALARS[number],
        Some(vector @ ..VECTORS) => Register::ZMM0 + vector as u32,
        Some(beyond) => Register::K1 + (beyond - VECTORS) as u32,
    }
}

/// What the registers hold. A live variable that is in none of them is in its memory.
#[derive(Clone, Copy)]
struct State {
    holders: [Option<Var>; REGISTERS],
    /// One bit for each register whose variable is in its memory too.
    saved: u64,
}

impl State {
    fn held(&self) -> impl Iterator<Item = (usize, Var)> + use<> {
        self.holders.into_iter().enumerate().filter_map(|(number, var)| Some((number, var?)))
    }

    fn is_saved(&self, number: usize) -> bool {
        self.saved >> number & 1 != 0
    }

    fn put(&mut self, number: usize, var: Var, is_saved: bool) {
        self.holders[number] = Some(var);
        self.saved = self.saved & !(1 << number) | u64::from(is_saved) << number;
    }
}

/// An open `If` or loop.
struct Construct {
    start: usize,
    entry: State,
    /// Where its jump leads: past the `If`, or out of the loop.
    exit: Label,
    /// For a loop, its first instruction and the state at its `While`.
    head: Label,
    at_exit: State,
}

struct Allocator<'a> {
    program: &'a Program,
    asm: &'a mut Asm,
    lifetimes: Lifetimes,
    state: State,
    position: usize,
    /// One bit for each register that the current instruction needs.
    locked: u64,
    /// For each phi, its register at the head of its loop.
    phi_registers: Vec<Option<u8>>,
    open: Vec<Construct>,
}

/// Emits the program, and returns the size of a wave's memory.
pub fn emit(program: &Program, asm: &mut Asm) -> usize {
    let mut allocator = Allocator {
        program,
        lifetimes: Lifetimes::new(program, asm.target.vector_bytes()),
        asm,
        state: State { holders: [None; REGISTERS], saved: 0 },
        position: 0,
        locked: 0,
        phi_registers: vec![None; program.classes.len()],
        open: Vec::new(),
    };
    for (position, step) in program.steps.iter().enumerate() {
        (allocator.position, allocator.locked) = (position, 0);
        allocator.step(step);
    }
    allocator.lifetimes.wave_bytes
}

impl Allocator<'_> {
    /// The numbers of the registers of a class.
    fn numbers(&self, class: Class) -> std::ops::Range<usize> {
        match class {
            Class::Scalar => 0..SCALARS.len(),
            Class::Vector => SCALARS.len()..SCALARS.len() + self.asm.target.vector_registers(),
            Class::Mask => SCALARS.len() + VECTORS..REGISTERS,
        }
    }

    fn class(&self, var: Var) -> Class {
        self.program.classes[var.index()]
    }

    fn find(&self, state: &State, var: Var) -> Option<usize> {
        self.numbers(self.class(var)).find(|&number| state.holders[number] == Some(var))
    }

    fn home(&mut self, var: Var) -> Location {
        Location::Mem(self.lifetimes.home(var, self.class(var), self.position))
    }

    fn locate(&mut self, state: &State, var: Var) -> Location {
        self.find(state, var).map_or_else(|| self.home(var), |number| Location::Reg(register(number)))
    }

    fn dies(&self, var: Var) -> bool {
        self.lifetimes[var].until <= self.position
    }

    fn save(&mut self, number: usize) {
        if let Some(var) = self.state.holders[number].filter(|_| !self.state.is_saved(number)) {
            Move { class: self.class(var), to: self.home(var), from: Location::Reg(register(number)) }
                .emit(self.asm);
            self.state.put(number, var, true);
        }
    }

    fn evict(&mut self, number: usize) {
        self.save(number);
        self.state.holders[number] = None;
    }

    fn drop_dead(&mut self) {
        for (number, var) in self.state.held() {
            if self.dies(var) {
                self.state.holders[number] = None;
            }
        }
    }

    fn free_registers(&self, class: Class) -> impl Iterator<Item = usize> {
        self.numbers(class)
            .filter(|&number| self.state.holders[number].is_none() && self.locked >> number & 1 == 0)
    }

    /// A register for `var`, which is locked and still holds nothing.
    fn acquire(&mut self, var: Var) -> usize {
        let class = self.class(var);
        let hint = self.lifetimes[var].phi.and_then(|phi| self.phi_registers[phi.index()]).map(usize::from);
        let free = self.free_registers(class).find(|&number| Some(number) == hint);
        let number = free.or_else(|| self.free_registers(class).next()).unwrap_or_else(|| {
            let distance = |&number: &usize| {
                let holder = self.state.holders[number].expect("no register is free");
                let next = self
                    .lifetimes
                    .next_use(holder, self.position)
                    .unwrap_or(self.lifetimes[holder].until + 1);
                // Evicting what is in memory already costs no store.
                (next - self.position + 1) << usize::from(self.state.is_saved(number))
            };
            let unlocked = self.numbers(class).filter(|number| self.locked >> number & 1 == 0);
            unlocked.max_by_key(distance).expect("no instruction needs every register")
        });
        self.evict(number);
        self.locked |= 1 << number;
        number
    }

    /// Puts `var` in a register.
    fn load(&mut self, var: Var) -> usize {
        self.find(&self.state, var).unwrap_or_else(|| {
            let number = self.acquire(var);
            Move { class: self.class(var), to: Location::Reg(register(number)), from: self.home(var) }
                .emit(self.asm);
            self.state.put(number, var, true);
            number
        })
    }

    fn instruction(&mut self, Instruction { operands, action }: &Instruction) {
        let used = || operands.iter().filter_map(|operand| operand.used());
        for var in used() {
            self.locked |= self.find(&self.state, var).map_or(0, |number| 1 << number);
        }
        let mut args = SmallVec::<[Arg; 8]>::new();
        for &operand in operands {
            args.push(match operand {
                Operand::Use(var, view) => view.of(register(self.load(var))).into(),
                Operand::Any(var, view) => match self.locate(&self.state.clone(), var) {
                    Location::Reg(register) => view.of(register).into(),
                    memory => memory.into(),
                },
                Operand::Fixed(arg) => arg,
                Operand::Def(..) | Operand::Update(..) => Register::None.into(),
            });
        }
        let release = |this: &mut Self| {
            for var in used() {
                if let Some(number) = this.find(&this.state, var).filter(|_| this.dies(var)) {
                    this.state.holders[number] = None;
                    this.locked &= !(1 << number);
                }
            }
        };
        let mut results = SmallVec::<[(usize, Var); 4]>::new();
        for (&operand, arg) in operands.iter().zip(&mut args) {
            let (number, var, view) = match operand {
                Operand::Update(var, source, view) => {
                    let number =
                        self.find(&self.state, source).filter(|_| self.dies(source)).unwrap_or_else(|| {
                            let to = self.acquire(var);
                            let from = self.locate(&self.state.clone(), source);
                            Move { class: self.class(var), to: Location::Reg(register(to)), from }
                                .emit(self.asm);
                            to
                        });
                    (number, var, view)
                }
                Operand::Def(var, view) => {
                    if !matches!(action, Action::Many(_)) {
                        release(self);
                    }
                    (self.acquire(var), var, view)
                }
                _ => continue,
            };
            *arg = view.of(register(number)).into();
            results.push((number, var));
        }
        match (action, args.split_last()) {
            (&Action::Masked { code, clears }, Some((&Arg::Reg(mask), args))) => {
                self.asm.emit(code, args, if clears { Masking::Zero(mask) } else { Masking::Merge(mask) });
            }
            (&Action::One(code) | &Action::Masked { code, .. }, _) => {
                self.asm.emit(code, &args, Masking::None)
            }
            (Action::Many(emitter), _) => emitter(self.asm, &args),
        }
        release(self);
        for (number, var) in results {
            if !self.dies(var) {
                self.state.put(number, var, false);
            }
        }
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Do(ref instruction) => self.instruction(instruction),
            Step::Clobber(ref emitter) => {
                (0..REGISTERS).for_each(|number| self.evict(number));
                emitter(self.asm, &[]);
            }
            Step::If(condition) => {
                self.open();
                self.leave_unless(condition);
            }
            Step::EndIf => self.end_if(),
            Step::Loop(ref phis) => self.begin_loop(phis),
            Step::While(condition) => self.leave_unless(condition),
            Step::EndLoop(ref phis) => self.end_loop(phis),
        }
    }

    fn open(&mut self) {
        let (head, exit) = (self.asm.mark(), self.asm.label());
        self.open.push(Construct {
            start: self.position,
            entry: self.state,
            exit,
            head,
            at_exit: self.state,
        });
    }

    fn leave_unless(&mut self, condition: Condition) {
        let construct = self.open.last_mut().expect("a construct is open");
        self.asm.jump_if(condition.opposite(), construct.exit);
        construct.at_exit = self.state;
    }

    fn end_if(&mut self) {
        let Construct { start, entry: before, exit: skip, .. } = self.open.pop().expect("constructs nest");
        let after = self.state;
        let mut moves = Vec::new();
        for (number, var) in before.held() {
            let is_wanted_in_memory = self.find(&after, var).is_none_or(|number| after.is_saved(number));
            if !self.dies(var) && !before.is_saved(number) && is_wanted_in_memory {
                moves.push(Move {
                    class: self.class(var),
                    to: self.home(var),
                    from: Location::Reg(register(number)),
                });
            }
        }
        for (number, var) in after.held() {
            if self.lifetimes[var].defined <= start && before.holders[number] != Some(var) {
                moves.push(Move {
                    class: self.class(var),
                    to: Location::Reg(register(number)),
                    from: self.locate(&before, var),
                });
            }
        }
        if moves.is_empty() {
            return self.asm.bind(skip);
        }
        let join = self.asm.mark();
        self.asm.cold(skip, |asm| {
            moves::emit_all(asm, moves);
            asm.jump(join);
        });
    }

    fn begin_loop(&mut self, phis: &[Carry]) {
        let (start, end) = (self.position, self.lifetimes.ends[self.position]);
        let body = &self.program.steps[start + 1..end];
        let is_leaf = !body.iter().any(|step| matches!(step, Step::Loop(_) | Step::Clobber(_)));
        // Values from outside go to memory now, so that evicting them costs nothing inside.
        let before = self.state;
        for (number, var) in before.held() {
            if !self.dies(var) {
                self.save(number);
            }
            if !is_leaf || self.lifetimes.next_use(var, start + 1).is_none_or(|used| used > end) {
                self.state.holders[number] = None;
            }
        }
        let mut moves = Vec::new();
        for &(phi, initial) in phis {
            let class = self.class(phi);
            let is_phi = |number: &usize| {
                self.state.holders[*number].is_some_and(|var| self.lifetimes[var].defined > start)
            };
            let taken = self.numbers(class).filter(is_phi).count();
            let own = self.find(&before, initial).filter(|&number| self.state.holders[number].is_none());
            let spare = own
                .or_else(|| self.free_registers(class).next())
                .or_else(|| self.numbers(class).find(|n| !is_phi(n)));
            if let Some(number) = spare.filter(|_| taken < self.numbers(class).len() * 5 / 6) {
                self.state.put(number, phi, false);
                self.phi_registers[phi.index()] = Some(number as u8);
            }
            moves.push(Move {
                class,
                to: self.locate(&self.state.clone(), phi),
                from: self.locate(&before, initial),
            });
        }
        moves::emit_all(self.asm, moves);
        if is_leaf {
            self.preload(body);
            self.asm.align();
        }
        self.open();
        self.drop_dead();
    }

    /// Loads values from outside a loop that it needs in registers, while a third of them stay free.
    fn preload(&mut self, body: &[Step]) {
        for step in body {
            let Step::Do(instruction) = step else { continue };
            for &operand in &instruction.operands {
                if let Operand::Use(var, _) | Operand::Any(var, _) | Operand::Update(_, var, _) = operand
                    && self.lifetimes[var].defined <= self.position
                    && self.free_registers(self.class(var)).count() > self.numbers(self.class(var)).len() / 3
                {
                    self.load(var);
                }
            }
        }
    }

    fn end_loop(&mut self, phis: &[Carry]) {
        let Construct { start, entry, exit, head, at_exit } = self.open.pop().expect("constructs nest");
        let now = self.state;
        let mut moves = Vec::new();
        for &(phi, next) in phis {
            moves.push(Move {
                class: self.class(phi),
                to: self.locate(&entry, phi),
                from: self.locate(&now, next),
            });
        }
        for (number, var) in entry.held().filter(|&(number, _)| entry.is_saved(number)) {
            moves.push(Move {
                class: self.class(var),
                to: Location::Reg(register(number)),
                from: self.locate(&now, var),
            });
        }
        moves::emit_all(self.asm, moves);
        emit!(self.asm, Sub_rm32_imm32, COUNTDOWN, Arg::Imm32((self.position - start) as u32));
        self.asm.jump_if(Condition::Above, head);
        self.asm.call(Routine::Poll);
        self.asm.jump(head);
        self.asm.bind(exit);
        self.state = at_exit;
        self.drop_dead();
    }
}
