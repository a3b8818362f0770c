//! Where instructions are in the source: `OpLine`, and `DebugLine` of NonSemantic.Shader.DebugInfo.100.
//!
//! The module is searched only when a message needs it, so that debug information costs nothing otherwise.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use softtensor_spirv::spv::Op;
use softtensor_spirv::{Error, Id, Instruction, Module};

const HEADER_WORDS: usize = 5;
/// A version follows. Later ones keep the instructions of 100.
const DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.";
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;
/// Each site keeps a copy of its names, so longer ones are cut.
const MAX_NAME_LENGTH: usize = 256;

/// A name from the module, with nothing in it that a terminal would act on.
pub fn printable(name: &str) -> String {
    name.chars().take(MAX_NAME_LENGTH).map(|letter| if letter.is_control() { '?' } else { letter }).collect()
}

#[derive(Default)]
struct Table {
    /// The `OpString` of the first source file.
    file: Option<Id>,
    /// The positions in words at which the file's `OpString` and the line change, in order.
    changes: Vec<(usize, Option<(Id, u64)>)>,
}

pub struct Lines<'a> {
    module: &'a Module<'a>,
    words: &'a [u32],
    table: OnceCell<Table>,
}

impl<'a> Lines<'a> {
    /// `module` was parsed from `words`.
    pub fn new(module: &'a Module<'a>, words: &'a [u32]) -> Self {
        Self { module, words, table: OnceCell::new() }
    }

    fn search(&self) -> Table {
        let mut table = Table::default();
        let mut files = FxHashMap::default();
        let mut position = HEADER_WORDS;
        while let Some(&first) = self.words.get(position)
            && let Some(operands) = self.words.get(position + 1..position + (first >> 16) as usize)
        {
            let is_debug = |set| self.module.import(set).is_ok_and(|name| name.starts_with(DEBUG_INFO));
            match (Op::from_u32(first & 0xffff), operands) {
                (Some(Op::Source), &[_, _, file, ..]) => _ = table.file.get_or_insert(file),
                (Some(Op::Line), &[file, line, ..]) => {
                    table.changes.push((position, Some((file, line.into()))))
                }
                (Some(Op::NoLine | Op::FunctionEnd), _) => table.changes.push((position, None)),
                (Some(Op::ExtInst), &[_, id, set, number, ref rest @ ..]) if is_debug(set) => {
                    match (number, rest) {
                        (DEBUG_SOURCE, &[file, ..]) => {
                            files.insert(id, file);
                            table.file.get_or_insert(file);
                        }
                        (DEBUG_LINE, &[source, line, ..]) => {
                            let place = files.get(&source).copied().zip(self.module.integer(line).ok());
                            table.changes.push((position, place));
                        }
                        (DEBUG_NO_LINE, _) => table.changes.push((position, None)),
                        _ => {}
                    }
                }
                _ => {}
            }
            position += 1 + operands.len();
        }
        table
    }

    fn file_name(&self, id: Id) -> Option<String> {
        self.module.string(id).ok().filter(|name| !name.is_empty()).map(printable)
    }

    pub fn source_file(&self) -> Option<String> {
        self.file_name(self.table.get_or_init(|| self.search()).file?)
    }

    /// The position of an instruction's first word in the module.
    fn position(&self, inst: Instruction) -> usize {
        (inst.operands.as_ptr().addr().wrapping_sub(self.words.as_ptr().addr()) / 4).saturating_sub(1)
    }

    fn line(&self, inst: Instruction) -> Option<String> {
        let changes = &self.table.get_or_init(|| self.search()).changes;
        let earlier = changes.partition_point(|change| change.0 < self.position(inst));
        let (file, line) = changes[..earlier].last()?.1?;
        Some(self.file_name(file).map_or(format!("at line {line}"), |file| format!("at {file}:{line}")))
    }

    /// The line of `inst`, or else its offset as `spirv-dis --offsets` prints it.
    pub fn origin(&self, inst: Instruction) -> String {
        self.line(inst).unwrap_or_else(|| format!("at SPIR-V offset {:#010x}", 4 * self.position(inst)))
    }

    /// Adds the line of `inst` to an error, if the module has it.
    #[cold]
    pub fn locate(&self, error: Error, inst: Instruction) -> Error {
        match (error, self.line(inst)) {
            (Error::Invalid(text), Some(line)) => Error::Invalid(format!("{text}, {line}")),
            (Error::Unsupported(text), Some(line)) => Error::Unsupported(format!("{text}, {line}")),
            (error, None) => error,
        }
    }
}
