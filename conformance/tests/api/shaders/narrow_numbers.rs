//! Arithmetic on bytes and halves, which processors keep packed.

use half::f16;
use softtensor_conformance::*;

#[test]
fn dot_products_of_bytes_follow_their_signs() {
    each_isa(|| {
        let gpu = Gpu::open();
        let shader = glsl(
            "#extension GL_EXT_integer_dot_product : require
            layout(local_size_x = 64) in;
            layout(binding = 0) buffer Operands { uvec2 operands[]; };
            layout(binding = 1) buffer Result { int64_t result[][8]; };
            void main() {
                uvec2 u = operands[gl_GlobalInvocationID.x];
                ivec2 s = ivec2(u);
                result[gl_GlobalInvocationID.x] = int64_t[](
                    dotPacked4x8EXT(s.x, s.y), dotPacked4x8EXT(u.x, u.y), dotPacked4x8EXT(s.x, u.y),
                    dotEXT(unpack8(s.x), unpack8(s.y)), dotPacked4x8EXT(s.x & 0x0f7f0f0f, s.y),
                    dotPacked4x8EXT(s.x & 0x0f8f0f0f, s.y), dotPacked4x8EXT(u.x, u.y & 0x7f7f7f7fu),
                    dotPacked4x8AccSatEXT(s.x, s.y, 0x7fffff00));
            }",
        );
        let mut operands: Vec<[u32; 2]> = bytemuck::pod_collect_to_vec(&random_bytes(1, 8 * 256));
        operands[..3].copy_from_slice(&[[0x8080_8080; 2], [u32::MAX; 2], [0x8080_8080, u32::MAX]]);
        let result = gpu.buffer(64 * 256);
        gpu.compute(&shader, bindings![&gpu.buffer_from(&operands), &result], [4, 1, 1]);
        let unsigned = |word: u32| word.to_le_bytes().map(i64::from);
        let signed = |word: u32| word.to_le_bytes().map(|byte| i64::from(byte as i8));
        let dot = |x: [i64; 4], y: [i64; 4]| (0..4).map(|i| x[i] * y[i]).sum::<i64>();
        for ([x, y], result) in operands.into_iter().zip(result.read::<[i64; 8]>()) {
            let both_signed = dot(signed(x), signed(y));
            let expected = [
                both_signed,
                dot(unsigned(x), unsigned(y)),
                dot(signed(x), unsigned(y)),
                both_signed,
                dot(signed(x & 0x0f7f_0f0f), signed(y)),
                dot(signed(x & 0x0f8f_0f0f), signed(y)),
                dot(unsigned(x), unsigned(y & 0x7f7f_7f7f)),
                (both_signed + 0x7fff_ff00).min(i32::MAX.into()),
            ];
            assert_eq!(result, expected, "{x:#x} {y:#x}");
        }
        Vec::new()
    });
}

#[test]
fn halves_skip_a_rounding_only_between_a_product_and_a_sum() {
    each_isa(|| {
        let gpu = Gpu::open();
        let shader = glsl(
            "layout(local_size_x = 64) in;
            layout(binding = 0) buffer Operands { float16_t first; float16_t dense[64]; f16vec4 rows[64]; };
            layout(binding = 1) buffer Result { float result[][6]; };
            void main() {
                uint i = gl_GlobalInvocationID.x;
                f16vec4 v = rows[i];
                precise float16_t exact = v.x * v.z + v.w;
                result[i] = float[](
                    v.x * v.y + v.w, exact, float(v.y * v.z) + float(v.w), float16_t(float(v.x) * float(first)) + v.w,
                    float16_t(max(float(dense[i]), 1.0001)), max(dense[i], 1.5hf));
            }",
        );
        let mut random = fastrand::Rng::with_seed(1);
        let x = Vec::from_iter((0..68 + 256).map(|_| f16::from_f32(4.0 * random.f32() - 2.0)));
        let result = gpu.buffer(24 * 64);
        gpu.compute(&shader, bindings![&gpu.buffer_from(&x), &result], [1; 3]);
        let round = |single| f16::from_f32(single).to_f32();
        for (i, result) in result.read::<[f32; 6]>().into_iter().enumerate() {
            let [first, dense] = [x[0], x[1 + i]].map(f16::to_f32);
            let [x, y, z, w] = [0, 1, 2, 3].map(|component| x[68 + 4 * i + component].to_f32());
            let expected = [
                round(x.mul_add(y, w)),
                round(round(x * z) + w),
                round(y * z) + w,
                round(round(x * first) + w),
                round(dense.max(1.0001)),
                dense.max(1.5),
            ];
            assert_eq!(result, expected, "invocation {i}");
        }
        Vec::new()
    });
}
