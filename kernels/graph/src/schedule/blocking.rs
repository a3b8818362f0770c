//! Joining kernels that work row by row, so that they take each block of rows in turn.
//!
//! Attention is the model: the scores that one product gives, and the weights that softmax makes of them for the
//! next, exist only for one block in each thread's cache. Each kernel computes exactly what it would alone.

use std::collections::HashMap;

use softtensor_operators::{
    Blocked, Blocks, Conv, ConvOperands, Instruction, Kernel, OVERREAD, OffsetTables, Place, Producer, Tiled,
};

use super::Step;
use super::steps::{Joint, join, users};
use crate::ir::{Buffer, BufferId, View};

/// A smaller intermediate stays in the caches anyway.
const MIN_INTERMEDIATE_BYTES: usize = 1 << 20;
/// What the intermediates of one block should take.
const SCRATCH_BYTES: usize = 256 << 10;
/// Blocks are multiples of this, as it is of every register tile. Fewer rows would wait for their weights.
const HEIGHT_STEP: usize = 24;
/// Each block reads all the weights of its batch. They may take this many bytes,
const CACHED_WEIGHT_BYTES: usize = 512 << 10;
/// or as many as this many rows of intermediates.
const ROWS_PER_WEIGHTS: usize = 192;
/// Enough blocks for threads to end at about the same time.
const BLOCKS_PER_THREAD: usize = 4;
/// Keeps the search short.
const MAX_STAGES: usize = 12;
const CACHE_LINE: usize = 64;

/// A kernel in which each row of results depends only on the same row of its operands, and on weights.
#[derive(Clone)]
pub(super) struct Stage {
    /// A product with no window.
    pub product: Option<ConvOperands>,
    pub instructions: Vec<Instruction>,
    pub elements: usize,
    /// The length of a row, if a product or a reduction sets it.
    pub columns: Option<usize>,
}

impl Stage {
    /// Whether a kernel that touches these buffers could gain from blocks.
    pub fn is_worth_keeping(touched: &[BufferId], buffers: &[Buffer]) -> bool {
        let is_large = |&buffer: &BufferId| match buffers[buffer] {
            Buffer::Computed { size, is_constant } => !is_constant && size >= MIN_INTERMEDIATE_BYTES,
            _ => false,
        };
        touched.iter().any(is_large)
    }

    /// What it reads row by row.
    fn read(&self) -> impl Iterator<Item = &View> {
        let operands =
            self.product.iter().flat_map(|product| [&product.input].into_iter().chain(&product.row_bias));
        operands.chain(self.instructions.iter().filter_map(|instruction| match instruction {
            Instruction::Load(view) => Some(view),
            _ => None,
        }))
    }

    fn written(&self) -> impl Iterator<Item = BufferId> {
        self.instructions.iter().filter_map(|instruction| match instruction {
            Instruction::Store(_, view) => Some(view.buffer),
            _ => None,
        })
    }

    fn batches(&self) -> usize {
        self.product.as_ref().map_or(1, |product| product.weights.dims[0])
    }

    fn weight_bytes_per_batch(&self) -> usize {
        self.product.as_ref().map_or(0, |product| product.weights.elements() * 4) / self.batches()
    }

    fn rows(&self) -> Option<usize> {
        self.columns.map(|columns| self.elements / columns)
    }

    fn kernel(self, rows: usize, tables: &mut OffsetTables) -> Option<Box<dyn Kernel>> {
        Some(match self.product {
            Some(operands) => Box::new(Conv::new(operands, 0, self.instructions, tables).ok()?),
            None => Box::new(Tiled::new(Producer::None, self.instructions, rows, self.elements / rows)),
        })
    }
}

/// A buffer that only the stages of a chain use.
struct Intermediate {
    row_bytes: usize,
    /// In the scratch, long rows take an odd number of cache lines, which spreads a column over all sets.
    padded_row_bytes: usize,
}

/// Stages in order, all of whose results but the last one's are intermediates.
struct Chain<'s> {
    stages: Vec<&'s Stage>,
    intermediates: HashMap<BufferId, Intermediate>,
    blocks: Blocks,
}

impl<'s> Chain<'s> {
    /// `None` if the stages do not agree on their rows, or blocks would cost more than they save.
    fn new(stages: Vec<&'s Stage>, buffers: &[Buffer], threads: usize) -> Option<Self> {
        let rows = stages.iter().find_map(|stage| stage.rows())?;
        let batches = stages.iter().map(|stage| stage.batches()).max()?;
        let agrees = |stage: &&Stage| {
            stage.rows().map_or(stage.elements.is_multiple_of(rows), |own| own == rows)
                && [1, batches].contains(&stage.batches())
        };
        if !stages.iter().all(agrees) {
            return None;
        }
        let mut intermediates = HashMap::new();
        for buffer in stages[..stages.len() - 1].iter().flat_map(|stage| stage.written()) {
            let Buffer::Computed { size, .. } = buffers[buffer] else { return None };
            let row_bytes = size.is_multiple_of(rows).then_some(size / rows)?;
            let lines = row_bytes.div_ceil(CACHE_LINE);
            let padded_row_bytes = if lines > 1 { (lines | 1) * CACHE_LINE } else { row_bytes };
            intermediates.insert(buffer, Intermediate { row_bytes, padded_row_bytes });
        }

        let scratch_per_row: usize = intermediates.values().map(|buffer| buffer.padded_row_bytes).sum();
        let weight_bytes: usize = stages.iter().map(|stage| stage.weight_bytes_per_batch()).sum();
        let wanted_blocks = BLOCKS_PER_THREAD * threads;
        let steps = (SCRATCH_BYTES / scratch_per_row).min(rows / wanted_blocks) / HEIGHT_STEP;
        let rows_per_batch = rows / batches;
        let blocks =
            Blocks { batches, rows_per_batch, height: rows_per_batch.min(steps.max(1) * HEIGHT_STEP) };
        let weights_fit = weight_bytes <= CACHED_WEIGHT_BYTES.max(ROWS_PER_WEIGHTS * scratch_per_row);
        let chain = Self { stages, intermediates, blocks };
        (weights_fit && blocks.count() >= wanted_blocks && chain.for_block(blocks.height).is_some())
            .then_some(chain)
    }

    fn rows(&self) -> usize {
        self.blocks.batches * self.blocks.rows_per_batch
    }

    fn is_worthwhile(&self) -> bool {
        let rows = self.rows();
        self.intermediates.values().any(|buffer| buffer.row_bytes * rows >= MIN_INTERMEDIATE_BYTES)
    }

    /// An intermediate that a stage is the last to read, and one that it may write in its place, while that is in the
    /// first-level cache. A program does so if it ends by storing each element where it loaded one.
    fn overwritable(&self, index: usize) -> Option<[BufferId; 2]> {
        let stage = self.stages[index];
        let Some(Instruction::Store(_, result)) = stage.instructions.last() else { return None };
        let fills = |view: &View| {
            let bytes = self.intermediates.get(&view.buffer).map(|buffer| buffer.row_bytes * self.rows());
            let is_whole = view.elements() == stage.elements && view.is_dense_over(stage.elements);
            is_whole && view.element == result.element && bytes == Some(stage.elements * view.element.size())
        };
        let source = stage.read().find(|view| fills(view))?.buffer;
        let is_safe = stage.product.is_none()
            && fills(result)
            && stage.read().all(|view| view.buffer != source || fills(view))
            && self.stages[index + 1..]
                .iter()
                .flat_map(|later| later.read())
                .all(|view| view.buffer != source);
        is_safe.then_some([source, result.buffer])
    }

    /// The stages for a first block of `height` rows. The places are the same for every height.
    fn for_block(&self, height: usize) -> Option<(Vec<Stage>, Vec<Place>)> {
        let mut block =
            BlockViews { chain: self, height, places: Vec::new(), scratch: HashMap::new(), end: 0 };
        let mut stages = Vec::new();
        for (index, &stage) in self.stages.iter().enumerate() {
            if let Some([source, result]) = self.overwritable(index)
                && let Some(&offset) = block.scratch.get(&source)
            {
                block.scratch.entry(result).or_insert(offset);
            }
            let mut stage = Stage { elements: stage.elements / self.rows() * height, ..stage.clone() };
            if let Some(product) = &mut stage.product {
                for view in [&mut product.input].into_iter().chain(&mut product.row_bias) {
                    *view = block.rows_of(view)?;
                }
                for view in [&mut product.weights, &mut product.bias] {
                    *view = block.batch_of(view)?;
                }
            }
            for instruction in &mut stage.instructions {
                if let Instruction::Load(view) | Instruction::Store(_, view) = instruction {
                    *view = block.rows_of(view)?;
                }
            }
            stages.push(stage);
        }
        Some((stages, block.places))
    }

    fn kernel(&self, tables: &mut OffsetTables) -> Option<Blocked> {
        let mut places = Vec::new();
        let [whole, last] = [self.blocks.height, self.blocks.last_height()].map(|height| {
            let stages;
            (stages, places) = self.for_block(height)?;
            stages.into_iter().map(|stage| stage.kernel(height, tables)).collect::<Option<_>>()
        });
        Some(Blocked::new(self.blocks, places, vec![whole?, last?]))
    }
}

/// Cuts views down to the first block, and gives each a place.
struct BlockViews<'c> {
    chain: &'c Chain<'c>,
    height: usize,
    places: Vec<Place>,
    /// The offset of each intermediate so far, and where they end.
    scratch: HashMap<BufferId, usize>,
    end: usize,
}

impl BlockViews<'_> {
    fn at(&mut self, place: Place, view: View) -> View {
        View { buffer: place.number_in(&mut self.places), ..view }
    }

    /// `None` unless the rows of each batch are evenly spaced, and those of an intermediate are its own.
    fn rows_of(&mut self, view: &View) -> Option<View> {
        let Blocks { batches, rows_per_batch, height: full_height } = self.chain.blocks;
        let mut rows =
            view.reshaped(&[batches, rows_per_batch, view.elements() / batches / rows_per_batch])?;
        let [batch_stride, row_stride, _] = [0, 1, 2].map(|axis| stride_of(&rows, axis));
        let is_forward = rows.strides.iter().all(|&stride| stride >= 0);
        let takes_vectors = [0, view.element.size()].contains(&stride_of(&rows, 2));
        let place = match self.chain.intermediates.get(&view.buffer) {
            None => Place::Shared { buffer: view.buffer, batch_stride, row_stride },
            Some(&Intermediate { row_bytes, padded_row_bytes }) => {
                let batches_follow = batches == 1 || batch_stride == rows_per_batch * row_bytes;
                let rows_follow = rows_per_batch == 1 || row_stride == row_bytes;
                if !(batches_follow && rows_follow) {
                    return None;
                }
                rows.strides[1] = padded_row_bytes as isize;
                let size = full_height * padded_row_bytes;
                let offset = *self.scratch.entry(view.buffer).or_insert(self.end);
                self.end = self.end.max((offset + size + OVERREAD).next_multiple_of(CACHE_LINE));
                Place::Scratch { offset, size }
            }
        };
        rows.dims[0] = 1;
        rows.dims[1] = self.height;
        (is_forward && takes_vectors).then(|| self.at(place, rows))
    }

    /// Takes a view whose first axis is the batch, or has length one.
    fn batch_of(&mut self, view: &View) -> Option<View> {
        let place = Place::Shared { buffer: view.buffer, batch_stride: stride_of(view, 0), row_stride: 0 };
        let mut first = view.clone();
        first.dims[0] = 1;
        (view.strides[0] >= 0 && !self.chain.intermediates.contains_key(&view.buffer))
            .then(|| self.at(place, first))
    }
}

/// An axis of length one goes nowhere.
fn stride_of(view: &View, axis: usize) -> usize {
    if view.dims[axis] > 1 { view.strides[axis].unsigned_abs() } else { 0 }
}

pub(super) fn join_in_blocks(steps: &mut Vec<Step>, buffers: &[Buffer], threads: usize) {
    let mut tables = OffsetTables::default();
    let joint = |members: Vec<usize>| {
        let chain = chain_of(&members, steps, buffers, threads).filter(Chain::is_worthwhile)?;
        let kernel = chain.kernel(&mut tables)?;
        Some(Joint { members, intermediates: chain.intermediates.into_keys().collect(), kernel })
    };
    let joints = find_chains(steps, buffers, threads).into_iter().filter_map(joint).collect();
    join(steps, joints);
}

/// Takes the indices of steps, last first.
fn chain_of<'s>(
    members: &[usize],
    steps: &'s [Step],
    buffers: &[Buffer],
    threads: usize,
) -> Option<Chain<'s>> {
    let stages = members.iter().rev().map(|&member| steps[member].stage.as_deref()).collect::<Option<_>>()?;
    Chain::new(stages, buffers, threads)
}

/// Grows chains backwards: a step joins the chain that holds every other user of what it writes.
fn find_chains(steps: &[Step], buffers: &[Buffer], threads: usize) -> Vec<Vec<usize>> {
    let users = users(steps, buffers.len());
    let mut chains = Vec::<Vec<usize>>::new();
    let mut chain_at = vec![None::<usize>; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        let Some(stage) = &step.stage else { continue };
        let others = stage.written().flat_map(|buffer| &users[buffer]).filter(|&&user| user != index);
        let mut wanted = others.map(|&user| chain_at[user]);
        let joined = wanted.next().flatten().filter(|&chain| {
            let members = [&chains[chain][..], &[index]].concat();
            wanted.all(|other| other == Some(chain))
                && members.len() <= MAX_STAGES
                && chain_of(&members, steps, buffers, threads).is_some()
        });
        let chain = joined.unwrap_or_else(|| {
            chains.push(Vec::new());
            chains.len() - 1
        });
        chains[chain].push(index);
        chain_at[index] = Some(chain);
    }
    chains.retain(|members| members.len() > 1);
    chains
}
