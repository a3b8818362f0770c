//! Planes of luma, each half the size of the one before.

use crate::run::Machine;
use crate::{Image, OpticalFlow, Size};

/// How far a plane's edges are repeated outwards. A patch that touches the picture can be read whole.
pub(crate) const MARGIN: usize = 10;
/// The rows that one task writes.
const BAND: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub size: Size,
    pub pixels: &'a [f32],
}

fn stride(size: Size) -> usize {
    size.width + 2 * MARGIN
}

fn plane_len(size: Size) -> usize {
    stride(size) * (size.height + 2 * MARGIN)
}

impl Plane<'_> {
    #[inline(always)]
    pub fn stride(&self) -> usize {
        stride(self.size)
    }

    /// The index of a pixel, which may lie in the margin.
    #[inline(always)]
    pub fn index(&self, x: i32, y: i32) -> usize {
        (y + MARGIN as i32) as usize * self.stride() + (x + MARGIN as i32) as usize
    }
}

impl OpticalFlow {
    /// The floats of one pyramid.
    pub(crate) fn pyramid_len(&self) -> usize {
        self.levels.iter().map(|level| plane_len(level.size)).sum()
    }

    pub(crate) fn plane<'a>(&self, pyramid: &'a [f32], level: usize) -> Plane<'a> {
        let start = self.levels[..level].iter().map(|level| plane_len(level.size)).sum();
        let size = self.levels[level].size;
        Plane { size, pixels: &pyramid[start..][..plane_len(size)] }
    }

    pub(crate) fn build_pyramid(&self, machine: Machine, image: Image, mut pyramid: &mut [f32]) {
        let mut source = Source::Picture(self, image);
        for level in &self.levels {
            let pixels = pyramid.split_off_mut(..plane_len(level.size)).expect("the pyramid has its length");
            let factor = if matches!(source, Source::Picture(..)) { level.scale } else { 2 };
            fill_plane(machine, source, factor, level.size, pixels);
            source = Source::Plane(Plane { size: level.size, pixels });
        }
    }
}

/// What a plane is made from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Picture(&'a OpticalFlow, Image<'a>),
    Plane(Plane<'a>),
}

/// Reads a source's rows as luma.
struct RowReader<'a> {
    source: Source<'a>,
    size: Size,
    texels: Vec<u8>,
    luma: Vec<f32>,
}

impl<'a> RowReader<'a> {
    fn new(source: Source<'a>) -> Self {
        match source {
            Source::Picture(&OpticalFlow { size, format, .. }, _) => Self {
                source,
                size,
                texels: vec![0; size.width * format.size()],
                luma: vec![0.0; size.width],
            },
            Source::Plane(plane) => Self { source, size: plane.size, texels: Vec::new(), luma: Vec::new() },
        }
    }

    /// The last row repeats for ever.
    #[inline(always)]
    fn row(&mut self, y: usize) -> &[f32] {
        let y = y.min(self.size.height - 1);
        match self.source {
            Source::Picture(flow, image) => {
                image.row(y).copy_to(&mut self.texels);
                flow.format.convert_row(&self.texels, &mut self.luma);
                &self.luma
            }
            Source::Plane(plane) => &plane.pixels[plane.index(0, y as i32)..][..self.size.width],
        }
    }
}

fn fill_plane(machine: Machine, source: Source, factor: usize, size: Size, pixels: &mut [f32]) {
    let stride = stride(size);
    let rows = &mut pixels[MARGIN * stride..][..size.height * stride];
    machine.for_each_chunk(rows, BAND * stride, |band, rows| {
        let mut reader = RowReader::new(source);
        machine.isa.vectorize(
            #[inline(always)]
            || match factor {
                1 => {
                    for (y, row) in (band * BAND..).zip(rows.chunks_exact_mut(stride)) {
                        row[MARGIN..][..size.width].copy_from_slice(reader.row(y));
                    }
                }
                2 => shrink::<2>(&mut reader, band * BAND, size, rows),
                4 => shrink::<4>(&mut reader, band * BAND, size, rows),
                _ => unreachable!("no level is made at a factor of {factor}"),
            },
        );
        rows.chunks_exact_mut(stride).for_each(|row| repeat_ends(row, MARGIN, size.width));
    });

    let last = MARGIN + size.height - 1;
    for distance in 1..=MARGIN {
        pixels.copy_within(MARGIN * stride..(MARGIN + 1) * stride, (MARGIN - distance) * stride);
        pixels.copy_within(last * stride..(last + 1) * stride, (last + distance) * stride);
    }
}

/// Fills a row outwards from the `len` values at `start`.
#[inline(always)]
fn repeat_ends(row: &mut [f32], start: usize, len: usize) {
    let first = row[start];
    let last = row[start + len - 1];
    row[..start].fill(first);
    row[start + len..].fill(last);
}

/// Writes the rows from `first_row` on, through a tent filter of `2 * FACTOR` taps along each axis: 1, 3, 3, 1 for a
/// factor of two. A box filter would alias, and aliases do not move with the picture.
#[inline(always)]
fn shrink<const FACTOR: usize>(reader: &mut RowReader, first_row: usize, size: Size, rows: &mut [f32]) {
    let rising: [f32; FACTOR] =
        std::array::from_fn(|tap| (2 * tap + 1) as f32 / (2 * FACTOR * FACTOR) as f32);
    let overhang = FACTOR / 2;
    let source_width = reader.size.width;

    // Each group of source rows finishes one row's sums and starts the next one's, so it is read only once.
    let mut finishing = vec![0.0; (size.width + 1) * FACTOR];
    let mut starting = finishing.clone();
    let mut rows = rows.chunks_exact_mut(stride(size));
    for group in first_row..=first_row + rows.len() {
        for tap in 0..FACTOR {
            let luma = reader.row((group * FACTOR + tap).saturating_sub(overhang));
            let sums = finishing[overhang..].iter_mut().zip(&mut starting[overhang..]);
            for ((finishing, starting), luma) in sums.zip(luma) {
                *finishing += luma * rising[FACTOR - 1 - tap];
                *starting += luma * rising[tap];
            }
        }
        if group > first_row {
            repeat_ends(&mut finishing, overhang, source_width);
            let groups = finishing.as_chunks::<FACTOR>().0;
            let row = &mut rows.next().expect("there is a row for each later group")[MARGIN..];
            for ((pixel, left), right) in row.iter_mut().zip(groups).zip(&groups[1..]) {
                let mut sum = 0.0;
                for tap in 0..FACTOR {
                    sum += (left[tap] + right[FACTOR - 1 - tap]) * rising[tap];
                }
                *pixel = sum;
            }
        }
        std::mem::swap(&mut finishing, &mut starting);
        starting.fill(0.0);
    }
}
