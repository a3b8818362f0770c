//! The tensors, buffers and images that hold a model's resources.

use std::collections::HashMap;
use std::ptr::null;

use anyhow::{Context, Result, bail, ensure};
use softtensor_client::{
    Binding, Buffer, Desc, DescriptorTypeValues, Device, Image, Tensor, image_2d, info, vk,
};
use softtensor_vgf::{Model, Resource};
use vk::{DescriptorType as Type, TensorUsageFlagsARM as Usage};

use crate::model::{describe, descriptor_type, format, layout};

pub enum Storage {
    Tensor(Tensor),
    Buffer(Buffer),
    /// With the buffer through which its texels come and go.
    Image(Image, Buffer, Option<vk::Sampler>),
}

pub fn tensor_desc(resource: &Resource) -> Result<Desc> {
    let shape: Vec<_> = layout(resource)?.dims().iter().map(|&length| length as i64).collect();
    Ok(Desc::linear(format(resource), &shape).also(Usage::DATA_GRAPH))
}

impl Storage {
    /// It starts as zeros. Tensors are packed, since no other program shares their memory.
    fn new(device: &Device, resource: &Resource) -> Result<Self> {
        use vk::BufferUsageFlags as BufferUsage;
        let size = layout(resource)?.size() as u64;
        let usage = BufferUsage::STORAGE_BUFFER | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
        Ok(match descriptor_type(resource) {
            Type::TENSOR_ARM => {
                let desc = tensor_desc(resource)?;
                let handle = device.try_tensor(&desc, null())?;
                let memory = device.try_allocate_with(device.needs(handle), null())?;
                memory.fill(0);
                Self::Tensor(device.try_place(handle, &desc, memory, 0)?)
            }
            // Arm's tools write the number of a uniform buffer for a storage buffer too.
            Type::STORAGE_BUFFER | Type::UNIFORM_BUFFER => Self::Buffer(device.try_buffer_for(size, usage)?),
            ty @ (Type::STORAGE_IMAGE | Type::COMBINED_IMAGE_SAMPLER) => {
                let ([height, width, _] | [1, height, width, _]) = resource.shape[..] else {
                    bail!(
                        "an image must have the shape [height, width, channels] or [1, height, width, channels]"
                    )
                };
                let is_sampled = ty == Type::COMBINED_IMAGE_SAMPLER;
                let mut info = image_2d(format(resource), width.try_into()?, height.try_into()?);
                info.usage &=
                    !if is_sampled { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::SAMPLED };
                let (handle, needs) = device.try_unbound_image(&info)?;
                let memory_type = device.try_memory_type(needs.memory_type_bits, Default::default())?;
                let image = device.try_place_image(
                    handle,
                    info,
                    device.try_allocate(needs.size, memory_type, null())?,
                )?;
                ensure!(image.bytes(0) == size, "its last axis is not the channels of {:?}", info.format);
                let sampler = is_sampled.then(|| sampler(device, resource)).transpose()?;
                let storage = Self::Image(image, device.try_buffer_for(size, usage)?, sampler);
                storage.write(device, &[])?;
                storage
            }
            other => bail!("the descriptor type {other:?} is not a tensor, a buffer or an image"),
        })
    }

    pub fn binding(&self) -> Binding {
        match self {
            Self::Tensor(tensor) => tensor.into(),
            Self::Buffer(buffer) => buffer.into(),
            Self::Image(image, _, Some(sampler)) => Binding::sampled(image, *sampler),
            Self::Image(image, _, None) => image.into(),
        }
    }

    pub fn write(&self, device: &Device, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Tensor(tensor) => tensor.memory.write(0, bytes),
            Self::Buffer(buffer) => buffer.memory.write(0, bytes),
            Self::Image(image, buffer, _) => {
                buffer.memory.write(0, bytes);
                device.try_run(|cmd| device.upload(cmd, buffer, image, 0))?;
            }
        }
        Ok(())
    }

    pub fn read(&self, device: &Device) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Tensor(tensor) => tensor.memory.read(0, tensor.desc.packed_size()),
            Self::Buffer(buffer) => buffer.read(),
            Self::Image(image, buffer, _) => {
                device.try_run(|cmd| device.download(cmd, image, 0, buffer))?;
                buffer.read()
            }
        })
    }
}

fn sampler(device: &Device, resource: &Resource) -> Result<vk::Sampler> {
    let clamped = vk::SamplerAddressMode::CLAMP_TO_EDGE.as_raw() as u32;
    let [min, mag, u, v, border] =
        resource.sampler.unwrap_or([0, 0, clamped, clamped, 0]).map(|value| value as i32);
    let info = info!(SamplerCreateInfo {
        min_filter: vk::Filter::from_raw(min),
        mag_filter: vk::Filter::from_raw(mag),
        address_mode_u: vk::SamplerAddressMode::from_raw(u),
        address_mode_v: vk::SamplerAddressMode::from_raw(v),
        border_color: vk::BorderColor::from_raw(border),
    });
    // SAFETY: the structure holds no pointer.
    Ok(device.own(unsafe { device.create_sampler(&info, None) }?))
}

/// By resource, for all that is an input or an output or that a segment binds.
pub fn create_all(device: &Device, model: &Model) -> Result<HashMap<usize, Storage>> {
    let terminals = model.inputs.iter().chain(&model.outputs).map(|terminal| terminal.resource);
    let bound = model.segments.iter().flat_map(|segment| &segment.bindings).map(|binding| binding.resource);
    let mut all = HashMap::new();
    for index in terminals.chain(bound) {
        if let std::collections::hash_map::Entry::Vacant(entry) = all.entry(index) {
            let resource = &model.resources[index];
            let context = || format!("cannot create resource {index}, {}", describe(resource));
            entry.insert(Storage::new(device, resource).with_context(context)?);
        }
    }
    for (direction, terminals) in [("input", &model.inputs), ("output", &model.outputs)] {
        for (index, terminal) in terminals.iter().enumerate() {
            if let Storage::Tensor(tensor) = &all[&terminal.resource] {
                device.try_name(tensor.handle, &std::ffi::CString::new(format!("{direction}_{index}"))?)?;
            }
        }
    }
    Ok(all)
}
