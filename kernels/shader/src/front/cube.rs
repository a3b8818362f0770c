//! Cube maps as arrays of faces, by the rules of `softtensor-image`.

use softtensor_image::CUBE_FACES;

use crate::ir::{Alu, Builder, Value};

impl Builder {
    /// `value` with the sign that coordinate `index` has on the faces of `axis`. `side` is negative on the second.
    fn signed_on_face(&self, value: Value, axis: usize, index: usize, side: Value) -> Value {
        let [first, second] = [0, 1].map(|face| CUBE_FACES[2 * axis + face][index].1);
        let value = if first < 0.0 { self.fneg(value) } else { value };
        if first == second { value } else { self.apply_sign(value, side) }
    }

    /// Where a direction meets its face, from 0 to 1, and the face's number. Ties go to z, then to y.
    pub fn project_on_cube(&self, direction: [Value; 3]) -> [Value; 3] {
        let [x, y, z] = direction.map(|component| self.fabs(component));
        let (is_x, is_z) = (self.flt(y, x), self.not(self.flt(z, self.fmax(x, y))));
        let by_axis = |of: &dyn Fn(usize) -> Value| self.select(is_z, of(2), self.select(is_x, of(0), of(1)));
        let [s, t, major] = [0, 1, 2].map(|index| {
            by_axis(&|axis| {
                self.signed_on_face(direction[CUBE_FACES[2 * axis][index].0], axis, index, direction[axis])
            })
        });
        let face = self
            .add(by_axis(&|axis| self.word(2 * axis as u32)), self.shr(by_axis(&|axis| direction[axis]), 31));
        let [s, t] = [s, t].map(|coordinate| self.fma(self.fdiv(coordinate, major), 0.5, 0.5));
        [s, t, face]
    }

    /// The texel of the neighbouring face that stands for one just beyond an edge. At a corner it is one of the
    /// three that meet there.
    pub fn across_edge(&self, side: Value, [x, y, layer]: [Value; 3]) -> [Value; 3] {
        let (face, last, length) = (self.urem(layer, 6), self.sub(side, 1), self.unary(Alu::SToF, side));
        let within = |index| self.smin(self.smax(index, 0), last);
        let y = self.select(self.ult(x, side), y, within(y));
        // Folding the overhang down the side of the cube keeps the other coordinate in the middle of its texel.
        let [s, t] = [x, y].map(|index| {
            self.fclamp(
                self.fsub(self.fdiv(self.fma(self.unary(Alu::SToF, index), 2.0, 1.0), length), 1.0),
                -1.0,
                1.0,
            )
        });
        let on_face = [s, t, self.fsub(self.like(s, 1.0), self.reciprocal(length))];
        let direction = [0, 1, 2].map(|component| {
            let of = |axis: usize| {
                let index = CUBE_FACES[2 * axis].iter().position(|source| source.0 == component).unwrap_or(0);
                self.signed_on_face(on_face[index], axis, index, self.shl(face, 31))
            };
            self.select(self.ult(face, 2), of(0), self.select(self.ult(face, 4), of(1), of(2)))
        });
        let [s, t, neighbour] = self.project_on_cube(direction);
        let [x, y] = [s, t].map(|coordinate| within(self.unary(Alu::FToS, self.fmul(coordinate, length))));
        [x, y, self.add(self.sub(layer, face), neighbour)]
    }
}
