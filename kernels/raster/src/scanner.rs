//! Turns a run of a bin into lists of blocks and of quads, whichever fills the fragment stage's waves better.

use softtensor_tensor::fearless_simd::{Simd, dispatch};
use softtensor_tensor::{Isa, prefetch};

use crate::window::{covered_quads, quad_coverage, set_bits};
use crate::{BLOCK_SIDE, Block, MAX_SAMPLES, Quad, Rect, Run, TILE_SIDE, blocks};

/// A list is handed over when it is this long, while it is still in the first-level cache.
const MAX_BLOCKS: usize = 128;
const MAX_QUADS: usize = 512;
const TILE_QUADS: usize = (TILE_SIDE * TILE_SIDE / 4) as usize;

/// Handing a list over costs about as much as a wave, so one shorter than this takes in fragments that suit it less.
const MIN_BLOCKS: usize = 8;
const MIN_QUADS: usize = 64;
/// The shapes of a run with fewer entries all go as blocks. A pass of a few large triangles then needs no code for quads.
const MIN_MIXED_ENTRIES: usize = 4;

/// What the scanner must know of the fragment stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waves {
    /// 4, 8 or 16.
    pub quads: usize,
    /// A block is shaded faster as quads if it has fewer than this many for each of its waves.
    pub min_quads: usize,
}

impl Waves {
    /// Whether a block is best left as one, given its [`covered_quads`].
    #[inline(always)]
    fn suit(self, quads: u64) -> bool {
        let rows = [0, 16, 32, 48].map(|first| (quads >> first) as u16 != 0);
        let waves = match self.quads {
            4 => rows.map(usize::from).iter().sum(),
            8 => usize::from(rows[0] | rows[1]) + usize::from(rows[2] | rows[3]),
            _ => 1,
        };
        quads.count_ones() as usize >= waves * self.min_quads
    }
}

/// Covered samples. Those of any one pixel come in the order of their primitives.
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

impl Default for Packer {
    fn default() -> Self {
        Self { waves: Vec::new(), stamp: 0, covered: bytemuck::zeroed_box() }
    }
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

/// One thread's working memory for coverage.
#[derive(Default)]
pub struct Scanner {
    /// The blocks of one shape.
    covered: Vec<Block>,
    blocks: Vec<Block>,
    quads: Vec<Quad>,
    /// A bit for each block of the tile in which that list has fragments. None is in both, so either list may go first.
    in_blocks: u64,
    in_quads: u64,
    waves: Waves,
    packer: Packer,
}

#[inline(always)]
fn block_bit(pixel: u32) -> u64 {
    1 << (pixel / (BLOCK_SIDE * BLOCK_SIDE) % u64::BITS)
}

/// Asks for the shapes and the primitives that some entries name. They have mostly left the cache, or are in another
/// core's, and here their misses overlap.
#[inline(always)]
fn prefetch_records(run: &Run, entries: &[Quad]) {
    for entry in entries {
        match entry.coverage {
            0 => prefetch::for_reading(run.shapes.as_ptr().wrapping_add(entry.primitive as usize), 1),
            _ => prefetch::for_reading(run.primitives.as_ptr().wrapping_add(entry.primitive as usize), 1),
        }
    }
    for entry in entries.iter().filter(|entry| entry.coverage == 0) {
        let (_, primitive) = run.shapes[entry.primitive as usize];
        prefetch::for_reading(run.primitives.as_ptr().wrapping_add(primitive as usize), 1);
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
        waves: Waves,
        shade: &mut Shade<E>,
    ) -> Result<(), E> {
        self.blocks.clear();
        self.quads.clear();
        (self.in_blocks, self.in_quads) = (0, 0);
        self.waves =
            if run.entries.len() < MIN_MIXED_ENTRIES { Waves { min_quads: 0, ..waves } } else { waves };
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
            prefetch_records(run, entries);
            for alike in entries.chunk_by(|first, second| first.coverage != 0 && second.coverage != 0) {
                if alike[0].coverage != 0 {
                    self.add_quads(alike, shade)?;
                } else {
                    let (shape, primitive) = &run.shapes[alike[0].primitive as usize];
                    self.covered.clear();
                    blocks::cover::<S, SAMPLES>(simd, shape, *primitive, tile, &mut self.covered);
                    for index in 0..self.covered.len() {
                        self.add_block::<SAMPLES, E>(self.covered[index], shade)?;
                    }
                }
                if self.quads.len() >= MAX_QUADS {
                    self.flush_quads(shade)?;
                }
                if self.blocks.len() >= MAX_BLOCKS {
                    self.flush_blocks(shade)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_quads<E>(&mut self, quads: &[Quad], shade: &mut Shade<E>) -> Result<(), E> {
        let bits = quads.iter().fold(0, |bits, quad| bits | block_bit(quad.first_pixel.into()));
        if self.in_blocks & bits != 0 {
            self.flush_blocks(shade)?;
        }
        self.in_quads |= bits;
        self.quads.extend_from_slice(quads);
        Ok(())
    }

    /// Adds a block as it is, or as its quads.
    #[inline(always)]
    fn add_block<const SAMPLES: usize, E>(&mut self, block: Block, shade: &mut Shade<E>) -> Result<(), E> {
        let coverage = &block.coverage[..SAMPLES];
        let quads = covered_quads(coverage);
        let bit = block_bit(block.first_pixel);
        let stays_block = match self.waves.suit(quads) {
            true => self.in_quads & bit == 0 || self.quads.len() >= MIN_QUADS,
            false => self.in_blocks & bit != 0 && self.blocks.len() < MIN_BLOCKS,
        };
        if stays_block {
            if self.in_quads & bit != 0 {
                self.flush_quads(shade)?;
            }
            self.in_blocks |= bit;
            self.blocks.push(block);
            return Ok(());
        }
        if self.in_blocks & bit != 0 {
            self.flush_blocks(shade)?;
        }
        self.in_quads |= bit;
        for first in set_bits(quads) {
            let first_pixel = block.first_pixel as u16 + first as u16;
            self.quads.push(Quad {
                first_pixel,
                coverage: quad_coverage(coverage, first),
                primitive: block.primitive,
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn flush_blocks<E>(&mut self, shade: &mut Shade<E>) -> Result<(), E> {
        if !self.blocks.is_empty() {
            shade(Coverage::Blocks(&self.blocks))?;
            self.blocks.clear();
            self.in_blocks = 0;
        }
        Ok(())
    }

    #[inline(always)]
    fn flush_quads<E>(&mut self, shade: &mut Shade<E>) -> Result<(), E> {
        if !self.quads.is_empty() {
            shade(Coverage::Quads(self.packer.pack(&self.quads, self.waves.quads)))?;
            self.quads.clear();
            self.in_quads = 0;
        }
        Ok(())
    }
}
