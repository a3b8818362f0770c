//! A compute shader's code for one state of its descriptors, and for one way of packing workgroups into waves.

use std::sync::OnceLock;

use super::packing::{Packer, Packing, Shape};
use super::properties::Properties;
use super::tiling::Tile;
use super::{compaction, layout};
use crate::analysis::{Analyzed, pressure};
use crate::back::{self, Executable, INTERPRETED_LANES, Runner};
use crate::front::Shader;
use crate::ir::{Form, LAUNCH_WORDS};
use crate::options::Options;
use crate::passes::DescriptorState;
use crate::runtime::{Bindings, Fault, Footprint, Launch};
use crate::stage::{self, routines::Routines};

pub struct Specialized {
    invocation: Analyzed,
    properties: Properties,
    has_huge_buffers: bool,
    /// The lanes of a native wave, if there is to be native code.
    pub native_lanes: Option<u32>,
    /// By [`Packing`].
    variants: [OnceLock<Variant>; 4],
}

pub struct Variant {
    pub shape: Shape,
    pub executable: Executable,
}

impl Specialized {
    pub fn new(shader: &Shader, state: &DescriptorState, options: &Options) -> Self {
        let invocation = stage::specialize(&shader.function, state, options);
        let properties = Properties::of(&invocation, &shader.interface);
        // With one subgroup in a wave, the addresses of its matrices are uniform.
        let vectors =
            || if properties.multiplies_matrices { 1 } else { pressure::vectors_per_wave(&invocation) };
        let lanes = back::vector_lanes(options).map(|lanes| lanes * vectors());
        Self {
            properties,
            invocation,
            has_huge_buffers: state.has_huge_buffers,
            native_lanes: lanes.map(|lanes| lanes.max(shader.interface.least_lanes())),
            variants: Default::default(),
        }
    }

    /// The code for a dispatch of `count` workgroups.
    pub fn variant(&self, shader: &Shader, count: [u32; 3], options: &Options) -> &Variant {
        let packer =
            Packer::new(shader, self.properties, self.native_lanes.unwrap_or(INTERPRETED_LANES), true);
        let packing = packer.choose(count);
        self.variants[packing as usize].get_or_init(|| self.compile(shader, packing, options))
    }

    pub fn compile(&self, shader: &Shader, packing: Packing, options: &Options) -> Variant {
        let compile = |lanes, is_native| {
            let mut shape = Packer::new(shader, self.properties, lanes, is_native).shape(packing);
            let laid_out =
                match shape.may_compact.then(|| compaction::compact(&self.invocation, shape.lanes)).flatten()
                {
                    Some(parts) => {
                        shape.private_bytes = parts.private_bytes;
                        let start = options.after("compact: start", Form::Specialized, parts.start);
                        let finish = options.after("compact: finish", Form::Specialized, parts.finish);
                        layout::lay_out(&start, Some(&finish), &shape)
                    }
                    None => layout::lay_out(&self.invocation, None, &shape),
                };
            let footprint = Footprint {
                lanes: shape.lanes,
                waves: if shape.takes_turns { shape.waves_per_group() } else { 1 },
                shared_bytes: shape.shared_bytes * shape.groups_per_wave(),
                private_bytes: shape.private_bytes,
                regions: shader.interface.first_stage_region(),
                views: shader.interface.views(),
            };
            let executable = stage::finish(laid_out, &footprint, self.has_huge_buffers, is_native, options)?;
            Some(Variant { shape, executable })
        };
        let native = self.native_lanes.and_then(|lanes| compile(lanes, true));
        native.or_else(|| compile(INTERPRETED_LANES, false)).expect("the interpreter takes any function")
    }
}

impl Variant {
    /// Runs some tiles of a dispatch on this thread. They share what it looks up, such as computed descriptors.
    pub fn run(
        &self,
        bindings: &Bindings,
        routines: &Routines,
        base: [u32; 3],
        count: [u32; 3],
        tiles: &mut dyn Iterator<Item = Tile>,
    ) -> Result<(), Fault> {
        let launch = Launch { bindings, routines, words: [0; LAUNCH_WORDS], regions: &[] };
        let mut runner = Runner::new(&self.executable, launch)?;
        for tile in tiles {
            let words = count.into_iter().chain(base).chain(tile.rows).chain(tile.columns);
            words.enumerate().for_each(|(position, word)| runner.set_launch_word(position, word));
            runner.run()?;
        }
        Ok(())
    }
}
