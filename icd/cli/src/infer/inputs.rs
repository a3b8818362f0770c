//! A model's inputs, from files or from a seed.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use softtensor_npy as npy;
use softtensor_tensor::Element;
use softtensor_vgf::{Model, Resource};

use crate::array::Array;
use crate::model::{describe, element, is_shaped, layout, terminal_label};

/// Also gives each unshaped input the size of its file.
pub fn read(model: &mut Model, files: &[PathBuf]) -> Result<Vec<Array>> {
    let labels = model.inputs.iter().enumerate().map(|(index, input)| {
        format!("{} is {}", terminal_label("input", index, input), describe(&model.resources[input.resource]))
    });
    let labels = Vec::from_iter(labels);
    ensure!(
        files.len() == labels.len(),
        "the model needs {} --input, and got {}: {}",
        labels.len(),
        files.len(),
        labels.join("; ")
    );
    let mut arrays = Vec::new();
    for ((input, path), label) in model.inputs.iter().zip(files).zip(labels) {
        let resource = &mut model.resources[input.resource];
        let array = Array::read(path)?;
        let wanted = element(resource)?;
        let fits = npy::kind(array.element) == npy::kind(wanted)
            && array.element.size() == wanted.size()
            && admits(resource, &array.shape);
        ensure!(fits, "{label}, but {path:?} holds {array}{}", hint(resource, wanted, &array));
        if !is_shaped(resource) {
            resource.shape = array.shape.iter().map(|&length| length as i64).collect();
        }
        arrays.push(array);
    }
    Ok(arrays)
}

fn admits(resource: &Resource, shape: &[usize]) -> bool {
    let is_scalar = matches!(resource.shape[..], [] | [1]) && matches!(shape, [] | [1]);
    let fits = |(&wanted, &given): (&i64, &usize)| wanted <= 0 || wanted as usize == given;
    is_scalar || resource.shape.len() == shape.len() && resource.shape.iter().zip(shape).all(fits)
}

fn hint(resource: &Resource, wanted: Element, array: &Array) -> &'static str {
    let mut lengths = [resource.shape.clone(), array.shape.iter().map(|&length| length as i64).collect()];
    lengths.iter_mut().for_each(|shape| shape.sort());
    if array.element.is_float() && wanted.is_integer() {
        "; quantise it with the scale and the zero point of the export"
    } else if admits(resource, &array.shape) {
        "; convert it with astype"
    } else if lengths[0] == lengths[1] {
        "; its axes are in another order"
    } else {
        ""
    }
}

pub fn seeded(model: &Model, seed: u64) -> Result<Vec<Array>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut arrays = Vec::new();
    for (index, input) in model.inputs.iter().enumerate() {
        let resource = &model.resources[input.resource];
        let label = terminal_label("input", index, input);
        ensure!(
            is_shaped(resource),
            "{label} is {}, so its size must come from a file: give --input",
            describe(resource)
        );
        arrays.push(Array::random(element(resource)?, layout(resource)?.dims().into(), &mut random));
    }
    Ok(arrays)
}
