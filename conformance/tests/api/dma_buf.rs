//! Resources in imported dma-bufs. Few machines let a program make one, so `scripts/test-dma-buf` emulates one that does.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};

use bytemuck::{cast_slice, cast_slice_mut};
use memmap2::{MmapMut, MmapOptions};
use softtensor_conformance::*;
use vk::{QUEUE_FAMILY_EXTERNAL, QUEUE_FAMILY_FOREIGN_EXT};

use crate::common::*;

const SIZE: usize = 8192;

/// A dma-buf that starts as the words from 0 up, with a mapping of its own.
fn counting_dma_buf() -> (File, MmapMut) {
    /// `dma_heap_allocation_data`.
    #[repr(C)]
    struct Request {
        length: u64,
        fd: i32,
        fd_flags: i32,
        heap_flags: u64,
    }
    const DMA_HEAP_IOCTL_ALLOC: libc::Ioctl = 0xc018_4800;
    let heap = File::open("/dev/dma_heap/system").unwrap();
    let mut request = Request { length: SIZE as u64, fd: 0, fd_flags: libc::O_RDWR, heap_flags: 0 };
    assert_eq!(unsafe { libc::ioctl(heap.as_raw_fd(), DMA_HEAP_IOCTL_ALLOC, &mut request) }, 0);
    let file = unsafe { File::from_raw_fd(request.fd) };
    let mut pages = unsafe { MmapOptions::new().len(SIZE).map_mut(&file) }.unwrap();
    cast_slice_mut(&mut pages).copy_from_slice(&iota(SIZE as u32 / 4));
    (file, pages)
}

fn import(gpu: &Gpu, file: File, needs: vk::MemoryRequirements) -> Memory {
    let fd = file.into_raw_fd();
    let types = dma_buf_types(gpu, fd).unwrap();
    let needs = needs.size(SIZE as u64).memory_type_bits(needs.memory_type_bits & types);
    gpu.allocate_with(needs, next(&info!(ImportMemoryFdInfoKHR { handle_type: DMA_BUF, fd })))
}

/// Records `commands` between taking a resource from the queue family `owner` and giving it back.
fn borrow(
    gpu: &Gpu,
    owner: u32,
    transfer: impl Fn(vk::CommandBuffer, [u32; 2]),
    commands: impl FnOnce(vk::CommandBuffer),
) {
    gpu.run(|cmd| {
        transfer(cmd, [owner, gpu.family]);
        commands(cmd);
        transfer(cmd, [gpu.family, owner]);
    });
}

#[test]
#[ignore = "needs a dma-buf heap: run scripts/test-dma-buf"]
fn a_shader_computes_in_a_tensor_at_an_offset() {
    let gpu = Gpu::open();
    let (file, pages) = counting_dma_buf();
    let desc = words(&[1000]);
    let handle = external_tensor(&gpu, &desc, DMA_BUF);
    let tensor = gpu.place(handle, &desc, import(&gpu, file, gpu.needs(handle)), 4096);
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensor, &tensor]);
    let transfer = |cmd, [src_queue_family_index, dst_queue_family_index]: [u32; 2]| {
        let barrier =
            info!(TensorMemoryBarrierARM { tensor: handle, src_queue_family_index, dst_queue_family_index });
        unsafe { gpu.cmd_pipeline_barrier2(cmd, &info!(DependencyInfo { p_next: next(&barrier) })) }
    };
    borrow(&gpu, QUEUE_FAMILY_EXTERNAL, transfer, |cmd| kernel.dispatch(&gpu, cmd, [1000, 1, 1]));
    drop(gpu);
    let expected = (0..2048).map(|index| index + u32::from((1024..2024).contains(&index)));
    assert_eq!(cast_slice::<u8, u32>(&pages), Vec::from_iter(expected));
}

#[test]
#[ignore = "needs a dma-buf heap: run scripts/test-dma-buf"]
fn a_buffer_is_filled() {
    let gpu = Gpu::open();
    let (file, pages) = counting_dma_buf();
    let external = info!(ExternalMemoryBufferCreateInfo { handle_types: DMA_BUF });
    let info = info!(BufferCreateInfo {
        p_next: next(&external),
        size: 64,
        usage: vk::BufferUsageFlags::TRANSFER_DST
    });
    let buffer = gpu.own(unsafe { gpu.create_buffer(&info, None) }.unwrap());
    let memory = import(&gpu, file, unsafe { gpu.get_buffer_memory_requirements(buffer) });
    unsafe { gpu.bind_buffer_memory(buffer, memory.handle, 0) }.unwrap();
    let transfer = |cmd, [src_queue_family_index, dst_queue_family_index]: [u32; 2]| {
        let barrier =
            info!(BufferMemoryBarrier { buffer, size: 64, src_queue_family_index, dst_queue_family_index });
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        unsafe { gpu.cmd_pipeline_barrier(cmd, all, all, Default::default(), &[], &[barrier], &[]) }
    };
    borrow(&gpu, QUEUE_FAMILY_FOREIGN_EXT, transfer, |cmd| unsafe {
        gpu.cmd_fill_buffer(cmd, buffer, 4, 8, 77)
    });
    assert_eq!(cast_slice::<u8, u32>(&pages)[..4], [0, 77, 77, 3]);
    assert_eq!(memory.read::<u32>(0, 4), [0, 77, 77, 3]);
}

#[test]
#[ignore = "needs a dma-buf heap: run scripts/test-dma-buf"]
fn a_linear_image_shows_what_another_device_wrote() {
    let gpu = Gpu::open();
    let external = info!(ExternalMemoryImageCreateInfo { handle_types: DMA_BUF });
    let info = vk::ImageCreateInfo {
        p_next: next(&external),
        ..image_2d(Format::R32_UINT, 3, 2).tiling(vk::ImageTiling::LINEAR)
    };
    let (handle, needs) = gpu.unbound_image(&info);
    let image = gpu.place_image(handle, info, import(&gpu, counting_dma_buf().0, needs));
    let transfer = |cmd, [src_queue_family_index, dst_queue_family_index]: [u32; 2]| {
        let barriers = [info!(ImageMemoryBarrier2 {
            image: handle,
            subresource_range: Image::ALL,
            src_queue_family_index,
            dst_queue_family_index
        })];
        unsafe {
            gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().image_memory_barriers(&barriers))
        }
    };
    let result = gpu.buffer(24);
    borrow(&gpu, QUEUE_FAMILY_FOREIGN_EXT, transfer, |cmd| gpu.download(cmd, &image, 0, &result));
    let subresource = info!(ImageSubresource { aspect_mask: vk::ImageAspectFlags::COLOR });
    let pitch = unsafe { gpu.get_image_subresource_layout(handle, subresource) }.row_pitch as u32 / 4;
    assert_eq!(result.read::<u32>(), [0, 1, 2, pitch, pitch + 1, pitch + 2]);
}

#[test]
#[ignore = "needs a dma-buf heap: run scripts/test-dma-buf"]
fn a_refused_import_leaves_the_descriptor_open() {
    let gpu = Gpu::open();
    let file = counting_dma_buf().0;
    for (handle_type, size) in [(DMA_BUF, SIZE + 1), (OPAQUE_HANDLE, SIZE)] {
        let import = info!(ImportMemoryFdInfoKHR { handle_type, fd: file.as_raw_fd() });
        let result = gpu.try_allocate(size as u64, gpu.memory_type(!0, HOST), next(&import));
        assert_eq!(result.err(), Some(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
        gpu.reported("external-handle");
        assert!(file.metadata().is_ok());
    }
}
