//! Copies of images with no queue.

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn the_host_copies_boxes_to_between_and_from_images() {
    let gpu = Gpu::open();
    let host = ash::ext::host_image_copy::Device::new(&gpu.instance, &gpu);
    let layout = vk::ImageLayout::GENERAL;
    let info = image_2d(Format::R32_UINT, 4, 3).array_layers(2);
    let [first, second] =
        [(); 2].map(|()| gpu.image(info.usage(info.usage | vk::ImageUsageFlags::HOST_TRANSFER_EXT)));
    [&first, &second].into_iter().for_each(|image| gpu.write_image(image, 0, &[0u32; 24]));
    let image_subresource = first.level(0).image_subresource;
    let image_extent = vk::Extent3D { width: 2, height: 2, depth: 1 };
    let at = |x, y| vk::Offset3D { x, y, z: 0 };

    let source = iota(30);
    let regions = [info!(MemoryToImageCopyEXT {
        p_host_pointer: next(&source[1]),
        memory_row_length: 5,
        memory_image_height: 3,
        image_subresource,
        image_offset: at(1, 1),
        image_extent
    })];
    let upload = info!(CopyMemoryToImageInfoEXT { dst_image: first.handle, dst_image_layout: layout })
        .regions(&regions);
    unsafe { host.copy_memory_to_image(&upload) }.unwrap();
    let layers = [[0, 0, 0, 0, 0, 1, 2, 0, 0, 6, 7, 0], [0, 0, 0, 0, 0, 16, 17, 0, 0, 21, 22, 0]];
    assert_eq!(gpu.read_image::<[u32; 12]>(&first, 0), layers);

    let regions = [info!(ImageCopy2 {
        src_subresource: image_subresource,
        src_offset: at(1, 1),
        dst_subresource: image_subresource,
        dst_offset: at(2, 0),
        extent: image_extent
    })];
    let copy = info!(CopyImageToImageInfoEXT {
        src_image: first.handle,
        src_image_layout: layout,
        dst_image: second.handle,
        dst_image_layout: layout
    });
    unsafe { host.copy_image_to_image(&copy.regions(&regions)) }.unwrap();

    let mut read = [99u32; 12];
    let regions = [info!(ImageToMemoryCopyEXT {
        p_host_pointer: next_mut(&mut read),
        memory_row_length: 3,
        image_subresource,
        image_offset: at(2, 0),
        image_extent
    })];
    let download = info!(CopyImageToMemoryInfoEXT { src_image: second.handle, src_image_layout: layout })
        .regions(&regions);
    unsafe { host.copy_image_to_memory(&download) }.unwrap();
    assert_eq!(read, [1, 2, 99, 6, 7, 99, 16, 17, 99, 21, 22, 99]);
}
