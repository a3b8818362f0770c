//! Random textures and samplers, and a plain reading of the specification's "Image Operations" chapter.

use fastrand::Rng;
use softtensor_conformance::*;
use vk::{Filter, SamplerAddressMode as Address, SamplerMipmapMode as Mipmap};

use super::blocks::Codec;

pub type Colour = [f64; 4];

/// An image with a whole chain of levels, and what its texels stand for.
pub struct Texture {
    pub image: Image,
    levels: Vec<Vec<Colour>>,
    /// How far off a texel may be. The specification sets no precision for BC1 to BC5, and GPUs keep about a byte.
    pub tolerance: f64,
}

/// A random texel of an uncompressed format, and its colour before any transfer function.
fn random_texel(format: Format, rng: &mut Rng) -> (u32, Colour) {
    let bits = rng.u32(..);
    let [first, second, third, fourth] = bits.to_le_bytes().map(|byte| f64::from(byte) / 255.0);
    match format {
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => (bits, [first, second, third, fourth]),
        Format::B8G8R8A8_UNORM => (bits, [third, second, first, fourth]),
        Format::R32_SFLOAT | Format::D32_SFLOAT => ((first as f32).to_bits(), [first, 0.0, 0.0, 1.0]),
        Format::B10G11R11_UFLOAT_PACK32 => {
            let exponent = rng.u32(10..14);
            let mantissa = bits & 63;
            let red = (1.0 + f64::from(mantissa) / 64.0) * 2f64.powi(exponent as i32 - 15);
            (exponent << 6 | mantissa, [red, 0.0, 0.0, 1.0])
        }
        _ => panic!("no texels of {format:?}"),
    }
}

fn from_srgb([red, green, blue, alpha]: Colour) -> Colour {
    let linear =
        |value: f64| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    [linear(red), linear(green), linear(blue), alpha]
}

pub fn mix(first: Colour, second: Colour, weight: f64) -> Colour {
    std::array::from_fn(|index| (1.0 - weight) * first[index] + weight * second[index])
}

impl Texture {
    pub fn new(gpu: &Gpu, rng: &mut Rng, format: Format, [width, height]: [u32; 2]) -> Self {
        use vk::ImageUsageFlags as Usage;
        let info = image_2d(format, width, height).mip_levels(width.max(height).ilog2() + 1);
        let image = gpu.image(info.usage(Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST));
        let codec = Codec::of(format);
        let is_srgb = format!("{format:?}").contains("SRGB");
        let level = |level: u32| {
            let [width, height] = [width, height].map(|side| (side >> level).max(1) as usize);
            let colours: Vec<Colour> = if let Some(codec) = &codec {
                let across = width.div_ceil(4);
                let blocks =
                    Vec::from_iter((0..across * height.div_ceil(4)).map(|_| codec.random_block(rng)));
                let bytes =
                    blocks.iter().flat_map(|block| block.to_le_bytes().into_iter().take(codec.block_bytes()));
                gpu.write_image(&image, level, &Vec::from_iter(bytes));
                let texel =
                    |x: usize, y: usize| codec.texel(blocks[y / 4 * across + x / 4], y % 4 * 4 + x % 4);
                (0..width * height).map(|index| texel(index % width, index / width)).collect()
            } else {
                let (texels, colours): (Vec<_>, _) =
                    (0..width * height).map(|_| random_texel(format, rng)).unzip();
                gpu.write_image(&image, level, &texels);
                colours
            };
            colours.into_iter().map(|colour| if is_srgb { from_srgb(colour) } else { colour }).collect()
        };
        let levels = (0..info.mip_levels).map(level).collect();
        let is_rounded = codec.is_some_and(|codec| !codec.is("BC6") && !codec.is("BC7"));
        // The transfer function is up to 2.3 times as steep as a line.
        let tolerance = match (is_rounded, is_srgb) {
            (false, _) => 1e-4,
            (true, false) => 1.0 / 255.0,
            (true, true) => 2.3 / 255.0,
        };
        Self { image, levels, tolerance }
    }

    pub fn size(&self, level: usize) -> [i64; 2] {
        let extent = self.image.level(level as u32).image_extent;
        [extent.width.into(), extent.height.into()]
    }

    pub fn fetch(&self, level: usize, [x, y]: [i64; 2]) -> Colour {
        self.levels[level][(y * self.size(level)[0] + x) as usize]
    }

    /// Whether a filter's result is as `expected`. Its error grows with the texels that it weighs.
    pub fn accepts_filtered(&self, result: [f32; 4], expected: Colour) -> bool {
        let largest =
            self.levels.iter().flatten().flatten().fold(1f64, |largest, value| largest.max(value.abs()));
        (0..4).all(|index| (f64::from(result[index]) - expected[index]).abs() <= self.tolerance * largest)
    }

    pub fn accepts_texel(&self, result: [f32; 4], expected: Colour) -> bool {
        let is_near =
            |result: f64, expected: f64| result == expected || (result - expected).abs() <= self.tolerance;
        (0..4).all(|index| is_near(result[index].into(), expected[index]))
    }

    fn texel(
        &self,
        sampler: &vk::SamplerCreateInfo,
        level: usize,
        position: [i64; 2],
        reference: f64,
    ) -> Colour {
        let sides = self.size(level);
        let mirror = |n: i64| if n >= 0 { n } else { -(1 + n) };
        let [x, y] = [0, 1].map(|axis| {
            match ([sampler.address_mode_u, sampler.address_mode_v][axis], position[axis], sides[axis]) {
                (Address::REPEAT, i, size) => i.rem_euclid(size),
                (Address::MIRRORED_REPEAT, i, size) => size - 1 - mirror(i.rem_euclid(2 * size) - size),
                (Address::CLAMP_TO_EDGE, i, size) => i.clamp(0, size - 1),
                (Address::MIRROR_CLAMP_TO_EDGE, i, size) => mirror(i).clamp(0, size - 1),
                (_, i, _) => i,
            }
        });
        let is_inside = (0..sides[0]).contains(&x) && (0..sides[1]).contains(&y);
        let colour = if is_inside { self.fetch(level, [x, y]) } else { self.white() };
        if sampler.compare_enable != 0 { [f64::from(reference < colour[0]); 4] } else { colour }
    }

    /// A white border, which has only the components of the format.
    fn white(&self) -> Colour {
        match self.image.info.format {
            Format::R32_SFLOAT | Format::BC4_UNORM_BLOCK | Format::BC4_SNORM_BLOCK => [1.0, 0.0, 0.0, 1.0],
            Format::BC5_UNORM_BLOCK | Format::BC5_SNORM_BLOCK => [1.0, 1.0, 0.0, 1.0],
            _ => [1.0; 4],
        }
    }

    pub fn sample(&self, sampler: &vk::SamplerCreateInfo, [u, v, lod, reference]: [f64; 4]) -> Colour {
        let lod =
            (lod + f64::from(sampler.mip_lod_bias)).clamp(sampler.min_lod.into(), sampler.max_lod.into());
        let filter = if lod <= 0.0 { sampler.mag_filter } else { sampler.min_filter };
        let last = self.levels.len() - 1;
        let in_level = |level: f64| {
            let level = (level as usize).min(last);
            let [width, height] = self.size(level);
            let [x, y] = [u * width as f64, v * height as f64];
            let texel =
                |x: f64, y: f64| self.texel(sampler, level, [x.floor() as i64, y.floor() as i64], reference);
            let around = |at: f64, colour: &dyn Fn(f64) -> Colour| {
                mix(colour(at - 0.5), colour(at + 0.5), (at - 0.5).rem_euclid(1.0))
            };
            if filter == Filter::NEAREST { texel(x, y) } else { around(y, &|y| around(x, &|x| texel(x, y))) }
        };
        let depth = lod.clamp(0.0, last as f64);
        match sampler.mipmap_mode {
            Mipmap::NEAREST => in_level((depth + 0.5).ceil() - 1.0),
            _ => mix(in_level(depth.floor()), in_level(depth.floor() + 1.0), depth.fract()),
        }
    }
}

pub fn random_sampler(
    gpu: &Gpu,
    rng: &mut Rng,
    compares: bool,
) -> (vk::SamplerCreateInfo<'static>, vk::Sampler) {
    let [mag_filter, min_filter] = [(); 2].map(|()| Filter::from_raw(rng.i32(0..2)));
    let [address_mode_u, address_mode_v] = [(); 2].map(|()| Address::from_raw(rng.i32(0..5)));
    let info = info!(SamplerCreateInfo {
        mag_filter,
        min_filter,
        mipmap_mode: Mipmap::from_raw(rng.i32(0..2)),
        address_mode_u,
        address_mode_v,
        mip_lod_bias: rng.choice([0.0, 0.0, -0.75, 0.5]).unwrap(),
        min_lod: 0.0,
        max_lod: rng.choice([0.0, 1.25, vk::LOD_CLAMP_NONE, vk::LOD_CLAMP_NONE]).unwrap(),
        compare_enable: compares.into(),
        compare_op: vk::CompareOp::LESS,
        border_color: vk::BorderColor::FLOAT_OPAQUE_WHITE,
    });
    (info, gpu.own(unsafe { gpu.create_sampler(&info, None) }.unwrap()))
}

/// The coordinates, the level of detail and the reference of some samples.
pub fn random_probes(rng: &mut Rng, count: usize) -> Vec<[f32; 4]> {
    let ranges = [[-2.0, 3.0], [-2.0, 3.0], [-1.0, 4.0], [0.0, 1.0]];
    (0..count).map(|_| ranges.map(|[low, high]| low + (high - low) * rng.f32())).collect()
}
