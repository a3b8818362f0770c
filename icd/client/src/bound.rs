//! One list of resources, given to a pipeline through any binding model.

use std::ptr::null;

use vk::DescriptorType as Type;

use crate::*;

/// The ways to give descriptors to a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Set,
    UpdateAfterBind,
    Template,
    Push,
    DescriptorBuffer,
    /// Without images.
    Heap,
}

impl Model {
    pub const ALL: [Self; 6] =
        [Self::Set, Self::UpdateAfterBind, Self::Template, Self::Push, Self::DescriptorBuffer, Self::Heap];
}

/// The bytes that a descriptor gets in a heap or in a template's data: no less than any driver needs.
const SLOT: usize = 256;

/// Resources with their layouts and their written descriptors.
pub struct Bound {
    pub model: Model,
    pub point: vk::PipelineBindPoint,
    pub set_layout: vk::DescriptorSetLayout,
    /// Null for heaps. For shaders it has 128 bytes of push constants.
    pub layout: vk::PipelineLayout,
    pub set: vk::DescriptorSet,
    /// The descriptor buffer or heap.
    pub storage: Option<Buffer>,
    bindings: Vec<Binding>,
    /// These point into `bindings`. They are built once, so that benchmarks time the driver alone.
    writes: Vec<vk::WriteDescriptorSet<'static>>,
    tensor_writes: Vec<vk::WriteDescriptorSetTensorARM>,
    template_data: Vec<u64>,
    template: vk::DescriptorUpdateTemplate,
    /// Each binding's offset and array stride in the storage or in the template's data.
    places: Vec<(usize, usize)>,
    reserved: std::ops::Range<u64>,
}

impl Device {
    pub fn try_bound_at(
        &self,
        point: vk::PipelineBindPoint,
        model: Model,
        bindings: Vec<Binding>,
    ) -> VkResult<Bound> {
        let mut end = 0;
        let slots = |binding: &Binding| {
            end += binding.count() as usize * SLOT;
            (end - binding.count() as usize * SLOT, SLOT)
        };
        let mut bound = Bound {
            places: bindings.iter().map(slots).collect(),
            model,
            point,
            bindings,
            set_layout: Default::default(),
            layout: Default::default(),
            set: Default::default(),
            template: Default::default(),
            storage: None,
            writes: Vec::new(),
            tensor_writes: Vec::new(),
            template_data: Vec::new(),
            reserved: 0..0,
        };
        if model != Model::Heap {
            bound.create_layouts(self)?;
        }
        match model {
            Model::Set | Model::UpdateAfterBind => bound.allocate_set(self)?,
            Model::Template => bound.create_template(self)?,
            Model::Push => {}
            Model::DescriptorBuffer => bound.create_descriptor_buffer(self)?,
            Model::Heap => bound.create_heap(self, end as u64)?,
        }
        let bindings = std::mem::take(&mut bound.bindings);
        bound.try_set_bindings(self, bindings)?;
        Ok(bound)
    }
}

impl Bound {
    fn stages(&self) -> vk::ShaderStageFlags {
        match self.point {
            vk::PipelineBindPoint::GRAPHICS => vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT,
            vk::PipelineBindPoint::COMPUTE => vk::ShaderStageFlags::COMPUTE,
            _ => vk::ShaderStageFlags::ALL,
        }
    }

    fn create_layouts(&mut self, device: &Device) -> VkResult<()> {
        use vk::DescriptorSetLayoutCreateFlags as Flags;
        let stage_flags = self.stages();
        let entry = |(binding, b): (u32, &Binding)| {
            info!(DescriptorSetLayoutBinding {
                binding,
                descriptor_type: b.ty,
                descriptor_count: b.count(),
                p_immutable_samplers: b.immutable_sampler.as_ref().map_or(null(), std::ptr::from_ref),
                stage_flags: if b.ty == Type::INPUT_ATTACHMENT {
                    vk::ShaderStageFlags::FRAGMENT
                } else {
                    stage_flags
                }
            })
        };
        let entries: Vec<_> = (0..).zip(&self.bindings).map(entry).collect();
        let after_bind = vec![vk::DescriptorBindingFlags::UPDATE_AFTER_BIND; entries.len()];
        let after_bind = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&after_bind);
        let (flags, p_next) = match self.model {
            Model::UpdateAfterBind => (Flags::UPDATE_AFTER_BIND_POOL, next(&after_bind)),
            Model::Push => (Flags::PUSH_DESCRIPTOR_KHR, null()),
            Model::DescriptorBuffer => (Flags::DESCRIPTOR_BUFFER_EXT, null()),
            _ => (Flags::empty(), null()),
        };
        let info = info!(DescriptorSetLayoutCreateInfo { p_next, flags }).bindings(&entries);
        self.set_layout = device.own(unsafe { device.create_descriptor_set_layout(&info, None) }?);
        let sets = [self.set_layout];
        let ranges = [vk::PushConstantRange { stage_flags, offset: 0, size: 128 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let is_graph = self.point == vk::PipelineBindPoint::DATA_GRAPH_ARM;
        let info = if is_graph { info } else { info.push_constant_ranges(&ranges) };
        self.layout = device.own(unsafe { device.create_pipeline_layout(&info, None) }?);

        Ok(())
    }

    fn allocate_set(&mut self, device: &Device) -> VkResult<()> {
        let size = |b: &Binding| vk::DescriptorPoolSize { ty: b.ty, descriptor_count: b.count() };
        let sizes: Vec<_> = self.bindings.iter().map(size).collect();
        let flags = match self.model {
            Model::UpdateAfterBind => vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND,
            _ => Default::default(),
        };
        let info = info!(DescriptorPoolCreateInfo { flags, max_sets: 1 }).pool_sizes(&sizes);
        let descriptor_pool = device.own(unsafe { device.create_descriptor_pool(&info, None) }?);
        let layouts = [self.set_layout];
        let info = info!(DescriptorSetAllocateInfo { descriptor_pool }).set_layouts(&layouts);
        self.set = unsafe { device.allocate_descriptor_sets(&info) }?[0];

        Ok(())
    }

    fn create_template(&mut self, device: &Device) -> VkResult<()> {
        self.allocate_set(device)?;
        let entry = |((dst_binding, b), &(offset, stride)): ((u32, &Binding), _)| {
            let descriptor_count = b.count();
            let descriptor_type = b.ty;
            info!(DescriptorUpdateTemplateEntry {
                dst_binding,
                descriptor_count,
                descriptor_type,
                offset,
                stride
            })
        };
        let entries: Vec<_> = (0..).zip(&self.bindings).zip(&self.places).map(entry).collect();
        let info = info!(DescriptorUpdateTemplateCreateInfo { descriptor_set_layout: self.set_layout })
            .descriptor_update_entries(&entries);
        self.template = device.own(unsafe { device.create_descriptor_update_template(&info, None) }?);

        Ok(())
    }

    fn create_descriptor_buffer(&mut self, device: &Device) -> VkResult<()> {
        let sizes: vk::PhysicalDeviceDescriptorBufferPropertiesEXT = device.instance.properties();
        let tensors: vk::PhysicalDeviceDescriptorBufferTensorPropertiesARM = device.instance.properties();
        for (index, binding) in self.bindings.iter().enumerate() {
            let size = match binding.ty {
                Type::TENSOR_ARM => tensors.tensor_descriptor_size,
                Type::STORAGE_BUFFER => sizes.storage_buffer_descriptor_size,
                Type::UNIFORM_BUFFER => sizes.uniform_buffer_descriptor_size,
                Type::STORAGE_IMAGE => sizes.storage_image_descriptor_size,
                _ => sizes.combined_image_sampler_descriptor_size,
            };
            let offset = unsafe {
                device
                    .descriptor_buffer
                    .get_descriptor_set_layout_binding_offset(self.set_layout, index as u32)
            };
            self.places[index] = (offset as usize, size);
        }
        let size = unsafe { device.descriptor_buffer.get_descriptor_set_layout_size(self.set_layout) };
        self.storage = Some(device.try_buffer_for(size, Self::buffer_usage())?);

        Ok(())
    }

    fn buffer_usage() -> vk::BufferUsageFlags {
        use vk::BufferUsageFlags as U;
        U::RESOURCE_DESCRIPTOR_BUFFER_EXT | U::SAMPLER_DESCRIPTOR_BUFFER_EXT | U::SHADER_DEVICE_ADDRESS
    }

    fn create_heap(&mut self, device: &Device, used: u64) -> VkResult<()> {
        let heaps: vk::PhysicalDeviceDescriptorHeapPropertiesEXT = device.instance.properties();
        self.reserved = used..used + heaps.min_resource_heap_reserved_range;
        self.storage =
            Some(device.try_buffer_for(self.reserved.end, vk::BufferUsageFlags::DESCRIPTOR_HEAP_EXT)?);

        Ok(())
    }

    fn storage(&self) -> Buffer {
        self.storage.expect("this model keeps its descriptors in a buffer")
    }

    /// Where a binding's descriptors start in `storage`.
    pub fn offset(&self, binding: usize) -> u64 {
        self.places[binding].0 as u64
    }

    /// How a pipeline's bindings find their descriptors in the heap.
    pub fn heap_mappings(&self) -> Vec<vk::DescriptorSetAndBindingMappingEXT> {
        let mapping = |(first_binding, &(offset, stride)): (u32, &(usize, usize))| {
            let heap_offset = offset as u32;
            let heap_array_stride = stride as u32;
            let constant_offset =
                info!(DescriptorMappingSourceConstantOffsetEXT { heap_offset, heap_array_stride });
            info!(DescriptorSetAndBindingMappingEXT {
                first_binding,
                binding_count: 1,
                resource_mask: vk::SpirvResourceTypeFlagsEXT::ALL,
                source: vk::DescriptorMappingSourceEXT::HEAP_WITH_CONSTANT_OFFSET,
                source_data: vk::DescriptorMappingSourceDataEXT { constant_offset },
            })
        };
        (0..).zip(&self.places).map(mapping).collect()
    }

    /// Replaces the resources by others of the same types, and writes their descriptors.
    pub fn try_set_bindings(&mut self, device: &Device, bindings: Vec<Binding>) -> VkResult<()> {
        self.bindings = bindings;
        self.tensor_writes = self.bindings.iter().map(Binding::tensor_write).collect();
        let write =
            |(index, b): (usize, &Binding)| b.write(self.set, index as u32, &self.tensor_writes[index]);
        self.writes = self.bindings.iter().enumerate().map(write).collect();
        if self.model == Model::Template {
            self.template_data = self.template_data();
        }
        self.try_update(device)?;

        Ok(())
    }

    /// Each descriptor's binding, array element and offset.
    fn descriptors(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.places.iter().enumerate().flat_map(|(index, &(offset, stride))| {
            (0..self.bindings[index].count() as usize)
                .map(move |element| (index, element, offset + element * stride))
        })
    }

    /// Writes the descriptors again. Push descriptors are written by `bind`.
    pub fn try_update(&self, device: &Device) -> VkResult<()> {
        match self.model {
            Model::Set | Model::UpdateAfterBind => unsafe {
                device.update_descriptor_sets(&self.writes, &[])
            },
            Model::Template => unsafe {
                device.update_descriptor_set_with_template(
                    self.set,
                    self.template,
                    self.template_data.as_ptr().cast(),
                )
            },
            Model::Push => {}
            Model::DescriptorBuffer | Model::Heap => {
                for (index, element, offset) in self.descriptors() {
                    let size = self.places[index].1;
                    let address = self.storage().memory.at(offset as u64, size);
                    let bytes = unsafe { std::slice::from_raw_parts_mut(address, size) };
                    match self.model {
                        Model::Heap => self.bindings[index].heap_descriptor(device, element, bytes)?,
                        _ => self.bindings[index].buffer_descriptor(device, element, bytes),
                    }
                }
            }
        }

        Ok(())
    }

    fn template_data(&self) -> Vec<u64> {
        let mut data = vec![0u64; self.descriptors().count() * SLOT / 8];
        for (index, element, offset) in self.descriptors() {
            let binding = &self.bindings[index];
            let slot = data[offset / 8..].as_mut_ptr();
            unsafe {
                match binding.ty {
                    Type::TENSOR_ARM => *slot.cast() = binding.views[element],
                    Type::STORAGE_BUFFER | Type::UNIFORM_BUFFER => *slot.cast() = binding.buffers[element],
                    _ => *slot.cast() = binding.images[element],
                }
            }
        }
        data
    }

    pub fn bind(&self, device: &Device, cmd: vk::CommandBuffer) {
        let point = self.point;
        let layout = self.layout;
        match self.model {
            Model::Set | Model::UpdateAfterBind | Model::Template => unsafe {
                device.cmd_bind_descriptor_sets(cmd, point, layout, 0, &[self.set], &[])
            },
            Model::Push => unsafe {
                device.push_descriptor.cmd_push_descriptor_set(cmd, point, layout, 0, &self.writes)
            },
            Model::DescriptorBuffer => unsafe {
                let address = self.storage().address;
                let usage = Self::buffer_usage();
                let buffers = [info!(DescriptorBufferBindingInfoEXT { address, usage })];
                device.descriptor_buffer.cmd_bind_descriptor_buffers(cmd, &buffers);
                device.descriptor_buffer.cmd_set_descriptor_buffer_offsets(cmd, point, layout, 0, &[0], &[0]);
            },
            Model::Heap => {
                let Buffer { address, size, .. } = self.storage();
                let info = info!(BindHeapInfoEXT {
                    heap_range: vk::DeviceAddressRangeKHR { address, size },
                    reserved_range_offset: self.reserved.start,
                    reserved_range_size: self.reserved.end - self.reserved.start,
                });
                unsafe { device.arm.cmd_bind_resource_heap_ext(cmd, &info) }
            }
        }
    }

    pub fn push_constants<T: bytemuck::Pod>(&self, device: &Device, cmd: vk::CommandBuffer, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        if self.model == Model::Heap {
            let data = vk::HostAddressRangeConstEXT { address: bytes.as_ptr().cast(), size: bytes.len() };
            unsafe { device.arm.cmd_push_data_ext(cmd, &info!(PushDataInfoEXT { data })) }
        } else {
            unsafe { device.cmd_push_constants(cmd, self.layout, self.stages(), 0, bytes) }
        }
    }
}
