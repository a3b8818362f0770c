//! Data that TOSA leaves undefined, and the memory that a run is given.

use std::alloc::{GlobalAlloc, System};
use std::cell::Cell;

use softtensor_graph::Error;
use softtensor_tensor::{Layout, Pool, Span, TensorRef};

use crate::module::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });
thread_local!(static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(usize::MAX) });

struct Counting;

// SAFETY: the system allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        if layout.size() > LARGEST_ALLOCATION.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: std::alloc::Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_run_allocates_nothing() {
    let (module, mut counts) = (network(1), Vec::with_capacity(1000));
    module.dispatch(&module.compile().unwrap(), &Pool::new(1), &mut |_| counts.push(ALLOCATIONS.get()));
    assert!(counts.len() > 10 && counts.iter().all(|&count| count == counts[0]));
}

#[test]
fn a_table_or_a_constant_that_finds_no_memory_is_an_error() {
    const LENGTH: usize = 1 << 22;
    let mut product = Module::default();
    let zero = product.list(F32, &[0]);
    let [a, b] = [[1, 1, LENGTH], [1, LENGTH, 1]].map(|dims| product.input::<u8>(F32, &dims, &[]));
    product.output(MATMUL, F32, &[1, 1, 1], &[a, b, zero, zero]);
    let mut constant = Module::default();
    let one = constant.int(1);
    let row = constant.replicated(I32, &[LENGTH], one);
    let rows = constant.composite(I32, &[2, LENGTH], &[row, row]);
    constant.set_output(I32, &[2, LENGTH], rows);
    for module in [product, constant] {
        LARGEST_ALLOCATION.set(LENGTH);
        let result = module.compile();
        LARGEST_ALLOCATION.set(usize::MAX);
        assert!(matches!(result, Err(Error::OutOfMemory(_))));
    }
}

#[test]
fn division_by_zero_and_its_overflow_do_not_trap() {
    let module = vectors(INTDIV, I32, I32, &[&[7, i32::MIN, -7, i32::MAX], &[0, -1, 2, i32::MAX - 1]]);
    assert_eq!(module.run::<i32>(), [0, i32::MIN, -3, 1]);
}

#[test]
fn indices_out_of_range_gather_zeros_and_scatter_nothing() {
    let mut module = Module::default();
    let values = module.input(I32, &[1, 2, 2], &[1, 2, 3, 4]);
    let indices = module.input(I32, &[1, 4], &[-1, 1, 2, i32::MAX]);
    let updates = module.input(I32, &[1, 4, 2], &[10, 11, 20, 21, 30, 31, 40, 41]);
    module.output(GATHER, I32, &[1, 4, 2], &[values, indices]);
    module.output(SCATTER, I32, &[1, 2, 2], &[values, indices, updates]);
    assert_eq!(module.run::<i32>(), [0, 0, 3, 4, 0, 0, 0, 0, 1, 2, 20, 21]);
}

#[test]
fn a_long_int16_product_needs_all_48_bits() {
    const TERMS: usize = 70_001;
    let mut module = Module::default();
    let (a, b) = (
        module.input(I16, &[1, 1, TERMS], &vec![i16::MAX; TERMS]),
        module.input(I16, &[1, TERMS, 1], &vec![-32_513i16; TERMS]),
    );
    let zero = module.list(I16, &[0]);
    module.output(MATMUL, I64, &[1, 1, 1], &[a, b, zero, zero]);
    assert_eq!(module.run::<i64>(), [TERMS as i64 * 32_767 * -32_513]);
}

#[test]
fn padding_far_larger_than_the_input_takes_no_memory() {
    let mut module = Module::default();
    let operands =
        [module.input(I8, &[1, 1, 1, 1], &[3i8]), module.constant(I8, &[1, 2, 2, 1], &[1i8, 2, 3, 4])];
    module.conv(CONV2D, &[&[8192; 4], &[8192; 2], &[8192; 2]], operands, &[1, 2, 2, 1]);
    assert!(module.compile().unwrap().transient_size() < 64 << 10);
    assert_eq!(module.run::<i32>(), [12, 9, 6, 3]);
}

#[test]
fn declared_strides_change_no_result() {
    let (packed, mut strided) = (network(2), network(2));
    strided.resources[0].2 = Layout::strided(&[1, 3, 9, 9], &[400, 130, 13, 1]).unwrap();
    strided.contents[0] = vec![0x55; 400];
    for (row, bytes) in packed.contents[0].chunks(9).enumerate() {
        strided.contents[0][row / 9 * 130 + row % 9 * 13..][..9].copy_from_slice(bytes);
    }
    assert_eq!(strided.run::<u8>(), packed.run::<u8>());
}

#[test]
fn bound_tensors_may_have_other_strides_but_not_another_shape() {
    let mut module = Module::default();
    let input = module.input(I32, &[2, 2], &[0; 4]);
    module.output(ABS, I32, &[2, 2], &[input]);
    let (graph, pool) = (module.compile().unwrap(), Pool::new(1));
    let run = |dims: &[usize], memory: usize| {
        let mut words = [[-1, -2, 9, -3, -4, 9], [7; 6]];
        let layout = Layout::strided(dims, &[12, 4]).unwrap();
        let tensors =
            words.each_mut().map(|words| TensorRef::new(Span::from_mut(words), I32, layout).unwrap());
        // SAFETY: all the memory is this closure's own.
        unsafe { graph.run(&pool, &tensors, Span::from_mut(&mut vec![0u8; memory])) }.map(|()| words[1])
    };
    assert_eq!(run(&[2, 2], graph.transient_size()), Ok([1, 2, 7, 3, 4, 7]));
    assert!(matches!(run(&[1, 2], graph.transient_size()), Err(Error::Invalid(_))));
    assert!(matches!(run(&[2, 2], graph.transient_size() - 1), Err(Error::Invalid(_))));
}

/// The TOSA generator's images are all narrower than a vector.
#[test]
fn large_ffts_match_the_definition() {
    for (kind, dims @ [images, height, width]) in [
        (FFT2D, [2, 32, 64]),
        (RFFT2D, [3, 16, 64]),
        (RFFT2D, [5, 64, 8]),
        (FFT2D, [1, 1, 8192]),
        (RFFT2D, [19, 1, 512]),
        (FFT2D, [3, 1, 16]),
        (RFFT2D, [1, 2, 4096]),
    ] {
        let (mut module, mut random) = (Module::default(), fastrand::Rng::with_seed(5));
        let scales = [1.0, if kind == FFT2D { 1.0 } else { 0.0 }];
        let parts = scales
            .map(|scale| Vec::from_iter((0..images * height * width).map(|_| (random.f32() - 0.5) * scale)));
        let ([real, imaginary], no) =
            (parts.each_ref().map(|part| module.input(F32, &dims, part)), module.scalar(Bool, 0));
        let (kept, operands) = if kind == FFT2D {
            (width, vec![no, no, real, imaginary])
        } else {
            (width / 2 + 1, vec![no, real])
        };
        module.output_pair(kind, &[images, height, kept], &operands);
        let (results, count) = (module.run::<f32>(), images * height * kept);
        for output in (0..count).step_by(7 + count / 1000) {
            let (image, y, x) = (output / kept / height, output / kept % height, output % kept);
            let sums = (0..height * width).fold([0.0; 2], |[real, imaginary], pixel| {
                let turns =
                    (pixel / width * y) as f64 / height as f64 + (pixel % width * x) as f64 / width as f64;
                let (sine, cosine) = (turns * std::f64::consts::TAU).sin_cos();
                let [a, b] = [0, 1].map(|part| f64::from(parts[part][image * height * width + pixel]));
                [real + a * cosine + b * sine, imaginary + b * cosine - a * sine]
            });
            assert!((0..2).all(|part| (f64::from(results[part * count + output]) - sums[part]).abs() < 1e-4));
        }
    }
}

#[test]
fn booleans_leave_as_zero_or_one() {
    let m = &mut Module::default();
    let input = m.input(Bool, &[3], &[0u8, 2, 128]);
    let constant = m.constant(Bool, &[3], &[255u8, 0, 1]);
    let axis = m.int(0);
    m.set_output(Bool, &[3], constant);
    m.output(REVERSE, Bool, &[3], &[axis, constant]);
    m.output(CONCAT, Bool, &[6], &[axis, input, constant]);
    assert_eq!(m.run::<u8>(), [1, 0, 1, 1, 0, 1, 0, 1, 1, 1, 0, 1]);
}

#[test]
fn a_clamp_keeps_its_bounds_after_a_cast_through_a_narrower_type() {
    for narrow in [F16, Bf16] {
        let m = &mut Module::default();
        let input = m.input(F32, &[3], &[-1f32, 0.5, 1.0]);
        let rounded = m.op(CAST, narrow, &[3], &[input]);
        let widened = m.op(CAST, F32, &[3], &[rounded]);
        let [min, max] = [0.1f32, 0.7].map(|bound| m.scalar(F32, bound.to_bits() as i32));
        let propagate = m.int(1);
        m.output(CLAMP, F32, &[3], &[min, max, propagate, widened]);
        assert_eq!(m.run::<f32>(), [0.1, 0.5, 0.7]);
    }
}
