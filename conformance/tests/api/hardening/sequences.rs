//! Seeded sequences of calls on a shared pool of live, dead and unfinished objects.

use std::collections::HashMap;
use std::ptr::null;
use std::sync::Mutex;

use fastrand::Rng;
use softtensor_conformance::*;

use super::{expect_no_internal_error, seeds};
use crate::common::*;
use crate::tensor_controls::{EXPLICIT_TILINGS, tiled};

/// The latest handles of each type.
type Pool = Mutex<HashMap<vk::ObjectType, Vec<u64>>>;

struct Caller<'a> {
    gpu: &'a Gpu,
    pool: &'a Pool,
    rng: Rng,
    /// Command buffers and descriptor sets belong to one thread, as Vulkan requires.
    cmd: vk::CommandBuffer,
    kernel: Kernel,
    session: Session,
    accepted_submits: u32,
}

impl Caller<'_> {
    fn keep<H: Handle>(&self, created: VkResult<H>) {
        if let Ok(handle) = created {
            self.pool.lock().unwrap().entry(H::TYPE).or_default().push(handle.as_raw());
        }
    }

    fn pick<H: Handle>(&mut self) -> H {
        let pool = self.pool.lock().unwrap();
        let recent = pool.get(&H::TYPE).map_or(&[][..], |all| &all[all.len().saturating_sub(6)..]);
        H::from_raw(match self.rng.u8(..40) {
            0 => self.rng.u64(..),
            1 => 0,
            _ => self.rng.choice(recent).copied().unwrap_or(0),
        })
    }

    /// Usually `usual`, else a number that is apt to break arithmetic.
    fn number(&mut self, usual: u64) -> u64 {
        let awkward =
            [0, 1, 3, 4, 64, 4096, (1 << 40) - 4, 1 << 40, 1 << 62, 1 << 63, u64::MAX - 3, u64::MAX];
        if self.rng.u8(..8) == 0 { self.rng.choice(awkward).unwrap() } else { usual }
    }

    fn desc(&mut self) -> Desc {
        let shape: Vec<_> =
            (0..[1, 1, 1, 1, 2, 0, 9][self.rng.usize(..7)]).map(|_| self.number(8) as i64).collect();
        let mut desc = match self.rng.u8(..8) {
            0 => Desc::optimal(Format::R32_UINT, &shape),
            1 => Desc::linear(Format::from_raw(self.rng.i32(0..130)), &shape),
            2 => {
                let strides: Vec<_> =
                    (0..shape.len()).rev().map(|axis| self.number(4 << (4 * axis)) as i64).collect();
                Desc::strided(Format::R32_UINT, &shape, &strides)
            }
            3 => tiled(self.rng.choice(EXPLICIT_TILINGS).unwrap(), &shape),
            _ => words(&shape),
        };
        if self.rng.u8(..4) == 0 {
            let wrap = self.rng.u64(1..10);
            desc = desc.rolling(&[(); 4].map(|()| self.number(wrap) as u32));
        }
        desc.also(vk::TensorUsageFlagsARM::DATA_GRAPH)
            .flags(vk::TensorCreateFlagsARM::from_raw(self.number(0)))
    }

    fn create(&mut self) {
        let gpu = self.gpu;
        match self.rng.u8(..6) {
            0 => {
                let size = self.rng.u64(1..1 << 16);
                let (allocation_size, memory_type_index) = (self.number(size), self.number(0) as u32);
                let memory = unsafe {
                    gpu.allocate_memory(
                        &info!(MemoryAllocateInfo { allocation_size, memory_type_index }),
                        None,
                    )
                };
                self.keep(memory.map(|memory| gpu.own(memory)));
            }
            1 => {
                let info = info!(BufferCreateInfo {
                    size: self.number(256),
                    usage: vk::BufferUsageFlags::from_raw(0x1FF)
                });
                let buffer = unsafe { gpu.create_buffer(&info, None) }.map(|buffer| gpu.own(buffer));
                let _ = unsafe {
                    gpu.bind_buffer_memory(buffer.unwrap_or_default(), self.pick(), self.number(0))
                };
                self.keep(buffer);
            }
            2 => {
                let session = gpu.try_unbound_session(self.session.pipeline, Default::default());
                let (memory, memory_offset) = (self.pick(), self.number(0));
                let bind = info!(BindDataGraphPipelineSessionMemoryInfoARM {
                    session: session.unwrap(),
                    memory,
                    memory_offset
                });
                let _ = gpu.try_bind_session(&[bind]);
                self.keep(session);
            }
            _ => {
                let desc = self.desc();
                self.keep(gpu.try_tensor(&desc, null()));
                let tensor = self.pick();
                let _ = gpu.try_bind(tensor, self.pick(), self.number(0));
                self.keep(gpu.try_view(tensor, desc.format));
            }
        }
    }

    fn destroy(&mut self) {
        match self.rng.u8(..5) {
            0 => self.gpu.destroy(self.pick::<vk::DeviceMemory>()),
            1 => self.gpu.destroy(self.pick::<vk::Buffer>()),
            2 => self.gpu.destroy(self.pick::<vk::DataGraphPipelineSessionARM>()),
            3 => self.gpu.destroy(self.pick::<vk::TensorViewARM>()),
            _ => self.gpu.destroy(self.pick::<vk::TensorARM>()),
        }
    }

    fn write_descriptor(&mut self) {
        let (view, binding) = (self.pick(), self.rng.u64(..3));
        let views = info!(WriteDescriptorSetTensorARM { tensor_view_count: 1, p_tensor_views: &view });
        let write = info!(WriteDescriptorSet {
            p_next: next(&views),
            dst_set: if self.rng.bool() { self.kernel.bound.set } else { self.session.bound.set },
            dst_binding: self.number(binding) as u32,
            dst_array_element: self.number(0) as u32,
            descriptor_count: 1,
            descriptor_type: vk::DescriptorType::TENSOR_ARM,
        });
        unsafe { self.gpu.update_descriptor_sets(&[write], &[]) }
    }

    fn command(&mut self, cmd: vk::CommandBuffer) {
        let gpu = self.gpu;
        unsafe {
            match self.rng.u8(..10) {
                0 | 1 => gpu.copy(cmd, self.pick(), self.pick()),
                2 => gpu.cmd_fill_buffer(cmd, self.pick(), self.number(0), self.number(64), 1),
                3 => {
                    let region = vk::BufferCopy {
                        src_offset: self.number(0),
                        dst_offset: self.number(8),
                        size: self.number(64),
                    };
                    gpu.cmd_copy_buffer(cmd, self.pick(), self.pick(), &[region]);
                }
                4 | 5 => self.kernel.dispatch(gpu, cmd, [self.rng.u32(..50), 1, 1]),
                6 => self.session.dispatch(gpu, cmd),
                7 => {
                    self.session.dispatch(gpu, cmd);
                    gpu.arm.cmd_dispatch_data_graph_arm(cmd, self.pick(), null());
                }
                8 => gpu.cmd_push_constants(
                    cmd,
                    self.kernel.bound.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    self.number(0) as u32,
                    &[0; 8],
                ),
                _ => {
                    let Bound { point, layout, set, .. } = self.kernel.bound;
                    gpu.cmd_bind_descriptor_sets(cmd, point, layout, self.number(0) as u32, &[set], &[]);
                    gpu.cmd_dispatch(cmd, 1, 1, 1);
                }
            }
        }
    }

    fn step(&mut self) {
        match self.rng.u8(..16) {
            0..5 => self.create(),
            5 => self.destroy(),
            6..9 => self.write_descriptor(),
            9..13 => drop(
                self.gpu.record_into(self.cmd, |cmd| (0..self.rng.u8(1..3)).for_each(|_| self.command(cmd))),
            ),
            _ => match self.gpu.submit(self.cmd) {
                Ok(()) => self.accepted_submits += 1,
                Err(error) => assert_eq!(error, vk::Result::ERROR_VALIDATION_FAILED_EXT),
            },
        }
    }
}

#[test]
fn random_calls_from_four_threads_leave_a_working_device() {
    isolated(&[&[]], || {
        let (shader, graph) = (&glsl(INCREMENT), &sum_graph(&[8]));
        for seed in seeds(4) {
            let (gpu, pool) = (&Gpu::open(), &Pool::default());
            let call = move |thread| {
                let tensors = gpu.graph_tensors(graph);
                let mut caller = Caller {
                    rng: Rng::with_seed(4 * seed + thread),
                    cmd: gpu.record(|_| {}).unwrap(),
                    kernel: gpu.kernel(shader, Model::Set, bindings![&tensors[0], &tensors[1]]),
                    session: gpu.graph(graph, Model::Set, &tensors),
                    accepted_submits: 0,
                    gpu,
                    pool,
                };
                (0..4000).for_each(|_| caller.step());
                assert!(caller.accepted_submits > 10);
            };
            std::thread::scope(|scope| (0..4).for_each(|thread| drop(scope.spawn(move || call(thread)))));
            expect_no_internal_error(gpu, format_args!("seed {seed}"));
            let tensors = gpu.graph_tensors(graph);
            check_sum(gpu, &gpu.graph(graph, Model::Set, &tensors), &tensors, seed);
        }
        Vec::new()
    });
}
