//! Vertex shaders: attributes are fetched, the shader runs, and its outputs are stored for the rasteriser.

mod layout;

use std::sync::Arc;

use smallvec::SmallVec;
use softtensor_image::Format;
use softtensor_tensor::{DefaultFloatMode, Span};

use self::layout::Fetch;
use super::cache::Cache;
use super::graphics::Link;
use super::invocation::{Invocation, read_only};
use super::routines::Routines;
use super::state::descriptor_state;
use crate::back::Executable;
use crate::front::Shader;
use crate::ir::{Export, LAUNCH_WORDS, Op, Varying};
use crate::options::Options;
use crate::passes::DescriptorState;
use crate::runtime::{Bindings, Fault, Launch, Resources};

/// Where one attribute of each vertex comes from.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// The shader's input that it feeds.
    pub location: u32,
    /// Its fields.
    pub format: Format,
    /// From the attribute of element 0 to the end of the bound range. Beyond that it reads as zero.
    pub bytes: Span<'a>,
    /// The bytes from one element to the next.
    pub stride: u32,
    /// The instances that share an element, where 0 is all of them. With none, each vertex has its own.
    pub divisor: Option<u32>,
}

/// What the vertex stage gives for each vertex.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct VertexOutputs {
    pub has_point_size: bool,
    pub clip_distances: u32,
    pub cull_distances: u32,
    /// For the fragment shader.
    pub varying_words: u32,
}

impl VertexOutputs {
    /// The number of planes: x, y, z, w, any point size, the clip distances and the cull distances.
    pub fn planes(&self) -> usize {
        self.exports().count()
    }

    fn exports(&self) -> impl Iterator<Item = Export> {
        let distances =
            |first: u8, count: u32| (first..first + count as u8).map(|word| Export::Varying(Varying(word)));
        ((0..4).map(Export::Position).chain(self.has_point_size.then_some(Export::PointSize)))
            .chain(distances(Varying::FIRST_CLIP_DISTANCE, self.clip_distances))
            .chain(distances(Varying::FIRST_CULL_DISTANCE, self.cull_distances))
    }
}

/// Some vertices of a draw, and the room for their outputs.
#[allow(missing_docs)]
pub struct VertexBatch<'b> {
    /// The `VertexIndex` and the `InstanceIndex` of each.
    pub vertex_indices: &'b [u32],
    pub instance_indices: &'b [u32],
    pub base_vertex: i32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view_index: u32,
    /// [`VertexOutputs::planes`] planes of equal length, each with a number for every vertex.
    pub planes: &'b mut [f32],
    /// [`VertexOutputs::varying_words`] for each vertex.
    pub varyings: &'b mut [u32],
}

pub struct VertexProgram {
    pub shader: Shader,
    pub outputs: VertexOutputs,
    links: Vec<Link>,
    options: Options,
    compiled: Cache<(DescriptorState, Vec<Fetch>), Executable>,
    routines: Routines,
}

impl VertexProgram {
    pub fn new(shader: Shader, links: Vec<Link>, options: &Options) -> Self {
        let mut outputs = VertexOutputs { varying_words: links.len() as u32, ..VertexOutputs::default() };
        for value in shader.function.values() {
            let (count, number) = match shader.function[value].op {
                Op::Export(Export::Varying(Varying(word @ Varying::FIRST_CULL_DISTANCE..))) => {
                    (&mut outputs.cull_distances, word - Varying::FIRST_CULL_DISTANCE)
                }
                Op::Export(Export::Varying(Varying(word @ Varying::FIRST_CLIP_DISTANCE..))) => {
                    (&mut outputs.clip_distances, word - Varying::FIRST_CLIP_DISTANCE)
                }
                op => {
                    outputs.has_point_size |= op == Op::Export(Export::PointSize);
                    continue;
                }
            };
            *count = (*count).max(u32::from(number) + 1);
        }
        Self {
            shader,
            outputs,
            links,
            options: options.clone(),
            compiled: Cache::default(),
            routines: Routines::new(options),
        }
    }

    pub fn stage<'a>(
        &'a self,
        resources: &'a dyn Resources,
        attributes: &[Attribute<'a>],
    ) -> VertexStage<'a> {
        let _mode = DefaultFloatMode::enter();
        let bindings = Bindings::new(&self.shader.interface, resources);
        let fetches = attributes.iter().map(|&Attribute { location, format, stride, divisor, .. }| Fetch {
            location,
            format,
            stride,
            divisor,
        });
        let executable =
            self.compiled.get((descriptor_state(&bindings), fetches.collect()), |(descriptors, fetches)| {
                let regions = layout::FIRST_ATTRIBUTE as usize + fetches.len();
                let invocation = Invocation::new(
                    &self.shader.function,
                    &self.shader.interface,
                    descriptors,
                    regions,
                    &self.options,
                );
                invocation.compile(&self.options, |b| {
                    layout::lay_out(b, &invocation, fetches, self.outputs, &self.links)
                })
            });
        VertexStage {
            program: self,
            bindings,
            executable,
            attributes: attributes.iter().map(|attribute| attribute.bytes).collect(),
        }
    }
}

/// The vertex stage of one draw.
pub struct VertexStage<'a> {
    program: &'a VertexProgram,
    bindings: Bindings<'a>,
    executable: Arc<Executable>,
    attributes: SmallVec<[Span<'a>; 4]>,
}

impl VertexStage<'_> {
    /// Shades the vertices on this thread, which must be in the default floating-point mode.
    pub fn run(&self, batch: VertexBatch) -> Result<(), Fault> {
        let plane_bytes = 4 * (batch.planes.len() / self.program.outputs.planes()) as u32;
        let given = [
            batch.vertex_indices.len() as u32,
            plane_bytes,
            batch.base_vertex as u32,
            batch.base_instance,
            batch.draw_index,
            batch.view_index,
        ];
        let mut words = [0; LAUNCH_WORDS];
        words[..given.len()].copy_from_slice(&given);
        let own = [
            read_only(batch.vertex_indices),
            read_only(batch.instance_indices),
            Span::from_mut(batch.planes),
            Span::from_mut(batch.varyings),
        ];
        let regions: SmallVec<[Span; 12]> = own.into_iter().chain(self.attributes.iter().copied()).collect();
        self.executable.run(Launch {
            bindings: &self.bindings,
            routines: &self.program.routines,
            words,
            regions: &regions,
        })
    }
}
