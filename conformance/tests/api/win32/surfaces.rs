//! Swapchains in real windows, whose pixels are read back.

use std::ptr::{null, null_mut};

use softtensor_conformance::*;
use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::Graphics::Gdi::{GetDC, GetPixel, ReleaseDC};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::WindowsAndMessaging::*;
use windows_sys::w;

use crate::presenting::SIZE;

/// A window with no frame. Each test has a place of its own, so that none covers another's.
fn open_window(place: i32) -> HWND {
    let [width, height] = [SIZE.width, SIZE.height].map(|side| side as i32);
    let style = WS_POPUP | WS_VISIBLE;
    let window = unsafe {
        CreateWindowExW(
            WS_EX_TOPMOST,
            w!("STATIC"),
            null(),
            style,
            100 * place,
            100,
            width,
            height,
            null_mut(),
            null_mut(),
            null_mut(),
            null(),
        )
    };
    assert!(!window.is_null(), "no window: {}", std::io::Error::last_os_error());
    window
}

fn resize(window: HWND, [width, height]: [i32; 2]) {
    assert_ne!(
        unsafe { SetWindowPos(window, null_mut(), 0, 0, width, height, SWP_NOMOVE | SWP_NOZORDER) },
        0
    );
}

/// Red, green and blue, in rows from the top.
fn pixels_of(window: HWND) -> Vec<[u8; 3]> {
    let context = unsafe { GetDC(window) };
    let pixel = |index: u32| {
        let color = unsafe { GetPixel(context, (index % SIZE.width) as i32, (index / SIZE.width) as i32) };
        let [red, green, blue, _] = color.to_le_bytes();
        [red, green, blue]
    };
    let pixels = (0..SIZE.width * SIZE.height).map(pixel).collect();
    unsafe { ReleaseDC(window, context) };
    pixels
}

fn commands(gpu: &Gpu) -> ash::khr::win32_surface::Instance {
    ash::khr::win32_surface::Instance::new(Instance::loader(), &gpu.instance)
}

fn surface_of(gpu: &Gpu, window: HWND) -> VkResult<vk::SurfaceKHR> {
    let hinstance = unsafe { GetModuleHandleW(null()) } as vk::HINSTANCE;
    let info = info!(Win32SurfaceCreateInfoKHR { hinstance, hwnd: window as vk::HWND });
    unsafe { commands(gpu).create_win32_surface(&info, None) }
}

#[test]
fn presented_frames_appear_in_the_window() {
    let gpu = Gpu::open();
    assert!(unsafe {
        commands(&gpu).get_physical_device_win32_presentation_support(gpu.instance.physical, 0)
    });
    let window = open_window(1);
    let screen = Screen::on(&gpu, surface_of(&gpu, window).unwrap(), SIZE);
    let mut swapchains = Vec::new();
    for (format, order) in [(Format::R8G8B8A8_UNORM, [0, 1, 2]), (Format::B8G8R8A8_SRGB, [2, 1, 0])] {
        let swapchain = screen.swapchain(format, swapchains.last().copied().unwrap_or_default()).unwrap();
        swapchains.push(swapchain);
        for frame in 0..3 {
            let texels = Vec::from_iter((0..15).map(|pixel| [pixel, 100 + frame, 200, 7]));
            screen.show(swapchain, &texels);
            assert_eq!(
                pixels_of(window),
                Vec::from_iter(texels.iter().map(|texel| order.map(|index| texel[index])))
            );
        }
    }
    screen.close(&swapchains);
}

#[test]
fn a_surface_follows_its_window_until_that_is_gone() {
    let gpu = Gpu::open();
    let window = open_window(2);
    let screen = Screen::on(&gpu, surface_of(&gpu, window).unwrap(), SIZE);
    let swapchain = screen.swapchain(Format::B8G8R8A8_UNORM, Default::default()).unwrap();
    for (size, expected) in [([40, 30], [40, 30]), ([40, 0], [0, 0]), ([9, 8], [9, 8])] {
        resize(window, size);
        let found = screen.capabilities().unwrap();
        for extent in [found.current_extent, found.min_image_extent, found.max_image_extent] {
            assert_eq!([extent.width, extent.height], expected);
        }
    }
    let acquire =
        |fence| unsafe { screen.swapchains.acquire_next_image(swapchain, 0, Default::default(), fence) };
    assert_eq!(acquire(gpu.fence()).map(|(_, is_suboptimal)| is_suboptimal), Ok(true));

    assert_ne!(unsafe { DestroyWindow(window) }, 0);
    assert_eq!(acquire(gpu.fence()).err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(screen.capabilities().err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
    gpu.reported("surface-lost");
    screen.close(&[swapchain]);
}

mod misuse {
    use super::*;

    #[test]
    fn a_surface_needs_a_window() {
        let gpu = Gpu::open();
        // A loader may not tell the driver of a surface before its first use.
        let used =
            surface_of(&gpu, null_mut()).and_then(|surface| Screen::on(&gpu, surface, SIZE).capabilities());
        assert!(used.is_err());
        gpu.reported("VUID-VkWin32SurfaceCreateInfoKHR-hwnd-01308");
    }
}
