//! 3x3 convolutions by Winograd's F(2x2, 3x3): 16 products for each square of four outputs, in place of 36.
//!
//! A task transforms the 4x4 inputs around each square of a block, multiplies each of the 16 points by a
//! matrix of its own, and transforms the sums back. Nothing in between leaves the core's caches. An output
//! depends only on the inputs of its own window, so a NaN spreads no further than it would otherwise.
//!
//! Integers may take the larger squares of F(4x4, 3x3) instead, whose transforms are in [`large`].

mod direct;
mod input;
mod large;
mod output;

use std::ops::{Range, RangeInclusive};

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

/// The most squares of a block: a multiple of every tile height.
const MAX_SQUARES: usize = 48;
/// Fewer squares do not repay reading weights that are so much larger.
const MIN_SQUARES: usize = 32;
/// Squares that interleave stay in one block.
const MAX_DILATION: usize = 8;
/// Integer sums come out four times too large, and must still fit 32 bits.
const MAX_CHANNELS: usize = 768;
/// With fewer channels, large squares do not repay their transforms. With more, their weights come too slowly, being
/// eight times as large.
const LARGE_CHANNELS: RangeInclusive<usize> = 32..=256;
/// Large squares whose panels have this many vectors in all stay in the first-level cache between their two transforms.
const FOLDED_VECTORS: usize = 24;
/// The most bytes of a block's transformed inputs and sums, which share the second-level cache with weights.
const MAX_STAGE_BYTES: usize = 640 << 10;
/// This much is left unused after the stages. The CPU's prefetcher follows the long strides between squares far past the
/// last, and would take lines from the next thread's workspace.
const PREFETCH_GAP_BYTES: usize = 512 << 10;

/// How squares cover the output. The outputs of a square are as far apart as the taps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WinogradTiling {
    /// The outputs along each side of a square: two or four.
    pub side: usize,
    /// Like the other pairs, down and across.
    pub outputs: [usize; 2],
    pub dilation: [usize; 2],
    /// How far before the input the first window starts.
    pub padding: [usize; 2],
    /// The input's zero point.
    pub zero: i32,
}

impl WinogradTiling {
    /// Squares of side four are exact if no sum of products, without the bias, has a larger magnitude.
    pub const MAX_LARGE_SUM: u32 = (1 << 25) - 1;

    /// The products for each square and pair of channels.
    pub fn points(&self) -> usize {
        (self.side + 2) * (self.side + 2)
    }

    /// Whether the saved products repay the transforms, and the larger weights. Only shapes decide, so
    /// that floats get the same bits everywhere.
    pub fn is_worthwhile(&self, images: usize, channels: usize) -> bool {
        let squares = self.count(0) * self.count(1);
        let outputs = self.outputs[0] * self.outputs[1];
        let gains = if self.side == 2 {
            // A square costs 16 products, or with its transforms as much as two and a half direct outputs.
            self.dilation[1] <= MAX_DILATION && outputs * 2 >= squares * 5
        } else {
            // Its 36 products of int16 take as long as eight direct outputs of bytes, or twelve with the transforms.
            self.dilation == [1, 1] && outputs > squares * 12 && LARGE_CHANNELS.contains(&channels)
        };
        gains && (LANES..=MAX_CHANNELS).contains(&channels) && images * squares >= MIN_SQUARES
    }

    fn count(&self, axis: usize) -> usize {
        self.outputs[axis].div_ceil(self.side * self.dilation[axis]) * self.dilation[axis]
    }

    /// The first output of square `index` along an axis.
    #[inline(always)]
    fn start(&self, axis: usize, index: usize) -> usize {
        if self.dilation[axis] == 1 { self.side * index } else { 2 * index - index % self.dilation[axis] }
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

/// A vector's worth of each point, for each square of a block.
#[derive(Clone, Copy)]
struct Stage {
    start: *mut u8,
    square_step: usize,
    point_step: usize,
}

impl Stage {
    fn new(start: *mut u8, points: usize, point_step: usize) -> Self {
        Self { start, square_step: Self::square_step(points, point_step), point_step }
    }

    /// An odd number of lines keeps the squares off each other's cache sets.
    fn square_step(points: usize, point_step: usize) -> usize {
        points * point_step + VECTOR_BYTES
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
    /// The bytes of one point of a square, before the product.
    pixel_bytes: usize,
    steps: usize,
    /// For each point, where each step's word lies in a transformed square.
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
    /// have a batch for each point; those of [`Product::Shorts`] are four times their true values, or for
    /// large squares as [`large`] says. Floats also need `plain_weights`, with a batch for each tap.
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
        assert!(tiling.side == 2 || tiling.side == 4 && product == Product::Shorts);
        assert!(weights.dims[..3] == [tiling.points(), columns.div_ceil(panel), steps] && panel <= 4 * LANES);
        assert!(weights.is_dense_over(weights.elements()) && bias.is_dense_over(columns));
        assert_eq!(plain_weights.is_some(), product.is_float());
        if let Some(plain) = &plain_weights {
            assert!(
                plain.dims[..] == [9, weights.dims[1], steps, panel] && plain.is_dense_over(plain.elements())
            );
        }
        let rows = image.dims[0] * tiling.outputs[0] * tiling.outputs[1];
        let pixel_bytes = (channels * product.input().size()).next_multiple_of(VECTOR_BYTES);
        let offset = |index: usize| (index / steps * pixel_bytes + index % steps * 4) as isize;
        Self {
            product,
            tiling,
            input: Extent::new(&image, 0),
            border: vec![tiling.zero as u8; channels * image.element.size()],
            image,
            pixel_bytes,
            steps,
            offsets: (0..tiling.points() * steps).map(offset).collect(),
            weights: Extent::new(&weights, 0),
            plain_weights: plain_weights.map(|plain| Extent::new(&plain, 0)),
            bias: Extent::new(&bias, OVERREAD),
            columns,
            panel,
            epilogue: Epilogue::new(instructions, product.is_float(), rows, columns),
        }
    }

    fn panel_bytes(&self) -> usize {
        self.steps * self.panel * 4
    }

    /// The bytes of one square in both stages.
    fn square_bytes(&self) -> usize {
        let points = self.tiling.points();
        Stage::square_step(points, self.pixel_bytes) + Stage::square_step(points, self.panel * 4)
    }

    fn most_squares(&self) -> usize {
        (MAX_STAGE_BYTES / self.square_bytes()).min(MAX_SQUARES)
    }

    /// The most squares whose outputs the epilogue takes together.
    fn longest_run(&self) -> usize {
        let WinogradTiling { side, dilation: [_, interleaved], .. } = self.tiling;
        let fitting = self.epilogue.capacity() / (self.panel / LANES) / (side * interleaved) * interleaved;
        if side == 2 { fitting } else { fitting.min(FOLDED_VECTORS * LANES / self.panel) }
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
        let points = self.tiling.points();
        let is_large = self.tiling.side == 4;
        let inputs = Stage::new(room.as_ptr(), points, self.pixel_bytes);
        let sums = Stage::new(inputs.at(0, squares), points, self.panel * 4);
        assert!(squares * self.square_bytes() <= room.len());
        let base = self.input.resolve(memory);
        for run in self.runs(block.clone(), squares) {
            // SAFETY: `new` checked the format, and the assertion the room.
            unsafe {
                match self.image.element.size() {
                    1 if is_large => self.transform_large_inputs(simd, base, run, inputs),
                    1 => self.transform_inputs::<S, Byte, Short>(simd, base, run, inputs),
                    2 => self.transform_inputs::<S, F16, Word>(simd, base, run, inputs),
                    _ => self.transform_inputs::<S, Word, Word>(simd, base, run, inputs),
                }
            }
        }
        for panel in panels {
            self.multiply(simd, memory, panel, squares, [inputs, sums]);
            for run in self.runs(block.clone(), self.longest_run()) {
                if is_large {
                    // SAFETY: the stage has the sums of all the block's squares.
                    unsafe { large::fold_columns(simd, sums, run) };
                }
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
        let points = self.tiling.points();
        space_evenly(simd, inputs.start, inputs.square_step as isize, &mut from[..squares]);
        space_evenly(simd, sums.start, sums.square_step as isize, &mut to[..squares]);
        for (point, offsets) in self.offsets.chunks_exact(self.steps).enumerate() {
            let block = Block {
                inputs: &from[..squares],
                outputs: &to[..squares],
                offsets,
                weights: matrix(point, panel),
                weight_step: self.panel * 4,
                upcoming: matrix((point + 1) % points, panel + (point + 1) / points),
                weight_element: Element::F32,
                bias: None,
                row_bias: None,
                column: point * self.panel,
                columns: self.panel.min(self.columns - panel * self.panel).next_multiple_of(LANES),
                post_ops: &PostOps::NONE,
            };
            // SAFETY: `new` checked the weights, and both stages hold whole vectors for each square.
            unsafe { block.run(simd, self.product) };
        }
    }

    /// Takes each row of a run's outputs from their sums through the epilogue.
    fn transform_outputs<S: Machine>(
        &self,
        simd: S,
        context: &Context,
        panel: usize,
        run: SquareRun,
        sums: Stage,
    ) {
        let memory = context.memory;
        let WinogradTiling { side, outputs: [height, width], dilation, .. } = self.tiling;
        let column = panel * self.panel;
        let rows = (side * run.squares).min(width - run.x);
        let pixels = &mut [std::ptr::null_mut(); 4 * MAX_SQUARES][..rows];
        for y in (0..side).filter(|y| run.y + y * dilation[0] < height) {
            let row = (run.image * height + run.y + y * dilation[0]) * width + run.x;
            let tile = Tile { row, rows, column, columns: self.panel.min(self.columns - column) };
            self.epilogue.output_addresses(simd, context, tile, pixels);
            let row = OutputRow {
                sums: Stage { start: sums.at((side + 2) * y, run.slot), ..sums },
                is_lower: y == 1,
                dilation: dilation[1],
                pixels,
                bias: self.bias.resolve(memory),
                columns: [column, column + self.epilogue.stored_columns(tile)],
                post_ops: self.epilogue.post_ops(memory),
                direct: &DirectSums { kernel: self, memory, run },
            };
            // SAFETY: the stage has this run's sums, and `output_addresses` gave the places of this tile.
            unsafe {
                if side == 4 {
                    row.collect_large(simd)
                } else if self.product.is_float() {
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

        // Two points are multiplied in a cycle.
        let outputs = self.tiling.side * self.tiling.side;
        let vector_cycles = self.offsets.len() / 2 + outputs * self.epilogue.cycles();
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
        self.epilogue.workspace() + self.most_squares() * self.square_bytes() + PREFETCH_GAP_BYTES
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
