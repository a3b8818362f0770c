//! Where texels lie in memory, and reading and writing single ones.

use softtensor_image::{Encoding, Format, MAX_LEVELS};

use super::image::Request;
use super::{blocks, formats};
use crate::ir::{Alu, Builder, Op, Stability, Ty, Value, Values, WINDOW_BITS, field, region};

/// Where one mip level of an image lies in its region.
#[derive(Clone, Copy)]
pub struct Level {
    image: Value,
    /// These two have 64 bits if the image is huge.
    start: Value,
    slice_pitch: Value,
    row_pitch: Value,
    pub extents: [Value; 3],
}

impl Level {
    pub fn first(b: &Builder, image: Value, is_huge: bool) -> Self {
        let ty = if is_huge { Ty::B64 } else { Ty::B32 };
        Self {
            image,
            start: b.constant(ty, 0),
            slice_pitch: b.field(image, field::STRIDES + 2, ty),
            row_pitch: b.field(image, field::STRIDES + 1, Ty::B32),
            extents: [0, 1, 2].map(|axis| b.field(image, field::EXTENTS + axis, Ty::B32)),
        }
    }

    /// Level `number` of the image of a `request`.
    pub fn new(b: &Builder, request: &Request, number: Value) -> Self {
        let first = Self::first(b, request.image, request.view.is_huge);
        if b.as_constant(number) == Some(0) || !request.view.has_mipmaps {
            return first;
        }
        let column = b.add(
            b.shl(b.umin(number, MAX_LEVELS as u32), 2),
            b.field(request.image, field::LEVEL_TABLE, Ty::B32),
        );
        let entry = |row: u32| {
            b.constant_word(region::LEVEL_TABLES, b.add(column, row * 4 * (MAX_LEVELS as u32 + 1)))
        };
        let offset = |low, high| {
            if request.view.is_huge { b.regroup(&[entry(low), entry(high)], 32, 64)[0] } else { entry(low) }
        };
        let mut extents = first.extents;
        for side in &mut extents[..request.axes().into()] {
            *side = b.alu(Alu::UMax, &[b.shr(*side, number), b.word(1)]);
        }
        Self { start: offset(0, 3), row_pitch: entry(1), slice_pitch: offset(2, 4), extents, ..first }
    }

    pub fn contains(&self, b: &Builder, texel: [Value; 3]) -> Value {
        let axes = texel
            .into_iter()
            .zip(self.extents)
            .filter(|&(coordinate, _)| b.as_constant(coordinate) != Some(0));
        axes.fold(b.boolean(true), |all, (coordinate, extent)| b.and(all, b.ult(coordinate, extent)))
    }

    /// The region and the offset of a texel, or of a block, of `bytes` bytes.
    pub fn locate(&self, b: &Builder, [x, y, z]: [Value; 3], bytes: u32) -> [Value; 2] {
        // A slice fits 32 bits.
        let in_slice = b.add(b.mul(x, bytes), b.mul(y, self.row_pitch));
        let offset = b.add(
            b.add(self.start, b.fit(in_slice, self.start)),
            b.mul(b.fit(z, self.start), self.slice_pitch),
        );
        if b.ty(offset) == Ty::B32 {
            return [self.image, offset];
        }
        let window =
            b.emit(Op::Window, Ty::B32, &[self.image, b.unary(Alu::Narrow, b.shr(offset, WINDOW_BITS))]);
        [window, b.wrap(b.unary(Alu::Narrow, offset), WINDOW_BITS)]
    }
}

/// The largest pieces in which texels of `format` can be accessed, given their alignment.
fn piece_bytes(format: Format) -> u32 {
    1 << format.size.trailing_zeros().min(2)
}

/// The words of `bytes` bytes at a `place`, from loads of `piece` bytes each.
pub fn load_words(
    b: &Builder,
    [region, offset]: [Value; 2],
    bytes: u32,
    piece: u32,
    stability: Stability,
) -> Values {
    let load = |start| {
        b.access(
            |access| Op::Load(access, stability),
            piece,
            [region, b.add(offset, start), b.boolean(true)],
            &[],
        )
    };
    let pieces: Values = (0..bytes).step_by(piece as usize).map(load).collect();
    b.regroup(&pieces, 8 * piece, 32)
}

/// The words that [`formats::decode_scaled`] takes. They are garbage for a texel that does not exist.
pub fn load(b: &Builder, request: &Request, level: &Level, [x, y, z]: [Value; 3]) -> Values {
    let format = request.view.format;
    let bytes = format.size as u32;
    let words = |at| load_words(b, level.locate(b, at, bytes), bytes, piece_bytes(format), request.stability);
    let Encoding::Blocks(codec) = format.encoding else { return words([x, y, z]) };
    let block = words([b.shr(x, 2), b.shr(y, 2), z]);
    blocks::pick(b, codec, &block, b.or(b.shl(b.and(y, 3), 2), b.and(x, 3)))
}

/// Zeros stand for a texel or a level that does not exist.
pub fn fetch(b: &Builder, request: &Request, texel: [Value; 3], number: Value) -> Values {
    let format = request.view.format;
    let level = Level::new(b, request, number);
    let mut exists = level.contains(b, texel);
    if b.as_constant(number) != Some(0) {
        exists = b.and(exists, b.ult(number, b.field(request.image, field::LEVELS, Ty::B32)));
    }
    let words = load(b, request, &level, texel);
    let or_zero = |value| b.select(exists, value, b.word(0));
    if format.block_side() == 1 {
        return formats::decode(
            b,
            format,
            request.view.swizzle,
            &Values::from_iter(words.into_iter().map(or_zero)),
        );
    }
    // A block of zeros does not decode to zeros.
    formats::swizzle(b, format, request.view.swizzle, |component| {
        or_zero(formats::normalize(
            b,
            format,
            component,
            formats::decode_scaled(b, format, component, &words),
        ))
    })
}

pub fn write(b: &Builder, request: &Request, texel: [Value; 3], components: &[Value], mask: Value) {
    let format = request.view.format;
    let level = Level::new(b, request, b.word(0));
    let [region, offset] = level.locate(b, texel, format.size as u32);
    let mask = b.and(mask, level.contains(b, texel));
    let piece = piece_bytes(format);
    let pieces = b.regroup(&formats::encode(b, format, components), 32, 8 * piece);
    for (start, bits) in (0..format.size as u32).step_by(piece as usize).zip(pieces) {
        b.access(Op::Store, piece, [region, b.add(offset, start), mask], &[bits]);
    }
}
