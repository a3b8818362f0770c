//! Image instructions. What [`super::texel`] cannot do inline becomes a service.

use softtensor_spirv::spv::{Dim, ImageOperands, Op};
use softtensor_spirv::{Id, ImageType, Instruction, Result, Type, invalid, unsupported};

use super::arithmetic::Reading;
use super::pointer::{Pointer, Space};
use super::texel::Level;
use super::{Lowering, Number, Object};
use crate::interface::{ImageCall, ImageOperation, Role, Service};
use crate::ir::{Alu, Ty, Value, Values, field};
use crate::profile::PlainView;

/// An image instruction's descriptors and operands.
#[derive(Clone)]
pub struct Request {
    pub ty: ImageType,
    pub image: Value,
    pub sampler: Value,
    pub operands: Vec<(Role, Value)>,
}

impl Request {
    pub fn get(&self, role: Role) -> Option<Value> {
        self.operands.iter().find(|operand| operand.0 == role).map(|operand| operand.1)
    }

    fn add(&mut self, role: impl Fn(u8) -> Role, values: impl IntoIterator<Item = Value>) {
        self.operands.extend((0..).zip(values).map(|(index, value)| (role(index), value)));
    }

    /// The number of coordinates that are not a layer.
    pub fn axes(&self) -> usize {
        match self.ty.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }
}

/// The optional operands of an image instruction.
#[derive(Default)]
struct Extras {
    lod: Option<Id>,
    gradients: Option<[Id; 2]>,
    offset: Option<Id>,
    four_offsets: Option<Id>,
    sample: Option<Id>,
}

impl Extras {
    fn parse(inst: Instruction, first: usize) -> Result<Self> {
        let flags = ImageOperands::from_bits_truncate(inst.optional(first).unwrap_or(0));
        if flags.intersects(ImageOperands::BIAS | ImageOperands::MIN_LOD | ImageOperands::OFFSETS) {
            return Err(unsupported!("{inst} with the operands {flags:?}"));
        }
        let mut position = first;
        let mut take = |flag| {
            let present = flags.contains(flag);
            position += usize::from(present);
            present.then(|| inst.word(position)).transpose()
        };
        Ok(Self {
            lod: take(ImageOperands::LOD)?,
            gradients: take(ImageOperands::GRAD)?.zip(take(ImageOperands::GRAD)?).map(Into::into),
            offset: take(ImageOperands::CONST_OFFSET)?.or(take(ImageOperands::OFFSET)?),
            four_offsets: take(ImageOperands::CONST_OFFSETS)?,
            sample: take(ImageOperands::SAMPLE)?,
        })
    }
}

impl Lowering<'_> {
    fn request_for(&self, ty: Id, handles: &[Value]) -> Result<Request> {
        let ty = if let Type::SampledImage { image } = *self.module.ty(ty)? { image } else { ty };
        match (self.module.ty(ty)?, handles) {
            (&Type::Image(ty), &[image, .., sampler] | &[image @ sampler]) => {
                let [image, sampler] = [image, sampler].map(|handle| self.b.expect(handle, Ty::B32));
                Ok(Request { ty, image, sampler, operands: Vec::new() })
            }
            _ => Err(invalid!("%{ty} is not an image type")),
        }
    }

    fn request(&mut self, id: Id) -> Result<Request> {
        let (ty, handles) = (self.type_of(id)?, self.scalars(id)?);
        self.request_for(ty, &handles)
    }

    /// The scalars of `id` as singles or as 32-bit integers.
    fn words(&mut self, id: Id) -> Result<Values> {
        let ty = self.type_of(id)?;
        let (b, number) = (self.b, self.types.number(self.innermost(ty)?.0)?);
        let reading =
            if let Number::Int { signed: false, .. } = number { Reading::Unsigned } else { Reading::Signed };
        let word = |value| match (b.unpack(value, number, reading), number) {
            (wide, Number::Int { width: 64, .. }) => b.unary(Alu::Narrow, wide),
            (word, _) => b.expect(word, Ty::B32),
        };
        Ok(self.scalars(id)?.into_iter().map(word).collect())
    }

    fn word(&mut self, id: Id) -> Result<Value> {
        self.words(id)?.first().copied().ok_or_else(|| invalid!("%{id} is not a number"))
    }

    /// The three integer coordinates of a texel: the third counts slices, or layers and samples.
    fn texel(&mut self, request: &Request, coordinate: Id, extras: &Extras) -> Result<[Value; 3]> {
        let (b, given, axes) = (self.b, self.words(coordinate)?, request.axes());
        let offsets = extras.offset.map(|id| self.words(id)).transpose()?.unwrap_or_default();
        let nth = |values: &[Value], index| values.get(index).copied().unwrap_or(b.word(0));
        let mut texel = [0, 1, 2]
            .map(|axis| if axis < axes { b.add(nth(&given, axis), nth(&offsets, axis)) } else { b.word(0) });
        if request.ty.arrayed && axes < 3 {
            texel[2] = nth(&given, axes);
        }
        if let Some(sample) = extras.sample.filter(|_| request.ty.multisampled) {
            let (sample, samples) = (self.word(sample)?, b.field(request.image, field::SAMPLES, Ty::B32));
            let exists = b.and(b.ult(sample, samples), b.ult(texel[2], 1 << 24));
            texel[2] = b.select(exists, b.add(b.mul(texel[2], samples), sample), b.word(u32::MAX));
        }
        Ok(texel)
    }

    fn serve(&mut self, operation: ImageOperation, request: &Request) -> Values {
        let (roles, values): (Vec<_>, Vec<_>) = request.operands.iter().copied().unzip();
        let results = if operation == ImageOperation::Write { &[][..] } else { &[Ty::B32; 4] };
        let args = [&[request.image, request.sampler], &values[..]].concat();
        self.call_service(Service::Image(ImageCall { operation, roles }), &args, results)
    }

    fn read_texel(&mut self, inst: Instruction) -> Result<Values> {
        let (mut request, extras) = (self.request(inst.word(2)?)?, Extras::parse(inst, 4)?);
        let texel = self.texel(&request, inst.word(3)?, &extras)?;
        let level = extras
            .lod
            .map(|id| self.word(id))
            .transpose()?
            .filter(|&level| self.b.as_constant(level) != Some(0));
        self.note_use(request.image, true, false);
        if let Some(view) = self.plain_view(request.image) {
            return Ok(self.fetch_inline(view, &request, texel, level.unwrap_or(self.b.word(0))));
        }
        request.add(Role::Coordinate, texel);
        request.add(|_| Role::Lod, level);
        Ok(self.serve(ImageOperation::Fetch, &request))
    }

    fn write_texel(&mut self, inst: Instruction) -> Result<()> {
        let (mut request, extras) = (self.request(inst.word(0)?)?, Extras::parse(inst, 3)?);
        let (texel, components) = (self.texel(&request, inst.word(1)?, &extras)?, self.words(inst.word(2)?)?);
        self.note_use(request.image, false, true);
        self.epoch += 1;
        if let Some(view) = self.plain_view(request.image).filter(PlainView::is_easily_written) {
            self.write_inline(view, request.image, texel, &components);
        } else {
            request.add(Role::Coordinate, texel);
            request.add(Role::Component, components.into_iter().take(4));
            self.serve(ImageOperation::Write, &request);
        }
        Ok(())
    }

    fn sample(&mut self, inst: Instruction) -> Result<Values> {
        use Op::*;
        let b = self.b;
        let compares =
            matches!(inst.op, ImageSampleDrefExplicitLod | ImageSampleProjDrefExplicitLod | ImageDrefGather);
        let (mut request, mut coordinates) = (self.request(inst.word(2)?)?, self.words(inst.word(3)?)?);
        let (extras, axes) =
            (Extras::parse(inst, 4 + usize::from(compares || inst.op == ImageGather))?, request.axes());
        let mut reference = compares.then(|| self.word(inst.word(4)?)).transpose()?;
        let further = coordinates.get(axes).copied();
        coordinates.resize(axes, b.word(0));
        if let (ImageSampleProjExplicitLod | ImageSampleProjDrefExplicitLod, Some(divisor)) =
            (inst.op, further)
        {
            coordinates.iter_mut().chain(&mut reference).for_each(|value| *value = b.fdiv(*value, divisor));
        }
        request.add(Role::Coordinate, coordinates);
        request.add(|_| Role::Layer, further.filter(|_| request.ty.arrayed));
        request.add(|_| Role::Reference, reference);
        request.add(|_| Role::Lod, extras.lod.map(|id| self.word(id)).transpose()?);
        for (direction, id) in (0..).zip(extras.gradients.into_iter().flatten()) {
            request.add(|axis| Role::Gradient { direction, axis }, self.words(id)?.into_iter().take(axes));
        }
        request.add(
            Role::Offset,
            extras.offset.map(|id| self.words(id)).transpose()?.into_iter().flatten().take(axes),
        );
        [request.image, request.sampler].into_iter().for_each(|handle| self.note_use(handle, true, false));
        let gathered = match inst.op {
            ImageGather => Some(self.module.integer(inst.word(4)?)? as usize),
            ImageDrefGather => Some(0),
            _ => None,
        };
        let operation = gathered.map_or(ImageOperation::Sample, ImageOperation::Gather);
        let Some(offsets) = extras.four_offsets else {
            return Ok(self
                .sample_inline(&request, gathered)
                .unwrap_or_else(|| self.serve(operation, &request)));
        };
        // Each offset gives the first texel of a footprint, which a gather puts last.
        let gather = |offset: &[Value]| {
            let mut request = request.clone();
            request.add(Role::Offset, offset.iter().copied());
            request
        };
        let gathers: Vec<_> = self.words(offsets)?.chunks(2).take(4).map(gather).collect();
        Ok(gathers.into_iter().map(|request| self.serve(operation, &request)[3]).collect())
    }

    fn query_size(&mut self, inst: Instruction) -> Result<Values> {
        let (b, request) = (self.b, self.request(inst.word(2)?)?);
        let level = inst.optional(3).map_or(Ok(b.word(0)), |id| self.word(id))?;
        let extent = |axis| b.field(request.image, field::EXTENTS + axis, Ty::B32);
        let axes = if request.ty.dim == Dim::DimCube { 2 } else { request.axes() as u8 };
        let mut size: Values = (0..axes)
            .map(|axis| b.alu(Alu::UMax, &[b.shr(extent(axis), level), b.umin(extent(axis), 1)]))
            .collect();
        size.extend(request.ty.arrayed.then(|| b.field(request.image, field::LAYERS, Ty::B32)));
        Ok(size)
    }

    fn texel_pointer(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let first = 2 + usize::from(inst.op == Op::UntypedImageTexelPointerEXT);
        let pointer = self.pointer(inst.word(first)?)?;
        let ty = if first == 2 { pointer.pointee } else { inst.optional(2) }.unwrap_or(0);
        let handles = self.load(pointer, ty, false)?;
        let request = self.request_for(ty, &handles)?;
        let texel = self.texel(
            &request,
            inst.word(first + 1)?,
            &Extras { sample: inst.optional(first + 2), ..Extras::default() },
        )?;
        let (offset, exists) = Level::first(b, request.image).locate(
            b,
            texel,
            self.types.number(request.ty.sampled_type)?.bytes(),
        );
        let space = Space::Texel(request.image);
        let pointer =
            Pointer::new(space, b.select(exists, offset, b.word(u32::MAX)), Some(request.ty.sampled_type));
        self.objects.insert(inst.word(1)?, (inst.word(0)?, Object::Pointer(pointer)));
        Ok(())
    }

    pub fn image(&mut self, inst: Instruction) -> Result<bool> {
        use Op::*;
        let b = self.b;
        let mut query = |field| {
            self.request(inst.word(2)?)
                .map(|request| Values::from_slice(&[b.field(request.image, field, Ty::B32)]))
        };
        let words = match inst.op {
            ImageQueryLevels => query(field::LEVELS)?,
            ImageQuerySamples => query(field::SAMPLES)?,
            ImageQuerySize | ImageQuerySizeLod => self.query_size(inst)?,
            ImageFetch | ImageRead => self.read_texel(inst)?,
            ImageSampleExplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageGather
            | ImageDrefGather => self.sample(inst)?,
            ImageWrite => return self.write_texel(inst).map(|()| true),
            ImageTexelPointer | UntypedImageTexelPointerEXT => {
                return self.texel_pointer(inst).map(|()| true);
            }
            _ => return Ok(false),
        };
        let (count, width) =
            (self.types.get(inst.word(0)?)?.scalars, self.types.number(inst.word(0)?)?.width());
        let words =
            words.into_iter().take(count as usize).map(|word| b.resize(word, 32, width.max(32), false));
        self.define_packed(inst, words).map(|()| true)
    }
}
