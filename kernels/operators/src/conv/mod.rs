//! Convolutions and matrix products as one implicit matrix product.
//!
//! Each output pixel is a row. Its input is found at fixed offsets from the row's own address, so there is
//! no unfolded copy of the input, and no border: the input comes padded. Output channels are columns, and
//! their weights are packed in panels of up to four vectors. A step multiplies one word of each column.

mod epilogue;
#[cfg(target_arch = "aarch64")]
mod i8mm;
mod offsets;
mod partition;
mod post_ops;
mod product;
mod small;
mod tile;
mod widen;
mod winograd;

use std::collections::TryReserveError;
use std::ptr::null_mut;
use std::sync::Arc;

use softtensor_tensor::Element;

use self::epilogue::Epilogue;
pub use self::offsets::OffsetTables;
use self::partition::{Grid, Part, Partition};
use self::post_ops::PostOps;
pub use self::product::{Packing, Product};
pub use self::small::{SmallFactor, SmallKernel, SmallProduct};
use self::tile::{Block, MAX_BLOCK_ROWS};
use self::widen::widen;
pub use self::winograd::{Winograd, WinogradTiling};
use crate::access::{Extent, Rows};
use crate::context::share;
use crate::machine::{Machine, with_machine};
use crate::program::Tile;
use crate::{Context, Executor, Instruction, Kernel, LANES, OVERREAD, View};

/// The bytes of a sum, and of the weights that most steps take from each column.
const WORD_BYTES: usize = 4;
/// Weights up to this size stay in the second-level cache while blocks of rows pass them.
const CACHED_WEIGHT_BYTES: usize = 384 << 10;
/// A byte that another core has just written costs about this many bytes of weights to read.
const HANDOVER_COST: usize = 8;
/// Up to this many rows wait for narrow weights to arrive, so they widen them in registers at no cost.
const FEW_ROWS: usize = 12;
/// Halves take one instruction to widen, which for this many rows costs less than a pass through the workspace.
const FEW_ROWS_FOR_HALVES: usize = 128;
/// The largest panel that is widened in the workspace.
const MAX_WIDENED_BYTES: usize = 4 << 20;

/// The operands of a [`Conv`] or a [`Winograd`]. The buffers of `bias` and of an input that does not fill
/// its last word or vector need [`OVERREAD`] spare bytes.
#[derive(Clone)]
pub struct ConvOperands {
    pub product: Product,
    pub input: View,
    /// Packed as `[batch, panel, step, column of the panel]`. Pixels divide evenly among the batches. The elements
    /// are words, or for a [`Conv`] of [`Product::Float`], any float. With more batches than the bias has, they are
    /// groups, among which the input's run and the columns divide evenly.
    pub weights: View,
    /// `[batch, column]`. Floats add it last.
    pub bias: View,
    /// An adjacent word for each pixel, which only a [`Conv`] takes, if [`Product::takes_row_bias`].
    pub row_bias: Option<View>,
}

impl ConvOperands {
    /// How many groups the channels of a [`Conv`] are in.
    pub fn groups(&self) -> usize {
        self.weights.dims[0] / self.bias.dims[0]
    }
}

/// A convolution or matrix product, followed by a program.
pub struct Conv {
    product: Product,
    input: Extent,
    pixels: Rows,
    /// For each word or tap, where its input lies relative to the pixel's.
    offsets: Arc<Vec<isize>>,
    steps: usize,
    weights: Extent,
    weight_element: Element,
    /// Whether narrow weights go by way of the workspace.
    widens: bool,
    bias: Extent,
    row_bias: Option<Extent>,
    bias_batch_stride: isize,
    batches: usize,
    rows_per_batch: usize,
    groups: usize,
    /// From the inputs of one group to those of the next.
    group_bytes: usize,
    group_columns: usize,
    panel_columns: usize,
    epilogue: Epilogue,
    prefers_columns: bool,
}

impl Conv {
    /// The input has the axes of the output's pixels, then `window_axes` axes of the window, then a run of
    /// adjacent elements: the channels, for a depthwise product.
    pub fn new(
        operands: ConvOperands,
        window_axes: usize,
        instructions: Vec<Instruction>,
        tables: &mut OffsetTables,
    ) -> Result<Self, TryReserveError> {
        let groups = operands.groups();
        let ConvOperands { product, input: patches, weights, bias, row_bias } = operands;
        let batches = bias.dims[0];
        let columns = bias.dims[1];
        let panel_columns = weights.dims[3];
        let input_size = patches.element.size();

        let mut axes: Vec<_> = patches.axes().collect();
        let (channels, run_stride) = axes.pop().expect("patches end with a run");
        let run = channels / groups;
        let group_columns = columns / groups;
        let pixel_axes = axes.len() - window_axes;
        let mut window = axes.split_off(pixel_axes);
        let pixels = View {
            dims: patches.dims[..pixel_axes].into(),
            strides: patches.strides[..pixel_axes].into(),
            ..patches
        };
        let rows = pixels.elements();

        // A depthwise step takes several taps, and spare ones have weights of zero. Any other takes a word of the run.
        let offsets_per_step = if product.is_depthwise() { product.inputs_per_step() } else { 1 };
        if !product.is_depthwise() {
            window.push((run.div_ceil(product.inputs_per_step()), product.word_bytes() as isize));
        }
        let offsets = tables.get(window, offsets_per_step)?;
        let steps = offsets.len() / offsets_per_step;

        assert!(patches.element == product.input() && (channels == 1 || run_stride == input_size as isize));
        assert!(!product.is_depthwise() || run == columns);
        assert!(channels == groups * run && columns == groups * group_columns);
        assert!(rows.is_multiple_of(batches) && panel_columns.is_multiple_of(LANES));
        assert_eq!(weights.dims[..3], [batches * groups, group_columns.div_ceil(panel_columns), steps]);
        assert!(weights.is_dense_over(weights.elements()));
        let is_narrow = weights.element.size() < WORD_BYTES;
        let is_float = product == Product::Float && weights.element.is_float();
        assert!(weights.element.size() == product.word_bytes() || is_narrow && is_float);
        assert!(row_bias.iter().all(|bias| {
            let has_words = bias.element.size() == WORD_BYTES && bias.is_dense_over(rows);
            product.takes_row_bias() && bias.elements() == rows && has_words
        }));
        assert!(bias.is_dense_over(columns) && bias.element.size() == WORD_BYTES);

        let rows_per_batch = rows / batches;
        let few_rows = if weights.element == Element::F16 { FEW_ROWS_FOR_HALVES } else { FEW_ROWS };
        let weight_bytes = steps * product.word_bytes() * columns;
        let activation_bytes = rows_per_batch.saturating_mul((channels + columns) * input_size);
        Ok(Self {
            product,
            input: Extent::new(&patches, if run.is_multiple_of(product.granule()) { 0 } else { OVERREAD }),
            pixels: Rows::new(&pixels.runs()),
            offsets,
            steps,
            weights: Extent::new(&weights, 0),
            weight_element: weights.element,
            widens: is_narrow
                && rows_per_batch > few_rows
                && steps * panel_columns * WORD_BYTES <= MAX_WIDENED_BYTES,
            bias: Extent::new(&bias, OVERREAD),
            row_bias: row_bias.map(|bias| Extent::new(&bias, 0)),
            bias_batch_stride: bias.strides[0],
            batches,
            rows_per_batch,
            groups,
            group_bytes: run * input_size,
            group_columns,
            panel_columns,
            epilogue: Epilogue::with_addends(instructions, product.is_float(), rows, columns),
            prefers_columns: !product.is_depthwise()
                && weight_bytes > activation_bytes.saturating_mul(HANDOVER_COST),
        })
    }

    fn panels_per_group(&self) -> usize {
        self.group_columns.div_ceil(self.panel_columns)
    }

    fn panels(&self) -> usize {
        self.groups * self.panels_per_group()
    }

    /// The weights of a panel.
    fn panel_len(&self) -> usize {
        self.steps * self.panel_columns
    }

    fn cached_panels(&self) -> usize {
        (CACHED_WEIGHT_BYTES / self.product.word_bytes() / self.panel_len()).clamp(1, self.panels())
    }

    /// Where the kernel reads `panels`, given where the first of them is kept, and their type there.
    fn load_panels<S: Machine>(
        &self,
        simd: S,
        context: &Context,
        kept: *const u8,
        panels: usize,
    ) -> (*const u8, Element) {
        if !self.widens {
            return (kept, self.weight_element);
        }
        let len = panels * self.panel_len();
        let wide = context.workspace.get(self.epilogue.workspace(), len * WORD_BYTES);
        let wide = wide.expect("the workspace has room for the cached panels").as_ptr();
        // SAFETY: `new` checked that the weights hold every panel.
        unsafe { widen(simd, self.weight_element, kept, wide, len / LANES) };
        (wide, Element::F32)
    }

    /// Takes a cache's worth of panels at a time past all the blocks of rows.
    fn run_part<S: Machine>(&self, simd: S, context: &Context, Part { batch, rows, panels }: Part) {
        let memory = context.memory;
        let input = self.input.resolve(memory).cast_mut();
        let weights = self.weights.resolve(memory);
        let kept_panel = |panel: usize| {
            weights
                .wrapping_add((batch * self.panels() + panel) * self.panel_len() * self.weight_element.size())
        };
        let row_bias = self.row_bias.map(|bias| bias.resolve(memory).cast::<i32>());
        let bias = self.bias.resolve(memory).wrapping_offset(batch as isize * self.bias_batch_stride);
        let plain_post_ops = self.epilogue.post_ops(memory);

        let panel_vectors = self.panel_columns / LANES;
        let strip_rows = tile::height::<S>(panel_vectors);
        let block_rows =
            (self.epilogue.capacity() / panel_vectors).min(MAX_BLOCK_ROWS) / strip_rows * strip_rows;
        let cached_panels = self.cached_panels();
        let panels_per_group = self.panels_per_group();
        let mut inputs = [null_mut(); MAX_BLOCK_ROWS];
        let mut outputs = [null_mut(); MAX_BLOCK_ROWS];
        let mut addends = [null_mut(); MAX_BLOCK_ROWS];

        for first_panel in panels.clone().step_by(cached_panels) {
            let cached = first_panel..panels.end.min(first_panel + cached_panels);
            let (loaded, element) = self.load_panels(simd, context, kept_panel(first_panel), cached.len());
            for first_row in rows.clone().step_by(block_rows) {
                let count = block_rows.min(rows.end - first_row);
                let row = batch * self.rows_per_batch + first_row;
                let inputs = &mut inputs[..count];
                let outputs = &mut outputs[..count];
                let addends = self.epilogue.addends(simd, memory, row, &mut addends[..count]);
                let post_ops = PostOps { addends, ..plain_post_ops };
                for panel in cached.clone() {
                    let group = panel / panels_per_group;
                    let skipped = panel % panels_per_group * self.panel_columns;
                    if panel == first_panel || skipped == 0 {
                        self.pixels.addresses(
                            simd,
                            input.wrapping_add(group * self.group_bytes),
                            row,
                            inputs,
                        );
                    }
                    let column = group * self.group_columns + skipped;
                    let columns = self.panel_columns.min(self.group_columns - skipped);
                    let tile = Tile { row, rows: count, column, columns };
                    // Rows in memory have the same addresses for every panel; those in a register do not.
                    if panel == first_panel || self.epilogue.has_program() {
                        self.epilogue.output_addresses(simd, context, tile, outputs);
                    }
                    let block = Block {
                        inputs,
                        outputs,
                        offsets: &self.offsets,
                        weights: loaded
                            .wrapping_add((panel - first_panel) * self.panel_len() * element.size()),
                        weight_step: self.panel_columns * element.size(),
                        weight_element: element,
                        upcoming: kept_panel(panel + if self.widens { cached_panels } else { 1 }),
                        bias: Some(bias),
                        row_bias: row_bias.map(|bias| bias.wrapping_add(row)),
                        column,
                        columns: self.epilogue.stored_columns(tile),
                        post_ops: &post_ops,
                    };
                    // SAFETY: `new` checked that the operands hold what these rows and this panel read.
                    unsafe { block.run(simd, self.product) };
                    self.epilogue.finish(simd, context, tile, outputs);
                }
            }
        }
    }

    /// Roughly how long the whole takes, at two multiply-adds in a cycle.
    fn cycles(&self) -> usize {
        // A few rows take as long as their weights take to arrive.
        let rows = self.batches * self.rows_per_batch.max(4);
        let vectors = rows * self.groups * self.group_columns.div_ceil(LANES);
        vectors.saturating_mul(self.offsets.len() / 2 + self.epilogue.cycles())
    }

    fn run_on<S: Machine>(&self, simd: S, executor: &dyn Executor) {
        let grid = Grid {
            batches: self.batches,
            rows: self.rows_per_batch,
            strip_rows: tile::height::<S>(self.panel_columns / LANES),
            panels: self.panels(),
            prefers_columns: self.prefers_columns,
        };
        let wanted_tasks = executor.task_count(self.cycles());
        let partition = Partition::new(grid, wanted_tasks, executor.threads());
        let tasks = wanted_tasks.min(partition.count());
        executor.run(tasks, &|task, context| {
            for index in share(partition.count(), tasks, task) {
                self.run_part(simd, context, partition.part(index));
            }
        });
    }
}

impl Kernel for Conv {
    fn run(&self, executor: &dyn Executor) {
        assert!(self.product != Product::ByteMatrices || executor.isa().has_i8mm());
        with_machine!(executor.isa(), simd => self.run_on(simd, executor));
    }

    fn workspace(&self) -> usize {
        let widened = if self.widens { self.cached_panels() * self.panel_len() * WORD_BYTES } else { 0 };
        self.epilogue.workspace() + widened
    }
}
