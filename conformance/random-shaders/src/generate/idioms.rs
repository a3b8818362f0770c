//! Shapes of code that compilers look for, and that random statements would hardly ever make.

use super::access::sum;
use super::control::MAX_REPEATS;
use super::expressions::without_nan;
use super::random::{chance, literal, pick};
use super::resources::Role;
use super::{Context, Generator};
use crate::tree::Scalar::*;
use crate::tree::*;
use crate::types::*;

impl Generator {
    pub fn idiom(&mut self, at: Context, out: &mut Block) {
        match fastrand::u32(..10) {
            0..=3 => self.copy_along_row(at, out),
            4 | 5 => self.sum_along_row(at, out),
            6 => self.shift_register(at, out),
            7 => self.rotation(at, out),
            8 => self.neighbours(at, out),
            _ => self.long_divergent_loop(at, out),
        }
    }

    /// The value of an element, which for a tensor takes a statement.
    fn read(&mut self, element: Expr, out: &mut Block) -> Expr {
        let is_tensor = matches!(element.op, Op::Element(view) if self.program.views[view].is_tensor());
        if is_tensor { self.declare(element, false, out) } else { element }
    }

    /// From zero to a number of at most `max` that the compiler cannot know, but that is nearly `max`.
    fn row_bounds(&self, max: u32, at: Context) -> [Expr; 2] {
        [Expr::uint(0), Expr::uint(max).with(Sub, self.up_to(max.min(1), at.uniform_if(chance(0.7))))]
    }

    /// `to[row + i + a] = f(from[row + i + b])`, where both may be the same memory under different names.
    pub fn copy_along_row(&mut self, at: Context, out: &mut Block) {
        let has_row = |view: &View, role: &Role| match role {
            Role::Owned { cell, .. } => *cell > 2 * view.element.bytes(),
            _ => false,
        };
        let Some(to) = self.view(at, has_row) else { return self.sum_along_row(at, out) };
        let region = self.program.views[to].region;
        let from = self.view(at, |view, role| view.region == region && has_row(view, role)).unwrap();
        let len = self.cell_len(from).min(self.cell_len(to)).unwrap();
        let distance = fastrand::u32(1..len.min(4));
        let [to_offset, from_offset] = if chance(0.7) { [distance, 0] } else { [0, distance] };
        let trips = (len - distance).min(MAX_REPEATS / at.repeats).max(1);
        self.count_to(self.row_bounds(trips, at), trips, 1, out, |this, index, body| {
            let element = |view, offset| this.own_element(view, Expr::uint(0), index.clone().by(Add, offset));
            let [target, source] = [element(to, to_offset), element(from, from_offset)];
            let source = this.read(source, body);
            let mut value = this.adapt(source, target.basic(), at);
            if value.basic().is_integer() {
                value = value.by(Add, 1u32);
            }
            body.push(Statement::Assign(target, without_nan(value)));
        });
    }

    /// A sum over `input[id * stride + i]`.
    fn sum_along_row(&mut self, at: Context, out: &mut Block) {
        let Some(view) = self.view(at, |_, role| *role == Role::Input) else { return };
        let len = self.program.views[view].elements();
        let trips = pick(&[3, 5, 8, 13, 20]).min(MAX_REPEATS / at.repeats).clamp(1, len);
        let row = self.index(len - trips + 1, 0, at);
        self.count_to(self.row_bounds(trips, at), trips, 1, out, |this, index, body| {
            let element = this.read(this.element(view, sum(row, index)), body);
            this.observe(element, body);
        });
    }

    /// Several elements at small distances from one position, as in a stencil.
    fn neighbours(&mut self, at: Context, out: &mut Block) {
        let Some(view) = self.view(at, |_, role| *role == Role::Input) else { return };
        let len = self.program.views[view].elements();
        let reach = pick(&[2, 3, 4, 9, 20]).min(len);
        let first = self.computed_index(len - reach + 1, 1, at);
        let first = self.declare(first, false, out);
        for _ in 0..reach.min(4) {
            let element = self.read(self.element(view, first.clone().by(Add, fastrand::u32(..reach))), out);
            self.observe(element, out);
        }
    }

    /// The steps of a CRC or of xorshift, which are linear in the bits of a word unless an addition spoils
    /// that.
    fn shift_register(&mut self, at: Context, out: &mut Block) {
        let ty = pick(&[UINT, UINT, INT]);
        let state = self.declare(self.value(ty, 1, at), true, out);
        let [forward, backward] = pick(&[[Shr, Shl], [Shl, Shr]]);
        let shifted = state.clone().by(forward, pick(&[1u32, 1, 1, 5]));
        let bit = state.clone().by(Shr, pick(&[0u32, 0, 7, 31])).by(And, 1u32);
        let polynomial = Expr::splat(ty, fastrand::u32(..).into());
        let combine = pick(&[Xor, Xor, Xor, Xor, Or, Add]);
        let next = match fastrand::u32(..4) {
            0 => shifted.with(combine, Expr::each(Neg, [bit]).with(And, polynomial)),
            1 => shifted.with(combine, bit.with(Mul, polynomial)),
            2 => Expr::new(
                ty,
                Op::Choose,
                [bit.convert(BOOL), shifted.clone().with(combine, polynomial), shifted],
            ),
            _ => state.clone().with(Xor, shifted).with(combine, state.clone().by(backward, 13u32)),
        };
        let steps = pick(&[8, 8, 12, 16]).min(2 * MAX_REPEATS / at.repeats).max(1);
        self.count(Expr::uint(0), steps, 1, out, |_, _, body| body.push(Statement::Assign(state, next)));
    }

    /// A rotation, or nearly one, and logic of three operands.
    fn rotation(&mut self, at: Context, out: &mut Block) {
        let ty = pick(&self.palette);
        let ty = if ty.is_integer() { ty } else { UINT };
        let word = self.declare(self.value(ty, 1, at), false, out);
        let left = fastrand::u32(1..ty.bits);
        let right = ty.bits - left - u32::from(chance(0.2));
        let mut value = word.clone().by(Shl, left).with(pick(&[Or, Or, Xor, Add]), word.by(Shr, right));
        for _ in 0..fastrand::u32(..4) {
            let operand = self.value(ty, 0, at);
            value = value
                .with(pick(&[And, Or, Xor]), if chance(0.3) { Expr::each(Not, [operand]) } else { operand });
        }
        self.declare(value, true, out);
    }

    /// A loop that most lanes leave early and a few stay in for long.
    fn long_divergent_loop(&mut self, at: Context, out: &mut Block) {
        let state = self.value(UINT, 1, at).with(Add, self.id.clone());
        let state = self.declare(state, true, out);
        let trips = pick(&[20, 100]).min(4 * MAX_REPEATS / at.repeats).max(1);
        let inside = Context { repeats: at.repeats * trips, ..at.branch(false) };
        self.count_to(self.row_bounds(trips, at), trips, 1, out, |this, _, body| {
            let next = state
                .clone()
                .by(Mul, 1_664_525u32)
                .with(Add, literal(UINT).with(Or, this.value(UINT, 0, inside)));
            body.push(Statement::Assign(state.clone(), next));
            this.assignment(inside, body);
            let leaves = state.by(Shr, 29u32).compare(Less, Expr::uint(fastrand::u32(1..4)));
            body.push(Statement::If(leaves, vec![Statement::Break], Block::new()));
        });
    }

    /// An index that has a value on only one path, and that is then brought into range. A compiler that
    /// proves the range must be right for whatever the register holds on the other path.
    pub fn partly_defined_index(&mut self, at: Context, out: &mut Block) {
        let local = self.declare_undefined(UINT, out);
        let operands_at = at.uniform_if(chance(0.7));
        let ty = pick(&[ULONG, ULONG, UINT]);
        // What is left in a register is most harmful if its low half looks like a valid index.
        let small = self.value(ty, 0, operands_at).by(And, pick(&[1, 7, ty.mask()]));
        let wide = small.by(Add, 1u64 << (ty.bits - fastrand::u32(1..30)));
        let source = match self.readable_view(operands_at, false) {
            Some(view) if chance(0.7) => self.adapt(self.access(view, 1, 0, operands_at), UINT, operands_at),
            _ => self.value(UINT, 2, operands_at),
        };
        let definition = Statement::Assign(local.expr.clone(), source);
        out.push(Statement::If(
            wide.compare(pick(&[Equal, Less]), literal(ty)),
            vec![definition],
            Block::new(),
        ));
        let shared = self.view(at, |view, _| view.kind == ViewKind::Shared);
        if let Some(view) = shared.or_else(|| self.view(at, |_, role| matches!(role, Role::Owned { .. }))) {
            let len = self.program.views[view].elements();
            let index = local.expr.clone();
            let position = if chance(0.5) { index.by(Min, len - 1) } else { self.below(index, len) };
            let element = self.element(view, position);
            out.push(Statement::Assign(element.clone(), literal(element.ty)));
        }
        self.scope.push(local);
    }
}
