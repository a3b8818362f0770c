//! Push descriptors.

use std::ffi::c_void;

use vk::PipelineBindPoint as BindPoint;

use super::bind::place;
use super::state::Change;
use super::{Recorder, Recording, UsedObjects};
use crate::descriptor::Written;
use crate::descriptor::layout::{Binding, SetLayout};
use crate::descriptor::update::{Target, Update};
use crate::object::HandleOf;
use crate::prelude::*;

/// Puts descriptors into a recording.
struct Push<'a> {
    device: &'a Device,
    objects: &'a mut UsedObjects,
    descriptors: &'a mut Vec<(usize, Written)>,
}

impl Target for Push<'_> {
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        self.objects.get(self.device, handle, vuid)
    }

    fn put(&mut self, _: &Binding, index: usize, written: Written) -> Result {
        self.descriptors.try_push((index, written))?;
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

/// `write` also gets the recording's layouts, and returns the bind point.
fn push_with(
    recorder: &mut Recorder,
    layout: vk::PipelineLayout,
    set: u32,
    write: impl FnOnce(&mut Update<Push>, &UsedObjects) -> Result<BindPoint>,
) -> Result {
    let Recording { objects, layouts, descriptors, .. } = &mut recorder.recording;
    let (device, start) = (&*recorder.device, descriptors.len());
    layouts.get(device, layout, "VUID-vkCmdPushDescriptorSet-layout-parameter")?;
    let whole = &layouts[layout];
    let own: &Object<SetLayout> = whole.set(set).ok_or_else(|| {
        invalid!("VUID-vkCmdPushDescriptorSet-set-00364", [whole], "{whole} has no set {set}")
    })?;
    let point =
        write(&mut Update { device, layout: own, target: Push { device, objects, descriptors } }, layouts)?;
    let ((point, set), descriptors) = (place(point, set as usize)?, start..descriptors.len());
    recorder.change(Change::Pushed { point, set, layout, descriptors })
}

pub fn descriptors(
    recorder: &mut Recorder,
    point: BindPoint,
    layout: vk::PipelineLayout,
    set: u32,
    writes: &[Input<vk::WriteDescriptorSet>],
) -> Result {
    push_with(recorder, layout, set, |update, _| update.write_all(writes).map(|()| point))
}

pub fn with_template(
    recorder: &mut Recorder,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    set: u32,
    data: *const c_void,
) -> Result {
    let vuid = "VUID-vkCmdPushDescriptorSetWithTemplate-descriptorUpdateTemplate-parameter";
    let point = recorder.recording.layouts.get(&recorder.device, template, vuid)?.bind_point;
    push_with(recorder, layout, set, |update, layouts| layouts[template].apply(update, data).map(|()| point))
}
