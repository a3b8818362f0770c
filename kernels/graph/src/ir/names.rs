//! The source names of a graph's operators. They stay plain text until something asks for a layer.

use std::collections::HashMap;

use softtensor_spirv::{Id, Module};

use crate::{Layer, Operator};

#[derive(Default)]
pub(crate) struct Names {
    /// For an operator's id, that of its text. Many operators share one.
    text_ids: HashMap<Id, Id>,
    texts: HashMap<Id, String>,
}

impl Names {
    /// Debug information comes before `OpName`.
    pub fn read(module: &Module, results: impl Iterator<Item = Id>) -> Self {
        let mut names = Self { text_ids: module.graph_operation_names(), texts: HashMap::new() };
        for id in results {
            let described = names.text_ids.get(&id).and_then(|&text| Some((text, module.string(text).ok()?)));
            if let Some((text_id, text)) = described {
                names.texts.entry(text_id).or_insert_with(|| text.into());
            } else if let Some(name) = module.name(id) {
                names.text_ids.insert(id, id);
                names.texts.insert(id, name);
            }
        }
        names
    }

    /// The layer of each operator in turn.
    pub fn layers(&self, operators: impl Iterator<Item = Operator>) -> Vec<Option<Layer>> {
        let mut parsed = HashMap::new();
        let layer = |operator: Operator| {
            let text_id = self.text_ids.get(&operator.id)?;
            parsed.entry(text_id).or_insert_with(|| Layer::parse(self.texts.get(text_id)?)).clone()
        };
        operators.map(layer).collect()
    }

    /// How an error names the operator.
    pub fn place(&self, operator: Operator) -> String {
        operator.in_layer(self.layers(std::iter::once(operator))[0].as_ref())
    }
}
