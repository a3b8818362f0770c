//! 3x3 convolutions by Winograd's F(2x2, 3x3): 16 products for each square of four outputs, in place of 36.
//!
//! A task transforms the 4x4 inputs around each square of a block, multiplies each of the 16 points by a
//! matrix of its own, and transforms the sums back. Nothing in between leaves the core's caches. An output
//! depends only on the inputs of its own window, so a NaN spreads no further than it would otherwise.

mod direct;
mod input;
mod output;

use std::ops::Range;

use fearless_simd::prelude::*;
use softtensor_tensor::Element;

use self::direct::DirectSums;
use self::output::OutputRow;
use super::epilogue::Epilogue;
use super::post_ops::PostOps;
use super::tile::{self, Block};
use super::{ConvOperands, Product};
use crate::access::{Extent, space_evenly};
use crate::context::share;
use crate::format::{Byte, F16, Short, Word};
use crate::machine::{Floats, Machine, VECTOR_BYTES, Vector, with_machine};
use crate::program::Tile;
use crate::{Context, Executor, Instruction, Kernel, LANES, Memory, OVERREAD, View};

const POINTS: usize = 16;
/// The most squares of a block: a multiple of every tile height.
const MAX_SQUARES: usize = 48;
/// Fewer squares do not repay reading weights that are 16/9 as large.
const MIN_SQUARES: usize = 32;
/// Squares that interleave stay in one block.
const MAX_DILATION: usize = 8;
/// Integer sums come out four times too large, and must still fit 32 bits.
const MAX_CHANNELS: usize = 768;
/// The most bytes of a block's transformed inputs and sums, which share the second-level cache with weights.
const MAX_STAGE_BYTES: usize = 640 << 10;

/// How squares cover the output. The outputs of a square are as far apart as the taps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WinogradTiling {
    /// Like the other pairs, down and across.
    pub outputs: [usize; 2],
    pub dilation: [usize; 2],
    /// How far before the input the first window starts.
    pub padding: [usize; 2],
    /// The input's zero point.
    pub zero: i32,
}

impl WinogradTiling {
    /// Whether the saved products repay the transforms, and the larger weights. Only shapes decide, so
    /// that floats get the same bits everywhere.
    pub fn is_worthwhile(&self, images: usize, channels: usize) -> bool {
        let squares = self.count(0) * self.count(1);
        let outputs = self.outputs[0] * self.outputs[1];
        self.dilation[1] <= MAX_DILATION
            && (LANES..=MAX_CHANNELS).contains(&channels)
            && images * squares >= MIN_SQUARES
            // A square costs 16 products, or with its transforms as much as two and a half direct outputs.
            && outputs * 2 >= squares * 5
    }

    fn count(&self, axis: usize) -> usize {
        self.outputs[axis].div_ceil(2 * self.dilation[axis]) * self.dilation[axis]
    }

    /// The first output of square `index` along an axis.
    #[inline(always)]
    fn start(&self, axis: usize, index: usize) -> usize {
        if self.dilation[axis] == 1 { 2 * index } else { 2 * index - index % self.dilation[axis] }
    }
}

/// Neighbouring squares of one row.
#[derive(Clone, Copy)]
struct SquareRun {
    image: usize,
    y: usize,
    x: usize,
    squares: usize,
    /// The position of the first in its block.
    slot: usize,
}

/// A vector's worth of each of the 16 points, for each square of a block.
#[derive(Clone, Copy)]
struct Stage {
    start: *mut u8,
    square_step: usize,
    point_step: usize,
}

impl Stage {
    fn new(start: *mut u8, squares: usize, square_step: usize) -> Self {
        // An odd number of lines keeps the points off each other's cache sets.
        let point_step = ((squares * square_step).div_ceil(VECTOR_BYTES) | 1) * VECTOR_BYTES;
        Self { start, square_step, point_step }
    }

    #[inline(always)]
    fn at(&self, point: usize, slot: usize) -> *mut u8 {
        self.start.wrapping_add(point * self.point_step + slot * self.square_step)
    }
}

/// A 3x3 convolution of stride one, followed by a program.
pub struct Winograd {
    product: Product,
    tiling: WinogradTiling,
    image: View,
    input: Extent,
    /// A pixel of padding.
    border: Vec<u8>,
    /// Where each step's word lies in a transformed pixel.
    offsets: Vec<isize>,
    weights: Extent,
    /// Those of floats before their transform.
    plain_weights: Option<Extent>,
    bias: Extent,
    columns: usize,
    panel: usize,
    epilogue: Epilogue,
}

impl Winograd {
    /// The input is an NHWC image of f32, f16 or int8 without its padding, with adjacent channels. The weights
    /// have a batch for each point; those of [`Product::Shorts`] are four times their true values. Floats
    /// also need `plain_weights`, with a batch for each tap.
    pub fn new(
        operands: ConvOperands,
        plain_weights: Option<View>,
        tiling: WinogradTiling,
        instructions: Vec<Instruction>,
    ) -> Self {
        let ConvOperands { product, input: image, weights, bias, .. } = operands;
        let channels = image.dims[3];
        let columns = bias.dims[1];
        let panel = weights.dims[3];
        let steps = channels.div_ceil(product.inputs_per_step());
        assert!(tiling.is_worthwhile(image.dims[0], channels) && image.is_dense_over(channels));
        assert!(matches!((product, image.element.size()), (Product::Float, 2 | 4) | (Product::Shorts, 1)));
        assert!(weights.dims[..3] == [POINTS, columns.div_ceil(panel), steps] && panel <= 4 * LANES);
        assert!(weights.is_dense_over(weights.elements()) && bias.is_dense_over(columns));
        assert_eq!(plain_weights.is_some(), product.is_float());
        if let Some(plain) = &plain_weights {
            assert!(
                plain.dims[..] == [9, weights.dims[1], steps, panel] && plain.is_dense_over(plain.elements())
            );
        }
        let rows = image.dims[0] * tiling.outputs[0] * tiling.outputs[1];
        Self {
            product,
            tiling,
            input: Extent::new(&image, 0),
            border: vec![tiling.zero as u8; channels * image.element.size()],
            image,
            offsets: (0..steps as isize).map(|step| 4 * step).collect(),
            weights: Extent::new(&weights, 0),
            plain_weights: plain_weights.map(|plain| Extent::new(&plain, 0)),
            bias: Extent::new(&bias, OVERREAD),
            columns,
            panel,
            epilogue: Epilogue::new(instructions, product.is_float(), rows, columns),
        }
    }

    /// The bytes of one point of a square, before the product.
    fn pixel_bytes(&self) -> usize {
        self.image.dims[3].next_multiple_of(LANES) * self.product.input().size()
    }

    fn panel_bytes(&self) -> usize {
        self.offsets.len() * self.panel * 4
    }

    /// The bytes of one square in both stages.
    fn square_bytes(&self) -> usize {
        POINTS * (self.pixel_bytes() + self.panel * 4)
    }

    fn most_squares(&self) -> usize {
        (MAX_STAGE_BYTES / self.square_bytes()).min(MAX_SQUARES)
    }

    /// Cuts a block into runs of at most `longest` squares.
    fn runs(&self, block: Range<usize>, longest: usize) -> impl Iterator<Item = SquareRun> {
        let down = self.tiling.count(0);
        let across = self.tiling.count(1);
        let mut next = block.start;
        std::iter::from_fn(move || {
            let row = next / across;
            let column = next % across;
            let slot = next - block.start;
            let squares = (block.end - next).min(across - column).min(longest);
            next += squares;
            let (y, x) = (self.tiling.start(0, row % down), self.tiling.start(1, column));
            (squares > 0).then_some(SquareRun { image: row / down, y, x, squares, slot })
        })
    }

    /// Computes a block's outputs in some panels.
    fn run_block<S: Machine>(&self, simd: S, context: &Context, block: Range<usize>, panels: Range<usize>) {
        let memory = context.memory;
        let squares = block.len();
        let room = context.workspace.clamped(self.epilogue.workspace(), usize::MAX);
        let inputs = Stage::new(room.as_ptr(), squares, self.pixel_bytes());
        let sums = Stage::new(inputs.at(POINTS, 0), squares, self.panel * 4);
        assert!(POINTS * (inputs.point_step + sums.point_step) <= room.len());
        let base = self.input.resolve(memory);
        for run in self.runs(block.clone(), squares) {
            // SAFETY: `new` checked the format, and the assertion the room.
            unsafe {
                match self.image.element.size() {
                    1 => self.transform_inputs::<S, Byte, Short>(simd, base, run, inputs),
                    2 => self.transform_inputs::<S, F16, Word>(simd, base, run, inputs),
                    _ => self.transform_inputs::<S, Word, Word>(simd, base, run, inputs),
                }
            }
        }
        for panel in panels {
            self.multiply(simd, memory, panel, squares, [inputs, sums]);
            let longest = self.epilogue.capacity() / (self.panel / LANES) / (2 * self.tiling.dilation[1]);
            for run in self.runs(block.clone(), longest * self.tiling.dilation[1]) {
                self.transform_outputs(simd, context, panel, run, sums);
            }
        }
    }

    /// Multiplies each point of the squares by one panel of its matrix.
    fn multiply<S: Machine>(
        &self,
        simd: S,
        memory: &dyn Memory,
        panel: usize,
        squares: usize,
        [inputs, sums]: [Stage; 2],
    ) {
        let weights = self.weights.resolve(memory);
        let panels = self.columns.div_ceil(self.panel);
        let matrix =
            |point: usize, panel: usize| weights.wrapping_add((point * panels + panel) * self.panel_bytes());
        let [mut from, mut to] = [[std::ptr::null_mut(); MAX_SQUARES]; 2];
        for point in 0..POINTS {
            space_evenly(simd, inputs.at(point, 0), inputs.square_step as isize, &mut from[..squares]);
            space_evenly(simd, sums.at(point, 0), sums.square_step as isize, &mut to[..squares]);
            let block = Block {
                inputs: &from[..squares],
                outputs: &to[..squares],
                offsets: &self.offsets,
                weights: matrix(point, panel),
                weight_step: self.panel * 4,
                upcoming: matrix((point + 1) % POINTS, panel + (point + 1) / POINTS),
                weight_element: Element::F32,
                bias: None,
                row_bias: None,
                column: 0,
                columns: self.panel.min(self.columns - panel * self.panel).next_multiple_of(LANES),
                post_ops: &PostOps::NONE,
            };
            // SAFETY: `new` checked the weights, and both stages hold whole vectors for each square.
            unsafe { block.run(simd, self.product) };
        }
    }

    /// Takes a run's upper and lower outputs from their sums through the epilogue.
    fn transform_outputs<S: Machine>(
        &self,
        simd: S,
        context: &Context,
        panel: usize,
        run: SquareRun,
        sums: Stage,
    ) {
        let memory = context.memory;
        let WinogradTiling { outputs: [height, width], dilation, .. } = self.tiling;
        let column = panel * self.panel;
        let rows = (2 * run.squares).min(width - run.x);
        let pixels = &mut [std::ptr::null_mut(); 2 * MAX_SQUARES][..rows];
        for half in (0..2).filter(|half| run.y + half * dilation[0] < height) {
            let row = (run.image * height + run.y + half * dilation[0]) * width + run.x;
            let tile = Tile { row, rows, column, columns: self.panel.min(self.columns - column) };
            self.epilogue.output_addresses(simd, context, tile, pixels);
            let row = OutputRow {
                sums: Stage { start: sums.at(4 * half, run.slot), ..sums },
                is_lower: half == 1,
                dilation: dilation[1],
                pixels,
                bias: self.bias.resolve(memory),
                columns: [column, column + self.epilogue.stored_columns(tile)],
                post_ops: self.epilogue.post_ops(memory),
                direct: &DirectSums { kernel: self, memory, run },
            };
            // SAFETY: the stage has this run's sums, and `output_addresses` gave the places of this tile.
            unsafe {
                if self.product.is_float() {
                    row.collect::<S, true>(simd)
                } else {
                    row.collect::<S, false>(simd)
                }
            }
            self.epilogue.finish(simd, context, tile, pixels);
        }
    }

    /// The squares that blocks are multiples of: whole tiles if they fit, and never part of those that interleave.
    fn block_granule<S: Machine>(&self) -> usize {
        let tile_rows = tile::height::<S>(self.panel / LANES);
        let interleaved = self.tiling.dilation[1];
        let most = self.most_squares();
        let mut multiples = (interleaved..=most).step_by(interleaved);
        multiples.find(|squares| squares % tile_rows == 0).unwrap_or(most / interleaved * interleaved)
    }

    fn run_on<S: Machine>(&self, simd: S, executor: &dyn Executor) {
        let squares = self.image.dims[0] * self.tiling.count(0) * self.tiling.count(1);
        let granule = self.block_granule::<S>();
        let granules = squares.div_ceil(granule);
        let fewest_blocks = granules.div_ceil(self.most_squares() / granule);
        let blocks = fewest_blocks.next_multiple_of(executor.threads()).min(granules);

        // Two of the 16 points are multiplied in a cycle, and a square has four outputs.
        let vector_cycles = POINTS / 2 * self.offsets.len() + 4 * self.epilogue.cycles();
        let cycles = squares * self.columns.div_ceil(LANES) * vector_cycles;
        // Each part of a block transforms its inputs again, so blocks are divided only for half of the tasks.
        let panels = self.columns.div_ceil(self.panel);
        let parts = (executor.task_count(cycles) / 2).div_ceil(blocks).clamp(1, panels);

        executor.split(blocks * parts, cycles / blocks / parts, &|pieces, context| {
            for piece in pieces {
                let granules = share(granules, blocks, piece / parts);
                let block = granules.start * granule..squares.min(granules.end * granule);
                self.run_block(simd, context, block, share(panels, parts, piece % parts));
            }
        });
    }
}

impl Kernel for Winograd {
    fn run(&self, executor: &dyn Executor) {
        with_machine!(executor.isa(), simd => self.run_on(simd, executor));
    }

    fn workspace(&self) -> usize {
        // Each point of both stages is rounded up, by less than two lines.
        self.epilogue.workspace() + self.most_squares() * self.square_bytes() + 4 * POINTS * VECTOR_BYTES
    }
}

/// The sum or the difference of floats or of integers.
#[inline(always)]
fn combine<S: Machine>(is_float: bool, a: Vector<S>, subtracts: bool, b: Vector<S>) -> Vector<S> {
    let (x, y): (Floats<S>, Floats<S>) = (a.bitcast(), b.bitcast());
    match (is_float, subtracts) {
        (true, false) => (x + y).bitcast(),
        (true, true) => (x - y).bitcast(),
        (false, false) => a + b,
        (false, true) => a - b,
    }
}
