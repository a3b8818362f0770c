//! Structures that the application passed, and their `pNext` chains.

use std::ffi::c_char;
use std::ops::{Deref, DerefMut};
use std::{iter, ptr};

use softtensor_sys::registry::{CORE_FEATURES, FEATURE_STRUCTS, FeatureStruct, PROMOTED_PROPERTIES};
use softtensor_sys::vk::{self, TaggedStructure};

use super::arguments::{enumeration, optional, slice};

type Link = vk::BaseOutStructure<'static>;

/// A structure that the application passed in, so one whose pointers it vouches for. Only the boundary and the
/// readers make references to these.
#[repr(transparent)]
pub struct Input<T>(T);

/// A structure for the driver to fill.
#[repr(transparent)]
pub struct Output<T>(T);

impl<T> Deref for Input<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Deref for Output<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Output<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

fn head<T: TaggedStructure>(structure: &T) -> Link {
    // SAFETY: a tagged structure begins with `sType` and `pNext`.
    unsafe { ptr::from_ref(structure).cast::<Link>().read() }
}

/// The address and type of each structure after `structure`, which must have come from the application.
fn chain<T: TaggedStructure>(structure: &T) -> impl Iterator<Item = (*mut Link, vk::StructureType)> + use<T> {
    // Whoever forgot `sType` may have forgotten `pNext` too.
    let first = Some(head(structure)).filter(|head| head.s_type == T::STRUCTURE_TYPE);
    let mut next = first.map_or(ptr::null_mut(), |head| head.p_next);
    iter::from_fn(move || {
        let address = next;
        // SAFETY: the application vouches for every link of the chain.
        let link = unsafe { address.as_ref() }?;
        next = link.p_next;
        Some((address, link.s_type))
    })
}

fn feature_struct(s_type: vk::StructureType) -> Option<&'static FeatureStruct> {
    FEATURE_STRUCTS.iter().find(|entry| entry.s_type == s_type.as_raw())
}

impl<T: TaggedStructure> Input<T> {
    pub fn has_right_tag(&self) -> bool {
        head(&self.0).s_type == T::STRUCTURE_TYPE
    }

    pub fn chained<U: TaggedStructure>(&self) -> Option<&Input<U>> {
        self.all_chained().next()
    }

    pub fn all_chained<'a, U: TaggedStructure + 'a>(&'a self) -> impl Iterator<Item = &'a Input<U>> {
        let links = chain(&self.0).filter(|&(_, s_type)| s_type == U::STRUCTURE_TYPE);
        // SAFETY: the link's tag says that it is a `U`.
        links.filter_map(|(address, _)| unsafe { optional(address) })
    }
}

impl Input<vk::ImageCreateInfo<'static>> {
    /// For an image of the driver's own. The pointers are dropped.
    pub fn of_driver(info: vk::ImageCreateInfo<'static>) -> Self {
        Self(vk::ImageCreateInfo { p_next: ptr::null(), p_queue_family_indices: ptr::null(), ..info })
    }
}

impl Input<vk::DeviceCreateInfo<'_>> {
    /// The name of each feature that the application enables, among the structures that `known` accepts.
    pub fn requested_features(&self, known: impl Fn(&FeatureStruct) -> bool) -> Vec<&'static str> {
        let features2 = self.chained::<vk::PhysicalDeviceFeatures2>().map(|chained| &chained.features);
        let core =
            self.enabled_features().or(features2).map(|core| (ptr::from_ref(core).cast(), CORE_FEATURES));
        let chained = chain(&self.0).filter_map(|(address, s_type)| {
            let entry = feature_struct(s_type).filter(|entry| known(entry))?;
            Some((address.wrapping_add(1).cast_const(), entry.features))
        });
        let flags = core.into_iter().chain(chained).flat_map(|(first, names)| {
            // SAFETY: the registry says that one `VkBool32` per name starts there.
            iter::zip(unsafe { slice::<Link, vk::Bool32>(first, names.len()) }, names)
        });
        flags.filter(|(flag, _)| **flag != vk::FALSE).map(|(_, name)| *name).collect()
    }
}

impl<T: TaggedStructure> Output<T> {
    pub fn has_right_tag(&self) -> bool {
        head(&self.0).s_type == T::STRUCTURE_TYPE
    }

    pub fn chained<U: TaggedStructure>(&mut self) -> Option<&mut Output<U>> {
        let (address, _) = chain(&self.0).find(|&(_, s_type)| s_type == U::STRUCTURE_TYPE)?;
        // SAFETY: the link's tag says that it is a `U`, and `self` stays borrowed.
        unsafe { address.cast::<Output<U>>().as_mut() }
    }

    /// Replaces everything but `sType` and `pNext`.
    pub fn set(&mut self, value: T) {
        let head = head(&self.0);
        self.0 = value;
        // SAFETY: a tagged structure begins with `sType` and `pNext`.
        unsafe { ptr::from_mut(&mut self.0).cast::<Link>().write(head) };
    }

    /// Fills the chained `U`, if there is one.
    pub fn offer<U: TaggedStructure>(&mut self, value: U) {
        if let Some(chained) = self.chained::<U>() {
            chained.set(value);
        }
    }

    /// The structure that begins with the application's `base`, if its tag is that of a `T`.
    pub fn downcast<'a>(base: &'a mut vk::BaseOutStructure<'_>) -> Option<&'a mut Self> {
        // SAFETY: the tag says that the application passed a whole `T`.
        (base.s_type == T::STRUCTURE_TYPE).then(|| unsafe { &mut *ptr::from_mut(base).cast() })
    }
}

impl Output<vk::PhysicalDeviceFeatures2<'_>> {
    pub fn core_features(supported: impl Fn(&str) -> bool) -> vk::PhysicalDeviceFeatures {
        let flags: Vec<_> = CORE_FEATURES.iter().map(|name| vk::Bool32::from(supported(name))).collect();
        assert_eq!(size_of_val(&*flags), size_of::<vk::PhysicalDeviceFeatures>());
        // SAFETY: the structure is exactly these flags.
        unsafe { flags.as_ptr().cast::<vk::PhysicalDeviceFeatures>().read() }
    }

    /// Sets every flag of each chained structure that `known` accepts.
    pub fn fill_features(
        &mut self,
        known: impl Fn(&FeatureStruct) -> bool,
        supported: impl Fn(&str) -> bool,
    ) {
        self.features = Self::core_features(&supported);
        for (address, s_type) in chain(&self.0) {
            let names =
                feature_struct(s_type).filter(|entry| known(entry)).map_or(&[][..], |entry| entry.features);
            for (index, name) in names.iter().enumerate() {
                // SAFETY: the registry says that one `VkBool32` per name follows the head.
                unsafe { address.add(1).cast::<vk::Bool32>().add(index).write(supported(name).into()) };
            }
        }
    }
}

impl Output<vk::PhysicalDeviceProperties2<'_>> {
    /// Answers the two-call queries for the source and destination layouts of host copies, all with the same list.
    pub fn fill_host_copy_layouts(&mut self, layouts: &[vk::ImageLayout]) {
        // Two structures have these members.
        macro_rules! fill {
            ($structure:ty) => {
                if let Some(Output(own)) = self.chained::<$structure>() {
                    let lists = [
                        (&mut own.copy_src_layout_count, own.p_copy_src_layouts),
                        (&mut own.copy_dst_layout_count, own.p_copy_dst_layouts),
                    ];
                    for (count, items) in lists {
                        // SAFETY: the application vouches for the array, with its count.
                        let list = unsafe { enumeration::<_, vk::ImageLayout, u32>(items, count, "") };
                        // The query has no way to say that a list was cut short.
                        let _ = list.and_then(|list| list.fill(layouts));
                    }
                }
            };
        }
        fill!(vk::PhysicalDeviceHostImageCopyPropertiesEXT);
        fill!(vk::PhysicalDeviceVulkan14Properties);
    }

    /// Fills a chained `VkPhysicalDeviceVulkan1xProperties`, and every older structure that repeats part of it.
    pub fn offer_core<Core: TaggedStructure>(&mut self, core: Core) {
        for (address, s_type) in chain(&self.0) {
            let members = PROMOTED_PROPERTIES.iter();
            for member in
                members.filter(|member| (member.s_type, member.core_type) == (s_type, Core::STRUCTURE_TYPE))
            {
                // SAFETY: the offsets and the size are the compiler's, for the types that the two tags name.
                unsafe {
                    let source = ptr::from_ref(&core).cast::<u8>().add(member.core_offset);
                    source.copy_to_nonoverlapping(address.cast::<u8>().add(member.offset), member.size);
                }
            }
        }
        self.offer(core);
    }
}

/// A fixed-size C string.
pub const fn fill_text<const N: usize>(text: &str) -> [c_char; N] {
    assert!(text.len() < N);
    let mut array = [0; N];
    let mut index = 0;
    while index < text.len() {
        array[index] = text.as_bytes()[index] as c_char;
        index += 1;
    }
    array
}
