/// Enough for an extent of 16,384.
pub const MAX_LEVELS: usize = 15;

/// One mip level with all its layers. Rows and pitches count blocks where the format is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Level {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// In texels.
    pub extent: [u32; 3],
}

impl Level {
    /// The byte offset of a texel, or of a block.
    #[inline(always)]
    pub fn offset_of(&self, [x, y, z]: [u32; 3], size: usize) -> usize {
        self.offset + x as usize * size + y as usize * self.row_pitch + z as usize * self.slice_pitch
    }
}

/// Mip levels one after the other, each row-major.
#[derive(Clone, Debug)]
pub struct ImageLayout {
    pub levels: Vec<Level>,
    pub size: usize,
}

impl ImageLayout {
    /// A `block` of texels takes `block_size` bytes. The third extent halves from level to level only in a `volume`.
    /// The first level starts at `start`, and `row_pitch` gives the pitch for rows of a given length.
    pub fn new(
        block_size: usize,
        block: [u32; 2],
        extent: [u32; 3],
        volume: bool,
        levels: u32,
        start: usize,
        row_pitch: impl Fn(usize) -> usize,
    ) -> Self {
        let mut size = start;
        let level = |index: u32| {
            let [width, height, depth] = extent.map(|side| (side >> index).max(1));
            let extent = [width, height, if volume { depth } else { extent[2] }];
            let [columns, rows] = [0, 1].map(|axis| extent[axis].div_ceil(block[axis]) as usize);
            let (offset, row_pitch) = (size.next_multiple_of(16), row_pitch(columns * block_size));
            size = offset + row_pitch * rows * extent[2] as usize;
            Level { offset, row_pitch, slice_pitch: row_pitch * rows, extent }
        };
        Self { levels: (0..levels).map(level).collect(), size }
    }
}
