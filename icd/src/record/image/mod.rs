//! Copies, blits and clears of images.

/// Both generations of a region structure have the same members.
macro_rules! first_generation {
    ($regions:expr => $older:ident { $($member:ident),* }) => {
        try_collect($regions.iter().map(|region| vk::$older { $($member: region.$member),* }))?
    };
}

pub mod blit;
pub mod clear;
pub mod copy;

use vk::ImageAspectFlags as Aspect;

use super::Recorder;
use crate::objects::prelude::*;

/// Vulkan keeps some transfers for graphics queues, but real clients record them on this one.
fn note_graphics_only(recorder: &Recorder) {
    let command = recorder.command_name;
    let text = format_args!("{command} needs a graphics queue; it runs here all the same");
    recorder.device.reporter.warn_once(&format!("VUID-{command}-commandBuffer-cmdpool"), &[], text);
}

/// Each of the aspects on its own.
fn aspects(mask: Aspect) -> impl Iterator<Item = Aspect> {
    [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL].into_iter().filter(move |&aspect| mask.contains(aspect))
}
