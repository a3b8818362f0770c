//! The syntax tree of a program, with the resources and the dispatch that it runs on.

use std::rc::Rc;

use crate::types::{Basic, Type, UINT, Value};

#[derive(Clone, Default)]
pub struct Program {
    /// Whether it has undefined behaviour on purpose, and so no expected result.
    pub is_wild: bool,
    pub workgroup_size: [u32; 3],
    /// Whether the width of a workgroup is specialisation constant 0.
    pub specializes_width: bool,
    pub workgroups: [u32; 3],
    pub regions: Vec<Region>,
    pub views: Vec<View>,
    pub structs: Vec<Type>,
    /// Every variable and parameter. Nothing recurses, so each needs only one place.
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub main: Block,
}

impl Program {
    pub fn workgroup_invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    pub fn invocations(&self) -> u32 {
        self.workgroup_invocations() * self.workgroups.iter().product::<u32>()
    }
}

/// An allocation, or an array in shared memory.
#[derive(Clone)]
pub struct Region {
    pub initial: Rc<[u8]>,
    pub is_shared: bool,
    pub is_written: bool,
    /// Whether shared memory starts as zeros.
    pub is_zeroed: bool,
    /// Whether the invocations of a workgroup read each other's writes to a buffer.
    pub is_coherent: bool,
    pub is_volatile: bool,
}

/// A name under which the program reaches a region. The views of a region overlap.
#[derive(Clone)]
pub struct View {
    pub kind: ViewKind,
    pub region: usize,
    pub element: Basic,
    /// In bytes from the start of the region.
    pub offset: u32,
    /// Outermost first.
    pub shape: Vec<u32>,
    /// In bytes.
    pub strides: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ViewKind {
    Buffer,
    UniformBuffer,
    /// The first coordinate picks a descriptor.
    BufferArray,
    /// A buffer of structures that each hold an array. The first coordinate picks a structure.
    Rows,
    /// A device address in the push constants. With `arithmetic`, the index is added to the address.
    Address {
        push_offset: u32,
        arithmetic: bool,
    },
    Shared,
    /// `outside` is what reads outside the tensor ask for.
    Tensor {
        outside: Option<u64>,
    },
    StorageImage,
    SampledImage,
}

impl View {
    pub fn elements(&self) -> u32 {
        self.shape.iter().product()
    }

    pub fn is_tensor(&self) -> bool {
        matches!(self.kind, ViewKind::Tensor { .. })
    }

    pub fn is_image(&self) -> bool {
        matches!(self.kind, ViewKind::StorageImage | ViewKind::SampledImage)
    }

    /// Whether reads outside it give a known value and writes outside it are dropped.
    pub fn is_robust(&self) -> bool {
        self.kind == ViewKind::Buffer || self.is_tensor() || self.is_image()
    }

    pub fn has_descriptor(&self) -> bool {
        !matches!(self.kind, ViewKind::Shared | ViewKind::Address { .. })
    }
}

#[derive(Clone)]
pub struct Variable {
    pub ty: Type,
    pub storage: Storage,
}

#[derive(Clone, PartialEq)]
pub enum Storage {
    Local,
    Private,
    Constant(Value),
    Push { offset: u32, value: u64 },
    Specialization { id: u32, value: u64 },
}

#[derive(Clone)]
pub struct Function {
    pub parameters: Vec<(Direction, usize)>,
    pub result: Type,
    pub body: Block,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub enum Statement {
    Declare(usize, Option<Expr>),
    Assign(Expr, Expr),
    /// An atomic operation whose result nobody sees.
    Discard(Expr),
    If(Expr, Block, Block),
    Switch(Expr, Vec<Case>),
    Loop(Loop),
    Break,
    Continue,
    Return(Option<Expr>),
    Barrier,
}

#[derive(Clone)]
pub struct Case {
    /// `None` is `default`.
    pub labels: Vec<Option<u64>>,
    pub body: Block,
}

/// A loop whose counter moves by `step` for as long as `test` holds.
#[derive(Clone)]
pub struct Loop {
    pub form: Form,
    pub counter: usize,
    pub step: i32,
    pub test: Expr,
    pub body: Block,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Test, body, step.
    For,
    /// Test, step, body.
    While,
    /// The same, as `while (true)` with a `break`.
    Endless,
    /// Step, body, test.
    DoWhile,
}

#[derive(Clone, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub op: Op,
    pub args: Vec<Expr>,
}

#[derive(Clone, PartialEq)]
pub enum Op {
    Literal(Value),
    Variable(usize),
    Builtin(Builtin),
    /// An element of a view at the given coordinates, or an array of the elements from there on. A tensor is
    /// read only as the whole initialiser of a variable.
    Element(usize),
    /// The size of a view along an axis.
    Extent(usize, usize),
    Index,
    Member(usize),
    Swizzle(Vec<usize>),
    Construct,
    /// The same bits as another type, lowest component first.
    Bitcast,
    Dot,
    Any,
    All,
    AndAlso,
    OrElse,
    /// `?:`
    Choose,
    Call(usize),
    /// Scalar operands serve every component.
    Each(Scalar),
    Subgroup(Subgroup),
    /// Combines an element with the operand.
    Atomic(Scalar),
    Exchange,
    CompareExchange,
    /// Increments an element, and adds a function of its old value to the view's first element. The sum is
    /// the same in any order, but only if every old value is handed out once.
    Ticket,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    LocalIndex,
    LocalId(usize),
    GlobalId(usize),
    WorkgroupId(usize),
    Workgroups(usize),
    SubgroupId,
    SubgroupLane,
    Subgroups,
    /// The first word of the mask of the lanes that compare so with this one.
    LaneMask(Scalar),
}

/// Operations on each component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    Clamp,
    Neg,
    Not,
    Abs,
    Sign,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    /// The second operand where the third is true, and otherwise the first.
    Mix,
    Convert,
    BitCount,
    FindLsb,
    FindMsb,
    BitReverse,
    BitExtract,
    BitInsert,
    /// The upper word of a product.
    MulHigh,
    Carry,
    Borrow,
    Fma,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Sqrt,
    IsNan,
    IsInf,
    /// Zero in place of a NaN, whose bits are not specified.
    WithoutNan,
    /// Positive zero in place of a NaN or a negative zero, which `min` and `max` need not order.
    Orderable,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subgroup {
    Elect,
    All,
    Any,
    AllEqual,
    /// The first word.
    Ballot,
    BallotCount(Span),
    LowestLane,
    HighestLane,
    BroadcastFirst,
    Combine(Scalar, Span),
    /// An invocation whose source is inactive keeps its own value.
    Shuffle(Source),
}

/// The lanes that go into one lane's result.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Whole,
    Inclusive,
    Exclusive,
    Cluster(u32),
}

/// How a shuffle's second operand names a lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Lane,
    Xor,
    Up,
    Down,
    Broadcast(u32),
    QuadBroadcast(u32),
    /// 1 is horizontal, 2 vertical and 3 diagonal.
    QuadSwap(u32),
}

impl Expr {
    pub fn new(ty: impl Into<Type>, op: Op, args: impl Into<Vec<Expr>>) -> Self {
        Self { ty: ty.into(), op, args: args.into() }
    }

    /// The same bits in every component.
    pub fn splat(ty: impl Into<Type>, bits: u64) -> Self {
        let ty = ty.into();
        let value = Value::from_elem(bits, ty.scalars());
        Self::new(ty, Op::Literal(value), [])
    }

    pub fn uint(value: u32) -> Self {
        Self::splat(UINT, value.into())
    }

    /// An operation whose result has the type of its first operand.
    pub fn each(op: Scalar, args: impl Into<Vec<Expr>>) -> Self {
        let args = args.into();
        Self::new(args[0].ty.clone(), Op::Each(op), args)
    }

    /// `self OP other`
    pub fn with(self, op: Scalar, other: Expr) -> Self {
        Self::each(op, [self, other])
    }

    /// `self OP constant`, without the operations that change nothing.
    pub fn by(self, op: Scalar, constant: impl Into<u64>) -> Self {
        match (op, constant.into()) {
            (Scalar::Add, 0) | (Scalar::Mul | Scalar::Div, 1) => self,
            (_, constant) => {
                let constant = Self::splat(self.basic(), constant);
                self.with(op, constant)
            }
        }
    }

    pub fn compare(self, op: Scalar, other: Expr) -> Self {
        Self::new(crate::types::BOOL.with_len(self.basic().len), Op::Each(op), [self, other])
    }

    pub fn convert(self, to: Basic) -> Self {
        if self.basic() == to { self } else { Self::new(to, Op::Each(Scalar::Convert), [self]) }
    }

    pub fn basic(&self) -> Basic {
        self.ty.basic()
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.op, Op::Literal(_))
    }

    /// Calls `visit` on this and every expression inside it, outermost first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }
}

impl From<Builtin> for Expr {
    fn from(builtin: Builtin) -> Self {
        Self::new(UINT, Op::Builtin(builtin), [])
    }
}

impl Statement {
    /// The expressions and the blocks directly inside it.
    pub fn parts(&mut self) -> (Vec<&mut Expr>, Vec<&mut Block>) {
        match self {
            Self::Declare(_, value) | Self::Return(value) => (value.iter_mut().collect(), vec![]),
            Self::Assign(target, value) => (vec![target, value], vec![]),
            Self::Discard(value) => (vec![value], vec![]),
            Self::If(condition, yes, no) => (vec![condition], vec![yes, no]),
            Self::Switch(selector, cases) => {
                (vec![selector], cases.iter_mut().map(|case| &mut case.body).collect())
            }
            Self::Loop(Loop { test, body, .. }) => (vec![test], vec![body]),
            Self::Break | Self::Continue | Self::Barrier => (vec![], vec![]),
        }
    }
}
