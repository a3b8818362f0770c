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
