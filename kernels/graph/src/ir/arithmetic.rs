//! Building nodes that compute.

use smallvec::SmallVec;
use softtensor_operators::{
    ByteScale, Dims, MAX_REDUCED_COLUMNS, Op, Pooling, Range, Reducer, Rescale, Sampling, Window,
};
use softtensor_tensor::Element;

use super::{Ir, Kind, Value, inverse};

/// Past this many phases, a copy of an operation for each costs more than it saves.
const MAX_PHASES: usize = 64;
/// Rows too long for a program are first folded into this many columns.
const FOLDED_COLUMNS: usize = 256;

/// The 32-bit type that holds any `element`.
fn lane_type(element: Element) -> Element {
    if element.is_float() { Element::F32 } else { Element::I32 }
}

impl Ir<'_> {
    /// Applies `op` to inputs that broadcast against each other. The result must fit `element` as it is.
    pub fn map(&mut self, op: Op, inputs: &[Value], element: Element) -> Value {
        let mut dims = self.dims(inputs[0]);
        for &input in inputs {
            dims.iter_mut().zip(&self[input].dims).for_each(|(dim, &other)| *dim = other.max(*dim));
        }
        let inputs: SmallVec<[Value; 3]> = inputs.iter().map(|&input| self.broadcast(input, &dims)).collect();
        // Done before a rearrangement that all varying inputs share, the work can join whatever makes them.
        let mut varying =
            inputs.iter().filter(|&&input| !self[input].is_constant).map(|&input| &self[input].kind);
        match varying.next().filter(|&first| varying.all(|other| other == first)) {
            Some(Kind::Permute(order)) => {
                let (order, back) = (order.clone(), inverse(order));
                let inputs: Vec<_> = inputs.iter().map(|&input| self.permute(input, &back)).collect();
                let value = self.map(op, &inputs, element);
                self.permute(value, &order)
            }
            Some(Kind::Assemble { regions, are_phases: true }) if regions.len() <= MAX_PHASES => {
                let pieces = regions.clone().into_iter().enumerate().map(|(index, region)| {
                    let part = |&input: &Value| match self[input].is_constant {
                        true => self.slice(input, region.clone()),
                        false => self[input].inputs[index],
                    };
                    let parts: Vec<_> = inputs.iter().map(part).collect();
                    (self.map(op.clone(), &parts, element), region)
                });
                let pieces = pieces.collect();
                self.assemble(pieces, &dims, true)
            }
            _ => {
                let value = self.push(Kind::Map(op), &inputs, element, &dims);
                self.as_lookup(value).unwrap_or(value)
            }
        }
    }

    /// Applies `op` to a value and a constant lane.
    pub fn map_with(&mut self, op: Op, value: Value, lane: i32, element: Element) -> Value {
        let constant = self.splat(Element::I32, lane, &self.dims(value));
        self.map(op, &[value, constant], element)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.map(Op::Combine(Reducer::Add), &[a, b], Element::I32)
    }

    /// The numbers from 0 to `count - 1`. Long sequences are sums of two short ones.
    pub fn positions(&mut self, count: usize) -> Value {
        let short = count.min(1 << 16);
        let low = self.words(Element::I32, &[1, short], &Vec::from_iter(0..short as i32));
        let high: Vec<_> = (0..count).step_by(short).map(|start| start as i32).collect();
        let high = self.words(Element::I32, &[high.len(), 1], &high);
        let sums = self.add(high, low);
        let sums = self.reshape(sums, &[self[sums].elements()]);
        self.slice_axis(sums, 0, Range::new(0, count))
    }

    /// Gives a value another type that holds it exactly.
    pub fn retype(&mut self, value: Value, element: Element) -> Value {
        if self[value].element == element { value } else { self.map(Op::Identity, &[value], element) }
    }

    pub fn widen(&mut self, value: Value) -> Value {
        self.retype(value, lane_type(self[value].element))
    }

    /// Rounds a float, or wraps an integer, to `element`.
    pub fn narrow(&mut self, value: Value, element: Element) -> Value {
        match element.size() {
            4 => self.retype(value, element),
            _ if element.is_float() => self.map(Op::Round(element), &[value], element),
            size => self.map(Op::SignExtend(8 * size as u32), &[value], element),
        }
    }

    /// Scales by multipliers and shifts of the shape `dims`.
    pub fn rescale(
        &mut self,
        value: Value,
        mut rescale: Rescale,
        [multipliers, shifts]: [&[i32]; 2],
        dims: &[usize],
        element: Element,
    ) -> Value {
        if (self[value].element, rescale.max, shifts.len()) == (Element::I8, i32::MAX, 1)
            && let Some(scale) = ByteScale::new(rescale.input_zero, multipliers[0], shifts[0])
        {
            return self.map_with(Op::RescaleByte(scale), value, 0, element);
        }
        rescale.double_round &= shifts.iter().any(|&shift| shift > 31);
        let bits = self[value].bits as i32 + i32::from(rescale.input_zero != 0);
        let (op, change) = match rescale.headroom(shifts, bits) {
            Some(headroom) => (Op::RescaleHigh(rescale, headroom), headroom as i32 - 33),
            None => (Op::Rescale(rescale), 0),
        };
        let shifts: Vec<_> = shifts.iter().map(|shift| shift + change).collect();
        let [multipliers, shifts] = [multipliers, &shifts].map(|words| self.words(Element::I32, dims, words));
        self.map(op, &[value, multipliers, shifts], element)
    }

    /// An NHWC value in a form that pooling and resizing read.
    pub fn image(&mut self, value: Value) -> Value {
        let value = if Pooling::ELEMENTS.contains(&self[value].element) { value } else { self.widen(value) };
        self.dense_channels(value)
    }

    /// The result has 32-bit elements.
    pub fn pool(&mut self, value: Value, reducer: Reducer, windows: [Window; 2]) -> Value {
        let (dims, element) = (self.dims(value), lane_type(self[value].element));
        let value = self.image(value);
        let dims = [dims[0], windows[0].outputs, windows[1].outputs, dims[3]];
        self.push(Kind::Pool(reducer, windows), &[value], element, &dims)
    }

    /// The result has 32-bit elements.
    pub fn resize(&mut self, value: Value, samplings: [Sampling; 2], bilinear: bool) -> Value {
        let (image, dims) = (self.image(value), self.dims(value));
        let dims = [dims[0], samplings[0].outputs, samplings[1].outputs, dims[3]];
        self.push(Kind::Resize(samplings, bilinear), &[image], lane_type(self[value].element), &dims)
    }

    /// Reduces an axis to length one. The result has 32-bit elements.
    pub fn reduce(&mut self, value: Value, axis: usize, reducer: Reducer) -> Value {
        let mut dims = self.dims(value);
        let len = std::mem::replace(&mut dims[axis], 1);
        let (outer, inner) = (dims[..axis].iter().product(), dims[axis..].iter().product());
        let reduced = match &self[value].kind {
            _ if len == 1 => self.widen(value),
            Kind::Permute(order) if inner > 1 => {
                let order: Dims = order.clone();
                let reduced = self.reduce(self[value].inputs[0], order[axis], reducer);
                self.permute(reduced, &order)
            }
            // Bytes are a quarter of the traffic, and a whole factor can as well follow the sum.
            Kind::Map(Op::RescaleByte(scale))
                if inner > 1 && reducer == Reducer::Add && scale.as_linear().is_some() =>
            {
                let (zero, factor) = scale.as_linear().unwrap_or_default();
                let sum = self.reduce(self[value].inputs[0], axis, reducer);
                let centred = self.map_with(Op::Sub, sum, zero.wrapping_mul(len as i32), Element::I32);
                self.map_with(Op::Mul, centred, factor, Element::I32)
            }
            _ if inner > 1 => {
                let image = self.reshape(value, &[outer, len, 1, inner]);
                let window = |size| Window { size, stride: 1, padding: 0, outputs: 1 };
                self.pool(image, reducer, [window(len), window(1)])
            }
            _ => {
                let rows = self.reshape(value, &[outer, len]);
                self.reduce_rows(rows, reducer)
            }
        };
        self.reshape(reduced, &dims)
    }

    fn reduce_rows(&mut self, value: Value, reducer: Reducer) -> Value {
        let (rows, len, element) = (self[value].dims[0], self[value].dims[1], lane_type(self[value].element));
        if len <= MAX_REDUCED_COLUMNS {
            return self.push(Kind::ReduceRows(reducer), &[value], element, &[rows, 1]);
        }
        if !len.is_multiple_of(FOLDED_COLUMNS) {
            let parts =
                self.split(value, 1, len - len % FOLDED_COLUMNS).map(|part| self.reduce(part, 1, reducer));
            return self.map(Op::Combine(reducer), &parts, element);
        }
        let stacked = self.reshape(value, &[rows, len / FOLDED_COLUMNS, FOLDED_COLUMNS]);
        let folded = self.reduce(stacked, 1, reducer);
        let total = self.reduce(folded, 2, reducer);
        self.reshape(total, &[rows, 1])
    }
}
