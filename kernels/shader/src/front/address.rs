//! Accesses through device addresses that were computed from another address.
//!
//! Finding an address's allocation takes a call for each distinct value. A base plus an index is nearly
//! always in the base's allocation, and the base is usually the same in every lane, so that is tried first.

use softtensor_spirv::Result;

use super::Lowering;
use super::pointer::{Pointer, Space};
use crate::ir::{Alu, Builder, Node, Op, Ty, Value, Values, field};

/// How deep into an address's expression to look.
const MAX_DEPTH: u32 = 4;

/// Whether a 64-bit value is a sum of indices and of products, which no allocation's address is likely to be.
fn is_distance(b: &Builder, value: Value, depth: u32) -> bool {
    match b.op(value) {
        Op::Const(_) | Op::Alu(Alu::ZeroExtend | Alu::SignExtend | Alu::Mul) => true,
        Op::Alu(Alu::Shl) => b.operands(value, Alu::Shl).is_some_and(|[_, count]| is_small(b, count)),
        _ => (b.operands::<2>(value, Alu::Add))
            .is_some_and(|terms| depth > 0 && terms.iter().all(|&term| is_distance(b, term, depth - 1))),
    }
}

fn is_small(b: &Builder, count: Value) -> bool {
    b.as_constant(count).is_some_and(|count| count < 32)
}

/// The low 32 bits of `value`, computed in 32 bits as far as may be, so that later passes can split them.
fn low_word(b: &Builder, value: Value, depth: u32) -> Value {
    if let (Op::Alu(alu @ (Alu::Add | Alu::Mul | Alu::Shl)), 1..) = (b.op(value), depth)
        && let Some([x, y]) = b.operands(value, alu)
        && (alu != Alu::Shl || is_small(b, y))
    {
        return b.alu(alu, &[x, y].map(|operand| low_word(b, operand, depth - 1)));
    }
    b.unary(Alu::Narrow, value)
}

/// An address as a base and the low 32 bits of a distance from it.
fn base_and_distance(b: &Builder, address: Value) -> (Value, Value) {
    let (mut base, mut distance) = (address, b.word(0));
    for _ in 0..MAX_DEPTH {
        let Some([x, y]) = b.operands(base, Alu::Add) else { break };
        let splits = |&(_, term): &(Value, Value)| is_distance(b, term, MAX_DEPTH);
        let Some((rest, term)) = [(x, y), (y, x)].into_iter().find(splits) else { break };
        (base, distance) = (rest, b.add(distance, low_word(b, term, MAX_DEPTH)));
    }
    (base, distance)
}

/// Runs `access` on `pointer`, or on an equal that is cheaper to use.
pub fn through_base(
    cx: &mut Lowering,
    pointer: Pointer,
    mut access: impl FnMut(&mut Lowering, Pointer) -> Result<Values>,
) -> Result<Values> {
    let b = cx.b;
    let (address, (base, distance)) = match pointer.space {
        Space::Physical(address) if !cx.observed.accesses && !cx.observed.order => {
            (address, base_and_distance(b, address))
        }
        _ => return access(cx, pointer),
    };
    if base == address {
        return access(cx, pointer);
    }
    let (region, start) = cx.place(Pointer { space: Space::Physical(base), ..pointer })?;
    let position = b.sub(
        b.add(address, b.unary(Alu::ZeroExtend, pointer.offset)),
        b.field(region, field::ADDRESS, Ty::B64),
    );
    // Staying in the first half of the largest region leaves room for the value's own size.
    let is_near = b.ult(position, b.umin(b.field(region, field::LENGTH, Ty::B64), 1u64 << 31));
    let near = Pointer {
        space: Space::Memory { region, constant: false },
        offset: b.add(start, distance),
        ..pointer
    };
    let [near, far] = [(is_near, near), (b.not(is_near), pointer)].map(|(condition, pointer)| {
        b.open(Node::If(condition));
        let values = access(cx, pointer);
        b.close();
        values
    });
    Ok(near?.into_iter().zip(far?).map(|(near, far)| b.select(is_near, near, far)).collect())
}
