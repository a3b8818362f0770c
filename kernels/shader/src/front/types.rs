//! Types as lists of scalars, and their layout in memory.

use rustc_hash::FxHashMap;
use softtensor_spirv::spv::{Decoration, StorageClass};
use softtensor_spirv::{DESCRIPTOR_SIZE, FloatKind, Id, Module, Result, Type, invalid};

use crate::ir::{Float, Number};

/// What the structure member that holds a matrix says of its layout.
#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    stride: Option<u32>,
    row_major: bool,
}

/// A constituent of a composite.
#[derive(Clone, Copy)]
pub struct Part {
    pub ty: Id,
    /// Its position among the composite's scalars.
    pub scalar: u64,
    /// Its position in memory.
    pub byte: u64,
    pub matrix: MatrixLayout,
}

#[derive(Default)]
pub struct TypeInfo {
    /// The number of scalars, saturating.
    pub scalars: u64,
    /// The number of scalars and composites in it, saturating: the cost of visiting it.
    pub nodes: u64,
    /// The kind of the scalars of a scalar, vector or matrix.
    pub number: Option<Number>,
    pub has_wide_scalars: bool,
    /// The size in memory, saturating.
    pub bytes: u64,
    alignment: u64,
    members: Vec<Part>,
    stride: u64,
}

pub struct Types<'a> {
    module: &'a Module<'a>,
    infos: FxHashMap<Id, TypeInfo>,
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module<'a>) -> Result<Self> {
        let mut types = Self { module, infos: FxHashMap::default() };
        for id in module.ids().filter(|&id| module.is_type(id)) {
            types.infos.insert(id, types.describe(id)?);
        }
        Ok(types)
    }

    pub fn get(&self, id: Id) -> Result<&TypeInfo> {
        self.infos.get(&id).ok_or_else(|| invalid!("%{id} is not a type"))
    }

    pub fn number(&self, id: Id) -> Result<Number> {
        self.get(id)?.number.ok_or_else(|| invalid!("type %{id} is not a scalar, a vector or a matrix"))
    }

    /// The `ArrayStride` of an array or pointer type.
    pub fn declared_stride(&self, id: Id) -> Result<Option<u64>> {
        let indirect = self.module.decoration_word(id, Decoration::ArrayStrideIdEXT);
        let indirect = indirect.map(|constant| self.module.integer(constant)).transpose()?;
        Ok(indirect.or(self.module.decoration_word(id, Decoration::ArrayStride).map(u64::from)))
    }

    fn describe(&self, id: Id) -> Result<TypeInfo> {
        let ty = self.module.ty(id)?;
        let (element, count) = match *ty {
            Type::Vector { element, count }
            | Type::Matrix { column: element, count }
            | Type::CooperativeMatrix { element, count, .. } => (element, count.into()),
            Type::Array { element, length } => (element, length),
            Type::RuntimeArray { element } => (element, 0),
            Type::Struct { ref members } => return self.describe_struct(id, members),
            _ => {
                let (number, scalars) = leaf(ty);
                let is_descriptor = !matches!(ty, Type::Pointer { .. }) && ty.scalar_width().is_none();
                let bytes = if is_descriptor { DESCRIPTOR_SIZE } else { u64::from(number.bytes()) * scalars };
                return Ok(TypeInfo {
                    scalars,
                    nodes: 1,
                    number: (scalars == 1 && !is_descriptor).then_some(number),
                    has_wide_scalars: number.width() == 64,
                    bytes,
                    alignment: bytes,
                    ..TypeInfo::default()
                });
            }
        };
        let inner = self.get(element)?;
        let stride = self.declared_stride(id)?.unwrap_or(inner.bytes);
        Ok(TypeInfo {
            scalars: inner.scalars.saturating_mul(count),
            nodes: inner.nodes.saturating_mul(count).saturating_add(1),
            number: inner.number.filter(|_| !matches!(ty, Type::Array { .. } | Type::RuntimeArray { .. })),
            has_wide_scalars: inner.has_wide_scalars,
            bytes: stride.saturating_mul(count),
            alignment: inner.alignment,
            members: Vec::new(),
            stride,
        })
    }

    fn describe_struct(&self, id: Id, members: &[Id]) -> Result<TypeInfo> {
        let align = |bytes: u64, alignment| bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        let mut info = TypeInfo { alignment: 1, nodes: 1, ..TypeInfo::default() };
        for (index, &ty) in (0..).zip(members) {
            let member = self.get(ty)?;
            let decoration = |kind| self.module.member_decoration_word(id, index, kind);
            let byte = match (decoration(Decoration::Offset), decoration(Decoration::OffsetIdEXT)) {
                (Some(offset), _) => offset.into(),
                (None, Some(constant)) => self.module.integer(constant)?,
                (None, None) => align(info.bytes, member.alignment),
            };
            let matrix = MatrixLayout {
                stride: decoration(Decoration::MatrixStride),
                row_major: self.module.member_decoration(id, index, Decoration::RowMajor).is_some(),
            };
            // Rows or columns may be padded, and there are at most four of either.
            let padded =
                matrix.stride.filter(|_| member.number.is_some()).map_or(0, |stride| 4 * u64::from(stride));
            info.members.push(Part { ty, scalar: info.scalars, byte, matrix });
            info.scalars = info.scalars.saturating_add(member.scalars);
            info.nodes = info.nodes.saturating_add(member.nodes);
            info.has_wide_scalars |= member.has_wide_scalars;
            info.bytes = info.bytes.max(byte.saturating_add(member.bytes.max(padded)));
            info.alignment = info.alignment.max(member.alignment);
        }
        info.bytes = align(info.bytes, info.alignment);
        Ok(info)
    }

    /// Constituent `index` of a composite. Only a structure's index is checked.
    pub fn part(&self, id: Id, index: u64, matrix: MatrixLayout) -> Result<Part> {
        let info = self.get(id)?;
        let declared = matrix.stride.map(u64::from);
        let (ty, stride) = match *self.module.ty(id)? {
            Type::Struct { .. } => {
                let member = usize::try_from(index).ok().and_then(|index| info.members.get(index));
                return member.copied().ok_or_else(|| invalid!("structure %{id} has no member {index}"));
            }
            Type::Matrix { column, .. } if matrix.row_major => (column, self.get(column)?.stride),
            Type::Matrix { column, .. } => (column, declared.unwrap_or(info.stride)),
            Type::Vector { element, .. } if matrix.row_major => (element, declared.unwrap_or(info.stride)),
            Type::Vector { element, .. }
            | Type::CooperativeMatrix { element, .. }
            | Type::Array { element, .. }
            | Type::RuntimeArray { element } => (element, info.stride),
            _ => return Err(invalid!("type %{id} cannot be indexed")),
        };
        Ok(Part {
            ty,
            scalar: self.get(ty)?.scalars.wrapping_mul(index),
            byte: stride.wrapping_mul(index),
            matrix,
        })
    }

    /// Appends the kind and the byte position of each scalar of a type.
    pub fn flatten(
        &self,
        id: Id,
        matrix: MatrixLayout,
        byte: u64,
        out: &mut Vec<(Number, u64)>,
    ) -> Result<()> {
        let ty = self.module.ty(id)?;
        let Some(count) = ty.constituent_count().filter(|_| !matches!(ty, Type::Tensor { .. })) else {
            let (number, scalars) = leaf(ty);
            out.extend((0..scalars).map(|index| (number, byte.wrapping_add(4 * index))));
            return Ok(());
        };
        (0..count).try_for_each(|index| {
            let part = self.part(id, index, matrix)?;
            self.flatten(part.ty, part.matrix, byte.wrapping_add(part.byte), out)
        })
    }
}

/// The kind and number of the scalars of a type that has no constituents. Descriptors are region
/// handles, and a logical pointer is a handle and an offset.
fn leaf(ty: &Type) -> (Number, u64) {
    match *ty {
        Type::Bool => (Number::Bool, 1),
        Type::Int { width, signed } => (Number::Int { width, signed }, 1),
        Type::Float(kind) => (
            Number::Float(match kind {
                FloatKind::F16 => Float::F16,
                FloatKind::F32 => Float::F32,
                FloatKind::F64 => Float::F64,
                FloatKind::BF16 => Float::Bf16,
                FloatKind::F8E4M3 => Float::F8E4M3,
                FloatKind::F8E5M2 => Float::F8E5M2,
            }),
            1,
        ),
        Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => (Number::ADDRESS, 1),
        Type::Pointer { .. } | Type::SampledImage { .. } => (Number::WORD, 2),
        Type::Image(_) | Type::Sampler | Type::Tensor { .. } => (Number::WORD, 1),
        _ => (Number::WORD, 0),
    }
}
