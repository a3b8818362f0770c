//! Reads and writes of whole texels. Outside the image, reads give zeros and writes are dropped.

use std::ops::Range;

use softtensor_tensor::{Isa, Span};

use crate::lanes::{LANES, Lanes, Texels, chunks, each, put, take};
use crate::{Codec, Component, Encoding, Level, View};

pub type Coordinates<'a> = [&'a Lanes<i32>; 3];

/// Calls `$function::<SIZE>` for the size of a texel.
macro_rules! for_size {
    ($size:expr, $function:ident $arguments:tt) => {
        for_size!($size, $function $arguments, 1 2 3 4 6 8 12 16)
    };
    ($size:expr, $function:ident $arguments:tt, $($known:literal)*) => {
        match $size {
            $($known => $function::<$known> $arguments,)*
            _ => {}
        }
    };
}

/// Where the texels of a chunk lie. Lanes outside the image point at some texel inside.
pub struct Places {
    offsets: Lanes<usize>,
    /// All ones or all zeros.
    pub inside: Lanes<u32>,
}

/// # Safety
///
/// `SIZE` bytes at each offset must lie inside the span.
#[inline(always)]
unsafe fn gather<const SIZE: usize>(span: Span, offsets: &Lanes<usize>, words: &mut Texels) {
    for (index, word) in words.iter_mut().enumerate().take(SIZE.div_ceil(4)) {
        *word = each(|lane| {
            let mut bytes = [0; 4];
            // SAFETY: the caller's promise.
            unsafe {
                span.as_ptr()
                    .add(offsets[lane] + 4 * index)
                    .copy_to_nonoverlapping(bytes.as_mut_ptr(), (SIZE - 4 * index).min(4))
            };
            u32::from_le_bytes(bytes)
        });
    }
}

/// # Safety
///
/// As for `gather`.
#[inline(always)]
unsafe fn scatter<const SIZE: usize>(span: Span, places: &Places, words: &Texels) {
    for lane in (0..LANES).filter(|&lane| places.inside[lane] != 0) {
        let texel = [words[0][lane], words[1][lane], words[2][lane], words[3][lane]];
        // SAFETY: the caller's promise.
        unsafe {
            span.as_ptr().add(places.offsets[lane]).copy_from_nonoverlapping(texel.as_ptr().cast(), SIZE)
        };
    }
}

impl<'a> View<'a> {
    /// `level` must be one of the view's own, which are known to fit its span.
    #[inline(always)]
    pub(crate) fn locate(&self, level: &Level, [x, y, z]: Coordinates) -> Places {
        let ([width, height, depth], format) = (level.extent, self.format());
        let inside = each(|lane| {
            let inside =
                ((x[lane] as u32) < width) & ((y[lane] as u32) < height) & ((z[lane] as u32) < depth);
            u32::from(inside).wrapping_neg()
        });
        let block_shift = format.block_side().ilog2();
        // Products of two 32-bit numbers are much cheaper in vectors. Rows are short, and slices are not.
        let (size, row_pitch) = (format.size as u32 as usize, level.row_pitch as u32 as usize);
        let offsets = each(|lane| {
            let kept = |coordinate: i32, shift: u32| ((coordinate as u32 & inside[lane]) >> shift) as usize;
            level.offset
                + kept(x[lane], block_shift) * size
                + kept(y[lane], block_shift) * row_pitch
                + kept(z[lane], 0) * level.slice_pitch
        });
        Places { offsets, inside }
    }

    #[inline(always)]
    fn raw(&self, places: &Places, words: &mut Texels) {
        // SAFETY: `locate` gives offsets of texels, and a view has all its texels inside its span.
        unsafe { for_size!(self.format().size, gather(self.span(), &places.offsets, words)) };
    }

    /// The components of texels before any swizzle, each handed to `take` with its index. `wanted` selects them.
    #[inline(always)]
    pub(crate) fn load(
        &self,
        places: &Places,
        at: Coordinates,
        wanted: [bool; 4],
        mut take: impl FnMut(usize, Lanes<u32>),
    ) {
        let (format, mut words) = (self.format(), [[0; LANES]; 4]);
        let compressed = if let Encoding::Blocks(codec) = format.encoding {
            self.load_compressed(codec, places, at, &mut words);
            true
        } else {
            self.raw(places, &mut words);
            false
        };
        for word in words.iter_mut().take(if compressed { 4 } else { format.size.div_ceil(4) }) {
            *word = each(|lane| word[lane] & places.inside[lane]);
        }
        for component in (0..4).filter(|&component| wanted[component]) {
            take(
                component,
                if compressed && format.has_component(component) {
                    words[component]
                } else {
                    format.decode(&words, component)
                },
            );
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
        for lane in 0..LANES {
            let offset = places.offsets[lane];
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
        Self::IDENTITY
            .map(|source| (0..4).any(|index| self.swizzle[index] == source && !out[index].is_empty()))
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
    pub fn fetch(&self, isa: Isa, [x, y, z]: [&[i32]; 3], levels: &[i32], out: &mut [&mut [u32]; 4]) {
        let (wanted, lanes) = (self.sources(out), out.iter().map(|out| out.len()).max().unwrap_or(0));
        isa.vectorize(
            #[inline(always)]
            || {
                let mut texels = [[0; LANES]; 4];
                for chunk in chunks(lanes) {
                    let (x, y, z, levels) =
                        (take(x, &chunk), take(y, &chunk), take(z, &chunk), take(levels, &chunk));
                    // The first pass also gives the zeros of lanes whose level does not exist.
                    for (index, level) in
                        (0..).zip(self.levels()).filter(|(index, _)| *index == 0 || levels.contains(index))
                    {
                        let mut places = self.locate(level, [&x, &y, &z]);
                        places.inside =
                            each(|lane| if levels[lane] == index { places.inside[lane] } else { 0 });
                        self.load(
                            &places,
                            [&x, &y, &z],
                            wanted,
                            #[inline(always)]
                            |component, values| {
                                let kept = &mut texels[component];
                                *kept = each(|lane| {
                                    if index == 0 || levels[lane] == index {
                                        values[lane]
                                    } else {
                                        kept[lane]
                                    }
                                });
                            },
                        );
                    }
                    self.put_swizzled(&texels, out, &chunk);
                }
            },
        );
    }

    /// Writes a texel of the first level for each lane of `x` that is active. Later lanes win.
    pub fn write(
        &self,
        isa: Isa,
        [x, y, z]: [&[i32]; 3],
        components: [&[u32]; 4],
        active: impl Fn(usize) -> bool,
    ) {
        for chunk in chunks(x.len()) {
            let mask =
                each(|lane| u32::from(lane < chunk.len() && active(chunk.start + lane)).wrapping_neg());
            self.write_chunk(isa, [x, y, z], components, &mask, &chunk);
        }
    }

    fn write_chunk(
        &self,
        isa: Isa,
        [x, y, z]: [&[i32]; 3],
        [r, g, b, a]: [&[u32]; 4],
        mask: &Lanes<u32>,
        chunk: &Range<usize>,
    ) {
        isa.vectorize(
            #[inline(always)]
            || {
                let mut places =
                    self.locate(&self.levels()[0], [&take(x, chunk), &take(y, chunk), &take(z, chunk)]);
                places.inside = each(|lane| places.inside[lane] & mask[lane]);
                let mut words =
                    self.format().encode(&[take(r, chunk), take(g, chunk), take(b, chunk), take(a, chunk)]);
                if self.format().shares_texels() {
                    let mut old = [[0; LANES]; 4];
                    self.raw(&places, &mut old);
                    for ((word, old), own) in words.iter_mut().zip(old).zip(self.format().word_masks()) {
                        *word = each(|lane| word[lane] | old[lane] & !own);
                    }
                }
                // SAFETY: as in `raw`.
                unsafe { for_size!(self.format().size, scatter(self.span(), &places, &words)) };
            },
        );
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
