//! Random functions must give the same bytes on every executor as when each invocation is evaluated alone.

mod generate;
mod reference;

use softtensor_image::{Sampler, View};
use softtensor_tensor::{BackedTensor, Isa, Span};

use super::repeats::Arguments;
use super::*;
use crate::back;
use crate::front::Modes;
use crate::ir::{CHUNK_LANES, Descriptor, Interface, ResourceKind, Slot};

/// An input buffer and an output buffer.
struct Buffers<'a>([Span<'a>; 2]);

impl Resources for Buffers<'_> {
    fn push_constants(&self) -> &[u8] {
        &[]
    }

    fn buffer(&self, _: Slot, index: u32) -> Span<'_> {
        self.0.get(index as usize).copied().unwrap_or(Span::EMPTY)
    }

    fn tensor(&self, _: Slot, _: u32) -> Option<BackedTensor<'_>> {
        None
    }

    fn may_hold_rolling_tensors(&self) -> bool {
        false
    }

    fn image(&self, _: Slot, _: u32) -> Option<View<'_>> {
        None
    }

    fn sampler(&self, _: Slot, _: u32) -> Option<Sampler> {
        None
    }

    fn address(&self, _: u64) -> Option<(u64, Span<'_>)> {
        None
    }

    fn cancelled(&self) -> bool {
        false
    }

    fn print(&self, _: &str) {}
}

/// Returns whether some executor could set invocations aside.
fn check(seed: u64) -> bool {
    let mut random = fastrand::Rng::with_seed(seed);
    let workgroup_size = random
        .choice([[1, 1, 1], [3, 1, 1], [8, 1, 1], [5, 3, 1], [8, 8, 1], [16, 2, 2], [50, 2, 1]])
        .unwrap();
    let (invocations, groups) = (workgroup_size.iter().product::<u32>(), random.u32(1..7));
    let (slot, kind) = (
        Slot::Binding { set: 0, binding: 0, declared: crate::Declared::ReadWrite },
        ResourceKind::StorageBuffer,
    );
    let shares = random.bool();
    let interface = Interface {
        resources: vec![Resource { slot, kind, count: Some(2), read: true, written: true }],
        descriptors: [0, 1].map(|index| Descriptor { resource: 0, index }).into(),
        shared_bytes: if shares { 4 * invocations.next_multiple_of(4) } else { 0 },
        ..Interface::default()
    };
    let (function, output_bytes) = generate::function(&mut random, invocations, groups, shares);
    let mut input: Vec<u8> = (0..8 * random.usize(..300)).map(|_| random.u8(..)).collect();
    // Leaving the end off makes the last stores fall outside.
    let blank = vec![0xcd_u8; output_bytes.saturating_sub(8 * random.usize(..3))];
    let mut expected = blank.clone();
    let shader =
        Shader { function, interface, modes: Modes { local_size: workgroup_size, ..Modes::default() } };
    reference::run(&shader, groups, [Span::from_mut(&mut input), Span::from_mut(&mut expected)]);

    let mut compacts = false;
    for (isa, native) in Isa::available().into_iter().flat_map(|isa| [(isa, false), (isa, true)]) {
        let options = Options { native, ..Options::new(isa) };
        let mut specialized = Specialized::new(&shader, &DescriptorState::default(), &options);
        let vectors = 1 << random.u32(..3);
        specialized.native_lanes =
            back::vector_lanes(&options).map(|lanes| (lanes * vectors).max(CHUNK_LANES));
        let packing = random.choice([Packing::Single, Packing::Row, Packing::Flat, Packing::Line]).unwrap();
        let grid = Grid { base: [0; 3], count: [groups, 1, 1] };
        let arguments = random.bool().then(|| Arguments { grid, words: Default::default() });
        let variant = specialized.compile(&shader, packing, arguments.as_ref(), &options);
        assert_eq!(variant.executable.is_native(), specialized.native_lanes.is_some());
        // The guard bytes show a store past the end.
        let mut output = [&blank[..], &[0xcd; 128]].concat();
        let buffers = Buffers([Span::from_mut(&mut input), Span::from_mut(&mut output[..blank.len()])]);
        let tile = Tile { rows: [0, 1], columns: [0, groups] };
        variant
            .run(
                &Bindings::new(&shader.interface, &buffers),
                &Routines::new(&options),
                grid,
                &mut std::iter::once(tile),
            )
            .unwrap();
        let wrong = (0..output.len()).find(|&index| output[index] != *expected.get(index).unwrap_or(&0xcd));
        assert_eq!(wrong, None, "seed {seed}, {isa}, native {native}, {:?}", variant.shape);
        compacts |= variant.shape.private_bytes > 0;
    }
    compacts
}

#[test]
fn executors_agree_with_one_invocation_at_a_time() {
    let seeds = std::env::var("SOFTTENSOR_TEST_SEEDS").map_or(400, |seeds| seeds.parse().unwrap());
    let compacting = (0..seeds).filter(|&seed| check(seed)).count() as u64;
    let is_native = Isa::available().into_iter().any(|isa| back::vector_lanes(&Options::new(isa)).is_some());
    assert!(compacting >= seeds / 20 || !is_native, "only {compacting} functions were compacted");
}
