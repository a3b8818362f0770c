//! Turns a run of a bin into lists of blocks and of quads, whichever fills the fragment stage's waves better.

use softtensor_tensor::Isa;
use softtensor_tensor::fearless_simd::{Simd, dispatch};

use crate::window::{covered_quads, quad_coverage, set_bits};
use crate::{Block, MAX_SAMPLES, Quad, Rect, Run, TILE_SIDE, blocks};

/// A list is handed over when it is this long, while it is still in the first-level cache.
const MAX_BLOCKS: usize = 128;
const MAX_QUADS: usize = 512;
const TILE_QUADS: usize = (TILE_SIDE * TILE_SIDE / 4) as usize;

/// A shape goes as blocks if it covers this many of their 16 quads on average. Changing the form ends a list, so
/// the bar is lower after blocks than after quads.
const DENSE_AFTER_BLOCKS: usize = 6;
const DENSE_AFTER_QUADS: usize = 9;

/// Covered samples, in the order of their primitives.
#[derive(Clone, Copy, Debug)]
pub enum Coverage<'a> {
    Blocks(&'a [Block]),
    /// Whole waves, padded with empty quads so that none covers a sample twice.
    Quads(&'a [Quad]),
}

type Shade<'a, E> = dyn FnMut(Coverage) -> Result<(), E> + 'a;

/// Sorts quads into waves.
struct Packer {
    waves: Vec<Quad>,
    /// The number of the last wave, which is never used again, above 16 bits of zeros.
    stamp: u64,
    /// For each quad of the tile, the stamp of the last wave that it was in, and what that wave covers of it.
    covered: Box<[u64; TILE_QUADS]>,
}

impl Packer {
    fn pack(&mut self, mut quads: &[Quad], quads_per_wave: usize) -> &[Quad] {
        self.waves.clear();
        // Most waves are full, so quads are copied only when one has to be cut short.
        let mut packed = 0;
        while packed < quads.len() {
            self.stamp += 1 << 16;
            let (stamp, covered) = (self.stamp, &mut *self.covered);
            let fits = |quad: &&Quad| {
                let place = usize::from(quad.first_pixel >> 4 << 2 | quad.first_pixel >> 1 & 3) % TILE_QUADS;
                let before = covered[place].max(stamp);
                covered[place] = before | u64::from(quad.coverage);
                before as u16 & quad.coverage == 0
            };
            let taken = quads[packed..].iter().take(quads_per_wave).take_while(fits).count();
            packed += taken;
            if taken < quads_per_wave || packed == quads.len() {
                let padding = Quad { coverage: 0, ..quads[packed - 1] };
                self.waves.extend_from_slice(&quads[..packed]);
                self.waves.extend(std::iter::repeat_n(padding, quads_per_wave - taken));
                quads = &quads[packed..];
                packed = 0;
            }
        }
        &self.waves
    }
}

/// One thread's working memory for coverage. At most one of its two lists holds anything between primitives.
pub struct Scanner {
    blocks: Vec<Block>,
    quads: Vec<Quad>,
    quads_per_wave: usize,
    packer: Packer,
}

impl Default for Scanner {
    fn default() -> Self {
        let packer = Packer { waves: Vec::new(), stamp: 0, covered: bytemuck::zeroed_box() };
        Self { blocks: Vec::new(), quads: Vec::new(), quads_per_wave: 1, packer }
    }
}

/// Loads a word from each end of every shape that some entries name. Shapes have mostly left the cache, and here
/// their misses overlap.
#[inline(always)]
fn touch_shapes(run: &Run, entries: &[Quad]) {
    let shapes =
        entries.iter().filter(|entry| entry.coverage == 0).map(|entry| &run.shapes[entry.primitive as usize]);
    std::hint::black_box(shapes.fold(0, |all, (shape, primitive)| {
        all ^ shape.edges[0].per_x ^ shape.edges[3].per_x ^ *primitive as i32
    }));
}

impl Scanner {
    /// Hands what a run covers of its tile to `shade`, one list after the other.
    pub fn scan<E>(
        &mut self,
        isa: Isa,
        run: &Run,
        tile: &Rect,
        samples: u32,
        quads_per_wave: usize,
        shade: &mut Shade<E>,
    ) -> Result<(), E> {
        self.blocks.clear();
        self.quads.clear();
        self.quads_per_wave = quads_per_wave;
        if samples == 1 {
            dispatch!(isa.level(), simd => self.scan_samples::<_, 1, E>(simd, run, tile, shade))?;
        } else {
            dispatch!(isa.level(), simd => self.scan_samples::<_, MAX_SAMPLES, E>(simd, run, tile, shade))?;
        }
        self.flush_blocks(shade)?;
        self.flush_quads(shade)
    }

    #[inline(always)]
    fn scan_samples<S: Simd, const SAMPLES: usize, E>(
        &mut self,
        simd: S,
        run: &Run,
        tile: &Rect,
        shade: &mut Shade<E>,
    ) -> Result<(), E> {
        for entries in run.entries.chunks(MAX_QUADS) {
            touch_shapes(run, entries);
            for alike in entries.chunk_by(|first, second| first.coverage != 0 && second.coverage != 0) {
                if alike[0].coverage != 0 {
                    self.flush_blocks(shade)?;
                    self.quads.extend_from_slice(alike);
                } else {
                    let (shape, primitive) = &run.shapes[alike[0].primitive as usize];
                    let earlier = self.blocks.len();
                    blocks::cover::<S, SAMPLES>(simd, shape, *primitive, tile, &mut self.blocks);
                    self.choose_form::<SAMPLES, E>(earlier, shade)?;
                }
                if self.quads.len() >= MAX_QUADS {
                    self.flush_quads(shade)?;
                }
            }
        }
        Ok(())
    }

    /// Leaves the blocks after the `earlier` ones where they are, or turns them into quads.
    #[inline(always)]
    fn choose_form<const SAMPLES: usize, E>(
        &mut self,
        earlier: usize,
        shade: &mut Shade<E>,
    ) -> Result<(), E> {
        let (earlier, added) = self.blocks.split_at(earlier);
        if added.is_empty() {
            return Ok(());
        }
        let mut quads = 0;
        for block in added {
            quads += covered_quads(&block.coverage[..SAMPLES]).count_ones() as usize;
        }
        let dense = if self.quads.is_empty() { DENSE_AFTER_BLOCKS } else { DENSE_AFTER_QUADS };
        if quads >= dense * added.len() {
            self.flush_quads(shade)?;
            return if self.blocks.len() < MAX_BLOCKS { Ok(()) } else { self.flush_blocks(shade) };
        }
        if !earlier.is_empty() {
            shade(Coverage::Blocks(earlier))?;
        }
        for &Block { first_pixel, primitive, coverage } in added {
            for first in set_bits(covered_quads(&coverage[..SAMPLES])) {
                let first_pixel = first_pixel as u16 + first as u16;
                self.quads.push(Quad {
                    first_pixel,
                    coverage: quad_coverage(&coverage[..SAMPLES], first),
                    primitive,
                });
            }
        }
        self.blocks.clear();
        Ok(())
    }

    #[inline(always)]
    fn flush_blocks<E>(&mut self, shade: &mut Shade<E>) -> Result<(), E> {
        if !self.blocks.is_empty() {
            shade(Coverage::Blocks(&self.blocks))?;
            self.blocks.clear();
        }
        Ok(())
    }

    #[inline(always)]
    fn flush_quads<E>(&mut self, shade: &mut Shade<E>) -> Result<(), E> {
        if !self.quads.is_empty() {
            shade(Coverage::Quads(self.packer.pack(&self.quads, self.quads_per_wave)))?;
            self.quads.clear();
        }
        Ok(())
    }
}
