//! Optional ways to sample and to fetch.

use softtensor_conformance::*;
use vk::{Filter, SamplerAddressMode as Address};

use super::*;
use crate::drawing::{FULL_SCREEN, PIXELS, fill, float_target, floats};

/// What a `lookup` gives in an `image` of the given kind.
#[track_caller]
pub fn look_up(gpu: &Gpu, kind: &str, source: Binding, lookup: &str) -> [f32; 4] {
    let shader = glsl(&format!(
        "layout(binding = 0) buffer Result {{ vec4 result; }};
        layout(binding = 1) uniform {kind} image;
        void main() {{ result = vec4({lookup}); }}"
    ));
    results(gpu, &shader, vec![source], 1)[0]
}

/// Each texel holds its index, plus 100 for each level.
pub fn numbered(gpu: &Gpu, info: vk::ImageCreateInfo<'static>) -> Image {
    let image = gpu.image(info);
    for level in 0..info.mip_levels {
        let texels = (0..image.bytes(level) / 4).map(|index| (index + 100 * u64::from(level)) as f32);
        gpu.write_image(&image, level, &Vec::from_iter(texels));
    }
    image
}

fn square(side: u32) -> vk::ImageCreateInfo<'static> {
    image_2d(Format::R32_SFLOAT, side, side)
}

pub fn nearest(gpu: &Gpu, image: &Image) -> Binding {
    Binding::sampled(image, gpu.sampler(Filter::NEAREST, Address::REPEAT))
}

#[test]
fn a_border_has_any_color_with_or_without_its_format() {
    let gpu = with_extensions(&["VK_EXT_custom_border_color"]);
    let image = gpu.image(image_2d(Format::R32G32B32A32_SFLOAT, 1, 1));
    let float32 = [0.25, -3.0, 7.0, 0.5];
    for format in [image.info.format, Format::UNDEFINED] {
        let custom_border_color = vk::ClearColorValue { float32 };
        let border = info!(SamplerCustomBorderColorCreateInfoEXT { custom_border_color, format });
        let info = info!(SamplerCreateInfo {
            p_next: next(&border),
            address_mode_u: Address::CLAMP_TO_BORDER,
            border_color: vk::BorderColor::FLOAT_CUSTOM_EXT
        });
        let source = Binding::sampled(&image, gpu.own(unsafe { gpu.create_sampler(&info, None) }.unwrap()));
        assert_eq!(look_up(&gpu, "sampler2D", source, "textureLod(image, vec2(2, 0.5), 0)"), float32);
    }
}

#[test]
fn an_array_of_cubes_has_six_layers_for_each() {
    let gpu = Gpu::open();
    let image = numbered(&gpu, square(1).array_layers(12).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    let lookup = "textureLod(image, vec4(0, -1, 0, 1), 0).r, textureSize(image, 0)";
    assert_eq!(look_up(&gpu, "samplerCubeArray", nearest(&gpu, &image), lookup), [9.0, 1.0, 1.0, 2.0]);
}

#[test]
fn anisotropy_takes_its_level_from_the_shorter_gradient() {
    let gpu = Gpu::open();
    let image = gpu.image(square(32).mip_levels(6));
    (0..6).for_each(|level| gpu.write_image(&image, level, &vec![level as f32; 1024 >> (2 * level)]));
    let most = gpu.instance.limits().max_sampler_anisotropy;
    for (max_anisotropy, level) in [(1.0, 4.0), (4.0, 2.0), (most, 0.0)] {
        let info = info!(SamplerCreateInfo { max_anisotropy, max_lod: vk::LOD_CLAMP_NONE });
        let sampler = gpu.own(unsafe { gpu.create_sampler(&info.anisotropy_enable(true), None) }.unwrap());
        let lookup = "textureGrad(image, vec2(0.5), vec2(16.0 / 32, 0), vec2(0, 1.0 / 32))";
        assert_eq!(look_up(&gpu, "sampler2D", Binding::sampled(&image, sampler), lookup)[0], level);
    }
}

#[test]
fn a_gather_takes_a_computed_offset_or_one_for_each_texel() {
    let gpu = Gpu::open();
    let source = nearest(&gpu, &numbered(&gpu, square(8)));
    let computed = "textureGatherOffset(image, vec2(1.0 / 8), ivec2(gl_NumWorkGroups.xy) * ivec2(2, 3))";
    assert_eq!(look_up(&gpu, "sampler2D", source.clone(), computed), [34.0, 35.0, 27.0, 26.0]);
    let four =
        "textureGatherOffsets(image, vec2(1.0 / 8), ivec2[](ivec2(0), ivec2(5, 0), ivec2(0, 2), ivec2(-1)))";
    assert_eq!(look_up(&gpu, "sampler2D", source, four), [0.0, 5.0, 16.0, 63.0]);
}

#[test]
fn a_shader_sets_the_least_level() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let fragment = requiring("ARB_sparse_texture_clamp")
        + "layout(binding = 0) uniform sampler2D image;
        layout(location = 0) out vec4 result;
        void main() { result = textureClampARB(image, vec2(0.1), 2); }";
    let source = nearest(&gpu, &numbered(&gpu, square(8).mip_levels(4)));
    let pipeline =
        gpu.graphics([FULL_SCREEN, &fragment], Model::Set, vec![source], &targets, Default::default());
    gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 0.0, 0.0)));
    assert_eq!(floats(&gpu, &targets.colors[0]), [200.0; PIXELS]);
}

#[test]
fn a_robust_pipeline_reads_zero_outside_an_image() {
    let gpu = with_extensions(&["VK_EXT_pipeline_robustness"]);
    let robust = Gpu::with(Config { robust: true, ..Config::default() });
    let shader = glsl(
        "layout(binding = 0) buffer Result { vec4 result[2]; };
        layout(binding = 1) uniform sampler2D image;
        void main() { result = vec4[](texelFetch(image, ivec2(2, 1), 0), texelFetch(image, ivec2(1, 1), 1)); }",
    );
    let asked = info!(PipelineRobustnessCreateInfoEXT {
        images: vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2
    });
    for (gpu, p_next) in [(&gpu, next(&asked)), (&robust, std::ptr::null())] {
        let result = gpu.buffer(32);
        let bound = gpu.bound(Model::Set, bindings![&result, nearest(gpu, &numbered(gpu, square(2)))]);
        let pipeline =
            gpu.try_pipeline(&shader, &bound, ShaderOptions { p_next, ..Default::default() }).unwrap();
        gpu.run(|cmd| Kernel { pipeline, bound }.dispatch(gpu, cmd, [1; 3]));
        assert_eq!(result.read::<[f32; 4]>(), [[0.0, 0.0, 0.0, 1.0]; 2]);
    }
}

#[test]
fn a_view_has_one_of_the_listed_formats_and_fewer_uses() {
    let gpu = Gpu::open();
    static FORMATS: [Format; 2] = [Format::R32_UINT, Format::R8G8B8A8_SRGB];
    let list = vk::ImageFormatListCreateInfo::default().view_formats(&FORMATS);
    let info = image_2d(FORMATS[0], 1, 1).flags(vk::ImageCreateFlags::MUTABLE_FORMAT);
    let image = gpu.image(vk::ImageCreateInfo { p_next: next(&list), ..info });
    gpu.write_image(&image, 0, &[0xff00_ff00u32]);
    let usage = info!(ImageViewUsageCreateInfo { usage: vk::ImageUsageFlags::SAMPLED });
    let info = info!(ImageViewCreateInfo { p_next: next(&usage), image: image.handle, format: FORMATS[1] });
    let view = image_view(&gpu, info.view_type(vk::ImageViewType::TYPE_2D).subresource_range(Image::ALL));
    let source = nearest(&gpu, &Image { view, ..image });
    assert_eq!(look_up(&gpu, "sampler2D", source, "texelFetch(image, ivec2(0), 0)"), [0.0, 1.0, 0.0, 1.0]);
}
