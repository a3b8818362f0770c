//! The intermediate representation: scalar SSA with structured control flow.
//!
//! A function describes one invocation. It has three types, and narrower numbers travel zero-extended
//! in 32 bits. No operation can trap or leave its memory region, whatever its operands hold, so passes
//! may speculate freely and idle lanes may compute on garbage.
//!
//! A value defined inside an `If` may be used after it, and is garbage where the condition was false;
//! a `Select` picks it up. A value defined in a loop, before its `While`, may be used after the loop.

mod alu;
mod builder;
mod helpers;
mod simplify;
mod subgroup;
mod tables;
mod widths;

use std::ops::Index;

pub use alu::{Alu, Lane, Visitor};
pub use builder::Builder;
use smallvec::SmallVec;
pub use subgroup::Subgroup;

/// The result of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A few values, such as the components of a vector.
pub type Values = SmallVec<[Value; 4]>;

/// What a value holds. Operations decide whether its bits are an integer or a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Bool,
    B32,
    B64,
}

impl Ty {
    /// The type that holds a number of `width` bits.
    pub fn holding(width: u32) -> Self {
        match width {
            1 => Self::Bool,
            64 => Self::B64,
            _ => Self::B32,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Void | Self::Bool => 1,
            Self::B32 => 32,
            Self::B64 => 64,
        }
    }

    /// The value with every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }
}

/// Handles of the regions that every program has. The handles of its descriptors follow.
pub mod region {
    pub const NULL: u32 = 0;
    pub const PUSH_CONSTANTS: u32 = 1;
    pub const SHARED: u32 = 2;
    pub const PRIVATE: u32 = 3;
    pub const TABLES: u32 = 4;
    pub const FIRST_DESCRIPTOR: u32 = 5;
}

/// The numbers that [`Op::Field`] reads from a region's record.
pub mod field {
    /// The size in bytes, at most `u32::MAX`.
    pub const LENGTH: u8 = 0;
    /// The device address of the first byte.
    pub const ADDRESS: u8 = 1;
    /// 1 if a tensor's offsets or extents may not fit 31 bits.
    pub const HUGE: u8 = 2;
    pub const LEVELS: u8 = 3;
    pub const LAYERS: u8 = 4;
    pub const SAMPLES: u8 = 5;
    /// A tensor's from the outermost axis in, and an image's from x on.
    pub const EXTENTS: u8 = 6;
    pub const STRIDES: u8 = EXTENTS + 8;
    pub const COUNT: usize = STRIDES as usize + 8;
}

/// The positions of the operands of loads, stores and atomics.
pub mod operand {
    pub const REGION: usize = 0;
    pub const OFFSET: usize = 1;
    /// Added to the offset, and the same in every lane.
    pub const SHIFT: usize = 2;
    /// Where it is false, a store is dropped. A load gives zero there before vectorising, and garbage afterwards.
    pub const MASK: usize = 3;
    pub const DATA: usize = 4;
    pub const COMPARATOR: usize = 5;
}

/// No region reaches the last 4 KiB below 2^32, so an access that starts there starts before its region.
pub const MAX_REGION_BYTES: u32 = u32::MAX - 4095;
/// An offset in the middle of that gap.
pub const NOWHERE: u32 = u32::MAX - 2047;

/// [`Op::Window`] and [`Op::Locate`] give regions that start at multiples of two to this power.
pub const WINDOW_BITS: u32 = 28;

/// What an invocation knows about itself, until invocations are laid out in waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    LocalId(u8),
    LocalIndex,
    GroupId(u8),
    SubgroupId,
    SubgroupLane,
    /// Where this workgroup's part of the shared region starts.
    SharedBase,
    /// The number of invocations whose private cells are interleaved.
    PrivateLanes,
    /// This invocation's position among them.
    PrivateLane,
    /// Where their part of the private region starts.
    PrivateBase,
    /// 1 in the last wave of a task, and otherwise 0.
    IsLastWave,
}

/// Positions in the array of numbers that tells a run of the code which workgroups it covers.
pub mod launch {
    pub const COUNT: u8 = 0;
    pub const BASE: u8 = 3;
    pub const FIRST_ROW: u8 = 6;
    pub const END_ROW: u8 = 7;
    pub const FIRST_COLUMN: u8 = 8;
    pub const END_COLUMN: u8 = 9;
    pub const WAVE: u8 = 10;
    pub const LENGTH: usize = 11;
}

/// How a load may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stability {
    /// Nothing writes the memory during the dispatch.
    Constant,
    /// Loads with the same number have no store or barrier between them.
    Epoch(u32),
    /// Another workgroup may write at any time.
    Volatile,
}

/// The fixed part of a memory access. Its byte position is offset + shift + displacement, modulo 2^32.
/// Outside the region, loads give zero and stores are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub bytes: u8,
    pub displacement: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Exchange,
    CompareExchange,
    /// Combines the old value and the operand.
    Update(Alu),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u64),
    Undef,
    Builtin(Builtin),
    Launch(u8),
    /// The lane's number in its wave.
    Lane,
    /// Whether the lane executes this instruction.
    Active,
    /// Its first operand on entering a loop, then its second from the previous iteration.
    Phi,
    Alu(Alu),
    /// The first operand as it is in the subgroup's lane that the second names, modulo the subgroup size.
    Shuffle,
    /// The operand's value in each lane of the subgroup, one bit each.
    Ballot,
    /// The operand's value in each lane of a native wave, one bit each.
    LaneBits,
    /// The operand, which after its loop is as the wave's last iteration left it, even in lanes that left sooner.
    Latest,
    /// Whether an index is below `count`, so that multiplying it by `stride` cannot wrap round. An index that is no
    /// more than `slack` bytes outside that range may count as inside: it reaches no region even so.
    InRange {
        count: u32,
        stride: u32,
        slack: u32,
    },
    /// The region of a resource's descriptor, given its index.
    Resolve(u32),
    /// The region around a device address.
    Locate,
    /// The part of a region from a multiple of 2^[`WINDOW_BITS`] bytes on.
    Window,
    Field(u8),
    Load(Access, Stability),
    Store(Access),
    Atomic(Access, Atomic),
    /// Waits for the workgroup.
    Barrier,
    /// Waits until every wave has finished the workgroup.
    Join,
    /// Orders memory accesses as other workgroups see them.
    Fence,
    /// Orders memory accesses as the other lanes of a wave see them. It takes no code, but no access may cross it.
    WaveFence,
    /// Performs an entry of the program's table of services. The first operand is a mask.
    Call {
        service: u32,
        effect: bool,
    },
    /// One result of the `Call` that it follows.
    Output(u8),
}

impl Op {
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access, _) | Self::Store(access) | Self::Atomic(access, _) => Some(access),
            _ => None,
        }
    }

    /// Whether the result depends on the operands alone.
    pub fn is_pure(self) -> bool {
        !self.has_effect()
            && !matches!(
                self,
                Self::Active
                    | Self::Phi
                    | Self::Latest
                    | Self::Load(_, Stability::Epoch(_))
                    | Self::Call { .. }
                    | Self::Output(_)
            )
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Self::Load(_, Stability::Volatile)
                | Self::Store(_)
                | Self::Atomic(..)
                | Self::Barrier
                | Self::Join
                | Self::Fence
                | Self::WaveFence
                | Self::Call { effect: true, .. }
        )
    }

    /// Whether lanes may get different results from equal operands.
    pub fn is_varying(self) -> bool {
        matches!(
            self,
            Self::Builtin(_)
                | Self::Lane
                | Self::Active
                | Self::Ballot
                | Self::Atomic(..)
                | Self::Call { .. }
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub args: Values,
}

/// A step of a function's body. `If` and `Loop` nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Inst(Value),
    If(Value),
    EndIf,
    /// Its phis follow at once.
    Loop,
    /// Leaves the loop if the value is false. Each loop has one, outside its inner constructs.
    While(Value),
    EndLoop,
}

impl Node {
    /// The value that an `If` or a `While` tests.
    pub fn condition(self) -> Option<Value> {
        if let Self::If(value) | Self::While(value) = self { Some(value) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    /// Whether each value may differ between lanes, as far as the function's builder was told.
    pub varying: Vec<bool>,
    pub body: Vec<Node>,
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Function {
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.varying[value.index()]
    }

    /// The instructions of the body, in order.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.body.iter().filter_map(|node| if let Node::Inst(value) = *node { Some(value) } else { None })
    }

    /// How often each value is an operand or a condition.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.insts.len()];
        self.body.iter().flat_map(|node| self.operands(node)).for_each(|value| counts[value.index()] += 1);
        counts
    }

    /// The operands of an instruction, or the condition of a branch.
    pub fn operands<'a>(&'a self, node: &'a Node) -> &'a [Value] {
        match node {
            Node::Inst(value) => &self[*value].args,
            Node::If(condition) | Node::While(condition) => std::slice::from_ref(condition),
            _ => &[],
        }
    }

    /// For each value, its position in the body.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.insts.len()];
        for (position, node) in self.body.iter().enumerate() {
            if let Node::Inst(value) = node {
                positions[value.index()] = position;
            }
        }
        positions
    }

    /// The position of the `While` of the loop at `start`.
    pub fn test_of(&self, start: usize, partners: &[usize]) -> usize {
        let mut position = start + 1;
        loop {
            position = match self.body[position] {
                Node::While(_) => return position,
                Node::If(_) | Node::Loop => partners[position] + 1,
                _ => position + 1,
            };
        }
    }

    /// The values that `attached` accepts among those right after `position`: a loop's phis or a call's outputs.
    fn followers(&self, position: usize, attached: fn(Op) -> bool) -> impl Iterator<Item = Value> + Clone {
        self.body[position + 1..].iter().map_while(move |node| match *node {
            Node::Inst(value) if attached(self[value].op) => Some(value),
            _ => None,
        })
    }

    /// The phis of the loop that starts at `position`.
    pub fn phis(&self, position: usize) -> impl Iterator<Item = Value> + Clone {
        self.followers(position, |op| op == Op::Phi)
    }

    /// The outputs of the call at `position` that are used, with their numbers.
    pub fn outputs(&self, position: usize) -> impl Iterator<Item = (usize, Value)> {
        let numbered =
            |value| if let Op::Output(index) = self[value].op { Some((index.into(), value)) } else { None };
        self.followers(position, |op| matches!(op, Op::Output(_))).filter_map(numbered)
    }

    /// For each `If` and `Loop` the position of its end, and for each end and `While` that of its start.
    pub fn partners(&self) -> Vec<usize> {
        let mut partners = vec![0; self.body.len()];
        let mut open = Vec::new();
        for (position, node) in self.body.iter().enumerate() {
            match node {
                Node::Inst(_) => {}
                Node::If(_) | Node::Loop => open.push(position),
                Node::While(_) => partners[position] = open[open.len() - 1],
                Node::EndIf | Node::EndLoop => {
                    let start = open.pop().expect("constructs nest");
                    (partners[position], partners[start]) = (start, position);
                }
            }
        }
        partners
    }
}
