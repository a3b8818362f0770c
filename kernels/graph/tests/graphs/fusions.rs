//! Generated graphs that meet each fusion and its edges, against plain scalar arithmetic.

use fastrand::Rng;
use softtensor_graph::{Event, Inspection};
use softtensor_tensor::fp8::{E4M3, E5M2};
use softtensor_tensor::{Isa, Pool};

use crate::module::*;

fn floats(random: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

fn bytes(random: &mut Rng, count: usize) -> Vec<i8> {
    (0..count).map(|_| random.i8(..)).collect()
}

/// A RESCALE with single rounding, as an operator and as arithmetic.
#[derive(Clone, Copy)]
struct Scale {
    multiplier: i32,
    shift: i32,
    zeros: [i32; 2],
}

impl Scale {
    fn new(factor: f64, zeros: [i32; 2]) -> Self {
        let shift = 30 - factor.log2().floor() as i32;
        Self { multiplier: (factor * 2f64.powi(shift)) as i32, shift, zeros }
    }

    fn op(self, m: &mut Module, value: Id, [from, to]: [Element; 2], dims: &[usize]) -> Id {
        let [yes, no] = [1, 0].map(|flag| m.scalar(Bool, flag));
        let flags = [yes, m.int(1), no, no, no, value];
        let scale = [m.list(I32, &[self.multiplier]), m.list(I8, &[self.shift])];
        let zeros = [m.list(from, &self.zeros[..1]), m.list(to, &self.zeros[1..])];
        m.op(RESCALE, to, dims, &[&flags[..], &scale, &zeros].concat())
    }

    fn of(self, value: i32) -> i32 {
        let product = i64::from(value - self.zeros[0]) * i64::from(self.multiplier);
        ((product + (1 << (self.shift - 1))) >> self.shift) as i32 + self.zeros[1]
    }

    fn byte_of(self, value: i32) -> i8 {
        self.of(value).clamp(-128, 127) as i8
    }
}

fn binary(m: &mut Module, kind: Tosa0010001Op, element: Element, dims: &[usize], operands: [Id; 2]) -> Id {
    let shift = (kind == MUL).then(|| m.list(I8, &[0]));
    m.op(kind, element, dims, &[&operands[..], shift.as_slice()].concat())
}

/// The two scalings, the arithmetic and the last scaling of a quantised operator.
struct Quantised {
    kind: Tosa0010001Op,
    scales: [Scale; 3],
}

impl Quantised {
    fn random(random: &mut Rng, kind: Tosa0010001Op) -> Self {
        let zeros = [(); 3].map(|_| i32::from(random.i8(..)));
        let unit = 2f64.powi(20);
        let factors = match kind {
            MUL => [1.0, 1.0, 2f64.powf(-12.0 * random.f64())],
            // Equal scales give exact ties.
            _ if random.bool() => [unit / 2.0, unit / 2.0, 1.0 / unit],
            _ => [unit / 2.0, unit * (0.01 + random.f64()) / 2.0, (0.2 + 4.0 * random.f64()) / unit],
        };
        let zeros = [[zeros[0], 0], [zeros[1], 0], [0, zeros[2]]];
        Self { kind, scales: [0, 1, 2].map(|index| Scale::new(factors[index], zeros[index])) }
    }

    fn op(&self, m: &mut Module, operands: [(Id, &[usize]); 2], dims: &[usize]) -> Id {
        let wide = [0, 1].map(|side| self.scales[side].op(m, operands[side].0, [I8, I32], operands[side].1));
        let combined = binary(m, self.kind, I32, dims, wide);
        self.scales[2].op(m, combined, [I32, I8], dims)
    }

    fn of(&self, a: i8, b: i8) -> i8 {
        let [a, b] = [self.scales[0].of(a.into()), self.scales[1].of(b.into())];
        self.scales[2].byte_of(match self.kind {
            ADD => a + b,
            SUB => a - b,
            _ => a * b,
        })
    }
}

#[test]
fn quantised_arithmetic_is_exact_for_every_pair_of_bytes() {
    let random = &mut Rng::with_seed(1);
    for round in 0..36 {
        let function = Quantised::random(random, [ADD, SUB, MUL][round % 3]);
        // The first operand is whole, and the second whole, one for each row, or one for each column.
        let dims = [256, 256 + random.usize(..70)];
        let other_dims = [dims, [dims[0], 1], [1, dims[1]]][round / 3 % 3];
        let index = |at: usize| [at / dims[1], at % dims[1]];
        let pair =
            |at| if other_dims[0] == 1 { index(at) } else { [index(at)[1], index(at)[0]] }.map(|x| x as i8);
        let count = dims[0] * dims[1];
        let step = if other_dims[1] == 1 { dims[1] } else { 1 };
        let others = Vec::from_iter((0..other_dims[0] * other_dims[1]).map(|at| pair(at * step)[1]));

        let m = &mut Module::default();
        let a = m.input(I8, &dims, &Vec::from_iter((0..count).map(|at| pair(at)[0])));
        let b = m.input(I8, &other_dims, &others);
        let result = function.op(m, [(a, &dims), (b, &other_dims)], &dims);
        m.set_output(I8, &dims, result);
        assert!(m.run::<i8>().into_iter().eq((0..count).map(|at| function.of(pair(at)[0], pair(at)[1]))));
    }
}

#[test]
fn quantised_arithmetic_behind_a_product_with_zero_points_is_exact() {
    let random = &mut Rng::with_seed(2);
    for round in 0..12 {
        let [rows, depth, columns] = [random.usize(70..100), random.usize(1..40), random.usize(60..200)];
        let [left, right, others] =
            [rows * depth, depth * columns, rows * columns].map(|len| bytes(random, len));
        let zeros = [(); 2].map(|_| i32::from(random.i8(..)));
        let scale = Scale::new(0.002, [0, 5]);
        let function = Quantised::random(random, [ADD, SUB, MUL][round % 3]);
        let order = [round % 2, 1 - round % 2];

        let m = &mut Module::default();
        let dims = [1, rows, columns];
        let factors = [m.input(I8, &[1, rows, depth], &left), m.constant(I8, &[1, depth, columns], &right)];
        let other = m.input(I8, &dims, &others);
        let operands = [factors, zeros.map(|zero| m.list(I8, &[zero]))].concat();
        let sums = m.op(MATMUL, I32, &dims, &operands);
        let operands = [scale.op(m, sums, [I32, I8], &dims), other];
        let result = function.op(m, order.map(|side| (operands[side], &dims[..])), &dims);
        m.set_output(I8, &dims, result);

        let expected = (0..rows * columns).map(|at| {
            let term = |k: usize| {
                (i32::from(left[at / columns * depth + k]) - zeros[0])
                    * (i32::from(right[k * columns + at % columns]) - zeros[1])
            };
            let operands = [scale.byte_of((0..depth).map(term).sum()), others[at]];
            function.of(operands[order[0]], operands[order[1]])
        });
        assert!(m.run::<i8>().into_iter().eq(expected), "round {round}");
    }
}

#[test]
fn narrow_weights_give_the_sums_of_their_values() {
    let random = &mut Rng::with_seed(3);
    let half = |bits: u16| {
        let exponent = i32::from(bits >> 10 & 31);
        let size = f32::from(bits & 1023 | u16::from(exponent > 0) << 10) * 2f32.powi(exponent.max(1) - 25);
        if bits >> 15 == 1 { -size } else { size }
    };
    for element in [F16, Bf16, F8E4M3, F8E5M2] {
        for rows in [1, 5, 13, 50, 130] {
            let [depth, columns] = [random.usize(100..130), random.usize(170..260)];
            // Without the top bit of its exponent, a value is finite.
            let words = Vec::from_iter((0..depth * columns).map(|_| random.u16(..) & 0xbfff));
            let decode = |word: u16| match element {
                F16 => half(word),
                Bf16 => f32::from_bits(u32::from(word) << 16),
                F8E4M3 => E4M3.to_f32((word >> 8) as u8),
                _ => E5M2.to_f32((word >> 8) as u8),
            };
            let stored =
                words.iter().flat_map(|word| word.to_le_bytes().into_iter().skip(2 - element.size()));
            let left = floats(random, rows * depth);

            let m = &mut Module::default();
            let input = m.input(F32, &[1, rows, depth], &left);
            let weights = m.constant(element, &[1, depth, columns], &Vec::from_iter(stored));
            let weights = m.op(CAST, F32, &[1, depth, columns], &[weights]);
            let zero = m.list(F32, &[0]);
            m.output(MATMUL, F32, &[1, rows, columns], &[input, weights, zero, zero]);

            let expected = (0..rows * columns).map(|at| {
                let add = |sum, k: usize| {
                    left[at / columns * depth + k].mul_add(decode(words[k * columns + at % columns]), sum)
                };
                (0..depth).fold(0f32, add)
            });
            assert!(m.run::<f32>().into_iter().eq(expected), "{element:?}, {rows} rows");
        }
    }
}

/// One element, anywhere, may need all its bits. The weights also serve as a table to gather from.
#[test]
fn singles_that_fit_16_bits_keep_their_values() {
    let mut random = Rng::with_seed(12);
    let [depth, columns] = [300, 221];
    let to_bf16 = |value| half::bf16::from_f32(value).to_f32();
    let to_f16 = |value| half::f16::from_f32(value).to_f32();
    let outliers = [-0.0, 1.0 + f32::EPSILON, 65536.0, 2f32.powi(-25), 1.0 + 2f32.powi(-10), 2f32.powi(-130)];
    for (round, outlier) in
        outliers.into_iter().flat_map(|outlier| [(to_bf16 as fn(f32) -> f32, outlier), (to_f16, outlier)])
    {
        let input = floats(&mut random, depth);
        let mut weights = Vec::from_iter(floats(&mut random, depth * columns).into_iter().map(round));
        let at = if random.bool() { weights.len() - 1 } else { random.usize(..weights.len()) };
        weights[at] = outlier;

        let m = &mut Module::default();
        let zero = m.list(F32, &[0]);
        let operands =
            [m.input(F32, &[1, 1, depth], &input), m.constant(F32, &[1, depth, columns], &weights)];
        let index = m.input(I32, &[1, 1], &[(at / columns) as i32]);
        m.output(MATMUL, F32, &[1, 1, columns], &[operands[0], operands[1], zero, zero]);
        m.output(GATHER, F32, &[1, 1, columns], &[operands[1], index]);

        let sum = |column: usize| {
            (0..depth).fold(0.0, |sum, k| input[k].mul_add(weights[k * columns + column], sum))
        };
        let row = &weights[at / columns * columns..][..columns];
        let expected = (0..columns).map(sum).chain(row.iter().copied());
        assert!(m.run::<u32>().into_iter().eq(expected.map(f32::to_bits)), "{outlier}");
    }
}

#[test]
fn rows_of_any_length_reduce_all_their_elements() {
    let random = &mut Rng::with_seed(4);
    for columns in [1024, 1025, 1279, 1280, 1281, 1500, 4096, 5003, 65_536, 65_537] {
        let rows = if columns > 5003 { 2 } else { random.usize(1..20) };
        // Small whole numbers sum exactly in any order.
        let mut values = Vec::from_iter((0..rows * columns).map(|_| f32::from(random.i8(..))));
        (0..rows)
            .for_each(|row| values[row * columns + [columns - 1, random.usize(..columns)][row % 2]] = 200.0);
        let m = &mut Module::default();
        let [input, one] = [m.input(F32, &[rows, columns], &values), m.int(1)];
        m.output(REDUCE_SUM, F32, &[rows, 1], &[one, input]);
        m.output(REDUCE_MAX, F32, &[rows, 1], &[one, one, input]);
        let sums = values.chunks(columns).map(|row| row.iter().sum());
        assert_eq!(m.run::<f32>(), Vec::from_iter(sums.chain(vec![200.0; rows])), "{columns} columns");
    }
}

/// The sizes of an attention layer, and the parts that exporters may put in it.
#[derive(Debug)]
struct Attention {
    heads: usize,
    queries: usize,
    keys: usize,
    depth: usize,
    /// The mask has a row for each query, some of them all minus infinity. Otherwise it has one for all.
    masks_rows: bool,
    /// The weights are a second output, so they must be in memory.
    shows_weights: bool,
    /// Enough of them need a kernel of their own, which has no rows of its own.
    negations: usize,
}

impl Attention {
    fn random(random: &mut Rng, round: usize, elements: usize) -> Self {
        let heads = random.usize(1..5);
        let keys = [random.usize(200..1025), random.usize(1025..2100)][round % 2];
        let queries = elements / heads / keys + random.usize(1..30);
        let depth = random.usize(1..7);
        let negations = if round == 2 { 60 } else { 0 };
        Self {
            heads,
            queries,
            keys,
            depth,
            negations,
            masks_rows: random.bool(),
            shows_weights: round % 4 == 3,
        }
    }

    fn shapes(&self) -> [[usize; 3]; 6] {
        let Self { heads, queries, keys, depth, .. } = *self;
        let mask = [1, if self.masks_rows { queries } else { 1 }, keys];
        let rows = |columns| [heads, queries, columns];
        [rows(depth), [heads, depth, keys], [heads, keys, depth], mask, rows(keys), rows(1)]
    }

    /// With a scale, and PyTorch's safe softmax.
    fn in_floats(&self, random: &mut Rng) -> Module {
        let [query, key, value, mask, scores, row] = self.shapes();
        let mut module = Module::default();
        let m = &mut module;
        let [q, k, v] =
            [query, key, value].map(|dims| m.input(F32, &dims, &floats(random, dims.iter().product())));
        let is_hidden = |at: usize| at % 7 == 3 || at / self.keys % 5 == 4;
        let offsets = (0..mask[1] * mask[2]).map(|at| if is_hidden(at) { f32::NEG_INFINITY } else { 0.0 });
        let offsets = m.input(F32, &mask, &Vec::from_iter(offsets));
        let [scale, hidden, nothing] =
            [1.7f32, f32::NEG_INFINITY, 0.0].map(|x| m.constant(F32, &[1; 3], &[x]));
        let [zero, axis, propagate] = [m.list(F32, &[0]), m.int(2), m.int(1)];

        let mut x = m.op(MATMUL, F32, &scores, &[q, k, zero, zero]);
        x = binary(m, MUL, F32, &scores, [x, scale]);
        for _ in 0..self.negations {
            x = m.op(NEGATE, F32, &scores, &[x, zero, zero]);
        }
        x = binary(m, ADD, F32, &scores, [x, offsets]);
        let most = m.op(REDUCE_MAX, F32, &row, &[axis, propagate, x]);
        let centred = binary(m, SUB, F32, &scores, [x, most]);
        let powers = m.op(EXP, F32, &scores, &[centred]);
        let total = m.op(REDUCE_SUM, F32, &row, &[axis, powers]);
        let share = m.op(RECIPROCAL, F32, &row, &[total]);
        let weights = binary(m, MUL, F32, &scores, [powers, share]);
        let is_hidden = m.op(EQUAL, Bool, &scores, &[x, hidden]);
        let is_seen = m.op(LOGICAL_NOT, Bool, &scores, &[is_hidden]);
        let sees_any = m.op(REDUCE_ANY, Bool, &row, &[axis, is_seen]);
        let weights = m.op(SELECT, F32, &scores, &[sees_any, weights, nothing]);
        m.output(MATMUL, F32, &query, &[weights, v, zero, zero]);
        if self.shows_weights {
            m.set_output(F32, &scores, weights);
        }
        module
    }

    /// With tables for the power and the reciprocal, and zero points throughout.
    fn in_bytes(&self, random: &mut Rng) -> Module {
        let [query, key, value, mask, scores, row] = self.shapes();
        let mut module = Module::default();
        let m = &mut module;
        let [q, k, v, offsets] =
            [query, key, value, mask].map(|dims| m.input(I8, &dims, &bytes(random, dims.iter().product())));
        let zeros = [(); 4].map(|_| m.list(I8, &[random.i8(..).into()]));
        let tables = [(); 2].map(|_| m.constant(I8, &[256], &bytes(random, 256)));
        let [axis, propagate] = [m.int(2), m.int(1)];

        let mut x = m.op(MATMUL, I32, &scores, &[q, k, zeros[0], zeros[1]]);
        x = Scale::new(0.003, [0, 3]).op(m, x, [I32, I8], &scores);
        x = Quantised::random(random, ADD).op(m, [(x, &scores), (offsets, &mask)], &scores);
        let most = m.op(REDUCE_MAX, I8, &row, &[axis, propagate, x]);
        x = Quantised::random(random, SUB).op(m, [(x, &scores), (most, &row)], &scores);
        let powers = m.op(TABLE, I8, &scores, &[x, tables[0]]);
        let wide = Scale::new(1.0, [-128, 0]).op(m, powers, [I8, I32], &scores);
        let total = m.op(REDUCE_SUM, I32, &row, &[axis, wide]);
        let total = Scale::new(0.7 / self.keys as f64, [0, -128]).op(m, total, [I32, I8], &row);
        let share = m.op(TABLE, I8, &row, &[total, tables[1]]);
        let weights = Quantised::random(random, MUL).op(m, [(powers, &scores), (share, &row)], &scores);
        m.output(MATMUL, I32, &query, &[weights, v, zeros[2], zeros[3]]);
        if self.shows_weights {
            m.set_output(I8, &scores, weights);
        }
        module
    }
}

/// Showing every result keeps each operator apart, and the TOSA suite holds those to the reference model.
#[test]
fn attention_in_blocks_has_the_bits_of_its_operators_and_no_scores_in_memory() {
    let random = &mut Rng::with_seed(5);
    for round in 0..8 {
        let is_float = round < 4;
        let layer = Attention::random(random, round, if is_float { 1 << 19 } else { 1 << 21 });
        let module = if is_float { layer.in_floats(random) } else { layer.in_bytes(random) };
        let pool = Pool::new(1);
        let inspection = Inspection { results: true, ..Inspection::default() };
        let apart = module.compile_words(&module.words(), Isa::best(), inspection, &pool).unwrap();
        let mut results = 0;
        let expected = module.dispatch(&apart, &pool, &mut |event| {
            results += usize::from(matches!(event, Event::Result { .. }));
        });
        assert!(results >= 14, "{results} results were shown");
        assert!(module.run::<u8>() == expected, "{layer:?}");
        assert!(layer.shows_weights || module.compile().unwrap().transient_size() < 2 << 20, "{layer:?}");
    }
}

#[test]
fn a_constant_that_nearly_repeats_keeps_the_element_that_differs() {
    const LENGTH: usize = 5001;
    for odd_one in [None, Some(0), Some(1), Some(127), Some(2500), Some(LENGTH - 1)] {
        let values =
            Vec::from_iter((0..LENGTH).map(|at| if Some(at) == odd_one { 0x0203i16 } else { 0x0103 }));
        let m = &mut Module::default();
        let operands = [m.input(I16, &[LENGTH], &[0i16; LENGTH]), m.constant(I16, &[LENGTH], &values)];
        m.output(BITWISE_OR, I16, &[LENGTH], &operands);
        assert!(m.run::<i16>() == values, "{odd_one:?}");
    }
}

#[test]
fn a_row_is_hidden_only_if_all_of_it_is_minus_infinity() {
    const COLUMNS: usize = 37;
    let exceptions = [f32::NEG_INFINITY, f32::NAN, f32::MIN, f32::INFINITY, -0.0];
    let mut values = vec![f32::NEG_INFINITY; exceptions.len() * COLUMNS];
    for (row, exception) in exceptions.into_iter().enumerate() {
        values[row * COLUMNS + 9 * row] = exception;
    }
    for ignores_nan in [false, true] {
        let m = &mut Module::default();
        let [dims, row] = [COLUMNS, 1].map(|columns| [exceptions.len(), columns]);
        let x = m.input(F32, &dims, &values);
        let [hidden, other] = [f32::NEG_INFINITY, 7.0].map(|x| m.constant(F32, &[1, 1], &[x]));
        let [axis, nan_mode] = [m.int(1), m.int(1 + i32::from(ignores_nan))];
        let most = m.op(REDUCE_MAX, F32, &row, &[axis, nan_mode, x]);
        let capped = m.op(MINIMUM, F32, &dims, &[nan_mode, x, most]);
        let size = m.op(ABS, F32, &dims, &[capped]);
        let squares = binary(m, MUL, F32, &dims, [size, size]);
        let is_hidden = m.op(EQUAL, Bool, &dims, &[x, hidden]);
        let is_seen = m.op(LOGICAL_NOT, Bool, &dims, &[is_hidden]);
        let sees_any = m.op(REDUCE_ANY, Bool, &row, &[axis, is_seen]);
        m.output(SELECT, F32, &dims, &[sees_any, squares, other]);
        let were_replaced = m.run::<f32>().into_iter().map(|result| result == 7.0);
        assert!(were_replaced.eq((0..values.len()).map(|at| at < COLUMNS)));
    }
}

#[test]
fn a_scaling_and_a_sum_behind_a_product_round_as_separate_operators_do() {
    let random = &mut Rng::with_seed(6);
    for round in 0..48 {
        let [rows, depth, columns] = [random.usize(1..120), random.usize(1..9), random.usize(1..150)];
        let dims = [1, rows, columns];
        let shapes = [[1, 1, 1], [1, 1, columns], [1, rows, 1], dims];
        let shapes = [[1, rows, depth], [1, depth, columns], shapes[round % 4], shapes[round / 4 % 4]];
        let values = shapes.map(|dims| floats(random, dims.iter().product()));
        let last = [None, Some(ABS), Some(CLAMP)][round / 16];

        let m = &mut Module::default();
        let [left, right, scale, addend] = [0, 1, 2, 3].map(|at| m.input(F32, &shapes[at], &values[at]));
        let zero = m.list(F32, &[0]);
        let sums = m.op(MATMUL, F32, &dims, &[left, right, zero, zero]);
        let scaled = binary(m, MUL, F32, &dims, [scale, sums]);
        let mut result = binary(m, ADD, F32, &dims, [scaled, addend]);
        if let Some(kind) = last {
            let bounds = [m.scalar(F32, 0), m.scalar(F32, 1f32.to_bits() as i32), m.int(1), result];
            result = m.op(kind, F32, &dims, &bounds[if kind == ABS { 3 } else { 0 }..]);
        }
        m.set_output(F32, &dims, result);

        let expected = (0..rows * columns).map(|at| {
            let (row, column) = (at / columns, at % columns);
            let element = |operand: usize, row: usize, column: usize| {
                let [_, height, width] = shapes[operand];
                values[operand][row % height * width + column % width]
            };
            let sum = (0..depth).fold(0f32, |sum, k| element(0, row, k).mul_add(element(1, k, column), sum));
            let value = sum * element(2, row, column) + element(3, row, column);
            last.map_or(value, |kind| if kind == ABS { value.abs() } else { value.clamp(0.0, 1.0) })
        });
        assert!(m.run::<f32>().into_iter().eq(expected), "round {round}");
    }
}
