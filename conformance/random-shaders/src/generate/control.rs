//! Branches, loops, jumps, barriers and functions.

use super::random::{self, any_of, chance, pick};
use super::resources::Role;
use super::statements::depth;
use super::{Context, Generator, Jump, Local, Phase};
use crate::tree::Scalar::*;
use crate::tree::*;
use crate::types::*;

/// Bounds the time that a program takes to evaluate.
pub const MAX_REPEATS: u32 = 5000;
/// How many times an invocation may run one call.
const MAX_CALLS: u32 = 5;

impl Generator {
    fn block(&mut self, statements: u32, at: Context) -> Block {
        let mut block = Block::new();
        let start = self.scope.len();
        self.statement(at, &mut block);
        for _ in 1..statements {
            if self.budget > 0 {
                self.statement(at, &mut block);
            }
        }
        self.close_scope(start, at, &mut block);
        if chance(0.06)
            && let Some((_, jump)) = Self::choose_jump(at)
        {
            self.take_jump(jump, at, &mut block);
        }
        block
    }

    fn short_block(&mut self, at: Context) -> Block {
        self.block(pick(&[1, 1, 2, 2, 3, 5]), at)
    }

    pub fn conditional(&mut self, at: Context, out: &mut Block) {
        let is_uniform = chance(if at.convergent { 0.5 } else { 0.2 });
        let condition = self.condition(depth().min(2), at.uniform_if(is_uniform));
        let inside = at.branch(is_uniform);
        let yes = self.short_block(inside);
        let mut no = Block::new();
        match fastrand::u32(..6) {
            0 | 1 => no = self.short_block(inside),
            2 if self.budget > 0 => self.conditional(Context { depth: at.depth, ..inside }, &mut no),
            _ => {}
        }
        out.push(Statement::If(condition, yes, no));
    }

    /// `for (uint i = start; i < end; i += step)`, with a body that `fill` makes from the counter.
    pub fn count(
        &mut self,
        start: Expr,
        end: u32,
        step: u32,
        out: &mut Block,
        fill: impl FnOnce(&mut Self, Expr, &mut Block),
    ) {
        self.count_to([start, Expr::uint(end)], end, step, out, fill);
    }

    /// The same up to a computed end, which is at most `max_end`.
    pub fn count_to(
        &mut self,
        [start, end]: [Expr; 2],
        max_end: u32,
        step: u32,
        out: &mut Block,
        fill: impl FnOnce(&mut Self, Expr, &mut Block),
    ) {
        let (counter, expr) = self.variable(UINT, Storage::Local);
        let outer = self.scope.len();
        self.scope.push(Local {
            expr: expr.clone(),
            is_mutable: false,
            is_uniform: false,
            max: Some(max_end - 1),
        });
        let mut body = Block::new();
        fill(self, expr.clone(), &mut body);
        self.scope.truncate(outer);
        out.push(Statement::Declare(counter, Some(start)));
        let test = expr.compare(Less, end);
        out.push(Statement::Loop(Loop { form: Form::For, counter, step: step as i32, test, body }));
    }

    /// A number of at most `max`, even in a wild program.
    pub fn up_to(&self, max: u32, at: Context) -> Expr {
        self.below(self.value(UINT, 1, at), max + 1)
    }

    pub fn repetition(&mut self, at: Context, out: &mut Block) {
        let trips = pick(&[2, 3, 4, 4, 5, 8, 9, 17, 33, 70]).min(MAX_REPEATS / at.repeats).max(1);
        let is_uniform = chance(if at.convergent { 0.6 } else { 0.35 });
        let bounds_at = at.uniform_if(is_uniform);
        let stride = pick(&[1, 1, 1, 1, 2, 3]);
        let high = trips * stride;
        let low = if chance(0.75) { Expr::uint(0) } else { self.up_to(high.min(3), bounds_at) };
        let high_expr = if chance(0.3) { Expr::uint(high) } else { self.up_to(high, bounds_at) };
        let counts_down = chance(0.2);
        let ty = if counts_down { INT } else { pick(&[UINT, UINT, INT]) };
        let typed = |bound: Expr| match bound.op {
            Op::Literal(_) => Expr { ty: ty.into(), ..bound },
            _ => bound.convert(ty),
        };
        let (start, end, comparison) =
            if counts_down { (high_expr, low, Greater) } else { (low, high_expr, Less) };
        let (counter, expr) = self.variable(ty, Storage::Local);
        out.push(Statement::Declare(counter, Some(typed(start))));

        let convergent = at.convergent && is_uniform;
        let form = pick(&[Form::For, Form::For, Form::For, Form::While, Form::Endless, Form::DoWhile]);
        let jump = if convergent { Jump::WholeWorkgroup } else { Jump::Anybody };
        let inside =
            Context { breaks: jump, continues: jump, repeats: at.repeats * trips, ..at.branch(convergent) };
        let mut test = expr.clone().compare(comparison, typed(end));
        if chance(0.2) {
            test = Expr::new(BOOL, Op::AndAlso, [test, self.condition(1, inside.uniform_if(is_uniform))]);
        }
        let max = match form {
            Form::For => Some(if counts_down { high } else { high - 1 }),
            _ => (!counts_down).then_some(high + 2 * stride),
        };
        let position = self.scope.len();
        self.scope.push(Local { expr, is_mutable: false, is_uniform: convergent, max });
        let mut body = Block::new();
        // The reducer could take this exit away, and only the evaluator would notice.
        if form == Form::While && !self.program.is_wild && chance(0.5) {
            body = self.exit_in_the_middle(std::mem::replace(&mut test, Expr::splat(BOOL, 1)), inside);
        }
        body.extend(self.block(fastrand::u32(1..=5), inside));
        // The counter stays in scope, with the value that it had when each lane left.
        self.scope[position].max = None;
        let step = if counts_down { -(stride as i32) } else { stride as i32 };
        out.push(Statement::Loop(Loop { form, counter, step, test, body }));
    }

    /// The start of an endless loop's body: some work, and then a way out with work of its own.
    fn exit_in_the_middle(&mut self, test: Expr, at: Context) -> Block {
        // If it is the only way out, an optimiser may move it behind the loop, where more lanes run together.
        let at = Context { continues: Jump::Nobody, subgroups: false, ..at };
        let mut start = self.block(1, at);
        let mut way_out = self.short_block(at.branch(false));
        way_out.push(Statement::Break);
        start.push(Statement::If(test, Block::new(), way_out));
        start
    }

    pub fn switch(&mut self, at: Context, out: &mut Block) {
        let is_uniform = chance(0.25);
        let values = pick(&[3, 4, 4, 6, 8]);
        let ty = pick(&[UINT, INT]);
        let first = pick(&[0, 0, 0, 1, 100, u32::MAX - 2]);
        let selector = self.up_to(values - 1, at.uniform_if(is_uniform)).by(Add, first).convert(ty);
        let mut labels = Vec::from_iter((0..values).map(|value| Some(first.wrapping_add(value).into())));
        fastrand::shuffle(&mut labels);
        labels.truncate(if chance(0.05) { 0 } else { fastrand::usize(1..=labels.len().min(5)) });
        if labels.is_empty() || chance(0.7) {
            labels.insert(fastrand::usize(..=labels.len()), None);
        }
        let mut inside = at.branch(is_uniform);
        inside.breaks = if inside.convergent { Jump::WholeWorkgroup } else { Jump::Anybody };
        let mut cases = Vec::new();
        let mut is_fallen_into = false;
        while !labels.is_empty() {
            let labels = labels.split_off(labels.len().saturating_sub(pick(&[1, 1, 1, 2])));
            let has_one_value = is_uniform || (!is_fallen_into && matches!(labels[..], [Some(_)]));
            let inside = Context { subgroups: at.subgroups && has_one_value, ..inside };
            let mut body = Block::new();
            if chance(0.4) && self.scope.iter().any(|local| local.is_mutable) {
                self.assignment(inside, &mut body);
            } else {
                body = self.block(pick(&[1, 1, 2]), inside);
            }
            is_fallen_into = chance(0.45);
            if !is_fallen_into {
                body.push(Statement::Break);
            }
            cases.push(Case { labels, body });
        }
        out.push(Statement::Switch(selector, cases));
    }

    fn leave_function(&self, at: Context, out: &mut Block) {
        match &self.result {
            Some(ty) => out.push(Statement::Return(Some(self.composite(ty, depth(), at)))),
            None => out.extend([self.store_hash(), Statement::Return(None)]),
        }
    }

    /// One of the jumps that may be made here, and who may take it.
    fn choose_jump(at: Context) -> Option<(Jump, Statement)> {
        let returns = if at.returns { Jump::Anybody } else { Jump::Nobody };
        let choices = [
            (at.breaks, Statement::Break),
            (at.breaks, Statement::Break),
            (at.continues, Statement::Continue),
            (returns, Statement::Return(None)),
        ];
        any_of(choices.into_iter().filter(|(who, _)| *who != Jump::Nobody))
    }

    fn take_jump(&self, jump: Statement, at: Context, out: &mut Block) {
        match jump {
            Statement::Return(_) => self.leave_function(at, out),
            _ => out.push(jump),
        }
    }

    /// A `break`, `continue` or `return` under a condition, perhaps after other work.
    pub fn jump(&mut self, at: Context, out: &mut Block) {
        let Some((who, jump)) = Self::choose_jump(at) else { return self.assignment(at, out) };
        let is_uniform = who == Jump::WholeWorkgroup || chance(0.15);
        let condition = self.condition(1, at.uniform_if(is_uniform));
        let inside = at.branch(is_uniform);
        let mut body = if chance(0.5) { self.short_block(inside) } else { Block::new() };
        self.take_jump(jump, inside, &mut body);
        out.push(Statement::If(condition, body, Block::new()));
    }

    /// Between two barriers, invocations read what the others have written.
    pub fn exchange(&mut self, at: Context, out: &mut Block) {
        let inside = Context { shared: Phase::Reading, ..at.branch(false) };
        out.push(Statement::Barrier);
        let neighbours = self.view(inside, |_, role| *role == Role::Neighbours);
        for view in neighbours.into_iter().chain(self.view(inside, |view, _| view.kind == ViewKind::Shared)) {
            let element = self.access(view, 1, 1, inside);
            self.declare(element, true, out);
        }
        if chance(0.6) {
            out.extend(self.short_block(inside));
        }
        out.push(Statement::Barrier);
    }

    /// Adds a function, which needs at most what holds at the start of `main`.
    pub fn function(&mut self, main: Context) {
        let convergent = main.convergent && chance(0.3);
        let at = Context {
            convergent,
            subgroups: main.subgroups && chance(0.6),
            shared: if convergent || chance(0.5) { main.shared } else { Phase::Unused },
            returns: !convergent,
            repeats: main.repeats * MAX_CALLS,
            depth: 1,
            ..main
        };
        let globals = self.scope.len();
        let mut body = Block::new();
        let mut parameters = Vec::new();
        for _ in 0..fastrand::u32(..=3) {
            let direction = pick(&[Direction::In, Direction::In, Direction::Out, Direction::InOut]);
            let (number, expr) = self.variable(self.any_type(0.3), Storage::Local);
            if direction == Direction::Out {
                self.initialize(&expr, at, &mut body);
            }
            self.scope.push(Local { expr, is_mutable: true, is_uniform: false, max: None });
            parameters.push((direction, number));
        }
        let result = self.any_type(0.2);
        self.result = Some(result.clone());
        let size = fastrand::i32(1..=5);
        self.budget = size;
        while self.budget > 0 {
            self.statement(at, &mut body);
        }
        self.leave_function(at, &mut body);
        self.result = None;
        self.scope.truncate(globals);
        self.program.functions.push(Function { parameters, result, body });
        self.callees.push((at, size - self.budget));
    }

    pub fn call(&mut self, at: Context, out: &mut Block) {
        let is_callable = |&number: &usize| {
            let needs = self.callees[number].0;
            (at.convergent || !needs.convergent)
                && (at.subgroups || !needs.subgroups)
                && (needs.shared == Phase::Unused || needs.shared == at.shared)
                && at.repeats <= needs.repeats
        };
        let Some(number) = any_of((0..self.callees.len()).filter(is_callable)) else {
            return self.assignment(at, out);
        };
        let (needs, size) = self.callees[number];
        self.budget -= size / 2;
        let mut args = Vec::new();
        for (direction, parameter) in self.program.functions[number].parameters.clone() {
            let value = self.composite(&self.program.variables[parameter].ty, 1, at);
            args.push(if direction == Direction::In { value } else { self.declare(value, true, out) });
        }
        let ty = self.program.functions[number].result.clone();
        let call = Expr::new(ty.clone(), Op::Call(number), args);
        // The call's effects show whether an operator skipped it.
        let value = match ty {
            _ if needs.convergent || chance(0.6) => call,
            Type::Basic(basic) if basic.len == 1 => {
                let test = call.compare(NotEqual, random::literal(basic));
                Expr::new(BOOL, pick(&[Op::AndAlso, Op::OrElse]), [self.condition(1, at), test])
            }
            _ => Expr::new(ty.clone(), Op::Choose, [self.condition(1, at), call, self.composite(&ty, 1, at)]),
        };
        self.declare(value, true, out);
    }
}
