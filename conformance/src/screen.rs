//! A surface and its swapchains.

use crate::*;

pub struct Screen<'a> {
    gpu: &'a Gpu,
    surfaces: ash::khr::surface::Instance,
    pub swapchains: ash::khr::swapchain::Device,
    pub surface: vk::SurfaceKHR,
    size: vk::Extent2D,
}

impl<'a> Screen<'a> {
    pub fn headless(gpu: &'a Gpu, size: vk::Extent2D) -> Self {
        let headless = ash::ext::headless_surface::Instance::new(Instance::loader(), &gpu.instance);
        Self::on(gpu, unsafe { headless.create_headless_surface(&Default::default(), None) }.unwrap(), size)
    }

    pub fn on(gpu: &'a Gpu, surface: vk::SurfaceKHR, size: vk::Extent2D) -> Self {
        Self {
            gpu,
            surfaces: ash::khr::surface::Instance::new(Instance::loader(), &gpu.instance),
            swapchains: ash::khr::swapchain::Device::new(&gpu.instance, gpu),
            surface,
            size,
        }
    }

    pub fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        unsafe {
            self.surfaces.get_physical_device_surface_capabilities(self.gpu.instance.physical, self.surface)
        }
    }

    pub fn swapchain(&self, format: Format, old: vk::SwapchainKHR) -> VkResult<vk::SwapchainKHR> {
        unsafe { self.swapchains.create_swapchain(&self.swapchain_info(format).old_swapchain(old), None) }
    }

    pub fn swapchain_info(&self, image_format: Format) -> vk::SwapchainCreateInfoKHR<'static> {
        info!(SwapchainCreateInfoKHR {
            surface: self.surface,
            min_image_count: 2,
            image_format,
            image_extent: self.size,
            image_array_layers: 1,
            image_usage: vk::ImageUsageFlags::TRANSFER_DST,
            pre_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE,
            present_mode: vk::PresentModeKHR::FIFO,
        })
    }

    pub fn acquire(&self, swapchain: vk::SwapchainKHR, timeout: u64) -> VkResult<u32> {
        let fence = self.gpu.fence();
        let (index, _) =
            unsafe { self.swapchains.acquire_next_image(swapchain, timeout, Default::default(), fence) }?;
        self.gpu.wait(fence).map(|()| index)
    }

    pub fn present(
        &self,
        swapchain: vk::SwapchainKHR,
        index: u32,
        waits: &[vk::Semaphore],
    ) -> VkResult<bool> {
        let swapchains = [swapchain];
        let indices = [index];
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        unsafe { self.swapchains.queue_present(self.gpu.queues[0], &info) }
    }

    /// Acquires an image, copies the texels to it and presents it, with semaphores between the three.
    pub fn show(&self, swapchain: vk::SwapchainKHR, texels: &[[u8; 4]]) {
        let gpu = self.gpu;
        let [acquired, copied] = [(); 2].map(|()| [gpu.semaphore(vk::SemaphoreType::BINARY)]);
        let (index, _) = unsafe {
            self.swapchains.acquire_next_image(swapchain, u64::MAX, acquired[0], Default::default())
        }
        .unwrap();
        let handle = unsafe { self.swapchains.get_swapchain_images(swapchain) }.unwrap()[index as usize];
        let image = Image {
            handle,
            view: Default::default(),
            info: image_2d(Format::R8G8B8A8_UNORM, self.size.width, self.size.height),
        };
        let staging = gpu.buffer_from(texels);
        let cmd = gpu.record(|cmd| {
            gpu.transition(cmd, &image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL);
            gpu.upload(cmd, &staging, &image, 0);
            gpu.transition(cmd, &image, vk::ImageLayout::GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
        });
        let cmds = [cmd.unwrap()];
        let submit = vk::SubmitInfo::default()
            .wait_semaphores(&acquired)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
            .command_buffers(&cmds)
            .signal_semaphores(&copied);
        unsafe { gpu.queue_submit(gpu.queues[0], &[submit], Default::default()) }.unwrap();
        assert_eq!(self.present(swapchain, index, &copied), Ok(false));
    }

    pub fn close(self, swapchains: &[vk::SwapchainKHR]) {
        unsafe {
            self.gpu.device_wait_idle().unwrap();
            swapchains.iter().for_each(|&swapchain| self.swapchains.destroy_swapchain(swapchain, None));
            self.surfaces.destroy_surface(self.surface, None);
        }
    }
}
