/// What lies beyond the edge of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// The outcomes of comparing a reference value with a texel that count as passing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub linear_magnification: bool,
    pub linear_minification: bool,
    pub linear_mipmaps: bool,
    pub unnormalized: bool,
    pub address_modes: [AddressMode; 3],
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    /// 1 without anisotropic filtering.
    pub max_anisotropy: f32,
    pub comparison: Comparison,
    /// The bits of four floats, or four integers.
    pub border: [u32; 4],
}
