//! The types of tensors, in the module and in the application's descriptions.

use std::fmt;

use softtensor_spirv::{FloatKind, Id, Module, Type};
use softtensor_tensor::{Element, Layout, MAX_RANK};

use crate::error::{ensure, invalid, limit};
use crate::ir::{BufferId, Dims, TensorType, View};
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

/// What a module says about a tensor. It may leave out the shape, or both the rank and the shape.
#[derive(Clone)]
pub(super) struct DeclaredType {
    pub element: Element,
    pub rank: Option<usize>,
    pub dims: Option<Dims>,
}

impl DeclaredType {
    /// Reads the type of a tensor, or of a scalar or array that an attribute uses.
    pub fn read(module: &Module, ty: Id) -> Result<Self> {
        if let &Type::Tensor { element: scalar, rank, shape: None } = module.ty(ty)? {
            let rank = rank.map(|rank| rank as usize);
            check_rank(ty, rank.unwrap_or(0))?;
            return Ok(Self { element: element(module, scalar)?, rank, dims: None });
        }
        let TensorType { element, dims } = tensor_type(module, ty)?;
        Ok(Self { element, rank: Some(dims.len()), dims: Some(dims) })
    }

    pub fn admits_rank(&self, rank: usize) -> bool {
        self.rank.is_none_or(|declared| declared == rank)
    }

    pub fn admits_shape(&self, dims: &[usize]) -> bool {
        self.admits_rank(dims.len()) && self.dims.as_ref().is_none_or(|declared| declared[..] == *dims)
    }
}

impl fmt::Display for DeclaredType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.dims, self.rank) {
            (Some(dims), _) => write!(f, "{:?} {dims:?}", self.element),
            (None, Some(rank)) => write!(f, "{:?} [{}]", self.element, vec!["?"; rank].join(", ")),
            (None, None) => write!(f, "{:?} of any rank", self.element),
        }
    }
}

fn check_rank(ty: Id, rank: usize) -> Result<()> {
    limit!(rank <= MAX_RANK, "type %{ty} has rank {rank}, and the limit is {MAX_RANK}");
    Ok(())
}

/// Reads a type that must have a shape.
pub(super) fn tensor_type(module: &Module, ty: Id) -> Result<TensorType> {
    let (scalar, shape) = module.element_and_shape(ty)?;
    let element = element(module, scalar)?;
    check_rank(ty, shape.len())?;
    ensure!(!shape.contains(&0), "type %{ty} has the shape {shape:?}, but each length must be at least 1");
    let ty = TensorType { element, dims: shape.iter().map(|&dim| dim as usize).collect() };
    check_size(&ty)?;
    Ok(ty)
}

pub(super) fn check_size(ty: &TensorType) -> Result<()> {
    let bytes = ty.dims.iter().copied().fold(ty.element.size(), usize::saturating_mul);
    limit!(bytes <= MAX_TENSOR_BYTES, "{ty} has {bytes} bytes, and the limit is {MAX_TENSOR_BYTES}");
    limit!(ty.rank() <= MAX_RANK, "{ty} has rank {}, and the limit is {MAX_RANK}", ty.rank());
    Ok(())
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
