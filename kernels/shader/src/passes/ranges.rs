//! Range analysis of the values that a builder has made so far.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::ir::{Alu, Builder, Op, Ty, Value};

/// How deep into an expression the analysis looks.
const MAX_DEPTH: u32 = 16;

/// The least and the greatest value of a 32-bit number, read as signed.
pub type Range = RangeInclusive<i32>;

pub struct Ranges {
    lanes: u32,
    known: FxHashMap<Value, Option<Range>>,
}

impl Ranges {
    pub fn new(lanes: u32) -> Self {
        Self { lanes, known: FxHashMap::default() }
    }

    /// The range of `value` in the lanes in which it is defined, if that is less than everything.
    pub fn of(&mut self, b: &Builder, value: Value) -> Option<Range> {
        self.within(b, value, MAX_DEPTH)
    }

    fn within(&mut self, b: &Builder, value: Value, depth: u32) -> Option<Range> {
        if let Some(range) = self.known.get(&value) {
            return range.clone();
        }
        let range = self.derive(b, value, depth.checked_sub(1)?);
        self.known.insert(value, range.clone());
        range
    }

    fn derive(&mut self, b: &Builder, value: Value, depth: u32) -> Option<Range> {
        let alu = match b.op(value) {
            _ if b.ty(value) != Ty::B32 => return None,
            Op::Const(bits) => return Some(bits as i32..=bits as i32),
            Op::Lane => return Some(0..=self.lanes as i32 - 1),
            Op::Load(access, _) if access.bytes < 4 => return Some(0..=(1 << (8 * access.bytes)) - 1),
            Op::Alu(alu) => alu,
            _ => return None,
        };
        if let Some([_, yes, no]) = b.operands(value, Alu::Select) {
            let [yes, no] = [self.within(b, yes, depth)?, self.within(b, no, depth)?];
            return Some(*yes.start().min(no.start())..=*yes.end().max(no.end()));
        }
        let [x, y] = b.operands(value, alu)?;
        let count = b.as_constant(y).map(|count| count as u32 % 32);
        let mut range = |operand| self.within(b, operand, depth).map(Range::into_inner);
        let mut unsigned = |operand| range(operand).filter(|&(least, _)| least >= 0);
        match alu {
            Alu::And | Alu::UMin => {
                Some(0..=[x, y].into_iter().filter_map(unsigned).map(|(_, most)| most).min()?)
            }
            Alu::Shr => {
                let count = count.filter(|&count| count > 0)?;
                Some(0..=(unsigned(x).map_or(u32::MAX, |(_, most)| most as u32) >> count) as i32)
            }
            Alu::Add => {
                let [x, y] = [range(x)?, range(y)?];
                Some(x.0.checked_add(y.0)?..=x.1.checked_add(y.1)?)
            }
            Alu::Sub => {
                let [x, y] = [range(x)?, range(y)?];
                Some(x.0.checked_sub(y.1)?..=x.1.checked_sub(y.0)?)
            }
            Alu::Mul | Alu::Shl => {
                let factor = if alu == Alu::Shl { 1 << count? } else { b.as_constant(y)? as i32 };
                let (least, most) = range(x)?;
                let ends = [least.checked_mul(factor)?, most.checked_mul(factor)?];
                Some(ends[0].min(ends[1])..=ends[0].max(ends[1]))
            }
            _ => None,
        }
    }
}
