//! The commands of swapchains.

use antidote::Mutex;

use super::frames;
use super::surface::{FORMATS, MIN_IMAGES, size_of};
use crate::core::arguments::Enumeration;
use crate::core::error::Message;
use crate::core::format::Format;
use crate::core::limits::MAX_IMAGE_EXTENT;
use crate::objects::image::{self, Image};
use crate::objects::memory::{self, Bindable};
use crate::objects::prelude::*;
use crate::objects::queue::Queue;
use crate::objects::surface::{Claim, Frame};
use crate::objects::swapchain::{Swapchain, destroy_images};

pub fn create(
    device: &Device,
    info: &Input<vk::SwapchainCreateInfoKHR>,
    handle: &mut vk::SwapchainKHR,
) -> Result {
    let surface = device.surfaces.get(info.surface, "VUID-VkSwapchainCreateInfoKHR-surface-parameter")?;
    // The old one is retired even if this call fails.
    if let Some(old) =
        device.get_optional(info.old_swapchain, "VUID-VkSwapchainCreateInfoKHR-oldSwapchain-parameter")?
    {
        old.claim.lock().take();
    }
    require!(
        FORMATS.contains(&info.image_format),
        "VUID-VkSwapchainCreateInfoKHR-imageFormat-01273",
        [],
        "the format is {}, but surfaces take {FORMATS:?}",
        Format::name_of(info.image_format)
    );
    let size = [info.image_extent.width, info.image_extent.height];
    require!(
        size.iter().all(|side| (1..=MAX_IMAGE_EXTENT).contains(side)),
        "VUID-VkSwapchainCreateInfoKHR-pNext-07781",
        [],
        "the extent is {size:?}, but each side must be from 1 to {MAX_IMAGE_EXTENT}"
    );
    let layers = info.image_array_layers;
    require!(
        layers == 1,
        "VUID-VkSwapchainCreateInfoKHR-imageArrayLayers-01275",
        [],
        "the images have {layers} layers, but surfaces take one"
    );
    if let Some(window) = &surface.window {
        require!(
            window.is_supported()?,
            "VUID-VkSwapchainCreateInfoKHR-surface-01270",
            [],
            "the window does not have 8-bit true colour"
        );
    }
    let Some(claim) = Claim::take(&surface) else {
        let text = "the surface has a swapchain; destroy that, or pass it as oldSwapchain";
        return Err(Error::new(
            vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR,
            Message::new("window-in-use", &[], text.into()),
        ));
    };
    frames::prepare_folder(device)?;

    let count = info.min_image_count.max(MIN_IMAGES);
    let mut images = Vec::new();
    let created =
        (0..count).try_for_each(|_| add_image(device, info.image_format, size, &mut images)).and_then(|()| {
            let available = Mutex::new(try_collect(0..count)?.into());
            device.create(
                Swapchain {
                    surface,
                    size,
                    images: images.clone(),
                    claim: Mutex::new(Some(claim)),
                    available,
                },
                handle,
            )
        });
    created.inspect_err(|_| destroy_images(device, &images))
}

/// An image that is added is the caller's to destroy, even after a failure.
fn add_image(
    device: &Device,
    format: vk::Format,
    [width, height]: [u32; 2],
    images: &mut Vec<Ref<Image>>,
) -> Result {
    let info = vk::ImageCreateInfo {
        image_type: vk::ImageType::TYPE_2D,
        format,
        extent: vk::Extent3D { width, height, depth: 1 },
        mip_levels: 1,
        array_layers: 1,
        samples: vk::SampleCountFlags::TYPE_1,
        ..Default::default()
    };
    images.try_reserve(1)?;
    let mut handle = vk::Image::null();
    image::create(device, &Input::of_driver(info), &mut handle)?;
    let image = device.get(handle, "VUID-vkBindImageMemory-image-parameter")?;
    images.push(image.clone());
    let memory = memory::allocate_for(device, &image.memory_binding().requirements)?;
    image::bind_one(device, handle, memory, 0).inspect_err(|_| drop(device.destroy(memory)))
}

pub fn images(device: &Device, swapchain: vk::SwapchainKHR, list: Enumeration<vk::Image>) -> Result {
    let swapchain = device.get(swapchain, "VUID-vkGetSwapchainImagesKHR-swapchain-parameter")?;
    list.fill_with(&swapchain.images, |item, image| *item = image.handle())
}

/// `VK_SUBOPTIMAL_KHR` once the window has another size.
fn compare_with_window(swapchain: &Swapchain) -> Result {
    let fits = size_of(&swapchain.surface)?.is_none_or(|size| size == swapchain.size);
    if fits { Ok(()) } else { Err(vk::Result::SUBOPTIMAL_KHR.into()) }
}

pub fn acquire(
    device: &Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    index: &mut u32,
) -> Result {
    let swapchain = device.get(swapchain, "VUID-vkAcquireNextImageKHR-swapchain-parameter")?;
    let semaphore = device.get_optional(semaphore, "VUID-vkAcquireNextImageKHR-semaphore-parameter")?;
    let fence = device.get_optional(fence, "VUID-vkAcquireNextImageKHR-fence-parameter")?;
    if let Some(semaphore) = &semaphore {
        require!(
            !semaphore.timeline,
            "VUID-vkAcquireNextImageKHR-semaphore-03265",
            [semaphore],
            "{semaphore} is a timeline, and must be binary"
        );
    }
    device.signals.ensure_not_lost()?;
    if swapchain.claim.lock().is_none() {
        return Err(vk::Result::ERROR_OUT_OF_DATE_KHR.into());
    }
    let fit = compare_with_window(&swapchain);
    if fit.as_ref().is_err_and(|error| error.code != vk::Result::SUBOPTIMAL_KHR) {
        return fit;
    }

    let available = swapchain.available.lock().pop_front();
    let Some(available) = available else {
        require!(
            timeout != u64::MAX,
            "VUID-vkAcquireNextImageKHR-surface-07783",
            [swapchain],
            "all images of {swapchain} are acquired, so the wait would never end"
        );
        return if timeout == 0 {
            Err(vk::Result::NOT_READY.into())
        } else {
            device.signals.wait(timeout, || false)
        };
    };
    *index = available;
    if let Some(semaphore) = semaphore {
        semaphore.signal_from_host();
    }
    if let Some(fence) = fence {
        fence.signal();
    }
    device.notify(|observer| observer.host_signals());
    device.signals.notify();
    fit
}

pub fn acquire2(device: &Device, info: &Input<vk::AcquireNextImageInfoKHR>, index: &mut u32) -> Result {
    acquire(device, info.swapchain, info.timeout, info.semaphore, info.fence, index)
}

pub fn present(queue: &Queue, info: &Input<vk::PresentInfoKHR>) -> Result {
    let device = &queue.device;
    let mut presented = Vec::new();
    for (&handle, &index) in info.swapchains().iter().zip(info.image_indices()) {
        let swapchain = device.get(handle, "VUID-VkPresentInfoKHR-pSwapchains-parameter")?;
        let is_acquired =
            (index as usize) < swapchain.images.len() && !swapchain.available.lock().contains(&index);
        require!(
            is_acquired,
            "VUID-VkPresentInfoKHR-pImageIndices-01430",
            [swapchain],
            "image {index} of {swapchain} has not been acquired"
        );
        presented.try_push((swapchain, index))?;
    }
    wait_for_rendering(queue, info.wait_semaphores())?;

    let mut outcome = vk::Result::SUCCESS;
    for (position, (swapchain, index)) in presented.iter().enumerate() {
        let code = show(device, swapchain, *index)
            .map_or_else(|error| device.reporter.failure(error), |()| vk::Result::SUCCESS);
        swapchain.available.lock().push_back(*index);
        info.results().get(position).inspect(|result| result.set(code));
        // An error outranks VK_SUBOPTIMAL_KHR, which counts as a success.
        if outcome.as_raw() >= 0 && code != vk::Result::SUCCESS {
            outcome = code;
        }
    }
    outcome.result().map_err(Error::from)
}

/// Waits for the semaphores, or with none for the queue. Later work on the queue may itself be waiting for the host.
fn wait_for_rendering(queue: &Queue, handles: &[vk::Semaphore]) -> Result {
    let device = &queue.device;
    let mut semaphores = Vec::new();
    for &handle in handles {
        let semaphore = device.get(handle, "VUID-VkPresentInfoKHR-pWaitSemaphores-parameter")?;
        let is_repeated = handles.iter().filter(|&&other| other == handle).count() > 1;
        require!(
            !semaphore.timeline && semaphore.unconsumed_signals() > 0 && !is_repeated,
            "VUID-vkQueuePresentKHR-pWaitSemaphores-03268",
            [semaphore],
            "no submitted work signals {semaphore} as a binary semaphore"
        );
        semaphores.try_push(semaphore)?;
    }
    for semaphore in &semaphores {
        let value = semaphore.enqueue_wait(0);
        device.signals.wait(u64::MAX, || semaphore.value() >= value)?;
        device.notify(|observer| observer.host_sees(device, semaphore.header(), value));
    }
    device.signals.wait(u64::MAX, || !semaphores.is_empty() || queue.is_idle())
}

fn show(device: &Device, swapchain: &Swapchain, index: u32) -> Result {
    let window = swapchain.surface.window.as_ref();
    if window.is_some() || device.settings.frames.is_some() {
        let frame = frame_of(&swapchain.images[index as usize], swapchain.size)?;
        frames::save(device, &frame);
        window.map_or(Ok(()), |window| window.show(&frame))?;
    }
    compare_with_window(swapchain)
}

fn frame_of(image: &Image, size: [u32; 2]) -> Result<Frame> {
    let [width, height] = size.map(|side| side as usize);
    let mut pixels = try_collect(std::iter::repeat_n([0; 4], width * height))?;
    let level = &image.levels()[0];
    let is_red_first = matches!(image.format.vulkan, vk::Format::R8G8B8A8_SRGB | vk::Format::R8G8B8A8_UNORM);
    for (y, row) in (0..).zip(pixels.chunks_exact_mut(width)) {
        image
            .memory_binding()
            .span()
            .clamped(level.offset_of([0, y, 0], 0), 4 * width)
            .copy_to(row.as_flattened_mut());
        for pixel in row {
            let [first, green, third, _] = *pixel;
            *pixel = if is_red_first { [third, green, first, 255] } else { [first, green, third, 255] };
        }
    }
    Ok(Frame { size, pixels })
}
