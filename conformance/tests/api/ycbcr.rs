//! Y'CbCr images, against the specification's formulas in double precision.

use softtensor_conformance::*;
use vk::{
    ChromaLocation as Location, Filter, ImageAspectFlags as Aspect, ImageCreateFlags as Flags, ImageLayout,
};
use vk::{SamplerYcbcrModelConversion as ColorModel, SamplerYcbcrRange as Range};

use crate::common::*;

const WIDTH: usize = 10;
const HEIGHT: usize = 6;
pub const PLANES: [Aspect; 3] = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];

/// A format, with each plane's repeating samples: `Y` for luma, `B` for Cb, `R` for Cr and `A` for alpha.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub format: Format,
    planes: &'static [&'static str],
    bits: u32,
    subsampling: [usize; 2],
}

const fn kind(format: Format, planes: &'static [&'static str], bits: u32, subsampling: [usize; 2]) -> Kind {
    Kind { format, planes, bits, subsampling }
}

pub const NV12: Kind = kind(Format::G8_B8R8_2PLANE_420_UNORM, &["Y", "BR"], 8, [2, 2]);
const KINDS: [Kind; 9] = [
    NV12,
    kind(Format::G8_B8_R8_3PLANE_420_UNORM, &["Y", "B", "R"], 8, [2, 2]),
    kind(Format::G8B8G8R8_422_UNORM, &["YBYR"], 8, [2, 1]),
    kind(Format::B10X6G10X6R10X6G10X6_422_UNORM_4PACK16, &["BYRY"], 10, [2, 1]),
    kind(Format::G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, &["Y", "BR"], 10, [2, 2]),
    kind(Format::G12X4_B12X4_R12X4_3PLANE_422_UNORM_3PACK16, &["Y", "B", "R"], 12, [2, 1]),
    kind(Format::G16_B16_R16_3PLANE_444_UNORM, &["Y", "B", "R"], 16, [1, 1]),
    kind(Format::G8_B8R8_2PLANE_444_UNORM, &["Y", "BR"], 8, [1, 1]),
    kind(Format::R12X4G12X4B12X4A12X4_UNORM_4PACK16, &["RYBA"], 12, [1, 1]),
];

impl Kind {
    pub fn image_info(self, flags: Flags) -> vk::ImageCreateInfo<'static> {
        use vk::ImageUsageFlags as U;
        image_2d(self.format, WIDTH as u32, HEIGHT as u32)
            .flags(flags)
            .usage(U::SAMPLED | U::TRANSFER_SRC | U::TRANSFER_DST)
    }

    /// For each plane, a copy of all of it.
    pub fn regions(self) -> Vec<vk::BufferImageCopy> {
        let region = |(index, samples): (usize, &&str)| {
            let [across, down] = if samples.contains('Y') { [1, 1] } else { self.subsampling };
            let aspect_mask = if self.planes.len() == 1 { Aspect::COLOR } else { PLANES[index] };
            info!(BufferImageCopy {
                image_subresource: info!(ImageSubresourceLayers { aspect_mask, layer_count: 1 }),
                image_extent: vk::Extent3D {
                    width: (WIDTH / across) as u32,
                    height: (HEIGHT / down) as u32,
                    depth: 1
                },
            })
        };
        self.planes.iter().enumerate().map(region).collect()
    }
}

/// Seeded bytes for each plane, with garbage in the unused bits.
struct Picture {
    kind: Kind,
    planes: Vec<Vec<u8>>,
}

impl Picture {
    fn new(kind: Kind) -> Self {
        let chroma_samples = WIDTH * HEIGHT / kind.subsampling[0] / kind.subsampling[1];
        let plane = |(seed, samples): (u64, &&str)| {
            let count = if *samples == "Y" { WIDTH * HEIGHT } else { chroma_samples * samples.len() };
            random_bytes(seed, count * kind.bits.div_ceil(8) as usize)
        };
        Self { kind, planes: (1..).zip(kind.planes).map(plane).collect() }
    }

    /// The codes of one component, row by row.
    fn codes(&self, letter: char) -> Vec<f64> {
        let Kind { bits, planes, .. } = self.kind;
        let index = planes.iter().position(|samples| samples.contains(letter)).unwrap();
        let code = |bytes: &[u8]| match *bytes {
            [low, high] => u16::from_le_bytes([low, high]) >> (16 - bits),
            _ => bytes[0].into(),
        };
        let samples = self.planes[index].chunks(bits.div_ceil(8) as usize).zip(planes[index].chars().cycle());
        samples.filter(|&(_, own)| own == letter).map(|(bytes, _)| code(bytes).into()).collect()
    }

    /// A component's code at a point in luma texels.
    fn filtered(&self, letter: char, point: [f64; 2], filter: Filter, locations: [Location; 2]) -> f64 {
        let subsampling = if letter == 'Y' { [1, 1] } else { self.kind.subsampling };
        let sides = [WIDTH / subsampling[0], HEIGHT / subsampling[1]];
        let [columns, rows] = [0, 1].map(|axis| {
            let is_cosited = locations[axis] == Location::COSITED_EVEN && subsampling[axis] == 2;
            let clamp = |index: f64| (index.max(0.0) as usize).min(sides[axis] - 1);
            if filter == Filter::NEAREST {
                return vec![(clamp(point[axis] / subsampling[axis] as f64), 1.0)];
            }
            let place = (point[axis] + if is_cosited { 0.5 } else { 0.0 }) / subsampling[axis] as f64 - 0.5;
            let fraction = place - place.floor();
            vec![(clamp(place.floor()), 1.0 - fraction), (clamp(place.floor() + 1.0), fraction)]
        });
        let codes = self.codes(letter);
        let row = |y: usize| columns.iter().map(|&(x, weight)| weight * codes[y * sides[0] + x]).sum::<f64>();
        rows.iter().map(|&(y, weight)| weight * row(y)).sum()
    }

    fn color(
        &self,
        point: [f64; 2],
        filter: Filter,
        info: &vk::SamplerYcbcrConversionCreateInfo,
    ) -> [f64; 3] {
        let locations = [info.x_chroma_offset, info.y_chroma_offset];
        let y = self.filtered('Y', point, filter, locations);
        let letters = if info.components.r == vk::ComponentSwizzle::B { ['B', 'R'] } else { ['R', 'B'] };
        let [cr, cb] = letters.map(|letter| self.filtered(letter, point, info.chroma_filter, locations));
        let largest = f64::from((1 << self.kind.bits) - 1);
        let step = f64::from(1 << (self.kind.bits - 8));
        let [cr, y, cb] = match (info.ycbcr_model, info.ycbcr_range) {
            (ColorModel::RGB_IDENTITY, _) => [cr, y, cb].map(|code| code / largest),
            (_, Range::ITU_FULL) => [cr - 128.0 * step, y, cb - 128.0 * step].map(|code| code / largest),
            _ => [(cr / step - 128.0) / 224.0, (y / step - 16.0) / 219.0, (cb / step - 128.0) / 224.0],
        };
        // The matrices as they are commonly printed.
        let [red, green_by_cr, green_by_cb, blue] = match info.ycbcr_model {
            ColorModel::YCBCR_601 => [1.402, 0.714136, 0.344136, 1.772],
            ColorModel::YCBCR_709 => [1.5748, 0.468124, 0.187324, 1.8556],
            ColorModel::YCBCR_2020 => [1.4746, 0.571353, 0.164553, 1.8814],
            _ => return [cr, y, cb],
        };
        [y + red * cr, y - green_by_cr * cr - green_by_cb * cb, y + blue * cb]
    }

    /// A bound image in the general layout, with these contents in the last of its layers, and no view yet.
    fn upload(&self, gpu: &Gpu, flags: Flags, layers: u32) -> Image {
        let image = bind_planes(gpu, self.kind, self.kind.image_info(flags).array_layers(layers)).0;
        for (bytes, mut region) in self.planes.iter().zip(self.kind.regions()) {
            region.image_subresource.base_array_layer = layers - 1;
            let staging = gpu.buffer_from(bytes).handle;
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_buffer_to_image(cmd, staging, image.handle, ImageLayout::GENERAL, &[region])
            });
        }
        image
    }
}

/// With its memory: an allocation for each plane if it is disjoint.
pub fn bound_image(gpu: &Gpu, kind: Kind, flags: Flags) -> (Image, Vec<Memory>) {
    bind_planes(gpu, kind, kind.image_info(flags))
}

fn bind_planes(gpu: &Gpu, kind: Kind, info: vk::ImageCreateInfo<'static>) -> (Image, Vec<Memory>) {
    let image = gpu.own(unsafe { gpu.create_image(&info, None) }.unwrap());
    let is_disjoint = info.flags.contains(Flags::DISJOINT);
    let aspects = &PLANES[..if is_disjoint { kind.planes.len() } else { 1 }];
    let if_disjoint = |link| if is_disjoint { link } else { std::ptr::null() };
    let allocate = |&plane_aspect| {
        let plane = info!(ImagePlaneMemoryRequirementsInfo { plane_aspect });
        let query = info!(ImageMemoryRequirementsInfo2 { p_next: if_disjoint(next(&plane)), image });
        let mut needs = vk::MemoryRequirements2::default();
        unsafe { gpu.get_image_memory_requirements2(&query, &mut needs) };
        let needs = needs.memory_requirements;
        assert!(!is_disjoint || needs.size.is_multiple_of(needs.alignment));
        gpu.allocate(needs)
    };
    let memories: Vec<_> = aspects.iter().map(allocate).collect();
    let planes: Vec<_> =
        aspects.iter().map(|&plane_aspect| info!(BindImagePlaneMemoryInfo { plane_aspect })).collect();
    let bind = |(plane, memory): (_, &Memory)| {
        info!(BindImageMemoryInfo { p_next: if_disjoint(next(plane)), image, memory: memory.handle })
    };
    unsafe { gpu.bind_image_memory2(&Vec::from_iter(planes.iter().zip(&memories).map(bind))) }.unwrap();
    let image = Image { handle: image, view: vk::ImageView::null(), info };
    gpu.run(|cmd| gpu.transition(cmd, &image, ImageLayout::UNDEFINED, ImageLayout::GENERAL));
    (image, memories)
}

/// Replaces 64 points, in texels, with their samples.
pub const SAMPLE: &str = "
    layout(local_size_x = 64) in;
    layout(binding = 0) uniform sampler2D image;
    layout(binding = 1) buffer Points { vec4 points[]; };
    void main() {
        uint i = gl_GlobalInvocationID.x;
        points[i] = textureLod(image, points[i].xy / textureSize(image, 0), 0);
    }";

fn random_conversion(
    random: &mut fastrand::Rng,
    format: Format,
) -> vk::SamplerYcbcrConversionCreateInfo<'static> {
    use vk::ComponentSwizzle as Swizzle;
    let swapped = info!(ComponentMapping { r: Swizzle::B, b: Swizzle::R, a: Swizzle::ZERO });
    info!(SamplerYcbcrConversionCreateInfo {
        format,
        ycbcr_model: ColorModel::from_raw(random.i32(0..5)),
        ycbcr_range: Range::from_raw(random.i32(0..2)),
        components: if random.bool() { swapped } else { Default::default() },
        x_chroma_offset: Location::from_raw(random.i32(0..2)),
        y_chroma_offset: Location::from_raw(random.i32(0..2)),
        chroma_filter: Filter::from_raw(random.i32(0..2)),
    })
}

#[test]
fn samples_are_reconstructed_and_converted() {
    let gpu = Gpu::with(Config { with: &["VK_EXT_ycbcr_image_arrays"], ..Config::default() });
    let shader = glsl(SAMPLE);
    let mut random = fastrand::Rng::with_seed(601);
    for (kind, round) in KINDS.into_iter().flat_map(|kind| (0..8).map(move |round| (kind, round))) {
        let picture = Picture::new(kind);
        let is_disjoint = kind.planes.len() > 1 && round % 2 == 1;
        let flags = if is_disjoint { Flags::DISJOINT } else { Flags::empty() };
        let image = picture.upload(&gpu, flags, 1 + round as u32 % 3);
        let info = random_conversion(&mut random, kind.format);
        let filter = Filter::from_raw(random.i32(0..2));
        // Odd sixteenths lie on no texel's edge, and some lie outside the image.
        let mut coordinate = |side: usize| (2 * random.i32(-8..8 * side as i32 + 8) + 1) as f32 / 16.0;
        let points = [(); 64].map(|()| [coordinate(WIDTH), coordinate(HEIGHT), 0.0, 0.0]);
        let buffer = gpu.buffer_from(&points);
        let model = [Model::Set, Model::DescriptorBuffer][round / 4];
        let kernel = gpu.kernel(&shader, model, bindings![converted(&gpu, &image, filter, &info), &buffer]);
        gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));

        for (point, got) in points.iter().zip(buffer.read::<[f32; 4]>()) {
            let point = [point[0].into(), point[1].into()];
            let expected = picture.color(point, filter, &info);
            let is_close = (0..3).all(|index| (f64::from(got[index]) - expected[index]).abs() < 1e-5);
            assert!(is_close, "{got:?} for {expected:?} at {point:?}: {filter:?}, {info:?}");
            let alpha = match info.components.a {
                vk::ComponentSwizzle::ZERO => 0.0,
                _ if !kind.planes[0].contains('A') => 1.0,
                _ => picture.filtered('A', point, filter, [Location::MIDPOINT; 2]) / 4095.0,
            };
            assert!((f64::from(got[3]) - alpha).abs() < 1e-5, "{got:?} for an alpha of {alpha}");
        }
    }
}

#[test]
fn planes_are_copied_between_images() {
    let gpu = Gpu::open();
    let general = ImageLayout::GENERAL;
    for kind in KINDS {
        let picture = Picture::new(kind);
        let source = picture.upload(&gpu, Flags::empty(), 1);
        let target =
            bound_image(&gpu, kind, if kind.planes.len() > 1 { Flags::DISJOINT } else { Flags::empty() }).0;
        for (bytes, whole) in picture.planes.iter().zip(kind.regions()) {
            let layers = whole.image_subresource;
            let copy = info!(ImageCopy {
                src_subresource: layers,
                dst_subresource: layers,
                extent: whole.image_extent
            });
            // All but the first row and the first two columns.
            let vk::Extent3D { width, height, depth } = whole.image_extent;
            let part = whole.image_offset(vk::Offset3D { x: 2, y: 1, z: 0 }).image_extent(vk::Extent3D {
                width: width - 2,
                height: height - 1,
                depth,
            });
            let row_bytes = bytes.len() / height as usize;
            let rows = bytes.chunks(row_bytes).skip(1);
            let expected: Vec<u8> =
                rows.flat_map(|row| &row[2 * row_bytes / width as usize..]).copied().collect();
            let result = gpu.buffer(expected.len() as u64);
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_image(cmd, source.handle, general, target.handle, general, &[copy]);
                gpu.barrier(cmd);
                gpu.cmd_copy_image_to_buffer(cmd, target.handle, general, result.handle, &[part]);
            });
            assert_eq!(result.read::<u8>(), expected, "{kind:?}");
        }
    }
}

#[test]
fn a_plane_is_viewed_in_a_format_of_its_own() {
    let gpu = Gpu::open();
    let shader = glsl(SAMPLE);
    for (kind, format) in [(NV12, Format::R8G8_UNORM), (KINDS[4], Format::R10X6G10X6_UNORM_2PACK16)] {
        let picture = Picture::new(kind);
        let image = picture.upload(&gpu, Flags::MUTABLE_FORMAT | Flags::DISJOINT, 1);
        let chroma = try_view(&gpu, &image, format, Aspect::PLANE_1, std::ptr::null()).unwrap();
        let centre = |index: u32| [(index % 5) as f32 + 0.5, (index / 5) as f32 + 0.5, 0.0, 0.0];
        let buffer = gpu.buffer_from(&Vec::from_iter(iota(64).into_iter().map(centre)));
        let sampler = gpu.sampler(Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
        gpu.compute(&shader, bindings![Binding::sampled(&chroma, sampler), &buffer], [1; 3]);
        let largest = f64::from((1 << kind.bits) - 1);
        let texel = |(cb, cr): (f64, f64)| [(cb / largest) as f32, (cr / largest) as f32, 0.0, 1.0];
        let expected: Vec<_> = picture.codes('B').into_iter().zip(picture.codes('R')).map(texel).collect();
        assert_eq!(buffer.read::<[f32; 4]>()[..15], expected);
    }
}
