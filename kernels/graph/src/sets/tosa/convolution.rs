//! The convolutions, MATMUL and the FFTs.

use softtensor_tensor::Element::{F32, I8, I16};

use super::Opcode::{CONV3D, DEPTHWISE_CONV2D, FFT2D};
use super::operands::{Operands, window_count};
use crate::error::{ensure, limit};
use crate::ir::{Convolution, Dims, Operation, Sweep};
use crate::sets::Checked;
use crate::{MAX_WINDOW, Result};

impl Operands<'_, '_> {
    /// Checks the weights and the bias against the channels, and returns both zero points.
    fn weights_and_bias(&self, input_channels: usize, output_channels: usize) -> Result<[i32; 2]> {
        let element = self.input.element;
        let weight_element = if element == I16 { I8 } else { element };
        self.typed(1, "weight", weight_element)?;
        let found = self.input.dims[self.input.rank() - 1];
        ensure!(
            input_channels == found,
            "weight is for {input_channels} channels, but the input has {found}"
        );

        self.typed(2, "bias", self.result_element)?;
        let [biases] = self.shape(2, "bias")?;
        ensure!(
            biases == output_channels || biases == 1,
            "bias has {biases} values, but must have 1, or {output_channels} for the output channels"
        );
        Ok([self.zero_point(3, "input_zp", element)?, self.zero_point(4, "weight_zp", weight_element)?])
    }

    pub fn convolution(&self) -> Result<Checked> {
        self.check_accumulator(3)?;
        let spatial_axes = if self.opcode == CONV3D { 3 } else { 2 };
        let rank = spatial_axes + 2;
        let image = &self.input.dims;
        let weights = &self.ty(1).dims;
        ensure!(image.len() == rank, "the input must have rank {rank}, not {}", image.len());
        ensure!(weights.len() == rank, "weight must have rank {rank}, not {}", weights.len());

        let is_depthwise = self.opcode == DEPTHWISE_CONV2D;
        let (kernel, input_channels, output_channels) = if is_depthwise {
            (&weights[..2], weights[2], weights[2] * weights[3])
        } else {
            (&weights[1..rank - 1], weights[rank - 1], weights[0])
        };
        let zero_points = self.weights_and_bias(input_channels, output_channels)?;

        let pad = self.window(0, "pad", 2 * spatial_axes, 0)?;
        let strides = self.window(1, "stride", spatial_axes, 1)?;
        let dilations = self.window(2, "dilation", spatial_axes, 1)?;
        let mut axes = Vec::new();
        for (axis, (&taps, pad)) in kernel.iter().zip(pad.chunks(2)).enumerate() {
            let stride = strides[axis];
            let dilation = dilations[axis];
            let outputs = window_count(axis + 1, image[axis + 1], pad, (taps - 1) * dilation + 1, stride)?;
            axes.push(Sweep { start: -(pad[0] as i64), taps, dilation, stride, outputs });
        }

        let pixels = axes.iter().map(|axis| axis.outputs);
        let dims: Dims = [image[0]].into_iter().chain(pixels).chain([output_channels]).collect();
        let allows_fast_algorithm = !self.flag(4, "local_bound")?;
        let convolution = Convolution { axes, is_depthwise, allows_fast_algorithm, zero_points };
        Ok(self.checked(Operation::Convolution(convolution), 3, &dims))
    }

    pub fn transposed_convolution(&self) -> Result<Checked> {
        self.check_accumulator(2)?;
        let image = self.shape::<4>(0, "the input")?;
        let weights = self.shape::<4>(1, "weight")?;
        let zero_points = self.weights_and_bias(weights[3], weights[0])?;

        let pad = self.attribute(0, "out_pad", 4)?;
        let strides = self.window(1, "stride", 2, 1)?;
        limit!(
            pad.iter().all(|&side| side <= MAX_WINDOW as i32),
            "out_pad is {pad:?}, and the limit is {MAX_WINDOW}"
        );
        let side = |axis: usize| {
            let [before, after] = [pad[2 * axis], pad[2 * axis + 1]].map(i64::from);
            let kernel = weights[axis + 1] as i64;
            ensure!(
                before.min(after) > -kernel,
                "out_pad {pad:?} crops a whole kernel along axis {}; both sides must be above -{kernel}",
                axis + 1
            );
            let uncropped = ((image[axis + 1] - 1) * strides[axis]) as i64 + kernel;
            let len = uncropped + before + after;
            ensure!(
                len > 0,
                "out_pad {pad:?} crops all {uncropped} outputs along axis {}; one must remain",
                axis + 1
            );
            Ok(len as usize)
        };
        let dims = [image[0], side(0)?, side(1)?, weights[0]];
        let padding = [pad[0].into(), pad[2].into()];
        let strides = [strides[0], strides[1]];
        Ok(self.checked(Operation::TransposedConvolution { padding, strides, zero_points }, 3, &dims))
    }

    pub fn matmul(&self) -> Result<Checked> {
        let element = self.input.element;
        let [batches, rows, terms] = self.shape(0, "A")?;
        let right @ [.., columns] = self.shape::<3>(1, "B")?;
        self.typed(1, "B", element)?;
        ensure!(
            right == [batches, terms, columns],
            "B has the shape {right:?}, but must have {:?} to match A",
            [batches, terms, columns]
        );
        let zero_points = [self.zero_point(2, "A_zp", element)?, self.zero_point(3, "B_zp", element)?];
        Ok(self.checked(Operation::MatMul { zero_points }, 2, &[batches, rows, columns]))
    }

    pub fn fft(&self) -> Result<Checked> {
        let dims @ [images, height, width] = self.shape(0, "the input")?;
        ensure!(
            height.is_power_of_two() && width.is_power_of_two(),
            "the height is {height} and the width {width}, but both must be powers of two"
        );
        limit!(
            height.max(width) <= MAX_WINDOW,
            "a side is {}, and the limit is {MAX_WINDOW}",
            height.max(width)
        );
        if self.opcode != FFT2D {
            return Ok(self.checked(
                Operation::Fft { is_inverse: false },
                1,
                &[images, height, width / 2 + 1],
            ));
        }
        let imaginary = self.typed(1, "input_imag", F32)?;
        ensure!(
            imaginary[..] == dims,
            "input_imag has the shape {imaginary:?}, but must have input_real's, {dims:?}"
        );
        Ok(self.checked(Operation::Fft { is_inverse: self.flag(0, "inverse")? }, 2, &dims))
    }
}
