//! Which tensors a dump takes.

use std::ops::RangeInclusive;

/// An empty list lets everything through. A tensor must pass all three.
pub struct DumpFilter {
    pub dispatches: Vec<RangeInclusive<u64>>,
    pub operators: Vec<OperatorChoice>,
    /// In lower case.
    pub names: Vec<String>,
}

pub enum OperatorChoice {
    Indices(RangeInclusive<u64>),
    Kind(String),
}

impl DumpFilter {
    /// `operator` is the index and the kind of the operator whose result this is, if it is one.
    pub fn admits(&self, dispatch: u64, operator: Option<(u64, &str)>, names: &[&str]) -> bool {
        fn passes<T>(choices: &[T], fits: impl Fn(&T) -> bool) -> bool {
            choices.is_empty() || choices.iter().any(fits)
        }
        let fits_operator = |choice: &OperatorChoice| match (choice, operator) {
            (OperatorChoice::Indices(range), Some((index, _))) => range.contains(&index),
            (OperatorChoice::Kind(wanted), Some((_, kind))) => wanted.eq_ignore_ascii_case(kind),
            (_, None) => false,
        };
        passes(&self.dispatches, |range| range.contains(&dispatch))
            && passes(&self.operators, fits_operator)
            && passes(&self.names, |part| names.iter().any(|name| name.to_ascii_lowercase().contains(part)))
    }
}

/// Reads `3`, `3-5` or `3-`.
pub fn parse_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { u64::MAX } else { last.trim().parse().ok()? };
    Some(first.trim().parse().ok()?..=last).filter(|range| !range.is_empty())
}

pub fn parse_operator(text: &str) -> Option<OperatorChoice> {
    if text.starts_with(char::is_alphabetic) {
        let is_word = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        return is_word.then(|| OperatorChoice::Kind(text.into()));
    }
    parse_range(text).map(OperatorChoice::Indices)
}
