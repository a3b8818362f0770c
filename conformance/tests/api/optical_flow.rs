//! Optical flow, on pictures whose motion is known. The validation layer predates the extension.

use half::f16;
use softtensor_conformance::*;
use vk::{
    DataGraphOpticalFlowExecuteFlagsARM as Flags, DataGraphOpticalFlowImageUsageFlagsARM as Usage,
    DataGraphOpticalFlowPerformanceLevelARM as Level, FormatFeatureFlags2 as Feature,
};

use crate::common::*;

type Point = [f32; 2];

const SIZE: [u32; 2] = [157, 131];
const PICTURE_FORMATS: [Format; 6] = [
    Format::B8G8R8A8_UNORM,
    Format::R8G8B8A8_UNORM,
    Format::R8G8B8_UNORM,
    Format::B8G8R8_UNORM,
    Format::R8_UNORM,
    Format::B10G11R11_UFLOAT_PACK32,
];

/// An endless picture from 0 to 1: smooth noise at several scales.
fn texture([x, y]: Point) -> f32 {
    let octave = |side: f32| {
        let [x, y] = [x / side, y / side];
        let corner = |dx: f32, dy: f32| {
            let place = [(x.floor() + dx).to_bits(), (y.floor() + dy).to_bits(), side.to_bits()];
            let hash = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&place));
            let weight = |t: f32| t * t * (3.0 - 2.0 * t);
            let near = |t: f32, d: f32| weight(1.0 - (t - t.floor() - d).abs());
            (hash % 1000) as f32 / 1000.0 * near(x, dx) * near(y, dy)
        };
        corner(0.0, 0.0) + corner(1.0, 0.0) + corner(0.0, 1.0) + corner(1.0, 1.0)
    };
    (octave(3.7) + octave(9.1) + octave(23.0)) / 3.0
}

/// The centres of an image's texels, in pixels.
fn centres(image: &Image, grid: u32) -> impl Iterator<Item = Point> + use<> {
    let vk::Extent3D { width, height, .. } = image.info.extent;
    (0..width * height)
        .map(move |index| [index % width, index / width].map(|at| (at as f32 + 0.5) * grid as f32))
}

fn paint(gpu: &Gpu, image: &Image, brightness: impl Fn(Point) -> f32) {
    let texel = |point| {
        let byte = (brightness(point) * 255.0).round() as u8;
        let float = u32::from(f16::from_f32(brightness(point)).to_bits() >> 4);
        match image.info.format {
            Format::R8_UNORM => vec![byte],
            Format::R8G8B8_UNORM | Format::B8G8R8_UNORM => vec![byte; 3],
            Format::B10G11R11_UFLOAT_PACK32 => (float | float << 11 | float >> 1 << 22).to_le_bytes().into(),
            // Alpha plays no part.
            _ => vec![byte, byte, byte, (point[0] * point[1]) as u32 as u8],
        }
    };
    gpu.write_image(image, 0, &Vec::from_iter(centres(image, 1).flat_map(texel)));
}

fn moved(motion: impl Fn(Point) -> Point) -> impl Fn(Point) -> f32 {
    move |point| texture([0, 1].map(|axis| point[axis] + motion(point)[axis]))
}

struct Case<'g> {
    gpu: &'g Gpu,
    grid: u32,
    images: [Image; 5],
    session: Session,
}

impl<'g> Case<'g> {
    fn new(gpu: &'g Gpu, node: &FlowNode, model: Model, motion: impl Fn(Point) -> Point) -> Self {
        let images = gpu.flow_images(node);
        paint(gpu, &images[0], moved(motion));
        paint(gpu, &images[1], texture);
        Self {
            gpu,
            grid: node.info.output_grid_size.as_raw(),
            images,
            session: gpu.flow(node, model, &images),
        }
    }

    fn run(&self, flags: Flags) -> Vec<[f16; 2]> {
        self.session.try_run_flow(self.gpu, flags, 0).unwrap();
        self.vectors()
    }

    fn vectors(&self) -> Vec<[f16; 2]> {
        self.gpu.read_image(&self.images[2], 0)
    }

    /// The mean end-point error of the last run, over the cells that have a true vector and stay in the picture.
    fn error(&self, truth: impl Fn(Point) -> Option<Point>) -> f32 {
        let vk::Extent3D { width, height, .. } = self.images[0].info.extent;
        let error = |([x, y], found): (Point, [f16; 2])| {
            let [dx, dy] = truth([x, y])?;
            let stays = (0.0..width as f32).contains(&(x + dx)) && (0.0..height as f32).contains(&(y + dy));
            stays.then(|| (found[0].to_f32() - dx).hypot(found[1].to_f32() - dy))
        };
        let errors: Vec<_> =
            centres(&self.images[2], self.grid).zip(self.vectors()).filter_map(error).collect();
        errors.iter().sum::<f32>() / errors.len() as f32
    }
}

/// A shift, a turn and a zoom.
fn affine([x, y]: Point) -> Point {
    [7.3 + 0.02 * x - 0.03 * y, -9.6 + 0.03 * x + 0.02 * y]
}

#[test]
fn every_grid_and_level_finds_the_motion_with_the_same_bits_everywhere() {
    let environments =
        [("SOFTTENSOR_THREADS", "1"), ("SOFTTENSOR_THREADS", "3"), ("SOFTTENSOR_ISA", "portable")];
    let runs = isolated(&environments.each_ref().map(std::slice::from_ref), || {
        let gpu = Gpu::with_optical_flow();
        let mut bytes = Vec::new();
        for level in [Level::SLOW, Level::MEDIUM, Level::FAST] {
            for grid in [1, 2, 4, 8] {
                let mut node = FlowNode::new(Format::R8_UNORM, SIZE, grid);
                node.info.performance_level = level;
                let case = Case::new(&gpu, &node, Model::Set, affine);
                bytes.extend(bytemuck::cast_slice(&case.run(Flags::empty())));
                bytes.extend(gpu.read_image::<u8>(&case.images[4], 0));
                let error = case.error(|point| Some(affine(point)));
                assert!(error < 0.25, "level {}, grid {grid}: {error}", level.as_raw());
            }
        }
        bytes
    });
    assert!(runs.iter().all(|run| run.result == runs[0].result));
}

#[test]
fn every_format_gives_the_same_bits_on_each_instruction_set() {
    each_isa(|| {
        let gpu = Gpu::with_optical_flow();
        let mut bytes = Vec::new();
        for format in PICTURE_FORMATS {
            // Large enough to be shrunk by four.
            let mut node = FlowNode::new(format, [261, 258], 8);
            node.info.performance_level = Level::FAST;
            let case = Case::new(&gpu, &node, Model::Set, |_| [-12.5, 6.25]);
            bytes.extend(bytemuck::cast_slice(&case.run(Flags::empty())));
            let error = case.error(|_| Some([-12.5, 6.25]));
            assert!(error < 0.25, "{format:?}: {error}");
        }
        bytes
    });
}

#[test]
fn the_smallest_picture_needs_no_hints_costs_cache_or_options() {
    let gpu = Gpu::with_optical_flow();
    let mut node = FlowNode::new(Format::R8_UNORM, [16, 16], 4);
    node.connections.truncate(3);
    node.info.flags = Default::default();
    node.info.hint_grid_size = Default::default();
    for model in [Model::Set, Model::Push, Model::DescriptorBuffer] {
        let mut case = Case::new(&gpu, &node, model, |_| [1.5, -1.0]);
        case.session = gpu.session(case.session.pipeline, case.session.bound);
        assert_eq!(gpu.session_needs(case.session.handle).len(), 1);
        gpu.run(|cmd| case.session.dispatch(&gpu, cmd));
        assert!(case.error(|_| Some([1.5, -1.0])) < 0.25);
    }
}

/// A small square that has moved far too far to be found unaided.
fn leap([x, y]: Point) -> Option<Point> {
    ((16.0..40.0).contains(&x) && (16.0..40.0).contains(&y)).then_some([100.0, 80.0])
}

#[test]
fn hints_and_the_last_dispatch_lead_to_what_the_search_misses() {
    let gpu = Gpu::with_optical_flow();
    let node = FlowNode::new(Format::R8_UNORM, SIZE, 4);
    let case = Case::new(&gpu, &node, Model::Set, |point| leap(point).unwrap_or_default());
    let hint = |vector: [f32; 2]| {
        let hints = Vec::from_iter(centres(&case.images[3], 4).map(|_| vector.map(f16::from_f32)));
        gpu.write_image(&case.images[3], 0, &hints);
    };
    // Its edges are lost, as no neighbour agrees with them.
    let middle = |point: Point| leap(point).filter(|_| point.iter().all(|at| (20.0..36.0).contains(at)));
    let useless = [f32::NAN, f32::INFINITY];
    hint(useless);
    let unaided = case.run(Flags::empty());
    assert!(case.error(middle) > 100.0);

    // The hint is wrong for all the rest, which must ignore it.
    hint([100.5, 79.5]);
    case.run(Flags::DISABLE_TEMPORAL_HINTS);
    assert!(case.error(middle) < 0.5, "{}", case.error(middle));
    assert!(case.error(|[x, y]| (x.max(y) > 48.0).then_some([0.0; 2])) < 0.05);

    hint(useless);
    case.run(Flags::empty());
    assert!(case.error(middle) < 0.5, "{}", case.error(middle));
    assert_eq!(case.run(Flags::DISABLE_TEMPORAL_HINTS), unaided);
}

#[test]
fn an_expected_distance_widens_the_search() {
    let gpu = Gpu::with_optical_flow();
    let case = Case::new(&gpu, &FlowNode::new(Format::R8_UNORM, [400, 64], 4), Model::Set, |_| [55.0, 0.0]);
    let inner = |[x, _]: Point| (x < 300.0).then_some([55.0, 0.0]);
    case.run(Flags::empty());
    assert!(case.error(inner) > 10.0);
    case.session.try_run_flow(&gpu, Flags::DISABLE_TEMPORAL_HINTS, 50).unwrap();
    assert!(case.error(inner) < 0.25, "{}", case.error(inner));
}

#[test]
fn the_cost_is_high_where_nothing_matches() {
    let gpu = Gpu::with_optical_flow();
    let case = Case::new(&gpu, &FlowNode::new(Format::R8_UNORM, SIZE, 2), Model::Set, |_| [0.0; 2]);
    paint(&gpu, &case.images[0], |[x, y]| if x < 80.0 { texture([x, y]) } else { texture([y + 900.0, x]) });
    case.run(Flags::empty());
    let costs: Vec<_> = centres(&case.images[4], 2).zip(gpu.read_image::<u16>(&case.images[4], 0)).collect();
    let median = |columns: std::ops::Range<f32>| {
        let mut chosen =
            Vec::from_iter(costs.iter().filter(|([x, _], _)| columns.contains(x)).map(|pair| pair.1));
        chosen.sort();
        chosen[chosen.len() / 2]
    };
    // A step of luma is 64.
    assert!(median(0.0..70.0) < 32 && median(90.0..157.0) > 128);
}

#[test]
fn frames_from_the_cache_give_what_fresh_ones_give() {
    let gpu = Gpu::with_optical_flow();
    let node = FlowNode::new(Format::R8_UNORM, [48, 40], 4);
    let [cached, fresh] = [(); 2].map(|()| Case::new(&gpu, &node, Model::Set, |_| [0.0; 2]));
    assert_eq!(gpu.session_needs(cached.session.handle).len(), 2);
    let mut random = fastrand::Rng::with_seed(1);
    let mut last = [None; 2];
    for _ in 0..30 {
        let frames = [random.u8(..3), random.u8(..3)];
        let mut flags = Flags::DISABLE_TEMPORAL_HINTS;
        let claims = [
            [Flags::INPUT_UNCHANGED, Flags::INPUT_IS_PREVIOUS_REFERENCE],
            [Flags::REFERENCE_IS_PREVIOUS_INPUT, Flags::REFERENCE_UNCHANGED],
        ];
        for (index, frame) in frames.into_iter().enumerate() {
            for case in [&cached, &fresh] {
                paint(&gpu, &case.images[index], moved(|_| [1.5 * f32::from(frame), -f32::from(frame)]));
            }
            // Arm's scenario runner makes such claims in a session's first dispatch too.
            for (claim, earlier) in claims[index].into_iter().zip(last) {
                if earlier.is_none_or(|earlier| earlier == frame) {
                    flags = flags | claim;
                }
            }
        }
        assert_eq!(cached.run(flags), fresh.run(Flags::DISABLE_TEMPORAL_HINTS), "{last:?} then {frames:?}");
        last = frames.map(Some);
    }
}

#[test]
fn a_saved_pipeline_cache_holds_the_node() {
    let gpu = Gpu::with_optical_flow();
    let node = FlowNode::new(Format::R8_UNORM, [48, 40], 4);
    let mut case = Case::new(&gpu, &node, Model::Set, |_| [2.0, 1.0]);
    let cached_only = |infos: FlowInfos| {
        infos.pipeline.flags = vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED
    };
    let bound = &case.session.bound;
    let cache = cache_from(&gpu, &[]);
    assert_eq!(gpu.try_flow(&node, bound, cache, &cached_only), Err(vk::Result::PIPELINE_COMPILE_REQUIRED));
    gpu.try_flow(&node, bound, cache, &|_| {}).unwrap();
    let loaded = cache_from(&gpu, &unsafe { gpu.get_pipeline_cache_data(cache) }.unwrap());
    let pipeline = gpu.try_flow(&node, bound, loaded, &cached_only).unwrap();
    case.session = gpu.session(pipeline, case.session.bound);
    case.run(Flags::empty());
    assert!(case.error(|_| Some([2.0, 1.0])) < 0.1);
}

#[test]
fn the_queries_list_the_limits_and_the_formats() {
    let instance = Instance::new().unwrap();
    let (arm, physical) = (&instance.arm, instance.physical);
    let offer = instance.graph_operation(c"OpticalFlow");
    let operation = (offer.operation.operation_type, offer.operation.version);
    assert_eq!(operation, (vk::PhysicalDeviceDataGraphOperationTypeARM::OPTICAL_FLOW, 1));
    let mut limits = vk::QueueFamilyDataGraphOpticalFlowPropertiesARM::default();
    let out = next_mut(&mut limits).cast();
    unsafe {
        arm.get_physical_device_queue_family_data_graph_engine_operation_properties_arm(
            physical, 0, &offer, out,
        )
    }
    .result()
    .unwrap();
    assert_eq!(
        [limits.supported_output_grid_sizes.as_raw(), limits.min_width, limits.max_height],
        [15, 16, 16384]
    );

    for (usage, feature, formats) in [
        (Usage::INPUT, Feature::DATA_GRAPH_OPTICAL_FLOW_IMAGE_ARM, &PICTURE_FORMATS[..]),
        (Usage::OUTPUT | Usage::HINT, Feature::DATA_GRAPH_OPTICAL_FLOW_VECTOR_ARM, &[Format::R16G16_SFLOAT]),
        (Usage::COST, Feature::DATA_GRAPH_OPTICAL_FLOW_COST_ARM, &[Format::R16_UINT]),
    ] {
        assert_eq!(instance.try_flow_formats(&offer, usage).unwrap(), formats);
        for format in [formats[0], Format::R32_SFLOAT] {
            let mut features = vk::FormatProperties3::default();
            let mut properties = vk::FormatProperties2::default().push_next(&mut features);
            unsafe { instance.get_physical_device_format_properties2(physical, format, &mut properties) };
            assert_eq!(features.optimal_tiling_features.contains(feature), formats.contains(&format));

            let mut flow = info!(DataGraphOpticalFlowImageFormatInfoARM { usage });
            let usage = vk::ImageUsageFlags::STORAGE;
            let image = info!(PhysicalDeviceImageFormatInfo2 { format, usage, ty: vk::ImageType::TYPE_2D });
            let image = image.push_next(&mut flow);
            let result = unsafe {
                instance.get_physical_device_image_format_properties2(
                    physical,
                    &image,
                    &mut Default::default(),
                )
            };
            assert_eq!(result.is_ok(), formats.contains(&format));
        }
    }
}
