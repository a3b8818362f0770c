//! Several kernels that take each block of rows in turn, so that what one gives the next never leaves the cache.
//!
//! The kernels are planned for one block. Their views name [`Place`]s instead of buffers, and each block sees those
//! moved to its own rows.

use softtensor_tensor::{Isa, ReadSpan, Span};

use crate::{BufferId, Context, Executor, Kernel, Memory, OVERREAD};

/// What a view of the first block stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A buffer of the graph, with the bytes from one batch to the next, and from one row to the next.
    Shared { buffer: BufferId, batch_stride: usize, row_stride: usize },
    /// Part of the thread's workspace, which every block uses afresh.
    Scratch { offset: usize, size: usize },
}

impl Place {
    /// The number by which views name this place, after adding it to `places` if it is new.
    pub fn number_in(self, places: &mut Vec<Self>) -> BufferId {
        places.iter().position(|&known| known == self).unwrap_or_else(|| {
            places.push(self);
            places.len() - 1
        })
    }
}

/// The rows of a [`Blocked`] kernel. No block spans two batches.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub batches: usize,
    pub rows_per_batch: usize,
    /// The rows of each block but the last of a batch, which may have fewer.
    pub height: usize,
}

impl Blocks {
    fn per_batch(&self) -> usize {
        self.rows_per_batch.div_ceil(self.height)
    }

    pub fn count(&self) -> usize {
        self.batches * self.per_batch()
    }

    pub fn last_height(&self) -> usize {
        self.rows_per_batch - (self.per_batch() - 1) * self.height
    }
}

/// Runs a sequence of kernels on each block.
pub struct Blocked {
    blocks: Blocks,
    places: Vec<Place>,
    /// Those of the last blocks of a batch. The first also serves all blocks before its own.
    sequences: Vec<Vec<Box<dyn Kernel>>>,
    /// The scratch follows the kernels' own workspace.
    scratch_start: usize,
    scratch_bytes: usize,
}

impl Blocked {
    pub fn new(blocks: Blocks, places: Vec<Place>, sequences: Vec<Vec<Box<dyn Kernel>>>) -> Self {
        let scratch_start = sequences.iter().flatten().map(|kernel| kernel.workspace()).max().unwrap_or(0);
        let end = |place: &Place| if let Place::Scratch { offset, size } = place { offset + size } else { 0 };
        let scratch_bytes = places.iter().map(end).max().unwrap_or(0).next_multiple_of(64) + OVERREAD;
        Self { blocks, places, sequences, scratch_start, scratch_bytes }
    }

    fn run_block(&self, index: usize, context: &Context) {
        let per_batch = self.blocks.per_batch();
        let memory = BlockMemory {
            places: &self.places,
            shared: context.memory,
            scratch: context.workspace.clamped(self.scratch_start, self.scratch_bytes),
            batch: index / per_batch,
            row: index % per_batch * self.blocks.height,
        };
        let workspace = context.workspace.clamped(0, self.scratch_start);
        let executor = ThisThread(Context { isa: context.isa, memory: &memory, workspace });
        let sequence = (index % per_batch + self.sequences.len()).saturating_sub(per_batch);
        self.sequences[sequence].iter().for_each(|kernel| kernel.run(&executor));
    }
}

impl Kernel for Blocked {
    fn run(&self, executor: &dyn Executor) {
        // Blocks are made only for work that is long enough to be a task.
        executor.run(self.blocks.count(), &|index, context| self.run_block(index, context));
    }

    fn workspace(&self) -> usize {
        self.scratch_start + self.scratch_bytes
    }
}

/// Memory as one block sees it.
struct BlockMemory<'a> {
    places: &'a [Place],
    shared: &'a dyn Memory,
    scratch: Span<'a>,
    batch: usize,
    row: usize,
}

impl BlockMemory<'_> {
    fn moved<'s, A: Copy>(&self, span: Span<'s, A>, batch_stride: usize, row_stride: usize) -> Span<'s, A> {
        span.clamped(self.batch * batch_stride + self.row * row_stride, span.len())
    }
}

impl Memory for BlockMemory<'_> {
    fn source(&self, place: BufferId) -> ReadSpan<'_> {
        match self.places[place] {
            Place::Shared { buffer, batch_stride, row_stride } => {
                self.moved(self.shared.source(buffer), batch_stride, row_stride)
            }
            Place::Scratch { .. } => self.destination(place).read_only(),
        }
    }

    fn destination(&self, place: BufferId) -> Span<'_> {
        match self.places[place] {
            Place::Shared { buffer, batch_stride, row_stride } => {
                self.moved(self.shared.destination(buffer), batch_stride, row_stride)
            }
            Place::Scratch { offset, size } => self.scratch.clamped(offset, size + OVERREAD),
        }
    }
}

/// Does all of a kernel's tasks at once.
struct ThisThread<'a>(Context<'a>);

impl Executor for ThisThread<'_> {
    fn isa(&self) -> Isa {
        self.0.isa
    }

    fn threads(&self) -> usize {
        1
    }

    fn run(&self, tasks: usize, body: &(dyn Fn(usize, &Context) + Sync)) {
        (0..tasks).for_each(|task| body(task, &self.0));
    }
}
