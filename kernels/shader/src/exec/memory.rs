//! Load and store kernels.

use std::array::from_fn;

use bytemuck::Pod;
use softtensor_tensor::{Isa, Span};

use super::kernel::{CHUNK, Chunk, Frame, Kernel, Place, Wave, lanes_of, vectorized};
use crate::ir::{Access, operand};

/// Lanes are examined in groups of this many, which is the width of most two-dimensional workgroups.
const RUN: usize = 8;
type Run<T> = [T; RUN];

/// A number in memory.
trait Item: Pod + Default {
    type Lane: Pod + Default + From<Self>;
    fn narrow(lane: Self::Lane) -> Self;
}

macro_rules! items {
    ($($item:ty: $lane:ty),*) => {$(
        impl Item for $item {
            type Lane = $lane;
            #[inline(always)]
            fn narrow(lane: $lane) -> Self {
                lane as Self
            }
        }
    )*};
}

items!(u8: u32, u16: u32, u32: u32, u64: u64);

/// The operands that say where an access goes.
#[derive(Clone, Copy)]
pub struct Address {
    pub region: Place,
    offset: Place,
    shift: Place,
    pub mask: Place,
    displacement: u32,
}

impl Address {
    pub fn new(access: Access, args: &[Place]) -> Self {
        let [region, offset, shift, mask] =
            [operand::REGION, operand::OFFSET, operand::SHIFT, operand::MASK].map(|i| args[i]);
        Self { region, offset, shift, mask, displacement: access.displacement }
    }

    #[inline(always)]
    pub fn positions(self, frame: Frame, chunk: usize) -> Chunk<u32> {
        let (offsets, shift) =
            (frame.read::<u32>(self.offset, chunk), frame.word(self.shift).wrapping_add(self.displacement));
        from_fn(|lane| offsets[lane].wrapping_add(shift))
    }
}

/// Whether each position is `step` after the one before.
#[inline(always)]
fn is_regular(positions: &Run<u32>, step: usize) -> bool {
    let mut differences = 0;
    for (lane, position) in positions.iter().enumerate() {
        differences |= position.wrapping_sub((lane * step) as u32) ^ positions[0];
    }
    differences == 0
}

#[inline(always)]
fn load_run<T: Item>(span: Span, positions: &Run<u32>) -> Run<T::Lane> {
    let first = positions[0] as usize;
    if is_regular(positions, size_of::<T>())
        && let Some(items) = span.read::<Run<T>>(first)
    {
        return from_fn(|lane| items[lane].into());
    }
    if is_regular(positions, 0) {
        return [span.read::<T>(first).unwrap_or_default().into(); RUN];
    }
    let mut lanes = [T::Lane::default(); RUN];
    for (lane, &position) in lanes.iter_mut().zip(positions) {
        *lane = span.read::<T>(position as usize).unwrap_or_default().into();
    }
    lanes
}

#[inline(always)]
fn load_items<T: Item>(wave: &Wave, address: Address, result: Place) {
    let frame = wave.frame;
    let span = wave.context.record(frame.word(address.region)).span();
    if result.is_uniform() {
        let item = span.read::<T>(address.positions(frame, 0)[0] as usize).unwrap_or_default();
        return frame.write::<T::Lane>(result, 0, [item.into(); CHUNK]);
    }
    for chunk in wave.chunks.clone() {
        let positions = address.positions(frame, chunk);
        let mut lanes = [T::Lane::default(); CHUNK];
        if address.region.is_uniform() {
            for (lanes, positions) in lanes.as_chunks_mut().0.iter_mut().zip(positions.as_chunks().0) {
                *lanes = load_run::<T>(span, positions);
            }
        } else {
            let regions = frame.read::<u32>(address.region, chunk);
            for lane in lanes_of(frame.bits(address.mask, chunk)) {
                let span = wave.context.record(regions[lane]).span();
                lanes[lane] = span.read::<T>(positions[lane] as usize).unwrap_or_default().into();
            }
        }
        frame.write(result, chunk, lanes);
    }
}

#[inline(always)]
fn store_items<T: Item>(wave: &Wave, address: Address, data: Place) {
    let frame = wave.frame;
    let span = wave.context.record(frame.word(address.region)).span();
    for chunk in wave.chunks.clone() {
        let (positions, lanes) = (address.positions(frame, chunk), frame.read::<T::Lane>(data, chunk));
        let (items, mut pending) =
            (from_fn::<T, CHUNK, _>(|lane| T::narrow(lanes[lane])), frame.bits(address.mask, chunk));
        if !address.region.is_uniform() {
            let regions = frame.read::<u32>(address.region, chunk);
            let span = |lane: usize| wave.context.record(regions[lane]).span();
            lanes_of(pending).for_each(|lane| span(lane).write(positions[lane] as usize, items[lane]));
            continue;
        }
        for (index, (positions, items)) in
            positions.as_chunks().0.iter().zip(items.as_chunks::<RUN>().0).enumerate()
        {
            let run = ((1 << RUN) - 1) << (index * RUN);
            if pending & run == run
                && is_regular(positions, size_of::<T>())
                && let Some(target) = span.get(positions[0] as usize, size_of::<Run<T>>())
            {
                target.write(0, *items);
                pending &= !run;
            }
        }
        for lane in lanes_of(pending) {
            span.write(positions[lane] as usize, items[lane]);
        }
    }
}

/// A kernel that calls `$function` for the type of `$bytes` bytes.
macro_rules! by_size {
    ($isa:ident, $bytes:expr, $function:ident($($arg:ident),*)) => {
        match $bytes {
            1 => vectorized($isa, #[inline(always)] move |wave| $function::<u8>(wave, $($arg),*)),
            2 => vectorized($isa, #[inline(always)] move |wave| $function::<u16>(wave, $($arg),*)),
            4 => vectorized($isa, #[inline(always)] move |wave| $function::<u32>(wave, $($arg),*)),
            _ => vectorized($isa, #[inline(always)] move |wave| $function::<u64>(wave, $($arg),*)),
        }
    };
}

pub fn load(isa: Isa, access: Access, args: &[Place], result: Place) -> Kernel {
    let address = Address::new(access, args);
    by_size!(isa, access.bytes, load_items(address, result))
}

pub fn store(isa: Isa, access: Access, args: &[Place]) -> Kernel {
    let (address, data) = (Address::new(access, args), args[operand::DATA]);
    by_size!(isa, access.bytes, store_items(address, data))
}
