//! Graphs that must fail at creation, and say why.

use softtensor_graph::Error;
use softtensor_tensor::Layout;

use crate::module::*;

#[track_caller]
fn assert_invalid(module: &Module, parts: &[&str]) {
    match module.compile().err() {
        Some(Error::Invalid(message) | Error::Constant(message) | Error::Resource(message)) => {
            assert!(parts.iter().all(|part| message.contains(part)), "{message}")
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_message_names_the_operator_its_index_and_the_shapes() {
    let mut module = Module::default();
    let (a, b) = (module.input(F32, &[2, 3], &[0f32; 6]), module.input(F32, &[2, 4], &[0f32; 8]));
    let a = module.op(ABS, F32, &[2, 3], &[a]);
    module.output(ADD, F32, &[2, 4], &[a, b]);
    assert_invalid(&module, &["operator 1 (ADD", "F32 [2, 3], F32 [2, 4]", "do not broadcast"]);
}

#[test]
fn types_and_operand_counts_are_checked() {
    assert_invalid(&vectors(ADD, I8, I8, &[&[1i8], &[1]]), &["ADD", "does not take I8 to I8"]);
    assert_invalid(&vectors(ADD, I32, I32, &[&[1]]), &["takes 2 operands, not 1"]);
}

#[test]
fn convolution_windows_are_checked() {
    let cases: [([&[i32]; 3], usize, &str); 5] = [
        ([&[0; 4], &[1; 2], &[1; 2]], 4, "must be I32 [1, 3, 3, 1]"),
        (
            [&[0; 4], &[3; 2], &[1; 2]],
            1,
            "length 4 and pad [0, 0], and a window spans 2, so stride 3 leaves 2 over; pad or the input must be 2 shorter or 1 longer",
        ),
        ([&[0; 4], &[0, 1], &[1; 2]], 3, "stride is [0, 1]"),
        ([&[-1, 1, 0, 0], &[1; 2], &[1; 2]], 3, "pad is [-1, 1, 0, 0]"),
        ([&[0; 4], &[1; 2], &[1; 3]], 3, "dilation must have 2 elements"),
    ];
    for (windows, side, reason) in cases {
        let mut module = Module::default();
        let operands =
            [module.input(I8, &[1, 4, 4, 1], &[0i8; 16]), module.constant(I8, &[1, 2, 2, 1], &[0i8; 4])];
        module.conv(CONV2D, &windows, operands, &[1, side, side, 1]);
        assert_invalid(&module, &["operator 0 (CONV2D", reason]);
    }
}

#[test]
fn attributes_are_checked() {
    type Operands = fn(&mut Module, Id) -> Vec<Id>;
    let cases: [(Tosa0010001Op, Operands, &str); 7] = [
        (TRANSPOSE, |m, x| vec![m.list(I32, &[1, 1]), x], "no permutation"),
        (SLICE, |m, x| vec![x, m.list(I32, &[0, 1]), m.list(I32, &[2, 2])], "outside the input"),
        (REVERSE, |m, x| vec![m.int(2), x], "axis 2 is outside rank 2"),
        (CLAMP, |m, x| vec![m.scalar(I16, 5), m.scalar(I16, 4), m.int(1), x], "min_val 5 is above max_val 4"),
        (NEGATE, |m, x| vec![x, m.list(I16, &[1]), m.list(I16, &[0])], "input1_zp must be 0 for I16, not 1"),
        (TILE, |m, x| vec![x, m.list(I32, &[1, 2])], "must be I16 [2, 4]"),
        (REDUCE_MAX, |m, x| vec![m.int(0), m.int(1), x], "must be I16 [1, 2]"),
    ];
    for (kind, operands, reason) in cases {
        let mut module = Module::default();
        let input = module.input(I16, &[2, 2], &[0i16; 4]);
        let operands = operands(&mut module, input);
        module.output(kind, I16, &[2, 2], &operands);
        assert_invalid(&module, &[reason]);
    }
}

#[test]
fn a_message_gives_the_value_and_what_would_be_right() {
    fn pool(m: &mut Module, x: Id, acc_type: i32) -> Vec<Id> {
        let zero = m.list(F32, &[0]);
        vec![m.list(I32, &[1; 2]), m.list(I32, &[1; 2]), m.list(I32, &[0; 4]), m.int(acc_type), x, zero, zero]
    }
    type Operands = fn(&mut Module, Id) -> Vec<Id>;
    let cases: [(Tosa0010001Op, Operands, &str); 6] = [
        (AVG_POOL2D, |m, x| pool(m, x, 2), "acc_type is FP16 (2), but must be FP32 (3) for an input of F32"),
        (AVG_POOL2D, |m, x| pool(m, x, 9), "acc_type is 9, but must be FP32 (3)"),
        (MAXIMUM, |m, x| vec![m.int(0), x, x], "nan_mode is 0, but must be PROPAGATE (1) or IGNORE (2)"),
        (BITWISE_NOT, |_, x| vec![x], "its first input must be I8, I16 or I32"),
        (EQUAL, |_, x| vec![x, x], "the result must be Bool"),
        (
            RESIZE,
            |m, x| vec![m.int(1), x, m.list(I32, &[2, 1, 2, 1]), m.list(I32, &[0, -3]), m.list(I32, &[0; 2])],
            "along axis 2, offset must be from -2 to 31, not -3",
        ),
    ];
    for (kind, operands, reason) in cases {
        let mut module = Module::default();
        let input = module.input(F32, &[1; 4], &[0f32]);
        let operands = operands(&mut module, input);
        module.output(kind, F32, &[1; 4], &operands);
        assert_invalid(&module, &[reason]);
    }
}

#[test]
fn resources_and_constants_must_match_the_module() {
    let changed = |change: fn(&mut Module)| {
        let mut module = network(1);
        change(&mut module);
        module
    };
    assert_invalid(&changed(|m| _ = m.resources.pop()), &["no resource describes output 3"]);
    assert_invalid(&changed(|m| m.resources[0].1 = F8E4M3), &["input 0 is I8 [1, 3, 9, 9]", "F8E4M3"]);
    assert_invalid(&changed(|m| m.resources[0].2 = Layout::packed(&[243], 1).unwrap()), &["[243]"]);
    assert_invalid(&changed(|m| _ = m.constants.pop()), &["graph constant 2 was not supplied"]);
    assert_invalid(
        &changed(|m| m.constants[0].1 = Layout::packed(&[5], 1).unwrap()),
        &["graph constant 0", "[5]"],
    );
}
