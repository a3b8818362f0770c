//! Input variables. A scalar is only computed where it is loaded, so that it ties up no register before.

use softtensor_spirv::spv::{BuiltIn, GlslStd450Op as Glsl, StorageClass};
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};

use super::entry::Stage;
use super::locations::{self, Meaning, Scalar};
use super::pointer::{Pointer, Space};
use super::types::MatrixLayout;
use super::{Lowering, Object};
use super::{arithmetic, group};
use crate::ir::{Alu, Builtin, Float, Number, Op, Ty, Value, Values, Varying};
use crate::library::fragment;
use crate::library::numbers::{self, Reading};

/// Creates the input variables among `interface`. Returns whether one makes the shader run for each sample.
pub fn declare(cx: &mut Lowering, interface: &[Id]) -> Result<bool> {
    for &id in interface {
        let variable = cx.module.variable(id)?;
        let Some(ty) = variable.data_type.filter(|_| variable.class == StorageClass::Input) else { continue };
        let scalars = locations::flatten(cx, id, ty)?;
        let space = Space::Input { first: cx.inputs.len(), count: scalars.len() };
        cx.inputs.extend(scalars);
        cx.objects.insert(
            id,
            (variable.pointer_type, Object::Pointer(Pointer::new(space, cx.b.word(0), Some(ty)))),
        );
    }
    Ok(cx.inputs.iter().any(|scalar| {
        scalar.qualifiers.is_at_sample
            || matches!(scalar.meaning, Meaning::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _))
    }))
}

/// Loads a `ty`. A fragment's inputs are interpolated `at` that place in the pixel, or else as they are declared.
pub fn load(cx: &mut Lowering, pointer: Pointer, ty: Id, at: Option<[Value; 2]>) -> Result<Values> {
    let b = cx.b;
    let Space::Input { first, count } = pointer.space else {
        return Err(invalid!("a pointer is not to an input"));
    };
    let mut values = Values::new();
    for (index, (number, _)) in (0u32..).zip(cx.flatten(ty, MatrixLayout::default())?) {
        let position = b.add(pointer.offset, index);
        let scalars = &cx.inputs[first..first + count];
        values.push(match b.as_constant(position).and_then(|position| scalars.get(position as usize)) {
            Some(&scalar) => read(cx, scalar, at)?,
            None => {
                let candidates: Values =
                    scalars.iter().map(|&scalar| read(cx, scalar, at)).collect::<Result<_>>()?;
                cx.spend(count as u64)?;
                cx.pick(candidates.into_iter(), position, number.ty())
            }
        });
    }
    Ok(values)
}

fn read(
    cx: &Lowering,
    Scalar { number, meaning, qualifiers }: Scalar,
    at: Option<[Value; 2]>,
) -> Result<Value> {
    let b = cx.b;
    let varying = match meaning {
        Meaning::BuiltIn(which, index) => {
            return Ok(builtin(cx, which)?.get(index as usize).copied().unwrap_or(b.word(0)));
        }
        Meaning::Varying(varying) => varying,
    };
    let word = |next| b.builtin(Builtin::Input(Varying(varying.0 + next)));
    let is_interpolated = cx.modes.stage == Stage::Fragment && !qualifiers.is_flat;
    let wide = match number {
        Number::Float(Float::F16 | Float::F32) if is_interpolated => {
            let declared = if qualifiers.is_at_centroid { Builtin::Centroid } else { Builtin::ShadedAt };
            let place = at.unwrap_or_else(|| [0, 1].map(|axis| b.builtin(declared(axis))));
            b.emit(
                Op::Interpolate { varying, has_perspective: !qualifiers.has_no_perspective },
                Ty::B32,
                &place,
            )
        }
        Number::Bool => return Err(invalid!("an input is a boolean")),
        _ if number.width() == 64 => b.regroup(&[word(0), word(1)], 32, 64)[0],
        _ => word(0),
    };
    Ok(numbers::pack(b, wide, number))
}

/// `interpolateAtCentroid` and its like, whose operands start at `first`.
pub fn interpolate(cx: &mut Lowering, inst: Instruction, op: Glsl, first: usize) -> Result<()> {
    let b = cx.b;
    let place = match op {
        Glsl::InterpolateAtCentroid => [0, 1].map(|axis| b.builtin(Builtin::Centroid(axis))),
        Glsl::InterpolateAtSample => {
            let number = cx.index(inst.word(first + 1)?, 32)?;
            fragment::sample_position(b, b.builtin(Builtin::SampleCount), number)
        }
        _ => {
            let offsets = arithmetic::apply(cx, inst, first + 1, Reading::Unsigned, &|_, [offset]| {
                b.fadd(offset, 0.5)
            })?;
            let place: [Value; 2] =
                offsets[..].try_into().map_err(|_| invalid!("the offset of {op:?} is not two floats"))?;
            place.map(|value| b.expect(value, Ty::B32))
        }
    };
    let pointer = cx.pointer(inst.word(first)?)?;
    let values = load(cx, pointer, inst.word(0)?, Some(place))?;
    cx.define(inst, values)
}

/// Three numbers by which a message can name the invocation.
pub fn invocation_name(cx: &Lowering) -> Result<Values> {
    let b = cx.b;
    let names = match cx.modes.stage {
        Stage::Compute => return builtin(cx, BuiltIn::GlobalInvocationId),
        Stage::Vertex => [Builtin::VertexIndex, Builtin::InstanceIndex, Builtin::ViewIndex],
        Stage::Fragment => [Builtin::Pixel(0), Builtin::Pixel(1), Builtin::SampleId],
    };
    Ok(names.into_iter().map(|name| b.builtin(name)).collect())
}

/// The components of a built-in input.
fn builtin(cx: &Lowering, builtin: BuiltIn) -> Result<Values> {
    let (b, size) = (cx.b, cx.modes.local_size);
    let axes = |component: &dyn Fn(u8) -> Value| (0..3).map(component).collect();
    let scalar = |value| Values::from_slice(&[value]);
    let subgroup = || group::whole_subgroup(cx);
    let own_bit = || subgroup().only(subgroup().lane());
    let lanes = |bits| group::ballot_words(b, b.and(bits, subgroup().all_lanes()));
    let float = |value| b.unary(Alu::SToF, value);
    let window = |axis| b.fadd(float(b.builtin(Builtin::Pixel(axis))), b.builtin(Builtin::ShadedAt(axis)));
    let pair = |builtin: fn(u8) -> Builtin| (0..2).map(|axis| b.builtin(builtin(axis))).collect();
    Ok(match builtin {
        BuiltIn::LocalInvocationId => axes(&|axis| b.builtin(Builtin::LocalId(axis))),
        BuiltIn::WorkgroupId => axes(&|axis| b.builtin(Builtin::GroupId(axis))),
        BuiltIn::NumWorkgroups => axes(&|axis| b.builtin(Builtin::GroupCount(axis))),
        BuiltIn::WorkgroupSize => axes(&|axis| b.word(size[usize::from(axis)])),
        BuiltIn::GlobalInvocationId => axes(&|axis| {
            let first = b.mul(b.builtin(Builtin::GroupId(axis)), size[usize::from(axis)]);
            b.add(first, b.builtin(Builtin::LocalId(axis)))
        }),
        BuiltIn::LocalInvocationIndex => scalar(b.builtin(Builtin::LocalIndex)),
        BuiltIn::SubgroupId => scalar(group::subgroup_id(cx)),
        BuiltIn::SubgroupLocalInvocationId => scalar(subgroup().lane()),
        BuiltIn::SubgroupSize => scalar(b.word(cx.subgroup_size)),
        BuiltIn::NumSubgroups => scalar(b.word(size.iter().product::<u32>().div_ceil(cx.subgroup_size))),
        BuiltIn::SubgroupEqMask => lanes(own_bit()),
        BuiltIn::SubgroupLtMask => lanes(b.sub(own_bit(), 1)),
        BuiltIn::SubgroupLeMask => lanes(b.sub(b.shl(own_bit(), 1), 1)),
        BuiltIn::SubgroupGeMask => lanes(b.neg(own_bit())),
        BuiltIn::SubgroupGtMask => lanes(b.neg(b.shl(own_bit(), 1))),
        BuiltIn::DeviceIndex => scalar(b.word(0)),
        BuiltIn::VertexIndex => scalar(b.builtin(Builtin::VertexIndex)),
        BuiltIn::InstanceIndex => scalar(b.builtin(Builtin::InstanceIndex)),
        BuiltIn::BaseVertex => scalar(b.builtin(Builtin::BaseVertex)),
        BuiltIn::BaseInstance => scalar(b.builtin(Builtin::BaseInstance)),
        BuiltIn::DrawIndex => scalar(b.builtin(Builtin::DrawIndex)),
        BuiltIn::ViewIndex => scalar(b.builtin(Builtin::ViewIndex)),
        BuiltIn::FragCoord => {
            [window(0), window(1), b.builtin(Builtin::Depth), b.builtin(Builtin::InverseW)].into()
        }
        BuiltIn::PointCoord => pair(Builtin::PointCoord),
        BuiltIn::SamplePosition => pair(Builtin::ShadedAt),
        BuiltIn::FrontFacing => scalar(b.ne(b.builtin(Builtin::IsFrontFacing), 0)),
        BuiltIn::HelperInvocation => scalar(b.not(cx.may_write())),
        BuiltIn::SampleId => scalar(b.builtin(Builtin::SampleId)),
        BuiltIn::SampleMask => scalar(b.builtin(Builtin::SampleMask)),
        _ => return Err(unsupported!("the built-in {builtin:?}")),
    })
}
