//! Callouts: instructions that generated code leaves to the interpreter's kernels. Their operands and results
//! pass through the frame's staging area.

use softtensor_tensor::Isa;

use crate::analysis::Analyzed;
use crate::ir::{Function, Op, Ty, Value};
use crate::runtime::kernels::{self, Kernel, Place};

/// The most results of a call.
const MAX_OUTPUTS: usize = 8;
/// The bytes of a lane of the widest type.
const LANE_BYTES: usize = 8;

/// The memory that the operands and results of any one instruction take.
pub fn staging_bytes(function: &Function, lanes: u32) -> usize {
    let operands = function.values().map(|value| function[value].args.len()).max().unwrap_or(0);
    (operands + MAX_OUTPUTS) * lanes as usize * LANE_BYTES
}

pub struct Callout {
    pub kernel: Kernel,
    /// Where the kernel expects each operand, and where it leaves each result.
    pub operands: Vec<(Value, Place)>,
    pub results: Vec<(Value, Place)>,
}

impl Callout {
    pub fn new(function: &Analyzed, value: Value, lanes: usize, isa: Isa) -> Self {
        let inst = &function[value];
        let slot_bytes = lanes * LANE_BYTES;
        let place = |slot: usize, value: Value| {
            Place::new(slot * slot_bytes, function[value].ty, function.is_varying(value))
        };
        let operands: Vec<_> = (MAX_OUTPUTS..).zip(&inst.args).map(|(slot, &arg)| place(slot, arg)).collect();
        let outputs: Vec<_> = match inst.op {
            Op::Call { .. } => function.outputs(function.position_of(value)).collect(),
            _ if inst.ty == Ty::Void => Vec::new(),
            _ => vec![(0, value)],
        };
        let mut results = Vec::new();
        for &(slot, output) in &outputs {
            results
                .extend((results.len()..slot).map(|unused| Place::new(unused * slot_bytes, Ty::B32, true)));
            results.push(place(slot, output));
        }
        Self {
            kernel: kernels::build(isa, function, value, &operands, &results),
            operands: inst.args.iter().copied().zip(operands).collect(),
            results: outputs.into_iter().map(|(slot, output)| (output, results[slot])).collect(),
        }
    }
}
