//! Chains of operations from one int8 value to another, as one lookup.
//!
//! Exporters spell out quantised activations and scalings as several RESCALEs around some arithmetic.

use std::array;
use std::sync::Arc;

use softtensor_operators::Op;
use softtensor_tensor::Element::I8;

use super::{Primitive, Primitives, Value};

/// Fewer operations than this are no slower than a lookup on every instruction set.
const MIN_OPERATIONS: usize = 3;
/// How many nodes one search may visit.
const MAX_VISITS: usize = 48;

/// A value for each byte. The search recurses, so these stay off the stack.
type Entries = Vec<i32>;

fn is_identity(entries: &Entries) -> bool {
    entries.iter().zip(0..=u8::MAX).all(|(&entry, byte)| entry == i32::from(byte as i8))
}

struct Search<'i, 'a> {
    prims: &'i Primitives<'a>,
    /// Whether to go on through int8 values that are themselves functions of a byte.
    is_deep: bool,
    /// The one value that everything depends on.
    byte: Option<Value>,
    operations: usize,
    visits: usize,
}

impl Search<'_, '_> {
    fn entries(&mut self, value: Value) -> Option<Entries> {
        let node = &self.prims[value];
        self.visits += 1;
        let is_unary = || node.inputs.iter().skip(1).all(|&input| self.prims[input].is_constant);
        let sees_through = || self.is_deep && is_unary() && self.prims[node.inputs[0]].element == I8;
        match &node.primitive {
            _ if self.visits > MAX_VISITS => None,
            Primitive::Map(op) if node.is_constant || node.element != I8 || sees_through() => {
                self.apply(op, value)
            }
            Primitive::Stored(view) if node.is_constant => Some(vec![self.prims.uniform_lane(view)?; 256]),
            primitive if node.is_constant => primitive.is_view().then(|| self.entries(node.inputs[0]))?,
            _ => {
                let is_the_byte = node.element == I8 && *self.byte.get_or_insert(value) == value;
                is_the_byte.then(|| (0..=u8::MAX).map(|byte| (byte as i8).into()).collect())
            }
        }
    }

    fn apply(&mut self, op: &Op, value: Value) -> Option<Entries> {
        let node = &self.prims[value];
        let operands: Option<Vec<_>> = node.inputs.iter().map(|&input| self.entries(input)).collect();
        self.operations += usize::from(!node.is_constant);
        Some(op.evaluate(self.prims.isa, &operands?))
    }
}

impl Primitives<'_> {
    /// A lookup that gives the same as this elementwise operation, if there is one and it saves work.
    pub(super) fn as_lookup(&mut self, value: Value) -> Option<Value> {
        let Primitive::Map(op) = &self[value].primitive else { return None };
        if self[value].element != I8 || self[value].is_constant {
            return None;
        }
        // Whether to search deep, and how many operations a lookup must replace. A clamp costs nothing where it
        // joins the operation before it.
        let searches: &[_] = match op {
            _ if !Op::has_quick_tables(self.isa) => &[(false, MIN_OPERATIONS), (true, MIN_OPERATIONS)],
            Op::Rescale(_) | Op::RescaleHigh(..) => &[(false, MIN_OPERATIONS), (true, 2), (false, 1)],
            _ => &[(false, MIN_OPERATIONS), (true, 2)],
        };
        let (byte, entries) = searches.iter().find_map(|&(is_deep, least)| {
            let mut search = Search { prims: self, is_deep, byte: None, operations: 0, visits: 0 };
            let entries = search.apply(op, value)?;
            (search.operations >= least || is_identity(&entries)).then_some((search.byte?, entries))
        })?;
        if is_identity(&entries) {
            return Some(byte);
        }
        let table = Op::Table(Arc::new(array::from_fn(|byte| entries[byte] as i8)));
        Some(self.push(Primitive::Map(table), &[byte], I8, &self.dims(value)))
    }
}
