//! Instructions that extensions add to shaders.

use softtensor_conformance::*;

use super::*;

/// What 64 invocations `i` give for `expression`. `statements` come before it.
#[track_caller]
fn evaluate(gpu: &Gpu, declarations: &str, statements: &str, expression: &str) -> Vec<f64> {
    let shader = glsl(&format!(
        "{declarations}
        layout(binding = 0) buffer Result {{ double result[]; }};
        void main() {{ uint i = gl_LocalInvocationIndex; {statements} result[i] = double({expression}); }}"
    ));
    results(gpu, &shader, Vec::new(), 64)
}

fn in_a_row(extensions: &str) -> String {
    requiring(extensions) + "layout(local_size_x = 64) in;"
}

fn each_invocation(expected: impl Fn(u32) -> f64) -> Vec<f64> {
    (0..64).map(expected).collect()
}

#[test]
fn floats_and_wide_integers_are_added_and_exchanged_atomically() {
    let gpu = with_extensions(&["VK_EXT_shader_atomic_float"]);
    for (ty, unit) in [("float", 0.5), ("double", 2f64.powi(40) + 1.0), ("uint64_t", 2f64.powi(40) + 1.0)] {
        let shader = glsl(&format!(
            "{}
            layout(binding = 0) buffer Result {{ double result[4]; }};
            layout(binding = 1) coherent buffer Cells {{ {ty} stored_sum, stored_last; }};
            shared {ty} shared_sum, shared_last;
            void main() {{
                uint i = gl_LocalInvocationIndex;
                {ty} own = {ty}({unit:?}lf) * {ty}(i);
                if (i == 0) shared_sum = shared_last = {ty}(0);
                barrier();
                atomicAdd(stored_sum, own);
                atomicAdd(shared_sum, own);
                if (i == 5) {{ atomicExchange(stored_last, own); atomicExchange(shared_last, own); }}
                memoryBarrierBuffer();
                barrier();
                if (i == 0) result = double[](double(stored_sum), double(shared_sum), double(stored_last), double(shared_last));
            }}",
            in_a_row("EXT_shader_atomic_float EXT_shader_atomic_int64")
        ));
        let got = results::<f64>(&gpu, &shader, bindings![&gpu.buffer(16)], 4);
        assert_eq!(got, [2016.0, 2016.0, 5.0, 5.0].map(|count| count * unit), "{ty}");
    }
}

#[test]
fn dot_products_of_bytes_and_of_bfloat16_are_exact() {
    let gpu = Gpu::open();
    let declarations = in_a_row("EXT_integer_dot_product EXT_bfloat16");
    let products = [
        ("dotPacked4x8EXT(int(0xff020380 + i), 0x04fd0201)", -4.0 - 6.0 + 6.0 - 128.0),
        ("dotPacked4x8EXT(0xff020380 + i, 0x04fd0201u)", 1020.0 + 506.0 + 6.0 + 128.0),
        ("dotAccSatEXT(i16vec2(i, 300), i16vec2(1, -400), 7)", -119_993.0),
        ("float(dot(bf16vec2(vec2(i, 3)), bf16vec2(vec2(1, -2))))", -6.0),
    ];
    for (product, first) in products {
        let got = evaluate(&gpu, &declarations, "", product);
        assert_eq!(got, each_invocation(|i| first + f64::from(i)), "{product}");
    }
}

#[test]
fn hints_change_no_value() {
    let gpu = with_extensions(&["VK_KHR_shader_expect_assume"]);
    let got = evaluate(&gpu, &in_a_row("EXT_expect_assume"), "assumeEXT(i < 64);", "expectEXT(i, 3u)");
    assert_eq!(got, each_invocation(f64::from));
}

#[test]
fn a_replicated_composite_has_its_value_everywhere() {
    let declarations = "#pragma use_replicated_composites\n".to_owned() + &in_a_row("");
    let got = evaluate(&Gpu::open(), &declarations, "uvec4 all = uvec4(i);", "all[i % 4] + vec3(7)[i % 3]");
    assert_eq!(got, each_invocation(|i| f64::from(i + 7)));
}

#[test]
fn newer_than_the_layer_debug_information_may_refer_forward() {
    let gpu = with_extensions(&["VK_KHR_shader_relaxed_extended_instruction"]);
    let source = requiring("EXT_buffer_reference")
        + "layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; };
        layout(binding = 0) buffer Result { uint result; Node first; };
        void main() { result = 7; }";
    let shader = glsl_with(&source, &["-gV"]);
    const WITH_FORWARD_REFERENCES: u16 = 4433;
    assert!(shader.iter().any(|&word| word as u16 == WITH_FORWARD_REFERENCES));
    assert_eq!(results::<u32>(&gpu, &shader, Vec::new(), 4)[0], 7);
}

#[test]
fn subgroups_rotate_and_broadcast_any_type() {
    let gpu = with_extensions(&["VK_KHR_shader_subgroup_rotate"]);
    let size = gpu.instance.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
    let declarations = in_a_row(
        "KHR_shader_subgroup_rotate KHR_shader_subgroup_ballot EXT_shader_subgroup_extended_types_int8
        EXT_shader_subgroup_extended_types_int64 EXT_shader_subgroup_extended_types_float16",
    );
    let rotated = |cluster: u32| each_invocation(|i| f64::from(i / cluster * cluster + (i + 3) % cluster));
    let cases = [
        ("subgroupRotate(uint8_t(i), 3)", rotated(size)),
        ("subgroupClusteredRotate(float16_t(i), 3, 4)", rotated(4)),
        (
            "subgroupBroadcast(uint64_t(i) << 32, gl_NumWorkGroups.x) >> 32",
            each_invocation(|i| f64::from(i / size * size + 1)),
        ),
    ];
    for (expression, expected) in cases {
        assert_eq!(evaluate(&gpu, &declarations, "", expression), expected, "{expression}");
    }
}

#[test]
fn a_pipeline_may_require_full_subgroups_of_the_devices_size() {
    let gpu = Gpu::open();
    let size = gpu.instance.properties::<vk::PhysicalDeviceSubgroupSizeControlProperties>().min_subgroup_size;
    let shader = glsl(&format!(
        "{} layout(binding = 0) buffer Result {{ uint result[]; }};
        void main() {{ result[gl_LocalInvocationIndex] = subgroupAdd(1u); }}",
        in_a_row("KHR_shader_subgroup_arithmetic")
    ));
    let result = gpu.buffer(4 * 64);
    let bound = gpu.bound(Model::Set, bindings![&result]);
    let required = info!(PipelineShaderStageRequiredSubgroupSizeCreateInfo { required_subgroup_size: size });
    let stage = info!(PipelineShaderStageCreateInfo {
        p_next: next(&required),
        flags: vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS,
        stage: vk::ShaderStageFlags::COMPUTE,
        module: gpu.module(&shader).unwrap(),
    });
    let info = info!(ComputePipelineCreateInfo { stage: stage.name(c"main"), layout: bound.layout });
    let pipeline =
        gpu.own(unsafe { gpu.create_compute_pipelines(Default::default(), &[info], None) }.unwrap()[0]);
    gpu.run(|cmd| Kernel { pipeline, bound }.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(result.read::<u32>(), [size; 64]);
}

#[test]
fn compute_shaders_take_derivatives_in_quads_and_in_rows() {
    let gpu = with_extensions(&["VK_KHR_compute_shader_derivatives"]);
    for (grouping, step_down) in [("quads", 8.0), ("linear", 2.0)] {
        let declarations = requiring("KHR_compute_shader_derivatives")
            + &format!("layout(local_size_x = 8, local_size_y = 8, derivative_group_{grouping}KHR) in;");
        let got = evaluate(&gpu, &declarations, "", "100 * dFdxFine(float(i)) + dFdyFine(float(i))");
        assert_eq!(got, [100.0 + step_down; 64], "{grouping}");
    }
}

#[test]
fn a_release_and_an_acquire_pass_values_along_a_chain_of_workgroups() {
    let gpu = Gpu::open();
    let shader = glsl(&format!(
        "#pragma use_vulkan_memory_model
        {}
        layout(binding = 0) nonprivate buffer Values {{ uint values[]; }};
        layout(binding = 1) buffer Turn {{ uint turn; }};
        void main() {{
            uint i = gl_WorkGroupID.x;
            while (atomicLoad(turn, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire | gl_SemanticsMakeVisible) != i) {{}}
            values[i + 1] = values[i] + i;
            atomicStore(turn, i + 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease | gl_SemanticsMakeAvailable);
        }}",
        requiring("KHR_memory_scope_semantics")
    ));
    let values = gpu.buffer(4 * 41);
    gpu.compute(&shader, bindings![&values, &gpu.buffer(4)], [40, 1, 1]);
    assert_eq!(values.read::<u32>(), Vec::from_iter((0..41).map(|end| (0..end).sum::<u32>())));
}
