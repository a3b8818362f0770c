//! Blits and clears.

use softtensor_tensor::{Isa, Pool, fill};

use crate::lanes::{Aligned, LANES};
use crate::scale::Scaler;
use crate::{AddressMode, Comparison, Dimension, Lookup, Sampler, View};

/// Two opposite corners of a box. Along an axis where the second is the lower, a blit mirrors.
pub type Corners = [[i32; 3]; 2];

/// Enough work to be worth a task.
pub const TASK_TEXELS: usize = 1 << 14;

/// The texels that a blit samples and writes at a time.
const RUN: usize = 4 * LANES;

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
    /// Calls `row(y, z)` for each row of a box of `size`.
    fn for_each_row(pool: &Pool, size: [usize; 3], row: impl Fn(usize, usize) + Sync) {
        let (rows, task_rows) = (size[1] * size[2], TASK_TEXELS.div_ceil(size[0].max(1)));
        pool.for_each(rows.div_ceil(task_rows), |task, _| {
            (task * task_rows..rows.min((task + 1) * task_rows))
                .for_each(|index| row(index % size[1], index / size[1]));
        });
    }

    /// Scales the box `from` of the first level of `source` onto the box `to` of this view's.
    pub fn blit(&self, isa: Isa, pool: &Pool, to: Corners, source: &View, from: Corners, linear: bool) {
        let axes = [0, 1, 2].map(|axis| Mapping::new(from.map(|at| at[axis]), to.map(|at| at[axis])));
        match Scaler::new(isa, source, self, axes, linear) {
            Some(scaler) => scaler.run(pool),
            None => self.blit_by_sampling(isa, pool, source, axes, linear),
        }
    }

    fn blit_by_sampling(&self, isa: Isa, pool: &Pool, source: &View, axes: [Mapping; 3], linear: bool) {
        let sampler = Sampler {
            linear_magnification: linear,
            linear_minification: linear,
            linear_mipmaps: false,
            unnormalized: true,
            address_modes: [AddressMode::ClampToEdge; 3],
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: 0.0,
            comparison: Comparison { less: false, equal: false, greater: false },
            border: [0; 4],
        };
        let (start, size) = (axes.map(|axis| axis.start() as i32), axes.map(|axis| axis.size()));
        let columns: Vec<_> = (start[0]..).take(size[0]).collect();
        let s: Vec<_> = (0..size[0]).map(|x| axes[0].source_of(x)).collect();
        Self::for_each_row(pool, size, |y, z| {
            let (t, r) = ([axes[1].source_of(y); RUN], [axes[2].source_of(z); RUN]);
            let (ys, zs) = ([start[1] + y as i32; RUN], [start[2] + z as i32; RUN]);
            let layer = if source.dimension == Dimension::Volume { &[] } else { &[r[0].floor(); RUN][..] };
            let Aligned(texels) = &mut Aligned([[0; RUN]; 4]);
            for (x, s) in columns.chunks(RUN).zip(s.chunks(RUN)) {
                let lookup = Lookup { coordinates: [s, &t, &r], layer, ..Lookup::default() };
                source.sample(
                    isa,
                    &sampler,
                    &lookup,
                    &mut texels.each_mut().map(|lanes| &mut lanes[..x.len()]),
                );
                self.write(isa, [x, &ys, &zs], texels.each_ref().map(|lanes| &lanes[..]), |_| true);
            }
        });
    }

    /// Sets every texel of the first level.
    pub fn clear(&self, isa: Isa, pool: &Pool, color: [u32; 4]) {
        let (level, format, components) =
            (&self.levels()[0], self.format(), color.map(|value| [value; LANES]));
        let size = level.extent.map(|side| side as usize);
        if format.shares_texels() {
            let columns: Vec<_> = (0..size[0] as i32).collect();
            return Self::for_each_row(pool, size, |y, z| {
                for x in columns.chunks(LANES) {
                    self.write(
                        isa,
                        [x, &[y as i32; LANES], &[z as i32; LANES]],
                        components.each_ref().map(|lanes| &lanes[..]),
                        |_| true,
                    );
                }
            });
        }
        let mut words = [[0; LANES]; 4];
        format.encode(components.each_ref(), &mut words, 1);
        let words = words.map(|lanes| lanes[0]);
        let (pattern, row_bytes) = (&bytemuck::bytes_of(&words)[..format.size], size[0] * format.size);
        if level.row_pitch == row_bytes {
            return fill(isa, pool, self.span().clamped(level.offset, level.slice_pitch * size[2]), pattern);
        }
        for row in 0..size[1] * size[2] {
            fill(isa, pool, self.span().clamped(level.offset + row * level.row_pitch, row_bytes), pattern);
        }
    }
}
