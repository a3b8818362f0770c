//! Fragment shaders: inputs are interpolated, the shader runs, and its samples are tested and blended into a tile.

mod depth_stencil;
mod interpolation;
mod lanes;
mod layout;
mod state;

use std::sync::{Arc, OnceLock};

use softtensor_raster::{Block, Primitive, Quad, Waves};
use softtensor_tensor::{DefaultFloatMode, Span};

use self::lanes::Unit;
use self::layout::Pipeline;
pub use self::state::{
    FragmentConstants, FragmentState, MAX_COLOR_ATTACHMENTS, PLANE_WORDS, StencilFace, StencilOp,
    TargetFormats,
};
use super::cache::Cache;
use super::graphics::Link;
use super::invocation::{Invocation, read_only};
use super::routines::Routines;
use super::state::descriptor_state;
use crate::back::{Executable, MAX_NATIVE_LANES};
use crate::front::Shader;
use crate::ir::{LAUNCH_WORDS, Op};
use crate::options::Options;
use crate::passes::DescriptorState;
use crate::runtime::{Bindings, Fault, Launch, Resources};

/// The stage's regions.
mod regions {
    pub const TILE: u32 = 0;
    pub const FRAGMENTS: u32 = 1;
    pub const PRIMITIVES: u32 = 2;
    pub const VARYINGS: u32 = 3;
    pub const CONSTANTS: u32 = 4;
    /// For each lane, the samples that have passed there.
    pub const COUNTS: u32 = 5;
    pub const COUNT: usize = 6;
}

/// Positions among the launch words.
mod launch {
    pub const FRAGMENTS: u8 = 0;
    pub const TILE_ORIGIN: u8 = 1;
    pub const VIEW_INDEX: u8 = 3;
}

/// What primitives cover of one tile, in their order.
#[derive(Clone, Copy)]
pub enum Fragments<'b> {
    /// Each takes one wave or more, in which the primitive is uniform.
    Blocks(&'b [Block]),
    /// No pixel may be covered twice within an aligned run of [`Waves::quads`].
    Quads(&'b [Quad]),
}

/// Some fragments of a draw, and the tile that they lie in.
#[allow(missing_docs)]
pub struct FragmentBatch<'b> {
    /// The planes that [`TargetFormats`] describes.
    pub tile: &'b mut [u32],
    pub tile_origin: [u32; 2],
    pub view_index: u32,
    pub primitives: &'b [Primitive],
    /// What the vertex stage gave for the primitives' vertices.
    pub varyings: &'b [u32],
    pub fragments: Fragments<'b>,
}

/// The code for one state, by [`Unit`].
struct Specialized {
    invocation: Invocation,
    target: TargetFormats,
    state: FragmentState,
    waves: Waves,
    executables: [OnceLock<Executable>; 2],
}

/// Quads fill their waves, but each loads its own primitive and vertices. That pays sooner the longer the shader is.
fn waves(invocation: &Invocation, links: &[Link]) -> Waves {
    // In machine instructions for each vector.
    const LOAD: usize = 20;
    const TESTS_AND_BLENDING: usize = 80;
    const PRIMITIVE_OF_QUADS: usize = 250;
    const LINK_OF_QUADS: usize = 16;
    let function = &invocation.function;
    let cost_of = |value| {
        if matches!(function[value].op, Op::Load(..)) && function.is_varying(value) { LOAD } else { 1 }
    };
    let cost = TESTS_AND_BLENDING + function.values().map(cost_of).sum::<usize>();
    let as_quads = cost + PRIMITIVE_OF_QUADS + LINK_OF_QUADS * links.len();
    let quads = invocation.lanes() as usize / 4;
    Waves { quads, min_quads: (quads * cost).div_ceil(as_quads) }
}

pub struct FragmentProgram {
    pub shader: Shader,
    links: Vec<Link>,
    options: Options,
    specialized: Cache<(TargetFormats, FragmentState, DescriptorState), Specialized>,
    routines: Routines,
}

impl FragmentProgram {
    pub fn new(shader: Shader, links: Vec<Link>, options: &Options) -> Self {
        Self {
            shader,
            links,
            options: options.clone(),
            specialized: Cache::default(),
            routines: Routines::new(options),
        }
    }

    pub fn stage<'a>(
        &'a self,
        resources: &'a dyn Resources,
        target: &TargetFormats,
        state: &FragmentState,
        constants: &FragmentConstants,
    ) -> FragmentStage<'a> {
        let _mode = DefaultFloatMode::enter();
        let Shader { function, interface, .. } = &self.shader;
        let bindings = Bindings::new(interface, resources);
        let specialized =
            self.specialized.get((*target, *state, descriptor_state(&bindings)), |(.., descriptors)| {
                let invocation =
                    Invocation::new(function, interface, descriptors, regions::COUNT, &self.options);
                Specialized {
                    waves: waves(&invocation, &self.links),
                    invocation,
                    target: *target,
                    state: *state,
                    executables: Default::default(),
                }
            });
        FragmentStage { program: self, bindings, specialized, constants: *constants }
    }
}

/// The fragment stage of one draw.
pub struct FragmentStage<'a> {
    program: &'a FragmentProgram,
    bindings: Bindings<'a>,
    specialized: Arc<Specialized>,
    constants: FragmentConstants,
}

impl FragmentStage<'_> {
    /// How the rasteriser should fill the stage's waves.
    pub fn waves(&self) -> Waves {
        self.specialized.waves
    }

    fn executable(&self, unit: Unit) -> &Executable {
        let Specialized { invocation, target, state, executables, .. } = &*self.specialized;
        let program = self.program;
        let pipeline =
            Pipeline { invocation, modes: &program.shader.modes, links: &program.links, target, state };
        executables[unit as usize]
            .get_or_init(|| invocation.compile(&program.options, |b| pipeline.lay_out(b, unit)))
    }

    /// Shades, tests and blends on this thread, which must be in the default floating-point mode. Blocks and quads
    /// give the same bits. Returns the samples that passed, if the state counts them.
    pub fn run(&self, batch: FragmentBatch) -> Result<u64, Fault> {
        let (unit, count, fragments) = match batch.fragments {
            Fragments::Blocks(blocks) => (Unit::Block, blocks.len(), read_only(blocks)),
            Fragments::Quads(quads) => (Unit::Quad, quads.len(), read_only(quads)),
        };
        let mut words = [0; LAUNCH_WORDS];
        words[..4].copy_from_slice(&[
            count as u32,
            batch.tile_origin[0],
            batch.tile_origin[1],
            batch.view_index,
        ]);
        let mut counts = [0u32; MAX_NATIVE_LANES as usize];
        let regions: [Span; regions::COUNT] = [
            Span::from_mut(batch.tile),
            fragments,
            read_only(batch.primitives),
            read_only(batch.varyings),
            read_only(std::slice::from_ref(&self.constants)),
            Span::from_mut(&mut counts),
        ];
        let launch =
            Launch { bindings: &self.bindings, routines: &self.program.routines, words, regions: &regions };
        self.executable(unit).run(launch)?;
        Ok(counts.into_iter().map(u64::from).sum())
    }
}
