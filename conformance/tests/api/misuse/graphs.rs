//! The rules of graph pipelines, sessions and their dispatch.

use std::ptr::null;

use softtensor_conformance::*;
use vk::{
    BindDataGraphPipelineSessionMemoryInfoARM as Bind, DataGraphPipelineSessionBindPointARM as BindPoint,
    DataGraphPipelineSessionCreateFlagsARM as SessionFlags, PipelineCreateFlags2KHR as Flags,
    TensorUsageFlagsARM as Usage,
};

use super::without;
use crate::common::*;

type Edit<'a> = &'a dyn Fn(GraphInfos);

/// Adds a constant to its input.
fn offset_graph() -> GraphModule {
    offset_graph_in(GraphModule::default())
}

fn offset_graph_in(mut graph: GraphModule) -> GraphModule {
    let desc = words(&[4]);
    let (input, constant) = (graph.input(&desc), graph.constant(&desc, &iota(4)));
    let sum = graph.op("ADD", &desc, &[&input, &constant]);
    graph.output(&desc, &sum);
    graph
}

fn create(gpu: &Gpu, graph: &GraphModule, options: GraphOptions) -> VkResult<vk::Pipeline> {
    gpu.try_graph(graph, &gpu.graph_bound(Model::Set, &gpu.graph_tensors(graph)), options)
}

fn edited(gpu: &Gpu, edit: Edit) -> VkResult<vk::Pipeline> {
    create(gpu, &offset_graph(), GraphOptions { edit: Some(edit), ..Default::default() })
}

fn flagged(gpu: &Gpu, flags: Flags) -> VkResult<vk::Pipeline> {
    create(gpu, &offset_graph(), GraphOptions { flags, ..Default::default() })
}

fn compute_pipeline(gpu: &Gpu) -> Kernel {
    let tensor = gpu.tensor(&words(&[4]));
    gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensor, &tensor])
}

#[test]
fn pipelines_that_cannot_be_built() {
    let (gpu, graph) = (Gpu::open(), offset_graph());
    let check = |vuid, edit: Edit| gpu.refused(vuid, edited(&gpu, edit));
    check("VUID-VkDataGraphPipelineCreateInfoARM-layout-parameter", &|i| {
        i.pipeline.layout = Default::default()
    });
    check("VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pNext-09874", &|i| {
        i.module.module = Default::default()
    });
    check("VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pName-parameter", &|i| i.module.p_name = null());
    check("VUID-VkDataGraphPipelineConstantARM-pConstantData-parameter", &|i| {
        i.constants[0].p_constant_data = null()
    });
    check("VUID-RuntimeSpirv-pNext-09921", &|i| i.constants[0].p_next = null());
    check("VUID-RuntimeSpirv-pNext-09923", &|i| i.resources[0].p_next = null());
    let one_binding = gpu.graph_bound(Model::Set, &gpu.graph_tensors(&graph)[..1]).layout;
    check("VUID-VkDataGraphPipelineCreateInfoARM-layout-09769", &|i| i.pipeline.layout = one_binding);
    let spirv = graph.spirv();
    let inline = vk::ShaderModuleCreateInfo::default().code(&spirv);
    check("VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pNext-09873", &|i| {
        i.module.p_next = next(&inline)
    });
    gpu.refused(
        "VUID-VkDataGraphPipelineCreateInfoARM-flags-09764",
        flagged(&gpu, Flags::DESCRIPTOR_HEAP_EXT),
    );
    let dead_cache = GraphOptions { cache: Handle::from_raw(1), ..Default::default() };
    gpu.refused(
        "VUID-vkCreateDataGraphPipelinesARM-pipelineCache-parameter",
        create(&gpu, &graph, dead_cache),
    );

    let named = info!(DataGraphPipelineIdentifierCreateInfoARM { identifier_size: 1, p_identifier: &0 });
    let info = info!(DataGraphPipelineCreateInfoARM { p_next: next(&named), layout: one_binding });
    let (none, no_cache) = Default::default();
    let result = gpu.create(|out| unsafe {
        gpu.arm.create_data_graph_pipelines_arm(gpu.handle(), none, no_cache, 1, &info, null(), out)
    });
    gpu.refused("VUID-vkCreateDataGraphPipelinesARM-pNext-09928", result);
}

#[test]
fn a_binding_of_no_elements() {
    let (gpu, graph) = (Gpu::open(), offset_graph());
    let bound = gpu.bound_at(
        vk::PipelineBindPoint::DATA_GRAPH_ARM,
        Model::DescriptorBuffer,
        bindings![&gpu.graph_tensors(&graph)[0], Binding::tensors([])],
    );
    gpu.refused(
        "VUID-VkDataGraphPipelineCreateInfoARM-layout-09934",
        gpu.try_graph(&graph, &bound, Default::default()),
    );
}

#[test]
fn create_infos_that_do_not_match_the_module_are_explained() {
    let gpu = Gpu::open();
    let longer = words(&[5]).also(Usage::DATA_GRAPH);
    let longer = longer.description();
    let edits: [(&str, Edit); 4] = [
        ("other", &|i| i.module.p_name = c"other".as_ptr()),
        ("constant", &|i| i.module.constant_count = 0),
        ("[5]", &|i| i.resources[1].p_next = next(&longer)),
        ("binding 1", &|i| i.pipeline.resource_info_count = 1),
    ];
    for (clue, edit) in edits {
        assert!(edited(&gpu, edit).is_err());
        let messages = gpu.instance.messages();
        assert!(messages[0].text.contains(clue), "{messages:?}");
    }
}

#[test]
fn constants_and_resources_must_be_described_once_and_as_the_module_has_them() {
    const CONSTANT: &str = "VUID-RuntimeSpirv-pNext-09921";
    const RESOURCE: &str = "VUID-RuntimeSpirv-pNext-09923";
    let gpu = Gpu::open();
    let descs = [Desc::linear(Format::R32_SFLOAT, &[4]), words(&[2, 2]), words(&[1, 4])];
    let descs = descs.map(|desc| desc.usage(Usage::DATA_GRAPH));
    let [floats, square, row] = descs.each_ref().map(Desc::description);
    gpu.refused(CONSTANT, edited(&gpu, &|i| i.module.constant_count = 0));
    gpu.refused(RESOURCE, edited(&gpu, &|i| i.pipeline.resource_info_count = 1));
    for description in [&floats, &square] {
        gpu.refused(CONSTANT, edited(&gpu, &|i| i.constants[0].p_next = next(description)));
        gpu.refused(RESOURCE, edited(&gpu, &|i| i.resources[0].p_next = next(description)));
    }
    gpu.tolerated(CONSTANT, edited(&gpu, &|i| i.constants[0].p_next = next(&row)));

    // The graph uses neither its second constant nor its third resource, so those can stand in as duplicates.
    let with_spares = |gpu: &Gpu, data: &[u32], desc: Desc, edit: Edit| {
        let mut graph = offset_graph();
        graph.constant(&words(&[4]), data);
        graph.resources.push(desc.also(Usage::DATA_GRAPH));
        create(gpu, &graph, GraphOptions { edit: Some(edit), ..Default::default() })
    };
    let same_id: Edit = &|i| i.constants[1].id = 0;
    let same_binding: Edit = &|i| i.resources[2].binding = 0;
    gpu.refused(CONSTANT, with_spares(&gpu, &[9; 4], words(&[4]), same_id));
    gpu.refused(RESOURCE, with_spares(&gpu, &[9; 4], words(&[5]), same_binding));
    let gpu = Gpu::open();
    gpu.tolerated(CONSTANT, with_spares(&gpu, &iota(4), words(&[4]), same_id));
    gpu.tolerated(RESOURCE, with_spares(&gpu, &iota(4), words(&[4]), same_binding));
}

#[test]
fn a_graph_without_shapes_takes_them_from_its_descriptions() {
    let gpu = Gpu::open();
    let graph = offset_graph_in(GraphModule::unshaped());
    let tensors = gpu.graph_tensors(&graph);
    gpu.write(&tensors[0], &[10u32, 20, 30, 40]);
    let session = gpu.graph(&graph, Model::Set, &tensors);
    let rules = Vec::from_iter(gpu.instance.messages().into_iter().map(|message| message.id));
    assert_eq!(rules, ["VUID-RuntimeSpirv-pNext-09919", "VUID-RuntimeSpirv-pNext-09920"]);
    gpu.run(|cmd| session.dispatch(&gpu, cmd));
    assert_eq!(gpu.read::<u32>(&tensors[1]), [10, 21, 32, 43]);
}

#[test]
fn harmless_oddities_of_pipelines() {
    let gpu = Gpu::open();
    let check = |vuid, edit: Edit| gpu.tolerated(vuid, edited(&gpu, edit));
    let (plain, optimal) = (words(&[4]), Desc::optimal(Format::R32_UINT, &[4]).usage(Usage::DATA_GRAPH));
    let (plain, optimal) = (plain.description(), optimal.description());
    check("VUID-VkDataGraphPipelineResourceInfoARM-descriptorSet-09851", &|i| {
        i.resources[0].p_next = next(&plain)
    });
    check("VUID-VkDataGraphPipelineConstantARM-id-09850", &|i| i.constants[0].p_next = next(&plain));
    check("VUID-VkDataGraphPipelineConstantARM-pNext-09917", &|i| i.constants[0].p_next = next(&optimal));
    let with_push_constants = compute_pipeline(&gpu).bound.layout;
    check("VUID-VkDataGraphPipelineCreateInfoARM-layout-09767", &|i| i.pipeline.layout = with_push_constants);

    let operations = ash::khr::deferred_host_operations::Device::new(&gpu.instance, &gpu);
    let deferred = unsafe { operations.create_deferred_operation(None) }.unwrap();
    let result = create(&gpu, &offset_graph(), GraphOptions { deferred, ..Default::default() });
    gpu.tolerated("VUID-vkCreateDataGraphPipelinesARM-deferredOperation-09761", result);
    unsafe { operations.destroy_deferred_operation(deferred, None) };
}

#[test]
fn features_that_are_not_enabled() {
    for (feature, flags, vuid) in [
        ("dataGraph", Flags::empty(), "VUID-vkCreateDataGraphPipelinesARM-dataGraph-09760"),
        (
            "dataGraphShaderModule",
            Flags::empty(),
            "VUID-VkDataGraphPipelineCreateInfoARM-dataGraphShaderModule-09886",
        ),
        (
            "dataGraphDescriptorBuffer",
            Flags::DESCRIPTOR_BUFFER_EXT,
            "VUID-VkDataGraphPipelineCreateInfoARM-dataGraphDescriptorBuffer-09885",
        ),
        (
            "pipelineCreationCacheControl",
            Flags::EARLY_RETURN_ON_FAILURE,
            "VUID-VkDataGraphPipelineCreateInfoARM-pipelineCreationCacheControl-09871",
        ),
        (
            "pipelineProtectedAccess",
            Flags::NO_PROTECTED_ACCESS_EXT,
            "VUID-VkDataGraphPipelineCreateInfoARM-pipelineProtectedAccess-09772",
        ),
    ] {
        let gpu = without(&[feature]);
        gpu.tolerated(vuid, flagged(&gpu, flags));
    }

    let mut specializable = offset_graph();
    specializable.specialized_boolean();
    let empty = vk::SpecializationInfo::default();
    let give_empty: Edit = &|i| i.module.p_specialization_info = next(&empty).cast();
    for (graph, options) in [
        (offset_graph(), GraphOptions { specialization: &[1], ..Default::default() }),
        (offset_graph(), GraphOptions { edit: Some(give_empty), ..Default::default() }),
        (specializable, GraphOptions::default()),
    ] {
        let gpu = without(&["dataGraphSpecializationConstants"]);
        gpu.tolerated(
            "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-dataGraphSpecializationConstants-09849",
            create(&gpu, &graph, options),
        );
    }
}

#[test]
fn a_broken_error_if_names_the_operator_its_index_and_the_shapes() {
    let (gpu, mut graph) = (Gpu::open(), GraphModule::default());
    let (a, b) = (graph.input(&words(&[2, 3])), graph.input(&words(&[2, 4])));
    let doubled = graph.op("ADD", &words(&[2, 3]), &[&a, &a]);
    let difference = graph.op("SUB", &words(&[2, 3]), &[&doubled, &b]);
    graph.output(&words(&[2, 3]), &difference);
    assert!(create(&gpu, &graph, Default::default()).is_err());
    let text = &gpu.instance.messages()[0].text;
    assert!(["SUB", "operator 1", "[2, 3]", "[2, 4]"].iter().all(|clue| text.contains(clue)), "{text}");
}

#[test]
fn block_matching_that_makes_no_sense_or_passes_a_limit() {
    let gpu = Gpu::open();
    type Change = fn(&mut BlockMatching);
    let changes: [(Change, &str); 7] = [
        (|case| case.shapes[1][1] = 2, "1 channels of input0"),
        (|case| case.kernel = [3, 0], "kernel_sizes is [3, 0], but each must be at least 1"),
        (|case| case.kernel = [257, 1], "the limit is 256"),
        (|case| case.input_strides = [9, 1], "at most the height and width"),
        (|case| case.window_offsets = [128, 0], "must fit I8"),
        (|case| (case.window_offsets, case.window_strides) = ([20; 2], [200; 2]), "spans 8200 pixels"),
        (|case| (case.window_offsets, case.kernel) = ([100; 2], [64; 2]), "differences"),
    ];
    for (change, clue) in changes {
        let mut case = BlockMatching::dense("MIN_SAD", [8, 8], 3, 1);
        change(&mut case);
        assert!(create(&gpu, &case.add_to(GraphModule::default()), Default::default()).is_err());
        let text = &gpu.instance.messages()[0].text;
        assert!(text.contains("operator 0 (MIN_SAD") && text.contains(clue), "{text}");
    }
}

#[test]
fn bad_indices_and_divisors_touch_no_other_memory() {
    let (gpu, mut graph) = (Gpu::open(), GraphModule::default());
    let (values, indices) = (graph.input(&words(&[1, 4, 1])), graph.input(&words(&[1, 4])));
    let gathered = graph.op("GATHER", &words(&[1, 4, 1]), &[&values, &indices]);
    let scattered = graph.op("SCATTER", &words(&[1, 4, 1]), &[&values, &indices, &gathered]);
    let quotient = graph.op("INTDIV", &words(&[1, 4, 1]), &[&scattered, &values]);
    graph.output(&words(&[1, 4, 1]), &quotient);
    let tensors = gpu.graph_tensors(&graph);
    gpu.write(&tensors[0], &[0, -1, i32::MIN, 7]);
    gpu.write(&tensors[1], &[i32::MAX, -1, 4, 3]);
    let session = gpu.graph(&graph, Model::Set, &tensors);
    gpu.run(|cmd| session.dispatch(&gpu, cmd));
    assert_eq!(gpu.read::<i32>(&tensors[0]), [0, -1, i32::MIN, 7]);
    gpu.instance.messages();
}

#[test]
fn session_creation_and_queries() {
    with_profile("default", || {
        let gpu = Gpu::open();
        let pipeline = flagged(&gpu, Flags::empty()).unwrap();
        for (tail, pipeline, flags) in [
            ("dataGraphPipeline-parameter", vk::Pipeline::null(), SessionFlags::empty()),
            ("dataGraphPipeline-09781", compute_pipeline(&gpu).pipeline, SessionFlags::empty()),
            ("protectedMemory-09782", pipeline, SessionFlags::PROTECTED),
        ] {
            gpu.refused(
                &format!("VUID-VkDataGraphPipelineSessionCreateInfoARM-{tail}"),
                gpu.try_unbound_session(pipeline, flags),
            );
        }

        let other = Gpu::on(gpu.instance.clone(), Config::default());
        let session = gpu.try_unbound_session(pipeline, SessionFlags::empty()).unwrap();
        let (null, transient, unknown) = (Default::default(), BindPoint::TRANSIENT, BindPoint::from_raw(7));
        for (vuid, gpu, session, bind_point, object_index) in [
            (
                "VUID-VkDataGraphPipelineSessionMemoryRequirementsInfoARM-session-parameter",
                &gpu,
                null,
                transient,
                0,
            ),
            (
                "VUID-VkDataGraphPipelineSessionMemoryRequirementsInfoARM-objectIndex-09855",
                &gpu,
                session,
                transient,
                1,
            ),
            (
                "VUID-vkGetDataGraphPipelineSessionMemoryRequirementsARM-bindPoint-09784",
                &gpu,
                session,
                unknown,
                0,
            ),
            (
                "VUID-vkGetDataGraphPipelineSessionMemoryRequirementsARM-session-09950",
                &other,
                session,
                transient,
                0,
            ),
        ] {
            let info = info!(DataGraphPipelineSessionMemoryRequirementsInfoARM {
                session,
                bind_point,
                object_index
            });
            unsafe {
                gpu.arm.get_data_graph_pipeline_session_memory_requirements_arm(
                    gpu.handle(),
                    &info,
                    &mut Default::default(),
                )
            };
            gpu.reported(vuid);
        }
        for (vuid, gpu, session) in [
            ("VUID-VkDataGraphPipelineSessionBindPointRequirementsInfoARM-session-parameter", &gpu, null),
            ("VUID-vkGetDataGraphPipelineSessionBindPointRequirementsARM-session-09783", &other, session),
        ] {
            let (info, none) = (
                info!(DataGraphPipelineSessionBindPointRequirementsInfoARM { session }),
                std::ptr::null_mut(),
            );
            let result = unsafe {
                gpu.arm.get_data_graph_pipeline_session_bind_point_requirements_arm(
                    gpu.handle(),
                    &info,
                    &mut 0,
                    none,
                )
            };
            gpu.refused(vuid, result.result());
        }
        (0..2).for_each(|_| gpu.destroy(session));
        gpu.reported("VUID-vkDestroyDataGraphPipelineSessionARM-session-parameter");
    });
}

#[test]
fn session_binds() {
    with_profile("strict", || {
        let gpu = Gpu::open();
        let other = Gpu::on(gpu.instance.clone(), Config::default());
        let pipeline = flagged(&gpu, Flags::empty()).unwrap();
        let [session, protected] = [SessionFlags::empty(), SessionFlags::PROTECTED]
            .map(|flags| gpu.try_unbound_session(pipeline, flags).unwrap());
        let (bind, needs) = gpu.session_needs(session)[0];
        let good = Bind { memory: gpu.allocate(needs.size(1 << 20)).handle, ..bind };
        let secret = gpu
            .try_allocate(1 << 20, gpu.memory_type(!0, vk::MemoryPropertyFlags::PROTECTED), null())
            .unwrap();
        let check = |tail, bind| {
            gpu.refused(
                &format!("VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-{tail}"),
                gpu.try_bind_session(&[bind]),
            )
        };
        check("session-parameter", Bind { session: Default::default(), ..good });
        check("memory-parameter", bind);
        check("commonparent", Bind { memory: other.allocate(needs).handle, ..good });
        check("bindPoint-09786", Bind { bind_point: BindPoint::from_raw(7), ..good });
        check("objectIndex-09805", Bind { object_index: 1, ..good });
        check("memoryOffset-09787", Bind { memory_offset: 1 << 20, ..good });
        check(
            "memory-09788",
            Bind { memory: gpu.allocate(needs.memory_type_bits(!needs.memory_type_bits)).handle, ..good },
        );
        check("memoryOffset-09789", Bind { memory_offset: 1, ..good });
        check("size-09790", Bind { memory: gpu.allocate(needs.size(needs.size - 1)).handle, ..good });
        check("session-09791", Bind { session: protected, ..good });
        check("session-09792", Bind { memory: secret.handle, ..good });
        gpu.try_bind_session(&[good]).unwrap();
        check("session-09785", good);
    });
}

#[test]
fn dispatches() {
    let (gpu, graph) = (Gpu::open(), offset_graph());
    let tensors = gpu.graph_tensors(&graph);
    let [by_set, by_buffer] =
        [Model::Set, Model::DescriptorBuffer].map(|model| gpu.graph(&graph, model, &tensors));
    let run = |pipeline: Option<vk::Pipeline>, bound: Option<&Bound>, session| {
        gpu.try_run(|cmd| unsafe {
            pipeline
                .into_iter()
                .for_each(|pipeline| gpu.cmd_bind_pipeline(cmd, by_set.bound.point, pipeline));
            bound.into_iter().for_each(|bound| bound.bind(&gpu, cmd));
            gpu.arm.cmd_dispatch_data_graph_arm(cmd, session, null());
        })
    };
    let check = |tail, result| gpu.refused(&format!("VUID-vkCmdDispatchDataGraphARM-{tail}"), result);
    let (pipeline, set, session) = (Some(by_set.pipeline), Some(&by_set.bound), by_set.handle);
    check("None-09799", run(None, set, session));
    check("None-09797", run(pipeline, None, session));
    check("session-parameter", run(pipeline, set, Default::default()));
    check(
        "session-09796",
        run(pipeline, set, gpu.try_unbound_session(by_set.pipeline, SessionFlags::empty()).unwrap()),
    );
    check("dataGraphPipeline-09951", run(pipeline, set, by_buffer.handle));
    check("None-09938", run(pipeline, Some(&by_buffer.bound), session));
    check("None-09936", run(Some(by_buffer.pipeline), set, by_buffer.handle));
    let holding = |desc: Desc| gpu.graph_bound(Model::Set, &[tensors[0].clone(), gpu.tensor(&desc)]);
    check("None-09935", run(pipeline, Some(&holding(words(&[3]).also(Usage::DATA_GRAPH))), session));
    gpu.tolerated(
        "VUID-vkCmdDispatchDataGraphARM-pDescription-09930",
        run(pipeline, Some(&holding(words(&[4]))), session),
    );
    gpu.refused(
        "VUID-vkCmdBindPipeline-pipelineBindPoint-09911",
        run(Some(compute_pipeline(&gpu).pipeline), set, session),
    );
}

#[test]
fn dispatches_that_would_leak_protected_data() {
    with_profile("strict", || {
        let (gpu, graph) = (Gpu::with(Config { protected: true, ..Default::default() }), offset_graph());
        let mut tensors = gpu.graph_tensors(&graph);
        let session = gpu.graph(&graph, Model::Set, &tensors);
        let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, vk::CommandPoolCreateFlags::PROTECTED);
        gpu.refused(
            "VUID-vkCmdDispatchDataGraphARM-commandBuffer-09801",
            gpu.record_into(cmd, |cmd| session.dispatch(&gpu, cmd)),
        );
        tensors[0] = gpu.tensor(&tensors[0].desc.clone().flags(vk::TensorCreateFlagsARM::PROTECTED));
        let session = gpu.graph(&graph, Model::Set, &tensors);
        gpu.refused(
            "VUID-vkCmdDispatchDataGraphARM-commandBuffer-09800",
            gpu.try_run(|cmd| session.dispatch(&gpu, cmd)),
        );
    });
}

#[test]
fn property_queries() {
    let gpu = Gpu::open();
    let (other, pipeline) =
        (Gpu::on(gpu.instance.clone(), Config::default()), flagged(&gpu, Flags::empty()).unwrap());
    let query = |gpu: &Gpu, data_graph_pipeline| {
        let (info, mut twice) =
            (info!(DataGraphPipelineInfoARM { data_graph_pipeline }), [Default::default(); 2]);
        unsafe { gpu.arm.get_data_graph_pipeline_properties_arm(gpu.handle(), &info, 2, twice.as_mut_ptr()) }
            .result()
    };
    gpu.refused(
        "VUID-VkDataGraphPipelineInfoARM-dataGraphPipeline-parameter",
        query(&gpu, Default::default()),
    );
    gpu.refused(
        "VUID-VkDataGraphPipelineInfoARM-dataGraphPipeline-09803",
        query(&gpu, compute_pipeline(&gpu).pipeline),
    );
    gpu.refused("VUID-vkGetDataGraphPipelinePropertiesARM-dataGraphPipeline-09802", query(&other, pipeline));
    gpu.tolerated("VUID-vkGetDataGraphPipelinePropertiesARM-pProperties-09889", query(&gpu, pipeline));
    let info = info!(DataGraphPipelineInfoARM { data_graph_pipeline: pipeline });
    let result = unsafe {
        other.arm.get_data_graph_pipeline_available_properties_arm(
            other.handle(),
            &info,
            &mut 0,
            std::ptr::null_mut(),
        )
    };
    gpu.refused("VUID-vkGetDataGraphPipelineAvailablePropertiesARM-dataGraphPipeline-09888", result.result());
}
