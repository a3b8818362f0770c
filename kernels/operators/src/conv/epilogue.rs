//! Dividing the program that follows a product: its start runs in registers, and the rest on the tile.

use std::sync::Arc;

use softtensor_tensor::Element;

use super::post_ops::{Parameter, PostOps};
use crate::access::{Extent, Matrix, space_evenly};
use crate::blend::ByteRows;
use crate::machine::{Machine, VECTOR_BYTES};
use crate::program::{Program, Tile, absorb_into_producer, liveness, simplify, sole_user};
use crate::{Blend, Context, Instruction, LANES, Memory, NanMode, OVERREAD, Op, Reducer, View};

/// The vectors of a block that goes straight to memory: 48 rows of the widest panel, and whole blocks of narrow ones.
const UNFUSED_BLOCK_VECTORS: usize = 192;

/// What follows the post-ops.
enum Rest {
    Destination(Matrix),
    /// The bytes are stored, and then those of the second matrix blended into them while they are in the cache.
    Blend(Matrix, Blend, Matrix),
    Program(Program),
}

pub(super) struct Epilogue {
    post_ops: PostOps<'static, Extent>,
    addends: Option<Matrix>,
    table: Option<Arc<[i8; 256]>>,
    rest: Rest,
}

impl Epilogue {
    /// As [`Self::new`], for a kernel that gives the post-ops their [addends](Self::addends). A scaling and a sum
    /// that come first, as in attention and residual blocks, then stay in registers.
    pub fn with_addends(
        mut instructions: Vec<Instruction>,
        is_float: bool,
        rows: usize,
        columns: usize,
    ) -> Self {
        if !is_float {
            return Self::new(instructions, is_float, rows, columns);
        }
        let scale = absorb_operand(&mut instructions, Reducer::FloatMul, |other| {
            as_parameter(other, rows, columns, 0)
        });
        let addends = absorb_operand(&mut instructions, Reducer::FloatAdd, |other| match other {
            Instruction::Load(view) if view.element == Element::F32 && view.is_dense_over(columns) => {
                Some(Matrix::new(view, rows, columns))
            }
            _ => None,
        });
        let rest = Self::new(instructions, is_float, rows, columns);
        Self { post_ops: PostOps { scale, columns, ..rest.post_ops }, addends, ..rest }
    }

    pub fn new(mut instructions: Vec<Instruction>, is_float: bool, rows: usize, columns: usize) -> Self {
        simplify(&mut instructions);
        let mut post_ops = PostOps::NONE;
        let mut table = None;
        let mut produced = instructions.iter().position(|instruction| *instruction == Instruction::Produced);
        while let Some(current) = produced
            && let Some(user) = sole_user(&instructions, current)
        {
            let parameter = |operand: usize| as_parameter(&instructions[operand], rows, columns, OVERREAD);
            let live = liveness(&instructions).iter().flatten().count();
            match instructions[user] {
                Instruction::Apply(Op::FloatClamp(min, max, NanMode::Propagate), _)
                    if is_float && post_ops.clamp.is_none() && !post_ops.rounds_to_half =>
                {
                    post_ops.clamp = Some((min, max));
                }
                Instruction::Apply(Op::Canonical, _) if is_float => post_ops.is_canonical = true,
                Instruction::Apply(Op::Round(Element::F16), _) if is_float => post_ops.rounds_to_half = true,
                Instruction::Apply(Op::RescaleHigh(rescale, headroom), ref operands)
                    if !is_float && post_ops.rescale.is_none() && rescale.input_zero == 0 =>
                {
                    let (Some(multiplier), Some(shift)) = (parameter(operands[1]), parameter(operands[2]))
                    else {
                        break;
                    };
                    post_ops.rescale = Some((rescale, headroom, [multiplier, shift]));
                }
                Instruction::Apply(Op::Table(ref entries), _)
                    if post_ops.rescale.is_some()
                        && live == 3
                        && stored_bytes(&instructions, user, columns).is_some() =>
                {
                    table = Some(Arc::clone(entries));
                }
                Instruction::Apply(Op::Blend(blend), ref operands)
                    if post_ops.rescale.is_some() && live == 4 =>
                {
                    let is_first = operands[0] == current;
                    let (Instruction::Load(other), Some(output)) = (
                        &instructions[operands[usize::from(is_first)]],
                        stored_bytes(&instructions, user, columns),
                    ) else {
                        break;
                    };
                    if other.element != Element::I8 || !other.is_dense_over(columns) {
                        break;
                    }
                    let [output, other] = [output, other].map(|view| Matrix::new(view, rows, columns));
                    let rest = Rest::Blend(output, if is_first { blend } else { blend.swapped() }, other);
                    return Self { post_ops: PostOps { bytes: 1, ..post_ops }, addends: None, table, rest };
                }
                Instruction::Store(_, ref view) if live == 2 => {
                    let is_narrow =
                        matches!(view.element, Element::I8 | Element::I16) && post_ops.rescale.is_some();
                    if !(is_narrow || view.element.size() == 4) || !view.is_dense_over(columns) {
                        break;
                    }
                    let rest = Rest::Destination(Matrix::new(view, rows, columns));
                    return Self {
                        post_ops: PostOps { bytes: view.element.size(), ..post_ops },
                        addends: None,
                        table,
                        rest,
                    };
                }
                _ => break,
            }
            absorb_into_producer(&mut instructions, current, user);
            produced = Some(user);
        }
        Self {
            post_ops,
            addends: None,
            table,
            rest: Rest::Program(Program::new(&instructions, rows, columns)),
        }
    }

    pub fn post_ops(&self, memory: &dyn Memory) -> PostOps<'_, *mut u8> {
        let PostOps { columns, clamp, rounds_to_half, is_canonical, rescale, bytes, .. } = self.post_ops;
        let rescale = rescale.map(|(rescale, headroom, parameters)| {
            (rescale, headroom, parameters.map(|parameter| parameter.resolve(memory)))
        });
        let scale = self.post_ops.scale.map(|scale| scale.resolve(memory));
        let table = self.table.as_deref();
        PostOps { scale, addends: None, columns, clamp, rounds_to_half, is_canonical, rescale, table, bytes }
    }

    /// The addresses of the addends' rows from `first` on, which it keeps in `rows`.
    pub fn addends<'r, S: Machine>(
        &self,
        simd: S,
        memory: &dyn Memory,
        first: usize,
        rows: &'r mut [*mut u8],
    ) -> Option<&'r [*mut u8]> {
        let matrix = self.addends.as_ref()?;
        matrix.rows.addresses(simd, matrix.extent.resolve(memory).cast_mut(), first, rows);
        Some(rows)
    }

    fn program(&self) -> Option<&Program> {
        if let Rest::Program(program) = &self.rest { Some(program) } else { None }
    }

    pub fn has_program(&self) -> bool {
        self.program().is_some()
    }

    /// Gives each row of a tile the address that its column 0 would be stored at.
    #[inline]
    pub fn output_addresses<S: Machine>(&self, simd: S, context: &Context, tile: Tile, rows: &mut [*mut u8]) {
        match &self.rest {
            Rest::Destination(output) | Rest::Blend(output, ..) => {
                output.rows.addresses(simd, output.extent.resolve_mut(context.memory), tile.row, rows)
            }
            Rest::Program(program) => {
                assert!(rows.len() * tile.vectors() <= program.capacity);
                let register = program.first_register(context).wrapping_sub(tile.column * 4);
                space_evenly(simd, register, (tile.vectors() * VECTOR_BYTES) as isize, rows);
            }
        }
    }

    /// A program's register takes whole vectors.
    pub fn stored_columns(&self, tile: Tile) -> usize {
        if self.has_program() { tile.vectors() * LANES } else { tile.columns }
    }

    /// Does what is left once a tile's sums are stored at the [addresses](Self::output_addresses) in `rows`.
    pub fn finish<S: Machine>(&self, simd: S, context: &Context, tile: Tile, rows: &[*mut u8]) {
        match &self.rest {
            Rest::Destination(_) => {}
            Rest::Program(program) => program.run(simd, context, tile),
            Rest::Blend(_, blend, other) => {
                let base = other.extent.resolve(context.memory).cast_mut();
                let mut others = [std::ptr::null_mut(); UNFUSED_BLOCK_VECTORS];
                let others = &mut others[..rows.len()];
                other.rows.addresses(simd, base, tile.row, others);
                let rows = ByteRows {
                    operands: [rows, others],
                    results: rows,
                    column: tile.column,
                    count: tile.columns,
                };
                // SAFETY: the tile lies in both matrices, which hold adjacent bytes.
                unsafe { blend.run_on_bytes(simd, rows) };
            }
        }
    }

    /// The most vectors of a block.
    pub fn capacity(&self) -> usize {
        self.program().map_or(UNFUSED_BLOCK_VECTORS, |program| program.capacity)
    }

    pub fn workspace(&self) -> usize {
        self.program().map_or(0, Program::workspace)
    }

    pub fn cycles(&self) -> usize {
        3 + self.program().map_or(0, |program| program.cycles)
    }
}

/// Takes over a combination that is all that happens to the produced value, if `accept` takes its other operand.
fn absorb_operand<T>(
    instructions: &mut [Instruction],
    reducer: Reducer,
    accept: impl FnOnce(&Instruction) -> Option<T>,
) -> Option<T> {
    let produced = instructions.iter().position(|instruction| *instruction == Instruction::Produced)?;
    let user = sole_user(instructions, produced)?;
    let operand = match &instructions[user] {
        Instruction::Apply(Op::Combine(found), operands) if *found == reducer => {
            accept(&instructions[operands[usize::from(operands[0] == produced)]])?
        }
        _ => return None,
    };
    absorb_into_producer(instructions, produced, user);
    Some(operand)
}

/// Where `value` goes, if all that happens to it is a store in rows of adjacent bytes.
fn stored_bytes(instructions: &[Instruction], value: usize, columns: usize) -> Option<&View> {
    let Instruction::Store(_, view) = &instructions[sole_user(instructions, value)?] else { return None };
    (view.element == Element::I8 && view.is_dense_over(columns)).then_some(view)
}

/// A constant, or a load of one row for all.
fn as_parameter(
    instruction: &Instruction,
    rows: usize,
    columns: usize,
    overread: usize,
) -> Option<Parameter<Extent>> {
    match instruction {
        &Instruction::Constant(value) => Some(Parameter::Uniform(value)),
        Instruction::Load(view) if view.element.size() == 4 => {
            let matrix = Matrix::new(view, rows, columns);
            let fits = (matrix.has_columns || columns == 1) && matrix.rows.are_all_the_same();
            fits.then(|| Parameter::Columns(Extent::new(view, overread)))
        }
        _ => None,
    }
}
