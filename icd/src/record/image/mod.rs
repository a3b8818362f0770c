//! Copies, blits, resolves and clears of images.

/// Both generations of a region structure have the same members.
macro_rules! first_generation {
    ($regions:expr => $older:ident { $($member:ident),* }) => {
        try_collect($regions.iter().map(|region| vk::$older { $($member: region.$member),* }))?
    };
}

pub mod blit;
pub mod clear;
pub mod copy;
pub mod resolve;

use vk::ImageAspectFlags as Aspect;

use crate::objects::image::Image;
use crate::objects::prelude::*;

/// Each of the aspects on its own.
fn aspects(mask: Aspect) -> impl Iterator<Item = Aspect> {
    [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL].into_iter().filter(move |&aspect| mask.contains(aspect))
}

fn refuse_ycbcr(image: &Object<Image>, vuid: &'static str, done: &str) -> Result {
    let format = image.format;
    require!(
        format.ycbcr.is_none(),
        vuid,
        [image],
        "{image} has the Y'CbCr format {format}, and cannot be {done}"
    );
    Ok(())
}
