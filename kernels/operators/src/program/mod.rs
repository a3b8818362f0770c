//! Chains of elementwise operations and row reductions, run on one cache-sized tile at a time.

mod chain;
mod reduce;
mod run;
mod simplify;
mod transfer;

use smallvec::SmallVec;

pub use self::chain::Chain;
pub(crate) use self::run::{Scratch, Tile};
pub(crate) use self::simplify::{adopt_source, liveness, simplify, sole_user};
use crate::access::Matrix;
use crate::{LANES, Op, Reducer, View};

/// The most values that a program may need at once.
pub const MAX_LIVE_VALUES: usize = 32;
/// The longest row that a program can reduce.
pub const MAX_REDUCED_COLUMNS: usize = 1024;
/// The vectors of all registers together.
const SCRATCH_VECTORS: usize = MAX_LIVE_VALUES * (MAX_REDUCED_COLUMNS / LANES + STAGGER);
/// The vectors of one register, when a few registers are to fit the first-level cache together.
const MAX_TILE_VECTORS: usize = 128;
/// Spare vectors after each register, which keep registers from falling on the same cache sets.
const STAGGER: usize = 3;

/// One step of a program. Operands are the positions of earlier instructions.
///
/// A view has either one element for each row and column of the program, or one for each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    /// What the kernel that owns the program computes.
    Source,
    Constant(i32),
    Load(View),
    Apply(Op, SmallVec<[usize; 3]>),
    /// One value for each row.
    Reduce(Reducer, usize),
    Store(usize, View),
}

impl Instruction {
    pub(crate) fn operands(&self) -> &[usize] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::Reduce(_, operand) | Self::Store(operand, _) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    fn operands_mut(&mut self) -> &mut [usize] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::Reduce(_, operand) | Self::Store(operand, _) => std::slice::from_mut(operand),
            _ => &mut [],
        }
    }
}

/// A vector in memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Line(#[expect(dead_code, reason = "read through pointers")] [i32; LANES]);

#[derive(Clone, Copy)]
enum Operand {
    Register(usize),
    Constant(usize),
}

/// How a value lies in its register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// A lane for each row and column.
    Full,
    /// A vector for each row, alike in all lanes.
    Spread,
    /// A lane for each row. Reductions give these, and what follows them takes a sixteenth of the work.
    Compact,
}

enum Action {
    Load(Matrix),
    Apply {
        op: Op,
        operands: [Operand; 3],
        shape: Shape,
    },
    Reduce(Reducer, Operand),
    /// Turns the compact value in the register into a spread one.
    Spread,
    Store(Operand, Matrix),
    StoreCompact(Operand, Matrix),
}

/// Whether everything that uses `value` can take it in the compact shape.
fn may_stay_compact(instructions: &[Instruction], value: usize, rows: usize) -> bool {
    let is_constant = |operand: usize| matches!(instructions[operand], Instruction::Constant(_));
    instructions.iter().filter(|user| user.operands().contains(&value)).all(|user| match user {
        Instruction::Apply(_, operands) => {
            operands.iter().all(|&operand| operand == value || is_constant(operand))
        }
        Instruction::Store(_, view) => view.elements() == rows && view.is_dense_over(rows),
        _ => false,
    })
}

/// Instructions with registers assigned. The source, if there is one, arrives in register 0.
pub(crate) struct Program {
    /// Each action with the register that it writes.
    actions: Vec<(Action, usize)>,
    constants: Vec<Line>,
    rows: usize,
    columns: usize,
    /// The most vectors that a tile may have.
    pub capacity: usize,
    /// Roughly the cycles that each vector of a tile takes.
    pub cycles: usize,
    /// Whether tiles must span whole rows.
    pub reduces: bool,
}

impl Program {
    pub fn new(instructions: &[Instruction], rows: usize, columns: usize) -> Self {
        let last_uses = liveness(instructions);
        let mut program = Self {
            actions: vec![],
            constants: vec![],
            rows,
            columns,
            capacity: 0,
            cycles: 0,
            reduces: false,
        };
        let mut busy = vec![instructions.contains(&Instruction::Source)];
        // For each value: where it is, its shape, and whether it fills its register.
        let mut values = vec![(Operand::Register(0), Shape::Full, true); instructions.len()];
        for (index, instruction) in
            instructions.iter().enumerate().filter(|(index, _)| last_uses[*index].is_some())
        {
            let operands = instruction.operands();
            let (action, mut shape, is_full) = match instruction {
                Instruction::Source => continue,
                &Instruction::Constant(value) => {
                    values[index] = (Operand::Constant(program.constants.len()), Shape::Spread, false);
                    program.constants.push(Line([value; LANES]));
                    continue;
                }
                Instruction::Load(view) => {
                    let matrix = Matrix::new(view, rows, columns);
                    let (has_columns, has_rows) = (matrix.has_columns, !matrix.rows.are_all_the_same());
                    let shape = if has_columns { Shape::Full } else { Shape::Spread };
                    (Action::Load(matrix), shape, has_columns && has_rows)
                }
                Instruction::Apply(op, _) => {
                    let mut shapes = operands.iter().map(|&operand| values[operand].1);
                    let shape = shapes.find(|&shape| shape != Shape::Spread).unwrap_or(Shape::Spread);
                    let operands =
                        [0, 1, 2].map(|slot| values[*operands.get(slot).unwrap_or(&operands[0])].0);
                    (Action::Apply { op: op.clone(), operands, shape }, shape, shape == Shape::Full)
                }
                &Instruction::Reduce(reducer, operand) => {
                    (Action::Reduce(reducer, values[operand].0), Shape::Compact, false)
                }
                Instruction::Store(operand, view) => {
                    let store = if values[*operand].1 == Shape::Compact {
                        Action::StoreCompact
                    } else {
                        Action::Store
                    };
                    (store(values[*operand].0, Matrix::new(view, rows, columns)), Shape::Spread, false)
                }
            };
            // A result may overwrite an operand only if both are laid out alike.
            let release = |busy: &mut [bool], full: bool| {
                for &operand in operands.iter().filter(|&&operand| last_uses[operand] == Some(index)) {
                    if let (Operand::Register(register), _, is_full) = values[operand]
                        && is_full == full
                    {
                        busy[register] = false;
                    }
                }
            };
            release(&mut busy, true);
            let register = busy.iter().position(|busy| !busy).unwrap_or(busy.len());
            if !matches!(instruction, Instruction::Store(..)) {
                busy.resize(busy.len().max(register + 1), false);
                busy[register] = true;
            }
            release(&mut busy, false);
            program.reduces |= matches!(action, Action::Reduce(..));
            program.cycles += if let Action::Apply { op, .. } = &action { op.cycles() } else { 2 };
            program.actions.push((action, register));
            if shape == Shape::Compact && !may_stay_compact(instructions, index, rows) {
                program.actions.push((Action::Spread, register));
                shape = Shape::Spread;
            }
            values[index] = (Operand::Register(register), shape, is_full);
        }
        assert!(busy.len() <= MAX_LIVE_VALUES, "a program needs {} registers", busy.len());
        assert!(!program.reduces || columns <= MAX_REDUCED_COLUMNS, "a program reduces {columns} columns");
        program.capacity = (SCRATCH_VECTORS / busy.len() - STAGGER).min(MAX_TILE_VECTORS);
        program
    }
}
