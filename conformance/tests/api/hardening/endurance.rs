//! Many cycles, many threads, little memory, and abrupt ends.

use std::ptr::null;

use softtensor_conformance::*;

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

/// After `warm_up` cycles, `more` of them add no thread, no descriptor and next to no resident memory.
fn expect_flat(warm_up: u32, more: u32, mut cycle: impl FnMut(u32)) {
    let [early, late] = [warm_up, more].map(|cycles| {
        (0..cycles).for_each(&mut cycle);
        std::thread::sleep(std::time::Duration::from_millis(200));
        usage()
    });
    assert_eq!((late.threads, late.handles), (early.threads, early.handles));
    let [early, late] = [early.resident_kib, late.resident_kib];
    assert!(late < early + 2048, "resident memory grew from {early} to {late} KiB");
}

#[test]
fn a_thousand_loads_leave_threads_descriptors_and_memory_flat() {
    isolated(&[&[]], || {
        let shader = glsl(INCREMENT);
        expect_flat(100, 900, |cycle| {
            let gpu = Gpu::open();
            work(&gpu, &shader, cycle);
            exportable(&gpu, &words(&[1]));
        });
        Vec::new()
    });
}

/// Gives up at the first allocation that fails, with the other objects half made.
fn try_model(gpu: &Gpu, graph: &GraphModule) -> VkResult<()> {
    let allocate = |needs: vk::MemoryRequirements| {
        gpu.try_allocate(needs.size, gpu.memory_type(needs.memory_type_bits, HOST), null())
    };
    let mut tensors = Vec::new();
    for desc in &graph.resources {
        let tensor = gpu.unbound(desc);
        tensors.push(gpu.place(tensor, desc, allocate(gpu.needs(tensor))?, 0));
    }
    let bound = gpu.graph_bound(Model::Set, &tensors);
    let pipeline = gpu.try_graph(graph, &bound, Default::default())?;
    let handle = gpu.try_unbound_session(pipeline, Default::default())?;
    for (mut bind, needs) in gpu.session_needs(handle) {
        bind.memory = allocate(needs)?.handle;
        gpu.try_bind_session(&[bind])?;
    }
    let session = Session { handle, pipeline, bound };
    gpu.try_run(|cmd| session.dispatch(gpu, cmd))
}

#[test]
fn failing_each_allocation_of_a_model_run_leaks_nothing() {
    // The model has three tensors and a session, so it never makes a fifth allocation.
    let settings =
        ["1", "2", "3", "4", "5"].map(|n| [("SOFTTENSOR_FAIL_ALLOCATION", n), ("SOFTTENSOR_CHECK", "leaks")]);
    let runs = isolated(&settings.each_ref().map(|setting| &setting[..]), || {
        let (graph, mut failed) = (super::corruption::network(), false);
        let mut cycle = || {
            let gpu = Gpu::open();
            if let Err(error) = try_model(&gpu, &graph) {
                assert_eq!(error, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
                gpu.instance.messages();
                try_model(&gpu, &graph).unwrap();
                failed = true;
            }
        };
        expect_flat(30, 300, |_| cycle());
        vec![failed.into()]
    });
    assert_eq!(Vec::from_iter(runs.iter().map(|run| run.result[0])), [1, 1, 1, 1, 0]);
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
#[cfg(unix)]
fn under_an_address_space_limit_a_large_allocation_fails_and_a_small_one_works() {
    isolated(&[&[]], || {
        let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
        work(&gpu, &shader, 1);
        super::limit_address_space(200 << 20);
        let export = info!(ExportMemoryAllocateInfo { handle_types: OPAQUE_HANDLE });
        for p_next in [null(), next(&export)] {
            let result = gpu.try_allocate(1 << 30, gpu.memory_type(!0, HOST), p_next);
            assert_eq!(result.err(), Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
            gpu.instance.messages();
            work(&gpu, &shader, 2);
        }
        Vec::new()
    });
}
