//! What `SOFTTENSOR_PROFILE=strict` does differently.

use softtensor_conformance::*;
use vk::MemoryPropertyFlags as Property;

use crate::common::*;

#[test]
fn an_application_that_assumes_packed_optimal_tensors_gets_wrong_data() {
    let runs = isolated(&[&[("SOFTTENSOR_PROFILE", "default")], &[("SOFTTENSOR_PROFILE", "strict")]], || {
        let (gpu, desc) = (Gpu::open(), Desc::optimal(Format::R32_UINT, &[3, 5]));
        let tensor = gpu.unbound(&desc);
        let tensor = gpu.place(tensor, &desc, gpu.allocate(gpu.needs(tensor)), 0);
        tensor.memory.fill(0);
        tensor.memory.write(0, &iota(15));
        gpu.read(&tensor)
    });
    let packed: Vec<u8> = bytemuck::pod_collect_to_vec(&iota(15));
    assert_eq!(runs[0].result, packed);
    assert_ne!(runs[1].result, packed);
}

#[test]
fn memory_is_as_awkward_as_the_specification_allows() {
    with_profile("strict", || {
        let (gpu, desc) = (Gpu::open(), Desc::optimal(Format::R8_UINT, &[3, 5]));
        let needs = gpu.needs(gpu.unbound(&desc));
        assert!(needs.alignment > 64 && needs.size > 15);
        let unprotected =
            (0..).zip(&gpu.memory_types).filter(|(_, flags)| !flags.contains(Property::PROTECTED));
        let (usable, unusable): (Vec<_>, Vec<_>) =
            unprotected.partition(|(index, _)| needs.memory_type_bits >> index & 1 == 1);
        assert!(!unusable.is_empty());
        assert!(
            usable.iter().any(|(_, flags)| flags.contains(Property::DEVICE_LOCAL)
                && !flags.contains(Property::HOST_VISIBLE))
        );
        assert!(gpu.needs_in_full(external_tensor(&gpu, &desc, OPAQUE_HANDLE)).1);
        assert!(!gpu.needs_in_full(gpu.unbound(&desc)).1);
    });
}

#[test]
fn a_protected_submit_copies_into_a_protected_tensor() {
    with_profile("strict", || {
        let gpu = Gpu::with(Config { protected: true, ..Default::default() });
        assert!(gpu.has("protectedMemory"));
        let open = gpu.tensor_from(&words(&[4]), &iota(4));
        let secret = gpu.tensor(&words(&[4]).flags(vk::TensorCreateFlagsARM::PROTECTED));
        assert!(!secret.memory.is_mapped());
        let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, vk::CommandPoolCreateFlags::PROTECTED);
        gpu.record_into(cmd, |cmd| gpu.copy(cmd, open.handle, secret.handle)).unwrap();
        gpu.submit_with(cmd, next(&vk::ProtectedSubmitInfo::default().protected_submit(true))).unwrap();
    });
}
