//! Finds the vertices that a chunk's primitives share, so that each is shaded once.

use softtensor_tensor::Isa;

const ENTRIES: usize = 8192;

pub struct VertexCache {
    /// For each index of a dense range, first whether it is used, and then its place.
    places: Vec<u32>,
    /// Direct-mapped: an index, and the count of misses at the time of its own.
    entries: Box<[[u32; 2]; ENTRIES]>,
    /// It goes on from chunk to chunk, which makes older entries invalid without clearing them.
    misses: u32,
}

impl Default for VertexCache {
    fn default() -> Self {
        Self { places: Vec::new(), entries: bytemuck::zeroed_box(), misses: 1 }
    }
}

impl VertexCache {
    /// Replaces each index by its place in `vertices`, which gets no index that is not used.
    pub fn merge(&mut self, isa: Isa, corners: &mut [u32], vertices: &mut Vec<u32>) {
        let (low, high) = isa.vectorize(
            #[inline(always)]
            || corners.iter().fold((u32::MAX, 0), |(low, high), &index| (low.min(index), high.max(index))),
        );
        match high.checked_sub(low).map(|span| span as usize + 1) {
            Some(length) if length <= corners.len() => self.merge_dense(corners, vertices, low, length),
            _ => self.merge_sparse(corners, vertices),
        }
    }

    /// The indices lie in a range of some length from `low`, as a mesh's mostly do.
    fn merge_dense(&mut self, corners: &mut [u32], vertices: &mut Vec<u32>, low: u32, length: usize) {
        self.places.clear();
        self.places.resize(length, 0);
        let places = &mut self.places[..];
        corners.iter().for_each(|index| places[(index - low) as usize] = 1);
        vertices.resize(length, 0);
        let listed = &mut vertices[..];
        let mut count = 0;
        for (offset, place) in places.iter_mut().enumerate() {
            listed[count as usize] = low + offset as u32;
            count += std::mem::replace(place, count);
        }
        vertices.truncate(count as usize);
        corners.iter_mut().for_each(|corner| *corner = places[(*corner - low) as usize]);
    }

    fn merge_sparse(&mut self, corners: &mut [u32], vertices: &mut Vec<u32>) {
        if self.misses > u32::MAX / 2 {
            *self = Self::default();
        }
        let first = self.misses;
        let mut misses = first;
        vertices.resize(corners.len(), 0);
        let (entries, listed) = (&mut *self.entries, &mut vertices[..]);
        // Hits and misses alternate unpredictably, so both take the same instructions.
        for corner in corners {
            let index = *corner;
            let [cached, earlier] = entries[index as usize % ENTRIES];
            let is_hit = (cached == index) & (earlier >= first);
            let place = std::hint::select_unpredictable(is_hit, earlier, misses);
            listed[(misses - first) as usize] = index;
            entries[index as usize % ENTRIES] = [index, place];
            *corner = place - first;
            misses += u32::from(!is_hit);
        }
        vertices.truncate((misses - first) as usize);
        self.misses = misses;
    }
}
