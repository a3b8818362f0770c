//! Register allocation, in one pass.
//!
//! When registers run out, the value whose next use is furthest away is spilled. Where paths join, the one that
//! skips an `If` or repeats a loop moves its values to where the other has them. If it is unlikely
//! that an `If` is entered, the path through it moves them instead.

use std::ops::Range;

use smallvec::SmallVec;

use super::ir::{Class, Constraint, Instruction, MachineFunction, Operand, Operation, Phi, Statement, VReg};
use super::lifetimes::Lifetimes;
use super::moves::{self, Location, Move};
use super::slots::Slots;

/// The most registers of all classes together: one for each bit of a word.
const MAX_REGISTERS: usize = 64;

/// A value is hot if it has this many uses in this many statements.
const HOT_USES: usize = 6;
const HOT_STATEMENTS: usize = 120;

/// The registers that a target hands to the allocator.
#[derive(Clone, Copy)]
pub struct RegisterFile {
    /// The number in each [`Class`].
    pub counts: [usize; 3],
    pub vector_bytes: usize,
}

/// A line of allocated code. All but `Move` stand for the statement of the function that is next in turn.
pub enum Line {
    Move(Move),
    /// An instruction, with the location of each operand that is not fixed.
    Do(SmallVec<[Location; 6]>),
    If,
    /// With the moves to make when the `If` is skipped.
    EndIf(Vec<Move>),
    Loop {
        is_innermost: bool,
    },
    While,
    /// With the number of statements in the loop.
    EndLoop(usize),
}

pub struct Allocation {
    pub lines: Vec<Line>,
    /// The size of a wave's memory.
    pub wave_bytes: usize,
}

impl Allocation {
    /// Each line, with the statement that it stands for.
    pub fn with_statements<'a, O: Operation>(
        &'a self,
        function: &'a MachineFunction<O>,
    ) -> impl Iterator<Item = (&'a Line, Option<&'a Statement<O>>)> {
        let mut statements = function.body.iter();
        self.lines
            .iter()
            .map(move |line| (line, if let Line::Move(_) = line { None } else { statements.next() }))
    }
}

/// What the registers hold, which are numbered across the classes. A live value that is in none is in its home.
#[derive(Clone, Copy)]
struct State {
    holders: [VReg; MAX_REGISTERS],
    /// A bit for each register that holds a value.
    occupied: u64,
    /// A bit for each register whose value is in its home too.
    saved: u64,
}

fn bits_of(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl State {
    fn holder(&self, register: usize) -> Option<VReg> {
        (self.occupied >> register & 1 != 0).then(|| self.holders[register])
    }

    fn held(&self) -> impl Iterator<Item = (usize, VReg)> + use<> {
        let holders = self.holders;
        bits_of(self.occupied).map(move |register| (register, holders[register]))
    }

    fn is_saved(&self, register: usize) -> bool {
        self.saved >> register & 1 != 0
    }

    fn put(&mut self, register: usize, vreg: VReg, is_saved: bool) {
        self.holders[register] = vreg;
        self.occupied |= 1 << register;
        self.saved = self.saved & !(1 << register) | u64::from(is_saved) << register;
    }

    fn vacate(&mut self, register: usize) {
        self.occupied &= !(1 << register);
    }
}

/// An open `If` or loop.
struct Construct {
    start: usize,
    at_entry: State,
    /// For a loop, the state at its `While`.
    at_exit: State,
}

struct Allocator<'a, O: Operation> {
    function: &'a MachineFunction<O>,
    /// The registers of each class.
    classes: [Range<usize>; 3],
    lifetimes: Lifetimes,
    slots: Slots,
    /// Where each value is when it is in no register. It gets a slot when it first needs one.
    homes: Vec<Option<Location>>,
    state: State,
    /// The register that each value was last put in, which is mostly where it still is.
    latest_registers: Vec<Option<u8>>,
    position: usize,
    /// A bit for each register that the current instruction needs.
    locked: u64,
    /// For each phi, its register at the head of its loop.
    phi_registers: Vec<Option<u8>>,
    open: Vec<Construct>,
    lines: Vec<Line>,
}

pub fn allocate<O: Operation>(function: &MachineFunction<O>, file: RegisterFile) -> Allocation {
    let [scalars, vectors, masks] = file.counts;
    assert!(scalars + vectors + masks < MAX_REGISTERS);
    let mut allocator = Allocator {
        function,
        classes: [0..scalars, scalars..scalars + vectors, scalars + vectors..scalars + vectors + masks],
        lifetimes: Lifetimes::new(function),
        slots: Slots::new(file.vector_bytes),
        homes: function.constants.iter().map(|constant| constant.map(Location::Constant)).collect(),
        state: State { holders: [VReg(0); MAX_REGISTERS], occupied: 0, saved: 0 },
        latest_registers: vec![None; function.classes.len()],
        position: 0,
        locked: 0,
        phi_registers: vec![None; function.classes.len()],
        open: Vec::new(),
        lines: Vec::with_capacity(function.body.len() * 5 / 4),
    };
    for (position, statement) in function.body.iter().enumerate() {
        allocator.position = position;
        allocator.locked = 0;
        allocator.statement(statement);
    }
    Allocation { lines: allocator.lines, wave_bytes: allocator.slots.wave_bytes }
}

impl<O: Operation> Allocator<'_, O> {
    fn class(&self, vreg: VReg) -> Class {
        self.function.classes[vreg.index()]
    }

    /// A bit for each register that could hold `vreg`.
    fn candidates(&self, vreg: VReg) -> u64 {
        let registers = &self.classes[self.class(vreg) as usize];
        (1 << registers.end) - (1 << registers.start)
    }

    fn free_candidates(&self, vreg: VReg) -> u64 {
        self.candidates(vreg) & !self.state.occupied & !self.locked
    }

    fn find(&self, state: &State, vreg: VReg) -> Option<usize> {
        let holds = |&register: &usize| state.holder(register) == Some(vreg);
        let latest = usize::from(self.latest_registers[vreg.index()]?);
        Some(latest).filter(holds).or_else(|| bits_of(self.candidates(vreg) & state.occupied).find(holds))
    }

    fn put(&mut self, register: usize, vreg: VReg, is_saved: bool) {
        self.state.put(register, vreg, is_saved);
        self.latest_registers[vreg.index()] = Some(register as u8);
    }

    fn in_register(&self, vreg: VReg, register: usize) -> Location {
        let class = self.class(vreg);
        Location::Register(class, (register - self.classes[class as usize].start) as u8)
    }

    fn home(&mut self, vreg: VReg) -> Location {
        let owner = self.lifetimes[vreg].shares_slot_of.unwrap_or(vreg);
        let class = self.class(vreg);
        *self.homes[owner.index()].get_or_insert_with(|| {
            Location::Slot(self.slots.take(class, self.position, self.lifetimes[owner].slot_until))
        })
    }

    fn register_or_home(&mut self, vreg: VReg, register: Option<usize>) -> Location {
        match register {
            Some(register) => self.in_register(vreg, register),
            None => self.home(vreg),
        }
    }

    /// Where `vreg` is in `state`.
    fn locate_in(&mut self, state: &State, vreg: VReg) -> Location {
        self.register_or_home(vreg, self.find(state, vreg))
    }

    fn locate(&mut self, vreg: VReg) -> Location {
        self.register_or_home(vreg, self.find(&self.state, vreg))
    }

    fn dies(&self, vreg: VReg) -> bool {
        self.lifetimes[vreg].until <= self.position
    }

    fn spill_move(&mut self, vreg: VReg, register: usize) -> Move {
        Move { class: self.class(vreg), to: self.home(vreg), from: self.in_register(vreg, register) }
    }

    fn fill_move(&self, vreg: VReg, register: usize, from: Location) -> Move {
        Move { class: self.class(vreg), to: self.in_register(vreg, register), from }
    }

    fn parallel_moves(&mut self, moves: Vec<Move>) {
        moves::sequence(moves, |copy| self.lines.push(Line::Move(copy)));
    }

    fn save(&mut self, register: usize) {
        if let Some(vreg) = self.state.holder(register).filter(|_| !self.state.is_saved(register)) {
            let spill = self.spill_move(vreg, register);
            self.lines.push(Line::Move(spill));
            self.put(register, vreg, true);
        }
    }

    fn evict(&mut self, register: usize) {
        self.save(register);
        self.state.vacate(register);
    }

    fn drop_dead(&mut self) {
        for (register, vreg) in self.state.held() {
            if self.dies(vreg) {
                self.state.vacate(register);
            }
        }
    }

    /// The unlocked register for `vreg` whose value is needed last.
    fn victim(&self, vreg: VReg) -> usize {
        let distance = |&register: &usize| {
            let holder = self.state.holders[register];
            let next_iteration = self.lifetimes[holder].until + 1;
            let next_use = self.lifetimes.next_use(holder, self.position).unwrap_or(next_iteration);
            // Evicting what is in memory already costs no store.
            (next_use - self.position + 1) << usize::from(self.state.is_saved(register))
        };
        let unlocked = bits_of(self.candidates(vreg) & !self.locked);
        unlocked.max_by_key(distance).expect("no instruction needs every register")
    }

    /// A register for `vreg`, which is locked and still holds nothing.
    fn acquire(&mut self, vreg: VReg) -> usize {
        let free = self.free_candidates(vreg);
        let hint = self.lifetimes[vreg].feeds.and_then(|phi| self.phi_registers[phi.index()]);
        let register = match hint.map(usize::from) {
            Some(hint) if free >> hint & 1 != 0 => hint,
            _ => bits_of(free).next().unwrap_or_else(|| self.victim(vreg)),
        };
        self.evict(register);
        self.locked |= 1 << register;
        register
    }

    /// Puts `vreg` in a register.
    fn load(&mut self, vreg: VReg) -> usize {
        self.find(&self.state, vreg).unwrap_or_else(|| {
            let register = self.acquire(vreg);
            let home = self.home(vreg);
            self.lines.push(Line::Move(self.fill_move(vreg, register, home)));
            self.put(register, vreg, true);
            register
        })
    }

    /// Whether a vector is about to be used so often that it should not be read from memory each time.
    fn is_hot(&self, vreg: VReg) -> bool {
        self.class(vreg) == Class::Vector
            && self.lifetimes.uses_within(vreg, self.position..self.position + HOT_STATEMENTS) >= HOT_USES
    }

    /// A register for `result` that holds `source`.
    fn tie(&mut self, result: VReg, source: VReg) -> usize {
        self.find(&self.state, source).filter(|_| self.dies(source)).unwrap_or_else(|| {
            let register = self.acquire(result);
            let from = self.locate(source);
            self.lines.push(Line::Move(self.fill_move(result, register, from)));
            register
        })
    }

    /// Frees the registers of the operands that this is the last use of.
    fn release_dead_operands(&mut self, instruction: &Instruction<O>) {
        for vreg in instruction.uses() {
            if self.dies(vreg)
                && let Some(register) = self.find(&self.state, vreg)
            {
                self.state.vacate(register);
                self.locked &= !(1 << register);
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction<O>) {
        let constraint = instruction.operation.constraint();
        if constraint == Constraint::ClobbersAll {
            bits_of(self.state.occupied).for_each(|register| self.evict(register));
        }
        for vreg in instruction.uses() {
            self.locked |= self.find(&self.state, vreg).map_or(0, |register| 1 << register);
        }
        let operands = || instruction.operands.iter().filter(|operand| !matches!(operand, Operand::Fixed(_)));
        let mut locations = SmallVec::<[Location; 6]>::new();
        for &operand in operands() {
            locations.push(match operand {
                Operand::Use(vreg, _) => {
                    let register = self.load(vreg);
                    self.in_register(vreg, register)
                }
                Operand::Any(vreg, _) if self.is_hot(vreg) => {
                    let register = self.load(vreg);
                    self.in_register(vreg, register)
                }
                Operand::Any(vreg, _) => self.locate(vreg),
                // Results get theirs below.
                _ => Location::Slot(0),
            });
        }
        let mut results = SmallVec::<[(usize, VReg); 4]>::new();
        for (&operand, location) in operands().zip(&mut locations) {
            let (register, result) = match operand {
                Operand::Update(result, source, _) => (self.tie(result, source), result),
                Operand::Def(result, _) => {
                    if constraint == Constraint::None {
                        self.release_dead_operands(instruction);
                    }
                    (self.acquire(result), result)
                }
                _ => continue,
            };
            *location = self.in_register(result, register);
            results.push((register, result));
        }
        self.lines.push(Line::Do(locations));
        self.release_dead_operands(instruction);
        for (register, result) in results {
            if !self.dies(result) {
                self.put(register, result, false);
            }
        }
    }

    fn statement(&mut self, statement: &Statement<O>) {
        match statement {
            Statement::Do(instruction) => self.instruction(instruction),
            Statement::If(_) => self.open(Line::If),
            Statement::EndIf { is_unlikely: false } => self.end_if(),
            Statement::EndIf { is_unlikely: true } => self.end_unlikely_if(),
            Statement::Loop(phis) => self.begin_loop(phis),
            Statement::While(_) => {
                self.open.last_mut().expect("a loop is open").at_exit = self.state;
                self.lines.push(Line::While);
            }
            Statement::EndLoop(phis) => self.end_loop(phis),
        }
    }

    fn open(&mut self, line: Line) {
        self.lines.push(line);
        self.open.push(Construct { start: self.position, at_entry: self.state, at_exit: self.state });
    }

    fn end_if(&mut self) {
        let Construct { start, at_entry: before, .. } = self.open.pop().expect("constructs nest");
        let after = self.state;
        let mut moves = Vec::new();
        for (register, vreg) in before.held() {
            let is_wanted_at_home = self.find(&after, vreg).is_none_or(|register| after.is_saved(register));
            if !self.dies(vreg) && !before.is_saved(register) && is_wanted_at_home {
                moves.push(self.spill_move(vreg, register));
            }
        }
        for (register, vreg) in after.held() {
            if self.lifetimes[vreg].defined <= start && before.holder(register) != Some(vreg) {
                let from = self.locate_in(&before, vreg);
                moves.push(self.fill_move(vreg, register, from));
            }
        }
        let mut when_skipped = Vec::new();
        moves::sequence(moves, |copy| when_skipped.push(copy));
        self.lines.push(Line::EndIf(when_skipped));
    }

    fn end_unlikely_if(&mut self) {
        let Construct { start, at_entry: before, .. } = self.open.pop().expect("constructs nest");
        for (register, vreg) in self.state.held() {
            if self.lifetimes[vreg].defined > start {
                self.evict(register);
            }
        }
        let mut moves = Vec::new();
        for (register, vreg) in before.held() {
            if !self.dies(vreg) && self.state.holder(register) != Some(vreg) {
                let from = self.locate(vreg);
                moves.push(self.fill_move(vreg, register, from));
            }
        }
        self.parallel_moves(moves);
        self.lines.push(Line::EndIf(Vec::new()));
        self.state = before;
        self.drop_dead();
    }

    fn begin_loop(&mut self, phis: &[Phi]) {
        let start = self.position;
        let end = self.lifetimes.loop_ends[start];
        let body = &self.function.body[start + 1..end];
        let is_innermost = body.iter().all(|statement| match statement {
            Statement::Do(instruction) => instruction.operation.constraint() != Constraint::ClobbersAll,
            Statement::Loop(_) => false,
            _ => true,
        });
        // Values from outside are saved now, so that evicting them costs nothing inside.
        let before = self.state;
        for (register, vreg) in before.held() {
            if !self.dies(vreg) {
                self.save(register);
            }
            if !is_innermost || self.lifetimes.next_use(vreg, start + 1).is_none_or(|used| used > end) {
                self.state.vacate(register);
            }
        }
        let mut moves = Vec::new();
        let mut of_phis = 0;
        for &(phi, initial) in phis {
            if let Some(register) = self.register_for_phi(phi, self.find(&before, initial), of_phis) {
                self.put(register, phi, false);
                self.phi_registers[phi.index()] = Some(register as u8);
                of_phis |= 1 << register;
            }
            moves.push(Move {
                class: self.class(phi),
                to: self.locate(phi),
                from: self.locate_in(&before, initial),
            });
        }
        self.parallel_moves(moves);
        if is_innermost {
            self.preload(body);
        }
        self.open(Line::Loop { is_innermost });
        self.drop_dead();
    }

    /// Prefers the register of the initial value. Phis leave a sixth of the registers to the loop's other values.
    fn register_for_phi(&self, phi: VReg, of_initial: Option<usize>, of_phis: u64) -> Option<usize> {
        let candidates = self.candidates(phi);
        if (candidates & of_phis).count_ones() >= candidates.count_ones() * 5 / 6 {
            return None;
        }
        let mut free_first = bits_of(self.free_candidates(phi)).chain(bits_of(candidates & !of_phis));
        of_initial.filter(|&register| self.state.holder(register).is_none()).or_else(|| free_first.next())
    }

    /// Loads the values from outside a loop that it uses, while a third of the registers stay free.
    fn preload(&mut self, body: &[Statement<O>]) {
        for statement in body {
            let Statement::Do(instruction) = statement else { continue };
            for vreg in instruction.uses() {
                if self.lifetimes[vreg].defined <= self.position
                    && self.free_candidates(vreg).count_ones() > self.candidates(vreg).count_ones() / 3
                {
                    self.load(vreg);
                }
            }
        }
    }

    fn end_loop(&mut self, phis: &[Phi]) {
        let Construct { start, at_entry, at_exit } = self.open.pop().expect("constructs nest");
        let mut moves = Vec::new();
        for &(phi, next) in phis {
            moves.push(Move {
                class: self.class(phi),
                to: self.locate_in(&at_entry, phi),
                from: self.locate(next),
            });
        }
        for (register, vreg) in at_entry.held().filter(|&(register, _)| at_entry.is_saved(register)) {
            let from = self.locate(vreg);
            moves.push(self.fill_move(vreg, register, from));
        }
        self.parallel_moves(moves);
        self.lines.push(Line::EndLoop(self.position - start));
        self.state = at_exit;
        self.drop_dead();
    }
}
