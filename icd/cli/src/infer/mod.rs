//! `softtensor infer`: runs a VGF model through the Vulkan API.

mod code;
pub mod inputs;
mod segment;
mod storage;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use softtensor_client::{Device, vk};
use softtensor_vgf::Model;

use crate::array::Array;
use crate::environment::{self, Settings};
use crate::model::{describe, element, is_shaped, outline_graph, segment_label, terminal_label, with_model};
use crate::text::say;
use segment::Stage;
use storage::Storage;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .vgf file
    model: PathBuf,
    /// A .npy file for each input in turn [default: seeded values]
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Write output_0.npy and so on to this directory
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The seed of the inputs, if no files are given
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run this often, and print the least and the median time
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// The code of a shader module: SPIR-V, GLSL or a .hlsl file
    #[arg(long, value_name = "MODULE=FILE", value_parser = code::parse_substitute)]
    shader: Vec<(String, PathBuf)>,
    /// A .npy file with the push constants of the shader segments
    #[arg(long, value_name = "FILE")]
    push_constants: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Settings")]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    environment::select_driver(&arguments.settings)?;
    with_model(&arguments.model, |model| {
        let inputs = if arguments.input.is_empty() {
            inputs::seeded(model, arguments.seed)?
        } else {
            inputs::read(model, &arguments.input)?
        };
        let push_constants = arguments.push_constants.as_deref().map(Array::read).transpose()?;
        code::resolve(model, &arguments.shader)?;
        infer_sizes(model)?;
        if let Some(folder) = &arguments.output {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot create {folder:?}"))?;
        }

        let device = crate::connection::connect()?.device;
        let start = Instant::now();
        let program = Program::new(&device, model, &push_constants.map_or(Vec::new(), |array| array.bytes))?;
        let setup = start.elapsed();
        let times = (0..arguments.repeat.get()).map(|_| program.run(&inputs));
        let mut times = times.collect::<Result<Vec<_>>>()?;

        for (index, output) in model.outputs.iter().enumerate() {
            let resource = &model.resources[output.resource];
            let mut line = format!("{}: {}", terminal_label("output", index, output), describe(resource));
            if let Some(folder) = &arguments.output {
                let path = folder.join(format!("output_{index}.npy"));
                let shape = resource.shape.iter().map(|&length| length as usize).collect();
                Array {
                    element: element(resource)?,
                    shape,
                    bytes: program.storage[&output.resource].read(&device)?,
                }
                .write(&path)?;
                line += &format!(", in {}", path.display());
            }
            say!("{line}");
        }
        times.sort();
        match times[..] {
            [only] => say!("set-up took {setup:.2?}, and the inference {only:.2?}"),
            _ => say!(
                "set-up took {setup:.2?}; {} inferences: least {:.2?}, median {:.2?}",
                times.len(),
                times[0],
                times[times.len() / 2]
            ),
        }
        Ok(())
    })
}

/// Vulkan has no query for the sizes of an unshaped graph's outputs, so they are worked out here.
fn infer_sizes(model: &mut Model) -> Result<()> {
    for index in 0..model.segments.len() {
        let segment = &model.segments[index];
        if segment.is_graph && !segment.bindings.iter().all(|slot| is_shaped(&model.resources[slot.resource]))
        {
            outline_graph(model, index).with_context(|| segment_label(model, index))?;
        }
    }
    Ok(())
}

/// A model on a device.
struct Program<'a> {
    device: &'a Device,
    model: &'a Model<'a>,
    storage: HashMap<usize, Storage>,
    /// One for each segment.
    commands: Vec<vk::CommandBuffer>,
}

impl<'a> Program<'a> {
    fn new(device: &'a Device, model: &'a Model<'a>, push_constants: &[u8]) -> Result<Self> {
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
    fn run(&self, inputs: &[Array]) -> Result<Duration> {
        for (input, array) in self.model.inputs.iter().zip(inputs) {
            self.storage[&input.resource].write(self.device, &array.bytes)?;
            self.update_aliases(input.resource, &array.bytes)?;
        }
        let start = Instant::now();
        for (index, &cmd) in self.commands.iter().enumerate() {
            let bound = self.model.segments[index].bindings.iter().map(|slot| slot.resource);
            let aliased = bound.filter(|&resource| self.model.resources[resource].alias_group.is_some());
            let before = aliased.map(|resource| Ok((resource, self.storage[&resource].read(self.device)?)));
            let before = before.collect::<Result<Vec<_>>>()?;
            self.submit(cmd).with_context(|| format!("cannot run {}", segment_label(self.model, index)))?;

            let mut written = Vec::new();
            for (resource, old) in before {
                let new = self.storage[&resource].read(self.device)?;
                written.extend((new != old).then_some((resource, new)));
            }
            written.iter().try_for_each(|(resource, bytes)| self.update_aliases(*resource, bytes))?;
        }
        Ok(start.elapsed())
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
                let size = crate::model::layout(&resources[index])?.size();
                storage.write(self.device, &bytes[..size.min(bytes.len())])?;
            }
        }
        Ok(())
    }
}
