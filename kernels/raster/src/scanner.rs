//! Turns a run of a bin into lists of blocks and of quads, whichever fills the fragment stage's waves better.

use softtensor_tensor::Isa;
use softtensor_tensor::fearless_simd::{Simd, dispatch};

use crate::triangles::set_bits;
use crate::{BLOCK_SIDE, Block, MAX_SAMPLES, Quad, Rect, Run, TILE_SIDE, blocks};

/// A list is handed over when it is this long, while it is still in the first-level cache.
const MAX_BLOCKS: usize = 128;
const MAX_QUADS: usize = 512;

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

/// Quads on their way into waves.
struct Waves {
    quads: Vec<Quad>,
    quads_per_wave: usize,
    /// The length of `quads` at which the open wave is full.
    wave_end: usize,
    /// The number of the open wave, which is never used again, above 16 bits of zeros.
    stamp: u64,
    /// For each quad of the tile, the stamp of the last wave that it was in, and what that wave covers of it.
    covered: Vec<u64>,
}

impl Waves {
    /// Pads the open wave, and opens the next.
    #[inline(always)]
    fn close(&mut self) {
        if let Some(&last) = self.quads.last() {
            self.quads.resize(self.wave_end, Quad { coverage: 0, ..last });
        }
        self.wave_end = self.quads.len() + self.quads_per_wave;
        self.stamp += 1 << 16;
    }

    #[inline(always)]
    fn push(&mut self, quad: Quad) {
        let place = usize::from(quad.first_pixel >> 4 << 2 | quad.first_pixel >> 1 & 3);
        let samples = u64::from(quad.coverage);
        let mut before = self.covered[place].max(self.stamp);
        if self.quads.len() == self.wave_end || before & samples != 0 {
            self.close();
            before = self.stamp;
        }
        self.covered[place] = before | samples;
        self.quads.push(quad);
    }

    #[inline(always)]
    fn push_block(&mut self, block: &Block) {
        for first in set_bits(quads_of(block)) {
            let quad =
                |pixels: &u64| (pixels >> first & 3) | (pixels >> (first + BLOCK_SIDE as usize) & 3) << 2;
            let coverage = block.coverage.iter().rev().fold(0, |all, pixels| all << 4 | quad(pixels)) as u16;
            let first_pixel = block.first_pixel as u16 + first as u16;
            self.push(Quad { first_pixel, coverage, primitive: block.primitive });
        }
    }

    #[inline(always)]
    fn flush<E>(&mut self, shade: &mut Shade<E>) -> Result<(), E> {
        if !self.quads.is_empty() {
            self.close();
            shade(Coverage::Quads(&self.quads))?;
            self.quads.clear();
            self.wave_end = self.quads_per_wave;
        }
        Ok(())
    }
}

/// The bit of the upper left pixel of each quad that has any coverage.
#[inline(always)]
fn quads_of(block: &Block) -> u64 {
    let pixels = block.coverage.iter().fold(0, |all, sample| all | sample);
    let pairs = pixels | pixels >> BLOCK_SIDE;
    (pairs | pairs >> 1) & 0x0055_0055_0055_0055
}

type Shade<'a, E> = dyn FnMut(Coverage) -> Result<(), E> + 'a;

/// One thread's working memory for coverage. At most one of its two lists holds anything between primitives.
pub struct Scanner {
    blocks: Vec<Block>,
    waves: Waves,
}

impl Default for Scanner {
    fn default() -> Self {
        let covered = vec![0; (TILE_SIDE * TILE_SIDE / 4) as usize];
        let waves = Waves { quads: Vec::new(), quads_per_wave: 0, wave_end: 0, stamp: 0, covered };
        Self { blocks: Vec::new(), waves }
    }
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
        self.waves.quads.clear();
        self.waves.quads_per_wave = quads_per_wave;
        self.waves.close();
        if samples == 1 {
            dispatch!(isa.level(), simd => self.scan_samples::<_, 1, E>(simd, run, tile, shade))
        } else {
            dispatch!(isa.level(), simd => self.scan_samples::<_, MAX_SAMPLES, E>(simd, run, tile, shade))
        }
    }

    #[inline(always)]
    fn scan_samples<S: Simd, const SAMPLES: usize, E>(
        &mut self,
        simd: S,
        run: &Run,
        tile: &Rect,
        shade: &mut Shade<E>,
    ) -> Result<(), E> {
        for &entry in run.entries {
            if entry.coverage != 0 {
                self.flush_blocks(shade)?;
                self.waves.push(entry);
            } else {
                let (shape, primitive) = &run.shapes[entry.primitive as usize];
                let earlier = self.blocks.len();
                blocks::cover::<S, SAMPLES>(simd, shape, *primitive, tile, &mut self.blocks);
                self.choose_form(earlier, shade)?;
            }
            // Waiting for the end of a wave avoids padding.
            if self.waves.quads.len() >= MAX_QUADS.max(self.waves.wave_end).min(2 * MAX_QUADS) {
                self.waves.flush(shade)?;
            }
        }
        self.flush_blocks(shade)?;
        self.waves.flush(shade)
    }

    /// Leaves the blocks after the `earlier` ones where they are, or turns them into quads.
    #[inline(always)]
    fn choose_form<E>(&mut self, earlier: usize, shade: &mut Shade<E>) -> Result<(), E> {
        let (earlier, added) = self.blocks.split_at(earlier);
        if added.is_empty() {
            return Ok(());
        }
        let quads: usize = added.iter().map(|block| quads_of(block).count_ones() as usize).sum();
        let dense = if self.waves.quads.is_empty() { DENSE_AFTER_BLOCKS } else { DENSE_AFTER_QUADS };
        if quads >= dense * added.len() {
            self.waves.flush(shade)?;
            return if self.blocks.len() < MAX_BLOCKS { Ok(()) } else { self.flush_blocks(shade) };
        }
        if !earlier.is_empty() {
            shade(Coverage::Blocks(earlier))?;
        }
        for block in added {
            self.waves.push_block(block);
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
}
