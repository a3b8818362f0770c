//! int8 windows of extreme shapes, all inside TOSA's level 8K, against the definition.

use crate::module::*;

/// Few enough values that sums fit, however long.
fn small_bytes(seed: u64, dims: &[usize]) -> Vec<i8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..dims.iter().product()).map(|_| random.i8(-3..=3)).collect()
}

/// The position of element `index` in a tensor.
fn position(mut index: usize, dims: [usize; 4]) -> [usize; 4] {
    let mut position = [0; 4];
    for axis in (0..4).rev() {
        position[axis] = index % dims[axis];
        index /= dims[axis];
    }
    position
}

struct Case {
    kind: Tosa0010001Op,
    image: [usize; 4],
    filter: [usize; 4],
    pad: [i32; 4],
    stride: [i32; 2],
    /// Unused by a transposed convolution.
    dilation: [i32; 2],
}

impl Case {
    fn result(&self) -> [usize; 4] {
        let side = |axis: usize| {
            let [len, kernel] = [self.image[axis + 1], self.filter[axis + 1]].map(|len| len as i32);
            let pad = self.pad[2 * axis] + self.pad[2 * axis + 1];
            if self.kind == CONV2D {
                (len - 1 + pad - (kernel - 1) * self.dilation[axis]) / self.stride[axis] + 1
            } else {
                (len - 1) * self.stride[axis] + pad + kernel
            }
        };
        [self.image[0], side(0) as usize, side(1) as usize, self.filter[0]]
    }

    /// The output that a tap takes an input to, along an axis.
    fn target(&self, axis: usize, input: usize, tap: usize) -> Option<usize> {
        let (pad, stride) = (self.pad[2 * axis], self.stride[axis]);
        let output = if self.kind == CONV2D {
            let distance = input as i32 + pad - tap as i32 * self.dilation[axis];
            (distance % stride == 0).then_some(distance / stride)?
        } else {
            input as i32 * stride + pad + tap as i32
        };
        usize::try_from(output).ok().filter(|&output| output < self.result()[axis + 1])
    }

    /// Returns the bytes of a session.
    fn check(&self) -> usize {
        const ZERO: i32 = 2;
        let result = self.result();
        let channels = self.image[3];
        let input = small_bytes(1, &self.image);
        let weights = small_bytes(2, &self.filter);
        let bias = Vec::from_iter((0..result[3] as i32).map(|column| 1000 + column));

        let mut expected = bias.repeat(result[0] * result[1] * result[2]);
        for (pixel, values) in input.chunks(channels).enumerate() {
            let [image, y, x, _] = position(pixel * channels, self.image);
            for (tap, factors) in weights.chunks(channels).enumerate() {
                let [column, down, across, _] = position(tap * channels, self.filter);
                if let (Some(y), Some(x)) = (self.target(0, y, down), self.target(1, x, across)) {
                    let products =
                        values.iter().zip(factors).map(|(&a, &b)| (i32::from(a) - ZERO) * i32::from(b));
                    expected[((image * result[1] + y) * result[2] + x) * result[3] + column] +=
                        products.sum::<i32>();
                }
            }
        }

        let m = &mut Module::default();
        let mut operands = vec![m.list(I32, &self.pad), m.list(I32, &self.stride)];
        operands.extend((self.kind == CONV2D).then(|| m.list(I32, &self.dilation)));
        operands.extend([m.int(1), m.scalar(Bool, 0), m.input(I8, &self.image, &input)]);
        operands.extend([m.constant(I8, &self.filter, &weights), m.constant(I32, &[result[3]], &bias)]);
        operands.extend([m.list(I8, &[ZERO]), m.list(I8, &[0])]);
        m.output(self.kind, I32, &result, &operands);
        assert!(
            m.run::<i32>() == expected,
            "{:?} by {:?}, pad {:?}, stride {:?}",
            self.image,
            self.filter,
            self.pad,
            self.stride
        );
        m.compile().unwrap().transient_size()
    }
}

fn transposed(image: [usize; 4], filter: [usize; 4], pad: [i32; 4], stride: [i32; 2]) -> Case {
    Case { kind: TRANSPOSE_CONV2D, image, filter, pad, stride, dilation: [1; 2] }
}

#[test]
fn a_transposed_convolution_takes_any_number_of_phases() {
    transposed([1, 2, 2, 1], [1, 256, 256, 1], [0; 4], [256; 2]).check();
    transposed([1, 1, 2, 2], [1, 20, 8192, 2], [0; 4], [8192; 2]).check();
}

#[test]
fn transposed_convolutions_of_random_shapes_match_the_definition() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..200 {
        let channels = random.usize(1..6);
        let image = [random.usize(1..3), random.usize(1..5), random.usize(1..5), channels];
        let filter = [random.usize(1..4), random.usize(1..30), random.usize(1..30), channels];
        let pad = [0, 1, 2, 3].map(|side| random.i32(-(filter[1 + side / 2] as i32 - 1) / 2..=9));
        transposed(image, filter, pad, [random.i32(1..20), random.i32(1..20)]).check();
    }
}

#[test]
fn padding_that_dwarfs_the_input_takes_no_memory() {
    let deep = |kernel, pad, stride, dilation| Case {
        kind: CONV2D,
        image: [1, 3, 2, 1 << 16],
        filter: [1, kernel, kernel, 1 << 16],
        pad: [pad; 4],
        stride: [stride, 1],
        dilation: [dilation; 2],
    };
    let cases = [
        deep(1, 1100, 1, 1),
        deep(3, 60, 2, 2),
        deep(2, 300, 1, 300),
        transposed([1, 2, 2, 1 << 16], [1, 3, 2, 1 << 16], [200; 4], [2, 1]),
    ];
    for case in cases {
        assert!(case.check() < 32 << 20);
    }
}

#[test]
fn a_product_may_sum_more_than_16_million_terms() {
    const TERMS: usize = (1 << 24) + 1;
    let m = &mut Module::default();
    let [a, b] = [3, 4].map(|seed| small_bytes(seed, &[TERMS]));
    let zero = m.list(I8, &[0]);
    let operands = [m.input(I8, &[1, 1, TERMS], &a), m.input(I8, &[1, TERMS, 1], &b), zero, zero];
    m.output(MATMUL, I32, &[1, 1, 1], &operands);
    let expected: i32 = a.iter().zip(&b).map(|(&a, &b)| i32::from(a * b)).sum();
    assert_eq!(
        m.dispatch(&m.compile().unwrap(), &softtensor_tensor::Pool::new(1), &mut |_| {}),
        expected.to_le_bytes()
    );
}
