//! Push descriptors.

use std::ffi::c_void;

use super::Recorder;
use super::bind::{bind_set, for_stages};
use crate::objects::command_buffer::{Recording, SetSource, UsedObjects};
use crate::objects::descriptor::RawDescriptor;
use crate::objects::descriptor::update::{Target, Update};
use crate::objects::descriptor_set_layout::LayoutBinding;
use crate::objects::object::HandleOf;
use crate::objects::prelude::*;

/// Puts descriptors into a recording.
struct Push<'a> {
    device: &'a Device,
    objects: &'a mut UsedObjects,
    descriptors: Vec<(usize, RawDescriptor)>,
}

impl Target for Push<'_> {
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        self.objects.get(self.device, handle, vuid)
    }

    fn put(&mut self, _: &LayoutBinding, index: usize, raw: RawDescriptor) -> Result {
        self.descriptors.try_push((index, raw))?;
        Ok(())
    }

    fn put_bytes(&mut self, _: usize, _: &[u8]) -> Result {
        Err(invalid!(
            "VUID-VkDescriptorSetLayoutCreateInfo-flags-02208",
            [],
            "inline uniform blocks cannot be pushed"
        ))
    }
}

/// Binds the descriptors that `write` gives.
fn push_with(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    set: u32,
    write: impl FnOnce(&mut Update<Push>) -> Result,
) -> Result {
    let device = recorder.device;
    let Recording { objects, layouts, .. } = &mut *recorder.recording;
    let pipeline_layout = layouts.get(device, layout, "VUID-vkCmdPushDescriptorSet-layout-parameter")?;
    let Some(set_layout) = pipeline_layout.set(set) else {
        let vuid = "VUID-vkCmdPushDescriptorSet-set-00364";
        return Err(invalid!(vuid, [pipeline_layout], "{pipeline_layout} has no set {set}"));
    };
    let mut update =
        Update { device, layout: set_layout, target: Push { device, objects, descriptors: Vec::new() } };
    write(&mut update)?;
    let descriptors = update.target.descriptors;
    bind_set(recorder, point, set as usize, SetSource::Pushed { layout, descriptors })
}

pub fn descriptors(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    set: u32,
    writes: &[Input<vk::WriteDescriptorSet>],
) -> Result {
    push_with(recorder, point, layout, set, |update| writes.iter().try_for_each(|write| update.write(write)))
}

pub fn descriptors2(recorder: &mut Recorder, info: &Input<vk::PushDescriptorSetInfoKHR>) -> Result {
    for_stages(info.stage_flags, |point| {
        descriptors(recorder, point, info.layout, info.set, info.descriptor_writes())
    })
}

pub fn with_template(
    recorder: &mut Recorder,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    set: u32,
    data: *const c_void,
) -> Result {
    let vuid = "VUID-vkCmdPushDescriptorSetWithTemplate-descriptorUpdateTemplate-parameter";
    let template = recorder.device.get(template, vuid)?;
    push_with(recorder, template.bind_point, layout, set, |update| template.apply(update, data))
}

pub fn with_template2(
    recorder: &mut Recorder,
    info: &Input<vk::PushDescriptorSetWithTemplateInfoKHR>,
) -> Result {
    with_template(recorder, info.descriptor_update_template, info.layout, info.set, info.p_data)
}
