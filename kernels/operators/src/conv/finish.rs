//! What happens to sums: the start of the program in registers, and the rest on the tile.

use fearless_simd::prelude::*;
use softtensor_tensor::Element;

use crate::access::{Extent, Matrix};
use crate::format::{Byte, Format, Half, Word};
use crate::machine::{Machine, Vector};
use crate::program::{Program, adopt_source, liveness, simplify, sole_user};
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
pub(super) struct Finish<Place> {
    clamp: (f32, f32),
    rounds_to_half: bool,
    /// With the headroom, the multiplier and the shift.
    rescale: Option<(Rescale, u32, [Parameter<Place>; 2])>,
    stores_bytes: bool,
}

enum Rest {
    Destination(Matrix),
    Program(Program),
}

pub(super) struct Epilogue {
    finish: Finish<Extent>,
    rest: Rest,
}

impl Epilogue {
    pub fn new(mut instructions: Vec<Instruction>, is_float: bool, rows: usize, columns: usize) -> Self {
        const UNBOUNDED: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);
        simplify(&mut instructions);
        let mut finish =
            Finish { clamp: UNBOUNDED, rounds_to_half: false, rescale: None, stores_bytes: false };
        let mut source = instructions.iter().position(|instruction| *instruction == Instruction::Source);
        while let Some(current) = source
            && let Some(user) = sole_user(&instructions, current)
        {
            let parameter = |operand: usize| Parameter::new(&instructions[operand], rows, columns);
            match instructions[user] {
                Instruction::Apply(Op::FloatClamp(min, max, NanMode::Propagate), _)
                    if is_float && finish.clamp == UNBOUNDED && !finish.rounds_to_half =>
                {
                    finish.clamp = (min, max);
                }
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
                Instruction::Store(_, ref view) if liveness(&instructions).iter().flatten().count() == 2 => {
                    let stores_bytes = view.element == Element::I8 && finish.rescale.is_some();
                    if !(stores_bytes || view.element.size() == 4) || !view.is_dense_over(columns) {
                        break;
                    }
                    let rest = Rest::Destination(Matrix::new(view, rows, columns));
                    return Self { finish: Finish { stores_bytes, ..finish }, rest };
                }
                _ => break,
            }
            adopt_source(&mut instructions, current, user);
            source = Some(user);
        }
        Self { finish, rest: Rest::Program(Program::new(&instructions, rows, columns)) }
    }

    pub fn finish(&self, memory: &dyn Memory) -> Finish<*const u8> {
        let Finish { clamp, rounds_to_half, rescale, stores_bytes } = self.finish;
        let rescale = rescale.map(|(rescale, headroom, parameters)| {
            (rescale, headroom, parameters.map(|parameter| parameter.resolve(memory)))
        });
        Finish { clamp, rounds_to_half, rescale, stores_bytes }
    }

    /// Where finished sums go, if no program follows.
    pub fn destination(&self) -> Option<&Matrix> {
        if let Rest::Destination(matrix) = &self.rest { Some(matrix) } else { None }
    }

    pub fn program(&self) -> Option<&Program> {
        if let Rest::Program(program) = &self.rest { Some(program) } else { None }
    }

    /// The most vectors of a block.
    pub fn capacity(&self) -> usize {
        self.program().map_or(192, |program| program.capacity)
    }

    pub fn cycles(&self) -> usize {
        3 + self.program().map_or(0, |program| program.cycles)
    }
}

impl Finish<*const u8> {
    /// Finishes and stores the sums of up to sixteen columns, from `column` on, of several rows.
    ///
    /// # Safety
    ///
    /// `count` columns from `column` must be the product's, and writable in each row.
    #[inline(always)]
    pub unsafe fn store<S: Machine, const FLOAT: bool, const ROWS: usize>(
        &self,
        simd: S,
        mut sums: [Vector<S>; ROWS],
        rows: &[*mut u8; ROWS],
        column: usize,
        count: usize,
    ) {
        macro_rules! each {
            (|$sum:ident| $body:expr) => {
                for place in &mut sums {
                    let $sum = *place;
                    *place = $body;
                }
            };
        }
        macro_rules! store {
            ($format:ident) => {
                // Two loops, so that the usual one has no branch.
                if count >= LANES { store!($format, LANES) } else { store!($format, count) }
            };
            ($format:ident, $count:expr) => {
                for row in 0..ROWS {
                    // SAFETY: the caller's promise.
                    unsafe {
                        $format::store(
                            simd,
                            rows[row].wrapping_add(column * $format::SIZE),
                            $count,
                            sums[row],
                        )
                    };
                }
            };
        }
        if FLOAT {
            each!(|sum| math::clamp::<S>(sum.bitcast(), self.clamp.0, self.clamp.1).bitcast());
            if self.rounds_to_half {
                each!(|sum| Half::decode(simd, Half::encode(simd, sum)));
            }
        } else if let Some((rescale, headroom, [multiplier, shift])) = self.rescale {
            // SAFETY: the caller's promise.
            let (multiplier, shift) = unsafe { (multiplier.at(simd, column), shift.at(simd, column)) };
            if rescale.double_round {
                each!(|sum| rescale.high::<S, true>(sum, multiplier, shift));
            } else {
                if headroom > 0 {
                    each!(|sum| sum << headroom);
                }
                each!(|sum| rescale.high::<S, false>(sum, multiplier, shift));
            }
            if self.stores_bytes {
                return store!(Byte);
            }
        }
        store!(Word);
    }
}
