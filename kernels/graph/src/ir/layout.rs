//! Data movement that leaves channels where they are in memory.
//!
//! Exporters wrap NHWC operators in transpositions to and from NCHW, and what lies between is in NCHW.
//! Each method here moves the transposition that precedes an operation to after it, where it meets its
//! inverse, so that neither is ever carried out.

use softtensor_operators::{Dims, Sampling};

use super::{Ir, Kind, Region, Value, inverse};

/// How many elementwise operations may lie between a resize and its transposition.
const MAX_DISTANCE: usize = 4;

/// For each axis, the elements that one step along it skips in row-major order.
fn steps(dims: &[usize]) -> Dims {
    (1..=dims.len()).map(|axis| dims[axis..].iter().product()).collect()
}

impl Ir<'_> {
    fn permutation(&self, value: Value) -> Option<(Dims, Value)> {
        if let Kind::Permute(order) = &self[value].kind {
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
        let mut orders = values
            .iter()
            .filter(|&&value| !self[value].is_constant)
            .map(|&value| Some(self.permutation(value)?.0));
        let Some(order) =
            orders.next().flatten().filter(|first| orders.all(|other| other.as_ref() == Some(first)))
        else {
            return self.concat(values, axis);
        };
        let values: Vec<_> = values.iter().map(|&value| self.permute(value, &inverse(&order))).collect();
        let joined = self.concat(&values, order[axis]);
        self.permute(joined, &order)
    }

    pub fn reshape_in_layout(&mut self, value: Value, dims: &[usize]) -> Value {
        self.reshape_keeping_minor_axis(value, dims).unwrap_or_else(|| self.reshape(value, dims))
    }

    /// `None` unless the reshape only splits and merges axes, and the axis that is innermost in memory
    /// ends up outside the innermost one.
    fn reshape_keeping_minor_axis(&mut self, value: Value, dims: &[usize]) -> Option<Value> {
        let (order, input) = self.permutation(value)?;
        let (old, total) = (self.dims(value), self[value].elements());
        let (old_steps, new_steps) = (steps(&old), steps(dims));
        let owner = |steps: &[usize], step: usize| {
            steps.iter().position(|&start| start <= step).expect("the last step is one")
        };
        let old_minor = (0..old.len()).filter(|&axis| old[axis] > 1).max_by_key(|&axis| order[axis])?;
        let minor = owner(&new_steps, old_steps[old_minor]);
        // Cut the elements at every boundary of either shape, into factors that are a step and a length.
        let mut cuts = [&[total], &old_steps[..], &new_steps[..]].concat();
        cuts.sort_unstable_by(|a, b| b.cmp(a));
        cuts.dedup();
        if new_steps[minor] == 1 || cuts.windows(2).any(|pair| pair[0] % pair[1] != 0) {
            return None;
        }
        let mut factors: Vec<_> = cuts.windows(2).map(|pair| (pair[1], pair[0] / pair[1])).collect();
        factors.sort_by_key(|&(step, _)| order[owner(&old_steps, step)]);
        let refined = self.reshape(input, &factors.iter().map(|factor| factor.1).collect::<Dims>());
        let mut arrangement: Dims = (0..factors.len()).collect();
        arrangement
            .sort_by_key(|&index| (owner(&new_steps, factors[index].0) == minor, total / factors[index].0));
        let arranged = self.permute(refined, &arrangement);
        let minor_last: Dims = (0..dims.len()).filter(|&axis| axis != minor).chain([minor]).collect();
        let stored = self.reshape(arranged, &minor_last.iter().map(|&axis| dims[axis]).collect::<Dims>());
        Some(self.permute(stored, &inverse(&minor_last)))
    }

    pub fn permute_in_layout(&mut self, value: Value, order: &[usize]) -> Value {
        let planar = if order == [0, 3, 1, 2] { self.planar_resize(value, MAX_DISTANCE) } else { None };
        planar.unwrap_or_else(|| self.permute(value, order))
    }

    /// An enlargement as NCHW, with the transposition done between its two directions, on fewer rows.
    fn planar_resize(&mut self, value: Value, distance: usize) -> Option<Value> {
        let node = self[value].clone();
        match node.kind {
            Kind::Map(op)
                if distance > 0 && node.inputs[1..].iter().all(|&input| self[input].is_constant) =>
            {
                let mut inputs = vec![self.planar_resize(node.inputs[0], distance - 1)?];
                inputs.extend(node.inputs[1..].iter().map(|&input| self.permute(input, &[0, 3, 1, 2])));
                Some(self.map(op, &inputs, node.element))
            }
            Kind::Resize([down, across], bilinear) if down.outputs > 2 * self[node.inputs[0]].dims[1] => {
                let (images, rows, channels) = (node.dims[0], self[node.inputs[0]].dims[1], node.dims[3]);
                let wide = self.resize(node.inputs[0], [Sampling::unchanged(rows), across], bilinear);
                let planes = self.permute(wide, &[0, 3, 1, 2]);
                let planes = self.reshape(planes, &[images * channels, rows, 1, across.outputs]);
                let tall = self.resize(planes, [down, Sampling::unchanged(1)], bilinear);
                self.nodes[tall.0].bits = node.bits;
                Some(self.reshape(tall, &[images, channels, down.outputs, across.outputs]))
            }
            _ => None,
        }
    }
}
