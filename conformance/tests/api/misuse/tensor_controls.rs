//! The rules of explicit tilings and rolling backings.

use std::ptr::null;

use softtensor_conformance::*;
use vk::TensorTilingARM as Tiling;

use crate::common::*;
use crate::tensor_controls::{EXPLICIT_TILINGS, open, tiled};

#[test]
fn tensors_that_cannot_be_laid_out() {
    let gpu = open();
    for (vuid, desc) in [
        ("VUID-VkTensorCreateInfoARM-pNext-09834", words(&[2; 5]).rolling(&[2; 4])),
        ("VUID-VkTensorRollingBackingCreateInfoARM-wraps-09835", words(&[4, 4]).rolling(&[4, 5])),
        ("empty-rolling-window", words(&[4, 4]).rolling(&[2, 0])),
    ] {
        gpu.refused(vuid, gpu.try_tensor(&desc, null()));
    }
    for tiling in EXPLICIT_TILINGS {
        let desc = Desc { strides: Some(vec![4]), ..tiled(tiling, &[4]) };
        gpu.refused("VUID-VkTensorDescriptionARM-tiling-09843", gpu.try_tensor(&desc, null()));
    }
}

#[test]
fn limits_of_hardware_are_reported_and_the_tensors_work() {
    let gpu = open();
    let bricks = tiled(Tiling::BRICK_4_WIDE, &[9, 9]);
    for (rule, desc) in [
        ("VkTensorDescriptionARM-tiling-09842", tiled(Tiling::BLOCK_U_INTERLEAVED, &[2, 2, 5])),
        ("VkTensorCreateInfoARM-pNext-09833", tiled(Tiling::OPTIMAL, &[9, 9]).rolling(&[2, 2])),
        ("VkTensorRollingBackingCreateInfoARM-wraps-09836", words(&[65537]).rolling(&[65536])),
        ("VkTensorRollingBackingCreateInfoARM-wraps-09837", words(&[9, 9]).rolling(&[3, 3])),
        ("VkTensorRollingBackingCreateInfoARM-wraps-09838", bricks.clone().rolling(&[2, 4])),
        ("VkTensorRollingBackingCreateInfoARM-wraps-09839", bricks.rolling(&[4, 2])),
    ] {
        let tensor = gpu.tolerated(&format!("VUID-{rule}"), gpu.try_bound_tensor(&desc));
        let values = iota(desc.elements() as u32);
        gpu.write(&tensor, &values);
        assert_eq!(gpu.read::<u32>(&tensor).last(), values.last());
    }
}

#[test]
fn shared_memory_for_groups_of_blocks() {
    let gpu = open();
    let tensor = gpu.unbound(&tiled(Tiling::BLOCK_U_INTERLEAVED_64K, &[16, 16, 4]));
    let memory = gpu.allocate(gpu.needs(tensor));
    gpu.refused("VUID-VkBindTensorMemoryInfoARM-tensor-09717", gpu.try_bind(tensor, memory.handle, 0));
}
