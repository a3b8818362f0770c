//! Statements that compute, load and store. Each function appends to `out`.

use super::expressions::without_nan;
use super::random::{any_of, chance, pick};
use super::resources::{ATOMICS, Role};
use super::{Context, Feature, Generator, Local};
use crate::tree::Scalar::*;
use crate::tree::*;
use crate::types::*;

/// The depth of a statement's expression.
pub fn depth() -> u32 {
    pick(&[0, 1, 1, 1, 2, 2, 3])
}

/// A 32-bit digest of a scalar or a vector.
fn digest(value: Expr) -> Expr {
    let ty = value.basic();
    match ty.kind {
        Kind::Float => digest(Expr::new(ty.with_kind(Kind::Unsigned), Op::Bitcast, [without_nan(value)])),
        _ if ty.len > 1 => {
            let component =
                |index| digest(Expr::new(ty.with_len(1), Op::Swizzle(vec![index]), [value.clone()]));
            (1..ty.len as usize)
                .fold(component(0), |sum, index| sum.by(Mul, 5u32).with(Add, component(index)))
        }
        _ if ty.bits == 64 => value.clone().with(Add, value.by(Shr, 31u32)).convert(UINT),
        _ => value.convert(UINT),
    }
}

impl Generator {
    pub fn statement(&mut self, at: Context, out: &mut Block) {
        self.budget -= 1;
        let nests = at.depth < 4 && self.budget > 0;
        match fastrand::u32(..44) {
            0..=4 => self.declaration(at, out),
            5..=9 => self.store(at, out),
            10..=14 if nests => self.conditional(at, out),
            15..=18 if nests => self.repetition(at, out),
            19..=22 if nests && self.has(Feature::Switches) => self.switch(at, out),
            23..=25 if at.depth > 0 || chance(0.3) => self.jump(at, out),
            26..=28 if !self.callees.is_empty() => self.call(at, out),
            29..=31 if self.has(Feature::Atomics) => self.atomic(at, out),
            32..=35 if at.convergent => self.exchange(at, out),
            36..=37 if self.has(Feature::Tensors) => self.tensor_read(at, out),
            38..=39 => self.idiom(at, out),
            43 if self.has(Feature::Aliasing) => self.copy_along_row(at, out),
            40..=42 if self.program.is_wild => self.partly_defined_index(at, out),
            _ => self.assignment(at, out),
        }
    }

    /// Declares a variable that the next statements may use.
    pub fn declare(&mut self, value: Expr, is_mutable: bool, out: &mut Block) -> Expr {
        let (number, expr) = self.variable(value.ty.clone(), Storage::Local);
        out.push(Statement::Declare(number, Some(value)));
        self.scope.push(Local { expr: expr.clone(), is_mutable, is_uniform: false, max: None });
        expr
    }

    /// Declares a variable without a value. The caller decides when it enters the scope.
    pub fn declare_undefined(&mut self, ty: impl Into<Type>, out: &mut Block) -> Local {
        let (number, expr) = self.variable(ty, Storage::Local);
        out.push(Statement::Declare(number, None));
        Local { expr, is_mutable: true, is_uniform: false, max: None }
    }

    pub fn declaration(&mut self, at: Context, out: &mut Block) {
        if chance(0.3)
            && let Some(view) =
                self.view(at, |view, role| view.kind == ViewKind::Rows && *role == Role::Input)
        {
            let View { element, shape, .. } = &self.program.views[view];
            let coordinates = [self.index(shape[0], 1, at), Expr::uint(0)];
            self.declare(
                Expr::new(Type::array(*element, shape[1]), Op::Element(view), coordinates),
                true,
                out,
            );
            return;
        }
        match self.any_type(0.4) {
            Type::Basic(ty) if !self.dares(0.3) => {
                let is_uniform = chance(0.25);
                let value = self.precise_value(ty, depth(), at.uniform_if(is_uniform));
                let is_mutable = !is_uniform || chance(0.5);
                self.declare(value, is_mutable, out);
                self.scope.last_mut().unwrap().is_uniform = !is_mutable;
            }
            ty => {
                let local = self.declare_undefined(ty, out);
                self.initialize(&local.expr, at, out);
                self.scope.push(local);
            }
        }
    }

    /// Gives all of a variable a value, unless the program is wild.
    pub fn initialize(&mut self, variable: &Expr, at: Context, out: &mut Block) {
        match &variable.ty {
            _ if self.dares(0.6) => {}
            Type::Array(element, len) if chance(0.5) && at.repeats * len <= super::control::MAX_REPEATS => {
                self.count(Expr::uint(0), *len, 1, out, |this, index, body| {
                    let target = Expr::new((**element).clone(), Op::Index, [variable.clone(), index]);
                    body.push(Statement::Assign(target, this.composite(element, 1, at)));
                });
            }
            ty => out.push(Statement::Assign(variable.clone(), self.composite(ty, 1, at))),
        }
    }

    pub fn assignment(&mut self, at: Context, out: &mut Block) {
        let Some(local) = any_of(self.scope.iter().filter(|local| local.is_mutable).rev().take(5)) else {
            return self.declaration(at, out);
        };
        let variable = local.expr.clone();
        let Op::Variable(number) = variable.op else { unreachable!("the scope holds variables") };
        let is_local = self.program.variables[number].storage == Storage::Local;
        if !matches!(variable.ty, Type::Basic(_)) && chance(0.25) {
            let target = if chance(0.5) { self.step_into(variable, 1, at) } else { variable };
            let value = self.composite(&target.ty, 1, at);
            return out.push(Statement::Assign(target, value));
        }
        let mut target = self.basic_part(variable.clone(), 1, at);
        let mut ty = target.basic();
        if ty.len > 1 && chance(0.3) {
            let mut picks = Vec::from_iter(0..ty.len as usize);
            fastrand::shuffle(&mut picks);
            ty.len = fastrand::u32(1..=ty.len);
            target = Expr::new(ty, Op::Swizzle(picks[..ty.len as usize].to_vec()), [target]);
        }
        let is_precise = is_local && target == variable;
        let at = at.uniform_if(chance(0.15));
        let mut value =
            if is_precise { self.precise_value(ty, depth(), at) } else { self.value(ty, depth(), at) };
        if chance(0.2) {
            value = super::random::literal(ty);
        }
        if ty.is_integer() && chance(0.5) {
            value = target.clone().with(pick(&[Add, Add, Sub, Xor, Mul]), value);
        } else if ty.kind == Kind::Float && is_precise && chance(0.5) {
            value = target.clone().with(pick(&[Add, Mul]), value);
        }
        out.push(Statement::Assign(target, value));
    }

    pub fn observe(&self, value: Expr, out: &mut Block) {
        let hash = self.hash.clone();
        out.push(Statement::Assign(hash.clone(), hash.by(Mul, 31u32).with(Add, digest(value))));
    }

    /// Takes the variables from position `start` on out of the scope, after hashing most of the mutable ones.
    pub fn close_scope(&mut self, start: usize, at: Context, out: &mut Block) {
        for local in &self.scope[start..] {
            let is_basic = matches!(local.expr.ty, Type::Basic(_));
            if chance(if local.is_mutable { 0.85 } else { 0.15 }) {
                for _ in 0..if is_basic { 1 } else { 2 } {
                    self.observe(self.basic_part(local.expr.clone(), 0, at), out);
                }
            }
        }
        self.scope.truncate(start);
    }

    /// One element, or in a tensor perhaps an array of them.
    fn elements(&self, view: usize, at: Context) -> Expr {
        let is_run = self.program.views[view].is_tensor() && chance(0.4);
        let count = if is_run { pick(&[1, 2, 3, 4, 8]).min(self.cell_len(view).unwrap_or(8)) } else { 1 };
        let element = self.access(view, count, 1, at);
        if is_run { Expr { ty: Type::array(element.ty.clone(), count), ..element } } else { element }
    }

    fn store(&mut self, at: Context, out: &mut Block) {
        let Some(view) = self.view(at, |_, role| matches!(role, Role::Owned { .. })) else { return };
        let target = self.elements(view, at);
        let ty = target.basic();
        let value = match &target.ty {
            Type::Basic(_) => without_nan(self.operand(ty, depth(), at)),
            array => {
                let elements = array.parts().into_iter().map(|_| without_nan(self.operand(ty, 0, at)));
                Expr::new(array.clone(), Op::Construct, Vec::from_iter(elements))
            }
        };
        out.push(Statement::Assign(target, value));
    }

    fn tensor_read(&mut self, at: Context, out: &mut Block) {
        if let Some(view) = self.readable_view(at, true) {
            let elements = self.elements(view, at);
            let variable = self.declare(elements, false, out);
            self.observe(self.basic_part(variable, 0, at), out);
        }
    }

    fn atomic(&mut self, at: Context, out: &mut Block) {
        let suits = |view: &View, role: &Role| {
            let is_word = view.element.is_integer() && view.element.len == 1 && view.element.bits >= 32;
            is_word && !view.is_tensor() && matches!(role, Role::Owned { .. } | Role::Counters(_))
        };
        let Some(number) = self.view(at, suits) else { return };
        let view = &self.program.views[number];
        let ty = view.element;
        let data = || self.operand(ty, 1, at);
        match self.roles[view.region].clone() {
            Role::Counters(Op::Ticket) => {
                let position = super::access::sum(self.index(view.elements() - 1, 1, at), Expr::uint(1));
                out.push(Statement::Discard(Expr::new(ty, Op::Ticket, [self.element(number, position)])));
            }
            Role::Counters(op) => {
                let element =
                    self.element(number, self.index(view.elements(), 1, at.uniform_if(chance(0.3))));
                out.push(Statement::Discard(Expr::new(ty, op, [element, data()])));
            }
            _ => {
                // An atomic operation outside its buffer gives an undefined result, so none strays.
                let within = self.index(self.cell_len(number).unwrap(), 1, at);
                let element = self.own_element(number, Expr::uint(0), within);
                let old = match fastrand::u32(..4) {
                    0 => Expr::new(ty, Op::Exchange, [element, data()]),
                    1 => {
                        let expected = element.clone().with(Xor, self.condition(0, at).convert(ty));
                        Expr::new(ty, Op::CompareExchange, [element, expected, data()])
                    }
                    _ => Expr::new(ty, Op::Atomic(pick(&ATOMICS)), [element, data()]),
                };
                self.declare(old, true, out);
            }
        }
    }

    pub fn fill_shared_memory(&mut self, at: Context, out: &mut Block) {
        for number in 0..self.program.views.len() {
            let View { kind, element, region, ref shape, .. } = self.program.views[number];
            if kind == ViewKind::Shared && !self.program.regions[region].is_zeroed && !self.dares(0.5) {
                let step = self.program.workgroup_invocations();
                self.count(Builtin::LocalIndex.into(), shape[0], step, out, |this, index, body| {
                    let value = without_nan(this.value(element, 1, at));
                    body.push(Statement::Assign(this.element(number, index), value));
                });
            }
        }
        if self.has(Feature::SharedMemory) {
            out.push(Statement::Barrier);
        }
    }
}
