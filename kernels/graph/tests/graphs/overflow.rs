//! Results that are finite by the definition, although a quicker way to them would overflow.

use crate::module::*;

const HUGE: f32 = f32::MAX;

fn assert_close(found: &[f32], expected: f32) {
    let is_close = |value: &f32| (value - expected).abs() <= 1e-4 * expected.abs();
    assert!(found.iter().all(is_close), "{:?} for {expected}", &found[..found.len().min(8)]);
}

#[test]
fn an_average_of_huge_values_is_finite() {
    for (side, channels) in [(2, 1), (3, 70)] {
        let m = &mut Module::default();
        let values = vec![1e38f32; side * side * channels];
        let input = m.input(F32, &[1, side, side, channels], &values);
        let zero = m.list(F32, &[0]);
        let window = [m.list(I32, &[2; 2]), m.list(I32, &[1; 2]), m.list(I32, &[1; 4]), m.int(3)];
        m.output(
            AVG_POOL2D,
            F32,
            &[1, side + 1, side + 1, channels],
            &[&window[..], &[input, zero, zero]].concat(),
        );
        assert_close(&m.run(), 1e38);
    }
}

/// Reduces 18 rows that each repeat `pattern` to the length `len`, as the last axis or as the first.
fn reduce(kind: Tosa0010001Op, pattern: &[f32], len: usize, axis: usize) -> Vec<f32> {
    const ROWS: usize = 18;
    let m = &mut Module::default();
    let position = |index: usize| if axis == 1 { index % len } else { index / ROWS };
    let values = Vec::from_iter((0..ROWS * len).map(|index| pattern[position(index) % pattern.len()]));
    let (dims, reduced) = if axis == 1 { ([ROWS, len], [ROWS, 1]) } else { ([len, ROWS], [1, ROWS]) };
    let operands = [m.int(axis as i32), m.input(F32, &dims, &values)];
    m.output(kind, F32, &reduced, &operands);
    m.run()
}

const LENGTHS: [usize; 6] = [4, 64, 1024, 2048, 3000, 66_000];

#[test]
fn a_sum_whose_terms_cancel_in_turn_is_finite() {
    for len in LENGTHS {
        for axis in 0..2 {
            assert_close(&reduce(REDUCE_SUM, &[HUGE, -HUGE], len, axis), 0.0);
            assert_eq!(reduce(REDUCE_SUM, &[HUGE], len, axis), [f32::INFINITY; 18]);
        }
    }
}

/// TOSA holds a product to what f64 gives.
#[test]
fn a_product_of_huge_and_tiny_factors_is_accurate() {
    let [huge, tiny] = [100, -100].map(|exponent| 2f32.powi(exponent));
    for len in LENGTHS {
        for axis in 0..2 {
            for pattern in [[huge, tiny, huge, tiny], [huge, huge, tiny, tiny], [tiny, tiny, huge, huge]] {
                assert_close(&reduce(REDUCE_PRODUCT, &pattern, len, axis), 1.0);
            }
            assert_close(&reduce(REDUCE_PRODUCT, &[tiny, 0.0], len, axis), 0.0);
        }
    }
}

#[test]
fn one_frequency_that_overflows_leaves_the_others_finite() {
    let m = &mut Module::default();
    let signal = [[HUGE, -HUGE], [1.0, -1.0]].map(|pair| pair.repeat(4)).concat();
    let operands = [m.scalar(Bool, 0), m.input(F32, &[2, 1, 8], &signal)];
    m.output_pair(RFFT2D, &[2, 1, 5], &operands);
    let real = [0.0, 0.0, 0.0, 0.0, f32::INFINITY, 0.0, 0.0, 0.0, 0.0, 8.0];
    assert_eq!(m.run::<f32>(), [real, [0.0; 10]].concat());
}
