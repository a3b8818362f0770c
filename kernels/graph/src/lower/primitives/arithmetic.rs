//! Building nodes that compute.

use smallvec::SmallVec;
use softtensor_operators::{Op, Reducer, Rescale};
use softtensor_tensor::Element;

use super::{Primitive, Primitives, Region, Value, inverse};
use crate::Result;
use crate::ir::Range;

/// Past this many phases, a copy of an operation for each costs more than it saves.
pub(crate) const MAX_PHASES: usize = 64;

/// The 32-bit type that holds any `element`.
pub(super) fn lane_type(element: Element) -> Element {
    if element.is_float() { Element::F32 } else { Element::I32 }
}

impl Primitives<'_> {
    /// Applies `op` to inputs that broadcast against each other. The result must fit `element` as it is.
    pub fn map(&mut self, op: Op, inputs: &[Value], element: Element) -> Value {
        let mut dims = self.dims(inputs[0]);
        for &input in inputs {
            dims.iter_mut().zip(&self[input].dims).for_each(|(dim, &other)| *dim = other.max(*dim));
        }
        let inputs: SmallVec<[Value; 3]> = inputs.iter().map(|&input| self.broadcast(input, &dims)).collect();
        // Done before a rearrangement, the work can join whatever makes the inputs. Transpositions merge, and only
        // one convolution's phases lie within each other, so this goes a few calls deep at most.
        match self.shared_primitive(&inputs) {
            Some(Primitive::Permute(order)) => {
                let order = order.clone();
                let inputs: Vec<_> =
                    inputs.iter().map(|&input| self.permute(input, &inverse(&order))).collect();
                let value = self.map(op, &inputs, element);
                self.permute(value, &order)
            }
            Some(Primitive::Assemble { regions, are_phases: true }) if regions.len() <= MAX_PHASES => {
                let pieces = self.map_phases(&op, &inputs, element, regions.clone());
                self.assemble(pieces, &dims, true)
            }
            _ => {
                let value = self.push(Primitive::Map(op), &inputs, element, &dims);
                self.as_lookup(value).or_else(|| self.as_blend(value)).unwrap_or(value)
            }
        }
    }

    /// The primitive that gives each of the values that are not constant, if they agree.
    pub(super) fn shared_primitive(&self, values: &[Value]) -> Option<&Primitive> {
        let mut varying = values.iter().map(|&value| &self[value]).filter(|node| !node.is_constant);
        let first = &varying.next()?.primitive;
        varying.all(|node| node.primitive == *first).then_some(first)
    }

    /// Applies `op` to each phase of inputs that are constant, or else assembled from these regions.
    fn map_phases(
        &mut self,
        op: &Op,
        inputs: &[Value],
        element: Element,
        regions: Vec<Region>,
    ) -> Vec<(Value, Region)> {
        let mut pieces = Vec::new();
        for (index, region) in regions.into_iter().enumerate() {
            let phase = |&input: &Value| {
                if self[input].is_constant {
                    self.slice(input, region.clone())
                } else {
                    self[input].inputs[index]
                }
            };
            let phases: Vec<_> = inputs.iter().map(phase).collect();
            pieces.push((self.map(op.clone(), &phases, element), region));
        }
        pieces
    }

    /// Applies `op` to a value and a constant lane.
    pub fn map_with(&mut self, op: Op, value: Value, lane: i32, element: Element) -> Value {
        let constant = self.splat(Element::I32, lane, &self.dims(value));
        self.map(op, &[value, constant], element)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.map(Op::Combine(Reducer::Add), &[a, b], Element::I32)
    }

    pub fn multiply_floats(&mut self, a: Value, b: Value) -> Value {
        self.map(Op::Combine(Reducer::FloatMul), &[a, b], Element::F32)
    }

    /// The numbers from 0 to `count - 1`. Long sequences are sums of two short ones.
    pub fn positions(&mut self, count: usize) -> Result<Value> {
        let short = count.min(1 << 16);
        self.reserve_table((short + count / short) * size_of::<i32>())?;
        let low = self.words(Element::I32, &[1, short], &Vec::from_iter(0..short as i32));
        let high: Vec<_> = (0..count).step_by(short).map(|start| start as i32).collect();
        let high = self.words(Element::I32, &[high.len(), 1], &high);
        let sums = self.add(high, low);
        let sums = self.reshape(sums, &[self[sums].elements()]);
        Ok(self.slice_axis(sums, 0, Range::new(0, count)))
    }

    /// Gives a value another type that holds it exactly.
    pub fn retype(&mut self, value: Value, element: Element) -> Value {
        if self[value].element == element { value } else { self.map(Op::Identity, &[value], element) }
    }

    pub fn widen(&mut self, value: Value) -> Value {
        self.retype(value, lane_type(self[value].element))
    }

    /// The narrower floats that a value was cast from, or else the value.
    pub fn before_widening(&self, value: Value) -> Value {
        let node = &self[value];
        if node.primitive == Primitive::Map(Op::Identity) && node.element.is_float() {
            node.inputs[0]
        } else {
            value
        }
    }

    /// Rounds a float, or wraps an integer, to `element`.
    pub fn narrow(&mut self, value: Value, element: Element) -> Value {
        match element.size() {
            4 => self.retype(value, element),
            _ if element.is_float() => self.map(Op::Round(element), &[value], element),
            size => self.map(Op::SignExtend(8 * size as u32), &[value], element),
        }
    }

    /// The quickest operation that rescales `value` with shifts between the least and the greatest of `shifts`,
    /// and what it wants added to each.
    pub fn rescale_op(&self, value: Value, mut rescale: Rescale, shifts: &[i32]) -> (Op, i32) {
        rescale.double_round &= shifts.iter().any(|&shift| shift > 31);
        let bits = self[value].bits as i32 + i32::from(rescale.input_zero != 0);
        match rescale.headroom(shifts, bits) {
            Some(headroom) => (Op::RescaleHigh(rescale, headroom), headroom as i32 - 33),
            None => (Op::Rescale(rescale), 0),
        }
    }
}
