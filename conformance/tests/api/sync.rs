//! Queues, command buffers, and everything that orders work.

use softtensor_conformance::*;
use vk::{PipelineStageFlags as Stage, PipelineStageFlags2 as Stage2, SemaphoreType};

use crate::common::*;

fn fill(gpu: &Gpu, cmd: vk::CommandBuffer, buffer: &Buffer, value: u32) {
    unsafe { gpu.cmd_fill_buffer(cmd, buffer.handle, 0, vk::WHOLE_SIZE, value) }
}

fn copy(gpu: &Gpu, cmd: vk::CommandBuffer, from: &Buffer, to: &Buffer) {
    unsafe { gpu.cmd_copy_buffer(cmd, from.handle, to.handle, &[info!(BufferCopy { size: from.size })]) }
}

#[test]
fn fences_time_out_signal_and_reset() {
    let gpu = Gpu::open();
    let signalled = info!(FenceCreateInfo { flags: vk::FenceCreateFlags::SIGNALED });
    unsafe {
        let (on, off) = (gpu.own(gpu.create_fence(&signalled, None).unwrap()), gpu.fence());
        assert_eq!(gpu.wait_for_fences(&[on, off], true, 1_000_000), Err(vk::Result::TIMEOUT));
        assert_eq!(gpu.wait_for_fences(&[off, on], false, u64::MAX), Ok(()));
        gpu.reset_fences(&[on]).unwrap();
        assert_eq!(gpu.get_fence_status(on), Ok(false));
        gpu.queue_submit(gpu.queues[0], &[], off).unwrap();
        gpu.queue_wait_idle(gpu.queues[0]).unwrap();
        assert_eq!(gpu.get_fence_status(off), Ok(true));
    }
}

#[test]
fn an_idle_queue_has_signalled_its_fences() {
    let gpu = Gpu::open();
    let fence = gpu.fence();
    for round in 0..5000 {
        unsafe {
            gpu.queue_submit(gpu.queues[0], &[], fence).unwrap();
            // Varying the delay lets the wait meet the queue's thread at every point of its work.
            (0..round % 500).for_each(|_| std::hint::spin_loop());
            gpu.queue_wait_idle(gpu.queues[0]).unwrap();
            assert_eq!(gpu.get_fence_status(fence), Ok(true));
            gpu.reset_fences(&[fence]).unwrap();
        }
    }
}

#[test]
fn polls_return_while_a_fence_awaits_the_thread_that_polls() {
    let gpu = Gpu::open();
    let semaphore = gpu.semaphore(SemaphoreType::TIMELINE);
    let fence = enqueue(&gpu, gpu.queues[0], Some((semaphore, 1)), gpu.record(|_| ()).unwrap(), None);
    unsafe {
        (0..50).for_each(|_| assert_eq!(gpu.get_fence_status(fence), Ok(false)));
        gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore, value: 1 })).unwrap();
        while !gpu.get_fence_status(fence).unwrap() {}
    }
}

#[test]
fn a_submit_can_wait_for_a_timeline_value_that_the_host_signals_later() {
    let gpu = Gpu::open();
    let (semaphore, source, target) = (gpu.semaphore(SemaphoreType::TIMELINE), gpu.buffer(4), gpu.buffer(4));
    let cmd = gpu.record(|cmd| copy(&gpu, cmd, &source, &target)).unwrap();
    let fence = enqueue(&gpu, gpu.queues[0], Some((semaphore, 5)), cmd, Some((semaphore, 9)));
    unsafe {
        gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore, value: 4 })).unwrap();
        assert_eq!(gpu.wait_for_fences(&[fence], true, 20_000_000), Err(vk::Result::TIMEOUT));
        source.memory.write(0, &[77u32]);
        gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore, value: 5 })).unwrap();
        let semaphores = [semaphore];
        gpu.wait_semaphores(
            &vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[9]),
            TIMEOUT_NS,
        )
        .unwrap();
        assert_eq!(gpu.get_semaphore_counter_value(semaphore), Ok(9));
    }
    assert_eq!(target.read::<u32>(), [77]);
}

#[test]
fn a_queue_can_wait_for_a_later_submit_to_another_queue() {
    let gpu = Gpu::open();
    let (semaphore, middle, target) = (gpu.semaphore(SemaphoreType::TIMELINE), gpu.buffer(4), gpu.buffer(4));
    let consume = gpu.record(|cmd| copy(&gpu, cmd, &middle, &target)).unwrap();
    let fence = enqueue(&gpu, gpu.queues[0], Some((semaphore, 1)), consume, None);
    enqueue(
        &gpu,
        gpu.queues[1],
        None,
        gpu.record(|cmd| fill(&gpu, cmd, &middle, 5)).unwrap(),
        Some((semaphore, 1)),
    );
    gpu.wait(fence).unwrap();
    assert_eq!(target.read::<u32>(), [5]);
}

#[test]
fn a_binary_semaphore_orders_two_queues_again_and_again() {
    let gpu = Gpu::open();
    let point = Some((gpu.semaphore(SemaphoreType::BINARY), 0));
    let (middle, target) = (gpu.buffer(1 << 22), gpu.buffer(1 << 22));
    let consume = gpu.record(|cmd| copy(&gpu, cmd, &middle, &target)).unwrap();
    for round in 1..10 {
        let produced = enqueue(
            &gpu,
            gpu.queues[1],
            None,
            gpu.record(|cmd| fill(&gpu, cmd, &middle, round)).unwrap(),
            point,
        );
        gpu.wait(enqueue(&gpu, gpu.queues[0], point, consume, None)).unwrap();
        gpu.wait(produced).unwrap();
        assert!(target.read::<u32>().iter().all(|&word| word == round));
    }
}

#[test]
fn events_and_barriers_of_both_generations_order_commands() {
    let gpu = Gpu::open();
    let [a, b, c, d] = [0; 4].map(|_| gpu.buffer(4));
    let [old, new] = [0; 2].map(|_| gpu.own(unsafe { gpu.create_event(&Default::default(), None) }.unwrap()));
    let access = [info!(MemoryBarrier {
        src_access_mask: vk::AccessFlags::TRANSFER_WRITE,
        dst_access_mask: vk::AccessFlags::TRANSFER_READ,
    })];
    let barrier = [info!(MemoryBarrier2 {
        src_stage_mask: Stage2::TRANSFER,
        src_access_mask: vk::AccessFlags2::TRANSFER_WRITE,
        dst_stage_mask: Stage2::TRANSFER,
        dst_access_mask: vk::AccessFlags2::TRANSFER_READ,
    })];
    let dependency = vk::DependencyInfo::default().memory_barriers(&barrier);
    gpu.run(|cmd| unsafe {
        fill(&gpu, cmd, &a, 3);
        gpu.cmd_pipeline_barrier(
            cmd,
            Stage::TRANSFER,
            Stage::TRANSFER,
            Default::default(),
            &access,
            &[],
            &[],
        );
        copy(&gpu, cmd, &a, &b);
        gpu.cmd_set_event(cmd, old, Stage::TRANSFER);
        gpu.cmd_wait_events(cmd, &[old], Stage::TRANSFER, Stage::TRANSFER, &access, &[], &[]);
        copy(&gpu, cmd, &b, &c);
        gpu.cmd_set_event2(cmd, new, &dependency);
        gpu.cmd_wait_events2(cmd, &[new], &[dependency]);
        copy(&gpu, cmd, &c, &d);
        gpu.barrier(cmd);
        gpu.cmd_reset_event2(cmd, new, Stage2::ALL_COMMANDS);
    });
    assert_eq!(d.read::<u32>(), [3]);
    unsafe {
        assert_eq!((gpu.get_event_status(old), gpu.get_event_status(new)), (Ok(true), Ok(false)));
        gpu.reset_event(old).unwrap();
        gpu.set_event(new).unwrap();
        assert_eq!((gpu.get_event_status(old), gpu.get_event_status(new)), (Ok(false), Ok(true)));
    }
}

#[test]
fn tensor_barriers_are_taken_singly_and_as_a_list() {
    let gpu = Gpu::open();
    let chain = [0; 4].map(|_| gpu.tensor(&words(&[5])));
    gpu.write(&chain[0], &iota(5));
    let barrier = |tensor: &Tensor| {
        info!(TensorMemoryBarrierARM {
            src_stage_mask: Stage2::TRANSFER,
            src_access_mask: vk::AccessFlags2::TRANSFER_WRITE,
            dst_stage_mask: Stage2::TRANSFER,
            dst_access_mask: vk::AccessFlags2::TRANSFER_READ,
            src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
            dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
            tensor: tensor.handle,
        })
    };
    let (single, listed) = (barrier(&chain[1]), barrier(&chain[2]));
    let list =
        info!(TensorDependencyInfoARM { tensor_memory_barrier_count: 1, p_tensor_memory_barriers: &listed });
    gpu.run(|cmd| {
        for (pair, p_next) in chain.windows(2).zip([next(&single), next(&list), std::ptr::null()]) {
            gpu.copy(cmd, pair[0].handle, pair[1].handle);
            unsafe { gpu.cmd_pipeline_barrier2(cmd, &info!(DependencyInfo { p_next })) };
        }
    });
    assert_eq!(gpu.read::<u32>(&chain[3]), iota(5));
}

#[test]
fn secondary_command_buffers_run_in_place_and_primaries_run_again() {
    let gpu = Gpu::open();
    let counter = gpu.tensor_from(&words(&[1]), &[0u32]);
    let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&counter, &counter]);
    let step = |cmd| {
        kernel.dispatch(&gpu, cmd, [1; 3]);
        gpu.barrier(cmd);
    };
    let secondaries =
        [0; 2].map(|_| gpu.command_buffer(vk::CommandBufferLevel::SECONDARY, Default::default()));
    secondaries.iter().for_each(|&cmd| gpu.record_into(cmd, step).unwrap());
    let primary = gpu.record(|cmd| {
        step(cmd);
        unsafe { gpu.cmd_execute_commands(cmd, &secondaries) };
        step(cmd);
    });
    for expected in [4, 8] {
        gpu.submit(primary.unwrap()).unwrap();
        assert_eq!(gpu.read::<u32>(&counter), [expected]);
    }
    gpu.record_into(primary.unwrap(), step).unwrap();
    gpu.submit(primary.unwrap()).unwrap();
    assert_eq!(gpu.read::<u32>(&counter), [9]);
}

#[test]
fn timestamps_rise_and_report_their_availability() {
    use vk::QueryResultFlags as Flags;
    let gpu = Gpu::open();
    let (large, copied) = (gpu.buffer(1 << 24), gpu.buffer(16));
    let info = info!(QueryPoolCreateInfo { query_type: vk::QueryType::TIMESTAMP, query_count: 3 });
    let pool = gpu.own(unsafe { gpu.create_query_pool(&info, None) }.unwrap());
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 3);
        gpu.cmd_write_timestamp(cmd, Stage::TOP_OF_PIPE, pool, 0);
        fill(&gpu, cmd, &large, 1);
        gpu.cmd_write_timestamp2(cmd, Stage2::ALL_COMMANDS, pool, 1);
        gpu.cmd_copy_query_pool_results(cmd, pool, 0, 2, copied.handle, 0, 8, Flags::TYPE_64 | Flags::WAIT);
    });
    let read = || {
        let mut results = [[0u64; 2]; 3];
        let status = unsafe {
            gpu.get_query_pool_results(pool, 0, &mut results, Flags::TYPE_64 | Flags::WITH_AVAILABILITY)
        };
        assert_eq!(status, Err(vk::Result::NOT_READY));
        (results.map(|[time, _]| time), results.map(|[_, available]| available != 0))
    };
    let (times, available) = read();
    assert_eq!(available, [true, true, false]);
    assert!(times[0] < times[1]);
    assert_eq!(copied.read::<u64>(), times[..2]);
    unsafe { gpu.reset_query_pool(pool, 0, 1) };
    assert_eq!(read().1, [false, true, false]);
}

#[test]
fn a_thread_with_a_small_stack_can_wait_for_any_work() {
    isolated(&[&[]], || {
        let gpu = Gpu::open();
        let tensor = gpu.tensor_from(&words(&[64]), &[0u32; 64]);
        let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensor, &tensor]);
        let image = gpu.image(image_2d(Format::R8G8B8A8_UNORM, 9, 9));
        gpu.write_image(&image, 0, &[0u32; 81]);
        let sampler = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT);
        let sampling = glsl(
            "layout(binding = 0) uniform sampler2D image; layout(binding = 1) buffer B { vec4 v; };
            void main() { v = textureGrad(image, v.xy, v.zw, v.wz); }",
        );
        let sampling =
            gpu.kernel(&sampling, Model::Set, bindings![Binding::sampled(&image, sampler), &gpu.buffer(16)]);
        let cmds = [gpu
            .record(|cmd| {
                kernel.dispatch(&gpu, cmd, [64, 1, 1]);
                sampling.dispatch(&gpu, cmd, [1; 3]);
            })
            .unwrap()];
        let submit_and_wait = || unsafe {
            for _ in 0..50 {
                gpu.queue_submit(
                    gpu.queues[0],
                    &[vk::SubmitInfo::default().command_buffers(&cmds)],
                    Default::default(),
                )
                .unwrap();
                gpu.queue_wait_idle(gpu.queues[0]).unwrap();
            }
        };
        // The validation layer itself needs more.
        let stack = if is_validated() { 512 << 10 } else { 16 << 10 };
        std::thread::scope(|scope| {
            drop(std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, submit_and_wait).unwrap())
        });
        assert_eq!(gpu.read::<u32>(&tensor), [50; 64]);
        Vec::new()
    });
}
