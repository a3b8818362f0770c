//! Kinds of fault that other implementations have shipped.

use crate::module::*;

#[test]
fn convolutions_take_very_many_channels_or_pixels() {
    for ([height, width], channels) in [([1, 1], 262_144), ([1, 524_281], 4), ([524_281, 1], 4)] {
        let mut module = Module::default();
        let input = module.input(I8, &[1, height, width, 4], &vec![1i8; height * width * 4]);
        let weights = module.constant(I8, &[channels, 1, 1, 4], &vec![1i8; channels * 4]);
        module.conv(CONV2D, &[&[0; 4], &[1; 2], &[1; 2]], [input, weights], &[1, height, width, channels]);
        assert!(module.run::<i32>() == vec![4; height * width * channels]);
    }
}

#[test]
fn a_padded_conv3d_window_may_start_before_the_input() {
    let mut module = Module::default();
    let operands =
        [module.input(I8, &[1, 1, 1, 2, 1], &[3i8, 5]), module.constant(I8, &[1, 1, 1, 2, 1], &[1i8, 10])];
    module.conv(CONV3D, &[&[0, 0, 0, 0, 1, 1], &[1; 3], &[1; 3]], operands, &[1, 1, 1, 3, 1]);
    assert_eq!(module.run::<i32>(), [30, 53, 5]);
}

#[test]
fn transpose_conv2d_takes_negative_padding() {
    let mut module = Module::default();
    let operands =
        [module.input(I8, &[1, 1, 2, 1], &[1i8, 2]), module.constant(I8, &[1, 1, 3, 1], &[1i8, 10, 100])];
    module.conv(TRANSPOSE_CONV2D, &[&[0, 0, -1, 0], &[1; 2]], operands, &[1, 1, 3, 1]);
    assert_eq!(module.run::<i32>(), [12, 120, 200]);
}

#[test]
fn an_int32_pad_constant_is_exact_and_the_padding_may_be_a_graph_constant() {
    let mut module = Module::default();
    let (input, fill) = (module.input(I32, &[1], &[7]), module.list(I32, &[16_777_217]));
    for padding in [module.list(I32, &[1, 0]), module.constant(I32, &[2], &[1, 0])] {
        module.output(PAD, I32, &[2], &[input, padding, fill]);
    }
    assert_eq!(module.run::<i32>(), [16_777_217, 7, 16_777_217, 7]);
}

#[test]
fn reductions_honour_both_nan_modes() {
    const NAN: f32 = f32::NAN;
    for (element, axis) in [(F32, 1), (Bf16, 1), (F32, 0), (Bf16, 0)] {
        let mut module = Module::default();
        let rows = module.input(F32, &[2, 3], &[1.0, NAN, 2.0, NAN, NAN, NAN]);
        let (order, dims, reduced) =
            if axis == 1 { ([0, 1], [2, 3], [2, 1]) } else { ([1, 0], [3, 2], [1, 2]) };
        let (order, axis) = (module.list(I32, &order), module.int(axis));
        let rows = module.op(TRANSPOSE, F32, &dims, &[order, rows]);
        let rows = module.op(CAST, element, &dims, &[rows]);
        for (kind, mode) in [(REDUCE_MAX, 1), (REDUCE_MAX, 2), (REDUCE_MIN, 1), (REDUCE_MIN, 2)] {
            let mode = module.int(mode);
            let result = module.op(kind, element, &reduced, &[axis, mode, rows]);
            module.output(CAST, F32, &reduced, &[result]);
        }
        assert_eq!(module.run::<u32>(), [NAN, NAN, 2.0, NAN, NAN, NAN, 1.0, NAN].map(f32::to_bits));
    }
}

#[test]
fn narrow_floats_saturate_and_round_to_even_as_integers() {
    let brains = [3e9f32, -3e9, 2.5].map(|value| (value.to_bits() >> 16) as u16);
    assert_eq!(vectors(CAST, Bf16, I32, &[&brains]).run::<i32>(), [i32::MAX, i32::MIN, 2]);
}

#[test]
fn an_integer_becomes_the_nearest_bfloat16() {
    // Rounding to f32 first would make this a tie, which would then round down.
    assert_eq!(vectors(CAST, I32, Bf16, &[&[0x4040_0001, -0x4040_0001]]).run::<u16>(), [0x4e81, 0xce81]);
}

#[test]
fn tanh_takes_infinities() {
    assert_eq!(
        vectors(TANH, F32, F32, &[&[f32::INFINITY, f32::NEG_INFINITY, 100.0]]).run::<f32>(),
        [1.0, -1.0, 1.0]
    );
}

#[test]
fn a_constant_may_replicate_a_row() {
    let mut module = Module::default();
    let (zeros, row) = (module.input(I32, &[2, 2], &[0; 4]), module.list(I32, &[1, 2]));
    let rows = module.replicated(I32, &[2, 2], row);
    module.output(ADD, I32, &[2, 2], &[zeros, rows]);
    assert_eq!(module.run::<i32>(), [1, 2, 1, 2]);
}

#[test]
fn a_constant_of_any_rank_may_replicate_a_scalar() {
    let mut module = Module::default();
    let (input, scalar) = (module.input(I32, &[1, 2, 2], &[1, 2, 3, 4]), module.int(10));
    let tens = module.replicated(I32, &[1, 2, 2], scalar);
    module.output(ADD, I32, &[1, 2, 2], &[input, tens]);
    assert_eq!(module.run::<i32>(), [11, 12, 13, 14]);
}

#[test]
fn an_unsigned_output_has_its_zero_point_and_saturates() {
    let mut module = Module::default();
    let m = &mut module;
    let (input, no, yes) = (m.input(I8, &[3], &[-100i8, 0, 100]), m.scalar(Bool, 0), m.scalar(Bool, 1));
    let inputs = [input, m.list(I32, &[1 << 11]), m.list(I8, &[10]), m.list(I8, &[0]), m.list(I8, &[130])];
    let attributes = [yes, m.int(1), no, no, yes];
    m.output(RESCALE, I8, &[3], &[attributes, inputs].concat());
    assert_eq!(module.run::<u8>(), [0, 130, 255]);
}

#[test]
fn a_boolean_attribute_may_be_specialised() {
    let mut module = Module::default();
    let m = &mut module;
    let (input, no, zero) = (m.input(I8, &[1], &[100i8]), m.scalar(Bool, 0), m.list(I8, &[0]));
    let attributes = [m.scalar(Bool, 1), m.int(1), no, no, m.specialized_flag()];
    let inputs = [input, m.list(I32, &[1 << 30]), m.list(I8, &[29]), zero, zero];
    m.output(RESCALE, I8, &[1], &[attributes, inputs].concat());
    assert_eq!(module.run::<u8>(), [127]);
    module.specialization.insert(0, &[1, 0, 0, 0]);
    assert_eq!(module.run::<u8>(), [200]);
}

#[test]
fn a_value_lives_until_its_last_use() {
    // Reversals between the sums keep them from fusing, so that each needs memory.
    for reverses in [false, true] {
        let mut module = Module::default();
        let (a, axis) = (module.input(I32, &[64], &[1; 64]), module.int(0));
        let mut add = |x, y| {
            let sum = module.op(ADD, I32, &[64], &[x, y]);
            if reverses { module.op(REVERSE, I32, &[64], &[axis, sum]) } else { sum }
        };
        let t = add(a, a);
        let u = add(t, a);
        let v = add(u, u);
        module.output(SUB, I32, &[64], &[v, t]);
        assert_eq!(module.run::<i32>(), [4; 64]);
    }
}
