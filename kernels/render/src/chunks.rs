//! Cuts a draw into chunks, which threads take one at a time. The cuts depend on the draw and the render area alone.

use std::ops::Range;

use softtensor_tensor::Span;

use crate::topology::Pattern;
use crate::{Draw, Indices};

/// A draw is cut into about this many chunks, within the limits below. Larger chunks share more of their vertices.
const CHUNKS_PER_DRAW: u64 = 16;
pub const MIN_PRIMITIVES: u64 = 512;
const MAX_PRIMITIVES: u64 = 4096;

/// The vertices that a draw assembles. A position counts them from 0, with restart indices.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub indices: Option<Indices<'a>>,
    pub first: u32,
    pub count: u32,
    pub instances: u32,
}

impl<'a> Stream<'a> {
    pub fn of(draw: &Draw<'a>) -> Self {
        Self { indices: draw.indices, first: draw.first, count: draw.count, instances: draw.instances }
    }

    pub fn restart_index(&self) -> Option<u32> {
        self.indices.filter(|indices| indices.restarts).map(|indices| u32::MAX >> (32 - 8 * indices.size))
    }

    /// Fills `out` with the indices from a position on, or with no indices the vertices' own numbers.
    pub fn read(&self, position: u32, out: &mut [u32]) {
        let Some(Indices { bytes, size, .. }) = self.indices else {
            let first = self.first.wrapping_add(position);
            return out.iter_mut().zip(0..).for_each(|(index, step)| *index = first.wrapping_add(step));
        };
        let bytes = bytes.clamped((self.first as usize + position as usize) * size, out.len() * size);
        let (present, missing) = out.split_at_mut(bytes.len() / size);
        missing.fill(0);
        match size {
            1 => widen::<u8>(bytes, present),
            2 => widen::<u16>(bytes, present),
            _ => bytes.copy_to(bytemuck::cast_slice_mut(present)),
        }
    }

    /// The position after the last restart index among some.
    fn after_last_restart(&self, positions: &Range<u32>) -> Option<u32> {
        let restart = self.restart_index()?;
        let mut indices = [0; 256];
        positions.clone().step_by(indices.len()).rev().find_map(|start| {
            let indices = &mut indices[..(positions.end - start).min(256) as usize];
            self.read(start, indices);
            // Most have none, which `contains` finds out on SIMD.
            let last =
                indices.contains(&restart).then(|| indices.iter().rposition(|&index| index == restart))??;
            Some(start + last as u32 + 1)
        })
    }
}

fn widen<T: bytemuck::Pod + Into<u32>>(bytes: Span, out: &mut [u32]) {
    let mut narrow = [T::zeroed(); 256];
    for (part, out) in out.chunks_mut(narrow.len()).enumerate() {
        bytes.clamped(part * size_of_val(&narrow), usize::MAX).copy_to(bytemuck::cast_slice_mut(&mut narrow));
        out.iter_mut().zip(&narrow).for_each(|(wide, &narrow)| *wide = narrow.into());
    }
}

/// The primitives that some positions complete, in each of some instances.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// Counted from the draw's first.
    pub instances: Range<u32>,
    pub positions: Range<u32>,
    /// Where the list, strip or fan starts that is open at the first position.
    pub strip_start: u32,
}

impl Chunk {
    pub fn whole(draw: &Draw) -> Self {
        Self { instances: 0..draw.instances, positions: 0..draw.count, strip_start: 0 }
    }
}

/// Where the next chunk of a draw starts.
#[derive(Default)]
pub struct Cursor {
    instance: u32,
    position: u32,
    strip_start: u32,
}

impl Cursor {
    /// The next chunk, with at most `limit` primitives.
    pub fn next(&mut self, stream: &Stream, pattern: Pattern, limit: u32) -> Option<Chunk> {
        if self.instance >= stream.instances || stream.count < pattern.length {
            return None;
        }
        let primitives = u64::from(pattern.primitives(stream.count)) * u64::from(stream.instances);
        let wanted = (primitives / CHUNKS_PER_DRAW).clamp(MIN_PRIMITIVES, MAX_PRIMITIVES) as u32;
        let length = wanted.min(limit) * pattern.stride;
        let instances = (length / stream.count).clamp(1, stream.instances - self.instance);
        let chunk = Chunk {
            instances: self.instance..self.instance + instances,
            positions: self.position..self.position.saturating_add(length).min(stream.count),
            strip_start: self.strip_start,
        };
        if chunk.positions.end == stream.count {
            *self = Self { instance: chunk.instances.end, ..Self::default() };
        } else {
            self.position = chunk.positions.end;
            self.strip_start = stream.after_last_restart(&chunk.positions).unwrap_or(self.strip_start);
        }
        Some(chunk)
    }
}
