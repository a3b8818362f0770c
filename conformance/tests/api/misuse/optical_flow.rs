//! The rules of optical flow.

use std::ptr::null;

use softtensor_conformance::*;
use vk::{
    DataGraphOpticalFlowExecuteFlagsARM as Flags, DataGraphOpticalFlowGridSizeFlagsARM as Grid,
    DataGraphPipelineSessionCreateFlagsARM as SessionFlags,
};

use crate::common::*;

type Change = fn(&mut FlowNode);

fn node() -> FlowNode {
    FlowNode::new(Format::R8_UNORM, [32, 24], 4)
}

fn create(gpu: &Gpu, change: Change, edit: &dyn Fn(FlowInfos)) -> VkResult<vk::Pipeline> {
    let mut node = node();
    let bound = gpu.flow_bound(Model::Set, &gpu.flow_images(&node));
    change(&mut node);
    gpu.try_flow(&node, &bound, Default::default(), edit)
}

#[test]
fn sizes_and_formats_that_are_not_offered() {
    let gpu = Gpu::with_optical_flow();
    let changes: [(&str, Change); 8] = [
        ("width-09966", |node| node.info.width = 15),
        ("height-09967", |node| node.info.height = 16385),
        ("imageFormat-09968", |node| node.info.image_format = Format::R32_SFLOAT),
        ("flowVectorFormat-09969", |node| node.info.flow_vector_format = Format::R32G32_SFLOAT),
        ("costFormat-09970", |node| node.info.cost_format = Format::UNDEFINED),
        ("outputGridSize-09971", |node| node.info.output_grid_size = Grid::TYPE_1X1 | Grid::TYPE_2X2),
        ("hintGridSize-09972", |node| node.info.hint_grid_size = Grid::from_raw(16)),
        ("hintGridSize-09973", |node| node.info.hint_grid_size = Grid::TYPE_8X8),
    ];
    for (rule, change) in changes {
        gpu.refused(
            &format!("VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-{rule}"),
            create(&gpu, change, &|_| {}),
        );
    }
    gpu.tolerated(
        "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-performanceLevel-parameter",
        create(
            &gpu,
            |node| node.info.performance_level = vk::DataGraphOpticalFlowPerformanceLevelARM::from_raw(9),
            &|_| {},
        ),
    );
}

#[test]
fn nodes_that_are_incomplete() {
    let gpu = Gpu::with_optical_flow();
    let vuid = |rule| format!("VUID-VkDataGraphPipelineSingleNodeCreateInfoARM-{rule}");
    let changed = |change| create(&gpu, change, &|_| {});
    let edited = |edit: fn(FlowInfos)| create(&gpu, |_| {}, &edit);
    gpu.refused(&vuid("nodeType-parameter"), edited(|infos| infos.node.node_type = Default::default()));
    gpu.refused(&vuid("nodeType-09963"), edited(|infos| infos.node.p_next = null::<u8>() as _));
    gpu.refused(&vuid("nodeType-09978"), changed(|node| _ = node.connections.remove(1)));
    gpu.refused(&vuid("nodeType-09978"), changed(|node| node.connections.push(node.connections[0])));
    gpu.refused(&vuid("nodeType-09979"), changed(|node| _ = node.connections.remove(3)));
    gpu.refused("optical-flow-cost", changed(|node| _ = node.connections.pop()));
    gpu.refused(
        "VUID-VkDataGraphPipelineCreateInfoARM-layout-09769",
        changed(|node| node.connections[2].binding = 9),
    );
    let only_a_hint_size: Change = |node| {
        node.connections.truncate(3);
        node.info.flags = Default::default();
    };
    gpu.tolerated(&vuid("nodeType-09979"), changed(only_a_hint_size));
    gpu.tolerated(
        "VUID-VkDataGraphPipelineResourceInfoARM-descriptorSet-09962",
        edited(|infos| infos.resources[1].p_next = null()),
    );
    gpu.refused("VUID-VkDataGraphPipelineCreateInfoARM-pNext-09977", {
        let mut both = node();
        let identifier =
            info!(DataGraphPipelineIdentifierCreateInfoARM { identifier_size: 1, p_identifier: &0 });
        both.info.p_next = next(&identifier) as _;
        gpu.try_flow(&both, &gpu.flow_bound(Model::Set, &gpu.flow_images(&both)), Default::default(), &|_| {})
    });
}

#[test]
fn options_that_cannot_apply() {
    let gpu = Gpu::with_optical_flow();
    let cached = gpu.flow(&node(), Model::Set, &gpu.flow_images(&node()));
    let plain = gpu.session(cached.pipeline, cached.bound);
    gpu.tolerated(
        "VUID-vkCmdDispatchDataGraphARM-pInfo-09964",
        plain.try_run_flow(&gpu, Flags::INPUT_UNCHANGED, 0),
    );
    gpu.tolerated(
        "VUID-VkDataGraphPipelineOpticalFlowDispatchInfoARM-meanFlowL1NormHint-09976",
        plain.try_run_flow(&gpu, Flags::empty(), u32::MAX),
    );
    let graph = sum_graph(&[4]);
    let sum = gpu.graph(&graph, Model::Set, &gpu.graph_tensors(&graph));
    gpu.tolerated("VUID-vkCmdDispatchDataGraphARM-nodeType-09980", sum.try_run_flow(&gpu, Flags::empty(), 0));
}

#[test]
fn images_of_another_size_or_format() {
    let gpu = Gpu::with_optical_flow();
    for (binding, wrong, clue) in [
        (1, image_2d(Format::R8_UNORM, 32, 23), "32x24 texels, but holds 32x23"),
        (2, image_2d(Format::R32_UINT, 8, 6), "R16G16_SFLOAT"),
    ] {
        let mut images = gpu.flow_images(&node());
        images[binding] = gpu.image(wrong);
        let result = gpu.flow(&node(), Model::Set, &images).try_run_flow(&gpu, Flags::empty(), 0);
        assert!(gpu.refused("VUID-vkCmdDispatchDataGraphARM-None-09935", result).text.contains(clue));
    }
}

#[test]
fn a_cache_that_is_unbound_or_freed() {
    let gpu = Gpu::with_optical_flow();
    let mut session = gpu.flow(&node(), Model::Set, &gpu.flow_images(&node()));
    session.handle = gpu.try_unbound_session(session.pipeline, SessionFlags::OPTICAL_FLOW_CACHE).unwrap();
    let binds = gpu.session_needs(session.handle).into_iter().map(|(bind, needs)| {
        vk::BindDataGraphPipelineSessionMemoryInfoARM { memory: gpu.allocate(needs).handle, ..bind }
    });
    let binds = Vec::from_iter(binds);
    gpu.try_bind_session(&binds[..1]).unwrap();
    gpu.refused(
        "VUID-vkCmdDispatchDataGraphARM-session-09796",
        session.try_run_flow(&gpu, Flags::empty(), 0),
    );
    gpu.try_bind_session(&binds[1..]).unwrap();
    let result = gpu.try_run(|cmd| {
        session.dispatch(&gpu, cmd);
        gpu.destroy(binds[1].memory);
    });
    assert!(result.is_err() && gpu.instance.messages()[0].text.contains("freed"));
}

#[test]
fn queries_of_the_wrong_operation() {
    let gpu = Gpu::open();
    let instance = &gpu.instance;
    gpu.refused(
        "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphOpticalFlowImageFormatsARM-pQueueFamilyDataGraphProperties-09965",
        instance.try_flow_formats(&instance.graph_operation(c"TOSA.001000.1"), Default::default()),
    );
    let mut tosa = vk::QueueFamilyDataGraphTOSAPropertiesARM::default();
    let out = next_mut(&mut tosa).cast();
    for (rule, operation) in [
        ("pQueueFamilyDataGraphProperties-09957", Default::default()),
        ("pProperties-09958", instance.graph_operation(c"OpticalFlow")),
    ] {
        let result = unsafe {
            instance.arm.get_physical_device_queue_family_data_graph_engine_operation_properties_arm(
                instance.physical,
                0,
                &operation,
                out,
            )
        };
        let vuid = format!("VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-{rule}");
        assert!(result.result().is_err() && gpu.reported(&vuid).is_error);
    }
}
