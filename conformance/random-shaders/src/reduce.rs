//! Making a failing program smaller.
//!
//! The changes keep types, but neither scopes nor defined behaviour: glslang and the evaluator turn such
//! candidates down.

use std::time::{Duration, Instant};

use crate::tree::*;
use crate::types::{Kind, Type};

struct Reducer<F> {
    best: Program,
    still_fails: F,
    deadline: Instant,
    has_shrunk: bool,
}

pub fn reduce(program: Program, time: Duration, still_fails: impl FnMut(&Program) -> bool) -> Program {
    let mut reducer =
        Reducer { best: program, still_fails, deadline: Instant::now() + time, has_shrunk: true };
    while std::mem::take(&mut reducer.has_shrunk) {
        reducer.dispatch();
        reducer.statements();
        reducer.expressions();
    }
    reducer.best
}

/// The blocks of `main` and the functions that it calls, outermost first, until `visit` gives a result.
fn find_block<R>(program: &mut Program, visit: &mut impl FnMut(&mut Block) -> Option<R>) -> Option<R> {
    fn walk<R>(
        block: &mut Block,
        called: &mut [bool],
        visit: &mut impl FnMut(&mut Block) -> Option<R>,
    ) -> Option<R> {
        visit(block).or_else(|| {
            block.iter_mut().find_map(|statement| {
                let (exprs, blocks) = statement.parts();
                for expr in exprs {
                    expr.walk(&mut |expr| {
                        if let Op::Call(function) = expr.op {
                            called[function] = true;
                        }
                    });
                }
                blocks.into_iter().find_map(|block| walk(block, called, visit))
            })
        })
    }
    let mut called = vec![false; program.functions.len()];
    walk(&mut program.main, &mut called, visit).or_else(|| {
        // A function calls only earlier ones.
        let mut functions = program.functions.iter_mut().enumerate().rev();
        functions.find_map(
            |(number, function)| {
                if called[number] { walk(&mut function.body, &mut called, visit) } else { None }
            },
        )
    })
}

/// Applies `edit` to the block that holds statement `number`, and the statement's position in it.
fn at_statement<R>(
    program: &mut Program,
    mut number: usize,
    mut edit: impl FnMut(&mut Block, usize) -> R,
) -> Option<R> {
    find_block(program, &mut |block| {
        if number < block.len() {
            return Some(edit(block, block.len() - 1 - number));
        }
        number -= block.len();
        None
    })
}

/// Expression `number` of a statement, outermost first.
fn nth_expr<'a>(exprs: impl IntoIterator<Item = &'a mut Expr>, number: &mut usize) -> Option<&'a mut Expr> {
    for expr in exprs {
        if *number == 0 {
            return Some(expr);
        }
        *number -= 1;
        if let Some(found) = nth_expr(Vec::from_iter(&mut expr.args), number) {
            return Some(found);
        }
    }
    None
}

fn simpler_statements(statement: &Statement) -> Vec<Block> {
    let mut simpler = vec![Block::new()];
    let unbroken = |block: &mut Block| {
        block.iter().filter(|inner| !matches!(inner, Statement::Break)).cloned().collect()
    };
    simpler.extend(statement.clone().parts().1.into_iter().filter(|block| !block.is_empty()).map(unbroken));
    if let Statement::Switch(selector, cases) = statement {
        for index in (0..cases.len()).filter(|_| cases.len() > 1) {
            simpler.push(vec![Statement::Switch(
                selector.clone(),
                [&cases[..index], &cases[index + 1..]].concat(),
            )]);
        }
    }
    simpler
}

fn simpler_exprs(expr: &Expr) -> Vec<Expr> {
    let mut simpler = Vec::new();
    if !expr.is_literal() {
        simpler.push(Expr::splat(expr.ty.clone(), 0));
        if let Type::Basic(ty) = expr.ty {
            simpler.push(Expr::splat(ty, if ty.kind == Kind::Float { ty.round(1.0) } else { 1 }));
        }
    }
    for arg in &expr.args {
        arg.walk(&mut |inner| simpler.extend((inner.ty == expr.ty).then(|| inner.clone())));
    }
    simpler.truncate(6);
    simpler
}

/// Whether glslang would fold a part of it, which could bring in a failure of its own.
fn is_folded(expr: &Expr) -> bool {
    let is_operation = matches!(expr.op, Op::Each(_) | Op::Bitcast | Op::Dot);
    let is_constant = |arg: &Expr| {
        let mut is_constant = true;
        arg.walk(&mut |inner| is_constant &= inner.is_literal() || !inner.args.is_empty());
        is_constant && !matches!(arg.op, Op::Element(_) | Op::Call(_) | Op::Subgroup(_))
    };
    (is_operation && expr.args.iter().all(is_constant)) || expr.args.iter().any(is_folded)
}

impl<F: FnMut(&Program) -> bool> Reducer<F> {
    fn accepts(&mut self, candidate: Program) -> bool {
        let is_accepted = Instant::now() < self.deadline && (self.still_fails)(&candidate);
        if is_accepted {
            self.best = candidate;
            self.has_shrunk = true;
        }
        is_accepted
    }

    fn dispatch(&mut self) {
        for axis in 0..3 {
            if self.best.workgroups[axis] > 1 {
                let mut candidate = self.best.clone();
                candidate.workgroups[axis] = 1;
                self.accepts(candidate);
            }
        }
    }

    fn statements(&mut self) {
        let mut number = 0;
        while let Some(simpler) =
            at_statement(&mut self.best, number, |block, at| simpler_statements(&block[at]))
        {
            let is_replaced = simpler.into_iter().any(|replacement| {
                let mut candidate = self.best.clone();
                at_statement(&mut candidate, number, |block, at| {
                    drop(block.splice(at..=at, replacement.clone()))
                });
                self.accepts(candidate)
            });
            number += usize::from(!is_replaced);
        }
    }

    fn expressions(&mut self) {
        let mut statement = 0;
        let mut number = 0;
        let simpler_at = |statement: &mut Statement, mut number| {
            nth_expr(statement.parts().0, &mut number).map(|expr| simpler_exprs(expr))
        };
        while let Some(found) =
            at_statement(&mut self.best, statement, |block, at| simpler_at(&mut block[at], number))
        {
            let Some(simpler) = found else {
                statement += 1;
                number = 0;
                continue;
            };
            let is_replaced = simpler.into_iter().any(|replacement| {
                let mut candidate = self.best.clone();
                let is_sound = at_statement(&mut candidate, statement, |block, at| {
                    *nth_expr(block[at].parts().0, &mut number.clone()).unwrap() = replacement.clone();
                    // Nothing evaluates a wild program, so its loops must keep their ends.
                    let may_hang = self.best.is_wild && matches!(block[at], Statement::Loop(_));
                    !may_hang && !block[at].parts().0.into_iter().any(|expr| is_folded(expr))
                });
                is_sound == Some(true) && self.accepts(candidate)
            });
            number += usize::from(!is_replaced);
        }
    }
}
