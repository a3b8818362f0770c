//! Reads and checks a `VkTensorRollingBackingCreateInfoARM`.

use softtensor_tensor::{Layout, MAX_ROLLING_RANK};

use super::description::{Description, implicit_layout};
use super::tiling;
use crate::objects::prelude::*;

/// The layout of the window, or `None` if that is the whole tensor. Strides that the application gave hold in it.
pub fn window_layout(
    device: &Device,
    description: &Description,
    has_strides: bool,
    info: &Input<vk::TensorRollingBackingCreateInfoARM>,
) -> Result<Option<Layout>> {
    let whole = &description.layout;
    let dims = whole.dims();
    require!(
        dims.len() <= MAX_ROLLING_RANK,
        "VUID-VkTensorCreateInfoARM-pNext-09834",
        [],
        "the shape is {dims:?}, but a tensor with a rolling backing has at most {MAX_ROLLING_RANK} dimensions"
    );
    let wraps = &info.wraps.map(|wrap| wrap as usize)[..dims.len()];
    require!(
        wraps.iter().zip(dims).all(|(wrap, dim)| wrap <= dim),
        "VUID-VkTensorRollingBackingCreateInfoARM-wraps-09835",
        [],
        "the wraps {wraps:?} exceed the shape {dims:?}"
    );
    // Vulkan has no rule against this, but takes coordinates modulo the wraps.
    require!(
        !wraps.contains(&0),
        "empty-rolling-window",
        [],
        "the wraps {wraps:?} leave no room for an element; an axis that does not roll has its dimension as its wrap"
    );
    advise_on_wraps(device, description, wraps);
    Ok((wraps != dims).then(|| match has_strides {
        true => Layout::strided(wraps, whole.strides()).expect("the strides suit a larger shape"),
        false => implicit_layout(device, description.tiling, description.usage, wraps, whole.element_size()),
    }))
}

/// The limits of hardware, which this device does not share.
fn advise_on_wraps(device: &Device, description: &Description, wraps: &[usize]) {
    let reporter = &device.reporter;
    let dims = description.layout.dims();
    let brick = tiling::brick(description.tiling, description.layout.element_size());
    advise!(
        reporter,
        description.is_linear() || brick.is_some(),
        "VUID-VkTensorCreateInfoARM-pNext-09833",
        [],
        "a rolling backing is for linear and brick tilings only"
    );
    let [width, depth] = brick.unwrap_or([1, 1]);
    for (axis, &wrap) in wraps.iter().enumerate().filter(|&(axis, &wrap)| wrap != dims[axis]) {
        advise!(
            reporter,
            wrap < 1 << 16,
            "VUID-VkTensorRollingBackingCreateInfoARM-wraps-09836",
            [],
            "wrap {axis} of {wraps:?} is neither its dimension in {dims:?} nor below 65536"
        );
        advise!(
            reporter,
            wrap.is_power_of_two() || wraps[..axis].iter().all(|outer| outer.is_power_of_two()),
            "VUID-VkTensorRollingBackingCreateInfoARM-wraps-09837",
            [],
            "wrap {axis} of {wraps:?} must be a power of two or its dimension, because an earlier one is no power of two"
        );
        let (side, vuid) = match dims.len() - axis {
            1 => (depth, "VUID-VkTensorRollingBackingCreateInfoARM-wraps-09839"),
            2 => (width, "VUID-VkTensorRollingBackingCreateInfoARM-wraps-09838"),
            _ => continue,
        };
        advise!(
            reporter,
            wrap.is_multiple_of(side),
            vuid,
            [],
            "wrap {axis} of {wraps:?} cuts through bricks of {width} by {depth} elements"
        );
    }
}
