//! Atomic kernels.
//!
//! A locked instruction costs twenty cycles and more, so they are spared three ways. Shared memory belongs
//! to one thread. Neighbouring lanes that name the same location share one update. And updates that
//! nothing in the dispatch observes are logged, then applied in bulk under one lock.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use parking_lot::Mutex;
use softtensor_tensor::{Isa, Span};

use super::kernel::{CHUNK, Kernel, Place, Wave, lanes_of, vectorized};
use super::memory::Address;
use crate::ir::{Access, Alu, Atomic, Lane, Ty, Visitor, operand};

/// A log is applied when it has this many entries.
const LOG_LENGTH: usize = 2048;

/// The number of threads that may be using locked instructions. While there are none, whoever holds this
/// lock may update device memory with plain ones.
static LOCKING_THREADS: Mutex<usize> = Mutex::new(0);

/// Announces, for as long as it lives, that this thread uses locked instructions.
struct Locking(());

impl Locking {
    fn new() -> Self {
        *LOCKING_THREADS.lock() += 1;
        Self(())
    }
}

impl Drop for Locking {
    fn drop(&mut self) {
        *LOCKING_THREADS.lock() -= 1;
    }
}

/// The state of one run's atomics. Dropping it applies what it logged.
#[derive(Default)]
pub struct Atomics<'a> {
    locking: Option<Locking>,
    logs: Vec<Log<'a>>,
}

/// Updates of 32-bit numbers of one region, by one operation.
struct Log<'a> {
    key: (u32, Alu),
    span: Span<'a>,
    /// Positions and operands.
    entries: Vec<[u32; 2]>,
}

impl Log<'_> {
    fn flush(&mut self) {
        let threads = LOCKING_THREADS.lock();
        self.key.1.define(Ty::B32, Entries(self.span, &self.entries, *threads != 0));
        self.entries.clear();
    }
}

impl Drop for Log<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}

/// Replaces the number at `position` by what `change` makes of it. `change` may run more than once.
#[inline(always)]
fn update<const BYTES: usize>(span: Span, position: u32, locks: bool, mut change: impl FnMut(u64) -> u64) {
    let Some(target) =
        span.get(position as usize, BYTES).filter(|target| target.as_ptr().addr().is_multiple_of(BYTES))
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
                if !locks {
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

/// Takes the old value, the operand and the comparator.
trait Combine: Fn(u64, u64, u64) -> u64 + Copy + Send + Sync + 'static {}
impl<F: Fn(u64, u64, u64) -> u64 + Copy + Send + Sync + 'static> Combine for F {}

#[derive(Clone, Copy)]
struct Operands {
    address: Address,
    data: Place,
    comparator: Place,
    result: Place,
    is_shared: bool,
}

impl Operands {
    fn in_shared_memory<const BYTES: usize>(self, wave: &Wave, combine: impl Combine) {
        let frame = wave.frame;
        let span = wave.context.record(frame.word(self.address.region)).span();
        for chunk in wave.chunks.clone() {
            let (positions, active) =
                (self.address.positions(frame, chunk), frame.bits(self.address.mask, chunk));
            let (data, comparators) =
                (frame.read_wide(self.data, chunk), frame.read_wide(self.comparator, chunk));
            for lane in lanes_of(active) {
                let mut found = 0;
                update::<BYTES>(span, positions[lane], false, |old| {
                    found = old;
                    combine(old, data[lane], comparators[lane])
                });
                match BYTES {
                    8 => frame.write_lanes(self.result, chunk, lane, [found]),
                    _ => frame.write_lanes(self.result, chunk, lane, [found as u32]),
                }
            }
        }
    }

    fn in_device_memory<const BYTES: usize>(self, wave: &mut Wave, combine: impl Combine) {
        let frame = wave.frame;
        wave.context.atomics.locking.get_or_insert_with(Locking::new);
        fence(AcqRel);
        for chunk in wave.chunks.clone() {
            let (regions, positions) =
                (frame.read::<u32>(self.address.region, chunk), self.address.positions(frame, chunk));
            let (data, comparators) =
                (frame.read_wide(self.data, chunk), frame.read_wide(self.comparator, chunk));
            let mut olds = [0; CHUNK];
            let mut pending = frame.bits(self.address.mask, chunk);
            while let Some(first) = lanes_of(pending).next() {
                let (region, position) = (regions[first], positions[first]);
                let peers = lanes_of(pending)
                    .take_while(|&lane| (regions[lane], positions[lane]) == (region, position));
                let group = peers.fold(0, |group, lane| group | 1 << lane);
                pending &= !group;
                update::<BYTES>(wave.context.record(region).span(), position, true, |old| {
                    lanes_of(group).fold(old, |old, lane| {
                        olds[lane] = old;
                        combine(old, data[lane], comparators[lane])
                    })
                });
            }
            frame.write_wide(self.result, chunk, olds);
        }
        fence(AcqRel);
    }

    fn kernel<const BYTES: usize>(self, combine: impl Combine) -> Kernel {
        match self.is_shared {
            true => Box::new(move |wave| self.in_shared_memory::<BYTES>(wave, combine)),
            false => Box::new(move |wave| self.in_device_memory::<BYTES>(wave, combine)),
        }
    }

    #[inline(always)]
    fn log(self, wave: &mut Wave, alu: Alu) {
        let (frame, key) = (wave.frame, (wave.frame.word(self.address.region), alu));
        let (span, logs) = (wave.context.record(key.0).span(), &mut wave.context.atomics.logs);
        let index = logs.iter().position(|log| log.key == key).unwrap_or_else(|| {
            logs.push(Log { key, span, entries: Vec::new() });
            logs.len() - 1
        });
        let log = &mut logs[index];
        for chunk in wave.chunks.clone() {
            let (positions, data) =
                (self.address.positions(frame, chunk), frame.read::<u32>(self.data, chunk));
            let entries: [_; CHUNK] = std::array::from_fn(|lane| [positions[lane], data[lane]]);
            match frame.bits(self.address.mask, chunk) {
                0xffff => log.entries.extend_from_slice(&entries),
                active => log.entries.extend(lanes_of(active).map(|lane| entries[lane])),
            }
        }
        if log.entries.len() >= LOG_LENGTH {
            log.flush();
        }
    }
}

/// A visitor that runs the `$body` for the operation's type, with the operation as `$combine`. Constant conditions keep the
/// compiler from generating it for operations of other shapes.
macro_rules! binary_visitor {
    ($visitor:ty, $output:ty, |$this:ident, $combine:ident| $($ty:ident => $body:expr),*) => {
        impl Visitor for $visitor {
            type Output = Option<$output>;

            fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(self, function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static) -> Self::Output {
                let $this = self;
                let $combine = move |old, data, _: u64| function(A::from_constant(old), B::from_constant(data), C::from_constant(0)).to_constant();
                $(if const { matches!((B::TY, C::TY, R::TY), (Ty::$ty, Ty::Void, Ty::$ty)) } {
                    let output = $body;
 return Some(output);
                })*
                None
            }
        }
    };
}

binary_visitor!(Operands, Kernel, |operands, combine| B32 => operands.kernel::<4>(combine), B64 => operands.kernel::<8>(combine));

struct Entries<'a>(Span<'a>, &'a [[u32; 2]], bool);

binary_visitor!(Entries<'_>, (), |entries, combine| B32 => {
    let Entries(span, entries, locks) = entries;
    for &[position, data] in entries {
        update::<4>(span, position, locks, |old| combine(old, data.into(), 0));
    }
});

pub fn build(isa: Isa, access: Access, op: Atomic, is_shared: bool, args: &[Place], result: Place) -> Kernel {
    let data = args[operand::DATA];
    let comparator = args.get(operand::COMPARATOR).copied().unwrap_or(data);
    let operands = Operands { address: Address::new(access, args), data, comparator, result, is_shared };
    let replace = move |old, data, comparator| match op {
        Atomic::Exchange => data,
        Atomic::CompareExchange if old == comparator => data,
        _ => old,
    };
    match op {
        Atomic::Update(alu) => alu
            .define(Ty::holding(8 * u32::from(access.bytes)), operands)
            .flatten()
            .expect("atomics use binary operations"),
        Atomic::Deferred(alu) => vectorized(
            isa,
            #[inline(always)]
            move |wave| operands.log(wave, alu),
        ),
        _ if access.bytes == 8 => operands.kernel::<8>(replace),
        _ => operands.kernel::<4>(replace),
    }
}
