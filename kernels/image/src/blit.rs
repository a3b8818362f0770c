//! Blits and clears.

use std::ops::Range;

use softtensor_tensor::{DefaultFloatMode, Isa, Pool, fill};

use crate::decode::DecodingBlit;
use crate::lanes::LANES;
use crate::raw::merge_aspect;
use crate::scale::Scaler;
use crate::{Dimension, View};

/// Two opposite corners of a box. Along an axis where the second is the lower, a blit mirrors.
pub type Corners = [[i32; 3]; 2];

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

    /// How many source texels lie under one of the destination, rounded up.
    pub fn reduction(&self) -> usize {
        (self.scale.abs().ceil() as usize).max(1)
    }

    /// The source texels, among `extent`, that a filter may read for some of the destination, counted from the start.
    pub fn footprint(&self, indices: Range<usize>, extent: u32) -> Range<u32> {
        let [first, last] = [indices.start, indices.end - 1].map(|index| self.source_of(index) as u32);
        first.min(last).saturating_sub(1)..(first.max(last) + 2).min(extent)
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
        if blends_slices || source.format().block_side() > 1 {
            DecodingBlit { isa, source, destination: self, axes, linear, blends_slices }.run(pool);
        } else {
            Scaler::new(isa, source, self, axes, linear).run(pool);
        }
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
