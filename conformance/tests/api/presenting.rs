//! Swapchains, on a headless surface. `programs/test_x11.py` has those of X11, and `win32/surfaces.rs` those of Windows.

use std::io::Cursor;

use softtensor_conformance::*;

pub const SIZE: vk::Extent2D = vk::Extent2D { width: 5, height: 3 };

#[test]
fn presented_frames_are_saved_beside_what_the_folder_holds() {
    let folder = tempfile::tempdir().unwrap();
    let path = |number| folder.path().join(format!("frame-{number:06}.png"));
    std::fs::write(path(1), "the user's").unwrap();
    let texels = |frame: u8| Vec::from_iter((0..15).map(|pixel| [pixel, 100 + frame, 200, 7]));
    isolated(&[&[("SOFTTENSOR_FRAMES", folder.path().to_str().unwrap())]], || {
        let gpu = Gpu::open();
        let screen = Screen::headless(&gpu, SIZE);
        let red_first = screen.swapchain(Format::R8G8B8A8_UNORM, Default::default()).unwrap();
        (0..3).for_each(|frame| screen.show(red_first, &texels(frame)));
        let blue_first = screen.swapchain(Format::B8G8R8A8_SRGB, red_first).unwrap();
        screen.show(blue_first, &texels(3));
        screen.close(&[red_first, blue_first]);
        Vec::new()
    });
    assert_eq!(std::fs::read(path(1)).unwrap(), b"the user's");
    for (frame, number) in (0..).zip([0, 2, 3, 4]) {
        let mut reader =
            png::Decoder::new(Cursor::new(std::fs::read(path(number)).unwrap())).read_info().unwrap();
        let mut pixels = [[0; 3]; 15];
        assert_eq!(reader.next_frame(pixels.as_flattened_mut()).unwrap().width, SIZE.width);
        let order = if frame == 3 { [2, 1, 0] } else { [0, 1, 2] };
        assert_eq!(
            pixels[..],
            Vec::from_iter(texels(frame).iter().map(|texel| order.map(|index| texel[index])))
        );
    }
}

#[test]
fn a_swapchain_with_no_image_left_is_not_ready() {
    let gpu = Gpu::open();
    let screen = Screen::headless(&gpu, SIZE);
    assert_eq!(screen.capabilities().unwrap().min_image_count, 2);
    let swapchain = screen.swapchain(Format::B8G8R8A8_UNORM, Default::default()).unwrap();
    assert_eq!([(); 2].map(|()| screen.acquire(swapchain, 0)), [Ok(0), Ok(1)]);
    assert_eq!(screen.acquire(swapchain, 0), Err(vk::Result::NOT_READY));
    assert_eq!(screen.acquire(swapchain, 1000), Err(vk::Result::TIMEOUT));
    screen.close(&[swapchain]);
}

#[test]
fn an_image_of_a_mutable_swapchain_is_drawn_to_in_another_format() {
    let gpu = Gpu::with(Config { with: &["VK_KHR_swapchain_mutable_format"], ..Config::default() });
    let screen = Screen::headless(&gpu, SIZE);
    let formats = [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB];
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
    let info = screen.swapchain_info(formats[0]).flags(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT);
    let info = info.image_usage(usage).push_next(&mut list);
    let swapchain = unsafe { screen.swapchains.create_swapchain(&info, None) }.unwrap();
    let index = screen.acquire(swapchain, u64::MAX).unwrap();
    let handle = unsafe { screen.swapchains.get_swapchain_images(swapchain) }.unwrap()[index as usize];
    let view =
        info!(ImageViewCreateInfo { image: handle, format: formats[1], subresource_range: Image::ALL });
    let view = unsafe { gpu.create_image_view(&view.view_type(vk::ImageViewType::TYPE_2D), None) }.unwrap();
    let image = Image { handle, view, info: image_2d(formats[1], SIZE.width, SIZE.height) };
    gpu.run(|cmd| {
        gpu.transition(cmd, &image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL);
        gpu.pass(cmd, &Targets::color(image), Start::Cleared([0.2; 4]), || ());
    });
    assert_eq!(gpu.read_image::<[u8; 4]>(&image, 0), [[124, 124, 124, 51]; 15]);
    gpu.destroy(view);
    screen.close(&[swapchain]);
}

#[test]
fn the_later_queries_of_a_surface_offer_the_standard_color_space() {
    use ash::{ext, khr};
    let loader = Instance::loader();
    let names = [
        khr::surface::NAME,
        ext::headless_surface::NAME,
        khr::get_surface_capabilities2::NAME,
        ext::swapchain_colorspace::NAME,
    ];
    let names = names.map(std::ffi::CStr::as_ptr);
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let info =
        vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
    let mut capabilities = vk::SurfaceCapabilities2KHR::default();
    let mut formats = Vec::new();
    unsafe {
        let instance = loader.create_instance(&info, None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let headless = ext::headless_surface::Instance::new(loader, &instance);
        let surface = headless.create_headless_surface(&Default::default(), None).unwrap();
        let queries = khr::get_surface_capabilities2::Instance::new(loader, &instance);
        let asked = info!(PhysicalDeviceSurfaceInfo2KHR { surface });
        queries.get_physical_device_surface_capabilities2(physical, &asked, &mut capabilities).unwrap();
        formats.resize(
            queries.get_physical_device_surface_formats2_len(physical, &asked).unwrap(),
            Default::default(),
        );
        queries.get_physical_device_surface_formats2(physical, &asked, &mut formats).unwrap();
        khr::surface::Instance::new(loader, &instance).destroy_surface(surface, None);
        instance.destroy_instance(None);
    }
    // A headless surface has no size of its own.
    assert_eq!(capabilities.surface_capabilities.current_extent.width, u32::MAX);
    let standard = vk::SurfaceFormatKHR {
        format: Format::B8G8R8A8_SRGB,
        color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
    };
    assert!(formats.iter().any(|offer| offer.surface_format == standard));
}

#[test]
fn the_conformance_version_is_zero_unless_the_user_sets_it() {
    let runs = isolated(&[&[], &[("SOFTTENSOR_CONFORMANCE_VERSION", "1.3.8")]], || {
        let driver: vk::PhysicalDeviceDriverProperties = Instance::new().unwrap().properties();
        let vk::ConformanceVersion { major, minor, subminor, patch } = driver.conformance_version;
        vec![major, minor, subminor, patch]
    });
    assert_eq!([&runs[0].result, &runs[1].result], [&[0; 4], &[1, 3, 8, 0]]);
}

#[test]
fn objects_of_the_instance_and_of_a_swapchain_can_be_named() {
    let gpu = Gpu::open();
    let screen = Screen::headless(&gpu, SIZE);
    let swapchain = screen.swapchain(Format::R8G8B8A8_UNORM, Default::default()).unwrap();
    let image = unsafe { screen.swapchains.get_swapchain_images(swapchain) }.unwrap()[0];
    assert_eq!(gpu.try_name(gpu.instance.handle(), c"instance"), Ok(()));
    assert_eq!(gpu.try_name(gpu.instance.physical, c"physical device"), Ok(()));
    assert_eq!(gpu.try_name(screen.surface, c"surface"), Ok(()));
    assert_eq!(gpu.try_name(swapchain, c"swapchain"), Ok(()));
    assert_eq!(gpu.try_name(image, c"image"), Ok(()));
    screen.close(&[swapchain]);
}
