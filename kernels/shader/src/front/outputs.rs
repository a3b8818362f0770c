//! Output variables. They are private variables until the entry point ends, and are then exported.

use std::collections::BTreeMap;

use softtensor_spirv::spv::{BuiltIn, StorageClass};
use softtensor_spirv::{Id, Result, invalid, unsupported};

use super::Lowering;
use super::entry::Stage;
use super::locations::{self, Meaning, Scalar};
use super::pointer::Pointer;
use super::variables::Content;
use crate::ir::{Builder, Export, Number, Op, Ty, Value, Values, Varying};
use crate::library::numbers::{self, Reading};

struct Variable {
    pointer: Pointer,
    ty: Id,
    scalars: Vec<Scalar>,
}

pub struct Outputs(Vec<Variable>);

/// What an output holds until it is written. With this value it has no effect, and so is not exported.
fn unwritten(b: &Builder, scalar: &Scalar) -> Value {
    match scalar.meaning {
        Meaning::BuiltIn(BuiltIn::PointSize, _) => b.word(1f32.to_bits()),
        Meaning::BuiltIn(BuiltIn::SampleMask, _) => b.word(u32::MAX),
        Meaning::Varying(Varying(Varying::FIRST_CLIP_DISTANCE..)) => b.word(0),
        _ => b.undef(scalar.number.ty()),
    }
}

impl Outputs {
    /// Creates the output variables among `interface`.
    pub fn declare(cx: &mut Lowering, interface: &[Id]) -> Result<Self> {
        let b = cx.b;
        if cx.modes.stage == Stage::Fragment {
            cx.is_alive = Some(cx.cells.add([b.boolean(true)]));
        }
        let mut variables = Vec::new();
        for &id in interface {
            let variable = cx.module.variable(id)?;
            let Some(ty) = variable.data_type.filter(|_| variable.class == StorageClass::Output) else {
                continue;
            };
            let scalars = locations::flatten(cx, id, ty)?;
            let pointer = cx.private(id, variable)?;
            if variable.initializer.is_none() {
                let values: Values = scalars.iter().map(|scalar| unwritten(b, scalar)).collect();
                cx.store(pointer, ty, &values, Content::Computed)?;
            }
            variables.push(Variable { pointer, ty, scalars });
        }
        Ok(Self(variables))
    }

    /// The kind of number at each location.
    pub fn numbers(&self) -> BTreeMap<u8, Number> {
        let located = |scalar: &Scalar| match scalar.meaning {
            Meaning::Varying(Varying(word)) => Some((word / 4, scalar.number)),
            Meaning::BuiltIn(..) => None,
        };
        self.0.iter().flat_map(|variable| &variable.scalars).filter_map(located).collect()
    }

    pub fn export(&self, cx: &mut Lowering) -> Result<()> {
        let b = cx.b;
        for &Variable { pointer, ty, ref scalars } in &self.0 {
            for (scalar, value) in scalars.iter().zip(cx.load(pointer, ty, false)?) {
                if value != unwritten(b, scalar) {
                    export(b, scalar, value)?;
                }
            }
        }
        if let Some(is_alive) =
            cx.is_alive.map(|cell| cx.cells.read(cell)).filter(|&value| b.as_constant(value) != Some(1))
        {
            b.emit(Op::Export(Export::IsAlive), Ty::Void, &[is_alive]);
        }
        Ok(())
    }
}

fn export(b: &Builder, &Scalar { number, meaning, qualifiers }: &Scalar, value: Value) -> Result<()> {
    let reading = match number {
        Number::Bool => return Err(invalid!("an output is a boolean")),
        Number::Int { signed: true, .. } => Reading::Signed,
        _ => Reading::Unsigned,
    };
    let wide = numbers::unpack(b, value, number, reading);
    for (next, word) in (0..).zip(b.regroup(&[wide], b.ty(wide).width(), 32)) {
        let export = match meaning {
            Meaning::Varying(Varying(word)) if qualifiers.is_second => Export::SecondColor(word % 4),
            Meaning::Varying(Varying(first)) => Export::Varying(Varying(first + next)),
            Meaning::BuiltIn(BuiltIn::Position, component @ 0..4) => Export::Position(component as u8),
            Meaning::BuiltIn(BuiltIn::PointSize, _) => Export::PointSize,
            Meaning::BuiltIn(BuiltIn::FragDepth, _) => Export::Depth,
            Meaning::BuiltIn(BuiltIn::SampleMask, 0) => Export::SampleMask,
            Meaning::BuiltIn(BuiltIn::SampleMask, _) => continue,
            Meaning::BuiltIn(builtin, _) => return Err(unsupported!("the output {builtin:?}")),
        };
        b.emit(Op::Export(export), Ty::Void, &[word]);
    }
    Ok(())
}
