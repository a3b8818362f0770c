//! The commands of queries.

use super::Recorder;
use crate::objects::command_buffer::Command;
use crate::objects::prelude::*;
use crate::objects::query_pool::QueryRange;

fn queries(
    recorder: &mut Recorder,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    [live, inside]: [&'static str; 2],
) -> Result<QueryRange> {
    recorder.get(pool, live)?.range(first, count, inside)
}

pub fn reset_queries(recorder: &mut Recorder, pool: vk::QueryPool, first: u32, count: u32) -> Result {
    let queries = queries(
        recorder,
        pool,
        first,
        count,
        ["VUID-vkCmdResetQueryPool-queryPool-parameter", "VUID-vkCmdResetQueryPool-firstQuery-09437"],
    )?;
    recorder.push(Command::ResetQueries(queries))
}

pub fn begin(recorder: &mut Recorder, handle: vk::QueryPool, query: u32, _: vk::QueryControlFlags) -> Result {
    let pool = recorder.get(handle, "VUID-vkCmdBeginQuery-queryPool-parameter")?;
    require!(
        pool.kind == vk::QueryType::OCCLUSION,
        "VUID-vkCmdBeginQuery-queryType-02804",
        [pool],
        "{pool} is for timestamps, which are written and not begun"
    );
    let range = pool.range(query, 1, "VUID-vkCmdBeginQuery-query-00802")?;
    let earlier = recorder.bound.graphics.active_query.replace(range);
    require!(
        earlier.is_none(),
        "VUID-vkCmdBeginQuery-queryPool-01922",
        [],
        "another occlusion query has begun, and not ended"
    );
    recorder.push(Command::BeginQuery(range))
}

pub fn end(recorder: &mut Recorder, pool: vk::QueryPool, query: u32) -> Result {
    let rules = ["VUID-vkCmdEndQuery-queryPool-parameter", "VUID-vkCmdEndQuery-query-00810"];
    let range = queries(recorder, pool, query, 1, rules)?;
    let active = recorder.bound.graphics.active_query.take();
    require!(active == Some(range), "VUID-vkCmdEndQuery-None-01923", [], "query {query} has not begun");
    recorder.push(Command::EndQuery(range))
}

pub fn write_timestamp<Stage>(recorder: &mut Recorder, _: Stage, pool: vk::QueryPool, query: u32) -> Result {
    let queries = queries(
        recorder,
        pool,
        query,
        1,
        ["VUID-vkCmdWriteTimestamp-queryPool-parameter", "VUID-vkCmdWriteTimestamp-query-04904"],
    )?;
    recorder.push(Command::WriteTimestamp(queries))
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub fn copy_queries(
    recorder: &mut Recorder,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    buffer: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result {
    let queries = queries(
        recorder,
        pool,
        first,
        count,
        [
            "VUID-vkCmdCopyQueryPoolResults-queryPool-parameter",
            "VUID-vkCmdCopyQueryPoolResults-firstQuery-09437",
        ],
    )?;
    let rules = [
        "VUID-vkCmdCopyQueryPoolResults-dstBuffer-parameter",
        "VUID-vkCmdCopyQueryPoolResults-dstBuffer-00826",
        "VUID-vkCmdCopyQueryPoolResults-dstBuffer-00824",
    ];
    let destination = recorder.get_range(
        buffer,
        offset,
        queries.results_size(stride, flags).min(vk::WHOLE_SIZE - 1),
        rules,
    )?;

    recorder.push(Command::CopyQueries { queries, destination, stride, flags })
}
