//! Convolutions and matrix products as one implicit matrix product.
//!
//! Each output pixel is a row. Its input is found at fixed offsets from the row's own address, so there is
//! no unfolded copy of the input, and no border: the input comes padded.

mod finish;
mod tile;
mod winograd;

use std::ops::Range;

use softtensor_tensor::{Element, Isa};

use self::finish::Epilogue;
use self::tile::{Block, MAX_BLOCK_ROWS};
pub use self::winograd::{Squares, Winograd};
use crate::access::{Extent, Rows, share};
use crate::machine::{ByteDot, Machine, with_byte_dot, with_machine};
use crate::program::{Scratch, Tile};
use crate::{Context, Instruction, Kernel, LANES, OVERREAD, View};

/// What one step multiplies. Every step takes one 32-bit word of weights for each column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// One f32 input by a weight for each column.
    Float,
    /// Two int16 inputs by two weights for each column, which stands in where `Bytes` has no instruction.
    Shorts,
    /// Four int8 inputs by four weights for each column.
    Bytes,
    /// Each column's own f32 input by its weight.
    DepthwiseFloat,
    /// Each column's own int8 input by a weight in the low half of a word whose high half is zero.
    DepthwiseSingles,
    /// Each column's own int8 inputs at four taps by four weights.
    DepthwiseBytes,
}

impl Product {
    /// The product for inputs and weights that are floats, or else fit a byte.
    pub fn new(isa: Isa, is_float: bool, is_depthwise: bool) -> Self {
        let has_dot = with_byte_dot!(isa.level(), _, _Dot => ()).is_some();
        match (is_float, is_depthwise, has_dot) {
            (true, false, _) => Self::Float,
            (true, true, _) => Self::DepthwiseFloat,
            (false, false, true) => Self::Bytes,
            (false, false, false) => Self::Shorts,
            (false, true, true) => Self::DepthwiseBytes,
            (false, true, false) => Self::DepthwiseSingles,
        }
    }

    /// The type that inputs must have.
    pub fn input(self) -> Element {
        match self {
            Self::Float | Self::DepthwiseFloat => Element::F32,
            Self::Shorts => Element::I16,
            Self::Bytes | Self::DepthwiseSingles | Self::DepthwiseBytes => Element::I8,
        }
    }

    /// How many inputs a step multiplies for one column: neighbours in a run, or taps if it is depthwise.
    pub fn inputs_per_step(self) -> usize {
        if self == Self::DepthwiseSingles { 1 } else { 4 / self.input().size() }
    }

    /// Runs of inputs are read in multiples of this.
    pub fn granule(self) -> usize {
        if self.is_depthwise() { LANES } else { self.inputs_per_step() }
    }

    pub fn is_depthwise(self) -> bool {
        matches!(self, Self::DepthwiseFloat | Self::DepthwiseSingles | Self::DepthwiseBytes)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::DepthwiseFloat)
    }
}

/// How a product wants its weights.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// The columns of each panel.
    pub panel: usize,
    /// What the kernel adds to each input, for the bias to take out again.
    pub input_offset: i32,
}

impl Packing {
    pub fn new(isa: Isa, product: Product, columns: usize) -> Self {
        fn is_wide<S: Machine>(_: S) -> bool {
            S::WIDE
        }
        let wide = with_machine!(isa, simd => is_wide(simd));
        let offset = with_byte_dot!(isa.level(), _, Dot => Dot::INPUT_OFFSET).unwrap_or(0);
        let vectors = columns.div_ceil(LANES);
        let panel = match vectors {
            _ if !wide => 1,
            ..=4 => vectors,
            _ if product == Product::DepthwiseBytes => 4,
            _ if vectors.is_multiple_of(4) || vectors > 12 => 4,
            _ if vectors.is_multiple_of(3) || vectors == 5 => 3,
            _ => 4,
        };
        let uses_dot = matches!(product, Product::Bytes | Product::DepthwiseBytes);
        Self { panel: panel * LANES, input_offset: if uses_dot { offset } else { 0 } }
    }
}

/// The operands of a [`Conv`] or a [`Winograd`]. The buffers of `bias` and of an input that does not fill its last word or
/// vector need [`OVERREAD`] spare bytes.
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
        let wanted = context.task_count(cycles).div_ceil(self.batches);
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
        let tasks =
            if cycles / self.batches < 5000 { context.task_count(cycles) } else { self.batches * parts };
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
