//! The Vulkan side of data graphs. The operators have a suite of their own.

use std::ffi::CStr;
use std::ptr::null_mut;

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn the_queue_family_offers_tosa_on_the_default_engine() {
    let instance = Instance::new().unwrap();
    let (arm, physical) = (&instance.arm, instance.physical);
    let offer = instance.graph_operation(c"TOSA.001000.1");
    assert_eq!(offer.engine.ty, vk::PhysicalDeviceDataGraphProcessingEngineTypeARM::DEFAULT);

    let mut tosa = vk::QueueFamilyDataGraphTOSAPropertiesARM::default();
    let out = next_mut(&mut tosa).cast();
    unsafe {
        arm.get_physical_device_queue_family_data_graph_engine_operation_properties_arm(
            physical, 0, &offer, out,
        )
    }
    .result()
    .unwrap();
    let profiles = unsafe { std::slice::from_raw_parts(tosa.p_profiles, tosa.profile_count as usize) };
    assert_eq!((profiles.len(), tosa.extension_count), (2, 7));
    assert!(profiles.iter().all(|profile| profile.name[0] != 0));
}

#[test]
fn inputs_and_outputs_may_be_strided_or_optimal_and_padding_is_left_alone() {
    let gpu = Gpu::open();
    let (format, shape) = (Format::R32_UINT, [2, 3, 5]);
    let (strided, optimal) = (Desc::strided(format, &shape, &[100, 28, 4]), Desc::optimal(format, &shape));
    for layouts in [[&strided, &optimal, &strided], [&optimal, &strided, &optimal]] {
        let graph = sum_graph_of(layouts);
        let tensors = gpu.graph_tensors(&graph);
        if tensors[2].memory.is_mapped() {
            tensors[2].memory.fill(0);
        }
        check_sum(&gpu, &gpu.graph(&graph, Model::Set, &tensors), &tensors, 2);
        if tensors[2].desc.strides.is_some() {
            assert_eq!(tensors[2].memory.read::<u32>(20, 2), [0, 0]);
        }
    }
}

#[test]
fn constants_may_be_strided_and_are_read_at_creation() {
    let gpu = Gpu::open();
    let (mut graph, desc) = (GraphModule::default(), words(&[2, 2]));
    let input = graph.input(&desc);
    let constant = graph.constant(&Desc::strided(desc.format, &[2, 2], &[12, 4]), &[10, 20, -1, 30, 40, -1]);
    let sum = graph.op("ADD", &desc, &[&input, &constant]);
    graph.output(&desc, &sum);
    graph.output(&desc, &input);
    let tensors = gpu.graph_tensors(&graph);
    let session = gpu.graph(&graph, Model::Set, &tensors);
    graph.constants[0].1.fill(0);
    gpu.write(&tensors[0], &[1, 2, 3, 4]);
    gpu.run(|cmd| session.dispatch(&gpu, cmd));
    assert_eq!(gpu.read::<i32>(&tensors[1]), [11, 22, 33, 44]);
    assert_eq!(gpu.read::<i32>(&tensors[2]), [1, 2, 3, 4]);
}

/// A graph from an array of two tensors to another, with this body.
fn array_graph(body: &str) -> Vec<u32> {
    assemble(&format!(
        r#"OpCapability Shader
        OpCapability TensorsARM
        OpCapability GraphARM
        OpCapability VulkanMemoryModel
        OpExtension "SPV_ARM_tensors"
        OpExtension "SPV_ARM_graph"
        %tosa = OpExtInstImport "TOSA.001000.1"
        OpMemoryModel Logical Vulkan
        OpDecorate %inputs DescriptorSet 0
        OpDecorate %inputs Binding 0
        OpDecorate %outputs DescriptorSet 0
        OpDecorate %outputs Binding 1
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %two = OpConstant %uint 2
        %extents = OpTypeArray %uint %one
        %shape = OpConstantComposite %extents %two
        %tensor = OpTypeTensorARM %uint %one %shape
        %array = OpTypeArray %tensor %two
        %low = OpConstantComposite %tensor %zero %one
        %high = OpConstantComposite %tensor %one %two
        %constants = OpConstantComposite %array %low %high
        %pointer = OpTypePointer UniformConstant %array
        %inputs = OpVariable %pointer UniformConstant
        %outputs = OpVariable %pointer UniformConstant
        %type = OpTypeGraphARM 1 %array %array
        OpGraphEntryPointARM %graph "main" %inputs %outputs
        %graph = OpGraphARM %type
        {body}
        OpGraphEndARM"#
    ))
}

#[test]
fn arrays_of_tensors_have_one_description_and_may_be_used_whole() {
    let combine = "%sum = OpExtInst %tensor %tosa ADD %a %b
        OpGraphSetOutputARM %sum %zero %zero
        OpGraphSetOutputARM %b %zero %one";
    let whole = "%all = OpGraphInputARM %array %zero";
    let extract =
        |b| format!("{whole}\n%a = OpCompositeExtract %tensor %all 0\n%b = OpCompositeExtract %tensor {b} 1");
    let by_element = "%a = OpGraphInputARM %tensor %zero %zero\n%b = OpGraphInputARM %tensor %zero %one";
    let cases = [
        (format!("{by_element}\n{combine}"), [[40, 60], [30, 40]]),
        (format!("{}\n{combine}", extract("%all")), [[40, 60], [30, 40]]),
        (format!("{}\n{combine}", extract("%constants")), [[11, 22], [1, 2]]),
        (format!("{whole}\nOpGraphSetOutputARM %all %zero"), [[10, 20], [30, 40]]),
        ("OpGraphSetOutputARM %constants %zero".into(), [[0, 1], [1, 2]]),
    ];

    let gpu = Gpu::open();
    let desc = words(&[2]).also(vk::TensorUsageFlagsARM::DATA_GRAPH);
    let mut graph = GraphModule::default();
    graph.resources = vec![desc.clone(); 2];
    let [inputs, outputs] = [(); 2].map(|()| [gpu.tensor(&desc), gpu.tensor(&desc)]);
    gpu.write(&inputs[0], &[10u32, 20]);
    gpu.write(&inputs[1], &[30u32, 40]);
    for (body, expected) in cases {
        let bindings = bindings![Binding::tensors(&inputs), Binding::tensors(&outputs)];
        let bound = gpu.bound_at(vk::PipelineBindPoint::DATA_GRAPH_ARM, Model::Set, bindings);
        let options = GraphOptions { spirv: Some(&array_graph(&body)), ..Default::default() };
        let session = gpu.session(gpu.try_graph(&graph, &bound, options).unwrap(), bound);
        gpu.run(|cmd| session.dispatch(&gpu, cmd));
        assert_eq!(outputs.each_ref().map(|tensor| gpu.read::<u32>(tensor)), expected, "{body}");
    }
}

#[test]
fn specialisation_changes_an_attribute() {
    let gpu = Gpu::open();
    let (mut graph, desc) = (GraphModule::default(), Desc::linear(Format::R8_UINT, &[1]));
    let input = graph.input(&desc);
    let (yes, no, single_round, unsigned) =
        (graph.boolean(true), graph.boolean(false), graph.uint(1), graph.specialized_boolean());
    let (multiplier, shift, zero) = (
        graph.list(Format::R32_UINT, &[1 << 30]),
        graph.list(Format::R8_UINT, &[29]),
        graph.list(Format::R8_UINT, &[0]),
    );
    let doubled = graph.op(
        "RESCALE",
        &desc,
        &[&yes, &single_round, &no, &no, &unsigned, &input, &multiplier, &shift, &zero, &zero],
    );
    graph.output(&desc, &doubled);
    let tensors = gpu.graph_tensors(&graph);
    gpu.write(&tensors[0], &[100u8]);
    for (specialization, expected) in [(&[][..], 127), (&[1], 200)] {
        let bound = gpu.graph_bound(Model::Set, &tensors);
        let pipeline = gpu.try_graph(&graph, &bound, GraphOptions { specialization, ..Default::default() });
        let session = gpu.session(pipeline.unwrap(), bound);
        gpu.run(|cmd| session.dispatch(&gpu, cmd));
        assert_eq!(gpu.read::<u8>(&tensors[1]), [expected]);
    }
}

#[test]
fn the_module_may_be_inline_and_compiler_options_empty() {
    let (gpu, graph) = (Gpu::open(), sum_graph(&[4]));
    let (tensors, spirv) = (gpu.graph_tensors(&graph), graph.spirv());
    let control = info!(DataGraphPipelineCompilerControlCreateInfoARM { p_vendor_options: c"".as_ptr() });
    let inline = info!(ShaderModuleCreateInfo { p_next: next(&control) }).code(&spirv);
    let edit = |infos: GraphInfos| infos.module.module = Default::default();
    let bound = gpu.graph_bound(Model::Set, &tensors);
    let options = GraphOptions { p_next: Some(next(&inline)), edit: Some(&edit), ..Default::default() };
    check_sum(&gpu, &gpu.session(gpu.try_graph(&graph, &bound, options).unwrap(), bound), &tensors, 3);
}

#[test]
fn a_session_has_one_transient_bind_point_and_a_short_query_is_incomplete() {
    let (gpu, graph) = (Gpu::open(), sum_graph(&[4]));
    let session = gpu.graph(&graph, Model::Set, &gpu.graph_tensors(&graph)).handle;
    let [(bind, needs)] = gpu.session_needs(session)[..] else { panic!("not one bind point") };
    assert_eq!(bind.bind_point, vk::DataGraphPipelineSessionBindPointARM::TRANSIENT);
    assert!(needs.size > 0 && needs.alignment.is_power_of_two());

    let info = info!(DataGraphPipelineSessionBindPointRequirementsInfoARM { session });
    let (mut count, mut guard) =
        (0, info!(DataGraphPipelineSessionBindPointRequirementARM { num_objects: 0xDEAD }));
    let result = unsafe {
        gpu.arm.get_data_graph_pipeline_session_bind_point_requirements_arm(
            gpu.handle(),
            &info,
            &mut count,
            &mut guard,
        )
    };
    assert_eq!((result, count, guard.num_objects), (vk::Result::INCOMPLETE, 0, 0xDEAD));
}

#[test]
fn graphs_shaders_and_copies_mix_in_one_command_buffer() {
    let (gpu, graph) = (Gpu::open(), sum_graph(&[6]));
    let tensors = gpu.graph_tensors(&graph);
    let session = gpu.graph(&graph, Model::Set, &tensors);
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensors[2], &tensors[1]]);
    gpu.write(&tensors[0], &iota(6));
    gpu.write(&tensors[1], &[0u32; 6]);
    gpu.run(|cmd| {
        // The two bind points keep their own pipelines and sets.
        kernel.bind(&gpu, cmd);
        session.dispatch(&gpu, cmd);
        gpu.barrier(cmd);
        unsafe { gpu.cmd_dispatch(cmd, 6, 1, 1) };
        gpu.barrier(cmd);
        unsafe { gpu.arm.cmd_dispatch_data_graph_arm(cmd, session.handle, &Default::default()) };
        gpu.barrier(cmd);
        gpu.copy(cmd, tensors[2].handle, tensors[0].handle);
    });
    assert_eq!(gpu.read::<u32>(&tensors[0]), Vec::from_iter((0..6).map(|a| a + 2 * (a + 1))));
}

/// `(a x b) x b` on square float matrices: the first product lives in the session's memory.
fn product_graph(size: i64) -> GraphModule {
    let (mut graph, desc) = (GraphModule::default(), Desc::linear(Format::R32_SFLOAT, &[1, size, size]));
    let (a, b, zero) = (graph.input(&desc), graph.input(&desc), graph.list(desc.format, &[0]));
    let first = graph.op("MATMUL", &desc, &[&a, &b, &zero, &zero]);
    let second = graph.op("MATMUL", &desc, &[&first, &b, &zero, &zero]);
    graph.output(&desc, &second);
    graph
}

#[test]
fn sessions_of_one_pipeline_run_on_two_queues_at_once() {
    let (gpu, graph, count) = (Gpu::open(), product_graph(128), 128 * 128);
    let pipeline = gpu.graph(&graph, Model::Set, &gpu.graph_tensors(&graph)).pipeline;
    let jobs = [1.0f32, 2.0].map(|value| {
        let tensors = gpu.graph_tensors(&graph);
        tensors[..2].iter().for_each(|tensor| gpu.write(tensor, &vec![value; count]));
        let session = gpu.session(pipeline, gpu.graph_bound(Model::Set, &tensors));
        (value, tensors[2].clone(), gpu.record(|cmd| session.dispatch(&gpu, cmd)).unwrap())
    });
    std::thread::scope(|scope| {
        for (&queue, (value, result, cmd)) in gpu.queues[..2].iter().zip(&jobs) {
            let gpu = &gpu;
            scope.spawn(move || {
                for _ in 0..30 {
                    unsafe {
                        gpu.queue_submit(
                            queue,
                            &[vk::SubmitInfo::default().command_buffers(&[*cmd])],
                            Default::default(),
                        )
                    }
                    .unwrap();
                    unsafe { gpu.queue_wait_idle(queue) }.unwrap();
                    assert!(gpu.read::<f32>(result) == vec![value.powi(3) * count as f32; count]);
                }
            });
        }
    });
}

#[test]
fn float_graphs_give_the_same_bits_on_every_isa_and_thread_count() {
    each_isa(|| {
        let (gpu, graph, size) = (Gpu::open(), product_graph(101), 101);
        let (tensors, mut rng) = (gpu.graph_tensors(&graph), fastrand::Rng::with_seed(5));
        let [a, b] = [0, 1].map(|_| Vec::from_iter((0..size * size).map(|_| rng.f32() - 0.5)));
        gpu.write(&tensors[0], &a);
        gpu.write(&tensors[1], &b);
        let session = gpu.graph(&graph, Model::Set, &tensors);
        gpu.run(|cmd| session.dispatch(&gpu, cmd));
        let times_b = |m: &[f32]| {
            Vec::from_iter(
                (0..size * size)
                    .map(|i| (0..size).map(|k| m[i / size * size + k] * b[k * size + i % size]).sum()),
            )
        };
        for (got, expected) in gpu.read::<f32>(&tensors[2]).into_iter().zip(times_b(&times_b(&a))) {
            assert!((got - expected).abs() < 1e-4);
        }
        gpu.read(&tensors[2])
    });
}

#[test]
fn every_available_property_can_be_read_whole_or_cut_short() {
    let (gpu, graph) = (Gpu::open(), sum_graph(&[4]));
    let pipeline = gpu.graph(&graph, Model::Set, &gpu.graph_tensors(&graph)).pipeline;
    let info = info!(DataGraphPipelineInfoARM { data_graph_pipeline: pipeline });
    let (mut count, mut properties) = (8, [Default::default(); 8]);
    unsafe {
        gpu.arm.get_data_graph_pipeline_available_properties_arm(
            gpu.handle(),
            &info,
            &mut count,
            properties.as_mut_ptr(),
        )
    }
    .result()
    .unwrap();
    assert!(properties[..count as usize].contains(&vk::DataGraphPipelinePropertyARM::CREATION_LOG));
    for &property in &properties[..count as usize] {
        let query = |data_size, data: *mut u8| {
            let mut result =
                info!(DataGraphPipelinePropertyQueryResultARM { property, data_size, p_data: data.cast() });
            (
                unsafe {
                    gpu.arm.get_data_graph_pipeline_properties_arm(gpu.handle(), &info, 1, &mut result)
                },
                result,
            )
        };
        let (_, vk::DataGraphPipelinePropertyQueryResultARM { data_size: size, is_text, .. }) =
            query(0, null_mut());
        for (room, expected) in [(size, vk::Result::SUCCESS), (size - 1, vk::Result::INCOMPLETE)] {
            let mut data = vec![0xEE; size + 1];
            let (status, result) = query(room, data.as_mut_ptr());
            assert_eq!((status, data[room]), (expected, 0xEE));
            assert!(result.data_size <= room);
            assert!(
                is_text == vk::FALSE || CStr::from_bytes_until_nul(&data[..room]).unwrap().to_str().is_ok()
            );
        }
    }
}

#[test]
fn deferred_operations_exist_for_the_clients_that_ask_for_them() {
    let gpu = Gpu::open();
    let deferred = ash::khr::deferred_host_operations::Device::new(&gpu.instance, &gpu);
    unsafe {
        let operation = deferred.create_deferred_operation(None).unwrap();
        assert_eq!(deferred.get_deferred_operation_result(operation), Ok(()));
        deferred.destroy_deferred_operation(operation, None);
    }
}
