//! Type declarations.

use spirv::{Dim, ImageFormat, Op, Scope, StorageClass};

use crate::{Id, Instruction, Module, Result, invalid, unsupported};

/// The most dimensions that a tensor type may declare.
const MAX_TENSOR_RANK: u64 = 64;

/// The numbers of rows and of columns that a cooperative matrix may have.
const COOPERATIVE_EXTENTS: [u64; 2] = [16, 32];

/// A floating-point encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatKind {
    F16,
    F32,
    F64,
    BF16,
    F8E4M3,
    F8E5M2,
}

impl FloatKind {
    /// The width in bits.
    pub fn width(self) -> u32 {
        match self {
            Self::F8E4M3 | Self::F8E5M2 => 8,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ImageType {
    pub sampled_type: Id,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Whether the image is used without a sampler.
    pub storage: bool,
    pub format: ImageFormat,
}

/// A type. Every id in it names an earlier type, apart from a pointer's pointee.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Type {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    Float(FloatKind),
    Vector {
        element: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    /// Each invocation of a subgroup has `count` of the elements.
    CooperativeMatrix {
        element: Id,
        count: u32,
        rows: u32,
        columns: u32,
    },
    Array {
        element: Id,
        length: u64,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: Vec<Id>,
    },
    /// An untyped pointer has no pointee.
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
    },
    Function,
    Image(ImageType),
    Sampler,
    SampledImage {
        image: Id,
    },
    /// `OpTypeBufferEXT`.
    Buffer,
    /// The element is a scalar type. A shape has as many extents as the rank says.
    Tensor {
        element: Id,
        rank: Option<u32>,
        shape: Option<Vec<u64>>,
    },
    Graph {
        inputs: Vec<Id>,
        outputs: Vec<Id>,
    },
}

impl Type {
    /// The width in bits of a scalar type, counting a boolean as one bit.
    pub fn scalar_width(&self) -> Option<u32> {
        match *self {
            Self::Bool => Some(1),
            Self::Int { width, .. } => Some(width),
            Self::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// The number of direct constituents of a composite of known size.
    pub fn constituent_count(&self) -> Option<u64> {
        match self {
            Self::Vector { count, .. }
            | Self::Matrix { count, .. }
            | Self::CooperativeMatrix { count, .. } => Some(u64::from(*count)),
            Self::Array { length, .. } => Some(*length),
            Self::Struct { members } => Some(members.len() as u64),
            Self::Tensor { shape, .. } => shape.as_ref()?.first().copied(),
            _ => None,
        }
    }

    /// The type of constituent `index` of a vector, matrix, array or structure.
    pub fn constituent(&self, index: u64) -> Option<Id> {
        match *self {
            Self::Vector { element, count }
            | Self::Matrix { column: element, count }
            | Self::CooperativeMatrix { element, count, .. } => (index < u64::from(count)).then_some(element),
            Self::Array { element, length } => (index < length).then_some(element),
            Self::RuntimeArray { element } => Some(element),
            Self::Struct { ref members } => members.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The types that this one holds by value.
    pub(crate) fn parts(&self) -> &[Id] {
        match self {
            Self::Vector { element, .. }
            | Self::Matrix { column: element, .. }
            | Self::CooperativeMatrix { element, .. }
            | Self::Array { element, .. }
            | Self::RuntimeArray { element }
            | Self::SampledImage { image: element }
            | Self::Image(ImageType { sampled_type: element, .. })
            | Self::Tensor { element, .. } => std::slice::from_ref(element),
            Self::Struct { members } => members,
            _ => &[],
        }
    }

    /// Reads a type declaration, whose operand 0 is its id.
    pub(crate) fn parse(module: &Module, inst: Instruction) -> Result<Self> {
        Ok(match inst.op {
            Op::TypeVoid => Self::Void,
            Op::TypeBool => Self::Bool,
            Op::TypeInt => match inst.words()? {
                [_, width @ (8 | 16 | 32 | 64), signed] => Self::Int { width, signed: signed != 0 },
                [_, width, _] => return Err(unsupported!("{width}-bit integers")),
            },
            Op::TypeFloat => Self::Float(float_kind(inst)?),
            Op::TypeVector => match inst.words()? {
                [_, element, count @ 2..=16] => Self::Vector { element: scalar(module, element)?, count },
                [.., count] => return Err(invalid!("a vector of {count} components")),
            },
            Op::TypeMatrix => match inst.words()? {
                [_, column, count @ 2..=4] if matches!(module.ty(column)?, Self::Vector { .. }) => {
                    Self::Matrix { column, count }
                }
                [id, ..] => return Err(invalid!("matrix type %{id} is not two to four vectors")),
            },
            Op::TypeCooperativeMatrixKHR => cooperative_matrix(module, inst)?,
            Op::TypeArray => match module.integer(inst.word(2)?)? {
                0 => return Err(invalid!("array type %{} has length 0", inst.word(0)?)),
                length => Self::Array { element: inst.word(1)?, length },
            },
            Op::TypeRuntimeArray => Self::RuntimeArray { element: inst.word(1)? },
            Op::TypeStruct => Self::Struct { members: inst.rest(1).to_vec() },
            Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer => {
                Self::Pointer { class: inst.enumerant(1, StorageClass::from_u32)?, pointee: inst.optional(2) }
            }
            Op::TypeFunction => Self::Function,
            Op::TypeImage => Self::Image(ImageType {
                sampled_type: inst.word(1)?,
                dim: inst.enumerant(2, Dim::from_u32)?,
                arrayed: inst.word(4)? != 0,
                multisampled: inst.word(5)? != 0,
                storage: inst.word(6)? == 2,
                format: inst.enumerant(7, ImageFormat::from_u32)?,
            }),
            Op::TypeSampler => Self::Sampler,
            Op::TypeSampledImage => Self::SampledImage { image: inst.word(1)? },
            Op::TypeBufferEXT => Self::Buffer,
            Op::TypeTensorARM => tensor(module, inst)?,
            Op::TypeGraphARM => {
                let (inputs, outputs) = (inst.rest(2).split_at_checked(inst.word(1)? as usize))
                    .ok_or_else(|| invalid!("{inst} lists fewer types than it has inputs"))?;
                Self::Graph { inputs: inputs.to_vec(), outputs: outputs.to_vec() }
            }
            _ => return Err(unsupported!("{inst}")),
        })
    }
}

fn float_kind(inst: Instruction) -> Result<FloatKind> {
    use spirv::FPEncoding::*;
    let encoding = inst.optional(2).map(|_| inst.enumerant(2, spirv::FPEncoding::from_u32)).transpose()?;
    Ok(match (inst.word(1)?, encoding) {
        (16, None) => FloatKind::F16,
        (32, None) => FloatKind::F32,
        (64, None) => FloatKind::F64,
        (16, Some(BFloat16KHR)) => FloatKind::BF16,
        (8, Some(Float8E4M3EXT)) => FloatKind::F8E4M3,
        (8, Some(Float8E5M2EXT)) => FloatKind::F8E5M2,
        (width, _) => return Err(unsupported!("{width}-bit floats with encoding {encoding:?}")),
    })
}

fn scalar(module: &Module, id: Id) -> Result<Id> {
    module.ty(id)?.scalar_width().map(|_| id).ok_or_else(|| invalid!("%{id} is not a scalar type"))
}

fn cooperative_matrix(module: &Module, inst: Instruction) -> Result<Type> {
    let [_, element, scope, rows, columns] = inst.words()?;
    let subgroup_size = module.subgroup_size.ok_or_else(|| unsupported!("{inst} outside a shader"))?;
    if module.integer(scope)? != Scope::Subgroup as u64 {
        return Err(unsupported!("{inst} with a scope other than the subgroup"));
    }
    let extents = [module.integer(rows)?, module.integer(columns)?];
    if !extents.iter().all(|extent| COOPERATIVE_EXTENTS.contains(extent)) {
        return Err(unsupported!(
            "{inst} of size {extents:?}, where each must be among {COOPERATIVE_EXTENTS:?}"
        ));
    }
    if !matches!(module.ty(element)?, Type::Int { .. } | Type::Float(_)) {
        return Err(invalid!("the components of {inst} are not numbers"));
    }
    let [rows, columns] = extents.map(|extent| extent as u32);
    Ok(Type::CooperativeMatrix { element, count: rows * columns / subgroup_size, rows, columns })
}

fn tensor(module: &Module, inst: Instruction) -> Result<Type> {
    let [id, element] = inst.words()?;
    let rank = inst.optional(2).map(|rank| module.integer(rank)).transpose()?;
    if let Some(rank @ (0 | MAX_TENSOR_RANK..)) = rank {
        return Err(invalid!("tensor type %{id} has rank {rank}"));
    }
    let shape = inst.optional(3).map(|shape| module.scalars(shape, MAX_TENSOR_RANK as usize)).transpose()?;
    if let Some(shape) = shape.as_ref().filter(|shape| Some(shape.len() as u64) != rank) {
        return Err(invalid!("the shape {shape:?} of tensor type %{id} does not match its rank"));
    }
    Ok(Type::Tensor { element: scalar(module, element)?, rank: rank.map(|rank| rank as u32), shape })
}
