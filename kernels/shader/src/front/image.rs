//! Image instructions. Each becomes a call, which is expanded once its descriptors are known.

use softtensor_spirv::spv::{Dim, ImageOperands, Op};
use softtensor_spirv::{Id, ImageType, Instruction, Result, Type, invalid, unsupported};

use super::pointer::{Pointer, Space};
use super::{Lowering, Object};
use crate::ir::{
    Alu, Builtin, ImageCall, ImageOperation, ImageShape, Number, Role, Service, Stability, Ty, Value, Values,
    field,
};
use crate::library::fragment;
use crate::library::numbers::{self, Reading};
use crate::library::texels::Level;

/// About how many values the access to a texel becomes, and how many a filtered sample does.
const TEXEL_SIZE: usize = 20;
const SAMPLE_SIZE: usize = 100;

/// An image instruction's descriptors and operands.
#[derive(Clone)]
struct Request {
    ty: ImageType,
    image: Value,
    sampler: Value,
    operands: Vec<(Role, Value)>,
}

impl Request {
    fn add(&mut self, role: impl Fn(u8) -> Role, values: impl IntoIterator<Item = Value>) {
        self.operands.extend((0..).zip(values).map(|(index, value)| (role(index), value)));
    }

    /// The number of coordinates that are not a layer.
    fn axes(&self) -> usize {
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
    bias: Option<Id>,
    min_lod: Option<Id>,
    lod: Option<Id>,
    gradients: Option<[Id; 2]>,
    offset: Option<Id>,
    four_offsets: Option<Id>,
    sample: Option<Id>,
}

impl Extras {
    fn parse(inst: Instruction, first: usize) -> Result<Self> {
        let flags = ImageOperands::from_bits_truncate(inst.optional(first).unwrap_or(0));
        if flags.intersects(ImageOperands::OFFSETS) {
            return Err(unsupported!("{inst} with the operands {flags:?}"));
        }
        let mut position = first;
        let mut take = |flag| {
            let present = flags.contains(flag);
            position += usize::from(present);
            present.then(|| inst.word(position)).transpose()
        };
        Ok(Self {
            bias: take(ImageOperands::BIAS)?,
            lod: take(ImageOperands::LOD)?,
            gradients: take(ImageOperands::GRAD)?.zip(take(ImageOperands::GRAD)?).map(Into::into),
            offset: take(ImageOperands::CONST_OFFSET)?.or(take(ImageOperands::OFFSET)?),
            four_offsets: take(ImageOperands::CONST_OFFSETS)?,
            sample: take(ImageOperands::SAMPLE)?,
            min_lod: take(ImageOperands::MIN_LOD)?,
        })
    }
}

fn request_for(cx: &Lowering, ty: Id, handles: &[Value]) -> Result<Request> {
    let ty = if let Type::SampledImage { image } = *cx.module.ty(ty)? { image } else { ty };
    match (cx.module.ty(ty)?, handles) {
        (&Type::Image(ty), &[image, .., sampler] | &[image @ sampler]) => {
            let [image, sampler] = [image, sampler].map(|handle| cx.b.expect(handle, Ty::B32));
            Ok(Request { ty, image, sampler, operands: Vec::new() })
        }
        _ => Err(invalid!("%{ty} is not an image type")),
    }
}

fn request(cx: &mut Lowering, id: Id) -> Result<Request> {
    let (ty, handles) = (cx.type_of(id)?, cx.scalars(id)?);
    request_for(cx, ty, &handles)
}

/// The scalars of `id` as singles or as 32-bit integers.
fn words(cx: &mut Lowering, id: Id) -> Result<Values> {
    let ty = cx.type_of(id)?;
    let (b, number) = (cx.b, cx.types.number(cx.innermost(ty)?.0)?);
    let reading =
        if let Number::Int { signed: false, .. } = number { Reading::Unsigned } else { Reading::Signed };
    let word = |value| match (numbers::unpack(b, value, number, reading), number) {
        (wide, Number::Int { width: 64, .. }) => b.unary(Alu::Narrow, wide),
        (word, _) => b.expect(word, Ty::B32),
    };
    Ok(cx.scalars(id)?.into_iter().map(word).collect())
}

fn word(cx: &mut Lowering, id: Id) -> Result<Value> {
    words(cx, id)?.first().copied().ok_or_else(|| invalid!("%{id} is not a number"))
}

/// The three integer coordinates of a texel: the third counts slices, or layers and samples.
fn texel(cx: &mut Lowering, request: &Request, coordinate: Id, extras: &Extras) -> Result<[Value; 3]> {
    let (b, given, axes) = (cx.b, words(cx, coordinate)?, request.axes());
    let offsets = extras.offset.map(|id| words(cx, id)).transpose()?.unwrap_or_default();
    let nth = |values: &[Value], index| values.get(index).copied().unwrap_or(b.word(0));
    let mut texel = [0, 1, 2]
        .map(|axis| if axis < axes { b.add(nth(&given, axis), nth(&offsets, axis)) } else { b.word(0) });
    if request.ty.arrayed && axes < 3 {
        texel[2] = nth(&given, axes);
    }
    if request.ty.dim == Dim::DimSubpassData {
        let own = [Builtin::Pixel(0), Builtin::Pixel(1), Builtin::ViewIndex];
        texel = [0, 1, 2].map(|axis| b.add(texel[axis], b.builtin(own[axis])));
    }
    if let Some(sample) = extras.sample.filter(|_| request.ty.multisampled) {
        let (sample, samples) = (word(cx, sample)?, b.field(request.image, field::SAMPLES, Ty::B32));
        let exists = b.and(b.ult(sample, samples), b.ult(texel[2], 1 << 24));
        texel[2] = b.select(exists, b.add(b.mul(texel[2], samples), sample), b.word(u32::MAX));
    }
    Ok(texel)
}

fn serve(cx: &mut Lowering, operation: ImageOperation, request: &Request) -> Values {
    let (roles, values): (Vec<_>, Vec<_>) = request.operands.iter().copied().unzip();
    let results = if operation == ImageOperation::Write { &[][..] } else { &[Ty::B32; 4] };
    let args = [&[request.image, request.sampler], &values[..]].concat();
    let shape = ImageShape { axes: request.axes() as u8, is_cube: request.ty.dim == Dim::DimCube };
    let call =
        ImageCall { operation, shape, roles, stability: Stability::Epoch(cx.epoch), arrays: [None; 2] };
    cx.deferred_size += if matches!(operation, ImageOperation::Fetch | ImageOperation::Write) {
        TEXEL_SIZE
    } else {
        SAMPLE_SIZE
    };
    let mask = if results.is_empty() { cx.may_write() } else { cx.b.boolean(true) };
    cx.b.call(Service::Image(call), mask, &args, results)
}

fn read_texel(cx: &mut Lowering, inst: Instruction) -> Result<Values> {
    let (mut request, extras) = (request(cx, inst.word(2)?)?, Extras::parse(inst, 4)?);
    let texel = texel(cx, &request, inst.word(3)?, &extras)?;
    let level =
        extras.lod.map(|id| word(cx, id)).transpose()?.filter(|&level| cx.b.as_constant(level) != Some(0));
    cx.note_use(request.image, true, false);

    request.add(Role::Coordinate, texel);
    request.add(|_| Role::Lod, level);
    Ok(serve(cx, ImageOperation::Fetch, &request))
}

fn write_texel(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let (mut request, extras) = (request(cx, inst.word(0)?)?, Extras::parse(inst, 3)?);
    let (texel, components) = (texel(cx, &request, inst.word(1)?, &extras)?, words(cx, inst.word(2)?)?);
    cx.note_use(request.image, false, true);
    cx.epoch += 1;

    request.add(Role::Coordinate, texel);
    request.add(Role::Component, components.into_iter().take(4));
    serve(cx, ImageOperation::Write, &request);
    Ok(())
}

fn sample(cx: &mut Lowering, inst: Instruction) -> Result<Values> {
    use Op::*;
    let b = cx.b;
    let projects = matches!(
        inst.op,
        ImageSampleProjExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
    );
    let compares = matches!(
        inst.op,
        ImageSampleDrefExplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageDrefGather
    );
    let is_implicit = matches!(
        inst.op,
        ImageSampleImplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageQueryLod
    );
    let (mut request, mut coordinates) = (request(cx, inst.word(2)?)?, words(cx, inst.word(3)?)?);
    let (extras, axes) =
        (Extras::parse(inst, 4 + usize::from(compares || inst.op == ImageGather))?, request.axes());
    let mut reference = compares.then(|| word(cx, inst.word(4)?)).transpose()?;
    let further = coordinates.get(axes).copied();
    coordinates.resize(axes, b.word(0));
    if let Some(divisor) = further.filter(|_| projects) {
        coordinates.iter_mut().chain(&mut reference).for_each(|value| *value = b.fdiv(*value, divisor));
    }
    for direction in (0..2).filter(|_| is_implicit) {
        let changes =
            coordinates.iter().map(|&coordinate| fragment::derivative(b, coordinate, direction, false));
        request.add(|axis| Role::Gradient { direction, axis }, changes);
    }
    request.add(Role::Coordinate, coordinates);
    request.add(|_| Role::Layer, further.filter(|_| request.ty.arrayed));
    request.add(|_| Role::Reference, reference);
    for (role, id) in [(Role::Lod, extras.lod), (Role::Bias, extras.bias), (Role::MinLod, extras.min_lod)] {
        request.add(|_| role, id.map(|id| word(cx, id)).transpose()?);
    }
    for (direction, id) in (0..).zip(extras.gradients.into_iter().flatten()) {
        request.add(|axis| Role::Gradient { direction, axis }, words(cx, id)?.into_iter().take(axes));
    }
    request.add(
        Role::Offset,
        extras.offset.map(|id| words(cx, id)).transpose()?.into_iter().flatten().take(axes),
    );
    [request.image, request.sampler].into_iter().for_each(|handle| cx.note_use(handle, true, false));
    let operation = match inst.op {
        ImageGather => ImageOperation::Gather(cx.module.integer(inst.word(4)?)? as usize),
        ImageDrefGather => ImageOperation::Gather(0),
        ImageQueryLod => ImageOperation::QueryLod,
        _ => ImageOperation::Sample,
    };
    let Some(offsets) = extras.four_offsets else {
        return Ok(serve(cx, operation, &request));
    };
    // Each offset gives the first texel of a footprint, which a gather puts last.
    let gather = |offset: &[Value]| {
        let mut request = request.clone();
        request.add(Role::Offset, offset.iter().copied());
        request
    };
    let gathers: Vec<_> = words(cx, offsets)?.chunks(2).take(4).map(gather).collect();
    Ok(gathers.into_iter().map(|request| serve(cx, operation, &request)[3]).collect())
}

fn query_size(cx: &mut Lowering, inst: Instruction) -> Result<Values> {
    let (b, request) = (cx.b, request(cx, inst.word(2)?)?);
    let level = inst.optional(3).map_or(Ok(b.word(0)), |id| word(cx, id))?;
    let extent = |axis| b.field(request.image, field::EXTENTS + axis, Ty::B32);
    let axes = if request.ty.dim == Dim::DimCube { 2 } else { request.axes() as u8 };
    let mut size: Values = (0..axes)
        .map(|axis| b.alu(Alu::UMax, &[b.shr(extent(axis), level), b.umin(extent(axis), 1)]))
        .collect();
    size.extend(request.ty.arrayed.then(|| b.field(request.image, field::LAYERS, Ty::B32)));
    Ok(size)
}

fn texel_pointer(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let b = cx.b;
    let first = 2 + usize::from(inst.op == Op::UntypedImageTexelPointerEXT);
    let pointer = cx.pointer(inst.word(first)?)?;
    let ty = if first == 2 { pointer.pointee } else { inst.optional(2) }.unwrap_or(0);
    let handles = cx.load(pointer, ty, false)?;
    let request = request_for(cx, ty, &handles)?;
    let texel = texel(
        cx,
        &request,
        inst.word(first + 1)?,
        &Extras { sample: inst.optional(first + 2), ..Extras::default() },
    )?;
    let bytes = cx.types.number(request.ty.sampled_type)?.bytes();
    let level = |is_huge| Level::first(b, request.image, is_huge);
    let is_huge = b.ne(b.field(request.image, field::HUGE, Ty::B32), 0);
    let place = b.replace_where(is_huge, &level(false).locate(b, texel, bytes), || {
        Values::from_slice(&level(true).locate(b, texel, bytes))
    });
    let (offset, exists) = (place[1], level(false).contains(b, texel));
    cx.note_use(request.image, true, true);
    let space = Space::Texel(place[0]);
    let pointer =
        Pointer::new(space, b.select(exists, offset, b.word(u32::MAX)), Some(request.ty.sampled_type));
    cx.objects.insert(inst.word(1)?, (inst.word(0)?, Object::Pointer(pointer)));
    Ok(())
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Op::*;
    let b = cx.b;
    let mut query = |field| {
        request(cx, inst.word(2)?)
            .map(|request| Values::from_slice(&[b.field(request.image, field, Ty::B32)]))
    };
    let words = match inst.op {
        ImageQueryLevels => query(field::LEVELS)?,
        ImageQuerySamples => query(field::SAMPLES)?,
        ImageQuerySize | ImageQuerySizeLod => query_size(cx, inst)?,
        ImageFetch | ImageRead => read_texel(cx, inst)?,
        ImageSampleExplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjExplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageSampleImplicitLod
        | ImageSampleDrefImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageQueryLod
        | ImageGather
        | ImageDrefGather => sample(cx, inst)?,
        ImageWrite => return write_texel(cx, inst).map(|()| true),
        ImageTexelPointer | UntypedImageTexelPointerEXT => {
            return texel_pointer(cx, inst).map(|()| true);
        }
        _ => return Ok(false),
    };
    let (count, width) = (cx.types.get(inst.word(0)?)?.scalars, cx.types.number(inst.word(0)?)?.width());
    let words = words.into_iter().take(count as usize).map(|word| b.resize(word, 32, width.max(32), false));
    cx.define_packed(inst, words).map(|()| true)
}
