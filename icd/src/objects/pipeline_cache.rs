//! `VkPipelineCache`.
//!
//! A cache maps the hash of a source to compiled code. Its serialised form holds the sources, which are compiled
//! when the data is loaded: that takes milliseconds, and no machine code or offset is ever trusted from a file.
//!
//! After Vulkan's header, each entry is its key, its length and its source. The key doubles as the checksum.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use antidote::Mutex;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::physical_device::properties::{DEVICE_ID, VENDOR_ID, pipeline_cache_uuid};
use super::pipeline::source::{Code, PipelineSource};
use super::prelude::*;
use crate::core::arguments::Enumeration;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub [u8; 16]);

impl Key {
    pub fn of(source: &PipelineSource) -> Self {
        struct Hasher(Xxh3Default);
        impl io::Write for Hasher {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.update(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let mut hasher = Hasher(Xxh3Default::new());
        borsh::to_writer(&mut hasher, source).expect("hashing does not fail");
        Self(hasher.0.digest128().to_le_bytes())
    }
}

#[derive(Clone)]
struct Entry {
    code: Code,
    source: Arc<Vec<u8>>,
}

#[derive(Default)]
pub struct PipelineCache(Mutex<BTreeMap<Key, Entry>>);

object_kind!(
    PipelineCache,
    vk::PipelineCache,
    "pipeline cache",
    "VUID-vkDestroyPipelineCache-pipelineCache-parameter"
);

fn header(device: &Device) -> Vec<u8> {
    let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
    let words = [size_of::<vk::PipelineCacheHeaderVersionOne>() as u32, version, VENDOR_ID, DEVICE_ID];
    words
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .chain(pipeline_cache_uuid(device.settings.subgroup_size))
        .collect()
}

impl PipelineCache {
    fn entries(&self) -> Result<BTreeMap<Key, Entry>> {
        let entries = self.0.lock();
        // The copy, and as much again for what the caller makes of it.
        ensure_room_for::<(Key, Entry)>(2 * entries.len())?;
        Ok(entries.clone())
    }

    pub fn find(&self, key: Key) -> Option<Code> {
        self.0.lock().get(&key).map(|entry| entry.code.clone())
    }

    pub fn insert(&self, key: Key, source: &PipelineSource, code: Code) -> Result {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(borsh::object_length(source).expect("counting does not fail"))?;
        borsh::to_writer(&mut bytes, source).expect("writing to memory does not fail");
        self.0.lock().insert(key, Entry { code, source: Arc::new(bytes) });
        Ok(())
    }

    /// Stops at the first entry that is cut short or finds no memory, and skips those that are damaged.
    fn load(&self, device: &Device, data: &[u8]) -> Option<()> {
        let mut rest = data.strip_prefix(&*header(device))?;
        loop {
            let (key, after_key) = rest.split_first_chunk()?;
            let (length, after_length) = after_key.split_first_chunk()?;
            let bytes;
            (bytes, rest) = after_length.split_at_checked(usize::from_le_bytes(*length))?;
            if xxh3_128(bytes).to_le_bytes() == *key
                && ensure_room_for::<u8>(bytes.len()).is_ok()
                && let Ok(source) = borsh::from_slice::<PipelineSource>(bytes)
                && let Ok(code) = source.compile(device)
            {
                self.insert(Key(*key), &source, code).ok()?;
            }
        }
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::PipelineCacheCreateInfo>,
    handle: &mut vk::PipelineCache,
) -> Result {
    let cache = PipelineCache::default();
    cache.load(device, info.initial_data());
    device.create(cache, handle)
}

pub fn data(device: &Device, cache: vk::PipelineCache, out: Enumeration<u8, usize>) -> Result {
    let entries = device.get(cache, "VUID-vkGetPipelineCacheData-pipelineCache-parameter")?.entries()?;
    let heads: Vec<_> =
        entries.iter().map(|(key, entry)| [&key.0[..], &entry.source.len().to_le_bytes()].concat()).collect();
    let header = header(device);
    let records = heads.iter().zip(entries.values()).map(|(head, entry)| [&head[..], &entry.source[..]]);
    out.fill_records(std::iter::once([&header[..], &[]]).chain(records))
}

pub fn merge(device: &Device, target: vk::PipelineCache, sources: &[vk::PipelineCache]) -> Result {
    let target = device.get(target, "VUID-vkMergePipelineCaches-dstCache-parameter")?;
    for &source in sources {
        let entries = device.get(source, "VUID-vkMergePipelineCaches-pSrcCaches-parameter")?.entries()?;
        target.0.lock().extend(entries);
    }
    Ok(())
}
