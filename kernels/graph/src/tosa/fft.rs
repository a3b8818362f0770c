//! FFT2D and RFFT2D, as transforms along one axis at a time.

use softtensor_operators::{LANES, Op, Range};
use softtensor_spirv::spv::Tosa0010001Op::FFT2D;
use softtensor_tensor::Element::F32;

use super::call::Call;
use crate::error::{ensure, limit};
use crate::ir::{Ir, Kind, Value};
use crate::{MAX_WINDOW, Result};

/// Real and imaginary parts.
type Complex = [Value; 2];

impl Call<'_, '_> {
    pub fn fft(&mut self) -> Result<Complex> {
        let dims @ [_, height, width] = self.shape(0, "the input")?;
        ensure!(
            height.is_power_of_two() && width.is_power_of_two(),
            "the height and width must be powers of two"
        );
        limit!(height.max(width) <= MAX_WINDOW, "a side is longer than {MAX_WINDOW}");
        self.ir.expand((height + width) * size_of::<[f32; 2]>())?;
        let (imaginary, inverse, kept) = if self.kind == FFT2D {
            ensure!(self.shape(1, "input_imag")? == dims, "the real and imaginary inputs differ in shape");
            (self.typed(1, "input_imag", F32)?.value, self.flag(0, "inverse")?, width)
        } else {
            // One row of zeros serves every strip.
            let zeros = self.ir.own(F32, &[1, height, 1], vec![0; height * size_of::<f32>()]);
            (self.ir.stored(zeros.broadcast(&dims)), false, width / 2 + 1)
        };
        let (signal, ir) = ([self.first(), imaginary], &mut *self.ir);
        let turned = signal.map(|part| ir.permute(part, &[0, 2, 1]));
        let turned = transform_columns(ir, turned, inverse).map(|part| {
            let part = ir.slice_axis(part, 1, Range::new(0, kept));
            ir.permute(part, &[0, 2, 1])
        });
        // Passing through a program makes the NaNs of an output canonical.
        Ok(transform_columns(ir, turned, inverse).map(|part| ir.map(Op::Identity, &[part], F32)))
    }
}

/// Transforms along the middle axis.
fn transform_columns(ir: &mut Ir, signal: Complex, inverse: bool) -> Complex {
    let [images, points, columns] = [0, 1, 2].map(|axis| ir[signal[0]].dims[axis]);
    if points == 1 {
        return signal;
    }
    // Narrow images share strips.
    let (groups, width) = if columns < LANES { (1, images * columns) } else { (images, columns) };
    let parts = signal.map(|mut part| {
        part = ir.reshape(part, &[groups, images / groups, points, columns]);
        part = ir.permute(part, &[0, 2, 1, 3]);
        part = ir.reshape(part, &[groups, points, width]);
        ir.dense_channels(part)
    });
    let spectrum = ir.push(Kind::Fft(inverse), &parts, F32, &[2 * groups, points, width]);
    ir.split(spectrum, 0, groups).map(|mut part| {
        part = ir.reshape(part, &[groups, points, images / groups, columns]);
        part = ir.permute(part, &[0, 2, 1, 3]);
        ir.reshape(part, &[images, points, columns])
    })
}
