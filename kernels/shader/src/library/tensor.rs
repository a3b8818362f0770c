//! Elements of tensors. Each is checked against each axis, and then accessed like a buffer's.

use softtensor_tensor::MAX_ROLLING_RANK;

use crate::ir::{Alu, Builder, Node, Op, Stability, TensorAccess, Ty, Value, Values, WINDOW_BITS, field};

/// One element of a tensor.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub access: TensorAccess,
    pub tensor: Value,
    pub coordinates: &'a [Value],
    /// The tensor's [`field::ROLLING`], as a constant where it is known.
    pub rolling: Value,
}

impl Element<'_> {
    /// Its region and offset, and whether it exists. Only a tensor that `is_huge` needs 64-bit arithmetic.
    pub fn locate(self, b: &Builder, is_huge: bool) -> [Value; 3] {
        let Self { access, tensor, coordinates, .. } = self;
        let width = u32::from(access.coordinate_width);
        let offset_type = if is_huge { Ty::B64 } else { Ty::B32 };
        let mut offset = b.constant(offset_type, 0);
        let mut exists = b.boolean(true);
        for (axis, &coordinate) in (0..).zip(coordinates) {
            let first =
                b.resize(coordinate, width, width.max(offset_type.width()), access.has_signed_coordinates);
            let is_innermost = usize::from(axis) + 1 == coordinates.len();
            let position = b.add(first, if is_innermost { access.displacement } else { 0 });
            let extent = b.field(tensor, field::EXTENTS + axis, b.ty(position));
            exists = b.and(exists, b.ult(position, extent));
            if !access.has_signed_coordinates && position != first {
                // An unsigned coordinate near its maximum must not wrap round to the start of the row.
                exists = b.and(exists, b.ult(first, extent));
            }
            let stride = match is_innermost {
                true => b.constant(offset_type, access.element_bytes.into()),
                false => b.field(tensor, field::STRIDES + axis, offset_type),
            };
            offset = b.add(offset, b.mul(b.fit(self.in_window(b, axis, position), offset), stride));
        }
        if !is_huge {
            return [tensor, offset, exists];
        }
        let number = b.select(exists, b.unary(Alu::Narrow, b.shr(offset, WINDOW_BITS)), b.word(0));
        let window = b.emit(Op::Window, Ty::B32, &[tensor, number]);
        [window, b.wrap(b.unary(Alu::Narrow, offset), WINDOW_BITS), exists]
    }

    /// Where memory holds a `position` along an axis.
    fn in_window(self, b: &Builder, axis: u8, position: Value) -> Value {
        let wrapped = || b.urem(position, b.field(self.tensor, field::WRAPS + axis, b.ty(position)));
        match b.as_constant(self.rolling) {
            _ if self.coordinates.len() > MAX_ROLLING_RANK => position,
            Some(0) => position,
            Some(_) => wrapped(),
            None => {
                b.replace_where(b.ne(self.rolling, 0), &[position], || Values::from_slice(&[wrapped()]))[0]
            }
        }
    }

    /// Runs `body` on the element's place. Unless it is known whether the tensor `is_huge`, the code asks.
    fn at_place(self, b: &Builder, is_huge: Option<bool>, body: impl Fn([Value; 3]) -> Value) -> Value {
        if let Some(is_huge) = is_huge {
            return body(self.locate(b, is_huge));
        }
        let is_huge = b.ne(b.field(self.tensor, field::HUGE, Ty::B32), 0);
        let [small, huge] = [(b.not(is_huge), false), (is_huge, true)].map(|(condition, is_huge)| {
            b.open(Node::If(condition));
            let result = body(self.locate(b, is_huge));
            b.close();
            result
        });
        if b.ty(small) == Ty::Void { small } else { b.select(is_huge, huge, small) }
    }

    pub fn load(self, b: &Builder, is_huge: Option<bool>, stability: Stability, outside: Value) -> Value {
        self.at_place(b, is_huge, |[region, offset, exists]| {
            let place = [region, offset, b.boolean(true)];
            let bits =
                b.access(|access| Op::Load(access, stability), self.access.element_bytes.into(), place, &[]);
            b.select(exists, bits, outside)
        })
    }

    pub fn store(self, b: &Builder, is_huge: Option<bool>, bits: Value, mask: Value) -> Value {
        self.at_place(b, is_huge, |[region, offset, exists]| {
            b.access(
                Op::Store,
                self.access.element_bytes.into(),
                [region, offset, b.and(mask, exists)],
                &[bits],
            )
        })
    }
}
