//! How a pipeline's vertex attributes lie in the bound buffers.

use softtensor_shader::graphics::MAX_VERTEX_ATTRIBUTES;

use crate::core::format::Format;
use crate::core::limits::MAX_VERTEX_BINDINGS;
use crate::objects::prelude::*;

/// An attribute together with its binding.
pub struct VertexAttribute {
    pub location: u32,
    pub format: softtensor_image::Format,
    pub offset: u32,
    pub binding: usize,
    pub stride: u32,
    /// `None` if it advances with each vertex, and not with instances.
    pub divisor: Option<u32>,
}

pub fn read(info: &Input<vk::PipelineVertexInputStateCreateInfo>) -> Result<Vec<VertexAttribute>> {
    let divisors = info.chained::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>();
    let divisors = divisors.map_or(&[][..], |chained| chained.vertex_binding_divisors());
    let mut attributes = Vec::new();
    for &vk::VertexInputAttributeDescription { location, binding, format, offset } in
        info.vertex_attribute_descriptions()
    {
        require!(
            location < MAX_VERTEX_ATTRIBUTES,
            "VUID-VkVertexInputAttributeDescription-location-00620",
            [],
            "an attribute has location {location}, but there are {MAX_VERTEX_ATTRIBUTES}"
        );
        require!(
            binding < MAX_VERTEX_BINDINGS,
            "VUID-VkVertexInputAttributeDescription-binding-00621",
            [],
            "the attribute at location {location} uses binding {binding}, but there are {MAX_VERTEX_BINDINGS}"
        );
        let Some(described) =
            info.vertex_binding_descriptions().iter().find(|given| given.binding == binding)
        else {
            let vuid = "VUID-VkPipelineVertexInputStateCreateInfo-binding-00615";
            return Err(invalid!(
                vuid,
                [],
                "the attribute at location {location} uses binding {binding}, which is not described"
            ));
        };
        let is_usable =
            |format: &&Format| format.features().buffer.contains(vk::FormatFeatureFlags2::VERTEX_BUFFER);
        let Some(format) = Format::find(format).filter(is_usable).and_then(|format| format.texel(false))
        else {
            let vuid = "VUID-VkVertexInputAttributeDescription-format-00623";
            return Err(invalid!(
                vuid,
                [],
                "{} is not supported for vertex attributes",
                Format::name_of(format)
            ));
        };
        let divisor = divisors.iter().find(|given| given.binding == binding).map_or(1, |given| given.divisor);
        attributes.try_push(VertexAttribute {
            location,
            format,
            offset,
            binding: binding as usize,
            stride: described.stride,
            divisor: (described.input_rate == vk::VertexInputRate::INSTANCE).then_some(divisor),
        })?;
    }
    Ok(attributes)
}
