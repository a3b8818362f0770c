//! Hands out the geometry of one layer as tasks, in the order of the steps.

use std::ptr;

use crate::chunks::{Chunk, Cursor, MIN_PRIMITIVES, Stream};
use crate::pass::Pass;
use crate::surface::Plane;
use crate::{Clear, Draw, Step};

/// Geometry that stays in cache is faster, but each batch moves the tiles in and out. So a batch holds about as many
/// bytes as that moves, within these limits, and a little more for each thread.
const MIN_BATCH_BYTES: usize = 8 << 20;
const MAX_BATCH_BYTES: usize = 64 << 20;
const BATCH_BYTES_PER_THREAD: usize = 512 << 10;
/// Tasks are kept so small that each leaves no more entries than this, even if all its primitives touch all tiles.
const MAX_TASK_ENTRIES: usize = 1 << 21;

pub struct Task<'a> {
    /// It grows from task to task.
    pub order: u64,
    /// The index of its step, or of the first of them.
    pub step: usize,
    pub kind: TaskKind<'a>,
}

pub enum TaskKind<'a> {
    Chunk(&'a Draw<'a>, Chunk),
    /// Small draws, whole, that share their stages and so can share waves.
    Series(&'a [Step<'a>]),
    Clear(&'a Clear),
}

#[derive(Default)]
pub struct Feed {
    step: usize,
    cursor: Cursor,
    tasks: u64,
    batch_bytes: usize,
    /// A batch takes no further task once its geometry fills this many bytes.
    budget: usize,
}

/// Whether two draws differ only in what the shader stages are not made from, such as their vertices and scissors.
fn share_stages(first: &Draw, second: &Draw) -> bool {
    ptr::eq(first.program, second.program)
        && ptr::addr_eq(first.vertex_resources, second.vertex_resources)
        && ptr::addr_eq(first.fragment_resources, second.fragment_resources)
        && ptr::eq(first.attributes, second.attributes)
        && first.samples_passed.map(ptr::from_ref) == second.samples_passed.map(ptr::from_ref)
        && first.fragment == second.fragment
        && bytemuck::bytes_of(&first.constants) == bytemuck::bytes_of(&second.constants)
}

/// How many of the steps, which begin with `first`, make a series of at most `room` primitives.
fn series_length(first: &Draw, steps: &[Step], mut room: u64) -> usize {
    let fits = |step: &&Step| {
        let Step::Draw(draw) = step else { return false };
        let primitives =
            u64::from(draw.count.div_ceil(draw.topology.pattern().stride)) * u64::from(draw.instances);
        let fits = (1..=room).contains(&primitives) && (ptr::eq(first, draw) || share_stages(first, draw));
        room = room.saturating_sub(primitives);
        fits
    };
    steps.iter().take_while(fits).count()
}

impl Feed {
    pub fn new(pass: &Pass, threads: usize) -> Self {
        let target_bytes = pass.grid.tile_count() * pass.formats.planes() * size_of::<Plane>();
        let budget =
            (2 * target_bytes).clamp(MIN_BATCH_BYTES, MAX_BATCH_BYTES) + threads * BATCH_BYTES_PER_THREAD;
        Self { budget, ..Self::default() }
    }

    /// Tells whether all the steps have been handed out, and lets the next batch begin.
    pub fn end_batch(&mut self, pass: &Pass) -> bool {
        self.batch_bytes = 0;
        self.step == pass.steps.len()
    }

    /// `added_bytes` is what the caller's last task has left in its bins.
    pub fn next<'a>(&mut self, pass: &Pass<'a>, layer: u32, added_bytes: usize) -> Option<Task<'a>> {
        self.batch_bytes += added_bytes;
        while self.batch_bytes < self.budget && self.step < pass.steps.len() {
            let step = self.step;
            if let Some(kind) = self.advance(pass, layer) {
                self.tasks += 1;
                return Some(Task { order: self.tasks, step, kind });
            }
        }
        None
    }

    fn advance<'a>(&mut self, pass: &Pass<'a>, layer: u32) -> Option<TaskKind<'a>> {
        let steps = &pass.steps[self.step..];
        let (finished, kind) = match &steps[0] {
            Step::Draw(draw) if pass.is_multiview || layer == 0 => {
                let limit = (MAX_TASK_ENTRIES / pass.grid.tile_count().max(1)) as u32;
                match series_length(draw, steps, MIN_PRIMITIVES.min(limit.into())) {
                    0 => match self.cursor.next(&Stream::of(draw), draw.topology.pattern(), limit) {
                        Some(chunk) => return Some(TaskKind::Chunk(draw, chunk)),
                        None => (1, None),
                    },
                    length => (length, Some(TaskKind::Series(&steps[..length]))),
                }
            }
            Step::Clear(clear) if pass.is_multiview || clear.layers.contains(&layer) => {
                (1, Some(TaskKind::Clear(clear)))
            }
            _ => (1, None),
        };
        self.step += finished;
        self.cursor = Cursor::default();
        kind
    }
}
