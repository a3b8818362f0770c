//! Constants and their specialisation.

use std::collections::BTreeMap;
use std::sync::Arc;

use spirv::{Decoration, Op};

use crate::{DESCRIPTOR_SIZE, Id, Instruction, Module, Result, Type, fold, invalid, unsupported};

/// Values for specialisation constants, by `SpecId`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization(BTreeMap<u32, u64>);

impl Specialization {
    /// No values: every constant keeps its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets constant `id` to the little-endian `bytes`, of which no constant uses more than eight.
    pub fn insert(&mut self, id: u32, bytes: &[u8]) {
        self.0.insert(id, bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    }
}

/// The low `width` bits of `bits`, for a width of 1 to 64.
pub fn truncate(bits: u64, width: u32) -> u64 {
    bits & (u64::MAX >> (64 - width))
}

/// The low `width` bits of `bits` as a signed number, for a width of 1 to 64.
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The value of a constant. Repetition stays unexpanded, so a value is never larger than its module.
#[derive(Clone, Debug)]
pub enum Value {
    /// The bits of a scalar, zero-extended. A boolean is 0 or 1.
    Scalar(u64),
    /// Zero throughout: `OpConstantNull`, and `OpUndef` at module scope.
    Null,
    /// One value for each direct constituent.
    Composite(Arc<[Value]>),
    /// The same value for every direct constituent.
    Replicated(Arc<Value>),
}

impl Value {
    /// The bits of a scalar.
    pub fn scalar(&self) -> Option<u64> {
        match *self {
            Self::Scalar(bits) => Some(bits),
            Self::Null => Some(0),
            _ => None,
        }
    }

    /// Direct constituent `index`. Null and replicated values answer for any index.
    pub fn constituent(&self, index: u64) -> Option<&Value> {
        match self {
            Self::Scalar(_) => None,
            Self::Null => Some(self),
            Self::Composite(parts) => parts.get(usize::try_from(index).ok()?),
            Self::Replicated(part) => Some(part),
        }
    }

    /// Passes each scalar of a nest of arrays with extents `shape` to `visit`, in row-major order.
    /// The caller bounds the product of the extents.
    pub fn for_each_scalar(&self, shape: &[u64], visit: &mut impl FnMut(u64)) -> Result<()> {
        let mismatch = || invalid!("a constant does not match the shape of its type");
        let Some((&extent, inner)) = shape.split_first() else {
            return self.scalar().map(visit).ok_or_else(mismatch);
        };
        if inner.contains(&0) {
            return Ok(());
        }
        (0..extent).try_for_each(|i| self.constituent(i).ok_or_else(mismatch)?.for_each_scalar(inner, visit))
    }
}

/// A constant, after specialisation.
#[derive(Clone, Debug)]
pub struct Constant {
    /// Its type.
    pub ty: Id,
    /// Its value.
    pub value: Value,
}

impl Constant {
    /// Reads a constant instruction, whose operands 0 and 1 are its type and id.
    pub(crate) fn parse(module: &Module, inst: Instruction, specialization: &Specialization) -> Result<Self> {
        let [ty, id] = inst.words()?;
        let declared = module.ty(ty)?;
        let width = || declared.scalar_width().ok_or_else(|| invalid!("{inst} %{id} is not a scalar"));
        let specialized = match inst.op {
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                module.decoration_word(id, Decoration::SpecId).and_then(|key| specialization.0.get(&key))
            }
            _ => None,
        };
        let value = match inst.op {
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                width()?;
                let default = matches!(inst.op, Op::ConstantTrue | Op::SpecConstantTrue);
                Value::Scalar(specialized.map_or(default, |&bits| bits != 0).into())
            }
            Op::Constant | Op::SpecConstant => {
                let high = if width()? == 64 { inst.word(3)? } else { 0 };
                let default = u64::from(high) << 32 | u64::from(inst.word(2)?);
                Value::Scalar(truncate(specialized.copied().unwrap_or(default), width()?))
            }
            Op::ConstantNull | Op::Undef => Value::Null,
            Op::ConstantSizeOfEXT => Value::Scalar(truncate(DESCRIPTOR_SIZE, width()?)),
            Op::ConstantComposite | Op::SpecConstantComposite
                if !matches!(declared, Type::CooperativeMatrix { .. }) =>
            {
                let parts = inst.rest(2);
                if declared.constituent_count() != Some(parts.len() as u64) {
                    return Err(invalid!("{inst} %{id} has the wrong number of constituents"));
                }
                Value::Composite(
                    parts.iter().map(|&part| constituent(module, ty, part)).collect::<Result<_>>()?,
                )
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                Value::Replicated(Arc::new(constituent(module, ty, inst.word(2)?)?))
            }
            Op::SpecConstantOp => fold::evaluate(module, inst)?,
            _ => return Err(unsupported!("{inst}")),
        };
        Ok(Self { ty, value })
    }
}

/// Constituents must be shallower than their composite, which keeps values as shallow as types.
fn constituent(module: &Module, composite: Id, id: Id) -> Result<Value> {
    let part = module.constant(id)?;
    if module.depth(part.ty)? >= module.depth(composite)? {
        return Err(invalid!("constant %{id} cannot be a constituent of type %{composite}"));
    }
    Ok(part.value.clone())
}

impl Module<'_> {
    /// The bits of the integer or boolean constant `id`, zero-extended.
    pub fn integer(&self, id: Id) -> Result<u64> {
        let constant = self.constant(id)?;
        let is_integer = matches!(self.ty(constant.ty)?, Type::Int { .. } | Type::Bool);
        constant
            .value
            .scalar()
            .filter(|_| is_integer)
            .ok_or_else(|| invalid!("%{id} is not an integer constant"))
    }

    /// The scalar type and the extents, outermost first, of a scalar or of a nest of vectors, matrices,
    /// arrays and shaped tensors.
    pub fn element_and_shape(&self, mut ty: Id) -> Result<(Id, Vec<u64>)> {
        let mut extents = Vec::new();
        loop {
            match self.ty(ty)? {
                Type::Bool | Type::Int { .. } | Type::Float(_) => return Ok((ty, extents)),
                Type::Tensor { element, shape: Some(shape), .. } => {
                    extents.extend(shape);
                    ty = *element;
                }
                nest @ (Type::Vector { element, .. }
                | Type::Matrix { column: element, .. }
                | Type::Array { element, .. }) => {
                    extents.extend(nest.constituent_count());
                    ty = *element;
                }
                _ => return Err(invalid!("type %{ty} has no fixed shape")),
            }
        }
    }

    /// The scalars of constant `id` in row-major order, zero-extended, unless there are more than `limit`.
    pub fn scalars(&self, id: Id, limit: usize) -> Result<Vec<u64>> {
        let constant = self.constant(id)?;
        let (_, shape) = self.element_and_shape(constant.ty)?;
        let count = shape.iter().fold(1u64, |count, &extent| count.saturating_mul(extent));
        if count > limit as u64 {
            return Err(unsupported!("constant %{id} has {count} elements where the limit is {limit}"));
        }
        let mut scalars = Vec::with_capacity(count as usize);
        constant.value.for_each_scalar(&shape, &mut |bits| scalars.push(bits))?;
        Ok(scalars)
    }
}
