//! How dumps and traces describe a graph's operators.

use serde_json::{Value, json};
use softtensor_graph::{OperatorInfo, Origin};
use softtensor_tensor::Element;

pub fn type_name(element: Element) -> String {
    format!("{element:?}").to_lowercase()
}

fn add_layer(object: &mut Value, info: &OperatorInfo) {
    object["layer"] = json!(info.layer.as_ref().map(|layer| &layer.name));
    object["source"] = json!(info.layer.as_ref().and_then(|layer| layer.source.as_ref()));
}

/// The keys of a dump's entry for one result.
pub fn result_entry(info: &OperatorInfo, output: usize) -> Value {
    let producer = |origin: &Origin| if let Origin::Operator(index) = *origin { Some(index) } else { None };
    let mut entry = json!({
        "operator": info.operator.name, "index": info.operator.index, "id": info.operator.id, "output": output,
        "inputs": Vec::from_iter(info.inputs.iter().filter_map(producer)),
    });
    add_layer(&mut entry, info);
    entry
}

/// The name and the arguments of a kernel's slice. Its layer and shape are those of the operator with the most work.
pub fn kernel_slice(operators: &[&OperatorInfo]) -> (String, Value) {
    let indices: Vec<_> = operators.iter().map(|info| info.operator.index).collect();
    let mut arguments = json!({ "operators": indices });
    let Some(main) = operators.iter().max_by_key(|info| (info.multiply_adds, info.layer.is_some())) else {
        return ("copy".into(), arguments);
    };
    add_layer(&mut arguments, main);
    arguments["shape"] = json!(main.shape);
    arguments["type"] = json!(type_name(main.element));
    if main.multiply_adds > 0 {
        arguments["work"] = json!({ "operator": main.operator.index, "multiply_adds": main.multiply_adds });
    }
    let kinds: Vec<_> = operators.iter().map(|info| info.operator.name).collect();
    (kinds.join(" + "), arguments)
}
