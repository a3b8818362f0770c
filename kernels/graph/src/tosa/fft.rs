//! FFT2D and RFFT2D, as radix-2 stages of elementwise arithmetic.

use std::f64::consts::PI;

use softtensor_operators::{Op, Range, Reducer};
use softtensor_spirv::spv::Tosa0010001Op::FFT2D;
use softtensor_tensor::Element::F32;

use super::call::Call;
use crate::error::{ensure, limit};
use crate::ir::{Ir, Value};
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
        let (imaginary, inverse, kept) = if self.kind == FFT2D {
            ensure!(self.shape(1, "input_imag")? == dims, "the real and imaginary inputs differ in shape");
            (self.typed(1, "input_imag", F32)?.value, self.flag(0, "inverse")?, width)
        } else {
            (self.ir.splat(F32, 0, &dims), false, width / 2 + 1)
        };
        self.ir.expand((height + width) * size_of::<[f32; 2]>())?;
        let (signal, ir) = ([self.first(), imaginary], &mut *self.ir);
        let turned = signal.map(|part| ir.permute(part, &[0, 2, 1]));
        let turned = transform_columns(ir, turned, inverse).map(|part| {
            let part = ir.slice_axis(part, 1, Range::new(0, kept));
            ir.permute(part, &[0, 2, 1])
        });
        Ok(transform_columns(ir, turned, inverse))
    }
}

/// Transforms along the middle axis. Each stage doubles the length of the transforms that are done.
fn transform_columns(ir: &mut Ir, mut signal: Complex, inverse: bool) -> Complex {
    let dims = ir.dims(signal[0]);
    let arithmetic = |ir: &mut Ir, op, a, b| ir.map(op, &[a, b], F32);
    const ADD: Op = Op::Combine(Reducer::FloatAdd);
    const MUL: Op = Op::Combine(Reducer::FloatMul);
    for done in (0..dims[1].ilog2()).map(|stage| 1 << stage) {
        let run = dims[1] / done / 2 * dims[2];
        let [real, imaginary] = signal.map(|part| {
            let packed = ir.dense(part, 2 * run, false);
            let halves = ir.reshape(packed, &[dims[0], done, 2 * run]);
            ir.split(halves, 2, run)
        });
        let angle = |index: usize| PI * index as f64 / done as f64;
        // As a sine, the cosine of a right angle is exactly zero.
        let cosine = |index| (PI / 2.0 - angle(index)).sin();
        let sine = |index| if inverse { angle(index).sin() } else { -angle(index).sin() };
        let [cosine, sine] = [&cosine as &dyn Fn(usize) -> f64, &sine].map(|factor| {
            let words: Vec<_> = (0..done).map(|index| (factor(index) as f32).to_bits() as i32).collect();
            ir.words(F32, &[1, done, 1], &words)
        });
        let parts =
            [(real[0], Op::FloatSub, real[1], imaginary[1]), (imaginary[0], ADD, imaginary[1], real[1])];
        signal = parts.map(|(even, op, odd, other)| {
            let (straight, crossed) = (arithmetic(ir, MUL, odd, cosine), arithmetic(ir, MUL, other, sine));
            let turned = arithmetic(ir, op, straight, crossed);
            let halves = [ADD, Op::FloatSub].map(|op| arithmetic(ir, op, even, turned));
            ir.concat(&halves, 1)
        });
    }
    signal.map(|part| ir.reshape(part, &dims))
}
