//! Image instructions as ordinary loads, stores and arithmetic, once their descriptors are known.

use softtensor_image::{Component, Encoding, Field, Numeric, Sampler, View};

use super::{sampling, texels};
use crate::ir::{Builder, ImageCall, ImageOperation, ImageShape, Role, Stability, Value, Values};

/// A view whose texels a shader can address and convert by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlainView {
    pub texel_bytes: u32,
    pub numeric: Numeric,
    pub fields: [Field; 4],
    pub swizzle: [Component; 4],
    pub has_mipmaps: bool,
    pub has_columns: bool,
}

impl PlainView {
    pub fn numeric_of(&self, component: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && component == 3 { Numeric::Unorm } else { self.numeric }
    }

    pub fn is_easily_written(&self) -> bool {
        match self.numeric {
            Numeric::Srgb => false,
            Numeric::Float => self.fields[0].bits >= 16,
            _ => true,
        }
    }

    pub fn of(view: &View) -> Option<Self> {
        let format = view.format();
        let Encoding::Fields(fields) = format.encoding else { return None };
        let is_simple = |field: &Field| match format.numeric {
            Numeric::Srgb => matches!(field.bits, 0 | 8),
            Numeric::Float => matches!(field.bits, 0..=16 | 32),
            Numeric::Unorm | Numeric::Snorm => field.bits <= 16,
            Numeric::Uint | Numeric::Sint => field.bits <= 32,
        };
        let fills_texel =
            fields.iter().map(|field| usize::from(field.bits)).sum::<usize>() == 8 * format.size;
        let is_addressable = view.samples == 1 && i32::try_from(view.span().len()).is_ok();
        (fields.iter().all(is_simple) && fills_texel && format.size.is_power_of_two() && is_addressable).then(
            || Self {
                texel_bytes: format.size as u32,
                numeric: format.numeric,
                fields,
                swizzle: view.swizzle,
                has_mipmaps: view.levels().len() > 1,
                has_columns: view.levels()[0].extent[0] > 1,
            },
        )
    }
}

/// An image instruction's descriptors and operands.
#[derive(Clone)]
pub struct Request {
    pub shape: ImageShape,
    pub stability: Stability,
    pub mask: Value,
    pub image: Value,
    pub operands: Vec<(Role, Value)>,
}

impl Request {
    pub fn get(&self, role: Role) -> Option<Value> {
        self.operands.iter().find(|operand| operand.0 == role).map(|operand| operand.1)
    }

    pub fn axes(&self) -> usize {
        self.shape.axes.into()
    }
}

/// The results of `call` on `args`, unless it needs the general service.
pub fn expand(
    b: &Builder,
    call: &ImageCall,
    args: &[Value],
    view: PlainView,
    sampler: Option<Sampler>,
) -> Option<Values> {
    let operands = call.roles.iter().copied().zip(args[3..].iter().copied()).collect();
    let request =
        Request { shape: call.shape, stability: call.stability, mask: args[0], image: args[1], operands };
    let or_zero = |role| request.get(role).unwrap_or(b.word(0));
    let texel = || [0, 1, 2].map(|axis| or_zero(Role::Coordinate(axis)));
    match call.operation {
        ImageOperation::Fetch => Some(texels::fetch(b, view, &request, texel(), or_zero(Role::Lod))),
        ImageOperation::Write => view.is_easily_written().then(|| {
            let components: Values =
                (0..4).map_while(|component| request.get(Role::Component(component))).collect();
            texels::write(b, view, &request, texel(), &components);
            Values::new()
        }),
        ImageOperation::Sample => sampling::sample(b, view, sampler?, &request, None),
        ImageOperation::Gather(component) => sampling::sample(b, view, sampler?, &request, Some(component)),
    }
}
