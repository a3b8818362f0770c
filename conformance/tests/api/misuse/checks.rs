//! `SOFTTENSOR_CHECK`: each check catches a faulty program and is silent on its corrected twin.

use softtensor_conformance::*;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::common::*;
use crate::ycbcr;

/// Runs the program with its mistake and without, under all checks. One finding must have this id and hold the clues.
pub fn twins(id: &str, clues: &[&str], program: impl Fn(&Gpu, bool)) {
    isolated(&[&[("SOFTTENSOR_CHECK", "all")]], || {
        for faulty in [false, true] {
            let gpu = Gpu::open();
            let instance = gpu.instance.clone();
            program(&gpu, faulty);
            drop(gpu);
            let messages = instance.messages();
            let found = messages.iter().any(|m| m.id == id && clues.iter().all(|clue| m.text.contains(clue)));
            assert!(if faulty { found } else { messages.is_empty() }, "faulty: {faulty}, {messages:#?}");
        }
        Vec::new()
    });
}

fn named(gpu: &Gpu, name: &std::ffi::CStr) -> Tensor {
    let tensor = gpu.tensor_from(&words(&[4]).also(vk::TensorUsageFlagsARM::DATA_GRAPH), &iota(4));
    gpu.name(tensor.handle, name);
    tensor
}

fn barrier(gpu: &Gpu, cmd: vk::CommandBuffer, source: (Stage, Access), destination: (Stage, Access)) {
    let ((src_stage_mask, src_access_mask), (dst_stage_mask, dst_access_mask)) = (source, destination);
    let barrier =
        [info!(MemoryBarrier2 { src_stage_mask, src_access_mask, dst_stage_mask, dst_access_mask })];
    unsafe { gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().memory_barriers(&barrier)) }
}

const COPY_WRITE: (Stage, Access) = (Stage::TRANSFER, Access::TRANSFER_WRITE);
const COPY_READ: (Stage, Access) = (Stage::TRANSFER, Access::TRANSFER_READ);

#[test]
fn no_barrier_between_two_copies() {
    twins("hazard", &["\"middle\"", "vkCmdCopyTensorARM"], |gpu, faulty| {
        let [a, b, c] = [c"first", c"middle", c"last"].map(|name| named(gpu, name).handle);
        gpu.run(|cmd| {
            gpu.copy(cmd, a, b);
            if !faulty {
                barrier(gpu, cmd, COPY_WRITE, COPY_READ);
            }
            gpu.copy(cmd, b, c);
        });
    });
}

#[test]
fn no_barrier_between_filling_a_chroma_plane_and_sampling_it() {
    twins("hazard", &["vkCmdCopyBufferToImage", "vkCmdDispatch"], |gpu, faulty| {
        let image = ycbcr::bound_image(gpu, ycbcr::NV12, vk::ImageCreateFlags::DISJOINT).0;
        let info = info!(SamplerYcbcrConversionCreateInfo { format: ycbcr::NV12.format });
        let sampled = converted(gpu, &image, vk::Filter::NEAREST, &info);
        let kernel = gpu.kernel(&glsl(ycbcr::SAMPLE), Model::Set, bindings![sampled, &gpu.buffer(1024)]);
        let staging = gpu.buffer(64).handle;
        let general = vk::ImageLayout::GENERAL;
        gpu.run(|cmd| {
            unsafe {
                gpu.cmd_copy_buffer_to_image(cmd, staging, image.handle, general, &ycbcr::NV12.regions()[1..])
            };
            if !faulty {
                gpu.transition(cmd, &image, general, general);
            }
            kernel.dispatch(gpu, cmd, [1; 3]);
        });
    });
}

#[test]
fn no_barrier_between_storing_to_an_image_and_copying_it() {
    twins("hazard", &["read after write", "vkCmdCopyImageToBuffer", "vkCmdDispatch"], |gpu, faulty| {
        let image = gpu.image(image_2d(Format::R32_UINT, 5, 3));
        gpu.write_image(&image, 0, &[0u32; 15]);
        let source = "layout(binding = 0, r32ui) uniform writeonly uimage2D image;
            void main() { imageStore(image, ivec2(4, 2), uvec4(1)); }";
        let kernel = gpu.kernel(&glsl(source), Model::Set, bindings![&image]);
        let copy = gpu.buffer(image.bytes(0));
        gpu.run(|cmd| {
            kernel.dispatch(gpu, cmd, [1; 3]);
            if !faulty {
                barrier(gpu, cmd, (Stage::COMPUTE_SHADER, Access::SHADER_STORAGE_WRITE), COPY_READ);
            }
            gpu.download(cmd, &image, 0, &copy);
        });
    });
}

#[test]
fn a_barrier_for_the_wrong_stage() {
    twins("hazard", &["\"middle\"", "vkCmdCopyTensorARM", "vkCmdDispatch"], |gpu, faulty| {
        let [a, b, c] = [c"first", c"middle", c"last"].map(|name| named(gpu, name));
        let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&b, &c]);
        gpu.run(|cmd| {
            gpu.copy(cmd, a.handle, b.handle);
            barrier(
                gpu,
                cmd,
                COPY_WRITE,
                if faulty { COPY_READ } else { (Stage::COMPUTE_SHADER, Access::SHADER_READ) },
            );
            kernel.dispatch(gpu, cmd, [4, 1, 1]);
        });
    });
}

#[test]
fn a_tensor_barrier_on_the_wrong_tensor_after_a_graph() {
    twins("hazard", &["\"sum\"", "vkCmdDispatchDataGraphARM"], |gpu, faulty| {
        let tensors = [c"a", c"b", c"sum"].map(|name| named(gpu, name));
        let (session, out) = (gpu.graph(&sum_graph(&[4]), Model::Set, &tensors), named(gpu, c"out"));
        let barrier = info!(TensorMemoryBarrierARM {
            src_stage_mask: Stage::DATA_GRAPH_ARM,
            src_access_mask: Access::DATA_GRAPH_WRITE_ARM,
            dst_stage_mask: COPY_READ.0,
            dst_access_mask: COPY_READ.1,
            tensor: tensors[if faulty { 1 } else { 2 }].handle,
        });
        gpu.run(|cmd| {
            session.dispatch(gpu, cmd);
            unsafe { gpu.cmd_pipeline_barrier2(cmd, &info!(DependencyInfo { p_next: next(&barrier) })) };
            gpu.copy(cmd, tensors[2].handle, out.handle);
        });
    });
}

#[test]
fn overwriting_an_alias_in_a_later_command_buffer() {
    twins("hazard", &["vkCmdCopyTensorARM"], |gpu, faulty| {
        let [a, b, c] = [c"first", c"middle", c"last"].map(|name| named(gpu, name));
        let alias = gpu.place(gpu.unbound(&a.desc), &a.desc, a.memory, 0);
        let cmds = [0; 2].map(|_| gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, Default::default()));
        gpu.record_into(cmds[0], |cmd| gpu.copy(cmd, a.handle, b.handle)).unwrap();
        let overwrite = |cmd| {
            if !faulty {
                // A write after a read needs only the order.
                barrier(gpu, cmd, (Stage::TRANSFER, Access::NONE), (Stage::TRANSFER, Access::NONE));
            }
            gpu.copy(cmd, c.handle, alias.handle);
        };
        gpu.record_into(cmds[1], overwrite).unwrap();
        unsafe {
            gpu.queue_submit(
                gpu.queues[0],
                &[vk::SubmitInfo::default().command_buffers(&cmds)],
                Default::default(),
            )
        }
        .unwrap();
    });
}

#[test]
fn two_queues_with_no_semaphore() {
    twins("hazard", &["\"middle\""], |gpu, faulty| {
        let [a, b, c] = [c"first", c"middle", c"last"].map(|name| named(gpu, name).handle);
        let point = (!faulty).then(|| (gpu.semaphore(vk::SemaphoreType::TIMELINE), 1));
        let [produce, consume] =
            [(a, b), (b, c)].map(|(from, to)| gpu.record(|cmd| gpu.copy(cmd, from, to)).unwrap());
        enqueue(gpu, gpu.queues[0], None, produce, point);
        enqueue(gpu, gpu.queues[1], point, consume, None);
    });
}

#[test]
fn reading_memory_that_was_never_written() {
    twins("uninitialized", &["\"input\""], |gpu, faulty| {
        let (input, result) = (gpu.tensor(&words(&[64])), gpu.tensor(&words(&[64])));
        gpu.name(input.handle, c"input");
        if !faulty {
            gpu.write(&input, &[0u32; 64]);
        }
        gpu.compute(&glsl(INCREMENT), bindings![&input, &result], [64, 1, 1]);
    });
}

#[test]
fn a_tensor_read_out_of_bounds_with_no_value_for_it() {
    twins("out-of-bounds", &["\"source\"", "[4]"], |gpu, faulty| {
        let padded = INCREMENT.replacen("value);", "value, gl_TensorOperandsOutOfBoundsValueARM, 0u);", 1);
        let shader = glsl(if faulty { INCREMENT } else { &padded });
        gpu.compute(&shader, bindings![&named(gpu, c"source"), &gpu.tensor(&words(&[5]))], [5, 1, 1]);
    });
}

#[test]
fn a_buffer_write_out_of_bounds() {
    twins("out-of-bounds", &["invocation"], |gpu, faulty| {
        let shader =
            glsl("layout(binding = 0) buffer B { uint b[]; }; void main() { b[gl_WorkGroupID.x] = 1; }");
        gpu.compute(&shader, bindings![&gpu.buffer(16)], [if faulty { 5 } else { 4 }, 1, 1]);
    });
}

fn increment_in_place(gpu: &Gpu, desc: Desc) {
    let tensor = gpu.tensor_from(&desc, &iota(4));
    gpu.compute(&glsl(INCREMENT), bindings![&tensor, &tensor], [1; 3]);
}

#[test]
fn a_view_of_another_rank() {
    twins("view-mismatch", &["rank"], |gpu, faulty| {
        increment_in_place(gpu, words(if faulty { &[2, 2] } else { &[4] }))
    });
}

#[test]
fn a_view_of_another_type() {
    twins("view-mismatch", &[], |gpu, faulty| {
        increment_in_place(
            gpu,
            Desc::linear(if faulty { Format::R32_SFLOAT } else { Format::R32_SINT }, &[4]),
        )
    });
}

fn run_graph<T: bytemuck::Pod>(gpu: &Gpu, format: Format, inputs: [T; 2]) {
    let desc = Desc::linear(format, &[1]);
    let graph = sum_graph_of([&desc; 3]);
    let tensors = gpu.graph_tensors(&graph);
    tensors.iter().zip(inputs).for_each(|(tensor, value)| gpu.write(tensor, &[value]));
    let session = gpu.graph(&graph, Model::Set, &tensors);
    gpu.run(|cmd| session.dispatch(gpu, cmd));
}

#[test]
fn an_overflow_that_tosa_forbids() {
    twins("require", &["ADD", "operator 1"], |gpu, faulty| {
        run_graph(gpu, Format::R32_SINT, [1, if faulty { 1 << 30 } else { 2 }])
    });
}

#[test]
fn the_first_operator_to_give_a_nan() {
    twins("nan", &["SUB", "operator 2"], |gpu, faulty| {
        run_graph(gpu, Format::R32_SFLOAT, [if faulty { f32::INFINITY } else { 2.0 }, 1.0])
    });
}

#[test]
fn an_object_that_outlives_its_device() {
    twins("leak", &["\"forgotten\""], |gpu, faulty| {
        let fence = unsafe { gpu.create_fence(&Default::default(), None) }.unwrap();
        gpu.name(fence, c"forgotten");
        if !faulty {
            gpu.destroy(fence);
        }
    });
}

#[test]
fn the_chosen_allocation_fails_alone_and_keeps_no_address_space() {
    let counts =
        ["1", "2", "3", "4"].map(|n| [("SOFTTENSOR_FAIL_ALLOCATION", n), ("SOFTTENSOR_CHECK", "leaks")]);
    let runs = isolated(&counts.each_ref().map(|setting| &setting[..]), || {
        let gpu = Gpu::open();
        let failed = [0; 4].map(|_| {
            gpu.try_allocate(1 << 30, 0, std::ptr::null()).err()
                == Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
        });
        run_graph(&gpu, Format::R32_SINT, [1, 2]);
        gpu.instance.messages();
        drop(gpu);
        assert!(usage().mapped_kib < 1 << 20);
        failed.map(u8::from).into()
    });
    for (index, run) in runs.iter().enumerate() {
        assert_eq!(run.result, Vec::from_iter((0..4).map(|n| u8::from(n == index))));
    }
}

#[test]
fn the_heap_can_be_given_a_size() {
    isolated(&[&[("SOFTTENSOR_HEAP_SIZE", "1048576")]], || {
        let gpu = Gpu::open();
        let heaps =
            unsafe { gpu.instance.get_physical_device_memory_properties(gpu.instance.physical) }.memory_heaps;
        assert_eq!(heaps[0].size, 1 << 20);
        let allocate = || gpu.try_allocate(600 << 10, 0, std::ptr::null());
        let first = allocate().unwrap();
        assert_eq!(allocate().err(), Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        gpu.destroy(first.handle);
        allocate().unwrap();
        gpu.instance.messages();
        Vec::new()
    });
}

#[test]
fn the_chosen_submit_loses_the_device() {
    isolated(&[&[("SOFTTENSOR_FAIL_SUBMIT", "3")]], || {
        let (gpu, lost) = (Gpu::open(), Err(vk::Result::ERROR_DEVICE_LOST));
        assert_eq!([0; 4].map(|_| gpu.try_run(|_| {})), [Ok(()), Ok(()), lost, lost]);
        gpu.instance.messages();
        Vec::new()
    });
}

#[test]
fn the_time_limit_ends_an_endless_shader_and_names_it() {
    isolated(&[&[("SOFTTENSOR_TIME_LIMIT", "1")]], || {
        let gpu = Gpu::open();
        let kernel = gpu.kernel(&glsl(ENDLESS), Model::Set, bindings![&gpu.buffer(4)]);
        gpu.name(kernel.pipeline, c"spinner");
        assert_eq!(
            gpu.try_run(|cmd| kernel.dispatch(&gpu, cmd, [3, 1, 1])),
            Err(vk::Result::ERROR_DEVICE_LOST)
        );
        assert!(gpu.instance.messages()[0].text.contains("\"spinner\""));
        Vec::new()
    });
}
