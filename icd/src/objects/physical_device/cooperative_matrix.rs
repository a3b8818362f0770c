//! The products of cooperative matrices that the device lists.

use vk::ComponentTypeKHR as Component;

use super::PhysicalDevice;
use crate::core::arguments::Enumeration;
use crate::objects::prelude::*;

const BFLOAT16: Component = Component::from_raw(1_000_141_000);

/// M, N and K. Applications tend to take the first that suits them, and a larger one loads less for each product.
const SHAPES: [[u32; 3]; 3] = [[16, 32, 32], [16, 32, 16], [16, 16, 16]];

/// The type of the factors, that of the sums, and whether those saturate.
const TYPES: [(Component, Component, bool); 9] = [
    (Component::FLOAT16, Component::FLOAT32, false),
    (Component::FLOAT16, Component::FLOAT16, false),
    (BFLOAT16, Component::FLOAT32, false),
    (BFLOAT16, BFLOAT16, false),
    (Component::FLOAT32, Component::FLOAT32, false),
    (Component::SINT8, Component::SINT32, false),
    (Component::SINT8, Component::SINT32, true),
    (Component::UINT8, Component::UINT32, false),
    (Component::UINT8, Component::UINT32, true),
];

pub fn properties(
    _: &PhysicalDevice,
    list: Enumeration<Output<vk::CooperativeMatrixPropertiesKHR>>,
) -> Result {
    let products: Vec<_> = SHAPES.iter().flat_map(|&shape| TYPES.map(|types| (shape, types))).collect();
    list.fill_with(&products, |item, &([m_size, n_size, k_size], (factors, sums, saturates))| {
        item.set(vk::CooperativeMatrixPropertiesKHR {
            m_size,
            n_size,
            k_size,
            a_type: factors,
            b_type: factors,
            c_type: sums,
            result_type: sums,
            saturating_accumulation: saturates.into(),
            scope: vk::ScopeKHR::SUBGROUP,
            ..Default::default()
        });
    })
}
