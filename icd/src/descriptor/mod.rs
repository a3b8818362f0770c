//! Descriptors, in each of the ways that Vulkan can bind them.
//!
//! Sets and push descriptors hold [`Descriptor`]s, which refer to objects. Descriptor buffers and heaps are
//! application memory, and hold the plain numbers of [`encoded`]. [`bound`] makes them all look the same to kernels.

pub mod bound;
pub mod capture;
pub mod encoded;
pub mod layout;
pub mod mapping;
pub mod pool;
pub mod set;
pub mod template;

use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use crate::buffer::{BufferRange, BufferView};
use crate::image::view::ImageView;
use crate::memory::{Bindable, Placement};
use crate::object::Header;
use crate::prelude::*;
use crate::sampler::Sampler;
use crate::tensor::view::TensorView;

#[derive(Clone, Default)]
pub enum Descriptor {
    #[default]
    Unwritten,
    Null,
    Buffer(BufferRange),
    TexelBuffer(Ref<BufferView>),
    Tensor(Ref<TensorView>),
    /// An image, a sampler or both.
    Image(Option<Ref<ImageView>>, Option<Ref<Sampler>>),
    /// A whole inline uniform block.
    Inline(Arc<[AtomicU8]>),
}

impl Descriptor {
    /// The view if there is one, the resource, and where that lies.
    pub fn resource(&self) -> Option<(Option<&Header>, &Header, &Placement)> {
        Some(match self {
            Self::Buffer(range) => (None, range.buffer.header(), range.buffer.placement()),
            Self::TexelBuffer(view) => {
                (Some(view.header()), view.range.buffer.header(), view.range.buffer.placement())
            }
            Self::Tensor(view) => (Some(view.header()), view.tensor.header(), view.tensor.placement()),
            Self::Image(Some(view), _) => (Some(view.header()), view.image.header(), view.image.placement()),
            _ => return None,
        })
    }

    /// Something that the descriptor needs and the application has destroyed or freed.
    pub fn dead_object(&self) -> Option<&Header> {
        let (view, resource, placement) = self.resource()?;
        let memory = placement.region().map(|region| region.memory.header());
        [memory, Some(resource), view].into_iter().flatten().find(|header| header.is_destroyed())
    }
}
