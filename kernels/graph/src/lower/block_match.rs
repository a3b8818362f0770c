//! Block matching. Its inputs are padded and rearranged, so that its kernel needs no bounds and no strides.

use softtensor_operators::{BlockSearch, MATCHED_TOGETHER, Op};
use softtensor_tensor::Element::{I8, I16};

use super::Lowering;
use super::primitives::{Primitive, Primitives, Value};
use crate::error::limit;
use crate::ir::{BlockMatch, Matches, Range, SearchWindow};
use crate::{MAX_TENSOR_BYTES, Result};

impl Lowering<'_, '_> {
    pub fn block_match(&mut self, &BlockMatch { axes, window, matches }: &BlockMatch) -> Result<Vec<Value>> {
        let prims = &mut *self.prims;
        let [down, across] = axes;
        let search = BlockSearch {
            block: axes.map(|axis| axis.taps),
            strides: axes.map(|axis| axis.stride),
            first: window.first,
            steps: window.steps,
            order: search_order(&window),
            keeps_all: matches == Matches::AllCosts,
        };
        prims.reserve_table(2 * size_of_val(&search.order[..]))?;

        // The kernel works on whole groups of blocks.
        let blocks = [down.outputs, across.outputs.next_multiple_of(MATCHED_TOGETHER)];
        let starts = axes.map(|axis| axis.start);
        let covered = [0, 1].map(|axis| (blocks[axis] - 1) * axes[axis].stride + axes[axis].taps);
        let template = phases_of_area(prims, self.inputs[0].value, starts, covered, across.stride)?;
        let starts =
            [0, 1].map(|axis| starts[axis] + i64::from(window.first[axis]) * window.steps[axis] as i64);
        let covered = [0, 1].map(|axis| covered[axis] + (window.size[axis] - 1) * window.steps[axis]);
        let searched = phases_of_area(prims, self.inputs[1].value, starts, covered, across.stride)?;

        let dims = [prims[template].dims[0], search.layers(), down.outputs, across.outputs];
        let layers = prims.push(Primitive::BlockMatch(Box::new(search)), &[template, searched], I16, &dims);
        let result = &self.result.dims;
        if matches == Matches::AllCosts {
            return Ok(vec![prims.reshape(layers, result)]);
        }
        let [vectors, costs] = prims.split(layers, 1, 2);
        let vectors = prims.map(Op::Identity, &[vectors], I8);
        let vectors = prims.permute(vectors, &[0, 2, 3, 1]);
        let mut results = vec![prims.reshape(vectors, result)];
        if matches == Matches::BestWithCost {
            results.push(prims.reshape(costs, &[result[0], result[1], down.outputs, across.outputs]));
        }
        Ok(results)
    }
}

/// The rows and columns of the window, in the order in which they are tried.
fn search_order(window: &SearchWindow) -> Vec<[u16; 2]> {
    let [rows, columns] = window.size.map(|side| side as u16);
    if !window.is_spiral {
        return (0..rows).flat_map(|row| (0..columns).map(move |column| [row, column])).collect();
    }
    let centre = rows / 2;
    let mut order = vec![[centre; 2]];
    for radius in 1..=centre {
        // Each ring starts at its bottom left corner, and runs to the right first.
        let low = centre - radius;
        let high = centre + radius;
        order.extend((low..high).map(|column| [high, column]));
        order.extend((low + 1..=high).rev().map(|row| [row, high]));
        order.extend((low + 1..=high).rev().map(|column| [low, column]));
        order.extend((low..high).map(|row| [row, low]));
    }
    order
}

/// An area of each plane of `[N, C, H, W]`, with zeros outside the planes, as `[planes, rows, phases, columns]`.
///
/// Column `x` of the area is column `x / phases` of phase `x % phases`, so blocks that are `phases` apart are adjacent.
fn phases_of_area(
    prims: &mut Primitives,
    image: Value,
    starts: [i64; 2],
    [rows, columns]: [usize; 2],
    phases: usize,
) -> Result<Value> {
    let dims = prims.dims(image);
    let columns = columns.div_ceil(phases);
    let planes = dims[0] * dims[1];
    let bytes = planes.saturating_mul(rows).saturating_mul(columns * phases);
    limit!(
        bytes <= MAX_TENSOR_BYTES,
        "a padded input has {bytes} bytes, and the limit is {MAX_TENSOR_BYTES}"
    );

    let mut area = prims.reshape(image, &[planes, dims[2], dims[3]]);
    let mut amounts = [[0; 2]; 3];
    for (axis, start, len) in [(1, starts[0], rows), (2, starts[1], columns * phases)] {
        let end = start + len as i64;
        let [first, last] = [start, end].map(|edge| edge.clamp(0, dims[axis + 1] as i64));
        if first == last {
            let zeros = prims.splat(I8, 0, &[planes, rows, phases, columns]);
            return Ok(prims.dense_channels(zeros));
        }
        area = prims.slice_axis(area, axis, Range::new(first as usize, (last - first) as usize));
        amounts[axis] = [(first - start) as usize, (end - last) as usize];
    }
    area = prims.pad_with(area, &amounts, 0);
    area = prims.reshape(area, &[planes, rows, columns, phases]);
    area = prims.permute(area, &[0, 1, 3, 2]);
    Ok(prims.dense_channels(area))
}
