//! A model on a device, and one inference.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use softtensor_client::{Device, vk};
use softtensor_vgf::Model;

use super::segment::Stage;
use super::storage::{self, Storage};
use crate::array::Array;
use crate::model::{layout, segment_label};

pub struct Program<'a> {
    device: &'a Device,
    model: &'a Model<'a>,
    storage: HashMap<usize, Storage>,
    /// One for each segment.
    commands: Vec<vk::CommandBuffer>,
}

impl<'a> Program<'a> {
    pub fn new(device: &'a Device, model: &'a Model<'a>, push_constants: &[u8]) -> Result<Self> {
        let storage = storage::create_all(device, model)?;
        let mut commands = Vec::new();
        for (index, segment) in model.segments.iter().enumerate() {
            let stage = Stage::new(device, model, segment, &storage, push_constants);
            let recorded = stage.and_then(|stage| Ok(device.record(|cmd| stage.record(device, cmd))?));
            commands
                .push(recorded.with_context(|| format!("cannot prepare {}", segment_label(model, index)))?);
        }
        Ok(Self { device, model, storage, commands })
    }

    /// Returns the time from the first submit to the end of the last segment.
    pub fn run(&self, inputs: &[Array]) -> Result<Duration> {
        for (input, array) in self.model.inputs.iter().zip(inputs) {
            self.storage[&input.resource].write(self.device, &array.bytes)?;
            self.update_aliases(input.resource, &array.bytes)?;
        }
        let start = Instant::now();
        for (index, &cmd) in self.commands.iter().enumerate() {
            let bound = self.model.segments[index].bindings.iter().map(|slot| slot.resource);
            let aliased = bound.filter(|&resource| self.model.resources[resource].alias_group.is_some());
            let before = aliased.map(|resource| Ok((resource, self.read(resource)?)));
            let before = before.collect::<Result<Vec<_>>>()?;
            self.submit(cmd).with_context(|| format!("cannot run {}", segment_label(self.model, index)))?;

            let mut written = Vec::new();
            for (resource, old) in before {
                let new = self.read(resource)?;
                written.extend((new != old).then_some((resource, new)));
            }
            written.iter().try_for_each(|(resource, bytes)| self.update_aliases(*resource, bytes))?;
        }
        Ok(start.elapsed())
    }

    pub fn read(&self, resource: usize) -> Result<Vec<u8>> {
        self.storage[&resource].read(self.device)
    }

    /// Waits for as long as it takes; `--time-limit` is the way to stop a shader.
    fn submit(&self, cmd: vk::CommandBuffer) -> Result<()> {
        let queue = self.device.queues[0];
        // SAFETY: only this thread uses the queue, and the command buffer is recorded and idle.
        unsafe {
            self.device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[cmd])],
                vk::Fence::null(),
            )?;
            Ok(self.device.queue_wait_idle(queue)?)
        }
    }

    /// The resources of an alias group are views of one packed value. Copying keeps them equal whatever layout the
    /// driver gives to images.
    fn update_aliases(&self, written: usize, bytes: &[u8]) -> Result<()> {
        let resources = &self.model.resources;
        let Some(group) = resources[written].alias_group else { return Ok(()) };
        for (&index, storage) in &self.storage {
            if index != written && resources[index].alias_group == Some(group) {
                let size = layout(&resources[index])?.size();
                storage.write(self.device, &bytes[..size.min(bytes.len())])?;
            }
        }
        Ok(())
    }
}
