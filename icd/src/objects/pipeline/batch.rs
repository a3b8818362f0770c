//! The frame of every command that creates pipelines.
//!
//! The create infos are read in order, the code that no cache has is compiled in parallel, and the pipelines are then
//! finished in order. So results, cache hits and errors are those of creating one after another.

use std::ops::Deref;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use vk::{PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};

use super::Pipeline;
use super::source::{Code, PipelineSource};
use crate::objects::pipeline_cache::{Key, PipelineCache};
use crate::objects::pipeline_layout::PipelineLayout;
use crate::objects::prelude::*;

/// The create info of one kind of pipeline.
pub trait CreateInfo {
    fn flags(&self) -> Flags;

    /// Checks what can be checked without the code.
    fn read(&self, device: &Device, has_cache: bool) -> Result<Request<'_>>;

    /// Checks the code against the layout.
    fn finish(
        &self,
        device: &Device,
        code: Code,
        key: Option<Key>,
        layout: Option<Ref<PipelineLayout>>,
    ) -> Result<Pipeline>;
}

/// The flags of a create info, which a chained structure replaces.
pub fn widened_flags<T: vk::TaggedStructure>(info: &Input<T>, own: vk::PipelineCreateFlags) -> Flags {
    match info.chained::<vk::PipelineCreateFlags2CreateInfoKHR>() {
        Some(chained) => chained.flags,
        None => Flags::from_raw(own.as_raw().into()),
    }
}

/// The layout of a pipeline of shaders, which must be live by the rule `vuid`. With descriptor heaps there is none.
pub fn layout_of(
    device: &Device,
    flags: Flags,
    layout: vk::PipelineLayout,
    vuid: &'static str,
) -> Result<Option<Ref<PipelineLayout>>> {
    let uses_heaps = flags.contains(Flags::DESCRIPTOR_HEAP_EXT);
    (!uses_heaps).then(|| device.get(layout, vuid)).transpose()
}

pub struct Request<'a> {
    pub layout: Option<Ref<PipelineLayout>>,
    /// `None` for a pipeline that is named by its key alone.
    pub source: Option<PipelineSource<'a>>,
    pub key: Option<Key>,
}

impl<'a> Request<'a> {
    pub fn of_source(
        layout: Option<Ref<PipelineLayout>>,
        source: PipelineSource<'a>,
        has_cache: bool,
    ) -> Self {
        Self { layout, key: has_cache.then(|| Key::of(&source)), source: Some(source) }
    }
}

/// One pipeline on its way.
struct Job<'a> {
    request: Result<Request<'a>>,
    flags: Flags,
    /// The outcome of the parallel step, and how long that took.
    compiled: OnceLock<(Result<Code>, Duration)>,
    reading_time: Duration,
}

/// `cache` must be null or live, by the rule `cache_vuid`.
pub fn create_all<T: vk::TaggedStructure>(
    device: &Device,
    cache: vk::PipelineCache,
    cache_vuid: &'static str,
    infos: &[Input<T>],
    handles: &mut [vk::Pipeline],
) -> Result
where
    Input<T>: CreateInfo,
{
    handles.fill(vk::Pipeline::null());
    let cache = device.get_optional(cache, cache_vuid)?;
    let cache: Option<&PipelineCache> = cache.as_deref().map(Deref::deref);
    let jobs = try_collect(infos.iter().map(|info| {
        let start = Instant::now();
        let request = ensure_room(0).and_then(|()| info.read(device, cache.is_some()));
        Job { request, flags: info.flags(), compiled: OnceLock::new(), reading_time: start.elapsed() }
    }))?;
    compile_in_parallel(device, cache, &jobs)?;

    let mut outcome = vk::Result::SUCCESS;
    for ((info, job), handle) in infos.iter().zip(jobs).zip(handles) {
        let start = Instant::now();
        let flags = job.flags;
        let time_so_far = job.reading_time + job.compiled.get().map_or(Duration::ZERO, |(_, time)| *time);
        let cache_hit = finish(device, cache, info, job, handle);
        let time = time_so_far + start.elapsed();
        give_feedback(info, cache_hit.as_ref().ok().copied(), time);
        if let (Some(observer), Ok(cache_hit)) = (&device.observer, &cache_hit) {
            observer.pipeline_created(device, *handle, time, *cache_hit);
        }
        if let Err(error) = cache_hit {
            let code = device.reporter.failure(error);
            // An error outranks VK_PIPELINE_COMPILE_REQUIRED, which counts as a success.
            if outcome.as_raw() >= 0 {
                outcome = code;
            }
            if flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                break;
            }
        }
    }
    outcome.result().map_err(Error::from)
}

/// Leaves out what the cache has, or will have from an earlier job.
fn compile_in_parallel(device: &Device, cache: Option<&PipelineCache>, jobs: &[Job]) -> Result {
    let mut keys = HashSet::new();
    keys.try_reserve(jobs.len())?;
    let mut missing = Vec::new();
    for job in jobs.iter().filter(|job| !job.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED)) {
        let Ok(Request { source: Some(source), key, .. }) = &job.request else { continue };
        if cache.zip(*key).is_none_or(|(cache, key)| cache.find(key).is_none() && keys.insert(key)) {
            missing.try_push((source, &job.compiled))?;
        }
    }
    // `finish` compiles a single pipeline itself, which starts no thread.
    if missing.len() > 1 {
        device.pool.par_for_each(missing.len(), |index| {
            let (source, compiled) = missing[index];
            let start = Instant::now();
            compiled.get_or_init(|| (source.compile(device), start.elapsed()));
        });
    }
    Ok(())
}

/// Returns whether the cache had the code.
fn finish(
    device: &Device,
    cache: Option<&PipelineCache>,
    info: &impl CreateInfo,
    job: Job,
    handle: &mut vk::Pipeline,
) -> Result<bool> {
    let Request { layout, source, key } = job.request?;
    let cached = cache.zip(key).and_then(|(cache, key)| cache.find(key));
    let cache_hit = cached.is_some();
    let code = match (cached, source) {
        (Some(code), _) => code,
        (None, Some(source)) if !job.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
            let code = job.compiled.into_inner().map_or_else(|| source.compile(device), |(code, _)| code)?;
            if let Some((cache, key)) = cache.zip(key) {
                cache.insert(key, &source, code.clone())?;
            }
            code
        }
        (None, _) => return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into()),
    };
    device.create(info.finish(device, code, key, layout)?, handle)?;
    Ok(cache_hit)
}

/// `cache_hit` is `None` for a pipeline that failed.
fn give_feedback<T: vk::TaggedStructure>(info: &Input<T>, cache_hit: Option<bool>, time: Duration) {
    let Some(feedback) = info.chained::<vk::PipelineCreationFeedbackCreateInfo>() else { return };
    let flags = match cache_hit {
        Some(true) => Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT,
        Some(false) => Feedback::VALID,
        None => Feedback::empty(),
    };
    let whole = feedback.pipeline_creation_feedback();
    for slot in whole.into_iter().chain(feedback.pipeline_stage_creation_feedbacks()) {
        slot.set(vk::PipelineCreationFeedback { flags, duration: time.as_nanos() as u64 });
    }
}
