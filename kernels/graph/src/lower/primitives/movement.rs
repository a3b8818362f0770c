//! Building nodes that move data.

use super::{Primitive, Primitives, Value};
use crate::ir::{Dims, Range, Sweep};

/// A range for each axis.
pub(crate) type Region = Vec<Range>;

/// The region that is all of `dims`.
pub(crate) fn whole(dims: &[usize]) -> Region {
    dims.iter().map(|&dim| Range::new(0, dim)).collect()
}

/// The permutation that undoes `order`.
pub(crate) fn inverse(order: &[usize]) -> Dims {
    let mut inverse = Dims::from(order);
    order.iter().enumerate().for_each(|(position, &axis)| inverse[axis] = position);
    inverse
}

impl Primitives<'_> {
    fn view(&mut self, primitive: Primitive, value: Value, dims: &[usize]) -> Value {
        self.push(primitive, &[value], self[value].element, dims)
    }

    pub fn reshape(&mut self, mut value: Value, dims: &[usize]) -> Value {
        assert_eq!(self[value].elements(), dims.iter().product::<usize>());
        if self[value].primitive == Primitive::Reshape {
            value = self[value].inputs[0];
        }
        if self[value].dims[..] == *dims { value } else { self.view(Primitive::Reshape, value, dims) }
    }

    /// Adds an axis of length one.
    pub fn unsqueeze(&mut self, value: Value, axis: usize) -> Value {
        let mut dims = self.dims(value);
        dims.insert(axis, 1);
        self.reshape(value, &dims)
    }

    pub fn permute(&mut self, mut value: Value, order: &[usize]) -> Value {
        let dims: Dims = order.iter().map(|&axis| self[value].dims[axis]).collect();
        let mut order = Dims::from(order);
        if let Primitive::Permute(earlier) = &self[value].primitive {
            order = order.iter().map(|&axis| earlier[axis]).collect();
            value = self[value].inputs[0];
        }
        if order.iter().filter(|&&axis| self[value].dims[axis] > 1).is_sorted() {
            return self.reshape(value, &dims);
        }
        self.view(Primitive::Permute(order), value, &dims)
    }

    pub fn slice(&mut self, value: Value, region: Region) -> Value {
        if region == whole(&self[value].dims) {
            return value;
        }
        let dims: Dims = region.iter().map(|range| range.len).collect();
        self.view(Primitive::Slice(region), value, &dims)
    }

    pub fn slice_axis(&mut self, value: Value, axis: usize, range: Range) -> Value {
        let mut region = whole(&self[value].dims);
        region[axis] = range;
        self.slice(value, region)
    }

    pub fn reverse(&mut self, value: Value, axis: usize) -> Value {
        let len = self[value].dims[axis];
        self.slice_axis(value, axis, Range { start: len - 1, step: -1, len })
    }

    /// The first `len` positions of an axis, and the rest.
    pub fn split(&mut self, value: Value, axis: usize, len: usize) -> [Value; 2] {
        let rest = self[value].dims[axis] - len;
        [Range::new(0, len), Range::new(len, rest)].map(|range| self.slice_axis(value, axis, range))
    }

    pub fn broadcast(&mut self, value: Value, dims: &[usize]) -> Value {
        if self[value].dims[..] == *dims { value } else { self.view(Primitive::Broadcast, value, dims) }
    }

    /// Repeats each axis, either as a whole or element by element.
    pub fn repeat(&mut self, value: Value, counts: &[usize], each_element: bool) -> Value {
        let pair = |dim, count| if each_element { [dim, count] } else { [count, dim] };
        let dims = self.dims(value);
        let single: Dims = dims.iter().flat_map(|&dim| pair(dim, 1)).collect();
        let repeated: Dims = dims.iter().zip(counts).flat_map(|(&dim, &count)| pair(dim, count)).collect();
        let value = self.reshape(value, &single);
        let value = self.broadcast(value, &repeated);
        self.reshape(value, &dims.iter().zip(counts).map(|(dim, count)| dim * count).collect::<Dims>())
    }

    pub fn patches(&mut self, value: Value, axes: &[Sweep]) -> Value {
        let mut dims = Dims::from(&self[value].dims[..1]);
        dims.extend(axes.iter().map(|axis| axis.outputs).chain(axes.iter().map(|axis| axis.taps)));
        dims.push(self[value].columns());
        self.view(Primitive::Patches(axes.into()), value, &dims)
    }

    pub fn dense(&mut self, value: Value, run: usize, overread: bool) -> Value {
        self.view(Primitive::Dense { run, overread }, value, &self.dims(value))
    }

    /// The value with all its elements adjacent.
    pub fn packed(&mut self, value: Value) -> Value {
        self.dense(value, self[value].elements(), false)
    }

    /// The value with its channels adjacent.
    pub fn dense_channels(&mut self, value: Value) -> Value {
        self.dense(value, self[value].columns(), false)
    }

    pub fn assemble(&mut self, pieces: Vec<(Value, Region)>, dims: &[usize], are_phases: bool) -> Value {
        let (values, regions): (Vec<_>, _) = pieces.into_iter().unzip();
        match values[..] {
            [only] => only,
            _ => {
                self.push(Primitive::Assemble { regions, are_phases }, &values, self[values[0]].element, dims)
            }
        }
    }

    pub fn concat(&mut self, values: &[Value], axis: usize) -> Value {
        let mut dims = self.dims(values[0]);
        dims[axis] = 0;
        let mut pieces = Vec::new();
        for &value in values {
            let mut region = whole(&self[value].dims);
            region[axis].start = dims[axis];
            dims[axis] += region[axis].len;
            pieces.push((value, region));
        }
        self.assemble(pieces, &dims, false)
    }

    /// Surrounds a value with the one element of `fill`, by an amount before and after each axis.
    pub fn pad(&mut self, value: Value, amounts: &[[usize; 2]], fill: Value) -> Value {
        let inner = self.dims(value);
        let dims: Dims =
            inner.iter().zip(amounts).map(|(dim, [before, after])| before + dim + after).collect();
        let fill = self.reshape(fill, &vec![1; dims.len()]);
        let mut region = whole(&dims);
        let mut pieces = Vec::new();
        for (axis, &[before, after]) in amounts.iter().enumerate() {
            for border in [Range::new(0, before), Range::new(before + inner[axis], after)] {
                if border.len > 0 {
                    region[axis] = border;
                    let size: Dims = region.iter().map(|range| range.len).collect();
                    pieces.push((self.broadcast(fill, &size), region.clone()));
                }
            }
            region[axis] = Range::new(before, inner[axis]);
        }
        pieces.push((value, region));
        self.assemble(pieces, &dims, false)
    }

    /// Pads with the element that has these bits.
    pub fn pad_with(&mut self, value: Value, amounts: &[[usize; 2]], bits: i32) -> Value {
        let fill = self.splat(self[value].element, bits, &[]);
        self.pad(value, amounts, fill)
    }
}
