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

/// Half of the smallest stack that the driver supports; the rest is for the application and the loader.
#[test]
fn compiling_and_running_fit_a_small_stack() {
    // The search for a table follows a chain of int8 operations back as far as it may.
    let mut chain = Module::default();
    let mut value = chain.input(I8, &[1], &[-5i8]);
    let ones = chain.list(I8, &[1]);
    for _ in 0..40 {
        let axis = chain.int(0);
        let constant = (0..40).fold(ones, |constant, _| chain.op(BITWISE_NOT, I8, &[1], &[constant]));
        value = chain.op(BITWISE_XOR, I8, &[1], &[value, constant]);
        value = chain.op(REVERSE, I8, &[1], &[axis, value]);
    }
    chain.output(BITWISE_NOT, I8, &[1], &[value]);

    let expected = network(1).run::<u8>();
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        assert_eq!(chain.run::<i8>(), [4]);
        assert_eq!(network(1).run::<u8>(), expected);
    });
    thread.unwrap().join().unwrap();
}

/// An unrolled recurrent layer, whose weights are transposed afresh for each step.
#[test]
fn a_constant_is_packed_once_however_often_it_is_used() {
    const SIDE: usize = 1024;
    const STEPS: usize = 201;
    let m = &mut Module::default();
    let mut state = m.input(F32, &[1, 1, SIDE], &Vec::from_iter((0..SIDE).map(|index| index as f32)));
    // Moves each value one place back.
    let rotation = (0..SIDE * SIDE).map(|index| f32::from(index % SIDE == (index / SIDE + 1) % SIDE));
    let weights = m.constant(F32, &[1, SIDE, SIDE], &Vec::from_iter(rotation));
    let order = m.list(I32, &[0, 2, 1]);
    let zero = m.list(F32, &[0]);
    for _ in 0..STEPS {
        let transposed = m.op(TRANSPOSE, F32, &[1, SIDE, SIDE], &[order, weights]);
        state = m.op(MATMUL, F32, &[1, 1, SIDE], &[state, transposed, zero, zero]);
    }
    m.set_output(F32, &[1, 1, SIDE], state);

    let graph = m.compile().unwrap();
    // Packing them for each use would pass what folding may take, and so move the weights into the session.
    assert!(graph.transient_size() < 1 << 20);
    let expected = Vec::from_iter((0..SIDE).map(|index| ((index + STEPS) % SIDE) as f32));
    assert_eq!(m.dispatch(&graph, &Pool::new(1), &mut |_| {}), bytemuck::cast_slice::<_, u8>(&expected));
}

#[test]
fn constants_that_would_grow_too_much_are_computed_by_each_dispatch() {
    const COUNT: usize = 150_000_000;
    let m = &mut Module::default();
    let indices = m.input(I32, &[1, 2], &[0, COUNT as i32 - 1]);
    let pair = m.constant(I32, &[1, 2, 1], &[7, 8]);
    let multiples = m.list(I32, &[1, COUNT as i32 / 2, 1]);
    let table = m.op(TILE, I32, &[1, COUNT, 1], &[pair, multiples]);
    m.output(GATHER, I32, &[1, 2, 1], &[table, indices]);
    assert_eq!(m.dispatch(&m.compile().unwrap(), &Pool::new(1), &mut |_| {}), [7, 0, 0, 0, 8, 0, 0, 0]);
}

#[test]
fn the_largest_tensors_of_level_8k_need_no_table_of_their_size() {
    const CHANNELS: usize = (1 << 29) - 1;
    let m = &mut Module::default();
    let input = m.input::<u8>(I8, &[CHANNELS], &[]);
    let [no, yes] = [0, 1].map(|flag| m.scalar(Bool, flag));
    let [multipliers, shifts] = [(I32, 1 << 30), (I8, 31)].map(|(element, value)| {
        let scalar = m.scalar(element, value);
        m.replicated(element, &[CHANNELS], scalar)
    });
    let zero = m.list(I8, &[0]);
    let single_round = m.int(1);
    m.output(
        RESCALE,
        I8,
        &[CHANNELS],
        &[yes, single_round, yes, no, no, input, multipliers, shifts, zero, zero],
    );
    assert!(m.compile().unwrap().transient_size() < 1 << 20);

    const IMAGE: [usize; 4] = [1, 40_000, 40_000, 1];
    let m = &mut Module::default();
    let input = m.input::<u8>(I8, &IMAGE, &[]);
    let zero = m.list(I8, &[0]);
    let window = [m.list(I32, &[3; 2]), m.list(I32, &[1; 2]), m.list(I32, &[1; 4]), m.int(1)];
    m.output(AVG_POOL2D, I8, &IMAGE, &[&window[..], &[input, zero, zero]].concat());
    assert!(m.compile().is_ok());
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
        let inspection = Inspection { results: random.bool(), requirements: random.bool(), operators: true };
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
