//! How shaders may lay out blocks and shared memory.

use softtensor_conformance::*;

use super::*;

#[test]
fn narrow_and_tightly_packed_members_are_read_from_every_kind_of_block() {
    let gpu = Gpu::open();
    let bytes = Vec::from_iter(0..64u8);
    let word = |at: u32| at * 0x0101_0101 + 0x0302_0100;
    // The offsets of the vector and of the array's last element.
    for (layout, vector, last) in [("scalar", 4, 24), ("std430", 16, 36)] {
        for block in ["binding = 1) uniform", "binding = 2) readonly buffer", "push_constant) uniform"] {
            let shader = glsl(&format!(
                "{}
                layout(binding = 0) buffer Result {{ uint result[4]; }};
                layout({layout}, {block} Given {{ uint8_t first, second; uint16_t pair; uvec3 vector; uint array[3]; }};
                void main() {{ result = uint[](uint(second), uint(pair), vector.x, array[2]); }}",
                requiring("EXT_scalar_block_layout")
            ));
            let [result, given] = [gpu.buffer(16), gpu.buffer_from(&bytes)];
            let kernel =
                gpu.kernel(&shader, Model::Set, bindings![&result, Binding::uniform(&given), &given]);
            gpu.run(|cmd| {
                kernel.bound.push_constants(&gpu, cmd, &bytes);
                kernel.dispatch(&gpu, cmd, [1; 3]);
            });
            assert_eq!(result.read::<u32>(), [1, 0x0302, word(vector), word(last)], "{layout}, {block}");
        }
    }
}

#[test]
fn shared_blocks_overlap_in_any_layout() {
    let gpu = with_extensions(&["VK_KHR_workgroup_memory_explicit_layout"]);
    let shader = glsl(&format!(
        "{}
        layout(binding = 0) buffer Result {{ uint result[2]; }};
        shared Bytes {{ uint8_t bytes[16]; }};
        shared Pairs {{ uint16_t pairs[8]; }};
        layout(scalar) shared Tight {{ uint first; uvec3 rest; }};
        void main() {{
            for (uint i = 0; i < 16; i++) bytes[i] = uint8_t(i);
            result = uint[](uint(pairs[1]), rest.z);
        }}",
        requiring("EXT_shared_memory_block EXT_scalar_block_layout")
    ));
    assert_eq!(results::<u32>(&gpu, &shader, Vec::new(), 2), [0x0302, 0x0f0e_0d0c]);
}

#[test]
fn shared_memory_with_an_initialiser_is_zero_in_each_workgroup() {
    let gpu = Gpu::open();
    let shader = glsl(&format!(
        "{} layout(local_size_x = 32) in;
        layout(binding = 0) buffer Result {{ uint result[]; }};
        shared uint cells[32] = {{}};
        void main() {{
            uint i = gl_LocalInvocationIndex;
            cells[i] += 5;
            barrier();
            result[gl_GlobalInvocationID.x] = cells[31 - i];
        }}",
        requiring("EXT_null_initializer")
    ));
    let result = gpu.buffer(4 * 3200);
    gpu.compute(&shader, bindings![&result], [100, 1, 1]);
    assert_eq!(result.read::<u32>(), [5; 3200]);
}

#[test]
fn a_pointer_may_be_chosen_between_buffers() {
    let gpu = Gpu::open();
    let shader = assemble(
        r#"OpCapability Shader OpCapability VariablePointers OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index %first %second OpExecutionMode %main LocalSize 2 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpDecorate %first DescriptorSet 0 OpDecorate %first Binding 0
        OpDecorate %second DescriptorSet 0 OpDecorate %second Binding 1
        %void = OpTypeVoid %procedure = OpTypeFunction %void %word = OpTypeInt 32 0 %bool = OpTypeBool
        %0 = OpConstant %word 0 %7 = OpConstant %word 7 %block = OpTypeStruct %word
        %stored_block = OpTypePointer StorageBuffer %block %stored_word = OpTypePointer StorageBuffer %word
        %given_word = OpTypePointer Input %word %index = OpVariable %given_word Input
        %first = OpVariable %stored_block StorageBuffer %second = OpVariable %stored_block StorageBuffer
        %main = OpFunction %void None %procedure %entry = OpLabel
        %i = OpLoad %word %index %is_first = OpIEqual %bool %i %0 %value = OpIAdd %word %i %7
        %a = OpAccessChain %stored_word %first %0 %b = OpAccessChain %stored_word %second %0
        %target = OpSelect %stored_word %is_first %a %b OpStore %target %value OpReturn OpFunctionEnd"#,
    );
    let second = gpu.buffer(4);
    assert_eq!([results::<u32>(&gpu, &shader, bindings![&second], 1), second.read()], [[7], [8]]);
}
