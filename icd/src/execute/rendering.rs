//! Gathers the draws and clears of a rendering, so that the renderer can take each tile through all of them.

use std::sync::atomic::AtomicU64;
use std::time::Instant;

use softtensor_render::{self as render, Aspect, Clear, Load, Rect, Step, Target};
use softtensor_shader::graphics::MAX_COLOR_ATTACHMENTS;

use super::dispatch::shader_stopped;
use super::draw::{DrawInputs, PendingDraw, read_arguments};
use super::state::BoundPipeline;
use crate::objects::command_buffer::{
    Attachment, Draw, DrawSource, Locations, Recorded, Recording, Rendering, Resolve, UsedObjects,
    color_resolve_mode,
};
use crate::objects::prelude::*;
use crate::objects::query_pool::Queries;
use crate::objects::queue::Queue;

/// This many steps are rendered before more are gathered, which bounds their memory.
const MOST_PENDING: usize = 4096;

/// A command, with the recording that holds its objects.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub recording: &'a Recording,
    pub recorded: &'a Recorded,
}

/// Where each colour attachment stands in the renderer's target, which is by the location of its output.
#[derive(Clone, Copy, PartialEq)]
pub struct ColorSlots {
    pub slot_of: [usize; MAX_COLOR_ATTACHMENTS],
    /// An attachment with no location has a slot that is left over, and only clears reach it.
    pub has_location: [bool; MAX_COLOR_ATTACHMENTS],
}

impl ColorSlots {
    fn new(locations: &Locations) -> Self {
        let mut left_over = (0..MAX_COLOR_ATTACHMENTS).filter(|&slot| !locations.contains(&Some(slot)));
        let slot = |location: Option<usize>| {
            location.or_else(|| left_over.next()).expect("the locations are distinct")
        };
        Self { slot_of: locations.map(slot), has_location: locations.map(|location| location.is_some()) }
    }
}

pub struct ActiveRendering<'a> {
    queue: &'a Queue,
    begin: Origin<'a>,
    rendering: &'a Rendering,
    /// With no attachment, each pipeline has its own number.
    samples: u32,
    slots: ColorSlots,
    /// Whether the load operations have happened.
    has_loaded: bool,
    draws: Vec<PendingDraw<'a>>,
    /// Each with the number of draws before it.
    clears: Vec<(usize, Clear)>,
    /// These become available once the pending draws have run.
    ended_queries: Vec<Queries<'a>>,
}

impl<'a> ActiveRendering<'a> {
    pub fn new(queue: &'a Queue, begin: Origin<'a>, rendering: &'a Rendering) -> Self {
        let first = rendering.attachments.first();
        Self {
            queue,
            begin,
            rendering,
            samples: first.map_or(1, |attachment| begin.recording.objects[attachment.view].image.samples),
            slots: ColorSlots::new(&std::array::from_fn(Some)),
            has_loaded: false,
            draws: Vec::new(),
            clears: Vec::new(),
            ended_queries: Vec::new(),
        }
    }

    pub fn views(&self) -> u32 {
        self.rendering.view_mask.count_ones().max(1)
    }

    pub fn draw(
        &mut self,
        origin: Origin<'a>,
        draw: &'a Draw,
        bound: BoundPipeline<'a>,
        samples_passed: Option<&'a AtomicU64>,
    ) -> Result {
        let device = bound.device;
        let graphics = bound.pipeline.graphics();
        if self.rendering.attachments.is_empty() && graphics.fixed.samples != self.samples {
            self.flush()?;
            self.samples = graphics.fixed.samples;
        }
        // An input attachment is read from its image, where a clear needs no barrier to show.
        let clears = |attachment: &Attachment| matches!(attachment.load, Load::Clear(_));
        if graphics.reads_input_attachments
            && !self.has_loaded
            && self.rendering.attachments.iter().any(clears)
        {
            self.render(false)?;
        }

        let objects = &origin.recording.objects;
        let count = match draw.source {
            DrawSource::Direct(_) => 1,
            DrawSource::Indirect { most, count: None, .. } => most,
            DrawSource::Indirect { most, count: Some(range), .. } => {
                let _in_use = device.memory_in_use.read();
                most.min(objects.span(range).read(0).unwrap_or(0))
            }
        };
        for index in 0..count {
            device.signals.ensure_not_lost()?;
            let arguments = read_arguments(device, objects, draw, index);
            if arguments.count != 0 && arguments.instances != 0 {
                self.make_room()?;
                self.draws.try_push(PendingDraw {
                    origin,
                    draw,
                    bound: bound.clone(),
                    arguments,
                    index,
                    samples_passed,
                })?;
            }
        }
        Ok(())
    }

    pub fn clear(&mut self, clear: &Clear) -> Result {
        let Rendering { area, layers, view_mask, .. } = *self.rendering;
        let rect = Rect {
            start: [0, 1].map(|axis| clear.rect.start[axis].max(area.start[axis])),
            end: [0, 1].map(|axis| clear.rect.end[axis].min(area.end[axis])),
        };
        let layers = if view_mask == 0 { clear.layers.start..clear.layers.end.min(layers) } else { 0..1 };
        let is_empty = layers.is_empty() || (0..2).any(|axis| rect.start[axis] >= rect.end[axis]);
        if is_empty || !self.rendering.attachments.iter().any(|attachment| attachment.aspect == clear.aspect)
        {
            return Ok(());
        }
        self.make_room()?;
        let clear = Clear { aspect: self.in_target(clear.aspect), value: clear.value, rect, layers };
        self.clears.try_push((self.draws.len(), clear)).map(drop)
    }

    pub fn set_locations(&mut self, locations: &Locations) -> Result {
        let slots = ColorSlots::new(locations);
        if slots != self.slots {
            self.flush()?;
            self.slots = slots;
        }
        Ok(())
    }

    pub fn end_queries(&mut self, queries: Queries<'a>) -> Result {
        self.ended_queries.try_push(queries).map(drop)
    }

    /// Runs what is pending, and leaves the attachments in memory.
    pub fn flush(&mut self) -> Result {
        if self.draws.is_empty() && self.clears.is_empty() {
            self.finish_queries();
            return Ok(());
        }
        self.render(false)
    }

    pub fn end(mut self) -> Result {
        self.render(true)
    }

    fn make_room(&mut self) -> Result {
        if self.draws.len() + self.clears.len() < MOST_PENDING { Ok(()) } else { self.flush() }
    }

    fn finish_queries(&mut self) {
        self.ended_queries.drain(..).for_each(|queries| queries.make_available(&self.queue.device));
    }

    fn in_target(&self, aspect: Aspect) -> Aspect {
        match aspect {
            Aspect::Color(index) => Aspect::Color(self.slots.slot_of[index]),
            other => other,
        }
    }

    fn target(&self, is_last: bool) -> Target<'a> {
        let Rendering { area, layers, view_mask, ref attachments, .. } = *self.rendering;
        let objects = &self.begin.recording.objects;
        let mut target = empty_target(area, layers, view_mask, self.samples);
        for attachment in attachments {
            let texels = |view: vk::ImageView| objects[view].as_attachment(attachment.aspect);
            let resolve = attachment.resolve.filter(|_| is_last);
            let place = match self.in_target(attachment.aspect) {
                Aspect::Color(slot) => &mut target.colors[slot],
                Aspect::Depth => &mut target.depth,
                Aspect::Stencil => &mut target.stencil,
            };
            // Imported host memory is gone once it is freed, even under work in flight.
            *place = texels(attachment.view).map(|view| render::Attachment {
                view,
                load: if self.has_loaded { Load::Keep } else { attachment.load },
                stores: attachment.stores || !is_last,
                resolve: resolve.and_then(|(view, mode)| Some(render::Resolve { view: texels(view)?, mode })),
            });
        }
        target
    }

    fn render(&mut self, is_last: bool) -> Result {
        let queue = self.queue;
        let device = &*queue.device;
        let in_use = device.memory_in_use.read();
        let start = device.observer.as_ref().map(|_| Instant::now());
        let target = self.target(is_last);
        let inputs = try_collect(self.draws.iter().map(|draw| DrawInputs::new(queue, draw)))?;
        let watchers = try_collect(inputs.iter().map(DrawInputs::watch))?;

        let mut steps = Vec::new();
        steps.try_reserve(inputs.len() + self.clears.len())?;
        let mut clears = self.clears.drain(..).peekable();
        let mut last_shared: Option<&DrawInputs> = None;
        for (position, (inputs, watchers)) in inputs.iter().zip(&watchers).enumerate() {
            while let Some((_, clear)) = clears.next_if(|&(draws_before, _)| draws_before == position) {
                steps.push(Step::Clear(clear));
            }
            let shared =
                *last_shared.insert(last_shared.filter(|last| last.serves(inputs)).unwrap_or(inputs));
            steps.push(Step::Draw(inputs.describe(shared, watchers, &target, &self.slots)));
        }
        steps.extend(clears.map(|(_, clear)| Step::Clear(clear)));

        let outcome = device.renderer.render(device.settings.isa, &device.pool, &target, &steps);
        let outcome = outcome.map_err(|fault| {
            let culprit = inputs.iter().find(|inputs| inputs.was_cancelled()).or(inputs.first());
            match culprit {
                Some(inputs) => shader_stopped(device, inputs.pipeline(), fault),
                None => shader_stopped(device, queue.header(), fault),
            }
        });
        drop(steps);
        watchers.into_iter().flatten().flatten().for_each(|watcher| watcher.finish());
        inputs.into_iter().for_each(DrawInputs::finish);
        drop(in_use);
        if let Some(start) = start {
            device.notify(|observer| observer.rendered(queue, self.begin.recorded, self.draws.len(), start));
        }
        self.draws.clear();
        self.has_loaded = true;
        self.finish_queries();
        outcome
    }
}

fn empty_target<'a>(area: Rect, layers: u32, view_mask: u32, samples: u32) -> Target<'a> {
    Target { area, layers, view_mask, samples, colors: Default::default(), depth: None, stencil: None }
}

/// It is a rendering with no steps.
pub fn resolve_image(device: &Device, objects: &UsedObjects, resolve: &Resolve) -> Result {
    let (Some(source), Some(destination)) = (resolve.source.view(objects), resolve.destination.view(objects))
    else {
        return Ok(());
    };
    let [width, height, layers] = source.size(0);
    let layers = layers.min(destination.size(0)[2]);
    let mut target = empty_target(Rect { start: [0; 2], end: [width, height] }, layers, 0, source.samples);
    let mode = color_resolve_mode(source.format().is_integer());
    let resolved = Some(render::Resolve { view: destination, mode });
    target.colors[0] =
        Some(render::Attachment { view: source, load: Load::Keep, stores: false, resolve: resolved });
    let outcome = device.renderer.render(device.settings.isa, &device.pool, &target, &[]);
    outcome.map_err(|fault| shader_stopped(device, objects[resolve.source.image].header(), fault))
}
