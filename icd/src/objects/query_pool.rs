//! `VkQueryPool`, for timestamps and occlusion.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use softtensor_tensor::{Span, os};
use vk::QueryResultFlags as Flags;

use super::prelude::*;

const MAX_QUERIES: u32 = 1 << 24;

pub struct QueryPool {
    pub kind: vk::QueryType,
    queries: Vec<Query>,
}

#[derive(Default)]
struct Query {
    value: AtomicU64,
    available: AtomicBool,
}

object_kind!(QueryPool, vk::QueryPool, "query pool", "VUID-vkDestroyQueryPool-queryPool-parameter");

/// Some queries of a pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct QueryRange {
    pub pool: vk::QueryPool,
    first: u32,
    count: u32,
}

#[derive(Clone, Copy)]
pub struct Queries<'a>(&'a [Query]);

impl Object<QueryPool> {
    /// The pool must have these queries, by the rule `vuid`.
    pub fn range(&self, first: u32, count: u32, vuid: &'static str) -> Result<QueryRange> {
        let range = first as usize..first as usize + count as usize;
        let total = self.queries.len();
        require!(range.end <= total, vuid, [self], "the queries {range:?} exceed the {total} of {self}");
        Ok(QueryRange { pool: self.handle(), first, count })
    }

    pub fn queries(&self, range: QueryRange) -> Queries<'_> {
        Queries(&self.queries[range.first as usize..][..range.count as usize])
    }

    /// With multiview, a command takes a query for each view, from the first of `range` on.
    pub fn queries_of_views(&self, range: QueryRange, views: u32) -> Queries<'_> {
        let rest = &self.queries[range.first as usize..];
        Queries(&rest[..rest.len().min(views as usize)])
    }
}

impl QueryRange {
    /// The bytes that the results take.
    pub fn results_size(&self, stride: u64, flags: Flags) -> u64 {
        let words = 1 + u64::from(flags.contains(Flags::WITH_AVAILABILITY));
        let last = self.count.checked_sub(1);
        last.map_or(0, |last| {
            stride.saturating_mul(last.into()).saturating_add(words * word_size(flags) as u64)
        })
    }
}

impl<'a> Queries<'a> {
    pub fn reset(&self) {
        for query in self.0 {
            query.available.store(false, Ordering::Release);
            query.value.store(0, Ordering::Relaxed);
        }
    }

    /// Where an occlusion query counts. The first of its queries counts for all views.
    pub fn counter(&self) -> &'a AtomicU64 {
        &self.0[0].value
    }

    pub fn write_timestamp(&self, device: &Device) {
        let nanoseconds = os::monotonic_nanoseconds();
        self.0.iter().for_each(|query| query.value.store(nanoseconds, Ordering::Relaxed));
        self.make_available(device);
    }

    pub fn make_available(&self, device: &Device) {
        self.0.iter().for_each(|query| query.available.store(true, Ordering::Release));
        device.signals.notify();
    }

    pub fn wait_if_asked(&self, device: &Device, flags: Flags) -> Result {
        let available = || self.0.iter().all(|query| query.available.load(Ordering::Acquire));
        if flags.contains(Flags::WAIT) { device.signals.wait(u64::MAX, available) } else { Ok(()) }
    }

    /// Returns whether every result was available.
    pub fn write_results(&self, out: Span, stride: u64, flags: Flags) -> bool {
        let size = word_size(flags);
        let mut complete = true;
        for (index, query) in self.0.iter().enumerate() {
            let put = |word: usize, value: u64| {
                out.clamped(index * stride as usize + word * size, size).copy_from(&value.to_le_bytes())
            };
            let available = query.available.load(Ordering::Acquire);
            complete &= available;
            if available || flags.contains(Flags::PARTIAL) {
                put(0, query.value.load(Ordering::Relaxed));
            }
            if flags.contains(Flags::WITH_AVAILABILITY) {
                put(1, available.into());
            }
        }
        complete
    }
}

fn word_size(flags: Flags) -> usize {
    if flags.contains(Flags::TYPE_64) { 8 } else { 4 }
}

pub fn create(device: &Device, info: &Input<vk::QueryPoolCreateInfo>, handle: &mut vk::QueryPool) -> Result {
    let vuid = match info.query_type {
        vk::QueryType::PIPELINE_STATISTICS => "VUID-VkQueryPoolCreateInfo-queryType-00791",
        _ => "VUID-VkQueryPoolCreateInfo-queryType-parameter",
    };
    require!(
        [vk::QueryType::TIMESTAMP, vk::QueryType::OCCLUSION].contains(&info.query_type),
        vuid,
        [],
        "the query type is {:?}, but the device has only TIMESTAMP and OCCLUSION",
        info.query_type
    );
    if info.query_count > MAX_QUERIES {
        return Err(Error::unsupported(
            vk::Result::ERROR_OUT_OF_HOST_MEMORY,
            format!("the pool has {} queries, and the limit is {MAX_QUERIES}", info.query_count),
        ));
    }
    let queries = try_collect((0..info.query_count).map(|_| Query::default()))?;
    device.create(QueryPool { kind: info.query_type, queries }, handle)
}

pub fn reset(device: &Device, pool: vk::QueryPool, first: u32, count: u32) -> Result {
    let pool = device.get(pool, "VUID-vkResetQueryPool-queryPool-parameter")?;
    pool.range(first, count, "VUID-vkResetQueryPool-firstQuery-09437")
        .map(|range| pool.queries(range).reset())
}

pub fn results(
    device: &Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    out: &mut [u8],
    stride: u64,
    flags: Flags,
) -> Result {
    let pool = device.get(pool, "VUID-vkGetQueryPoolResults-queryPool-parameter")?;
    let range = pool.range(first, count, "VUID-vkGetQueryPoolResults-firstQuery-09437")?;
    let needed = range.results_size(stride, flags);
    let room = out.len();
    require!(
        needed <= room as u64,
        "VUID-vkGetQueryPoolResults-dataSize-00817",
        [pool],
        "the results take {needed} bytes, but there are {room}"
    );
    pool.queries(range).wait_if_asked(device, flags)?;
    let complete = pool.queries(range).write_results(Span::from_mut(out), stride, flags);
    device.signals.ensure_not_lost()?;
    if complete { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
}
