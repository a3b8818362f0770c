//! From a seed to a program.
//!
//! Each program uses a random subset of the features, because many optimisations apply only to shaders that
//! lack something, such as barriers or subgroup operations.

mod access;
mod control;
mod expressions;
mod idioms;
mod random;
mod resources;
mod statements;

use clap::ValueEnum;

use self::random::{chance, pick};
use self::resources::Role;
use crate::tree::*;
use crate::types::*;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Feature {
    NarrowIntegers,
    WideIntegers,
    Floats,
    Vectors,
    Composites,
    Functions,
    Switches,
    SharedMemory,
    Atomics,
    Subgroups,
    Aliasing,
    Addresses,
    DescriptorArrays,
    Tensors,
    Images,
    OutOfBounds,
    Specialization,
}

/// A variable in scope.
#[derive(Clone)]
struct Local {
    expr: Expr,
    is_mutable: bool,
    /// Whether it is the same throughout a workgroup.
    is_uniform: bool,
    /// A bound on an immutable integer that is never negative, such as a loop counter.
    max: Option<u32>,
}

/// What may be generated at a point of the program.
#[derive(Clone, Copy)]
struct Context {
    /// Whether expressions must be the same throughout a workgroup.
    uniform: bool,
    /// Whether the whole workgroup gets here together, and must go on together to later barriers.
    convergent: bool,
    /// Whether Vulkan says which lanes of a subgroup run together here.
    subgroups: bool,
    shared: Phase,
    breaks: Jump,
    continues: Jump,
    returns: bool,
    /// A bound on the number of times that a statement here runs in the whole dispatch.
    repeats: u32,
    depth: u32,
}

/// The use of shared memory and coherent buffers between two barriers.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unused,
    /// Each invocation keeps to its own part.
    Writing,
    /// Every invocation may read all of it.
    Reading,
}

/// Who may take a `break` or a `continue`.
#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Nobody,
    WholeWorkgroup,
    Anybody,
}

impl Context {
    fn uniform_if(self, uniform: bool) -> Self {
        Self { uniform: self.uniform || uniform, ..self }
    }

    /// Inside a branch, which the whole workgroup takes together if `is_uniform`.
    fn branch(self, is_uniform: bool) -> Self {
        let narrow = |jump| if jump == Jump::WholeWorkgroup && !is_uniform { Jump::Nobody } else { jump };
        Self {
            convergent: self.convergent && is_uniform,
            breaks: narrow(self.breaks),
            continues: narrow(self.continues),
            depth: self.depth + 1,
            ..self
        }
    }
}

struct Generator {
    program: Program,
    features: Vec<Feature>,
    subgroup_size: u32,
    /// The scalar types that the program prefers.
    palette: Vec<Basic>,
    /// For each region.
    roles: Vec<Role>,
    /// For each function, the context that its body assumes and the statements that it has.
    callees: Vec<(Context, i32)>,
    scope: Vec<Local>,
    /// The result type of the function being generated, unless that is `main`.
    result: Option<Type>,
    /// The statements that may still be generated.
    budget: i32,
    push_bytes: u32,
    /// The invocation's number in the dispatch.
    id: Expr,
    /// A digest of the values that the invocation has seen, which it stores at its end.
    hash: Expr,
}

/// `subgroup_size` only limits the constants of subgroup operations.
pub fn generate(seed: u64, is_wild: bool, without: &[Feature], subgroup_size: u32) -> Program {
    fastrand::seed(seed);
    let density = pick(&[0.15, 0.3, 0.3, 0.5]);
    let is_chosen = |feature: &Feature| chance(density) && !without.contains(feature);
    let mut generator = Generator {
        program: Program { is_wild, ..Default::default() },
        features: Feature::value_variants().iter().copied().filter(is_chosen).collect(),
        subgroup_size,
        palette: vec![UINT, UINT, INT],
        roles: Vec::new(),
        callees: Vec::new(),
        scope: Vec::new(),
        result: None,
        budget: 0,
        push_bytes: 0,
        id: Expr::uint(0),
        hash: Expr::uint(0),
    };
    generator.choose_types();
    generator.choose_dispatch();
    generator.choose_resources();
    generator.main();
    generator.program
}

/// A position in a grid as one number.
fn flatten(builtin: fn(usize) -> Builtin, size: [u32; 3]) -> Expr {
    let axes = (1..3).filter(|&axis| size[axis] > 1);
    axes.fold(Expr::from(builtin(0)), |sum, axis| {
        let stride: u32 = size[..axis].iter().product();
        sum.with(Scalar::Add, Expr::from(builtin(axis)).by(Scalar::Mul, stride))
    })
}

impl Generator {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether to leave out what would make something defined.
    fn dares(&self, probability: f64) -> bool {
        self.program.is_wild && chance(probability)
    }

    fn choose_types(&mut self) {
        let integer = |bits| Basic::scalar(pick(&[Kind::Signed, Kind::Unsigned]), bits);
        for _ in 0..2 {
            if self.has(Feature::NarrowIntegers) {
                self.palette.push(integer(pick(&[8, 16])));
            }
            if self.has(Feature::WideIntegers) {
                self.palette.push(integer(64));
            }
            if self.has(Feature::Floats) {
                self.palette.push(Basic::scalar(Kind::Float, pick(&[16, 32, 32, 64])));
            }
        }
        if self.has(Feature::Composites) {
            for number in 0..fastrand::usize(..3) {
                let members = (0..fastrand::u32(1..4)).map(|_| self.any_type(0.3)).collect();
                self.program.structs.push(Type::Struct(number, members));
            }
        }
    }

    /// The type of a number or a vector of numbers.
    fn number_type(&self) -> Basic {
        let is_vector = self.has(Feature::Vectors) && chance(0.4);
        pick(&self.palette).with_len(if is_vector { fastrand::u32(2..=4) } else { 1 })
    }

    fn any_type(&self, composites: f64) -> Type {
        if !self.has(Feature::Composites) || !chance(composites) {
            let ty = self.number_type();
            return if chance(0.1) { BOOL.with_len(ty.len).into() } else { ty.into() };
        }
        if !self.program.structs.is_empty() && chance(0.4) {
            return pick(&self.program.structs);
        }
        let element = self.any_type(0.2);
        let len = pick(&[1, 2, 3, 4, 4, 5, 8, 9, 16, 17, 40]);
        let room = 64 / element.scalars() as u32;
        Type::array(element, len.min(room).max(1))
    }

    fn variable(&mut self, ty: impl Into<Type>, storage: Storage) -> (usize, Expr) {
        let number = self.program.variables.len();
        let ty = ty.into();
        self.program.variables.push(Variable { ty: ty.clone(), storage });
        (number, Expr::new(ty, Op::Variable(number), []))
    }

    /// A number for each invocation, in which those of a workgroup follow one another. `local` picks one of
    /// them.
    fn id_in_workgroup(&self, local: Expr) -> Expr {
        let workgroup = flatten(Builtin::WorkgroupId, self.program.workgroups);
        access::sum(workgroup.by(Scalar::Mul, self.program.workgroup_invocations()), local)
    }

    fn invocation_id(&self) -> Expr {
        let Program { workgroup_size, workgroups, .. } = self.program;
        if chance(0.6) {
            return flatten(Builtin::GlobalId, [0, 1, 2].map(|axis| workgroup_size[axis] * workgroups[axis]));
        }
        self.id_in_workgroup(Builtin::LocalIndex.into())
    }

    fn main(&mut self) {
        let has_shared = self.has(Feature::SharedMemory);
        let at = Context {
            uniform: false,
            convergent: has_shared,
            subgroups: self.has(Feature::Subgroups),
            shared: if has_shared { Phase::Writing } else { Phase::Unused },
            breaks: Jump::Nobody,
            continues: Jump::Nobody,
            returns: !has_shared,
            repeats: self.program.invocations(),
            depth: 0,
        };
        self.id = self.variable(UINT, Storage::Private).1;
        self.hash = self.variable(UINT, Storage::Private).1;
        let mut main = vec![
            Statement::Assign(self.id.clone(), self.invocation_id()),
            Statement::Assign(self.hash.clone(), Expr::uint(1)),
        ];
        let before_barrier = Context { shared: Phase::Unused, ..at };
        if chance(0.3) {
            let (_, expr) = self.variable(self.any_type(0.5), Storage::Private);
            self.initialize(&expr, before_barrier, &mut main);
            self.scope.push(Local { expr, is_mutable: true, is_uniform: false, max: None });
        }
        self.fill_shared_memory(before_barrier, &mut main);
        if self.has(Feature::Functions) {
            (0..fastrand::u32(1..=3)).for_each(|_| self.function(at));
        }
        self.budget = pick(&[3, 5, 8, 8, 10, 12, 12, 16, 16, 24, 24, 45]);
        let globals = self.scope.len();
        (0..fastrand::u32(1..4)).for_each(|_| self.declaration(at, &mut main));
        while self.budget > 0 {
            self.statement(at, &mut main);
        }
        self.close_scope(globals, at, &mut main);
        self.close_scope(0, at, &mut main);
        main.push(self.store_hash());
        self.program.main = main;
    }

    /// The first view holds each invocation's hash.
    fn store_hash(&self) -> Statement {
        Statement::Assign(Expr::new(UINT, Op::Element(0), [self.id.clone()]), self.hash.clone())
    }
}
