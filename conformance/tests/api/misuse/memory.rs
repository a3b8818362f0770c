//! Bad allocations and imports, objects that died too early, and wild accesses.

use std::ptr::null;

use softtensor_conformance::*;

use crate::common::*;

const REFUSED: VkResult<()> = Err(vk::Result::ERROR_VALIDATION_FAILED_EXT);

#[test]
fn an_impossible_allocation_fails_cleanly() {
    let gpu = Gpu::open();
    for size in [1 << 50, u64::MAX] {
        assert_eq!(gpu.try_allocate(size, 0, null()).err(), Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    }
    gpu.instance.messages();
}

#[test]
fn a_dedicated_allocation_of_the_wrong_size() {
    let gpu = Gpu::open();
    let tensor = gpu.unbound(&words(&[100]));
    let (needs, dedicated) = (gpu.needs(tensor), info!(MemoryDedicatedAllocateInfoTensorARM { tensor }));
    let result =
        gpu.try_allocate(needs.size + 4096, gpu.memory_type(needs.memory_type_bits, HOST), next(&dedicated));
    gpu.tolerated("VUID-VkMemoryDedicatedAllocateInfoTensorARM-allocationSize-09710", result);
}

#[test]
fn a_submit_is_refused_when_something_that_it_uses_is_gone() {
    type Victim = fn(&Gpu, &Tensor, &Kernel);
    let victims: [(&str, Victim); 4] = [
        ("memory", |gpu, tensor, _| gpu.destroy(tensor.memory.handle)),
        ("tensor", |gpu, tensor, _| gpu.destroy(tensor.handle)),
        ("view", |gpu, tensor, _| gpu.destroy(tensor.view)),
        ("pipeline", |gpu, _, kernel| gpu.destroy(kernel.pipeline)),
    ];
    let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
    for model in [Model::Set, Model::UpdateAfterBind, Model::Push] {
        for (name, destroy) in victims {
            let (source, result) = (gpu.tensor(&words(&[1])), gpu.tensor(&words(&[1])));
            let kernel = gpu.kernel(&shader, model, bindings![&source, &result]);
            let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
            destroy(&gpu, &source, &kernel);
            assert_eq!(gpu.submit(cmd), REFUSED, "{model:?}, {name}");
            let message = gpu.instance.messages().remove(0);
            assert!(message.id.starts_with("VUID-") && message.text.contains(name), "{message:?}");
            assert_eq!(gpu.read::<u32>(&result), [0]);
        }
    }
}

#[test]
fn a_copy_is_refused_when_its_memory_was_freed_before_the_submit() {
    let gpu = Gpu::open();
    let (source, result) = (gpu.tensor_from(&words(&[1]), &[5u32]), gpu.tensor(&words(&[1])));
    let cmd = gpu.record(|cmd| gpu.copy(cmd, source.handle, result.handle)).unwrap();
    gpu.name(source.memory.handle, c"arena");
    gpu.destroy(source.memory.handle);
    assert_eq!(gpu.submit(cmd), REFUSED);
    assert!(gpu.instance.messages()[0].text.contains("\"arena\""));
    assert_eq!(gpu.read::<u32>(&result), [0]);
}

#[test]
fn work_in_flight_keeps_alive_what_it_uses() {
    let gpu = Gpu::open();
    let count = 1 << 20;
    let (source, result) =
        (gpu.tensor_from(&words(&[count.into()]), &iota(count)), gpu.tensor(&words(&[count.into()])));
    let cmds = [gpu.record(|cmd| gpu.copy(cmd, source.handle, result.handle)).unwrap()];
    let (gate, fence) = ([gpu.semaphore(vk::SemaphoreType::TIMELINE)], gpu.fence());
    let values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
    let submit = info!(SubmitInfo { p_next: next(&values) }).command_buffers(&cmds).wait_semaphores(&gate);
    unsafe {
        gpu.queue_submit(
            gpu.queues[0],
            &[submit.wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER])],
            fence,
        )
    }
    .unwrap();
    gpu.destroy(source.view);
    gpu.destroy(source.handle);
    gpu.destroy(source.memory.handle);
    unsafe { gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore: gate[0], value: 1 })) }.unwrap();
    gpu.wait(fence).unwrap();
    assert!(gpu.read::<u32>(&result) == iota(count));
    gpu.instance.messages();
}

#[test]
fn freeing_imported_host_memory_waits_for_the_dispatch_that_uses_it() {
    isolated(&[&[]], || {
        let gpu = Gpu::open();
        let pages = memmap2::MmapMut::map_anon(1 << 16).unwrap();
        let external = info!(ExternalMemoryBufferCreateInfo { handle_types: HOST_POINTER });
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
        let info = info!(BufferCreateInfo { p_next: next(&external), size: 1 << 16, usage });
        let handle = gpu.own(unsafe { gpu.create_buffer(&info, None) }.unwrap());
        let p_host_pointer = pages.as_ptr().cast_mut().cast();
        let import = info!(ImportMemoryHostPointerInfoEXT { handle_type: HOST_POINTER, p_host_pointer });
        let memory = gpu.allocate_with(unsafe { gpu.get_buffer_memory_requirements(handle) }, next(&import));
        unsafe { gpu.bind_buffer_memory(handle, memory.handle, 0) }.unwrap();
        let stop = gpu.buffer(4);
        let shader = glsl(
            "layout(binding = 0) buffer A { uint turns; }; layout(binding = 1) buffer B { uint stop; };
            void main() { while (atomicAdd(stop, 0) == 0) atomicOr(turns, 1); }",
        );
        let imported = Buffer { handle, memory, size: 1 << 16, address: 0 };
        let kernel = gpu.kernel(&shader, Model::Set, bindings![&imported, &stop]);
        let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
        let fence = enqueue(&gpu, gpu.queues[0], None, cmd, None);
        while unsafe { p_host_pointer.cast::<u32>().read_volatile() } == 0 {
            std::thread::yield_now();
        }
        let flag = unsafe { std::sync::atomic::AtomicU32::from_ptr(stop.memory.at(0, 4).cast()) };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(200));
                flag.store(1, std::sync::atomic::Ordering::SeqCst);
            });
            gpu.destroy(memory.handle);
            assert_eq!(flag.load(std::sync::atomic::Ordering::SeqCst), 1, "freed while the dispatch ran");
            drop(pages);
        });
        gpu.wait(fence).unwrap();
        Vec::new()
    });
}

#[test]
fn destroying_twice() {
    let gpu = Gpu::open();
    let tensor = gpu.tensor(&words(&[1]));
    (0..2).for_each(|_| gpu.destroy(tensor.view));
    gpu.reported("VUID-vkDestroyTensorViewARM-tensorView-parameter");
    (0..2).for_each(|_| gpu.destroy(tensor.handle));
    gpu.reported("VUID-vkDestroyTensorARM-tensor-parameter");
}

#[test]
fn addresses_outside_device_memory_reach_nothing() {
    let gpu = Gpu::open();
    let shader = glsl(
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
        layout(binding = 0) buffer Probe { Word word; uint64_t seen; };
        void main() { seen = word.value; word.value = 1; atomicAdd(word.value, 1); }",
    );
    let (private, freed) = (Box::new(0xC0FFEEu32), gpu.buffer_from(&[7u32]));
    gpu.destroy(freed.memory.handle);
    for address in [0, next(&*private) as u64, freed.address, u64::MAX - 3] {
        let probe = gpu.buffer_from(&[address, 9]);
        gpu.compute(&shader, bindings![&probe], [1; 3]);
        assert_eq!(probe.read::<u64>()[1], 0);
    }
    assert_eq!(unsafe { std::ptr::read_volatile(&*private) }, 0xC0FFEE);
    gpu.instance.messages();
}

#[test]
fn noise_in_a_descriptor_buffer_or_heap_reaches_nothing() {
    let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
    let (source, bystander) = (gpu.tensor(&words(&[64])), gpu.tensor(&words(&[64])));
    for model in [Model::DescriptorBuffer, Model::Heap] {
        let kernel = gpu.kernel(&shader, model, bindings![&source, &source]);
        let (cmd, storage) = (
            gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [4096, 1, 1])).unwrap(),
            kernel.bound.storage.unwrap(),
        );
        for seed in 0..200 {
            // Most of each descriptor stays valid, so that the damage gets past the first check.
            kernel.bound.update(&gpu);
            let mut rng = fastrand::Rng::with_seed(seed);
            storage.memory.write(kernel.bound.offset(1) + rng.u64(8..32), &[rng.u8(..)]);
            assert!(matches!(gpu.submit(cmd), Ok(()) | REFUSED));
        }
        storage.memory.write(0, &random_bytes(1, storage.size as usize));
        assert!(matches!(gpu.submit(cmd), Ok(()) | REFUSED));
    }
    assert_eq!(gpu.read::<u32>(&bystander), [0; 64]);
    gpu.instance.messages();
}

#[test]
fn an_export_of_a_kind_that_the_device_lacks() {
    let gpu = Gpu::open();
    let export =
        info!(ExportMemoryAllocateInfo { handle_types: vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT });
    gpu.refused(
        "VUID-VkExportMemoryAllocateInfo-handleTypes-09860",
        gpu.try_allocate(4096, 0, next(&export)),
    );
}
