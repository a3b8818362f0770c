//! Each feature bit of each uncompressed format. A row of four texels has a one in each component in turn, which
//! shows the place and the width of every component.

use registry::Numeric;
use softtensor_conformance::*;
use vk::{DescriptorType as Type, FormatFeatureFlags2 as Feature, ImageUsageFlags as Usage};

use super::*;
use crate::drawing::{FULL_SCREEN, fill};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
/// For the float, unsigned and signed formats: GLSL's prefix, and the format of four words.
const CLASSES: [(&str, Format); 3] =
    [("", Format::R32G32B32A32_SFLOAT), ("u", Format::R32G32B32A32_UINT), ("i", Format::R32G32B32A32_SINT)];

type Colors = [[f32; 4]; 4];

/// A format in one tiling.
struct Subject {
    row: &'static registry::Format,
    format: Format,
    tiling: vk::ImageTiling,
    features: Feature,
    buffer_features: Feature,
}

impl Subject {
    fn all(gpu: &Gpu) -> Vec<Self> {
        let subjects = |row: &'static registry::Format| {
            let format = Format::from_raw(row.value);
            let mut bits = vk::FormatProperties3::default();
            let mut properties = vk::FormatProperties2::default().push_next(&mut bits);
            let instance = &gpu.instance;
            unsafe {
                instance.get_physical_device_format_properties2(instance.physical, format, &mut properties)
            };
            let subject =
                |tiling, features, buffer_features| Self { row, format, tiling, features, buffer_features };
            [
                subject(vk::ImageTiling::OPTIMAL, bits.optimal_tiling_features, bits.buffer_features),
                subject(vk::ImageTiling::LINEAR, bits.linear_tiling_features, Feature::empty()),
            ]
        };
        // Those with an X are the planes of Y'CbCr images, and those of Arm are for tensors and optical flow.
        let is_plain = |row: &&registry::Format| {
            let is_padded = ["X6", "X4"].iter().any(|padding| row.name.contains(padding));
            row.subsampling.is_none() && row.components[0].1 > 0 && !is_padded && !row.name.ends_with("_ARM")
        };
        registry::FORMATS.iter().filter(is_plain).flat_map(subjects).collect()
    }

    fn has(&self, letter: u8) -> bool {
        self.row.components.iter().any(|component| component.0 == letter)
    }

    fn class(&self) -> usize {
        match self.row.numeric {
            Numeric::Uint => 1,
            Numeric::Sint => 2,
            _ => 0,
        }
    }

    /// The bits of a one in a component of this width.
    fn one(&self, bits: u8) -> u128 {
        match (self.row.numeric, bits) {
            (Numeric::Uint | Numeric::Sint, _) => 1,
            (Numeric::Snorm, _) => (1 << (bits - 1)) - 1,
            (Numeric::Sfloat, 32) => 1f32.to_bits().into(),
            (Numeric::Sfloat, _) => 15 << 10,
            (Numeric::Ufloat, 9) => 256,
            (Numeric::Ufloat, _) => 15 << (bits - 5),
            _ => (1 << bits) - 1,
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let total: u8 = self.row.components.iter().map(|component| component.1).sum();
        let texel = |&wanted: &u8| {
            let mut before = 0;
            let mut texel = 0;
            for &(letter, bits) in self.row.components {
                if letter == wanted {
                    texel = self.one(bits) << if self.row.packed { total - before - bits } else { before };
                }
                before += bits;
            }
            if self.format == Format::E5B9G9R9_UFLOAT_PACK32 && texel != 0 {
                texel |= 16 << 27;
            }
            texel.to_le_bytes().into_iter().take(self.row.size)
        };
        b"RGBA".iter().flat_map(texel).collect()
    }

    fn colors(&self) -> Colors {
        let component = |texel, index: usize| match self.has(b"RGBA"[index]) {
            true => f32::from(texel == index),
            false => f32::from(index == 3),
        };
        std::array::from_fn(|texel| std::array::from_fn(|index| component(texel, index)))
    }

    /// It holds the four texels if it `is_filled`, and otherwise other bytes.
    fn image(&self, gpu: &Gpu, usage: Usage, is_filled: bool) -> Image {
        let usage = usage | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let image = gpu.image(image_2d(self.format, 4, 1).tiling(self.tiling).usage(usage));
        gpu.write_image(&image, 0, &if is_filled { self.bytes() } else { vec![0x11; 4 * self.row.size] });
        image
    }

    #[track_caller]
    fn assert_holds_the_texels(&self, gpu: &Gpu, image: &Image) {
        assert_eq!(gpu.read_image::<u8>(image, 0), self.bytes(), "{} in {:?}", self.row.name, self.tiling);
    }
}

/// Checks each colour format that has the features, with what `prepare` made for its class.
fn each_with<T>(
    features: impl Fn(&Subject) -> bool,
    prepare: impl Fn(&str) -> T,
    check: impl Fn(&Gpu, &Subject, &T),
) {
    let gpu = with_extensions(&["VK_EXT_4444_formats"]);
    let prepared = CLASSES.map(|(prefix, _)| prepare(prefix));
    let mut subjects = Subject::all(&gpu);
    subjects.retain(|subject| !subject.has(b'D') && !subject.has(b'S') && features(subject));
    assert!(subjects.len() > 30);
    subjects.iter().for_each(|subject| check(&gpu, subject, &prepared[subject.class()]));
}

fn image_has(wanted: Feature) -> impl Fn(&Subject) -> bool {
    move |subject| subject.features.contains(wanted)
}

fn buffer_has(wanted: Feature) -> impl Fn(&Subject) -> bool {
    move |subject| subject.buffer_features.contains(wanted)
}

/// A shader of four invocations `i`, whose binding 1 is a `source` of the given kind.
fn reader(kind: &'static str, lookup: &'static str) -> impl Fn(&str) -> Vec<u32> {
    move |prefix| {
        glsl(&format!(
            "{} layout(local_size_x = 4) in;
            layout(binding = 0) buffer Result {{ vec4 result[]; }};
            layout(binding = 1) uniform {prefix}{kind} source;
            void main() {{ int i = int(gl_LocalInvocationID.x); result[i] = vec4({lookup}); }}",
            requiring("EXT_shader_image_load_formatted")
        ))
    }
}

fn writer(kind: &'static str, place: &'static str) -> impl Fn(&str) -> Vec<u32> {
    move |prefix| {
        glsl(&format!(
            "layout(local_size_x = 4) in;
            layout(binding = 0) writeonly uniform {prefix}{kind} target;
            void main() {{
                int i = int(gl_LocalInvocationID.x);
                imageStore(target, {place}, {prefix}vec4(equal(ivec4(0, 1, 2, 3), ivec4(i))));
            }}"
        ))
    }
}

#[track_caller]
fn assert_reads(gpu: &Gpu, subject: &Subject, shader: &[u32], source: Binding) {
    assert_eq!(results::<[f32; 4]>(gpu, shader, vec![source], 4), subject.colors(), "{}", subject.row.name);
}

fn sampled(gpu: &Gpu, image: &Image, filter: vk::Filter) -> Binding {
    Binding::sampled(image, gpu.sampler(filter, vk::SamplerAddressMode::REPEAT))
}

#[test]
fn sampled_images_give_their_texels() {
    let shaders = reader("sampler2D", "textureLod(source, vec2((i + 0.5) / 4, 0.5), 0)");
    each_with(image_has(Feature::SAMPLED_IMAGE), shaders, |gpu, subject, shader| {
        let image = subject.image(gpu, Usage::empty(), true);
        assert_reads(gpu, subject, shader, sampled(gpu, &image, vk::Filter::NEAREST));
        subject.assert_holds_the_texels(gpu, &image);
    });
}

#[test]
fn filters_average_two_texels() {
    let shaders = reader("sampler2D", "textureLod(source, vec2((i + 1.0) / 4, 0.5), 0)");
    each_with(image_has(Feature::SAMPLED_IMAGE_FILTER_LINEAR), shaders, |gpu, subject, shader| {
        let source = sampled(gpu, &subject.image(gpu, Usage::empty(), true), vk::Filter::LINEAR);
        let colors = subject.colors();
        for (index, got) in results::<f32>(gpu, shader, vec![source], 16).into_iter().enumerate() {
            let expected = (colors[index / 4][index % 4] + colors[(index / 4 + 1) % 4][index % 4]) / 2.0;
            assert!((got - expected).abs() < 1e-4, "{}: {got} for {expected}", subject.row.name);
        }
    });
}

#[test]
fn storage_images_are_written_and_read_without_a_format() {
    let formatless = Feature::STORAGE_READ_WITHOUT_FORMAT | Feature::STORAGE_WRITE_WITHOUT_FORMAT;
    let write = writer("image2D", "ivec2(i, 0)");
    let read = reader("image2D", "imageLoad(source, ivec2(i, 0))");
    let shaders = |prefix: &str| [write(prefix), read(prefix)];
    each_with(image_has(Feature::STORAGE_IMAGE), shaders, |gpu, subject, [write, read]| {
        assert!(subject.features.contains(formatless));
        let image = subject.image(gpu, Usage::STORAGE, false);
        gpu.compute(write, bindings![&image], [1; 3]);
        subject.assert_holds_the_texels(gpu, &image);
        assert_reads(gpu, subject, read, Binding::from(&image));
    });
}

#[test]
fn texel_buffers_are_written_and_read() {
    let write = writer("imageBuffer", "i");
    let read = reader("imageBuffer", "imageLoad(source, i)");
    let fetch = reader("samplerBuffer", "texelFetch(source, i)");
    let shaders = |prefix: &str| [write(prefix), read(prefix), fetch(prefix)];
    each_with(buffer_has(Feature::UNIFORM_TEXEL_BUFFER), shaders, |gpu, subject, [write, read, fetch]| {
        let alignments: vk::PhysicalDeviceTexelBufferAlignmentProperties = gpu.instance.properties();
        let offset = alignments.storage_texel_buffer_offset_alignment_bytes;
        let buffer = gpu.buffer(offset + 4 * subject.row.size as u64);
        let view = texel_view(gpu, &buffer, subject.format, offset);
        let storage = Binding::texel_buffer(Type::STORAGE_TEXEL_BUFFER, view);
        gpu.compute(write, vec![storage.clone()], [1; 3]);
        assert_eq!(buffer.read::<u8>()[offset as usize..], subject.bytes(), "{}", subject.row.name);
        assert_reads(gpu, subject, read, storage);
        assert_reads(gpu, subject, fetch, Binding::texel_buffer(Type::UNIFORM_TEXEL_BUFFER, view));
    });
}

#[test]
fn vertex_buffers_give_their_attributes() {
    let shaders = |prefix: &str| {
        let source = format!(
            "layout(location = 0) in {prefix}vec4 given;
            layout(binding = 0) buffer Result {{ vec4 result[]; }};
            void main() {{ result[gl_VertexIndex] = vec4(given); gl_Position = vec4(0, 0, 2, 1); gl_PointSize = 1; }}"
        );
        glsl_stages([&source, "void main() {}"])
    };
    each_with(buffer_has(Feature::VERTEX_BUFFER), shaders, |gpu, subject, [vertex, fragment]| {
        let targets = Targets::color(gpu.image(attachment_2d(Format::R8_UNORM, [1, 1], 1)));
        let [vertices, result] = [gpu.buffer_from(&subject.bytes()), gpu.buffer(64)];
        let options = DrawOptions {
            topology: vk::PrimitiveTopology::POINT_LIST,
            vertex_bindings: &[info!(VertexInputBindingDescription { stride: subject.row.size as u32 })],
            attributes: &[info!(VertexInputAttributeDescription { format: subject.format })],
            ..Default::default()
        };
        let bound = gpu.bound_at(vk::PipelineBindPoint::GRAPHICS, Model::Set, bindings![&result]);
        let pipeline = gpu.try_graphics_pipeline([vertex, fragment], &bound, &targets, options).unwrap();
        gpu.run(|cmd| {
            targets.render(gpu, cmd, || unsafe {
                Kernel { pipeline, bound }.bind(gpu, cmd);
                gpu.cmd_bind_vertex_buffers(cmd, 0, &[vertices.handle], &[0]);
                gpu.cmd_draw(cmd, 4, 1, 0, 0);
            })
        });
        assert_eq!(result.read::<[f32; 4]>(), subject.colors(), "{}", subject.row.name);
    });
}

/// Draws over an image with a fragment shader whose result is `color`.
fn painter(color: &'static str) -> impl Fn(&str) -> [Vec<u32>; 2] {
    move |prefix| {
        let output = format!("layout(location = 0) out {prefix}vec4 result;");
        glsl_stages([FULL_SCREEN, &format!("{output} void main() {{ result = {prefix}vec4({color}); }}")])
    }
}

fn paint(gpu: &Gpu, targets: &Targets, [vertex, fragment]: &[Vec<u32>; 2], options: DrawOptions, depth: f32) {
    let bound = gpu.bound_at(vk::PipelineBindPoint::GRAPHICS, Model::Push, bindings![&gpu.buffer(4)]);
    let pipeline = gpu.try_graphics_pipeline([vertex, fragment], &bound, targets, options).unwrap();
    gpu.run(|cmd| {
        gpu.pass(cmd, targets, Start::Kept, || fill(gpu, cmd, &Kernel { pipeline, bound }, 0.0, depth))
    });
}

#[test]
fn color_attachments_are_drawn_to() {
    let shaders = painter("equal(ivec4(0, 1, 2, 3), ivec4(gl_FragCoord.x))");
    each_with(image_has(Feature::COLOR_ATTACHMENT), shaders, |gpu, subject, shaders| {
        let image = subject.image(gpu, Usage::COLOR_ATTACHMENT, false);
        paint(gpu, &Targets::color(image), shaders, Default::default(), 0.0);
        subject.assert_holds_the_texels(gpu, &image);
    });
}

#[test]
fn white_that_is_blended_by_the_destination_leaves_it() {
    each_with(image_has(Feature::COLOR_ATTACHMENT_BLEND), painter("1"), |gpu, subject, shaders| {
        let image = subject.image(gpu, Usage::COLOR_ATTACHMENT, true);
        let factor = vk::BlendFactor::DST_COLOR;
        let blend = OPAQUE.blend_enable(true).src_color_blend_factor(factor).src_alpha_blend_factor(factor);
        paint(gpu, &Targets::color(image), shaders, DrawOptions { blend, ..Default::default() }, 0.0);
        subject.assert_holds_the_texels(gpu, &image);
    });
}

#[test]
fn blits_go_to_and_from_four_words() {
    each_with(
        image_has(Feature::BLIT_SRC),
        |_| (),
        |gpu, subject, ()| {
            let wide = gpu.image(image_2d(CLASSES[subject.class()].1, 4, 1));
            let blit = |source: &Image, target: &Image| {
                let layers = source.level(0).image_subresource;
                let corners = [vk::Offset3D::default(), vk::Offset3D { x: 4, y: 1, z: 1 }];
                let regions = [vk::ImageBlit2::default()
                    .src_subresource(layers)
                    .src_offsets(corners)
                    .dst_subresource(layers)
                    .dst_offsets(corners)];
                let info = info!(BlitImageInfo2 { src_image: source.handle, dst_image: target.handle });
                let info = info.src_image_layout(GENERAL).dst_image_layout(GENERAL).regions(&regions);
                gpu.run(|cmd| unsafe { gpu.cmd_blit_image2(cmd, &info) });
            };
            blit(&subject.image(gpu, Usage::empty(), true), &wide);
            let word = |value: f32| if subject.class() == 0 { value.to_bits() } else { value as u32 };
            let expected = subject.colors().map(|color| color.map(word));
            assert_eq!(gpu.read_image::<[u32; 4]>(&wide, 0), expected, "{}", subject.row.name);
            if subject.features.contains(Feature::BLIT_DST) {
                let target = subject.image(gpu, Usage::empty(), false);
                blit(&wide, &target);
                subject.assert_holds_the_texels(gpu, &target);
            }
        },
    );
}

#[test]
fn the_host_uploads_texels() {
    each_with(
        image_has(Feature::HOST_IMAGE_TRANSFER_EXT),
        |_| (),
        |gpu, subject, ()| {
            let image = subject.image(gpu, Usage::HOST_TRANSFER_EXT, false);
            let bytes = subject.bytes();
            let vk::BufferImageCopy { image_subresource, image_extent, .. } = image.level(0);
            let regions = [info!(MemoryToImageCopyEXT {
                p_host_pointer: next(&bytes[0]),
                image_subresource,
                image_extent
            })];
            let info = info!(CopyMemoryToImageInfoEXT { dst_image: image.handle, dst_image_layout: GENERAL });
            let host = ash::ext::host_image_copy::Device::new(&gpu.instance, gpu);
            unsafe { host.copy_memory_to_image(&info.regions(&regions)) }.unwrap();
            subject.assert_holds_the_texels(gpu, &image);
        },
    );
}

#[test]
fn depth_and_stencil_are_drawn_sampled_and_compared() {
    use vk::ImageAspectFlags as Aspect;
    let gpu = Gpu::open();
    let shaders = glsl_stages([FULL_SCREEN, "void main() {}"]);
    let lookup = "textureLod(source, vec2(0.3), 0)";
    let [depths, stencils] = ["", "u"].map(reader("sampler2D", lookup));
    let comparisons = reader("sampler2DShadow", "textureLod(source, vec3(0.3, 0.3, i / 3.0), 0)")("");
    let mut subjects = Subject::all(&gpu);
    subjects.retain(image_has(Feature::DEPTH_STENCIL_ATTACHMENT));
    assert!(subjects.len() >= 7);
    for subject in subjects {
        let usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED;
        let image = gpu.image(image_2d(subject.format, 4, 1).tiling(subject.tiling).usage(usage));
        let targets = Targets { depth_stencil: Some(image), ..Default::default() };
        let face = info!(StencilOpState { pass_op: vk::StencilOp::REPLACE, write_mask: 0xff, reference: 77 });
        let face = face.compare_op(vk::CompareOp::ALWAYS);
        let depth_stencil = info!(PipelineDepthStencilStateCreateInfo { front: face, back: face });
        let options =
            DrawOptions { depth_stencil: depth_stencil.stencil_test_enable(true), ..Default::default() };
        gpu.run(|cmd| targets.render(&gpu, cmd, || ()));
        paint(&gpu, &targets, &shaders, options.with_depth(vk::CompareOp::LESS), 0.4);

        let firsts = |shader, aspect, sampler: vk::SamplerCreateInfo| {
            let info = info!(ImageViewCreateInfo { image: image.handle, format: subject.format });
            let info =
                info.view_type(vk::ImageViewType::TYPE_2D).subresource_range(Image::ALL.aspect_mask(aspect));
            let sampler = gpu.own(unsafe { gpu.create_sampler(&sampler, None) }.unwrap());
            let source = Binding::sampled(&Image { view: image_view(&gpu, info), ..image }, sampler);
            Vec::from_iter(results::<[f32; 4]>(&gpu, shader, vec![source], 4).iter().map(|color| color[0]))
        };
        let name = subject.row.name;
        if subject.has(b'D') {
            let linear = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR);
            assert!((firsts(&depths, Aspect::DEPTH, linear)[0] - 0.4).abs() < 1e-4, "{name}");
            let compares = linear.compare_enable(true).compare_op(vk::CompareOp::LESS);
            assert_eq!(firsts(&comparisons, Aspect::DEPTH, compares), [1.0, 1.0, 0.0, 0.0], "{name}");
        }
        if subject.has(b'S') {
            assert_eq!(firsts(&stencils, Aspect::STENCIL, Default::default()), [77.0; 4], "{name}");
        }
    }
}

#[test]
fn images_and_texel_buffers_of_words_take_atomics() {
    let gpu = with_extensions(&["VK_EXT_shader_atomic_float"]);
    let mut subjects = Subject::all(&gpu);
    subjects.retain(buffer_has(Feature::STORAGE_TEXEL_BUFFER_ATOMIC));
    assert_eq!(subjects.len(), 3);
    for subject in subjects {
        assert!(subject.features.contains(Feature::STORAGE_IMAGE_ATOMIC));
        let prefix = CLASSES[subject.class()].0;
        let layout = ["r32f", "r32ui", "r32i"][subject.class()];
        let shader = glsl(&format!(
            "#extension GL_EXT_shader_atomic_float : require
            layout(binding = 0, {layout}) uniform {prefix}image2D image;
            layout(binding = 1, {layout}) uniform {prefix}imageBuffer texels;
            void main() {{ imageAtomicAdd(texels, 0, imageAtomicExchange(image, ivec2(0), {prefix}vec2(0).x)); }}"
        ));
        let (image, buffer) = (subject.image(&gpu, Usage::STORAGE, true), gpu.buffer(16));
        let texels =
            Binding::texel_buffer(Type::STORAGE_TEXEL_BUFFER, texel_view(&gpu, &buffer, subject.format, 0));
        gpu.compute(&shader, bindings![&image, texels], [1; 3]);
        assert_eq!([buffer.read(), gpu.read_image::<u8>(&image, 0)], [subject.bytes(), vec![0; 16]]);
    }
}
