//! Recording, submitting and waiting.

use softtensor_conformance::*;
use vk::{CommandBufferLevel as Level, PipelineStageFlags2 as Stage};

use super::tiny_kernel;
use crate::{measure, measure_commands, measure_recording};

fn timestamps(gpu: &Gpu, query_count: u32) -> vk::QueryPool {
    let info = info!(QueryPoolCreateInfo { query_type: vk::QueryType::TIMESTAMP, query_count });
    gpu.own(unsafe { gpu.create_query_pool(&info, None) }.unwrap())
}

pub fn recording() {
    let gpu = Gpu::open();
    let (buffer, kernel) = (gpu.buffer(4096).handle, tiny_kernel(&gpu));
    measure_recording(&gpu, "record a fill and a barrier", |cmd, _| {
        unsafe { gpu.cmd_fill_buffer(cmd, buffer, 0, 64, 1) };
        gpu.barrier(cmd);
    });
    let buffers: Vec<_> = (0..100).map(|_| gpu.buffer(64).handle).collect();
    measure_recording(&gpu, "record a copy, among 100 buffers", |cmd, step| unsafe {
        let regions = [info!(BufferCopy { size: 64 })];
        gpu.cmd_copy_buffer(cmd, buffers[step % 100], buffers[(7 * step + 1) % 100], &regions);
    });
    measure_recording(&gpu, "record 64 bytes of push constants and a dispatch", |cmd, step| {
        if step == 0 {
            kernel.bind(&gpu, cmd);
        }
        kernel.bound.push_constants(&gpu, cmd, &[step as u32; 16]);
        unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
    });
    let (image, staging) = (gpu.image(image_2d(Format::R8G8B8A8_UNORM, 16, 16)), gpu.buffer(1024));
    measure_recording(&gpu, "record an image barrier and an upload", |cmd, _| {
        gpu.transition(cmd, &image, vk::ImageLayout::GENERAL, vk::ImageLayout::GENERAL);
        gpu.upload(cmd, &staging, &image, 0);
    });
}

pub fn execution() {
    let gpu = Gpu::open();
    let (kernel, counts, pool) =
        (tiny_kernel(&gpu), gpu.buffer_from(&[1u32; 3]).handle, timestamps(&gpu, 200));
    let repeat = |name: &str, count: u32, command: &dyn Fn(vk::CommandBuffer)| {
        measure_commands(&gpu, &format!("submit to fence: {count} {name}"), 1, |cmd| {
            for _ in 0..count {
                command(cmd);
                gpu.barrier(cmd);
            }
        })
    };
    measure_commands(&gpu, "submit to fence: no command", 50, |_| {});
    let buffer = gpu.buffer(256).handle;
    repeat("small fills", 2000, &|cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffer, 0, 256, 0x01020304) });
    repeat("dispatches", 300, &|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    repeat("indirect dispatches", 300, &|cmd| {
        kernel.bind(&gpu, cmd);
        unsafe { gpu.cmd_dispatch_indirect(cmd, counts, 0) };
    });
    repeat("secondary command buffers", 100, &|cmd| {
        let secondary = gpu.command_buffer(Level::SECONDARY, Default::default());
        gpu.record_into(secondary, |cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffer, 0, 64, 1) }).unwrap();
        unsafe { gpu.cmd_execute_commands(cmd, &[secondary]) };
    });
    let event = gpu.own(unsafe { gpu.create_event(&Default::default(), None) }.unwrap());
    repeat("events set, awaited and reset", 200, &|cmd| unsafe {
        gpu.cmd_set_event2(cmd, event, &Default::default());
        gpu.cmd_wait_events2(cmd, &[event], &[Default::default()]);
        gpu.cmd_reset_event2(cmd, event, Stage::ALL_COMMANDS);
    });
    measure_commands(&gpu, "submit to fence: 200 timestamps", 1, |cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 200);
        (0..200).for_each(|query| gpu.cmd_write_timestamp2(cmd, Stage::ALL_COMMANDS, pool, query));
    });
    let (mut results, flags) = ([0u64; 200], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
    measure("read 200 timestamps", 20, || {
        unsafe { gpu.get_query_pool_results(pool, 0, &mut results, flags) }.unwrap()
    });
}

pub fn synchronisation() {
    let gpu = Gpu::open();
    let (semaphore, mut value) = (gpu.semaphore(vk::SemaphoreType::TIMELINE), 0);
    let wait = |value| unsafe {
        let (semaphores, values) = ([semaphore], [value]);
        gpu.wait_semaphores(
            &vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values),
            TIMEOUT_NS,
        )
    };
    let signal = |value| unsafe { gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore, value })) };
    // Waits for the value before, and signals this one.
    let submit = |value: u64| unsafe {
        let [waits, signals] = [value - 1, value]
            .map(|value| [info!(SemaphoreSubmitInfo { semaphore, value, stage_mask: Stage::ALL_COMMANDS })]);
        let info = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
        gpu.queue_submit2(gpu.queues[0], &[info], vk::Fence::null())
    };
    measure("timeline: signal and wait on the host", 200, || {
        value += 1;
        signal(value).and(wait(value)).unwrap();
    });
    measure("timeline: submit, signal and wait", 50, || {
        value += 2;
        submit(value).and(signal(value - 1)).and(wait(value)).unwrap();
    });
    measure("timeline: a chain of 100 submits", 1, || {
        (value + 1..=value + 100).try_for_each(submit).unwrap();
        value += 100;
        wait(value).unwrap();
    });
}
