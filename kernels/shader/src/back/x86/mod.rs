//! The native executor: AVX2 or AVX-512 code generated from the same IR that the interpreter runs.
//!
//! # Safety contract
//!
//! The generated code reaches the thread's scratch memory at fixed offsets, and every other byte
//! through a record, after comparing the position with the record's length. It skips that comparison
//! only where [`facts`] proves that a position lies inside the scratch memory.

mod address;
mod allocate;
mod asm;
mod atomic;
mod avx2;
mod barrier;
mod callout;
mod control;
mod facts;
mod groups;
mod halves;
mod layout;
mod lifetimes;
mod load;
mod logic;
mod masks;
mod mir;
mod moves;
mod opcodes;
mod pattern;
mod permute;
mod routines;
mod scalar;
mod select;
mod spread;
mod store;
mod target;
mod vector;
mod window;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use iced_x86::Register::{self, RDI, RDX, RSI, RSP};
use memmap2::{Mmap, MmapMut};
use softtensor_tensor::Isa;

use self::asm::{Arg, Asm, Mem, emit};
use self::layout::{COUNTDOWN, Header, Layout, RECORDS, SCRATCH_BASE, WAVE, WaveHeader};
use self::target::Target;
use crate::analysis::Analyzed;
use crate::ir::SUBGROUP_SIZE;
use crate::options::Options;
use crate::runtime::kernels::{Frame, Kernel, Wave};
use crate::runtime::{Context, Fault, Footprint, Parts};

/// The registers that the System V convention has a callee keep.
const KEPT: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];
/// Displacements are signed 32-bit numbers.
const MAX_SCRATCH_BYTES: usize = 1 << 30;

/// Takes the scratch memory, the records and the first wave.
type Entry = unsafe extern "sysv64" fn(*mut u8, *const (), *mut u8);

pub struct Native {
    code: Mmap,
    kernels: Vec<Kernel>,
    layout: Layout,
    subgroups: usize,
    waves: usize,
    wave_bytes: usize,
}

/// The state of one run that calls from the generated code need.
struct Host<'h, 'a> {
    native: &'h Native,
    context: &'h mut Context<'a>,
    is_cancelled: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl Native {
    fn target(isa: Isa) -> Option<Target> {
        isa.level().as_avx512().map(|_| Target::Avx512).or(isa.level().as_avx2().map(|_| Target::Avx2))
    }

    /// The lanes of a vector of the code for `isa`, if there can be such code.
    pub fn vector_lanes(isa: Isa) -> Option<u32> {
        Self::target(isa).map(|target| target.lanes() as u32)
    }

    /// `None` if the shader is too large, or the process may not map executable memory.
    pub fn new(function: &Analyzed, shape: &Footprint, parts: Parts, options: &Options) -> Option<Self> {
        let isa = options.isa;
        let mut asm =
            Asm::new(Self::target(isa)?, Layout::new(parts, callout::staging_bytes(function, shape.lanes)));
        let (start, exit) = (asm.label(), asm.label());
        KEPT.into_iter().for_each(|register| emit!(asm, Push_r64, register));
        emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, -8));
        for (register, argument) in [(SCRATCH_BASE, RDI), (RECORDS, RSI), (WAVE, RDX)] {
            emit!(asm, Mov_r64_rm64, register, argument);
        }
        emit!(asm, Mov_r32_imm32, COUNTDOWN, Arg::Imm32(routines::POLL_INTERVAL));
        // Every wave starts at the same place.
        asm.address_of(Register::RAX, start);
        for _ in 0..shape.waves {
            emit!(
                asm,
                Mov_rm64_r64,
                Mem::at(WAVE, std::mem::offset_of!(WaveHeader, resume) as i32),
                Register::RAX
            );
            emit!(asm, Mov_r64_rm64, WAVE, Mem::at(WAVE, std::mem::offset_of!(WaveHeader, next) as i32));
        }
        asm.bind(start);
        let (program, kernels) = select::select(function, shape, isa, &mut asm, exit);
        let wave_bytes = allocate::emit(&program, &mut asm);
        asm.bind(exit);
        emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, 8));
        KEPT.into_iter().rev().for_each(|register| emit!(asm, Pop_r64, register));
        emit!(asm, VEX_Vzeroupper);
        emit!(asm, Retnq);
        let (bytes, layout) = asm.finish(exit)?;
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        let (subgroups, waves) = ((shape.lanes / SUBGROUP_SIZE) as usize, shape.waves as usize);
        let native = Self { code: code.make_exec().ok()?, kernels, layout, subgroups, waves, wave_bytes };
        (parts.frame_start() + native.frame_bytes() <= MAX_SCRATCH_BYTES).then_some(native)
    }

    pub fn frame_bytes(&self) -> usize {
        self.layout.waves_start() + self.waves * self.wave_bytes
    }

    /// What the frame must hold before the first run, and where.
    pub fn constants(&self) -> (usize, &[u8]) {
        (self.layout.constants_start(), &self.layout.constants)
    }

    /// # Safety
    ///
    /// The context's scratch memory has the parts that this code was made for, and a frame of
    /// [`Self::frame_bytes`] bytes that holds [`Self::constants`].
    pub unsafe fn run(&self, context: &mut Context) -> Result<(), Fault> {
        let (frame, launch) = (context.frame, context.launch);
        let (records, record_count) = (context.records.as_ptr().cast(), context.records.len() as u32);

        let mut host = Host { native: self, context, is_cancelled: false, panic: None };
        let wave = |number: usize| {
            frame.wrapping_add(self.layout.waves_start() + number % self.waves * self.wave_bytes)
        };
        // SAFETY: the headers lie in the frame, aligned, and the code keeps the contract of this module.
        unsafe {
            frame.cast::<Header>().write(Header {
                launch,
                record_count,
                arrivals: 0,

                host: (&raw mut host).cast(),
                callback,
            });
            for number in 0..self.waves {
                let header = WaveHeader {
                    resume: std::ptr::null(),
                    next: wave(number + 1),
                    number: number as u32,
                    expected_arrivals: 0,
                };
                wave(number).cast::<WaveHeader>().write(header);
            }
            let entry = std::mem::transmute::<*const u8, Entry>(self.code.as_ptr());
            entry(frame.wrapping_sub(self.layout.parts.frame_start()), records, wave(0));
        }
        match host {
            Host { panic: Some(panic), .. } => resume_unwind(panic),
            Host { is_cancelled: true, .. } => Err(Fault::Cancelled),
            _ => Ok(()),
        }
    }
}

/// Serves a request of the generated code. Returns the records, or null to stop the run.
///
/// # Safety
///
/// `host` is the [`Host`] of the run that makes the request.
unsafe extern "sysv64" fn callback(host: *mut (), request: u32) -> *const () {
    // SAFETY: by the contract above; `run` does not touch its `Host` until the code returns.
    let host = unsafe { &mut *host.cast::<Host>() };
    // A panic cannot unwind through generated code.
    let outcome = catch_unwind(AssertUnwindSafe(|| match host.native.kernels.get(request as usize) {
        Some(kernel) => {
            // SAFETY: the kernel's places lie in the staging area, which was sized for them.
            let frame = unsafe { Frame::new(host.context.frame.wrapping_add(Layout::staging_start())) };
            kernel(&mut Wave { frame, chunks: 0..host.native.subgroups, context: host.context });
        }
        None => host.is_cancelled = host.context.resources.cancelled(),
    }));
    host.panic = outcome.err();
    // SAFETY: `run` wrote the header there.
    unsafe { (*host.context.frame.cast::<Header>()).record_count = host.context.records.len() as u32 };
    if host.is_cancelled || host.panic.is_some() {
        std::ptr::null()
    } else {
        host.context.records.as_ptr().cast()
    }
}
