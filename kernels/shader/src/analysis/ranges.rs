//! Range analysis of 32-bit values.
//!
//! Back ends drop bounds checks on its word, so a range must hold whatever bits an undefined value has. A value is
//! undefined after its construct, and so only values that are in scope have a range.

use rustc_hash::FxHashMap;

use crate::ir::{Alu, Builder, Function, Op, Ty, Value};

/// How deep into an expression the analysis looks.
const MAX_DEPTH: u32 = 16;

/// The least and the greatest value of a number, read as signed.
pub type Range = (i32, i32);

pub struct Ranges {
    lanes: u32,
    /// The waves that take turns at barriers.
    waves: u32,
    known: FxHashMap<Value, Option<Range>>,
}

/// Where a question is asked.
#[derive(Clone, Copy)]
struct Point<'a> {
    function: &'a Function,
    is_in_scope: &'a dyn Fn(Value) -> bool,
    depth: u32,
}

impl Ranges {
    pub fn new(lanes: u32, waves: u32) -> Self {
        Self { lanes, waves, known: FxHashMap::default() }
    }

    /// The range of `value` at a point of a function, if that is less than everything.
    pub fn at(
        &mut self,
        function: &Function,
        is_in_scope: &dyn Fn(Value) -> bool,
        value: Value,
    ) -> Option<Range> {
        self.range(Point { function, is_in_scope, depth: MAX_DEPTH }, value)
    }

    /// The same at the point that a builder has reached.
    pub fn of(&mut self, b: &Builder, value: Value) -> Option<Range> {
        self.at(&b.instructions(), &|value| b.is_in_scope(value), value)
    }

    /// Gives a phi a range, which must hold in every lane and every iteration.
    pub fn assume(&mut self, phi: Value, range: Range) {
        self.known.insert(phi, Some(range));
    }

    fn range(&mut self, point: Point, value: Value) -> Option<Range> {
        if !(point.is_in_scope)(value) {
            return None;
        }
        // While a value is in scope, the same operands of it are, so its range stays what it was.
        if let Some(&range) = self.known.get(&value) {
            return range;
        }
        let range = self.derive(Point { depth: point.depth.checked_sub(1)?, ..point }, value);
        self.known.insert(value, range);
        range
    }

    fn derive(&mut self, point: Point, value: Value) -> Option<Range> {
        let inst = &point.function[value];
        let alu = match inst.op {
            _ if inst.ty != Ty::B32 => return None,
            Op::Const(bits) => return Some((bits as i32, bits as i32)),
            Op::Lane => return Some((0, self.lanes as i32 - 1)),
            Op::WaveNumber => return Some((0, self.waves as i32 - 1)),
            Op::Load(access, _) if access.bytes < 4 => return Some((0, (1 << (8 * access.bytes)) - 1)),
            Op::Alu(alu) => alu,
            _ => return None,
        };
        let &[.., x, y] = &inst.args[..] else { return None };
        let constant = point.function.constant(y).map(|bits| bits as u32);
        let mut range = |operand| self.range(point, operand);
        let mut greatest_unsigned =
            |operand| range(operand).filter(|&(least, _)| least >= 0).map(|(_, most)| most);
        match alu {
            Alu::And | Alu::UMin => Some((0, [x, y].into_iter().filter_map(greatest_unsigned).min()?)),
            Alu::Shr => {
                let most = greatest_unsigned(x).map_or(u32::MAX, |most| most as u32);
                Some((0, i32::try_from(most >> (constant? % 32)).ok()?))
            }
            Alu::Select => {
                let [x, y] = [range(x)?, range(y)?];
                Some((x.0.min(y.0), x.1.max(y.1)))
            }
            Alu::Add => {
                let [x, y] = [range(x)?, range(y)?];
                Some((x.0.checked_add(y.0)?, x.1.checked_add(y.1)?))
            }
            Alu::Sub => {
                let [x, y] = [range(x)?, range(y)?];
                Some((x.0.checked_sub(y.1)?, x.1.checked_sub(y.0)?))
            }
            Alu::Mul | Alu::Shl => {
                let [x, y] = [
                    range(x)?,
                    if alu == Alu::Shl { (1 << (constant? % 32), 1 << (constant? % 32)) } else { range(y)? },
                ];
                let corners = [
                    x.0.checked_mul(y.0)?,
                    x.0.checked_mul(y.1)?,
                    x.1.checked_mul(y.0)?,
                    x.1.checked_mul(y.1)?,
                ];
                Some((corners.into_iter().min()?, corners.into_iter().max()?))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_for_any_bits_in_the_unknown_values() {
        use Alu::*;
        let mut bounded = 0;
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let word = |random: &mut fastrand::Rng| (random.i32(..) >> random.u32(..32)) as u32;
            let b = Builder::new();
            let mut ranges = Ranges::new(64, 1);
            // Each value, with what it is in one run.
            let mut values = vec![(b.lane(), random.u32(..64)), (b.launch(0), word(&mut random))];
            for _ in 0..60 {
                let bits = word(&mut random);
                values.push((b.word(bits), bits));
                let alu = random.choice([Add, Sub, Mul, Shl, Shr, And, UMin]).unwrap();
                let [x, y] = [(); 2].map(|()| values[random.usize(..values.len())]);
                let value = b.alu(alu, &[x.0, y.0]);
                let bits = alu.evaluate(Ty::B32, [x.1.into(), y.1.into(), 0]).unwrap() as u32;
                if let Some((least, most)) = ranges.of(&b, value) {
                    assert!((least..=most).contains(&(bits as i32)), "seed {seed}");
                    bounded += u32::from(least < most);
                }
                values.push((value, bits));
            }
        }
        assert!(bounded > 1000);
    }
}
