//! `softtensor infer`: runs a VGF model through the Vulkan API.

mod code;
pub mod inputs;
mod program;
mod segment;
mod storage;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use softtensor_vgf::Model;

use crate::array::Array;
use crate::environment::{self, Settings};
use crate::model::{describe, element, is_shaped, outline_graph, segment_label, terminal_label, with_model};
use crate::text::say;
use program::Program;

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
                let bytes = program.read(output.resource)?;
                Array { element: element(resource)?, shape, bytes }.write(&path)?;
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
