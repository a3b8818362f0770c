//! Many cycles, many threads, little memory, and abrupt ends.

use std::ptr::null;

use softtensor_conformance::*;

use super::limit_address_space;
use crate::common::*;

/// A copy that is large enough for the workers, and a shader.
fn work(gpu: &Gpu, shader: &[u32], value: u32) {
    let desc = words(&[1 << 18]);
    let (source, copy) = (gpu.tensor(&desc), gpu.tensor(&desc));
    source.memory.write(400, &[value]);
    gpu.run(|cmd| gpu.copy(cmd, source.handle, copy.handle));
    gpu.compute(shader, bindings![&copy, &copy], [1000, 1, 1]);
    assert_eq!(copy.memory.read::<u32>(400, 2), [value + 1, 1]);
}

#[test]
fn a_thousand_loads_leave_threads_descriptors_and_memory_flat() {
    isolated(&[&[]], || {
        let shader = glsl(INCREMENT);
        let after = |cycles| {
            for cycle in 0..cycles {
                let gpu = Gpu::open();
                work(&gpu, &shader, cycle);
                exportable(&gpu, &words(&[1]));
            }
            std::thread::sleep(std::time::Duration::from_millis(200));
            let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().count();
            (process_status("Threads"), descriptors, process_status("VmRSS"))
        };
        let (early, late) = (after(100), after(900));
        assert_eq!((late.0, late.1), (early.0, early.1));
        assert!(late.2 < early.2 + 2048, "resident memory grew from {} to {} KiB", early.2, late.2);
        Vec::new()
    });
}

#[test]
fn eight_threads_on_shared_and_separate_devices() {
    let (shared, shader) = (&Gpu::open(), &glsl(INCREMENT));
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                let (own, graph) = (Gpu::open(), sum_graph(&[50, 100]));
                for gpu in [shared, &own] {
                    let tensors = gpu.graph_tensors(&graph);
                    let session = gpu.graph(&graph, Model::Set, &tensors);
                    for round in 0..10 {
                        work(gpu, shader, 100 * thread + round);
                        check_sum(gpu, &session, &tensors, (100 * thread + round).into());
                    }
                }
            });
        }
    });
}

#[test]
fn a_process_may_exit_with_live_objects_and_running_work() {
    isolated(&[&[]], || {
        let gpu = std::mem::ManuallyDrop::new(Gpu::open());
        let flag = gpu.buffer(4);
        let kernel = gpu.kernel(&glsl(ENDLESS), Model::Set, bindings![&flag]);
        let cmds = [gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [4, 1, 1])).unwrap()];
        unsafe {
            gpu.queue_submit(gpu.queues[0], &[vk::SubmitInfo::default().command_buffers(&cmds)], gpu.fence())
        }
        .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        Vec::new()
    });
}

#[test]
fn under_an_address_space_limit_a_large_allocation_fails_and_a_small_one_works() {
    isolated(&[&[]], || {
        let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
        work(&gpu, &shader, 1);
        limit_address_space(200 << 20);
        let export = info!(ExportMemoryAllocateInfo { handle_types: OPAQUE_FD });
        for p_next in [null(), next(&export)] {
            let result = gpu.try_allocate(1 << 30, gpu.memory_type(!0, HOST), p_next);
            assert_eq!(result.err(), Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
            gpu.instance.messages();
            work(&gpu, &shader, 2);
        }
        Vec::new()
    });
}
