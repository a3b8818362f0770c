//! Children that `fork` makes while the parent uses the driver.

use std::panic::{AssertUnwindSafe, catch_unwind};

use softtensor_conformance::*;

use crate::common::*;

/// Starts `body` in a forked child, which an alarm ends if it hangs.
fn start_child(body: impl FnOnce()) -> libc::pid_t {
    let child = unsafe { libc::fork() };
    if child == 0 {
        unsafe {
            libc::alarm(30);
            libc::_exit(catch_unwind(AssertUnwindSafe(body)).is_err().into());
        }
    }
    child
}

#[track_caller]
fn expect_success(child: libc::pid_t) {
    let mut status = 0;
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0, "the child's wait status");
}

#[track_caller]
fn in_child(body: impl FnOnce()) {
    expect_success(start_child(body));
}

fn increment(gpu: &Gpu, shader: &[u32]) {
    let tensor = gpu.tensor_from(&words(&[1000]), &iota(1000));
    gpu.compute(shader, bindings![&tensor, &tensor], [1000, 1, 1]);
    assert_eq!(gpu.read::<u32>(&tensor), iota(1001)[1..]);
}

#[test]
fn an_inherited_device_is_lost_and_can_be_destroyed_and_replaced() {
    let runs = isolated(&[&[]], || {
        let gpu = Gpu::open();
        let shader = glsl(INCREMENT);
        increment(&gpu, &shader);
        let cmds = [gpu.record(|_| {}).unwrap()];
        let fence = gpu.fence();
        in_child(|| unsafe {
            let lost = Err(vk::Result::ERROR_DEVICE_LOST);
            let submit = vk::SubmitInfo::default().command_buffers(&cmds);
            assert_eq!(gpu.queue_submit(gpu.queues[0], &[submit], fence), lost);
            assert_eq!(gpu.wait(fence), lost);
            assert_eq!(gpu.device_wait_idle(), lost);
            assert!(gpu.reported("device-lost").text.contains("fork"));
            gpu.destroy_fence(fence, None);
            gpu.destroy_device(None);
            increment(&Gpu::on(gpu.instance.clone(), Config::default()), &shader);
            assert!(gpu.instance.messages().is_empty());
        });
        increment(&gpu, &shader);
        Vec::new()
    });
    assert!(!runs[0].stderr.contains("panicked"), "{}", runs[0].stderr);
}

/// Runs `meanwhile` while the thread of each queue of some new devices sleeps in a wait for a semaphore.
fn with_sleeping_queues(devices: usize, meanwhile: impl FnOnce()) {
    let gpus = Vec::from_iter((0..devices).map(|_| Gpu::open()));
    let block = |gpu: &Gpu| {
        let semaphore = gpu.semaphore(vk::SemaphoreType::TIMELINE);
        for &queue in &gpu.queues {
            enqueue(gpu, queue, Some((semaphore, 1)), gpu.record(|_| {}).unwrap(), None);
        }
        semaphore
    };
    let semaphores = Vec::from_iter(gpus.iter().map(block));
    std::thread::sleep(std::time::Duration::from_millis(5));
    meanwhile();
    for (gpu, semaphore) in gpus.iter().zip(semaphores) {
        unsafe { gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore, value: 1 })) }.unwrap();
    }
}

/// The child's threads take over the stacks of the parent's, so any list of sleeping threads that it inherits is corrupt.
#[test]
fn a_child_makes_its_own_devices_while_the_parents_threads_sleep_in_waits() {
    isolated(&[&[]], || {
        for round in 0..40 {
            with_sleeping_queues(4, || in_child(|| with_sleeping_queues(1 + round % 16, || {})));
        }
        Vec::new()
    });
}

/// A process's first dispatch builds the assembler's tables, which takes about as long as a fork.
#[test]
fn children_that_are_forked_during_the_first_dispatch_can_dispatch() {
    let fresh_processes: [&[(&str, &str)]; 8] = Default::default();
    isolated(&fresh_processes, || {
        let gpu = Gpu::open();
        let shader = glsl(INCREMENT);
        let tensor = gpu.tensor_from(&words(&[1000]), &iota(1000));
        let kernel = gpu.kernel(&shader, Model::Set, bindings![&tensor, &tensor]);
        let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1000, 1, 1])).unwrap();
        let fence = enqueue(&gpu, gpu.queues[0], None, cmd, None);
        let mut children = Vec::new();
        while children.len() < 32 && !unsafe { gpu.get_fence_status(fence) }.unwrap() {
            children.push(start_child(|| {
                // This leaves the cores to the parent while it forks.
                std::thread::sleep(std::time::Duration::from_millis(30));
                increment(&Gpu::on(gpu.instance.clone(), Config::default()), &shader);
            }));
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
        children.into_iter().for_each(expect_success);
        gpu.wait(fence).unwrap();
        Vec::new()
    });
}

#[test]
fn a_child_has_a_trace_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    isolated(&[&[("SOFTTENSOR_TRACE", path.to_str().unwrap())]], || {
        let gpu = Gpu::open();
        let shader = glsl(INCREMENT);
        increment(&gpu, &shader);
        in_child(|| increment(&Gpu::on(gpu.instance.clone(), Config::default()), &shader));
        increment(&gpu, &shader);
        Vec::new()
    });
    let dispatches = |name| {
        let events: Vec<serde_json::Value> =
            serde_json::from_slice(&std::fs::read(folder.path().join(name)).unwrap()).unwrap();
        events.iter().filter(|event| event["name"] == "vkCmdDispatch").count()
    };
    assert_eq!(["trace.json", "trace.1.json"].map(dispatches), [2, 1]);
}
