//! Points and lines.

use fastrand::Rng;
use softtensor_raster::*;

use crate::canvas::*;

fn random_point(rng: &mut Rng) -> [i32; 2] {
    let grid = [1, 64, 128][rng.usize(..3)];
    [(); 2].map(|()| rng.i32(12_000..20_000) / grid * grid)
}

fn covered_by(corners: &[[i32; 2]], samples: u32) -> Vec<([u32; 2], usize, u32)> {
    let covered =
        all_samples(WHOLE, samples).filter(|&(pixel, sample)| holds(corners, pixel, sample, samples));
    covered.map(|(pixel, sample)| (pixel, sample, 0)).collect()
}

#[test]
fn points_are_squares_whose_coordinates_run_from_0_to_1() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let center @ [x, y] = random_point(rng);
        let half = [128, 192, 1000, 128 * 256][rng.usize(..4)];
        let size = half as f32 / 128.0;
        let canvas = Canvas { point_sizes: vec![size], ..Canvas::new([1, 4][seed as usize % 2]) };
        let fragments = canvas.draw(&[position(center).map(|value| value * 2.0)], Primitives::Points(&[0]));
        let square = [[x - half, y - half], [x + half, y - half], [x + half, y + half], [x - half, y + half]];
        assert!(samples_of(&fragments) == covered_by(&square, canvas.samples), "seed {seed}");
        for (fragment, axis) in fragments.iter().zip([0, 1].into_iter().cycle()) {
            let from_center = fragment.place(canvas.samples)[axis] - f64::from(center[axis]) / 256.0;
            assert!(
                (fragment.weights(canvas.samples)[axis] - (0.5 + from_center / f64::from(size))).abs() < 1e-6
            );
        }
    }
}

#[test]
fn lines_are_rectangles_that_interpolate_along_their_length() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let [start, end] = [random_point(rng), random_point(rng)];
        let half = [128, 320, 1280][rng.usize(..3)];
        let mut canvas = Canvas::new([1, 4][seed as usize % 2]);
        canvas.state.line_width = half as f32 / 128.0;
        let fragments = canvas.draw(&[position(start), position(end)], Primitives::Lines(&[[0, 1]]));
        let [dx, dy] = [0, 1].map(|axis| f64::from(end[axis] - start[axis]));
        let corners = [(start, half), (end, half), (end, -half), (start, -half)].map(|([x, y], offset)| {
            let [right, down] =
                [-dy, dx].map(|normal| (normal / dx.hypot(dy) * f64::from(offset)).round() as i32);
            [x + right, y + down]
        });
        assert!(samples_of(&fragments) == covered_by(&corners, canvas.samples), "seed {seed}");
        for fragment in fragments {
            let [x, y] =
                [0, 1].map(|axis| 256.0 * fragment.place(canvas.samples)[axis] - f64::from(start[axis]));
            let along = (x * dx + y * dy) / (dx * dx + dy * dy);
            assert!((fragment.weights(canvas.samples)[0] - along).abs() < 1e-6, "seed {seed}");
        }
    }
}

/// The diamond-exit rule, with the specification's perturbation.
fn exits_diamond(ends: [[i32; 2]; 2], pixel: [u32; 2]) -> bool {
    const EPSILON: f64 = 1.0 / 65_536.0;
    // Turned by 45 degrees, the diamond is a square from -128 to 128.
    let [start, end] = ends.map(|[x, y]| {
        let x = f64::from(x - 256 * pixel[0] as i32 - 128) - EPSILON;
        let y = f64::from(y - 256 * pixel[1] as i32 - 128) - EPSILON * EPSILON;
        [x + y, x - y]
    });
    let mut inside = 0.0..1.0f64;
    for axis in 0..2 {
        let [first, second] = [-128.0, 128.0].map(|side| (side - start[axis]) / (end[axis] - start[axis]));
        inside = inside.start.max(first.min(second))..inside.end.min(first.max(second));
    }
    !inside.is_empty() && end.iter().any(|value| value.abs() >= 128.0)
}

#[test]
fn bresenham_lines_follow_the_diamond_exit_rule_and_cover_whole_pixels() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let ends = [random_point(rng), random_point(rng)];
        let mut canvas = Canvas::new([1, 4][seed as usize % 2]);
        canvas.state.line_mode = LineMode::Bresenham;
        let width = rng.u32(1..5);
        canvas.state.line_width = width as f32 + 0.3;
        let minor = usize::from((ends[1][0] - ends[0][0]).abs() >= (ends[1][1] - ends[0][1]).abs());
        let mut moved = ends;
        moved.iter_mut().for_each(|end| end[minor] -= 128 * (width as i32 - 1));
        let near = Rect { start: [36; 2], end: [88; 2] };
        let expected = all_samples(near, canvas.samples).filter(|&(pixel, _)| {
            (0..width).any(|step| {
                let mut lowest = pixel;
                lowest[minor] -= step;
                exits_diamond(moved, lowest)
            })
        });
        let expected: Vec<_> = expected.map(|(pixel, sample)| (pixel, sample, 0)).collect();
        let fragments = canvas.draw(&ends.map(position), Primitives::Lines(&[[0, 1]]));
        assert_eq!(samples_of(&fragments), expected, "seed {seed}: {ends:?}");
    }
}

#[test]
fn points_and_lines_end_at_the_view_volume() {
    let canvas = Canvas { point_sizes: vec![20.0; 2], ..Canvas::new(1) };
    assert!(
        canvas.draw(&[[1.01, 0.0, 0.5, 1.0], [0.0, 0.0, -0.1, 1.0]], Primitives::Points(&[0, 1])).is_empty()
    );
    // The near plane cuts it in the middle of the framebuffer, and its end is far outside.
    let fragments =
        canvas.draw(&[[-1.0, 0.0, -0.001, 1.0], [999.0, 0.0, 0.999, 1.0]], Primitives::Lines(&[[0, 1]]));
    let columns: Vec<_> = fragments.iter().map(|fragment| fragment.pixel[0]).collect();
    assert_eq!(columns, (64..SIDE).collect::<Vec<_>>());
    assert!((fragments[0].weights(1)[0] - 64.5 / 64_000.0).abs() < 1e-7);
}
