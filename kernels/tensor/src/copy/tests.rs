use crate::{Element, Isa, Layout, Pool, Span, TensorRef, copy, copy_bytes, fill};

fn random_layout(rng: &mut fastrand::Rng, dims: &[usize], size: usize) -> Layout {
    let mut strides = vec![size; dims.len()];
    for axis in (1..dims.len()).rev() {
        let padding = [0, 0, 1, rng.usize(..20)][rng.usize(..4)];
        strides[axis - 1] = strides[axis] * dims[axis] + padding * size;
    }
    Layout::strided(dims, &strides).unwrap()
}

fn offsets(layout: &Layout) -> Vec<usize> {
    let axes = layout.dims().iter().zip(layout.strides());
    axes.fold(vec![0], |outer, (&dim, &stride)| {
        outer.iter().flat_map(|base| (0..dim).map(move |index| base + index * stride)).collect()
    })
}

fn random_bytes(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

/// Both tensors lie in one allocation, apart or overlapping, so that any stray write shows.
#[test]
fn copies_match_an_element_by_element_reference() {
    let pool = Pool::new(3);
    for isa in Isa::available() {
        let mut rng = fastrand::Rng::with_seed(1);
        for case in 0..1500 {
            let element = [Element::U8, Element::F16, Element::F32, Element::I64][rng.usize(..4)];
            let rank = rng.usize(1..=8);
            let mut dims: Vec<_> =
                (0..rank).map(|_| rng.usize(1..=[200, 40, 12, 6, 4, 3, 3, 2][rank - 1])).collect();
            if case % 100 == 0 {
                dims = [vec![70_000, 3], vec![3, 70_000], vec![300, 100, 5]][case / 100 % 3].clone();
            }
            let [from, to] = [(); 2].map(|()| random_layout(&mut rng, &dims, element.size()));
            let from_start = rng.usize(..64);
            let to_start =
                if case % 7 == 1 { rng.usize(..64) } else { from_start + from.extent() + rng.usize(..64) };
            let mut memory = random_bytes(&mut rng, 192 + from.extent() + to.extent());

            let mut expected = memory.clone();
            for (from, to) in offsets(&from).into_iter().zip(offsets(&to)) {
                let value = &memory[from_start + from..][..element.size()];
                expected[to_start + to..][..element.size()].copy_from_slice(value);
            }

            let span = Span::from_mut(&mut memory);
            let tensor =
                |start, layout| TensorRef::new(span.clamped(start, usize::MAX), element, layout).unwrap();
            copy(isa, &pool, &tensor(from_start, from), &tensor(to_start, to));
            assert!(memory == expected, "{isa}: {from:?} to {to:?}");
        }
    }
}

#[test]
fn byte_copies_and_fills_cover_exactly_their_span() {
    let pool = Pool::new(3);
    let mut rng = fastrand::Rng::with_seed(2);
    for len in [0, 1, 12, 4095, 1_000_003] {
        let mut memory = random_bytes(&mut rng, 2 * len + 2);
        let mut expected = memory.clone();
        expected.copy_within(..len, len + 1);
        let span = Span::from_mut(&mut memory);
        copy_bytes(&pool, span.clamped(0, len), span.clamped(len + 1, len));
        assert!(memory == expected);

        for pattern in [&[7, 7][..], &[1, 2, 3]] {
            expected[1..=len].iter_mut().zip(pattern.iter().cycle()).for_each(|(byte, value)| *byte = *value);
            fill(&pool, Span::from_mut(&mut memory).clamped(1, len), pattern);
            assert!(memory == expected);
        }
    }
}
