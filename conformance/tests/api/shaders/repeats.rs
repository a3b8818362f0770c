//! Dispatches that get code of their own, with their parameters as constants.

use softtensor_conformance::*;

const WIDTH: u32 = 8;
const CELLS: usize = 256;

/// Sums `taps` strided elements. Its parameters are in push constants, a uniform buffer and the grid.
const WINDOWS: &str = "
    layout(local_size_x = 8) in;
    layout(push_constant) uniform Push { uint stride, limit; };
    layout(binding = 0) readonly buffer Source { uint source[]; };
    layout(binding = 1) uniform Window { uint taps, start; };
    layout(binding = 2) buffer Sums { uint sums[]; };
    void main() {
        uvec2 id = gl_GlobalInvocationID.xy;
        if (id.x >= limit) return;
        uint sum = gl_NumWorkGroups.x;
        for (uint tap = 0; tap < taps; tap++) sum += source[(start + id.x * stride + tap) % 256] * (tap + id.y);
        sums[id.y * 64 + id.x] += sum;
    }";

#[derive(Clone, Copy)]
struct Dispatch {
    stride: u32,
    limit: u32,
    taps: u32,
    start: u32,
    base: u32,
    count: [u32; 2],
}

impl Dispatch {
    /// The same but for one parameter, so that each of them has to tell two dispatches apart.
    fn varied(mut self, random: &mut fastrand::Rng) -> Self {
        match random.u8(0..7) {
            0 => self.stride = random.u32(0..4),
            1 => self.limit = [5, 64][random.usize(0..2)],
            2 => self.taps = [0, 3, 900][random.usize(0..3)],
            3 => self.start = random.u32(0..2),
            4 => self.base = random.u32(0..2),
            5 => self.count[0] = [3, 4][random.usize(0..2)],
            _ => self.count[1] = [1, 4][random.usize(0..2)],
        }
        self
    }

    fn add_to(self, sums: &mut [u32], source: &[u32]) {
        let columns = self.base * WIDTH..((self.base + self.count[0]) * WIDTH).min(self.limit);
        for (x, y) in columns.flat_map(|x| (0..self.count[1]).map(move |y| (x, y))) {
            let term = |tap| source[(self.start + x * self.stride + tap) as usize % CELLS] * (tap + y);
            sums[(y * 64 + x) as usize] += self.count[0] + (0..self.taps).map(term).sum::<u32>();
        }
    }
}

#[test]
fn a_dispatch_never_runs_with_the_parameters_of_an_earlier_one() {
    let settings = ["repeated", "always", "never"].map(|occasion| [("SOFTTENSOR_RECOMPILE", occasion)]);
    isolated(&settings.each_ref().map(|setting| &setting[..]), || {
        let gpu = Gpu::open();
        let mut random = fastrand::Rng::with_seed(1);
        let source = Vec::from_iter((0..CELLS).map(|_| random.u32(0..10)));
        let (elements, window, sums) =
            (gpu.buffer_from(&source), gpu.buffer(16), gpu.buffer(4 * CELLS as u64));
        let bound =
            gpu.bound(Model::Set, vec![(&elements).into(), Binding::uniform(&window), (&sums).into()]);
        let options = ShaderOptions { flags: vk::PipelineCreateFlags::DISPATCH_BASE, ..Default::default() };
        let kernel = Kernel { pipeline: gpu.try_pipeline(&glsl(WINDOWS), &bound, options).unwrap(), bound };

        let mut expected = vec![0; CELLS];
        let mut dispatch = Dispatch { stride: 1, limit: 64, taps: 900, start: 0, base: 0, count: [4, 4] };
        // More kinds of dispatch than one shader keeps code for.
        gpu.run(|cmd| unsafe {
            gpu.cmd_fill_buffer(cmd, sums.handle, 0, vk::WHOLE_SIZE, 0);
            kernel.bound.push_constants(&gpu, cmd, &[0u32; 2]);
            kernel.dispatch(&gpu, cmd, [0; 3]);
            for _ in 0..400 {
                let Dispatch { stride, limit, taps, start, base, count } = dispatch;
                gpu.cmd_update_buffer(cmd, window.handle, 0, bytemuck::cast_slice(&[taps, start]));
                gpu.barrier(cmd);
                kernel.bound.push_constants(&gpu, cmd, &[stride, limit]);
                gpu.cmd_dispatch_base(cmd, base, 0, 0, count[0], count[1], 1);
                gpu.barrier(cmd);
                dispatch.add_to(&mut expected, &source);
                dispatch = dispatch.varied(&mut random);
            }
        });
        assert_eq!(sums.read::<u32>(), expected);
        Vec::new()
    });
}
