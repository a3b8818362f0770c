//! Cube maps as arrays of faces, by the rules of `softtensor-image`.

use softtensor_image::CUBE_FACES;

use super::maths;
use crate::ir::{Alu, Builder, Value};

/// `value` with the sign that coordinate `index` has on the faces of `axis`. `side` is negative on the second.
fn signed_on_face(b: &Builder, value: Value, axis: usize, index: usize, side: Value) -> Value {
    let [first, second] = [0, 1].map(|face| CUBE_FACES[2 * axis + face][index].1);
    let value = if first < 0.0 { b.fneg(value) } else { value };
    if first == second { value } else { b.apply_sign(value, side) }
}

/// Where a direction meets its face, from 0 to 1, and the face's number. Ties go to z, then to y.
pub fn project_on_cube(b: &Builder, direction: [Value; 3]) -> [Value; 3] {
    let [x, y, z] = direction.map(|component| b.fabs(component));
    let (is_x, is_z) = (b.flt(y, x), b.not(b.flt(z, b.fmax(x, y))));
    let by_axis = |of: &dyn Fn(usize) -> Value| b.select(is_z, of(2), b.select(is_x, of(0), of(1)));
    let [s, t, major] = [0, 1, 2].map(|index| {
        by_axis(&|axis| {
            signed_on_face(b, direction[CUBE_FACES[2 * axis][index].0], axis, index, direction[axis])
        })
    });
    let face = b.add(by_axis(&|axis| b.word(2 * axis as u32)), b.shr(by_axis(&|axis| direction[axis]), 31));
    let [s, t] = [s, t].map(|coordinate| b.fma(b.fdiv(coordinate, major), 0.5, 0.5));
    [s, t, face]
}

/// The texel of the neighbouring face that stands for one just beyond an edge. At a corner it is one of the
/// three that meet there.
pub fn across_edge(b: &Builder, side: Value, [x, y, layer]: [Value; 3]) -> [Value; 3] {
    let (face, last, length) = (b.urem(layer, 6), b.sub(side, 1), b.unary(Alu::SToF, side));
    let within = |index| b.smin(b.smax(index, 0), last);
    let y = b.select(b.ult(x, side), y, within(y));
    // Folding the overhang down the side of the cube keeps the other coordinate in the middle of its texel.
    let [s, t] = [x, y].map(|index| {
        maths::fclamp(b, b.fsub(b.fdiv(b.fma(b.unary(Alu::SToF, index), 2.0, 1.0), length), 1.0), -1.0, 1.0)
    });
    let on_face = [s, t, b.fsub(b.like(s, 1.0), maths::reciprocal(b, length))];
    let direction = [0, 1, 2].map(|component| {
        let of = |axis: usize| {
            let index = CUBE_FACES[2 * axis].iter().position(|source| source.0 == component).unwrap_or(0);
            signed_on_face(b, on_face[index], axis, index, b.shl(face, 31))
        };
        b.select(b.ult(face, 2), of(0), b.select(b.ult(face, 4), of(1), of(2)))
    });
    let [s, t, neighbour] = project_on_cube(b, direction);
    let [x, y] = [s, t].map(|coordinate| within(b.unary(Alu::FToS, b.fmul(coordinate, length))));
    [x, y, b.add(b.sub(layer, face), neighbour)]
}
