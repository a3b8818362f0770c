//! The second half of a batch: a thread takes a tile through all its steps, and then stores and resolves it.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use softtensor_raster::{Coverage, Scanner};
use softtensor_shader::graphics::{FragmentBatch, FragmentStage, Fragments, PLANE_WORDS};
use softtensor_tensor::prefetch;

use crate::geometry::{Geometry, Work};
use crate::pass::Pass;
use crate::resolve::resolve;
use crate::surface::{Plane, Surface, used_and_written};
use crate::transfer::{Direction, Transfer};
use crate::{Clear, Draw, Fault, Load, Rect, Step};

/// The geometry that the bins hold at one time.
pub struct Batch<'a> {
    pub layer: u32,
    pub is_last: bool,
    pub shares: &'a [&'a Geometry],
    /// For each tile, a bit for each surface whose attachment holds what earlier batches drew.
    pub saved: &'a [AtomicU16],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u32; 16]);

/// One thread's working memory for tiles.
#[derive(Default)]
pub struct Painter {
    planes: Vec<CacheLine>,
    scanner: Scanner,
    /// For each share of the batch, the index of its next work on the tile and that work's order.
    next_work: Vec<(usize, Option<u64>)>,
}

impl Painter {
    pub fn paint(&mut self, pass: &Pass, batch: &Batch, index: usize) -> Result<(), Fault> {
        let lines = pass.formats.planes() * size_of::<Plane>() / size_of::<CacheLine>();
        if self.planes.len() < lines {
            self.planes = bytemuck::try_zeroed_vec(lines).map_err(|()| Fault::OutOfMemory)?;
        }
        let (planes, _) = bytemuck::cast_slice_mut(&mut self.planes[..lines]).as_chunks_mut::<PLANE_WORDS>();
        let whole = pass.grid.pixels(index);
        let pixels = whole.intersection(&pass.area);
        let saved = batch.saved[index].load(Relaxed);
        let mut tile = Tile { pass, batch, whole, pixels, planes, saved, loaded: 0, written: 0 };

        // Each share is in order, so merging them restores the order of the steps.
        let order = |share: &Geometry, work: usize| share.work(index, work).map(|work| work.order);
        self.next_work.clear();
        self.next_work.extend(batch.shares.iter().map(|share| (0, order(share, 0))));
        while let Some((next, share)) = self
            .next_work
            .iter_mut()
            .zip(batch.shares)
            .filter(|(next, _)| next.1.is_some())
            .min_by_key(|(next, _)| next.1)
        {
            let work = share.work(index, next.0).expect("it has an order");
            *next = (next.0 + 1, order(share, next.0 + 1));
            match &pass.steps[work.step] {
                Step::Draw(draw) => pass.with_fragment_stage(work.step, draw, |stage| {
                    tile.draw(draw, stage, &work, &mut self.scanner)
                })?,
                Step::Clear(clear) => tile.clear(clear),
            }
        }
        tile.finish();
        batch.saved[index].store(saved | tile.written, Relaxed);
        Ok(())
    }
}

/// The vertices are mostly in another core's cache or in none, and the shader would wait for each in turn.
fn prefetch_varyings(work: &Work, coverage: Coverage, words: usize) {
    let mut latest = u32::MAX;
    let mut fetch = |primitive: u32| {
        if std::mem::replace(&mut latest, primitive) != primitive {
            for vertex in work.run.primitives[primitive as usize].vertices {
                let first = work.varyings.as_ptr().wrapping_add(vertex as usize * words);
                prefetch::for_reading(first, 1);
                prefetch::for_reading(first.wrapping_add(words - 1), 1);
            }
        }
    };
    match coverage {
        _ if words == 0 => {}
        Coverage::Blocks(blocks) => blocks.iter().for_each(|block| fetch(block.primitive)),
        Coverage::Quads(quads) => quads.iter().for_each(|quad| fetch(quad.primitive)),
    }
}

struct Tile<'t, 'a> {
    pass: &'t Pass<'a>,
    batch: &'t Batch<'t>,
    whole: Rect,
    /// The part inside the render area.
    pixels: Rect,
    planes: &'t mut [Plane],
    /// A bit for each surface that an earlier batch stored, that is in the planes, and that a step may have changed.
    saved: u16,
    loaded: u16,
    written: u16,
}

impl<'t, 'a> Tile<'t, 'a> {
    /// Those of some surfaces that the pass has, each with its bit.
    fn surfaces(&self, bits: u16) -> impl Iterator<Item = (u16, &'t Surface<'a>)> + use<'t, 'a> {
        let all = self.pass.surfaces.iter().enumerate().take((u16::BITS - bits.leading_zeros()) as usize);
        all.filter_map(move |(index, surface)| Some((1 << index, surface.as_ref()?)))
            .filter(move |(bit, _)| bits & bit != 0)
    }

    fn load_op(&self, bit: u16, surface: &Surface) -> Load {
        if self.saved & bit == 0 { surface.attachment.load } else { Load::Keep }
    }

    /// Brings surfaces into the planes, unless they are there.
    fn load(&mut self, bits: u16) {
        for (bit, surface) in self.surfaces(bits & !self.loaded) {
            match self.load_op(bit, surface) {
                Load::Keep => self.transfer(Direction::Load, surface),
                Load::Clear(value) => self.fill(surface, None, surface.encode(value)),
                // What the last tile left would make the picture depend on the threads.
                Load::DontCare => self.fill(surface, None, [0; 4]),
            }
        }
        self.loaded |= bits;
    }

    fn fill(&mut self, surface: &Surface, pixels: Option<Rect>, words: [u32; 4]) {
        self.pass.isa.vectorize(
            #[inline(always)]
            || surface.fill(self.planes, pixels, words),
        );
    }

    fn transfer(&mut self, direction: Direction, surface: &Surface) {
        for sample in 0..surface.samples {
            let view = &surface.attachment.view;
            if let Some(transfer) = Transfer::new(surface, view, &self.pixels, self.batch.layer, sample) {
                transfer.run(self.pass.isa, direction, surface, self.planes);
            }
        }
    }

    fn draw(
        &mut self,
        draw: &Draw<'a>,
        stage: &FragmentStage,
        work: &Work,
        scanner: &mut Scanner,
    ) -> Result<(), Fault> {
        let (used, written) = used_and_written(&draw.fragment, draw.constants.stencil_write_mask);
        self.load(used);
        self.written |= written;
        let pass = self.pass;
        let mut passed = 0;
        let mut shade = |coverage: Coverage| {
            if draw.fragment_resources.cancelled() {
                return Err(Fault::Cancelled);
            }
            prefetch_varyings(work, coverage, draw.program.outputs().varying_words as usize);
            passed += stage.run(FragmentBatch {
                tile: self.planes.as_flattened_mut(),
                tile_origin: self.whole.start,
                view_index: self.batch.layer,
                primitives: work.run.primitives,
                varyings: work.varyings,
                fragments: match coverage {
                    Coverage::Blocks(blocks) => Fragments::Blocks(blocks),
                    Coverage::Quads(quads) => Fragments::Quads(quads),
                },
            })?;
            Ok(())
        };
        scanner.scan(pass.isa, &work.run, &self.whole, pass.formats.samples, stage.waves(), &mut shade)?;
        if let Some(counter) = draw.samples_passed {
            counter.fetch_add(passed, Relaxed);
        }
        Ok(())
    }

    fn clear(&mut self, clear: &Clear) {
        let pixels = clear.rect.intersection(&self.pixels);
        for (bit, surface) in self.surfaces(1 << clear.aspect.surface()) {
            let part = (pixels != self.pixels).then(|| pixels.relative_to(self.whole.start));
            if part.is_some() {
                self.load(bit);
            }
            self.fill(surface, part, surface.encode(clear.value));
            self.loaded |= bit;
            self.written |= bit;
        }
    }

    fn finish(&mut self) {
        for (bit, surface) in self.surfaces(u16::MAX) {
            let attachment = surface.attachment;
            let is_written = self.written & bit != 0;
            let is_cleared = matches!(self.load_op(bit, surface), Load::Clear(_));
            let stores =
                if self.batch.is_last { attachment.stores && (is_written || is_cleared) } else { is_written };
            if stores {
                self.load(bit);
                self.transfer(Direction::Store, surface);
            }
            if let Some(target) = attachment.resolve.as_ref().filter(|_| self.batch.is_last)
                && let Some(transfer) =
                    Transfer::new(surface, &target.view, &self.pixels, self.batch.layer, 0)
            {
                self.load(bit);
                resolve(self.pass.isa, surface, target.mode, self.planes);
                transfer.run(self.pass.isa, Direction::Store, surface, self.planes);
            }
        }
    }
}
