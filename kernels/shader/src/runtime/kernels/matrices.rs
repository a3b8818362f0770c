//! Products of cooperative matrices, on the graph compiler's register tiles.

use softtensor_operators::{SmallKernel, SmallProduct};
use softtensor_tensor::{Isa, ReadSpan, Span};

use super::{CHUNK, Kernel, Place};

/// Where a matrix is.
#[derive(Clone, Copy)]
struct Lines<'a> {
    region: Span<'a>,
    offset: u32,
    pitch: u32,
}

impl<'a> Lines<'a> {
    /// All of the region from the first element on.
    #[inline(always)]
    fn rest(self) -> Span<'a> {
        self.region.clamped(self.offset as usize, usize::MAX)
    }

    /// The place of the `bytes` at byte `start` of a line. It is empty if they are not all inside the region.
    fn part(self, line: usize, start: usize, bytes: usize) -> Span<'a> {
        let position =
            self.offset.wrapping_add(self.pitch.wrapping_mul(line as u32)).wrapping_add(start as u32);
        self.region.get(position as usize, bytes).unwrap_or(Span::EMPTY)
    }

    /// A packed copy of so many lines of so many bytes, with zero for each element outside the region.
    fn packed(self, [lines, bytes]: [usize; 2], element_bytes: usize) -> Vec<u8> {
        let mut copy = vec![0; lines * bytes];
        for (line, target) in copy.chunks_mut(bytes).enumerate() {
            let piece = if self.part(line, 0, bytes).is_empty() { element_bytes } else { bytes };
            for (index, part) in target.chunks_mut(piece).enumerate() {
                self.part(line, index * piece, piece).copy_to(part);
            }
        }
        copy
    }
}

/// The kernel of [`Service::MultiplyMatrices`](crate::ir::Service::MultiplyMatrices).
pub fn build(isa: Isa, product: SmallProduct, subgroup_size: usize, args: &[Place]) -> Kernel {
    let args: [Place; 9] = args.try_into().expect("a product has a mask and eight operands");
    let kernel = SmallKernel::new(isa, product);
    let line_bytes = subgroup_size * product.sums.size();
    Box::new(move |wave| {
        // The mask has the first lane of each subgroup that runs.
        let mut lane = wave.chunks.start * CHUNK;
        while lane < wave.chunks.end * CHUNK {
            let word = |position: usize| wave.frame.lane(args[position], lane / CHUNK, lane);
            if word(0) != 0 {
                let factor = |first| Lines {
                    region: wave.context.record(word(first)).span(),
                    offset: word(first + 1),
                    pitch: word(first + 2),
                };
                let (left, right) = (factor(1), factor(4));
                let sums = Lines { region: wave.context.private(), offset: word(7), pitch: word(8) };
                let factors =
                    [(left.rest().read_only(), left.pitch), (right.rest().read_only(), right.pitch)];
                if sums.pitch as usize != line_bytes || !kernel.accumulate(factors, sums.rest()) {
                    multiply_copies(&kernel, &product, [left, right], sums, line_bytes);
                }
            }
            lane += subgroup_size.min(CHUNK);
        }
    })
}

/// For a matrix that is partly outside its region, or sums whose lines alternate with those of other subgroups.
#[cold]
fn multiply_copies(
    kernel: &SmallKernel,
    product: &SmallProduct,
    factors: [Lines; 2],
    sums: Lines,
    line_bytes: usize,
) {
    let copies =
        [0, 1].map(|index| factors[index].packed(kernel.lines[index], product.factors[index].element.size()));
    let factors = [0, 1].map(|index| (ReadSpan::from_slice(&copies[index]), kernel.lines[index][1] as u32));
    let mut results = sums.packed([kernel.sum_bytes / line_bytes, line_bytes], line_bytes);
    assert!(kernel.accumulate(factors, Span::from_mut(&mut results)), "the copies are whole");
    for (line, bytes) in results.chunks(line_bytes).enumerate() {
        sums.part(line, 0, line_bytes).copy_from(bytes);
    }
}
