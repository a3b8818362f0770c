//! Image instructions whose descriptors are only known when the code runs.
//!
//! The lanes that have the same descriptors go together to a routine that was compiled for those.

use rustc_hash::FxHashMap;
use softtensor_image::{Sampler, View};
use softtensor_tensor::Span;

use crate::ir::{ImageCall, ImageOperation};
use crate::runtime::kernels::{CHUNK, Chunk, Place, Wave};
use crate::runtime::{Fault, Resources};

/// The most lanes that a routine takes at once.
pub const ROUTINE_LANES: usize = 64;

/// One image instruction, for one view and one sampler.
pub trait ImageRoutine {
    /// Rows of [`ROUTINE_LANES`] words: four for the results, and then one for each operand.
    fn rows(&self) -> Span<'_>;

    /// Does the instruction in the first `lanes` words of the rows.
    fn run(&mut self, lanes: usize) -> Result<(), Fault>;
}

/// Where routines come from.
pub trait ImageRoutines: Sync {
    fn prepare<'a>(
        &'a self,
        call: &ImageCall,
        view: &View<'a>,
        sampler: Option<Sampler>,
        resources: &'a dyn Resources,
    ) -> Result<Box<dyn ImageRoutine + 'a>, Fault>;
}

/// The routines that a run has needed so far.
pub struct ImageService<'a> {
    routines: &'a dyn ImageRoutines,
    /// By the service's number and the handles of the image and the sampler. A null image has none.
    prepared: FxHashMap<[u32; 3], Option<Box<dyn ImageRoutine + 'a>>>,
}

impl<'a> ImageService<'a> {
    pub fn new(routines: &'a dyn ImageRoutines) -> Self {
        Self { routines, prepared: FxHashMap::default() }
    }
}

/// Up to [`ROUTINE_LANES`] lanes of a wave, from the chunk `first` on.
#[derive(Clone, Copy)]
struct Batch<'p> {
    first: usize,
    chunks: usize,
    operands: &'p [Place],
    results: &'p [Place],
}

/// `args` are the mask, the image, the sampler and then the call's operands.
pub fn serve(wave: &mut Wave, call: &ImageCall, service: u32, args: &[Place], results: &[Place]) {
    let frame = wave.frame;
    for first in wave.chunks.clone().step_by(ROUTINE_LANES / CHUNK) {
        let batch = Batch {
            first,
            chunks: (wave.chunks.end - first).min(ROUTINE_LANES / CHUNK),
            operands: &args[3..],
            results,
        };
        let chunks = first..first + batch.chunks;
        let handles =
            |lane: usize| [args[1], args[2]].map(|place| frame.lane(place, first + lane / CHUNK, lane));
        let mut pending =
            chunks.clone().rev().fold(0, |bits, chunk| bits << CHUNK | u64::from(frame.bits(args[0], chunk)));
        let active = pending;
        while pending != 0 {
            let [image, sampler] = handles(pending.trailing_zeros() as usize);
            let alike = |chunk| {
                let [images, samplers] = [args[1], args[2]].map(|place| frame.read::<u32>(place, chunk));
                (0..CHUNK).fold(0u16, |bits, lane| {
                    bits | u16::from((images[lane] == image) & (samplers[lane] == sampler)) << lane
                })
            };
            let lanes =
                pending & chunks.clone().rev().fold(0, |bits, chunk| bits << CHUNK | u64::from(alike(chunk)));
            pending &= !lanes;
            // Idle lanes may read too, but must not write.
            let is_whole = lanes == active
                && (call.operation != ImageOperation::Write
                    || lanes.count_ones() as usize == batch.chunks * CHUNK);
            if let Err(fault) =
                run(wave, call, [service, image, sampler], batch, (!is_whole).then_some(lanes))
            {
                wave.context.fault = Some(fault);
            }
        }
    }
}

/// Runs the routine for `key` on the `lanes` of a batch, or on all of them.
fn run(
    wave: &mut Wave,
    call: &ImageCall,
    key: [u32; 3],
    batch: Batch,
    lanes: Option<u64>,
) -> Result<(), Fault> {
    let (frame, context) = (wave.frame, &mut *wave.context);
    if !context.images.prepared.contains_key(&key) {
        let resources = context.resources;
        let view = context.record(key[1]).descriptor.and_then(|(slot, index)| resources.image(slot, index));
        let samples = !matches!(call.operation, ImageOperation::Fetch | ImageOperation::Write);
        let sampler = context
            .record(key[2])
            .descriptor
            .filter(|_| samples)
            .and_then(|(slot, index)| resources.sampler(slot, index));
        let routine =
            view.map(|view| context.images.routines.prepare(call, &view, sampler, resources)).transpose()?;
        context.images.prepared.insert(key, routine);
    }
    let mut routine = context.images.prepared.get_mut(&key).and_then(Option::as_mut);
    let at = |row: usize, lane: usize| 4 * (row * ROUTINE_LANES + lane);

    let Some(lanes) = lanes else {
        let each_chunk = |places: &'_ [Place]| {
            (0..places.len()).flat_map(|row| (0..batch.chunks).map(move |chunk| (row, chunk)))
        };
        if let Some(routine) = &mut routine {
            for (row, chunk) in each_chunk(batch.operands) {
                routine.rows().write(
                    at(4 + row, chunk * CHUNK),
                    frame.read::<u32>(batch.operands[row], batch.first + chunk),
                );
            }
            routine.run(batch.chunks * CHUNK)?;
        }
        let rows = routine.map_or(Span::EMPTY, |routine| routine.rows());
        for (row, chunk) in each_chunk(batch.results) {
            frame.write(
                batch.results[row],
                batch.first + chunk,
                rows.read::<Chunk<u32>>(at(row, chunk * CHUNK)).unwrap_or_default(),
            );
        }
        return Ok(());
    };

    let members =
        std::iter::successors(Some(lanes), |&rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
    let members = members.map(|rest| rest.trailing_zeros() as usize).enumerate();
    if let Some(routine) = &mut routine {
        let rows = routine.rows();
        for (index, lane) in members.clone() {
            for (row, &place) in batch.operands.iter().enumerate() {
                rows.write(at(4 + row, index), frame.lane(place, batch.first + lane / CHUNK, lane));
            }
        }
        routine.run(lanes.count_ones() as usize)?;
    }
    let rows = routine.map_or(Span::EMPTY, |routine| routine.rows());
    for (index, lane) in members {
        for (row, &place) in batch.results.iter().enumerate() {
            frame.write_lanes(
                place,
                batch.first + lane / CHUNK,
                lane % CHUNK,
                [rows.read::<u32>(at(row, index)).unwrap_or(0)],
            );
        }
    }
    Ok(())
}
