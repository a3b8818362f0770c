//! Running a compiled program on a driver, with its memory between guard pages.

use std::sync::Arc;

use softtensor_conformance::*;
use vk::DescriptorType;

use crate::pages::Pages;
use crate::tree::{Program, Storage, View, ViewKind};
use crate::types::{Basic, Kind};

const HOST_POINTER: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
/// Regions start at a multiple of this.
const ALIGNMENT: usize = 64;

/// What a dispatch left.
pub struct Memories {
    /// The bytes of each region. Those that the program does not use have none.
    pub regions: Vec<Option<Vec<u8>>>,
    pub has_dead_canary: bool,
}

/// A region in imported memory.
struct Placed {
    pages: Pages,
    /// The region's bytes in the pages.
    range: std::ops::Range<usize>,
    /// It starts at the region.
    buffer: Buffer,
}

fn format(element: Basic) -> Format {
    let channels =
        ["R", "G", "B", "A"][..element.len as usize].iter().map(|name| format!("{name}{}", element.bits));
    let suffix = match element.kind {
        Kind::Signed => "SINT",
        Kind::Float => "SFLOAT",
        _ => "UINT",
    };
    let name = format!("{}_{suffix}", channels.collect::<String>());
    let core_formats = 0..=Format::R64G64B64A64_SFLOAT.as_raw();
    core_formats.map(Format::from_raw).find(|format| format!("{format:?}") == name).unwrap()
}

/// A buffer in imported memory.
fn buffer(gpu: &Gpu, memory: Memory, offset: u64, size: u64) -> Buffer {
    use vk::BufferUsageFlags as Usage;
    let shaders = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
    let usage = shaders | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let external = info!(ExternalMemoryBufferCreateInfo { handle_types: HOST_POINTER });
    let info = info!(BufferCreateInfo { p_next: next(&external), size, usage });
    // SAFETY: the structures are live locals, and the handles are the device's.
    unsafe {
        let handle = gpu.own(gpu.create_buffer(&info, None).unwrap());
        gpu.bind_buffer_memory(handle, memory.handle, offset).unwrap();
        let address = gpu.get_buffer_device_address(&info!(BufferDeviceAddressInfo { buffer: handle }));
        Buffer { handle, memory, size, address }
    }
}

/// Puts bytes right after one guard page, or right before the other. The result must outlive the device.
fn place(gpu: &Gpu, bytes: &[u8], is_at_end: bool) -> Placed {
    let size = bytes.len().next_multiple_of(ALIGNMENT);
    let mut pages = Pages::new(size);
    let start = if is_at_end { pages.bytes().len() - size } else { 0 };
    let range = start..start + bytes.len();
    pages.bytes()[range.clone()].copy_from_slice(bytes);

    let p_host_pointer = pages.bytes().as_mut_ptr().cast();
    let import = info!(ImportMemoryHostPointerInfoEXT { handle_type: HOST_POINTER, p_host_pointer });
    let flags = info!(MemoryAllocateFlagsInfo {
        p_next: next(&import),
        flags: vk::MemoryAllocateFlags::DEVICE_ADDRESS
    });
    let needs = info!(MemoryRequirements { size: pages.bytes().len() as u64, memory_type_bits: !0 });
    let memory = gpu.allocate_with(needs, next(&flags));
    Placed { pages, range, buffer: buffer(gpu, memory, start as u64, bytes.len() as u64) }
}

fn tensor(gpu: &Gpu, view: &View, placed: &Placed) -> Tensor {
    let wide = |numbers: &[u32]| Vec::from_iter(numbers.iter().copied().map(i64::from));
    let desc = Desc::strided(format(view.element), &wide(&view.shape), &wide(&view.strides));
    let external = info!(ExternalMemoryTensorCreateInfoARM { handle_types: HOST_POINTER });
    let handle = gpu.try_tensor(&desc, next(&external)).unwrap();
    gpu.place(handle, &desc, placed.buffer.memory, placed.range.start as u64 + u64::from(view.offset))
}

fn image(gpu: &Gpu, view: &View) -> Image {
    let extent = |axis| view.shape.iter().rev().nth(axis).copied().unwrap_or(1);
    let mut info = image_2d(format(view.element), extent(0), extent(1));
    info.extent.depth = extent(2);
    info.image_type = vk::ImageType::from_raw(view.shape.len() as i32 - 1);
    gpu.image(info)
}

fn buffer_binding(gpu: &Gpu, view: &View, placed: &Placed) -> Binding {
    let offset = u64::from(view.offset);
    let stride = u64::from(view.strides[0]);
    let extent = u64::from(view.shape[0]);
    let ty = match view.kind {
        ViewKind::BufferArray => {
            let start = placed.range.start as u64 + offset;
            let part = |index| buffer(gpu, placed.buffer.memory, start + index * stride, stride);
            return Binding::buffers(&Vec::from_iter((0..extent).map(part)));
        }
        ViewKind::UniformBuffer => DescriptorType::UNIFORM_BUFFER,
        _ => DescriptorType::STORAGE_BUFFER,
    };
    Binding::buffer_range(ty, &placed.buffer, offset, stride * extent)
}

/// `views` are those that the module uses. The error says which call failed.
pub fn run(
    instance: &Arc<Instance>,
    program: &Program,
    views: &[usize],
    spirv: &[u32],
    is_at_end: bool,
) -> Result<Memories, String> {
    // Declared before the device, so that the pages outlive it.
    let mut regions = Vec::from_iter(program.regions.iter().map(|_| None));
    let gpu = Gpu::on(instance.clone(), Config { robust: true, ..Default::default() });
    let mut push = [0u64; 16];
    let mut bindings = Vec::new();
    let mut images = Vec::new();
    for view in views.iter().map(|&view| &program.views[view]).filter(|view| view.kind != ViewKind::Shared) {
        let initial = &program.regions[view.region].initial;
        let placed = regions[view.region].get_or_insert_with(|| place(&gpu, initial, is_at_end));
        match view.kind {
            ViewKind::Address { push_offset, .. } => {
                push[push_offset as usize / 8] = placed.buffer.address + u64::from(view.offset);
            }
            ViewKind::Tensor { .. } => bindings.push(Binding::from(&tensor(&gpu, view, placed))),
            ViewKind::StorageImage | ViewKind::SampledImage => {
                let image = image(&gpu, view);
                let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
                let is_sampled = view.kind == ViewKind::SampledImage;
                bindings.push(if is_sampled {
                    Binding::sampled(&image, sampler)
                } else {
                    Binding::from(&image)
                });
                images.push((image, placed.buffer));
            }
            _ => bindings.push(buffer_binding(&gpu, view, placed)),
        }
    }
    let mut specialization = vec![program.workgroup_size[0]];
    for variable in &program.variables {
        match variable.storage {
            Storage::Push { offset, value } => push[offset as usize / 8] = value,
            // They are numbered in order.
            Storage::Specialization { value, .. } => specialization.push(value as u32),
            _ => {}
        }
    }

    let explain = |call: &str, code: vk::Result| {
        let messages = Vec::from_iter(instance.messages().into_iter().map(|message| message.text));
        format!("{call} gave {code:?}: {}", messages.join("; "))
    };
    let bound = gpu.bound(Model::Set, bindings);
    let options = ShaderOptions { specialization: &specialization, ..Default::default() };
    let pipeline =
        gpu.try_pipeline(spirv, &bound, options).map_err(|code| explain("pipeline creation", code))?;
    let kernel = Kernel { pipeline, bound };
    gpu.try_run(|cmd| {
        images.iter().for_each(|(image, buffer)| gpu.upload(cmd, buffer, image, 0));
        gpu.barrier(cmd);
        kernel.bound.push_constants(&gpu, cmd, &push);
        kernel.dispatch(&gpu, cmd, program.workgroups);
        gpu.barrier(cmd);
        images.iter().for_each(|(image, buffer)| gpu.download(cmd, image, 0, buffer));
    })
    .map_err(|code| explain("the dispatch", code))?;
    if let Some(message) = instance.messages().into_iter().find(|message| message.is_error) {
        return Err(format!("the driver reported {}: {}", message.id, message.text));
    }

    let is_damaged = |placed: &mut Placed| !placed.pages.is_intact_around(placed.range.clone());
    let contents = |placed: &mut Placed| placed.pages.bytes()[placed.range.clone()].to_vec();
    Ok(Memories {
        has_dead_canary: regions.iter_mut().flatten().any(is_damaged),
        regions: regions.iter_mut().map(|placed| placed.as_mut().map(contents)).collect(),
    })
}
