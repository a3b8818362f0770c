//! Memory shared through handles and names. `external.rs` has what all systems share.

use std::os::windows::io::AsRawHandle;
use std::ptr::null;

use softtensor_conformance::*;
use windows_sys::Win32::Foundation::{CloseHandle, GENERIC_READ, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::System::Memory::{CreateFileMappingW, PAGE_READONLY, PAGE_READWRITE, SEC_RESERVE};

use crate::common::*;

const BAD_HANDLE: Option<vk::Result> = Some(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

fn unique_name(purpose: &str) -> String {
    format!(r"Local\softtensor-тест-{purpose}-{}", std::process::id())
}

fn exported_with(gpu: &Gpu, desc: &Desc, options: vk::ExportMemoryWin32HandleInfoKHR) -> VkResult<Tensor> {
    try_shared(
        gpu,
        desc,
        next(&info!(ExportMemoryAllocateInfo { p_next: next(&options), handle_types: OPAQUE_HANDLE })),
    )
}

fn exported_as(gpu: &Gpu, desc: &Desc, name: &str) -> VkResult<Tensor> {
    // DXGI_SHARED_RESOURCE_READ and DXGI_SHARED_RESOURCE_WRITE, as applications ask for.
    let dw_access = GENERIC_READ | 1;
    let name = wide(name);
    exported_with(gpu, desc, info!(ExportMemoryWin32HandleInfoKHR { dw_access, name: name.as_ptr() }))
}

fn imported_by(gpu: &Gpu, desc: &Desc, name: &str) -> VkResult<Tensor> {
    try_shared(gpu, desc, next(&import_info(0).name(wide(name).as_ptr())))
}

#[test]
fn another_process_finds_a_tensor_by_its_name() {
    let desc = words(&[1000]);
    if let Ok(name) = std::env::var("SHARED_NAME") {
        isolated(&[], || {
            let gpu = Gpu::open();
            let tensor = imported_by(&gpu, &desc, &name).unwrap();
            gpu.compute(&glsl(INCREMENT), bindings![&tensor, &tensor], [1000, 1, 1]);
            Vec::new()
        });
    }
    let gpu = Gpu::open();
    let name = unique_name("found");
    let shared = exported_as(&gpu, &desc, &name).unwrap();
    gpu.write(&shared, &iota(1000));
    isolated(&[&[("SHARED_NAME", &name)]], Vec::new);
    assert_eq!(gpu.read::<u32>(&shared), iota(1001)[1..]);
}

#[test]
fn an_import_leaves_the_handle_to_the_application_and_outlives_it() {
    let gpu = Gpu::open();
    let desc = words(&[100]);
    let original = exportable(&gpu, &desc);
    gpu.write(&original, &iota(100));
    let handle = export(&gpu, &original.memory);
    let [first, second] = [(); 2].map(|()| try_shared(&gpu, &desc, next(&import_info(handle))).unwrap());
    gpu.destroy(first.memory.handle);
    gpu.destroy(original.memory.handle);
    assert_ne!(unsafe { CloseHandle(handle as _) }, 0);
    assert_eq!(gpu.read::<u32>(&second), iota(100));
}

#[test]
fn a_handle_is_inherited_only_if_its_attributes_say_so() {
    let gpu = Gpu::open();
    let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
    let inherited = SECURITY_ATTRIBUTES { nLength: length, bInheritHandle: 1, ..Default::default() };
    for (p_attributes, flags) in [(null(), 0), (next(&inherited), HANDLE_FLAG_INHERIT)] {
        let tensor =
            exported_with(&gpu, &words(&[4]), info!(ExportMemoryWin32HandleInfoKHR { p_attributes }));
        assert_eq!(handle_flags(export(&gpu, &tensor.unwrap().memory)), Some(flags));
    }
}

mod misuse {
    use super::*;

    #[test]
    fn a_name_is_taken_for_as_long_as_its_memory_lives() {
        let desc = words(&[4]);
        let name = unique_name("taken");
        let owner = Gpu::open();
        exported_as(&owner, &desc, &name).unwrap();
        let gpu = Gpu::open();
        assert_eq!(exported_as(&gpu, &desc, &name).err(), BAD_HANDLE);
        gpu.reported("external-handle");
        drop(owner);
        assert_eq!(imported_by(&gpu, &desc, &name).err(), BAD_HANDLE);
        gpu.reported("external-handle");
        exported_as(&gpu, &desc, &name).unwrap();
    }

    #[test]
    fn handles_that_are_too_short_or_of_the_wrong_kind_are_refused_and_left_open() {
        const SIZE: u32 = 1 << 20;
        let gpu = Gpu::open();
        let refuse = |handle| {
            let result = gpu.try_allocate(SIZE.into(), gpu.memory_type(!0, HOST), next(&import_info(handle)));
            assert_eq!(result.err(), BAD_HANDLE, "{handle:#x}");
            gpu.reported("external-handle");
        };
        let short = export(&gpu, &exportable(&gpu, &words(&[4])).memory);
        let file = tempfile::tempfile().unwrap();
        file.set_len(SIZE.into()).unwrap();
        let [read_only, reserved] = [PAGE_READONLY, PAGE_READWRITE | SEC_RESERVE].map(|protection| unsafe {
            CreateFileMappingW(INVALID_HANDLE_VALUE, null(), protection, 0, SIZE, null()) as RawHandle
        });
        for handle in [short, file.as_raw_handle() as RawHandle, read_only, reserved] {
            refuse(handle);
            assert!(handle_flags(handle).is_some());
        }
        [0, -1, 0x7fff_fff0].into_iter().for_each(refuse);
    }

    #[test]
    fn calls_that_break_the_rules_of_handles() {
        let gpu = Gpu::open();
        let commands = ash::khr::external_memory_win32::Device::new(&gpu.instance, &gpu);
        let private = gpu.buffer(4).memory.handle;
        let info = info!(MemoryGetWin32HandleInfoKHR { memory: private, handle_type: OPAQUE_HANDLE });
        gpu.refused("VUID-VkMemoryGetWin32HandleInfoKHR-handleType-00662", unsafe {
            commands.get_memory_win32_handle(&info)
        });

        let handle = export(&gpu, &exportable(&gpu, &words(&[4])).memory);
        let both = try_shared(&gpu, &words(&[4]), next(&import_info(handle).name(wide("both").as_ptr())));
        gpu.refused("VUID-VkImportMemoryWin32HandleInfoKHR-handle-01441", both);

        let query = |handle_type| unsafe {
            commands.get_memory_win32_handle_properties(handle_type, handle, &mut Default::default())
        };
        gpu.refused("VUID-vkGetMemoryWin32HandlePropertiesKHR-handleType-00666", query(OPAQUE_HANDLE));
        assert_eq!(query(vk::ExternalMemoryHandleTypeFlags::D3D12_HEAP).err(), BAD_HANDLE);
        gpu.instance.messages();
    }
}
