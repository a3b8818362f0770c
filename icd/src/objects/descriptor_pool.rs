//! `VkDescriptorPool`. Sets take their memory from the process, so a pool only owns and counts them.

use std::collections::BTreeMap;

use antidote::Mutex;
use hashbrown::{HashMap, HashSet};

use super::descriptor_set::DescriptorSet;
use super::prelude::*;
use crate::core::error::Message;

pub struct DescriptorPool {
    max_sets: usize,
    sizes: Counts,
    allocated: Mutex<Allocated>,
}

type Counts = HashMap<vk::DescriptorType, i64>;

#[derive(Default)]
struct Allocated {
    sets: HashSet<vk::DescriptorSet>,
    /// Kept only where the profile holds pools to their sizes.
    descriptors: Counts,
}

object_kind!(
    DescriptorPool,
    vk::DescriptorPool,
    "descriptor pool",
    "VUID-vkDestroyDescriptorPool-descriptorPool-parameter",
    fn on_destroy(pool: &Ref<Self>, device: &Device) {
        pool.free_all(device);
    }
);

impl Allocated {
    fn count(&mut self, device: &Device, set: &Object<DescriptorSet>, sign: i64) {
        for binding in set.layout.bindings.iter().filter(|_| device.profile.exact_pools) {
            *self.descriptors.entry(binding.ty).or_default() += sign * i64::from(set.count_of(binding));
        }
    }
}

impl DescriptorPool {
    fn free_all(&self, device: &Device) {
        // Only this pool frees its sets, so each is live.
        std::mem::take(&mut *self.allocated.lock())
            .sets
            .into_iter()
            .for_each(|set| drop(device.destroy(set)));
    }

    fn is_overdrawn(&self) -> bool {
        let allocated = self.allocated.lock();
        allocated.sets.len() > self.max_sets
            || allocated.descriptors.iter().any(|(ty, used)| used > self.sizes.get(ty).unwrap_or(&0))
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::DescriptorPoolCreateInfo>,
    handle: &mut vk::DescriptorPool,
) -> Result {
    let mut sizes = Counts::default();
    for size in info.pool_sizes() {
        *sizes.entry(size.ty).or_default() += i64::from(size.descriptor_count);
    }
    device.create(
        DescriptorPool { max_sets: info.max_sets as usize, sizes, allocated: Mutex::default() },
        handle,
    )
}

pub fn reset(device: &Device, pool: vk::DescriptorPool, _: vk::DescriptorPoolResetFlags) -> Result {
    device.get(pool, "VUID-vkResetDescriptorPool-descriptorPool-parameter").map(|pool| pool.free_all(device))
}

pub fn allocate(
    device: &Device,
    info: &Input<vk::DescriptorSetAllocateInfo>,
    handles: &mut [vk::DescriptorSet],
) -> Result {
    handles.fill(vk::DescriptorSet::null());
    let pool =
        device.get(info.descriptor_pool, "VUID-VkDescriptorSetAllocateInfo-descriptorPool-parameter")?;
    let variable = info.chained::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>();
    let variable_counts = variable.map_or(&[][..], |variable| variable.descriptor_counts());
    let outcome =
        handles.iter_mut().zip(info.set_layouts()).enumerate().try_for_each(|(index, (handle, &layout))| {
            let layout = device.get(layout, "VUID-VkDescriptorSetAllocateInfo-pSetLayouts-parameter")?;
            let set = DescriptorSet::new(layout.clone(), variable_counts.get(index).copied().unwrap_or(0))?;
            let mut allocated = pool.allocated.lock();
            allocated.sets.try_reserve(1)?;
            device.create(set, handle)?;
            allocated.count(
                device,
                &*device.get(*handle, "VUID-vkAllocateDescriptorSets-pDescriptorSets-parameter")?,
                1,
            );
            allocated.sets.insert(*handle);
            drop(allocated);
            if device.profile.exact_pools && pool.is_overdrawn() {
                let message = Message::new(
                    "pool-size",
                    &[pool.header()],
                    format!(
                        "{pool} has no room for a set of {layout}: its maxSets is {}, and its sizes are {:?}",
                        pool.max_sets,
                        BTreeMap::from_iter(&pool.sizes)
                    ),
                );
                return Err(Error::new(vk::Result::ERROR_OUT_OF_POOL_MEMORY, message));
            }
            Ok(())
        });
    if outcome.is_err() {
        free(device, info.descriptor_pool, handles)?;
        handles.fill(vk::DescriptorSet::null());
    }
    outcome
}

pub fn free(device: &Device, pool: vk::DescriptorPool, handles: &[vk::DescriptorSet]) -> Result {
    let pool = device.get(pool, "VUID-vkFreeDescriptorSets-descriptorPool-parameter")?;
    let mut allocated = pool.allocated.lock();
    for &handle in handles {
        if let Some(set) = device.get_optional(handle, "VUID-vkFreeDescriptorSets-pDescriptorSets-00310")? {
            require!(
                allocated.sets.remove(&handle),
                "VUID-vkFreeDescriptorSets-pDescriptorSets-parent",
                [set, pool],
                "{set} does not come from {pool}"
            );
            allocated.count(device, &set, -1);
            device.destroy(handle)?;
        }
    }
    Ok(())
}
