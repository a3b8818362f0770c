//! What an observer sees.

use softtensor_graph::{Event, Inspection};
use softtensor_tensor::{Isa, Pool};

use crate::module::*;

fn observe(module: &Module, observer: &mut dyn FnMut(Event)) {
    let (pool, inspection) =
        (Pool::new(2), Inspection { results: true, requirements: true, operators: true });
    let graph = module.compile_words(&module.words(), Isa::best(), inspection, &pool).unwrap();
    assert_eq!(module.dispatch(&graph, &pool, observer), module.run::<u8>());
}

fn violations(module: &Module) -> Vec<(&'static str, Vec<usize>)> {
    let mut found = Vec::new();
    observe(module, &mut |event| {
        if let Event::Violation { condition, position, .. } = event {
            found.push((condition, position.to_vec()));
        }
    });
    found
}

#[test]
fn every_result_is_shown_in_order_and_every_step_is_timed() {
    let mut module = Module::default();
    let input = module.input(I32, &[3], &[1, -2, 3]);
    let size = module.op(ABS, I32, &[3], &[input]);
    module.output(ADD, I32, &[3], &[size, input]);
    let (mut results, mut timed) = (Vec::new(), Vec::new());
    observe(&module, &mut |event| match event {
        Event::Result { operator, tensor, .. } => {
            results.push((operator.name, bytemuck::pod_collect_to_vec(&tensor.span().to_vec())))
        }
        Event::Step { operators, .. } => timed.extend(operators.iter().map(|operator| operator.index)),
        Event::Violation { .. } => panic!("{event:?}"),
    });
    assert_eq!(results, [("ABS", vec![1, 2, 3]), ("ADD", vec![2, 0, 6])]);
    assert!(timed.contains(&0) && timed.contains(&1));
}

#[test]
fn a_sound_network_has_no_violation() {
    assert_eq!(violations(&network(3)), []);
}

#[test]
fn each_broken_requirement_is_found_where_it_first_breaks() {
    const MAX: i32 = i32::MAX;
    let with = |kind, inputs: &[&[i32]], operands: fn(&mut Module, &[Id]) -> Vec<Id>| {
        let mut module = Module::default();
        let inputs: Vec<_> = inputs.iter().map(|values| module.input(I32, &[3], values)).collect();
        let operands = operands(&mut module, &inputs);
        module.output(kind, I32, &[3], &operands);
        module
    };
    let rescale = |m: &mut Module, x: &[Id]| {
        let (no, zero) = (m.scalar(Bool, 0), m.list(I32, &[0]));
        vec![m.scalar(Bool, 1), m.int(1), no, no, no, x[0], m.list(I32, &[1]), m.list(I8, &[8]), zero, zero]
    };
    // In each, the first two elements are at the edge of what is allowed.
    let cases = [
        (vectors(ADD, I32, I32, &[&[MAX, -MAX, MAX], &[0, -1, 1]]), "fits int32"),
        (vectors(SUB, I32, I32, &[&[-1, -1, 0], &[MAX, i32::MIN, i32::MIN]]), "fits int32"),
        (vectors(ABS, I32, I32, &[&[MAX, -MAX, i32::MIN]]), "fits int32"),
        (vectors(INTDIV, I32, I32, &[&[0, 1, 1], &[1, -1, 0]]), "not zero"),
        (vectors(INTDIV, I32, I32, &[&[i32::MIN, -MAX, i32::MIN], &[1, -1, -1]]), "quotient"),
        (vectors(LOGICAL_LEFT_SHIFT, I8, I8, &[&[1i8; 3], &[0, 7, 8]]), "shift"),
        (vectors(POW, F32, F32, &[&[0f32, 1e-40, -1.0], &[1.0, -1.0, 2.0]]), "base"),
        (vectors(CAST, F32, I32, &[&[f32::INFINITY, -1e30, f32::NAN]]), "NaN"),
        (
            with(MUL, &[&[MAX, i32::MIN, MAX], &[2, 2, 3]], |m, x| vec![x[0], x[1], m.list(I8, &[1])]),
            "product",
        ),
        (with(RESCALE, &[&[127, -128, 128]], rescale), "as many bits as the shift"),
    ];
    for (module, words) in cases {
        let found = violations(&module);
        assert!(
            matches!(&found[..], [(condition, position)] if condition.contains(words) && position == &[2]),
            "{words}: {found:?}"
        );
    }
}

#[test]
fn bad_and_repeated_indices_are_found() {
    for (kind, indices, expected) in [
        (GATHER, [1, 1], None),
        (GATHER, [1, 2], Some(("the index selects a row of the values", vec![0, 1]))),
        (SCATTER, [1, 0], None),
        (SCATTER, [1, 1], Some(("no index occurs twice", vec![0, 0]))),
    ] {
        let mut module = Module::default();
        let (values, indices) =
            (module.input(I8, &[1, 2, 1], &[5i8, 6]), module.input(I32, &[1, 2], &indices));
        module.output(kind, I8, &[1, 2, 1], &[values, indices, values][..if kind == GATHER { 2 } else { 3 }]);
        assert_eq!(violations(&module), Vec::from_iter(expected));
    }
}

#[test]
fn sums_of_products_that_overflow_are_found() {
    // Each product is 255 * 255, and 33,025 of them are the most that fit.
    for (terms, overflows) in [(33_025, false), (33_026, true)] {
        let mut module = Module::default();
        let left = module.input(I8, &[1, 2, terms], &[vec![0i8; terms], vec![127; terms]].concat());
        let (right, zero) = (module.input(I8, &[1, terms, 1], &vec![127i8; terms]), module.list(I8, &[-128]));
        module.output(MATMUL, I32, &[1, 2, 1], &[left, right, zero, zero]);
        assert_eq!(
            violations(&module),
            Vec::from_iter(overflows.then(|| ("the sum fits int32", vec![0, 1, 0])))
        );
    }
    for kind in [CONV2D, DEPTHWISE_CONV2D, TRANSPOSE_CONV2D] {
        let mut m = Module::default();
        let (input, weights) = (m.input(I8, &[1, 1, 3, 1], &[-9i8, 2, 3]), m.constant(I8, &[1; 4], &[5i8]));
        let (bias, zero, unit) = (m.list(I32, &[i32::MAX - 10]), m.list(I8, &[0]), m.list(I32, &[1, 1]));
        let mut operands = vec![m.list(I32, &[0; 4]), unit];
        operands.extend((kind != TRANSPOSE_CONV2D).then_some(unit));
        operands.extend([m.int(1), m.scalar(Bool, 0), input, weights, bias, zero, zero]);
        m.output(kind, I32, &[1, 1, 3, 1], &operands);
        assert_eq!(violations(&m), [("the sum fits int32", vec![0, 0, 2, 0])], "{kind:?}");
    }
    // Each product is 2^30.
    for (terms, overflows) in [((1 << 17) - 1, false), (1 << 17, true)] {
        let mut module = Module::default();
        let [left, right] =
            [[1, 1, terms], [1, terms, 1]].map(|dims| module.input(I16, &dims, &vec![i16::MIN; terms]));
        let zero = module.list(I16, &[0]);
        module.output(MATMUL, I64, &[1; 3], &[left, right, zero, zero]);
        assert_eq!(
            violations(&module),
            Vec::from_iter(overflows.then(|| ("the sum fits int48", vec![0; 3])))
        );
    }
}

#[test]
fn an_average_whose_sum_overflows_is_found() {
    for (width, overflows) in [(256, false), (257, true)] {
        let mut m = Module::default();
        let input = m.input(I16, &[1, 256, width, 1], &vec![i16::MIN; 256 * width]);
        let [kernel, stride, pad] =
            [&[256, width as i32][..], &[1; 2], &[0; 4]].map(|list| m.list(I32, list));
        let (accumulator, zero) = (m.int(1), m.list(I16, &[0]));
        m.output(AVG_POOL2D, I16, &[1; 4], &[kernel, stride, pad, accumulator, input, zero, zero]);
        assert_eq!(violations(&m), Vec::from_iter(overflows.then(|| ("the sum fits int32", vec![0; 4]))));
    }
}

#[test]
fn sixteen_bit_scales_and_tables_that_overflow_are_found() {
    for element in [I32, I64] {
        // The scale is 4 for int32, and a quarter for int48.
        let mut m = Module::default();
        let (input, shift) = match element {
            I32 => (m.input(I32, &[3], &[(1 << 29) - 1, -1 << 29, 3 << 28]), 2),
            _ => (m.input(I64, &[3], &[(1i64 << 33) - 4, -1 << 33, -5 << 31]), 6),
        };
        let (no, single_round) = (m.scalar(Bool, 0), m.int(1));
        let (multiplier, shift) = (m.list(I16, &[16]), m.list(I8, &[shift]));
        let zeros = [m.constant(element, &[1], &vec![0u8; element.size()]), m.list(I32, &[0])];
        m.output(
            RESCALE,
            I32,
            &[3],
            &[no, single_round, no, no, no, input, multiplier, shift, zeros[0], zeros[1]],
        );
        assert_eq!(violations(&m), [("the scaled value fits int32", vec![2])], "{element:?}");
    }
    let (mut module, mut table) = (Module::default(), [0i16; 513]);
    table[256..258].copy_from_slice(&[i16::MIN, 1]);
    let operands = [module.input(I16, &[3], &[-1i16, 128, 127]), module.constant(I16, &[513], &table)];
    module.output(TABLE, I32, &[3], &operands);
    assert_eq!(violations(&module), [("the table's slope at the input fits int16", vec![2])]);
}
