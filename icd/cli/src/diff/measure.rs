//! How far one array is from another.

use softtensor_npy::number;
use softtensor_tensor::Element;

use crate::array::{Array, positions};

/// Enough elements to tell the right twin and the right layout from the wrong ones.
const SAMPLES: usize = 1024;
/// With more than this share of its elements at one extreme, a reference is taken to be bounded there.
const BOUNDED_SHARE: f64 = 0.005;

#[derive(Clone, Copy, Default)]
pub struct Measure {
    /// The root mean square of the difference, over that of the reference. It is infinite for a NaN on one side.
    pub error: f64,
    pub largest_difference: f64,
    /// For 8- and 16-bit integers, the share of the elements that were clipped.
    pub saturation: Option<f64>,
    /// For the same, the share of the type's range between the least and the greatest element.
    pub range_used: Option<f64>,
}

/// The reference's elements in the order of the other array: a shape, and strides in elements.
pub struct Arrangement(Vec<usize>, Vec<usize>);

/// The same order, and each permutation of the axes that gives the other's shape, such as from NCHW to NHWC.
pub fn arrangements(reference: &[usize], other: &[usize]) -> Vec<Arrangement> {
    let long_axes = |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|&length| length > 1));
    let axes = long_axes(reference);
    let wanted = long_axes(other);
    let mut orders = vec![Vec::new()];
    for &length in wanted.iter().take(softtensor_tensor::MAX_RANK) {
        let extend = |order: &Vec<usize>| {
            let free = (0..axes.len()).filter(|axis| axes[*axis] == length && !order.contains(axis));
            Vec::from_iter(free.map(|axis| [&order[..], &[axis]].concat()))
        };
        orders = orders.iter().flat_map(extend).take(720).collect();
    }
    let permuted =
        orders.into_iter().filter(|order| order.len() == axes.len() && !order.is_sorted()).map(|order| {
            Arrangement(wanted.clone(), order.iter().map(|&axis| axes[axis + 1..].iter().product()).collect())
        });
    std::iter::once(Arrangement(vec![axes.iter().product()], vec![1])).chain(permuted).collect()
}

fn at(array: &Array, position: usize) -> f64 {
    number(array.element, &array.bytes[position * array.element.size()..])
}

/// The error on a sample of the elements.
pub fn estimate(
    reference: &Array,
    Arrangement(shape, strides): &Arrangement,
    other: &Array,
    fits_scale: bool,
) -> f64 {
    let count: usize = shape.iter().product();
    let mut random = fastrand::Rng::with_seed(0);
    let sample = |_| {
        let position = random.usize(..count);
        let axes = shape.iter().zip(strides).rev();
        let (twin, _) = axes.fold((0, position), |(twin, rest), (length, stride)| {
            (twin + rest % length * stride, rest / length)
        });
        (at(reference, twin), at(other, position))
    };
    compare(&Vec::from_iter((0..SAMPLES).map(sample)), other.element, fits_scale).error
}

pub fn measure(
    reference: &Array,
    Arrangement(shape, strides): &Arrangement,
    other: &Array,
    fits_scale: bool,
) -> Measure {
    let pairs = positions(shape, strides)
        .into_iter()
        .enumerate()
        .map(|(position, twin)| (at(reference, twin), at(other, position)));
    let mut measure = compare(&Vec::from_iter(pairs), other.element, fits_scale);
    // 64-bit integers can differ by less than an f64 resolves.
    let is_exact = !fits_scale && other.element.is_integer() && reference.element == other.element;
    if is_exact && strides[..] == [1] && reference.bytes != other.bytes {
        measure.error = measure.error.max(f64::EPSILON);
    }
    measure
}

fn limits(element: Element) -> Option<(f64, f64)> {
    match element {
        Element::I8 => Some((i8::MIN.into(), i8::MAX.into())),
        Element::U8 => Some((0.0, u8::MAX.into())),
        Element::I16 => Some((i16::MIN.into(), i16::MAX.into())),
        Element::U16 => Some((0.0, u16::MAX.into())),
        _ => None,
    }
}

/// The scale and the offset that take the second of each pair closest to the first. A graph does not say what its
/// integers stand for.
fn fit(pairs: &[(f64, f64)]) -> (f64, f64) {
    let finite = || pairs.iter().filter(|(a, b)| a.is_finite() && b.is_finite());
    let count = finite().count().max(1) as f64;
    let mean_a = finite().map(|(a, _)| a).sum::<f64>() / count;
    let mean_b = finite().map(|(_, b)| b).sum::<f64>() / count;
    let covariance: f64 = finite().map(|(a, b)| (a - mean_a) * (b - mean_b)).sum();
    let variance: f64 = finite().map(|(_, b)| (b - mean_b).powi(2)).sum();
    let scale = if variance > 0.0 { (covariance / variance).max(0.0) } else { 0.0 };
    (scale, mean_a - scale * mean_b)
}

fn compare(pairs: &[(f64, f64)], element: Element, fits_scale: bool) -> Measure {
    let (scale, offset) = if fits_scale { fit(pairs) } else { (1.0, 0.0) };
    // Squares in this unit neither overflow nor vanish, whatever the magnitude of an f64.
    let magnitudes = pairs.iter().map(|(a, _)| a.abs()).filter(|magnitude| magnitude.is_finite());
    let unit = magnitudes.fold(f64::MIN_POSITIVE, f64::max);
    let mut measure = Measure::default();
    let [mut noise, mut signal] = [0.0; 2];
    for &(a, b) in pairs {
        // A mask of minus infinity is quantised to the least integer.
        let agrees = a == b || a.is_nan() && b.is_nan() || fits_scale && a.is_infinite();
        let difference = if agrees && !a.is_finite() { 0.0 } else { (a - (scale * b + offset)).abs() };
        let difference = if difference.is_nan() { f64::INFINITY } else { difference };
        noise += (difference / unit).powi(2);
        signal += if a.is_finite() { (a / unit).powi(2) } else { 0.0 };
        measure.largest_difference = measure.largest_difference.max(difference);
    }
    measure.error = if noise == 0.0 { 0.0 } else { (noise / signal).sqrt() };

    if let Some((low, high)) = limits(element) {
        let margin = scale.max(unit * (noise / pairs.len() as f64).sqrt());
        let clipped = |limit: f64, sign: f64| {
            let at_limit = pairs.iter().filter(|&&(_, b)| b == limit);
            if !fits_scale {
                return at_limit.filter(|(a, b)| a != b).count();
            }
            // Where the reference has a bound too, as after a ReLU, only what it has beyond the limit is clipped.
            let extreme = pairs.iter().map(|(a, _)| sign * a).fold(f64::MIN, f64::max);
            let near_extreme = pairs.iter().filter(|(a, _)| sign * a >= extreme - 2.0 * scale).count();
            let is_bounded = near_extreme as f64 > BOUNDED_SHARE * pairs.len() as f64;
            at_limit.filter(|(a, b)| !is_bounded || sign * (a - scale * b - offset) > margin).count()
        };
        measure.saturation = Some((clipped(high, 1.0) + clipped(low, -1.0)) as f64 / pairs.len() as f64);
        let (least, greatest) =
            pairs.iter().fold((high, low), |(least, greatest), &(_, b)| (least.min(b), greatest.max(b)));
        measure.range_used = Some((greatest - least) / (high - low));
    }
    measure
}
