//! What the vertex and the fragment stage have in common: they put their own code around a shader's.

use std::collections::BTreeMap;
use std::ops::Range;

use softtensor_tensor::Span;

use crate::analysis::{Analyzed, pressure};
use crate::back::{self, Executable, MAX_NATIVE_LANES};
use crate::ir::{
    Builder, Builtin, CHUNK_LANES, Export, Function, Interface, Op, Rewrite, Ty, Value, operand, region,
};
use crate::options::Options;
use crate::passes::DescriptorState;
use crate::runtime::Footprint;

/// What a shader left.
pub type Exports = BTreeMap<Export, Value>;

/// A shader that is specialised for its descriptors.
pub struct Invocation {
    pub function: Analyzed,
    /// The handles of the stage's own regions.
    regions: Range<u32>,

    footprint: Footprint,
    has_huge_buffers: bool,
}

impl Invocation {
    pub fn new(
        function: &Function,
        interface: &Interface,
        state: &DescriptorState,
        regions: usize,
        options: &Options,
    ) -> Self {
        let function = super::specialize(function, state, options);
        let native_lanes =
            back::vector_lanes(options).map(|lanes| lanes * pressure::vectors_per_wave(&function));
        let regions = interface.first_stage_region()..interface.first_stage_region() + regions as u32;
        let footprint = Footprint {
            lanes: native_lanes.unwrap_or(MAX_NATIVE_LANES).max(interface.least_lanes()),
            waves: 1,
            shared_bytes: 0,
            private_bytes: interface.private_bytes,
            regions: regions.end,
            views: interface.views(),
        };
        Self { function, regions, footprint, has_huge_buffers: state.has_huge_buffers }
    }

    /// Of a wave, on every executor.
    pub fn lanes(&self) -> u32 {
        self.footprint.lanes
    }

    /// The handle of the stage's region `number`.
    pub fn region(&self, b: &Builder, number: u32) -> Value {
        b.word(self.regions.start + number)
    }

    /// Compiles a loop over waves that `lay_out` builds.
    pub fn compile(&self, options: &Options, lay_out: impl Fn(&Builder)) -> Executable {
        let finish = |is_native| {
            let b = Builder::continuing(&self.function);
            lay_out(&b);
            super::finish(b.finish(), &self.footprint, self.has_huge_buffers, is_native, options)
        };
        let native = back::vector_lanes(options).and_then(|_| finish(true));
        native.or_else(|| finish(false)).expect("the interpreter takes any function")
    }

    /// Copies the shader. `supply` may give the value of an instruction, from its operation and its operands.
    pub fn inline(&self, b: &Builder, supply: impl Fn(Op, &[Value]) -> Option<Value>) -> Exports {
        let mut exports = Exports::new();
        Rewrite::new(&self.function, b).copy_body(|rewrite, value| {
            let op = self.function[value].op;
            let mut args = rewrite.args(value);
            supply(op, &args).or_else(|| match op {
                Op::Export(export) => {
                    exports.insert(export, args[0]);
                    Some(b.undef(Ty::Void))
                }
                Op::Builtin(Builtin::ChunkLane) => Some(b.and(b.lane(), CHUNK_LANES - 1)),
                Op::Builtin(Builtin::ChunkId) => Some(b.udiv(b.lane(), CHUNK_LANES)),
                Op::Builtin(Builtin::PrivateLanes) => Some(b.word(self.lanes())),
                Op::Builtin(Builtin::PrivateLane) => Some(b.lane()),
                Op::Builtin(_) => Some(b.word(0)),
                Op::Store(_) | Op::Atomic(..) => {
                    // An undefined or a forged handle must not reach the stage's regions, some of which are read-only.
                    let handle = args[operand::REGION];
                    let is_stages = b.ult(b.sub(handle, self.regions.start), self.regions.len() as u32);
                    args[operand::REGION] = b.replace(is_stages, region::NULL, handle);
                    Some(rewrite.copy(value, &args))
                }
                _ => None,
            })
        });
        exports
    }
}

/// A region that the stage's own code only reads.
pub fn read_only<T: bytemuck::Pod>(values: &[T]) -> Span<'_> {
    // SAFETY: the bytes stay readable for as long as the span, and `Invocation::inline` keeps the shader from storing there.
    unsafe { Span::from_raw(values.as_ptr().cast_mut().cast(), size_of_val(values)) }
}
