//! Data movement that leaves channels where they are in memory.
//!
//! Exporters wrap NHWC operators in transpositions to and from NCHW, and what lies between is in NCHW.
//! Each method here moves the transposition that precedes an operation to after it, where it meets its
//! inverse, so that neither is ever carried out.

use std::cmp::Reverse;

use super::{Primitive, Primitives, Region, Value, inverse};
use crate::ir::{Dims, Sampling};

/// How many elementwise operations may lie between a resize and its transposition.
const MAX_DISTANCE: usize = 4;

/// For each axis, the elements that one step along it skips in row-major order.
fn strides(dims: &[usize]) -> Dims {
    (1..=dims.len()).map(|axis| dims[axis..].iter().product()).collect()
}

/// The axis that a step of this many elements moves along.
fn axis_of(strides: &[usize], step: usize) -> usize {
    strides.iter().position(|&stride| stride <= step).expect("the last stride is one")
}

/// An axis of the finest shape that two shapes share.
struct SubAxis {
    stride: usize,
    len: usize,
}

/// Cuts the elements at every boundary of either shape. `None` if some cut does not divide the one before it.
fn common_factors(elements: usize, a: &[usize], b: &[usize]) -> Option<Vec<SubAxis>> {
    let mut cuts = [&[elements], a, b].concat();
    cuts.sort_unstable_by_key(|&cut| Reverse(cut));
    cuts.dedup();
    let factor = |pair: &[usize]| {
        pair[0].is_multiple_of(pair[1]).then(|| SubAxis { stride: pair[1], len: pair[0] / pair[1] })
    };
    cuts.windows(2).map(factor).collect()
}

impl Primitives<'_> {
    fn permutation(&self, value: Value) -> Option<(Dims, Value)> {
        if let Primitive::Permute(order) = &self[value].primitive {
            Some((order.clone(), self[value].inputs[0]))
        } else {
            None
        }
    }

    pub fn slice_in_layout(&mut self, value: Value, region: Region) -> Value {
        let Some((order, input)) = self.permutation(value) else { return self.slice(value, region) };
        let sliced = self.slice(input, inverse(&order).iter().map(|&axis| region[axis]).collect());
        self.permute(sliced, &order)
    }

    pub fn concat_in_layout(&mut self, values: &[Value], axis: usize) -> Value {
        let Some(Primitive::Permute(order)) = self.shared_primitive(values).cloned() else {
            return self.concat(values, axis);
        };
        let values: Vec<_> = values.iter().map(|&value| self.permute(value, &inverse(&order))).collect();
        let joined = self.concat(&values, order[axis]);
        self.permute(joined, &order)
    }

    pub fn reshape_in_layout(&mut self, value: Value, dims: &[usize]) -> Value {
        self.reshape_keeping_minor_axis(value, dims).unwrap_or_else(|| self.reshape(value, dims))
    }

    /// A reshape of a transposition, as a transposition of something whose innermost axis is still the one that is
    /// innermost in memory: the minor axis.
    ///
    /// For example, NHWC data seen as `[N, C, H, W]` and reshaped to `[N, C, H * W]` becomes `[N, H * W, C]`,
    /// transposed. `None` unless the reshape only splits and merges axes, and the minor axis does not end up last.
    fn reshape_keeping_minor_axis(&mut self, value: Value, dims: &[usize]) -> Option<Value> {
        let (order, stored) = self.permutation(value)?;
        let old_dims = self.dims(value);
        let old_strides = strides(&old_dims);
        let new_strides = strides(dims);
        let old_minor =
            (0..old_dims.len()).filter(|&axis| old_dims[axis] > 1).max_by_key(|&axis| order[axis])?;
        let new_minor = axis_of(&new_strides, old_strides[old_minor]);
        if new_strides[new_minor] == 1 {
            return None;
        }

        // The stored tensor, with its axes split into the factors.
        let mut factors = common_factors(self[value].elements(), &old_strides, &new_strides)?;
        factors.sort_by_key(|factor| order[axis_of(&old_strides, factor.stride)]);
        let split = self.reshape(stored, &factors.iter().map(|factor| factor.len).collect::<Dims>());

        // The factors in the order of the new shape, but with those of the minor axis last.
        let mut arrangement: Dims = (0..factors.len()).collect();
        arrangement.sort_by_key(|&index| {
            let stride = factors[index].stride;
            (axis_of(&new_strides, stride) == new_minor, Reverse(stride))
        });
        let arranged = self.permute(split, &arrangement);
        let minor_last: Dims = (0..dims.len()).filter(|&axis| axis != new_minor).chain([new_minor]).collect();
        let merged = self.reshape(arranged, &minor_last.iter().map(|&axis| dims[axis]).collect::<Dims>());
        Some(self.permute(merged, &inverse(&minor_last)))
    }

    /// The same value, for a place where a transposition must at last be carried out.
    pub fn as_output(&mut self, value: Value) -> Value {
        let image = self.permutation(value).filter(|(order, _)| order[..] == [0, 3, 1, 2]);
        image.and_then(|(_, image)| self.planar_resize(image, MAX_DISTANCE)).unwrap_or(value)
    }

    /// An enlargement as NCHW, with the transposition done between its two directions, on fewer rows.
    fn planar_resize(&mut self, value: Value, distance: usize) -> Option<Value> {
        let node = self[value].clone();
        match node.primitive {
            Primitive::Map(op)
                if distance > 0 && node.inputs[1..].iter().all(|&input| self[input].is_constant) =>
            {
                let mut inputs = vec![self.planar_resize(node.inputs[0], distance - 1)?];
                inputs.extend(node.inputs[1..].iter().map(|&input| self.permute(input, &[0, 3, 1, 2])));
                Some(self.map(op, &inputs, node.element))
            }
            Primitive::Resize { samplings: [down, across], is_bilinear }
                if down.outputs > 2 * self[node.inputs[0]].dims[1] =>
            {
                let images = node.dims[0];
                let channels = node.dims[3];
                let rows = self[node.inputs[0]].dims[1];
                let wide = self.resize(node.inputs[0], [Sampling::unchanged(rows), across], is_bilinear);
                let planes = self.permute(wide, &[0, 3, 1, 2]);
                let planes = self.reshape(planes, &[images * channels, rows, 1, across.outputs]);
                let tall = self.resize(planes, [down, Sampling::unchanged(1)], is_bilinear);
                self.nodes[tall.0].bits = node.bits;
                Some(self.reshape(tall, &[images, channels, down.outputs, across.outputs]))
            }
            _ => None,
        }
    }
}
