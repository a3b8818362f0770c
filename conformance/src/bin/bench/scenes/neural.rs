//! Frames that use tensors.

use softtensor_conformance::*;

use super::solid::LIT;
use super::studio::{SIZE, Studio};
use super::world::{SKY, World, opaque};
use super::{Scene, post};

const LOW: [u32; 2] = [SIZE[0] / 2, SIZE[1] / 2];
const PACKED: Format = Format::B10G11R11_UFLOAT_PACK32;

/// Of the low resolution.
fn features(format: Format, channels: i64) -> Desc {
    Desc::linear(format, &[1, LOW[1].into(), LOW[0].into(), channels])
}

/// Upscales with filter weights from a tensor, or on a device without tensors from a storage buffer.
pub fn tensor_reads(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let desc = features(Format::R8_SINT, 4);
    let weights = random_bytes(7, desc.elements());
    let (shader, weights) = if gpu.has("VK_ARM_tensors") {
        ("upscale.frag", Binding::from(&gpu.tensor_from(&desc, &weights)))
    } else {
        ("upscale.frag -DBUFFER", Binding::from(&gpu.buffer_from(&weights)))
    };
    let color = studio.clamped(&studio.photo(PACKED, LOW, 0.0));
    post::in_turn(studio, vec![studio.full_screen(shader, vec![color, weights], PACKED, SIZE)])
}

/// Four quantised 3 by 3 convolutions, from 8 features to 4 filter weights.
fn network() -> GraphModule {
    let (byte, word) = (Format::R8_SINT, Format::R32_SINT);
    let mut graph = GraphModule::default();
    let mut value = graph.input(&features(byte, 8));
    let (yes, no) = (graph.boolean(true), graph.boolean(false));
    let (int32, single_round) = (graph.uint(1), graph.uint(1));
    let (pad, unit) = (graph.list(word, &[1; 4]), graph.list(word, &[1; 2]));
    let (zero, wide_zero) = (graph.list(byte, &[0]), graph.list(word, &[0]));
    let (multiplier, shift) = (graph.list(word, &[1 << 30]), graph.list(byte, &[40]));
    for (seed, [inputs, outputs]) in (0..).zip([[8, 16], [16, 16], [16, 16], [16, 4]]) {
        let filter = Desc::linear(byte, &[outputs, 3, 3, inputs]);
        let weights = graph.constant(&filter, &random_bytes(seed, filter.elements()));
        let bias = graph.constant(&Desc::linear(word, &[outputs]), &vec![500; outputs as usize]);
        let operands = [&pad, &unit, &unit, &int32, &no, &value, &weights, &bias, &zero, &zero];
        let sums = graph.op("CONV2D", &features(word, outputs), &operands.map(String::as_str));
        let operands = [&yes, &single_round, &no, &no, &no, &sums, &multiplier, &shift, &wide_zero, &zero];
        value = graph.op("RESCALE", &features(byte, outputs), &operands.map(String::as_str));
    }
    graph.output(&features(byte, 4), &value);
    graph
}

/// The world at half the size, its features, a network, and the upscaled picture. Tensors meet only compute shaders,
/// since the peer offers them to no other stage.
pub fn upscaling(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, 16);
    let low = Targets { is_transient: false, ..studio.with_depth(PACKED, LOW, 1) };
    let look = world.look(studio, LIT, &[], opaque(), &low);

    let graph = network();
    let spirv = graph.spirv();
    let tensors = gpu.graph_tensors(&graph);
    let bound = gpu.graph_bound(Model::Set, &tensors);
    let options = GraphOptions { spirv: Some(&spirv), ..GraphOptions::default() };
    let session = studio.timed(|| gpu.session(gpu.try_graph(&graph, &bound, options).unwrap(), bound));

    let kernel = |name, bindings| {
        let spirv = studio.shader(name);
        studio.timed(|| gpu.kernel(&spirv, Model::Set, bindings))
    };
    let output = gpu.image(image_2d(Format::R16G16B16A16_SFLOAT, SIZE[0], SIZE[1]));
    let [color, depth] = [low.colors[0], low.depth_stencil.unwrap()].map(|image| studio.clamped(&image));
    let before = kernel("features.comp", bindings![color.clone(), depth, &tensors[0]]);
    let after = kernel("upscale.comp", bindings![color, &tensors[1], &output]);
    let frame = move |cmd| {
        gpu.pass(cmd, &low, SKY, || world.draw(gpu, cmd, &look));
        before.dispatch(gpu, cmd, [LOW[0] / 8, LOW[1] / 8, 1]);
        gpu.barrier(cmd);
        session.dispatch(gpu, cmd);
        gpu.barrier(cmd);
        after.dispatch(gpu, cmd, [SIZE[0] / 8, SIZE[1] / 8, 1]);
        gpu.barrier(cmd);
    };
    Scene(output, Box::new(frame))
}
