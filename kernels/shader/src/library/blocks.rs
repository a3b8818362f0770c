//! The BC formats. A texel is first [picked](pick) from its block, and its components are [decoded](decode) from that.
//!
//! BC1 to BC5 blend two endpoints. BC6H and BC7 have too many modes for vector code, so the host decodes them.

use softtensor_image::{Codec, Field, Numeric, srgb};

use super::formats;
use crate::ir::{Alu, Builder, Service, Ty, Value, Values};

/// The fields of red, green and blue in an endpoint of BC1.
const RGB565: [Field; 3] =
    [Field { offset: 11, bits: 5 }, Field { offset: 5, bits: 6 }, Field { offset: 0, bits: 5 }];

/// The largest unsigned number that [`decode`] gives for a normalised component.
pub fn largest(codec: Codec, component: usize) -> u32 {
    match (codec, component) {
        (Codec::Bc1 | Codec::Bc1Opaque | Codec::Bc2 | Codec::Bc3, 0..3) => (1 << RGB565[component].bits) - 1,
        (Codec::Bc2, _) => 15,
        _ => 255,
    }
}

/// What the words of a `block` say about its texel `number`: mostly pairs of endpoints and the texel's index.
pub fn pick(b: &Builder, codec: Codec, block: &[Value], number: Value) -> Values {
    let colour = |half: &[Value]| [half[0], b.wrap(b.shr(half[1], b.shl(number, 1)), 2)];
    let is_early = || b.ult(number, 8);
    let channel = |half: &[Value]| {
        let indices = b.select(is_early(), b.or(b.shr(half[0], 16), b.shl(half[1], 16)), b.shr(half[1], 8));
        [half[0], b.wrap(b.shr(indices, b.mul(b.and(number, 7), 3)), 3)]
    };
    let by_host = |results: &[Ty]| {
        b.call(Service::DecodeBlock(codec), b.boolean(true), &[block, &[number]].concat(), results)
    };
    match codec {
        Codec::Bc1 | Codec::Bc1Opaque => Values::from_slice(&colour(block)),
        Codec::Bc2 => {
            let alpha = b.wrap(b.shr(b.select(is_early(), block[0], block[1]), b.shl(number, 2)), 4);
            colour(&block[2..]).into_iter().chain([alpha]).collect()
        }
        Codec::Bc3 => colour(&block[2..]).into_iter().chain(channel(block)).collect(),
        Codec::Bc4 | Codec::Bc5 => block.chunks(2).flat_map(channel).collect(),
        Codec::Bc6 | Codec::Bc6Signed => by_host(&[Ty::B32; 2]),
        Codec::Bc7 => by_host(&[Ty::B32]),
    }
}

/// A component of a picked texel, not yet divided by its unit.
pub fn decode(b: &Builder, codec: Codec, numeric: Numeric, component: usize, picked: &[Value]) -> Value {
    let field = |bits: u8| Field { offset: bits * component as u8, bits };
    match (codec, component) {
        (Codec::Bc6 | Codec::Bc6Signed, _) => formats::decode_field(b, field(16), Numeric::Float, picked),
        (Codec::Bc7, _) => {
            formats::decode_field(b, field(8), if component == 3 { Numeric::Unorm } else { numeric }, picked)
        }
        (Codec::Bc4 | Codec::Bc5, _) => channel(b, numeric, picked[2 * component], picked[2 * component + 1]),
        (Codec::Bc3, 3) => channel(b, Numeric::Unorm, picked[2], picked[3]),
        (Codec::Bc2, 3) => b.unary(Alu::SToF, picked[2]),
        _ => {
            let [endpoints, index] = [picked[0], picked[1]];
            let is_bc1 = b.boolean(matches!(codec, Codec::Bc1 | Codec::Bc1Opaque));
            let has_black = b.and(is_bc1, b.not(b.ult(b.shr(endpoints, 16), b.wrap(endpoints, 16))));
            let is_black = b.and(has_black, b.eq(index, 3));
            if component == 3 {
                return b.replace(is_black, 0.0, b.word(255f32.to_bits()));
            }
            let ends =
                [0, 16].map(|start| Field { offset: RGB565[component].offset + start, ..RGB565[component] });
            let ends = ends.map(|field| formats::decode_field(b, field, Numeric::Unorm, &[endpoints]));
            let step = b.replace(has_black, 0.5, b.word((1f32 / 3.0).to_bits()));
            let value = b.replace(is_black, 0.0, between(b, ends, index, step));
            if numeric != Numeric::Srgb {
                return value;
            }
            let byte = b.fma(value, 255.0 / f64::from(largest(codec, component)), 0.5001);
            b.look_up(&srgb::TO_LINEAR, b.and(b.unary(Alu::FToS, byte), 255))
        }
    }
}

/// Indices 0 and 1 are the endpoints, and each further one is a `step` more of the way between them.
fn between(b: &Builder, [first, second]: [Value; 2], index: Value, step: Value) -> Value {
    let number = b.unary(Alu::SToF, index);
    let weight = b.select(b.ult(index, 2), number, b.fmul(b.fsub(number, 1.0), step));
    b.fma(b.fsub(second, first), weight, first)
}

/// A channel of BC3, BC4 or BC5.
fn channel(b: &Builder, numeric: Numeric, endpoints: Value, index: Value) -> Value {
    let fields = [0, 8].map(|offset| Field { offset, bits: 8 });
    let is_signed = numeric == Numeric::Snorm;
    let [first, second] = fields.map(|field| {
        formats::decode_field(b, field, if is_signed { Numeric::Sint } else { Numeric::Uint }, &[endpoints])
    });
    let has_extremes = b.not(b.slt(second, first));
    let step = b.replace(has_extremes, 0.2, b.word((1f32 / 7.0).to_bits()));
    let value =
        between(b, fields.map(|field| formats::decode_field(b, field, numeric, &[endpoints])), index, step);
    let [least, most]: [f32; 2] = if is_signed { [-127.0, 127.0] } else { [0.0, 255.0] };
    let extreme = b.select(b.eq(index, 6), b.word(least.to_bits()), b.word(most.to_bits()));
    b.select(b.and(has_extremes, b.not(b.ult(index, 6))), extreme, value)
}
