//! Primitive assembly: the vertices that a chunk must shade, and which of them each primitive has.
//!
//! The limits of a chunk bound every list here.

use softtensor_raster::Primitives;
use softtensor_tensor::Isa;

use crate::Topology;
use crate::chunks::{Chunk, Stream};
use crate::vertex_cache::VertexCache;

#[derive(Default)]
pub struct Assembler {
    /// The `VertexIndex` and the `InstanceIndex` of each vertex to shade.
    pub vertex_indices: Vec<u32>,
    pub instance_indices: Vec<u32>,
    /// The vertices of one primitive after the other, by their place in those lists.
    corners: Vec<u32>,
    /// The indices at the chunk's positions, and at the few before them that its first primitive may need.
    window: Vec<u32>,
    cache: VertexCache,
}

impl Assembler {
    pub fn assemble(
        &mut self,
        isa: Isa,
        stream: &Stream,
        topology: Topology,
        chunk: &Chunk,
        first_instance: u32,
    ) {
        let pattern = topology.pattern();
        if pattern.is_plain_list() && stream.restart_index().is_none() {
            // Such a list is cut between its primitives.
            self.corners.resize(chunk.positions.len() / pattern.corners * pattern.corners, 0);
            stream.read(chunk.positions.start, &mut self.corners);
        } else {
            self.list_corners(stream, topology, chunk);
        }

        if pattern.is_plain_list() && stream.indices.is_none() {
            self.vertex_indices.clone_from(&self.corners);
            self.corners.iter_mut().zip(0..).for_each(|(corner, place)| *corner = place);
        } else {
            self.cache.merge(isa, &mut self.corners, &mut self.vertex_indices);
        }
        if let Some(indices) = stream.indices {
            self.vertex_indices
                .iter_mut()
                .for_each(|index| *index = index.wrapping_add_signed(indices.vertex_offset));
        }
        self.repeat_for_instances(first_instance.wrapping_add(chunk.instances.start), chunk.instances.len());
    }

    /// Lists the indices of the primitives that the chunk's positions complete.
    fn list_corners(&mut self, stream: &Stream, topology: Topology, chunk: &Chunk) {
        let pattern = topology.pattern();
        let positions = &chunk.positions;
        let window_start = positions.start.saturating_sub(pattern.length - 1);
        self.window.resize((positions.end - window_start) as usize, 0);
        stream.read(window_start, &mut self.window);
        let mut hub = [0];
        stream.read(chunk.strip_start, &mut hub);
        // Only the hub of a fan can lie before the window.
        let index_at =
            |position: u32| position.checked_sub(window_start).map_or(hub[0], |at| self.window[at as usize]);

        self.corners.clear();
        let restart = stream.restart_index();
        let restarts = positions.clone().filter(|&position| Some(index_at(position)) == restart);
        let mut start = chunk.strip_start;
        for end in restarts.chain([positions.end]) {
            let done = pattern.primitives(positions.start.saturating_sub(start));
            for primitive in done..pattern.primitives(end - start) {
                let corners = topology.corners(primitive);
                self.corners
                    .extend(corners[..pattern.corners].iter().map(|&corner| index_at(start + corner)));
            }
            start = end.saturating_add(1);
        }
    }

    fn repeat_for_instances(&mut self, first: u32, count: usize) {
        let vertices = self.vertex_indices.len();
        let corners = self.corners.len();
        self.instance_indices.clear();
        self.instance_indices.resize(vertices, first);
        // Doubling keeps the copies long when instances are tiny.
        let mut done = 1;
        while done < count {
            let more = done.min(count - done);
            self.vertex_indices.extend_from_within(..more * vertices);
            append_shifted(&mut self.instance_indices, more * vertices, done as u32);
            append_shifted(&mut self.corners, more * corners, (done * vertices) as u32);
            done += more;
        }
    }

    pub fn primitives(&self, topology: Topology) -> Primitives<'_> {
        match topology.pattern().corners {
            1 => Primitives::Points(&self.corners),
            2 => Primitives::Lines(self.corners.as_chunks().0),
            _ => Primitives::Triangles(self.corners.as_chunks().0),
        }
    }
}

/// Appends the first `count` numbers again, with `shift` added.
fn append_shifted(list: &mut Vec<u32>, count: usize, shift: u32) {
    list.extend_from_within(..count);
    list.iter_mut().rev().take(count).for_each(|number| *number = number.wrapping_add(shift));
}

#[cfg(test)]
mod tests {
    use softtensor_tensor::Span;

    use super::*;
    use crate::Indices;
    use crate::chunks::Cursor;

    /// The corners of a list, strip or fan, as the specification describes them.
    fn naive(topology: Topology, v: &[u32]) -> Vec<u32> {
        let strip = |v: &[u32]| -> Vec<u32> {
            let turned =
                |(i, v): (usize, &[u32])| if i % 2 == 0 { [v[0], v[1], v[2]] } else { [v[0], v[2], v[1]] };
            v.windows(3).enumerate().flat_map(turned).collect()
        };
        match topology {
            Topology::PointList => v.to_vec(),
            Topology::LineList => v[..v.len() / 2 * 2].to_vec(),
            Topology::LineStrip => v.windows(2).flatten().copied().collect(),
            Topology::TriangleList => v[..v.len() / 3 * 3].to_vec(),
            Topology::TriangleStrip => strip(v),
            Topology::TriangleFan => v.windows(2).skip(1).flat_map(|pair| [pair[0], pair[1], v[0]]).collect(),
            Topology::LineListWithAdjacency => v.chunks_exact(4).flat_map(|v| [v[1], v[2]]).collect(),
            Topology::LineStripWithAdjacency => v.windows(4).flat_map(|v| [v[1], v[2]]).collect(),
            Topology::TriangleListWithAdjacency => {
                v.chunks_exact(6).flat_map(|v| [v[0], v[2], v[4]]).collect()
            }
            Topology::TriangleStripWithAdjacency => {
                strip(&v.chunks_exact(2).map(|v| v[0]).collect::<Vec<_>>())
            }
        }
    }

    #[test]
    fn chunks_of_any_size_assemble_the_primitives_of_the_whole_draw() {
        use Topology::*;
        let plain = [PointList, LineList, LineStrip, TriangleList, TriangleStrip, TriangleFan];
        let adjacent = [
            LineListWithAdjacency,
            LineStripWithAdjacency,
            TriangleListWithAdjacency,
            TriangleStripWithAdjacency,
        ];
        let mut assembler = Assembler::default();
        for (seed, topology) in (0..3000).zip(plain.into_iter().chain(adjacent).cycle()) {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let size = [1, 2, 4][rng.usize(..3)];
            let all_ones = u32::MAX >> (32 - 8 * size);
            let rarity = [3, 20, 1000][rng.usize(..3)];
            // Indices are dense, or so sparse that some fall on the same entry of the cache.
            let spread = [1, 15][rng.usize(..2)];
            let mut index = || {
                if rng.u32(..rarity) == 0 {
                    all_ones
                } else {
                    (rng.u32(..50) << rng.u32(..spread)) & all_ones
                }
            };
            let stored: Vec<_> = (0..700).map(|_| index()).collect();
            let mut bytes: Vec<_> =
                stored.iter().flat_map(|index| index.to_le_bytes()[..size].to_vec()).collect();
            let indices =
                Indices { bytes: Span::from_mut(&mut bytes), size, vertex_offset: -7, restarts: rng.bool() };
            let stream = Stream {
                indices: (rng.u8(..4) != 0).then_some(indices),
                first: rng.u32(..100),
                count: [rng.u32(..12), rng.u32(..800)][rng.usize(..2)],
                instances: rng.u32(..12),
            };

            let positions = stream.first..stream.first + stream.count;
            let read = |at: u32| stream.indices.map_or(at, |_| stored.get(at as usize).copied().unwrap_or(0));
            let read: Vec<_> = positions.map(read).collect();
            let strips =
                read.split(|&index| stream.indices.is_some() && indices.restarts && index == all_ones);
            let offset = stream.indices.map_or(0, |_| 7);
            let corners =
                strips.flat_map(|strip| naive(topology, strip)).map(|index| index.wrapping_sub(offset));
            let expected: Vec<_> = (5..5 + stream.instances)
                .flat_map(|instance| corners.clone().map(move |at| (at, instance)))
                .collect();

            let limit = [1, 7, 300, 5000][rng.usize(..4)];
            let mut cursor = Cursor::default();
            let mut assembled = Vec::new();
            while let Some(chunk) = cursor.next(&stream, topology.pattern(), limit) {
                assembler.assemble(Isa::best(), &stream, topology, &chunk, 5);
                let Assembler { vertex_indices, instance_indices, corners, .. } = &assembler;
                assert!(corners.len() <= 3 * limit as usize);
                assembled.extend(
                    corners.iter().map(|&at| (vertex_indices[at as usize], instance_indices[at as usize])),
                );
            }
            assert!(assembled == expected, "seed {seed}");
        }
    }
}
