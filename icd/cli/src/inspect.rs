//! `softtensor inspect`: what a model takes, gives and does.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use softtensor_graph::OperatorInfo;
use softtensor_vgf::{Code, Model};

use crate::array::type_name;
use crate::infer::inputs;
use crate::model::{describe, is_shaped, layout, outline_graph, segment_label, terminal_label, with_model};
use crate::text::{layer_label, print_table, quantity, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .vgf file
    model: PathBuf,
    /// List each operator, with its layer
    #[arg(long)]
    operators: bool,
    /// A .npy file for each input in turn, to size an unshaped model
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    with_model(&arguments.model, |model| {
        if !arguments.input.is_empty() {
            inputs::read(model, &arguments.input)?;
        }
        let is_sized = model.inputs.iter().all(|input| is_shaped(&model.resources[input.resource]));
        let outlines: Vec<_> = (0..model.segments.len())
            .map(|index| (is_sized && model.segments[index].is_graph).then(|| outline_graph(model, index)))
            .collect();
        print_interface(model);
        for (index, outline) in outlines.into_iter().enumerate() {
            say!("");
            let label = segment_label(model, index);
            let segment = &model.segments[index];
            if let Some(operators) = outline {
                print_graph(&label, &operators.context(label.clone())?, arguments.operators);
            } else if segment.is_graph {
                say!("{label}: an unshaped graph; give --input to see its operators and sizes");
            } else {
                let code = match model.modules[segment.module].code {
                    Code::Spirv(_) => "in SPIR-V",
                    Code::Glsl(_) => "in GLSL",
                    Code::Hlsl(_) => "in HLSL",
                    Code::Missing => "without code",
                };
                say!(
                    "{label}: shader {:?} {code}, {:?} workgroups",
                    model.modules[segment.module].name,
                    segment.workgroups
                );
            }
        }
        Ok(())
    })
}

fn print_interface(model: &Model) {
    let [major, minor, patch] = model.version;
    let bytes: usize = model.constants.iter().map(|constant| constant.data.len()).sum();
    say!(
        "VGF {major}.{minor}.{patch}, with {} in {} constants",
        quantity(bytes as f64, "B"),
        model.constants.len()
    );
    let mut rows = Vec::new();
    for (direction, terminals) in [("input", &model.inputs), ("output", &model.outputs)] {
        for (index, terminal) in terminals.iter().enumerate() {
            let resource = &model.resources[terminal.resource];
            let size = layout(resource).map_or("?".into(), |layout| quantity(layout.size() as f64, "B"));
            rows.push([terminal_label(direction, index, terminal), describe(resource), size]);
        }
    }
    print_table(["Tensor", "Type and shape", ">Size"], rows);
}

fn print_graph(label: &str, operators: &[OperatorInfo], lists_each: bool) {
    let work =
        |multiply_adds: f64| if multiply_adds > 0.0 { quantity(multiply_adds, "MAC") } else { String::new() };
    let named = operators.iter().filter(|info| info.layer.is_some()).count();
    let total: f64 = operators.iter().map(|info| info.multiply_adds as f64).sum();
    say!(
        "{label}: a graph of {} operators, {named} with a layer's name, and {}",
        operators.len(),
        quantity(total, "MAC")
    );
    if lists_each {
        let row = |info: &OperatorInfo| {
            [
                info.operator.index.to_string(),
                info.operator.name.into(),
                format!("{} {:?}", type_name(info.element), info.shape),
                work(info.multiply_adds as f64),
                info.layer
                    .as_ref()
                    .map(|layer| layer_label(&layer.name, layer.source.as_deref()))
                    .unwrap_or_default(),
            ]
        };
        return print_table([">Index", "Operator", "Result", ">Work", "Layer"], operators.iter().map(row));
    }
    let mut kinds = BTreeMap::<&str, (usize, f64, f64)>::new();
    for info in operators {
        let (count, bytes, multiply_adds) = kinds.entry(info.operator.name).or_default();
        *count += 1;
        *bytes += (info.shape.iter().product::<usize>() * info.element.size()) as f64;
        *multiply_adds += info.multiply_adds as f64;
    }
    let rows = kinds.into_iter().map(|(kind, (count, bytes, multiply_adds))| {
        [kind.into(), count.to_string(), quantity(bytes, "B"), work(multiply_adds)]
    });
    print_table(["Operator", ">Count", ">Results", ">Work"], rows);
}
