//! One dispatch: its memory, what it takes over from the last one, and the order of its steps.

use antidote::Mutex;
use softtensor_tensor::{Isa, Pool, Span};

use crate::field::{Field, Vector};
use crate::output::Output;
use crate::patch::Planes;
use crate::search::{Hints, Search};
use crate::{Image, OpticalFlow};

/// One of the two pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Reference,
}

/// What a cache's memory holds. It is kept apart from that memory, which starts as garbage.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// For each [`Role`] in the last dispatch, which of the two pyramids it had.
    pyramids: Option<[usize; 2]>,
}

/// What a session keeps from one dispatch to the next: both pyramids and the finest field.
pub struct Cache<'a> {
    pub memory: Span<'a>,
    pub history: &'a mut History,
    /// For each [`Role`], the picture of the last dispatch that it is known to equal.
    pub same_as: [Option<Role>; 2],
    /// Whether the last dispatch's vectors are worth trying.
    pub gives_hints: bool,
}

pub struct Dispatch<'a> {
    /// For each [`Role`].
    pub pictures: [Image<'a>; 2],
    /// Two f16 for each cell, which lead from its place in the input to that in the reference.
    pub vectors: Image<'a>,
    /// Vectors to try, in the same form.
    pub hints: Option<Image<'a>>,
    /// A u16 for each cell.
    pub costs: Option<Image<'a>>,
    /// How far things are expected to move, in pixels, or 0.
    pub expected_distance: usize,
    pub transient: Span<'a>,
    pub cache: Option<Cache<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Machine<'a> {
    pub isa: Isa,
    pub pool: &'a Pool,
}

impl Machine<'_> {
    /// Calls `body` with each chunk and its index, on the pool's threads.
    pub fn for_each_chunk<T: Send>(self, items: &mut [T], len: usize, body: impl Fn(usize, &mut [T]) + Sync) {
        let tasks = items.len().div_ceil(len);
        let chunks = Mutex::new(items.chunks_mut(len).enumerate());
        self.pool.for_each(tasks, |_, _| {
            let (index, chunk) = chunks.lock().next().expect("there is a chunk for each task");
            body(index, chunk);
        });
    }
}

/// # Safety
///
/// Nothing else may access the span while the floats are in use.
unsafe fn as_floats<'a>(span: Span<'a>) -> &'a mut [f32] {
    // SAFETY: the span is valid for `'a`, and the caller has it alone.
    let bytes = unsafe { std::slice::from_raw_parts_mut(span.as_ptr(), span.len()) };
    bytemuck::pod_align_to_mut(bytes).1
}

fn take<'a>(floats: &mut &'a mut [f32], len: usize) -> &'a mut [f32] {
    floats.split_off_mut(..len).expect("the memory has the size that was asked for")
}

/// Gives each role a pyramid, such that a new one overwrites none that is taken over.
fn assign_pyramids(taken_over: [Option<usize>; 2]) -> [usize; 2] {
    let input = taken_over[0].unwrap_or(usize::from(taken_over[1] == Some(0)));
    [input, taken_over[1].unwrap_or(1 - input)]
}

impl OpticalFlow {
    /// The floats of the finest field.
    fn field_len(&self) -> usize {
        2 * self.levels[0].patches().area()
    }

    /// The bytes of a session's cache, with one float to spare for alignment.
    pub fn cache_size(&self) -> usize {
        size_of::<f32>() * (2 * self.pyramid_len() + self.field_len() + 1)
    }

    /// The bytes of a session's transient memory. Without a cache, that holds the pyramids too.
    pub fn transient_size(&self, has_cache: bool) -> usize {
        let pyramids = if has_cache { 0 } else { 2 * self.pyramid_len() };
        size_of::<f32>() * (pyramids + 2 * self.field_len() + 1)
    }

    /// # Safety
    ///
    /// Meanwhile nothing else may access the transient memory or the cache's, and they may not overlap each other or
    /// an image. Even so, no value in them is trusted as an offset.
    ///
    /// # Panics
    ///
    /// If either is smaller than was asked for.
    pub unsafe fn run(&self, isa: Isa, pool: &Pool, dispatch: Dispatch) {
        let machine = Machine { isa, pool };
        // SAFETY: the caller's promise.
        let mut transient = unsafe { as_floats(dispatch.transient) };
        let mut field: &mut [Vector] = bytemuck::cast_slice_mut(take(&mut transient, self.field_len()));
        let mut spare: &mut [Vector] = bytemuck::cast_slice_mut(take(&mut transient, self.field_len()));
        let mut kept = match &dispatch.cache {
            // SAFETY: the caller's promise.
            Some(cache) => unsafe { as_floats(cache.memory) },
            None => transient,
        };
        let pyramids = [take(&mut kept, self.pyramid_len()), take(&mut kept, self.pyramid_len())];

        let last = dispatch.cache.as_ref().and_then(|cache| Some((cache, cache.history.pyramids?)));
        let taken_over =
            last.map_or([None; 2], |(cache, had)| cache.same_as.map(|role| Some(had[role? as usize])));
        let assigned = assign_pyramids(taken_over);
        for role in (0..2).filter(|&role| taken_over[role].is_none()) {
            self.build_pyramid(machine, dispatch.pictures[role], pyramids[assigned[role]]);
        }
        let planes = |level| {
            let [input, reference] = assigned.map(|pyramid| self.plane(pyramids[pyramid], level));
            Planes { input, reference }
        };

        let finest = self.levels[0];
        let previous = last
            .filter(|(cache, _)| cache.gives_hints)
            .map(|_| Field::new(finest, bytemuck::cast_slice(&kept[..self.field_len()])));
        let hints = Hints { given: dispatch.hints, previous, distance: dispatch.expected_distance };
        for (index, &level) in self.levels.iter().enumerate().rev() {
            let search = Search { flow: self, machine, level, planes: planes(index), hints };
            search.run(self.levels.get(index + 1).copied(), &mut field, &mut spare);
        }

        let Dispatch { vectors, costs, .. } = dispatch;
        Output { flow: self, planes: planes(0), field: Field::new(finest, field), vectors, costs }
            .write(machine);
        if let Some(cache) = dispatch.cache {
            kept[..self.field_len()].copy_from_slice(bytemuck::cast_slice(field));
            cache.history.pyramids = Some(assigned);
        }
    }
}
