//! The types of tensors, in the module and in the application's descriptions.

use softtensor_spirv::{FloatKind, Id, Module, Type};
use softtensor_tensor::{Element, Layout, MAX_RANK};

use crate::error::{ensure, invalid, limit};
use crate::ir::{BufferId, TensorType, View};
use crate::{MAX_TENSOR_BYTES, Result};

fn element(module: &Module, ty: Id) -> Result<Element> {
    Ok(match module.ty(ty)? {
        Type::Bool => Element::Bool,
        Type::Int { width: 8, .. } => Element::I8,
        Type::Int { width: 16, .. } => Element::I16,
        Type::Int { width: 32, .. } => Element::I32,
        Type::Int { width: 64, .. } => Element::I64,
        Type::Float(FloatKind::F8E4M3) => Element::F8E4M3,
        Type::Float(FloatKind::F8E5M2) => Element::F8E5M2,
        Type::Float(FloatKind::F16) => Element::F16,
        Type::Float(FloatKind::BF16) => Element::Bf16,
        Type::Float(FloatKind::F32) => Element::F32,
        other => {
            return Err(invalid!(
                "%{ty} is {other:?}, but elements must be booleans, integers or floats of up to 32 bits"
            ));
        }
    })
}

/// The type of a tensor, or of a scalar or array that an attribute uses.
pub(super) fn tensor_type(module: &Module, ty: Id) -> Result<TensorType> {
    let (scalar, shape) = module.element_and_shape(ty)?;
    let element = element(module, scalar)?;
    limit!(shape.len() <= MAX_RANK, "type %{ty} has rank {}, and the limit is {MAX_RANK}", shape.len());
    ensure!(!shape.contains(&0), "type %{ty} has the shape {shape:?}, but each length must be at least 1");
    let bytes = shape.iter().fold(element.size() as u64, |bytes, &dim| bytes.saturating_mul(dim));
    limit!(
        bytes <= MAX_TENSOR_BYTES as u64,
        "{element:?} {shape:?} has {bytes} bytes, and the limit is {MAX_TENSOR_BYTES}"
    );
    Ok(TensorType { element, dims: shape.iter().map(|&dim| dim as usize).collect() })
}

/// Whether a tensor of `described` elements can stand for a graph's. Operators decide what is signed.
pub(super) fn is_compatible(described: Element, wanted: Element) -> bool {
    described == wanted || described.is_integer() && wanted.is_integer() && described.size() == wanted.size()
}

/// A described tensor as one of type `ty`. The shapes may differ only in axes of length one.
pub(super) fn view_as(buffer: BufferId, layout: &Layout, ty: &TensorType) -> View {
    let strides = layout.strides().iter().map(|&stride| stride as isize).collect();
    let view = View { buffer, offset: 0, element: ty.element, dims: layout.dims().into(), strides };
    view.reshaped(&ty.dims).expect("the shapes were compared")
}
