//! Image services, which `softtensor-image` performs.

use std::array::from_fn;

use bytemuck::cast_slice;
use softtensor_image::{Lod, Lookup};
use softtensor_tensor::Isa;

use crate::ir::{ImageCall, ImageOperation, Role};
use crate::runtime::kernels::{CHUNK, Chunk, Place, Wave, lanes_of};

/// The chunks that are handed over together.
const BLOCK: usize = 4;
/// Three coordinates, a layer, a reference, six gradients and three offsets.
const MAX_OPERANDS: usize = 14;

type Block = [Chunk<u32>; BLOCK];

/// `args` are the mask, the image, the sampler and then the call's operands.
pub fn serve(wave: &Wave, isa: Isa, call: &ImageCall, args: &[Place], results: &[Place]) {
    let frame = wave.frame;
    let mut operands = [Block::default(); MAX_OPERANDS];
    for first in wave.chunks.clone().step_by(BLOCK) {
        let count = BLOCK.min(wave.chunks.end - first);
        let read = |place| -> Block { from_fn(|index| frame.read(place, first + index.min(count - 1))) };
        args[3..].iter().zip(&mut operands).for_each(|(&place, operand)| *operand = read(place));
        let (images, samplers) = (read(args[1]), read(args[2]));
        let descriptors = |lane: usize| (images.as_flattened()[lane], samplers.as_flattened()[lane]);
        let mut pending = (0..count)
            .fold(0, |bits, index| bits | u64::from(frame.bits(args[0], first + index)) << (CHUNK * index));
        let mut texels = [Block::default(); 4];
        while pending != 0 {
            let chosen = descriptors(pending.trailing_zeros() as usize);
            let others = match args[1].is_uniform() && args[2].is_uniform() {
                true => 0,
                false => (0..BLOCK * CHUNK)
                    .fold(0, |bits, lane| bits | u64::from(descriptors(lane) != chosen) << lane),
            };
            let mut found = [Block::default(); 4];
            let mut out =
                found.each_mut().map(|component| &mut component.as_flattened_mut()[..count * CHUNK]);
            out[results.len()..].iter_mut().for_each(|unwanted| *unwanted = &mut []);
            let operand = |role| {
                let position = call.roles.iter().position(|&other| other == role);
                position.map_or(&[][..], |position| &operands[position].as_flattened()[..count * CHUNK])
            };
            perform(wave, isa, call.operation, chosen, &operand, pending & !others, &mut out);
            if others == 0 {
                texels = found;
            } else {
                for (index, component) in
                    (0..count).flat_map(|index| (0..4).map(move |component| (index, component)))
                {
                    let lanes = lanes_of(u32::from((!others >> (CHUNK * index)) as u16));
                    lanes.for_each(|lane| texels[component][index][lane] = found[component][index][lane]);
                }
            }
            pending &= others;
        }
        for (&place, component) in results.iter().zip(&texels) {
            (first..).zip(&component[..count]).for_each(|(chunk, &lanes)| frame.write(place, chunk, lanes));
        }
    }
}

/// A null image or sampler leaves the results zero.
fn perform<'a>(
    wave: &Wave,
    isa: Isa,
    operation: ImageOperation,
    (image, sampler): (u32, u32),
    operand: &dyn Fn(Role) -> &'a [u32],
    active: u64,
    out: &mut [&mut [u32]; 4],
) -> Option<()> {
    let view = wave.context.texture(image)?.view.as_ref()?;
    let axes = |role: &dyn Fn(u8) -> Role| [0, 1, 2].map(|axis| operand(role(axis)));
    let coordinates = axes(&Role::Coordinate);
    match operation {
        ImageOperation::Fetch => {
            view.fetch(isa, coordinates.map(cast_slice), cast_slice(operand(Role::Lod)), out)
        }
        ImageOperation::Write => {
            let components = [0, 1, 2, 3].map(|component| operand(Role::Component(component)));
            view.write(isa, coordinates.map(cast_slice), components, |lane| active >> lane & 1 != 0);
        }
        ImageOperation::Sample | ImageOperation::Gather(_) => {
            let gradients =
                [0, 1].map(|direction| axes(&|axis| Role::Gradient { direction, axis }).map(cast_slice));
            let lookup = Lookup {
                coordinates: coordinates.map(cast_slice),
                layer: cast_slice(operand(Role::Layer)),
                lod: if gradients[0][0].is_empty() {
                    Lod::Level(cast_slice(operand(Role::Lod)))
                } else {
                    Lod::Gradients(gradients)
                },
                offsets: axes(&Role::Offset).map(cast_slice),
                reference: Some(cast_slice(operand(Role::Reference)))
                    .filter(|reference| !reference.is_empty()),
                gather: if let ImageOperation::Gather(component) = operation {
                    Some(component)
                } else {
                    None
                },
            };
            view.sample(isa, wave.context.texture(sampler)?.sampler.as_ref()?, &lookup, out);
        }
    }
    Some(())
}
