//! Linear algebra. Matrices are lists of scalars, column by column.

use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Result, Type, invalid};

use super::{Lowering, arithmetic, fast_math};
use crate::ir::{Builder, Value, Values};
use crate::library::numbers::Reading;

/// A matrix, or a vector as one column.
pub struct Matrix {
    rows: usize,
    scalars: Values,
}

impl Matrix {
    fn columns(&self) -> usize {
        self.scalars.len() / self.rows
    }

    fn transposed(&self) -> Self {
        let scalars =
            (0..self.rows).flat_map(|row| self.scalars[row..].iter().step_by(self.rows)).copied().collect();
        Self { rows: self.columns(), scalars }
    }

    /// The signed determinant of what is left without one row and one column.
    fn cofactor(&self, b: &Builder, row: usize, column: usize) -> Value {
        let kept =
            self.scalars.iter().enumerate().filter(|(i, _)| i % self.rows != row && i / self.rows != column);
        let minor =
            Self { rows: self.rows - 1, scalars: kept.map(|(_, &value)| value).collect() }.determinant(b);
        if (row + column).is_multiple_of(2) { minor } else { b.fneg(minor) }
    }

    pub fn determinant(&self, b: &Builder) -> Value {
        if self.rows == 1 {
            return self.scalars[0];
        }
        let terms = (0..self.rows).map(|row| b.fmul(self.scalars[row], self.cofactor(b, row, 0)));
        terms.reduce(|sum, term| b.fadd(sum, term)).expect("a matrix has rows")
    }

    pub fn inverse(&self, b: &Builder) -> Values {
        let determinant = self.determinant(b);
        (0..self.scalars.len())
            .map(|i| b.fdiv(self.cofactor(b, i / self.rows, i % self.rows), determinant))
            .collect()
    }
}

fn as_matrix(cx: &mut Lowering, id: Id) -> Result<Matrix> {
    let scalars = cx.unpacked(id, Reading::Unsigned)?;
    let columns = if let Type::Matrix { count, .. } = *cx.module.ty(cx.type_of(id)?)? { count } else { 1 };
    Ok(Matrix { rows: scalars.len() / columns as usize, scalars })
}

pub fn square_matrix(cx: &mut Lowering, id: Id) -> Result<Matrix> {
    let matrix = Some(as_matrix(cx, id)?).filter(|matrix| matrix.rows > 1 && matrix.rows == matrix.columns());
    matrix.ok_or_else(|| invalid!("%{id} is not a square matrix"))
}

/// The sum of the products of `x` and `y`, which are not empty.
pub fn dot(cx: &Lowering, inst: Instruction, x: &[Value], y: &[Value]) -> Value {
    let (b, is_exact) = (cx.b, fast_math::is_exact(cx, inst));
    x.iter().zip(y).skip(1).fold(arithmetic::product(cx, inst, x[0], y[0]), |sum, (&x, &y)| {
        if is_exact { b.fadd(sum, b.fmul(x, y)) } else { b.fma(x, y, sum) }
    })
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    let (rows, columns) = match inst.op {
        Op::Transpose => {
            let transposed = as_matrix(cx, inst.word(2)?)?.transposed();
            return cx.define_packed(inst, transposed.scalars).map(|()| true);
        }
        Op::Dot | Op::VectorTimesMatrix => (as_matrix(cx, inst.word(2)?)?, as_matrix(cx, inst.word(3)?)?),
        Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
            (as_matrix(cx, inst.word(2)?)?.transposed(), as_matrix(cx, inst.word(3)?)?)
        }
        Op::OuterProduct => {
            (as_matrix(cx, inst.word(2)?)?.transposed(), as_matrix(cx, inst.word(3)?)?.transposed())
        }
        _ => return Ok(false),
    };
    let mut product = Values::new();
    for column in columns.scalars.chunks(columns.rows) {
        product.extend(rows.scalars.chunks(rows.rows).map(|row| dot(cx, inst, row, column)));
    }
    cx.define_packed(inst, product).map(|()| true)
}
