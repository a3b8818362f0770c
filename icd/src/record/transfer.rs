//! Copies and fills of buffers and tensors.

use vk::TensorUsageFlagsARM as Usage;

use super::Recorder;
use crate::objects::command_buffer::Command;
use crate::objects::prelude::*;
use crate::objects::tensor::Tensor;

fn copy_regions(
    recorder: &mut Recorder,
    source: vk::Buffer,
    destination: vk::Buffer,
    regions: impl Iterator<Item = vk::BufferCopy>,
) -> Result {
    let mut checked = Vec::new();
    for region in regions {
        let rules = [
            "VUID-vkCmdCopyBuffer-srcBuffer-parameter",
            "VUID-vkCmdCopyBuffer-srcBuffer-00119",
            "VUID-vkCmdCopyBuffer-size-00115",
        ];
        let size = recorder.get_range(source, region.src_offset, region.size, rules)?.size;
        let rules = [
            "VUID-vkCmdCopyBuffer-dstBuffer-parameter",
            "VUID-vkCmdCopyBuffer-dstBuffer-00121",
            "VUID-vkCmdCopyBuffer-size-00116",
        ];
        recorder.get_range(destination, region.dst_offset, size, rules)?;
        checked.try_push(vk::BufferCopy { size, ..region })?;
    }
    if checked.is_empty() {
        return Ok(());
    }
    recorder.push(Command::CopyBuffer { source, destination, regions: checked })
}

pub fn copy_buffer(
    recorder: &mut Recorder,
    source: vk::Buffer,
    destination: vk::Buffer,
    regions: &[vk::BufferCopy],
) -> Result {
    copy_regions(recorder, source, destination, regions.iter().copied())
}

pub fn copy_buffer2(recorder: &mut Recorder, info: &Input<vk::CopyBufferInfo2>) -> Result {
    let regions = info.regions().iter().map(|region| vk::BufferCopy {
        src_offset: region.src_offset,
        dst_offset: region.dst_offset,
        size: region.size,
    });
    copy_regions(recorder, info.src_buffer, info.dst_buffer, regions)
}

pub fn fill_buffer(recorder: &mut Recorder, buffer: vk::Buffer, offset: u64, size: u64, word: u32) -> Result {
    let rules = [
        "VUID-vkCmdFillBuffer-dstBuffer-parameter",
        "VUID-vkCmdFillBuffer-dstBuffer-00031",
        "VUID-vkCmdFillBuffer-size-00027",
    ];
    let mut destination = recorder.get_range(buffer, offset, size, rules)?;
    destination.size &= !3;
    recorder.push(Command::FillBuffer { destination, word })
}

pub fn update_buffer(recorder: &mut Recorder, buffer: vk::Buffer, offset: u64, bytes: &[u8]) -> Result {
    let rules = [
        "VUID-vkCmdUpdateBuffer-dstBuffer-parameter",
        "VUID-vkCmdUpdateBuffer-dstBuffer-00035",
        "VUID-vkCmdUpdateBuffer-dataSize-00033",
    ];
    let destination = recorder.get_range(buffer, offset, bytes.len() as u64, rules)?;
    let bytes = try_collect(bytes.iter().copied())?;
    recorder.push(Command::UpdateBuffer { destination, bytes })
}

pub fn copy_tensor(recorder: &mut Recorder, info: &Input<vk::CopyTensorInfoARM>) -> Result {
    let foreign = [info.src_tensor, info.dst_tensor]
        .into_iter()
        .any(|tensor| recorder.device.objects.is_foreign(tensor));
    require!(!foreign, "VUID-VkCopyTensorInfoARM-commonparent", [], "a tensor belongs to another device");
    recorder.get_bound(
        info.src_tensor,
        ["VUID-VkCopyTensorInfoARM-srcTensor-parameter", "VUID-VkCopyTensorInfoARM-srcTensor-09694"],
    )?;
    recorder.get_bound(
        info.dst_tensor,
        ["VUID-VkCopyTensorInfoARM-dstTensor-parameter", "VUID-VkCopyTensorInfoARM-dstTensor-09695"],
    )?;
    let [source, destination] =
        [info.src_tensor, info.dst_tensor].map(|tensor| &recorder.recording.objects[tensor]);
    let from = source.description.layout.dims();
    let to = destination.description.layout.dims();
    let vuid = if from.len() == to.len() {
        "VUID-VkCopyTensorInfoARM-pDimensions-09685"
    } else {
        "VUID-VkCopyTensorInfoARM-dimensionCount-09684"
    };
    require!(
        from == to,
        vuid,
        [source, destination],
        "{source} has the shape {from:?}, but {destination} has {to:?}"
    );
    let from = source.description.format.format;
    let to = destination.description.format.format;
    // The specification states this rule in prose, under that anchor, with no VUID.
    require!(
        from.class == to.class,
        "copies-tensors-format-compatibility",
        [source, destination],
        "{source} has the format {from}, which is not compatible with {to} of {destination}"
    );
    let count = info.region_count;
    require!(
        count == 1,
        "VUID-VkCopyTensorInfoARM-regionCount-09686",
        [],
        "there are {count} regions, and must be exactly one"
    );
    check_region(source, present(info.regions().first(), "VUID-VkCopyTensorInfoARM-pRegions-parameter")?)?;
    source.expect_usage(
        recorder.device,
        Usage::TRANSFER_SRC,
        "TRANSFER_SRC",
        "VUID-VkCopyTensorInfoARM-srcTensor-09691",
    );
    destination.expect_usage(
        recorder.device,
        Usage::TRANSFER_DST,
        "TRANSFER_DST",
        "VUID-VkCopyTensorInfoARM-dstTensor-09693",
    );
    recorder.push(Command::CopyTensor { source: info.src_tensor, destination: info.dst_tensor })
}

/// A region can only be the whole tensor.
fn check_region(tensor: &Object<Tensor>, region: &Input<vk::TensorCopyARM>) -> Result {
    let dims = tensor.description.layout.dims();
    let rank = region.dimension_count as usize;
    require!(
        rank == 0 || rank == dims.len(),
        "VUID-VkCopyTensorInfoARM-pRegions-09954",
        [tensor],
        "the region has rank {rank}, but {tensor} has {}",
        dims.len()
    );
    let has_arrays =
        [region.p_src_offset, region.p_dst_offset, region.p_extent].iter().any(|array| !array.is_null());
    require!(
        rank > 0 || !has_arrays,
        "VUID-VkTensorCopyARM-dimensionCount-09955",
        [],
        "the region has offsets or an extent, but its rank is 0"
    );
    for (offset, vuid) in [
        (region.src_offset(), "VUID-VkCopyTensorInfoARM-pRegions-09687"),
        (region.dst_offset(), "VUID-VkCopyTensorInfoARM-pRegions-09688"),
    ] {
        require!(
            offset.iter().all(|&start| start == 0),
            vuid,
            [tensor],
            "the offset is {offset:?}, but only whole tensors can be copied"
        );
    }
    let extent = region.extent();
    let whole = extent.iter().zip(dims).all(|(&side, &dim)| side == dim as u64);
    require!(
        whole,
        "VUID-VkCopyTensorInfoARM-pRegions-09689",
        [tensor],
        "the extent is {extent:?}, but {tensor} has the shape {dims:?}"
    );
    Ok(())
}
