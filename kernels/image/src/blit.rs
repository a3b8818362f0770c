//! Blits and clears.

use std::array::from_fn;
use std::ops::Range;

use softtensor_tensor::{DefaultFloatMode, Isa, Pool, Span, fill};

use crate::lanes::LANES;
use crate::raw::{for_size, merge_aspect, unpack};
use crate::scale::{Scaler, blend};
use crate::{Dimension, Encoding, Field, Format, ImageLayout, Level, Numeric, View};

/// Two opposite corners of a box. Along an axis where the second is the lower, a blit mirrors.
pub type Corners = [[i32; 3]; 2];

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

/// How one axis of a blit's destination lies in its source.
#[derive(Clone, Copy)]
pub struct Mapping {
    from: [i32; 2],
    to: [i32; 2],
    scale: f32,
}

impl Mapping {
    fn new(from: [i32; 2], to: [i32; 2]) -> Self {
        Self { from, to, scale: (from[1] - from[0]) as f32 / (to[1] - to[0]) as f32 }
    }

    /// The destination's lowest coordinate.
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.to[0].min(self.to[1]) as usize
    }

    pub fn size(&self) -> usize {
        self.to[0].abs_diff(self.to[1]) as usize
    }

    pub fn scales(&self) -> bool {
        self.scale.abs() != 1.0
    }

    /// Whether it neither scales nor mirrors.
    #[inline(always)]
    pub fn is_shift(&self) -> bool {
        self.scale == 1.0
    }

    /// The place in the source of the centre of the texel that is `index` from the start.
    #[inline(always)]
    pub fn source_of(&self, index: usize) -> f32 {
        ((self.start() as i32 - self.to[0] + index as i32) as f32 + 0.5) * self.scale + self.from[0] as f32
    }
}

impl View<'_> {
    /// Scales the box `from` of the first level of `source` onto the box `to` of this view's.
    pub fn blit(&self, isa: Isa, pool: &Pool, to: Corners, source: &View, from: Corners, linear: bool) {
        let _mode = DefaultFloatMode::enter();
        let axes = [0, 1, 2].map(|axis| Mapping::new(from.map(|at| at[axis]), to.map(|at| at[axis])));
        let blends_slices = linear
            && axes[2].scales()
            && source.dimension == Dimension::Volume
            && !source.format().is_integer();
        if !blends_slices && source.format().block_side() == 1 {
            return Scaler::new(isa, source, self, axes, linear).run(pool);
        }
        // Each slice goes by way of floats. They hold the box and a margin for the filter.
        let extent = source.levels()[0].extent;
        let [columns, rows] = [0, 1].map(|axis| {
            let [low, high] = [from[0][axis].min(from[1][axis]), from[0][axis].max(from[1][axis])];
            (low - 1).max(0) as u32..(high as u32 + 1).min(extent[axis])
        });
        let within_floats = [0, 1].map(|corner| {
            [from[corner][0] - columns.start as i32, from[corner][1] - rows.start as i32, corner as i32]
        });
        for index in 0..axes[2].size() {
            let place = axes[2].source_of(index) - if blends_slices { 0.5 } else { 0.0 };
            let slice = |number: f32| {
                source.floats(columns.clone(), rows.clone(), (number as u32).min(extent[2] - 1))
            };
            let mut floats = slice(place.floor());
            let weight = place - place.floor();
            if blends_slices && weight > 0.0 {
                let next = slice(place.floor() + 1.0);
                let pairs = floats.as_flattened_mut().iter_mut().zip(next.as_flattened());
                pairs.for_each(|(near, &far)| *near = blend(*near, far, weight));
            }
            let levels: Vec<Level> = ImageLayout::new(
                FLOATS.size,
                [1; 2],
                [columns.len() as u32, rows.len() as u32, 1],
                false,
                1,
                0,
                |row| row,
            )
            .levels;
            let Some(floats) = View::new(Span::from_mut(&mut floats), FLOATS, Dimension::Plane, levels)
            else {
                return;
            };
            let z = (axes[2].start() + index) as i32;
            self.blit(
                isa,
                pool,
                [[to[0][0], to[0][1], z], [to[1][0], to[1][1], z + 1]],
                &floats,
                within_floats,
                linear,
            );
        }
    }

    /// The components of a rectangle of slice `z`, row after row.
    fn floats(&self, columns: Range<u32>, rows: Range<u32>, z: u32) -> Vec<[u32; 4]> {
        let format = self.format();
        let mut texels = Vec::with_capacity(columns.len() * rows.len());
        for y in rows {
            let row = self.row(y / format.block_side(), z);
            if let Encoding::Blocks(codec) = format.encoding {
                for first in (columns.start / 4 * 4..columns.end).step_by(4) {
                    let mut block = [0; 16];
                    row.clamped(first as usize / 4 * format.size, format.size).copy_to(&mut block);
                    let decoded = codec.decode(&block, format.numeric);
                    let texel = |x: u32| decoded[(y % 4 * 4 + x % 4) as usize];
                    let component = |texel: [f32; 4], index| {
                        if format.has_component(index) {
                            texel[index].to_bits()
                        } else {
                            format.missing(index)
                        }
                    };
                    texels.extend(
                        (first.max(columns.start)..columns.end.min(first + 4))
                            .map(|x| from_fn(|index| component(texel(x), index))),
                    );
                }
                continue;
            }
            for bytes in row
                .clamped(columns.start as usize * format.size, columns.len() * format.size)
                .to_vec()
                .chunks(LANES * format.size)
            {
                let [mut words, mut components] = [[[0; LANES]; 4]; 2];
                for_size!(format.size, SIZE => unpack::<SIZE, LANES>(bytes, &mut words));
                components
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, values)| format.decode(&words, index, values));
                texels.extend(
                    (0..bytes.len() / format.size)
                        .map(|lane| components.each_ref().map(|values| values[lane])),
                );
            }
        }
        texels
    }

    /// Sets every texel of the first level.
    pub fn clear(&self, pool: &Pool, color: [u32; 4]) {
        let _mode = DefaultFloatMode::enter();
        let (level, format, components) =
            (&self.levels()[0], self.format(), color.map(|value| [value; LANES]));
        let size = level.extent.map(|side| side as usize);
        let mut words = [[0; LANES]; 4];
        format.encode(components.each_ref(), &mut words, 1);
        let words = words.map(|lanes| lanes[0]);
        let (pattern, row_bytes) = (&bytemuck::bytes_of(&words)[..format.size], size[0] * format.size);
        if format.shares_texels() {
            let rows = self.rows([[0; 3], level.extent.map(|side| side as i32)]);
            return rows.for_each(|row| merge_aspect(format, pattern.iter().copied().cycle(), row));
        }
        if level.row_pitch == row_bytes {
            return fill(pool, self.span().clamped(level.offset, level.slice_pitch * size[2]), pattern);
        }
        for row in 0..size[1] * size[2] {
            fill(pool, self.span().clamped(level.offset + row * level.row_pitch, row_bytes), pattern);
        }
    }
}
