//! Loads, stores, atomics and barriers.

use softtensor_spirv::spv::{MemoryAccess, Op, Scope};
use softtensor_spirv::{Id, Instruction, Result, Type, invalid, unsupported};

use super::entry::Stage;
use super::observe::Use;
use super::pointer::{Pointer, Space};
use super::types::MatrixLayout;
use super::variables::{Content, Home};
use super::{Lowering, MAX_SCALARS, address, arrays, inputs, observe, trace};
use crate::ir::{self, AccessKind, Alu, Atomic, Builtin, Node, Number, Stability, Ty, Value, Values, region};

/// A variable of at most this many scalars stays in cells even if it is indexed dynamically.
const MAX_SELECTED_SCALARS: usize = 8;

/// Where one scalar is in memory.
struct Location {
    number: Number,
    bytes: u32,
    region: Value,
    offset: Value,
}

impl Lowering<'_> {
    /// The kind and the byte position of each scalar of a type.
    pub fn flatten(&mut self, ty: Id, matrix: MatrixLayout) -> Result<Vec<(Number, u64)>> {
        let info = self.types.get(ty)?;
        if info.scalars > MAX_SCALARS {
            return Err(unsupported!(
                "a value of {} scalars, where the limit is {MAX_SCALARS}",
                info.scalars
            ));
        }
        self.spend(info.nodes)?;
        let mut scalars = Vec::with_capacity(info.scalars as usize);
        self.types.flatten(ty, matrix, 0, &mut scalars)?;
        Ok(scalars)
    }

    pub fn undefined(&mut self, ty: Id) -> Result<Values> {
        let scalars = self.flatten(ty, MatrixLayout::default())?;
        Ok(scalars.into_iter().map(|(number, _)| self.b.undef(number.ty())).collect())
    }

    /// The invocation's offset of scalar `index` of a [`Home::Private`], and the distance from there to its next.
    pub fn private_place(&self, start: u32, size: u32, index: Value) -> [Value; 2] {
        let b = self.b;
        let lanes = b.builtin(Builtin::PrivateLanes);
        let row = b.mul(b.add(b.mul(index, size), start), lanes);
        let own = b.add(b.builtin(Builtin::PrivateBase), b.mul(b.builtin(Builtin::PrivateLane), size));
        [b.add(own, row), b.mul(lanes, size)]
    }

    fn locations(&mut self, pointer: Pointer, ty: Id, used: Use) -> Result<Vec<Location>> {
        let b = self.b;
        let scalars = self.flatten(ty, pointer.matrix)?.into_iter();
        let (region, first, stride, size) = match pointer.space {
            Space::Local { home: Home::Table { start, size }, .. } => {
                (region::TABLES, b.add(b.mul(pointer.offset, size), start), b.word(size), size)
            }
            Space::Local { home: Home::Private { start, size }, .. } => {
                let [first, stride] = self.private_place(start, size, pointer.offset);
                (region::PRIVATE, first, stride, size)
            }
            _ => {
                let (region, offset) = self.place(pointer)?;
                observe::observe_bytes(
                    self,
                    pointer,
                    [region, offset],
                    scalars.clone().map(|(number, byte)| (byte as u32, number.bytes())),
                    used,
                )?;
                let locate = |(number, byte): (Number, u64)| Location {
                    number,
                    bytes: number.bytes(),
                    region,
                    offset: b.add(offset, byte),
                };
                return Ok(scalars.map(locate).collect());
            }
        };
        let locate = |(index, (number, _)): (u32, (Number, u64))| {
            let offset = b.add(first, b.mul(stride, index));
            Location { number, bytes: number.bytes().max(size.min(4)), region: b.word(region), offset }
        };
        Ok((0..).zip(scalars).map(locate).collect())
    }

    /// Picks scalar `index` of type `ty` from `candidates`.
    pub fn pick(&self, candidates: impl Iterator<Item = Value>, index: Value, ty: Ty) -> Value {
        let b = self.b;
        let fitting = (0u32..).zip(candidates).filter(|&(_, value)| b.ty(value) == ty);
        fitting.fold(b.undef(ty), |rest, (position, value)| b.select(b.eq(index, position), value, rest))
    }

    pub fn load(&mut self, pointer: Pointer, ty: Id, volatile: bool) -> Result<Values> {
        let b = self.b;
        let pointer = self.enter_buffer(pointer);
        if self.observed.has_code() && matches!(pointer.space, Space::Local { .. }) {
            arrays::use_local(self, pointer, ty, AccessKind::Read)?;
        }
        let stability = match pointer.space {
            Space::Local { variable, home: Home::Cells { first, count }, .. } => {
                let info = self.types.get(ty)?;
                let start = b.as_constant(pointer.offset);
                if let Some(start) = start.filter(|start| start.saturating_add(info.scalars) <= count as u64)
                {
                    self.spend(info.scalars / 4)?;
                    return Ok((0..info.scalars)
                        .map(|i| self.cells.read(first + (start + i) as usize))
                        .collect());
                }
                let candidates = first..first + self.selectable(variable, count, pointer.offset);
                let scalars = (0u32..).zip(self.flatten(ty, pointer.matrix)?);
                let cells = || candidates.clone().map(|cell| self.cells.read(cell));
                return Ok(scalars
                    .map(|(i, (n, _))| self.pick(cells(), b.add(pointer.offset, i), n.ty()))
                    .collect());
            }
            Space::Input { .. } => return inputs::load(self, pointer, ty, None),
            Space::Descriptors(resource) => {
                return self.load_descriptors(resource, self.descriptor_index(pointer), ty);
            }
            Space::Heap(slot) => {
                let resource = self.resource(slot, self.descriptor_kind(ty)?, None);
                return self.load_descriptors(resource, self.descriptor_index(pointer), ty);
            }
            Space::Local { home: Home::Table { .. }, .. } => Stability::Constant,
            Space::Local { .. } => self.private_stability(),
            Space::Memory { region, constant: true }
                if b.as_constant(region) == Some(region::PUSH_CONSTANTS.into()) =>
            {
                Stability::Constant
            }
            Space::Memory { constant: true, .. } => Stability::Uniform(self.epoch),
            Space::Memory { .. } | Space::Physical(_) if volatile || pointer.volatile => Stability::Volatile,
            _ => Stability::Epoch(self.epoch),
        };
        let locations = self.locations(pointer, ty, Use::Read(ty))?.into_iter();
        Ok(locations
            .map(|Location { number, bytes, region, offset }| {
                self.note_use(region, true, false);
                let place = [region, offset, self.exists(pointer)];
                let bits = b.access(|access| ir::Op::Load(access, stability), bytes, place, &[]);
                if number == Number::Bool { b.ne(bits, 0) } else { bits }
            })
            .collect())
    }

    /// How many of a variable's `count` cells an access at `offset` chooses among with selects.
    fn selectable(&mut self, variable: Id, count: usize, offset: Value) -> usize {
        if count <= MAX_SELECTED_SCALARS {
            return count;
        }
        if self.b.as_constant(offset).is_none() {
            self.variables.move_to_memory(variable);
        }
        0
    }

    fn load_descriptors(&mut self, resource: u32, first: Value, ty: Id) -> Result<Values> {
        let each = self.types.get(self.innermost(ty)?.0)?.scalars.max(1);
        let count = self.flatten(ty, MatrixLayout::default())?.len() as u64;
        Ok((0..count).map(|index| self.resolve(resource, self.b.add(first, index / each))).collect())
    }

    pub fn store_object(&mut self, pointer: Pointer, id: Id) -> Result<()> {
        let (ty, values) = (self.type_of(id)?, self.scalars(id)?);
        self.store(
            pointer,
            ty,
            &values,
            if self.module.is_constant(id) { Content::Constant(id) } else { Content::Computed },
        )
    }

    pub fn store(&mut self, pointer: Pointer, ty: Id, values: &[Value], content: Content) -> Result<()> {
        let b = self.b;
        if let Space::Local { variable, whole, home } = pointer.space {
            if self.observed.has_code() {
                arrays::use_local(self, pointer, ty, AccessKind::Write)?;
            }
            let is_whole = b.as_constant(pointer.offset) == Some(0) && ty == whole;
            self.variables.note_store(variable, if is_whole { content } else { Content::Computed });
            match home {
                Home::Table { .. } => return Ok(()),
                // Equal loads are one value, so this finds a matrix that is there already, as after a product.
                Home::Private { .. }
                    if self.is_unobserved_matrix(ty)? && self.load(pointer, ty, false)?[..] == *values =>
                {
                    return Ok(());
                }
                Home::Private { .. } => {}
                Home::Cells { first, count } => {
                    let start = b.as_constant(pointer.offset).map(|start| start as usize);
                    if let Some(start) = start.filter(|start| start + values.len() <= count) {
                        (first + start..)
                            .zip(values)
                            .for_each(|(cell, &value)| self.cells.write(cell, value));
                        return Ok(());
                    }
                    for cell in 0..self.selectable(variable, count, pointer.offset) {
                        let old = self.cells.read(first + cell);
                        let fitting = (0..=cell).zip(values).filter(|&(_, &value)| b.ty(value) == b.ty(old));
                        let new = fitting.fold(old, |rest, (index, &value)| {
                            b.select(b.eq(pointer.offset, (cell - index) as u32), value, rest)
                        });
                        self.cells.write(first + cell, new);
                    }
                    return Ok(());
                }
            }
        }
        // A helper invocation still has variables of its own.
        let mask = if let Space::Local { .. } = pointer.space {
            b.boolean(true)
        } else {
            b.and(self.exists(pointer), self.may_write())
        };
        for (location, &value) in self.locations(pointer, ty, Use::Write(values))?.into_iter().zip(values) {
            let Location { number, bytes, region, offset } = location;
            self.note_use(region, false, true);
            let bits = if number == Number::Bool { b.replace(value, 1, b.word(0)) } else { value };
            b.access(ir::Op::Store, bytes, [region, offset, mask], &[bits]);
        }
        match pointer.space {
            Space::Local { .. } => self.private_writes += 1,
            _ => self.epoch += 1,
        }
        Ok(())
    }

    fn is_unobserved_matrix(&self, ty: Id) -> Result<bool> {
        Ok(!self.observed.has_code() && matches!(self.module.ty(ty)?, Type::CooperativeMatrix { .. }))
    }

    fn copy_memory(&mut self, inst: Instruction) -> Result<()> {
        let (target, source) = (self.pointer(inst.word(0)?)?, self.pointer(inst.word(1)?)?);
        let declared = |lowering: &mut Self, id| match lowering.module.ty(lowering.type_of(id)?)? {
            &Type::Pointer { pointee, .. } => Ok(pointee),
            _ => Err(invalid!("%{id} is not a pointer")),
        };
        let (to, from) = (declared(self, inst.word(0)?)?, declared(self, inst.word(1)?)?);
        let (from, to) = from.or(to).zip(to.or(from)).ok_or_else(|| invalid!("{inst} copies no type"))?;
        let values = self.load(source, from, false)?;
        self.store(target, to, &values, Content::Computed)
    }

    fn copy_bytes(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let [target, source] = [self.pointer(inst.word(0)?)?, self.pointer(inst.word(1)?)?];
        let (to, from, size) = (self.place(target)?, self.place(source)?, self.index(inst.word(2)?, 32)?);
        self.note_use(from.0, true, false);
        self.note_use(to.0, false, true);
        self.epoch += 2;
        let mut observed = Ok(());
        b.open(Node::If(b.ne(size, 0)));
        b.count(b.word(0), size, 1, |index| {
            let [to, from] = [to, from].map(|(region, offset)| [region, b.add(offset, index)]);
            let load = |access| ir::Op::Load(access, Stability::Epoch(self.epoch - 1));
            let byte = b.access(load, 1, [from[0], from[1], self.exists(source)], &[]);
            observed = observe::observe_bytes(self, source, from, [(0, 1)], Use::Copy)
                .and_then(|()| observe::observe_bytes(self, target, to, [(0, 1)], Use::Write(&[byte])));
            let mask = b.and(self.exists(target), self.may_write());
            b.access(ir::Op::Store, 1, [to[0], to[1], mask], &[byte]);
        });
        b.close();
        observed
    }

    fn observe_atomic(
        &mut self,
        inst: Instruction,
        pointer: Pointer,
        place: [Value; 2],
        bytes: u32,
    ) -> Result<()> {
        let uses_old_value = !matches!(inst.op, Op::AtomicStore | Op::AtomicExchange);
        if uses_old_value && self.observed.unwritten_reads && self.modes.stage == Stage::Compute {
            arrays::use_shared(self, pointer, place, bytes, Some(inst.word(0)?))?;
        }
        observe::observe_bytes(self, pointer, place, [(0, bytes)], Use::Atomic)?;
        trace::atomic(self, inst, pointer, place, bytes)
    }

    fn atomic(&mut self, inst: Instruction, atomic: Atomic) -> Result<()> {
        let b = self.b;
        let (pointer, number, operand) = match inst.op {
            Op::AtomicStore => (inst.word(0)?, self.number_of(inst.word(3)?)?, 3),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (inst.word(2)?, self.types.number(inst.word(0)?)?, 6)
            }
            _ => (inst.word(2)?, self.types.number(inst.word(0)?)?, 5),
        };
        if number.width() < 32 {
            return Err(unsupported!("{inst} on {} bits", number.width()));
        }
        let data = match inst.op {
            Op::AtomicIIncrement => vec![b.constant(number.ty(), 1)],
            Op::AtomicIDecrement => vec![b.constant(number.ty(), u64::MAX)],
            Op::AtomicISub => vec![b.neg(self.scalar(inst.word(operand)?)?)],
            _ if atomic == Atomic::CompareExchange => {
                vec![self.scalar(inst.word(6)?)?, self.scalar(inst.word(7)?)?]
            }
            _ => vec![self.scalar(inst.word(operand)?)?],
        };
        let pointer = self.pointer(pointer)?;
        let (region, offset) = self.place(pointer)?;
        self.observe_atomic(inst, pointer, [region, offset], number.bytes())?;
        self.note_use(region, inst.op != Op::AtomicStore, true);
        let place = [region, offset, b.and(self.exists(pointer), self.may_write())];
        let old = b.access(|access| ir::Op::Atomic(access, atomic), number.bytes(), place, &data);
        self.epoch += 1;
        if inst.op == Op::AtomicStore { Ok(()) } else { self.define(inst, [old]) }
    }

    /// An aligned load is atomic as it is.
    fn atomic_load(&mut self, inst: Instruction) -> Result<()> {
        let (b, pointer, bytes) =
            (self.b, self.pointer(inst.word(2)?)?, self.types.number(inst.word(0)?)?.bytes());
        let (region, offset) = self.place(pointer)?;
        self.observe_atomic(inst, pointer, [region, offset], bytes)?;
        self.note_use(region, true, false);
        let value = b.access(
            |access| ir::Op::Load(access, Stability::Volatile),
            bytes,
            [region, offset, self.exists(pointer)],
            &[],
        );
        self.fence(inst.word(3)?)?;
        self.define(inst, [value])
    }

    fn fence(&mut self, scope: Id) -> Result<()> {
        self.epoch += 1;
        // A workgroup runs on one thread.
        let scope = Scope::from_u32(self.module.integer(scope)? as u32);
        let is_local = matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation));
        self.b.emit(if is_local { ir::Op::WaveFence } else { ir::Op::Fence }, Ty::Void, &[]);
        Ok(())
    }

    pub fn memory(&mut self, inst: Instruction) -> Result<bool> {
        match inst.op {
            Op::Load => {
                let flags = MemoryAccess::from_bits_truncate(inst.optional(3).unwrap_or(0));
                let volatile = flags.intersects(MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE);
                let pointer = self.pointer(inst.word(2)?)?;
                let values = address::through_base(self, pointer, |this, pointer| {
                    this.load(pointer, inst.word(0)?, volatile)
                })?;
                self.define(inst, values)
            }
            Op::Store => {
                let pointer = self.pointer(inst.word(0)?)?;
                address::through_base(self, pointer, |this, pointer| {
                    this.store_object(pointer, inst.word(1)?).map(|()| Values::new())
                })
                .map(drop)
            }
            Op::CopyMemory => self.copy_memory(inst),
            Op::CopyMemorySized => self.copy_bytes(inst),
            Op::MemoryBarrier => trace::fence(self, inst).and(self.fence(inst.word(0)?)),
            Op::ControlBarrier => {
                trace::fence(self, inst)?;
                let scope = self.module.integer(inst.word(0)?)?;
                if scope == Scope::Workgroup as u64 && self.modes.stage == Stage::Compute {
                    self.b.emit(ir::Op::Barrier, Ty::Void, &[]);
                } else if scope == Scope::Subgroup as u64 {
                    self.interface.subgroup_lanes = self.subgroup_size;
                }
                trace::passed(self, inst)?;
                self.fence(inst.word(1)?)
            }
            Op::AtomicLoad => self.atomic_load(inst),
            Op::AtomicStore | Op::AtomicExchange => self.atomic(inst, Atomic::Exchange),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                self.atomic(inst, Atomic::CompareExchange)
            }
            _ => {
                let alu = match inst.op {
                    Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => Alu::Add,
                    Op::AtomicSMin => Alu::SMin,
                    Op::AtomicSMax => Alu::SMax,
                    Op::AtomicUMin => Alu::UMin,
                    Op::AtomicUMax => Alu::UMax,
                    Op::AtomicAnd => Alu::And,
                    Op::AtomicOr => Alu::Or,
                    Op::AtomicXor => Alu::Xor,
                    Op::AtomicFAddEXT => Alu::FAdd,
                    _ => return Ok(false),
                };
                self.atomic(inst, Atomic::Update(alu))
            }
        }?;
        Ok(true)
    }
}
