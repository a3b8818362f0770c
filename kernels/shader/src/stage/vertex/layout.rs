//! The loop over the vertices of a batch.

use softtensor_image::{Format, View};

use super::VertexOutputs;
use crate::ir::{Builder, Builtin, Export, NOWHERE, Node, Op, Stability, Ty, Value, Values, field};
use crate::library::{formats, texels};
use crate::stage::graphics::Link;
use crate::stage::invocation::Invocation;

/// The stage's regions.
const VERTEX_INDICES: u32 = 0;
const INSTANCE_INDICES: u32 = 1;
const PLANES: u32 = 2;
const VARYINGS: u32 = 3;
pub const FIRST_ATTRIBUTE: u32 = 4;

/// Positions among the launch words.
mod launch {
    pub const COUNT: u8 = 0;
    pub const PLANE_BYTES: u8 = 1;
    pub const BASE_VERTEX: u8 = 2;
    pub const BASE_INSTANCE: u8 = 3;
    pub const DRAW_INDEX: u8 = 4;
    pub const VIEW_INDEX: u8 = 5;
}

/// What the code depends on of an [`Attribute`](super::Attribute).
#[derive(Clone, Copy, PartialEq)]
pub struct Fetch {
    pub location: u32,
    pub format: Format,
    pub stride: u32,
    pub divisor: Option<u32>,
}

impl Fetch {
    fn components(&self, b: &Builder, region: Value, vertex: Value, instance: Value) -> Values {
        let first_instance = b.launch(launch::BASE_INSTANCE);
        let element = match self.divisor {
            None => vertex,
            Some(0) => first_instance,
            Some(1) => instance,
            Some(divisor) => b.add(first_instance, b.udiv(b.sub(instance, first_instance), divisor)),
        };
        // A wild index must not wrap round into the buffer.
        let offset = b.mul(b.umin(element, NOWHERE / self.stride.max(1)), self.stride);
        let bytes = self.format.size as u32;
        // An attribute that lies partly beyond the buffer is out of bounds as a whole.
        let is_inside = b.ult(b.add(offset, bytes - 1), b.field(region, field::LENGTH, Ty::B32));
        let offset = b.select(is_inside, offset, b.word(NOWHERE));
        let piece = 1 << (bytes | self.stride).trailing_zeros().min(2);
        let words = texels::load_words(b, [region, offset], bytes, piece, Stability::Constant);
        formats::decode(b, self.format, View::IDENTITY, &words)
    }
}

pub fn lay_out(
    b: &Builder,
    invocation: &Invocation,
    fetches: &[Fetch],
    outputs: VertexOutputs,
    links: &[Link],
) {
    let region = |number| invocation.region(b, number);
    b.count(b.word(0), b.launch(launch::COUNT), invocation.lanes(), |first| {
        let number = b.add(first, b.lane());
        let index =
            |list| texels::load_words(b, [region(list), b.shl(number, 2)], 4, 4, Stability::Constant)[0];
        b.open(Node::If(b.ult(number, b.launch(launch::COUNT))));
        let [vertex, instance] = [VERTEX_INDICES, INSTANCE_INDICES].map(index);
        let exports = invocation.inline(b, |op, _| {
            let Op::Builtin(builtin) = op else { return None };
            Some(match builtin {
                Builtin::VertexIndex => vertex,
                Builtin::InstanceIndex => instance,
                Builtin::BaseVertex => b.launch(launch::BASE_VERTEX),
                Builtin::BaseInstance => b.launch(launch::BASE_INSTANCE),
                Builtin::DrawIndex => b.launch(launch::DRAW_INDEX),
                Builtin::ViewIndex => b.launch(launch::VIEW_INDEX),
                Builtin::Input(varying) => {
                    let (number, fetch) = (FIRST_ATTRIBUTE..)
                        .zip(fetches)
                        .find(|(_, fetch)| fetch.location == u32::from(varying.0 / 4))?;
                    fetch.components(b, region(number), vertex, instance)[usize::from(varying.0 % 4)]
                }
                _ => return None,
            })
        });

        let exported = |export| exports.get(&export).copied().unwrap_or(b.word(0));
        let store =
            |list, offset, value| b.access(Op::Store, 4, [region(list), offset, b.boolean(true)], &[value]);
        for (plane, export) in (0u32..).zip(outputs.exports()) {
            store(
                PLANES,
                b.add(b.shl(number, 2), b.mul(b.launch(launch::PLANE_BYTES), plane)),
                exported(export),
            );
        }
        let value_of = |link: &Link| {
            let value = exported(Export::Varying(link.varying));
            if link.is_times_w { b.fmul(value, exported(Export::Position(3))) } else { value }
        };
        let start = b.mul(number, 4 * outputs.varying_words);
        for (word, value) in (0u32..).zip(Vec::from_iter(links.iter().map(value_of))) {
            store(VARYINGS, b.add(start, 4 * word), value);
        }
        b.close();
    });
}
