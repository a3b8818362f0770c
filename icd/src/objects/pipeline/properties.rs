//! The properties of data graph pipelines.

use std::collections::HashSet;

use vk::DataGraphPipelinePropertyARM as Property;

use crate::core::arguments::Enumeration;
use crate::objects::prelude::*;

/// Each property of a pipeline, with whether it is text and its bytes.
fn properties_of(
    device: &Device,
    info: &vk::DataGraphPipelineInfoARM,
    foreign_vuid: &'static str,
) -> Result<Vec<(Property, bool, Vec<u8>)>> {
    let pipeline = device.get_own(
        info.data_graph_pipeline,
        "VUID-VkDataGraphPipelineInfoARM-dataGraphPipeline-parameter",
        foreign_vuid,
    )?;
    let bytes = pipeline.transient_size(false, "VUID-VkDataGraphPipelineInfoARM-dataGraphPipeline-09803")?;
    let tensors = pipeline.uses.len();
    let log = format!(
        "Compiled for {}, with {tensors} inputs and outputs and {bytes} bytes of session memory.\n\0",
        device.settings.isa
    );
    let identifier = pipeline.key.map(|key| (Property::IDENTIFIER, false, key.0.to_vec()));
    Ok([(Property::CREATION_LOG, true, log.into_bytes())].into_iter().chain(identifier).collect())
}

pub fn available_properties(
    device: &Device,
    info: &Input<vk::DataGraphPipelineInfoARM>,
    list: Enumeration<Property>,
) -> Result {
    let properties = properties_of(
        device,
        info,
        "VUID-vkGetDataGraphPipelineAvailablePropertiesARM-dataGraphPipeline-09888",
    )?;
    list.fill_with(&properties, |item, (property, ..)| *item = *property)
}

pub fn properties(
    device: &Device,
    info: &Input<vk::DataGraphPipelineInfoARM>,
    queries: &mut [Output<vk::DataGraphPipelinePropertyQueryResultARM>],
) -> Result {
    let properties =
        properties_of(device, info, "VUID-vkGetDataGraphPipelinePropertiesARM-dataGraphPipeline-09802")?;
    let distinct = queries.iter().map(|query| query.property).collect::<HashSet<_>>().len() == queries.len();
    advise!(
        device.reporter,
        distinct,
        "VUID-vkGetDataGraphPipelinePropertiesARM-pProperties-09889",
        [],
        "a property is asked for twice"
    );
    let mut complete = true;
    for query in queries {
        let found = properties.iter().find(|(property, ..)| *property == query.property);
        let (is_text, bytes) = found.map_or((false, &[][..]), |(_, is_text, bytes)| (*is_text, bytes));
        query.is_text = is_text.into();
        query.data_size = if query.p_data.is_null() { bytes.len() } else { bytes.len().min(query.data_size) };
        complete &= query.data_size == bytes.len();
        if !query.p_data.is_null() {
            // SAFETY: the application vouches for `dataSize` bytes, and that has not grown.
            let out = unsafe { std::slice::from_raw_parts_mut(query.p_data.cast::<u8>(), query.data_size) };
            out.copy_from_slice(&bytes[..out.len()]);
            out.last_mut().filter(|_| is_text).into_iter().for_each(|last| *last = 0);
        }
    }
    if complete { Ok(()) } else { Err(vk::Result::INCOMPLETE.into()) }
}
