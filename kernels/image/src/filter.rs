//! Filtering within one mip level.

use crate::lanes::{LANES, Lanes, Texels, clamp, each, to_int};
use crate::{AddressMode, Dimension, Level, Numeric, Sampler, View, cube};

/// One chunk of lookups, with any cube direction already turned into a face and a place on it.
pub struct Points {
    pub coordinates: [Lanes<f32>; 3],
    pub offsets: [Lanes<i32>; 3],
    pub layer: Lanes<i32>,
    pub linear: Lanes<bool>,
    pub reference: Option<Lanes<f32>>,
}

/// The two texels around a point along one axis, and their weights.
#[derive(Clone, Copy)]
struct Axis {
    indices: [Lanes<i32>; 2],
    weights: [Lanes<f32>; 2],
}

#[inline(always)]
fn wrap(indices: &Lanes<i32>, side: u32, mode: AddressMode) -> Lanes<i32> {
    let side = side as i32;
    let mirror = |index: i32| index ^ (index >> 31);
    match mode {
        AddressMode::ClampToBorder => *indices,
        AddressMode::ClampToEdge => each(|lane| indices[lane].max(0).min(side - 1)),
        AddressMode::MirrorClampToEdge => each(|lane| mirror(indices[lane]).min(side - 1)),
        AddressMode::Repeat => modulo(indices, side),
        AddressMode::MirroredRepeat => {
            let phases = modulo(indices, 2 * side);
            each(|lane| side - 1 - mirror(phases[lane] - side))
        }
    }
}

#[inline(always)]
fn modulo(indices: &Lanes<i32>, period: i32) -> Lanes<i32> {
    if period.count_ones() == 1 {
        return each(|lane| indices[lane] & (period - 1));
    }
    // Vectors have no integer division. The half keeps the product clear of whole numbers, and adding 1.5 * 2^52
    // leaves the rounded quotient in the low bits.
    let inverse = 1.0 / f64::from(period);
    each(|lane| {
        let quotient =
            ((f64::from(indices[lane]) + 0.5) * inverse - 0.5 + 1.5 * (1u64 << 52) as f64).to_bits() as i32;
        indices[lane].wrapping_sub(quotient.wrapping_mul(period))
    })
}

impl View<'_> {
    pub(crate) fn axes(&self) -> usize {
        match self.dimension {
            Dimension::Line => 1,
            Dimension::Plane | Dimension::Cube => 2,
            Dimension::Volume => 3,
        }
    }

    #[inline(always)]
    fn axis(&self, sampler: &Sampler, level: &Level, points: &Points, axis: usize, both: bool) -> Axis {
        let side = level.extent[axis];
        let scale = if sampler.unnormalized { 1.0 } else { side as f32 };
        let place =
            each(|lane| points.coordinates[axis][lane] * scale - if points.linear[lane] { 0.5 } else { 0.0 });
        let floor = each(|lane| place[lane].floor());
        let first = each(|lane| to_int(floor[lane]).wrapping_add(points.offsets[axis][lane]));
        let wrapped = |indices: &Lanes<i32>| match self.dimension {
            // Linear taps cross to the next face, which `tap` sees to.
            Dimension::Cube => each(|lane| {
                if points.linear[lane] { indices[lane] } else { indices[lane].max(0).min(side as i32 - 1) }
            }),
            _ => wrap(indices, side, sampler.address_modes[axis]),
        };
        let mut result = Axis { indices: [[0; LANES]; 2], weights: [[0.0; LANES]; 2] };
        for tap in 0..1 + usize::from(both) {
            result.indices[tap] = wrapped(&each(|lane| first[lane].wrapping_add(tap as i32)));
        }
        result.weights[1] = each(|lane| if points.linear[lane] { place[lane] - floor[lane] } else { 0.0 });
        result.weights[0] = each(|lane| 1.0 - result.weights[1][lane]);
        result
    }

    /// One texel per lane, after the border and any comparison have been applied.
    #[inline(always)]
    fn tap(
        &self,
        sampler: &Sampler,
        level: &Level,
        points: &Points,
        at: [&Lanes<i32>; 3],
        wanted: [bool; 4],
        mut take: impl FnMut(usize, Lanes<u32>),
    ) {
        let folded;
        let at = if self.dimension == Dimension::Cube {
            folded = fold_edges(level.extent[0], at);
            [&folded[0], &folded[1], &folded[2]]
        } else {
            at
        };
        let (places, format) = (self.locate(level, at), self.format());
        let has_border = sampler.address_modes.contains(&AddressMode::ClampToBorder);
        self.load(
            &places,
            at,
            wanted,
            #[inline(always)]
            |component, mut values| {
                if has_border && format.has_component(component) {
                    let border = self.border(sampler.border[component]);
                    values = each(|lane| if places.inside[lane] != 0 { values[lane] } else { border });
                }
                if let (Some(reference), 0) = (&points.reference, component) {
                    let test = sampler.comparison;
                    values = each(|lane| {
                        let (reference, depth) = (reference[lane], f32::from_bits(values[lane]));
                        let passes = (test.less & (reference < depth))
                            | (test.equal & (reference == depth))
                            | (test.greater & (reference > depth));
                        f32::from(u8::from(passes)).to_bits()
                    });
                }
                take(component, values);
            },
        );
    }

    fn border(&self, bits: u32) -> u32 {
        match self.format().numeric {
            Numeric::Unorm | Numeric::Srgb => clamp(f32::from_bits(bits), 0.0, 1.0).to_bits(),
            Numeric::Snorm => clamp(f32::from_bits(bits), -1.0, 1.0).to_bits(),
            _ => bits,
        }
    }

    /// The filtered `wanted` components. With `gather`, that one component of each of the four texels instead.
    #[inline(always)]
    pub(crate) fn filter(
        &self,
        sampler: &Sampler,
        level: &Level,
        points: &Points,
        wanted: [bool; 4],
        gather: bool,
        out: &mut Texels,
    ) {
        let (count, any_linear) =
            (self.axes(), points.linear.iter().fold(false, |any, &linear| any | linear));
        let mut axes = [Axis { indices: [[0; LANES]; 2], weights: [[1.0; LANES]; 2] }; 3];
        axes[2].indices[0] = points.layer;
        for (index, axis) in axes.iter_mut().enumerate().take(count) {
            *axis = self.axis(sampler, level, points, index, any_linear);
        }
        for corner in 0..if any_linear { 1 << count } else { 1 } {
            let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2];
            let weights =
                each(|lane| axes[0].weights[x][lane] * axes[1].weights[y][lane] * axes[2].weights[z][lane]);
            self.tap(
                sampler,
                level,
                points,
                [&axes[0].indices[x], &axes[1].indices[y], &axes[2].indices[z]],
                wanted,
                #[inline(always)]
                |component, values| match (gather, any_linear) {
                    // Vulkan orders gathered texels anticlockwise from the lower left.
                    (true, _) => out[[3, 2, 0, 1][corner & 3]] = values,
                    (false, false) => out[component] = values,
                    (false, true) => accumulate(&mut out[component], &values, &weights, corner == 0),
                },
            );
        }
    }
}

/// Adds weighted values to `sums`, or starts them. A value of weight 0 is left out, so that an infinity next to
/// the point does not make it NaN, and one of weight 1 keeps its bits, so that integers pass.
#[inline(always)]
pub fn accumulate(sums: &mut Lanes<u32>, values: &Lanes<u32>, weights: &Lanes<f32>, first: bool) {
    let keep = u32::from(!first).wrapping_neg();
    *sums = each(|lane| {
        let (sum, weight) = (sums[lane] & keep, weights[lane]);
        let added = (f32::from_bits(sum) + weight * f32::from_bits(values[lane])).to_bits();
        let whole = if (weight == 1.0) & (sum == 0) { values[lane] } else { added };
        if weight > 0.0 { whole } else { sum }
    });
}

#[inline(never)]
fn fold_edges(side: u32, at: [&Lanes<i32>; 3]) -> [Lanes<i32>; 3] {
    let mut folded = at.map(|lanes| *lanes);
    for lane in (0..LANES).filter(|&lane| (at[0][lane] as u32).max(at[1][lane] as u32) >= side) {
        [folded[0][lane], folded[1][lane], folded[2][lane]] =
            cube::across_edge(side, at.map(|lanes| lanes[lane]));
    }
    folded
}
