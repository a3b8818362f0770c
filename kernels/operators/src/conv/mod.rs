//! Convolutions and matrix products as one implicit matrix product.
//!
//! Each output pixel is a row. Its input is found at fixed offsets from the row's own address, so there is
//! no unfolded copy of the input, and no border: the input comes padded.

mod epilogue;
mod finish;
mod product;
mod tile;
mod winograd;

use std::ops::Range;

use self::epilogue::Epilogue;
pub use self::product::{Packing, Product};
use self::tile::{Block, MAX_BLOCK_ROWS};
pub use self::winograd::{Squares, Winograd};
use crate::access::{Extent, Rows, share};
use crate::machine::{Machine, with_machine};
use crate::program::{Scratch, Tile};
use crate::{Context, Instruction, Kernel, LANES, OVERREAD, View};

/// The operands of a [`Conv`] or a [`Winograd`]. The buffers of `bias` and of an input that does not fill
/// its last word or vector need [`OVERREAD`] spare bytes.
pub struct ConvOperands {
    pub product: Product,
    pub input: View,
    /// Packed as `[batch, panel, step, column of the panel]`. Pixels divide evenly among the batches.
    pub weights: View,
    /// `[batch, column]`. Floats add it last.
    pub bias: View,
}

/// A convolution or matrix product, followed by a program.
pub struct Conv {
    product: Product,
    input: Extent,
    pixels: Rows,
    /// For each word or tap, where its input lies relative to the pixel's.
    offsets: Vec<isize>,
    steps: usize,
    weights: Extent,
    bias: Extent,
    bias_batch_step: isize,
    batches: usize,
    rows_per_batch: usize,
    columns: usize,
    panel: usize,
    epilogue: Epilogue,
    /// Whether threads had better share the input than the weights.
    prefers_columns: bool,
}

/// Weights up to this size stay in the second-level cache while blocks of rows pass them.
const CACHED_WEIGHT_BYTES: usize = 384 << 10;

/// Tasks of fewer rows would wait for their weights, so they part the panels instead.
const MIN_TASK_ROWS: usize = 96;

/// A byte that another core has just written costs about this many bytes of weights to read.
const HANDOVER_COST: usize = 8;

impl Conv {
    /// The input has the axes of the output's pixels, then `window_axes` axes of the window, then a run of
    /// adjacent elements: the channels, for a depthwise product.
    pub fn new(operands: ConvOperands, window_axes: usize, instructions: Vec<Instruction>) -> Self {
        let ConvOperands { product, input: patches, weights, bias } = operands;
        let (batches, columns, panel) = (bias.dims[0], bias.dims[1], weights.dims[3]);
        let axes: Vec<_> = patches.axes().collect();
        let (pixel_axes, window) = axes.split_at(axes.len() - window_axes - 1);
        let (run, run_step) = window[window_axes];
        let size = patches.element.size();
        assert_eq!(patches.element, product.input());
        assert!((run == 1 || run_step == size as isize) && (!product.is_depthwise() || run == columns));
        let words = if product.is_depthwise() { 1 } else { run.div_ceil(product.inputs_per_step()) };
        let mut offsets = vec![0];
        for &(len, step) in window[..window_axes].iter().chain(&[(words, 4)]) {
            offsets = offsets
                .iter()
                .flat_map(|outer| (0..len as isize).map(move |index| outer + index * step))
                .collect();
        }
        // Spare taps have weights of zero.
        let taps_per_step = if product.is_depthwise() { product.inputs_per_step() } else { 1 };
        let steps = offsets.len().div_ceil(taps_per_step);
        offsets.resize(steps * taps_per_step, 0);
        assert_eq!(weights.dims[..3], [batches, columns.div_ceil(panel), steps]);
        assert!(weights.is_dense_over(weights.elements()) && weights.element.size() == 4);
        assert!(bias.is_dense_over(columns) && bias.element.size() == 4 && panel.is_multiple_of(LANES));
        let rank = pixel_axes.len();
        let pixels =
            View { dims: patches.dims[..rank].into(), strides: patches.strides[..rank].into(), ..patches };
        let rows = pixels.elements();
        assert!(rows.is_multiple_of(batches));
        Self {
            product,
            input: Extent::new(&patches, if run.is_multiple_of(product.granule()) { 0 } else { OVERREAD }),
            pixels: Rows::new(&pixels.runs()),
            weights: Extent::new(&weights, 0),
            bias: Extent::new(&bias, OVERREAD),
            bias_batch_step: bias.strides[0],
            batches,
            rows_per_batch: rows / batches,
            columns,
            panel,
            epilogue: Epilogue::new(instructions, product.is_float(), rows, columns),
            prefers_columns: !product.is_depthwise()
                && steps * 4 * columns > HANDOVER_COST * rows / batches * (run + columns) * size,
            offsets,
            steps,
        }
    }

    fn panel_bytes(&self) -> usize {
        self.steps * self.panel * 4
    }

    /// Computes some rows and panels of one batch.
    fn run_part<S: Machine>(
        &self,
        simd: S,
        context: &Context,
        batch: usize,
        rows: Range<usize>,
        panels: Range<usize>,
    ) {
        let memory = context.memory;
        let mut scratch = Scratch::uninit();
        let (mut inputs, mut outputs) =
            ([std::ptr::null_mut(); MAX_BLOCK_ROWS], [std::ptr::null_mut(); MAX_BLOCK_ROWS]);
        let input = self.input.resolve(memory);
        let batch_bytes = self.columns.div_ceil(self.panel) * self.panel_bytes();
        let weights = self.weights.resolve(memory).wrapping_add(batch * batch_bytes);
        let bias = self.bias.resolve(memory).wrapping_offset(batch as isize * self.bias_batch_step);
        let finish = self.epilogue.finish(memory);
        let height = tile::height::<S>(self.panel / LANES);
        let block_rows =
            (self.epilogue.capacity() / (self.panel / LANES)).min(MAX_BLOCK_ROWS) / height * height;
        let cached_panels = (CACHED_WEIGHT_BYTES / self.panel_bytes()).max(1);
        for first_panel in panels.clone().step_by(cached_panels) {
            for row in rows.clone().step_by(block_rows) {
                let (count, row) = (block_rows.min(rows.end - row), batch * self.rows_per_batch + row);
                let (inputs, outputs) = (&mut inputs[..count], &mut outputs[..count]);
                self.pixels.addresses(simd, input, row, inputs);
                for panel in first_panel..panels.end.min(first_panel + cached_panels) {
                    let column = panel * self.panel;
                    let tile =
                        Tile { row, rows: count, column, columns: self.panel.min(self.columns - column) };
                    if panel == first_panel || self.epilogue.has_program() {
                        self.epilogue.aim(simd, memory, tile, &mut scratch, outputs);
                    }
                    let block = Block {
                        inputs,
                        outputs,
                        offsets: &self.offsets,
                        weights: weights.wrapping_add(panel * self.panel_bytes()),
                        weight_step: self.panel * 4,
                        upcoming: weights.wrapping_add((panel + 1) * self.panel_bytes()),
                        bias: Some(bias),

                        column,
                        columns: self.epilogue.stored_columns(tile),
                        finish: &finish,
                    };
                    // SAFETY: `new` checked that the operands hold what these rows and this panel read.
                    unsafe { block.run(simd, self.product) };
                    self.epilogue.conclude(simd, memory, tile, &mut scratch);
                }
            }
        }
    }

    fn run_on<S: Machine>(&self, simd: S, context: &Context) {
        let height = tile::height::<S>(self.panel / LANES);
        let (strips, panels) = (self.rows_per_batch.div_ceil(height), self.columns.div_ceil(self.panel));
        // A few rows take as long as their weights take to arrive.
        let vectors = self.batches * self.rows_per_batch.max(4) * self.columns.div_ceil(LANES);
        let cycles = vectors.saturating_mul(self.offsets.len() / 2 + self.epilogue.cycles());
        let tasks = context.task_count(cycles);
        // Batches are cut into the fewest parts that give each task about the same.
        let is_even = |total: usize| total.is_multiple_of(tasks) || total >= 8 * tasks;
        let wanted = (1..tasks).find(|parts| is_even(parts * self.batches)).unwrap_or(tasks);
        let threads = context.member.threads().min(wanted);
        let splits_columns = self.prefers_columns && (panels >= 4 * threads || strips < 4 * threads);
        let (row_parts, panel_parts) = if splits_columns {
            ((2 * threads).min(wanted).div_ceil(panels).min(strips), panels.min(wanted))
        } else {
            let tall = (self.rows_per_batch / MIN_TASK_ROWS / threads).max(1) * threads;
            let row_parts =
                tall.max(wanted.div_ceil(panels).next_multiple_of(threads)).min(wanted).min(strips);
            (row_parts, wanted.div_ceil(row_parts).min(panels))
        };
        let parts = row_parts * panel_parts;
        let tasks = tasks.min(self.batches * parts);
        context.member.phase(tasks, &|task| {
            for index in share(self.batches * parts, tasks, task) {
                let (batch, part) = (index / parts, index % parts);
                let (row_part, panel_part) = if splits_columns {
                    (part % row_parts, part / row_parts)
                } else {
                    (part / panel_parts, part % panel_parts)
                };
                let strips = share(strips, row_parts, row_part);
                let rows = strips.start * height..self.rows_per_batch.min(strips.end * height);
                self.run_part(simd, context, batch, rows, share(panels, panel_parts, panel_part));
            }
        });
    }
}

impl Kernel for Conv {
    fn run(&self, context: &Context) {
        with_machine!(context.isa, simd => self.run_on(simd, context));
    }
}
