//! Vertices, indices, indirect arguments and descriptors.

use softtensor_conformance::*;

use super::*;
use crate::common::*;

/// Each vertex is a point on the pixel that its first attribute numbers.
const POINTS: &str = "
    layout(location = 0) in uint pixel;
    layout(location = 1) in float per_instance;
    layout(location = 0) flat out vec4 seen;
    void main() {
        uint place = pixel + 8 * gl_InstanceIndex;
        gl_Position = vec4((vec2(place % 8, place / 8) + 0.5) / 4 - 1, 0, 1);
        gl_PointSize = 1;
        seen = vec4(gl_VertexIndex + 1, per_instance, gl_DrawID, gl_BaseVertex);
    }";

const SEEN: &str = "
    layout(location = 0) flat in vec4 seen;
    layout(location = 0) out vec4 result;
    void main() { result = seen; }";

/// The pixels that were drawn, with what their vertices saw. Vertex `n` is on pixel `n` of its instance's row, and
/// the attribute of instances counts in tens and advances with every second one.
fn points_drawn(gpu: &Gpu, draws: impl FnOnce(vk::CommandBuffer)) -> Vec<(usize, [f32; 4])> {
    let targets = Targets::color(color_image(gpu, Format::R32G32B32A32_SFLOAT));
    let options = DrawOptions {
        topology: vk::PrimitiveTopology::POINT_LIST,
        vertex_bindings: &[
            info!(VertexInputBindingDescription { binding: 0, stride: 4 }),
            vk::VertexInputBindingDescription {
                binding: 3,
                stride: 4,
                input_rate: vk::VertexInputRate::INSTANCE,
            },
        ],
        attributes: &[
            vk::VertexInputAttributeDescription {
                location: 0,
                binding: 0,
                format: Format::R16_UINT,
                offset: 2,
            },
            info!(VertexInputAttributeDescription { location: 1, binding: 3, format: Format::R32_SFLOAT }),
        ],
        divisors: &[vk::VertexInputBindingDivisorDescriptionKHR { binding: 3, divisor: 2 }],
        ..Default::default()
    };
    let pipeline = gpu.graphics([POINTS, SEEN], Model::Set, bindings![], &targets, options);
    let pixels = gpu.buffer_from(&Vec::from_iter((0..9u32).map(|entry| entry.saturating_sub(1) << 16)));
    let tens = gpu.buffer_from(&[0f32, 10.0, 20.0, 30.0]);
    gpu.run(|cmd| {
        targets.render(gpu, cmd, || unsafe {
            pipeline.bind(gpu, cmd);
            gpu.cmd_bind_vertex_buffers(cmd, 0, &[pixels.handle], &[4]);
            gpu.cmd_bind_vertex_buffers(cmd, 3, &[tens.handle], &[0]);
            draws(cmd);
        })
    });
    let texels = gpu.read_image::<[f32; 4]>(&targets.colors[0], 0);
    texels.into_iter().enumerate().filter(|(_, texel)| texel[0] != 0.0).collect()
}

#[test]
fn instances_advance_their_attributes_by_the_divisor() {
    let gpu = Gpu::open();
    let drawn = points_drawn(&gpu, |cmd| unsafe { gpu.cmd_draw(cmd, 1, 3, 5, 1) });
    let expected = [(13, [6.0, 10.0, 0.0, 5.0]), (21, [6.0, 10.0, 0.0, 5.0]), (29, [6.0, 20.0, 0.0, 5.0])];
    assert_eq!(drawn, expected);
}

#[test]
fn indices_of_each_size_take_their_offsets() {
    let gpu = Gpu::open();
    let buffers = [
        (vk::IndexType::UINT8_KHR, 1, gpu.buffer_from(&[0u8, 0, 9, 3])),
        (vk::IndexType::UINT16, 2, gpu.buffer_from(&[0u16, 0, 9, 3])),
        (vk::IndexType::UINT32, 4, gpu.buffer_from(&[0u32, 0, 9, 3])),
    ];
    for (index_type, size, indices) in buffers {
        let drawn = points_drawn(&gpu, |cmd| unsafe {
            gpu.cmd_bind_index_buffer(cmd, indices.handle, size, index_type);
            gpu.cmd_draw_indexed(cmd, 2, 1, 1, -2, 0);
        });
        assert_eq!(drawn, [(1, [2.0, 0.0, 0.0, -2.0]), (7, [8.0, 0.0, 0.0, -2.0])]);
    }
}

#[test]
fn indirect_draws_are_numbered_and_counted() {
    let gpu = Gpu::open();
    let plain = gpu.buffer_from(&[[1u32, 1, 2, 0, 99], [0, 1, 3, 0, 99], [1, 1, 4, 1, 99], [1, 1, 5, 0, 99]]);
    let indexed = gpu.buffer_from(&[[1u32, 1, 0, 1, 0], [1, 1, 1, 0, 2]]);
    let indices = gpu.buffer_from(&[5u16, 7]);
    let counts = gpu.buffer_from(&[3u32, 1000]);
    let three = [(2, [3.0, 0.0, 0.0, 2.0]), (12, [5.0, 10.0, 2.0, 4.0])];
    assert_eq!(
        points_drawn(&gpu, |cmd| unsafe { gpu.cmd_draw_indirect(cmd, plain.handle, 0, 3, 20) }),
        three
    );
    let counted = |cmd| unsafe { gpu.cmd_draw_indirect_count(cmd, plain.handle, 0, counts.handle, 0, 4, 20) };
    assert_eq!(points_drawn(&gpu, counted), three);
    let drawn = points_drawn(&gpu, |cmd| unsafe {
        gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT16);
        gpu.cmd_draw_indexed_indirect_count(cmd, indexed.handle, 0, counts.handle, 4, 2, 20);
    });
    assert_eq!(drawn, [(6, [7.0, 0.0, 0.0, 1.0]), (23, [8.0, 20.0, 1.0, 0.0])]);
}

const READS_IN_BOTH_STAGES: [&str; 2] = [
    "layout(binding = 0) uniform readonly tensorARM<uint, 1> corners;
    void main() {
        uint corner;
        tensorReadARM(corners, uint[](gl_VertexIndex), corner);
        gl_Position = vec4(vec2(corner & 1, corner >> 1) * 4 - 1, 0, 1);
    }",
    "layout(binding = 1) uniform readonly tensorARM<uint, 2> texels;
    layout(binding = 2) buffer Count { uint count; };
    layout(push_constant) uniform Constants { uint added; };
    layout(location = 0) out uint result;
    void main() {
        tensorReadARM(texels, uint[](uint(gl_FragCoord.y), uint(gl_FragCoord.x)), result);
        result += added;
        atomicAdd(count, 1);
    }",
];

#[test]
fn both_stages_read_tensors_through_every_binding_model() {
    let gpu = Gpu::open();
    let targets = Targets::color(color_image(&gpu, Format::R32_UINT));
    let corners = gpu.tensor_from(&words(&[3]), &iota(3));
    let texels = gpu.tensor_from(&words(&[8, 8]), &iota(64));
    for model in tensor_models() {
        let count = gpu.buffer(4);
        let pipeline = gpu.graphics(
            READS_IN_BOTH_STAGES,
            model,
            bindings![&corners, &texels, &count],
            &targets,
            Default::default(),
        );
        gpu.run(|cmd| {
            targets.render(&gpu, cmd, || {
                pipeline.bind(&gpu, cmd);
                pipeline.bound.push_constants(&gpu, cmd, &[100u32]);
                unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) };
            })
        });
        assert_eq!(
            gpu.read_image::<u32>(&targets.colors[0], 0),
            picture(|x, y| 100 + 8 * y + x),
            "{model:?}"
        );
        assert_eq!(count.read::<u32>(), [64], "{model:?}");
    }
}

#[test]
fn a_draw_is_in_the_dump_and_its_rendering_in_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let [dump, trace] = ["dump", "trace.json"].map(|name| folder.path().join(name));
    isolated(
        &[&[("SOFTTENSOR_DUMP", dump.to_str().unwrap()), ("SOFTTENSOR_TRACE", trace.to_str().unwrap())]],
        || {
            both_stages_read_tensors_through_every_binding_model();
            Vec::new()
        },
    );
    let read =
        |path| serde_json::from_slice::<Vec<serde_json::Value>>(&std::fs::read(path).unwrap()).unwrap();
    let dumped = read(dump.join("index.json"));
    assert_eq!(dumped.len(), 2 * tensor_models().count());
    assert!(dumped.iter().all(|entry| entry["command"] == "vkCmdDraw"));
    let slices = read(trace).into_iter().filter(|event| event["name"] == "vkCmdBeginRendering");
    assert_eq!(
        Vec::from_iter(slices.map(|event| event["args"]["draws"].clone())),
        vec![1; tensor_models().count()]
    );
}

#[test]
fn a_dispatch_between_draws_has_its_own_sets_and_push_constants() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let pipeline = flat_pipeline(&gpu, &targets, Default::default());
    let seen = gpu.buffer(4);
    let copy = glsl(
        "layout(binding = 0) buffer Seen { float seen; }; layout(push_constant) uniform C { float given; }; void main() { seen = given; }",
    );
    let kernel = gpu.kernel(&copy, Model::Set, bindings![&seen]);
    gpu.run(|cmd| {
        kernel.bind(&gpu, cmd);
        kernel.bound.push_constants(&gpu, cmd, &[7f32]);
        targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 2.0, 0.0));
        unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
    });
    assert_eq!(seen.read::<f32>(), [7.0]);
    assert_eq!(floats(&gpu, &targets.colors[0]), [2.0; PIXELS]);
}

#[test]
fn one_call_binds_for_the_stages_of_both_bind_points() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let sum = gpu.buffer(4);
    let add = "layout(binding = 0) buffer Sum { uint sum; }; layout(push_constant) uniform Constants { uint added; };
        void main() { atomicAdd(sum, added); }";
    // A layout for graphs has all stages, and no push constants.
    let mut bound = gpu.bound_at(vk::PipelineBindPoint::DATA_GRAPH_ARM, Model::Set, bindings![&sum]);
    let stage_flags = vk::ShaderStageFlags::ALL;
    let set_layouts = [bound.set_layout];
    let ranges = [vk::PushConstantRange { stage_flags, offset: 0, size: 20 }];
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&ranges);
    let layout = gpu.own(unsafe { gpu.create_pipeline_layout(&info, None) }.unwrap());
    bound.layout = layout;
    let [vertex, fragment] = glsl_stages([FULL_SCREEN, add]);
    let no_color = DrawOptions { blend: OPAQUE.color_write_mask(Default::default()), ..Default::default() };
    let graphics = gpu.try_graphics_pipeline([&vertex, &fragment], &bound, &targets, no_color).unwrap();
    let compute = gpu.try_pipeline(&glsl(add), &bound, Default::default()).unwrap();
    let maintenance6 = ash::khr::maintenance6::Device::new(&gpu.instance, &gpu);
    gpu.run(|cmd| unsafe {
        let sets = [bound.set];
        let constants = info!(PushConstantsInfoKHR { layout, stage_flags })
            .values(bytemuck::cast_slice(&[3u32, 0, 0, 0, 0]));
        (maintenance6.fp().cmd_bind_descriptor_sets2_khr)(
            cmd,
            &info!(BindDescriptorSetsInfoKHR { layout, stage_flags }).descriptor_sets(&sets),
        );
        (maintenance6.fp().cmd_push_constants2_khr)(cmd, &constants);
        gpu.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::GRAPHICS, graphics);
        gpu.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, compute);
        targets.render(&gpu, cmd, || gpu.cmd_draw(cmd, 3, 1, 0, 0));
        gpu.barrier(cmd);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!(sum.read::<u32>(), [3 * (PIXELS as u32 + 1)]);
}

#[test]
fn a_cache_keeps_graphics_pipelines() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let was_hit = |cache| {
        let mut feedback = vk::PipelineCreationFeedback::default();
        let chained =
            vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback);
        let pipeline = flat_pipeline(
            &gpu,
            &targets,
            DrawOptions { cache, p_next: next(&chained), ..Default::default() },
        );
        gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 3.0, 0.0)));
        assert_eq!(floats(&gpu, &targets.colors[0]), [3.0; PIXELS]);
        feedback.flags.contains(vk::PipelineCreationFeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT)
    };
    let first = cache_from(&gpu, &[]);
    assert!(!was_hit(first));
    assert!(was_hit(cache_from(&gpu, &unsafe { gpu.get_pipeline_cache_data(first) }.unwrap())));
}

#[test]
fn an_attribute_that_lies_partly_beyond_its_buffer_is_zero() {
    let gpu = Gpu::with(Config { robust: true, ..Config::default() });
    let targets = Targets::color(color_image(&gpu, Format::R32G32B32A32_SFLOAT));
    let options = DrawOptions {
        topology: vk::PrimitiveTopology::POINT_LIST,
        vertex_bindings: &[info!(VertexInputBindingDescription { stride: 8 })],
        attributes: &[info!(VertexInputAttributeDescription { format: Format::R32G32_SFLOAT })],
        ..Default::default()
    };
    let vertex = "
        layout(location = 0) in vec4 given;
        layout(location = 0) flat out vec4 seen;
        void main() {
            gl_Position = vec4((vec2(gl_VertexIndex, 0) + 0.5) / 4 - 1, 0, 1);
            gl_PointSize = 1;
            seen = given;
        }";
    let pipeline = gpu.graphics([vertex, SEEN], Model::Set, bindings![], &targets, options);
    let one_and_a_half = gpu.buffer_from(&[3f32, 5.0, 7.0]);
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || unsafe {
            pipeline.bind(&gpu, cmd);
            gpu.cmd_bind_vertex_buffers(cmd, 0, &[one_and_a_half.handle], &[0]);
            gpu.cmd_draw(cmd, 2, 1, 0, 0);
        })
    });
    gpu.instance.forgive("out-of-bounds");
    let texels = gpu.read_image::<[f32; 4]>(&targets.colors[0], 0);
    assert_eq!(texels[..2], [[3.0, 5.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]);
}
