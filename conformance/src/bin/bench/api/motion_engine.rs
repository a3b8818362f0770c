//! The operators of `Arm.MotionEngine.100`.

use softtensor_conformance::*;

use crate::measure_commands;

pub fn searches() {
    let gpu = Gpu::open();
    let blocks = BlockMatching {
        input_strides: [8; 2],
        padding: [0; 2],
        ..BlockMatching::dense("MIN_SAD", [1080, 1920], 8, 4)
    };
    for (name, case) in [
        ("5x5 at each pixel, 7x7 search, 480x270", BlockMatching::dense("MIN_SAD_COST", [270, 480], 5, 3)),
        ("8x8 blocks, 9x9 search, 1920x1080", blocks),
        ("3x3 at each pixel, 5x5 search, 480x270", BlockMatching::dense("RAW_SAD", [270, 480], 3, 2)),
    ] {
        let graph = case.add_to(GraphModule::default());
        let tensors = gpu.graph_tensors(&graph);
        for (seed, tensor) in (0..2).zip(&tensors) {
            gpu.write(tensor, &random_bytes(seed, tensor.desc.packed_size()));
        }
        let session = gpu.graph(&graph, Model::Set, &tensors);
        measure_commands(&gpu, &format!("{}: {name}", case.operator), 1, |cmd| session.dispatch(&gpu, cmd));
    }
}
