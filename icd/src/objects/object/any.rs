//! References to objects of any type.

use super::ObjectKind;
use crate::core::handle::Header;
use crate::objects::prelude::*;

pub trait AnyObject {
    /// The object, or one that it rests on, if the application has destroyed or freed that.
    fn dead_object(&self) -> Option<&Header>;
}

impl<T: ObjectKind> AnyObject for Object<T> {
    fn dead_object(&self) -> Option<&Header> {
        let own = Some(self.header()).filter(|header| header.is_destroyed());
        self.value.depends_on().and_then(AnyObject::dead_object).or(own)
    }
}

/// A type that [`AnyRef`] has a variant for.
pub trait Variant: Sized {
    fn wrap(object: Ref<Self>) -> AnyRef;
    fn peek(any: &AnyRef) -> Option<&Ref<Self>>;
}

impl AnyRef {
    /// `None` if the object is of another type.
    pub fn get<T: ObjectKind>(&self) -> Option<&Object<T>> {
        T::peek(self).map(|object| &**object)
    }
}

macro_rules! any_ref {
    ($($kind:ident in $module:ident,)*) => {
        #[derive(Clone)]
        pub enum AnyRef {
            $($kind(Ref<crate::objects::$module::$kind>),)*
        }

        impl AnyRef {

            pub fn header(&self) -> &Header {
                match self {
                    $(Self::$kind(object) => object.header(),)*
                }
            }

            pub fn dead_object(&self) -> Option<&Header> {
                match self {
                    $(Self::$kind(object) => object.dead_object(),)*
                }
            }
        }

        $(impl Variant for crate::objects::$module::$kind {
            fn wrap(object: Ref<Self>) -> AnyRef {
                AnyRef::$kind(object)
            }

            fn peek(any: &AnyRef) -> Option<&Ref<Self>> {
                if let AnyRef::$kind(object) = any { Some(object) } else { None }
            }


        })*
    };
}

any_ref! {
    Buffer in buffer,
    BufferView in buffer_view,
    CommandPool in command_pool,
    DeferredOperation in deferred_operation,
    DescriptorPool in descriptor_pool,
    DescriptorSet in descriptor_set,
    Event in event,
    Fence in fence,
    Framebuffer in framebuffer,
    Image in image,
    ImageView in image_view,
    Memory in memory,
    Pipeline in pipeline,
    PipelineCache in pipeline_cache,
    PipelineLayout in pipeline_layout,
    PrivateDataSlot in private_data_slot,
    QueryPool in query_pool,
    RenderPass in render_pass,
    Sampler in sampler,
    Semaphore in semaphore,
    Session in graph_session,
    SetLayout in descriptor_set_layout,
    ShaderModule in shader_module,
    Swapchain in swapchain,
    Template in descriptor_update_template,
    Tensor in tensor,
    TensorView in tensor_view,
    YcbcrConversion in ycbcr_conversion,
}
