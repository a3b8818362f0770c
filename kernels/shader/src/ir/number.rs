//! The kinds of number that a shader has. The IR's own types only say how many bits hold one.

use super::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    F16,
    F32,
    F64,
    Bf16,
    F8E4M3,
    F8E5M2,
}

impl Float {
    pub fn width(self) -> u32 {
        match self {
            Self::F8E4M3 | Self::F8E5M2 => 8,
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

/// The kind of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Bool,
    Int { width: u32, signed: bool },
    Float(Float),
}

impl Number {
    pub const WORD: Self = Self::Int { width: 32, signed: false };
    pub const ADDRESS: Self = Self::Int { width: 64, signed: false };

    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { width, .. } => width,
            Self::Float(kind) => kind.width(),
        }
    }

    pub fn ty(self) -> Ty {
        Ty::holding(self.width())
    }

    /// The size in a buffer or in shared memory.
    pub fn bytes(self) -> u32 {
        if self == Self::Bool { 4 } else { self.width() / 8 }
    }
}
