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
    /// The number of the invocation's chunk: among those that share memory, or else in its wave.
    ChunkId,
    /// Its number in that chunk, where each four are a quad.
    ChunkLane,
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
    VertexIndex,
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    ViewIndex,
    /// A component of a vertex's attribute, or a fragment's input as the provoking vertex has it.
    Input(Varying),
    /// The column or the row of the fragment's pixel.
    Pixel(u8),
    /// Where within its pixel the fragment is shaded, from 0 to 1: the centre, or else its sample.
    ShadedAt(u8),
    /// The same for a place that the primitive covers.
    Centroid(u8),
    Depth,
    InverseW,
    PointCoord(u8),
    /// These two are 1 or 0.
    IsFrontFacing,
    IsHelper,
    SampleId,
    SampleCount,
    SampleMask,
}

/// One word that passes into a stage or out of it: four times its location, plus its component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Varying(pub u8);

impl Varying {
    pub const LOCATIONS: u32 = 32;
    /// The most clip distances, and the most cull distances. They follow the locations.
    pub const DISTANCES: u8 = 8;
    pub const FIRST_CLIP_DISTANCE: u8 = 4 * Self::LOCATIONS as u8;
    pub const FIRST_CULL_DISTANCE: u8 = Self::FIRST_CLIP_DISTANCE + Self::DISTANCES;
}

/// One word that a vertex or a fragment shader leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Export {
    Position(u8),
    PointSize,
    /// For the next stage, or for a colour attachment.
    Varying(Varying),
    /// A component of the second colour of dual-source blending.
    SecondColor(u8),
    Depth,
    SampleMask,
    /// A boolean: whether the fragment was not discarded.
    IsAlive,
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
    /// A fragment's input at the place in its pixel that the two operands give.
    Interpolate {
        varying: Varying,
        has_perspective: bool,
    },
    /// Stands at the end of the function, outside every construct.
    Export(Export),
    /// Its first operand on entering a loop, then its second from the previous iteration.
    Phi,
    Alu(Alu),
    /// The first operand as it is in the chunk's lane that the second names, modulo the size of a chunk.
    Shuffle,
    /// The operand as it is in the same lane of another chunk, whose number differs in these bits.
    SwapChunks(u8),
    /// The operand's value in each lane of the chunk, one bit each.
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
                | Self::Export(_)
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
                Self::Lane
                    | Self::Active
                    | Self::Interpolate { .. }
                    | Self::Ballot
                    | Self::Atomic(..)
                    | Self::Call { .. }
            ),
        }
    }
}
