//! Sessions of data graph pipelines.

use std::ptr::{null, null_mut};

use crate::*;

impl Device {
    pub fn try_unbound_session(
        &self,
        data_graph_pipeline: vk::Pipeline,
        flags: vk::DataGraphPipelineSessionCreateFlagsARM,
    ) -> VkResult<vk::DataGraphPipelineSessionARM> {
        let info = info!(DataGraphPipelineSessionCreateInfoARM { flags, data_graph_pipeline });
        self.create(|out| unsafe {
            self.arm.create_data_graph_pipeline_session_arm(self.handle(), &info, null(), out)
        })
    }

    /// Each object that the session needs bound, with the memory left null, and its requirements.
    pub fn try_session_needs(
        &self,
        session: vk::DataGraphPipelineSessionARM,
    ) -> VkResult<Vec<(vk::BindDataGraphPipelineSessionMemoryInfoARM, vk::MemoryRequirements)>> {
        let info = info!(DataGraphPipelineSessionBindPointRequirementsInfoARM { session });
        let query = |count: &mut u32, points| unsafe {
            self.arm.get_data_graph_pipeline_session_bind_point_requirements_arm(
                self.handle(),
                &info,
                count,
                points,
            )
        };
        let mut count = 0;
        query(&mut count, null_mut()).result()?;
        let mut points = vec![vk::DataGraphPipelineSessionBindPointRequirementARM::default(); count as usize];
        query(&mut count, points.as_mut_ptr()).result()?;
        let objects =
            points.iter().flat_map(|point| (0..point.num_objects).map(|index| (point.bind_point, index)));
        let needs = |(bind_point, object_index)| {
            let info = info!(DataGraphPipelineSessionMemoryRequirementsInfoARM {
                session,
                bind_point,
                object_index
            });
            let mut needs = vk::MemoryRequirements2::default();
            unsafe {
                self.arm.get_data_graph_pipeline_session_memory_requirements_arm(
                    self.handle(),
                    &info,
                    &mut needs,
                )
            };
            let bind = info!(BindDataGraphPipelineSessionMemoryInfoARM { session, bind_point, object_index });
            (bind, needs.memory_requirements)
        };
        Ok(objects.map(needs).collect())
    }

    pub fn try_bind_session(&self, binds: &[vk::BindDataGraphPipelineSessionMemoryInfoARM]) -> VkResult<()> {
        unsafe {
            self.arm.bind_data_graph_pipeline_session_memory_arm(
                self.handle(),
                binds.len() as u32,
                binds.as_ptr(),
            )
        }
        .result()
    }

    /// A session with its memory bound.
    pub fn try_session(&self, pipeline: vk::Pipeline) -> VkResult<vk::DataGraphPipelineSessionARM> {
        let session = self.try_unbound_session(pipeline, Default::default())?;
        for (bind, needs) in self.try_session_needs(session)? {
            let memory_type = self.try_memory_type(needs.memory_type_bits, Default::default())?;
            let memory = self.try_allocate(needs.size, memory_type, null())?.handle;
            self.try_bind_session(&[vk::BindDataGraphPipelineSessionMemoryInfoARM { memory, ..bind }])?;
        }
        Ok(session)
    }
}
