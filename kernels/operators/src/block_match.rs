//! Block matching: the sum of absolute differences between each block of one image and displaced blocks of another.

use crate::access::Extent;
use crate::{Executor, Kernel, View};

/// How many blocks of a row are matched at once.
pub const MATCHED_TOGETHER: usize = 64;

type Lanes<T> = [T; MATCHED_TOGETHER];

/// Each pair is for rows and then for columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockSearch {
    /// Each side is at most 256.
    pub block: [usize; 2],
    /// From one block to the next.
    pub strides: [usize; 2],
    /// The vector of position `[0, 0]` of the search window.
    pub first: [i32; 2],
    /// The pixels from one position to the next.
    pub steps: [usize; 2],
    /// The positions to try. Of equal matches, the first wins.
    pub order: Vec<[u16; 2]>,
    /// Whether to give the cost of each position, instead of the best one's vector and cost.
    pub keeps_all: bool,
}

impl BlockSearch {
    /// The layers of the result: a cost for each position, or the best one's x, y and cost.
    pub fn layers(&self) -> usize {
        if self.keeps_all { self.order.len() } else { 3 }
    }
}

/// Unsigned bytes as `[planes, rows, phases, columns]`. Pixel `x` of a row is column `x / phases` of phase `x % phases`.
struct Image {
    extent: Extent,
    plane_stride: isize,
    row_stride: isize,
    /// For each pixel of a row that the first block reads, its offset. Later blocks read the bytes that follow.
    pixels: Vec<isize>,
}

impl Image {
    /// Each block reads `reach` rows and columns from its corner.
    fn new(view: &View, search: &BlockSearch, blocks: [usize; 2], reach: [usize; 2]) -> Self {
        let [_, rows, phases, columns] = view.dims[..] else { panic!("an image has four axes") };
        assert!(view.element.size() == 1 && view.is_dense_over(columns) && phases == search.strides[1]);
        assert!((blocks[0] - 1) * search.strides[0] + reach[0] <= rows);
        assert!(blocks[1].next_multiple_of(MATCHED_TOGETHER) + (reach[1] - 1) / phases <= columns);
        let offset = |x: usize| (x % phases) as isize * view.strides[2] + (x / phases) as isize;
        Self {
            extent: Extent::new(view, 0),
            plane_stride: view.strides[0],
            row_stride: view.strides[1],
            pixels: (0..reach[1]).map(offset).collect(),
        }
    }
}

/// Writes 16-bit `[planes, layers, rows, columns]`. A cost wraps, but only after the best has been chosen.
pub struct BlockMatch {
    search: BlockSearch,
    template: Image,
    searched: Image,
    output: View,
    output_extent: Extent,
}

impl BlockMatch {
    /// The searched image starts at position `[0, 0]` of the first block's window.
    pub fn new(search: BlockSearch, template: &View, searched: &View, output: View) -> Self {
        let [planes, layers, rows, columns] = output.dims[..] else { panic!("the output has four axes") };
        assert!(output.element.size() == 2 && output.is_dense_over(columns) && layers == search.layers());
        assert!(template.dims[0] == planes && searched.dims[0] == planes && search.block[1] <= 256);
        let reach = [0, 1].map(|axis| {
            let farthest = search.order.iter().map(|position| usize::from(position[axis])).max();
            farthest.expect("there is a position") * search.steps[axis] + search.block[axis]
        });
        Self {
            template: Image::new(template, &search, [rows, columns], search.block),
            searched: Image::new(searched, &search, [rows, columns], reach),
            output_extent: Extent::new(&output, 0),
            output,
            search,
        }
    }

    /// The costs of a group of blocks at one position.
    ///
    /// # Safety
    ///
    /// The pointers are the corners of a group, in the two images.
    #[inline(always)]
    unsafe fn costs(&self, template: *const u8, searched: *const u8, position: [u16; 2]) -> Lanes<u32> {
        let [height, width] = self.search.block;
        let top = usize::from(position[0]) * self.search.steps[0];
        let left = usize::from(position[1]) * self.search.steps[1];
        let pairs = self.template.pixels.iter().zip(&self.searched.pixels[left..]);

        // 256 differences fit 16 bits.
        let rows_at_once = 256 / width;
        let mut totals = [0; MATCHED_TOGETHER];
        let mut row = 0;
        while row < height {
            let mut sums: Lanes<u16> = [0; MATCHED_TOGETHER];
            for row in row..height.min(row + rows_at_once) {
                let template = template.wrapping_offset(row as isize * self.template.row_stride);
                let searched = searched.wrapping_offset((top + row) as isize * self.searched.row_stride);
                for (&own, &other) in pairs.clone() {
                    // SAFETY: `Image::new` checked that all that a group reads is inside the view.
                    let [own, other] = unsafe {
                        [
                            &*template.offset(own).cast::<Lanes<u8>>(),
                            &*searched.offset(other).cast::<Lanes<u8>>(),
                        ]
                    };
                    for lane in 0..MATCHED_TOGETHER {
                        sums[lane] += u16::from(own[lane].max(other[lane]) - own[lane].min(other[lane]));
                    }
                }
            }
            for lane in 0..MATCHED_TOGETHER {
                totals[lane] += u32::from(sums[lane]);
            }
            row += rows_at_once;
        }
        totals
    }

    /// Matches the group of blocks that starts at `[plane, row, column]`.
    ///
    /// # Safety
    ///
    /// The pointers are those of the three views, and the group is in the output.
    #[inline(always)]
    unsafe fn match_group(&self, images: [*const u8; 2], output: *mut u8, [plane, row, column]: [usize; 3]) {
        let corner = |image: &Image| {
            let top = row * self.search.strides[0];
            plane as isize * image.plane_stride + top as isize * image.row_stride + column as isize
        };
        let template = images[0].wrapping_offset(corner(&self.template));
        let searched = images[1].wrapping_offset(corner(&self.searched));
        let count = MATCHED_TOGETHER.min(self.output.dims[3] - column);
        let store = |layer: usize, values: &Lanes<u16>| {
            let place = [plane, layer, row, column].into_iter().zip(&self.output.strides);
            let offset = place.map(|(index, stride)| index as isize * stride).sum();
            // SAFETY: the `count` elements from there are adjacent, and inside the output.
            unsafe { output.offset(offset).copy_from_nonoverlapping(values.as_ptr().cast(), 2 * count) };
        };

        let mut least = [u32::MAX; MATCHED_TOGETHER];
        // The row in the upper half, and the column in the lower.
        let mut best = [0; MATCHED_TOGETHER];
        for (index, &position) in self.search.order.iter().enumerate() {
            // SAFETY: the caller's promise.
            let costs = unsafe { self.costs(template, searched, position) };
            if self.search.keeps_all {
                store(index, &narrow(&costs, 0, 0));
                continue;
            }
            let packed = u32::from(position[0]) << 16 | u32::from(position[1]);
            for lane in 0..MATCHED_TOGETHER {
                best[lane] = if costs[lane] < least[lane] { packed } else { best[lane] };
                least[lane] = least[lane].min(costs[lane]);
            }
        }
        if !self.search.keeps_all {
            store(0, &narrow(&best, 0, self.search.first[1]));
            store(1, &narrow(&best, 16, self.search.first[0]));
            store(2, &narrow(&least, 0, 0));
        }
    }
}

/// Sixteen bits of each word, plus an offset.
#[inline(always)]
fn narrow(words: &Lanes<u32>, shift: u32, offset: i32) -> Lanes<u16> {
    let mut halves = [0; MATCHED_TOGETHER];
    for lane in 0..MATCHED_TOGETHER {
        halves[lane] = ((words[lane] >> shift) as u16).wrapping_add(offset as u16);
    }
    halves
}

impl Kernel for BlockMatch {
    fn run(&self, executor: &dyn Executor) {
        let rows = self.output.dims[2];
        let groups = self.output.dims[3].div_ceil(MATCHED_TOGETHER);
        let cycles = self.search.order.len() * (16 + 2 * self.search.block[0] * self.search.block[1]);
        executor.split(self.output.dims[0] * rows * groups, cycles, &|units, context| {
            let images = [&self.template, &self.searched].map(|image| image.extent.resolve(context.memory));
            let output = self.output_extent.resolve_mut(context.memory);
            context.isa.vectorize(
                #[inline(always)]
                || {
                    for unit in units {
                        let start =
                            [unit / groups / rows, unit / groups % rows, unit % groups * MATCHED_TOGETHER];
                        // SAFETY: the views were resolved, and the units number the output's groups.
                        unsafe { self.match_group(images, output, start) };
                    }
                },
            );
        });
    }
}
