//! Image instructions whose descriptors are only known when the code runs.
//!
//! The lanes that have the same descriptors go together to a routine that was compiled for those.

use rustc_hash::FxHashMap;
use softtensor_image::{Sampler, View};

use crate::ir::{ImageCall, ImageOperation, region};
use crate::runtime::kernels::{CHUNK, Chunk, Frame, Place, Wave, lanes_of};
use crate::runtime::{Context, Fault, Resources};

/// The most lanes that a routine takes at once.
pub const ROUTINE_LANES: usize = 64;
pub const RESULT_ROWS: usize = 4;

/// A word for each lane of a routine.
pub type Row = [u32; ROUTINE_LANES];

/// One image instruction, for one view and one sampler.
pub trait ImageRoutine {
    /// The rows of the results, and then one for each operand.
    fn rows(&mut self) -> &mut [Row];

    /// Does the instruction in the first `lanes` words of the rows.
    fn run(&mut self, lanes: usize) -> Result<(), Fault>;
}

/// How an instruction is used, which spares its routine some work.
#[derive(PartialEq)]
pub struct Usage {
    /// For each operand. The routine reads only the first lane of those that are.
    pub are_uniform: Vec<bool>,
    /// How many of the results are wanted.
    pub results: usize,
    /// How many lanes are likely to come at once.
    pub lanes: usize,
}

/// Where routines come from.
pub trait ImageRoutines: Sync {
    fn prepare<'a>(
        &'a self,
        call: &ImageCall,
        usage: Usage,
        view: &View<'a>,
        sampler: Option<Sampler>,
        resources: &'a dyn Resources,
    ) -> Result<Box<dyn ImageRoutine + 'a>, Fault>;
}

/// The routines that a run has needed so far.
pub struct ImageService<'a> {
    routines: &'a dyn ImageRoutines,
    prepared: Vec<Box<dyn ImageRoutine + 'a>>,
    /// Positions in that list.
    by_operands: FxHashMap<Key, usize>,
    by_handles: FxHashMap<Key, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    service: u32,
    lanes: u32,
    image: u32,
    sampler: u32,
}

impl<'a> ImageService<'a> {
    pub fn new(routines: &'a dyn ImageRoutines) -> Self {
        Self {
            routines,
            prepared: Vec::new(),
            by_operands: FxHashMap::default(),
            by_handles: FxHashMap::default(),
        }
    }
}

impl<'a> Context<'a> {
    /// The routine for the operands that name an image and a sampler. A null image has none.
    #[inline(always)]
    fn routine(
        &mut self,
        call: &ImageCall,
        batch: &Batch,
        key: Key,
    ) -> Result<Option<&mut (dyn ImageRoutine + 'a)>, Fault> {
        let position = match self.images.by_operands.get(&key) {
            Some(&position) => Some(position),
            None => self.prepare_routine(call, batch, [key.service, key.lanes, key.image, key.sampler])?,
        };
        Ok(position.map(|position| &mut *self.images.prepared[position]))
    }

    #[cold]
    fn prepare_routine(
        &mut self,
        call: &ImageCall,
        batch: &Batch,
        [service, lanes, image, sampler]: [u32; 4],
    ) -> Result<Option<usize>, Fault> {
        let operands = Key { service, lanes, image, sampler };
        let [image, sampler] =
            [(call.arrays[0], image), (call.arrays[1], sampler)].map(|(array, operand)| {
                let handle = array.map_or(operand, |resource| self.resolve(resource, operand));
                self.record(handle).descriptor.map(|descriptor| (handle, descriptor))
            });
        let resources = self.resources;
        let Some((handle, view)) =
            image.and_then(|(handle, (slot, index))| Some((handle, resources.image(slot, index)?)))
        else {
            return Ok(None);
        };
        let handles =
            Key { image: handle, sampler: sampler.map_or(region::NULL, |(handle, _)| handle), ..operands };
        let images = &mut self.images;
        let position = *images.by_handles.entry(handles).or_insert(images.prepared.len());
        if position == images.prepared.len() {
            let samples = !matches!(call.operation, ImageOperation::Fetch | ImageOperation::Write);
            let state =
                sampler.filter(|_| samples).and_then(|(_, (slot, index))| resources.sampler(slot, index));
            let are_uniform = batch.operands.iter().map(|place| place.is_uniform()).collect();
            let usage = Usage { are_uniform, results: batch.results.len(), lanes: lanes as usize };
            let routine = images.routines.prepare(call, usage, &view, state, resources);
            images.prepared.push(routine.inspect_err(|_| _ = images.by_handles.remove(&handles))?);
        }
        // Wild indices must not grow the table without bound.
        if sampler.is_some() || call.arrays[1].is_none() {
            images.by_operands.insert(operands, position);
        }
        Ok(Some(position))
    }
}

/// Up to [`ROUTINE_LANES`] lanes of a wave, from the chunk `first` on. A set of them is a bit for each.
#[derive(Clone, Copy)]
struct Batch<'p> {
    frame: Frame,
    first: usize,
    chunks: usize,
    operands: &'p [Place],
    results: &'p [Place],
}

/// `args` are the mask, the image, the sampler and then the call's operands.
#[inline(always)]
pub fn serve(wave: &mut Wave, call: &ImageCall, service: u32, args: &[Place], results: &[Place]) {
    let handles = [args[1], args[2]];
    for first in wave.chunks.clone().step_by(ROUTINE_LANES / CHUNK) {
        let chunks = (wave.chunks.end - first).min(ROUTINE_LANES / CHUNK);
        let batch = Batch { frame: wave.frame, first, chunks, operands: &args[3..], results };
        let active = batch.lanes_equal_to(u32::MAX, args[0]);
        let mut pending = active;
        while pending != 0 {
            let leader = pending.trailing_zeros() as usize;
            let [image, sampler] = handles.map(|place| batch.lane(place, leader));
            let mut lanes = pending & batch.lanes_equal_to(image, handles[0]);
            if handles[1] != handles[0] {
                lanes &= batch.lanes_equal_to(sampler, handles[1]);
            }
            let served = active & !pending;
            pending &= !lanes;
            let touched = chunks_of(lanes).count();
            let packed = (lanes.count_ones() as usize).div_ceil(CHUNK);
            // Other lanes may read too, but must not write. Moving lanes together costs about as much as a chunk.
            let is_packed = call.operation == ImageOperation::Write || packed + 1 < touched;
            // Several vectors at once hide each other's latency, but only one that is in use is worth computing.
            let vectors = if lanes == active && touched == chunks { chunks.next_power_of_two() } else { 1 };
            let key = Key { service, lanes: (vectors * CHUNK) as u32, image, sampler };
            let outcome = match wave.context.routine(call, &batch, key) {
                Ok(Some(routine)) if is_packed => batch.run_lanes(routine, lanes),
                Ok(Some(routine)) => batch.run_chunks(routine, lanes, served),
                Ok(None) => {
                    batch.take_chunks(&[[0; ROUTINE_LANES]; RESULT_ROWS], lanes, served);
                    Ok(())
                }
                Err(fault) => Err(fault),
            };
            wave.context.fault = outcome.err().or(wave.context.fault);
        }
    }
}

/// Those of the `lanes` that are in one chunk.
#[inline(always)]
fn within(lanes: u64, chunk: usize) -> u32 {
    (lanes >> (chunk * CHUNK)) as u32 % (1 << CHUNK)
}

/// The chunks that have any of the `lanes`.
#[inline(always)]
fn chunks_of(lanes: u64) -> impl Iterator<Item = usize> {
    let touched = (0..ROUTINE_LANES / CHUNK).map(|chunk| u32::from(within(lanes, chunk) != 0) << chunk);
    lanes_of(touched.sum())
}

impl Batch<'_> {
    #[inline(always)]
    fn lane(self, place: Place, lane: usize) -> u32 {
        self.frame.lane(place, self.first + lane / CHUNK, lane)
    }

    #[inline(always)]
    fn lanes_equal_to(self, word: u32, place: Place) -> u64 {
        if place.is_uniform() {
            return if self.frame.word(place) == word { u64::MAX >> (64 - self.chunks * CHUNK) } else { 0 };
        }
        let mut lanes = 0;
        for chunk in 0..self.chunks {
            let mut bits = 0;
            for (lane, own) in self.frame.read::<u32>(place, self.first + chunk).into_iter().enumerate() {
                bits |= u32::from(own == word).wrapping_neg() & 1 << lane;
            }
            lanes |= u64::from(bits) << (chunk * CHUNK);
        }
        lanes
    }

    /// Runs the routine on the whole of each chunk that has any of the `lanes`.
    #[inline(always)]
    fn run_chunks(self, routine: &mut dyn ImageRoutine, lanes: u64, served: u64) -> Result<(), Fault> {
        for (row, &place) in routine.rows()[RESULT_ROWS..].iter_mut().zip(self.operands) {
            for (words, chunk) in row.as_chunks_mut().0.iter_mut().zip(chunks_of(lanes)) {
                *words = self.frame.read(place, self.first + chunk);
            }
        }
        routine.run(chunks_of(lanes).count() * CHUNK)?;
        self.take_chunks(routine.rows(), lanes, served);
        Ok(())
    }

    /// Sets the results in each chunk that has any of the `lanes`, except in the lanes that were `served` before.
    #[inline(always)]
    fn take_chunks(self, rows: &[Row], lanes: u64, served: u64) {
        for (index, chunk) in chunks_of(lanes).enumerate() {
            for (row, &place) in rows.iter().zip(self.results) {
                let words: &Chunk<u32> = &row.as_chunks().0[index];
                if within(served, chunk) == 0 {
                    self.frame.write(place, self.first + chunk, *words);
                    continue;
                }
                let mut merged = self.frame.read::<u32>(place, self.first + chunk);
                for lane in 0..CHUNK {
                    let is_own = within(lanes, chunk) & 1 << lane != 0;
                    merged[lane] = std::hint::select_unpredictable(is_own, words[lane], merged[lane]);
                }
                self.frame.write(place, self.first + chunk, merged);
            }
        }
    }

    /// Runs the routine on just the `lanes`, side by side.
    #[inline(always)]
    fn run_lanes(self, routine: &mut dyn ImageRoutine, lanes: u64) -> Result<(), Fault> {
        let count = lanes.count_ones() as usize;
        // The last chunk is filled with copies of the last lane, whose texels are read anyway.
        let mut members = [lanes.ilog2() as u8; ROUTINE_LANES];
        let mut rest = lanes;
        for member in &mut members[..count] {
            *member = rest.trailing_zeros() as u8;
            rest &= rest - 1;
        }
        let members = &members.as_chunks::<CHUNK>().0[..count.div_ceil(CHUNK)];
        for (row, &place) in routine.rows()[RESULT_ROWS..].iter_mut().zip(self.operands) {
            for (words, members) in row.as_chunks_mut::<CHUNK>().0.iter_mut().zip(members) {
                for lane in 0..CHUNK {
                    words[lane] = self.lane(place, members[lane].into());
                }
            }
        }
        routine.run(count)?;
        for (row, &place) in routine.rows().iter().zip(self.results) {
            for (words, members) in row.as_chunks::<CHUNK>().0.iter().zip(members) {
                for (&word, lane) in words.iter().zip(members.map(usize::from)) {
                    self.frame.write_lanes(place, self.first + lane / CHUNK, lane % CHUNK, [word]);
                }
            }
        }
        Ok(())
    }
}
