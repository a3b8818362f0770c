//! Reads a tensor's elements, as bytes and as numbers.

use std::ops::ControlFlow;

use serde_json::{Value, json};
use softtensor_npy as npy;
use softtensor_tensor::{Span, TensorRef};

/// The stretches of memory that a tensor's elements fill, in order.
pub fn runs<'a>(tensor: &TensorRef<'a>) -> impl Iterator<Item = Span<'a>> + use<'a> {
    let span = tensor.span();
    let layout = *tensor.layout();
    let mut outer = layout.rank();
    let mut length = layout.element_size();
    while outer > 0 && (layout.strides()[outer - 1] == length || layout.dims()[outer - 1] == 1) {
        outer -= 1;
        length *= layout.dims()[outer];
    }
    (0..layout.dims()[..outer].iter().product()).map(move |run: usize| {
        let axes = layout.dims()[..outer].iter().zip(layout.strides()).rev();
        let (offset, _) =
            axes.fold((0, run), |(offset, rest), (dim, stride)| (offset + rest % dim * stride, rest / dim));
        span.clamped(offset, length)
    })
}

/// Gives `see` copies of the elements' bytes in row-major order, some whole elements at a time.
pub fn visit_bytes<B>(tensor: &TensorRef, mut see: impl FnMut(&[u8]) -> ControlFlow<B>) -> ControlFlow<B> {
    let mut piece = [0; 4096];
    for run in runs(tensor) {
        for start in (0..run.len()).step_by(piece.len()) {
            let part = run.clamped(start, piece.len());
            part.copy_to(&mut piece);
            see(&piece[..part.len()])?;
        }
    }
    ControlFlow::Continue(())
}

/// Visits the elements in row-major order.
fn visit(tensor: &TensorRef, mut see: impl FnMut(f64) -> ControlFlow<()>) -> ControlFlow<()> {
    let element = tensor.element();
    visit_bytes(tensor, |piece| {
        piece.chunks(element.size()).try_for_each(|bytes| see(npy::number(element, bytes)))
    })
}

/// The coordinates of the first NaN.
pub fn first_nan(tensor: &TensorRef) -> Option<Vec<usize>> {
    if !tensor.element().is_float() {
        return None;
    }
    let mut rest = 0;
    let search = visit(tensor, |value| {
        if value.is_nan() {
            return ControlFlow::Break(());
        }
        rest += 1;
        ControlFlow::Continue(())
    });
    search.break_value()?;
    let mut position = tensor.layout().dims().to_vec();
    for coordinate in position.iter_mut().rev() {
        (*coordinate, rest) = (rest % *coordinate, rest / *coordinate);
    }
    Some(position)
}

/// A JSON object. The range, the mean and the root mean square are those of the finite elements, or null.
pub fn statistics(tensor: &TensorRef) -> Value {
    let mut min = f64::INFINITY;
    let mut max = f64::NEG_INFINITY;
    let [mut sum, mut squares] = [0.0; 2];
    let [mut finite, mut nans, mut infinities] = [0u64; 3];
    let _ = visit(tensor, |value| {
        if value.is_finite() {
            finite += 1;
            min = min.min(value);
            max = max.max(value);
            sum += value;
            squares += value * value;
        } else if value.is_nan() {
            nans += 1;
        } else {
            infinities += 1;
        }
        ControlFlow::Continue(())
    });
    let mean = sum / finite as f64;
    let rms = (squares / finite as f64).sqrt();
    json!({ "min": min, "max": max, "mean": mean, "rms": rms, "nans": nans, "infinities": infinities })
}
