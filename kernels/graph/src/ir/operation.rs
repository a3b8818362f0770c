//! What a node does. Types and shapes are those of its inputs and results, and are known to agree.
//!
//! Images are `[N, spatial axes, C]`. An I64 tensor holds 48-bit integers.

use super::{Dims, NanMode, Range, Sampling, Window};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    /// The inputs have one rank, and their axes of length one repeat.
    Elementwise(Elementwise),
    Cast,
    /// Takes the values, then constant multipliers and shifts: one of each, or one for each channel.
    Rescale(Rescaling),
    /// 256 entries for int8, from -128 up. 513 for int16, which interpolates between them.
    Table(Vec<i32>),

    /// Takes an image, weights and a bias.
    Convolution(Convolution),
    /// Takes an image, `[outputs, height, width, C]` weights and a bias. The padding is that before each axis of
    /// the result, and crops if it is negative.
    TransposedConvolution {
        padding: [i64; 2],
        strides: [usize; 2],
        zero_points: [i32; 2],
    },
    /// From `[batch, rows, terms]` and `[batch, terms, columns]`.
    MatMul {
        zero_points: [i32; 2],
    },

    MaxPool {
        windows: [Window; 2],
        nan_mode: NanMode,
    },
    AveragePool {
        windows: [Window; 2],
        input_zero: i32,
        output_zero: i32,
    },
    Resize {
        samplings: [Sampling; 2],
        is_bilinear: bool,
    },
    Reduce {
        axis: usize,
        reduction: Reduction,
    },
    ArgMax {
        axis: usize,
        nan_mode: NanMode,
    },
    /// From the real and imaginary parts of `[N, height, width]` to both. Without an imaginary input, the results
    /// have only the columns that do not follow from symmetry.
    Fft {
        is_inverse: bool,
    },
    /// Takes a template and an image to search, both unsigned `[N, C, height, width]`. Outside them are zeros.
    BlockMatch(BlockMatch),

    Concat {
        axis: usize,
    },
    /// Takes a tensor, and the one element that fills these amounts before and after each axis.
    Pad(Vec<[usize; 2]>),
    Reshape,
    Slice(Vec<Range>),
    Reverse {
        axis: usize,
    },
    /// How often each axis repeats.
    Tile(Dims),
    /// For each axis of the result, that of the input.
    Transpose(Dims),
    /// From `[N, K, C]` and indices `[N, W]` to `[N, W, C]`.
    Gather,
    /// From `[N, K, C]`, indices `[N, W]` and updates `[N, W, C]` to `[N, K, C]`.
    Scatter,
}

/// Bitwise operations also serve booleans.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Elementwise {
    Add,
    Sub,
    /// An int32 product is followed by a rounding shift.
    Mul {
        shift: i32,
    },
    Div,
    Pow,
    Abs,
    /// With the sum of both zero points.
    Negate {
        offset: i32,
    },
    Maximum(NanMode),
    Minimum(NanMode),
    /// The bounds are lanes.
    Clamp {
        min: i32,
        max: i32,
        nan_mode: NanMode,
    },
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRightLogical,
    ShiftRightArithmetic {
        rounds: bool,
    },
    LeadingZeros,
    Equal,
    Greater,
    GreaterEqual,
    Select,
    Ceil,
    Floor,
    Reciprocal,
    Rsqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Erf,
    Sigmoid,
    Tanh,
}

/// The maximum and the minimum also serve booleans.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reduction {
    Sum,
    Product,
    Maximum(NanMode),
    Minimum(NanMode),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rescaling {
    pub input_zero: i32,
    pub output_zero: i32,
    pub is_input_unsigned: bool,
    pub is_output_unsigned: bool,
    pub rounds_twice: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Convolution {
    pub axes: Vec<Sweep>,
    /// The weights are `[window axes, C, multiplier]` if so, and otherwise `[outputs, window axes, C]`.
    /// Those may have a fraction of the input's channels: the channels and the outputs then form that many groups.
    pub is_depthwise: bool,
    /// Whether floats may be summed by an algorithm that rounds differently from the direct sum.
    pub allows_fast_algorithm: bool,
    /// Of the input and of the weights.
    pub zero_points: [i32; 2],
}

/// Sums of absolute differences between each block of a template and displaced blocks of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BlockMatch {
    pub axes: [Sweep; 2],
    pub window: SearchWindow,
    pub matches: Matches,
}

/// The vectors that each block tries. Each pair is for rows and then for columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SearchWindow {
    /// The least vector.
    pub first: [i32; 2],
    pub size: [usize; 2],
    /// The pixels that a unit of a vector stands for.
    pub steps: [usize; 2],
    /// Whether the search goes outwards from the centre of an odd square, instead of row by row. The first of equals wins.
    pub is_spiral: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Matches {
    /// The x and y of the best vector, in turn along the last axis.
    Best,
    BestWithCost,
    /// Each channel becomes one for each vector.
    AllCosts,
}

/// How the windows of a convolution move along one axis. Outside the input, they find its zero point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sweep {
    /// Where the first tap of the first window lies.
    pub start: i64,
    pub taps: usize,
    pub dilation: usize,
    pub stride: usize,
    pub outputs: usize,
}
