//! `VkShaderModule`. Modules are read when a pipeline is made of them, once specialisation is known.

use std::sync::Arc;

use super::prelude::*;

pub struct ShaderModule {
    pub words: Arc<Vec<u32>>,
}

object_kind!(
    ShaderModule,
    vk::ShaderModule,
    "shader module",
    "VUID-vkDestroyShaderModule-shaderModule-parameter"
);

const MAGIC: u32 = 0x0723_0203;

pub fn words(info: &Input<vk::ShaderModuleCreateInfo>) -> Result<Arc<Vec<u32>>> {
    let size = info.code_size;
    require!(size > 0, "VUID-VkShaderModuleCreateInfo-codeSize-01085", [], "the code is empty");
    require!(
        size.is_multiple_of(4),
        "VUID-VkShaderModuleCreateInfo-codeSize-08735",
        [],
        "the code has {size} bytes, which is not a multiple of 4"
    );
    require!(
        info.code().first() == Some(&MAGIC),
        "VUID-VkShaderModuleCreateInfo-pCode-08736",
        [],
        "the code does not start with SPIR-V's magic number"
    );
    Ok(Arc::new(try_collect(info.code().iter().copied())?))
}

pub fn create(
    device: &Device,
    info: &Input<vk::ShaderModuleCreateInfo>,
    handle: &mut vk::ShaderModule,
) -> Result {
    device.create(ShaderModule { words: words(info)? }, handle)
}
