//! Convolutions that the compiler joins, in groups or in bands, against the definition.

use fastrand::Rng;
use softtensor_graph::{Event, Inspection};
use softtensor_tensor::{Isa, Pool};

use crate::module::*;

/// An f32 image of the module, and the values that it must have.
#[derive(Clone)]
struct Image {
    id: Id,
    dims: [usize; 4],
    values: Vec<f32>,
}

/// The same along both axes.
#[derive(Clone, Copy)]
struct Window {
    taps: usize,
    stride: usize,
    dilation: usize,
    padding: usize,
    local_bound: bool,
}

const POINT: Window = Window { taps: 1, stride: 1, dilation: 1, padding: 0, local_bound: true };

fn floats(random: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32() - 0.5).collect()
}

impl Window {
    fn random(random: &mut Rng) -> Self {
        let taps = random.usize(2..=4);
        Self {
            taps,
            stride: random.usize(1..=2),
            dilation: random.usize(1..=2),
            padding: random.usize(..taps),
            local_bound: true,
        }
    }

    /// The outputs along an axis, and the padding after it with which the last window ends there.
    fn fit(&self, len: usize) -> (usize, usize) {
        let reach = (self.taps - 1) * self.dilation + 1;
        let steps = (len + 2 * self.padding - reach).div_ceil(self.stride);
        (steps + 1, steps * self.stride + reach - len - self.padding)
    }
}

impl Image {
    fn input(m: &mut Module, dims: [usize; 4], values: Vec<f32>) -> Self {
        Self { id: m.input(F32, &dims, &values), dims, values }
    }

    fn channels(&self, m: &mut Module, start: usize, count: usize) -> Self {
        let dims = [self.dims[0], self.dims[1], self.dims[2], count];
        let operands =
            [self.id, m.list(I32, &[0, 0, 0, start as i32]), m.list(I32, &dims.map(|dim| dim as i32))];
        let values = self.values.chunks(self.dims[3]).flat_map(|pixel| &pixel[start..start + count]);
        Self { id: m.op(SLICE, F32, &dims, &operands), dims, values: values.copied().collect() }
    }

    /// Along the channels.
    fn concatenated(m: &mut Module, parts: &[Self]) -> Self {
        let mut dims = parts[0].dims;
        let columns = dims[3];
        dims[3] *= parts.len();
        let operands = Vec::from_iter([m.int(3)].into_iter().chain(parts.iter().map(|part| part.id)));
        let value = |at: usize| parts[at % dims[3] / columns].values[at / dims[3] * columns + at % columns];
        let values = (0..dims.iter().product()).map(value).collect();
        Self { id: m.op(CONCAT, F32, &dims, &operands), dims, values }
    }

    /// A direct sum into this many columns, or without them a depthwise one.
    fn convolved(&self, m: &mut Module, random: &mut Rng, window: Window, columns: Option<usize>) -> Self {
        let Window { taps, stride, dilation, padding, local_bound } = window;
        let [images, height, width, channels] = self.dims;
        let [(down, below), (across, right)] = [height, width].map(|len| window.fit(len));
        let dims = [images, down, across, columns.unwrap_or(channels)];
        let shape = columns.map_or([taps, taps, channels, 1], |columns| [columns, taps, taps, channels]);
        let weights = floats(random, shape.iter().product());
        let bias = floats(random, dims[3]);

        let output = |at: usize| {
            let (pixel, column) = (at / dims[3], at % dims[3]);
            let mut sum = 0.0;
            for tap in 0..taps * taps {
                let y = (pixel / across % down * stride + tap / taps * dilation).wrapping_sub(padding);
                let x = (pixel % across * stride + tap % taps * dilation).wrapping_sub(padding);
                if y < height && x < width {
                    let inputs =
                        &self.values[((pixel / across / down * height + y) * width + x) * channels..];
                    let terms = if columns.is_some() { 0..channels } else { column..column + 1 };
                    let first = if columns.is_some() { column * taps * taps + tap } else { tap } * channels;
                    sum = terms
                        .fold(sum, |sum, channel| inputs[channel].mul_add(weights[first + channel], sum));
                }
            }
            sum + bias[column]
        };
        let zero = m.list(F32, &[0]);
        let operands = [
            m.list(I32, &[padding, below, padding, right].map(|side| side as i32)),
            m.list(I32, &[stride as i32; 2]),
            m.list(I32, &[dilation as i32; 2]),
            m.int(3),
            m.scalar(Bool, local_bound.into()),
            self.id,
            m.constant(F32, &shape, &weights),
            m.constant(F32, &dims[3..], &bias),
            zero,
            zero,
        ];
        let id = m.op(if columns.is_some() { CONV2D } else { DEPTHWISE_CONV2D }, F32, &dims, &operands);
        Self { id, dims, values: (0..dims.iter().product()).map(output).collect() }
    }
}

/// Checks the outputs on each of these numbers of threads, and returns the fewest steps that any took.
fn check(m: &mut Module, outputs: &[&Image], threads: &[usize]) -> usize {
    outputs.iter().for_each(|image| m.set_output(F32, &image.dims, image.id));
    let expected = || outputs.iter().flat_map(|image| &image.values);
    let run = |(&threads, isa): (&usize, Isa)| {
        let pool = Pool::new(threads);
        let graph = m.compile_words(&m.words(), isa, Inspection::default(), &pool).unwrap();
        let mut steps = 0;
        let bytes =
            m.dispatch(&graph, &pool, &mut |event| steps += usize::from(matches!(event, Event::Step { .. })));
        let found: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes);
        assert_eq!(found.len(), expected().count());
        assert!(
            found.iter().zip(expected()).all(|(a, b)| a == b || a.is_nan() && b.is_nan()),
            "{threads} threads"
        );
        steps
    };
    threads.iter().zip(Isa::available().into_iter().cycle()).map(run).min().unwrap()
}

#[test]
fn groups_take_one_kernel_and_keep_a_nan_to_themselves() {
    let mut random = Rng::with_seed(1);
    for round in 0..40 {
        let groups = random.usize(3..8);
        let [channels, columns] = [(); 2].map(|_| random.choice([1, 3, 4, 8, 15, 16, 24, 70]).unwrap());
        let dims = [random.usize(1..3), random.usize(7..11), random.usize(7..11), 2 + groups * channels];
        let mut values = floats(&mut random, dims.iter().product());
        values[dims[3] * 9 + 1 + channels] = f32::NAN;
        let window = if round % 5 == 0 { POINT } else { Window::random(&mut random) };

        let m = &mut Module::default();
        let input = Image::input(m, dims, values);
        // Groups out of order must stay apart.
        let is_swapped = round % 8 == 7;
        let mut parts = Vec::from_iter((0..groups).map(|group| {
            input.channels(m, 1 + group * channels, channels).convolved(m, &mut random, window, Some(columns))
        }));
        parts.swap(1, 1 + usize::from(is_swapped));
        let whole = Image::concatenated(m, &parts);

        let steps = check(m, &[&whole], &[1, 2, 3, 2]);
        assert!(
            is_swapped || channels >= 16 || channels == 1 || steps <= 2,
            "{steps} steps in round {round}"
        );
    }
}

/// Alone, each of these groups would take Winograd's algorithm.
#[test]
fn narrow_groups_are_direct_sums_with_and_without_an_observer() {
    let mut random = Rng::with_seed(3);
    let m = &mut Module::default();
    let dims = [1, 14, 15, 3 * 24];
    let input = Image::input(m, dims, floats(&mut random, dims.iter().product()));
    let window = Window { taps: 3, padding: 1, local_bound: false, ..POINT };
    let parts =
        [0, 24, 48].map(|start| input.channels(m, start, 24).convolved(m, &mut random, window, Some(20)));
    let whole = Image::concatenated(m, &parts);
    assert!(check(m, &[&whole], &[2]) <= 2);

    let pool = Pool::new(2);
    let inspection = Inspection { results: true, ..Inspection::default() };
    let graph = m.compile_words(&m.words(), Isa::available()[0], inspection, &pool).unwrap();
    let found: Vec<f32> = bytemuck::pod_collect_to_vec(&m.dispatch(&graph, &pool, &mut |_| {}));
    assert!(found == whole.values);
}

#[test]
fn bands_have_the_bits_of_their_layers() {
    let mut random = Rng::with_seed(2);
    let mut joined = 0;
    for round in 0..40 {
        let dims = [1, random.usize(20..100), random.usize(7..24), random.usize(2..12)];
        let m = &mut Module::default();
        let input = Image::input(m, dims, floats(&mut random, dims.iter().product()));
        let first = if round % 4 == 0 { Window { taps: 3, padding: 1, ..POINT } } else { POINT };
        let [wide, narrow] = [random.usize(30..110), random.usize(1..20)];
        let window = Window::random(&mut random);
        let expanded = input.convolved(m, &mut random, first, Some(wide));
        let filtered = expanded.convolved(m, &mut random, window, (round % 5 == 4).then_some(narrow + 9));
        let projected = filtered.convolved(m, &mut random, POINT, Some(narrow));

        // What is also an output must be in memory, whole.
        let outputs = [&projected, if round % 2 == 0 { &expanded } else { &filtered }];
        let steps = check(m, &outputs[..if round % 7 == 6 { 2 } else { 1 }], &[1, 2, 3, 5]);
        joined += usize::from(steps <= 2);
    }
    assert!(joined >= 25, "only {joined} chains were joined");
}
