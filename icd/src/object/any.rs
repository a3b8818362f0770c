//! References to objects of any type. Unlike `Arc<dyn Any>`, an enum tells its type with no call.

use super::{Header, Object, ObjectKind, Ref};

pub trait AnyObject {
    /// The object, or one that it rests on, if the application has destroyed or freed that.
    fn dead_object(&self) -> Option<&Header>;
}

impl<T: ObjectKind> AnyObject for Object<T> {
    fn dead_object(&self) -> Option<&Header> {
        let own = Some(self.header()).filter(|header| header.is_destroyed());
        self.value.rests_on().and_then(AnyObject::dead_object).or(own)
    }
}

/// A type that [`AnyRef`] has a variant for.
pub trait Variant: Sized {
    fn wrap(object: Ref<Self>) -> AnyRef;
    fn peek(any: &AnyRef) -> Option<&Ref<Self>>;
    fn unwrap(any: AnyRef) -> Option<Ref<Self>>;
}

impl AnyRef {
    /// `None` if the object is of another type.
    pub fn get<T: ObjectKind>(&self) -> Option<&Object<T>> {
        T::peek(self).map(|object| &**object)
    }
}

macro_rules! any_ref {
    ($($kind:ident in $($module:ident)::+,)*) => {
        #[derive(Clone)]
        pub enum AnyRef {
            $($kind(Ref<crate::$($module)::+::$kind>),)*
        }

        impl AnyRef {
            /// Every object starts with its header, so the arms compile to one.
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

        $(impl Variant for crate::$($module)::+::$kind {
            fn wrap(object: Ref<Self>) -> AnyRef {
                AnyRef::$kind(object)
            }

            fn peek(any: &AnyRef) -> Option<&Ref<Self>> {
                if let AnyRef::$kind(object) = any { Some(object) } else { None }
            }

            fn unwrap(any: AnyRef) -> Option<Ref<Self>> {
                if let AnyRef::$kind(object) = any { Some(object) } else { None }
            }
        })*
    };
}

any_ref! {
    Buffer in buffer,
    BufferView in buffer,
    CommandPool in command::pool,
    DeferredOperation in deferred,
    SetLayout in descriptor::layout,
    PipelineLayout in descriptor::layout,
    DescriptorPool in descriptor::pool,
    DescriptorSet in descriptor::set,
    Template in descriptor::template,
    RenderPass in graphics,
    Framebuffer in graphics,
    Image in image,
    ImageView in image::view,
    Memory in memory,
    PipelineCache in pipeline::cache,
    Pipeline in pipeline,
    ShaderModule in pipeline::module,
    PrivateDataSlot in private_data,
    QueryPool in query,
    Sampler in sampler,
    Session in session,
    Event in sync::event,
    Fence in sync::fence,
    Semaphore in sync::semaphore,
    Tensor in tensor,
    TensorView in tensor::view,
}
