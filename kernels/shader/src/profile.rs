//! The facts about bound descriptors that code is specialised for.

use std::collections::BTreeMap;

use softtensor_image::{Component, Encoding, Field, Numeric, Sampler, View};

use crate::interface::Interface;
use crate::{Resource, ResourceKind, Resources, Slot};

/// Resources from this size on need more than 31-bit offsets.
pub const HUGE_BYTES: usize = 1 << 31;

/// A view whose texels a shader can address and convert by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlainView {
    pub texel_bytes: u32,
    pub numeric: Numeric,
    pub fields: [Field; 4],
    pub swizzle: [Component; 4],
    pub has_mipmaps: bool,
    pub has_columns: bool,
}

impl PlainView {
    pub fn numeric_of(&self, component: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && component == 3 { Numeric::Unorm } else { self.numeric }
    }

    pub fn is_easily_written(&self) -> bool {
        match self.numeric {
            Numeric::Srgb => false,
            Numeric::Float => self.fields[0].bits >= 16,
            _ => true,
        }
    }

    fn of(view: &View) -> Option<Self> {
        let format = view.format();
        let Encoding::Fields(fields) = format.encoding else { return None };
        let is_simple = |field: &Field| match format.numeric {
            Numeric::Srgb => matches!(field.bits, 0 | 8),
            Numeric::Float => matches!(field.bits, 0..=16 | 32),
            Numeric::Unorm | Numeric::Snorm => field.bits <= 16,
            Numeric::Uint | Numeric::Sint => field.bits <= 32,
        };
        let fills_texel =
            fields.iter().map(|field| usize::from(field.bits)).sum::<usize>() == 8 * format.size;
        let is_addressable = view.samples == 1 && view.span().len() < HUGE_BYTES;
        (fields.iter().all(is_simple) && fills_texel && format.size.is_power_of_two() && is_addressable).then(
            || Self {
                texel_bytes: format.size as u32,
                numeric: format.numeric,
                fields,
                swizzle: view.swizzle,
                has_mipmaps: view.levels().len() > 1,
                has_columns: view.levels()[0].extent[0] > 1,
            },
        )
    }
}

/// Only descriptors at constant indices count. The default suits any images, and tensors of usual sizes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub has_huge_tensors: bool,
    pub has_huge_buffers: bool,
    /// Whether a uniform buffer shares bytes with a buffer or a tensor that the shader writes.
    pub writes_uniforms: bool,
    pub views: BTreeMap<(Slot, u32), PlainView>,
    pub samplers: BTreeMap<(Slot, u32), Sampler>,
}

impl Profile {
    pub fn of(interface: &Interface, resources: &dyn Resources) -> Self {
        let mut profile = Self { writes_uniforms: writes_uniforms(interface, resources), ..Self::default() };
        for &(resource, index) in &interface.descriptors {
            let Resource { slot, kind, .. } = interface.resources[resource as usize];
            if let ResourceKind::Tensor { .. } = kind {
                profile.has_huge_tensors |=
                    resources.tensor(slot, index).is_some_and(|tensor| tensor.span().len() >= HUGE_BYTES);
            }
            if matches!(kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer) {
                profile.has_huge_buffers |= resources.buffer(slot, index).len() >= HUGE_BYTES;
            }
            if kind.has_view() {
                profile.views.extend(
                    resources
                        .image(slot, index)
                        .as_ref()
                        .and_then(PlainView::of)
                        .map(|view| ((slot, index), view)),
                );
            }
            if kind.has_sampler() {
                profile
                    .samplers
                    .extend(resources.sampler(slot, index).map(|sampler| ((slot, index), sampler)));
            }
        }
        profile
    }
}

fn writes_uniforms(interface: &Interface, resources: &dyn Resources) -> bool {
    let spans = |wanted: fn(&Resource) -> bool| {
        interface.descriptors.iter().filter_map(move |&(resource, index)| {
            let resource =
                Some(&interface.resources[resource as usize]).filter(|resource| wanted(resource))?;
            match resource.kind {
                ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => {
                    Some(resources.buffer(resource.slot, index))
                }
                ResourceKind::Tensor { .. } => Some(resources.tensor(resource.slot, index)?.span()),
                _ => Some(resources.image(resource.slot, index)?.span()),
            }
        })
    };
    spans(|resource| resource.kind == ResourceKind::UniformBuffer)
        .any(|uniforms| spans(|resource| resource.written).any(|written| written.overlaps(uniforms)))
}
