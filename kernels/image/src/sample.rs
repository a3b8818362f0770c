//! Sampling: from coordinates and a level of detail to the mip levels that are filtered.

use std::ops::Range;

use softtensor_tensor::Isa;

use crate::filter::{Points, accumulate};
use crate::lanes::{LANES, Lanes, Texels, chunks, clamp, each, put, take, to_int};
use crate::{Component, Dimension, Numeric, Sampler, View, cube};

#[derive(Clone, Copy)]
pub enum Lod<'a> {
    Level(&'a [f32]),
    /// The changes of the coordinates along x and along y.
    Gradients([[&'a [f32]; 3]; 2]),
}

impl Default for Lod<'_> {
    fn default() -> Self {
        Self::Level(&[])
    }
}

/// The operands of a sampling instruction, after any projection.
#[derive(Clone, Copy, Default)]
pub struct Lookup<'a> {
    pub coordinates: [&'a [f32]; 3],
    pub layer: &'a [f32],
    pub lod: Lod<'a>,
    pub offsets: [&'a [i32]; 3],
    /// Makes the first component the outcome of comparing this with the depth.
    pub reference: Option<&'a [f32]>,
    /// Gives this component of the four texels of a linear filter of the first level, unfiltered.
    pub gather: Option<usize>,
}

impl View<'_> {
    /// Samples once for each lane of `out`. Leave unwanted components empty.
    pub fn sample(&self, isa: Isa, sampler: &Sampler, lookup: &Lookup, out: &mut [&mut [u32]; 4]) {
        let lanes = out.iter().map(|out| out.len()).max().unwrap_or(0);
        // Comparisons ignore the swizzle.
        let view = if lookup.reference.is_some() { &self.unswizzled() } else { self };
        let wanted = match lookup.gather.map(|component| view.swizzle[component & 3]) {
            Some(constant @ (Component::Zero | Component::One)) => {
                return out.iter_mut().for_each(|out| {
                    out.fill(if constant == Component::One { view.format().one() } else { 0 })
                });
            }
            Some(gathered) => Self::IDENTITY.map(|source| source == gathered),
            None => view.sources(out),
        };
        isa.vectorize(
            #[inline(always)]
            || {
                let mut texels = [[0; LANES]; 4];
                for chunk in chunks(lanes) {
                    view.sample_chunk(sampler, lookup, &chunk, wanted, &mut texels);
                    match lookup.gather {
                        Some(_) => {
                            texels.iter().zip(&mut *out).for_each(|(texel, out)| put(texel, out, &chunk))
                        }
                        None => view.put_swizzled(&texels, out, &chunk),
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn sample_chunk(
        &self,
        sampler: &Sampler,
        lookup: &Lookup,
        chunk: &Range<usize>,
        wanted: [bool; 4],
        out: &mut Texels,
    ) {
        let gather = lookup.gather.is_some();
        let base = match lookup.lod {
            Lod::Level(levels) => take(levels, chunk),
            Lod::Gradients(gradients) => self.lod_of_gradients(lookup, gradients, chunk),
        };
        let lod = each(|lane| clamp(base[lane] + sampler.lod_bias, sampler.min_lod, sampler.max_lod));
        let filterable = !self.format().is_integer();
        let linear = each(|lane| {
            gather
                | (filterable
                    & if lod[lane] > 0.0 {
                        sampler.linear_minification
                    } else {
                        sampler.linear_magnification
                    })
        });
        let points = self.points(lookup, chunk, linear);

        let last = if gather { 0.0 } else { (self.levels().len() - 1) as f32 };
        let depth = each(|lane| {
            let depth = clamp(lod[lane], 0.0, last);
            if sampler.linear_mipmaps & filterable { depth } else { ((depth + 0.5).ceil() - 1.0).abs() }
        });
        // The depths are not negative, so their bits order as they do.
        let (lowest, highest) = depth[..chunk.len()]
            .iter()
            .fold((u32::MAX, 0), |(low, high), depth| (low.min(depth.to_bits()), high.max(depth.to_bits())));
        let (lowest, highest) = (f32::from_bits(lowest) as usize, f32::from_bits(highest).ceil() as usize);
        let mut filtered = [[0; LANES]; 4];
        for (index, level) in self.levels().iter().enumerate().take(highest + 1).skip(lowest) {
            self.filter(
                sampler,
                level,
                &points,
                wanted,
                gather,
                if lowest == highest { out } else { &mut filtered },
            );
            if lowest < highest {
                let weights = each(|lane| 1.0 - (depth[lane] - index as f32).abs());
                for component in (0..4).filter(|&component| wanted[component]) {
                    accumulate(&mut out[component], &filtered[component], &weights, index == lowest);
                }
            }
        }
    }

    #[inline(always)]
    fn points(&self, lookup: &Lookup, chunk: &Range<usize>, linear: Lanes<bool>) -> Points {
        let ([s, t, r], [i, j, k]) = (lookup.coordinates, lookup.offsets);
        let (layers, last_layer) = (take(lookup.layer, chunk), self.size(0)[2].saturating_sub(1) as f32);
        let (low, high) = if self.format().numeric == Numeric::Unorm {
            (0.0, 1.0)
        } else {
            (f32::NEG_INFINITY, f32::INFINITY)
        };
        let mut points = Points {
            coordinates: [take(s, chunk), take(t, chunk), take(r, chunk)],
            offsets: [take(i, chunk), take(j, chunk), take(k, chunk)],
            layer: each(|lane| to_int(clamp(layers[lane].round_ties_even(), 0.0, last_layer))),
            linear,
            reference: lookup
                .reference
                .map(|reference| take(reference, chunk).map(|value| value.clamp(low, high))),
        };
        if self.dimension == Dimension::Cube {
            select_faces(&mut points);
        }
        points
    }

    #[inline(never)]
    fn lod_of_gradients(
        &self,
        lookup: &Lookup,
        gradients: [[&[f32]; 3]; 2],
        chunk: &Range<usize>,
    ) -> Lanes<f32> {
        let extent = self.levels()[0].extent;
        each(|lane| {
            let vector =
                |parts: [&[f32]; 3]| parts.map(|part| part.get(chunk.start + lane).copied().unwrap_or(0.0));
            let squares = gradients.map(|gradient| {
                let (mut change, direction) = (vector(gradient), vector(lookup.coordinates));
                if self.dimension == Dimension::Cube {
                    [change[0], change[1]] =
                        cube::project_gradient(cube::face_of(direction), direction, change);
                }
                (0..self.axes()).map(|axis| (change[axis] * extent[axis] as f32).powi(2)).sum::<f32>()
            });
            0.5 * squares[0].max(squares[1]).log2()
        })
    }
}

#[inline(never)]
fn select_faces(Points { coordinates: [s, t, r], layer, .. }: &mut Points) {
    for lane in 0..LANES {
        let direction = [s[lane], t[lane], r[lane]];
        let face = cube::face_of(direction);
        [s[lane], t[lane]] = cube::project(face, direction);
        layer[lane] = 6 * layer[lane] + face as i32;
    }
}
