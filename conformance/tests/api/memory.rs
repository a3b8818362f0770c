//! Device memory, buffers and their transfers.

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn new_memory_is_zeroed_even_where_freed_memory_was() {
    let gpu = Gpu::open();
    for size in [100, 4096, 1 << 20].repeat(3) {
        let memory = gpu.try_allocate(size, gpu.memory_type(!0, HOST), std::ptr::null()).unwrap();
        assert!(memory.bytes().iter().all(|&byte| byte == 0));
        memory.fill(0xFF);
        gpu.destroy(memory.handle);
    }
}

#[test]
fn contents_survive_a_flush_and_a_new_mapping_at_an_offset() {
    let gpu = Gpu::open();
    let memory = gpu.buffer_from(&iota(4096)).memory.handle;
    let range = [info!(MappedMemoryRange { memory, size: vk::WHOLE_SIZE })];
    unsafe {
        gpu.flush_mapped_memory_ranges(&range).unwrap();
        gpu.invalidate_mapped_memory_ranges(&range).unwrap();
        gpu.unmap_memory(memory);
        assert_eq!(*gpu.map_memory(memory, 4 * 1234, 4, Default::default()).unwrap().cast::<u32>(), 1234);
    }
}

#[test]
fn buffer_fills_updates_and_copies_touch_only_their_ranges() {
    let gpu = Gpu::open();
    let size = 3_000_002;
    let data = random_bytes(1, size);
    let (source, target) = (gpu.buffer_from(&data), gpu.buffer(size as u64));
    let regions = [(1, 9, 5), (77, 1001, 2_000_000)];
    gpu.run(|cmd| unsafe {
        gpu.cmd_fill_buffer(cmd, target.handle, 8, vk::WHOLE_SIZE, u32::from_ne_bytes([1, 2, 3, 4]));
        gpu.barrier(cmd);
        gpu.cmd_update_buffer(cmd, target.handle, 100, &[9; 12]);
        let regions =
            regions.map(|(src_offset, dst_offset, size)| vk::BufferCopy { src_offset, dst_offset, size });
        gpu.cmd_copy_buffer(cmd, source.handle, target.handle, &regions);
    });
    let mut expected = [vec![0; 8], [1, 2, 3, 4].repeat((size - 8) / 4), vec![0; 2]].concat();
    expected[100..112].fill(9);
    for (from, to, size) in regions {
        expected[to as usize..][..size as usize].copy_from_slice(&data[from as usize..][..size as usize]);
    }
    assert!(target.read::<u8>() == expected);
}

#[test]
fn a_6_gib_tensor_with_a_few_rows_touched_stays_small() {
    isolated(&[&[]], || {
        let gpu = Gpu::open();
        let (rows, columns) = (6 << 10, 1 << 18);
        let huge = gpu.tensor(&words(&[rows, columns]));
        let last_row = (rows as u64 - 1) << 20;
        huge.memory.write(last_row, &iota(64));
        let shader = glsl(
            "layout(local_size_x = 64) in;
            layout(binding = 0) uniform tensorARM<uint, 2> t;
            void main() {
                uint value;
                tensorReadARM(t, uint[](tensorSizeARM(t, 0) - 1, gl_LocalInvocationID.x), value);
                tensorWriteARM(t, uint[](gl_WorkGroupID.x * 2500, gl_LocalInvocationID.x), value);
            }",
        );
        gpu.compute(&shader, bindings![&huge], [3, 1, 1]);
        for row in [0, 2500, 5000] {
            assert_eq!(huge.memory.read::<u32>(row << 20, 64), iota(64));
        }

        let desc = Desc::strided(Format::R32_UINT, &[2, 64], &[2500 << 20, 4]);
        let (sparse, packed) =
            (gpu.place(gpu.unbound(&desc), &desc, huge.memory, 0), gpu.tensor(&words(&[2, 64])));
        gpu.run(|cmd| gpu.copy(cmd, sparse.handle, packed.handle));
        assert_eq!(gpu.read::<u32>(&packed), iota(64).repeat(2));
        assert!(usage().peak_resident_kib < 256 << 10);
        Vec::new()
    });
}

#[test]
fn shaders_follow_buffer_device_addresses() {
    let gpu = Gpu::open();
    let last = gpu.buffer_from(&[0u64, 30]);
    let first = gpu.buffer_from(&[last.address, 12]);
    let root = gpu.buffer_from(&[first.address, 0]);
    let shader = glsl(
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint64_t value; };
        layout(binding = 0) buffer Root { Node head; uint64_t total; };
        void main() {
            for (Node node = head; uint64_t(node) != 0; node = node.next) total += node.value++;
        }",
    );
    gpu.compute(&shader, bindings![&root], [1; 3]);
    assert_eq!([root, first, last].map(|buffer| buffer.read::<u64>()[1]), [42, 13, 31]);
}

#[test]
fn a_replayed_buffer_has_the_captured_address() {
    let create = |gpu: &Gpu, (opaque_capture_address, memory_capture)| unsafe {
        let replay = info!(BufferOpaqueCaptureAddressCreateInfo { opaque_capture_address });
        let (flags, usage) = (
            vk::BufferCreateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY,
            vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS,
        );
        let info = info!(BufferCreateInfo { p_next: next(&replay), flags, usage, size: 1000 });
        let buffer = gpu.own(gpu.create_buffer(&info, None).unwrap());
        let memory =
            replayable_memory(gpu, gpu.get_buffer_memory_requirements(buffer), memory_capture).handle;
        gpu.bind_buffer_memory(buffer, memory, 0).unwrap();
        let info = info!(BufferDeviceAddressInfo { buffer });
        let memory_capture =
            gpu.get_device_memory_opaque_capture_address(&info!(DeviceMemoryOpaqueCaptureAddressInfo {
                memory
            }));
        (gpu.get_buffer_device_address(&info), (gpu.get_buffer_opaque_capture_address(&info), memory_capture))
    };
    let gpu = Gpu::open();
    let captures = [create(&gpu, (0, 0)), create(&gpu, (0, 0))];
    drop(gpu);

    let gpu = Gpu::open();
    gpu.buffer(1 << 20);
    for (address, capture) in captures.into_iter().rev() {
        assert_eq!(create(&gpu, capture).0, address);
    }
}

#[test]
fn the_budget_counts_what_any_instance_has_allocated() {
    // Other tests of the process would count too.
    isolated(&[&[]], || {
        let gpu = Gpu::open();
        let other = Gpu::open();
        let usage = || {
            let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
            let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
            unsafe {
                gpu.instance.get_physical_device_memory_properties2(gpu.instance.physical, &mut properties)
            };
            let size = properties.memory_properties.memory_heaps[0].size;
            assert_eq!(budget.heap_budget[0], size);
            budget.heap_usage[0]
        };
        let memory = other.try_allocate(12_345, 0, std::ptr::null()).unwrap();
        assert_eq!(usage(), 12_345);
        other.destroy(memory.handle);
        assert_eq!(usage(), 0);
        Vec::new()
    });
}
