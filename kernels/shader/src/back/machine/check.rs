//! Checks an allocation, by following which values each location holds on every path. It shares no reasoning with
//! the allocator. It verifies that:
//!
//! - each operand's location holds that operand, and is a register unless the operand may be in memory;
//! - results go to distinct registers, and those of an early clobber to none that an operand has;
//! - each location is used for values of its own class, and no move goes from memory to memory or into a constant.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::allocate::{Allocation, Line};
use super::ir::{Constraint, Instruction, MachineFunction, Operand, Operation, Phi, Statement, VReg};
use super::moves::{Location, Move};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Value(VReg),
    /// Virtual registers with the same constant are the same.
    Constant(i32),
}

/// A location holds several values where a phi has taken the value of another.
#[derive(Clone, Default)]
struct Contents(FxHashMap<Location, SmallVec<[Content; 2]>>);

impl Contents {
    fn holds(&self, location: Location, content: Content) -> bool {
        matches!((location, content), (Location::Constant(a), Content::Constant(b)) if a == b)
            || self.0.get(&location).is_some_and(|contents| contents.contains(&content))
    }

    fn retain(&mut self, is_kept: impl Fn(Location, Content) -> bool) {
        self.0.retain(|&location, contents| {
            contents.retain(|content| is_kept(location, *content));
            !contents.is_empty()
        });
    }

    fn count(&self) -> usize {
        self.0.values().map(SmallVec::len).sum()
    }

    fn apply(&mut self, Move { class, to, from }: Move) -> Result<(), String> {
        let is_of_class = |location| match location {
            Location::Register(own, _) | Location::Temporary(own, _) => own == class,
            _ => true,
        };
        if !is_of_class(to)
            || !is_of_class(from)
            || matches!(to, Location::Constant(_))
            || to.is_memory() && from.is_memory()
        {
            return Err(format!("a {class:?} cannot move from {from:?} to {to:?}"));
        }
        let contents = match from {
            Location::Constant(offset) => smallvec![Content::Constant(offset)],
            _ => self.0.get(&from).cloned().unwrap_or_default(),
        };
        self.0.insert(to, contents);
        Ok(())
    }
}

struct Checker<'a, O: Operation> {
    function: &'a MachineFunction<O>,
    /// The position of each value's definition.
    defined: Vec<usize>,
    /// For each loop, by its position, what its back edge brought in the last round.
    back_edges: FxHashMap<usize, Contents>,
    /// Whether a back edge brought less than its loop's head had counted on.
    is_unsettled: bool,
    contents: Contents,
}

/// The first fault of an allocation.
pub fn check<O: Operation>(function: &MachineFunction<O>, allocation: &Allocation) -> Result<(), String> {
    let mut checker = Checker {
        function,
        defined: vec![0; function.classes.len()],
        back_edges: FxHashMap::default(),
        is_unsettled: true,
        contents: Contents::default(),
    };
    // What is known only shrinks from round to round, so a fault in any round is one in the last.
    while std::mem::take(&mut checker.is_unsettled) {
        checker.contents = Contents::default();
        checker.round(&allocation.lines)?;
    }
    Ok(())
}

impl<O: Operation> Checker<'_, O> {
    fn content(&self, vreg: VReg) -> Content {
        self.function.constants[vreg.index()].map_or(Content::Value(vreg), Content::Constant)
    }

    fn round(&mut self, lines: &[Line]) -> Result<(), String> {
        // The position of each open construct, the contents on entering it, and those on leaving a loop.
        let mut open = Vec::<(usize, Contents, Contents)>::new();
        let mut position = 0;
        for line in lines {
            let located = |fault| format!("at statement {position}, {fault}");
            match (line, self.function.body.get(position)) {
                (&Line::Move(copy), _) => {
                    self.contents.apply(copy).map_err(located)?;
                    continue;
                }
                (Line::Do(locations), Some(Statement::Do(instruction))) => {
                    self.instruction(position, instruction, locations).map_err(located)?;
                }
                (Line::If, Some(Statement::If(_))) => {
                    open.push((position, self.contents.clone(), Contents::default()))
                }
                (Line::EndIf(moves), Some(Statement::EndIf { .. })) => {
                    let (start, mut skipped, _) = open.pop().expect("constructs nest");
                    moves.iter().try_for_each(|&copy| skipped.apply(copy)).map_err(located)?;
                    // A value from inside is undefined on the path that skips it, so anything will do there.
                    let is_inside = |content| matches!(content, Content::Value(vreg) if self.defined[vreg.index()] > start);
                    self.contents
                        .retain(|location, content| is_inside(content) || skipped.holds(location, content));
                }
                (Line::Loop { .. }, Some(Statement::Loop(phis))) => {
                    self.assign(phis);
                    phis.iter().for_each(|&(phi, _)| self.defined[phi.index()] = position);
                    if let Some(back_edge) = self.back_edges.get(&position) {
                        self.contents.retain(|location, content| back_edge.holds(location, content));
                    }
                    open.push((position, self.contents.clone(), Contents::default()));
                }
                (Line::While, Some(Statement::While(_))) => {
                    open.last_mut().expect("a loop is open").2 = self.contents.clone();
                }
                (Line::EndLoop(_), Some(Statement::EndLoop(phis))) => {
                    let (start, mut at_head, at_exit) = open.pop().expect("constructs nest");
                    self.assign(phis);
                    let counted_on = at_head.count();
                    at_head.retain(|location, content| self.contents.holds(location, content));
                    self.is_unsettled |= at_head.count() < counted_on;
                    self.back_edges.insert(start, at_head);
                    self.contents = at_exit;
                }
                _ => return Err(located("the line is of another kind".to_owned())),
            }
            position += 1;
        }
        if position == self.function.body.len() {
            Ok(())
        } else {
            Err(format!("statement {position} is missing"))
        }
    }

    /// All at once, each phi comes to be wherever its value is, and nowhere else.
    fn assign(&mut self, phis: &[Phi]) {
        let phis: Vec<_> =
            phis.iter().map(|&(phi, value)| (Content::Value(phi), self.content(value))).collect();
        for contents in self.contents.0.values_mut() {
            let before = contents.clone();
            contents.retain(|content| phis.iter().all(|(phi, _)| phi != content));
            contents.extend(phis.iter().filter(|(_, value)| before.contains(value)).map(|&(phi, _)| phi));
        }
    }

    fn instruction(
        &mut self,
        position: usize,
        instruction: &Instruction<O>,
        locations: &[Location],
    ) -> Result<(), String> {
        let constraint = instruction.operation.constraint();
        let operands = instruction.operands.iter().filter(|operand| !matches!(operand, Operand::Fixed(_)));
        for (&operand, &location) in operands.clone().zip(locations) {
            let vreg = operand.used().or(operand.defined()).expect("the operand is not fixed");
            let is_register = matches!(location, Location::Register(class, _) if class == self.function.classes[vreg.index()]);
            let may_be_there = is_register || matches!(operand, Operand::Any(..)) && location.is_memory();
            if !may_be_there || operand.used().is_some() && !self.contents.holds(location, self.content(vreg))
            {
                return Err(format!("{} is not in {location:?}", self.function.name(vreg)));
            }
            let mut sharers = operands.clone().zip(locations).filter(|&(other, &at)| {
                at == location
                    && other.defined() != operand.defined()
                    && (other.defined().is_some()
                        || constraint == Constraint::EarlyClobber && matches!(operand, Operand::Def(..)))
            });
            if operand.defined().is_some() && sharers.next().is_some() {
                return Err(format!("a result overwrites another operand in {location:?}"));
            }
        }
        if constraint == Constraint::ClobbersAll {
            self.contents.retain(|location, _| location.is_memory());
        }
        for (operand, &location) in operands.zip(locations) {
            if let Some(result) = operand.defined() {
                self.defined[result.index()] = position;
                self.contents.0.insert(location, smallvec![Content::Value(result)]);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::allocate::{RegisterFile, allocate};
    use super::super::ir::{Class, View};
    use super::*;

    struct Add;

    impl std::fmt::Display for Add {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("add")
        }
    }

    impl Operation for Add {
        type Fixed = u8;
        type Condition = ();

        fn constraint(&self) -> Constraint {
            Constraint::None
        }
    }

    /// A loop with a branch, in which six values are live, and two phis change places.
    fn crowded_loop() -> MachineFunction<Add> {
        let mut function = MachineFunction::default();
        let add = |function: &mut MachineFunction<Add>, sources: &[VReg]| {
            let result = function.add_vreg(Class::Scalar, None);
            let uses = sources.iter().map(|&source| Operand::Use(source, View::Whole));
            let operands = [Operand::Def(result, View::Whole)].into_iter().chain(uses).collect();
            function.body.push(Statement::Do(Instruction { operation: Add, operands }));
            result
        };
        let values = [(); 6].map(|()| add(&mut function, &[]));
        let [a, b] = [(); 2].map(|()| function.add_vreg(Class::Scalar, None));
        function.body.push(Statement::Loop(vec![(a, values[0]), (b, values[1])]));
        function.body.extend([Statement::While(()), Statement::If(())]);
        let sum = values[2..].iter().fold(a, |sum, &value| add(&mut function, &[sum, value]));
        function.body.push(Statement::EndIf { is_unlikely: false });
        let next = add(&mut function, &[sum, b]);
        function.body.push(Statement::EndLoop(vec![(a, next), (b, a)]));
        add(&mut function, &[a, b]);
        function
    }

    const FILE: RegisterFile = RegisterFile { counts: [3, 0, 0], vector_bytes: 16 };

    #[test]
    fn an_allocation_with_spills_passes() {
        let function = crowded_loop();
        assert_eq!(check(&function, &allocate(&function, FILE)), Ok(()));
    }

    #[test]
    fn a_reload_from_the_wrong_slot_is_found() {
        let function = crowded_loop();
        let is_reload =
            |pair: &[Line]| matches!(pair, [Line::Move(copy), Line::Do(_)] if copy.from.is_memory());
        let lines = allocate(&function, FILE).lines;
        let reloads: Vec<_> =
            (0..lines.len() - 1).filter(|&index| is_reload(&lines[index..index + 2])).collect();
        assert!(reloads.len() >= 3);
        for index in reloads {
            let mut allocation = allocate(&function, FILE);
            let Line::Move(copy) = &mut allocation.lines[index] else { unreachable!() };
            copy.from = Location::Slot(4096);
            assert!(check(&function, &allocation).is_err(), "line {index}");
        }
    }

    #[test]
    fn a_back_edge_without_its_moves_is_found() {
        let function = crowded_loop();
        let mut allocation = allocate(&function, FILE);
        let lines = &mut allocation.lines;
        let end = lines.iter().position(|line| matches!(line, Line::EndLoop(_))).expect("a loop");
        let last = lines[..end].iter().rposition(|line| !matches!(line, Line::Move(_))).expect("a body");
        assert!(lines.drain(last + 1..end).count() > 0);
        assert!(check(&function, &allocation).is_err());
    }
}
