//! Binding resources to memory. Tensors, buffers, images and sessions follow the same rules under different names.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use softtensor_tensor::Span;
use vk::{ExternalMemoryHandleTypeFlags as HandleType, MemoryAllocateFlags as Flags};

use super::Memory;
use crate::core::handle::Header;
use crate::core::rule_names::own_name;
use crate::objects::object::{AnyObject, ObjectKind};
use crate::objects::prelude::*;

/// A range of one allocation.
#[derive(Clone)]
pub struct Region {
    pub memory: Ref<Memory>,
    pub offset: u64,
    pub size: u64,
}

impl Region {
    pub fn span(&self) -> Span<'_> {
        self.memory.span().clamped(self.offset as usize, self.size as usize)
    }
}

/// What a resource asks of its memory.
#[derive(Clone, Default)]
pub struct Requirements {
    pub size: u64,
    pub alignment: u64,
    pub properties: vk::MemoryPropertyFlags,
    pub protected: bool,
    /// Whether it needs an allocation of its own, whatever its handle types.
    pub dedicated: bool,
    pub handle_types: HandleType,
    /// Allocation flags, each with the rule that demands it.
    pub flags: Vec<(Flags, &'static str)>,
}

impl Requirements {
    fn type_bits(&self, device: &Device) -> u32 {
        device.profile.type_bits(self.properties, self.protected)
    }

    fn is_dedicated(&self, device: &Device) -> bool {
        self.dedicated || self.handle_types.intersects(device.profile.dedicated_handle_types)
    }

    pub fn to_vulkan(&self, device: &Device) -> vk::MemoryRequirements {
        vk::MemoryRequirements {
            size: self.size,
            alignment: self.alignment,
            memory_type_bits: self.type_bits(device),
        }
    }

    pub fn fill(&self, device: &Device, out: &mut Output<vk::MemoryRequirements2>) -> Result {
        out.memory_requirements = self.to_vulkan(device);
        let dedicated = self.is_dedicated(device);
        out.offer(
            vk::MemoryDedicatedRequirements::default()
                .prefers_dedicated_allocation(dedicated)
                .requires_dedicated_allocation(dedicated),
        );
        Ok(())
    }
}

/// What a resource requires, and the memory that it got.
pub struct MemoryBinding {
    pub requirements: Requirements,
    region: OnceLock<Region>,
}

impl MemoryBinding {
    pub fn new(requirements: Requirements) -> Self {
        Self { requirements, region: OnceLock::new() }
    }

    pub fn region(&self) -> Option<&Region> {
        self.region.get()
    }

    pub fn memory(&self) -> Option<&dyn AnyObject> {
        Some(&*self.region()?.memory)
    }

    /// Empty if the resource is unbound.
    pub fn span(&self) -> Span<'_> {
        self.region().map_or(Span::EMPTY, Region::span)
    }
}

/// The VUID of each rule for one kind of resource.
pub struct BindRules {
    pub resource: &'static str,
    pub memory: &'static str,
    pub same_device: &'static str,
    pub unbound: &'static str,
    pub offset_inside: &'static str,
    pub memory_type: &'static str,
    pub alignment: &'static str,
    pub size: &'static str,
    pub needs_dedicated: &'static str,
    /// For memory that is dedicated to another resource of this type.
    pub dedicated_elsewhere: &'static str,
    /// The one other type whose dedicated memory is forbidden, with the rule. It does no harm here.
    pub dedicated_to_other_type: Option<(vk::ObjectType, &'static str)>,
    /// For exportable and for imported memory. `None` where a mismatch is let through.
    pub handle_types: Option<[&'static str; 2]>,
    pub protected: &'static str,
    pub unprotected: &'static str,
}

pub trait Bindable: ObjectKind {
    const RULES: BindRules;

    /// The first part, which is all of most resources.
    fn memory_binding(&self) -> &MemoryBinding;

    /// The parts that are bound one by one, as the planes of a disjoint image are.
    fn memory_bindings(&self) -> &[MemoryBinding] {
        std::slice::from_ref(self.memory_binding())
    }
}

impl<T: Bindable> Object<T> {
    pub fn with_memory_binding(&self) -> (&Header, &MemoryBinding) {
        (self.header(), self.memory_binding())
    }

    /// The memory of the first part. The rule `vuid` needs all parts to be bound, and not freed.
    pub fn bound_region(&self, vuid: &'static str) -> Result<&Region> {
        let region_of = |part| match MemoryBinding::region(part) {
            Some(region) if !region.memory.header().is_destroyed() => Ok(region),
            other => Err(self.without_memory(other, vuid)),
        };
        self.memory_bindings()[1..].iter().try_for_each(|part| region_of(part).map(drop))?;
        region_of(self.memory_binding())
    }

    #[cold]
    fn without_memory(&self, region: Option<&Region>, vuid: &'static str) -> Error {
        match region {
            Some(Region { memory, .. }) => {
                invalid!(vuid, [self, memory], "{self} is bound to {memory}, which was freed")
            }
            None => invalid!(vuid, [self], "{self} is not bound to memory"),
        }
    }
}

/// Checks every request before it binds any, so a refused call changes nothing.
pub fn bind_all<T: Bindable>(
    device: &Device,
    command: &str,
    requests: impl ExactSizeIterator<Item = (T::Handle, vk::DeviceMemory, u64)>,
) -> Result {
    bind_parts::<T>(device, command, requests.map(|(resource, memory, offset)| (resource, 0, memory, offset)))
}

/// The same with a position in each resource's [`Bindable::memory_bindings`].
pub fn bind_parts<T: Bindable>(
    device: &Device,
    command: &str,
    requests: impl ExactSizeIterator<Item = (T::Handle, usize, vk::DeviceMemory, u64)>,
) -> Result {
    let rules = &T::RULES;
    ensure_room_for::<(&Object<T>, Region, u64)>(requests.len())?;
    let objects = device.objects.read();
    let mut accepted = Vec::new();
    let mut named = BTreeSet::new();
    for (resource, part, memory, offset) in requests {
        let resource =
            objects.get(resource, objects.rule_for(resource, rules.resource, rules.same_device))?;
        let memory = objects.share(memory, objects.rule_for(memory, rules.memory, rules.same_device))?;
        let repeated = !named.insert((resource.header().raw_handle(), part));
        let part = &resource.memory_bindings()[part];
        require!(!repeated, rules.unbound, [resource], "{resource} is named twice in one call");
        require!(part.region().is_none(), rules.unbound, [resource], "{resource} is already bound");
        check_kind_of_memory(device, command, resource, &memory, offset)?;
        check_range(resource, &part.requirements, &memory, offset)?;
        let size = part.requirements.size;
        accepted.push((resource, part, Region { memory, offset, size }));
    }
    for (resource, part, region) in accepted {
        region.memory.backing.prepare_for_resource(region.offset as usize, region.size as usize);
        let first = part.region.set(region).is_ok();
        require!(first, rules.unbound, [resource], "another thread bound {resource} meanwhile");
    }
    Ok(())
}

/// Tells an element of a call to bind how it fared. The call binds all its elements or none.
pub fn give_status<T: vk::TaggedStructure>(info: &Input<T>, outcome: &Result) {
    if let Some(status) = info.chained::<vk::BindMemoryStatusKHR>().and_then(|chained| chained.result()) {
        status.set(outcome.as_ref().map_or_else(|error| error.code, |()| vk::Result::SUCCESS));
    }
}

fn check_range<T: Bindable>(
    resource: &Object<T>,
    requirements: &Requirements,
    memory: &Object<Memory>,
    offset: u64,
) -> Result {
    let rules = &T::RULES;
    let &Requirements { size, alignment, .. } = requirements;
    let total = memory.size;
    require!(
        offset < total,
        rules.offset_inside,
        [resource, memory],
        "{resource} is bound at offset {offset}, but {memory} has {total} bytes"
    );
    require!(
        offset.is_multiple_of(alignment),
        rules.alignment,
        [resource, memory],
        "{resource} needs an alignment of {alignment}, but the offset is {offset}"
    );
    let room = total - offset;
    require!(
        size <= room,
        rules.size,
        [resource, memory],
        "{resource} needs {size} bytes, but the memory has {room} after offset {offset}"
    );
    Ok(())
}

fn check_dedication<T: Bindable>(
    device: &Device,
    command: &str,
    resource: &Object<T>,
    memory: &Object<Memory>,
    offset: u64,
) -> Result {
    let rules = &T::RULES;
    let own_type = resource.header().object_type();
    let dedicated_here = memory.dedicated_to == Some((own_type, resource.header().raw_handle()));
    if let Some((owner_type, owner)) = memory.dedicated_to {
        require!(
            dedicated_here || owner_type != own_type,
            rules.dedicated_elsewhere,
            [resource, memory],
            "{memory} is dedicated to {} {owner:#x}, not to {resource}",
            T::NOUN
        );
        require!(
            !dedicated_here || offset == 0,
            rules.dedicated_elsewhere,
            [resource, memory],
            "{memory} is dedicated to {resource}, so the offset must be 0, not {offset}"
        );
        if let Some((forbidden, vuid)) = rules.dedicated_to_other_type {
            advise!(
                device.reporter,
                owner_type != forbidden,
                &own_name(command, vuid),
                [resource, memory],
                "{resource} is bound to {memory}, which is dedicated to an object of type {owner_type:?}"
            );
        }
    }
    require!(
        dedicated_here || !resource.memory_binding().requirements.is_dedicated(device),
        rules.needs_dedicated,
        [resource, memory],
        "{resource} needs a dedicated allocation, which {memory} is not"
    );
    Ok(())
}

fn check_kind_of_memory<T: Bindable>(
    device: &Device,
    command: &str,
    resource: &Object<T>,
    memory: &Object<Memory>,
    offset: u64,
) -> Result {
    let rules = &T::RULES;
    let requirements = &resource.memory_binding().requirements;
    // Protection comes first, because it is the more telling reason for a wrong memory type.
    require!(
        !requirements.protected || memory.is_protected(),
        rules.protected,
        [resource, memory],
        "{resource} is protected, but {memory} is not"
    );
    require!(
        requirements.protected || !memory.is_protected(),
        rules.unprotected,
        [resource, memory],
        "{memory} is protected, but {resource} is not"
    );
    let type_bits = requirements.type_bits(device);
    let index = memory.type_index;
    require!(
        type_bits >> index & 1 != 0,
        rules.memory_type,
        [resource, memory],
        "{resource} allows the memory types {type_bits:#b}, but {memory} is of type {index}"
    );
    check_dedication(device, command, resource, memory, offset)?;
    let sharing = [(memory.exports, "exportable"), (memory.imported_from, "imported")];
    for (vuid, (shared, how)) in rules.handle_types.into_iter().flatten().zip(sharing) {
        let own = requirements.handle_types;
        require!(
            shared.is_empty() || shared.intersects(own),
            vuid,
            [resource, memory],
            "{memory} is {how} as {shared:?}, but {resource} was created for the handle types [{own:?}]"
        );
    }
    for &(flag, vuid) in &requirements.flags {
        require!(
            memory.flags.contains(flag),
            vuid,
            [resource, memory],
            "{resource} needs memory that was allocated with {flag:?}, and {memory} was not"
        );
    }
    Ok(())
}
