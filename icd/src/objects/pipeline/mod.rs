//! `VkPipeline`, for draws, dispatches and graphs.

mod batch;
mod bind_point;
pub mod compute;
pub mod graph;
pub mod graphics;
pub mod optical_flow;
pub mod properties;
pub mod source;
mod stage;

use std::ops::Range;
use std::sync::Arc;

use softtensor_graph::{Graph, PortInfo};
use softtensor_shader::{Program, Slot};
use vk::PipelineCreateFlags2KHR as Flags;

pub use bind_point::{BindPoint, BindPointRules, PerBindPoint};
pub use graphics::GraphicsPipeline;
use optical_flow::FlowNode;
pub use stage::Stage;

use super::descriptor::update::type_name;
use super::pipeline_cache::Key;
use super::pipeline_layout::PipelineLayout;
use super::prelude::*;

pub struct Pipeline {
    pub kind: PipelineKind,
    /// `None` with descriptor heaps, where each stage has mappings instead.
    pub layout: Option<Ref<PipelineLayout>>,
    pub uses_descriptor_buffers: bool,
    pub flags: Flags,
    /// Those of all its stages.
    pub uses: Vec<DescriptorUse>,
    /// A bit for each set among those.
    pub used_sets: u32,
    /// Its name in the cache that it was created with.
    key: Option<Key>,
}

pub enum PipelineKind {
    Graphics(Box<GraphicsPipeline>),
    Compute(Arc<Program>, Stage),
    Graph(Arc<Graph>),
    OpticalFlow(Arc<FlowNode>),
}

object_kind!(Pipeline, vk::Pipeline, "pipeline", "VUID-vkDestroyPipeline-pipeline-parameter");

impl Pipeline {
    fn new(
        kind: PipelineKind,
        key: Option<Key>,
        flags: Flags,
        layout: Option<Ref<PipelineLayout>>,
        uses: Vec<DescriptorUse>,
    ) -> Self {
        let used_sets = uses.iter().fold(0, |mask, used| mask | 1 << used.set);
        let uses_descriptor_buffers = flags.contains(Flags::DESCRIPTOR_BUFFER_EXT);
        Self { kind, layout, uses_descriptor_buffers, flags, uses, used_sets, key }
    }

    pub fn bind_point(&self) -> BindPoint {
        match self.kind {
            PipelineKind::Graphics(_) => BindPoint::Graphics,
            PipelineKind::Compute(..) => BindPoint::Compute,
            PipelineKind::Graph(_) | PipelineKind::OpticalFlow(_) => BindPoint::Graph,
        }
    }

    pub fn uses_heaps(&self) -> bool {
        self.layout.is_none()
    }

    /// Empty for a graph.
    pub fn stages(&self) -> &[Stage] {
        match &self.kind {
            PipelineKind::Graphics(graphics) => &graphics.stages,
            PipelineKind::Compute(_, stage) => std::slice::from_ref(stage),
            PipelineKind::Graph(_) | PipelineKind::OpticalFlow(_) => &[],
        }
    }

    /// Only for a pipeline that was bound for graphics.
    pub fn graphics(&self) -> &GraphicsPipeline {
        let PipelineKind::Graphics(graphics) = &self.kind else { unreachable!("the bind was checked") };
        graphics
    }

    /// Empty unless it is a graph.
    pub fn ports(&self) -> &[PortInfo] {
        match &self.kind {
            PipelineKind::Graph(graph) => graph.ports(),
            _ => &[],
        }
    }

    pub fn optical_flow(&self) -> Option<&FlowNode> {
        match &self.kind {
            PipelineKind::OpticalFlow(node) => Some(node),
            _ => None,
        }
    }

    /// Whether the code is known to write through a descriptor. All of a heap is one slot, so for that it is not.
    pub fn writes(&self, slot: Slot, element: u32) -> bool {
        let Slot::Binding { set, binding, .. } = slot else { return false };
        let mut resources = self.stages().iter().flat_map(|stage| &stage.resources);
        let is_output = |used: &DescriptorUse| {
            used.written && (used.set, used.binding) == (set, binding) && used.elements.contains(&element)
        };
        resources.any(|resource| resource.slot == slot && resource.written)
            || self.bind_point() == BindPoint::Graph && self.uses.iter().any(is_output)
    }
}

/// Descriptors of the pipeline layout that the code refers to.
pub struct DescriptorUse {
    pub set: u32,
    pub binding: u32,
    pub elements: Range<u32>,
    pub written: bool,
}

impl DescriptorUse {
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
        let used = self.elements.end;
        let count = declared.descriptors();
        require!(
            used == u32::MAX || used as usize <= count || declared.is_variable(),
            rules[2],
            [layout],
            "set {set}, binding {binding} has {used} elements, but {layout} declares {count}"
        );
        Ok(())
    }
}
