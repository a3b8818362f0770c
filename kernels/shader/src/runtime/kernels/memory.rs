//! Load and store kernels.

use std::array::from_fn;

use bytemuck::Pod;
use softtensor_tensor::{Isa, Span};

use super::{CHUNK, Chunk, Frame, Kernel, Place, Wave, lanes_of, vectorized};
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
fn is_regular<const N: usize>(positions: &[u32; N], step: usize) -> bool {
    let mut differences = 0;
    for (lane, position) in positions.iter().enumerate() {
        differences |= position.wrapping_sub((lane * step) as u32) ^ positions[0];
    }
    differences == 0
}

/// Loads the lanes that have these positions, if they follow one another or are all the same.
#[inline(always)]
fn load_regular<T: Item, const N: usize>(span: Span, positions: &[u32; N]) -> Option<[T::Lane; N]> {
    let first = positions[0] as usize;
    if is_regular(positions, size_of::<T>()) {
        let items = span.read::<[T; N]>(first)?;
        return Some(from_fn(|lane| items[lane].into()));
    }
    is_regular(positions, 0).then(|| [span.read::<T>(first).unwrap_or_default().into(); N])
}

#[inline(always)]
fn load_items<T: Item>(wave: &Wave, address: Address, result: Place) {
    let frame = wave.frame;
    let span = wave.context.record(frame.word(address.region)).span();
    let read = |span: Span, position: u32| span.read::<T>(position as usize).unwrap_or_default().into();
    if result.is_uniform() {
        return frame.write::<T::Lane>(result, 0, [read(span, address.positions(frame, 0)[0]); CHUNK]);
    }
    for chunk in wave.chunks.clone() {
        let positions = address.positions(frame, chunk);
        // Results go straight to the frame: a vector read of fresh scalar stores would stall.
        if !address.region.is_uniform() {
            let regions = frame.read::<u32>(address.region, chunk);
            for lane in lanes_of(frame.bits(address.mask, chunk)) {
                frame.write_lanes::<T::Lane, 1>(
                    result,
                    chunk,
                    lane,
                    [read(wave.context.record(regions[lane]).span(), positions[lane])],
                );
            }
        } else if let Some(lanes) = load_regular::<T, CHUNK>(span, &positions) {
            frame.write(result, chunk, lanes);
        } else {
            for (index, run) in positions.as_chunks::<RUN>().0.iter().enumerate() {
                let lanes = load_regular::<T, RUN>(span, run).unwrap_or_else(
                    #[inline(always)]
                    || gather::<T>(span, run),
                );
                frame.write_lanes(result, chunk, index * RUN, lanes);
            }
        }
    }
}

/// Has no branch for each lane: positions outside read the last item instead, and are then cleared.
#[inline(always)]
fn gather<T: Item>(span: Span, positions: &Run<u32>) -> Run<T::Lane> {
    let Some(last) = span.len().checked_sub(size_of::<T>()).map(|last| last as u32) else {
        return Default::default();
    };
    let clamped: Run<u32> = from_fn(|lane| positions[lane].min(last));
    // SAFETY: an item at `last` or before is inside the span, and every bit pattern is a valid item.
    let items: Run<T> =
        from_fn(|lane| unsafe { span.as_ptr().add(clamped[lane] as usize).cast::<T>().read_unaligned() });
    from_fn(|lane| if positions[lane] <= last { items[lane].into() } else { Default::default() })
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
            positions.as_chunks::<RUN>().0.iter().zip(items.as_chunks::<RUN>().0).enumerate()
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
