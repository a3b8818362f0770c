//! Random choices and numbers, from the thread's seeded generator.

use crate::tree::{Expr, Op};
use crate::types::{Basic, Kind, Type, Value};

pub fn chance(probability: f64) -> bool {
    fastrand::f64() < probability
}

pub fn pick<T: Clone>(choices: &[T]) -> T {
    choices[fastrand::usize(..choices.len())].clone()
}

/// One of the items, if there is any.
pub fn any_of<T: Clone>(items: impl Iterator<Item = T>) -> Option<T> {
    fastrand::choice(Vec::from_iter(items))
}

/// The bits of a finite scalar, with a taste for small numbers and edges.
pub fn scalar(ty: Basic) -> u64 {
    let power = 1i128 << fastrand::u32(..ty.bits);
    match ty.kind {
        Kind::Bool => fastrand::u64(..2),
        Kind::Float => ty.round(match fastrand::u32(..4) {
            0 => pick(&[0.0, 1.0, -1.0, 0.5, 2.0, 255.0, 1e-4, 60000.0]),
            1 => f64::from(fastrand::i32(-20..20)) / 2.0,
            _ => (fastrand::f64() - 0.5) * pick(&[2.0, 20.0, 2000.0]),
        }),
        _ => ty.wrap(match fastrand::u32(..10) {
            0..=2 => fastrand::i128(0..9),
            3 => fastrand::i128(-8..100),
            4 => power,
            5 => power - 1,
            6 => pick(&[-1, -power, power + 1, 1 << (ty.bits - 1), (1 << (ty.bits - 1)) - 1]),
            7 => fastrand::i128(0..power),
            _ => fastrand::i128(..),
        }),
    }
}

pub fn value(ty: &Type) -> Value {
    match ty {
        Type::Basic(basic) if chance(0.3) => Value::from_elem(scalar(*basic), basic.len as usize),
        Type::Basic(basic) => (0..basic.len).map(|_| scalar(*basic)).collect(),
        _ => ty.parts().iter().flat_map(value).collect(),
    }
}

pub fn literal(ty: impl Into<Type>) -> Expr {
    let ty = ty.into();
    Expr::new(ty.clone(), Op::Literal(value(&ty)), [])
}

/// Memory full of scalars. Some have any bits, which for floats includes NaNs and subnormal numbers.
pub fn contents(ty: Basic, bytes: usize) -> Vec<u8> {
    let arbitrary = pick(&[0.05, 0.05, 0.3, 1.0]);
    let mut contents = vec![0; bytes];
    for element in contents.chunks_mut(ty.bits as usize / 8) {
        let bits = if chance(arbitrary) { fastrand::u64(..) } else { scalar(ty) };
        element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
    }
    contents
}
