//! Blits that the [`Scaler`] cannot do alone: from compressed images, and those that blend the slices of a volume.
//!
//! The source is decoded to floats a band at a time, so the working memory does not grow with its height.

use std::array::from_fn;
use std::ops::Range;

use softtensor_tensor::{Isa, Pool, Span};

use crate::blit::Mapping;
use crate::lanes::LANES;
use crate::raw::{for_size, unpack};
use crate::scale::{BAND, Scaler, blend, for_each_band};
use crate::{Codec, Dimension, Encoding, Field, Format, Level, Numeric, View};

const FLOATS: Format = Format {
    size: 16,
    numeric: Numeric::Float,
    encoding: Encoding::Fields([
        Field { offset: 0, bits: 32 },
        Field { offset: 32, bits: 32 },
        Field { offset: 64, bits: 32 },
        Field { offset: 96, bits: 32 },
    ]),
};

/// The components of a rectangle of texels, row after row.
type Floats = Vec<[u32; 4]>;

pub struct DecodingBlit<'a> {
    pub isa: Isa,
    pub source: &'a View<'a>,
    pub destination: &'a View<'a>,
    pub axes: [Mapping; 3],
    pub linear: bool,
    pub blends_slices: bool,
}

impl DecodingBlit<'_> {
    pub fn run(&self, pool: &Pool) {
        if self.axes[0].size() == 0 {
            return;
        }
        let band = (BAND / self.axes[1].reduction()).max(1);
        for_each_band(pool, self.axes, band, |rows, slice| self.run_band(rows, slice));
    }

    /// The `rows` and the `slice` are counted from the start of the destination's box.
    fn run_band(&self, rows: Range<usize>, slice: usize) {
        let [x, y, z] = self.axes;
        let [width, height, depth] = self.source.levels()[0].extent;
        let source_columns = x.footprint(0..x.size(), width);
        let source_rows = y.footprint(rows.clone(), height);
        let decode = |z: f32| decode(self.source, &source_columns, &source_rows, (z as u32).min(depth - 1));

        let place = z.source_of(slice) - if self.blends_slices { 0.5 } else { 0.0 };
        let weight = place - place.floor();
        let mut floats = decode(place.floor());
        if self.blends_slices && weight > 0.0 {
            let next = decode(place.floor() + 1.0);
            let pairs = floats.as_flattened_mut().iter_mut().zip(next.as_flattened());
            pairs.for_each(|(near, &far)| *near = blend(*near, far, weight));
        }

        let extent = [source_columns.len() as u32, source_rows.len() as u32, 1];
        let level = Level { row_pitch: source_columns.len() * FLOATS.size, extent, ..Level::default() };
        let floats = View::new(Span::from_mut(&mut floats), FLOATS, Dimension::Plane, [level]);
        let floats = floats.expect("a footprint has texels");
        Scaler::new(self.isa, &floats, self.destination, self.axes, self.linear)
            .with_source_at([source_columns.start, source_rows.start])
            .run_band(rows, slice);
    }
}

fn decode(source: &View, columns: &Range<u32>, rows: &Range<u32>, z: u32) -> Floats {
    match source.format().encoding {
        Encoding::Blocks(codec) => decode_blocks(source, codec, columns, rows, z),
        _ => decode_texels(source, columns, rows, z),
    }
}

fn decode_blocks(source: &View, codec: Codec, columns: &Range<u32>, rows: &Range<u32>, z: u32) -> Floats {
    let format = source.format();
    let side = format.block_side();
    let blocks = |texels: &Range<u32>| texels.start / side..texels.end.div_ceil(side);
    let within =
        |texels: &Range<u32>, block: u32| texels.start.max(block * side)..texels.end.min((block + 1) * side);
    let components = |texel: [f32; 4]| {
        from_fn(
            |index| if format.has_component(index) { texel[index].to_bits() } else { format.missing(index) },
        )
    };
    let mut floats = vec![[0; 4]; columns.len() * rows.len()];
    for block_row in blocks(rows) {
        let bytes = source.row(block_row, z);
        for block_column in blocks(columns) {
            let mut block = [0; 16];
            bytes.clamped(block_column as usize * format.size, format.size).copy_to(&mut block);
            let texels = codec.decode(&block, format.numeric);
            for y in within(rows, block_row) {
                let row = &mut floats[(y - rows.start) as usize * columns.len()..];
                for x in within(columns, block_column) {
                    row[(x - columns.start) as usize] =
                        components(texels[(y % side * side + x % side) as usize]);
                }
            }
        }
    }
    floats
}

fn decode_texels(source: &View, columns: &Range<u32>, rows: &Range<u32>, z: u32) -> Floats {
    let format = source.format();
    let mut floats = Vec::with_capacity(columns.len() * rows.len());
    for y in rows.clone() {
        let row = source.row(y, z).clamped(columns.start as usize * format.size, columns.len() * format.size);
        for bytes in row.to_vec().chunks(LANES * format.size) {
            let [mut words, mut components] = [[[0; LANES]; 4]; 2];
            for_size!(format.size, SIZE => unpack::<SIZE, LANES>(bytes, &mut words));
            for (index, values) in components.iter_mut().enumerate() {
                format.decode(&words, index, values);
            }
            let texel = |lane: usize| components.each_ref().map(|values| values[lane]);
            floats.extend((0..bytes.len() / format.size).map(texel));
        }
    }
    floats
}
