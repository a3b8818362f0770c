//! `softtensor diff`: the first layer in which two dumps diverge.

mod dump;
mod measure;
mod pairing;
mod verdict;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::text::{print_table, say};
use dump::Entry;
use measure::{Measure, arrangements, estimate, measure};
use verdict::Verdict;

#[derive(clap::Args)]
pub struct Arguments {
    /// The dump that is taken to be right, such as that of the float export
    dump_a: PathBuf,
    /// The dump to judge
    dump_b: PathBuf,
    /// The relative error to accept, such as 0.01 or 1% [default: by the types]
    #[arg(long, value_name = "ERROR", value_parser = parse_share)]
    tolerance: Option<f64>,
    /// List every pair in order, in place of the worst ones
    #[arg(long)]
    all: bool,
}

const WORST_SHOWN: usize = 8;

fn parse_share(text: &str) -> Result<f64> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>()? / 100.0,
        None => text.parse()?,
    };
    ensure!(share >= 0.0, "it must not be negative");
    Ok(share)
}

/// A result that has been compared with its twin.
struct Row<'a> {
    entry: &'a Entry,
    twin: &'a Entry,
    measure: Measure,
    /// Whether a scale was fitted, as one side is quantised.
    is_fitted: bool,
    /// The nearest rows that it was computed from.
    sources: Vec<usize>,
}

fn compare_dispatch<'a>(reference: &'a [Entry], other: &'a [Entry], rows: &mut Vec<Row<'a>>) -> Result<()> {
    let is_same_graph = pairing::is_same_graph(reference, other);
    let mut pairings = pairing::pair(reference, other).into_iter().peekable();
    // For each entry, its own row or else its sources.
    let mut nearest: Vec<Vec<usize>> = Vec::new();
    let mut worst: Option<usize> = None;
    for (position, entry) in other.iter().enumerate() {
        let mut sources: Vec<_> =
            entry.producers.iter().flat_map(|&producer| nearest[producer].clone()).collect();
        if entry.inputs.is_none() && (entry.operator.is_some() || entry.written) {
            // Nothing says what it was computed from, so it may be the worst result so far.
            sources.extend(worst);
        }
        sources.sort();
        sources.dedup();
        let Some(pairing) = pairings.next_if(|pairing| pairing.position == position) else {
            nearest.push(sources);
            continue;
        };
        let values = entry.load()?;
        let mut best: Option<(f64, Row)> = None;
        for twin in pairing.candidates.into_iter().map(|candidate| &reference[candidate]) {
            let expected = twin.load()?;
            let is_fitted = !is_same_graph
                && !entry.is_float()
                && (entry.element != twin.element || entry.operator.is_some());
            let mut choices = arrangements(&twin.shape, &entry.shape);
            choices.truncate(if is_same_graph { 1 } else { usize::MAX });
            for arrangement in choices {
                let error = estimate(&expected, &arrangement, &values, is_fitted);
                if best.as_ref().is_none_or(|(least, _)| error < *least) {
                    let measure = measure(&expected, &arrangement, &values, is_fitted);
                    best = Some((error, Row { entry, twin, measure, is_fitted, sources: sources.clone() }));
                }
            }
        }
        let (_, row) = best.expect("a pairing has a candidate");
        if worst.is_none_or(|worst| row.measure.error > rows[worst].measure.error) {
            worst = Some(rows.len());
        }
        nearest.push(vec![rows.len()]);
        rows.push(row);
    }
    Ok(())
}

/// Returns whether the dumps agree.
pub fn run(arguments: &Arguments) -> Result<bool> {
    let dumps = [dump::read(&arguments.dump_a)?, dump::read(&arguments.dump_b)?];
    let integer_share = |entries: &[Entry]| {
        entries.iter().filter(|entry| !entry.is_float()).count() as f64 / entries.len() as f64
    };
    let mut rows = Vec::new();
    let mut unpaired = 0;
    for (a, b) in dumps[0].iter().zip(&dumps[1]) {
        let before = rows.len();
        // The float export is the reference, whichever comes first.
        let (reference, other) = if integer_share(a) > integer_share(b) { (b, a) } else { (a, b) };
        compare_dispatch(reference, other, &mut rows)?;
        unpaired += usize::from(rows.len() == before);
    }
    ensure!(
        !rows.is_empty(),
        "the dumps have nothing in common: no results agree in their layer, or in order and size"
    );
    let [count_a, count_b] = dumps.each_ref().map(Vec::len);
    unpaired += count_a.abs_diff(count_b);

    let verdict = Verdict::of(&rows, arguments.tolerance);
    say!("Compared {} results.", rows.len());
    match verdict.first {
        Some(first) => print_first(&rows, first, verdict.culprit.unwrap_or(first)),
        None => say!(
            "No layer diverges. The last result has an error of {}.",
            percent(rows[rows.len() - 1].measure.error)
        ),
    }
    if unpaired > 0 {
        say!(
            "The dumps have {count_a} and {count_b} dispatches, and {unpaired} have no twin; choose with --dump-dispatches."
        );
    }
    let mut order = Vec::from_iter(0..rows.len());
    if !arguments.all {
        order.retain(|&index| rows[index].measure.error > 0.0);
        order.sort_by(|&a, &b| verdict.added[b].total_cmp(&verdict.added[a]));
        order.truncate(WORST_SHOWN);
    }
    let cells = order.into_iter().map(|index| {
        let Row { entry, twin, measure, .. } = &rows[index];
        [
            percent(measure.error),
            percent(verdict.added[index]),
            format!("{:.2e}", measure.largest_difference),
            measure.saturation.map(percent).unwrap_or_default(),
            measure.range_used.map(|share| format!("{:.0}%", 100.0 * share)).unwrap_or_default(),
            entry.dispatch.to_string(),
            twin.index.map(|index| index.to_string()).unwrap_or_default(),
            entry.label(),
        ]
    });
    print_table(
        [">Error", ">Added", ">Largest", ">Saturated", ">Range", ">Dispatch", ">Twin", "Result"],
        cells,
    );
    Ok(verdict.first.is_none() && unpaired == 0)
}

fn print_first(rows: &[Row], first: usize, culprit: usize) {
    let Row { entry, measure, .. } = &rows[culprit];
    say!("First to diverge: {}, in dispatch {}", entry.label(), entry.dispatch);
    say!("  Its error is {}.", percent(measure.error));
    if let Some((saturation, range)) = measure.saturation.zip(measure.range_used) {
        say!(
            "  Its integers span {:.0}% of their range, and {} of them saturate.",
            100.0 * range,
            percent(saturation)
        );
    }
    if culprit != first {
        say!(
            "  Its scale is not what later layers expect, which shows in {}, with an error of {}.",
            rows[first].entry.label(),
            percent(rows[first].measure.error)
        );
    }
}

fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    // Two digits tell, however small it is.
    let decimals = if percent > 0.0 { (1.0 - percent.log10().floor()).clamp(1.0, 8.0) as usize } else { 0 };
    format!("{percent:.decimals$}%")
}
