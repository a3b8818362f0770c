//! The client's instance and device as tests want them: a failure or an unexpected message fails the test.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::null;
use std::sync::{Arc, LazyLock};

use bytemuck::Pod;
use softtensor_client as client;

use crate::*;

pub struct Instance(Arc<client::Instance>);

impl Instance {
    /// Where no loader can be had, `CONFORMANCE_DRIVER` names a driver's library to take its place.
    pub fn loader() -> &'static ash::Entry {
        static DIRECT: LazyLock<Option<ash::Entry>> = LazyLock::new(|| {
            let library = std::env::var_os("CONFORMANCE_DRIVER")?;
            Some(client::Instance::without_loader(library.as_ref()).unwrap())
        });
        let loader =
            || client::Instance::loader().expect("no Vulkan loader; run this under scripts/with-tools");
        DIRECT.as_ref().unwrap_or_else(loader)
    }

    pub fn new() -> VkResult<Self> {
        client::Instance::new(Self::loader()).map(|instance| Self(Arc::new(instance)))
    }

    pub fn extensions(&self) -> Vec<String> {
        self.try_extensions().unwrap()
    }
}

impl Deref for Instance {
    type Target = client::Instance;

    fn deref(&self) -> &client::Instance {
        &self.0
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let messages = self.messages();
        if std::thread::panicking() {
            eprintln!("messages so far: {messages:#?}");
        } else {
            assert!(messages.is_empty(), "unexpected messages: {messages:#?}");
        }
    }
}

pub struct Gpu {
    // The device goes first, so that the instance sees what its end reports.
    device: Device,
    pub instance: Arc<Instance>,
}

impl Deref for Gpu {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

/// Methods that unwrap the result of one of the client's.
macro_rules! unwrapping {
    ($(fn $name:ident $(<$generic:ident: $bound:path>)? ($($argument:ident: $ty:ty),*) $(-> $result:ty)? = $fallible:ident;)*) => {
        impl Gpu {
            $(#[track_caller]
            pub fn $name $(<$generic: $bound>)? (&self, $($argument: $ty),*) $(-> $result)? {
                self.$fallible($($argument),*).unwrap()
            })*
        }
    };
}

unwrapping! {
    fn memory_type(allowed: u32, wanted: vk::MemoryPropertyFlags) -> u32 = try_memory_type;
    fn allocate_with(needs: vk::MemoryRequirements, p_next: *const c_void) -> Memory = try_allocate_with;
    fn unbound_buffer(size: u64, usage: vk::BufferUsageFlags) -> (vk::Buffer, vk::MemoryRequirements) = try_unbound_buffer;
    fn buffer_for(size: u64, usage: vk::BufferUsageFlags) -> Buffer = try_buffer_for;
    fn place(handle: vk::TensorARM, desc: &Desc, memory: Memory, offset: u64) -> Tensor = try_place;
    fn tensor(desc: &Desc) -> Tensor = try_bound_tensor;
    fn write<T: Pod>(tensor: &Tensor, elements: &[T]) = try_write;
    fn read<T: Pod>(tensor: &Tensor) -> Vec<T> = try_read;
    fn command_buffer(level: vk::CommandBufferLevel, flags: vk::CommandPoolCreateFlags) -> vk::CommandBuffer = try_command_buffer;
    fn fence() -> vk::Fence = try_fence;
    fn semaphore(semaphore_type: vk::SemaphoreType) -> vk::Semaphore = try_semaphore;
    fn bound_at(point: vk::PipelineBindPoint, model: Model, bindings: Vec<Binding>) -> Bound = try_bound_at;
    fn unbound_image(info: &vk::ImageCreateInfo) -> (vk::Image, vk::MemoryRequirements) = try_unbound_image;
    fn sampler(filter: vk::Filter, address: vk::SamplerAddressMode) -> vk::Sampler = try_sampler;
    fn place_image(image: vk::Image, info: vk::ImageCreateInfo<'static>, memory: Memory) -> Image = try_place_image;
    fn name(handle: impl Handle, name: &std::ffi::CStr) = try_name;
}

impl Gpu {
    pub fn open() -> Self {
        Self::with(Config::default())
    }

    pub fn with(config: Config) -> Self {
        Self::on(Arc::new(Instance::new().expect("no Vulkan driver; build it first")), config)
    }

    /// A further device of an instance.
    pub fn on(instance: Arc<Instance>, config: Config) -> Self {
        Self { device: Device::new(instance.0.clone(), config).unwrap(), instance }
    }

    /// Host-visible memory that meets the requirements.
    pub fn allocate(&self, needs: vk::MemoryRequirements) -> Memory {
        self.allocate_with(needs, std::ptr::null())
    }

    /// A zeroed buffer for shaders, transfers, draws and indirect commands.
    pub fn buffer(&self, size: u64) -> Buffer {
        use vk::BufferUsageFlags as U;
        let texels = U::UNIFORM_TEXEL_BUFFER | U::STORAGE_TEXEL_BUFFER;
        let transfers = U::TRANSFER_SRC | U::TRANSFER_DST | U::INDIRECT_BUFFER;
        let draws = U::VERTEX_BUFFER | U::INDEX_BUFFER;
        self.buffer_for(size, draws | U::STORAGE_BUFFER | U::UNIFORM_BUFFER | texels | transfers)
    }

    pub fn buffer_from<T: Pod>(&self, data: &[T]) -> Buffer {
        let buffer = self.buffer(size_of_val(data) as u64);
        buffer.memory.write(0, data);
        buffer
    }

    #[track_caller]
    pub fn unbound(&self, desc: &Desc) -> vk::TensorARM {
        self.try_tensor(desc, null()).unwrap()
    }

    #[track_caller]
    pub fn tensor_from<T: Pod>(&self, desc: &Desc, elements: &[T]) -> Tensor {
        let tensor = self.tensor(desc);
        self.write(&tensor, elements);
        tensor
    }

    /// Records, submits and waits.
    #[track_caller]
    pub fn run(&self, commands: impl FnOnce(vk::CommandBuffer)) {
        self.try_run(commands).unwrap()
    }

    /// Bindings for a compute pipeline.
    pub fn bound(&self, model: Model, bindings: Vec<Binding>) -> Bound {
        self.bound_at(vk::PipelineBindPoint::COMPUTE, model, bindings)
    }

    #[track_caller]
    pub fn kernel(&self, spirv: &[u32], model: Model, bindings: Vec<Binding>) -> Kernel {
        let bound = self.bound(model, bindings);
        Kernel { pipeline: self.try_pipeline(spirv, &bound, Default::default()).unwrap(), bound }
    }

    /// A graphics pipeline from the GLSL of its vertex and fragment shaders.
    #[track_caller]
    pub fn graphics(
        &self,
        sources: [&str; 2],
        model: Model,
        bindings: Vec<Binding>,
        targets: &Targets,
        options: DrawOptions,
    ) -> Kernel {
        let bound = self.bound_at(vk::PipelineBindPoint::GRAPHICS, model, bindings);
        let [vertex, fragment] = glsl_stages(sources);
        Kernel {
            pipeline: self.try_graphics_pipeline([&vertex, &fragment], &bound, targets, options).unwrap(),
            bound,
        }
    }

    /// Runs a shader once, with a descriptor set.
    #[track_caller]
    pub fn compute(&self, spirv: &[u32], bindings: Vec<Binding>, groups: [u32; 3]) {
        let kernel = self.kernel(spirv, Model::Set, bindings);
        self.run(|cmd| kernel.dispatch(self, cmd, groups));
    }

    pub fn image(&self, info: vk::ImageCreateInfo<'static>) -> Image {
        let (image, needs) = self.unbound_image(&info);
        let memory_type = self.memory_type(needs.memory_type_bits, Default::default());
        self.place_image(image, info, self.try_allocate(needs.size, memory_type, std::ptr::null()).unwrap())
    }

    pub fn write_image<T: Pod>(&self, image: &Image, level: u32, texels: &[T]) {
        let staging = self.buffer_from(texels);
        self.run(|cmd| self.upload(cmd, &staging, image, level));
    }

    pub fn read_image<T: Pod>(&self, image: &Image, level: u32) -> Vec<T> {
        let staging = self.buffer(image.bytes(level));
        self.run(|cmd| self.download(cmd, image, level, &staging));
        staging.read()
    }

    /// Takes the messages, of which one must have this VUID.
    #[track_caller]
    pub fn reported(&self, vuid: &str) -> Message {
        let messages = self.instance.messages();
        match messages.iter().find(|message| message.id == vuid) {
            Some(message) => message.clone(),
            None => panic!("no message names {vuid}: {messages:#?}"),
        }
    }

    /// Checks that a call was refused with an error that names the VUID, and that the device still works.
    #[track_caller]
    pub fn refused<T>(&self, vuid: &str, result: VkResult<T>) -> Message {
        assert_eq!(result.err(), Some(vk::Result::ERROR_VALIDATION_FAILED_EXT), "{vuid}");
        let message = self.reported(vuid);
        assert!(message.is_error, "{message:?}");
        let probe = self.tensor_from(&Desc::optimal(Format::R32_UINT, &[3]), &[7u32, 8, 9]);
        assert_eq!(self.read::<u32>(&probe), [7, 8, 9]);
        message
    }

    /// Checks that a call succeeded with a warning that names the VUID.
    #[track_caller]
    pub fn tolerated<T>(&self, vuid: &str, result: VkResult<T>) -> T {
        let value = result.expect(vuid);
        let message = self.reported(vuid);
        assert!(!message.is_error, "{message:?}");
        value
    }
}

/// Rewrites descriptors, and panics on failure.
pub trait BoundExt {
    fn set_bindings(&mut self, gpu: &Gpu, bindings: Vec<Binding>);
    fn update(&self, gpu: &Gpu);
}

impl BoundExt for Bound {
    fn set_bindings(&mut self, gpu: &Gpu, bindings: Vec<Binding>) {
        self.try_set_bindings(gpu, bindings).unwrap();
    }

    fn update(&self, gpu: &Gpu) {
        self.try_update(gpu).unwrap();
    }
}
