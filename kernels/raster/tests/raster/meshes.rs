//! Meshes are watertight: they cover each sample once.

use fastrand::Rng;
use softtensor_raster::*;

use crate::canvas::*;

/// A grid of `cells` by `cells` jittered squares from -1 to 1, each cut along a random diagonal.
fn grid(rng: &mut Rng, cells: u32) -> (Vec<[f32; 2]>, Vec<[u32; 3]>) {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for row in 0..=cells {
        for column in 0..=cells {
            let mut jittered = |line: u32| {
                let jitter = if line.is_multiple_of(cells) { 0.0 } else { 0.4 * rng.f32() - 0.2 };
                2.0 * (line as f32 + jitter) / cells as f32 - 1.0
            };
            points.push([jittered(column), jittered(row)]);
            if row < cells && column < cells {
                let first = row * (cells + 1) + column;
                let mut corners = [first, first + 1, first + cells + 2, first + cells + 1];
                corners.rotate_left(rng.usize(..4));
                triangles
                    .extend([[corners[0], corners[1], corners[2]], [corners[0], corners[2], corners[3]]]);
            }
        }
    }
    (points, triangles)
}

fn covered(fragments: &[Fragment]) -> Vec<([u32; 2], usize)> {
    fragments.iter().map(|fragment| (fragment.pixel, fragment.sample)).collect()
}

#[test]
fn flat_meshes_of_any_size_cover_each_sample_once() {
    for (seed, cells, reach) in
        [(1, 1, 1.0), (2, 9, 1.0), (3, 40, 1.5), (4, 200, 1.0), (5, 2, 500.0), (6, 4, 1e7)]
    {
        for samples in [1, 4] {
            let rng = &mut Rng::with_seed(seed + u64::from(samples) * 100);
            let (points, triangles) = grid(rng, cells);
            let scaled = |&[x, y]: &[f32; 2]| {
                let w = [1.0, 0.25, 8.0][rng.usize(..3)];
                [x * reach * w, y * reach * w, 0.5 * w, w]
            };
            let positions: Vec<_> = points.iter().map(scaled).collect();
            let fragments = Canvas::new(samples).draw(&positions, Primitives::Triangles(&triangles));
            assert!(covered(&fragments) == all_samples(WHOLE, samples).collect::<Vec<_>>(), "seed {seed}");
        }
    }
}

#[test]
fn a_box_around_the_eye_covers_each_sample_once() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let mut canvas = Canvas::new([1, 4][seed as usize % 2]);
        canvas.state.clips_depth = seed % 3 == 0;
        let zoom = [0.5, 3.0, 1000.0][rng.usize(..3)];
        let [(sin_a, cos_a), (sin_b, cos_b)] = [(); 2].map(|()| (rng.f32() * 6.3).sin_cos());
        let (points, sheet) = grid(rng, 1);
        let mut positions = Vec::new();
        let mut triangles = Vec::new();
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
            triangles
                .extend(sheet.iter().map(|corners| corners.map(|corner| corner + positions.len() as u32)));
            for &[u, v] in &points {
                let mut point = [u, v, side];
                point.rotate_left(axis);
                let [x, y, z] = point;
                let (x, z) = (cos_a * x + sin_a * z, cos_a * z - sin_a * x);
                let (y, z) = (cos_b * y + sin_b * z, cos_b * z - sin_b * y);
                positions.push([zoom * x, zoom * y, z - 0.01, z]);
            }
        }
        let fragments = canvas.draw(&positions, Primitives::Triangles(&triangles));
        assert!(covered(&fragments) == all_samples(WHOLE, canvas.samples).collect::<Vec<_>>(), "seed {seed}");
    }
}

#[test]
fn a_clip_distance_cuts_a_mesh_along_its_line() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let (points, triangles) = grid(rng, 12);
        let (sin, cos) = (rng.f32() * 6.3).sin_cos();
        let clip_distances = points.iter().map(|[x, y]| cos * x + sin * y).collect();
        let positions: Vec<_> = points.iter().map(|&[x, y]| [x, y, 0.5, 1.0]).collect();
        let canvas = Canvas { clip_distances, ..Canvas::new(1) };
        let covered = covered(&canvas.draw(&positions, Primitives::Triangles(&triangles)));
        assert!(covered.windows(2).all(|pair| pair[0] != pair[1]), "seed {seed}");
        for sample @ ([x, y], _) in all_samples(WHOLE, 1) {
            let distance = cos * (x as f32 - 63.5) + sin * (y as f32 - 63.5);
            assert!(
                distance.abs() < 0.01 || covered.binary_search(&sample).is_ok() == (distance > 0.0),
                "seed {seed}"
            );
        }
    }
}
