//! The kinds of product, and how each wants its operands.

use softtensor_tensor::{Element, Isa};

use crate::LANES;
use crate::machine::{ByteDot, is_wide, with_byte_dot};

/// What one step multiplies. Every step takes one word of weights for each column, of 32 bits unless it says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Product {
    /// One f32 input by a weight for each column.
    Float,
    /// Two int16 inputs by two weights for each column. It also stands in where `Bytes` has no instruction.
    Shorts,
    /// Four int8 inputs by four weights for each column.
    Bytes,
    /// Eight int8 inputs by a 64-bit word of weights, for two rows and two columns at once.
    ByteMatrices,
    /// Each column's own f32 input by its weight.
    DepthwiseFloat,
    /// Each column's own int8 input by a weight in the low half of a word whose high half is zero.
    DepthwiseSingles,
    /// As `DepthwiseSingles`, for int16 inputs.
    DepthwiseShorts,
    /// Each column's own int8 inputs at four taps by four weights.
    DepthwiseBytes,
}

impl Product {
    /// The product for inputs and weights that are floats, or else fit a byte.
    pub fn new(isa: Isa, is_float: bool, is_depthwise: bool) -> Self {
        let has_dot = !isa.forgoes_vnni() && with_byte_dot!(isa.level(), _, _Dot => ()).is_some();
        match (is_float, is_depthwise, has_dot) {
            (true, false, _) => Self::Float,
            (true, true, _) => Self::DepthwiseFloat,
            (false, false, true) => Self::Bytes,
            (false, false, false) => Self::Shorts,
            (false, true, true) => Self::DepthwiseBytes,
            (false, true, false) => Self::DepthwiseSingles,
        }
    }

    /// The same product in the largest steps that the CPU has.
    pub fn in_largest_steps(self, isa: Isa) -> Self {
        if self == Self::Bytes && isa.has_i8mm() { Self::ByteMatrices } else { self }
    }

    /// The product for int16 inputs and int8 weights, unless two products of bytes are quicker.
    pub fn for_shorts(isa: Isa, is_depthwise: bool) -> Option<Self> {
        // NEON has no multiply-add of pairs.
        let is_quick = cfg!(target_arch = "x86_64") || Self::new(isa, false, false) == Self::Shorts;
        if is_depthwise { Some(Self::DepthwiseShorts) } else { is_quick.then_some(Self::Shorts) }
    }

    /// The type that inputs must have.
    pub fn input(self) -> Element {
        match self {
            Self::Float | Self::DepthwiseFloat => Element::F32,
            Self::Shorts | Self::DepthwiseShorts => Element::I16,
            Self::Bytes | Self::ByteMatrices | Self::DepthwiseSingles | Self::DepthwiseBytes => Element::I8,
        }
    }

    /// How many inputs a step multiplies for one column: neighbours in a run, or taps if it is depthwise.
    pub fn inputs_per_step(self) -> usize {
        if self.fills_half_words() { 1 } else { self.word_bytes() / self.input().size() }
    }

    pub fn word_bytes(self) -> usize {
        if self == Self::ByteMatrices { 8 } else { 4 }
    }

    /// Whether all columns share their inputs, and weights are bytes that keep their zero point.
    pub fn takes_row_bias(self) -> bool {
        matches!(self, Self::Bytes | Self::ByteMatrices)
    }

    /// Whether the high half of each word of weights must be zero.
    pub fn fills_half_words(self) -> bool {
        matches!(self, Self::DepthwiseSingles | Self::DepthwiseShorts)
    }

    /// Runs of inputs are read in multiples of this.
    pub fn granule(self) -> usize {
        if self.is_depthwise() { LANES } else { self.inputs_per_step() }
    }

    pub fn is_depthwise(self) -> bool {
        matches!(self, Self::DepthwiseFloat | Self::DepthwiseBytes) || self.fills_half_words()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::DepthwiseFloat)
    }
}

/// How a product wants its weights.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// The columns of each panel.
    pub panel: usize,
    /// What the kernel adds to each input, for the bias to take out again.
    pub input_offset: i32,
}

impl Packing {
    pub fn new(isa: Isa, product: Product, columns: usize) -> Self {
        let wide = is_wide(isa);
        let offset = with_byte_dot!(isa.level(), _, Dot => Dot::INPUT_OFFSET).unwrap_or(0);
        let vectors = columns.div_ceil(LANES);
        // Four vectors make the best use of 32 registers. Three are taken where they leave the last panel fuller,
        // unless there are so many panels that the last hardly counts.
        let panel = match vectors {
            _ if !wide => 1,
            ..=4 => vectors,
            _ if product == Product::DepthwiseBytes => 4,
            _ if vectors.is_multiple_of(4) || vectors > 12 => 4,
            _ if vectors.is_multiple_of(3) || vectors == 5 => 3,
            _ => 4,
        };
        let uses_dot = matches!(product, Product::Bytes | Product::DepthwiseBytes);
        Self { panel: panel * LANES, input_offset: if uses_dot { offset } else { 0 } }
    }
}
