//! The operations of the IR.

use super::{Access, Alu, Atomic, Stability, TensorAccess};

/// The number of words that a stage hands to each run of its code, which [`Op::Launch`] reads.
pub const LAUNCH_WORDS: usize = 12;

/// What an invocation knows about itself. Its stage replaces these when it lays invocations out in waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    LocalId(u8),
    LocalIndex,
    GroupId(u8),
    GroupCount(u8),
    SubgroupId,
    SubgroupLane,
    /// Where this invocation's view of the shared region starts.
    SharedBase,
    /// The number of invocations whose private cells are interleaved.
    PrivateLanes,
    /// This invocation's position among them.
    PrivateLane,
    /// Where their part of the private region starts.
    PrivateBase,
    /// 1 in the last wave of a run, and otherwise 0.
    IsLastWave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u64),
    Undef,
    Builtin(Builtin),
    /// One of the words that the stage gave this run.
    Launch(u8),
    /// The wave's number among those that take turns at barriers.
    WaveNumber,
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
    /// Whether an index times `stride` is an offset that cannot wrap round into a region, from a place `start` bytes
    /// in. Where the offset lies just outside every region, the answer may be either.
    InRange {
        stride: u32,
        start: u32,
        has_constant_region: bool,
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
    /// An element, or else the second operand. The first is the tensor, and the coordinates follow.
    TensorLoad(TensorAccess, Stability),
    /// Its operands are the tensor, the element, a mask, and then the coordinates.
    TensorStore(TensorAccess),
    /// Waits for the other waves that share memory with this one.
    Barrier,
    /// Waits until each of those waves has come here, however many barriers it went through.
    Join,
    /// Orders memory accesses as other threads see them.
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
                    | Self::Load(_, Stability::Epoch(_) | Stability::Uniform(_))
                    | Self::TensorLoad(..)
                    | Self::Call { .. }
                    | Self::Output(_)
            )
    }

    /// Whether an equal instruction that is still in scope has the same result.
    pub fn is_shareable(self) -> bool {
        self.is_pure() || (matches!(self, Self::Load(..) | Self::TensorLoad(..)) && !self.has_effect())
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Self::Load(_, Stability::Volatile)
                | Self::TensorLoad(_, Stability::Volatile)
                | Self::Store(_)
                | Self::TensorStore(_)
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
        match self {
            Self::Builtin(builtin) => !matches!(builtin, Builtin::GroupCount(_)),
            _ => matches!(
                self,
                Self::Lane | Self::Active | Self::Ballot | Self::Atomic(..) | Self::Call { .. }
            ),
        }
    }
}
