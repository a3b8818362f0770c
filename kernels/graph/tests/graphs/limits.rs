//! Very large and damaged graphs get an answer, not a crash.

use softtensor_graph::{Error, Inspection};
use softtensor_tensor::{Isa, Pool};

use crate::module::*;

#[test]
fn a_chain_of_many_operators_needs_no_deep_recursion() {
    const LENGTH: i32 = 20_000;
    let mut module = Module::default();
    let (mut value, one, axis) = (module.input(I32, &[2], &[0, 1]), module.list(I32, &[1]), module.int(0));
    for (kind, before, after) in [(ADD, None, Some(one)), (REVERSE, Some(axis), None)] {
        for _ in 0..LENGTH {
            value = module.op(
                kind,
                I32,
                &[2],
                &Vec::from_iter([before, Some(value), after].into_iter().flatten()),
            );
        }
    }
    module.output(ABS, I32, &[2], &[value]);
    assert_eq!(module.run::<i32>(), [LENGTH, LENGTH + 1]);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let mut huge = Module::default();
    let input = huge.input::<u8>(F32, &[1 << 20, 1 << 20], &[]);
    huge.output(ABS, F32, &[1 << 20, 1 << 20], &[input]);
    let mut sparse = Module::default();
    let operands = [sparse.input(I8, &[1; 4], &[0i8]), sparse.constant(I8, &[1; 4], &[0i8])];
    sparse.conv(CONV2D, &[&[0; 4], &[i32::MAX; 2], &[1; 2]], operands, &[1; 4]);
    let mut constant = Module::default();
    let one = constant.int(1);
    let row = constant.replicated(I32, &[1 << 30], one);
    let rows = constant.composite(I32, &[2, 1 << 30], &[row, row]);
    constant.output(ABS, I32, &[2, 1 << 30], &[rows]);
    for module in [huge, sparse, constant] {
        assert!(matches!(module.compile(), Err(Error::Unsupported(_))));
    }
}

/// `SOFTTENSOR_MUTATIONS` sets how many modules to try.
#[test]
fn damaged_modules_are_refused_or_run() {
    let count = std::env::var("SOFTTENSOR_MUTATIONS").map_or(20_000, |count| count.parse().unwrap());
    let (module, pool, isas, mut accepted) = (network(4), Pool::new(1), Isa::available(), 0);
    let original = module.words();
    for seed in 0..count {
        let (mut random, mut words) = (fastrand::Rng::with_seed(seed), original.clone());
        for _ in 0..random.usize(1..4) {
            // Half of the changes fall on the operators, which are last.
            let first = if random.bool() { 5 } else { words.len() - 160 };
            let at = random.usize(first..words.len());
            words[at] = match random.u8(..4) {
                0 => words[at] ^ 1 << random.u32(..32),
                1 => words[at].wrapping_add_signed(random.i32(-3..=3)),
                2 => original[random.usize(..original.len())],
                _ => random.choice([0, 1, 2, 65, 1 << 20, u32::MAX >> 1, u32::MAX]).unwrap(),
            };
        }
        let inspection = Inspection { results: random.bool(), requirements: random.bool() };
        let isa = isas[random.usize(..isas.len())];
        if let Ok(graph) = module.compile_words(&words, isa, inspection, &pool)
            && graph.transient_size() < 1 << 24
        {
            module.dispatch(&graph, &pool, &mut |_| {});
            accepted += 1;
        }
    }
    assert!(accepted > count / 100 && accepted < count / 2, "{accepted} of {count} were accepted");
}
