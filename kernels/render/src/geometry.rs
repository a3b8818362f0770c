//! The first half of a batch: threads take chunks of the steps in order, and each fills bins of its own.

use antidote::Mutex;
use softtensor_raster::{Binner, LANES, Run, Setup, Vertices};
use softtensor_shader::graphics::{VertexBatch, VertexStage};

use crate::assembly::Assembler;
use crate::chunks::{Chunk, Cursor, Stream};
use crate::pass::Pass;
use crate::{Draw, Fault, Step};

/// A batch takes no further chunk once its geometry fills this many bytes.
const BATCH_BYTES: usize = 64 << 20;
/// Chunks are kept so small that each leaves no more entries than this, even if all its primitives touch all tiles.
const MAX_CHUNK_ENTRIES: usize = 1 << 21;

fn stream<'a>(draw: &Draw<'a>) -> Stream<'a> {
    Stream { indices: draw.indices, first: draw.first, count: draw.count, instances: draw.instances }
}

/// Hands out the work on one layer.
#[derive(Default)]
pub struct Feed {
    step: usize,
    cursor: Cursor,
    /// The tasks so far.
    tasks: u64,
    batch_bytes: usize,
}

/// A chunk of a draw, or a clear.
struct Task {
    order: u64,
    step: usize,
    chunk: Chunk,
}

impl Feed {
    /// Tells whether all the steps have been handed out, and lets the next batch begin.
    pub fn end_batch(&mut self, pass: &Pass) -> bool {
        self.batch_bytes = 0;
        self.step == pass.steps.len()
    }

    /// `added_bytes` is what the caller's last task has left in its bins.
    fn next(&mut self, pass: &Pass, layer: u32, added_bytes: usize) -> Option<Task> {
        self.batch_bytes += added_bytes;
        while self.batch_bytes < BATCH_BYTES {
            let step = self.step;
            let chunk = match pass.steps.get(step)? {
                Step::Draw(draw) if pass.is_multiview || layer == 0 => {
                    let limit = MAX_CHUNK_ENTRIES / pass.grid.tile_count().max(1);
                    self.cursor.next(&stream(draw), draw.topology.pattern(), limit as u32)
                }
                Step::Clear(clear) if pass.is_multiview || clear.layers.contains(&layer) => {
                    Some(Chunk::default())
                }
                _ => None,
            };
            if chunk.as_ref().is_none_or(|chunk| chunk.positions.is_empty()) {
                self.step += 1;
                self.cursor = Cursor::default();
            }
            if let Some(chunk) = chunk {
                self.tasks += 1;
                return Some(Task { order: self.tasks, step, chunk });
            }
        }
        None
    }
}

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
    /// It never shrinks, which saves clearing it. The part in use ends with that of the last binned task.
    varyings: Vec<u32>,
    assembler: Assembler,
    planes: Vec<f32>,
}

fn grow<T: Clone + Default>(list: &mut Vec<T>, length: usize) -> Result<(), Fault> {
    if list.len() < length {
        list.try_reserve(length - list.len()).map_err(|_| Fault::OutOfMemory)?;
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

    fn varyings_in_use(&self) -> usize {
        self.binned.last().map_or(0, |binned| binned.varyings.end)
    }

    fn size(&self) -> usize {
        self.binner.bins.size() + size_of_val(&self.binned[..]) + self.varyings_in_use() * size_of::<u32>()
    }

    /// Takes tasks until the batch is full or the steps end.
    pub fn fill(&mut self, pass: &Pass, layer: u32, feed: &Mutex<Feed>) -> Result<(), Fault> {
        let mut stage: Option<(usize, VertexStage)> = None;
        let mut added_bytes = 0;
        loop {
            let Some(Task { order, step, chunk }) = feed.lock().next(pass, layer, added_bytes) else {
                return Ok(());
            };
            pass.outcome()?;
            if !self.is_current {
                self.binner.bins.reset(pass.grid).map_err(|_| Fault::OutOfMemory)?;
                self.binned.clear();
                self.is_current = true;
            }
            let size_before = self.size();
            let varying_words = match &pass.steps[step] {
                Step::Draw(draw) => {
                    stage.take_if(|(earlier, _)| *earlier != step);
                    let (_, stage) = stage.get_or_insert_with(|| {
                        (step, draw.program.vertex_stage(draw.vertex_resources, draw.attributes))
                    });
                    self.add_chunk(pass, layer, draw, stage, &chunk)?
                }
                Step::Clear(clear) => {
                    let pixels = clear.rect.intersection(&pass.area);
                    self.binner.bins.add_marker(&pixels).map_err(|_| Fault::OutOfMemory)?;
                    Some(0)
                }
            };
            if let Some(words) = varying_words {
                let start = self.varyings_in_use();
                self.binned.try_reserve(1).map_err(|_| Fault::OutOfMemory)?;
                self.binned.push(Binned { order, step, varyings: start..start + words });
            }
            added_bytes = self.size() - size_before;
        }
    }

    /// Shades and bins a chunk. Returns the words of its varyings, unless none of it can be seen.
    fn add_chunk(
        &mut self,
        pass: &Pass,
        view_index: u32,
        draw: &Draw,
        stage: &VertexStage,
        chunk: &Chunk,
    ) -> Result<Option<usize>, Fault> {
        if draw.vertex_resources.cancelled() {
            return Err(Fault::Cancelled);
        }
        self.assembler.assemble(&stream(draw), draw.topology, chunk, draw.first_instance);
        let count = self.assembler.vertex_indices.len();
        if count == 0 {
            return Ok(None);
        }
        let outputs = draw.program.outputs();
        let plane_length = count.next_multiple_of(LANES);
        let plane_words = plane_length * outputs.planes();
        let first_varying = self.varyings_in_use();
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
        };
        let setup = Setup::new(&draw.raster, &pass.area, pass.formats.samples, pass.depth_format);
        let primitives = self.assembler.primitives(draw.topology);
        let is_seen =
            self.binner.add(pass.isa, &setup, &vertices, primitives).map_err(|_| Fault::OutOfMemory)?;
        Ok(is_seen.then_some(varying_words))
    }
}
