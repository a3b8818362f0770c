//! Pointers, access chains and descriptors.

use softtensor_spirv::spv::{Decoration, Dim, Op, StorageClass};
use softtensor_spirv::{Id, Instruction, Result, Type, Variable, invalid, unsupported};

use super::arrays::{self, Stray};
use super::types::MatrixLayout;
use super::variables::Home;
use super::{Lowering, Object, tensor};
use crate::ir::{
    self, Alu, Builtin, Declared, Descriptor, Number, Resource, ResourceKind, Slot, Ty, Value, Values, field,
    region,
};

/// What a pointer points into, which decides what its offset counts.
#[derive(Clone, Copy)]
pub enum Space {
    /// Scalars of a variable of type `whole`.
    Local { variable: Id, whole: Id, home: Home },
    /// Scalars of an input variable, which has `count` of the inputs from `first` on.
    Input { first: usize, count: usize },
    /// Bytes of a region.
    Memory { region: Value, constant: bool },
    /// Bytes of an image's first level.
    Texel(Value),
    /// Bytes of the workgroup's shared memory.
    Shared,
    /// Bytes after a device address.
    Physical(Value),
    /// Elements of a resource's array.
    Descriptors(u32),
    /// Bytes of a descriptor heap.
    Heap(Slot),
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub space: Space,
    pub offset: Value,
    /// Whether its indices were small enough for the offset not to wrap round. `None` if they must have been.
    pub in_range: Option<Value>,
    pub pointee: Option<Id>,
    pub matrix: MatrixLayout,
    /// Whether other workgroups, or stores through other descriptors, may be writing there.
    pub volatile: bool,
    /// The variable that it started from, if that is known.
    pub variable: Option<Id>,
    /// Its indices into the shader's own arrays, if those are checked.
    pub stray: Option<Stray>,
}

impl Pointer {
    pub fn new(space: Space, offset: Value, pointee: Option<Id>) -> Self {
        Self {
            space,
            offset,
            in_range: None,
            pointee,
            matrix: MatrixLayout::default(),
            volatile: false,
            variable: None,
            stray: None,
        }
    }
}

impl Lowering<'_> {
    pub fn pointer(&mut self, id: Id) -> Result<Pointer> {
        let module = self.module;
        let (ty, object) = self.object(id)?;
        let (scalars, pointee) = match (object, module.ty(*ty)?) {
            (&Object::Pointer(pointer), _) => return Ok(pointer),
            (Object::Scalars(scalars), &Type::Pointer { pointee, .. }) => (scalars.clone(), pointee),
            _ => return Err(invalid!("%{id} is not a pointer")),
        };
        let b = self.b;
        Ok(match scalars[..] {
            [region, offset] => Pointer::new(Space::Memory { region, constant: false }, offset, pointee),
            _ => Pointer::new(Space::Physical(b.expect(scalars[0], Ty::B64)), b.word(0), pointee),
        })
    }

    /// A pointer as data: a device address, or a region and an offset.
    pub fn pointer_to_scalars(&mut self, pointer: Pointer) -> Result<Values> {
        let b = self.b;
        let exists = self.exists(pointer);
        if let Space::Physical(address) = pointer.space {
            let address = b.add(address, b.unary(Alu::ZeroExtend, pointer.offset));
            return Ok(Values::from_slice(&[b.select(exists, address, b.like(address, 0))]));
        }
        let (region, offset) = self.place(pointer)?;
        self.note_use(region, true, true);
        Ok(Values::from_slice(&[region, b.select(exists, offset, b.word(ir::NOWHERE))]))
    }

    /// The mask of an access through `pointer`.
    pub fn exists(&self, pointer: Pointer) -> Value {
        pointer.in_range.unwrap_or(self.b.boolean(true))
    }

    /// The region and the byte offset of a pointer to a buffer or to shared memory.
    pub fn place(&mut self, pointer: Pointer) -> Result<(Value, Value)> {
        let b = self.b;
        let Pointer { space, offset, .. } = self.enter_buffer(pointer);
        match space {
            Space::Memory { region, .. } | Space::Texel(region) => Ok((region, offset)),
            Space::Shared => Ok((b.word(region::SHARED), b.add(b.builtin(Builtin::SharedBase), offset))),
            Space::Physical(address) => {
                let region = b.emit(ir::Op::Locate, Ty::B32, &[address]);
                let start = b.sub(b.unary(Alu::Narrow, address), b.field(region, field::ADDRESS, Ty::B32));
                Ok((region, b.add(start, offset)))
            }
            _ => Err(unsupported!("this use of a pointer that is not to a buffer or to shared memory")),
        }
    }

    /// Turns a pointer to a buffer's descriptor into one to its bytes.
    pub fn enter_buffer(&mut self, pointer: Pointer) -> Pointer {
        let Space::Descriptors(resource) = pointer.space else { return pointer };
        let constant = match self.interface.resources[resource as usize].kind {
            ResourceKind::UniformBuffer => true,
            ResourceKind::StorageBuffer => false,
            _ => return pointer,
        };
        let region = self.resolve(resource, self.descriptor_index(pointer));
        Pointer {
            space: Space::Memory { region, constant },
            offset: self.b.word(0),
            in_range: None,
            ..pointer
        }
    }

    /// The index of the descriptor that `pointer` points to, or one that no descriptor has.
    pub fn descriptor_index(&self, pointer: Pointer) -> Value {
        self.b.select(self.exists(pointer), pointer.offset, self.b.word(ir::NOWHERE))
    }

    /// The region handle of a descriptor.
    pub fn resolve(&mut self, resource: u32, index: Value) -> Value {
        let handle = match self.b.as_constant(index) {
            Some(index) => {
                let descriptors = &mut self.interface.descriptors;
                let descriptor = Descriptor { resource, index: index as u32 };
                let position = *self.descriptor_positions.entry(descriptor).or_insert_with(|| {
                    descriptors.push(descriptor);
                    descriptors.len() as u32 - 1
                });
                self.b.word(region::FIRST_DESCRIPTOR + position)
            }
            None => self.b.emit(ir::Op::Resolve(resource), Ty::B32, &[index]),
        };
        self.handles.insert(handle, resource);
        handle
    }

    pub fn note_use(&mut self, handle: Value, read: bool, written: bool) {
        if let Some(&resource) = self.handles.get(&handle) {
            let resource = &mut self.interface.resources[resource as usize];
            resource.read |= read;
            resource.written |= written;
        }
    }

    /// The type of the innermost elements of a nest of arrays, and their number if it is known.
    pub fn innermost(&self, mut ty: Id) -> Result<(Id, Option<u32>)> {
        let mut count = Some(1u32);
        loop {
            (ty, count) = match *self.module.ty(ty)? {
                Type::Array { element, length } => {
                    (element, count.and_then(|n| n.checked_mul(length.try_into().ok()?)))
                }
                Type::RuntimeArray { element } => (element, None),
                _ => return Ok((ty, count)),
            };
        }
    }

    fn is_block(&self, ty: Id) -> bool {
        [Decoration::Block, Decoration::BufferBlock]
            .iter()
            .any(|&kind| self.module.decoration(ty, kind).is_some())
    }

    /// The resource of a variable with a set and a binding.
    pub fn binding(&mut self, id: Id, variable: Variable) -> Result<u32> {
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|kind| self.module.decoration_word(id, kind));
        let (set, binding) =
            set.zip(binding).ok_or_else(|| invalid!("variable %{id} has no set or no binding"))?;
        let (ty, count) = self.innermost(variable.data_type.unwrap_or(variable.pointer_type))?;
        let kind = match variable.class {
            StorageClass::UniformConstant => self.descriptor_kind(ty)?,
            StorageClass::Uniform if self.module.decoration(ty, Decoration::BufferBlock).is_none() => {
                ResourceKind::UniformBuffer
            }
            _ => ResourceKind::StorageBuffer,
        };
        let declared = match kind {
            ResourceKind::CombinedImageSampler => Declared::Combined,
            ResourceKind::StorageBuffer | ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => {
                if self.is_read_only(id, ty)? {
                    Declared::ReadOnly
                } else {
                    Declared::ReadWrite
                }
            }
            _ => Declared::Plain,
        };
        Ok(self.resource(Slot::Binding { set, binding, declared }, kind, count))
    }

    /// Compilers decorate either the variable or each member of its block.
    fn is_read_only(&self, variable: Id, ty: Id) -> Result<bool> {
        let decorated = |member| self.module.member_decoration(ty, member, Decoration::NonWritable).is_some();
        Ok(self.module.decoration(variable, Decoration::NonWritable).is_some()
            || matches!(self.module.ty(ty)?, Type::Struct { members } if (0..members.len() as u32).all(decorated)))
    }

    pub fn resource(&mut self, slot: Slot, kind: ResourceKind, count: Option<u32>) -> u32 {
        let resources = &mut self.interface.resources;
        *self.resource_positions.entry((slot, kind, count)).or_insert_with(|| {
            resources.push(Resource { slot, kind, count, read: false, written: false });
            resources.len() as u32 - 1
        })
    }

    pub fn descriptor_kind(&self, ty: Id) -> Result<ResourceKind> {
        Ok(match *self.module.ty(ty)? {
            Type::Tensor { .. } => tensor::kind(self.module, ty)?,
            Type::Sampler => ResourceKind::Sampler,
            Type::SampledImage { image } => match self.descriptor_kind(image)? {
                ResourceKind::SampledImage => ResourceKind::CombinedImageSampler,
                kind => kind,
            },
            Type::Image(image) => match (image.dim, image.storage) {
                (Dim::DimBuffer, true) => ResourceKind::StorageTexelBuffer,
                (Dim::DimBuffer, false) => ResourceKind::UniformTexelBuffer,
                (Dim::DimSubpassData, _) => ResourceKind::InputAttachment,
                (_, true) => ResourceKind::StorageImage,
                (_, false) => ResourceKind::SampledImage,
            },
            ref other => return Err(unsupported!("a descriptor of type {other:?}")),
        })
    }

    /// An index, which SPIR-V treats as signed, at a width of 32 or 64 bits.
    pub fn index(&mut self, id: Id, width: u32) -> Result<Value> {
        let (number, value) = (self.number_of(id)?, self.scalar(id)?);
        // Compilers index with small unsigned types and mean them as such.
        let signed = matches!(number, Number::Int { signed: true, .. }) || number.width() >= 32;
        Ok(self.b.expect(self.b.resize(value, number.width(), width, signed), Ty::holding(width)))
    }

    /// Moves a pointer by `stride` times the index `id`.
    fn advance(&mut self, pointer: &mut Pointer, id: Id, stride: u64, may_retreat: bool) -> Result<()> {
        let b = self.b;
        let is_wide = self.number_of(id)?.width() == 64;
        match &mut pointer.space {
            Space::Physical(address) if is_wide || may_retreat => {
                *address = b.add(*address, b.mul(self.index(id, 64)?, stride));
            }
            Space::Memory { .. } | Space::Physical(_) | Space::Descriptors(_) | Space::Heap(_) => {
                let index = self.index(id, if is_wide { 64 } else { 32 })?;
                let in_range = b.and(self.exists(*pointer), self.cannot_wrap(*pointer, index, stride));
                pointer.offset = b.add(pointer.offset, b.mul(b.fit(index, pointer.offset), stride));
                pointer.in_range = Some(in_range).filter(|&in_range| b.as_constant(in_range) != Some(1));
            }
            // Outside any other variable, the result is undefined.
            _ => pointer.offset = b.add(pointer.offset, b.mul(self.index(id, 32)?, stride)),
        }
        Ok(())
    }

    /// Whether `pointer`, moved by `stride` times `index`, stays within the 2^32 bytes that its offset tells apart.
    fn cannot_wrap(&self, pointer: Pointer, index: Value, stride: u64) -> Value {
        let b = self.b;
        let Ok(stride @ 1..) = u32::try_from(stride) else { return b.eq(index, 0) };
        // How far a valid index may lead back. From an unknown offset, it is as far as forward.
        let start = match (pointer.space, b.as_constant(pointer.offset)) {
            (Space::Physical(_), Some(_)) => 1 << ir::WINDOW_BITS,
            (_, Some(offset)) => offset as u32,
            (_, None) => 1 << 31,
        };
        let has_constant_region =
            matches!(pointer.space, Space::Memory { region, .. } if b.as_constant(region).is_some());
        match b.ty(index) {
            Ty::B32 if stride == 1 => b.boolean(true),
            Ty::B32 if b.as_constant(index).is_none() => {
                b.emit(ir::Op::InRange { stride, start, has_constant_region }, Ty::Bool, &[index])
            }
            _ => {
                let (back, count) = ir::safe_indices(stride, start, ir::MAX_REGION_BYTES);
                b.ult(b.add(index, back), count)
            }
        }
    }

    fn step(&mut self, mut pointer: Pointer, index: Id) -> Result<Pointer> {
        let ty = pointer.pointee.ok_or_else(|| invalid!("an access chain starts from no type"))?;
        let declared = self.module.ty(ty)?;
        if let Space::Descriptors(_) = pointer.space {
            if let Type::Array { element, .. } | Type::RuntimeArray { element } = *declared {
                let (innermost, count) = self.innermost(element)?;
                if self.is_block(innermost) || self.descriptor_kind(innermost).is_ok() {
                    self.advance(&mut pointer, index, count.unwrap_or(1).into(), false)?;
                    return Ok(Pointer { pointee: Some(element), ..pointer });
                }
            }
            pointer = self.enter_buffer(pointer);
        }
        let member =
            if let Type::Struct { .. } = declared { Some(self.module.integer(index)?) } else { None };
        if self.observed.array_bounds {
            pointer.stray = arrays::check_index(self, pointer, declared, index)?;
        }
        let part = self.types.part(ty, member.unwrap_or(1), pointer.matrix)?;
        let counts_scalars = matches!(pointer.space, Space::Local { .. } | Space::Input { .. });
        let distance = if counts_scalars { part.scalar } else { part.byte };
        match member {
            Some(member) => {
                pointer.offset = self.b.add(pointer.offset, distance);
                let has = |kind| self.module.member_decoration(ty, member as u32, kind).is_some();
                pointer.volatile |= has(Decoration::Volatile) || has(Decoration::Coherent);
            }
            None => self.advance(&mut pointer, index, distance, false)?,
        }
        Ok(Pointer { pointee: Some(part.ty), matrix: part.matrix, ..pointer })
    }

    /// The distance between the elements that pointer `id` points among.
    fn pointer_stride(&mut self, id: Id, pointee: Option<Id>) -> Result<u64> {
        let ty = self.type_of(id)?;
        // Shared memory has an explicit layout only in blocks.
        let is_shared = matches!(self.module.ty(ty)?, Type::Pointer { class: StorageClass::Workgroup, .. });
        match (
            self.types.declared_stride(ty)?.filter(|_| !is_shared || self.variables.has_shared_blocks),
            pointee,
        ) {
            (Some(stride), _) => Ok(stride),
            (None, Some(pointee)) => Ok(self.types.get(pointee)?.bytes),
            (None, None) => Err(invalid!("pointer %{id} has no stride")),
        }
    }

    fn access_chain(&mut self, inst: Instruction, is_untyped: bool, has_element: bool) -> Result<Pointer> {
        let base = 2 + usize::from(is_untyped);
        let mut pointer = self.pointer(inst.word(base)?)?;
        if is_untyped && pointer.pointee != inst.optional(2) {
            pointer = Pointer { pointee: inst.optional(2), matrix: MatrixLayout::default(), ..pointer };
        }
        if has_element {
            let stride = match pointer.space {
                Space::Descriptors(_) => 1,
                _ => self.pointer_stride(inst.word(base)?, pointer.pointee)?,
            };
            self.advance(&mut pointer, inst.word(base + 1)?, stride, true)?;
        }
        let indices = inst.rest(base + 1 + usize::from(has_element));
        self.spend(indices.len() as u64 / 4)?;
        indices.iter().try_fold(pointer, |pointer, &index| self.step(pointer, index))
    }

    fn array_length(&mut self, inst: Instruction) -> Result<Value> {
        let b = self.b;
        let is_untyped = inst.op == Op::UntypedArrayLengthKHR;
        let pointer = self.pointer(inst.word(2 + usize::from(is_untyped))?)?;
        let structure = if is_untyped { inst.optional(2) } else { pointer.pointee }.unwrap_or(0);
        let array =
            self.types.part(structure, inst.word(3 + usize::from(is_untyped))?.into(), pointer.matrix)?;
        let stride = self.types.part(array.ty, 1, array.matrix)?.byte;
        let (region, offset) = self.place(pointer)?;
        let length = b.field(region, field::LENGTH, Ty::B32);
        let count = b.udiv(b.sub(length, b.umin(length, b.add(offset, array.byte))), stride);
        Ok(b.resize(count, 32, self.types.number(inst.word(0)?)?.width(), false))
    }

    fn compare_pointers(&mut self, inst: Instruction) -> Result<Value> {
        let b = self.b;
        let [ty, _, left, right] = inst.words()?;
        let pairs: Vec<_> = self.scalars(left)?.into_iter().zip(self.scalars(right)?).collect();
        let equal = pairs.iter().fold(b.boolean(true), |equal, &(x, y)| b.and(equal, b.eq(x, y)));
        Ok(match (inst.op, pairs.last()) {
            (Op::PtrDiff, Some(&(x, y))) => {
                let pointee = self.pointer(left)?.pointee;
                let stride = match self.module.ty(self.type_of(left)?)? {
                    Type::Pointer { pointee: None, .. } => 1,
                    _ => self.pointer_stride(left, pointee)?,
                };
                let distance = b.sdiv(b.sub(x, y), b.like(x, stride));
                b.resize(distance, b.ty(x).width(), self.types.number(ty)?.width(), true)
            }
            (Op::PtrEqual, _) => equal,
            _ => b.not(equal),
        })
    }

    pub fn pointer_instruction(&mut self, inst: Instruction) -> Result<bool> {
        let pointer = match inst.op {
            Op::Variable | Op::UntypedVariableKHR => {
                self.local(inst.word(1)?, self.module.read_variable(inst)?)?
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst, false, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(inst, false, true)?,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                self.access_chain(inst, true, false)?
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                self.access_chain(inst, true, true)?
            }
            Op::BufferPointerEXT => {
                let descriptor = self.pointer(inst.word(2)?)?;
                let (Space::Heap(slot), &Type::Pointer { class, pointee }) =
                    (descriptor.space, self.module.ty(inst.word(0)?)?)
                else {
                    return Err(invalid!("{inst} needs a pointer into the resource heap"));
                };
                let is_uniform = class == StorageClass::Uniform;
                let kind = if is_uniform { ResourceKind::UniformBuffer } else { ResourceKind::StorageBuffer };
                let resource = self.resource(slot, kind, None);
                self.enter_buffer(Pointer::new(
                    Space::Descriptors(resource),
                    self.descriptor_index(descriptor),
                    pointee,
                ))
            }
            Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                let length = self.array_length(inst)?;
                return self.define(inst, [length]).map(|()| true);
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                let result = self.compare_pointers(inst)?;
                return self.define(inst, [result]).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.objects.insert(inst.word(1)?, (inst.word(0)?, Object::Pointer(pointer)));
        Ok(true)
    }
}
