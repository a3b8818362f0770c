//! What happens to sums: the start of the program in registers, and the rest on the tile.

use std::sync::Arc;

use fearless_simd::prelude::*;
use softtensor_tensor::Element;

use crate::access::{Extent, Matrix, space_evenly};
use crate::format::{Format, Half, Short, Word};
use crate::machine::{Machine, VECTOR_BYTES, Vector, unroll, write_first};
use crate::program::{Program, Scratch, Tile, adopt_source, liveness, simplify, sole_user};
use crate::{Instruction, LANES, Memory, NanMode, OVERREAD, Op, Rescale, math};

/// A 32-bit value for each column.
#[derive(Clone, Copy)]
enum Parameter<Place> {
    Uniform(i32),
    Columns(Place),
}

impl Parameter<Extent> {
    fn new(instruction: &Instruction, rows: usize, columns: usize) -> Option<Self> {
        match instruction {
            &Instruction::Constant(value) => Some(Self::Uniform(value)),
            Instruction::Load(view) if view.element == Element::I32 => {
                let matrix = Matrix::new(view, rows, columns);
                let fits = (matrix.has_columns || columns == 1) && matrix.rows.are_all_the_same();
                fits.then(|| Self::Columns(Extent::new(view, OVERREAD)))
            }
            _ => None,
        }
    }

    fn resolve(self, memory: &dyn Memory) -> Parameter<*const u8> {
        match self {
            Self::Uniform(value) => Parameter::Uniform(value),
            Self::Columns(extent) => Parameter::Columns(extent.resolve(memory)),
        }
    }
}

impl Parameter<*const u8> {
    /// # Safety
    ///
    /// `column` must be one of the product's.
    #[inline(always)]
    unsafe fn at<S: Machine>(self, simd: S, column: usize) -> Vector<S> {
        match self {
            Self::Uniform(value) => simd.ints(value),
            // SAFETY: the extent allows a vector to start at any column.
            Self::Columns(start) => unsafe { simd.read(start.add(column * 4)) },
        }
    }
}

/// The work done on sums before they leave their registers.
#[derive(Clone, Copy)]
pub(super) struct Finish<'a, Place> {
    clamp: Option<(f32, f32)>,
    rounds_to_half: bool,
    is_canonical: bool,
    /// With the headroom, the multiplier and the shift.
    rescale: Option<(Rescale, u32, [Parameter<Place>; 2])>,
    /// Only for results that are stored as bytes.
    table: Option<&'a [i8; 256]>,
    /// The size of each stored result.
    bytes: usize,
}

impl<Place> Finish<'_, Place> {
    /// Stores sums as they are.
    pub const NONE: Self = Self {
        clamp: None,
        rounds_to_half: false,
        is_canonical: false,
        rescale: None,
        table: None,
        bytes: 4,
    };
}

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
            let parameter = |operand: usize| Parameter::new(&instructions[operand], rows, columns);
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

impl Finish<'_, *const u8> {
    /// Finishes and stores the sums of `count` columns, from `column` on, of several rows.
    ///
    /// # Safety
    ///
    /// Those columns must be the product's, and writable in each row. All vectors but the last are full.
    #[inline(always)]
    pub unsafe fn store<S: Machine, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        is_float: bool,
        mut sums: [[Vector<S>; HEIGHT]; WIDTH],
        rows: &[*mut u8; HEIGHT],
        column: usize,
        count: usize,
    ) {
        macro_rules! each {
            ($vector:ident, |$sum:ident| $body:expr) => {
                for place in &mut sums[$vector] {
                    let $sum = *place;
                    *place = $body;
                }
            };
            (|$sum:ident| $body:expr) => {{
                unroll!(vector < WIDTH => each!(vector, |$sum| $body));
            }};
        }
        if is_float {
            if let Some((min, max)) = self.clamp {
                each!(|sum| math::clamp::<S>(sum.bitcast(), min, max).bitcast());
            }
            if self.is_canonical {
                each!(|sum| math::canonical::<S>(sum.bitcast()));
            }
            if self.rounds_to_half {
                each!(|sum| Half::decode(simd, Half::encode(simd, sum)));
            }
        } else if let Some((rescale, headroom, [multiplier, shift])) = self.rescale {
            macro_rules! scale {
                ($double_round:literal) => {{
                    unroll!(vector < WIDTH => {
                        let column = column + vector * LANES;
                        // SAFETY: the caller's promise.
                        let (multiplier, shift) = unsafe { (multiplier.at(simd, column), shift.at(simd, column)) };
                        each!(vector, |sum| Rescale::doubled::<S, $double_round>(sum, multiplier, shift));
                    });
                }};
            }
            if headroom > 0 {
                each!(|sum| sum << headroom);
            }
            if rescale.double_round {
                scale!(true)
            } else {
                scale!(false)
            }
            if self.bytes == 1 {
                // SAFETY: the caller's promise.
                return unsafe { store_bytes(simd, &rescale, self.table, sums, rows, column, count) };
            }
            each!(|sum| rescale.halve(sum));
            if self.bytes == 2 {
                // SAFETY: the caller's promise.
                return unsafe { store_as::<S, Short, HEIGHT, WIDTH>(simd, sums, rows, column, count) };
            }
        }
        // SAFETY: the caller's promise.
        unsafe { store_as::<S, Word, HEIGHT, WIDTH>(simd, sums, rows, column, count) };
    }
}

/// # Safety
///
/// As for [`Finish::store`].
#[inline(always)]
unsafe fn store_as<S: Machine, F: Format, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    results: [[Vector<S>; HEIGHT]; WIDTH],
    rows: &[*mut u8; HEIGHT],
    column: usize,
    count: usize,
) {
    unroll!(row < HEIGHT => {
        let start = rows[row].wrapping_add(column * F::SIZE);
        for (vector, results) in results.iter().enumerate() {
            let lanes = if vector + 1 < WIDTH { LANES } else { count - vector * LANES };
            // SAFETY: the caller's promise.
            unsafe { F::store(simd, start.add(vector * LANES * F::SIZE), lanes, results[row]) };
        }
    });
}

/// Packs four vectors of doubled results at a time, from as many rows as that takes.
///
/// # Safety
///
/// As for [`Finish::store`].
#[inline(always)]
unsafe fn store_bytes<S: Machine, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    rescale: &Rescale,
    table: Option<&[i8; 256]>,
    doubled: [[Vector<S>; HEIGHT]; WIDTH],
    rows: &[*mut u8; HEIGHT],
    column: usize,
    count: usize,
) {
    let width = WIDTH.next_power_of_two();
    unroll!(group < HEIGHT.div_ceil(4 / WIDTH.next_power_of_two()) => {
        let first = group * (4 / width);
        let mut vectors = [simd.ints(0); 4];
        for (slot, vector) in vectors.iter_mut().enumerate() {
            *vector = doubled[(slot % width).min(WIDTH - 1)][(first + slot / width).min(HEIGHT - 1)];
        }
        let bytes = simd.halve_to_bytes(vectors, rescale.addend() as i16).max(rescale.min as i8).min(rescale.max as i8);
        let bytes = if let Some(table) = table { simd.look_up_bytes(table, bytes) } else { bytes };
        let (low, high) = bytes.split();
        let (quarters, rows) = ([low.split(), high.split()], &rows[first..HEIGHT.min(first + 4 / width)]);
        macro_rules! write_rows {
            ($($piece:expr),*) => {{
                let pieces = [$($piece.to_array()),*];
                for (row, piece) in rows.iter().zip(&pieces) {
                    // SAFETY: the caller's promise.
                    unsafe { write_first(simd, row.add(column), count, *piece) };
                }
            }};
        }
        match width {
            1 => write_rows!(quarters[0].0, quarters[0].1, quarters[1].0, quarters[1].1),
            2 => write_rows!(low, high),
            _ => write_rows!(bytes),
        }
    });
}
