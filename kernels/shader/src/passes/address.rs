//! Splitting offsets into a varying part, a uniform part and a constant.
//!
//! The varying part is then usually invariant in every loop and shared by many accesses, and the
//! executors can see how lanes relate: consecutive, close together or scattered.

use rustc_hash::FxHashMap;

use crate::ir::{Alu, Builder, Ty, Value};

/// How deep into an expression a split looks.
const MAX_DEPTH: u32 = 12;

/// Three numbers whose sum, modulo 2^32, is an offset.
#[derive(Clone, Copy)]
pub struct Split {
    pub varying: Value,
    pub uniform: Value,
    pub constant: u32,
}

/// Splits `offset` in the builder's innermost block.
pub fn split(b: &Builder, offset: Value) -> Split {
    Splitter { b, done: FxHashMap::default() }.split(offset, MAX_DEPTH)
}

struct Splitter<'a> {
    b: &'a Builder,
    done: FxHashMap<Value, Split>,
}

impl Splitter<'_> {
    fn split(&mut self, value: Value, depth: u32) -> Split {
        if let Some(&split) = self.done.get(&value) {
            return split;
        }
        let b = self.b;
        let zero = Split { varying: b.word(0), uniform: b.word(0), constant: 0 };
        let split = match b.as_constant(value) {
            Some(bits) => Split { constant: bits as u32, ..zero },
            None => match depth.checked_sub(1).and_then(|depth| self.split_operation(value, depth)) {
                Some(split) => split,
                None if b.is_varying(value) => Split { varying: value, ..zero },
                None => Split { uniform: value, ..zero },
            },
        };
        self.done.insert(value, split);
        split
    }

    fn split_operation(&mut self, value: Value, depth: u32) -> Option<Split> {
        let b = self.b;
        for alu in [Alu::Add, Alu::Sub] {
            if let Some([x, y]) = b.operands(value, alu) {
                let (x, y) = (self.split(x, depth), self.split(y, depth));
                return Some(Split {
                    varying: b.alu(alu, &[x.varying, y.varying]),
                    uniform: b.alu(alu, &[x.uniform, y.uniform]),
                    constant: alu.evaluate(Ty::B32, [x.constant.into(), y.constant.into(), 0])? as u32,
                });
            }
        }
        let (term, factor) = match b.operands(value, Alu::Shl) {
            Some([term, count]) => (term, b.shl(b.word(1), count)),
            None => match b.operands(value, Alu::Mul)? {
                [x, y] if b.is_varying(y) => (y, x),
                [x, y] => (x, y),
            },
        };
        let constant = b.as_constant(factor);
        if b.is_varying(factor) || (constant.is_none() && !b.is_varying(term)) {
            return None;
        }
        let term = self.split(term, depth);
        let (varying, uniform) = (b.mul(term.varying, factor), b.mul(term.uniform, factor));
        Some(match constant {
            Some(bits) => Split { varying, uniform, constant: term.constant.wrapping_mul(bits as u32) },
            None => Split { varying, uniform: b.add(uniform, b.mul(factor, term.constant)), constant: 0 },
        })
    }
}
