//! `softtensor report`: where the time of a trace went.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::text::{layer_label, print_table, quantity, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file that --trace or SOFTTENSOR_TRACE wrote
    trace: PathBuf,
    /// How many rows each table gets
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Slice {
    cat: String,
    name: String,
    /// In microseconds.
    dur: f64,
    args: Details,
}

/// Version 1 has only `operators` and `command`.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Details {
    operators: Vec<u64>,
    command: String,
    pipeline_number: Option<u64>,
    layer: Option<String>,
    source: Option<String>,
    shape: Option<Vec<u64>>,
    #[serde(rename = "type")]
    element: String,
    work: Option<Work>,
    workgroups: Option<[u32; 3]>,
}

#[derive(Deserialize)]
struct Work {
    operator: u64,
    multiply_adds: f64,
}

#[derive(Default)]
struct Total {
    microseconds: f64,
    count: u64,
    /// Multiply-adds or workgroups.
    work: f64,
    /// The time and the shape of the longest slice.
    longest: (f64, String),
}

/// By pipeline number and label.
#[derive(Default)]
struct Totals(BTreeMap<(Option<u64>, String), Total>);

impl Totals {
    fn add(&mut self, key: (Option<u64>, String), slice: &Slice, work: f64, shape: String) {
        let total = self.0.entry(key).or_default();
        total.microseconds += slice.dur;
        total.count += 1;
        total.work += work;
        if slice.dur >= total.longest.0 {
            total.longest = (slice.dur, shape);
        }
    }

    fn print(&self, [subject, count, shape]: [&str; 3], unit: &str, top: usize) {
        let whole: f64 = self.0.values().map(|total| total.microseconds).sum();
        let mut totals = Vec::from_iter(&self.0);
        totals.sort_by(|a, b| b.1.microseconds.total_cmp(&a.1.microseconds));
        let rows = totals.iter().take(top).map(|((pipeline, label), total)| {
            let has_rate = total.work > 0.0 && total.microseconds > 0.0;
            [
                format!("{:.3}", total.microseconds / 1e3),
                format!("{:.1}%", 100.0 * total.microseconds / whole.max(f64::MIN_POSITIVE)),
                total.count.to_string(),
                if has_rate { quantity(1e6 * total.work / total.microseconds, unit) } else { String::new() },
                pipeline.map(|number| number.to_string()).unwrap_or_default(),
                total.longest.1.clone(),
                label.clone(),
            ]
        });
        print_table([">ms", ">Share", count, ">Rate", ">Pipeline", shape, subject], rows);
        if totals.len() > top {
            let rest: f64 = totals[top..].iter().map(|(_, total)| total.microseconds).sum();
            say!("and {} more, with {:.3} ms", totals.len() - top, rest / 1e3);
        }
    }
}

/// The operator with the most work, so that all its kernels share a row, or else the first.
fn operator_label(slice: &Slice) -> String {
    let mut operators = slice.args.operators.iter().zip(slice.name.split(" + "));
    let main =
        operators.find(|(index, _)| slice.args.work.as_ref().is_none_or(|work| work.operator == **index));
    main.map_or_else(|| slice.name.clone(), |(index, kind)| format!("operator {index}: {kind}"))
}

pub fn run(Arguments { trace, top }: &Arguments) -> Result<()> {
    let file = std::fs::read(trace).with_context(|| format!("cannot read {trace:?}"))?;
    let slices: Vec<Slice> =
        serde_json::from_slice(&file).with_context(|| format!("{trace:?} is not a trace"))?;
    let of = |category: &'static str| slices.iter().filter(move |slice| slice.cat == category);
    let is_ours = ["pipeline", "submit", "command", "operator"]
        .into_iter()
        .any(|category| of(category).next().is_some());
    ensure!(
        is_ours || slices.is_empty(),
        "{trace:?} is not a trace of Softtensor's; write one with --trace FILE"
    );

    for (category, what) in [("pipeline", "pipelines created"), ("submit", "submits")] {
        let milliseconds = of(category).fold(0.0, |sum, slice| sum + slice.dur / 1e3);
        if of(category).next().is_some() || category == "submit" {
            say!("{what}: {}, in {milliseconds:.3} ms", of(category).count());
        }
    }
    let [mut creations, mut commands, mut layers, mut kinds] = <[Totals; 4]>::default();
    let mut names = BTreeMap::new();
    // Several kernels may work for one operator, whose multiply-adds count once in each dispatch.
    let mut counted = BTreeMap::<_, HashSet<_>>::new();
    for slice in &slices {
        let details = &slice.args;
        let pipeline = details.pipeline_number;
        if slice.cat == "command" {
            counted.remove(&pipeline);
            names.insert(pipeline, &slice.name);
            let work = details.workgroups.map_or(0.0, |counts| counts.map(f64::from).iter().product());
            let shape = details.workgroups.map(|counts| format!("{counts:?}")).unwrap_or_default();
            let label = if slice.name == details.command {
                slice.name.clone()
            } else {
                format!("{} ({})", slice.name, details.command)
            };
            commands.add((pipeline, label), slice, work, shape);
        } else if slice.cat == "operator" {
            let counted = counted.entry(pipeline).or_default();
            let work = details.work.as_ref().filter(|work| counted.insert(work.operator));
            let work = work.map_or(0.0, |work| work.multiply_adds);
            let shape = details
                .shape
                .as_ref()
                .map(|shape| format!("{} {shape:?}", details.element))
                .unwrap_or_default();
            let label = match &details.layer {
                Some(layer) => layer_label(layer, details.source.as_deref()),
                None => operator_label(slice),
            };
            layers.add((pipeline, label), slice, work, shape.clone());
            // An operator's work is spread over kernels of several kinds, so they have no rate.
            kinds.add((None, slice.name.clone()), slice, 0.0, shape);
        }
    }
    for slice in of("pipeline") {
        let pipeline = slice.args.pipeline_number;
        creations.add(
            (pipeline, names.get(&pipeline).map_or("never run".into(), |name| name.to_string())),
            slice,
            0.0,
            String::new(),
        );
    }
    commands.print(["Shader, graph or command", ">Runs", "Workgroups"], "groups/s", *top);
    layers.print(["Layer", ">Kernels", "Result"], "MAC/s", *top);
    kinds.print(["Kernel", ">Runs", "Result of the longest"], "", *top);
    creations.print(["Creation of", ">Calls", ""], "", *top);
    Ok(())
}
