//! The first half of a batch: threads take tasks in order, and each fills bins of its own.

use antidote::Mutex;
use softtensor_raster::{Binner, LANES, Run, Setup, Varyings, Vertices};
use softtensor_shader::graphics::{VertexBatch, VertexStage};

use crate::assembly::Assembler;
use crate::chunks::{Chunk, Stream};
use crate::feed::{Feed, Task, TaskKind};
use crate::pass::{Pass, out_of_memory};
use crate::{Draw, Fault, Step};

/// A task that has left something in the bins.
struct Binned {
    order: u64,
    step: usize,
    varyings: std::ops::Range<usize>,
}

/// What a task has left for one tile.
pub struct Work<'a> {
    pub order: u64,
    pub step: usize,
    pub run: Run<'a>,
    pub varyings: &'a [u32],
}

/// One thread's share of a batch, and its working memory.
#[derive(Default)]
pub struct Geometry {
    /// Whether the thread has taken part in this batch. If not, all else is left over from an earlier one.
    pub is_current: bool,
    binner: Binner,
    /// By the bins' chunk numbers.
    binned: Vec<Binned>,
    /// It never shrinks, which saves clearing it.
    varyings: Vec<u32>,
    varyings_in_use: usize,
    /// Those of the open task that have been shaded.
    vertices: u32,
    assembler: Assembler,
    planes: Vec<f32>,
}

fn grow<T: Clone + Default>(list: &mut Vec<T>, length: usize) -> Result<(), Fault> {
    if list.len() < length {
        list.try_reserve(length - list.len()).map_err(out_of_memory)?;
        list.resize(length, T::default());
    }
    Ok(())
}

impl Geometry {
    /// The tile's work of that index, in the order of the steps.
    pub fn work(&self, tile: usize, index: usize) -> Option<Work<'_>> {
        let run = self.binner.bins.run(tile, index)?;
        let Binned { order, step, ref varyings } = self.binned[run.chunk];
        Some(Work { order, step, run, varyings: &self.varyings[varyings.clone()] })
    }

    fn size(&self) -> usize {
        self.binner.bins.size() + size_of_val(&self.binned[..]) + self.varyings_in_use * size_of::<u32>()
    }

    /// Takes tasks until the batch is full or the steps end.
    pub fn fill<'a>(&mut self, pass: &Pass<'a>, layer: u32, feed: &Mutex<Feed>) -> Result<(), Fault> {
        let mut stage = None;
        let mut added_bytes = 0;
        loop {
            let Some(task) = feed.lock().next(pass, layer, added_bytes) else { return Ok(()) };
            pass.outcome()?;
            if !self.is_current {
                self.binner.bins.reset(pass.grid).map_err(out_of_memory)?;
                self.binned.clear();
                self.varyings_in_use = 0;
                self.is_current = true;
            }
            let size_before = self.size();
            self.run_task(pass, layer, task, &mut stage)?;
            added_bytes = self.size() - size_before;
        }
    }

    /// `stage` is the vertex stage that the thread used last, with its step.
    fn run_task<'a>(
        &mut self,
        pass: &Pass<'a>,
        layer: u32,
        Task { order, step, kind }: Task<'a>,
        stage: &mut Option<(usize, VertexStage<'a>)>,
    ) -> Result<(), Fault> {
        let first_varying = self.varyings_in_use;
        self.vertices = 0;
        self.binner.bins.open_chunk().map_err(out_of_memory)?;
        stage.take_if(|(earlier, _)| *earlier != step);
        let mut add = |this: &mut Self, draw: &Draw<'a>, chunk| {
            let (_, stage) = stage.get_or_insert_with(|| {
                (step, draw.program.vertex_stage(draw.vertex_resources, draw.attributes))
            });
            this.add_chunk(pass, layer, draw, stage, &chunk)
        };
        match kind {
            TaskKind::Chunk(draw, chunk) => add(self, draw, chunk)?,
            TaskKind::Series(steps) => {
                steps
                    .iter()
                    .filter_map(Step::as_draw)
                    .try_for_each(|draw| add(self, draw, Chunk::whole(draw)))?;
            }
            TaskKind::Clear(clear) => {
                self.binner.bins.mark(&clear.rect.intersection(&pass.area)).map_err(out_of_memory)?
            }
        }
        match self.binner.bins.close_chunk() {
            0 => self.varyings_in_use = first_varying,
            runs => {
                pass.expect_runs(step, runs);
                self.binned.try_reserve(1).map_err(out_of_memory)?;
                self.binned.push(Binned { order, step, varyings: first_varying..self.varyings_in_use });
            }
        }
        Ok(())
    }

    /// Shades a chunk, and adds it to the open task.
    fn add_chunk(
        &mut self,
        pass: &Pass,
        view_index: u32,
        draw: &Draw,
        stage: &VertexStage,
        chunk: &Chunk,
    ) -> Result<(), Fault> {
        if draw.vertex_resources.cancelled() {
            return Err(Fault::Cancelled);
        }
        self.assembler.assemble(pass.isa, &Stream::of(draw), draw.topology, chunk, draw.first_instance);
        let count = self.assembler.vertex_indices.len();
        if count == 0 {
            return Ok(());
        }
        let outputs = draw.program.outputs();
        let plane_length = count.next_multiple_of(LANES);
        let plane_words = plane_length * outputs.planes();
        let first_varying = self.varyings_in_use;
        let varying_words = count * outputs.varying_words as usize;
        grow(&mut self.planes, plane_words)?;
        grow(&mut self.varyings, first_varying + varying_words)?;
        let planes = &mut self.planes[..plane_words];
        stage.run(VertexBatch {
            vertex_indices: &self.assembler.vertex_indices,
            instance_indices: &self.assembler.instance_indices,
            base_vertex: draw.indices.map_or(draw.first as i32, |indices| indices.vertex_offset),
            base_instance: draw.first_instance,
            draw_index: draw.draw_index,
            view_index,
            planes,
            varyings: &mut self.varyings[first_varying..][..varying_words],
        })?;

        let vertices = Vertices {
            planes,
            plane_length,
            has_point_size: outputs.has_point_size,
            clip_distances: outputs.clip_distances as usize,
            cull_distances: outputs.cull_distances as usize,
            varyings: Varyings {
                words: &self.varyings[first_varying..][..varying_words],
                per_vertex: outputs.varying_words as usize,
                flat: draw.program.flat_words(),
            },
        };
        let setup = Setup::new(&draw.raster, &pass.area, pass.formats.samples, pass.depth_format);
        let primitives = self.assembler.primitives(draw.topology);
        self.binner.add(pass.isa, &setup, &vertices, primitives, self.vertices).map_err(out_of_memory)?;
        self.vertices += count as u32;
        self.varyings_in_use += varying_words;
        Ok(())
    }
}
