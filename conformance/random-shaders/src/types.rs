//! GLSL's types, and values as lists of scalars.

use std::fmt;
use std::rc::Rc;

use half::f16;

/// The bits of each scalar, zero-extended. Composites are flattened.
pub type Value = smallvec::SmallVec<[u64; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Basic {
    pub kind: Kind,
    pub bits: u32,
    pub len: u32,
}

pub const BOOL: Basic = Basic::scalar(Kind::Bool, 1);
pub const INT: Basic = Basic::scalar(Kind::Signed, 32);
pub const UINT: Basic = Basic::scalar(Kind::Unsigned, 32);
pub const ULONG: Basic = Basic::scalar(Kind::Unsigned, 64);

impl Basic {
    pub const fn scalar(kind: Kind, bits: u32) -> Self {
        Self { kind, bits, len: 1 }
    }

    pub fn with_len(self, len: u32) -> Self {
        Self { len, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned)
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8 * self.len
    }

    /// All the bits of one component.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The number that an integer or a boolean stands for.
    pub fn integer(self, bits: u64) -> i128 {
        let is_negative = self.kind == Kind::Signed && bits >> (self.bits - 1) == 1;
        i128::from(bits) - (i128::from(is_negative) << self.bits)
    }

    /// The low bits of a number.
    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & self.mask()
    }

    /// The number that a float stands for.
    pub fn float(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The nearest float, with ties to even.
    pub fn round(self, number: f64) -> u64 {
        match self.bits {
            16 => {
                // `f16::from_f64` may round twice, so it gets a number that needs no rounding.
                let exponent = (number.to_bits() >> 52 & 0x7ff) as i32 - 1023;
                let spacing = 2f64.powi(exponent.clamp(-14, 16) - 10);
                f16::from_f64((number / spacing).round_ties_even() * spacing).to_bits().into()
            }
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }
}

impl fmt::Display for Basic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, letter) = match self.kind {
            Kind::Bool => ("bool", "b"),
            Kind::Signed => ("int", "i"),
            Kind::Unsigned => ("uint", "u"),
            Kind::Float => ("float", "f"),
        };
        match (self.bits, self.len) {
            (1 | 32, 1) => write!(f, "{name}"),
            (1, len) => write!(f, "bvec{len}"),
            (bits, 1) => write!(f, "{name}{bits}_t"),
            (bits, len) => write!(f, "{letter}{bits}vec{len}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Basic(Basic),
    Array(Rc<Type>, u32),
    /// Its number in the program, and its members.
    Struct(usize, Rc<[Type]>),
}

impl Type {
    pub fn array(element: impl Into<Type>, len: u32) -> Self {
        Self::Array(Rc::new(element.into()), len)
    }

    /// The type itself if it is basic, and otherwise its first basic part.
    pub fn basic(&self) -> Basic {
        match self {
            Self::Basic(basic) => *basic,
            Self::Array(element, _) => element.basic(),
            Self::Struct(_, members) => members[0].basic(),
        }
    }

    pub fn scalars(&self) -> usize {
        match self {
            Self::Basic(basic) => basic.len as usize,
            Self::Array(element, len) => element.scalars() * *len as usize,
            Self::Struct(_, members) => members.iter().map(Self::scalars).sum(),
        }
    }

    /// The types of the components, elements or members.
    pub fn parts(&self) -> Vec<Type> {
        match self {
            Self::Basic(basic) => vec![basic.with_len(1).into(); basic.len as usize],
            Self::Array(element, len) => vec![(**element).clone(); *len as usize],
            Self::Struct(_, members) => members.to_vec(),
        }
    }
}

impl From<Basic> for Type {
    fn from(basic: Basic) -> Self {
        Self::Basic(basic)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Basic(basic) => basic.fmt(f),
            Self::Struct(number, _) => write!(f, "S{number}"),
            Self::Array(element, len) => {
                // The outermost length comes first.
                let element = element.to_string();
                let (name, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
                write!(f, "{name}[{len}]{inner}")
            }
        }
    }
}
