//! Random functions without races and without undefined results.

use fastrand::Rng;

use crate::ir::Alu::{self, *};
use crate::ir::{Atomic, Builder, Builtin, Function, Node, Op, Stability, Ty, Value, region};

const INPUT: u32 = region::FIRST_DESCRIPTOR;
const OUTPUT: u32 = INPUT + 1;
const TYPES: [Ty; 4] = [Ty::B32, Ty::B32, Ty::B64, Ty::Bool];

const INTEGER: [Alu; 35] = [
    Add,
    Sub,
    Mul,
    UMulHigh,
    UDiv,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    UMin,
    UMax,
    SMin,
    SMax,
    LeadingZeros,
    CountOnes,
    DotBytes,
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    Select,
    FEq,
    FLt,
    FLe,
    ZeroExtend,
    SignExtend,
    Narrow,
    FToS,
    FToU,
    ToHalf,
    ToE4M3,
];
/// The bits of a NaN may differ between executors, so these results are cleaned.
const FLOAT: [Alu; 18] = [
    FAdd, FSub, FMul, FDiv, Fma, Sqrt, FMin, FMax, Floor, Ceil, Trunc, RoundEven, FExtend, FNarrow, SToF,
    UToF, FromHalf, FromE5M2,
];

struct Generator<'a> {
    random: &'a mut Rng,
    b: &'a Builder,
    /// The values that may be used here.
    values: Vec<Value>,
    /// The invocation's number in the dispatch, and their total.
    number: Value,
    total: u32,
    invocations: u32,
    shares: bool,
    output_bytes: u32,
}

/// A function, and the bytes of output that it writes to. It uses shared memory only if it `shares`.
pub fn function(random: &mut Rng, invocations: u32, groups: u32, shares: bool) -> (Function, usize) {
    let b = Builder::new();
    let (group, local) = (b.builtin(Builtin::GroupId(0)), b.builtin(Builtin::LocalIndex));
    let number = b.add(b.mul(group, invocations), local);
    let mut values = vec![
        group,
        local,
        number,
        b.builtin(Builtin::GroupCount(0)),
        b.ult(local, 2),
        b.unary(ZeroExtend, number),
    ];
    values.extend([0, 1, 2].map(|axis| b.builtin(Builtin::LocalId(axis))));
    let total = invocations * groups;
    let mut generator =
        Generator { random, b: &b, values, number, total, invocations, shares, output_bytes: 0 };
    generator.statements(0);
    (0..6).for_each(|_| generator.store());
    let output_bytes = generator.output_bytes as usize;
    assert!(!b.is_mistyped());
    (b.finish(), output_bytes)
}

impl Generator<'_> {
    fn pick(&mut self, ty: Ty) -> Value {
        let b = self.b;
        let mut candidates = self.values.iter().rev().copied().filter(|&value| b.ty(value) == ty);
        let reach = self.random.choice([2, 6, 40]).unwrap();
        candidates.nth(self.random.usize(..reach)).unwrap_or_else(|| match self.random.u32(..4) {
            0 => b.constant(ty, self.random.u64(..70)),
            1 => b.constant(ty, 1 << self.random.u32(..ty.width())),
            2 => b.constant(ty, self.random.u64(..)),
            _ => b.like(b.constant(ty, 0), self.random.f64() * 8.0 - 4.0),
        })
    }

    fn any(&mut self) -> Value {
        let ty = self.random.choice(TYPES).unwrap();
        self.pick(ty)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..60 >> depth) {
            match self.random.u32(..24) {
                0 | 1 if depth < 3 => self.branch(depth),
                2 if depth < 3 => self.repeat(depth),
                3 | 4 => self.load(),
                5 => self.store(),
                8 => self.logic(),
                7 if self.random.bool() => self.atomics(),
                7 => self.common_atomic(),
                6 if depth == 0 && self.shares => self.exchange(),
                _ => self.arithmetic(),
            }
        }
    }

    fn arithmetic(&mut self) {
        let b = self.b;
        let is_float = self.random.u32(..3) == 0;
        let alu = *self.random.choice(if is_float { &FLOAT[..] } else { &INTEGER }).unwrap();
        let Some(signature) = alu.signature(self.random.choice(TYPES).unwrap()) else { return };
        let mut args: Vec<_> =
            signature[..3].iter().filter(|&&ty| ty != Ty::Void).map(|&ty| self.pick(ty)).collect();
        match alu {
            UDiv => args[1] = b.alu(UMax, &[args[1], b.like(args[1], 1)]),
            Fma => {
                args.iter_mut().for_each(|arg| *arg = if self.random.bool() { b.fneg(*arg) } else { *arg })
            }
            _ => {}
        }
        let result = b.alu(alu, &args);
        self.values.push(if is_float { b.replace(b.is_nan(result), 0, result) } else { result });
    }

    /// Rotations, and bitwise operations whose inner results nothing else uses.
    fn logic(&mut self) {
        let (b, ty) = (self.b, self.random.choice([Ty::B32, Ty::B64]).unwrap());
        let mut result = self.pick(ty);
        for _ in 0..self.random.u32(1..6) {
            let (alu, count) = (self.random.choice([And, Or, Xor]).unwrap(), self.random.u32(1..ty.width()));
            result = match self.random.u32(..4) {
                0 => b.alu(alu, &[b.shl(result, count), b.shr(result, ty.width() - count)]),
                1 => b.alu(alu, &[b.not(self.pick(ty)), result]),
                _ => b.alu(alu, &[result, self.pick(ty)]),
            };
        }
        self.values.push(result);
    }

    fn branch(&mut self, depth: u32) {
        let (b, condition, visible) = (self.b, self.pick(Ty::Bool), self.values.len());
        b.open(Node::If(condition));
        self.statements(depth + 1);
        let results = [(); 3].map(|()| self.any());
        b.close();
        self.values.truncate(visible);
        for result in results {
            let otherwise = self.pick(b.ty(result));
            self.values.push(b.select(condition, result, otherwise));
        }
    }

    fn repeat(&mut self, depth: u32) {
        let b = self.b;
        let initial: Vec<_> = (0..self.random.choice([1, 3, 30]).unwrap()).map(|_| self.any()).collect();
        let step = self.random.choice([1, 1, 3, 8, 64]).unwrap();
        let [start, end] = [3, 7].map(|most| match self.random.u32(..4) {
            0 => b.word(self.random.u32(..=most * step)),
            1 => b.mul(b.and(b.add(b.shr(self.values[1], self.random.u32(..8)), 4), most), step),
            _ => b.mul(b.and(self.pick(Ty::B32), most), step),
        });
        b.open(Node::Loop);
        let counter = b.phi(start, true);
        let phis: Vec<_> = initial.into_iter().map(|value| b.phi(value, true)).collect();
        self.values.extend(phis.iter().chain([&counter]));
        let mut visible = 0;
        let tests_first = self.random.bool();
        for is_test in [tests_first, !tests_first] {
            if is_test {
                b.proceed_while(b.ult(counter, end));
                visible = self.values.len();
            } else {
                let (row, bytes) = (b.mul(self.number, self.random.u32(1..9)), 1 << self.random.u32(..3));
                let index = b.shr(b.add(row, counter), self.random.choice([0, 0, 1, 3, 5]).unwrap());
                let place = [b.word(INPUT), b.mul(index, bytes), b.boolean(true)];
                self.values.push(b.access(|access| Op::Load(access, Stability::Epoch(0)), bytes, place, &[]));
                self.statements(depth + 1);
            }
        }
        b.carry(counter, b.add(counter, step));
        phis.into_iter().for_each(|phi| b.carry(phi, self.pick(b.ty(phi))));
        b.close();
        self.values.truncate(visible);
    }

    fn load(&mut self) {
        let b = self.b;
        let bytes = 1 << self.random.u32(..4);
        let index = match self.random.u32(..8) {
            6 | 7 => {
                let scaled = b.add(b.mul(self.number, self.random.u32(1..4)), 8 * self.random.i32(-2..5));
                let digit = b.alu(
                    self.random.choice([Shr, And, Xor]).unwrap(),
                    &[scaled, b.word(self.random.u32(..70))],
                );
                b.add(digit, b.and(self.number, self.random.u32(..8)))
            }
            0 => self.pick(Ty::B32),
            1 => b.and(self.pick(Ty::B32), 0xff),
            2 => b.udiv(self.number, self.random.u32(1..5)),
            3 => self.values[self.random.usize(6..9)],
            _ => b.mul(self.number, self.random.choice([1, 1, 2, 3, 4, 9]).unwrap()),
        };
        let region = match self.random.u32(..8) {
            0 => b.emit(Op::Resolve(0), Ty::B32, &[b.and(self.pick(Ty::B32), 2)]),
            _ => b.word(INPUT),
        };
        let first = self.random.i32(-3..3);
        for element in first..first + self.random.i32(1..6) {
            let place = [region, b.mul(b.add(index, element), bytes), b.boolean(true)];
            self.values.push(b.access(|access| Op::Load(access, Stability::Epoch(0)), bytes, place, &[]));
        }
    }

    /// Stores a run of elements in a place of this invocation's own.
    fn store(&mut self) {
        let b = self.b;
        let (bytes, count) = (1 << self.random.u32(..4), self.random.choice([1, 1, 2, 3, 4, 5]).unwrap());
        let stride = bytes * (count + self.random.choice([0, 0, 1, 4, 13]).unwrap());
        let (number, mut mask) = match self.random.u32(..5) {
            0 => (b.sub(b.word(self.total - 1), self.number), b.boolean(true)),
            1 => (self.values[0], b.eq(self.values[1], self.random.u32(..self.invocations))),
            2 => (b.urem(self.number, b.word(u32::MAX)), self.pick(Ty::Bool)),
            _ => (self.number, b.boolean(true)),
        };
        let start = b.add(b.mul(number, stride), self.output_bytes);
        for element in 0..count {
            if self.random.u32(..4) == 0 {
                mask = b.and(mask, self.pick(Ty::Bool));
            }
            let data = b.wrap(self.pick(Ty::holding(8 * bytes)), 8 * bytes);
            b.access(Op::Store, bytes, [b.word(OUTPUT), b.add(start, element * bytes), mask], &[data]);
        }
        self.output_bytes += (self.total * stride).next_multiple_of(8);
    }

    /// Updates a word of this invocation's own in several ways.
    fn atomics(&mut self) {
        let b = self.b;
        let place = [b.word(OUTPUT), b.add(b.mul(self.number, 4), self.output_bytes), b.boolean(true)];
        self.output_bytes += (self.total * 4).next_multiple_of(8);
        for _ in 0..3 {
            let update =
                Atomic::Update(self.random.choice([Add, And, Or, Xor, UMin, UMax, SMin, SMax]).unwrap());
            let op = self.random.choice([Atomic::Exchange, Atomic::CompareExchange, update, update]).unwrap();
            let data = [self.pick(Ty::B32), self.pick(Ty::B32)];
            let data = &data[..1 + usize::from(op == Atomic::CompareExchange)];
            self.values.push(b.access(|access| Op::Atomic(access, op), 4, place, data));
        }
    }

    /// Updates a word that all invocations share, in a way in which their order does not matter.
    fn common_atomic(&mut self) {
        let (b, bytes) = (self.b, 4 << self.random.u32(..2));
        let place = [b.word(OUTPUT), b.word(self.output_bytes), self.pick(Ty::Bool)];
        self.output_bytes += 8;
        let op =
            Atomic::Update(self.random.choice([Add, Add, And, Or, Xor, UMin, UMax, SMin, SMax]).unwrap());
        b.access(|access| Op::Atomic(access, op), bytes, place, &[self.pick(Ty::holding(8 * bytes))]);
    }

    /// Passes a value to another invocation through shared memory.
    fn exchange(&mut self) {
        let b = self.b;
        let place = |index| {
            [b.word(region::SHARED), b.add(b.builtin(Builtin::SharedBase), b.mul(index, 4)), b.boolean(true)]
        };
        b.access(Op::Store, 4, place(self.values[1]), &[self.pick(Ty::B32)]);
        b.emit(Op::Barrier, Ty::Void, &[]);
        let (source, epoch) = (b.urem(self.pick(Ty::B32), self.invocations), b.size() as u32);
        self.values.push(b.access(|access| Op::Load(access, Stability::Epoch(epoch)), 4, place(source), &[]));
        b.emit(Op::Barrier, Ty::Void, &[]);
    }
}
