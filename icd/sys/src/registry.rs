//! The rows of the generated tables. `COMMANDS` and `EXTENSION_REVISIONS` are sorted by name.

use ash::vk;

pub use crate::generated::tables::*;

/// What provides a command or a structure: a core version, or any one of the extensions.
pub struct Origin {
    pub core_minor: Option<u32>,
    pub extensions: &'static [&'static str],
}

/// The kind of handle that a command takes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

pub struct Command {
    pub name: &'static str,
    /// The command that this one is an alias of, or its own name.
    pub target: &'static str,
    pub level: Level,
    pub origin: Origin,
    /// The values of `VkResult` with which it may fail.
    pub errors: &'static [i32],
}

pub fn command(name: &str) -> Option<&'static Command> {
    COMMANDS.binary_search_by_key(&name, |command| command.name).ok().map(|index| &COMMANDS[index])
}

/// A structure of one `VkBool32` per feature after `sType` and `pNext`.
pub struct FeatureStruct {
    pub s_type: i32,
    pub origin: Origin,
    pub features: &'static [&'static str],
}

/// A member of a property structure that a `VkPhysicalDeviceVulkan1xProperties` repeats.
pub struct PromotedProperty {
    pub s_type: vk::StructureType,
    pub offset: usize,
    pub core_type: vk::StructureType,
    pub core_offset: usize,
    pub size: usize,
}

pub(crate) const fn size_of_member<Parent, Member>(_: fn(&Parent) -> Member) -> usize {
    size_of::<Member>()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    Srgb,
    Sfixed5,
    Bool,
}

pub fn format(format: vk::Format) -> Option<&'static Format> {
    FORMATS.iter().find(|row| row.value == format.as_raw())
}

/// A format that is uncompressed or BC.
#[derive(Debug)]
pub struct Format {
    pub value: i32,
    pub name: &'static str,
    /// The compatibility class.
    pub class: &'static str,
    pub size: usize,
    /// Packed formats list their components from the most significant bit, others in memory order.
    pub packed: bool,
    pub numeric: Numeric,
    /// Each component's letter and width in bits, which is 0 if it is compressed.
    pub components: &'static [(u8, u8)],
    pub planes: usize,
    /// For a Y'CbCr format, how many luma samples there are for one of chroma, along x and y.
    pub subsampling: Option<[u32; 2]>,
}
