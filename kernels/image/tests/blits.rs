//! Blits against Vulkan's formulas, worked out texel by texel.

use softtensor_image::{Codec, Corners, Dimension, Encoding, Field, Format, ImageLayout, Numeric, View};
use softtensor_tensor::{Isa, Pool, Span};

/// Components of `bits` each, in the given order.
fn format(numeric: Numeric, bits: u8, order: &[usize]) -> Format {
    let mut fields = [Field::default(); 4];
    (0..).zip(order).for_each(|(place, &component)| fields[component] = Field { offset: place * bits, bits });
    Format { size: order.len() * usize::from(bits) / 8, numeric, encoding: Encoding::Fields(fields) }
}

struct Picture {
    format: Format,
    extent: [u32; 3],
    bytes: Vec<u8>,
}

impl Picture {
    /// Its floats are positive and finite.
    fn random(format: Format, extent: [u32; 3], random: &mut fastrand::Rng) -> Self {
        let range = if format.numeric == Numeric::Float { 48..=62 } else { 0..=255 };
        let size = extent.iter().product::<u32>() as usize * format.size;
        Self { format, extent, bytes: (0..size).map(|_| random.u8(range.clone())).collect() }
    }

    fn view(&mut self, dimension: Dimension) -> View<'_> {
        let levels = ImageLayout::new(
            self.format.size,
            [self.format.block_side(); 2],
            self.extent,
            false,
            1,
            0,
            |row| row,
        )
        .levels;
        View::new(Span::from_mut(&mut self.bytes), self.format, dimension, levels).unwrap()
    }

    /// A component of the nearest texel that exists, before any transfer function.
    fn stored(&self, at: [i32; 3], component: usize) -> Option<f64> {
        let Encoding::Fields(fields) = self.format.encoding else { unreachable!() };
        let Field { offset, bits } = Some(fields[component]).filter(|field| field.bits > 0)?;
        let [x, y, z] = [0, 1, 2].map(|axis| at[axis].clamp(0, self.extent[axis] as i32 - 1) as u32);
        let texel = ((z * self.extent[1] + y) * self.extent[0] + x) as usize * self.format.size;
        let bytes = &self.bytes[texel + usize::from(offset / 8)..][..usize::from(bits / 8)];
        let raw = bytes.iter().rev().fold(0, |raw, &byte| raw << 8 | u32::from(byte));
        Some(match (self.format.numeric, bits) {
            (Numeric::Float, 32) => f32::from_bits(raw).into(),
            (Numeric::Float, _) if raw < 1024 => f64::from(raw) / f64::from(1 << 24),
            (Numeric::Float, _) => f64::from(1024 + raw % 1024) * 2f64.powi(raw as i32 / 1024 - 25),
            _ => f64::from(raw) / f64::from((1 << bits) - 1),
        })
    }

    fn linear(&self, at: [i32; 3], component: usize) -> f64 {
        match self.stored(at, component) {
            None => f64::from(component == 3),
            Some(value) if self.format.numeric != Numeric::Srgb || component == 3 => value,
            Some(value) if value <= 0.04045 => value / 12.92,
            Some(value) => ((value + 0.055) / 1.055).powf(2.4),
        }
    }

    fn filtered(&self, place: [f64; 3], component: usize, linear: [bool; 3]) -> f64 {
        let corner = |corner: usize| {
            let (mut at, mut weight) = ([0; 3], 1.0);
            for axis in 0..3 {
                let (place, far) = (place[axis] - if linear[axis] { 0.5 } else { 0.0 }, corner >> axis & 1);
                let fraction = if linear[axis] { place - place.floor() } else { 0.0 };
                (at[axis], weight) =
                    (place.floor() as i32 + far as i32, weight * [1.0 - fraction, fraction][far]);
            }
            weight * self.linear(at, component)
        };
        (0..8).map(corner).sum()
    }

    /// What the format makes of a linear value before rounding, and how far off it may store that.
    fn ideal(&self, value: f64, component: usize) -> (f64, f64) {
        let unit = value.min(1.0);
        match self.format.numeric {
            Numeric::Float => (value, 0.001 * value + 0.0003),
            Numeric::Srgb if component < 3 && unit <= 0.0031308 => (12.92 * unit, 0.8 / 255.0),
            Numeric::Srgb if component < 3 => (1.055 * unit.powf(1.0 / 2.4) - 0.055, 0.8 / 255.0),
            _ => (unit, 0.55 / 255.0),
        }
    }
}

#[test]
fn blits_between_formats_scale_mirror_and_stay_in_their_box() {
    let formats = [
        format(Numeric::Unorm, 8, &[0]),
        format(Numeric::Unorm, 8, &[0, 1, 2]),
        format(Numeric::Unorm, 8, &[0, 1, 2, 3]),
        format(Numeric::Srgb, 8, &[2, 1, 0, 3]),
        format(Numeric::Unorm, 16, &[0, 1, 2]),
        format(Numeric::Float, 16, &[0]),
        format(Numeric::Float, 16, &[0, 1, 2, 3]),
        format(Numeric::Float, 32, &[0, 1, 2]),
        format(Numeric::Float, 32, &[0, 1, 2, 3]),
    ];
    let (pool, isas) = (Pool::new(2), Isa::available());
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (linear, dimension) =
            (random.bool(), [Dimension::Volume, Dimension::Plane][usize::from(seed % 8 > 0)]);
        let [mut source, mut destination] = [(); 2].map(|()| {
            let extent = match seed % 10 {
                0 => [1200, 40, 1],
                // Several bands.
                2 | 4 => [random.u32(1..9), random.u32(1..400), 2],
                _ => [random.u32(1..150), random.u32(1..12), 2],
            };
            Picture::random(random.choice(formats).unwrap(), extent, random)
        });
        if seed % 3 == 0 {
            destination = Picture::random(source.format, destination.extent, random);
        }
        let [mut from, mut to]: [Corners; 2] = [source.extent, destination.extent]
            .map(|[x, y, z]| [0, z as i32].map(|z| [random.i32(0..=x as i32), random.i32(0..=y as i32), z]));
        if seed % 5 == 1 {
            let width = source.extent[0].min(destination.extent[0]) as i32;
            (from[0][0], from[1][0], to[0][0], to[1][0]) = (1, width, 0, width - 1);
        }
        if dimension == Dimension::Volume {
            to[1][2] = 1;
        }
        let before = Picture { bytes: destination.bytes.clone(), ..destination };
        let isa = isas[seed as usize % isas.len()];
        destination.view(dimension).blit(isa, &pool, to, &source.view(dimension), from, linear);

        let [width, height, depth] = destination.extent.map(|side| side as i32);
        for at in (0..width * height * depth)
            .map(|index| [index % width, index / width % height, index / width / height])
        {
            let share = [0, 1, 2]
                .map(|axis| (f64::from(at[axis] - to[0][axis]) + 0.5) / f64::from(to[1][axis] - to[0][axis]));
            let place = [0, 1, 2].map(|axis| {
                f64::from(from[0][axis]) + share[axis] * f64::from(from[1][axis] - from[0][axis])
            });
            // On the edge between two texels, either is the nearest.
            let on_edge = !linear && place.iter().any(|place| (place - place.round()).abs() < 1e-3);
            for (component, got) in
                (0..4).filter_map(|component| Some((component, destination.stored(at, component)?)))
            {
                if !share.iter().all(|share| (0.0..1.0).contains(share)) {
                    assert_eq!(Some(got), before.stored(at, component), "seed {seed}, {at:?}");
                } else if !on_edge {
                    let value = source.filtered(
                        place,
                        component,
                        [linear, linear, linear && dimension == Dimension::Volume],
                    );
                    let (wanted, tolerance) = destination.ideal(value, component);
                    assert!((got - wanted).abs() <= tolerance, "seed {seed}, {at:?}: {got} is not {wanted}");
                }
            }
        }
    }
}

#[test]
fn a_compressed_image_blits_as_its_decoded_texels_do() {
    let compressed = Format { size: 8, numeric: Numeric::Unorm, encoding: Encoding::Blocks(Codec::Bc1) };
    let floats = format(Numeric::Float, 32, &[0, 1, 2, 3]);
    let pool = Pool::new(2);
    for seed in 0..100 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [width, height] = [random.u32(1..40), random.u32(1..500)];
        let mut source = Picture::random(compressed, [width, height, 1], random);
        let texel = |index: u32| {
            let [x, y] = [index % width, index / width];
            let mut block = [0; 16];
            let start = 8 * (y / 4 * width.div_ceil(4) + x / 4) as usize;
            block[..8].copy_from_slice(&source.bytes[start..start + 8]);
            Codec::Bc1.decode(&block, Numeric::Unorm)[(y % 4 * 4 + x % 4) as usize]
        };
        let bytes = (0..width * height).flat_map(texel).flat_map(f32::to_le_bytes).collect();
        let mut decoded = Picture { format: floats, extent: source.extent, bytes };

        // The large ones are spread over the threads.
        let extent = if seed % 10 == 0 { [900, 700, 1] } else { [random.u32(1..40), random.u32(1..300), 1] };
        let [from, to]: [Corners; 2] = [source.extent, extent]
            .map(|[x, y, _]| [0, 1].map(|z| [random.i32(0..=x as i32), random.i32(0..=y as i32), z]));
        let linear = random.bool();
        let [got, wanted] = [&mut source, &mut decoded].map(|source| {
            let mut destination =
                Picture { format: floats, extent, bytes: vec![0; 16 * (extent[0] * extent[1]) as usize] };
            destination.view(Dimension::Plane).blit(
                Isa::best(),
                &pool,
                to,
                &source.view(Dimension::Plane),
                from,
                linear,
            );
            destination.bytes
        });
        assert!(got == wanted, "seed {seed}");
    }
}
