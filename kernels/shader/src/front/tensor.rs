//! SPV_ARM_tensors.

use softtensor_spirv::spv::{Op, TensorOperands};
use softtensor_spirv::{FloatKind, Id, Instruction, Module, Result, Type, invalid, unsupported};
use softtensor_tensor::{Element, MAX_RANK};

use super::{Lowering, observe, trace};
use crate::ir::{
    self, AccessKind, Action, Number, Position, ResourceKind, Service, Stability, TensorAccess, Ty, Value,
    Values, field,
};
use crate::library::tensor;

/// About how many values the access to one element becomes.
const ELEMENT_SIZE: usize = 6;

fn declaration(module: &Module, ty: Id) -> Result<(Id, u32)> {
    match *module.ty(ty)? {
        Type::Tensor { element, rank: Some(rank), .. } if rank as usize <= MAX_RANK => Ok((element, rank)),
        Type::Tensor { rank: Some(rank), .. } => {
            Err(unsupported!("a tensor of rank {rank}; the limit is {MAX_RANK}"))
        }
        _ => Err(invalid!("type %{ty} is not a tensor with a rank")),
    }
}

pub fn kind(module: &Module, ty: Id) -> Result<ResourceKind> {
    let (element, rank) = declaration(module, ty)?;
    let element = match *module.ty(element)? {
        Type::Int { width, signed } => {
            use Element::*;
            [[U8, I8], [U16, I16], [U32, I32], [U64, I64]][width.ilog2() as usize - 3][usize::from(signed)]
        }
        Type::Float(FloatKind::F8E4M3) => Element::F8E4M3,
        Type::Float(FloatKind::F8E5M2) => Element::F8E5M2,
        Type::Float(FloatKind::F16) => Element::F16,
        Type::Float(FloatKind::BF16) => Element::Bf16,
        Type::Float(FloatKind::F32) => Element::F32,
        Type::Float(FloatKind::F64) => Element::F64,
        _ => Element::Bool,
    };
    Ok(ResourceKind::Tensor { rank, element })
}

/// Consecutive elements along the innermost axis.
struct Run {
    tensor: Value,
    coordinates: Values,
    first: TensorAccess,
    count: u32,
    number: Number,
}

impl Run {
    fn new(cx: &mut Lowering, tensor: Id, coordinates: Id, count: usize) -> Result<Self> {
        let (element, rank) = declaration(cx.module, cx.type_of(tensor)?)?;
        let number = cx.types.number(element)?;
        let coordinate_type = cx.type_of(coordinates)?;
        let coordinate = cx.types.number(cx.innermost(coordinate_type)?.0)?;
        let coordinates = cx.scalars(coordinates)?;
        if coordinates.len() != rank as usize || !matches!(coordinate, Number::Int { .. }) {
            return Err(invalid!("a tensor of rank {rank} needs as many integer coordinates"));
        }
        cx.spend(count as u64 * 16)?;
        cx.deferred_size += count * ELEMENT_SIZE;
        let first = TensorAccess {
            element_bytes: number.width().div_ceil(8) as u8,
            coordinate_width: coordinate.width() as u8,
            has_signed_coordinates: matches!(coordinate, Number::Int { signed: true, .. }),
            displacement: 0,
        };
        let coordinates = coordinates.iter().map(|&value| cx.b.expect(value, coordinate.ty())).collect();
        Ok(Self {
            tensor: cx.b.expect(cx.scalar(tensor)?, Ty::B32),
            coordinates,
            first,
            count: count as u32,
            number,
        })
    }

    fn elements(&self) -> impl Iterator<Item = TensorAccess> {
        (0..self.count).map(|displacement| TensorAccess { displacement, ..self.first })
    }

    /// An element as memory holds it.
    fn bits(&self, b: &ir::Builder, value: Value) -> Value {
        let value = b.expect(value, self.number.ty());
        if self.number == Number::Bool { b.replace(value, 1, b.word(0)) } else { value }
    }

    /// Announces the accesses, and reports those outside the tensor unless the shader `expects_outside`.
    /// A read has no `written` values.
    fn observe(&self, cx: &mut Lowering, written: Option<&[Value]>, expects_outside: bool) -> Result<()> {
        let b = cx.b;
        let kind = if written.is_some() { AccessKind::Write } else { AccessKind::Read };
        for access in
            self.elements().filter(|_| cx.observed.accesses || cx.observed.order).collect::<Vec<_>>()
        {
            let rolling = b.field(self.tensor, field::ROLLING, Ty::B32);
            let element =
                tensor::Element { access, tensor: self.tensor, coordinates: &self.coordinates, rolling };
            let [region, offset, exists] = element.locate(b, true);
            let bytes = access.element_bytes.into();
            if cx.observed.order {
                let (action, value) = match written {
                    Some(values) => {
                        (Action::Write(bytes), self.bits(b, values[access.displacement as usize]))
                    }
                    None => (Action::Read(bytes), b.word(0)),
                };
                trace::emit(
                    cx,
                    action,
                    (observe::descriptor_name(cx, self.tensor), 0),
                    exists,
                    [region, offset, value],
                );
            }
            if !cx.observed.accesses {
                continue;
            }
            let service = Service::Accessed { access: kind, bytes, origin: cx.origin().into() };
            observe::call_if(cx, exists, service, &[region, offset]);
            if !expects_outside {
                let width = u32::from(access.coordinate_width);
                let widen = |&value| b.resize(value, width, width.max(32), access.has_signed_coordinates);
                let mut position: Values = self.coordinates.iter().map(widen).collect();
                let innermost = position.len() - 1;
                position[innermost] = b.add(position[innermost], access.displacement);
                observe::report_unless(cx, exists, kind, Position::Element, self.tensor, &position)?;
            }
        }
        Ok(())
    }
}

fn read(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let b = cx.b;
    let [ty, _, tensor, coordinates] = inst.words()?;
    let count = cx.undefined(ty)?.len();
    let run = Run::new(cx, tensor, coordinates, count)?;
    let flags = TensorOperands::from_bits_truncate(inst.optional(4).unwrap_or(0));
    let expects_outside = flags.contains(TensorOperands::OUT_OF_BOUNDS_VALUE_ARM);
    let outside = if expects_outside { cx.scalar(inst.word(5)?)? } else { b.constant(run.number.ty(), 0) };
    run.observe(cx, None, expects_outside)?;

    let is_volatile = flags.contains(TensorOperands::MAKE_ELEMENT_VISIBLE_ARM);
    let stability = if is_volatile { Stability::Volatile } else { Stability::Epoch(cx.epoch) };
    let args = [&[run.tensor, run.bits(b, outside)], &run.coordinates[..]].concat();
    let load = |access| {
        let bits = b.emit(ir::Op::TensorLoad(access, stability), b.ty(args[1]), &args);
        if run.number == Number::Bool { b.ne(bits, 0) } else { bits }
    };
    cx.note_use(run.tensor, true, false);
    cx.define(inst, run.elements().map(load))
}

fn write(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let b = cx.b;
    let [tensor, coordinates, object] = inst.words()?;
    let values = cx.scalars(object)?;
    let run = Run::new(cx, tensor, coordinates, values.len())?;
    run.observe(cx, Some(&values), false)?;
    for (access, value) in run.elements().zip(values) {
        let args = [&[run.tensor, run.bits(b, value), cx.may_write()], &run.coordinates[..]].concat();
        b.emit(ir::Op::TensorStore(access), Ty::Void, &args);
    }
    cx.note_use(run.tensor, false, true);
    cx.epoch += 1;
    Ok(())
}

fn query_size(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let [ty, _, tensor, axis] = inst.words()?;
    let axis = cx.module.integer(axis)?;
    let (_, rank) = declaration(cx.module, cx.type_of(tensor)?)?;
    if axis >= rank.into() {
        return Err(invalid!("{inst} asks for dimension {axis} of a tensor of rank {rank}"));
    }
    let ty = Ty::holding(cx.types.number(ty)?.width().max(32));
    let extent = cx.b.field(cx.scalar(tensor)?, field::EXTENTS + axis as u8, ty);
    cx.define_packed(inst, [extent])
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    match inst.op {
        Op::TensorReadARM => read(cx, inst)?,
        Op::TensorWriteARM => write(cx, inst)?,
        Op::TensorQuerySizeARM => query_size(cx, inst)?,
        _ => return Ok(false),
    }
    Ok(true)
}
