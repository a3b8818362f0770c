//! Which entries of two dispatches may hold the same values.

use std::collections::{HashMap, HashSet};

use super::dump::Entry;

/// The most results that one is compared with. A layer seldom has more of one size.
const MOST_CANDIDATES: usize = 16;

/// An entry of the second dump, and those of the first of which the one that fits best is its twin.
pub struct Pairing {
    pub position: usize,
    pub candidates: Vec<usize>,
}

/// Whether the two ran the same operators on the same shapes, at the most in floats of different widths.
pub fn is_same_graph(reference: &[Entry], other: &[Entry]) -> bool {
    let is_same = |(a, b): (&Entry, &Entry)| {
        (&a.operator, &a.shape) == (&b.operator, &b.shape)
            && (a.element == b.element || a.is_float() && b.is_float())
    };
    reference.len() == other.len() && reference.iter().zip(other).all(is_same)
}

/// In the order of `other`.
pub fn pair(reference: &[Entry], other: &[Entry]) -> Vec<Pairing> {
    if is_same_graph(reference, other) {
        return (0..other.len()).map(|position| Pairing { position, candidates: vec![position] }).collect();
    }
    let mut pairings = by_layer(reference, other);
    if pairings.is_empty() {
        pairings = by_order(reference, other);
    }
    for written in [false, true] {
        let tensors =
            |entries| positions(entries, |entry| entry.operator.is_none() && entry.written == written);
        // Exports of one model may order their inputs differently.
        let twins = tensors(reference);
        for position in tensors(other) {
            let alike = twins
                .iter()
                .copied()
                .filter(|&twin| reference[twin].elements() == other[position].elements());
            let mut candidates = Vec::from_iter(alike);
            candidates.sort_by_key(|twin| twin.abs_diff(position));
            candidates.truncate(MOST_CANDIDATES);
            pairings.push(Pairing { position, candidates });
        }
    }
    pairings.retain(|pairing| !pairing.candidates.is_empty());
    pairings.sort_by_key(|pairing| pairing.position);
    pairings
}

fn positions(entries: &[Entry], wanted: impl Fn(&Entry) -> bool) -> Vec<usize> {
    (0..entries.len()).filter(|&position| wanted(&entries[position])).collect()
}

fn follows_sum(entries: &[Entry], position: usize) -> bool {
    entries[position].producers.iter().any(|&producer| entries[producer].is_sum_of_products())
}

/// Pairs what each layer hands on, and its rescaled sums of products. In the rest of a layer, exports differ too much.
fn by_layer(reference: &[Entry], other: &[Entry]) -> Vec<Pairing> {
    let known: HashSet<_> = other.iter().filter_map(|entry| entry.layer.as_deref()).collect();
    // Quantisation folds a normalisation or an activation into the layer before it, which then has its values.
    let mut owners: Vec<Option<&str>> = Vec::new();
    let mut members = HashMap::<_, Vec<usize>>::new();
    for (position, entry) in reference.iter().enumerate() {
        let own = entry.layer.as_deref().filter(|layer| known.contains(layer));
        let owner =
            own.or_else(|| owners[*entry.producers.iter().max()?]).filter(|_| entry.operator.is_some());
        members.entry((owner, entry.elements())).or_default().push(position);
        owners.push(owner);
    }

    let mut is_handed_on = vec![true; other.len()];
    other.iter().flat_map(|entry| &entry.producers).for_each(|&producer| is_handed_on[producer] = false);
    for entry in other {
        for &producer in &entry.producers {
            is_handed_on[producer] |= other[producer].layer != entry.layer;
        }
    }
    let pairing = |(position, entry): (usize, &Entry)| {
        let mut candidates = members.get(&(Some(entry.layer.as_deref()?), entry.elements()))?.clone();
        if !is_handed_on[position] {
            let is_rescaled_sum = entry.is_narrow_integer() && follows_sum(other, position);
            candidates.retain(|&twin| {
                is_rescaled_sum && (reference[twin].is_sum_of_products() || follows_sum(reference, twin))
            });
        }
        candidates.sort_by_key(|candidate| (candidate * other.len()).abs_diff(position * reference.len()));
        candidates.truncate(MOST_CANDIDATES);
        Some(Pairing { position, candidates })
    };
    other.iter().enumerate().filter_map(pairing).collect()
}

/// Without names, the sums of products are the landmarks: every export has them, in one order and of the same sizes.
fn by_order(reference: &[Entry], other: &[Entry]) -> Vec<Pairing> {
    let is_landmark = Entry::is_sum_of_products;
    // The results of its size from a landmark to the next.
    let stretch = |entries: &[Entry], start: usize| -> Vec<usize> {
        let rest = (start + 1..entries.len()).take_while(|&position| !is_landmark(&entries[position]));
        let all = std::iter::once(start).chain(rest);
        all.filter(|&position| entries[position].elements() == entries[start].elements())
            .take(MOST_CANDIDATES)
            .collect()
    };
    let mut waiting = HashMap::<usize, Vec<usize>>::new();
    for start in positions(reference, is_landmark).into_iter().rev() {
        waiting.entry(reference[start].elements()).or_default().push(start);
    }
    let pairing = |start: usize| {
        let twin = waiting.get_mut(&other[start].elements())?.pop()?;
        // Integer sums have a scale for each channel until they are rescaled.
        let position = stretch(other, start)
            .into_iter()
            .find(|&at| other[at].is_float() || other[at].is_narrow_integer())?;
        Some(Pairing { position, candidates: stretch(reference, twin) })
    };
    positions(other, is_landmark).into_iter().filter_map(pairing).collect()
}
