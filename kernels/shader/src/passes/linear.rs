//! Table look-ups in place of long chains that are linear in the bits of one word, as in CRCs and shift registers.

use std::array::from_fn;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rewrite::Rewrite;
use crate::ir::{Alu, Builder, Function, Node, Op, Ty, Value};

/// Shorter chains are faster than a look-up.
const MIN_LENGTH: u32 = 20;
/// The bits that index one table. A table of 16 words fits a vector.
const DIGIT_BITS: usize = 4;

/// The exclusive or of `constant` and the columns of the bits that are set in `root`. A boolean is bit 0.
#[derive(Clone, Copy)]
struct Affine {
    root: Option<Value>,
    columns: [u32; 32],
    constant: u32,
}

impl Affine {
    fn constant(constant: u32) -> Self {
        Self { root: None, columns: [0; 32], constant }
    }

    fn identity(root: Value) -> Self {
        Self { root: Some(root), columns: from_fn(|bit| 1 << bit), constant: 0 }
    }

    /// The bits that depend on the root.
    fn variable_bits(&self) -> u32 {
        self.columns.iter().fold(0, |bits, column| bits | column)
    }

    fn as_constant(&self) -> Option<u32> {
        (self.variable_bits() == 0).then_some(self.constant)
    }

    /// `linear` must distribute over exclusive or.
    fn map(&self, linear: impl Fn(u32) -> u32) -> Self {
        Self { root: self.root, columns: self.columns.map(&linear), constant: linear(self.constant) }
    }

    fn xor(&self, other: &Self) -> Option<Self> {
        let columns = from_fn(|bit| self.columns[bit] ^ other.columns[bit]);
        let is_common = self.root.zip(other.root).is_none_or(|(own, other)| own == other);
        is_common.then(|| Self {
            root: self.root.or(other.root),
            columns,
            constant: self.constant ^ other.constant,
        })
    }

    /// Any `function` of a value that has only one variable bit.
    fn of_one_bit(&self, function: impl Fn(u32) -> Option<u32>) -> Option<Self> {
        let bit = Some(self.variable_bits()).filter(|bits| bits.is_power_of_two())?;
        let [constant, flipped] = [function(self.constant)?, function(self.constant ^ bit)?];
        let columns = self.columns.map(|column| if column == 0 { 0 } else { constant ^ flipped });
        Some(Self { root: self.root, columns, constant })
    }

    /// `ty` is the last operand's.
    fn apply(alu: Alu, ty: Ty, args: &[Self]) -> Option<Self> {
        let evaluate = |x: u32, y: u32| alu.evaluate(ty, [x.into(), y.into(), 0]).map(|bits| bits as u32);
        match (alu, args) {
            (Alu::Xor, [x, y]) => x.xor(y),
            (Alu::Or, [x, y]) if (x.variable_bits() | x.constant) & (y.variable_bits() | y.constant) == 0 => {
                x.xor(y)
            }
            (Alu::And | Alu::Shl | Alu::Shr | Alu::Sar, [x, y]) if y.root.is_none() => {
                Some(x.map(|bits| evaluate(bits, y.constant).unwrap_or(0)))
            }
            (Alu::Select, [condition, yes, no]) => {
                let difference = yes.xor(no)?.as_constant()?;
                condition.map(|bit| bit * difference).xor(no)
            }
            (Alu::Eq | Alu::Ne | Alu::Mul | Alu::Sub | Alu::Add, [x, y]) => {
                match (x.as_constant(), y.as_constant()) {
                    (_, Some(y)) => x.of_one_bit(|x| evaluate(x, y)),
                    (Some(x), _) => y.of_one_bit(|y| evaluate(x, y)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn look_up(&self, b: &Builder, root: Value, tables: &mut Vec<u8>) -> Value {
        let (mut sum, mut moved) = (b.word(self.constant), BTreeMap::<i32, u32>::new());
        for (first, columns) in (0u32..).step_by(DIGIT_BITS).zip(self.columns.chunks(DIGIT_BITS)) {
            // Bits that only move need no table.
            if columns.iter().all(|column| column.count_ones() <= 1) {
                for (bit, column) in (first..).zip(columns).filter(|(_, column)| **column != 0) {
                    *moved.entry(column.ilog2() as i32 - bit as i32).or_default() |= 1 << bit;
                }
                continue;
            }
            let offset =
                b.add(b.shl(b.and(b.shr(root, first), (1 << DIGIT_BITS) - 1), 2), tables.len() as u32);
            for digit in 0..1 << DIGIT_BITS {
                let chosen = columns.iter().enumerate().filter(|(bit, _)| digit >> bit & 1 != 0);
                tables.extend(chosen.fold(0, |word, (_, column)| word ^ column).to_le_bytes());
            }
            sum = b.xor(sum, b.table_word(offset));
        }
        moved.into_iter().fold(sum, |sum, (distance, bits)| {
            b.xor(sum, b.shr(b.shl(b.and(root, bits), distance.max(0)), (-distance).max(0)))
        })
    }
}

/// The values that end long chains, as functions of the chains' starts.
fn endings(function: &Function) -> FxHashMap<Value, Affine> {
    // Each with the length of its longest path, and the number of its uses that carry the chain on.
    let mut chains = FxHashMap::<Value, (Affine, u32, u32)>::default();
    let is_word = |affine: &Affine| affine.root.is_none_or(|root| function[root].ty == Ty::B32);
    for value in function.values() {
        let inst = &function[value];
        let (Op::Alu(alu), Some(&last), Ty::B32 | Ty::Bool) = (inst.op, inst.args.last(), inst.ty) else {
            continue;
        };
        let starts = matches!(alu, Alu::And | Alu::Xor | Alu::Shl | Alu::Shr | Alu::Sar);
        if function[last].ty == Ty::B64 || !(starts || inst.args.iter().any(|arg| chains.contains_key(arg))) {
            continue;
        }
        let operand = |arg: &Value| match (function.constant(*arg), chains.get(arg)) {
            (Some(bits), _) => Affine::constant(bits as u32),
            (None, chain) => chain.map_or_else(|| Affine::identity(*arg), |chain| chain.0),
        };
        let args: SmallVec<[Affine; 3]> = inst.args.iter().map(operand).collect();
        if let Some(affine) =
            Affine::apply(alu, function[last].ty, &args).filter(|_| args.iter().all(is_word))
        {
            let mut length = 0;
            for arg in &inst.args {
                chains.entry(*arg).and_modify(|chain| (length, chain.2) = (chain.1.max(length), chain.2 + 1));
            }
            chains.insert(value, (affine, length + 1, 0));
        }
    }
    chains.retain(|&value, chain| chain.1 >= MIN_LENGTH && function[value].ty == Ty::B32);
    let uses = if chains.is_empty() { Vec::new() } else { function.use_counts() };
    let ends = chains.into_iter().filter(|(value, chain)| uses[value.index()] > chain.2);
    ends.map(|(value, chain)| (value, chain.0)).collect()
}

/// The function with look-ups, if that is shorter. Appends to the program's `tables`.
pub fn tabulate(function: Function, tables: &mut Vec<u8>) -> Function {
    let endings = endings(&function);
    if endings.is_empty() {
        return function;
    }
    let (b, partners, kept) = (Builder::new(), function.partners(), tables.len());
    let mut rewrite = Rewrite::new(&function, &b);
    for (position, &node) in function.body.iter().enumerate() {
        if let Node::Inst(value) = node
            && let Some(affine @ Affine { root: Some(root), .. }) = endings.get(&value)
        {
            rewrite.set(value, affine.look_up(&b, rewrite.get(*root), tables));
        } else {
            rewrite.copy_node(position, &partners);
        }
    }
    let tabulated = super::prune(b.finish());
    if tabulated.body.len() < function.body.len() {
        return tabulated;
    }
    tables.truncate(kept);
    function
}
