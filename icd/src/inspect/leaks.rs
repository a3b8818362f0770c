//! Objects that outlive their device.

use std::collections::BTreeMap;

use crate::core::error::Message;
use crate::objects::object::AnyRef;
use crate::objects::prelude::*;

/// A list of leaks longer than this says nothing more.
const LEAKS_NAMED: usize = 10;

/// `left` is what the application had not destroyed when it destroyed the device.
pub fn report_leaks(device: &Device, left: &[Option<AnyRef>]) {
    // For each type, how many are left and the first few of them.
    let mut by_type = BTreeMap::<_, (usize, Vec<_>)>::new();
    for header in left.iter().flatten().map(AnyRef::header) {
        let (count, named) = by_type.entry(header.object_type()).or_default();
        *count += 1;
        if named.len() < LEAKS_NAMED {
            named.push(header);
        }
    }
    // Sets go with their pool.
    by_type.remove(&vk::ObjectType::DESCRIPTOR_SET);
    for (count, named) in by_type.values() {
        let mut list: Vec<_> = named.iter().map(ToString::to_string).collect();
        if *count > named.len() {
            list.push(format!("and {} more", count - named.len()));
        }
        device.reporter.finding(&Message::new(
            "leak",
            named,
            format!("the device is destroyed before {}", list.join(", ")),
        ));
    }
}
