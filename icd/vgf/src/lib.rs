//! Reads VGF, the model format of Arm's ML SDK for Vulkan: a header, three FlatBuffers sections, and constants.
//!
//! No input makes the reader panic, its time and memory are linear in the size of the file, and every index in a
//! [`Model`] is in range. Vulkan's enumerations stay numbers.

mod table;

use anyhow::{Context, Result, bail, ensure};
use flatbuffers::ForwardsUOffset;

use table::{Budget, Table};

const MAGICS: [[u8; 4]; 2] = [*b"VGF1", 0xF0E1_D2C3_u32.to_le_bytes()];
const HEADER_BYTES: usize = 128;
/// Of major version 0.
const NEWEST_MINOR_VERSION: u8 = 5;
const RAW_CONSTANTS: &[u8] = b"CONST00\0";

pub struct Model<'a> {
    pub version: [u8; 3],
    pub modules: Vec<Module<'a>>,
    /// In the order in which they run.
    pub segments: Vec<Segment<'a>>,
    pub resources: Vec<Resource>,
    pub constants: Vec<Constant<'a>>,
    pub inputs: Vec<Terminal<'a>>,
    pub outputs: Vec<Terminal<'a>>,
}

pub struct Module<'a> {
    pub name: &'a str,
    pub entry_point: &'a str,
    pub code: Code<'a>,
}

pub enum Code<'a> {
    Spirv(Vec<u32>),
    Glsl(&'a str),
    Hlsl(&'a str),
    /// The application is to supply it.
    Missing,
}

pub struct Segment<'a> {
    pub name: &'a str,
    pub is_graph: bool,
    pub module: usize,
    pub bindings: Vec<Binding>,
    /// Each graph constant's id, with its index among the model's constants.
    pub constants: Vec<(u32, usize)>,
    pub workgroups: [u32; 3],
    /// Where the last range of push constants ends.
    pub push_constant_bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub resource: usize,
}

pub struct Resource {
    pub descriptor_type: u32,
    pub format: u32,
    /// A negative length is unknown.
    pub shape: Vec<i64>,
    /// In bytes; none if it is packed.
    pub strides: Vec<i64>,
    /// The minification and magnification filters, the address modes of u and v, and the border colour.
    pub sampler: Option<[u32; 5]>,
    /// The resources of a group share their memory.
    pub alias_group: Option<u32>,
}

pub struct Constant<'a> {
    pub resource: usize,
    pub data: &'a [u8],
}

/// An input or an output of the whole model.
pub struct Terminal<'a> {
    /// It may be empty.
    pub name: &'a str,
    pub resource: usize,
}

impl<'a> Model<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self> {
        ensure!(
            MAGICS.iter().any(|magic| file.starts_with(magic)),
            "it is not a VGF file, which starts with \"VGF1\""
        );
        ensure!(file.len() >= HEADER_BYTES, "it is cut short within its header of {HEADER_BYTES} bytes");
        let version @ [major, minor, patch] = [file[8], file[9], file[10]];
        ensure!(
            major == 0 && minor <= NEWEST_MINOR_VERSION,
            "its format is version {major}.{minor}.{patch}, and the newest that is known here is 0.{NEWEST_MINOR_VERSION}"
        );
        let section = |index: usize| {
            let offset = u64::from_le_bytes(array(file, 16 + 16 * index)?);
            let size = u64::from_le_bytes(array(file, 24 + 16 * index)?);
            part(file, offset, size)
        };
        let sections = (0..4).map(section).collect::<Result<Vec<_>>>().context("it is cut short")?;
        let budget = Budget::for_file(file.len());
        let root = |index: usize| Table::root(sections[index], &budget);
        let damaged = |what| format!("its {what} are damaged");

        let modules = root(0).and_then(|table| table.each(0, read_module)).context(damaged("modules"))?;
        let resources =
            root(2).and_then(|table| table.each(0, read_resource)).context(damaged("resources"))?;
        let constants = read_constants(sections[3], &budget).context(damaged("constants"))?;
        let sequence = root(1).context(damaged("segments"))?;
        let model = Self {
            version,
            modules,
            resources,
            constants,
            segments: sequence.each(0, read_segment).context(damaged("segments"))?,
            inputs: read_terminals(sequence, 1, 3).context(damaged("inputs"))?,
            outputs: read_terminals(sequence, 2, 4).context(damaged("outputs"))?,
        };
        model.check_indices()?;
        Ok(model)
    }

    fn check_indices(&self) -> Result<()> {
        let check = |what: &str, index: usize, count: usize| {
            ensure!(index < count, "it refers to {what} {index}, but has only {count}");
            Ok(())
        };
        let terminals = self.inputs.iter().chain(&self.outputs).map(|terminal| terminal.resource);
        let bound =
            self.segments.iter().flat_map(|segment| &segment.bindings).map(|binding| binding.resource);
        for resource in terminals.chain(bound).chain(self.constants.iter().map(|constant| constant.resource))
        {
            check("resource", resource, self.resources.len())?;
        }
        for segment in &self.segments {
            check("module", segment.module, self.modules.len())?;
            segment
                .constants
                .iter()
                .try_for_each(|&(_, index)| check("constant", index, self.constants.len()))?;
        }
        Ok(())
    }
}

fn part(bytes: &[u8], offset: u64, size: u64) -> Result<&[u8]> {
    let range = || bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?);
    range().with_context(|| format!("{size} bytes are expected at offset {offset} of {}", bytes.len()))
}

fn array<const N: usize>(bytes: &[u8], offset: usize) -> Result<[u8; N]> {
    Ok(part(bytes, offset as u64, N as u64)?.try_into()?)
}

fn read_module<'a>(table: Table<'a, '_>) -> Result<Module<'a>> {
    let code = match (table.get::<u8>(3)?, table.table(4)?) {
        (Some(1), Some(code)) => {
            Some(code.list::<u32>(0)?).filter(|words| !words.is_empty()).map_or(Code::Missing, Code::Spirv)
        }
        (Some(2), Some(code)) => Code::Glsl(code.text(0)?),
        (Some(3), Some(code)) => Code::Hlsl(code.text(0)?),
        _ => Code::Missing,
    };
    Ok(Module { name: table.text(1)?, entry_point: table.text(2)?, code })
}

fn read_resource(table: Table) -> Result<Resource> {
    let description = table.table(3)?;
    let list = |field| description.map_or(Ok(Vec::new()), |description| description.list::<i64>(field));
    let sampler = match (table.get::<u8>(4)?, table.table(5)?) {
        (Some(1), Some(config)) => {
            Some([config.word(0)?, config.word(1)?, config.word(2)?, config.word(3)?, config.word(4)?])
        }
        _ => None,
    };
    Ok(Resource {
        descriptor_type: table.word(0)?,
        format: table.word(1)?,
        shape: list(0)?,
        strides: list(1)?,
        sampler,
        alias_group: table.optional_word(6)?,
    })
}

fn read_segment<'a>(table: Table<'a, '_>) -> Result<Segment<'a>> {
    let mut positions = 0..;
    let sets = table.each(3, |info| {
        let position = positions.next();
        let set = info.optional_word(1)?.or(position).unwrap_or(0);
        info.each(0, |slot| Ok(Binding { set, binding: slot.word(0)?, resource: slot.word(1)? as usize }))
    })?;
    let mut constants = table.each(9, |binding| Ok((binding.word(0)?, binding.word(1)? as usize)))?;
    if constants.is_empty() {
        // Before version 0.5, a constant's index was also its id.
        constants = table.list::<u32>(6)?.into_iter().map(|index| (index, index as usize)).collect();
    }
    let workgroups = match table.list::<u32>(7)?[..] {
        [] => [0; 3],
        [x, y, z] => [x, y, z],
        ref other => bail!("a dispatch has {} dimensions, not 3", other.len()),
    };
    let ends = table.each(8, |range| Ok(range.word(1)?.saturating_add(range.word(2)?)))?;
    Ok(Segment {
        is_graph: table.get::<u8>(0)? == Some(1),
        name: table.text(1)?,
        module: table.word(2)? as usize,
        bindings: sets.concat(),
        constants,
        workgroups,
        push_constant_bytes: ends.into_iter().max().unwrap_or(0),
    })
}

fn read_terminals<'a>(sequence: Table<'a, '_>, slots: u16, names: u16) -> Result<Vec<Terminal<'a>>> {
    let mut names = sequence.list::<ForwardsUOffset<&str>>(names)?.into_iter();
    sequence.each(slots, |slot| {
        Ok(Terminal { name: names.next().unwrap_or_default(), resource: slot.word(1)? as usize })
    })
}

/// Sparse constants are stored with their zeros, so their sparsity can be ignored.
fn read_constants<'a>(section: &'a [u8], budget: &Budget) -> Result<Vec<Constant<'a>>> {
    const RECORD_BYTES: usize = 24;
    if section.is_empty() {
        return Ok(Vec::new());
    }
    if !section.starts_with(RAW_CONSTANTS) {
        let read =
            |table: Table<'a, '_>| Ok(Constant { resource: table.word(0)? as usize, data: table.bytes(2)? });
        return Table::root(section, budget)?.each(0, read);
    }
    let count = u64::from_le_bytes(array(section, 8)?);
    let records = part(section, 16, count.saturating_mul(RECORD_BYTES as u64))?;
    let payload = &section[16 + records.len()..];
    let read = |record| {
        let size = u64::from_le_bytes(array(record, 8)?);
        let offset = u64::from_le_bytes(array(record, 16)?);
        Ok(Constant {
            resource: u32::from_le_bytes(array(record, 0)?) as usize,
            data: part(payload, offset, size)?,
        })
    };
    records.chunks(RECORD_BYTES).map(read).collect()
}
