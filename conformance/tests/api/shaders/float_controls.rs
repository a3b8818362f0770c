//! `SPV_KHR_float_controls2`, and fused arithmetic.

use softtensor_conformance::*;

/// The `%result` that the `body` computes from `%x` and `%y`, under the given execution modes and decorations.
fn evaluate(gpu: &Gpu, modes: &str, body: &str, operands: [f32; 2]) -> f32 {
    let shader = assemble(&format!(
        "OpCapability Shader OpCapability Float64 OpCapability FloatControls2 OpExtension \"SPV_KHR_float_controls2\"
        %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %data
        OpExecutionMode %main LocalSize 1 1 1 {modes}
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 OpMemberDecorate %block 1 Offset 4
        OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
        %void = OpTypeVoid %procedure = OpTypeFunction %void %word = OpTypeInt 32 0
        %float = OpTypeFloat 32 %double = OpTypeFloat 64 %block = OpTypeStruct %float %float
        %0 = OpConstant %word 0 %1 = OpConstant %word 1 %contract = OpConstant %word 0x10000
        %stored_block = OpTypePointer StorageBuffer %block %stored_float = OpTypePointer StorageBuffer %float
        %data = OpVariable %stored_block StorageBuffer
        %main = OpFunction %void None %procedure %entry = OpLabel
        %first = OpAccessChain %stored_float %data %0 %second = OpAccessChain %stored_float %data %1
        %x = OpLoad %float %first %y = OpLoad %float %second
        {body} OpStore %first %result OpReturn OpFunctionEnd"
    ));
    let data = gpu.buffer_from(&operands);
    gpu.compute(&shader, bindings![&data], [1; 3]);
    data.read()[0]
}

/// Whether `x * x + y` is rounded once.
fn is_fused(gpu: &Gpu, modes: &str, decorations: &str) -> bool {
    let x = 1.1f32;
    let y = -(x * x);
    let body = "%product = OpFMul %float %x %x %result = OpFAdd %float %product %y";
    let sum = evaluate(gpu, &format!("{modes} {decorations}"), body, [x, y]);
    assert!(sum == 0.0 || sum == x.mul_add(x, y), "{sum}");
    sum != 0.0
}

#[test]
fn products_fuse_with_sums_only_where_both_allow_it() {
    let gpu = Gpu::open();
    let default = |ty, flags| format!("OpExecutionModeId %main FPFastMathDefault %{ty} %{flags} ");
    let strict = default("float", "0");
    let loose = default("float", "contract");
    let both_allow =
        "OpDecorate %product FPFastMathMode AllowContract OpDecorate %result FPFastMathMode AllowContract";
    for (modes, decorations, expected) in [
        ("", "", true),
        ("", "OpDecorate %result FPFastMathMode None", false),
        ("", "OpDecorate %product FPFastMathMode NotNaN|NotInf|NSZ", false),
        (&strict, "", false),
        (&strict, "OpDecorate %result FPFastMathMode AllowContract", false),
        (&strict, both_allow, true),
        (&loose, "", true),
        (&loose, "OpDecorate %product FPFastMathMode None", false),
        (&(default("double", "0") + &loose), "", true),
        (&default("double", "contract"), "", false),
    ] {
        assert_eq!(is_fused(&gpu, modes, decorations), expected, "{modes} {decorations}");
    }
}

#[test]
fn functions_keep_their_special_cases_without_the_flags() {
    use std::f32::consts::FRAC_PI_4;
    let gpu = Gpu::open();
    let call = |call: &str, operands| {
        let body = format!("%result = OpExtInst %float %glsl {call}");
        evaluate(&gpu, "OpExecutionModeId %main FPFastMathDefault %float %0", &body, operands)
    };
    for zeros in [[0.0, -0.0], [-0.0, 0.0]] {
        for (function, expected) in [("FMin", -0f32), ("NMin", -0.0), ("FMax", 0.0), ("NMax", 0.0)] {
            assert_eq!(call(&format!("{function} %x %y"), zeros).to_bits(), expected.to_bits(), "{function}");
        }
    }
    assert_eq!(call("NClamp %x %y %y", [f32::NAN, 2.0]), 2.0);
    assert!([0.0, 1.0].contains(&call("FSign %x", [f32::NAN; 2]).abs()));
    assert_eq!(call("FSign %x", [-7.0; 2]), -1.0);
    assert!((call("Atan2 %x %y", [f32::NEG_INFINITY; 2]) + 3.0 * FRAC_PI_4).abs() < 1e-6);
}

#[test]
fn fma_rounds_once_with_or_without_the_cpus_help() {
    // Whole numbers, so that the exact result is known and its conversion is the one rounding.
    macro_rules! check {
        ($gpu:expr, $name:literal, $float:ty) => {
            let mut rng = fastrand::Rng::with_seed(0);
            let mut whole = || rng.i128(..) >> (128 - <$float>::MANTISSA_DIGITS);
            let cases = Vec::from_iter(
                (0..256).map(|_| [whole(), whole(), whole() << (<$float>::MANTISSA_DIGITS - 1)]),
            );
            let shader = glsl(&format!(
                "layout(binding = 0) buffer Data {{ {0} cases[][3]; }};
                void main() {{
                    uint i = gl_WorkGroupID.x;
                    precise {0} sum = fma(cases[i][0], cases[i][1], cases[i][2]);
                    cases[i][0] = sum;
                }}",
                $name
            ));
            let data = $gpu.buffer_from(&Vec::from_iter(cases.as_flattened().iter().map(|&x| x as $float)));
            $gpu.compute(&shader, bindings![&data], [256, 1, 1]);
            for (&[a, b, c], [sum, ..]) in cases.iter().zip(data.read::<[$float; 3]>()) {
                assert_eq!(sum, (a * b + c) as $float, "{a} * {b} + {c}");
            }
        };
    }
    each_isa(|| {
        let gpu = Gpu::open();
        check!(gpu, "float", f32);
        check!(gpu, "double", f64);
        Vec::new()
    });
}
