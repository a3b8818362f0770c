//! The files of `conformance/shaders`. Their `//!` lines are described in docs/benchmarks.md.

use std::path::Path;

use half::f16;

use crate::*;

#[derive(Clone)]
pub struct Resource {
    pub kind: String,
    pub element: String,
    pub shape: Vec<i64>,
    /// The range of an input's values; none for an output.
    pub range: Option<[f64; 2]>,
}

pub struct ShaderFile {
    pub source: String,
    pub groups: [u32; 3],
    pub push: Vec<u32>,
    pub resources: Vec<Resource>,
}

impl ShaderFile {
    pub fn read(path: &Path) -> Self {
        fn numbers<T: std::str::FromStr<Err: std::fmt::Debug>>(words: &[&str]) -> Vec<T> {
            words.iter().map(|word| word.parse().unwrap()).collect()
        }
        let source = std::fs::read_to_string(path).unwrap();
        let mut groups = [1; 3];
        let mut push = vec![0];
        let mut resources = Vec::new();
        for line in source.lines().filter_map(|line| line.strip_prefix("//!")) {
            match Vec::from_iter(line.split_whitespace())[..] {
                ["dispatch", ref counts @ ..] => groups = numbers(counts).try_into().unwrap(),
                ["push", ref values @ ..] => push = numbers(values),
                ["tolerance" | "outliers", _] => {}
                [kind, element, shape, "out" | "random", ref range @ ..] => resources.push(Resource {
                    kind: kind.into(),
                    element: element.into(),
                    shape: numbers(&Vec::from_iter(shape.split(','))),
                    range: numbers(range).try_into().ok(),
                }),
                _ => panic!("cannot read //!{line}"),
            }
        }
        Self { source, groups, push, resources }
    }

    pub fn all() -> Vec<Self> {
        let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap();
        let mut paths: Vec<_> =
            entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect();
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }
}

/// An element type: its formats in a tensor and in a four-channel image, and its bytes for a value.
type Element = (Format, Format, fn(f64) -> Vec<u8>);

fn element(name: &str) -> Element {
    match name {
        "u8" => (Format::R8_UINT, Format::R8G8B8A8_UNORM, |v| vec![v as u8]),
        "srgb" => (Format::R8_UINT, Format::R8G8B8A8_SRGB, |v| vec![v as u8]),
        "i8" => (Format::R8_SINT, Format::R8G8B8A8_SNORM, |v| vec![v.floor() as i8 as u8]),
        "u32" => (Format::R32_UINT, Format::R32G32B32A32_UINT, |v| (v as u32).to_ne_bytes().into()),
        "i32" => (Format::R32_SINT, Format::R32G32B32A32_SINT, |v| (v.floor() as i32).to_ne_bytes().into()),
        "f16" => (Format::R16_SFLOAT, Format::R16G16B16A16_SFLOAT, |v| {
            f16::from_f32(v as f32).to_ne_bytes().into()
        }),
        "f32" => (Format::R32_SFLOAT, Format::R32G32B32A32_SFLOAT, |v| (v as f32).to_ne_bytes().into()),
        "bc1" => (Format::R8_UINT, Format::BC1_RGB_SRGB_BLOCK, |v| vec![v as u8]),
        "bc5" => (Format::R8_UINT, Format::BC5_UNORM_BLOCK, |v| vec![v as u8]),
        "bc7" => (Format::R8_UINT, Format::BC7_SRGB_BLOCK, |v| vec![v as u8]),
        _ => panic!("unknown element type {name}"),
    }
}

/// Returns the bytes that a resource holds now.
pub type Reader<'a> = Box<dyn Fn() -> Vec<u8> + 'a>;

impl Resource {
    pub fn create<'a>(&self, gpu: &'a Gpu, seed: u64) -> (Binding, Reader<'a>) {
        let (format, image_format, encode) = element(&self.element);
        let shape = &self.shape;
        let desc = Desc::linear(format, shape);
        let mut rng = fastrand::Rng::with_seed(seed);
        let bytes = match self.range {
            Some([low, high]) => {
                (0..desc.elements()).flat_map(|_| encode(low + (high - low) * rng.f64())).collect()
            }
            None => vec![0; desc.packed_size()],
        };
        match self.kind.as_str() {
            "tensor" => {
                let tensor = gpu.tensor_from(&desc, &bytes);
                (Binding::from(&tensor), Box::new(move || gpu.read(&tensor)))
            }
            "buffer" => {
                let buffer = gpu.buffer_from(&bytes);
                (Binding::from(&buffer), Box::new(move || buffer.read()))
            }
            "image" | "sampled" => {
                let image = gpu.image(image_2d(image_format, shape[1] as u32, shape[0] as u32));
                gpu.write_image(&image, 0, &bytes);
                let sampler = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE);
                let binding = if self.kind == "image" {
                    Binding::from(&image)
                } else {
                    Binding::sampled(&image, sampler)
                };
                (binding, Box::new(move || gpu.read_image(&image, 0)))
            }
            "mipmapped" => {
                let [height, width] = [3, 2].map(|from_end| shape[shape.len() - from_end] as u32);
                let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
                let levels = width.max(height).ilog2() + 1;
                let sampler = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::MIRRORED_REPEAT);
                let texture = |bytes: &[u8]| {
                    let image =
                        gpu.image(image_2d(image_format, width, height).mip_levels(levels).usage(usage));
                    (0..levels).for_each(|level| {
                        gpu.write_image(&image, level, &bytes[..image.bytes(level) as usize])
                    });
                    Binding::sampled(&image, sampler)
                };
                let count = if shape.len() == 4 { shape[0] as usize } else { 1 };
                (Binding::array(bytes.chunks(bytes.len() / count).map(texture)), Box::new(Vec::new))
            }
            _ => panic!("unknown resource {}", self.kind),
        }
    }
}
