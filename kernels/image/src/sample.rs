//! Sampling: from coordinates and a level of detail to the mip levels that are filtered.

use std::cell::RefCell;
use std::ops::Range;

use bytemuck::Zeroable;
use softtensor_tensor::Isa;

use crate::filter::{Filter, Points, accumulate};
use crate::lanes::{Aligned, LANES, Lanes, Texels, chunks, clamp, mask, put, set, take3, to_int, update};
use crate::{Component, Dimension, Sampler, View, cube};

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

/// The working memory of sampling.
#[derive(Clone, Copy, Zeroable)]
struct Sampling {
    filter: Filter,
    texels: Texels,
    /// Of one level, where two are blended.
    filtered: Texels,
    lod: Lanes<f32>,
    linear: Lanes<u32>,
    layer: Lanes<i32>,
    on_face: [Lanes<f32>; 2],
    padded: [[Lanes<u32>; 3]; 3],
}

thread_local! {
    /// Kept from call to call, because clearing it would take as long as a small call does. Nothing depends on
    /// what it holds.
    static SAMPLING: RefCell<Aligned<Sampling>> = const { RefCell::new(bytemuck::zeroed()) };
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
        SAMPLING.with_borrow_mut(|Aligned(work)| {
            isa.vectorize(
                #[inline(always)]
                || {
                    for chunk in chunks(lanes) {
                        view.sample_chunk(sampler, lookup, &chunk, wanted, work);
                        match lookup.gather {
                            Some(_) => work
                                .texels
                                .iter()
                                .zip(&mut *out)
                                .for_each(|(texel, out)| put(texel, out, &chunk)),
                            None => view.put_swizzled(&work.texels, out, &chunk),
                        }
                    }
                },
            );
        });
    }

    #[inline(always)]
    fn sample_chunk(
        &self,
        sampler: &Sampler,
        lookup: &Lookup,
        chunk: &Range<usize>,
        wanted: [bool; 4],
        work: &mut Sampling,
    ) {
        let Sampling {
            filter,
            texels,
            filtered,
            lod,
            linear,
            layer,
            on_face,
            padded: [first, second, third],
        } = work;
        let (gather, filterable) = (lookup.gather.is_some(), !self.format().is_integer());
        let given = if let Lod::Level(levels) = lookup.lod { levels } else { &[] };
        let [given, layers, reference] =
            take3([given, lookup.layer, lookup.reference.unwrap_or_default()], chunk, third);
        let limit = |lod: f32| clamp(lod + sampler.lod_bias, sampler.min_lod, sampler.max_lod);
        if let Lod::Gradients(gradients) = lookup.lod {
            self.lod_of_gradients(lookup, gradients, chunk, lod);
            update(lod, |_, lod| limit(lod));
        } else {
            set(lod, |lane| limit(given[lane]));
        }
        let [minifying, magnifying] = [sampler.linear_minification, sampler.linear_magnification]
            .map(|on| mask(gather || (filterable && on)));
        set(linear, |lane| if lod[lane] > 0.0 { minifying } else { magnifying });
        let last_layer = self.size(0)[2].saturating_sub(1) as f32;
        set(layer, |lane| to_int(clamp(layers[lane].round_ties_even(), 0.0, last_layer)));
        let mut coordinates = take3(lookup.coordinates, chunk, first);
        if self.dimension == Dimension::Cube {
            select_faces(coordinates, on_face, layer);
            [coordinates[0], coordinates[1]] = on_face.each_ref();
        }
        let (offsets, reference) =
            (take3(lookup.offsets, chunk, second), lookup.reference.map(|_| reference));
        let points = Points { coordinates, offsets, layer, linear, reference, wanted, gather };

        let (lowest, highest) = if gather {
            (0, 0)
        } else {
            self.choose_levels(sampler.linear_mipmaps && filterable, lod, chunk.len())
        };
        for (index, level) in self.levels().iter().enumerate().take(highest + 1).skip(lowest) {
            filter.run(self, sampler, level, &points, if lowest == highest { texels } else { filtered });
            if lowest < highest {
                let weights = &mut [0.0; LANES];
                set(weights, |lane| 1.0 - (lod[lane] - index as f32).abs());
                for component in (0..4).filter(|&component| wanted[component]) {
                    accumulate(&mut texels[component], &filtered[component], weights, index == lowest);
                }
            }
        }
    }

    /// Turns levels of detail into places in the mip chain, and returns the levels that the first `lanes` need.
    #[inline(always)]
    fn choose_levels(&self, blend: bool, lod: &mut Lanes<f32>, lanes: usize) -> (usize, usize) {
        let last = (self.levels().len() - 1) as f32;
        if last == 0.0 {
            return (0, 0);
        }
        update(lod, |_, lod| {
            let depth = clamp(lod, 0.0, last);
            if blend { depth } else { ((depth + 0.5).ceil() - 1.0).abs() }
        });
        // The depths are not negative, so their bits order as they do.
        let bits = lod[..lanes].iter().map(|depth| depth.to_bits());
        let (lowest, highest) = bits.fold((u32::MAX, 0), |(low, high), bits| (low.min(bits), high.max(bits)));
        (f32::from_bits(lowest) as usize, f32::from_bits(highest).ceil() as usize)
    }

    #[inline(never)]
    fn lod_of_gradients(
        &self,
        lookup: &Lookup,
        gradients: [[&[f32]; 3]; 2],
        chunk: &Range<usize>,
        out: &mut Lanes<f32>,
    ) {
        let extent = self.levels()[0].extent;
        set(out, |lane| {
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
        });
    }
}

#[inline(never)]
fn select_faces(directions: [&Lanes<f32>; 3], [s, t]: &mut [Lanes<f32>; 2], layer: &mut Lanes<i32>) {
    for lane in 0..LANES {
        let direction = directions.map(|axis| axis[lane]);
        let face = cube::face_of(direction);
        [s[lane], t[lane]] = cube::project(face, direction);
        layer[lane] = 6 * layer[lane] + face as i32;
    }
}
