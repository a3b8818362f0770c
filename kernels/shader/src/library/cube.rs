//! Cube maps as arrays of faces.

use super::image::Request;
use super::maths;
use crate::ir::{Alu, Builder, ImageShape, Role, Ty, Value, field};

/// For each face, the axes of a direction that give its s, t and major coordinates, and their signs.
const CUBE_FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// `value` with the sign that coordinate `index` has on the faces of `axis`. `side` is negative on the second.
fn signed_on_face(b: &Builder, value: Value, axis: usize, index: usize, side: Value) -> Value {
    let [first, second] = [0, 1].map(|face| CUBE_FACES[2 * axis + face][index].1);
    let value = if first < 0.0 { b.fneg(value) } else { value };
    if first == second { value } else { b.apply_sign(value, side) }
}

/// The face that a direction points at. Ties go to z, then to y.
struct Face {
    direction: [Value; 3],
    is_x: Value,
    is_z: Value,
}

impl Face {
    fn new(b: &Builder, direction: [Value; 3]) -> Self {
        let [x, y, z] = direction.map(|component| b.fabs(component));
        Self { direction, is_x: b.flt(y, x), is_z: b.not(b.flt(z, b.fmax(x, y))) }
    }

    fn by_axis(&self, b: &Builder, of: impl Fn(usize) -> Value) -> Value {
        b.select(self.is_z, of(2), b.select(self.is_x, of(0), of(1)))
    }

    fn number(&self, b: &Builder) -> Value {
        b.add(
            self.by_axis(b, |axis| b.word(2 * axis as u32)),
            b.shr(self.by_axis(b, |axis| self.direction[axis]), 31),
        )
    }

    /// The s, t and major coordinates of a vector.
    fn coordinates(&self, b: &Builder, vector: [Value; 3]) -> [Value; 3] {
        [0, 1, 2].map(|index| {
            self.by_axis(b, |axis| {
                signed_on_face(b, vector[CUBE_FACES[2 * axis][index].0], axis, index, self.direction[axis])
            })
        })
    }

    /// Where the direction meets the face, from 0 to 1.
    fn place(&self, b: &Builder) -> [Value; 2] {
        let [s, t, major] = self.coordinates(b, self.direction);
        [s, t].map(|coordinate| b.fma(b.fdiv(coordinate, major), 0.5, 0.5))
    }

    /// How that place changes when the direction changes by `gradient`.
    fn change(&self, b: &Builder, gradient: [Value; 3]) -> [Value; 2] {
        let [at, change] = [self.direction, gradient].map(|vector| self.coordinates(b, vector));
        let scale = b.fdiv(b.like(at[2], 0.5), b.fmul(at[2], at[2]));
        [0, 1].map(|axis| b.fmul(b.fma(at[2], change[axis], b.fneg(b.fmul(at[axis], change[2]))), scale))
    }
}

/// A request of a cube map as one of an array of faces.
pub fn on_face(b: &Builder, request: &Request) -> Request {
    let vector = |role: &dyn Fn(u8) -> Role| {
        Some([request.get(role(0))?, request.get(role(1))?, request.get(role(2))?])
    };
    let face = Face::new(b, vector(&Role::Coordinate).unwrap_or([b.word(0); 3]));
    let mut flat = Request { shape: ImageShape { axes: 2, is_cube: false }, ..request.clone() };
    flat.operands.retain(|(role, _)| matches!(role, Role::Lod | Role::Bias | Role::MinLod | Role::Reference));
    flat.operands.extend((0..2).map(Role::Coordinate).zip(face.place(b)));
    for direction in 0..2 {
        let role = |axis| Role::Gradient { direction, axis };
        flat.operands.extend(
            (0..2).map(role).zip(vector(&role).into_iter().flat_map(|gradient| face.change(b, gradient))),
        );
    }
    let last = b.unary(Alu::SToF, b.sub(b.field(request.image, field::LAYERS, Ty::B32), 1));
    let cube = request
        .get(Role::Layer)
        .map_or(b.word(0), |layer| b.fmin(b.fmax(b.unary(Alu::RoundEven, layer), 0.0), last));
    flat.set(Role::Layer, b.fma(cube, 6.0, b.unary(Alu::SToF, face.number(b))));
    flat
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
    let neighbour = Face::new(b, direction);
    let [x, y] = neighbour.place(b).map(|coordinate| within(b.unary(Alu::FToS, b.fmul(coordinate, length))));
    [x, y, b.add(b.sub(layer, face), neighbour.number(b))]
}
