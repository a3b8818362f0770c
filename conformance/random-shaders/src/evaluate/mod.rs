//! What a program must leave in memory.
//!
//! The invocations of a workgroup go through the tree together, and each statement gets the list of those
//! that reach it. They meet again at the end of every construct. Undefined behaviour is an error, which
//! checks the generator and lets the reducer try any change.

mod expression;
mod memory;
mod scalar;
mod subgroup;

use self::memory::Memory;
use crate::tree::*;
use crate::types::Value;

/// The error says what is undefined.
pub type Outcome<T> = Result<T, &'static str>;

fn require(condition: bool, otherwise: &'static str) -> Outcome<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Far more iterations than any generated loop has.
const MAX_ITERATIONS: u32 = 5000;

/// Local invocation indices, in ascending order.
type Lanes = Vec<usize>;

/// The lanes that have jumped out of a block.
#[derive(Default)]
struct Jumps {
    broken: Lanes,
    continued: Lanes,
    returned: Vec<(usize, Value)>,
}

struct Workgroup<'a> {
    program: &'a Program,
    subgroup_size: usize,
    memory: Memory<'a>,
    number: u32,
    /// For each variable, the scalars of one lane after another.
    variables: Vec<Vec<Option<u64>>>,
    /// Whether Vulkan leaves open which lanes run together, as in a `case` that several values reach.
    is_grouping_open: bool,
}

/// The final bytes of each region.
pub fn evaluate(program: &Program, subgroup_size: u32) -> Outcome<Vec<Vec<u8>>> {
    let lanes = program.workgroup_invocations() as usize;
    let mut workgroup = Workgroup {
        program,
        subgroup_size: subgroup_size as usize,
        memory: Memory::new(program),
        number: 0,
        variables: Vec::new(),
        is_grouping_open: false,
    };
    let initial = |variable: &Variable| match &variable.storage {
        Storage::Local | Storage::Private => vec![None; variable.ty.scalars() * lanes],
        Storage::Constant(value) => Vec::from_iter(value.iter().copied().map(Some)).repeat(lanes),
        Storage::Push { value, .. } | Storage::Specialization { value, .. } => vec![Some(*value); lanes],
    };
    for number in 0..program.workgroups.iter().product() {
        workgroup.number = number;
        workgroup.variables = program.variables.iter().map(initial).collect();
        workgroup.memory.start_workgroup();
        workgroup.block(&program.main, (0..lanes).collect(), &mut Jumps::default())?;
    }
    Ok(workgroup.memory.bytes)
}

fn join(mut lanes: Lanes, mut others: Lanes) -> Lanes {
    lanes.append(&mut others);
    lanes.sort_unstable();
    lanes
}

impl Workgroup<'_> {
    /// Returns the lanes that reach the end.
    fn block(&mut self, block: &Block, mut lanes: Lanes, jumps: &mut Jumps) -> Outcome<Lanes> {
        for statement in block {
            if !lanes.is_empty() {
                lanes = self.statement(statement, lanes, jumps)?;
            }
        }
        Ok(lanes)
    }

    /// The lanes in which the condition holds, and the others.
    fn split(&mut self, condition: &Expr, lanes: &[usize]) -> Outcome<(Lanes, Lanes)> {
        let mut values = self.expr(condition, lanes)?.into_iter();
        Ok(lanes.iter().partition(|_| values.next().unwrap()[0] != 0))
    }

    fn whole(&self, variable: usize) -> Expr {
        Expr::new(self.program.variables[variable].ty.clone(), Op::Variable(variable), [])
    }

    fn statement(&mut self, statement: &Statement, mut lanes: Lanes, jumps: &mut Jumps) -> Outcome<Lanes> {
        match statement {
            Statement::Declare(variable, None) => self.variables[*variable].fill(None),
            Statement::Declare(variable, Some(value)) => {
                let values = self.expr(value, &lanes)?;
                self.assign(&self.whole(*variable), &lanes, &values)?;
            }
            Statement::Assign(target, value) => {
                let values = self.expr(value, &lanes)?;
                self.assign(target, &lanes, &values)?;
            }
            Statement::Discard(atomic) => drop(self.atomic(atomic, &lanes, false)?),
            Statement::If(condition, yes, no) => {
                let (taken, others) = self.split(condition, &lanes)?;
                return Ok(join(self.block(yes, taken, jumps)?, self.block(no, others, jumps)?));
            }
            Statement::Switch(selector, cases) => return self.switch(selector, cases, lanes, jumps),
            Statement::Loop(repeated) => return self.repeat(repeated, lanes, jumps),
            Statement::Break => jumps.broken.append(&mut lanes),
            Statement::Continue => jumps.continued.append(&mut lanes),
            Statement::Return(None) => lanes.clear(),
            Statement::Return(Some(value)) => {
                let values = self.expr(value, &lanes)?;
                jumps.returned.extend(lanes.drain(..).zip(values));
            }
            Statement::Barrier => {
                let is_complete = lanes.len() == self.program.workgroup_invocations() as usize;
                require(is_complete && !self.is_grouping_open, "a barrier in divergent code")?;
                self.memory.barrier();
            }
        }
        Ok(lanes)
    }

    fn switch(&mut self, selector: &Expr, cases: &[Case], lanes: Lanes, jumps: &mut Jumps) -> Outcome<Lanes> {
        let selectors = self.expr(selector, &lanes)?;
        let selector_of = |lane: &usize| selectors[lanes.binary_search(lane).unwrap()][0];
        let find = |label| cases.iter().position(|case| case.labels.contains(&label));
        let entering = |case| {
            Vec::from_iter(
                lanes.iter().copied().filter(|lane| find(Some(selector_of(lane))).or(find(None)) == case),
            )
        };
        let outer_broken = std::mem::take(&mut jumps.broken);
        let was_open = self.is_grouping_open;
        let mut running = Lanes::new();
        for (index, case) in cases.iter().enumerate() {
            running = join(running, entering(Some(index)));
            self.is_grouping_open =
                was_open || running.iter().any(|lane| selector_of(lane) != selector_of(&running[0]));
            running = self.block(&case.body, running, jumps)?;
        }
        self.is_grouping_open = was_open;
        let broken = std::mem::replace(&mut jumps.broken, outer_broken);
        Ok(join(join(running, broken), entering(None)))
    }

    fn repeat(&mut self, repeated: &Loop, mut lanes: Lanes, jumps: &mut Jumps) -> Outcome<Lanes> {
        let Loop { form, counter, step, test, body } = repeated;
        let counter = self.whole(*counter);
        let step = counter.clone().by(Scalar::Add, counter.basic().wrap((*step).into()));
        let step = vec![Statement::Assign(counter, step)];
        let mut inner = Jumps::default();
        for iteration in 0..MAX_ITERATIONS {
            if *form != Form::DoWhile || iteration > 0 {
                let (staying, mut leaving) = self.split(test, &lanes)?;
                inner.broken.append(&mut leaving);
                lanes = staying;
            }
            if lanes.is_empty() {
                jumps.returned.append(&mut inner.returned);
                return Ok(join(lanes, inner.broken));
            }
            if *form != Form::For {
                lanes = self.block(&step, lanes, &mut inner)?;
            }
            lanes = self.block(body, lanes, &mut inner)?;
            lanes = join(lanes, std::mem::take(&mut inner.continued));
            if *form == Form::For {
                lanes = self.block(&step, lanes, &mut inner)?;
            }
        }
        Err("a loop that does not end")
    }

    fn call(&mut self, function: &Function, args: &[Expr], lanes: &[usize]) -> Outcome<Vec<Value>> {
        for (&(direction, parameter), arg) in function.parameters.iter().zip(args) {
            self.variables[parameter].fill(None);
            if direction != Direction::Out {
                let values = self.expr(arg, lanes)?;
                self.assign(&self.whole(parameter), lanes, &values)?;
            }
        }
        let mut jumps = Jumps::default();
        self.block(&function.body, lanes.to_vec(), &mut jumps)?;
        require(jumps.returned.len() == lanes.len(), "a function that returns no value")?;
        for (&(direction, parameter), arg) in function.parameters.iter().zip(args) {
            if direction != Direction::In {
                let values = self.expr(&self.whole(parameter), lanes)?;
                self.assign(arg, lanes, &values)?;
            }
        }
        Ok(in_lane_order(jumps.returned))
    }
}

fn in_lane_order(mut values: Vec<(usize, Value)>) -> Vec<Value> {
    values.sort_by_key(|(lane, _)| *lane);
    values.into_iter().map(|(_, value)| value).collect()
}
