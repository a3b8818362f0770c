//! Reads the index of a dump, of any version.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use softtensor_tensor::Element;

use crate::array::Array;
use crate::text::layer_label;

/// Version 1 has no `inputs`, `layer` or `source`.
#[derive(Deserialize)]
pub struct Entry {
    file: Option<PathBuf>,
    pub shape: Vec<usize>,
    #[serde(rename = "type")]
    pub element: String,
    pub dispatch: u64,
    pub operator: Option<String>,
    pub index: Option<u64>,
    pub inputs: Option<Vec<u64>>,
    pub layer: Option<String>,
    source: Option<String>,
    tensor: Option<String>,
    set: Option<u32>,
    binding: Option<u32>,
    /// In an array of descriptors, or the offset in a heap.
    #[serde(rename = "element")]
    array_element: Option<u32>,
    #[serde(default)]
    pub written: bool,
    /// The positions, in its dispatch, of the entries that it was computed from.
    #[serde(skip)]
    pub producers: Vec<usize>,
    /// Whether its layer has chosen its scale. A ReLU or a pooling only passes on that of its input.
    #[serde(skip)]
    pub has_own_scale: bool,
}

impl Entry {
    pub fn elements(&self) -> usize {
        self.shape.iter().copied().fold(1, usize::saturating_mul)
    }

    pub fn is_float(&self) -> bool {
        self.element.starts_with('f') || self.element == "bf16"
    }

    /// Whether it has one of the types that quantised values are stored in.
    pub fn is_narrow_integer(&self) -> bool {
        ["i8", "u8", "i16", "u16"].contains(&self.element.as_str())
    }

    pub fn is_sum_of_products(&self) -> bool {
        self.operator.as_ref().is_some_and(|kind| kind.contains("CONV") || kind == "MATMUL")
    }

    pub fn label(&self) -> String {
        let place = match (&self.operator, &self.tensor) {
            (Some(kind), _) => format!("operator {} {kind}", self.index.unwrap_or(0)),
            (None, Some(name)) => format!("tensor {name:?}"),
            (None, None) => match (self.set.zip(self.binding), self.array_element.unwrap_or(0)) {
                (Some((set, binding)), element) => {
                    format!("tensor at set {set}, binding {binding}, element {element}")
                }
                (None, offset) => format!("tensor at heap offset {offset}"),
            },
        };
        match &self.layer {
            Some(layer) => format!("{} at {place}", layer_label(layer, self.source.as_deref())),
            None => place,
        }
    }

    pub fn load(&self) -> Result<Array> {
        let file = self
            .file
            .as_ref()
            .context("a dump has only statistics; write it again without --dump-mode statistics")?;
        let mut array = Array::read(file)?;
        ensure!(array.shape == self.shape, "{file:?} holds {array}, but its index says {:?}", self.shape);
        array.element = match (self.element.as_str(), array.element) {
            ("bf16", Element::U16) => Element::Bf16,
            ("f8e4m3", Element::U8) => Element::F8E4M3,
            ("f8e5m2", Element::U8) => Element::F8E5M2,
            (_, stored) => stored,
        };
        Ok(array)
    }
}

/// The entries of each dispatch: the tensors that it read, its operators' results, and the tensors that it wrote.
pub fn read(path: &Path) -> Result<Vec<Vec<Entry>>> {
    let index = if path.is_file() { path.to_owned() } else { path.join("index.json") };
    let file = std::fs::read(&index)
        .with_context(|| format!("{path:?} is not a dump, which --dump DIR writes: cannot read {index:?}"))?;
    let entries: Vec<Entry> =
        serde_json::from_slice(&file).with_context(|| format!("{index:?} is not the index of a dump"))?;
    let mut dispatches = BTreeMap::<u64, Vec<Entry>>::new();
    for mut entry in entries {
        entry.file = entry.file.and_then(|file| Some(index.with_file_name(file.file_name()?)));
        dispatches.entry(entry.dispatch).or_default().push(entry);
    }
    Ok(dispatches.into_values().map(connect).collect())
}

fn connect(mut entries: Vec<Entry>) -> Vec<Entry> {
    // A shader's tensors are dumped in the order of their first use, which depends on the threads.
    entries.sort_by_key(|entry| {
        (entry.written, entry.operator.is_some(), entry.set, entry.binding, entry.array_element)
    });
    let mut positions = HashMap::new();
    for position in 0..entries.len() {
        let entry = &entries[position];
        let known = entry.inputs.iter().flatten().filter_map(|input| positions.get(input).copied());
        let mut producers = Vec::from_iter(known);
        if producers.is_empty() {
            // It reads the dispatch's inputs, or nothing says what it reads.
            let previous = if entry.inputs.is_some() {
                entries.iter().take_while(|entry| entry.operator.is_none()).count()
            } else {
                position
            };
            producers.extend(previous.checked_sub(1));
        } else if entry.layer.is_none() {
            // An operator that a compiler has added, such as a change of layout, stays in its input's layer.
            entries[position].layer = entries[producers[0]].layer.clone();
            entries[position].source = entries[producers[0]].source.clone();
        }
        let entry = &entries[position];
        let is_rescaled = |&producer: &usize| {
            entries[producer].has_own_scale && entry.layer.is_some() && entries[producer].layer == entry.layer
        };
        let rescales =
            entry.operator.as_ref().is_some_and(|kind| ["RESCALE", "TABLE"].contains(&kind.as_str()));
        entries[position].has_own_scale = rescales || producers.iter().any(is_rescaled);
        entries[position].producers = producers;
        positions.extend(entries[position].index.map(|index| (index, position)));
    }
    entries
}
