//! Coverage, facing, interpolation and depth bias of single triangles.

use fastrand::Rng;
use softtensor_raster::*;

use crate::canvas::*;

/// Corners within `reach` subpixels of a point, often on the sample grid so that edges pass through samples.
fn random_triangle(rng: &mut Rng, reach: i32) -> [[i32; 2]; 3] {
    let center = [(); 2].map(|()| rng.i32(-1000..256 * SIDE as i32 + 1000));
    let grid = [1, 32, 128][rng.usize(..3)];
    [(); 3].map(|()| center.map(|center| (center + rng.i32(-reach..=reach)) / grid * grid))
}

#[test]
fn triangles_of_every_size_cover_what_the_top_left_rule_says_in_their_order() {
    for seed in 0..48 {
        let rng = &mut Rng::with_seed(seed);
        let mut canvas = Canvas::new([1, 4][seed as usize % 2]);
        canvas.state.culls_back = rng.bool();
        canvas.state.is_front_clockwise = rng.bool();
        if rng.bool() {
            let start = [rng.u32(..70), rng.u32(..70)];
            canvas.state.scissor = Rect { start, end: start.map(|side| side + rng.u32(1..58)) };
        }
        let reaches = [100, 300, 600, 1100, 1100, 1500, 4000, 20_000, 2_000_000];
        let triangles: Vec<_> = (0..45).map(|index| random_triangle(rng, reaches[index % 9])).collect();
        let positions: Vec<_> = triangles.as_flattened().iter().copied().map(position).collect();
        let fragments = canvas.draw(&positions, Primitives::Triangles(&triangle_list(positions.len())));

        let is_front = |index: usize| {
            let [[x0, y0], [x1, y1], [x2, y2]] = triangles[index].map(|corner| corner.map(i64::from));
            let area = -(x0 * y1 - x1 * y0 + x1 * y2 - x2 * y1 + x2 * y0 - x0 * y2);
            (area < 0) == canvas.state.is_front_clockwise
        };
        let drawn: Vec<_> =
            (0..triangles.len()).filter(|&index| is_front(index) || !canvas.state.culls_back).collect();
        let mut expected = Vec::new();
        for (pixel, sample) in all_samples(canvas.state.scissor, canvas.samples) {
            let covering =
                drawn.iter().filter(|&&index| holds(&triangles[index], pixel, sample, canvas.samples));
            expected.extend(covering.map(|&index| (pixel, sample, 3 * index as u32)));
        }
        assert!(samples_of(&fragments) == expected, "seed {seed}");
        for Fragment { primitive, .. } in fragments {
            assert_eq!(primitive.is_front_facing == 1, is_front(primitive.provoking as usize / 3));
        }
    }
}

#[test]
fn weights_lead_back_to_the_sample_and_its_depth_also_after_clipping() {
    let mut checked = 0;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut canvas = Canvas::new(1);
        canvas.state.viewport = Viewport { origin: [8.0, 120.0], size: [112.0, -100.0], depth: [0.75, 0.25] };
        let positions = [(); 3].map(|()| [4.0, 4.0, 3.0, 3.0].map(|range| (rng.f32() - 0.3) * range));
        canvas.clip_distances = (0..3).map(|_| rng.f32() - 0.2).collect();
        let fragments = canvas.draw(&positions, Primitives::Triangles(&[[0, 1, 2]]));
        // Snapping moves the corners of a sliver by much of its width.
        for fragment in fragments.iter().filter(|_| fragments.len() > 500) {
            let [to_second, to_third] = fragment.weights(1);
            let weights = [1.0 - to_second, to_second - to_third, to_third];
            let mix =
                |values: [f32; 3]| (0..3).map(|index| weights[index] * f64::from(values[index])).sum::<f64>();
            let [x, y, z, w] = [0, 1, 2, 3].map(|axis| mix(positions.map(|position| position[axis])));
            let [sample_x, sample_y] = fragment.place(1);
            assert!((64.0 + 56.0 * x / w - sample_x).abs() < 0.01, "seed {seed}");
            assert!((70.0 - 50.0 * y / w - sample_y).abs() < 0.01, "seed {seed}");
            assert!(
                (0.75 - 0.5 * z / w - fragment.value(fragment.primitive.depth, 1)).abs() < 1e-5,
                "seed {seed}"
            );
            assert!(
                (-1e-5..1.00001).contains(&(z / w))
                    && mix(canvas.clip_distances[..].try_into().unwrap()) > -1e-5
            );
            checked += 1;
        }
    }
    assert!(checked > 50_000);
}

#[test]
fn constant_depth_is_exact_at_any_size() {
    for reach in [3.0, 1e3, 1e9, 1e30] {
        let positions = [[-reach, -reach], [reach, -reach], [0.0, reach]].map(|[x, y]| [x, y, 0.3, 1.0]);
        let fragments = Canvas::new(1).draw(&positions, Primitives::Triangles(&[[0, 1, 2]]));
        assert_eq!(fragments.len(), (SIDE * SIDE) as usize);
        assert!(
            fragments.iter().all(|fragment| fragment.value(fragment.primitive.depth, 1) == f64::from(0.3f32))
        );
    }
}

#[test]
fn depth_bias_follows_the_format_the_slope_and_the_clamp() {
    // Depth rises by 1/512 for each pixel in x.
    let positions = [[-1.0, -1.0, 0.125, 1.0], [1.0, -1.0, 0.375, 1.0], [-1.0, 1.0, 0.125, 1.0]];
    let unorm = DepthFormat::Unorm { bits: 16 };
    for (depth_format, [constant, slope, clamp], offset) in [
        (unorm, [64.0, 0.0, 0.0], 64.0 * 2.0 / 65_536.0),
        (DepthFormat::Float, [1024.0, 0.0, 0.0], 1024.0 * 0.25 / 8_388_608.0),
        (unorm, [0.0, 4.0, 0.0], 4.0 / 512.0),
        (unorm, [0.0, 64.0, 0.0625], 0.0625),
        (unorm, [0.0, -64.0, -0.0625], -0.0625),
    ] {
        for polygon_mode in [PolygonMode::Fill, PolygonMode::Line] {
            let mut canvas = Canvas { depth_format, ..Canvas::new(1) };
            canvas.state.depth_bias = Some(DepthBias { constant, slope, clamp });
            canvas.state.polygon_mode = polygon_mode;
            let fragment = canvas.draw(&positions, Primitives::Triangles(&[[0, 1, 2]]))[0];
            let unbiased = 0.125 + fragment.place(1)[0] / 512.0;
            assert_eq!(fragment.value(fragment.primitive.depth, 1), unbiased + offset, "{polygon_mode:?}");
        }
    }
}

#[test]
fn a_cull_distance_removes_only_what_is_wholly_outside() {
    let positions = [[1000, 1000], [20_000, 3000], [4000, 30_000]].map(position);
    let count = |cull_distances: [f32; 3]| {
        let canvas = Canvas { cull_distances: cull_distances.into(), ..Canvas::new(1) };
        canvas.draw(&positions, Primitives::Triangles(&[[0, 1, 2]])).len()
    };
    assert!(count([1.0; 3]) > 0);
    assert_eq!(count([-1.0, -1.0, 0.0]), count([1.0; 3]));
    assert_eq!(count([-1.0; 3]), 0);
}

#[test]
fn wild_positions_and_viewports_stay_inside_the_scissor() {
    let wild = [f32::NAN, f32::INFINITY, f32::MAX, 1e20, 1e-20, 1e-44, 0.0, 0.5, 1.0, 1.0, 200.0, 383.0];
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let mut number = || wild[rng.usize(..wild.len())] * [1.0, 1.0, -1.0][rng.usize(..3)];
        let positions: Vec<_> = (0..60).map(|_| [number(), number(), 0.0, number()]).collect();
        let mut canvas = Canvas { point_sizes: (0..60).map(|_| number()).collect(), ..Canvas::new(1) };
        canvas.state.line_width = number();
        if seed % 4 == 0 {
            canvas.state.viewport.origin = [number(), number()];
            canvas.state.viewport.size = [number(), number()];
        }
        canvas.state.scissor = Rect { start: [61, 59], end: [75, 70] };
        canvas.state.polygon_mode =
            [PolygonMode::Fill, PolygonMode::Line, PolygonMode::Point][seed as usize % 3];
        canvas.state.line_mode = [LineMode::Rectangle, LineMode::Bresenham][seed as usize % 2];
        let order: Vec<u32> = (0..60).collect();
        let (lines, triangles) = (order.as_chunks().0, order.as_chunks().0);
        for primitives in
            [Primitives::Points(&order), Primitives::Lines(lines), Primitives::Triangles(triangles)]
        {
            for Fragment { pixel: [x, y], .. } in canvas.draw(&positions, primitives) {
                assert!((61..75).contains(&x) && (59..70).contains(&y), "seed {seed}");
            }
        }
    }
}
