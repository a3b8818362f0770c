//! What the code of a program refers to, besides its own values.

use std::collections::BTreeMap;

use softtensor_image::MAX_LEVELS;

use crate::front::Number;
use crate::ir::NOWHERE;
use crate::{Access, Resource};

/// Work that [`Op::Call`](crate::ir::Op::Call) asks of the executor.
#[derive(Debug)]
pub enum Service {
    /// `debugPrintfEXT`, with one operand for each number. Floats arrive as doubles.
    Print {
        format: String,
        numbers: Vec<Number>,
    },
    Image(ImageCall),
    /// Its operands are a region and an offset.
    Accessed {
        access: Access,
        bytes: u32,
    },
    /// Its operands are a region, the global invocation id and the position.
    OutOfBounds {
        access: Access,
        position: Position,
    },
}

/// An image instruction. Its operands are an image, a sampler, and then one for each role.
#[derive(Debug)]
pub struct ImageCall {
    pub operation: ImageOperation,
    pub roles: Vec<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageOperation {
    Fetch,
    Write,
    Sample,
    /// Of this component.
    Gather(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Coordinate(u8),
    Layer,
    Lod,
    Gradient { direction: u8, axis: u8 },
    Offset(u8),
    Reference,
    Component(u8),
}

/// How the place of an access is given.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// This many, at an offset in a buffer.
    Bytes(u32),
    /// This many bytes, at a device address.
    Address(u32),
    /// The coordinates of a tensor's element.
    Element,
}

/// The starts of an image's mip levels in its region, their row pitches and their slice pitches.
pub type LevelTable = [[u32; MAX_LEVELS + 1]; 3];

#[derive(Debug, Default)]
pub struct Interface {
    pub workgroup_size: [u32; 3],
    pub resources: Vec<Resource>,
    /// The resource and index of each descriptor with a constant handle, in the order of the handles.
    pub descriptors: Vec<(u32, u32)>,
    pub services: Vec<Service>,
    /// The contents of the region of constant arrays.
    pub tables: Vec<u8>,
    /// Where each dispatch puts a [`LevelTable`] there, by the handle of its image.
    pub level_tables: BTreeMap<u32, usize>,
    /// For each workgroup.
    pub shared_bytes: u32,
    /// For each invocation.
    pub private_bytes: u32,
    /// Whether a buffer at a constant index may have [`HUGE_BYTES`](crate::profile::HUGE_BYTES) or more.
    pub has_huge_buffers: bool,
}

impl Interface {
    /// Half the number of offsets below 2^32 that lie beyond a region, whose handle may be a known constant.
    pub fn slack(&self, handle: Option<u64>) -> u32 {
        if handle.is_some() && !self.has_huge_buffers { 1 << 28 } else { NOWHERE.wrapping_neg() }
    }
}
