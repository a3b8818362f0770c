//! What an observer sees.

use softtensor_graph::{Event, Inspection};
use softtensor_tensor::{Isa, Pool};

use crate::module::*;

fn observe(module: &Module, observer: &mut dyn FnMut(Event)) {
    let (pool, inspection) = (Pool::new(2), Inspection { results: true, requirements: true });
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
            results.push((operator.kind, bytemuck::pod_collect_to_vec(&tensor.span().to_vec())))
        }
        Event::Step { operators, .. } => timed.extend(operators.iter().map(|operator| operator.index)),
        Event::Violation { .. } => panic!("{event:?}"),
    });
    assert_eq!(results, [(ABS, vec![1, 2, 3]), (ADD, vec![2, 0, 6])]);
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
