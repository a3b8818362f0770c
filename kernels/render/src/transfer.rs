//! Moves texels between the rows of an image and the planes of a tile.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::Pod;
use softtensor_image::{Encoding, Field, View};
use softtensor_raster::{BLOCK_SIDE, TILE_SIDE};
use softtensor_tensor::{Isa, Span};

use crate::Rect;
use crate::surface::{Plane, Surface};

const SIDE: usize = BLOCK_SIDE as usize;

/// A texel as some words, of which a narrow one has only the low bits.
trait Texel<const WORDS: usize>: Pod {
    fn from_words(words: [u32; WORDS]) -> Self;
    fn words(self) -> [u32; WORDS];
}

impl<const WORDS: usize> Texel<WORDS> for [u32; WORDS] {
    #[inline(always)]
    fn from_words(words: [u32; WORDS]) -> Self {
        words
    }

    #[inline(always)]
    fn words(self) -> [u32; WORDS] {
        self
    }
}

macro_rules! narrow_texels {
    ($($texel:ty)*) => {$(
        impl Texel<1> for $texel {
            #[inline(always)]
            fn from_words([word]: [u32; 1]) -> Self {
                word as Self
            }

            #[inline(always)]
            fn words(self) -> [u32; 1] {
                [self.into()]
            }
        }
    )*};
}

narrow_texels!(u8 u16);

/// The texels of one row of blocks, as the image has them: by row, block and column.
type Strip<T> = [[[T; SIDE]; SIDE]; SIDE];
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
                1 => self.run_sized::<u8, 1>(direction, planes, surface.samples),
                2 => self.run_sized::<u16, 1>(direction, planes, surface.samples),
                4 => self.run_sized::<[u32; 1], 1>(direction, planes, surface.samples),
                8 => self.run_sized::<[u32; 2], 2>(direction, planes, surface.samples),
                _ => self.run_sized::<[u32; 4], 4>(direction, planes, surface.samples),
            },
        );
    }

    /// Every `plane_step`th of the planes is one of the texels' words.
    #[inline(always)]
    fn run_sized<T: Texel<WORDS>, const WORDS: usize>(
        &self,
        direction: Direction,
        planes: &mut [Plane],
        plane_step: usize,
    ) {
        let Aligned(strip) = &mut Aligned([[[T::zeroed(); SIDE]; SIDE]; SIDE]);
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
                (None, Direction::Load) => unpack::<T, WORDS>(strip, from_fn(|_| part())),
                (None, Direction::Store) => pack::<T, WORDS>(from_fn(|_| part()), strip),
                (Some(field), _) => move_field(direction, field, strip, part()),
            }
            if direction == Direction::Store {
                self.copy_rows(Direction::Store, rows, strip);
            }
        }
    }

    #[inline(always)]
    fn copy_rows<T: Pod>(&self, direction: Direction, rows: Range<usize>, strip: &mut Strip<T>) {
        let Rect { start, end } = self.pixels;
        for y in rows {
            let row = bytemuck::cast_slice_mut(
                &mut strip[y % SIDE].as_flattened_mut()[start[0] as usize..end[0] as usize],
            );
            let memory = self.bytes.clamped((y - start[1] as usize) * self.row_pitch, row.len());
            match direction {
                Direction::Load => memory.copy_to(row),
                Direction::Store => memory.copy_from(row),
            }
        }
    }
}

/// Reads a row of a block whole before it is written, which lets the compiler make vectors of it.
#[inline(always)]
fn unpack<T: Texel<WORDS>, const WORDS: usize>(strip: &Strip<T>, mut planes: [&mut Blocks; WORDS]) {
    for block in 0..SIDE {
        for (row, texels) in strip.iter().enumerate() {
            let texels = texels[block];
            for (word, plane) in planes.iter_mut().enumerate() {
                plane[block][row] = from_fn(|column| texels[column].words()[word]);
            }
        }
    }
}

#[inline(always)]
fn pack<T: Texel<WORDS>, const WORDS: usize>(planes: [&mut Blocks; WORDS], strip: &mut Strip<T>) {
    for block in 0..SIDE {
        for (row, texels) in strip.iter_mut().enumerate() {
            let words: [_; WORDS] = from_fn(|word| planes[word][block][row]);
            texels[block] = from_fn(|column| T::from_words(from_fn(|word| words[word][column])));
        }
    }
}

/// Moves one field of the texels, and leaves their other bits.
#[inline(always)]
fn move_field<T: Texel<WORDS>, const WORDS: usize>(
    direction: Direction,
    field: Field,
    strip: &mut Strip<T>,
    plane: &mut Blocks,
) {
    let shift = field.offset % 32;
    let masks: [u32; WORDS] = from_fn(|word| {
        if word == usize::from(field.offset / 32) { u32::MAX >> (32 - field.bits) << shift } else { 0 }
    });
    for (block, plane) in plane.iter_mut().enumerate() {
        for (texels, values) in strip.iter_mut().zip(plane) {
            let (before, own) = (texels[block], *values);
            let extract =
                |texel: T| (0..WORDS).fold(0, |all, word| all | texel.words()[word] & masks[word]) >> shift;
            let insert = |texel: T, value: u32| {
                T::from_words(from_fn(|word| {
                    texel.words()[word] & !masks[word] | value << shift & masks[word]
                }))
            };
            match direction {
                Direction::Load => *values = from_fn(|column| extract(before[column])),
                Direction::Store => texels[block] = from_fn(|column| insert(before[column], own[column])),
            }
        }
    }
}
