//! Machine code in executable memory, and the host's side of running it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use memmap2::{Mmap, MmapMut};

use super::allocate::allocate;
use super::check::check;
use super::convention::{Entry, callback};
use super::frame::{FrameLayout, Header, STAGING_START, WaveHeader};
use super::{Target, callout};
use crate::analysis::Analyzed;
use crate::ir::CHUNK_LANES;
use crate::options::Options;
use crate::runtime::kernels::{Frame, Kernel, Wave};
use crate::runtime::{Context, Fault, Footprint, Parts};

/// Offsets into the scratch memory are signed 32-bit numbers.
const MAX_SCRATCH_BYTES: usize = 1 << 30;

pub struct Native {
    code: Mmap,
    prepare_thread: fn(&[u8]),
    kernels: Vec<Kernel>,
    layout: FrameLayout,
    chunks: usize,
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
    /// `None` if the function is too large, or the process may not map executable memory.
    pub fn compile<T: Target>(
        target: &T,
        function: &Analyzed,
        footprint: &Footprint,
        parts: Parts,
        options: &Options,
    ) -> Option<Self> {
        let mut layout = FrameLayout::new(parts, callout::staging_bytes(function, footprint.lanes));
        let (selected, kernels) = target.select(function, footprint, &mut layout);
        options.show("select", &selected);
        let allocation = allocate(&selected, target.register_file());
        if options.verifies
            && let Err(fault) = check(&selected, &allocation)
        {
            panic!("after register allocation, {fault}");
        }
        let bytes = target.emit(&selected, &allocation, footprint.waves, &mut layout)?;
        options.show("machine code", &std::fmt::from_fn(|f| T::disassemble(&bytes, f)));
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        let code = code.make_exec().ok()?;
        T::publish(&code);
        let native = Self {
            code,
            prepare_thread: T::prepare_thread,
            kernels,
            layout,
            chunks: (footprint.lanes / CHUNK_LANES) as usize,
            waves: footprint.waves as usize,
            wave_bytes: allocation.wave_bytes,
        };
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
        (self.prepare_thread)(&self.code);
        // SAFETY: the headers lie in the frame, aligned, and the code keeps the contract of `Target`.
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
pub(super) unsafe fn serve(host: *mut (), request: u32) -> *const () {
    // SAFETY: by the contract above; `run` does not touch its `Host` until the code returns.
    let host = unsafe { &mut *host.cast::<Host>() };
    // A panic cannot unwind through generated code.
    let outcome = catch_unwind(AssertUnwindSafe(|| match host.native.kernels.get(request as usize) {
        Some(kernel) => {
            // SAFETY: the kernel's places lie in the staging area, which was sized for them.
            let frame = unsafe { Frame::new(host.context.frame.wrapping_add(STAGING_START)) };
            kernel(&mut Wave { frame, chunks: 0..host.native.chunks, context: host.context });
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
