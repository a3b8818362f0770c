//! Dividing the program that follows a product: its start runs in registers, and the rest on the tile.

use std::sync::Arc;

use softtensor_tensor::Element;

use super::finish::{Finish, Parameter};
use crate::access::{Extent, Matrix, space_evenly};
use crate::machine::{Machine, VECTOR_BYTES};
use crate::program::{Program, Scratch, Tile, adopt_source, liveness, simplify, sole_user};
use crate::{Instruction, LANES, Memory, NanMode, OVERREAD, Op};

enum Rest {
    Destination(Matrix),
    Program(Program),
}

pub(super) struct Epilogue {
    finish: Finish<'static, Extent>,
    table: Option<Arc<[i8; 256]>>,
    rest: Rest,
}

impl Epilogue {
    pub fn new(mut instructions: Vec<Instruction>, is_float: bool, rows: usize, columns: usize) -> Self {
        simplify(&mut instructions);
        let (mut finish, mut table) = (Finish::NONE, None);
        let mut source = instructions.iter().position(|instruction| *instruction == Instruction::Source);
        while let Some(current) = source
            && let Some(user) = sole_user(&instructions, current)
        {
            let parameter = |operand: usize| as_parameter(&instructions[operand], rows, columns);
            let live = liveness(&instructions).iter().flatten().count();
            match instructions[user] {
                Instruction::Apply(Op::FloatClamp(min, max, NanMode::Propagate), _)
                    if is_float && finish.clamp.is_none() && !finish.rounds_to_half =>
                {
                    finish.clamp = Some((min, max));
                }
                Instruction::Apply(Op::Canonical, _) if is_float => finish.is_canonical = true,
                Instruction::Apply(Op::Round(Element::F16), _) if is_float => finish.rounds_to_half = true,
                Instruction::Apply(Op::RescaleHigh(rescale, headroom), ref operands)
                    if !is_float && finish.rescale.is_none() && rescale.input_zero == 0 =>
                {
                    let (Some(multiplier), Some(shift)) = (parameter(operands[1]), parameter(operands[2]))
                    else {
                        break;
                    };
                    finish.rescale = Some((rescale, headroom, [multiplier, shift]));
                }
                Instruction::Apply(Op::Table(ref entries), _)
                    if finish.rescale.is_some()
                        && live == 3
                        && is_stored_as_bytes(&instructions, user, columns) =>
                {
                    table = Some(Arc::clone(entries));
                }
                Instruction::Store(_, ref view) if live == 2 => {
                    let is_narrow =
                        matches!(view.element, Element::I8 | Element::I16) && finish.rescale.is_some();
                    if !(is_narrow || view.element.size() == 4) || !view.is_dense_over(columns) {
                        break;
                    }
                    let rest = Rest::Destination(Matrix::new(view, rows, columns));
                    return Self { finish: Finish { bytes: view.element.size(), ..finish }, table, rest };
                }
                _ => break,
            }
            adopt_source(&mut instructions, current, user);
            source = Some(user);
        }
        Self { finish, table, rest: Rest::Program(Program::new(&instructions, rows, columns)) }
    }

    pub fn finish(&self, memory: &dyn Memory) -> Finish<'_, *const u8> {
        let Finish { clamp, rounds_to_half, is_canonical, rescale, bytes, .. } = self.finish;
        let rescale = rescale.map(|(rescale, headroom, parameters)| {
            (rescale, headroom, parameters.map(|parameter| parameter.resolve(memory)))
        });
        Finish { clamp, rounds_to_half, is_canonical, rescale, table: self.table.as_deref(), bytes }
    }

    fn program(&self) -> Option<&Program> {
        if let Rest::Program(program) = &self.rest { Some(program) } else { None }
    }

    pub fn has_program(&self) -> bool {
        self.program().is_some()
    }

    /// Gives each row of a tile the address that its column 0 would be stored at.
    #[inline]
    pub fn aim<S: Machine>(
        &self,
        simd: S,
        memory: &dyn Memory,
        tile: Tile,
        scratch: &mut Scratch,
        rows: &mut [*mut u8],
    ) {
        match &self.rest {
            Rest::Destination(output) => {
                output.rows.addresses(simd, output.extent.resolve(memory), tile.row, rows)
            }
            Rest::Program(program) => {
                assert!(rows.len() * tile.vectors() <= program.capacity);
                let register = scratch.as_mut_ptr().cast::<u8>().wrapping_sub(tile.column * 4);
                space_evenly(simd, register, (tile.vectors() * VECTOR_BYTES) as isize, rows);
            }
        }
    }

    /// A program's register takes whole vectors.
    pub fn stored_columns(&self, tile: Tile) -> usize {
        if self.has_program() { tile.vectors() * LANES } else { tile.columns }
    }

    /// Does what is left once a tile's sums are stored.
    pub fn conclude<S: Machine>(&self, simd: S, memory: &dyn Memory, tile: Tile, scratch: &mut Scratch) {
        if let Some(program) = self.program() {
            program.run(simd, memory, tile, scratch);
        }
    }

    /// The most vectors of a block.
    pub fn capacity(&self) -> usize {
        self.program().map_or(192, |program| program.capacity)
    }

    pub fn cycles(&self) -> usize {
        3 + self.program().map_or(0, |program| program.cycles)
    }
}

/// Whether all that happens to `value` is a store in rows of adjacent bytes.
fn is_stored_as_bytes(instructions: &[Instruction], value: usize, columns: usize) -> bool {
    let Some(Instruction::Store(_, view)) = sole_user(instructions, value).map(|user| &instructions[user])
    else {
        return false;
    };
    view.element == Element::I8 && view.is_dense_over(columns)
}

/// A constant, or a load of one row for all.
fn as_parameter(instruction: &Instruction, rows: usize, columns: usize) -> Option<Parameter<Extent>> {
    match instruction {
        &Instruction::Constant(value) => Some(Parameter::Uniform(value)),
        Instruction::Load(view) if view.element == Element::I32 => {
            let matrix = Matrix::new(view, rows, columns);
            let fits = (matrix.has_columns || columns == 1) && matrix.rows.are_all_the_same();
            fits.then(|| Parameter::Columns(Extent::new(view, OVERREAD)))
        }
        _ => None,
    }
}
