//! Pairs of triangles that the rasteriser may draw as one rectangle, and pairs that just fail to be one.

use fastrand::Rng;
use softtensor_conformance::*;

use super::state::adding;

const SIDE: usize = 80;
const SHADERS: [&str; 2] = [
    "layout(location = 0) in vec4 position;
    layout(location = 1) in vec2 given;
    layout(location = 0) out float smooth_value;
    layout(location = 1) flat out float flat_value;
    void main() {
        gl_Position = vec4(position.xy / 40 - 1, position.z, 1) * position.w;
        smooth_value = given.x;
        flat_value = given.y;
    }",
    "layout(location = 0) in float smooth_value;
    layout(location = 1) flat in float flat_value;
    layout(location = 0) out vec4 result;
    void main() { result = vec4(smooth_value, flat_value + 10 * int(gl_FrontFacing), gl_FragCoord.z, 1); }",
];

/// The place in pixels, the depth, w, and the two values.
type Vertex = [f32; 6];

/// The halves of a rectangle in any order and along either diagonal. In most, one number of a vertex is spoilt.
fn random_pair(rng: &mut Rng) -> [Vertex; 6] {
    let reach = rng.choice([12, 160]).unwrap();
    let [xs, ys] = [(); 2].map(|()| [rng.i32(0..reach), rng.i32(0..reach)].map(|halves| halves as f32 / 2.0));
    let [smooth_axis, flat_axis] = [rng.usize(0..2), rng.usize(0..4)];
    let corner = |index: usize| {
        let sides = [index % 2, index / 2, 0, 0];
        [xs[sides[0]], ys[sides[1]], 0.5, 1.0, 1.0 + sides[smooth_axis] as f32, sides[flat_axis] as f32]
    };
    let mut halves = rng.choice([[[0, 1, 2], [2, 1, 3]], [[0, 1, 3], [0, 3, 2]]]).unwrap();
    halves.iter_mut().for_each(|half| rng.shuffle(half));
    let mut vertices = std::array::from_fn(|index| corner(halves[index / 3][index % 3]));
    if let Some(number) = vertices[rng.usize(..6)].get_mut(rng.usize(..12)) {
        *number += if *number == 1.0 { 1.0 } else { 0.25 };
    }
    vertices
}

/// What a triangle leaves at a pixel's centre, by the top-left rule.
fn shade(triangle: &[Vertex], [x, y]: [f32; 2]) -> Option<[f32; 4]> {
    let side = |from: &Vertex, to: &Vertex, [x, y]: [f32; 2]| {
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    };
    let area = side(&triangle[0], &triangle[1], [triangle[2][0], triangle[2][1]]);
    let weight =
        |corner: usize, place| side(&triangle[(corner + 1) % 3], &triangle[(corner + 2) % 3], place) / area;
    let is_inside =
        |corner| [[x, y], [x + 1.0, y], [x, y + 1.0]].map(|place| weight(corner, place)) > [0.0; 3];
    let mix = |value: &dyn Fn(&Vertex) -> f32| {
        (0..3).map(|corner| weight(corner, [x, y]) * value(&triangle[corner])).sum::<f32>()
    };
    (area != 0.0 && (0..3).all(is_inside)).then(|| {
        let smooth = mix(&|vertex| vertex[4] / vertex[3]) / mix(&|vertex| 1.0 / vertex[3]);
        [smooth, triangle[0][5] + 10.0 * f32::from(area < 0.0), mix(&|vertex| vertex[2]), 1.0]
    })
}

/// Adds up triangles in a picture.
struct Painter<'a> {
    gpu: &'a Gpu,
    targets: Targets,
    pipeline: Kernel,
}

impl<'a> Painter<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        let targets =
            Targets::color(gpu.image(attachment_2d(Format::R32G32B32A32_SFLOAT, [SIDE as u32; 2], 1)));
        let formats = &[Format::R32G32B32A32_SFLOAT, Format::R32G32_SFLOAT];
        let mut options =
            adding().with_vertices(&[VertexBuffer { formats, rate: vk::VertexInputRate::VERTEX }]);
        options.blend.dst_alpha_blend_factor = vk::BlendFactor::ONE;
        let pipeline = gpu.graphics(SHADERS, Model::Set, bindings![], &targets, options);
        Self { gpu, targets, pipeline }
    }

    /// Draws the vertices once for each of some strips, which are scissors.
    fn paint(&self, vertices: &[Vertex], strips: usize) -> Vec<[f32; 4]> {
        let Self { gpu, targets, pipeline } = self;
        let buffer = gpu.buffer_from(vertices);
        let width = SIDE / strips;
        gpu.run(|cmd| {
            targets.render(gpu, cmd, || unsafe {
                pipeline.bind(gpu, cmd);
                gpu.cmd_bind_vertex_buffers(cmd, 0, &[buffer.handle], &[0]);
                for left in (0..SIDE).step_by(width) {
                    gpu.cmd_set_scissor(cmd, 0, &[rect([left as u32, 0], [width as u32, SIDE as u32])]);
                    gpu.cmd_draw(cmd, vertices.len() as u32, 1, 0, 0);
                }
            })
        });
        gpu.read_image(&targets.colors[0], 0)
    }
}

fn random_pairs(seed: u64) -> Vec<Vertex> {
    let rng = &mut Rng::with_seed(seed);
    (0..20).flat_map(|_| random_pair(rng)).collect()
}

#[test]
fn neither_its_neighbour_nor_the_scissor_changes_a_bit_of_a_triangle() {
    let gpu = Gpu::open();
    let painter = Painter::new(&gpu);
    for seed in 0..60 {
        let vertices = random_pairs(seed);
        let together = painter.paint(&vertices, 1);
        // A triangle without an area parts each from the next.
        let parted = Vec::from_iter(vertices.chunks(3).flat_map(|it| [it, &[it[0]; 3]].concat()));
        assert!(painter.paint(&parted, 1) == together, "seed {seed}");
        assert!(painter.paint(&vertices, 16) == together, "seed {seed}");
    }
}

#[test]
fn pairs_of_triangles_look_as_they_would_one_by_one() {
    let gpu = Gpu::open();
    let painter = Painter::new(&gpu);
    for seed in 0..60 {
        let vertices = random_pairs(seed);
        for (index, got) in painter.paint(&vertices, 1).into_iter().enumerate() {
            let centre = [index % SIDE, index / SIDE].map(|pixel| pixel as f32 + 0.5);
            let layers = vertices.chunks(3).filter_map(|triangle| shade(triangle, centre));
            let expected = layers.fold([0.0; 4], |sum, layer| std::array::from_fn(|at| sum[at] + layer[at]));
            let is_close = got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-3);
            assert!(is_close, "seed {seed}: {got:?} for {expected:?} at {centre:?}");
        }
    }
}
