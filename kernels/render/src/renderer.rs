//! Takes a pass through its layers and batches.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicUsize};

use antidote::Mutex;
use crossbeam::utils::CachePadded;
use softtensor_tensor::{Isa, Pool};

use crate::feed::Feed;
use crate::geometry::Geometry;
use crate::pass::Pass;
use crate::tile::{Batch, Painter};
use crate::{Fault, Step, Target};

/// What one pass works in: a share and a painter for each worker, and [`Batch::saved`].
#[derive(Default)]
struct Memory {
    shares: Vec<CachePadded<Mutex<Geometry>>>,
    painters: Vec<CachePadded<Mutex<Painter>>>,
    saved: Vec<AtomicU16>,
}

/// Keeps its working memory from pass to pass. Any number of threads may render with it at once.
#[derive(Default)]
pub struct Renderer {
    spare: Mutex<Vec<Memory>>,
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").finish_non_exhaustive()
    }
}

impl Renderer {
    /// Loads or clears, runs the steps in order, stores and resolves. Shaders that read an attachment through a
    /// descriptor do not see what the same call has drawn.
    pub fn render(&self, isa: Isa, pool: &Pool, target: &Target, steps: &[Step]) -> Result<(), Fault> {
        let pass = Pass::new(isa, target, steps)?;
        let mut memory = self.spare.lock().pop().unwrap_or_default();
        memory.shares.resize_with(pool.threads(), Default::default);
        memory.painters.resize_with(pool.threads(), Default::default);
        if pass.is_multiview {
            let mut views = (0..u32::BITS).filter(|view| target.view_mask >> view & 1 != 0);
            views.try_for_each(|view| memory.render_layer(pool, &pass, view))?;
        } else {
            (0..target.layers).try_for_each(|layer| memory.render_layer(pool, &pass, layer))?;
        }
        self.spare.lock().push(memory);
        Ok(())
    }
}

/// Each worker starts on a band of its own, and then helps with the others. So it mostly meets the pixels that it has
/// drawn in earlier passes, and neighbouring tiles, which share primitives and texels.
fn for_each_tile(pool: &Pool, tiles: usize, paint: impl Fn(usize, usize) + Sync) {
    let bands = pool.threads().min(tiles);
    let start = |band: usize| band * tiles / bands;
    let next_tiles = Vec::from_iter((0..bands).map(|band| CachePadded::new(AtomicUsize::new(start(band)))));
    pool.for_each(bands, |_, worker| {
        for band in (worker..worker + bands).map(|band| band % bands) {
            let taken = std::iter::repeat_with(|| next_tiles[band].fetch_add(1, Relaxed));
            taken.take_while(|&tile| tile < start(band + 1)).for_each(|tile| paint(tile, worker));
        }
    });
}

impl Memory {
    fn render_layer(&mut self, pool: &Pool, pass: &Pass, layer: u32) -> Result<(), Fault> {
        let mut feed = Mutex::new(Feed::new(pass, pool.threads()));
        self.saved.clear();
        self.saved.resize_with(pass.grid.tile_count(), AtomicU16::default);
        loop {
            self.shares.iter_mut().for_each(|share| share.get_mut().is_current = false);
            pool.for_each(pool.threads(), |_, worker| {
                pass.attempt(|| self.shares[worker].lock().fill(pass, layer, &feed));
            });
            pass.outcome()?;

            let is_last = feed.get_mut().end_batch(pass);
            let shares = self.shares.iter_mut().map(|share| &*share.get_mut());
            let shares: Vec<_> = shares.filter(|share| share.is_current).collect();
            let batch = Batch { layer, is_last, shares: &shares, saved: &self.saved };
            for_each_tile(pool, pass.grid.tile_count(), |tile, worker| {
                pass.attempt(|| self.painters[worker].lock().paint(pass, &batch, tile));
            });
            pass.outcome()?;
            if is_last {
                return Ok(());
            }
        }
    }
}
