//! Blits between uncompressed images, as two passes over strips of the destination.
//!
//! The first pass brings a source row to the destination's width, and the second blends two such rows. Every row
//! of a strip uses the same columns, and neighbouring rows often the same source rows, so both are worked out once.

use std::iter::zip;
use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, bytes_of_mut};
use softtensor_tensor::{Isa, Pool, Span};

use crate::blit::Mapping;
use crate::lanes::{Aligned, LANES, merge, to_int};
use crate::pick::{pick, prefetch};
use crate::raw::{for_size, merge_aspect, pack, unpack};
use crate::{Encoding, Field, Format, Numeric, View, srgb};

/// Enough work to be worth a task.
const TASK_TEXELS: usize = 1 << 14;
/// About 100 microseconds of work, from which it pays to wake other threads.
const PARALLEL_TEXELS: usize = 1 << 17;
/// The most columns of a strip, with which its working memory stays in the first-level cache.
const STRIP: usize = 256;
/// So many rows hide the cost of setting a strip up.
pub const BAND: usize = 64;
const _: () = assert!(BAND <= STRIP && TASK_TEXELS / LANES <= STRIP, "rows and columns share `Taps`");
/// How many rows ahead of their use bytes are asked for.
const LOOKAHEAD: usize = 2;
/// The processor fetches ahead by itself in runs this long.
const PAGE: usize = 4096;

type Strip<T> = [T; STRIP];
/// The components of a strip's texels, or their raw words.
type Planes = [Strip<u32>; 4];

pub struct Scaler<'a> {
    isa: Isa,
    source: &'a View<'a>,
    destination: &'a View<'a>,
    axes: [Mapping; 3],
    /// For columns and for rows.
    blends: [bool; 2],
    /// The column and the row at which `source` starts, if it is only the part of an image that is read.
    origin: [u32; 2],
}

/// Along one axis, the two source texels around each of some places, and the weight of the second.
#[derive(Clone, Copy, Zeroable)]
struct Taps {
    indices: [Strip<u32>; 2],
    weights: Strip<f32>,
}

#[derive(Clone, Copy, Zeroable)]
struct Scratch {
    /// With byte offsets for indices.
    columns: Taps,
    /// Texels as they lie in memory, unless that is as their first words.
    packed: Planes,
    /// For each tap.
    words: [Planes; 2],
    /// The components of an even and of an odd source row, after the first pass.
    rows: [Planes; 2],
    values: Planes,
}

/// Calls `run` with the rows and the slice of each band of the destination's box, in parallel if that is large.
pub fn for_each_band(pool: &Pool, axes: [Mapping; 3], band: usize, run: impl Fn(Range<usize>, usize) + Sync) {
    let [width, height, depth] = axes.map(|axis| axis.size());
    let bands = height.div_ceil(band);
    let run_band = |task: usize| {
        let first = task % bands * band;
        run(first..height.min(first + band), task / bands);
    };
    if width * height * depth < PARALLEL_TEXELS {
        (0..bands * depth).for_each(run_band);
    } else {
        pool.par_for_each(bands * depth, run_band);
    }
}

impl<'a> Scaler<'a> {
    /// The source is not compressed. Along z it takes the nearest slice.
    pub fn new(isa: Isa, source: &'a View, destination: &'a View, axes: [Mapping; 3], linear: bool) -> Self {
        let blends = axes.map(|axis| linear && !source.format().is_integer() && axis.scales());
        Self { isa, source, destination, axes, blends: [blends[0], blends[1]], origin: [0; 2] }
    }

    pub fn with_source_at(self, origin: [u32; 2]) -> Self {
        Self { origin, ..self }
    }

    pub fn run(&self, pool: &Pool) {
        let [width, height, _] = self.axes.map(|axis| axis.size());
        // A task takes whole rows, because neighbouring strips on two cores would fight for cache lines.
        let band = (height / (4 * pool.threads())).min(BAND).max(TASK_TEXELS / width.max(LANES)).max(1);
        for_each_band(pool, self.axes, band, |rows, slice| self.run_band(rows, slice));
    }

    /// At most [`STRIP`] rows of one slice, counted from the start of the destination's box.
    pub fn run_band(&self, rows: Range<usize>, slice: usize) {
        let width = self.axes[0].size();
        self.isa.vectorize(
            #[inline(always)]
            || {
                let Aligned((scratch, taps)) = &mut Aligned::zeroed();
                for left in (0..width).step_by(STRIP) {
                    self.run_strip(scratch, taps, left..width.min(left + STRIP), rows.clone(), slice);
                }
            },
        );
    }

    /// The taps of `count` texels from `first`, with their indices times `unit`.
    #[inline(always)]
    fn find_taps(&self, axis: usize, first: usize, count: usize, unit: u32, taps: &mut Taps) {
        let mapping = self.axes[axis];
        let half = if self.blends.get(axis) == Some(&true) { 0.5 } else { 0.0 };
        let origin = self.origin.get(axis).map_or(0, |&origin| origin as i32);
        let last = self.source.levels()[0].extent[axis] as i32 - 1;
        for lane in 0..count.min(STRIP) {
            let place = mapping.source_of(first + lane) - half;
            let index = to_int(place.floor()) - origin;
            let weight = (place - place.floor()) * 2.0 * half;
            taps.indices[0][lane] = index.max(0).min(last) as u32 * unit;
            taps.indices[1][lane] = (index + i32::from(weight > 0.0)).max(0).min(last) as u32 * unit;
            taps.weights[lane] = weight;
        }
    }

    #[inline(always)]
    fn run_strip(
        &self,
        scratch: &mut Scratch,
        taps: &mut Taps,
        columns: Range<usize>,
        rows: Range<usize>,
        slice: usize,
    ) {
        let (from, to) = (self.source.format(), self.destination.format());
        let count = columns.len().div_ceil(LANES).min(STRIP / LANES) * LANES;
        self.find_taps(0, columns.start, count, from.size as u32, &mut scratch.columns);
        self.find_taps(2, slice, 1, 1, taps);
        let source_slice = taps.indices[0][0];
        self.find_taps(1, rows.start, rows.len(), 1, taps);

        let source_row = |index| self.source.row(index, source_slice);
        let [left, right] = [0, count - 1].map(|lane| scratch.columns.indices[0][lane] as usize);
        let read = |index| source_row(index).clamped(left.min(right), left.abs_diff(right) + 2 * from.size);
        let [x, y, z] = self.axes.map(|axis| axis.start());
        let written = |row: usize| {
            let whole = self.destination.row((y + rows.start + row) as u32, (z + slice) as u32);
            whole.clamped((x + columns.start) * to.size, columns.len() * to.size)
        };
        let (mut held, mut previous, mut asked) = ([None; 2], None, None);
        for row in 0..rows.len() {
            if row + LOOKAHEAD < rows.len() {
                prefetch(written(row + LOOKAHEAD));
                for index in taps.indices.iter().map(|indices| indices[row + LOOKAHEAD]) {
                    if asked.replace(index) != Some(index) && left.abs_diff(right) < PAGE {
                        prefetch(read(index));
                    }
                }
            }
            let own @ (indices, weight) = ([taps.indices[0][row], taps.indices[1][row]], taps.weights[row]);
            let repeats = previous.replace(own) == Some(own);
            if from == to && self.blends == [false; 2] {
                if !repeats {
                    self.tap(
                        source_row(indices[0]),
                        &scratch.columns.indices[0][..count],
                        &mut scratch.packed,
                    );
                }
                if to.shares_texels() {
                    merge_aspect(to, bytes_of(&scratch.packed).iter().copied(), written(row));
                } else {
                    written(row).copy_from(bytes_of(&scratch.packed));
                }
                continue;
            }
            for index in indices {
                if held[index as usize % 2].replace(index) != Some(index) {
                    self.first_pass(source_row(index), scratch, index as usize % 2, count);
                }
            }
            if !repeats {
                self.second_pass(scratch, indices, weight, count);
            }
            for_size!(to.size, SIZE => pack::<SIZE, _>(&scratch.words[0], written(row)));
        }
    }

    /// Puts the texels at `offsets` of a source row side by side.
    #[inline(always)]
    fn tap(&self, row: Span, offsets: &[u32], out: &mut Planes) {
        let size = self.source.format().size;
        if self.axes[0].is_shift() {
            row.clamped(offsets[0] as usize, offsets.len() * size).copy_to(bytes_of_mut(out));
        } else {
            // SAFETY: `find_taps` keeps every offset at a texel of the row.
            unsafe { pick(self.isa, row, size, offsets, bytes_of_mut(out)) };
        }
    }

    #[inline(always)]
    fn first_pass(&self, row: Span, scratch: &mut Scratch, slot: usize, count: usize) {
        let Scratch { columns, packed, words, rows, values: [spare, ..] } = scratch;
        let format = self.source.format();
        for (offsets, words) in columns.indices.iter().zip(&mut *words).take(1 + usize::from(self.blends[0]))
        {
            self.tap(row, &offsets[..count], if format.size == 4 { words } else { packed });
            if format.size != 4 {
                for_size!(format.size, SIZE => unpack::<SIZE, _>(&bytes_of(packed)[..count * SIZE], words));
            }
        }
        for (component, out) in rows[slot].iter_mut().enumerate() {
            if !self.destination.format().has_component(component) {
                continue;
            }
            if self.blends[0] && format.has_component(component) {
                decode_and_blend(format, component, words, &columns.weights, spare, &mut out[..count]);
            } else {
                format.decode(&words[0], component, &mut out[..count]);
            }
        }
    }

    #[inline(always)]
    fn second_pass(&self, scratch: &mut Scratch, indices: [u32; 2], weight: f32, count: usize) {
        let Scratch { rows, words: [words, _], values, .. } = scratch;
        let (format, [mut texels, lower]) =
            (self.destination.format(), indices.map(|index| &rows[index as usize % 2]));
        if indices[0] != indices[1] {
            for (component, values) in values.iter_mut().enumerate() {
                if format.has_component(component) {
                    let pairs = zip(&texels[component], &lower[component]);
                    merge(&mut values[..count], pairs, |(&upper, &lower), _| blend(upper, lower, weight));
                }
            }
            texels = values;
        }
        format.encode(texels.each_ref(), words, count);
    }
}

/// Of two floats as bits. An infinity with a weight stays one.
#[inline(always)]
pub fn blend(first: u32, second: u32, weight: f32) -> u32 {
    (f32::from_bits(first) * (1.0 - weight) + f32::from_bits(second) * weight).to_bits()
}

/// One component of two taps. Filtering need not be exact, which spares a division or a table for each.
#[inline(always)]
fn decode_and_blend(
    format: &Format,
    component: usize,
    [first, second]: &[Planes; 2],
    weights: &Strip<f32>,
    spare: &mut Strip<u32>,
    out: &mut [u32],
) {
    let field =
        if let Encoding::Fields(fields) = format.encoding { fields[component] } else { Field::default() };
    let taps = zip(zip(&first[field.word()], &second[field.word()]), weights);
    let (shift, max) = (field.shift(), field.max());
    let (number, scale) = (|word: &u32| (word >> shift & max) as i32 as f32, 1.0 / max as f32);
    let between = |first: f32, second: f32, weight: &f32| first + (second - first) * weight;
    // A texel with no weight must not spread an infinity.
    let floats = |first, second, weight| if weight > 0.0 { blend(first, second, weight) } else { first };
    match (format.numeric_of(component), field.bits) {
        (Numeric::Unorm, _) => merge(out, taps, |((first, second), weight), _| {
            (between(number(first), number(second), weight) * scale).to_bits()
        }),
        (Numeric::Srgb, _) => merge(
            out,
            taps,
            #[inline(always)]
            |((first, second), weight), _| {
                between(srgb::to_linear(number(first)), srgb::to_linear(number(second)), weight).to_bits()
            },
        ),
        (_, 32) => merge(out, taps, |((&first, &second), &weight), _| floats(first, second, weight)),
        _ => {
            format.decode(first, component, out);
            format.decode(second, component, &mut spare[..out.len()]);
            merge(out, zip(&*spare, weights), |(&second, &weight), first| floats(first, second, weight));
        }
    }
}
