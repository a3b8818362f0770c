//! Tells a fault from the noise of quantisation, which grows from layer to layer in a sound network too.

use super::Row;

/// A sound int8 layer adds less than this to the error of its inputs.
const QUANTIZED_TOLERANCE: f64 = 0.15;
/// A sound layer may amplify the noise of its inputs by this much.
const AMPLIFICATION: f64 = 2.5;
/// A layer stands out if its integers span less than this part of what is usual before it.
const NARROW_RANGE: f64 = 0.6;
/// A layer stands out if it saturates this many times as often as is usual before it.
const SATURATION_RATIO: f64 = 10.0;
/// Such saturation is a fault from this share on, and from the second it can explain a later error.
const HARMFUL_SATURATION: f64 = 0.02;
const NOTABLE_SATURATION: f64 = 0.001;
/// What is usual is taken from up to so many earlier layers, and counts alone only if there are the fewer.
const LAYERS_REMEMBERED: usize = 64;
const FEWEST_LAYERS: usize = 4;
/// How many results after a suspect one can show that it does harm.
const LAYERS_TO_GROW: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Usual,
    Suspect,
    Wrong,
}

pub struct Verdict {
    /// For each row, by how much its error exceeds that of its sources.
    pub added: Vec<f64>,
    /// The first row that is too far from its twin.
    pub first: Option<usize>,
    /// An earlier row whose wrong scale explains that.
    pub culprit: Option<usize>,
}

impl Verdict {
    pub fn of(rows: &[Row], tolerance: Option<f64>) -> Self {
        let inherited =
            |row: &Row| row.sources.iter().map(|&source| rows[source].measure.error).fold(0.0, f64::max);
        let scales = judge_scales(rows);
        let diverges = |(row, scale): (&Row, &Scale)| {
            let noise = if row.is_fitted { AMPLIFICATION * inherited(row) } else { 0.0 };
            let error = row.measure.error;
            error > tolerance.unwrap_or_else(|| default_tolerance(row)).max(noise)
                || *scale == Scale::Wrong && tolerance.is_none()
        };
        let first = rows.iter().zip(&scales).position(diverges);
        // Values that are all off by one factor fit their twin, and do harm only where a later layer adds to them.
        let suspect_source =
            |row: &usize| rows[*row].sources.iter().copied().find(|&source| scales[source] != Scale::Usual);
        Self {
            added: rows.iter().map(|row| (row.measure.error - inherited(row)).max(0.0)).collect(),
            first,
            culprit: first
                .and_then(|first| std::iter::successors(suspect_source(&first), suspect_source).last()),
        }
    }
}

fn default_tolerance(row: &Row) -> f64 {
    let of_type = |name: &str| match name {
        "f32" | "f64" => 1e-3,
        "f16" => 0.02,
        "bf16" => 0.1,
        "f8e4m3" | "f8e5m2" => QUANTIZED_TOLERANCE,
        _ => 0.0,
    };
    if row.is_fitted {
        QUANTIZED_TOLERANCE
    } else {
        f64::max(of_type(&row.entry.element), of_type(&row.twin.element))
    }
}

/// Calibration gives each layer just the range of its type. A wrong scale leaves that unused, or overflows it, which
/// shows even where the noise is great.
fn judge_scales(rows: &[Row]) -> Vec<Scale> {
    let mut earlier: Vec<(f64, f64)> = Vec::new();
    let judge = |row: &Row| {
        let own = row
            .measure
            .range_used
            .zip(row.measure.saturation)
            .filter(|_| row.is_fitted && row.entry.has_own_scale);
        let Some((range, saturation)) = own else { return Scale::Usual };
        let recent = &earlier[earlier.len().saturating_sub(LAYERS_REMEMBERED)..];
        let usual_range = lower_decile(recent.iter().map(|(range, _)| *range)).unwrap_or(1.0);
        let usual_saturation = -lower_decile(recent.iter().map(|(_, saturation)| -saturation)).unwrap_or(0.0);
        let is_narrow = range < NARROW_RANGE * usual_range;
        let saturates = |least: f64| saturation > least.max(SATURATION_RATIO * usual_saturation);
        let scale = if recent.len() >= FEWEST_LAYERS && saturates(HARMFUL_SATURATION) {
            Scale::Wrong
        } else if is_narrow || saturates(NOTABLE_SATURATION) {
            Scale::Suspect
        } else {
            Scale::Usual
        };
        earlier.push((range, saturation));
        scale
    };
    let mut scales = Vec::from_iter(rows.iter().map(judge));

    // An unusual input narrows a range too, so a suspect is guilty only if the error then grows.
    let mut worst_before: f64 = 0.0;
    for (index, scale) in scales.iter_mut().enumerate() {
        let limit = QUANTIZED_TOLERANCE.max(AMPLIFICATION * worst_before);
        let error_grows = rows[index..].iter().take(LAYERS_TO_GROW).any(|row| row.measure.error > limit);
        if *scale == Scale::Suspect && index >= FEWEST_LAYERS && error_grows {
            *scale = Scale::Wrong;
        }
        worst_before = worst_before.max(rows[index].measure.error);
    }
    scales
}

fn lower_decile(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 10).copied()
}
