//! Expressions and assignments, with a value for each active lane.

use smallvec::smallvec;

use super::memory::Use;
use super::{Outcome, Workgroup, in_lane_order, require, scalar, subgroup};
use crate::tree::*;
use crate::types::{BOOL, Basic, Type, Value};

/// The coordinate along one axis of position `index` in a grid.
fn coordinate(index: u32, size: [u32; 3], axis: usize) -> u32 {
    index / size[..axis].iter().product::<u32>() % size[axis]
}

fn bitcast(from: Basic, to: Basic, value: &[u64]) -> Outcome<Value> {
    scalar::require_known_bits(from, value)?;
    if from.bits == to.bits {
        return Ok(value.into());
    }
    let whole = value.iter().rfold(0u128, |whole, &bits| whole << from.bits | u128::from(bits));
    Ok((0..to.len).map(|index| (whole >> (index * to.bits)) as u64 & to.mask()).collect())
}

impl<'a> Workgroup<'a> {
    pub fn expr(&mut self, expr: &Expr, lanes: &[usize]) -> Outcome<Vec<Value>> {
        let Expr { op, args, .. } = expr;
        match op {
            _ if lanes.is_empty() => Ok(Vec::new()),
            Op::Literal(value) => Ok(vec![value.clone(); lanes.len()]),
            Op::Builtin(builtin) => {
                Ok(lanes.iter().map(|&lane| smallvec![self.builtin(*builtin, lane).into()]).collect())
            }
            Op::Variable(_) | Op::Index | Op::Member(_) => {
                let (variable, starts) = self.locate(expr, lanes)?;
                let scalars = expr.ty.scalars();
                let read = |start| self.variables[variable][start..start + scalars].iter().copied().collect();
                starts.into_iter().map(read).collect::<Option<_>>().ok_or("an undefined variable")
            }
            Op::Element(_) => self.load(expr, lanes),
            Op::Extent(view, axis) => {
                Ok(vec![smallvec![self.program.views[*view].shape[*axis].into()]; lanes.len()])
            }
            Op::AndAlso => self.choose(&args[0], &args[1], &Expr::splat(BOOL, 0), lanes),
            Op::OrElse => self.choose(&args[0], &Expr::splat(BOOL, 1), &args[1], lanes),
            Op::Choose => self.choose(&args[0], &args[1], &args[2], lanes),
            Op::Call(function) => self.call(&self.program.functions[*function], args, lanes),
            Op::Atomic(_) | Op::Exchange | Op::CompareExchange | Op::Ticket => self.atomic(expr, lanes, true),
            Op::Subgroup(op) => self.subgroup(*op, expr, lanes),
            Op::Swizzle(_) | Op::Construct | Op::Bitcast | Op::Dot | Op::Any | Op::All | Op::Each(_) => {
                self.pure(expr, lanes)
            }
        }
    }

    fn operands(&mut self, args: &[Expr], lanes: &[usize]) -> Outcome<Vec<Vec<Value>>> {
        args.iter().map(|arg| self.expr(arg, lanes)).collect()
    }

    fn pure(&mut self, expr: &Expr, lanes: &[usize]) -> Outcome<Vec<Value>> {
        let args = self.operands(&expr.args, lanes)?;
        let operand = expr.args[0].basic();
        let result = expr.basic();
        let mut values = Vec::with_capacity(lanes.len());
        for (own, first) in args[0].iter().enumerate() {
            values.push(match &expr.op {
                Op::Swizzle(picks) => picks.iter().map(|&pick| first[pick]).collect(),
                Op::Construct => args.iter().flat_map(|arg| arg[own].iter().copied()).collect(),
                Op::Bitcast => bitcast(operand, result, first)?,
                // The generator keeps the terms small and whole, so that their order does not matter.
                Op::Dot => {
                    let terms =
                        first.iter().zip(&args[1][own]).map(|(&x, &y)| operand.float(x) * operand.float(y));
                    smallvec![result.round(terms.sum())]
                }
                Op::Any => smallvec![first.contains(&1).into()],
                Op::All => smallvec![(!first.contains(&0)).into()],
                Op::Each(op) => {
                    let mut value = Value::new();
                    for component in 0..first.len() {
                        let mut scalars = [0; 4];
                        for (scalar, arg) in scalars.iter_mut().zip(&args) {
                            *scalar = *arg[own].get(component).unwrap_or(&arg[own][0]);
                        }
                        value.push(scalar::apply(*op, operand, result, scalars)?);
                    }
                    value
                }
                _ => unreachable!("the other operations need more than their operands"),
            });
        }
        Ok(values)
    }

    fn builtin(&self, builtin: Builtin, lane: usize) -> u32 {
        let Program { workgroup_size, workgroups, .. } = *self.program;
        let local = |axis| coordinate(lane as u32, workgroup_size, axis);
        let group = |axis| coordinate(self.number, workgroups, axis);
        match builtin {
            Builtin::LocalIndex => lane as u32,
            Builtin::LocalId(axis) => local(axis),
            Builtin::GlobalId(axis) => group(axis) * workgroup_size[axis] + local(axis),
            Builtin::WorkgroupId(axis) => group(axis),
            Builtin::Workgroups(axis) => workgroups[axis],
            Builtin::SubgroupId => (lane / self.subgroup_size) as u32,
            Builtin::SubgroupLane => (lane % self.subgroup_size) as u32,
            Builtin::Subgroups => self.program.workgroup_invocations().div_ceil(self.subgroup_size as u32),
            Builtin::LaneMask(op) => {
                let own = lane % self.subgroup_size;
                (0..self.subgroup_size.min(32))
                    .map(|other| u32::from(scalar::compare(op, other, own)) << other)
                    .sum()
            }
        }
    }

    fn choose(&mut self, condition: &Expr, yes: &Expr, no: &Expr, lanes: &[usize]) -> Outcome<Vec<Value>> {
        let (taken, others) = self.split(condition, lanes)?;
        let values = [self.expr(yes, &taken)?, self.expr(no, &others)?].into_iter().flatten();
        Ok(in_lane_order(taken.into_iter().chain(others).zip(values).collect()))
    }

    fn subgroup(&mut self, op: Subgroup, expr: &Expr, lanes: &[usize]) -> Outcome<Vec<Value>> {
        require(!self.is_grouping_open, "a subgroup operation among unknown lanes")?;
        let args = self.operands(&expr.args, lanes)?;
        let size = self.subgroup_size;
        let mut values = Vec::new();
        for members in lanes.chunk_by(|x, y| x / size == y / size) {
            let args = Vec::from_iter(args.iter().map(|arg| &arg[values.len()..][..members.len()]));
            let members = Vec::from_iter(members.iter().map(|lane| (lane % size) as u32));
            for own in 0..members.len() {
                values.push(subgroup::apply(op, expr.basic(), &members, &args, own)?);
            }
        }
        Ok(values)
    }

    /// The variable that an access chain starts from, and where each lane's part of it starts.
    fn locate(&mut self, place: &Expr, lanes: &[usize]) -> Outcome<(usize, Vec<usize>)> {
        let scalars = place.ty.scalars();
        match place.op {
            Op::Variable(variable) => Ok((variable, lanes.iter().map(|lane| lane * scalars).collect())),
            Op::Member(index) => {
                let (variable, starts) = self.locate(&place.args[0], lanes)?;
                let before: usize = place.args[0].ty.parts()[..index].iter().map(Type::scalars).sum();
                Ok((variable, starts.into_iter().map(|start| start + before).collect()))
            }
            Op::Index => {
                let (variable, mut starts) = self.locate(&place.args[0], lanes)?;
                for (start, index) in starts.iter_mut().zip(self.expr(&place.args[1], lanes)?) {
                    let before = index[0] as usize * scalars;
                    require(before < place.args[0].ty.scalars(), "an index outside its array")?;
                    *start += before;
                }
                Ok((variable, starts))
            }
            _ => Err("an access to something that is no variable"),
        }
    }

    pub fn assign(&mut self, target: &Expr, lanes: &[usize], values: &[Value]) -> Outcome<()> {
        let (target, picks) = match &target.op {
            Op::Element(_) => return self.store(target, lanes, values),
            Op::Swizzle(picks) => (&target.args[0], picks.clone()),
            _ => (target, (0..target.ty.scalars()).collect()),
        };
        let (variable, starts) = self.locate(target, lanes)?;
        for (start, value) in starts.into_iter().zip(values) {
            for (pick, &bits) in picks.iter().zip(value) {
                self.variables[variable][start + pick] = Some(bits);
            }
        }
        Ok(())
    }

    /// An element's view, and for each lane its number in the dispatch and its coordinates.
    fn element(&mut self, element: &Expr, lanes: &[usize]) -> Outcome<(&'a View, Vec<(u32, Value)>)> {
        let Op::Element(view) = element.op else { return Err("an access to something that is no element") };
        let args = self.operands(&element.args, lanes)?;
        let first = self.number * self.program.workgroup_invocations();
        let access = |(own, &lane): (usize, &usize)| {
            (first + lane as u32, args.iter().map(|arg| arg[own][0]).collect())
        };
        Ok((&self.program.views[view], lanes.iter().enumerate().map(access).collect()))
    }

    fn load(&mut self, element: &Expr, lanes: &[usize]) -> Outcome<Vec<Value>> {
        let (view, accesses) = self.element(element, lanes)?;
        let scalars = element.ty.scalars();
        let mut values = vec![Value::new(); lanes.len()];
        for ((who, mut at), value) in accesses.into_iter().zip(&mut values) {
            while value.len() < scalars {
                value.extend(self.memory.load(view, &at, who, Use::Read)?);
                *at.last_mut().unwrap() += 1;
            }
        }
        Ok(values)
    }

    fn store(&mut self, element: &Expr, lanes: &[usize], values: &[Value]) -> Outcome<()> {
        let (view, accesses) = self.element(element, lanes)?;
        for ((who, mut at), value) in accesses.into_iter().zip(values) {
            for part in value.chunks(view.element.len as usize) {
                self.memory.store(view, &at, who, Use::Exclusive, part)?;
                *at.last_mut().unwrap() += 1;
            }
        }
        Ok(())
    }

    /// `is_seen` says whether the result is used, which makes it depend on the order.
    pub fn atomic(&mut self, expr: &Expr, lanes: &[usize], is_seen: bool) -> Outcome<Vec<Value>> {
        let how = match expr.op {
            Op::Atomic(op) if !is_seen => Use::Commuting(op),
            Op::Ticket if !is_seen => Use::Ticket,
            Op::Atomic(_) | Op::Exchange | Op::CompareExchange => Use::Exclusive,
            _ => return Err("a statement that is no atomic operation"),
        };
        let (view, accesses) = self.element(&expr.args[0], lanes)?;
        let data = self.operands(&expr.args[1..], lanes)?;
        let ty = view.element;
        let mut olds = Vec::new();
        for (own, (who, at)) in accesses.into_iter().enumerate() {
            let operand = |index: usize| data[index][own][0];
            let old = self.memory.load(view, &at, who, how)?[0];
            let new = match expr.op {
                Op::Atomic(op) => scalar::apply(op, ty, ty, [old, operand(0), 0, 0])?,
                Op::Exchange => operand(0),
                Op::CompareExchange if old == operand(0) => operand(1),
                Op::CompareExchange => old,
                _ => {
                    let first = vec![0; at.len()];
                    let adding = Use::Commuting(Scalar::Add);
                    let sum = self.memory.load(view, &first, who, adding)?[0];
                    self.memory.store(view, &first, who, adding, &[sum.wrapping_add(old ^ 5)])?;
                    old.wrapping_add(1)
                }
            };
            self.memory.store(view, &at, who, how, &[new])?;
            olds.push(smallvec![old]);
        }
        Ok(olds)
    }
}
