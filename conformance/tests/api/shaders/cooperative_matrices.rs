//! `VK_KHR_cooperative_matrix`.

use ash::khr::cooperative_matrix;
use half::{bf16, f16};
use softtensor_conformance::*;
use vk::ComponentTypeKHR as Component;

const PRELUDE: &str = "
    #extension GL_EXT_bfloat16 : require
    #extension GL_EXT_buffer_reference : require
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_KHR_shader_subgroup_basic : require
    #define ROWS gl_CooperativeMatrixLayoutRowMajor
    #define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
    #define Square(USE) coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##USE>
    layout(local_size_x_id = 0) in;
";

const SUBGROUPS: usize = 3;
/// The number of products in each sum.
const STEPS: usize = 2;
/// The elements between two rows or columns in memory.
const STRIDE: usize = 80;
/// Each subgroup has this many elements of each buffer.
const SHARE: usize = STRIDE * STRIDE;

/// Each subgroup but the second computes C + A B + ..., with all matrices in one layout.
const PRODUCT: &str = "
    layout(constant_id = 1) const uint M = 16;
    layout(constant_id = 2) const uint N = 16;
    layout(constant_id = 3) const uint K = 16;
    layout(constant_id = 4) const int LAYOUT = ROWS;
    layout(binding = 0) buffer A { FACTOR a[]; };
    layout(binding = 1) buffer B { FACTOR b[]; };
    layout(binding = 2) buffer C { SUM c[]; };
    void main() {
        if (gl_SubgroupID == 1) return;
        uint start = gl_SubgroupID * STRIDE * STRIDE;
        coopmat<FACTOR, gl_ScopeSubgroup, M, K, gl_MatrixUseA> left;
        coopmat<FACTOR, gl_ScopeSubgroup, K, N, gl_MatrixUseB> right;
        coopmat<SUM, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> sum;
        coopMatLoad(sum, c, start, STRIDE, LAYOUT);
        for (uint k = 0; k < STEPS * K; k += K) {
            coopMatLoad(left, a, start + k * (LAYOUT == ROWS ? 1 : STRIDE), STRIDE, LAYOUT);
            coopMatLoad(right, b, start + k * (LAYOUT == ROWS ? STRIDE : 1), STRIDE, LAYOUT);
            sum = coopMatMulAdd(left, right, sum, OPERANDS);
        }
        coopMatStore(sum, c, start, STRIDE, LAYOUT);
    }";

type Encode = fn(i64) -> Vec<u8>;

/// A type's name in GLSL, the range of the test's values, and their encoding.
fn describe(ty: Component) -> (&'static str, [i64; 2], Encode) {
    // Sums of products of such small floats are exact in any order.
    match ty {
        Component::FLOAT16 => ("float16_t", [-2, 2], |x| f16::from_f32(x as f32).to_le_bytes().into()),
        Component::FLOAT32 => ("float", [-99, 99], |x| (x as f32).to_le_bytes().into()),
        Component::SINT8 => ("int8_t", [-128, 127], |x| vec![x as u8]),
        Component::UINT8 => ("uint8_t", [0, 255], |x| vec![x as u8]),
        Component::SINT32 => ("int", [i32::MIN.into(), i32::MAX.into()], |x| x.to_le_bytes()[..4].into()),
        Component::UINT32 => ("uint", [0, u32::MAX.into()], |x| x.to_le_bytes()[..4].into()),
        _ => ("bfloat16_t", [-2, 2], |x| bf16::from_f32(x as f32).to_le_bytes().into()),
    }
}

fn run(gpu: &Gpu, shader: &[u32], subgroups: usize, constants: &[u32], bindings: Vec<Binding>) {
    let size = gpu.instance.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
    let specialization = &[&[subgroups as u32 * size], constants].concat();
    let bound = gpu.bound(Model::Set, bindings);
    let options = ShaderOptions { specialization, ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(shader, &bound, options).unwrap(), bound };
    gpu.run(|cmd| kernel.dispatch(gpu, cmd, [1; 3]));
}

fn check_product(gpu: &Gpu, shader: &[u32], listed: &vk::CooperativeMatrixPropertiesKHR, by_columns: bool) {
    let (_, [least, most], encode_factor) = describe(listed.a_type);
    let (_, [floor, ceiling], encode_sum) = describe(listed.c_type);
    let mut random = fastrand::Rng::with_seed(1);
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..SUBGROUPS * SHARE).map(|_| random.i64(least..=most))));
    // Half of the sums start at an end of their range.
    let mut start = |i: usize| [floor, ceiling, random.i64(floor..=ceiling), 0][i % 4];
    let c = Vec::from_iter((0..SUBGROUPS * SHARE).map(&mut start));

    let [m, n, k] = [listed.m_size, listed.n_size, listed.k_size].map(|size| size as usize);
    let mut expected = c.clone();
    for subgroup in [0, 2] {
        let at = |row, column| {
            subgroup * SHARE + if by_columns { column * STRIDE + row } else { row * STRIDE + column }
        };
        for (row, column, step) in (0..m * n * STEPS).map(|i| (i % m, i / m % n, i / m / n)) {
            let sum = &mut expected[at(row, column)];
            *sum += (step * k..).take(k).map(|i| a[at(row, i)] * b[at(i, column)]).sum::<i64>();
            if listed.saturating_accumulation == vk::TRUE {
                *sum = (*sum).clamp(floor, ceiling);
            }
        }
    }
    let bytes = |values: &[i64], encode: Encode| Vec::from_iter(values.iter().copied().flat_map(encode));
    let [a, b] = [a, b].map(|values| gpu.buffer_from(&bytes(&values, encode_factor)));
    let c = gpu.buffer_from(&bytes(&c, encode_sum));
    let constants = [listed.m_size, listed.n_size, listed.k_size, by_columns.into()];
    run(gpu, shader, SUBGROUPS, &constants, bindings![&a, &b, &c]);
    assert!(c.read::<u8>() == bytes(&expected, encode_sum), "{listed:?}, by columns: {by_columns}");
}

/// Runs `body` with each size of subgroup, each executor, and the checks.
fn in_every_setting(body: impl FnOnce(&Gpu)) {
    let size = |size| ("SOFTTENSOR_SUBGROUP_SIZE", size);
    let settings: [&[_]; 5] = [
        &[],
        &[size("8")],
        &[size("32"), ("SOFTTENSOR_ISA", "portable")],
        &[size("64")],
        &[("SOFTTENSOR_CHECK", "all"), ("SOFTTENSOR_JIT", "off")],
    ];
    isolated(&settings, || {
        body(&Gpu::open());
        Vec::new()
    });
}

#[test]
fn every_listed_product_equals_the_naive_one() {
    in_every_setting(|gpu| {
        let functions = cooperative_matrix::Instance::new(Instance::loader(), &gpu.instance);
        let listed =
            unsafe { functions.get_physical_device_cooperative_matrix_properties(gpu.instance.physical) };
        let mut shaders = std::collections::BTreeMap::new();
        for listed in &listed.unwrap() {
            assert_eq!([listed.b_type, listed.result_type], [listed.a_type, listed.c_type]);
            let operands = match listed.saturating_accumulation {
                vk::TRUE => "gl_MatrixOperandsSaturatingAccumulation",
                _ => "0",
            };
            let [factor, sum] = [listed.a_type, listed.c_type].map(|ty| describe(ty).0);
            let shader = shaders.entry((factor, sum, operands)).or_insert_with(|| {
                glsl(&format!(
                    "{PRELUDE}#define FACTOR {factor}\n#define SUM {sum}\n#define OPERANDS {operands}
                    const uint STEPS = {STEPS}, STRIDE = {STRIDE};{PRODUCT}"
                ))
            });
            for by_columns in [false, true] {
                check_product(gpu, shader, listed, by_columns);
            }
        }
        assert_eq!(shaders.len(), 9);
    });
}

/// Runs `statements` in one subgroup, on a buffer `x` of so many square matrices whose elements count up modulo 7.
fn evaluate(gpu: &Gpu, declarations: &str, statements: &str, matrices: usize) -> [Vec<f32>; 2] {
    let shader = glsl(&format!(
        "{PRELUDE} layout(binding = 0) buffer X {{ float x[]; }};
        layout(binding = 1) buffer Arguments {{ uint64_t address; uint three; }};
        {declarations} void main() {{ {statements} }}"
    ));
    let before = Vec::from_iter((0..matrices * 256).map(|i| (i % 7) as f32));
    let x = gpu.buffer_from(&before);
    run(gpu, &shader, 1, &[], bindings![&x, &gpu.buffer_from(&[x.address, 3])]);
    [before, x.read()]
}

#[test]
fn matrices_are_composites_that_pass_through_any_memory() {
    in_every_setting(|gpu| {
        let declarations = "shared uvec2 words[64];
            layout(buffer_reference) buffer Quads { vec4 quads[]; };
            #define Halves coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>\n";
        let statements = "Square(Accumulator) m;
            coopMatLoad(m, Quads(address + 4 * three + 4).quads, 0, 4, ROWS);
            m = -m * 2.0 + Square(Accumulator)(three);
            for (int i = 0; i < m.length(); i++) m[i] = abs(m[i]);
            Halves halves = Halves(m);
            coopMatStore(halves, words, 0, 4, COLUMNS);
            barrier();
            coopMatLoad(halves, words, 0, 4, ROWS);
            coopMatStore(Square(Accumulator)(halves), x, 512, 16, ROWS);";
        let [before, after] = evaluate(gpu, declarations, statements, 3);
        let transposed = (0..256).map(|i| (3.0 - 2.0 * before[4 + i % 16 * 16 + i / 16]).abs());
        assert_eq!(after[512..], Vec::from_iter(transposed));
    });
}

/// The product of the square matrices at two places of `x`, past whose end all is zero.
fn product(x: &[f32], left: usize, right: usize) -> Vec<f32> {
    let at = |index: usize| x.get(index).copied().unwrap_or(0.0);
    let element = |i: usize| (0..16).map(|k| at(left + i / 16 * 16 + k) * at(right + k * 16 + i % 16)).sum();
    (0..256).map(element).collect()
}

fn times(factor: f32, matrix: &[f32]) -> Vec<f32> {
    matrix.iter().map(|element| factor * element).collect()
}

/// Loads the first two matrices of `x`.
const FACTORS: &str = "Square(A) a; Square(B) b;
    Square(Accumulator) sum = Square(Accumulator)(0);
    coopMatLoad(a, x, 0, 16, ROWS);
    coopMatLoad(b, x, 256, 16, ROWS);
    #define SYNC controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    ";

#[test]
fn factors_keep_their_values_whatever_comes_before_the_product() {
    let cases = [
        // Other products: in straight code, in a branch that is skipped, and in a loop.
        (
            "if (three == 4) sum = coopMatMulAdd(a, b, sum);
            sum = coopMatMulAdd(a, b, sum);
            for (uint i = 0; i < three; i++) {
                sum = coopMatMulAdd(a, b, sum);
                sum = coopMatMulAdd(a * 2.0, b * 3.0, sum);
            }",
            23.0,
        ),
        // A store to where they came from: in straight code, in a branch, and later in a loop.
        ("SYNC coopMatStore(sum, x, 0, 16, ROWS); SYNC", 1.0),
        ("if (three == 3) { SYNC x[256 + gl_SubgroupInvocationID] = 9; }", 1.0),
        (
            "for (uint i = 0; i < three; i++) {
                sum = coopMatMulAdd(a, b, sum);
                SYNC coopMatStore(sum, x, 256, 16, ROWS); SYNC
            }",
            4.0,
        ),
        // A change to the variable, and another load that is skipped.
        ("for (int i = 0; i < a.length(); i++) a[i] *= 2;", 2.0),
        ("if (three == 4) coopMatLoad(a, x, 256, 16, COLUMNS);", 1.0),
        // The load of a loop's last turn.
        ("uint i = three; do coopMatLoad(a, x, (i - 1) * 16, 16, ROWS); while (--i != 0);", 1.0),
    ];
    in_every_setting(|gpu| {
        for (between, count) in cases {
            let statements =
                format!("{FACTORS} {between} coopMatStore(coopMatMulAdd(a, b, sum), x, 512, 16, ROWS);");
            let [x, after] = evaluate(gpu, "", &statements, 3);
            assert_eq!(after[512..], times(count, &product(&x, 0, 256)), "{between}");
        }
    });
}

#[test]
fn a_product_changes_only_the_variable_that_gets_it() {
    in_every_setting(|gpu| {
        let statements = "Square(Accumulator) sums[3] = { sum, sum, sum };
            for (uint i = 0; i < three; i++) {
                for (uint j = 0; j <= i; j++) sums[i] = coopMatMulAdd(a, b, sums[i]);
            }
            sum = sums[2];
            sums[2] = coopMatMulAdd(a, b, sums[2]);
            sums[0] = coopMatMulAdd(a, b, sums[three - 1]);
            coopMatStore(sum, x, 512, 16, ROWS);
            for (uint i = 0; i < three; i++) coopMatStore(sums[i], x, 768 + 256 * i, 16, ROWS);";
        let [x, after] = evaluate(gpu, "", &format!("{FACTORS} {statements}"), 6);
        assert_eq!(
            after[512..],
            [3.0, 5.0, 2.0, 4.0].map(|count| times(count, &product(&x, 0, 256))).concat()
        );
    });
}

#[test]
fn factors_read_zero_outside_their_buffer() {
    let statements = "coopMatLoad(b, x, 768 - 40, 16, ROWS);
        sum = coopMatMulAdd(a, b, sum);
        coopMatLoad(b, x, 256, (1u << 30) + three, ROWS);
        sum = coopMatMulAdd(a, b, sum);
        SYNC coopMatStore(sum, x, 0, 16, ROWS);";
    let gpu = Gpu::open();
    let [x, after] = evaluate(&gpu, "", &format!("{FACTORS} {statements}"), 3);
    gpu.instance.forgive("out-of-bounds");
    assert_eq!(after[..256], product(&x, 0, 768 - 40));
}

#[test]
fn matrices_read_zero_and_drop_writes_outside_their_buffer() {
    let statements = "Square(Accumulator) m, far;
        coopMatLoad(m, x, 512 - 40, 16, ROWS);
        coopMatLoad(far, x, 512, (1u << 30) + three, ROWS);
        controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
        coopMatStore(m + far, x, 0, 16, ROWS);
        coopMatStore(Square(Accumulator)(9), x, 512 - 3, 16, COLUMNS);";
    let gpu = Gpu::open();
    let [before, after] = evaluate(&gpu, "", statements, 2);
    gpu.instance.forgive("out-of-bounds");
    assert_eq!(after, [&before[472..], &[0.0; 216], &before[256..509], &[9.0; 3]].concat());
}
