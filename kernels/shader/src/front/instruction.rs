//! Sends each instruction that is not control flow to the module of its family.

use softtensor_spirv::spv::Op;
use softtensor_spirv::{Instruction, Result, invalid, unsupported};

use super::{
    Lowering, arithmetic, composite, conversion, cooperative, derivatives, glsl, group, image, matrix, tensor,
};
use crate::ir::{Float, Number, Service};
use crate::library::convert;

/// Lowers an instruction that is not control flow.
#[inline(never)]
pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let handled = cx.memory(inst)?
        || cx.pointer_instruction(inst)?
        || composite::lower(cx, inst)?
        || arithmetic::lower(cx, inst)?
        || conversion::lower(cx, inst)?
        || matrix::lower(cx, inst)?
        || tensor::lower(cx, inst)?
        || image::lower(cx, inst)?
        || group::lower(cx, inst)?
        || derivatives::lower(cx, inst)?
        || cooperative::lower(cx, inst)?;
    match inst.op {
        _ if handled => {}
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => extended(cx, inst)?,
        Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => {}
        _ => return Err(unsupported!("{inst}")),
    }
    if cx.b.is_mistyped() {
        return Err(invalid!("an operand of {inst} has the wrong type"));
    }
    Ok(())
}

fn extended(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    match cx.module.import(inst.word(2)?)? {
        "GLSL.std.450" => glsl::lower(cx, inst),
        "NonSemantic.DebugPrintf" => print(cx, inst),
        name if name.starts_with("NonSemantic.") => Ok(()),
        name => Err(unsupported!("the extended instruction set {name:?}")),
    }
}

fn print(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let format = cx.module.string(inst.word(4)?)?.to_owned();
    cx.spend(format.len() as u64 / 16)?;
    let (mut args, mut numbers) = (Vec::new(), Vec::new());
    for &id in inst.rest(5) {
        let number = cx.number_of(id)?;
        for scalar in cx.scalars(id)? {
            args.push(match number {
                Number::Float(kind) => convert::convert_float(cx.b, scalar, kind, Float::F64),
                _ => cx.b.expect(scalar, number.ty()),
            });
            numbers.push(number);
        }
    }
    cx.b.call(Service::Print { format, numbers }, cx.may_write(), &args, &[]);
    Ok(())
}
