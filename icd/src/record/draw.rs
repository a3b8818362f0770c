//! The commands of a graphics queue, which core Vulkan has even where no queue can draw.

use super::Recorder;
use crate::objects::prelude::*;

pub fn refuse(recorder: &mut Recorder) -> Result {
    let command = recorder.command_name;
    Err(invalid!(
        format!("VUID-{command}-commandBuffer-cmdpool"),
        [],
        "{command} needs a graphics queue, which the device lacks"
    ))
}
