//! Data graph pipelines and sessions.

use std::ffi::{CStr, c_void};
use std::ptr::null;

use crate::*;

/// The structures of one pipeline's creation, which a test may change before the call.
pub struct GraphInfos<'a> {
    pub pipeline: &'a mut vk::DataGraphPipelineCreateInfoARM,
    pub module: &'a mut vk::DataGraphPipelineShaderModuleCreateInfoARM,
    pub resources: &'a mut [vk::DataGraphPipelineResourceInfoARM],
    pub constants: &'a mut [vk::DataGraphPipelineConstantARM],
}

/// The less usual inputs of pipeline creation.
#[derive(Clone, Copy, Default)]
pub struct GraphOptions<'a> {
    /// The values of the 32-bit specialisation constants 0, 1 and so on.
    pub specialization: &'a [u32],
    pub cache: vk::PipelineCache,
    pub flags: vk::PipelineCreateFlags2KHR,
    /// Joins the end of the `pNext` chain.
    pub p_next: Option<*const c_void>,
    /// Replaces the graph's own words.
    pub spirv: Option<&'a [u32]>,
    pub deferred: vk::DeferredOperationKHR,
    pub edit: Option<&'a dyn Fn(GraphInfos)>,
}

/// A session with its memory bound, and its resources.
pub struct Session {
    pub handle: vk::DataGraphPipelineSessionARM,
    pub pipeline: vk::Pipeline,
    pub bound: Bound,
}

impl Session {
    pub fn dispatch(&self, gpu: &Gpu, cmd: vk::CommandBuffer) {
        self.dispatch_with(gpu, cmd, null());
    }

    pub(crate) fn dispatch_with(
        &self,
        gpu: &Gpu,
        cmd: vk::CommandBuffer,
        info: *const vk::DataGraphPipelineDispatchInfoARM,
    ) {
        unsafe { gpu.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::DATA_GRAPH_ARM, self.pipeline) };
        self.bound.bind(gpu, cmd);
        unsafe { gpu.arm.cmd_dispatch_data_graph_arm(cmd, self.handle, info) }
    }
}

impl Gpu {
    /// A tensor for each of the graph's inputs and outputs.
    pub fn graph_tensors(&self, graph: &GraphModule) -> Vec<Tensor> {
        graph.resources.iter().map(|desc| self.tensor(desc)).collect()
    }

    pub fn graph_bound(&self, model: Model, tensors: &[Tensor]) -> Bound {
        self.bound_at(
            vk::PipelineBindPoint::DATA_GRAPH_ARM,
            model,
            tensors.iter().map(Binding::from).collect(),
        )
    }

    pub fn try_graph(
        &self,
        graph: &GraphModule,
        bound: &Bound,
        options: GraphOptions,
    ) -> VkResult<vk::Pipeline> {
        let shader = self.module(&options.spirv.map_or_else(|| graph.spirv(), <[_]>::to_vec))?;
        let layouts: Vec<_> = graph.resources.iter().map(Desc::description).collect();
        let resource =
            |(binding, layout)| info!(DataGraphPipelineResourceInfoARM { p_next: next(layout), binding });
        let mut resources: Vec<_> = (0..).zip(&layouts).map(resource).collect();
        let constant_layouts: Vec<_> = graph.constants.iter().map(|(desc, _)| desc.description()).collect();
        let constant = |(id, (_, bytes)): (usize, &(Desc, Vec<u8>))| {
            let p_next = next(&constant_layouts[id]);
            let p_constant_data = bytes.as_ptr().cast();
            info!(DataGraphPipelineConstantARM { p_next, id: id as u32, p_constant_data })
        };
        let mut constants: Vec<_> = graph.constants.iter().enumerate().map(constant).collect();
        let mut flags = options.flags;
        if bound.model == Model::DescriptorBuffer {
            flags |= vk::PipelineCreateFlags2KHR::DESCRIPTOR_BUFFER_EXT;
        }
        let pipeline = with_specialization(options.specialization, |specialization| {
            let mut module = info!(DataGraphPipelineShaderModuleCreateInfoARM {
                p_next: options.p_next.unwrap_or(null()),
                module: shader,
                p_name: c"main".as_ptr(),
                p_specialization_info: if options.specialization.is_empty() {
                    null()
                } else {
                    next(specialization).cast()
                },
                constant_count: constants.len() as u32,
            });
            let resource_info_count = resources.len() as u32;
            let mut info =
                info!(DataGraphPipelineCreateInfoARM { flags, layout: bound.layout, resource_info_count });
            if let Some(edit) = options.edit {
                let resources = &mut resources[..];
                let constants = &mut constants[..];
                edit(GraphInfos { pipeline: &mut info, module: &mut module, resources, constants });
            }
            module.p_constants = constants.first().map_or(null(), |_| constants.as_ptr());
            (info.p_next, info.p_resource_infos) = (next(&module), resources.as_ptr());
            let GraphOptions { deferred, cache, .. } = options;
            self.create(|out| unsafe {
                self.arm.create_data_graph_pipelines_arm(
                    self.handle(),
                    deferred,
                    cache,
                    1,
                    &info,
                    null(),
                    out,
                )
            })
        });
        self.destroy(shader);
        pipeline
    }

    pub fn session_needs(
        &self,
        session: vk::DataGraphPipelineSessionARM,
    ) -> Vec<(vk::BindDataGraphPipelineSessionMemoryInfoARM, vk::MemoryRequirements)> {
        self.try_session_needs(session).unwrap()
    }

    pub fn session(&self, pipeline: vk::Pipeline, bound: Bound) -> Session {
        self.session_with(pipeline, bound, Default::default())
    }

    /// The memory starts as garbage, as an application's may.
    pub fn session_with(
        &self,
        pipeline: vk::Pipeline,
        bound: Bound,
        flags: vk::DataGraphPipelineSessionCreateFlagsARM,
    ) -> Session {
        let handle = self.try_unbound_session(pipeline, flags).unwrap();
        for (bind, needs) in self.session_needs(handle) {
            let memory = self.allocate(needs);
            memory.fill(0xA5);
            self.try_bind_session(&[vk::BindDataGraphPipelineSessionMemoryInfoARM {
                memory: memory.handle,
                ..bind
            }])
            .unwrap();
        }
        Session { handle, pipeline, bound }
    }

    /// A pipeline and a session for it, over tensors from `graph_tensors`.
    #[track_caller]
    pub fn graph(&self, graph: &GraphModule, model: Model, tensors: &[Tensor]) -> Session {
        let bound = self.graph_bound(model, tensors);
        self.session(self.try_graph(graph, &bound, Default::default()).unwrap(), bound)
    }
}

impl Instance {
    /// What queue family 0 lists under this name.
    pub fn graph_operation(&self, name: &CStr) -> vk::QueueFamilyDataGraphPropertiesARM {
        let mut offers = [vk::QueueFamilyDataGraphPropertiesARM::default(); 8];
        let mut count = offers.len() as u32;
        unsafe {
            self.arm.get_physical_device_queue_family_data_graph_properties_arm(
                self.physical,
                0,
                &mut count,
                offers.as_mut_ptr(),
            )
        }
        .result()
        .unwrap();
        let mut listed = offers.into_iter().take(count as usize);
        listed
            .find(|offer| unsafe { CStr::from_ptr(offer.operation.name.as_ptr()) } == name)
            .expect("it is listed")
    }
}
