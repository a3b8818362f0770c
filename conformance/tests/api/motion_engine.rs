//! `Arm.MotionEngine.100` against a naive reference. These tests also pass on Arm's emulation layer, which defines the set.

use softtensor_conformance::*;

/// The positions of the search window, as `[y, x]` from its corner, in the order in which they are tried.
fn positions(case: &BlockMatching) -> Vec<[i64; 2]> {
    if !case.is_spiral || case.operator == "RAW_SAD" {
        return (0..case.window[0]).flat_map(|y| (0..case.window[1]).map(move |x| [y, x])).collect();
    }
    let radius = case.window_offsets[0];
    let mut positions = vec![[radius; 2]];
    for ring in 1..=radius {
        let mut at = [radius + ring, radius - ring];
        for step in [[0, 1], [-1, 0], [0, -1], [1, 0]] {
            for _ in 0..2 * ring {
                positions.push(at);
                at = [at[0] + step[0], at[1] + step[1]];
            }
        }
    }
    positions
}

/// The bytes of each output.
fn reference(case: &BlockMatching, images: &[Vec<u8>; 2]) -> Vec<Vec<u8>> {
    let [batches, channels, height, width] = case.shapes[0];
    let [rows, columns] = [height / case.input_strides[0], width / case.input_strides[1]];
    let pixel = |image: usize, plane: i64, [y, x]: [i64; 2]| {
        let [.., height, width] = case.shapes[image];
        let is_inside = (0..height).contains(&y) && (0..width).contains(&x);
        if is_inside { images[image][((plane * height + y) * width + x) as usize] } else { 0 }
    };
    let cost = |plane, block: i64, vector: [i64; 2]| -> u32 {
        let difference = |tap: i64| {
            let block = [block / columns, block % columns];
            let tap = [tap / case.kernel[1], tap % case.kernel[1]];
            let own =
                [0, 1].map(|axis| block[axis] * case.input_strides[axis] - case.padding[axis] + tap[axis]);
            let other = [0, 1].map(|axis| own[axis] + vector[axis] * case.window_strides[axis]);
            u32::from(pixel(0, plane, own).abs_diff(pixel(1, plane, other)))
        };
        (0..case.kernel[0] * case.kernel[1]).map(difference).sum()
    };

    let offsets = case.window_offsets;
    let candidates =
        Vec::from_iter(positions(case).into_iter().map(|[y, x]| [y - offsets[0], x - offsets[1]]));
    let (mut vectors, mut costs) = (Vec::new(), Vec::new());
    for plane in 0..batches * channels {
        if case.operator == "RAW_SAD" {
            for &vector in &candidates {
                costs.extend(
                    (0..rows * columns).flat_map(|block| (cost(plane, block, vector) as u16).to_le_bytes()),
                );
            }
            continue;
        }
        for block in 0..rows * columns {
            let &best = candidates.iter().min_by_key(|&&vector| cost(plane, block, vector)).unwrap();
            vectors.extend([best[1] as u8, best[0] as u8]);
            costs.extend((cost(plane, block, best) as u16).to_le_bytes());
        }
    }
    match case.operator {
        "MIN_SAD" => vec![vectors],
        "MIN_SAD_COST" => vec![vectors, costs],
        _ => vec![costs],
    }
}

fn check(gpu: &Gpu, case: &BlockMatching, pixel: &mut dyn FnMut(usize) -> u8) {
    let graph = case.add_to(GraphModule::default());
    let tensors = gpu.graph_tensors(&graph);
    let images = [0, 1]
        .map(|image| Vec::from_iter((0..case.shapes[image].iter().product()).map(|_: i64| pixel(image))));
    images.iter().zip(&tensors).for_each(|(image, tensor)| gpu.write(tensor, image));
    let session = gpu.graph(&graph, Model::Set, &tensors);
    gpu.run(|cmd| session.dispatch(gpu, cmd));
    let outputs = Vec::from_iter(tensors[2..].iter().map(|tensor| gpu.read::<u8>(tensor)));
    assert!(outputs == reference(case, &images), "{case:?}");
}

#[test]
fn random_searches_equal_the_reference() {
    each_isa(|| {
        let gpu = Gpu::open();
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut pair = |low: i64, high: i64| [random.i64(low..=high), random.i64(low..=high)];
            let [batches, channels] = pair(1, 2);
            let widths = if seed % 4 == 0 { pair(60, 200) } else { pair(4, 20) };
            let heights = pair(4, 9);
            let case = BlockMatching {
                operator: ["MIN_SAD", "MIN_SAD_COST", "RAW_SAD"][seed as usize % 3],
                shapes: [0, 1].map(|image| [batches, channels, heights[image], widths[image]]),
                kernel: pair(1, 5),
                window: pair(1, 5),
                input_strides: pair(1, 4),
                window_strides: pair(1, 3),
                window_offsets: pair(0, 3),
                padding: if seed % 10 == 9 { pair(0, 30) } else { pair(0, 3) },
                is_spiral: random.bool(),
            };
            // With few levels there are many ties.
            let levels = if random.bool() { 0x81 } else { 0xff };
            check(&gpu, &case, &mut |_| random.u8(..) & levels);
        }
        Vec::new()
    });
}

#[test]
fn a_cost_wraps_only_after_the_best_is_chosen() {
    let gpu = Gpu::open();
    let mut random = fastrand::Rng::with_seed(1);
    for operator in ["MIN_SAD_COST", "RAW_SAD"] {
        // 272 differences of about 241 lie on both sides of 65,536.
        let case = BlockMatching {
            kernel: [17, 16],
            input_strides: [4, 4],
            ..BlockMatching::dense(operator, [40, 40], 1, 2)
        };
        check(&gpu, &case, &mut |image| if image == 0 { 255 } else { random.u8(..29) });
    }
}
