//! The names that a module gives to the operators of its graphs.

use std::collections::HashMap;

use crate::{Id, Module};

const DEBUG_INFO: &str = "NonSemantic.Graph.DebugInfo.";
const DEBUG_OPERATION: u32 = 2;

impl Module<'_> {
    /// For each result id that a `DebugOperation` lists, the `OpString` with its name. Debug information cannot make a
    /// module invalid, so what is malformed is left out.
    pub fn graph_operation_names(&self) -> HashMap<Id, Id> {
        let mut names = HashMap::new();
        for instruction in &self.non_semantic {
            if let &[_, _, set, DEBUG_OPERATION, _graph, name, ref results @ ..] = instruction.operands
                && self.import(set).is_ok_and(|set| set.starts_with(DEBUG_INFO))
            {
                names.extend(results.iter().map(|&result| (result, name)));
            }
        }
        names
    }
}
