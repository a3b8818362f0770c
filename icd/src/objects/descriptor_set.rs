//! `VkDescriptorSet`.
//!
//! An update only checks handles and stores them. The objects that they name are looked up and kept alive when a
//! submit first needs them, so an update takes no reference and never waits for the device.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use antidote::Mutex;
use softtensor_tensor::Span;

use super::descriptor::update::{Destination, LocationRules, Target, Update};
use super::descriptor::{Descriptor, RawDescriptor};
use super::descriptor_set_layout::{LayoutBinding, SetLayout};
use super::object::{AnyRef, HandleOf, Objects};
use super::prelude::*;

/// A set is cut into at most this many blocks, so that a small change to a huge one costs little at the submit.
const BLOCKS: usize = 64;
const SMALLEST_BLOCK: usize = 32;

pub struct DescriptorSet {
    pub layout: Ref<SetLayout>,
    variable_count: u32,
    slots: Vec<AtomicDescriptor>,
    inline_bytes: Vec<AtomicU8>,
    /// Takes the index of a slot to its block.
    block_shift: u32,
    /// The blocks that were written since the last snapshot.
    changed: [AtomicBool; BLOCKS],
    snapshot: Mutex<Snapshot>,
}

object_kind!(
    DescriptorSet,
    vk::DescriptorSet,
    "descriptor set",
    "VUID-vkFreeDescriptorSets-pDescriptorSets-00310"
);

/// Threads that race may leave a mixture of two descriptors, which is harmless: handles are looked up, and ranges
/// are clamped.
#[derive(Default)]
struct AtomicDescriptor([AtomicU64; 4]);

impl AtomicDescriptor {
    fn load(&self) -> RawDescriptor {
        let [resource, sampler, offset, size] = self.0.each_ref().map(|word| word.load(Relaxed));
        RawDescriptor { resource, sampler, offset, size }
    }

    fn store(&self, RawDescriptor { resource, sampler, offset, size }: RawDescriptor) {
        self.0
            .iter()
            .zip([resource, sampler, offset, size])
            .for_each(|(word, value)| word.store(value, Relaxed));
    }
}

/// A set's descriptors at one moment, up to the last block that was ever written. Copied on write.
#[derive(Clone, Default)]
pub struct Snapshot(Option<Arc<Vec<ResolvedDescriptor>>>);

#[derive(Clone, Default)]
struct ResolvedDescriptor {
    raw: RawDescriptor,
    resource: Option<AnyRef>,
    sampler: Option<AnyRef>,
}

impl Snapshot {
    /// At least `count` descriptors, which no other snapshot shares.
    fn make_mut(&mut self, count: usize) -> Result<&mut [ResolvedDescriptor]> {
        let shared = self.0.get_or_insert_default();
        if Arc::get_mut(shared).is_none() {
            *shared = Arc::new(try_collect(shared.iter().cloned())?);
        }
        let all = Arc::get_mut(shared).expect("the descriptors are not shared");
        all.try_extend((all.len()..count).map(|_| ResolvedDescriptor::default()))?;
        Ok(all)
    }

    pub fn get(&self, index: usize) -> Descriptor<'_> {
        self.0.as_ref().and_then(|all| all.get(index)).map_or_else(Descriptor::default, |resolved| {
            Descriptor {
                raw: resolved.raw,
                resource: resolved.resource.as_ref(),
                sampler: resolved.sampler.as_ref(),
            }
        })
    }
}

impl DescriptorSet {
    pub fn new(layout: Ref<SetLayout>, variable_count: u32) -> Result<Self> {
        let mut descriptors = layout.descriptors;
        let mut bytes = layout.inline_bytes;
        if let Some(last) = layout.bindings.last().filter(|binding| binding.is_variable()) {
            let total = if last.is_inline() { &mut bytes } else { &mut descriptors };
            *total -= last.count.saturating_sub(variable_count) as usize;
        }
        Ok(Self {
            layout,
            variable_count,
            slots: try_collect((0..descriptors).map(|_| AtomicDescriptor::default()))?,
            inline_bytes: try_collect((0..bytes).map(|_| AtomicU8::new(0)))?,
            block_shift: descriptors.div_ceil(BLOCKS).max(SMALLEST_BLOCK).next_power_of_two().ilog2(),
            changed: [const { AtomicBool::new(false) }; _],
            snapshot: Mutex::default(),
        })
    }

    /// How many descriptors it has.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn count_of(&self, binding: &LayoutBinding) -> u32 {
        if binding.is_variable() { binding.count.min(self.variable_count) } else { binding.count }
    }

    /// As many as it has of `count` inline bytes from `start`.
    pub fn inline_bytes(&self, start: usize, count: usize) -> Span<'_> {
        Span::from_atomic(&self.inline_bytes).clamped(start, count)
    }

    pub fn snapshot(&self, device: &Device) -> Result<Snapshot> {
        let mut snapshot = self.snapshot.lock();
        for (block, (slots, changed)) in
            self.slots.chunks(1 << self.block_shift).zip(&self.changed).enumerate()
        {
            if !changed.load(Relaxed) {
                continue;
            }
            let start = block << self.block_shift;
            let all = snapshot.make_mut(start + slots.len())?;
            // Clearing the mark first means that a racing write is seen now or next time.
            changed.swap(false, Acquire);
            let objects = device.objects.read();
            for (resolved, raw) in all[start..].iter_mut().zip(slots.iter().map(AtomicDescriptor::load)) {
                if resolved.raw != raw {
                    let [resource, sampler] =
                        [raw.resource, raw.sampler].map(|handle| objects.find(handle).cloned());
                    *resolved = ResolvedDescriptor { raw, resource, sampler };
                }
            }
        }
        Ok(snapshot.clone())
    }

    pub fn update<'a>(&'a self, device: &'a Device, objects: &'a Objects) -> Update<'a, impl Target> {
        Update { device, layout: &self.layout, target: InSet { set: self, objects } }
    }

    #[cold]
    fn too_short(&self, binding: &LayoutBinding, index: usize) -> Error {
        invalid!(
            "VUID-VkWriteDescriptorSet-dstArrayElement-00321",
            [self.layout],
            "the variable-sized binding {} was allocated without element {}",
            binding.number,
            index - binding.first
        )
    }
}

struct InSet<'a> {
    set: &'a DescriptorSet,
    objects: &'a Objects<'a>,
}

impl Target for InSet<'_> {
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        self.objects.get(handle, vuid)
    }

    fn put(&mut self, binding: &LayoutBinding, index: usize, raw: RawDescriptor) -> Result {
        let set = self.set;
        let Some(slot) = set.slots.get(index) else { return Err(set.too_short(binding, index)) };
        slot.store(raw);
        set.changed[(index >> set.block_shift) % BLOCKS].store(true, Release);
        Ok(())
    }

    fn put_bytes(&mut self, start: usize, bytes: &[u8]) -> Result {
        self.set.inline_bytes(start, bytes.len()).copy_from(bytes);
        Ok(())
    }
}

const COPY_SOURCE: LocationRules = LocationRules {
    binding: "VUID-VkCopyDescriptorSet-srcBinding-00345",
    ty: "VUID-VkCopyDescriptorSet-dstBinding-02632",
    room: "VUID-VkCopyDescriptorSet-srcArrayElement-00346",
};

const COPY_DESTINATION: LocationRules = LocationRules {
    binding: "VUID-VkCopyDescriptorSet-dstBinding-00347",
    room: "VUID-VkCopyDescriptorSet-dstArrayElement-00348",
    ..COPY_SOURCE
};

fn copy(device: &Device, objects: &Objects, info: &vk::CopyDescriptorSet) -> Result {
    let source = objects.get(info.src_set, "VUID-VkCopyDescriptorSet-srcSet-parameter")?;
    let target = objects.get(info.dst_set, "VUID-VkCopyDescriptorSet-dstSet-parameter")?;
    let number = info.src_binding;
    let count = info.descriptor_count as usize;
    let &LayoutBinding { ty, .. } = source
        .layout
        .binding(number)
        .ok_or_else(|| invalid!(COPY_SOURCE.binding, [source], "{source} has no binding {number}"))?;
    let from = Destination { binding: number, element: info.src_array_element, ty };
    let (_, from) = from.locate(&source.layout, count, &COPY_SOURCE)?;
    let at = Destination { binding: info.dst_binding, element: info.dst_array_element, ty };
    let (binding, to) = at.locate(&target.layout, count, &COPY_DESTINATION)?;
    let mut update = target.update(device, objects);
    if binding.is_inline() {
        return update.store_bytes(at, &source.inline_bytes(from.start, count).to_vec());
    }
    from.zip(to).try_for_each(|(from, to)| {
        update.target.put(
            binding,
            to,
            source.slots.get(from).map_or(RawDescriptor::NOTHING, AtomicDescriptor::load),
        )
    })
}

pub fn update(
    device: &Device,
    writes: &[Input<vk::WriteDescriptorSet>],
    copies: &[Input<vk::CopyDescriptorSet>],
) -> Result {
    let objects = &device.objects.read();
    for write in writes {
        let set = objects.get(write.dst_set, "VUID-VkWriteDescriptorSet-dstSet-00320")?;
        set.update(device, objects).write(write)?;
    }
    copies.iter().try_for_each(|info| copy(device, objects, info))
}
