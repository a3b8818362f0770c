//! Runs the commands of a recording, one after another.

use std::sync::atomic::AtomicU64;

use softtensor_tensor::{copy_backed, copy_bytes, copy_each, fill};

use super::dispatch::dispatch;
use super::rendering::{ActiveRendering, Origin, resolve_image};
use super::state::{BoundPipeline, replay};
use crate::objects::command_buffer::{Command, Recording, TexelRegion, UsedObjects};
use crate::objects::prelude::*;
use crate::objects::queue::Queue;

pub fn run_recording(queue: &Queue, recording: &Recording) -> Result {
    Executor { queue, rendering: None, samples_passed: None }.run(recording)
}

/// The state that secondary command buffers inherit.
struct Executor<'a> {
    queue: &'a Queue,
    rendering: Option<ActiveRendering<'a>>,
    /// The counter of the active occlusion query.
    samples_passed: Option<&'a AtomicU64>,
}

impl<'a> Executor<'a> {
    fn run(&mut self, recording: &'a Recording) -> Result {
        let queue = self.queue;
        let objects = &recording.objects;
        let mut previous_call = None;
        replay(&queue.device, recording, |recorded, bound| {
            let origin = Origin { recording, recorded };
            let views = self.rendering.as_ref().map_or(1, ActiveRendering::views);
            match (&recorded.command, &mut self.rendering, bound) {
                (Command::Secondary(secondary), ..) => self.run(secondary)?,
                (Command::Draw(draw), Some(rendering), Some(bound)) => {
                    rendering.draw(origin, draw, bound, self.samples_passed)?
                }
                (Command::ClearAttachment(clear), Some(rendering), _) => rendering.clear(clear)?,
                (Command::SetLocations(locations), Some(rendering), _) => {
                    rendering.set_locations(locations)?
                }
                (Command::EndRendering, rendering, _) => {
                    rendering.take().map_or(Ok(()), ActiveRendering::end)?
                }
                (&Command::BeginQuery(range), ..) => {
                    let queries = objects[range.pool].queries_of_views(range, views);
                    queries.reset();
                    self.samples_passed = Some(queries.counter());
                }
                (&Command::EndQuery(range), rendering, _) => {
                    let queries = objects[range.pool].queries_of_views(range, views);
                    self.samples_passed = None;
                    match rendering {
                        Some(rendering) => rendering.end_queries(queries)?,
                        None => queries.make_available(&queue.device),
                    }
                }
                (command, rendering, bound) => {
                    rendering.as_mut().map_or(Ok(()), ActiveRendering::flush)?;
                    // A subpass begins with barriers, which are no part of its work.
                    let is_work = !matches!(command, Command::Barriers { .. });
                    let continues_call =
                        is_work && previous_call.replace(recorded.index) == Some(recorded.index);
                    run_at_once(queue, origin, bound, continues_call, views)?;
                    if let Command::BeginRendering(begun) = command {
                        *rendering = Some(ActiveRendering::new(queue, origin, begun));
                    }
                }
            }
            Ok(())
        })
    }
}

/// `views` is how many the active rendering has.
fn run_at_once(
    queue: &Queue,
    Origin { recording, recorded }: Origin,
    bound: Option<BoundPipeline>,
    continues_call: bool,
    views: u32,
) -> Result {
    let device = &*queue.device;
    let objects = &recording.objects;
    // What may block for long must not hold up the freeing of memory, so it comes before the lock.
    match recorded.command {
        Command::WaitEvent(event) => device.signals.wait(u64::MAX, || objects[event].is_set())?,
        Command::CopyQueries { queries, flags, .. } => {
            objects[queries.pool].queries(queries).wait_if_asked(device, flags)?
        }
        _ => {}
    }
    let _in_use = device.memory_in_use.read();
    let observer = device
        .observer
        .as_ref()
        .map(|observer| observer.command_started(queue, recording, recorded, continues_call));
    let outcome = match (&recorded.command, bound) {
        (Command::Dispatch { work, .. }, Some(bound)) => dispatch(&bound, work, objects, observer.as_deref()),
        (Command::Resolve(resolve), _) => resolve_image(device, objects, resolve),
        (command, _) => {
            run_without_pipeline(device, objects, command, views);
            Ok(())
        }
    };
    if let Some(observer) = observer {
        observer.finish();
    }
    outcome
}

fn run_without_pipeline(device: &Device, objects: &UsedObjects, command: &Command, views: u32) {
    let isa = device.settings.isa;
    let pool = &device.pool;

    match *command {
        Command::CopyBuffer { source, destination, ref regions } => {
            let source = &objects[source];
            let destination = &objects[destination];
            let copy_region = |&vk::BufferCopy { src_offset, dst_offset, size }: &_| {
                copy_bytes(pool, source.span(src_offset, size), destination.span(dst_offset, size))
            };
            copy_each(pool, regions, |region| region.size as usize, copy_region);
        }
        Command::FillBuffer { destination, word } => {
            fill(pool, objects.span(destination), &word.to_le_bytes())
        }
        Command::UpdateBuffer { destination, ref bytes } => objects.span(destination).copy_from(bytes),
        Command::CopyTensor { source, destination } => {
            let element = objects[source].description.format.element;
            // Imported host memory is gone once it is freed, even under work in flight, which then does nothing.
            if let (Some(source), Some(destination)) =
                (objects[source].elements(element), objects[destination].elements(element))
            {
                copy_backed(isa, pool, &source, &destination);
            }
        }
        Command::CopyTexels { source, destination, ref regions } => {
            let [source, destination] = [source, destination].map(|handle| objects.resource(handle).1);
            copy_each(pool, regions, TexelRegion::bytes, |region| {
                region.copy_between(device, source, destination)
            });
        }
        Command::Blit(ref blit) => {
            if let (Some(source), Some(destination)) =
                (blit.source.view(objects), blit.destination.view(objects))
            {
                destination.blit(
                    isa,
                    pool,
                    blit.destination_corners,
                    &source,
                    blit.source_corners,
                    blit.linear,
                );
            }
        }
        Command::Clear { ref subresource, value } => {
            if let Some(view) = subresource.view(objects) {
                view.clear(pool, value);
            }
        }
        Command::ChangeOwner { memory, is_acquired } => objects[memory].change_owner(device, is_acquired),
        Command::SetEvent { event, value } => objects[event].store(device, value),
        Command::ResetQueries(range) => objects[range.pool].queries(range).reset(),
        Command::WriteTimestamp(range) => {
            objects[range.pool].queries_of_views(range, views).write_timestamp(device)
        }
        Command::CopyQueries { queries, destination, stride, flags } => {
            objects[queries.pool].queries(queries).write_results(objects.span(destination), stride, flags);
        }
        Command::Barriers { .. } | Command::WaitEvent(_) | Command::BeginRendering(_) => {}
        _ => unreachable!("the callers run the other commands"),
    }
}
