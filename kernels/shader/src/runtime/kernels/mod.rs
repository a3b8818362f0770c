//! Kernels: one IR instruction each, over the lanes of a wave.

mod alu;
mod atomic;
mod matrices;
mod memory;

use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use softtensor_tensor::Isa;

use super::{Context, services};
use crate::ir::{CHUNK_LANES, Function, Lane, Op, Service, Ty, Value};

/// Kernels work on one chunk's lanes at a time.
pub const CHUNK: usize = CHUNK_LANES as usize;
pub type Chunk<T> = [T; CHUNK];

/// Where a value is in the frame. A boolean takes 32 bits, all set or all clear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub offset: usize,
    /// The distance between chunks. A uniform value has one chunk, and a stride of zero.
    pub stride: usize,
    pub is_wide: bool,
}

impl Place {
    pub fn new(offset: usize, ty: Ty, varying: bool) -> Self {
        let is_wide = ty == Ty::B64;
        Self { offset, stride: usize::from(varying) * CHUNK * if is_wide { 8 } else { 4 }, is_wide }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.stride == 0
    }
}

/// The values of a wave.
#[derive(Clone, Copy)]
pub struct Frame(*mut u8);

impl Frame {
    /// # Safety
    ///
    /// `start` is aligned to 64 bytes, and the memory there holds every place, for every chunk, that
    /// this frame is used with.
    pub unsafe fn new(start: *mut u8) -> Self {
        Self(start)
    }

    #[inline(always)]
    fn address<T>(self, place: Place, chunk: usize) -> *mut Chunk<T> {
        debug_assert!(size_of::<T>() <= if place.is_wide { 8 } else { 4 });
        self.0.wrapping_add(place.offset + chunk * place.stride).cast()
    }

    /// `T` is a plain number, no wider than the place.
    #[inline(always)]
    pub fn read<T: Copy>(self, place: Place, chunk: usize) -> Chunk<T> {
        // SAFETY: by the contract of `new`.
        unsafe { self.address::<T>(place, chunk).read() }
    }

    #[inline(always)]
    pub fn write<T: Copy>(self, place: Place, chunk: usize, lanes: Chunk<T>) {
        // SAFETY: by the contract of `new`.
        unsafe { self.address::<T>(place, chunk).write(lanes) }
    }

    /// Writes `N` lanes of a chunk, from `first` on.
    #[inline(always)]
    pub fn write_lanes<T: Copy, const N: usize>(
        self,
        place: Place,
        chunk: usize,
        first: usize,
        lanes: [T; N],
    ) {
        assert!(first + N <= CHUNK);
        // SAFETY: by the contract of `new`, and the lanes are in the chunk.
        unsafe { self.address::<T>(place, chunk).cast::<T>().add(first).cast::<[T; N]>().write(lanes) }
    }

    /// One lane of a 32-bit value.
    #[inline(always)]
    pub fn lane(self, place: Place, chunk: usize, lane: usize) -> u32 {
        // SAFETY: by the contract of `new`, and the lane is in the chunk.
        unsafe { self.address::<u32>(place, chunk).cast::<u32>().add(lane % CHUNK).read() }
    }

    /// A uniform 32-bit value.
    #[inline(always)]
    pub fn word(self, place: Place) -> u32 {
        self.lane(place, 0, 0)
    }

    /// A value of either width.
    #[inline(always)]
    pub fn read_wide(self, place: Place, chunk: usize) -> Chunk<u64> {
        if place.is_wide {
            return self.read(place, chunk);
        }
        let narrow = self.read::<u32>(place, chunk);
        from_fn(|lane| narrow[lane].into())
    }

    #[inline(always)]
    pub fn write_wide(self, place: Place, chunk: usize, lanes: Chunk<u64>) {
        if place.is_wide {
            self.write(place, chunk, lanes)
        } else {
            self.write(place, chunk, from_fn(|i| lanes[i] as u32))
        }
    }

    /// A boolean as one bit for each lane.
    #[inline(always)]
    pub fn bits(self, place: Place, chunk: usize) -> u32 {
        let lanes = self.read::<u32>(place, chunk);
        let mut bits = 0;
        for (lane, value) in lanes.into_iter().enumerate() {
            bits |= value & 1 << lane;
        }
        bits
    }
}

/// The numbers of the set bits.
#[inline(always)]
pub fn lanes_of(mut bits: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % CHUNK);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

pub struct Wave<'w, 'a> {
    pub frame: Frame,
    /// No lane outside these chunks is active.
    pub chunks: Range<usize>,
    pub context: &'w mut Context<'a>,
}

impl Wave<'_, '_> {
    /// The chunks to compute for a result.
    #[inline(always)]
    pub fn chunks_of(&self, result: Place) -> Range<usize> {
        if result.is_uniform() { 0..1 } else { self.chunks.clone() }
    }
}

pub type Kernel = Box<dyn Fn(&mut Wave) + Send + Sync>;

/// A kernel compiled for `isa`. Mark `body` `#[inline(always)]`.
pub fn vectorized(isa: Isa, body: impl Fn(&mut Wave) + Send + Sync + 'static) -> Kernel {
    Box::new(move |wave| {
        isa.vectorize(
            #[inline(always)]
            || body(wave),
        )
    })
}

/// A kernel that fills each chunk of `result` with what `chunk` gives.
pub fn generate<T: Copy>(
    isa: Isa,
    result: Place,
    chunk: impl Fn(Frame, usize) -> Chunk<T> + Copy + Send + Sync + 'static,
) -> Kernel {
    vectorized(
        isa,
        #[inline(always)]
        move |wave| {
            // Copies, which the compiler can keep in registers across the stores.
            let (frame, result, chunk) = (wave.frame, result, chunk);
            for index in wave.chunks_of(result) {
                frame.write(result, index, chunk(frame, index));
            }
        },
    )
}

pub fn copy(isa: Isa, source: Place, result: Place) -> Kernel {
    match result.is_wide {
        true => generate::<u64>(
            isa,
            result,
            #[inline(always)]
            move |frame, chunk| frame.read(source, chunk),
        ),
        false => generate::<u32>(
            isa,
            result,
            #[inline(always)]
            move |frame, chunk| frame.read(source, chunk),
        ),
    }
}

/// A kernel that asks the context about each lane's operands, once for each run of equal ones.
fn look_up(
    args: &[Place],
    result: Place,
    find: impl Fn(&mut Context, u64, u64) -> u64 + Send + Sync + 'static,
) -> Kernel {
    let (first, last) = (args[0], args[args.len() - 1]);
    Box::new(move |wave| {
        let mut latest = None;
        for chunk in wave.chunks_of(result) {
            let (first, last) = (wave.frame.read_wide(first, chunk), wave.frame.read_wide(last, chunk));
            let mut answer = |key: (u64, u64)| match latest {
                Some((known, answer)) if known == key => answer,
                _ => latest.insert((key, find(wave.context, key.0, key.1))).1,
            };
            let answers = match result.is_uniform() {
                true => [answer((first[0], last[0])); CHUNK],
                false => from_fn(|lane| answer((first[lane], last[lane]))),
            };
            wave.frame.write_wide(result, chunk, answers);
        }
    })
}

/// The kernel of an instruction. A call has a result for each
/// output, up to the last that is used; any other instruction has exactly one.
pub fn build(isa: Isa, function: &Function, value: Value, args: &[Place], results: &[Place]) -> Kernel {
    let inst = &function[value];
    let result = results.first().copied().unwrap_or_default();
    match inst.op {
        // The interpreter runs a whole set of waves as one.
        Op::Const(_) | Op::Undef | Op::WaveNumber => {
            let bits = if let Op::Const(bits) = inst.op { bits } else { 0 };
            let bits = if inst.ty == Ty::Bool { (bits != 0).store() as u64 } else { bits };
            Box::new(move |wave| wave.frame.write_wide(result, 0, [bits; CHUNK]))
        }
        Op::Launch(position) => Box::new(move |wave| {
            wave.frame.write(result, 0, [wave.context.launch[usize::from(position)]; CHUNK])
        }),
        Op::Lane => generate(
            isa,
            result,
            #[inline(always)]
            |_, chunk| from_fn(|lane| (chunk * CHUNK + lane) as u32),
        ),
        Op::Alu(op) => alu::build(isa, op, function[inst.args[args.len() - 1]].ty, args, result),
        Op::Shuffle => {
            let (values, sources) = (args[0], args[1]);
            generate(
                isa,
                result,
                #[inline(always)]
                move |frame, chunk| {
                    let (values, sources) =
                        (frame.read::<u32>(values, chunk), frame.read::<u32>(sources, chunk));
                    from_fn(|lane| values[sources[lane] as usize % CHUNK])
                },
            )
        }
        Op::SwapChunks(bits) => {
            let source = args[0];
            Box::new(move |wave| {
                // Both are read first, because the result may take the operand's place.
                let pairs = wave.chunks.clone().map(|chunk| [chunk, chunk ^ usize::from(bits)]);
                for pair in pairs.filter(|&[low, high]| low < high && high < wave.chunks.end) {
                    let [low, high] = pair.map(|chunk| wave.frame.read::<u32>(source, chunk));
                    wave.frame.write(result, pair[0], high);
                    wave.frame.write(result, pair[1], low);
                }
            })
        }
        Op::Ballot => {
            let condition = args[0];
            generate(
                isa,
                result,
                #[inline(always)]
                move |frame, chunk| [frame.bits(condition, chunk); CHUNK],
            )
        }
        Op::Resolve(resource) => {
            look_up(args, result, move |context, index, _| context.resolve(resource, index as u32).into())
        }
        Op::Locate => look_up(args, result, |context, address, _| context.locate(address).into()),
        Op::Window => look_up(args, result, |context, handle, number| {
            context.window(handle as u32, number as u32).into()
        }),
        Op::Field(field) => look_up(args, result, move |context, handle, _| {
            context.record(handle as u32).fields[usize::from(field)]
        }),
        Op::Load(access, _) => memory::load(isa, access, args, result),
        Op::Store(access) => memory::store(isa, access, args),
        Op::Atomic(access, op) => atomic::build(isa, access, op, args, result),
        Op::Fence => Box::new(|_| fence(Ordering::AcqRel)),
        Op::Call { service, .. } => {
            if let Service::MultiplyMatrices { product, subgroup_size } =
                function.declarations.services[service as usize]
            {
                return matrices::build(isa, product, subgroup_size as usize, args);
            }
            let (args, results) = (args.to_vec(), results.to_vec());
            let declarations = function.declarations.clone();
            vectorized(
                isa,
                #[inline(always)]
                move |wave| {
                    services::perform(
                        wave,
                        &declarations.services[service as usize],
                        service,
                        &args,
                        &results,
                    )
                },
            )
        }
        Op::Builtin(_)
        | Op::Active
        | Op::Phi
        | Op::LaneBits
        | Op::Latest
        | Op::Barrier
        | Op::Join
        | Op::WaveFence
        | Op::InRange { .. }
        | Op::TensorLoad(..)
        | Op::TensorStore(_)
        | Op::Interpolate { .. }
        | Op::Export(_)
        | Op::Output(_) => {
            unreachable!("{:?} has no kernel", inst.op)
        }
    }
}
