//! A program on its own, or behind a pooling or a resize.

use crate::machine::with_machine;
use crate::program::{Program, Scratch, Tile, simplify};
use crate::{Context, Instruction, Kernel, LANES, Pooling, Resize};

/// What fills a tile before the program runs. Its rows are pixels and its columns channels.
pub enum Source {
    None,
    Pooling(Pooling),
    Resize(Resize),
}

/// Runs a program over all its rows and columns.
pub struct Tiled {
    source: Source,
    program: Program,
    rows: usize,
    columns: usize,
    /// The size of all tiles but those at the edges.
    tile: (usize, usize),
    tile_cycles: usize,
}

/// Slow sources get smaller tiles, so that threads can share a few outputs.
const MAX_TILE_CYCLES: usize = 20_000;

impl Tiled {
    pub fn new(source: Source, mut instructions: Vec<Instruction>, rows: usize, columns: usize) -> Self {
        let (shape, source_cycles) = match &source {
            Source::None => ((rows, columns), 0),
            Source::Pooling(pooling) => (pooling.shape(), pooling.cycles()),
            Source::Resize(resize) => (resize.shape(), 6),
        };
        assert_eq!(shape, (rows, columns));
        assert!(!matches!(source, Source::None) || !instructions.contains(&Instruction::Source));
        simplify(&mut instructions);
        let program = Program::new(&instructions, rows, columns);
        let cycles = program.cycles + source_cycles;
        let vectors = (MAX_TILE_CYCLES / cycles).clamp(4, program.capacity);
        let width = if program.reduces { columns } else { columns.min(vectors * LANES) };
        let height = (vectors / width.div_ceil(LANES)).clamp(1, rows);
        let tile_cycles = height * width.div_ceil(LANES) * cycles;
        Self { source, program, rows, columns, tile: (height, width), tile_cycles }
    }
}

impl Kernel for Tiled {
    fn run(&self, context: &Context) {
        let (height, width) = self.tile;
        let across = self.columns.div_ceil(width);
        context.split(self.rows.div_ceil(height) * across, self.tile_cycles, &|tiles| {
            let mut scratch = Scratch::uninit();
            for index in tiles {
                let (row, column) = (index / across * height, index % across * width);
                let tile = Tile {
                    row,
                    rows: height.min(self.rows - row),
                    column,
                    columns: width.min(self.columns - column),
                };
                let register = scratch.as_mut_ptr().cast();
                with_machine!(context.isa, simd => {
                    // SAFETY: the tile lies in the source's shape, and fits a register.
                    unsafe {
                        match &self.source {
                            Source::None => {}
                            Source::Pooling(pooling) => pooling.fill(simd, context.memory, tile, register),
                            Source::Resize(resize) => resize.fill(simd, context.memory, tile, register),
                        }
                    }
                    self.program.run(simd, context.memory, tile, &mut scratch);
                });
            }
        });
    }
}
