//! Image instructions as ordinary loads, stores and arithmetic, once their descriptors are known.

use softtensor_image::{Component, Conversion, Format, Sampler, View};

use super::{sampling, texels};
use crate::ir::{Builder, ImageCall, ImageOperation, ImageShape, Role, Stability, Value, Values};

/// What code depends on of an image view. It reads the rest from the view's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViewState {
    pub format: Format,
    pub swizzle: [Component; 4],
    pub has_mipmaps: bool,
    pub has_columns: bool,
    /// Whether its offsets may not fit 31 bits.
    pub is_huge: bool,
    pub conversion: Option<Conversion>,
}

impl ViewState {
    pub fn of(view: &View) -> Self {
        Self {
            format: *view.format(),
            swizzle: view.swizzle,
            has_mipmaps: view.levels().len() > 1,
            has_columns: view.levels()[0].extent[0] > 1,
            is_huge: i32::try_from(view.span().len()).is_err(),
            conversion: view.conversion(),
        }
    }
}

/// An image instruction's image and operands.
#[derive(Clone)]
pub struct Request {
    pub view: ViewState,
    pub shape: ImageShape,
    pub stability: Stability,
    /// The handle of the view.
    pub image: Value,
    pub operands: Vec<(Role, Value)>,
}

impl Request {
    pub fn new(call: &ImageCall, view: ViewState, image: Value, operands: &[Value]) -> Self {
        let operands = call.roles.iter().copied().zip(operands.iter().copied()).collect();
        Self { view, shape: call.shape, stability: call.stability, image, operands }
    }

    pub fn get(&self, role: Role) -> Option<Value> {
        self.operands.iter().find(|operand| operand.0 == role).map(|operand| operand.1)
    }

    pub fn set(&mut self, role: Role, value: Value) {
        self.operands.retain(|operand| operand.0 != role);
        self.operands.push((role, value));
    }

    pub fn axes(&self) -> u8 {
        self.shape.axes
    }

    /// The four results of `operation`, which are zero if it needs a sampler and has none. It writes where `mask` holds.
    pub fn expand(
        &self,
        b: &Builder,
        operation: ImageOperation,
        sampler: Option<Sampler>,
        mask: Value,
    ) -> Values {
        let or_zero = |role| self.get(role).unwrap_or(b.word(0));
        let texel = || [0, 1, 2].map(|axis| or_zero(Role::Coordinate(axis)));
        match (operation, sampler) {
            (ImageOperation::Fetch, _) => return texels::fetch(b, self, texel(), or_zero(Role::Lod)),
            (ImageOperation::Sample, Some(sampler)) => return sampling::sample(b, self, sampler),
            (ImageOperation::Gather(component), Some(sampler)) => {
                return sampling::gather(b, self, sampler, component);
            }
            (ImageOperation::QueryLod, Some(sampler)) => return sampling::query_lod(b, self, sampler),
            (ImageOperation::Write, _) => {
                let components: Values =
                    (0..4).map_while(|component| self.get(Role::Component(component))).collect();
                texels::write(b, self, texel(), &components, mask);
            }
            _ => {}
        }
        [b.word(0); 4].into()
    }
}
