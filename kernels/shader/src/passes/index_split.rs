//! Index splitting: taking shifts and masks of an invocation's index apart, as in `id / 8` and `id % 8`.
//!
//! Such an index is the lane's number in its low bits and a uniform number in the rest. Working on the two
//! separately keeps the lanes' offsets constant, so that accesses need no gather.

use rustc_hash::FxHashMap;

use crate::analysis::Ranges;
use crate::ir::{Alu, Builder, Op, Ty, Value};

/// How deep into an expression the search looks.
const MAX_DEPTH: u32 = 8;

/// The sum of a uniform value and of one that depends on the lane's number alone.
struct Sum {
    uniform: Value,
    own: Value,
    /// A limit on `own`.
    largest: u32,
}

pub struct IndexSplitter {
    lanes: u32,
    /// The amounts by which phis grow in each iteration.
    pub steps: FxHashMap<Value, u32>,
}

impl IndexSplitter {
    pub fn new(lanes: u32) -> Self {
        Self { lanes, steps: FxHashMap::default() }
    }

    /// `alu(value, constant)` as such a sum, if no carry between the parts of `value` can change it.
    pub fn separate(
        &self,
        b: &Builder,
        ranges: &mut Ranges,
        alu: Alu,
        [value, constant]: [Value; 2],
    ) -> Option<Value> {
        let bits = b.as_constant(constant).filter(|_| b.ty(value) == Ty::B32 && b.is_varying(value))? as u32;
        let Sum { uniform, own, largest } = self.as_sum(b, value, MAX_DEPTH)?;
        let zeros = self.zeros(b, uniform, MAX_DEPTH);
        let low = u32::MAX.unbounded_shr(32 - zeros);
        let mut cannot_wrap =
            || largest < 1 << 31 && ranges.of(b, uniform).is_some_and(|(least, _)| least >= 0);
        let is_exact = largest <= low
            || (alu == Alu::And && bits <= low)
            || (alu == Alu::Shr && bits % 32 <= zeros && cannot_wrap());
        if !is_exact {
            return None;
        }
        if alu == Alu::Shr && largest >> (bits % 32) == 0 {
            return Some(b.shr(uniform, bits));
        }
        let [upper, lower] = if alu == Alu::Shr { [bits; 2] } else { [bits & !low, bits & low] };
        Some(b.add(b.alu(alu, &[uniform, b.word(upper)]), b.alu(alu, &[own, b.word(lower)])))
    }

    fn as_sum(&self, b: &Builder, value: Value, depth: u32) -> Option<Sum> {
        if !b.is_varying(value) {
            return Some(Sum { uniform: value, own: b.word(0), largest: 0 });
        }
        let alu = match b.op(value) {
            Op::Lane => return Some(Sum { uniform: b.word(0), own: value, largest: self.lanes - 1 }),
            Op::Alu(alu @ (Alu::Add | Alu::Mul | Alu::Shl | Alu::Shr | Alu::And)) => alu,
            _ => return None,
        };
        let [x, y] = b.operands(value, alu)?;
        let first = self.as_sum(b, x, depth.checked_sub(1)?)?;
        if alu == Alu::Add {
            let second = self.as_sum(b, y, depth - 1)?;
            let largest = first.largest.checked_add(second.largest)?;
            return Some(Sum {
                uniform: b.add(first.uniform, second.uniform),
                own: b.add(first.own, second.own),
                largest,
            });
        }
        let (bits, is_own) = (b.as_constant(y)? as u32, b.as_constant(first.uniform) == Some(0));
        let largest = match alu {
            Alu::Mul => first.largest.checked_mul(bits)?,
            Alu::Shl => first.largest.checked_mul(1 << (bits % 32))?,
            Alu::Shr if is_own => first.largest >> (bits % 32),
            Alu::And if is_own => first.largest.min(bits),
            _ => return None,
        };
        Some(Sum { uniform: b.alu(alu, &[first.uniform, y]), own: b.alu(alu, &[first.own, y]), largest })
    }

    /// How many of the lowest bits of `value` are always zero.
    fn zeros(&self, b: &Builder, value: Value, depth: u32) -> u32 {
        if let (Some(step), 1..) = (self.steps.get(&value), depth) {
            let initial = b.instructions()[value].args[0];
            return step.trailing_zeros().min(self.zeros(b, initial, depth - 1));
        }
        let (Op::Alu(alu), 1..) = (b.op(value), depth) else {
            return b.as_constant(value).map_or(0, |bits| (bits as u32).trailing_zeros());
        };
        let Some([x, y]) = b.operands(value, alu) else { return 0 };
        let [of_x, of_y] = [x, y].map(|operand| move || self.zeros(b, operand, depth - 1));
        let count = b.as_constant(y).map(|count| count as u32 % 32);
        match alu {
            Alu::Add | Alu::Sub => of_x().min(of_y()),
            Alu::And => of_x().max(of_y()),
            Alu::Mul => (of_x() + of_y()).min(32),
            Alu::Shl => (of_x() + count.unwrap_or(0)).min(32),
            Alu::Shr => count.map_or(0, |count| of_x().saturating_sub(count)),
            _ => 0,
        }
    }
}
