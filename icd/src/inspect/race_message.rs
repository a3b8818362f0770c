//! The words of a finding of the race check.

use softtensor_shader::{Action, Memory};
use softtensor_tensor::Layout;

use super::races::{Race, Side};

/// The byte at `offset`, or the element there if the resource is a tensor with a `layout`.
pub fn part(mut offset: usize, layout: Option<&Layout>) -> String {
    let Some(layout) = layout else { return format!("byte {offset}") };
    let coordinates = Vec::from_iter(layout.strides().iter().map(|&stride| {
        let coordinate = offset / stride.max(1);
        offset -= coordinate * stride;
        coordinate
    }));
    format!("element {coordinates:?}")
}

/// The place of a race that is in no resource.
pub fn place_in_variable(race: &Race) -> String {
    let site = &race.sides[1].site;
    match race.memory {
        Memory::Shared => {
            format!("byte {} of {}", race.address.saturating_sub(site.shared_start as usize), site.variable)
        }
        Memory::Device => "device memory".into(),
    }
}

pub fn text(race: &Race, place: &str) -> String {
    let [first, second] = race.sides.each_ref().map(|Side { site, invocation, workgroup }| {
        let verb = match site.action {
            Action::Write(_) => "writes it",
            Action::Atomic { writes: true, .. } => "updates it atomically",
            Action::Atomic { .. } => "reads it atomically",
            _ => "reads it",
        };
        let through = if place.ends_with(&site.variable) {
            String::new()
        } else {
            format!(" through {}", site.variable)
        };
        format!("invocation {invocation} of workgroup {workgroup:?} {verb}{through} {}", site.origin)
    });
    format!("has a race on {place}: {first}, and {second}; no barrier or atomic orders them")
}
