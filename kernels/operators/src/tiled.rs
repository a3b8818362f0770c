//! A program on its own, or behind a pooling or a resize.

use crate::machine::with_machine;
use crate::program::{Program, Tile, simplify};
use crate::{Executor, Instruction, Kernel, LANES, Pooling, Refold, Resize};

/// What fills a tile before the program runs. Its rows are pixels and its columns channels.
pub enum Producer {
    None,
    Pooling(Pooling),
    Resize(Resize),
    Refold(Refold),
}

/// Runs a program over all its rows and columns.
pub struct Tiled {
    producer: Producer,
    program: Program,
    rows: usize,
    columns: usize,
    /// The size of all tiles but those at the edges.
    tile: (usize, usize),
    tile_cycles: usize,
}

/// Slow producers get smaller tiles, so that threads can share a few outputs.
const MAX_TILE_CYCLES: usize = 20_000;

impl Tiled {
    pub fn new(producer: Producer, mut instructions: Vec<Instruction>, rows: usize, columns: usize) -> Self {
        let (shape, producer_cycles) = match &producer {
            Producer::None => ((rows, columns), 0),
            Producer::Pooling(pooling) => (pooling.shape(), pooling.cycles()),
            Producer::Resize(resize) => (resize.shape(), 6),
            Producer::Refold(refold) => (refold.shape(), 2),
        };
        assert_eq!(shape, (rows, columns));
        assert!(!matches!(producer, Producer::None) || !instructions.contains(&Instruction::Produced));
        simplify(&mut instructions);
        let program = Program::new(&instructions, rows, columns);
        let cycles = program.cycles + producer_cycles;
        let vectors = (MAX_TILE_CYCLES / cycles).clamp(4, program.capacity);
        let width = if program.reduces { columns } else { columns.min(vectors * LANES) };
        let height = (vectors / width.div_ceil(LANES)).clamp(1, rows);
        let tile_cycles = height * width.div_ceil(LANES) * cycles;
        Self { producer, program, rows, columns, tile: (height, width), tile_cycles }
    }
}

impl Kernel for Tiled {
    fn run(&self, executor: &dyn Executor) {
        let (height, width) = self.tile;
        let across = self.columns.div_ceil(width);
        executor.split(self.rows.div_ceil(height) * across, self.tile_cycles, &|tiles, context| {
            let register = self.program.first_register(context);
            for index in tiles {
                let (row, column) = (index / across * height, index % across * width);
                let tile = Tile {
                    row,
                    rows: height.min(self.rows - row),
                    column,
                    columns: width.min(self.columns - column),
                };
                with_machine!(context.isa, simd => {
                    // SAFETY: the tile lies in the producer's shape, and fits a register.
                    unsafe {
                        match &self.producer {
                            Producer::None => {}
                            Producer::Pooling(pooling) => pooling.fill(simd, context.memory, tile, register),
                            Producer::Resize(resize) => resize.fill(simd, context.memory, tile, register),
                            Producer::Refold(refold) => refold.fill(simd, context.memory, tile, register),
                        }
                    }
                    self.program.run(simd, context, tile);
                });
            }
        });
    }

    fn workspace(&self) -> usize {
        self.program.workspace()
    }
}
