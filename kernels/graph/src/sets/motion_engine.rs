//! `Arm.MotionEngine.100`: block matching by sums of absolute differences.
//!
//! Only its grammar is published. The meaning is that of Arm's emulation layer.

use smallvec::smallvec;
use softtensor_tensor::Element::{I8, I16};

use super::{Checked, Instruction, InstructionSet, Signature};
use crate::error::{ensure, invalid, limit};
use crate::ir::{BlockMatch, Matches, Operation, SearchWindow, Sweep, TensorType};
use crate::{MAX_WINDOW, Result};

/// In the order of their opcodes.
const OPERATORS: [(&str, Matches); 3] =
    [("MIN_SAD", Matches::Best), ("MIN_SAD_COST", Matches::BestWithCost), ("RAW_SAD", Matches::AllCosts)];

/// The longest side of a block or of the search window, and the longest stride.
const MAX_SIDE: i32 = 256;
/// The most differences that one block may take.
const MAX_DIFFERENCES: usize = 1 << 24;
/// The most pixels that a search window may span.
const MAX_SPAN: usize = 4096;

pub(super) struct MotionEngine;

impl InstructionSet for MotionEngine {
    fn name(&self) -> &'static str {
        "Arm.MotionEngine.100"
    }

    fn signature(&self, opcode: u32) -> Option<Signature> {
        let &(name, matches) = OPERATORS.get(opcode as usize)?;
        Some(Signature {
            name,
            // The order of the search cannot be chosen for RAW_SAD.
            attributes: if matches == Matches::AllCosts { 6 } else { 7 },
            inputs: Some(2),
            results: if matches == Matches::BestWithCost { 2 } else { 1 },
        })
    }

    fn check(&self, instruction: &Instruction) -> Result<Checked> {
        let matches = OPERATORS[instruction.opcode as usize].1;
        let [batches, channels, height, width] = planes(instruction, 0)?;
        let searched = planes(instruction, 1)?;
        ensure!(
            searched[..2] == [batches, channels],
            "input1 has the shape {searched:?}, but must have the {batches} batches and {channels} channels of input0"
        );

        let kernel = sides(instruction, 0, "kernel_sizes")?;
        let strides = sides(instruction, 2, "input_strides")?;
        let padding = offsets(instruction, 5, "padding")?;
        ensure!(
            strides[0] <= height && strides[1] <= width,
            "input_strides is {strides:?}, but must be at most the height and width, {:?}",
            [height, width]
        );
        let axes = [0, 1].map(|axis| Sweep {
            start: -i64::from(padding[axis]),
            taps: kernel[axis],
            dilation: 1,
            stride: strides[axis],
            outputs: [height, width][axis] / strides[axis],
        });
        let window = search_window(instruction, matches)?;
        let candidates = window.size[0] * window.size[1];
        let differences = candidates * kernel[0] * kernel[1];
        limit!(
            differences <= MAX_DIFFERENCES,
            "each block takes {differences} differences, and the limit is {MAX_DIFFERENCES}"
        );

        let [rows, columns] = axes.map(|axis| axis.outputs);
        let result = |element, channels, columns| TensorType {
            element,
            dims: [batches, channels, rows, columns][..].into(),
        };
        let results = match matches {
            Matches::Best => smallvec![result(I8, channels, 2 * columns)],
            Matches::BestWithCost => {
                smallvec![result(I8, channels, 2 * columns), result(I16, channels, columns)]
            }
            Matches::AllCosts => smallvec![result(I16, channels * candidates, columns)],
        };
        let operation = Operation::BlockMatch(BlockMatch { axes, window, matches });
        Ok(Checked { operation, inputs: instruction.inputs.into(), results, slips: Vec::new() })
    }
}

/// The shape of an input.
fn planes(instruction: &Instruction, index: usize) -> Result<[usize; 4]> {
    let ty = &instruction.graph[instruction.inputs[index]].ty;
    let dims = ty.dims[..].try_into().ok().filter(|_| ty.element == I8);
    dims.ok_or_else(|| invalid!("input{index} is {ty}, but must be I8 [batches, channels, height, width]"))
}

/// An attribute with a number for the height and one for the width.
fn offsets(instruction: &Instruction, index: usize, name: &str) -> Result<[i32; 2]> {
    let pair = instruction.attribute(index, name, 2)?;
    limit!(
        pair.iter().all(|number| number.unsigned_abs() as usize <= MAX_WINDOW),
        "{name} is {pair:?}, and the limit is {MAX_WINDOW}"
    );
    Ok([pair[0], pair[1]])
}

fn sides(instruction: &Instruction, index: usize, name: &str) -> Result<[usize; 2]> {
    let pair = offsets(instruction, index, name)?;
    ensure!(pair.iter().all(|&side| side >= 1), "{name} is {pair:?}, but each must be at least 1");
    limit!(pair.iter().all(|&side| side <= MAX_SIDE), "{name} is {pair:?}, and the limit is {MAX_SIDE}");
    Ok(pair.map(|side| side as usize))
}

fn search_window(instruction: &Instruction, matches: Matches) -> Result<SearchWindow> {
    let is_spiral = matches != Matches::AllCosts && {
        let pattern = instruction.attribute(6, "search_pattern", 1)?[0];
        ensure!(
            matches!(pattern, 0 | 1),
            "search_pattern is {pattern}, but must be 0 for a raster or 1 for a spiral"
        );
        pattern == 1
    };
    let first = offsets(instruction, 4, "window_offsets")?.map(|offset| -offset);
    let size = if is_spiral {
        // A spiral's radius is the vertical offset, whatever search_window_sizes says.
        let radius = -first[0];
        ensure!(radius >= 0, "the first of window_offsets is {radius}, but a spiral's must be at least 0");
        [2 * radius as usize + 1; 2]
    } else {
        sides(instruction, 1, "search_window_sizes")?
    };
    let steps = sides(instruction, 3, "window_strides")?;
    for axis in 0..2 {
        let last = first[axis] + size[axis] as i32 - 1;
        ensure!(
            matches == Matches::AllCosts || i8::try_from(first[axis]).and(i8::try_from(last)).is_ok(),
            "the search window gives vectors from {} to {last}, but they must fit I8",
            first[axis]
        );
        let span = size[axis] * steps[axis];
        limit!(span <= MAX_SPAN, "the search window spans {span} pixels, and the limit is {MAX_SPAN}");
    }
    Ok(SearchWindow { first, size, steps, is_spiral })
}
