//! SPV_ARM_tensors. Each element is checked against each axis, then accessed like a buffer's.

use softtensor_spirv::spv::{Op, TensorOperands};
use softtensor_spirv::{FloatKind, Id, Instruction, Module, Result, Type, invalid, unsupported};
use softtensor_tensor::{Element, MAX_RANK};

use super::{Lowering, Number};
use crate::interface::{Position, Service};
use crate::ir::{self, Alu, Node, Stability, Ty, Value, Values, WINDOW_BITS, field};
use crate::{Access, ResourceKind};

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
    handle: Value,
    coordinates: Values,
    coordinate_type: Number,
    element: Number,
}

impl Run {
    fn is_signed(&self) -> bool {
        matches!(self.coordinate_type, Number::Int { signed: true, .. })
    }

    fn element_bytes(&self) -> u32 {
        self.element.width().div_ceil(8)
    }
}

impl Lowering<'_> {
    fn run(&mut self, tensor: Id, coordinates: Id) -> Result<Run> {
        let (element, rank) = declaration(self.module, self.type_of(tensor)?)?;
        let coordinate_type = self.type_of(coordinates)?;
        let coordinate_type = self.types.number(self.innermost(coordinate_type)?.0)?;
        let (handle, coordinates) = (self.scalar(tensor)?, self.scalars(coordinates)?);
        if coordinates.len() != rank as usize {
            return Err(invalid!("{} coordinates for a tensor of rank {rank}", coordinates.len()));
        }
        Ok(Run { handle, coordinates, coordinate_type, element: self.types.number(element)? })
    }

    /// The region and offset of element `index` of a run, and whether the element exists.
    fn element(&self, run: &Run, index: u32, is_huge: bool) -> [Value; 3] {
        let b = self.b;
        let from = run.coordinate_type.width();
        let signed = run.is_signed();
        let offset_type = if is_huge { Ty::B64 } else { Ty::B32 };
        let (mut offset, mut exists) = (b.constant(offset_type, 0), b.boolean(true));
        for (axis, &coordinate) in (0..).zip(&run.coordinates) {
            let first = b.resize(coordinate, from, from.max(offset_type.width()), signed);
            let is_innermost = usize::from(axis) + 1 == run.coordinates.len();
            let position = b.add(first, if is_innermost { index } else { 0 });
            let extent = b.field(run.handle, field::EXTENTS + axis, b.ty(position));
            exists = b.and(exists, b.ult(position, extent));
            if !signed && position != first {
                // An unsigned coordinate near its maximum must not wrap round to the start of the row.
                exists = b.and(exists, b.ult(first, extent));
            }
            let stride = match is_innermost {
                true => b.constant(offset_type, run.element_bytes().into()),
                false => b.field(run.handle, field::STRIDES + axis, offset_type),
            };
            offset = b.add(offset, b.mul(b.fit(position, offset), stride));
        }
        if !is_huge {
            return [run.handle, offset, exists];
        }
        let number = b.select(exists, b.unary(Alu::Narrow, b.shr(offset, WINDOW_BITS)), b.word(0));
        let window = b.emit(ir::Op::Window, Ty::B32, &[run.handle, number]);
        [window, b.wrap(b.unary(Alu::Narrow, offset), WINDOW_BITS), exists]
    }

    /// Runs `body` with 32-bit or with 64-bit offsets, whichever the tensor needs.
    fn by_size(&self, run: &Run, body: impl Fn(bool) -> Values) -> Values {
        let b = self.b;
        if b.as_constant(run.handle).is_some() {
            return body(self.profile.has_huge_tensors);
        }
        let is_huge = b.ne(b.field(run.handle, field::HUGE, Ty::B32), 0);
        let [small, huge] = [(b.not(is_huge), false), (is_huge, true)].map(|(condition, is_huge)| {
            b.open(Node::If(condition));
            let results = body(is_huge);
            b.close();
            results
        });
        huge.into_iter().zip(small).map(|(huge, small)| b.select(is_huge, huge, small)).collect()
    }

    fn observe_run(&mut self, run: &Run, count: u32, access: Access, may_leave: bool) -> Result<()> {
        let (b, from) = (self.b, run.coordinate_type.width());
        let is_huge = self.profile.has_huge_tensors || b.as_constant(run.handle).is_none();
        for index in 0..if self.options.observed { count } else { 0 } {
            let [region, offset, exists] = self.element(run, index, is_huge);
            self.call_if(exists, Service::Accessed { access, bytes: run.element_bytes() }, &[region, offset]);
            if !may_leave {
                let widened =
                    run.coordinates.iter().map(|&value| b.resize(value, from, from.max(32), run.is_signed()));
                let mut position: Values = widened.collect();
                position.last_mut().into_iter().for_each(|innermost| *innermost = b.add(*innermost, index));
                self.report_unless(exists, access, Position::Element, run.handle, &position)?;
            }
        }
        Ok(())
    }

    fn read_tensor(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let [ty, _, tensor, coordinates] = inst.words()?;
        let (run, count) = (self.run(tensor, coordinates)?, self.undefined(ty)?.len() as u32);
        self.spend(u64::from(count) * 16)?;
        let flags = TensorOperands::from_bits_truncate(inst.optional(4).unwrap_or(0));
        let outside = match flags.contains(TensorOperands::OUT_OF_BOUNDS_VALUE_ARM) {
            true => self.scalar(inst.word(5)?)?,
            false => b.constant(run.element.ty(), 0),
        };
        self.observe_run(&run, count, Access::Read, flags.contains(TensorOperands::OUT_OF_BOUNDS_VALUE_ARM))?;
        let is_volatile = flags.contains(TensorOperands::MAKE_ELEMENT_VISIBLE_ARM);
        let stability = if is_volatile { Stability::Volatile } else { Stability::Epoch(self.epoch) };
        let read = |index, is_huge| {
            let [region, offset, exists] = self.element(&run, index, is_huge);
            let place = [region, offset, b.boolean(true)];
            let bits = b.access(|access| ir::Op::Load(access, stability), run.element_bytes(), place, &[]);
            b.select(exists, if run.element == Number::Bool { b.ne(bits, 0) } else { bits }, outside)
        };
        let values = self.by_size(&run, |is_huge| (0..count).map(|index| read(index, is_huge)).collect());
        self.note_use(run.handle, true, false);
        self.define(inst, values)
    }

    fn write_tensor(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let [tensor, coordinates, object] = inst.words()?;
        let (run, values) = (self.run(tensor, coordinates)?, self.scalars(object)?);
        self.spend(values.len() as u64 * 16)?;
        self.observe_run(&run, values.len() as u32, Access::Write, false)?;
        self.by_size(&run, |is_huge| {
            for (index, &value) in (0..).zip(&values) {
                let bits = if run.element == Number::Bool { b.replace(value, 1, b.word(0)) } else { value };
                b.access(ir::Op::Store, run.element_bytes(), self.element(&run, index, is_huge), &[bits]);
            }
            Values::new()
        });
        self.note_use(run.handle, false, true);
        self.epoch += 1;
        Ok(())
    }

    pub fn tensor(&mut self, inst: Instruction) -> Result<bool> {
        match inst.op {
            Op::TensorReadARM => self.read_tensor(inst)?,
            Op::TensorWriteARM => self.write_tensor(inst)?,
            Op::TensorQuerySizeARM => {
                let [ty, _, tensor, axis] = inst.words()?;
                let (axis, (_, rank)) =
                    (self.module.integer(axis)?, declaration(self.module, self.type_of(tensor)?)?);
                if axis >= rank.into() {
                    return Err(invalid!("{inst} asks for dimension {axis} of a tensor of rank {rank}"));
                }
                let (handle, ty) =
                    (self.scalar(tensor)?, Ty::holding(self.types.number(ty)?.width().max(32)));
                self.define_packed(inst, [self.b.field(handle, field::EXTENTS + axis as u8, ty)])?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
