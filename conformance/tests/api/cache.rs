//! Pipeline caches, for shaders and graphs.

use softtensor_conformance::*;
use vk::PipelineCreationFeedbackFlags as Feedback;

use crate::common::*;

/// Creates a pipeline with a feedback structure, and tells whether the cache had it.
fn with_feedback(create: impl FnOnce(*const std::ffi::c_void) -> vk::Pipeline) -> (vk::Pipeline, bool) {
    let mut feedback = vk::PipelineCreationFeedback::default();
    let pipeline = create(next(
        &vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback),
    ));
    assert!(feedback.flags.contains(Feedback::VALID));
    (pipeline, feedback.flags.contains(Feedback::APPLICATION_PIPELINE_CACHE_HIT))
}

const CONSTANT_SHADER: &str = "
    layout(constant_id = 0) const uint VALUE = 0;
    layout(binding = 0) buffer Result { uint result; };
    void main() { result = VALUE; }";

/// Builds and checks a shader that is specialised to `value`.
fn shader_hits(gpu: &Gpu, cache: vk::PipelineCache, value: u32) -> bool {
    let result = gpu.buffer(4);
    let bound = gpu.bound(Model::Set, bindings![&result]);
    let (pipeline, hit) = with_feedback(|p_next| {
        let options = ShaderOptions { cache, p_next, specialization: &[value], ..Default::default() };
        gpu.try_pipeline(&glsl(CONSTANT_SHADER), &bound, options).unwrap()
    });
    gpu.run(|cmd| Kernel { pipeline, bound }.dispatch(gpu, cmd, [1; 3]));
    assert_eq!(result.read::<u32>(), [value]);
    hit
}

/// Builds and checks a graph that adds the constant `value`, with `stride` bytes between its output's rows.
fn graph_hits(gpu: &Gpu, cache: vk::PipelineCache, value: i32, stride: i64) -> bool {
    let (mut graph, desc) = (GraphModule::default(), Desc::linear(Format::R32_UINT, &[2, 1]));
    let (input, constant) = (graph.input(&desc), graph.constant(&desc, &[value; 2]));
    let sum = graph.op("ADD", &desc, &[&input, &constant]);
    graph.output(&Desc::strided(desc.format, &desc.shape, &[stride, 4]), &sum);
    let tensors = gpu.graph_tensors(&graph);
    let bound = gpu.graph_bound(Model::Set, &tensors);
    let (pipeline, hit) = with_feedback(|p_next| {
        gpu.try_graph(&graph, &bound, GraphOptions { cache, p_next: Some(p_next), ..Default::default() })
            .unwrap()
    });
    gpu.write(&tensors[0], &[100, 200]);
    gpu.run(|cmd| gpu.session(pipeline, bound).dispatch(gpu, cmd));
    assert_eq!(gpu.read::<i32>(&tensors[1]), [100 + value, 200 + value]);
    hit
}

#[test]
fn the_key_is_the_content() {
    let gpu = Gpu::open();
    let cache = cache_from(&gpu, &[]);
    assert_eq!([1, 1, 2, 1].map(|value| shader_hits(&gpu, cache, value)), [false, true, false, true]);
    let graphs = [(1, 4), (1, 4), (2, 4), (1, 8), (2, 4)];
    assert_eq!(
        graphs.map(|(value, stride)| graph_hits(&gpu, cache, value, stride)),
        [false, true, false, false, true]
    );
    assert!(!shader_hits(&gpu, cache_from(&gpu, &[]), 1));
}

/// The data of a cache that holds one shader and one graph.
fn saved_cache() -> Vec<u8> {
    let gpu = Gpu::open();
    let [merged, shaders, graphs] = [0; 3].map(|_| cache_from(&gpu, &[]));
    shader_hits(&gpu, shaders, 1);
    graph_hits(&gpu, graphs, 1, 4);
    unsafe {
        gpu.merge_pipeline_caches(merged, &[shaders, graphs]).unwrap();
        gpu.get_pipeline_cache_data(merged).unwrap()
    }
}

#[test]
fn merged_and_saved_data_hits_on_another_device() {
    let (data, gpu) = (saved_cache(), Gpu::open());
    let properties = unsafe { gpu.instance.get_physical_device_properties(gpu.instance.physical) };
    assert_eq!(
        data[..16],
        *bytemuck::cast_slice::<u32, u8>(&[32, 1, properties.vendor_id, properties.device_id])
    );
    assert_eq!(data[16..32], properties.pipeline_cache_uuid);
    let cache = cache_from(&gpu, &data);
    assert!(shader_hits(&gpu, cache, 1) && graph_hits(&gpu, cache, 1, 4));
    assert!(!shader_hits(&gpu, cache, 2));
}

#[test]
fn data_of_another_build_misses_and_damaged_data_never_gives_a_wrong_result() {
    let (data, gpu) = (saved_cache(), Gpu::open());
    let flipped = |at: usize| [&data[..at], &[!data[at]], &data[at + 1..]].concat();
    let foreign = cache_from(&gpu, &flipped(20));
    assert!(!shader_hits(&gpu, foreign, 1) && !graph_hits(&gpu, foreign, 1, 4));
    for damaged in
        [flipped(33), flipped(data.len() / 2), flipped(data.len() - 1), data[..data.len() - 1].to_vec()]
    {
        let cache = cache_from(&gpu, &damaged);
        let hits = [shader_hits(&gpu, cache, 1), graph_hits(&gpu, cache, 1, 4)];
        assert_ne!(hits, [true, true]);
    }
}

#[test]
fn a_pipeline_that_may_not_be_compiled_comes_only_from_the_cache() {
    let (gpu, graph, spirv) = (Gpu::open(), sum_graph(&[4]), glsl(CONSTANT_SHADER));
    let cache = cache_from(&gpu, &[]);
    let for_shader = gpu.bound(Model::Set, bindings![&gpu.buffer(4)]);
    let for_graph = gpu.graph_bound(Model::Set, &gpu.graph_tensors(&graph));
    let create = |flags: vk::PipelineCreateFlags| {
        let shader =
            gpu.try_pipeline(&spirv, &for_shader, ShaderOptions { cache, flags, ..Default::default() });
        let flags = vk::PipelineCreateFlags2KHR::from_raw(flags.as_raw().into());
        [
            shader.err(),
            gpu.try_graph(&graph, &for_graph, GraphOptions { cache, flags, ..Default::default() }).err(),
        ]
    };
    let no_compile = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    assert_eq!(create(no_compile), [Some(vk::Result::PIPELINE_COMPILE_REQUIRED); 2]);
    assert_eq!(create(Default::default()), [None; 2]);
    assert_eq!(create(no_compile), [None; 2]);
}

#[test]
fn a_batch_behaves_as_its_pipelines_would_one_after_another() {
    use vk::PipelineCreateFlags as Flags;
    let gpu = Gpu::open();
    let cache = cache_from(&gpu, &[]);
    let result = gpu.buffer(4);
    let bound = gpu.bound(Model::Set, bindings![&result]);
    let module = gpu.module(&glsl(CONSTANT_SHADER)).unwrap();
    let cached_only = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    let requests = [
        (1u32, Flags::empty()),
        (2, Flags::empty()),
        (1, Flags::empty()),
        (2, cached_only),
        (3, cached_only),
        (3, Flags::empty()),
        (4, cached_only | Flags::EARLY_RETURN_ON_FAILURE),
        (5, Flags::empty()),
    ];
    let entry = [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }];
    let values = requests.each_ref().map(|(value, _)| {
        vk::SpecializationInfo::default().map_entries(&entry).data(bytemuck::bytes_of(value))
    });
    let mut feedback = [vk::PipelineCreationFeedback::default(); 8];
    let chained = feedback
        .each_mut()
        .map(|slot| vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(slot));
    let info = |index: usize| {
        let stage = info!(PipelineShaderStageCreateInfo { stage: vk::ShaderStageFlags::COMPUTE, module });
        let stage = stage.name(c"main").specialization_info(&values[index]);
        info!(ComputePipelineCreateInfo {
            p_next: next(&chained[index]),
            flags: requests[index].1,
            stage,
            layout: bound.layout
        })
    };
    let infos: [_; 8] = std::array::from_fn(info);
    let (pipelines, code) = unsafe { gpu.create_compute_pipelines(cache, &infos, None) }.unwrap_err();
    assert_eq!(code, vk::Result::PIPELINE_COMPILE_REQUIRED);
    let hits = feedback.map(|slot| u8::from(slot.flags.contains(Feedback::APPLICATION_PIPELINE_CACHE_HIT)));
    assert_eq!(hits, [0, 0, 1, 1, 0, 0, 0, 0]);

    let run = |pipeline: vk::Pipeline| {
        gpu.run(|cmd| unsafe {
            gpu.cmd_bind_pipeline(cmd, bound.point, gpu.own(pipeline));
            bound.bind(&gpu, cmd);
            gpu.cmd_dispatch(cmd, 1, 1, 1);
        });
        result.read::<u32>()[0]
    };
    let results = pipelines.into_iter().map(|pipeline| if pipeline.is_null() { 0 } else { run(pipeline) });
    assert_eq!(Vec::from_iter(results), [1, 2, 1, 2, 0, 3, 0, 0]);
    assert!(!shader_hits(&gpu, cache, 5));
}
