//! Atomic kernels. Neighbouring lanes that name the same location share one atomic update.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use softtensor_tensor::Span;

use super::kernel::{CHUNK, Kernel, Place, lanes_of};
use super::memory::Address;
use crate::ir::{Access, Atomic, Lane, Ty, Visitor, operand, region};

#[derive(Clone, Copy)]
struct Operands {
    address: Address,
    data: Place,
    comparator: Place,
    result: Place,
}

/// Replaces the number at `position` by what `change` makes of it. `change` may run more than once.
#[inline(always)]
fn update<const BYTES: usize>(
    span: Span,
    position: u32,
    is_contended: bool,
    mut change: impl FnMut(u64) -> u64,
) {
    let Some(target) =
        span.get(position as usize, BYTES).filter(|target| target.as_ptr().addr() % BYTES == 0)
    else {
        return;
    };
    macro_rules! update {
        ($atomic:ty) => {{
            // SAFETY: the location is aligned and inside the span, which no reference covers.
            let atomic = unsafe { <$atomic>::from_ptr(target.as_ptr().cast()) };
            let mut old = atomic.load(Relaxed);
            loop {
                let new = change(old.into()) as _;
                if !is_contended {
                    break atomic.store(new, Relaxed);
                }
                match if new == old {
                    Ok(old)
                } else {
                    atomic.compare_exchange_weak(old, new, Relaxed, Relaxed)
                } {
                    Ok(_) => break,
                    Err(current) => old = current,
                }
            }
        }};
    }
    if BYTES == 8 { update!(AtomicU64) } else { update!(AtomicU32) }
}

/// `combine` takes the old value, the operand and the comparator.
fn kernel<const BYTES: usize>(
    operands: Operands,
    combine: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
) -> Kernel {
    Box::new(move |wave| {
        let (frame, Operands { address, data, comparator, result }) = (wave.frame, operands);
        fence(AcqRel);
        for chunk in wave.chunks.clone() {
            let (regions, positions) =
                (frame.read::<u32>(address.region, chunk), address.positions(frame, chunk));
            let (data, comparators) = (frame.read_wide(data, chunk), frame.read_wide(comparator, chunk));
            let mut olds = [0; CHUNK];
            let mut pending = frame.bits(address.mask, chunk);
            while let Some(first) = lanes_of(pending).next() {
                let (region, position) = (regions[first], positions[first]);
                // A workgroup runs on one thread, so its shared memory needs no locked instruction.
                let is_contended = region != region::SHARED;
                let mut group = 1 << first;
                if is_contended {
                    let peers = lanes_of(pending)
                        .take_while(|&lane| (regions[lane], positions[lane]) == (region, position));
                    peers.for_each(|lane| group |= 1 << lane);
                }
                pending &= !group;
                update::<BYTES>(wave.context.record(region).span(), position, is_contended, |old| {
                    lanes_of(group).fold(old, |old, lane| {
                        olds[lane] = old;
                        combine(old, data[lane], comparators[lane])
                    })
                });
            }
            frame.write_wide(result, chunk, olds);
        }
        fence(AcqRel);
    })
}

impl Visitor for Operands {
    type Output = Option<Kernel>;

    fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Option<Kernel> {
        let combine = move |old, data, _| {
            function(A::from_constant(old), B::from_constant(data), C::from_constant(0)).to_constant()
        };
        // Constant conditions keep the compiler from generating kernels for operations of other shapes.
        if const { matches!((B::TY, C::TY, R::TY), (Ty::B32, Ty::Void, Ty::B32)) } {
            Some(kernel::<4>(self, combine))
        } else if const { matches!((B::TY, C::TY, R::TY), (Ty::B64, Ty::Void, Ty::B64)) } {
            Some(kernel::<8>(self, combine))
        } else {
            None
        }
    }
}

pub fn build(access: Access, op: Atomic, args: &[Place], result: Place) -> Kernel {
    let data = args[operand::DATA];
    let comparator = args.get(operand::COMPARATOR).copied().unwrap_or(data);
    let operands = Operands { address: Address::new(access, args), data, comparator, result };
    if let Atomic::Update(alu) = op {
        let ty = Ty::holding(8 * u32::from(access.bytes));
        return alu.define(ty, operands).flatten().expect("atomics use binary operations");
    }
    let replace = move |old, data, comparator| match op {
        Atomic::Exchange => data,
        Atomic::CompareExchange if old == comparator => data,
        _ => old,
    };
    if access.bytes == 8 { kernel::<8>(operands, replace) } else { kernel::<4>(operands, replace) }
}
