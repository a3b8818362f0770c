//! Tensor objects: requirements, binding, views and aliasing.

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn packed_tensors_need_exactly_their_data_and_optimal_ones_are_row_major() {
    with_profile("default", || {
        let gpu = Gpu::open();
        for format in all_formats() {
            for desc in [Desc::linear(format, &[3, 5, 7]), Desc::optimal(format, &[3, 5, 7])] {
                let data = random_bytes(2, desc.packed_size());
                let tensor = gpu.tensor_from(&desc, &data);
                assert!(gpu.needs(tensor.handle).alignment <= 64);
                assert_eq!(tensor.memory.bytes(), data, "{desc:?}");
            }
        }
    });
}

#[test]
fn requirements_are_the_same_with_and_without_an_object() {
    let gpu = Gpu::open();
    let strided = Desc::strided(Format::R16_UINT, &[3, 5], &[1 << 32, 2]);
    assert!(gpu.needs(gpu.unbound(&strided)).size >= 3 << 32);
    for desc in [words(&[1]), Desc::optimal(Format::R8_SINT, &[2, 3, 2, 3, 2, 3, 2, 3]), strided] {
        let description = desc.description();
        let create = info!(TensorCreateInfoARM { p_description: &description });
        let (info, mut early) =
            (info!(DeviceTensorMemoryRequirementsARM { p_create_info: &create }), Default::default());
        unsafe { gpu.arm.get_device_tensor_memory_requirements_arm(gpu.handle(), &info, &mut early) };
        let late = gpu.needs(gpu.unbound(&desc));
        assert_eq!(format!("{:?}", early.memory_requirements), format!("{late:?}"));
        assert!(late.alignment.is_power_of_two() && late.size >= desc.packed_size() as u64);
    }
}

#[test]
fn tensors_can_be_created_at_the_advertised_limits() {
    let gpu = Gpu::open();
    let limits: vk::PhysicalDeviceTensorPropertiesARM = gpu.instance.properties();
    let longest =
        limits.max_per_dimension_tensor_elements.min(limits.max_tensor_elements).min(limits.max_tensor_size);
    assert!(gpu.needs(gpu.unbound(&Desc::linear(Format::R8_UINT, &[longest as i64]))).size >= longest);
    let widest = limits.max_tensor_stride.min(limits.max_tensor_size as i64);
    assert!(
        gpu.needs(gpu.unbound(&Desc::strided(Format::R8_UINT, &[1, 1], &[widest, 1]))).size >= widest as u64
    );
}

#[test]
fn one_call_binds_several_tensors_into_one_allocation() {
    let gpu = Gpu::open();
    let tensors = [0; 3].map(|_| gpu.unbound(&words(&[10])));
    let needs = gpu.needs(tensors[0]);
    let step = needs.size.next_multiple_of(needs.alignment);
    let memory = gpu.allocate(needs.size(3 * step));
    let bind = |(index, tensor)| {
        info!(BindTensorMemoryInfoARM { tensor, memory: memory.handle, memory_offset: index * step })
    };
    gpu.try_bind_all(&Vec::from_iter((0..).zip(tensors).map(bind))).unwrap();
    memory.fill(0);
    memory.write(step, &iota(10));
    gpu.run(|cmd| gpu.copy(cmd, tensors[1], tensors[2]));
    assert_eq!((memory.read::<u32>(0, 10), memory.read::<u32>(2 * step, 10)), (vec![0; 10], iota(10)));
}

#[test]
fn a_tensor_can_have_a_dedicated_allocation() {
    let gpu = Gpu::open();
    let desc = Desc::optimal(Format::R32_UINT, &[6, 7]);
    let tensor = gpu.unbound(&desc);
    let memory =
        gpu.allocate_with(gpu.needs(tensor), next(&info!(MemoryDedicatedAllocateInfoTensorARM { tensor })));
    let tensor = gpu.place(tensor, &desc, memory, 0);
    gpu.write(&tensor, &iota(42));
    assert_eq!(gpu.read::<u32>(&tensor), iota(42));
}

#[test]
fn tensors_and_a_buffer_alias_one_allocation() {
    let gpu = Gpu::open();
    let (flat, columns) = (words(&[12]), Desc::strided(Format::R32_UINT, &[3, 2], &[16, 4]));
    let (first, second) = (gpu.unbound(&flat), gpu.unbound(&columns));
    let (buffer, buffer_needs) = gpu.unbound_buffer(48, vk::BufferUsageFlags::TRANSFER_DST);
    let size = buffer_needs.size.max(gpu.needs(first).size).max(gpu.needs(second).size);
    let memory_type_bits = buffer_needs.memory_type_bits & gpu.needs(first).memory_type_bits;
    let memory = gpu.allocate(info!(MemoryRequirements { size, memory_type_bits }));
    unsafe { gpu.bind_buffer_memory(buffer, memory.handle, 0) }.unwrap();
    let (flat, columns) = (gpu.place(first, &flat, memory, 0), gpu.place(second, &columns, memory, 0));
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&flat, &flat]);
    let result = gpu.tensor(&words(&[3, 2]));
    gpu.run(|cmd| {
        unsafe { gpu.cmd_update_buffer(cmd, buffer, 0, bytemuck::cast_slice(&iota(12))) };
        gpu.barrier(cmd);
        kernel.dispatch(&gpu, cmd, [12, 1, 1]);
        gpu.barrier(cmd);
        gpu.copy(cmd, columns.handle, result.handle);
    });
    assert_eq!(gpu.read::<u32>(&result), [1, 2, 5, 6, 9, 10]);
}

#[test]
fn a_mutable_tensor_is_seen_through_another_format_of_its_class() {
    let gpu = Gpu::open();
    let desc = Desc::linear(Format::R32_SFLOAT, &[2]).flags(vk::TensorCreateFlagsARM::MUTABLE_FORMAT);
    let floats = gpu.tensor_from(&desc, &[1.0f32, -2.0]);
    let bits = Tensor { view: gpu.try_view(floats.handle, Format::R32_UINT).unwrap(), ..floats.clone() };
    gpu.compute(&glsl(INCREMENT), bindings![&bits, &bits], [2, 1, 1]);
    assert_eq!(gpu.read::<f32>(&floats), [1.0f32.next_up(), (-2.0f32).next_down()]);
}

#[test]
fn destroying_null_handles_does_nothing() {
    let gpu = Gpu::open();
    gpu.destroy(vk::TensorARM::null());
    gpu.destroy(vk::TensorViewARM::null());
    gpu.destroy(vk::DeviceMemory::null());
    assert!(gpu.instance.messages().is_empty());
}

#[test]
fn the_element_limit_is_a_valid_dimension_even_when_cut_to_32_bits() {
    let gpu = Gpu::open();
    let limit = gpu.instance.properties::<vk::PhysicalDeviceTensorPropertiesARM>().max_tensor_elements as u32;
    assert!(gpu.needs(gpu.unbound(&Desc::linear(Format::R8_UINT, &[limit.into()]))).size >= limit.into());
}

#[test]
fn tensors_share_dedicated_memory_with_images_and_buffers() {
    let gpu = Gpu::open();
    let desc = words(&[16]);
    let usable = gpu.needs(gpu.unbound(&desc)).memory_type_bits;
    let (image, needs) = gpu.unbound_image(&image_2d(Format::R32_UINT, 4, 4));
    let needs = needs.memory_type_bits(needs.memory_type_bits & usable);
    let memory = gpu.allocate_with(needs, next(&info!(MemoryDedicatedAllocateInfo { image })));
    unsafe { gpu.bind_image_memory(image, memory.handle, 0) }.unwrap();
    gpu.place(gpu.unbound(&desc), &desc, memory, 0);

    let desc = words(&[1024]);
    let tensor = gpu.unbound(&desc);
    let memory =
        gpu.allocate_with(gpu.needs(tensor), next(&info!(MemoryDedicatedAllocateInfoTensorARM { tensor })));
    let tensor = gpu.place(tensor, &desc, memory, 0);
    let (image, _) = gpu.unbound_image(&image_2d(Format::R32_UINT, 4, 4));
    let (buffer, _) = gpu.unbound_buffer(4096, vk::BufferUsageFlags::TRANSFER_DST);
    unsafe {
        gpu.bind_image_memory(image, memory.handle, 0).unwrap();
        gpu.bind_buffer_memory(buffer, memory.handle, 0).unwrap();
        gpu.run(|cmd| gpu.cmd_fill_buffer(cmd, buffer, 0, 4096, 7));
    }
    assert_eq!(gpu.read::<u32>(&tensor), [7; 1024]);
}

#[test]
fn a_mutable_tensor_may_have_any_format_of_one_component() {
    let gpu = Gpu::open();
    for (format, view, ty) in [
        (Format::R8_UNORM, Format::R8_UINT, "uint8_t"),
        (Format::R8_SRGB, Format::R8_UINT, "uint8_t"),
        (Format::R16_SNORM, Format::R16_UINT, "uint16_t"),
        (Format::R10X6_UNORM_PACK16, Format::R16_UINT, "uint16_t"),
    ] {
        let desc = Desc::linear(format, &[4]).flags(vk::TensorCreateFlagsARM::MUTABLE_FORMAT);
        let handle = gpu.unbound(&desc);
        let as_view = Desc { format: view, ..desc };
        let tensor = gpu.place(handle, &as_view, gpu.allocate(gpu.needs(handle)), 0);
        tensor.memory.fill(0);
        let shader = glsl(&format!(
            "layout(binding = 0) uniform tensorARM<{ty}, 1> t; void main() {{ tensorWriteARM(t, uint[](1), {ty}(9)); }}"
        ));
        gpu.compute(&shader, bindings![&tensor], [1; 3]);
        let copy = gpu.tensor(&Desc::linear(view, &[4]));
        gpu.run(|cmd| gpu.copy(cmd, handle, copy.handle));
        assert_eq!(gpu.read::<u8>(&copy)[as_view.element_size()], 9);
    }
}
