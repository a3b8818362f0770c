//! What chunks of primitives leave for each tile.

use std::collections::TryReserveError;

use softtensor_tensor::prefetch;

use crate::shape::Shape;
use crate::window::{covered_quads, quad_coverage, set_bits};
use crate::{BLOCK_SIDE, Primitive, Quad, Rect, TILE_SIDE, pixel_index};

/// The tiles that a render area touches, numbered row after row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    /// Counts tiles, not pixels.
    tiles: Rect,
}

impl Grid {
    #[inline]
    pub fn new(area: &Rect) -> Self {
        let start = area.start.map(|pixel| pixel / TILE_SIDE);
        let end = if area.is_empty() { start } else { area.end.map(|pixel| pixel.div_ceil(TILE_SIDE)) };
        Self { tiles: Rect { start, end } }
    }

    #[inline]
    pub fn columns(&self) -> usize {
        (self.tiles.end[0] - self.tiles.start[0]) as usize
    }

    pub fn tile_count(&self) -> usize {
        self.columns() * (self.tiles.end[1] - self.tiles.start[1]) as usize
    }

    /// All the pixels of a tile, also those outside the render area.
    pub fn pixels(&self, tile: usize) -> Rect {
        let [left, top] = self.tiles.start;
        tile_pixels(left + (tile % self.columns()) as u32, top + (tile / self.columns()) as u32)
    }

    #[inline(always)]
    fn index(&self, column: u32, row: u32) -> usize {
        (row - self.tiles.start[1]) as usize * self.columns() + (column - self.tiles.start[0]) as usize
    }
}

#[inline(always)]
fn tile_pixels(column: u32, row: u32) -> Rect {
    let start = [column * TILE_SIDE, row * TILE_SIDE];
    Rect { start, end: [start[0] + TILE_SIDE, start[1] + TILE_SIDE] }
}

/// The entries that one chunk left in one bin.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// The chunk's number in its [`Bins`].
    pub chunk: usize,
    /// The chunk's primitives, which blocks and quads name by their index here.
    pub primitives: &'a [Primitive],
    /// The quads of small primitives. An entry without coverage has the index of a shape as its `primitive`.
    pub(crate) entries: &'a [Quad],
    pub(crate) shapes: &'a [(Shape, u32)],
}

#[derive(Default)]
struct Bin {
    entries: Vec<Quad>,
    /// The chunk and the first entry of each run.
    runs: Vec<[u32; 2]>,
    /// One more than the chunk of the last run, or 0.
    chunks_seen: usize,
}

/// One thread's bins. Chunks are numbered from 0 in the order of their coming.
#[derive(Default)]
pub struct Bins {
    grid: Grid,
    bins: Vec<Bin>,
    used_bins: Vec<u32>,
    /// The first primitive of each chunk.
    chunks: Vec<usize>,
    primitives: Vec<Primitive>,
    /// Each with its primitive's index in its chunk.
    shapes: Vec<(Shape, u32)>,
    /// Counts runs too, which have the same size.
    entries: usize,
    /// The entries for which the bins have room.
    capacity: usize,
    /// The runs of the open chunk.
    open_runs: usize,
    /// What is added to the vertex numbers of each primitive.
    pub(crate) first_vertex: u32,
}

/// Bins keep their room from frame to frame. As the busy tiles move about, it could add up without end.
const MAX_KEPT_ENTRIES: usize = 1 << 23;

#[inline(always)]
fn try_push<T>(list: &mut Vec<T>, item: T) -> Result<(), TryReserveError> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

/// Claims the memory that a list will reach soon. Other cores have read it in the last batch,
/// and a store would wait for them to give it up.
#[inline(always)]
fn claim_ahead<T>(list: &[T]) {
    prefetch::for_writing(list.as_ptr_range().end.wrapping_add(16), 1);
}

impl Bins {
    /// Empties the bins, and lays them out for a render area.
    pub fn reset(&mut self, grid: Grid) -> Result<(), TryReserveError> {
        for tile in self.used_bins.drain(..) {
            let bin = &mut self.bins[tile as usize];
            bin.entries.clear();
            bin.runs.clear();
            bin.chunks_seen = 0;
        }
        if self.capacity > MAX_KEPT_ENTRIES {
            self.bins.clear();
            self.capacity = 0;
        }
        self.chunks.clear();
        self.primitives.clear();
        self.shapes.clear();
        self.entries = 0;
        self.grid = grid;
        if self.bins.len() < grid.tile_count() {
            self.bins.try_reserve(grid.tile_count() - self.bins.len())?;
            self.bins.resize_with(grid.tile_count(), Bin::default);
        }
        Ok(())
    }

    /// The bytes in use.
    pub fn size(&self) -> usize {
        size_of_val(&self.primitives[..]) + size_of_val(&self.shapes[..]) + self.entries * size_of::<Quad>()
    }

    /// A bin's run of that index. Runs are in the order of their chunks.
    #[inline]
    pub fn run(&self, tile: usize, index: usize) -> Option<Run<'_>> {
        let bin = &self.bins[tile];
        let [chunk, start] = bin.runs.get(index)?.map(|number| number as usize);
        let end = bin.runs.get(index + 1).map_or(bin.entries.len(), |next| next[1] as usize);
        let last_primitive = self.chunks.get(chunk + 1).copied().unwrap_or(self.primitives.len());
        Some(Run {
            chunk,
            primitives: &self.primitives[self.chunks[chunk]..last_primitive],
            entries: &bin.entries[start..end],
            shapes: &self.shapes,
        })
    }

    /// Gives the open chunk an empty run in each tile that `pixels` touch. Those must lie inside the render area.
    pub fn mark(&mut self, pixels: &Rect) -> Result<(), TryReserveError> {
        let Rect { start, end } = Grid::new(pixels).tiles;
        for row in start[1]..end[1] {
            for column in start[0]..end[0] {
                self.begin_run(self.grid.index(column, row))?;
            }
        }
        Ok(())
    }

    pub fn open_chunk(&mut self) -> Result<(), TryReserveError> {
        self.open_runs = 0;
        try_push(&mut self.chunks, self.primitives.len())
    }

    /// Returns the chunk's number of runs. If it has none, the next chunk takes its number.
    pub fn close_chunk(&mut self) -> usize {
        if let Some(first) = self.chunks.pop_if(|_| self.open_runs == 0) {
            self.primitives.truncate(first);
        }
        self.open_runs
    }

    /// Returns its index in its chunk.
    #[inline(always)]
    fn add_primitive(&mut self, primitive: Primitive) -> Result<u32, TryReserveError> {
        let index = self.primitives.len() - self.chunks.last().expect("a chunk is open");
        let [first, second, third] = primitive.vertices;
        let vertices = [first + self.first_vertex, second + self.first_vertex, third + self.first_vertex];
        let provoking = primitive.provoking + self.first_vertex;
        claim_ahead(&self.primitives);
        try_push(&mut self.primitives, Primitive { vertices, provoking, ..primitive })?;
        Ok(index as u32)
    }

    /// Adds a primitive as the quads that it covers of a window with even coordinates.
    #[inline(always)]
    pub(crate) fn add_window<const SAMPLES: usize>(
        &mut self,
        [left, top]: [u32; 2],
        coverage: [u64; SAMPLES],
        primitive: Primitive,
    ) -> Result<(), TryReserveError> {
        let primitive = self.add_primitive(primitive)?;
        for first in set_bits(covered_quads(&coverage)) {
            let x = left + first as u32 % BLOCK_SIDE;
            let y = top + first as u32 / BLOCK_SIDE;
            let first_pixel = pixel_index(x % TILE_SIDE, y % TILE_SIDE) as u16;
            let quad = Quad { first_pixel, coverage: quad_coverage(&coverage, first), primitive };
            self.add_entry(self.grid.index(x / TILE_SIDE, y / TILE_SIDE), quad)?;
        }
        Ok(())
    }

    /// Its bounds must not be empty.
    #[inline(always)]
    pub(crate) fn add_shape(&mut self, shape: Shape, primitive: Primitive) -> Result<(), TryReserveError> {
        let entry = Quad { primitive: self.shapes.len() as u32, ..Quad::default() };
        let primitive = self.add_primitive(primitive)?;
        claim_ahead(&self.shapes);
        try_push(&mut self.shapes, (shape, primitive))?;
        let Rect { start, end } = Grid::new(&shape.bounds).tiles;
        // A shape that lies in one row or column of tiles reaches all of them.
        let may_miss_tiles = end[0] - start[0] > 1 && end[1] - start[1] > 1;
        for row in start[1]..end[1] {
            for column in start[0]..end[0] {
                if !may_miss_tiles || shape.edges.iter().all(|edge| edge.touches(&tile_pixels(column, row))) {
                    self.add_entry(self.grid.index(column, row), entry)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_entry(&mut self, tile: usize, entry: Quad) -> Result<(), TryReserveError> {
        let bin = &self.bins[tile];
        if bin.chunks_seen != self.chunks.len() || bin.entries.len() == bin.entries.capacity() {
            self.make_room(tile)?;
        }
        let entries = &mut self.bins[tile].entries;
        claim_ahead(entries);
        entries.push(entry);
        self.entries += 1;
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, tile: usize) -> Result<(), TryReserveError> {
        let bin = &mut self.bins[tile];
        let before = bin.entries.capacity();
        bin.entries.try_reserve(1)?;
        self.capacity += bin.entries.capacity() - before;
        if bin.chunks_seen == self.chunks.len() { Ok(()) } else { self.begin_run(tile) }
    }

    fn begin_run(&mut self, tile: usize) -> Result<(), TryReserveError> {
        let bin = &mut self.bins[tile];
        if bin.runs.is_empty() {
            try_push(&mut self.used_bins, tile as u32)?;
        }
        let before = bin.runs.capacity();
        try_push(&mut bin.runs, [self.chunks.len() as u32 - 1, bin.entries.len() as u32])?;
        self.capacity += bin.runs.capacity() - before;
        self.entries += 1;
        self.open_runs += 1;
        bin.chunks_seen = self.chunks.len();
        Ok(())
    }
}
