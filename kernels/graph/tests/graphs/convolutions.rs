//! 3x3 convolutions that are large enough for Winograd's algorithm, against the definition.

use bytemuck::Pod;

use crate::module::*;

#[derive(Clone, Copy)]
struct Case {
    image: [usize; 4],
    columns: usize,
    /// Before and after, down and across.
    pad: [usize; 4],
    dilation: [usize; 2],
}

const CASES: [Case; 5] = [
    Case { image: [1, 12, 12, 16], columns: 16, pad: [1; 4], dilation: [1, 1] },
    Case { image: [2, 11, 15, 19], columns: 83, pad: [0, 2, 3, 1], dilation: [1, 1] },
    Case { image: [1, 5, 150, 33], columns: 3, pad: [1; 4], dilation: [1, 1] },
    Case { image: [1, 15, 29, 17], columns: 40, pad: [2, 2, 5, 5], dilation: [2, 5] },
    Case { image: [1, 6, 31, 768], columns: 5, pad: [3, 3, 8, 8], dilation: [3, 8] },
];

impl Case {
    fn inputs(&self) -> usize {
        self.image.iter().product()
    }

    fn weights(&self) -> usize {
        self.columns * 9 * self.image[3]
    }

    fn result(&self) -> [usize; 4] {
        let side = |axis: usize| {
            self.image[axis + 1] + self.pad[2 * axis] + self.pad[2 * axis + 1] - 2 * self.dilation[axis]
        };
        [self.image[0], side(0), side(1), self.columns]
    }

    /// Runs on floats, or on bytes with these zero points. The bias is zero.
    fn run<T: Pod, Sum: Pod>(
        &self,
        operands: [&[T]; 2],
        zeros: Option<[i32; 2]>,
        local_bound: bool,
    ) -> Vec<Sum> {
        let (element, sum, acc_type) = if zeros.is_some() { (I8, I32, 1) } else { (F32, F32, 3) };
        let m = &mut Module::default();
        let operands = [
            m.list(I32, &self.pad.map(|side| side as i32)),
            m.list(I32, &[1, 1]),
            m.list(I32, &self.dilation.map(|step| step as i32)),
            m.int(acc_type),
            m.scalar(Bool, local_bound.into()),
            m.input(element, &self.image, operands[0]),
            m.constant(element, &[self.columns, 3, 3, self.image[3]], operands[1]),
            m.list(sum, &[0]),
            m.list(element, &zeros.unwrap_or_default()[..1]),
            m.list(element, &zeros.unwrap_or_default()[1..]),
        ];
        m.output(CONV2D, sum, &self.result(), &operands);
        m.run()
    }

    /// For each output, folds the positions of its inputs and weights, in the order of the weights.
    fn sums<Sum: Default>(&self, add: impl Fn(Sum, usize, usize) -> Sum) -> Vec<Sum> {
        let ([_, height, width, channels], [images, down, across, columns]) = (self.image, self.result());
        let sum = |output: usize| {
            let (pixel, column) = (output / columns, output % columns);
            (0..9 * channels).fold(Sum::default(), |sum, term| {
                let y = (pixel / across % down + term / channels / 3 * self.dilation[0])
                    .wrapping_sub(self.pad[0]);
                let x = (pixel % across + term / channels % 3 * self.dilation[1]).wrapping_sub(self.pad[2]);
                if y >= height || x >= width {
                    return sum;
                }
                let input = ((pixel / across / down * height + y) * width + x) * channels + term % channels;
                add(sum, input, column * 9 * channels + term)
            })
        };
        (0..images * down * across * columns).map(sum).collect()
    }

    fn floats(&self) -> [Vec<f32>; 2] {
        let mut random = fastrand::Rng::with_seed(3);
        [self.inputs(), self.weights()].map(|count| (0..count).map(|_| random.f32() - 0.5).collect())
    }
}

#[test]
fn floats_are_accurate_and_a_nan_reaches_only_its_own_windows() {
    for case in CASES {
        let [mut input, weights] = case.floats();
        input[case.inputs() / 2 + 5] = f32::NAN;
        let exact: Vec<f64> = case.sums(|sum, x, w| sum + f64::from(input[x]) * f64::from(weights[w]));
        assert!(exact.iter().any(|sum| sum.is_nan()));
        let limit = 9.0 * case.image[3] as f64 * f64::from(f32::EPSILON) / 4.0;
        for (found, exact) in case.run::<_, f32>([&input, &weights], None, false).into_iter().zip(exact) {
            assert!(
                (f64::from(found) - exact).abs() <= limit || found.is_nan() && exact.is_nan(),
                "{found}, {exact}"
            );
        }
    }
}

#[test]
fn huge_and_infinite_values_give_what_the_direct_sum_does() {
    for case in CASES {
        let [input, weights] = case.floats();
        let small_weights = Vec::from_iter(weights.iter().map(|weight| 1e-5 * (weight + 1.0)));
        let with = |range: std::ops::Range<usize>, value: f32| {
            let mut input = input.clone();
            input[range].fill(value);
            input
        };
        let middle = case.inputs() / 2;
        for (input, weights) in [
            (with(0..case.inputs(), 1e38), &small_weights),
            (with(middle..middle + 1, f32::INFINITY), &weights),
            (with(middle..middle + 5 * case.image[3], -f32::MAX), &small_weights),
            (with(0..case.inputs(), 1e-30), &vec![3e38; case.weights()]),
        ] {
            let direct: Vec<f32> = case.sums(|sum, x, w| input[x].mul_add(weights[w], sum));
            let largest =
                direct.iter().filter(|sum| sum.is_finite()).fold(0f32, |largest, sum| largest.max(sum.abs()));
            for (found, direct) in case.run::<_, f32>([&input, weights], None, false).into_iter().zip(direct)
            {
                assert!(found == direct || (found - direct).abs() <= 1e-3 * largest, "{found} for {direct}");
            }
        }
    }
}

#[test]
fn a_local_bound_keeps_the_order_of_the_weights() {
    let (case, [input, weights]) = (CASES[1], CASES[1].floats());
    let expected: Vec<f32> = case.sums(|sum, x, w| input[x].mul_add(weights[w], sum));
    assert_eq!(case.run::<_, f32>([&input, &weights], None, true), expected);
}

#[test]
fn bytes_are_exact_up_to_the_largest_sums() {
    let mut random = fastrand::Rng::with_seed(4);
    for case in CASES {
        for (values, zeros) in [(-128..=127, [-3, 5]), (-128..=-128, [127, 127]), (127..=127, [-128, -128])] {
            let [input, weights]: [Vec<_>; 2] = [case.inputs(), case.weights()]
                .map(|count| (0..count).map(|_| random.i8(values.clone())).collect());
            let expected: Vec<i32> = case.sums(|sum, x, w| {
                sum + (i32::from(input[x]) - zeros[0]) * (i32::from(weights[w]) - zeros[1])
            });
            assert_eq!(case.run::<_, i32>([&input, &weights], Some(zeros), false), expected);
        }
    }
}

/// Squares of four by four are exact while sums stay within 26 bits. One output here lies just inside that, or outside.
#[test]
fn bytes_are_exact_on_both_sides_of_26_bits() {
    let mut random = fastrand::Rng::with_seed(5);
    let cases = [
        (Case { image: [1, 22, 23, 128], columns: 19, pad: [1; 4], dilation: [1, 1] }, [127, -128]),
        (Case { image: [2, 17, 14, 131], columns: 3, pad: [0, 1, 3, 1], dilation: [1, 1] }, [-128, 127]),
    ];
    for (case, [extreme, zero]) in cases {
        // 1,036 weights of 127 and one of 13 are the most that 255 times their sum allows.
        for (last, sign) in [(13, 1), (13, -1), (15, 1), (15, -1)] {
            let mut input = Vec::from_iter((0..case.inputs()).map(|_| random.i8(..)));
            input[..case.inputs() / 3].fill(extreme);
            let mut weights = Vec::from_iter((0..case.weights()).map(|_| random.i8(..)));
            weights[..9 * case.image[3]].fill(0);
            weights[..1036].fill(127 * sign);
            weights[1036] = last * sign;
            let zero = i32::from(zero);
            let expected: Vec<i32> =
                case.sums(|sum, x, w| sum + (i32::from(input[x]) - zero) * i32::from(weights[w]));
            assert_eq!(expected.iter().any(|sum| sum.abs() > 1 << 25), last == 15);
            assert!(case.run::<_, i32>([&input, &weights], Some([zero, 0]), false) == expected);
        }
    }
}

/// Among so many signs, some make the transformed inputs and weights as large as they can be.
#[test]
fn bytes_of_only_the_extreme_values_are_exact() {
    let mut random = fastrand::Rng::with_seed(8);
    for (columns, zero) in [(16, -128), (40, 127), (70, 0)] {
        let case = Case { image: [1, 24, 27, 33], columns, pad: [1; 4], dilation: [1, 1] };
        let mut extreme = |_| if random.bool() { i8::MIN } else { i8::MAX };
        let [input, weights] =
            [case.inputs(), case.weights()].map(|count| Vec::from_iter((0..count).map(&mut extreme)));
        let expected: Vec<i32> =
            case.sums(|sum, x, w| sum + (i32::from(input[x]) - zero) * i32::from(weights[w]));
        assert!(case.run::<_, i32>([&input, &weights], Some([zero, 0]), false) == expected);
    }
}

/// The inputs make the sums of the first column as large as its weights allow, which is just inside or outside int32.
#[test]
fn shorts_are_exact_on_both_sides_of_32_bits() {
    let mut random = fastrand::Rng::with_seed(6);
    let cases = [(0, 515, 0), (0, 516, 511), (0, 516, 1 << 17), (0, 517, 0), (-128, 256, 7), (-128, 258, 0)];
    for (zero, depth, first_bias) in cases.into_iter().chain([(3, 21, -(1i64 << 40)), (0, 1001, 5)]) {
        let [rows, columns] = [13, random.usize(2..90)];
        let mut input = Vec::from_iter((0..rows * depth).map(|_| random.i16(..)));
        let mut weights = Vec::from_iter((0..columns * depth).map(|_| random.i8(-20..20)));
        let mut bias = Vec::from_iter((0..columns).map(|_| random.i64(-99..99)));
        input[..depth].fill(i16::MIN);
        input[depth..2 * depth].fill(i16::MAX);
        weights[..depth].fill(127);
        bias[0] = -first_bias;

        let m = &mut Module::default();
        let dims = [1, 1, rows, columns];
        let windows =
            [m.list(I32, &[0; 4]), m.list(I32, &[1; 2]), m.list(I32, &[1; 2]), m.int(4), m.scalar(Bool, 0)];
        let operands = [
            m.input(I16, &[1, 1, rows, depth], &input),
            m.constant(I8, &[columns, 1, 1, depth], &weights),
            m.constant(I64, &[columns], &bias),
            m.list(I16, &[0]),
            m.list(I8, &[zero]),
        ];
        let sums = m.op(CONV2D, I64, &dims, &[windows, operands].concat());
        let (multiplier, shift) = (random.i32(1 << 14..1 << 15), random.i32(28..48));
        let no = m.scalar(Bool, 0);
        let flags = [no, m.int(1), no, no, no];
        let scale =
            [sums, m.list(I16, &[multiplier]), m.list(I8, &[shift]), m.list(I64, &[0]), m.list(I32, &[0])];
        m.set_output(I64, &dims, sums);
        m.output(RESCALE, I32, &dims, &[flags, scale].concat());

        let exact = Vec::from_iter((0..rows * columns).map(|at| {
            let term = |k: usize| {
                i64::from(input[at / columns * depth + k])
                    * i64::from(i32::from(weights[at % columns * depth + k]) - zero)
            };
            bias[at % columns] + (0..depth).map(term).sum::<i64>()
        }));
        let scaled =
            exact.iter().map(|sum| ((sum * i64::from(multiplier) + (1 << (shift - 1))) >> shift) as i32);
        let expected = Vec::from_iter(bytemuck::cast_slice(&exact).iter().copied().chain(scaled));
        assert!(m.run::<i32>() == expected, "{depth} terms");
    }
}

#[test]
fn a_depthwise_convolution_of_one_channel_makes_no_copies_of_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let [length, taps, stride, columns] = [20_010, 10, 5, 70];
    let outputs = (length - taps) / stride + 1;
    let [input, weights] =
        [length, taps * columns].map(|count| Vec::from_iter((0..count).map(|_| random.i8(..))));
    let m = &mut Module::default();
    let operands =
        [m.input(I8, &[1, 1, length, 1], &input), m.constant(I8, &[1, taps, 1, columns], &weights)];
    m.conv(DEPTHWISE_CONV2D, &[&[0; 4], &[1, stride as i32], &[1; 2]], operands, &[1, 1, outputs, columns]);

    let expected = (0..outputs * columns).map(|at| {
        let term = |tap: usize| {
            i32::from(input[at / columns * stride + tap]) * i32::from(weights[tap * columns + at % columns])
        };
        (0..taps).map(term).sum::<i32>()
    });
    assert!(m.run::<i32>().into_iter().eq(expected));
    assert!(m.compile().unwrap().transient_size() < 8 * length);
}
