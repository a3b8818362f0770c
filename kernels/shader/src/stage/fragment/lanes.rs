//! Which fragment each lane of a wave has, and the memory that goes with it.

use std::mem::offset_of;

use softtensor_raster::{BLOCK_SIDE, Block, Primitive, Quad, TILE_SIDE};

use super::{PLANE_WORDS, launch, regions};
use crate::ir::{Builder, CHUNK_LANES, Node, Op, Stability, Ty, Value};
use crate::library::subgroup;
use crate::stage::invocation::Invocation;

const BLOCK_PIXELS: u32 = BLOCK_SIDE * BLOCK_SIDE;
/// No load of the shader's own has this. A wave reads each word of the tile only before it writes it.
const TILE_STABILITY: Stability = Stability::Epoch(u32::MAX);

/// What the rasteriser's records are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// A wave is whole rows of a block. Neighbours in a row are neighbouring lanes, which suits tiles and textures.
    Block,
    /// Each four lanes are a quad, of any primitive.
    Quad,
}

/// The fragments of one wave.
pub struct Lanes<'a> {
    pub b: &'a Builder,
    invocation: &'a Invocation,
    unit: Unit,
    /// The offsets of the lane's record, and of its primitive.
    record: Value,
    primitive: Value,
    /// The lane's pixel in the tile, as the sum of the first of its wave or quad and the distance from there.
    first_pixel: Value,
    own_pixel: Value,
}

impl<'a> Lanes<'a> {
    /// Builds a loop that runs `body` on each wave of the batch. A pixel has `samples` samples.
    pub fn for_each(
        b: &'a Builder,
        invocation: &'a Invocation,
        unit: Unit,
        samples: u32,
        body: impl FnOnce(&Self),
    ) {
        let lanes = invocation.lanes();
        let count = b.launch(launch::FRAGMENTS);
        let blank = |record| Self {
            b,
            invocation,
            unit,
            record,
            primitive: b.word(0),
            first_pixel: b.word(0),
            own_pixel: b.word(0),
        };
        if unit == Unit::Quad {
            return b.count(b.word(0), count, lanes / 4, |first| {
                let quad = blank(b.mul(b.add(first, b.shr(b.lane(), 2)), size_of::<Quad>() as u32));
                let corner = b.or(b.and(b.lane(), 1), b.mul(b.and(b.lane(), 2), BLOCK_SIDE / 2));
                // Past the end of the list a quad reads as empty.
                body(&Self {
                    primitive: quad.primitive_at(offset_of!(Quad, primitive)),
                    first_pixel: b.wrap(quad.record_word(0), 16),
                    own_pixel: corner,
                    ..quad
                });
            });
        }
        b.count(b.word(0), b.mul(count, BLOCK_PIXELS), lanes, |first| {
            let block = blank(b.mul(b.udiv(first, BLOCK_PIXELS), size_of::<Block>() as u32));
            let first_pixel =
                b.add(block.record_word(offset_of!(Block, first_pixel)), b.urem(first, BLOCK_PIXELS));
            let wave = Self {
                primitive: block.primitive_at(offset_of!(Block, primitive)),
                first_pixel,
                own_pixel: b.lane(),
                ..block
            };
            let words = (0..samples).flat_map(|sample| wave.coverage_words(b.word(sample)));
            let covered = words.fold(b.word(0), |all, word| b.or(all, word));
            b.open(Node::If(b.ne(b.wrap(covered, lanes.min(32)), 0)));
            body(&wave);
            b.close();
        });
    }

    /// A word of one of the stage's regions that stay as they are.
    pub fn read(&self, region: u32, offset: Value) -> Value {
        let b = self.b;
        let place = [self.invocation.region(b, region), offset, b.boolean(true)];
        b.access(|access| Op::Load(access, Stability::Constant), 4, place, &[])
    }

    fn record_word(&self, offset: usize) -> Value {
        self.read(regions::FRAGMENTS, self.b.add(self.record, offset as u32))
    }

    fn primitive_at(&self, offset: usize) -> Value {
        self.b.mul(self.record_word(offset), size_of::<Primitive>() as u32)
    }

    /// The word at `offset` in the lane's [`Primitive`].
    pub fn primitive_word(&self, offset: usize) -> Value {
        self.read(regions::PRIMITIVES, self.b.add(self.primitive, offset as u32))
    }

    /// The word at `offset` in the [`FragmentConstants`](super::FragmentConstants).
    pub fn constant(&self, offset: usize) -> Value {
        self.read(regions::CONSTANTS, self.b.word(offset as u32))
    }

    /// The bits of a block's coverage that belong to this wave, from the lowest bit of the first word on.
    fn coverage_words(&self, sample: Value) -> Vec<Value> {
        let b = self.b;
        let start = b.add(b.add(self.record, offset_of!(Block, coverage) as u32), b.shl(sample, 3));
        let word = |index: Value| self.read(regions::FRAGMENTS, b.add(start, b.shl(index, 2)));
        if self.invocation.lanes() == BLOCK_PIXELS {
            return vec![word(b.word(0)), word(b.word(1))];
        }
        vec![b.shr(word(b.and(b.shr(self.first_pixel, 5), 1)), self.first_pixel)]
    }

    /// Whether the primitive covers a sample of the lane's pixel.
    pub fn covers(&self, sample: Value) -> Value {
        let b = self.b;
        let lane = b.lane();
        let own_bit = |word, bit| b.and(word, b.shl(b.word(1), bit));
        let bit = match self.unit {
            Unit::Quad => own_bit(b.shr(self.record_word(0), b.add(b.shl(sample, 2), 16)), b.and(lane, 3)),
            Unit::Block => match self.coverage_words(sample)[..] {
                [low, high] => own_bit(b.select(b.ult(lane, 32), low, high), lane),
                ref words => own_bit(words[0], lane),
            },
        };
        b.ne(bit, 0)
    }

    /// The column or the row of the lane's pixel in the framebuffer.
    pub fn pixel(&self, axis: u8) -> Value {
        let b = self.b;
        let along = |index| {
            let [block, within] = [b.udiv(index, BLOCK_PIXELS), b.urem(index, BLOCK_PIXELS)];
            let digit =
                |number, base: u32| if axis == 0 { b.urem(number, base) } else { b.udiv(number, base) };
            b.add(b.mul(digit(block, TILE_SIDE / BLOCK_SIDE), BLOCK_SIDE), digit(within, BLOCK_SIDE))
        };
        b.add(b.add(b.launch(launch::TILE_ORIGIN + axis), along(self.first_pixel)), along(self.own_pixel))
    }

    /// The lane's number in its chunk, in which each four are a quad.
    pub fn chunk_lane(&self) -> Value {
        let b = self.b;
        let lane = b.lane();
        match self.unit {
            Unit::Quad => b.and(lane, CHUNK_LANES - 1),
            Unit::Block => b.or(b.or(b.and(lane, 1), b.shr(b.and(lane, 8), 2)), b.shl(b.and(lane, 6), 1)),
        }
    }

    /// `value` as the lane has it whose [`Self::chunk_lane`] is `number`.
    pub fn shuffle(&self, value: Value, number: Value) -> Value {
        let b = self.b;
        let lane = match self.unit {
            Unit::Quad => number,
            Unit::Block => {
                b.or(b.or(b.and(number, 1), b.shl(b.and(number, 2), 2)), b.shr(b.and(number, 12), 1))
            }
        };
        subgroup::shuffle(b, value, lane)
    }

    /// The lanes in which `condition` holds, by their [`Self::chunk_lane`].
    pub fn ballot(&self, condition: Value) -> Value {
        let b = self.b;
        let ordered = if self.unit == Unit::Quad { condition } else { self.shuffle(condition, b.lane()) };
        b.emit(Op::Ballot, Ty::B32, &[ordered])
    }

    /// Whether `condition` holds anywhere in the lane's quad.
    pub fn in_quad(&self, condition: Value) -> Value {
        let b = self.b;
        let across = |flags, step: u32| b.or(flags, self.shuffle(flags, b.xor(self.chunk_lane(), step)));
        b.ne([1, 2].into_iter().fold(b.replace(condition, 1, b.word(0)), across), 0)
    }

    /// Where the word of a `sample` is for the pixel at `distance` from the first, given the plane of the first sample.
    fn in_tile(&self, plane: usize, sample: Value, distance: Value, mask: Value) -> [Value; 3] {
        let b = self.b;
        let start = b.add(b.mul(b.add(sample, plane as u32), PLANE_WORDS as u32), self.first_pixel);
        [self.invocation.region(b, regions::TILE), b.shl(b.add(start, distance), 2), mask]
    }

    pub fn load(&self, plane: usize, sample: Value) -> Value {
        let b = self.b;
        let load = |distance| {
            b.access(
                |access| Op::Load(access, TILE_STABILITY),
                4,
                self.in_tile(plane, sample, distance, b.boolean(true)),
                &[],
            )
        };
        if self.unit == Unit::Block {
            return load(self.own_pixel);
        }
        // Two rows for each quad cost less than a load for each lane.
        let [is_right, is_lower] = [1, 2].map(|bit| b.ne(b.and(b.lane(), bit), 0));
        let [upper, lower] =
            [0, BLOCK_SIDE].map(|left| b.select(is_right, load(b.word(left + 1)), load(b.word(left))));
        b.select(is_lower, lower, upper)
    }

    pub fn store(&self, plane: usize, sample: Value, mask: Value, word: Value) {
        self.b.access(Op::Store, 4, self.in_tile(plane, sample, self.own_pixel, mask), &[word]);
    }

    /// Adds the samples that have `passed` to the lane's count.
    pub fn count(&self, passed: &[Value]) {
        let b = self.b;
        let place = [self.invocation.region(b, regions::COUNTS), b.shl(b.lane(), 2), b.boolean(true)];
        let before = b.access(|access| Op::Load(access, TILE_STABILITY), 4, place, &[]);
        let after = passed.iter().fold(before, |count, &passed| b.select(passed, b.add(count, 1), count));
        b.access(Op::Store, 4, place, &[after]);
    }
}
