//! One segment of a model, as a pipeline with its descriptor sets.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::null;

use anyhow::{Result, bail, ensure};
use softtensor_client::{Desc, Device, PipelineBindPointValues, Sets, info, next, vk};
use softtensor_vgf::{Code, Model, Segment};

use super::storage::{Storage, tensor_desc};
use crate::model::{check_constant, element};

/// A segment that is ready to run.
pub struct Stage {
    pipeline: vk::Pipeline,
    sets: Sets,
    work: Work,
}

enum Work {
    Graph(vk::DataGraphPipelineSessionARM),
    Shader { workgroups: [u32; 3], push_constants: Vec<u8> },
}

impl Stage {
    pub fn new(
        device: &Device,
        model: &Model,
        segment: &Segment,
        storage: &HashMap<usize, Storage>,
        push_constants: &[u8],
    ) -> Result<Self> {
        let module = &model.modules[segment.module];
        let Code::Spirv(words) = &module.code else { bail!("it has no SPIR-V") };
        let entry_point = CString::new(module.entry_point)?;
        let pushed = if segment.is_graph { 0 } else { segment.push_constant_bytes };
        let Some(push_constants) = push_constants.get(..pushed as usize) else {
            bail!("it takes {pushed} bytes of push constants; give them with --push-constants FILE")
        };
        let most_sets = device.instance.limits().max_bound_descriptor_sets;
        ensure!(
            segment.bindings.iter().all(|slot| slot.set < most_sets),
            "it uses more than {most_sets} descriptor sets"
        );
        let bindings =
            segment.bindings.iter().map(|slot| (slot.set, slot.binding, storage[&slot.resource].binding()));
        let sets = device.try_sets(&Vec::from_iter(bindings), pushed)?;
        let module = device.module(words)?;

        let (pipeline, work) = if segment.is_graph {
            let source =
                info!(DataGraphPipelineShaderModuleCreateInfoARM { module, p_name: entry_point.as_ptr() });
            let pipeline = create_graph(device, model, segment, source, sets.layout)?;
            (pipeline, Work::Graph(device.try_session(pipeline)?))
        } else {
            let stage = info!(PipelineShaderStageCreateInfo { stage: vk::ShaderStageFlags::COMPUTE, module })
                .name(&entry_point);
            let info = info!(ComputePipelineCreateInfo { stage, layout: sets.layout });
            // SAFETY: the structure names live objects and locals.
            let created =
                unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
            let work = Work::Shader { workgroups: segment.workgroups, push_constants: push_constants.into() };
            (device.own(created.map_err(|(_, error)| error)?[0]), work)
        };
        device.try_name(pipeline, &CString::new(segment.name)?)?;
        Ok(Self { pipeline, sets, work })
    }

    pub fn record(&self, device: &Device, cmd: vk::CommandBuffer) {
        let point = match self.work {
            Work::Graph(_) => vk::PipelineBindPoint::DATA_GRAPH_ARM,
            Work::Shader { .. } => vk::PipelineBindPoint::COMPUTE,
        };
        // SAFETY: the command buffer is recording, and the device owns every object.
        unsafe {
            device.cmd_bind_pipeline(cmd, point, self.pipeline);
            device.cmd_bind_descriptor_sets(cmd, point, self.sets.layout, 0, &self.sets.sets, &[]);
            match &self.work {
                Work::Graph(session) => device.arm.cmd_dispatch_data_graph_arm(cmd, *session, null()),
                Work::Shader { workgroups: [x, y, z], push_constants } => {
                    if !push_constants.is_empty() {
                        device.cmd_push_constants(
                            cmd,
                            self.sets.layout,
                            vk::ShaderStageFlags::COMPUTE,
                            0,
                            push_constants,
                        );
                    }
                    device.cmd_dispatch(cmd, *x, *y, *z);
                }
            }
        }
    }
}

fn create_graph(
    device: &Device,
    model: &Model,
    segment: &Segment,
    source: vk::DataGraphPipelineShaderModuleCreateInfoARM,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let ports = segment.bindings.iter().map(|slot| tensor_desc(&model.resources[slot.resource]));
    let mut descs = ports.collect::<Result<Vec<_>>>()?;
    for &(_, index) in &segment.constants {
        let constant = &model.constants[index];
        let resource = &model.resources[constant.resource];
        check_constant(resource, constant)?;
        let desc = tensor_desc(resource)?.usage(vk::TensorUsageFlagsARM::DATA_GRAPH);
        ensure!(
            desc.element_size() == element(resource)?.size(),
            "constant {index} has the format of an image"
        );
        descs.push(desc);
    }
    let descriptions: Vec<_> = descs.iter().map(Desc::description).collect();
    let (of_ports, of_constants) = descriptions.split_at(segment.bindings.len());
    let resources = segment.bindings.iter().zip(of_ports).map(|(slot, description)| {
        info!(DataGraphPipelineResourceInfoARM {
            p_next: next(description),
            descriptor_set: slot.set,
            binding: slot.binding
        })
    });
    let constants = segment.constants.iter().zip(of_constants).map(|(&(id, index), description)| {
        let p_constant_data = model.constants[index].data.as_ptr().cast();
        info!(DataGraphPipelineConstantARM { p_next: next(description), id, p_constant_data })
    });
    let resources = Vec::from_iter(resources);
    let constants = Vec::from_iter(constants);
    let source = vk::DataGraphPipelineShaderModuleCreateInfoARM {
        constant_count: constants.len() as u32,
        p_constants: constants.first().map_or(null(), |_| constants.as_ptr()),
        ..source
    };
    let info = info!(DataGraphPipelineCreateInfoARM {
        p_next: next(&source),
        layout,
        resource_info_count: resources.len() as u32,
        p_resource_infos: resources.as_ptr(),
    });
    // SAFETY: the structures name live objects and locals, and each constant has the bytes that it describes.
    Ok(device.create(|out| unsafe {
        device.arm.create_data_graph_pipelines_arm(
            device.handle(),
            Default::default(),
            Default::default(),
            1,
            &info,
            null(),
            out,
        )
    })?)
}
