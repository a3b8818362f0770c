//! The shaders of a graphics pipeline.
//!
//! Vertex fetch, interpolation, the depth and stencil tests and blending are IR around the shaders, so each draw
//! runs code that is specialised for its state.

use std::fmt;

use super::fragment::FragmentProgram;
pub use super::fragment::{
    FragmentBatch, FragmentConstants, FragmentStage, FragmentState, Fragments, MAX_COLOR_ATTACHMENTS,
    PLANE_WORDS, StencilFace, StencilOp, TargetFormats,
};
use super::vertex::VertexProgram;
pub use super::vertex::{Attribute, VertexBatch, VertexOutputs, VertexStage};
use crate::front::{Error, Shader, Source, Stage};
use crate::ir::{Builtin, Function, Op, Resource, Varying};
pub use crate::library::blend::{BlendOp, ColorState, Equation, Factor};
use crate::options::Options;
use crate::runtime::Resources;

/// The most vertex attributes, and the most locations between the stages.
pub const MAX_VERTEX_ATTRIBUTES: u32 = Varying::LOCATIONS;
/// The most clip and cull distances together.
pub const MAX_DISTANCES: u32 = Varying::DISTANCES as u32;

/// A word that the fragment shader reads of each vertex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub varying: Varying,
    /// Interpolating it times w with perspective, and dividing that by w, interpolates it without.
    pub is_times_w: bool,
}

impl Link {
    /// What `op` reads, if anything.
    pub fn of(op: Op) -> Option<Self> {
        match op {
            Op::Builtin(Builtin::Input(varying)) => Some(Self { varying, is_times_w: false }),
            Op::Interpolate { varying, has_perspective } => {
                Some(Self { varying, is_times_w: !has_perspective })
            }
            _ => None,
        }
    }

    /// The words of a vertex, in order.
    fn all(fragment: &Function) -> Vec<Self> {
        let mut links: Vec<_> = fragment.values().filter_map(|value| Self::of(fragment[value].op)).collect();
        links.sort_unstable();
        links.dedup();
        links
    }
}

/// A vertex shader and a fragment shader. They depend on no pipeline layout, and on no other state.
pub struct GraphicsProgram {
    vertex: VertexProgram,
    fragment: FragmentProgram,
    flat_words: Vec<usize>,
}

impl fmt::Debug for GraphicsProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphicsProgram").finish_non_exhaustive()
    }
}

impl GraphicsProgram {
    /// Compiles the entry points. With no fragment shader, only depth and stencil are written.
    pub fn compile(vertex: Source, fragment: Option<Source>, options: &Options) -> Result<Self, Error> {
        let vertex = super::lower(vertex, Stage::Vertex, options)?;
        let fragment = fragment
            .map_or(Ok(Shader::default()), |source| super::lower(source, Stage::Fragment, options))?;
        let links = Link::all(&fragment.function);
        let function = &fragment.function;
        let flat =
            function.values().map(|value| function[value].op).filter(|op| matches!(op, Op::Builtin(_)));
        Ok(Self {
            flat_words: flat.filter_map(|op| links.binary_search(&Link::of(op)?).ok()).collect(),
            vertex: VertexProgram::new(vertex, links.clone(), options),
            fragment: FragmentProgram::new(fragment, links, options),
        })
    }

    /// The descriptors that the vertex shader uses.
    pub fn vertex_resources(&self) -> &[Resource] {
        &self.vertex.shader.interface.resources
    }

    /// The descriptors that the fragment shader uses.
    pub fn fragment_resources(&self) -> &[Resource] {
        &self.fragment.shader.interface.resources
    }

    /// What the vertex stage gives for each vertex.
    pub fn outputs(&self) -> VertexOutputs {
        self.vertex.outputs
    }

    /// The words of a vertex's varyings that are read without interpolation.
    pub fn flat_words(&self) -> &[usize] {
        &self.flat_words
    }

    /// Looks up the descriptors of a draw, and finds or compiles the code for them.
    pub fn vertex_stage<'a>(
        &'a self,
        resources: &'a dyn Resources,
        attributes: &[Attribute<'a>],
    ) -> VertexStage<'a> {
        self.vertex.stage(resources, attributes)
    }

    /// The same for the fragment shader.
    pub fn fragment_stage<'a>(
        &'a self,
        resources: &'a dyn Resources,
        target: &TargetFormats,
        state: &FragmentState,
        constants: &FragmentConstants,
    ) -> FragmentStage<'a> {
        self.fragment.stage(resources, target, state, constants)
    }
}
