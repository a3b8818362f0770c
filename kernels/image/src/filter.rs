//! Filtering within one mip level.

use bytemuck::Zeroable;

use crate::access::Transit;
use crate::lanes::{LANES, Lanes, Texels, clamp, mask, set, to_int, update};
use crate::{AddressMode, Dimension, Level, Numeric, Sampler, View, cube};

/// One chunk of lookups, with any cube direction already turned into a face and a place on it.
pub struct Points<'a> {
    pub coordinates: [&'a Lanes<f32>; 3],
    pub offsets: [&'a Lanes<i32>; 3],
    pub layer: &'a Lanes<i32>,
    /// All ones where the filter is linear.
    pub linear: &'a Lanes<u32>,
    pub reference: Option<&'a Lanes<f32>>,
    /// The components to filter.
    pub wanted: [bool; 4],
    /// Whether to give the wanted component of each of the four texels instead.
    pub gather: bool,
}

/// The two texels around a point along one axis, and their weights.
#[derive(Clone, Copy, Zeroable)]
struct Axis {
    indices: [Lanes<i32>; 2],
    weights: [Lanes<f32>; 2],
}

#[derive(Clone, Copy, Zeroable)]
pub struct Filter {
    pub transit: Transit,
    axes: [Axis; 3],
    weights: Lanes<f32>,
    values: Lanes<u32>,
}

#[inline(always)]
fn wrap(indices: &mut Lanes<i32>, side: i32, mode: AddressMode) {
    let mirror = |index: i32| index ^ (index >> 31);
    match mode {
        AddressMode::ClampToBorder => {}
        AddressMode::ClampToEdge => update(indices, |_, index| index.max(0).min(side - 1)),
        AddressMode::MirrorClampToEdge => update(indices, |_, index| mirror(index).min(side - 1)),
        AddressMode::Repeat => modulo(indices, side),
        AddressMode::MirroredRepeat => {
            modulo(indices, 2 * side);
            update(indices, |_, phase| side - 1 - mirror(phase - side));
        }
    }
}

#[inline(always)]
fn modulo(indices: &mut Lanes<i32>, period: i32) {
    if period.count_ones() == 1 {
        return update(indices, |_, index| index & (period - 1));
    }
    // Vectors have no integer division. The half keeps the product clear of whole numbers, and adding 1.5 * 2^52
    // leaves the rounded quotient in the low bits.
    let inverse = 1.0 / f64::from(period);
    update(indices, |_, index| {
        let quotient =
            ((f64::from(index) + 0.5) * inverse - 0.5 + 1.5 * (1u64 << 52) as f64).to_bits() as i32;
        index.wrapping_sub(quotient.wrapping_mul(period))
    });
}

impl Axis {
    #[inline(always)]
    fn place(&mut self, view: &View, sampler: &Sampler, level: &Level, points: &Points, axis: usize) {
        let (side, linear) = (level.extent[axis] as i32, points.linear);
        let scale = if sampler.unnormalized { 1.0 } else { side as f32 };
        for (lane, linear) in linear.iter().enumerate() {
            let place = points.coordinates[axis][lane] * scale - f32::from_bits(0.5f32.to_bits() & linear);
            let (first, fraction) =
                (to_int(place.floor()).wrapping_add(points.offsets[axis][lane]), place - place.floor());
            let fraction = f32::from_bits(fraction.to_bits() & linear);
            (self.indices[0][lane], self.indices[1][lane]) = (first, first.wrapping_add(1));
            (self.weights[0][lane], self.weights[1][lane]) = (1.0 - fraction, fraction);
        }
        for indices in &mut self.indices {
            match view.dimension {
                // Linear taps cross to the next face instead.
                Dimension::Cube => {
                    update(
                        indices,
                        |lane, index| if linear[lane] != 0 { index } else { index.max(0).min(side - 1) },
                    )
                }
                _ => wrap(indices, side, sampler.address_modes[axis]),
            }
        }
    }
}

impl Filter {
    #[inline(always)]
    pub fn run(&mut self, view: &View, sampler: &Sampler, level: &Level, points: &Points, out: &mut Texels) {
        let Self { transit, axes, weights, values } = self;
        let (count, any_linear) =
            (view.axes(), points.linear.iter().fold(0, |any, linear| any | linear) != 0);
        for (index, axis) in axes.iter_mut().enumerate().take(count) {
            axis.place(view, sampler, level, points, index);
        }
        let blends = any_linear && !points.gather;
        for corner in 0..if any_linear { 1 << count } else { 1 } {
            let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2 & 1];
            let mut at = [
                &axes[0].indices[x],
                if count > 1 { &axes[1].indices[y] } else { &[0; LANES] },
                if count > 2 { &axes[2].indices[z] } else { points.layer },
            ];
            let folded;
            if view.dimension == Dimension::Cube {
                folded = fold_edges(level.extent[0], at);
                at = folded.each_ref();
            }
            transit.places.locate(view, level, at, |_| true);
            view.load(transit, at);
            let factor =
                |axis: usize, tap: usize| if axis < count { &axes[axis].weights[tap] } else { &[1.0; LANES] };
            let (first, second, third) = (factor(0, x), factor(1, y), factor(2, z));
            set(weights, |lane| first[lane] * second[lane] * third[lane]);
            for component in (0..4).filter(|&component| points.wanted[component]) {
                // Vulkan orders gathered texels anticlockwise from the lower left.
                let result = &mut out[if points.gather { [3, 2, 0, 1][corner & 3] } else { component }];
                view.texel_value(sampler, points, transit, component, if blends { values } else { result });
                if blends {
                    accumulate(result, values, weights, corner == 0);
                }
            }
        }
    }
}

impl View<'_> {
    #[inline]
    pub(crate) fn axes(&self) -> usize {
        match self.dimension {
            Dimension::Line => 1,
            Dimension::Plane | Dimension::Cube => 2,
            Dimension::Volume => 3,
        }
    }

    /// A component of loaded texels, after the border and any comparison have been applied.
    #[inline(always)]
    fn texel_value(
        &self,
        sampler: &Sampler,
        points: &Points,
        transit: &Transit,
        component: usize,
        out: &mut Lanes<u32>,
    ) {
        self.component(transit, component, out);
        let (low, high) = match self.format().numeric {
            Numeric::Unorm | Numeric::Srgb => (0.0, 1.0),
            Numeric::Snorm => (-1.0, 1.0),
            _ => (f32::NEG_INFINITY, f32::INFINITY),
        };
        if !transit.places.all_inside && self.format().has_component(component) {
            let border = sampler.border[component];
            let border =
                if high == 1.0 { clamp(f32::from_bits(border), low, high).to_bits() } else { border };
            update(out, |lane, value| if transit.places.inside[lane] != 0 { value } else { border });
        }
        if let (Some(reference), 0) = (points.reference, component) {
            let test = sampler.comparison;
            update(out, |lane, depth| {
                let (reference, depth) = (clamp(reference[lane], low, high), f32::from_bits(depth));
                let passes = (test.less & (reference < depth))
                    | (test.equal & (reference == depth))
                    | (test.greater & (reference > depth));
                1f32.to_bits() & mask(passes)
            });
        }
    }
}

/// Adds weighted values to `sums`, or starts them. A value of weight 0 is left out, so that an infinity next to
/// the point does not make it NaN, and one of weight 1 keeps its bits, so that integers pass.
#[inline(always)]
pub fn accumulate(sums: &mut Lanes<u32>, values: &Lanes<u32>, weights: &Lanes<f32>, first: bool) {
    let keep = mask(!first);
    update(sums, |lane, sum| {
        let (sum, weight, value) = (sum & keep, weights[lane], values[lane]);
        let added = (f32::from_bits(sum) + weight * f32::from_bits(value)).to_bits();
        let whole = if (weight == 1.0) & (sum == 0) { value } else { added };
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
