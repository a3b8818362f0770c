//! `VkPipeline`, for shaders and for graphs.

pub mod cache;
pub mod compute;
pub mod graph;
pub mod module;
pub mod properties;
mod recipe;

use std::ops::Range;
use std::time::Instant;

use softtensor_graph::Port;
use softtensor_shader::Slot;
use vk::{PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};

use cache::{Key, PipelineCache};
pub use recipe::Code;
use recipe::Recipe;

use crate::descriptor::layout::PipelineLayout;
use crate::descriptor::mapping::Mapping;
use crate::descriptor::update::type_name;
use crate::prelude::*;

pub struct Pipeline {
    pub code: Code,
    /// `None` with descriptor heaps, which have mappings instead.
    pub layout: Option<Ref<PipelineLayout>>,
    pub heap_mappings: Option<Vec<Mapping>>,
    pub uses_descriptor_buffers: bool,
    pub uses: Vec<Use>,
    /// A bit for each set among those.
    pub used_sets: u32,
    /// Its name in the cache that it was created with.
    key: Option<Key>,
}

object_kind!(Pipeline, vk::Pipeline, "pipeline", "VUID-vkDestroyPipeline-pipeline-parameter");

impl Pipeline {
    fn new(
        code: Code,
        key: Option<Key>,
        flags: Flags,
        layout: Option<Ref<PipelineLayout>>,
        uses: Vec<Use>,
    ) -> Self {
        let used_sets = uses.iter().fold(0, |mask, used| mask | 1 << used.set);
        let uses_descriptor_buffers = flags.contains(Flags::DESCRIPTOR_BUFFER_EXT);
        Self { code, layout, heap_mappings: None, uses_descriptor_buffers, uses, used_sets, key }
    }

    /// Whether the code is known to write through a descriptor. All of a heap is one slot, so for that it is not.
    pub fn writes(&self, slot: Slot, element: u32) -> bool {
        let Slot::Binding { set, binding, .. } = slot else { return false };
        match &self.code {
            Code::Shader(program) => {
                program.resources().iter().any(|resource| resource.slot == slot && resource.written)
            }
            Code::Graph(graph) => {
                graph.ports().iter().any(|info| info.is_output && info.port == Port { set, binding, element })
            }
        }
    }
}

/// Descriptors of the pipeline layout that the code refers to.
pub struct Use {
    pub set: u32,
    pub binding: u32,
    pub elements: Range<u32>,
    pub written: bool,
}

impl Use {
    /// The layout must declare the binding, with one of `types` and with enough elements; `rules` say so in turn.
    fn check(
        &self,
        layout: &Object<PipelineLayout>,
        types: &[vk::DescriptorType],
        rules: [&'static str; 3],
    ) -> Result {
        let Self { set, binding, .. } = *self;
        let declared = layout.binding(set, binding).ok_or_else(|| {
            invalid!(rules[0], [layout], "set {set}, binding {binding} is used, but {layout} lacks it")
        })?;
        require!(
            types.contains(&declared.ty),
            rules[1],
            [layout],
            "set {set}, binding {binding} is used as {}, but {layout} declares {}",
            type_name(types[0]),
            type_name(declared.ty)
        );
        let (used, count) = (self.elements.end, declared.descriptors());
        require!(
            used == u32::MAX || used as usize <= count || declared.is_variable(),
            rules[2],
            [layout],
            "set {set}, binding {binding} has {used} elements, but {layout} declares {count}"
        );
        Ok(())
    }
}

/// Code, and where it came from.
struct Built {
    code: Code,
    key: Option<Key>,
    cache_hit: bool,
}

/// Takes the code from the cache, or compiles it if the flags allow that.
fn build(device: &Device, cache: Option<&PipelineCache>, recipe: Recipe, flags: Flags) -> Result<Built> {
    let cached = cache.map(|cache| (cache, Key::of(&recipe)));
    let key = cached.map(|(_, key)| key);
    if let Some(code) = cached.and_then(|(cache, key)| cache.find(key)) {
        return Ok(Built { code, key, cache_hit: true });
    }
    if flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
        return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into());
    }
    let code = recipe.compile(device)?;
    if let Some((cache, key)) = cached {
        cache.insert(key, &recipe, code.clone())?;
    }
    Ok(Built { code, key, cache_hit: false })
}

/// The frame of both creation commands. `create` also says whether the cache had the code.
fn create_each<Info: vk::TaggedStructure>(
    device: &Device,
    infos: &[Input<Info>],
    handles: &mut [vk::Pipeline],
    flags_of: impl Fn(&Input<Info>) -> Flags,
    create: impl Fn(&Input<Info>, Flags) -> Result<(Pipeline, bool)>,
) -> Result {
    let mut outcome = vk::Result::SUCCESS;
    for (info, handle) in infos.iter().zip(handles) {
        let (start, flags) = (Instant::now(), flags_of(info));
        let created =
            create(info, flags).and_then(|(pipeline, hit)| device.create(pipeline, handle).map(|()| hit));
        if let Some(feedback) = info.chained::<vk::PipelineCreationFeedbackCreateInfo>() {
            let flags = match created {
                Ok(true) => Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT,
                Ok(false) => Feedback::VALID,
                Err(_) => Feedback::empty(),
            };
            let value = vk::PipelineCreationFeedback { flags, duration: start.elapsed().as_nanos() as u64 };
            feedback
                .pipeline_creation_feedback()
                .into_iter()
                .chain(feedback.pipeline_stage_creation_feedbacks())
                .for_each(|slot| slot.set(value));
        }
        if let Err(error) = created {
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
