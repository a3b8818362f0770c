//! Draws through the public interface, and lists the samples that come out.

use std::collections::HashSet;

use softtensor_raster::*;
use softtensor_tensor::Isa;

/// A power of two, so that subpixels survive the way through clip space.
pub const SIDE: u32 = 128;
pub const WHOLE: Rect = Rect { start: [0, 0], end: [SIDE, SIDE] };
const QUADS_PER_WAVE: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    pub pixel: [u32; 2],
    pub sample: usize,
    pub primitive: Primitive,
}

impl Fragment {
    /// In pixels.
    pub fn place(&self, samples: u32) -> [f64; 2] {
        [0, 1]
            .map(|axis| f64::from(self.pixel[axis]) + f64::from(sample_positions(samples)[self.sample][axis]))
    }

    pub fn value(&self, plane: Plane, samples: u32) -> f64 {
        let [x, y] = [0, 1].map(|axis| self.place(samples)[axis] - f64::from(self.primitive.origin[axis]));
        f64::from(plane.at_origin) + f64::from(plane.per_x) * x + f64::from(plane.per_y) * y
    }

    /// With perspective.
    pub fn weights(&self, samples: u32) -> [f64; 2] {
        self.primitive
            .weights
            .map(|plane| self.value(plane, samples) / self.value(self.primitive.inverse_w, samples))
    }
}

/// The pixel, the sample and the provoking vertex of each fragment.
pub fn samples_of(fragments: &[Fragment]) -> Vec<([u32; 2], usize, u32)> {
    fragments.iter().map(|fragment| (fragment.pixel, fragment.sample, fragment.primitive.provoking)).collect()
}

pub fn all_samples(area: Rect, samples: u32) -> impl Iterator<Item = ([u32; 2], usize)> {
    let pixels =
        (area.start[0]..area.end[0]).flat_map(move |x| (area.start[1]..area.end[1]).map(move |y| [x, y]));
    pixels.flat_map(move |pixel| (0..samples as usize).map(move |sample| (pixel, sample)))
}

/// The position that the default viewport takes to these subpixels.
pub fn position(subpixels: [i32; 2]) -> [f32; 4] {
    let [x, y] = subpixels.map(|subpixel| subpixel as f32 / (128 * SIDE) as f32 - 1.0);
    [x, y, 0.5, 1.0]
}

pub struct Canvas {
    pub state: RasterState,
    pub samples: u32,
    pub depth_format: DepthFormat,
    pub point_sizes: Vec<f32>,
    /// At most one of each for each vertex.
    pub clip_distances: Vec<f32>,
    pub cull_distances: Vec<f32>,
}

impl Canvas {
    pub fn new(samples: u32) -> Self {
        let viewport = Viewport { origin: [0.0; 2], size: [SIDE as f32; 2], depth: [0.0, 1.0] };
        Self {
            state: RasterState {
                viewport,
                scissor: WHOLE,
                clips_depth: true,
                line_width: 1.0,
                ..Default::default()
            },
            samples,
            depth_format: DepthFormat::Float,
            point_sizes: Vec::new(),
            clip_distances: Vec::new(),
            cull_distances: Vec::new(),
        }
    }

    /// The fragments by x, y, sample and order of drawing. Every instruction set must give the same ones.
    pub fn draw(&self, positions: &[[f32; 4]], primitives: Primitives) -> Vec<Fragment> {
        let mut results = Isa::available().into_iter().map(|isa| self.draw_with(isa, positions, primitives));
        let first = results.next().unwrap();
        for other in results {
            assert_eq!(samples_of(&first), samples_of(&other));
            for (first, other) in first.iter().zip(other) {
                assert_eq!(bytemuck::bytes_of(&first.primitive), bytemuck::bytes_of(&other.primitive));
            }
        }
        first
    }

    fn draw_with(&self, isa: Isa, positions: &[[f32; 4]], primitives: Primitives) -> Vec<Fragment> {
        let plane_length = positions.len().next_multiple_of(LANES);
        let coordinates: [Vec<f32>; 4] =
            [0, 1, 2, 3].map(|axis| positions.iter().map(|at| at[axis]).collect());
        let mut planes = Vec::new();
        for plane in coordinates.iter().chain([&self.point_sizes, &self.clip_distances, &self.cull_distances])
        {
            planes.extend(plane);
            planes.resize(planes.len().next_multiple_of(plane_length), 0.0);
        }
        let vertices = Vertices {
            varyings: Default::default(),
            planes: &planes,
            plane_length,
            has_point_size: !self.point_sizes.is_empty(),
            clip_distances: self.clip_distances.len().min(1),
            cull_distances: self.cull_distances.len().min(1),
        };
        let grid = Grid::new(&WHOLE);
        let mut binner = Binner::default();
        binner.bins.reset(grid).unwrap();
        let setup = Setup::new(&self.state, &WHOLE, self.samples, self.depth_format);
        binner.bins.open_chunk().unwrap();
        binner.add(isa, &setup, &vertices, primitives, 0).unwrap();
        binner.bins.close_chunk();

        let mut scanner = Scanner::default();
        let mut fragments = Vec::new();
        for (tile, run) in (0..grid.tile_count()).filter_map(|tile| Some((tile, binner.bins.run(tile, 0)?))) {
            let pixels = grid.pixels(tile);
            let mut shade = |coverage: Coverage| {
                for (index, sample, primitive) in list(coverage) {
                    let local = [index / 64 % 8 * 8 + index % 8, index / 512 * 8 + index / 8 % 8];
                    let pixel = [pixels.start[0] + local[0], pixels.start[1] + local[1]];
                    fragments.push(Fragment { pixel, sample, primitive: run.primitives[primitive as usize] });
                }
                Ok::<(), ()>(())
            };
            scanner
                .scan(
                    isa,
                    &run,
                    &pixels,
                    self.samples,
                    Waves { quads: QUADS_PER_WAVE, min_quads: QUADS_PER_WAVE / 2 },
                    &mut shade,
                )
                .unwrap();
        }
        fragments.sort_by_key(|fragment| (fragment.pixel, fragment.sample));
        fragments
    }
}

/// The pixel's index, the sample and the primitive of all that is covered.
fn list(coverage: Coverage) -> Vec<(u32, usize, u32)> {
    let mut samples = Vec::new();
    match coverage {
        Coverage::Blocks(blocks) => {
            for block in blocks {
                for (sample, pixels) in block.coverage.into_iter().enumerate() {
                    let covered = (0..64).filter(|pixel| pixels >> pixel & 1 != 0);
                    samples.extend(covered.map(|pixel| (block.first_pixel + pixel, sample, block.primitive)));
                }
            }
        }
        Coverage::Quads(quads) => {
            assert_eq!(quads.len() % QUADS_PER_WAVE, 0);
            for wave in quads.chunks(QUADS_PER_WAVE) {
                let mut seen = HashSet::new();
                for quad in wave {
                    for bit in (0..16).filter(|bit| quad.coverage >> bit & 1 != 0) {
                        let index = u32::from(quad.first_pixel) + pixel_index(bit % 2, bit / 2 % 2);
                        assert!(seen.insert((index, bit / 4)), "a wave covers a sample twice");
                        samples.push((index, bit as usize / 4, quad.primitive));
                    }
                }
            }
        }
    }
    assert!(samples.iter().all(|&(index, ..)| index < TILE_SIDE * TILE_SIDE));
    samples
}

pub fn triangle_list(vertices: usize) -> Vec<[u32; 3]> {
    (0..vertices as u32 / 3).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect()
}

/// Whether a convex polygon holds a sample. A sample on an edge counts as a little to the right, and by even less
/// lower down, which is the top-left rule.
pub fn holds(corners: &[[i32; 2]], pixel: [u32; 2], sample: usize, samples: u32) -> bool {
    const FINE: i128 = 1 << 64;
    let offset = sample_positions(samples)[sample].map(|offset| (offset * 256.0) as i128);
    let x = (i128::from(pixel[0]) * 256 + offset[0]) * FINE + (1 << 32);
    let y = (i128::from(pixel[1]) * 256 + offset[1]) * FINE + 1;
    let side = |index: usize| {
        let [[x0, y0], [x1, y1]] =
            [index, (index + 1) % corners.len()].map(|index| corners[index].map(i128::from));
        ((x1 - x0) * (y - y0 * FINE) - (y1 - y0) * (x - x0 * FINE)).signum()
    };
    side(0) != 0 && (1..corners.len()).all(|index| side(index) == side(0))
}
