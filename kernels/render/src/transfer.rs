//! Moves texels between the rows of an image and the planes of a tile.

use std::ops::Range;

use softtensor_image::{Encoding, Field, View};
use softtensor_raster::{BLOCK_SIDE, TILE_SIDE};
use softtensor_tensor::{Isa, Span};

use crate::Rect;
use crate::surface::{Plane, Surface};

const SIDE: usize = BLOCK_SIDE as usize;

/// The texels of one row of blocks, as the image has them: by row, block and column.
type Strip<const SIZE: usize> = [[[[u8; SIZE]; SIDE]; SIDE]; SIDE];
/// The same part of a plane: by block, row and column.
type Blocks = [[[u32; SIDE]; SIDE]; SIDE];

#[repr(align(64))]
struct Aligned<T>(T);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// One sample of some pixels of a tile, and their place in an image.
pub struct Transfer<'a> {
    /// From the first of the texels on.
    bytes: Span<'a>,
    row_pitch: usize,
    size: usize,
    /// Within the tile.
    pixels: Rect,
    /// The bits that the plane holds, if the texels have others too.
    field: Option<Field>,
    sample: usize,
}

impl<'a> Transfer<'a> {
    /// `pixels` lie in one tile. `None` if the view has none of them.
    pub fn new(surface: &Surface, view: &View<'a>, pixels: &Rect, layer: u32, sample: usize) -> Option<Self> {
        let (level, format) = (&view.levels()[0], view.format());
        let [width, height, slices] = level.extent;
        let pixels = pixels.intersection(&Rect { start: [0; 2], end: [width, height] });
        let slice = layer * view.samples + sample as u32;
        let field = match format.encoding {
            Encoding::Fields([field, ..]) if surface.is_aspect && format.shares_texels() => Some(field),
            _ => None,
        };
        let [x, y] = pixels.start;
        (!pixels.is_empty() && slice < slices).then(|| Self {
            bytes: view.span().clamped(level.offset_of([x, y, slice], format.size), usize::MAX),
            row_pitch: level.row_pitch,
            size: format.size,
            pixels: pixels.relative_to([x - x % TILE_SIDE, y - y % TILE_SIDE]),
            field,
            sample,
        })
    }

    pub fn run(&self, isa: Isa, direction: Direction, surface: &Surface, tile: &mut [Plane]) {
        let planes = &mut surface.planes(tile)[self.sample..];
        isa.vectorize(
            #[inline(always)]
            || match self.size {
                1 => self.run_sized::<1, 1>(direction, planes, surface.samples),
                2 => self.run_sized::<2, 1>(direction, planes, surface.samples),
                4 => self.run_sized::<4, 1>(direction, planes, surface.samples),
                8 => self.run_sized::<8, 2>(direction, planes, surface.samples),
                _ => self.run_sized::<16, 4>(direction, planes, surface.samples),
            },
        );
    }

    /// Every `plane_step`th of the planes is one of the texels' words.
    #[inline(always)]
    fn run_sized<const SIZE: usize, const WORDS: usize>(
        &self,
        direction: Direction,
        planes: &mut [Plane],
        plane_step: usize,
    ) {
        let Aligned(strip) = &mut Aligned([[[[0; SIZE]; SIDE]; SIDE]; SIDE]);
        let [top, bottom] = [self.pixels.start[1] as usize, self.pixels.end[1] as usize];
        for number in top / SIDE..bottom.div_ceil(SIDE) {
            let rows = top.max(number * SIDE)..bottom.min((number + 1) * SIDE);
            if direction == Direction::Load || self.field.is_some() {
                self.copy_rows(Direction::Load, rows.clone(), strip);
            }
            let mut parts = planes
                .iter_mut()
                .step_by(plane_step)
                .map(|plane| &mut bytemuck::cast_slice_mut::<u32, Blocks>(&mut plane[..SIDE.pow(4)])[number]);
            let mut part = || parts.next().expect("the surface has a plane for each word");
            match (self.field, direction) {
                (None, Direction::Load) => unpack::<SIZE, WORDS>(strip, std::array::from_fn(|_| part())),
                (None, Direction::Store) => pack::<SIZE, WORDS>(std::array::from_fn(|_| part()), strip),
                (Some(field), _) => move_field(direction, field, strip, part()),
            }
            if direction == Direction::Store {
                self.copy_rows(Direction::Store, rows, strip);
            }
        }
    }

    #[inline(always)]
    fn copy_rows<const SIZE: usize>(
        &self,
        direction: Direction,
        rows: Range<usize>,
        strip: &mut Strip<SIZE>,
    ) {
        let Rect { start, end } = self.pixels;
        for y in rows {
            let row =
                strip[y % SIDE].as_flattened_mut()[start[0] as usize..end[0] as usize].as_flattened_mut();
            let memory = self.bytes.clamped((y - start[1] as usize) * self.row_pitch, row.len());
            match direction {
                Direction::Load => memory.copy_to(row),
                Direction::Store => memory.copy_from(row),
            }
        }
    }
}

#[inline(always)]
fn word_of<const SIZE: usize>(texel: &[u8; SIZE], word: usize) -> u32 {
    let mut bytes = [0; 4];
    bytes[..SIZE.min(4)].copy_from_slice(&texel[4 * word..][..SIZE.min(4)]);
    u32::from_le_bytes(bytes)
}

#[inline(always)]
fn set_word<const SIZE: usize>(texel: &mut [u8; SIZE], word: usize, value: u32) {
    texel[4 * word..][..SIZE.min(4)].copy_from_slice(&value.to_le_bytes()[..SIZE.min(4)]);
}

/// Calls `visit(block, row, column)` for each pixel of a strip.
#[inline(always)]
fn for_each_pixel(mut visit: impl FnMut(usize, usize, usize)) {
    for block in 0..SIDE {
        for row in 0..SIDE {
            for column in 0..SIDE {
                visit(block, row, column);
            }
        }
    }
}

#[inline(always)]
fn unpack<const SIZE: usize, const WORDS: usize>(strip: &Strip<SIZE>, planes: [&mut Blocks; WORDS]) {
    for (word, plane) in planes.into_iter().enumerate() {
        for_each_pixel(|block, row, column| {
            plane[block][row][column] = word_of(&strip[row][block][column], word)
        });
    }
}

#[inline(always)]
fn pack<const SIZE: usize, const WORDS: usize>(planes: [&mut Blocks; WORDS], strip: &mut Strip<SIZE>) {
    for_each_pixel(|block, row, column| {
        for (word, plane) in planes.iter().enumerate() {
            set_word(&mut strip[row][block][column], word, plane[block][row][column]);
        }
    });
}

/// Moves one field of the texels, and leaves their other bits.
#[inline(always)]
fn move_field<const SIZE: usize>(
    direction: Direction,
    field: Field,
    strip: &mut Strip<SIZE>,
    plane: &mut Blocks,
) {
    let word = usize::from(field.offset / 32) % SIZE.div_ceil(4);
    let shift = field.offset % 32;
    let mask = u32::MAX >> (32 - field.bits);
    match direction {
        Direction::Load => for_each_pixel(|block, row, column| {
            plane[block][row][column] = word_of(&strip[row][block][column], word) >> shift & mask;
        }),
        Direction::Store => for_each_pixel(|block, row, column| {
            let texel = &mut strip[row][block][column];
            let others = word_of(texel, word) & !(mask << shift);
            set_word(texel, word, others | (plane[block][row][column] & mask) << shift);
        }),
    }
}
