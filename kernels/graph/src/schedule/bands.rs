//! Joining convolutions that follow each other, so that they take each band of an image's rows in turn.
//!
//! An inverted residual block is the model: it widens an image, filters it and narrows it again. The wide images exist only
//! for one band, in its thread's own cache. Windows reach into the next band, and those rows are computed twice, as that
//! is quicker than passing them between cores. Each output is computed exactly as it would be alone.

use std::ops::Range as Bytes;

use softtensor_operators::{
    Blocked, Blocks, Conv, ConvOperands, Instruction, Kernel, OVERREAD, OffsetTables, Place,
};

use super::steps::{Action, Joint, Padding, Step, join, users};
use crate::ir::{Buffer, BufferId, Range, View};

/// What the intermediates of one band should take.
const SCRATCH_BYTES: usize = 384 << 10;
/// A thread is not worth waking for less of an intermediate.
const MIN_BYTES_PER_THREAD: usize = 8 << 10;
/// Each band reads all the weights.
const MAX_WEIGHT_BYTES: usize = 512 << 10;
/// A longer sum takes more time than its result does to come from another core.
const MAX_REPEATED_TERMS: usize = 256;
/// Each band has kernels of its own, which take time to make.
const MAX_BANDS: usize = 128;
const MAX_LAYERS: usize = 4;
const CACHE_LINE: usize = 64;

/// A convolution of one image with its program. The views of pixels have the image's rows as axis 1.
#[derive(Clone)]
pub(super) struct Layer {
    operands: ConvOperands,
    window_axes: usize,
    instructions: Vec<Instruction>,
}

impl Layer {
    /// `None` for any other product, or if some view of the program cannot be cut into the image's rows.
    pub fn new(operands: &ConvOperands, window_axes: usize, instructions: &[Instruction]) -> Option<Self> {
        let patches = &operands.input;
        let &[1, height, width] = &patches.dims[..patches.dims.len() - window_axes - 1] else { return None };
        let mut layer = Self { operands: operands.clone(), window_axes, instructions: instructions.to_vec() };
        for view in layer.pixel_views().skip(1) {
            *view = view.reshaped(&[1, height, width, operands.bias.dims[1]])?;
        }
        (height > 1 && operands.row_bias.is_none()).then_some(layer)
    }

    /// The input, and then what the program loads and stores.
    fn pixel_views(&mut self) -> impl Iterator<Item = &mut View> {
        let accessed = self.instructions.iter_mut().filter_map(|instruction| match instruction {
            Instruction::Load(view) | Instruction::Store(_, view) => Some(view),
            _ => None,
        });
        [&mut self.operands.input].into_iter().chain(accessed)
    }

    /// Where it writes, if that is one place.
    fn output(&self) -> Option<&View> {
        let mut stored = self.instructions.iter().filter_map(|instruction| match instruction {
            Instruction::Store(_, view) => Some(view),
            _ => None,
        });
        stored.next().filter(|_| stored.next().is_none())
    }

    fn height(&self) -> usize {
        self.operands.input.dims[1]
    }

    fn taps(&self) -> usize {
        self.operands.input.dims[3..][..self.window_axes].iter().product()
    }

    fn weight_bytes(&self) -> usize {
        self.operands.weights.elements() * self.operands.weights.element.size()
    }

    /// Whether computing some rows twice is cheap, and takes far fewer bytes from the next band than it gives.
    fn is_worth_repeating(&self) -> bool {
        let input = &self.operands.input;
        input.dims[3..].iter().product::<usize>() <= MAX_REPEATED_TERMS
            && self.output().is_some_and(|output| 2 * extent(input).len() <= extent(output).len())
    }

    fn cut(&self, rows: Range) -> Self {
        let mut band = self.clone();
        band.pixel_views().for_each(|view| *view = cut(view, rows));
        band
    }
}

fn cut(view: &View, rows: Range) -> View {
    view.sliced(&[Range::new(0, view.dims[0]), rows])
}

/// The bytes of its buffer that a view spans.
fn extent(view: &View) -> Bytes<isize> {
    let reaches = || view.dims.iter().zip(&view.strides).map(|(&dim, stride)| (dim as isize - 1) * stride);
    let before: isize = reaches().map(|reach| reach.min(0)).sum();
    let after: isize = reaches().map(|reach| reach.max(0)).sum();
    view.offset + before..view.offset + after + view.element.size() as isize
}

/// The rows of a view that reach into some bytes, if any do. Its rows must ascend in memory.
fn rows_meeting(view: &View, bytes: &Bytes<isize>) -> Option<Range> {
    let first = extent(&cut(view, Range::new(0, 1)));
    let rows_within = |distance: isize| (distance.max(0) as usize).div_ceil(view.strides[1].max(1) as usize);
    let start = rows_within(bytes.start - first.end + 1);
    let end = rows_within(bytes.end - first.start).min(view.dims[1]);
    (start < end).then(|| Range::new(start, end - start))
}

/// A layer of a chain, and the padding around its output.
#[derive(Clone, Copy)]
struct Link<'s> {
    layer: &'s Layer,
    padding: Option<&'s Padding>,
}

/// Links, last first. The output of each is an intermediate that only the one listed before it reads, as its input.
struct Chain<'s> {
    links: Vec<Link<'s>>,
    members: Vec<usize>,
}

/// What one band computes of a link.
struct Piece {
    layer: Layer,
    /// As in [`Padding`].
    borders: Vec<[View; 2]>,
    /// What the band holds of the intermediate that this writes. It is empty for the chain's last layer.
    held: Bytes<isize>,
}

impl<'s> Chain<'s> {
    fn intermediates(&self) -> impl Iterator<Item = BufferId> {
        self.links[..self.links.len() - 1].iter().map(|link| link.layer.operands.input.buffer)
    }

    /// The chain with the layer that gives its input, if nothing else touches that but to pad it.
    fn extended(&self, steps: &'s [Step], users: &[Vec<usize>], buffers: &[Buffer]) -> Option<Self> {
        let input = self.links.last()?.layer.operands.input.buffer;
        let (writer, filler) = match users[input][..] {
            [writer, _] => (writer, None),
            [writer, filler, _] => (writer, Some(filler)),
            _ => return None,
        };
        let padding = match filler.map(|filler| &steps[filler].action) {
            Some(Action::Fill(padding)) if padding.whole.buffer == input => Some(&**padding),
            Some(_) => return None,
            None => None,
        };
        let layer = steps[writer].layer.as_deref()?;
        let output = layer.output()?;
        let mut written = padding.map(|padding| &padding.whole).into_iter().chain([output]);
        let fits = matches!(buffers[input], Buffer::Computed { .. })
            && output.buffer == input
            && users[input].last() == self.members.last()
            && written.all(|view| view.dims.len() == 4 && view.strides[1] > 0);
        fits.then(|| Self {
            links: [&self.links[..], &[Link { layer, padding }]].concat(),
            members: self.members.iter().copied().chain(filler).chain([writer]).collect(),
        })
    }

    /// Works back from some rows of the last layer to all that they need. `None` if that is only padding.
    fn band(&self, rows: Range) -> Option<Vec<Piece>> {
        let mut pieces =
            vec![Piece { layer: self.links[0].layer.cut(rows), borders: Vec::new(), held: 0..0 }];
        for link in &self.links[1..] {
            let read = extent(&pieces.last()?.layer.operands.input);
            let layer = link.layer.cut(rows_meeting(link.layer.output()?, &read)?);
            let parts = link.padding.iter().flat_map(|padding| &padding.parts);
            let cut_part = |part: &[View; 2]| {
                rows_meeting(&part[1], &read).map(|rows| part.each_ref().map(|view| cut(view, rows)))
            };
            let borders: Vec<_> = parts.filter_map(cut_part).collect();
            let written = borders.iter().map(|[_, place]| place).chain(layer.output()).map(extent);
            let held = written.fold(read, |all, more| all.start.min(more.start)..all.end.max(more.end));
            let start = held.start - held.start % CACHE_LINE as isize;
            pieces.push(Piece { layer, borders, held: start..held.end });
        }
        Some(pieces)
    }

    /// `None` unless the bands are about equal, and repeat at most a quarter of layers that are worth it.
    fn cut_into(&self, count: usize) -> Option<Vec<Vec<Piece>>> {
        let height = self.links[0].layer.height();
        if count > height || height.next_multiple_of(count) * 8 > height * 9 {
            return None;
        }
        let edge = |band: usize| height * band / count;
        let band = |band: usize| self.band(Range::new(edge(band), edge(band + 1) - edge(band)));
        let bands: Vec<_> = (0..count).map(band).collect::<Option<_>>()?;
        let repeats_little = |(index, Link { layer, .. }): (usize, &Link)| {
            let rows: usize = bands.iter().map(|band| band[index].layer.height()).sum();
            rows <= layer.height() || layer.is_worth_repeating() && rows * 4 <= layer.height() * 5
        };
        self.links.iter().enumerate().all(repeats_little).then_some(bands)
    }

    /// As many bands for each thread as it takes to fit the cache, or else as the image allows.
    fn bands(&self, buffers: &[Buffer], threads: usize) -> Option<Vec<Vec<Piece>>> {
        let bytes: usize = self.intermediates().map(|buffer| buffers[buffer].size()).sum();
        let weight_bytes: usize = self.links.iter().map(|link| link.layer.weight_bytes()).sum();
        if bytes < MIN_BYTES_PER_THREAD * threads || weight_bytes > MAX_WEIGHT_BYTES {
            return None;
        }
        let wanted = bytes.div_ceil(SCRATCH_BYTES).min(MAX_BANDS).div_ceil(threads);
        let counts = (1..=wanted).rev().map(|per_thread| per_thread * threads);
        counts.filter(|&count| count > 1).find_map(|count| self.cut_into(count))
    }

    fn kernel(&self, bands: Vec<Vec<Piece>>, tables: &mut OffsetTables) -> Option<Blocked> {
        let mut places = Vec::new();
        let mut offset = 0;
        for index in 1..self.links.len() {
            let size = bands.iter().map(|band| band[index].held.len()).max()?;
            places.push(Place::Scratch { offset, size });
            offset += (size + OVERREAD).next_multiple_of(CACHE_LINE);
        }
        let sequences = bands.into_iter().map(|band| self.sequence(band, &mut places, tables));
        let sequences: Vec<_> = sequences.collect::<Option<_>>()?;
        Some(Blocked::new(
            Blocks { batches: 1, rows_per_batch: sequences.len(), height: 1 },
            places,
            sequences,
        ))
    }

    /// The kernels of one band, in order. The intermediates are the first of `places`.
    fn sequence(
        &self,
        band: Vec<Piece>,
        places: &mut Vec<Place>,
        tables: &mut OffsetTables,
    ) -> Option<Vec<Box<dyn Kernel>>> {
        let starts: Vec<_> = band[1..].iter().map(|piece| piece.held.start).collect();
        let mut relocate =
            |view: &mut View| match self.intermediates().position(|buffer| buffer == view.buffer) {
                Some(index) => {
                    view.buffer = index;
                    view.offset -= starts[index];
                }
                None => {
                    view.buffer = Place::Shared { buffer: view.buffer, batch_stride: 0, row_stride: 0 }
                        .number_in(places)
                }
            };
        let mut kernels = Vec::<Box<dyn Kernel>>::new();
        for (Piece { mut layer, mut borders, .. }, link) in band.into_iter().zip(&self.links).rev() {
            layer.pixel_views().chain(borders.iter_mut().flatten()).for_each(&mut relocate);
            relocate(&mut layer.operands.weights);
            relocate(&mut layer.operands.bias);
            kernels.push(Box::new(
                Conv::new(layer.operands, layer.window_axes, layer.instructions, tables).ok()?,
            ));
            if let Some(Padding { whole, .. }) = link.padding {
                let mut padding = Padding::new(whole);
                borders.iter().all(|[fill, place]| padding.add(fill, place)).then_some(())?;
                kernels.push(Box::new(padding.borders));
            }
        }
        Some(kernels)
    }
}

/// Grows chains backwards, for as long as they can be cut into bands. Those without a window are left for blocks of rows.
pub(super) fn join_in_bands(steps: &mut Vec<Step>, buffers: &[Buffer], threads: usize) {
    let users = users(steps, buffers.len());
    let mut tables = OffsetTables::default();
    let mut is_taken = vec![false; steps.len()];
    let mut joints = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let Some(layer) = step.layer.as_deref().filter(|_| !is_taken[index]) else { continue };
        let mut chain = Chain { links: vec![Link { layer, padding: None }], members: vec![index] };
        let mut bands = None;
        while chain.links.len() < MAX_LAYERS
            && let Some(longer) = chain.extended(steps, &users, buffers)
            && let Some(cut) = longer.bands(buffers, threads)
        {
            chain = longer;
            bands = Some(cut);
        }
        let has_window = chain.links.iter().any(|link| link.layer.taps() > 1);
        if let Some(kernel) = bands.filter(|_| has_window).and_then(|bands| chain.kernel(bands, &mut tables))
        {
            chain.members.iter().for_each(|&member| is_taken[member] = true);
            joints.push(Joint {
                intermediates: chain.intermediates().collect(),
                members: chain.members,
                kernel,
            });
        }
    }
    join(steps, joints);
}
