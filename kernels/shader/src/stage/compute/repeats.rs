//! Noticing the dispatches that an application repeats, as an inference or a frame does, and keeping code for each.
//!
//! With its sizes and strides as constants, most of a shader's addressing is done once, by the compiler.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use softtensor_tensor::ReadSpan;

use super::layout::Grid;
use super::variant::Variant;
use crate::ir::region;
use crate::passes::Parameter;
use crate::runtime::Bindings;

/// The most dispatches of one shader that get code of their own.
const MAX_COMPILED: usize = 64;
/// The most whose time is counted. Parameters that never repeat would otherwise fill memory.
const MAX_TIMED: usize = 256;

/// What two dispatches have in common if one repeats the other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub grid: Grid,
    /// The value of each parameter.
    pub words: SmallVec<[u32; 16]>,
}

impl Arguments {
    pub fn read(grid: Grid, parameters: &[Parameter], bindings: &Bindings) -> Self {
        let word = |parameter: &Parameter| {
            let memory = match parameter.region.checked_sub(region::FIRST_DESCRIPTOR) {
                Some(descriptor) => bindings.records[descriptor as usize].span().read_only(),
                None => ReadSpan::from_slice(bindings.resources.push_constants()),
            };
            memory.read(parameter.offset as usize).unwrap_or(0)
        };
        Self { grid, words: parameters.iter().map(word).collect() }
    }
}

#[derive(Default)]
pub struct Repeats(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    spent: FxHashMap<Arguments, Duration>,
    compiled: FxHashMap<Arguments, Arc<Variant>>,
}

impl Repeats {
    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The code for these `arguments`, once their dispatches have taken as long as the `threshold`.
    pub fn code(
        &self,
        arguments: &Arguments,
        threshold: Duration,
        compile: impl FnOnce() -> Variant,
    ) -> Option<Arc<Variant>> {
        let mut tables = self.tables();
        if let Some(code) = tables.compiled.get(arguments) {
            return Some(code.clone());
        }
        let spent = tables.spent.get(arguments).copied().unwrap_or_default();
        if spent < threshold || tables.compiled.len() == MAX_COMPILED {
            return None;
        }
        let code = Arc::new(compile());
        tables.compiled.insert(arguments.clone(), code.clone());
        Some(code)
    }

    /// Counts the `time` of a dispatch that had no code of its own.
    pub fn spend(&self, arguments: Arguments, time: Duration) {
        let mut tables = self.tables();
        if tables.spent.len() == MAX_TIMED {
            tables.spent.clear();
        }
        *tables.spent.entry(arguments).or_default() += time;
    }
}
