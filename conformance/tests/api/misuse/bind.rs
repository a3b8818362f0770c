//! The rules of `VkBindTensorMemoryInfoARM`.

use std::ptr::null;

use softtensor_conformance::*;
use vk::{MemoryAllocateFlags as Allocate, MemoryPropertyFlags as Property, TensorCreateFlagsARM as Flags};

use crate::common::*;

fn vuid(tail: &str) -> String {
    format!("VUID-VkBindTensorMemoryInfoARM-{tail}")
}

/// Checks that a tensor is still unbound, by binding it.
#[track_caller]
fn still_binds(gpu: &Gpu, tensor: vk::TensorARM) {
    gpu.try_bind(tensor, allocate_for(gpu, tensor, null()).unwrap().handle, 0).unwrap();
}

#[track_caller]
fn check_refused(gpu: &Gpu, tail: &str, tensor: vk::TensorARM, memory: vk::DeviceMemory, offset: u64) {
    gpu.refused(&vuid(tail), gpu.try_bind(tensor, memory, offset));
    still_binds(gpu, tensor);
}

/// A device, an unbound tensor, and memory that would hold it with room to spare.
fn setting() -> (Gpu, vk::TensorARM, Memory) {
    let gpu = Gpu::open();
    let tensor = gpu.unbound(&words(&[4096]));
    let memory = gpu.allocate(gpu.needs(tensor).size(1 << 20));
    (gpu, tensor, memory)
}

#[test]
fn a_second_bind() {
    let (gpu, _, other) = setting();
    let (tensor, result) = (gpu.tensor_from(&words(&[4]), &iota(4)), gpu.tensor(&words(&[4])));
    gpu.refused(&vuid("tensor-09712"), gpu.try_bind(tensor.handle, other.handle, 0));
    gpu.run(|cmd| gpu.copy(cmd, tensor.handle, result.handle));
    assert_eq!(gpu.read::<u32>(&result), iota(4));
}

#[test]
fn one_tensor_twice_in_a_batch() {
    let (gpu, tensor, memory) = setting();
    let bind = info!(BindTensorMemoryInfoARM { tensor, memory: memory.handle });
    gpu.refused(&vuid("tensor-09712"), gpu.try_bind_all(&[bind, bind]));
    still_binds(&gpu, tensor);
}

#[test]
fn a_bad_element_leaves_the_whole_batch_unbound() {
    let (gpu, tensor, memory) = setting();
    let good = info!(BindTensorMemoryInfoARM { tensor, memory: memory.handle });
    let bad = vk::BindTensorMemoryInfoARM { tensor: gpu.unbound(&words(&[1 << 20])), ..good };
    gpu.refused(&vuid("size-09716"), gpu.try_bind_all(&[good, bad]));
    still_binds(&gpu, tensor);
}

#[test]
fn an_offset_outside_the_memory() {
    let (gpu, _, memory) = setting();
    for offset in [memory.size, 1 << 63, u64::MAX << 16] {
        check_refused(&gpu, "memoryOffset-09713", gpu.unbound(&words(&[4])), memory.handle, offset);
    }
}

#[test]
fn a_memory_type_that_tensors_cannot_use() {
    with_profile("strict", || {
        let (gpu, tensor, _) = setting();
        let needs = gpu.needs(tensor);
        let memory = gpu.allocate(needs.memory_type_bits(!needs.memory_type_bits));
        check_refused(&gpu, "memory-09714", tensor, memory.handle, 0);
    });
}

#[test]
fn a_misaligned_offset() {
    let (gpu, tensor, memory) = setting();
    check_refused(&gpu, "memoryOffset-09715", tensor, memory.handle, gpu.needs(tensor).alignment / 2);
}

#[test]
fn too_little_room_is_reported_with_the_name_and_the_sizes() {
    let runs = isolated(&[&[("SOFTTENSOR_PROFILE", "default")]], || {
        let (gpu, tensor, _) = setting();
        gpu.name(tensor, c"weights");
        check_refused(&gpu, "size-09716", tensor, gpu.allocate(gpu.needs(tensor).size(32768)).handle, 28672);
        Vec::new()
    });
    let expected = "softtensor: error: VUID-VkBindTensorMemoryInfoARM-size-09716: \
        tensor \"weights\" needs 16384 bytes, but the memory has 4096 after offset 28672\n";
    assert!(runs[0].stderr.contains(expected), "{}", runs[0].stderr);
}

#[test]
fn shared_memory_where_dedicated_memory_is_required() {
    with_profile("strict", || {
        let (gpu, _, memory) = setting();
        check_refused(
            &gpu,
            "tensor-09717",
            external_tensor(&gpu, &words(&[4]), OPAQUE_HANDLE),
            memory.handle,
            0,
        );
    });
}

#[test]
fn memory_dedicated_to_another_tensor() {
    let (gpu, tensor, _) = setting();
    let memory =
        gpu.allocate_with(gpu.needs(tensor), next(&info!(MemoryDedicatedAllocateInfoTensorARM { tensor })));
    check_refused(&gpu, "memory-09806", gpu.unbound(&words(&[4])), memory.handle, 0);
    gpu.try_bind(tensor, memory.handle, 0).unwrap();
}

#[test]
fn exportable_memory_for_a_tensor_that_is_not_external() {
    with_profile("default", || {
        let (gpu, tensor, _) = setting();
        check_refused(&gpu, "memory-09895", tensor, exportable(&gpu, &words(&[4096])).memory.handle, 0);
    });
}

#[test]
fn imported_memory_for_a_tensor_of_another_handle_type() {
    with_profile("default", || {
        let gpu = Gpu::open();
        let tensor = external_tensor(&gpu, &words(&[4]), HOST_POINTER);
        let handle = export(&gpu, &exportable(&gpu, &words(&[4])).memory);
        let memory = gpu.allocate_with(gpu.needs(tensor), next(&import_info(handle)));
        check_refused(&gpu, "memory-09896", tensor, memory.handle, 0);
    });
}

#[test]
fn protection_that_does_not_match() {
    with_profile("strict", || {
        let (gpu, open, open_memory) = setting();
        let secret = gpu.unbound(&words(&[4]).flags(Flags::PROTECTED));
        let secret_memory =
            gpu.try_allocate(1 << 20, gpu.memory_type(!0, Property::PROTECTED), null()).unwrap();
        gpu.refused(&vuid("tensor-09718"), gpu.try_bind(secret, open_memory.handle, 0));
        gpu.try_bind(secret, secret_memory.handle, 0).unwrap();
        check_refused(&gpu, "tensor-09719", open, secret_memory.handle, 0);
    });
}

#[test]
fn capture_replay_tensors_in_memory_without_the_address_flags() {
    let (gpu, _, plain) = setting();
    for (flags, tails) in [
        (Flags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY, ["tensor-09943", "tensor-09944"]),
        (Flags::DESCRIPTOR_HEAP_CAPTURE_REPLAY, ["tensor-11406", "tensor-11407"]),
    ] {
        let tensor = gpu.unbound(&words(&[4]).flags(flags));
        let address_only = info!(MemoryAllocateFlagsInfo { flags: Allocate::DEVICE_ADDRESS });
        for (tail, memory) in
            tails.into_iter().zip([plain, gpu.allocate_with(gpu.needs(tensor), next(&address_only))])
        {
            gpu.refused(&vuid(tail), gpu.try_bind(tensor, memory.handle, 0));
        }
        gpu.try_bind(tensor, replayable_memory(&gpu, gpu.needs(tensor), 0).handle, 0).unwrap();
    }
}

#[test]
fn a_wrong_structure_type() {
    let (gpu, tensor, memory) = setting();
    let bind = info!(BindTensorMemoryInfoARM {
        s_type: vk::StructureType::BIND_BUFFER_MEMORY_INFO,
        tensor,
        memory: memory.handle
    });
    gpu.refused(&vuid("sType-sType"), gpu.try_bind_all(&[bind]));
    still_binds(&gpu, tensor);
}

#[test]
fn a_chained_structure_is_reported_and_the_bind_goes_on() {
    let (gpu, tensor, memory) = setting();
    let stray = vk::MemoryBarrier::default();
    let bind = info!(BindTensorMemoryInfoARM { p_next: next(&stray), tensor, memory: memory.handle });
    gpu.tolerated(&vuid("pNext-pNext"), gpu.try_bind_all(&[bind]));
    gpu.try_view(tensor, Format::R32_UINT).unwrap();
}

#[test]
fn null_stale_invented_and_mistyped_handles() {
    let (gpu, tensor, memory) = setting();
    let (stale_tensor, stale_memory) = (gpu.unbound(&words(&[4])), gpu.allocate(gpu.needs(tensor)).handle);
    gpu.destroy(stale_tensor);
    gpu.destroy(stale_memory);
    // New objects may take the places of the stale ones.
    gpu.tensor(&words(&[4096]));
    for raw in [0, stale_tensor.as_raw(), 0x1234_5678_9ABC, memory.handle.as_raw()] {
        gpu.refused(&vuid("tensor-parameter"), gpu.try_bind(Handle::from_raw(raw), memory.handle, 0));
    }
    for raw in [0, stale_memory.as_raw(), u64::MAX, tensor.as_raw()] {
        gpu.refused(&vuid("memory-parameter"), gpu.try_bind(tensor, Handle::from_raw(raw), 0));
    }
    still_binds(&gpu, tensor);
}

#[test]
fn memory_of_another_device() {
    let (gpu, tensor, _) = setting();
    let other = Gpu::on(gpu.instance.clone(), Config::default());
    check_refused(&gpu, "commonparent", tensor, other.allocate(gpu.needs(tensor)).handle, 0);
}
