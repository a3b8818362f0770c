//! `SPV_KHR_float_controls2`.

use softtensor_conformance::*;

/// Whether `x * x + y` is rounded once, for the given execution modes and decorations.
fn is_fused(gpu: &Gpu, modes: &str, decorations: &str) -> bool {
    let shader = assemble(&format!(
        "OpCapability Shader OpCapability Float64 OpCapability FloatControls2 OpExtension \"SPV_KHR_float_controls2\"
        OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %data
        OpExecutionMode %main LocalSize 1 1 1 {modes} {decorations}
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
        %product = OpFMul %float %x %x %sum = OpFAdd %float %product %y
        OpStore %first %sum OpReturn OpFunctionEnd"
    ));
    let x = 1.1f32;
    let y = -(x * x);
    let data = gpu.buffer_from(&[x, y]);
    gpu.compute(&shader, bindings![&data], [1; 3]);
    let sum = data.read::<f32>()[0];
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
        "OpDecorate %product FPFastMathMode AllowContract OpDecorate %sum FPFastMathMode AllowContract";
    for (modes, decorations, expected) in [
        ("", "", true),
        ("", "OpDecorate %sum FPFastMathMode None", false),
        ("", "OpDecorate %product FPFastMathMode NotNaN|NotInf|NSZ", false),
        (&strict, "", false),
        (&strict, "OpDecorate %sum FPFastMathMode AllowContract", false),
        (&strict, both_allow, true),
        (&loose, "", true),
        (&loose, "OpDecorate %product FPFastMathMode None", false),
        (&(default("double", "0") + &loose), "", true),
        (&default("double", "contract"), "", false),
    ] {
        assert_eq!(is_fused(&gpu, modes, decorations), expected, "{modes} {decorations}");
    }
}
