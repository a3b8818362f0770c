//! Reads and checks a `VkTensorDescriptionARM`.

use softtensor_tensor::{Layout, MAX_RANK};

use super::tiling;
use crate::core::format::{Format, TensorFormat};
use crate::core::limits::{MAX_TENSOR_ELEMENTS, MAX_TENSOR_SIZE};
use crate::objects::prelude::*;

#[derive(Clone, Copy)]
pub struct Description {
    pub format: TensorFormat,
    pub usage: vk::TensorUsageFlagsARM,
    pub tiling: vk::TensorTilingARM,
    pub layout: Layout,
}

impl Description {
    pub fn read(device: &Device, info: &Input<vk::TensorDescriptionARM>) -> Result<Self> {
        let tiling = info.tiling;
        let usage = info.usage;
        let optimal = tiling == vk::TensorTilingARM::OPTIMAL;
        let linear = tiling == vk::TensorTilingARM::LINEAR;
        require!(
            optimal || linear || tiling::is_explicit(tiling),
            "VUID-VkTensorDescriptionARM-tiling-parameter",
            [],
            "tiling {} is unknown",
            tiling.as_raw()
        );
        let format = Format::for_tensors(info.format)?;
        let dims = &read_dims(info)?[..info.dimension_count as usize];
        let size = format.element.size();
        let aliases_image = usage.contains(vk::TensorUsageFlagsARM::IMAGE_ALIASING);
        let layout = match info.strides() {
            [] => implicit_layout(device, tiling, usage, dims, size),
            _ if optimal => {
                return Err(invalid!(
                    "VUID-VkTensorCreateInfoARM-pDescription-09720",
                    [],
                    "a tensor in optimal tiling takes no strides"
                ));
            }
            _ if !linear => {
                return Err(invalid!(
                    "VUID-VkTensorDescriptionARM-tiling-09843",
                    [],
                    "a tensor in a brick or block tiling takes no strides"
                ));
            }
            strides => strided_layout(device, dims, strides, size)?,
        };
        require!(
            !(optimal && aliases_image) || dims[dims.len() - 1] <= 4,
            "VUID-VkTensorDescriptionARM-tiling-09741",
            [],
            "the shape {dims:?} cannot alias an image, whose texels have at most 4 components"
        );

        let reporter = &device.reporter;
        advise!(
            reporter,
            info.has_right_tag(),
            "VUID-VkTensorDescriptionARM-sType-sType",
            [],
            "sType is {:?}, not TENSOR_DESCRIPTION_ARM",
            info.s_type
        );
        advise!(
            reporter,
            usage.as_raw() != 0,
            "VUID-VkTensorDescriptionARM-usage-requiredbitmask",
            [],
            "the usage is empty"
        );
        advise!(
            reporter,
            vk::TensorUsageFlagsARM::all().contains(usage),
            "VUID-VkTensorDescriptionARM-usage-parameter",
            [],
            "the usage {:#x} has unknown bits",
            usage.as_raw()
        );
        advise!(
            reporter,
            !linear || !aliases_image,
            "VUID-VkTensorDescriptionARM-tiling-09742",
            [],
            "the IMAGE_ALIASING usage is for optimal tiling only"
        );
        advise!(
            reporter,
            !tiling::has_blocks(tiling) || dims[dims.len() - 1] <= 4,
            "VUID-VkTensorDescriptionARM-tiling-09842",
            [],
            "the shape is {dims:?}, but interleaved blocks have at most 4 elements along the innermost axis"
        );
        Ok(Self { format, usage, tiling, layout })
    }

    pub fn is_linear(&self) -> bool {
        self.tiling == vk::TensorTilingARM::LINEAR
    }
}

fn read_dims(info: &Input<vk::TensorDescriptionARM>) -> Result<[usize; MAX_RANK]> {
    let rank = info.dimension_count as usize;
    require!(
        rank > 0,
        "VUID-VkTensorDescriptionARM-dimensionCount-arraylength",
        [],
        "the rank is 0; a scalar has the shape [1]"
    );
    require!(
        rank <= MAX_RANK,
        "VUID-VkTensorDescriptionARM-dimensionCount-09733",
        [],
        "the rank is {rank}, and the limit is {MAX_RANK}"
    );
    let shape = info.dimensions();
    require!(
        !shape.is_empty(),
        "VUID-VkTensorDescriptionARM-pDimensions-parameter",
        [],
        "pDimensions is null"
    );
    let mut dims = [1; MAX_RANK];
    for (axis, &dim) in shape.iter().enumerate() {
        require!(
            dim > 0,
            "VUID-VkTensorDescriptionARM-pDimensions-09734",
            [],
            "dimension {axis} of {shape:?} is not positive"
        );
        require!(
            dim as u64 <= MAX_TENSOR_ELEMENTS,
            "VUID-VkTensorDescriptionARM-pDimensions-09883",
            [],
            "dimension {axis} of {shape:?} exceeds the limit of {MAX_TENSOR_ELEMENTS}"
        );
        dims[axis] = dim as usize;
    }
    let elements = shape.iter().fold(1u64, |product, &dim| product.saturating_mul(dim as u64));
    require!(
        elements <= MAX_TENSOR_ELEMENTS,
        "VUID-VkTensorCreateInfoARM-tensorElements-09721",
        [],
        "the shape {shape:?} has more than {MAX_TENSOR_ELEMENTS} elements"
    );
    Ok(dims)
}

fn strided_layout(device: &Device, dims: &[usize], strides: &[i64], size: usize) -> Result<Layout> {
    let mut checked = [0; MAX_RANK];
    for (axis, &stride) in strides.iter().enumerate() {
        require!(
            stride > 0 && stride as u64 <= MAX_TENSOR_SIZE,
            "VUID-VkTensorDescriptionARM-pStrides-09738",
            [],
            "stride {axis} of {strides:?} is not between 1 and {MAX_TENSOR_SIZE}"
        );
        checked[axis] = stride as usize;
    }
    let strides = &checked[..dims.len()];
    require!(
        strides[dims.len() - 1] == size,
        "VUID-VkTensorDescriptionARM-pStrides-09736",
        [],
        "the last of the strides {strides:?} is not the element size, {size}"
    );
    for axis in (0..dims.len() - 1).rev() {
        let stride = strides[axis];
        let inner = strides[axis + 1].saturating_mul(dims[axis + 1]);
        require!(
            stride.is_multiple_of(size),
            "VUID-VkTensorDescriptionARM-pStrides-09737",
            [],
            "stride {axis} of {strides:?} is not a multiple of the element size, {size}"
        );
        require!(
            stride >= inner,
            "VUID-VkTensorDescriptionARM-pStrides-09739",
            [],
            "with the shape {dims:?}, stride {axis} of {strides:?} must be at least {inner}"
        );
    }
    require!(
        strides[0].saturating_mul(dims[0]) as u64 <= MAX_TENSOR_SIZE,
        "VUID-VkTensorDescriptionARM-pStrides-09884",
        [],
        "the shape {dims:?} with the strides {strides:?} takes more than {MAX_TENSOR_SIZE} bytes"
    );
    let layout = Layout::strided(dims, strides).expect("the invariants were checked");
    if layout != layout.to_packed() {
        device.expect_feature("tensorNonPacked", "VUID-VkTensorDescriptionARM-None-09740");
    }
    Ok(layout)
}

/// The layout where no strides are given: row-major, and with the profile's row pitch unless it is linear. A tensor
/// that aliases an image has the image's rows, which span its two innermost axes.
pub(super) fn implicit_layout(
    device: &Device,
    tiling: vk::TensorTilingARM,
    usage: vk::TensorUsageFlagsARM,
    dims: &[usize],
    size: usize,
) -> Layout {
    if tiling == vk::TensorTilingARM::LINEAR {
        return Layout::packed(dims, size).expect("the limits were checked");
    }
    let aliases_image = usage.contains(vk::TensorUsageFlagsARM::IMAGE_ALIASING);
    let row_axes = 1 + usize::from(aliases_image);
    let mut strides = [size; MAX_RANK];
    for axis in (1..dims.len()).rev() {
        let inner = strides[axis] * dims[axis];
        strides[axis - 1] =
            if dims.len() - axis == row_axes { device.profile.row_pitch(inner) } else { inner };
    }
    Layout::strided(dims, &strides[..dims.len()]).expect("the limits were checked")
}
