//! Reads and writes of whole texels. Outside the image, reads give zeros and writes are dropped.

use std::ops::Range;

use bytemuck::Zeroable;
use softtensor_tensor::{Isa, Span};

use crate::lanes::{Aligned, LANES, Lanes, Texels, chunks, mask, put, set, take, take3, update};
use crate::raw::Places;
use crate::{Codec, Component, Encoding, Level, View};

pub type Coordinates<'a> = [&'a Lanes<i32>; 3];

/// The texels of one chunk, on their way from memory or to it.
#[derive(Clone, Copy, Zeroable)]
pub struct Transit {
    pub places: Places,
    words: Texels,
}

impl<'a> View<'a> {
    /// Reads the texels that `transit` has the places of.
    #[inline(always)]
    pub(crate) fn load(&self, transit: &mut Transit, at: Coordinates) {
        let (Transit { places, words }, format) = (transit, self.format());
        let count = if let Encoding::Blocks(codec) = format.encoding {
            self.load_compressed(codec, places, at, words);
            4
        } else {
            places.gather(self, words);
            format.size.div_ceil(4)
        };
        if !places.all_inside {
            for word in &mut words[..count] {
                update(word, |lane, word| word & places.inside[lane]);
            }
        }
    }

    /// One component of loaded texels, before any swizzle.
    #[inline(always)]
    pub(crate) fn component(&self, transit: &Transit, component: usize, out: &mut Lanes<u32>) {
        match self.format().encoding {
            Encoding::Blocks(codec) if component < codec.components() => *out = transit.words[component],
            _ => self.format().decode(&transit.words, component, out),
        }
    }

    #[inline(never)]
    fn load_compressed(
        &self,
        codec: Codec,
        places: &Places,
        [x, y, _]: Coordinates,
        components: &mut Texels,
    ) {
        let mut last = None;
        for (lane, offset) in places.offsets().enumerate() {
            // Neighbouring lanes mostly read the same block.
            if last.as_ref().is_none_or(|(decoded, _)| *decoded != offset) {
                let mut block = [0; 16];
                self.span().clamped(offset, self.format().size).copy_to(&mut block);
                last = Some((offset, codec.decode(&block, self.format().numeric)));
            }
            let texel = last
                .as_ref()
                .map_or([0.0; 4], |(_, texels)| texels[((y[lane] & 3) * 4 + (x[lane] & 3)) as usize]);
            components.iter_mut().zip(texel).for_each(|(component, value)| component[lane] = value.to_bits());
        }
    }

    /// The components that the swizzle takes into the results that the caller wants.
    #[inline(always)]
    pub(crate) fn sources(&self, out: &[&mut [u32]; 4]) -> [bool; 4] {
        let mut wanted = [false; 6];
        self.swizzle.iter().zip(out).for_each(|(&source, out)| wanted[source as usize] |= !out.is_empty());
        [wanted[0], wanted[1], wanted[2], wanted[3]]
    }

    #[inline(always)]
    pub(crate) fn put_swizzled(&self, texels: &Texels, out: &mut [&mut [u32]; 4], chunk: &Range<usize>) {
        for (source, out) in self.swizzle.into_iter().zip(out) {
            match source {
                Component::Zero => put(&[0; LANES], out, chunk),
                Component::One => put(&[self.format().one(); LANES], out, chunk),
                source => put(&texels[source as usize], out, chunk),
            }
        }
    }

    /// Reads a texel for each lane of `out`, from that lane's mip level. Leave unwanted components empty.
    pub fn fetch(&self, isa: Isa, coordinates: [&[i32]; 3], levels: &[i32], out: &mut [&mut [u32]; 4]) {
        let (wanted, lanes) = (self.sources(out), out.iter().map(|out| out.len()).max().unwrap_or(0));
        isa.vectorize(
            #[inline(always)]
            || {
                let Aligned((transit, texels, padded, [padded_levels, values])) =
                    &mut Aligned::<(Transit, Texels, _, [Lanes<u32>; 2])>::zeroed();
                for chunk in chunks(lanes) {
                    let (at, levels) =
                        (take3(coordinates, &chunk, padded), take(levels, &chunk, padded_levels));
                    // The first pass also gives the zeros of lanes whose level does not exist.
                    for (index, level) in (0..).zip(self.levels()) {
                        if index > 0 && !levels.contains(&index) {
                            continue;
                        }
                        transit.places.locate(self, level, at, |lane| levels[lane] == index);
                        self.load(transit, at);
                        for component in (0..4).filter(|&component| wanted[component]) {
                            self.component(
                                transit,
                                component,
                                if index == 0 { &mut texels[component] } else { values },
                            );
                            if index > 0 {
                                update(&mut texels[component], |lane, kept| {
                                    if levels[lane] == index { values[lane] } else { kept }
                                });
                            }
                        }
                    }
                    self.put_swizzled(texels, out, &chunk);
                }
            },
        );
    }

    /// Writes a texel of the first level for each lane of the first coordinate that is active. Later lanes win.
    pub fn write(
        &self,
        isa: Isa,
        coordinates: [&[i32]; 3],
        [r, g, b, a]: [&[u32]; 4],
        active: impl Fn(usize) -> bool,
    ) {
        isa.vectorize(
            #[inline(always)]
            || {
                let Aligned((transit, padded, colors, [alpha, enabled])) =
                    &mut Aligned::<(Transit, _, _, [Lanes<u32>; 2])>::zeroed();
                for chunk in chunks(coordinates[0].len()) {
                    let [r, g, b] = take3([r, g, b], &chunk, colors);
                    set(enabled, |lane| mask(lane < chunk.len() && active(chunk.start + lane)));
                    self.store(
                        transit,
                        take3(coordinates, &chunk, padded),
                        [r, g, b, take(a, &chunk, alpha)],
                        enabled,
                    );
                }
            },
        );
    }

    #[inline(always)]
    pub(crate) fn store(
        &self,
        Transit { places, words }: &mut Transit,
        at: Coordinates,
        components: [&Lanes<u32>; 4],
        enabled: &Lanes<u32>,
    ) {
        places.locate(self, &self.levels()[0], at, |lane| enabled[lane] != 0);
        if self.format().shares_texels() {
            places.gather(self, words);
        }
        self.format().encode(components, words, LANES);
        places.scatter(self, words);
    }

    /// The bytes of one texel of the first level, for atomics.
    pub fn texel(&self, coordinates: [i32; 3]) -> Option<Span<'a>> {
        let (level, size, at) =
            (&self.levels()[0], self.format().size, coordinates.map(|coordinate| coordinate as u32));
        let inside = at.iter().zip(level.extent).all(|(&coordinate, side)| coordinate < side);
        inside.then(|| self.span().get(level.offset_of(at, size), size)).flatten()
    }

    /// The width, the height and the depth or the number of layers of a level, where a cube is one layer.
    /// Zeros if there is no such level.
    pub fn size(&self, level: u32) -> [u32; 3] {
        let per_layer = if self.dimension == crate::Dimension::Cube { 6 } else { self.samples };
        self.levels()
            .get(level as usize)
            .map_or([0; 3], |&Level { extent: [width, height, depth], .. }| {
                [width, height, depth / per_layer]
            })
    }
}
