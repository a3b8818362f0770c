//! The resources of one binding, and their descriptors.

use std::ptr::null;

use vk::DescriptorType as Type;

use crate::*;

/// The descriptors of one binding of set 0. The lists that do not suit `ty` are empty.
#[derive(Clone, Default)]
pub struct Binding {
    pub(crate) ty: Type,
    pub(crate) views: Vec<vk::TensorViewARM>,
    view_infos: Vec<vk::TensorViewCreateInfoARM>,
    pub(crate) buffers: Vec<vk::DescriptorBufferInfo>,
    ranges: Vec<vk::DeviceAddressRangeKHR>,
    pub(crate) images: Vec<vk::DescriptorImageInfo>,
    texels: Vec<vk::BufferView>,
    pub(crate) immutable_sampler: Option<vk::Sampler>,
}

impl Binding {
    pub fn tensors<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Self {
        let entry =
            |t: &Tensor| (t.view, info!(TensorViewCreateInfoARM { tensor: t.handle, format: t.desc.format }));
        let (views, view_infos) = tensors.into_iter().map(entry).unzip();
        Self { ty: Type::TENSOR_ARM, views, view_infos, ..Default::default() }
    }

    pub fn null_tensor() -> Self {
        let views = vec![Default::default()];
        let view_infos = vec![Default::default()];
        Self { ty: Type::TENSOR_ARM, views, view_infos, ..Default::default() }
    }

    pub fn buffer_range(ty: Type, buffer: &Buffer, offset: u64, range: u64) -> Self {
        let buffers = vec![vk::DescriptorBufferInfo { buffer: buffer.handle, offset, range }];
        let ranges = vec![vk::DeviceAddressRangeKHR { address: buffer.address + offset, size: range }];
        Self { ty, buffers, ranges, ..Default::default() }
    }

    pub fn buffers(buffers: &[Buffer]) -> Self {
        Self::array(buffers.iter().map(Self::from))
    }

    pub fn uniform(buffer: &Buffer) -> Self {
        Self::buffer_range(Type::UNIFORM_BUFFER, buffer, 0, buffer.size)
    }

    pub fn sampled(image: &Image, sampler: vk::Sampler) -> Self {
        let mut binding = Self { ty: Type::COMBINED_IMAGE_SAMPLER, ..image.into() };
        binding.images[0].sampler = sampler;
        binding
    }

    /// With the sampler in the set's layout.
    pub fn immutably_sampled(image: &Image, sampler: vk::Sampler) -> Self {
        Self { immutable_sampler: Some(sampler), ..Self::sampled(image, sampler) }
    }

    pub fn input_attachment(image: &Image) -> Self {
        Self { ty: Type::INPUT_ATTACHMENT, ..image.into() }
    }

    /// An image with no sampler, or a sampler with no image.
    pub fn separate(ty: Type, image: &Image, sampler: vk::Sampler) -> Self {
        Self { ty, ..Self::sampled(image, sampler) }
    }

    /// Joins descriptors of one type, other than tensors.
    pub fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        let mut array = Self::default();
        for element in elements {
            array.ty = element.ty;
            array.buffers.extend(element.buffers);
            array.ranges.extend(element.ranges);
            array.images.extend(element.images);
            array.texels.extend(element.texels);
        }
        array
    }

    pub fn texel_buffer(ty: Type, view: vk::BufferView) -> Self {
        Self { ty, texels: vec![view], ..Default::default() }
    }

    /// The result points into `self`.
    pub(crate) fn tensor_write(&self) -> vk::WriteDescriptorSetTensorARM {
        info!(WriteDescriptorSetTensorARM {
            tensor_view_count: self.count(),
            p_tensor_views: self.views.as_ptr()
        })
    }

    /// The result points into `self` and to `tensors`.
    pub(crate) fn write(
        &self,
        dst_set: vk::DescriptorSet,
        dst_binding: u32,
        tensors: &vk::WriteDescriptorSetTensorARM,
    ) -> vk::WriteDescriptorSet<'static> {
        info!(WriteDescriptorSet {
            p_next: if self.ty == Type::TENSOR_ARM { next(tensors) } else { null() },
            dst_set,
            dst_binding,
            descriptor_count: self.count(),
            descriptor_type: self.ty,
            p_image_info: self.images.first().map_or(null(), |_| self.images.as_ptr()),
            p_buffer_info: self.buffers.first().map_or(null(), |_| self.buffers.as_ptr()),
            p_texel_buffer_view: self.texels.first().map_or(null(), |_| self.texels.as_ptr()),
        })
    }

    pub(crate) fn count(&self) -> u32 {
        (self.views.len() + self.buffers.len() + self.images.len() + self.texels.len()) as u32
    }

    /// Writes one element's descriptor for a descriptor buffer.
    pub fn buffer_descriptor(&self, device: &Device, element: usize, bytes: &mut [u8]) {
        let (tensor, address);
        let mut info = info!(DescriptorGetInfoEXT { ty: self.ty });
        if let Some(&tensor_view) = self.views.get(element) {
            tensor = info!(DescriptorGetTensorInfoARM { tensor_view });
            info.p_next = next(&tensor);
        } else if let Some(range) = self.ranges.get(element) {
            address = info!(DescriptorAddressInfoEXT { address: range.address, range: range.size });
            info.data.p_storage_buffer = &address;
        } else {
            info.data.p_storage_image = &self.images[element];
        }
        unsafe { device.descriptor_buffer.get_descriptor(&info, bytes) }
    }

    /// Writes one element's descriptor for a heap.
    pub fn heap_descriptor(&self, device: &Device, element: usize, bytes: &mut [u8]) -> VkResult<()> {
        let data = match self.view_infos.get(element) {
            Some(view) if view.tensor.is_null() => Default::default(),
            Some(view) => vk::ResourceDescriptorDataEXT { p_tensor_arm: view },
            None => vk::ResourceDescriptorDataEXT { p_address_range: &self.ranges[element] },
        };
        let info = info!(ResourceDescriptorInfoEXT { ty: self.ty, data });
        let target = vk::HostAddressRangeEXT { address: bytes.as_mut_ptr().cast(), size: bytes.len() };
        unsafe { device.arm.write_resource_descriptors_ext(device.handle(), 1, &info, &target) }.result()
    }
}

impl From<&Tensor> for Binding {
    fn from(tensor: &Tensor) -> Self {
        Self::tensors([tensor])
    }
}

impl From<&Buffer> for Binding {
    fn from(buffer: &Buffer) -> Self {
        Self::buffer_range(Type::STORAGE_BUFFER, buffer, 0, buffer.size)
    }
}

impl From<&Image> for Binding {
    fn from(image: &Image) -> Self {
        let images = vec![info!(DescriptorImageInfo {
            image_view: image.view,
            image_layout: vk::ImageLayout::GENERAL
        })];
        Self { ty: Type::STORAGE_IMAGE, images, ..Default::default() }
    }
}

/// Lists tensors, storage buffers, storage images and other [`Binding`]s, from binding 0 on.
#[macro_export]
macro_rules! bindings {
    ($($resource:expr),* $(,)?) => { vec![$($crate::Binding::from($resource)),*] };
}
