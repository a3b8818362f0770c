//! Atomic kernels.
//!
//! Shared memory belongs to one thread, so plain instructions update it. Device memory may be shared with other
//! threads, the host and other processes, so it takes a locked instruction for each run of lanes with one address.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use softtensor_tensor::{Isa, Span};

use super::memory::Address;
use super::{CHUNK, Chunk, Frame, Kernel, Place, lanes_of};

use crate::ir::{Access, Atomic, Lane, Ty, Visitor, operand, region};

/// A number that can be updated atomically.
trait Word: Lane<Stored = Self> + Default + PartialEq {
    /// Replaces the number at `target` by what `change` makes of it. `change` may run more than once.
    ///
    /// # Safety
    ///
    /// `target` is aligned, and points into device memory or scratch memory.
    unsafe fn update(target: *mut u8, locks: bool, change: impl FnMut(Self) -> Self);
}

macro_rules! words {
    ($($word:ty: $atomic:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn update(target: *mut u8, locks: bool, mut change: impl FnMut(Self) -> Self) {
                // SAFETY: by the contract above; no reference covers such memory.
                let atomic = unsafe { <$atomic>::from_ptr(target.cast()) };
                if locks {
                    // An error only says that nothing had to change.
                    let _ = atomic.fetch_update(Relaxed, Relaxed, |old| Some(change(old)).filter(|&new| new != old));
                } else {
                    atomic.store(change(atomic.load(Relaxed)), Relaxed);
                }
            }
        }
    )*};
}

words!(u32: AtomicU32, u64: AtomicU64);

#[derive(Clone, Copy)]
struct Operands {
    isa: Isa,
    bytes: u32,
    address: Address,
    data: Place,
    comparator: Place,
    result: Place,
}

/// The lanes of one chunk that use one region.
#[derive(Default)]
struct Batch {
    positions: Chunk<u32>,
    /// The active lanes, and those of them whose location is aligned and inside the region.
    active: u32,
    valid: u32,
}

impl Operands {
    /// Fills `batch` for the region `handle`, whose bytes are `span`.
    #[inline(never)]
    fn locate(&self, frame: Frame, chunk: usize, handle: u32, span: Span, batch: &mut Batch) {
        let (start, end) = (span.as_ptr().addr() as u32, (span.len() as u32).saturating_sub(self.bytes - 1));
        self.isa.vectorize(
            #[inline(always)]
            || {
                let (address, misalignment) = (self.address, self.bytes - 1);
                let (regions, mask) =
                    (frame.read::<u32>(address.region, chunk), frame.read::<u32>(address.mask, chunk));
                let positions = address.positions(frame, chunk);
                // Both sets of bits in one word, so that one reduction gives them.
                let mut bits = 0;
                for lane in 0..CHUNK {
                    let is_valid =
                        (start.wrapping_add(positions[lane]) & misalignment == 0) & (positions[lane] < end);
                    let both = if is_valid { 0x1_0001 << lane } else { 0x1_0000 << lane };
                    bits |= if regions[lane] == handle { both & mask[lane] } else { 0 };
                }
                *batch = Batch { positions, active: bits >> CHUNK, valid: bits & 0xffff };
            },
        );
    }

    #[inline(always)]
    fn apply<T: Word>(span: Span, batch: &Batch, locks: bool, mut step: impl FnMut(T, usize) -> T) {
        let (target, mut pending) =
            (|lane: usize| span.as_ptr().wrapping_add(batch.positions[lane] as usize), batch.valid);
        if !locks {
            for lane in lanes_of(pending) {
                // SAFETY: `locate` checked this lane's position.
                unsafe { T::update(target(lane), false, |old| step(old, lane)) };
            }
            return;
        }
        while let Some(first) = lanes_of(pending).next() {
            let peers = lanes_of(pending).take_while(|&lane| target(lane) == target(first));
            let group = peers.fold(0, |group, lane| group | 1 << lane);
            pending &= !group;
            // SAFETY: as above.
            unsafe { T::update(target(first), true, |old| lanes_of(group).fold(old, &mut step)) };
        }
    }

    /// `combine` takes the old value, the operand and the comparator.
    fn kernel<T: Word>(self, combine: impl Fn(T, T, T) -> T + Send + Sync + 'static) -> Kernel {
        Box::new(move |wave| {
            let (frame, region) = (wave.frame, self.address.region);
            let locks = !region.is_uniform() || frame.word(region) != region::SHARED;
            let mut batch = Batch::default();
            fence(AcqRel);
            for chunk in wave.chunks.clone() {
                let (data, comparators) =
                    (frame.read::<T>(self.data, chunk), frame.read::<T>(self.comparator, chunk));
                let mut olds = [T::default(); CHUNK];
                let mut pending = if region.is_uniform() { 1 } else { frame.bits(self.address.mask, chunk) };
                while let Some(first) = lanes_of(pending).next() {
                    let handle = frame.lane(region, chunk, first);
                    let span = wave.context.record(handle).span();
                    self.locate(frame, chunk, handle, span, &mut batch);
                    Self::apply(span, &batch, locks, |old, lane| {
                        olds[lane] = old;
                        combine(old, data[lane], comparators[lane])
                    });
                    pending &= !(batch.active | 1 << first);
                }
                frame.write(self.result, chunk, olds);
            }
            fence(AcqRel);
        })
    }

    fn updating<T: Word, A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Send + Sync + 'static,
    ) -> Kernel {
        self.kernel(move |old: T, data: T, _| {
            let result = function(
                A::from_constant(old.to_constant()),
                B::from_constant(data.to_constant()),
                C::from_constant(0),
            );
            T::from_constant(result.to_constant())
        })
    }

    fn replacing<T: Word>(self, op: Atomic) -> Kernel {
        self.kernel(move |old: T, data, comparator| {
            let replaces = op == Atomic::Exchange || old == comparator;
            if replaces { data } else { old }
        })
    }
}

impl Visitor for Operands {
    type Output = Option<Kernel>;

    fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Option<Kernel> {
        // Constant conditions keep the compiler from generating kernels for operations of other shapes.
        if const { matches!((B::TY, C::TY, R::TY), (Ty::B32, Ty::Void, Ty::B32)) } {
            Some(self.updating::<u32, A, B, C, R>(function))
        } else if const { matches!((B::TY, C::TY, R::TY), (Ty::B64, Ty::Void, Ty::B64)) } {
            Some(self.updating::<u64, A, B, C, R>(function))
        } else {
            None
        }
    }
}

pub fn build(isa: Isa, access: Access, op: Atomic, args: &[Place], result: Place) -> Kernel {
    let (bytes, data) = (u32::from(access.bytes), args[operand::DATA]);
    let comparator = args.get(operand::COMPARATOR).copied().unwrap_or(data);
    let operands = Operands { isa, bytes, address: Address::new(access, args), data, comparator, result };
    match op {
        Atomic::Update(alu) => {
            alu.define(Ty::holding(8 * bytes), operands).flatten().expect("atomics use binary operations")
        }
        _ if bytes == 8 => operands.replacing::<u64>(op),
        _ => operands.replacing::<u32>(op),
    }
}
