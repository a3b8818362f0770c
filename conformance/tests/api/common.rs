//! Inputs that several modules use.

use softtensor_conformance::*;

pub use crate::system::*;

const NUMBER_FORMATS: [(Format, &str); 11] = [
    (Format::R8_UINT, "uint8_t"),
    (Format::R8_SINT, "int8_t"),
    (Format::R16_UINT, "uint16_t"),
    (Format::R16_SINT, "int16_t"),
    (Format::R32_UINT, "uint"),
    (Format::R32_SINT, "int"),
    (Format::R64_UINT, "uint64_t"),
    (Format::R64_SINT, "int64_t"),
    (Format::R16_SFLOAT, "float16_t"),
    (Format::R32_SFLOAT, "float"),
    (Format::R64_SFLOAT, "double"),
];

const NARROW_FLOAT_FORMATS: [(Format, &str); 3] = [
    (Format::R16_SFLOAT_FPENCODING_BFLOAT16_ARM, "bfloat16_t"),
    (Format::R8_SFLOAT_FPENCODING_FLOAT8E4M3_ARM, "floate4m3_t"),
    (Format::R8_SFLOAT_FPENCODING_FLOAT8E5M2_ARM, "floate5m2_t"),
];

pub fn is_validated() -> bool {
    std::env::var("VK_INSTANCE_LAYERS").is_ok_and(|layers| layers.contains("validation"))
}

/// The binding models, less templates under the validation layer, which crashes on a template of tensors.
pub fn tensor_models() -> impl Iterator<Item = Model> {
    Model::ALL.into_iter().filter(|&model| model != Model::Template || !is_validated())
}

/// The numeric tensor formats with their GLSL types, less those that an active validation layer predates.
pub fn number_formats() -> impl Iterator<Item = (Format, &'static str)> {
    NUMBER_FORMATS.into_iter().chain(NARROW_FLOAT_FORMATS.into_iter().filter(|_| !is_validated()))
}

pub fn all_formats() -> Vec<Format> {
    number_formats().map(|(format, _)| format).chain([Format::R8_BOOL_ARM]).collect()
}

/// A packed linear tensor of 32-bit words.
pub fn words(shape: &[i64]) -> Desc {
    Desc::linear(Format::R32_UINT, shape)
}

pub fn iota(count: u32) -> Vec<u32> {
    (0..count).collect()
}

/// Adds one to each element of a rank-1 tensor, from binding 0 to binding 1.
pub const INCREMENT: &str = "
    layout(binding = 0) uniform tensorARM<uint, 1> source;
    layout(binding = 1) uniform tensorARM<uint, 1> result;
    void main() {
        uint value;
        tensorReadARM(source, uint[](gl_GlobalInvocationID.x), value);
        tensorWriteARM(result, uint[](gl_GlobalInvocationID.x), value + 1);
    }";

/// `(a + b) * 2 - a` on int32 tensors, which is `a + 2b`. Its resources are a, b and the result.
pub fn sum_graph(shape: &[i64]) -> GraphModule {
    let desc = Desc::linear(Format::R32_UINT, shape);
    sum_graph_of([&desc, &desc, &desc])
}

pub fn sum_graph_of([a, b, result]: [&Desc; 3]) -> GraphModule {
    let mut graph = GraphModule::default();
    let (a, b) = (graph.input(a), graph.input(b));
    let sum = graph.op("ADD", result, &[&a, &b]);
    let twice = graph.op("ADD", result, &[&sum, &sum]);
    let value = graph.op("SUB", result, &[&twice, &a]);
    graph.output(result, &value);
    graph
}

/// Runs a session of `sum_graph` on fresh inputs and checks its result.
#[track_caller]
pub fn check_sum(gpu: &Gpu, session: &Session, tensors: &[Tensor], seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let [a, b] =
        [0, 1].map(|_| Vec::from_iter((0..tensors[0].desc.elements()).map(|_| rng.i32(-9999..9999))));
    gpu.write(&tensors[0], &a);
    gpu.write(&tensors[1], &b);
    gpu.run(|cmd| session.dispatch(gpu, cmd));
    assert_eq!(gpu.read::<i32>(&tensors[2]), Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a + 2 * b)));
}

pub const HOST_POINTER: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

pub const DMA_BUF: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT;

pub fn external_tensor(
    gpu: &Gpu,
    desc: &Desc,
    handle_types: vk::ExternalMemoryHandleTypeFlags,
) -> vk::TensorARM {
    gpu.try_tensor(desc, next(&info!(ExternalMemoryTensorCreateInfoARM { handle_types }))).unwrap()
}

/// Host-visible memory for a tensor, dedicated to it if the driver requires that.
pub fn allocate_for(gpu: &Gpu, tensor: vk::TensorARM, p_next: *const std::ffi::c_void) -> VkResult<Memory> {
    let (needs, requires_dedicated) = gpu.needs_in_full(tensor);
    let dedicated = info!(MemoryDedicatedAllocateInfoTensorARM { p_next, tensor });
    let p_next = if requires_dedicated { next(&dedicated) } else { p_next };
    gpu.try_allocate(needs.size, gpu.memory_type(needs.memory_type_bits, HOST), p_next)
}

/// A tensor in memory that `p_next` exports or imports as an opaque handle.
pub fn try_shared(gpu: &Gpu, desc: &Desc, p_next: *const std::ffi::c_void) -> VkResult<Tensor> {
    let tensor = external_tensor(gpu, desc, OPAQUE_HANDLE);
    Ok(gpu.place(tensor, desc, allocate_for(gpu, tensor, p_next)?, 0))
}

/// A tensor in exportable memory.
pub fn exportable(gpu: &Gpu, desc: &Desc) -> Tensor {
    try_shared(gpu, desc, next(&info!(ExportMemoryAllocateInfo { handle_types: OPAQUE_HANDLE }))).unwrap()
}

/// Memory that can be captured, or that replays the given capture address.
pub fn replayable_memory(gpu: &Gpu, needs: vk::MemoryRequirements, opaque_capture_address: u64) -> Memory {
    use vk::MemoryAllocateFlags as Flags;
    let address = info!(MemoryOpaqueCaptureAddressAllocateInfo { opaque_capture_address });
    let flags = Flags::DEVICE_ADDRESS | Flags::DEVICE_ADDRESS_CAPTURE_REPLAY;
    gpu.allocate_with(needs, next(&info!(MemoryAllocateFlagsInfo { p_next: next(&address), flags })))
}

/// Calls a command that fills `size` bytes.
fn captured(size: usize, call: impl FnOnce(*mut std::ffi::c_void) -> vk::Result) -> VkResult<Vec<u8>> {
    let mut data = vec![0u8; size];
    call(data.as_mut_ptr().cast()).result_with_success(data)
}

pub fn tensor_capture_data(gpu: &Gpu, tensor: vk::TensorARM) -> VkResult<Vec<u8>> {
    let sizes: vk::PhysicalDeviceDescriptorBufferTensorPropertiesARM = gpu.instance.properties();
    let info = info!(TensorCaptureDescriptorDataInfoARM { tensor });
    captured(sizes.tensor_capture_replay_descriptor_data_size, |data| unsafe {
        gpu.arm.get_tensor_opaque_capture_descriptor_data_arm(gpu.handle(), &info, data)
    })
}

pub fn view_capture_data(gpu: &Gpu, tensor_view: vk::TensorViewARM) -> VkResult<Vec<u8>> {
    let sizes: vk::PhysicalDeviceDescriptorBufferTensorPropertiesARM = gpu.instance.properties();
    let info = info!(TensorViewCaptureDescriptorDataInfoARM { tensor_view });
    captured(sizes.tensor_view_capture_replay_descriptor_data_size, |data| unsafe {
        gpu.arm.get_tensor_view_opaque_capture_descriptor_data_arm(gpu.handle(), &info, data)
    })
}

/// With `shortfall` bytes less room than the driver asks for.
pub fn heap_capture_data(gpu: &Gpu, tensor: vk::TensorARM, shortfall: usize) -> VkResult<Vec<u8>> {
    let sizes: vk::PhysicalDeviceDescriptorHeapTensorPropertiesARM = gpu.instance.properties();
    let size = sizes.tensor_capture_replay_opaque_data_size - shortfall;
    captured(size, |address| unsafe {
        gpu.arm.get_tensor_opaque_capture_data_arm(
            gpu.handle(),
            1,
            &tensor,
            &mut vk::HostAddressRangeEXT { address, size },
        )
    })
}

/// Checks a shader that sums each block of 64 words, squared, through shared memory.
pub fn check_block_sums(spirv: &[u32]) {
    let gpu = Gpu::open();
    let (values, sums) = (gpu.buffer_from(&iota(300)), gpu.buffer(4 * 5));
    gpu.compute(spirv, bindings![&values, &sums], [5, 1, 1]);
    let expected = iota(300).chunks(64).map(|block| block.iter().map(|v| v * v).sum()).collect::<Vec<u32>>();
    assert_eq!(sums.read::<u32>(), expected);
}

pub fn cache_from(gpu: &Gpu, data: &[u8]) -> vk::PipelineCache {
    gpu.own(
        unsafe {
            gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None)
        }
        .unwrap(),
    )
}

/// Runs until the word at binding 0 is not zero.
pub const ENDLESS: &str = "
    layout(binding = 0) buffer Flag { uint flag; };
    void main() { while (atomicAdd(flag, 0) == 0) {} }";

/// A semaphore and its value.
pub type Point = Option<(vk::Semaphore, u64)>;

/// Submits without waiting.
pub fn enqueue(
    gpu: &Gpu,
    queue: vk::Queue,
    wait: Point,
    command_buffer: vk::CommandBuffer,
    signal: Point,
) -> vk::Fence {
    let point = |(semaphore, value)| {
        info!(SemaphoreSubmitInfo { semaphore, value, stage_mask: vk::PipelineStageFlags2::ALL_COMMANDS })
    };
    let (wait, signal, cmds) =
        (wait.map(point), signal.map(point), [info!(CommandBufferSubmitInfo { command_buffer })]);
    let submit = vk::SubmitInfo2::default()
        .wait_semaphore_infos(wait.as_slice())
        .command_buffer_infos(&cmds)
        .signal_semaphore_infos(signal.as_slice());
    let fence = gpu.fence();
    unsafe { gpu.queue_submit2(queue, &[submit], fence) }.unwrap();
    fence
}
