//! A compute shader's code for one state of its descriptors, and for one way of packing workgroups into waves.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::layout::Grid;
use super::packing::{Packer, Packing, Shape};
use super::properties::Properties;
use super::repeats::{Arguments, Repeats};
use super::tiling::Tile;
use super::{compaction, layout};
use crate::analysis::{Analyzed, pressure};
use crate::back::{self, Executable, INTERPRETED_LANES, Runner};
use crate::front::Shader;
use crate::ir::{Form, LAUNCH_WORDS};
use crate::options::{Options, Recompile};
use crate::passes::{self, DescriptorState, Parameter};
use crate::runtime::{Bindings, Fault, Footprint, Launch};
use crate::stage::{self, routines::Routines};

/// A dispatch gets code of its own once its repeats have taken this many times as long as compiling does. So even
/// code that gains nothing costs little.
const PATIENCE: u32 = 4;

pub struct Specialized {
    invocation: Analyzed,
    properties: Properties,
    has_huge_buffers: bool,
    /// The lanes of a native wave, if there is to be native code.
    pub native_lanes: Option<u32>,
    /// By [`Packing`].
    variants: [OnceLock<Variant>; 4],
    /// Empty if no dispatch is to get code of its own.
    parameters: Vec<Parameter>,
    repeats: Repeats,
}

pub struct Variant {
    pub shape: Shape,
    pub executable: Executable,
    compile_time: Duration,
}

impl Specialized {
    pub fn new(shader: &Shader, state: &DescriptorState, options: &Options) -> Self {
        let invocation = stage::specialize(&shader.function, state, options);
        let properties = Properties::of(&invocation, &shader.interface);
        // With one subgroup in a wave, the addresses of its matrices are uniform.
        let vectors =
            || if properties.multiplies_matrices { 1 } else { pressure::vectors_per_wave(&invocation) };
        let lanes = back::vector_lanes(options).map(|lanes| lanes * vectors());
        // Other code may order atomics otherwise, and a result on one thread should not depend on the clock.
        let may_recompile = options.recompile != Recompile::Never
            && lanes.is_some()
            && !properties.has_atomics
            && !options.observed.has_code();
        Self {
            parameters: if may_recompile { passes::find_parameters(&invocation) } else { Vec::new() },
            repeats: Repeats::default(),
            properties,
            invocation,
            has_huge_buffers: state.has_huge_buffers,
            native_lanes: lanes.map(|lanes| lanes.max(shader.interface.least_lanes())),
            variants: Default::default(),
        }
    }

    /// Has `run` run a dispatch with the best code for it.
    pub fn with_code<T>(
        &self,
        shader: &Shader,
        grid: Grid,
        bindings: &Bindings,
        options: &Options,
        run: impl FnOnce(&Variant) -> T,
    ) -> T {
        let lanes = self.native_lanes.unwrap_or(INTERPRETED_LANES);
        let packing = Packer::new(shader, self.properties, lanes, true).choose(grid.count);
        let general =
            self.variants[packing as usize].get_or_init(|| self.compile(shader, packing, None, options));
        if self.parameters.is_empty() || !general.executable.is_native() {
            return run(general);
        }
        let arguments = Arguments::read(grid, &self.parameters, bindings);
        let patience = if options.recompile == Recompile::Always { 0 } else { PATIENCE };
        let compile = || self.compile(shader, packing, Some(&arguments), options);
        if let Some(own) = self.repeats.code(&arguments, patience * general.compile_time, compile) {
            return run(&own);
        }
        let start = Instant::now();
        let result = run(general);
        self.repeats.spend(arguments, start.elapsed());
        result
    }

    /// The code for any dispatch with this `packing`, or only for those with these `arguments`.
    pub fn compile(
        &self,
        shader: &Shader,
        packing: Packing,
        arguments: Option<&Arguments>,
        options: &Options,
    ) -> Variant {
        let start = Instant::now();
        let bound: Option<Analyzed> = arguments.map(|arguments| {
            let bound = passes::bind_parameters(&self.invocation, &self.parameters, &arguments.words);
            options.after("bind parameters", Form::Specialized, passes::prune(bound)).into()
        });
        let invocation = bound.as_ref().unwrap_or(&self.invocation);
        let grid = arguments.map(|arguments| arguments.grid);
        let compile = |lanes, is_native| {
            let mut shape = Packer::new(shader, self.properties, lanes, is_native).shape(packing);
            let laid_out =
                match shape.may_compact.then(|| compaction::compact(invocation, shape.lanes)).flatten() {
                    Some(parts) => {
                        shape.private_bytes = parts.private_bytes;
                        let start = options.after("compact: start", Form::Specialized, parts.start);
                        let finish = options.after("compact: finish", Form::Specialized, parts.finish);
                        layout::lay_out(&start, Some(&finish), &shape, grid)
                    }
                    None => layout::lay_out(invocation, None, &shape, grid),
                };
            let laid_out = if grid.is_some() { passes::fold_lanes(&laid_out, shape.lanes) } else { laid_out };
            let footprint = Footprint {
                lanes: shape.lanes,
                waves: if shape.takes_turns { shape.waves_per_group() } else { 1 },
                shared_bytes: shape.shared_bytes * shape.groups_per_wave(),
                private_bytes: shape.private_bytes,
                regions: shader.interface.first_stage_region(),
                views: shader.interface.views(),
            };
            let executable = stage::finish(laid_out, &footprint, self.has_huge_buffers, is_native, options)?;
            Some(Variant { shape, executable, compile_time: start.elapsed() })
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
        Grid { base, count }: Grid,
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
