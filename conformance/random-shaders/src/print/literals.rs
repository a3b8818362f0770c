//! Constants.

use crate::types::{Basic, Kind, Type};

pub fn literal(ty: &Type, value: &[u64]) -> String {
    match *ty {
        Type::Basic(basic) if basic.len == 1 => scalar_literal(basic, value[0]),
        Type::Basic(basic) if value.iter().all(|&bits| bits == value[0]) => {
            format!("{ty}({})", scalar_literal(basic.with_len(1), value[0]))
        }
        _ => {
            let mut rest = value;
            let part = |part: &Type| literal(part, rest.split_off(..part.scalars()).unwrap());
            format!("{ty}({})", Vec::from_iter(ty.parts().iter().map(part)).join(", "))
        }
    }
}

pub fn scalar_literal(ty: Basic, bits: u64) -> String {
    let number = ty.integer(bits);
    let digits = if bits < 10_000 { bits.to_string() } else { format!("{bits:#x}") };
    match (ty.kind, ty.bits) {
        (Kind::Bool, _) => (bits != 0).to_string(),
        (Kind::Float, 16) => format!("({:?}hf)", ty.float(bits)),
        (Kind::Float, 32) => format!("({:?})", ty.float(bits)),
        (Kind::Float, _) => format!("({:?}lf)", ty.float(bits)),
        (Kind::Unsigned, 32) => format!("{digits}u"),
        (Kind::Unsigned, 64) => format!("{digits}ul"),
        (Kind::Signed, 32) if number >= 0 => digits,
        _ if number.abs() < 100_000 => format!("{ty}({number})"),
        _ => format!("{ty}({digits}ul)"),
    }
}
