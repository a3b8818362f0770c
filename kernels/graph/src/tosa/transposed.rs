//! TRANSPOSE_CONV2D.

use softtensor_operators::Range;

use super::Tensor;
use super::call::Call;
use super::padding::{MAX_PIECES, pad_within_limit};
use super::product::{Convolution, Factor, as_row};
use crate::error::{ensure, limit};
use crate::ir::{Taps, whole};
use crate::{MAX_WINDOW, Result};

impl Call<'_, '_> {
    /// One ordinary convolution for each phase: each remainder of the output position by the stride.
    pub fn transpose_conv(&mut self) -> Result<Tensor> {
        let (dims, filter) = (self.shape::<4>(0, "the input")?, self.shape::<4>(1, "the weights")?);
        ensure!(filter[3] == dims[3], "the weights are for {} channels", filter[3]);
        let (pad, stride) = (self.attribute(0, "out_pad", 4)?, self.window(1, "stride", 2, 1)?);
        ensure!(
            (0..4).all(|side| i64::from(pad[side]) > -(filter[1 + side / 2] as i64)),
            "out_pad {pad:?} crops a whole kernel"
        );
        limit!(
            pad.iter().all(|&side| side <= MAX_WINDOW as i32),
            "out_pad is {pad:?}, and the limit is {MAX_WINDOW}"
        );
        let side = |axis: usize| {
            let uncropped = (dims[axis + 1] - 1) * stride[axis] + filter[axis + 1];
            uncropped.saturating_add_signed(pad[2 * axis] as isize + pad[2 * axis + 1] as isize)
        };
        let result = [dims[0], side(0), side(1), filter[0]];
        self.expect_shape(&result)?;
        let (mut input, weights, bias) = self.conv_operands(filter[0])?;
        let [rows, columns] = [0, 1]
            .map(|axis| Phase::all(result[axis + 1], filter[axis + 1], stride[axis], pad[2 * axis].into()));
        let live = |phases: &[Phase]| phases.iter().filter(|phase| phase.taps.len > 0).count();
        let pieces = live(&rows) * live(&columns) + rows.len() + columns.len();
        limit!(
            pieces <= MAX_PIECES,
            "the stride cuts it into {pieces} pieces, and the limit is {MAX_PIECES}"
        );

        let (product, ir) = (self.product(), &mut *self.ir);
        input = input.for_product(ir, product);
        let margins = [(&rows, dims[1]), (&columns, dims[2])].map(|(phases, len)| {
            let used = phases.iter().filter(|phase| phase.taps.len > 0);
            used.fold([0; 2], |[before, after], phase| {
                [before.max(-phase.first), after.max(phase.first + phase.inputs() as i64 - len as i64)]
            })
            .map(|margin| margin as usize)
        });
        input.value = pad_within_limit(ir, input, &margins)?;
        let mut pieces = Vec::new();
        for (axis, phases) in [&rows, &columns].into_iter().enumerate() {
            for phase in phases.iter().filter(|phase| phase.taps.len == 0) {
                let mut ranges = [Range::new(0, result[1]), Range::new(0, result[2])];
                ranges[axis] = phase.outputs;
                let fill = bias.each(|word| {
                    let row = as_row(ir, word, 4);
                    ir.broadcast(row, &[result[0], ranges[0].len, ranges[1].len, result[3]])
                });
                pieces.push((fill, ranges));
            }
        }
        let [rows, columns] = [rows, columns]
            .map(|phases| Vec::from_iter(phases.into_iter().filter(|phase| phase.taps.len > 0)));
        for phases in rows.iter().flat_map(|row| columns.iter().map(move |column| [row, column])) {
            let (mut window, mut taps) = (whole(&ir[input.value].dims), whole(&filter));
            for (axis, phase) in phases.iter().enumerate() {
                window[axis + 1] =
                    Range::new((phase.first + margins[axis][0] as i64) as usize, phase.inputs());
                taps[axis + 1] = phase.taps;
            }
            let taps = ir.slice(weights.value, taps);
            let convolution = Convolution {
                input: Factor { value: ir.slice(input.value, window), ..input },
                weights: Factor { value: ir.unsqueeze(taps, 0), ..weights },
                bias: Some(bias),
                axes: &phases.map(|phase| Taps {
                    count: phase.taps.len,
                    dilation: 1,
                    stride: 1,
                    outputs: phase.outputs.len,
                }),
                product,
            };
            pieces.push((convolution.lower(ir, self.result.element), phases.map(|phase| phase.outputs)));
        }
        Ok(Tensor::from_phases(ir, &pieces, &result))
    }
}

/// The outputs along one axis of a transposed convolution that use the same taps.
struct Phase {
    outputs: Range,
    /// In the order of the inputs that they multiply.
    taps: Range,
    /// The input that the first output multiplies by the first tap.
    first: i64,
}

impl Phase {
    fn all(outputs: usize, kernel: usize, stride: usize, padding: i64) -> Vec<Self> {
        let phase = |start: usize| {
            let position = start as i64 - padding;
            let (input, tap) =
                (position.div_euclid(stride as i64), position.rem_euclid(stride as i64) as usize);
            let count = kernel.saturating_sub(tap).div_ceil(stride);
            Self {
                outputs: Range { start, step: stride as isize, len: (outputs - start).div_ceil(stride) },
                taps: Range {
                    start: tap + count.saturating_sub(1) * stride,
                    step: -(stride as isize),
                    len: count,
                },
                first: input + 1 - count as i64,
            }
        };
        (0..stride.min(outputs)).map(phase).collect()
    }

    fn inputs(&self) -> usize {
        self.outputs.len + self.taps.len - 1
    }
}
