//! Atomics on memory that others update at the same time.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use softtensor_conformance::*;

use crate::common::*;

const GROUPS: u32 = 4000;
const DISPATCHES: u32 = 10;
/// What [`count_for_a_while`] adds to each counter.
const COUNTED: u32 = 16 * GROUPS * DISPATCHES;

/// Each invocation adds to one of four counters of each width.
const COUNT: &str = "
    #extension GL_EXT_shader_atomic_int64 : enable
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Counters { uint narrow[4]; uint64_t wide[4]; };
    void main() {
        atomicAdd(narrow[gl_LocalInvocationIndex % 4], 1);
        atomicAdd(wide[gl_LocalInvocationIndex % 4], 1);
        atomicCompSwap(narrow[gl_LocalInvocationIndex % 4], ~0u, 0);
    }";

fn count_for_a_while(gpu: &Gpu, kernel: &Kernel) -> vk::CommandBuffer {
    let dispatch = |cmd| {
        kernel.dispatch(gpu, cmd, [GROUPS, 1, 1]);
        gpu.barrier(cmd);
    };
    gpu.record(|cmd| (0..DISPATCHES).for_each(|_| dispatch(cmd))).unwrap()
}

#[test]
fn no_update_by_the_host_is_lost() {
    each_isa(|| {
        let gpu = Gpu::open();
        let counters = gpu.buffer(48);
        let kernel = gpu.kernel(&glsl(COUNT), Model::Set, bindings![&counters]);
        let narrow = unsafe { AtomicU32::from_ptr(counters.memory.at(0, 4).cast()) };
        let wide = unsafe { AtomicU64::from_ptr(counters.memory.at(16, 8).cast()) };
        let cmd = count_for_a_while(&gpu, &kernel);
        let fence = enqueue(&gpu, gpu.queues[0], None, cmd, None);
        let mut own = 0;
        while !unsafe { gpu.get_fence_status(fence) }.unwrap() {
            for _ in 0..1000 {
                narrow.fetch_add(1, Relaxed);
                wide.fetch_add(1, Relaxed);
            }
            own += 1000;
        }
        assert_eq!(narrow.load(Relaxed), COUNTED + own);
        assert_eq!(wide.load(Relaxed), u64::from(COUNTED + own));
        Vec::new()
    });
}

#[cfg(unix)]
mod forked {
    use super::*;

    /// Runs `body` in a forked process, which fails if `body` says so or hangs.
    fn fork(body: impl FnOnce() -> bool) -> libc::pid_t {
        let child = unsafe { libc::fork() };
        if child == 0 {
            unsafe { libc::alarm(60) };
            unsafe { libc::_exit((!body()).into()) };
        }
        child
    }

    #[track_caller]
    fn join(child: libc::pid_t) {
        let mut status = 0;
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0);
    }

    /// Counters in external memory. `p_next` exports or imports it.
    fn shared_counters(gpu: &Gpu, p_next: *const std::ffi::c_void) -> Buffer {
        let external = info!(ExternalMemoryBufferCreateInfo { handle_types: OPAQUE_HANDLE });
        let info = info!(BufferCreateInfo {
            p_next: next(&external),
            size: 48,
            usage: vk::BufferUsageFlags::STORAGE_BUFFER
        });
        let handle = gpu.own(unsafe { gpu.create_buffer(&info, None) }.unwrap());
        let dedicated = info!(MemoryDedicatedAllocateInfo { p_next, buffer: handle });
        let memory =
            gpu.allocate_with(unsafe { gpu.get_buffer_memory_requirements(handle) }, next(&dedicated));
        unsafe { gpu.bind_buffer_memory(handle, memory.handle, 0) }.unwrap();
        Buffer { handle, memory, size: 48, address: 0 }
    }

    #[test]
    fn no_update_by_another_process_is_lost() {
        isolated(&[&[]], || {
            let shader = glsl(COUNT);
            let count = |gpu: &Gpu, counters: &Buffer| {
                let cmd = count_for_a_while(gpu, &gpu.kernel(&shader, Model::Set, bindings![counters]));
                (0..5).all(|_| gpu.submit(cmd).is_ok())
            };
            let gpu = Gpu::open();
            let counters =
                shared_counters(&gpu, next(&info!(ExportMemoryAllocateInfo { handle_types: OPAQUE_HANDLE })));
            counters.memory.fill(0);
            let import = import_info(export(&gpu, &counters.memory));
            let child = fork(|| {
                let gpu = Gpu::open();
                count(&gpu, &shared_counters(&gpu, next(&import)))
            });
            assert!(count(&gpu, &counters));
            join(child);
            assert_eq!(counters.read::<u32>()[..4], [10 * COUNTED; 4]);
            assert_eq!(counters.read::<u64>()[2..], [u64::from(10 * COUNTED); 4]);
            Vec::new()
        });
    }

    #[test]
    fn a_child_that_is_forked_during_atomics_can_run_its_own() {
        isolated(&[&[]], || {
            let shader = glsl(COUNT);
            let count = || {
                let gpu = Gpu::open();
                let counters = gpu.buffer(48);
                gpu.compute(&shader, bindings![&counters], [10, 1, 1]);
                counters.read::<u32>()[0]
            };
            let gpu = Gpu::open();
            let kernel = gpu.kernel(&shader, Model::Set, bindings![&gpu.buffer(48)]);
            let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [GROUPS, 1, 1])).unwrap();
            for _ in 0..20 {
                let fence = enqueue(&gpu, gpu.queues[0], None, cmd, None);
                std::thread::sleep(std::time::Duration::from_millis(1));
                join(fork(|| count() == 160));
                gpu.wait(fence).unwrap();
            }
            Vec::new()
        });
    }
}
