//! Giving the values of a program their registers.

use softtensor_tensor::Element;

use super::{
    Action, Instruction, LONG_ROW_VECTORS, Line, MAX_LIVE_VALUES, MAX_REDUCED_COLUMNS, MAX_TILE_VECTORS,
    Program, REGISTER_FILE_VECTORS, STAGGER, Shape, Storage, liveness,
};
use crate::access::Matrix;
use crate::{LANES, Op, View};

/// Where a value is, and how it lies there.
#[derive(Clone, Copy)]
struct Assignment {
    storage: Storage,
    shape: Shape,
    /// Whether it has a vector for each of the tile's. A result may overwrite only such an operand, because any
    /// other is read more than once.
    fills_register: bool,
}

/// Which registers hold a live value.
struct Registers(Vec<bool>);

impl Registers {
    fn take(&mut self) -> usize {
        let register = self.0.iter().position(|is_busy| !is_busy).unwrap_or_else(|| {
            self.0.push(false);
            self.0.len() - 1
        });
        self.0[register] = true;
        register
    }

    fn release(&mut self, values: impl Iterator<Item = Assignment>) {
        for value in values {
            if let Storage::Register(register) = value.storage {
                self.0[register] = false;
            }
        }
    }
}

impl Program {
    pub fn new(instructions: &[Instruction], rows: usize, columns: usize) -> Self {
        if let Some(action) = as_blend_of_bytes(instructions, rows, columns) {
            let actions = vec![(action, 0)];
            let capacity = MAX_TILE_VECTORS;
            return Self {
                actions,
                constants: Vec::new(),
                rows,
                columns,
                registers: 1,
                capacity,
                cycles: 4,
                reduces: false,
            };
        }
        let last_uses = liveness(instructions);
        let mut registers = Registers(vec![instructions.contains(&Instruction::Produced)]);
        let produced = Assignment { storage: Storage::Register(0), shape: Shape::Full, fills_register: true };
        let mut values = vec![produced; instructions.len()];
        let mut actions = Vec::new();
        let mut constants = Vec::new();
        let mut cycles = 0;

        for (index, instruction) in instructions.iter().enumerate() {
            if last_uses[index].is_none() || *instruction == Instruction::Produced {
                continue;
            }
            if let &Instruction::Constant(lane) = instruction {
                let storage = Storage::Constant(constants.len());
                values[index] = Assignment { storage, shape: Shape::Broadcast, fills_register: false };
                constants.push(Line([lane; LANES]));
                continue;
            }
            let action = action_for(instruction, &values, rows, columns);
            let (mut shape, fills_register) = result_of(&action);
            cycles += if let Action::Apply { op, .. } = &action { op.cycles() } else { 2 };

            let dying = instruction.operands().iter().filter(|&&operand| last_uses[operand] == Some(index));
            let dying = dying.map(|&operand| values[operand]);
            registers.release(dying.clone().filter(|value| value.fills_register));
            let register = if matches!(instruction, Instruction::Store(..)) { 0 } else { registers.take() };
            registers.release(dying.filter(|value| !value.fills_register));

            actions.push((action, register));
            if shape == Shape::Compact && !may_stay_compact(instructions, index, rows) {
                actions.push((Action::Broadcast, register));
                shape = Shape::Broadcast;
            }
            values[index] = Assignment { storage: Storage::Register(register), shape, fills_register };
        }

        let registers = registers.0.len();
        let reduces = actions.iter().any(|(action, _)| matches!(action, Action::Reduce(..)));
        assert!(registers <= MAX_LIVE_VALUES, "a program needs {registers} registers");
        assert!(!reduces || columns <= MAX_REDUCED_COLUMNS, "a program reduces {columns} columns");
        let mut capacity = (REGISTER_FILE_VECTORS / registers - STAGGER).min(MAX_TILE_VECTORS);
        if reduces {
            let row = columns.div_ceil(LANES);
            capacity = capacity.max(row * (LONG_ROW_VECTORS / row).clamp(1, 8));
        }
        Self { actions, constants, rows, columns, registers, capacity, cycles, reduces }
    }
}

/// The one action for a program that only loads two rows of bytes, blends them and stores the result.
fn as_blend_of_bytes(instructions: &[Instruction], rows: usize, columns: usize) -> Option<Action> {
    use Instruction::{Apply, Load, Store};
    let live = instructions.iter().zip(liveness(instructions)).filter(|(_, last_use)| last_use.is_some());
    let live: Vec<_> = live.map(|(instruction, _)| instruction).collect();
    let [Load(_), Load(_), Apply(Op::Blend(blend), operands), Store(_, result)] = live[..] else {
        return None;
    };
    let [Load(a), Load(b)] = [0, 1].map(|slot| &instructions[operands[slot]]) else { return None };
    let has_byte_rows = |view: &&View| {
        view.element == Element::I8 && view.elements() == rows * columns && view.is_dense_over(columns)
    };
    let views = Some([a, b, result]).filter(|views| views.iter().all(has_byte_rows))?;
    Some(Action::BlendBytes(*blend, Box::new(views.map(|view| Matrix::new(view, rows, columns)))))
}

fn action_for(instruction: &Instruction, values: &[Assignment], rows: usize, columns: usize) -> Action {
    match instruction {
        Instruction::Load(view) => Action::Load(Matrix::new(view, rows, columns)),
        Instruction::Apply(op, operands) => {
            let mut shapes = operands.iter().map(|&operand| values[operand].shape);
            let shape = shapes.find(|&shape| shape != Shape::Broadcast).unwrap_or(Shape::Broadcast);
            // A pass always reads three operands, so missing ones repeat the first.
            let operands =
                [0, 1, 2].map(|index| values[*operands.get(index).unwrap_or(&operands[0])].storage);
            Action::Apply { op: op.clone(), operands, shape }
        }
        &Instruction::Reduce(reducer, operand) => Action::Reduce(reducer, values[operand].storage),
        Instruction::Store(operand, view) => {
            let Assignment { storage, shape, .. } = values[*operand];
            let matrix = Matrix::new(view, rows, columns);
            if shape == Shape::Compact {
                Action::StoreCompact(storage, matrix)
            } else {
                Action::Store(storage, matrix)
            }
        }
        Instruction::Produced | Instruction::Constant(_) => unreachable!("{instruction:?} takes no action"),
    }
}

/// The shape of what an action gives, and whether that fills its register.
fn result_of(action: &Action) -> (Shape, bool) {
    match action {
        Action::Load(matrix) if matrix.has_columns => (Shape::Full, !matrix.rows.are_all_the_same()),
        Action::Apply { shape, .. } => (*shape, *shape == Shape::Full),
        Action::Reduce(..) => (Shape::Compact, false),
        _ => (Shape::Broadcast, false),
    }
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
