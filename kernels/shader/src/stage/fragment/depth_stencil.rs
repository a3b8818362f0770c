//! The depth bounds test, the stencil test and the depth test of one sample.

use std::mem::offset_of;

use softtensor_image::{Encoding, Format};
use softtensor_raster::Primitive;

use super::lanes::Lanes;
use super::{FragmentConstants, FragmentState, StencilFace, StencilOp, TargetFormats};
use crate::ir::{Alu, Builder, Value};
use crate::library::formats;

pub struct DepthStencil<'a> {
    pub lanes: &'a Lanes<'a>,
    pub target: &'a TargetFormats,
    pub state: &'a FragmentState,
}

/// The width of a depth format's number.
fn depth_bits(format: Format) -> u32 {
    if let Encoding::Fields([depth, ..]) = format.encoding { depth.bits.into() } else { 32 }
}

impl DepthStencil<'_> {
    fn faces(&self) -> Option<[StencilFace; 2]> {
        self.state.stencil.filter(|_| self.target.stencil.is_some())
    }

    /// Whether a sample that fails a test may still change the stencil.
    pub fn writes_on_failure(&self) -> bool {
        self.faces()
            .into_iter()
            .flatten()
            .any(|face| [face.on_fail, face.on_depth_fail] != [StencilOp::Keep; 2])
    }

    /// Whether a `sample` that is `covered` passes at this `depth`. If it `writes`, the tile is updated.
    pub fn test(&self, sample: Value, covered: Value, depth: Value, writes: bool) -> Value {
        let (lanes, b) = (self.lanes, self.lanes.b);
        let mut covered = covered;
        let mut passes_depth = b.boolean(true);
        let mut new_depth = None;
        let plane = self.target.depth_plane(0);
        if let Some(format) = self.target.depth {
            let bits = depth_bits(format);
            let stored = lanes.load(plane, sample);
            if self.state.tests_depth_bounds {
                let value = if bits == 32 {
                    stored
                } else {
                    formats::normalize(b, format, 0, b.unary(Alu::SToF, stored))
                };
                let [low, high] =
                    [0, 4].map(|end| lanes.constant(offset_of!(FragmentConstants, depth_bounds) + end));
                covered =
                    b.and(covered, b.and(b.alu(Alu::FLe, &[low, value]), b.alu(Alu::FLe, &[value, high])));
            }
            if let Some(test) = self.state.depth_test {
                let own = formats::encode_bits(b, format.numeric, bits, depth);
                passes_depth = formats::compare(b, test, bits == 32, own, stored);
                new_depth = self.state.writes_depth.then_some(own);
            }
        }
        let passes_stencil = self.faces().map_or(b.boolean(true), |faces| {
            self.stencil(faces, sample, passes_depth, writes.then_some(covered))
        });
        let passes = b.and(b.and(covered, passes_stencil), passes_depth);
        if let Some(own) = new_depth.filter(|_| writes) {
            lanes.store(plane, sample, passes, own);
        }
        passes
    }

    /// Whether the stencil test passes. The value is updated where `written` holds.
    fn stencil(
        &self,
        faces: [StencilFace; 2],
        sample: Value,
        passes_depth: Value,
        written: Option<Value>,
    ) -> Value {
        let (lanes, b) = (self.lanes, self.lanes.b);
        let is_front = b.ne(lanes.primitive_word(offset_of!(Primitive, is_front_facing)), 0);
        let by_face = |of: &dyn Fn(usize) -> Value| b.select(is_front, of(0), of(1));
        let constant = |pair: usize| b.wrap(by_face(&|face| lanes.constant(pair + 4 * face)), 8);
        let reference = constant(offset_of!(FragmentConstants, stencil_reference));
        let compared = constant(offset_of!(FragmentConstants, stencil_compare_mask));
        let plane = self.target.stencil_plane(0);
        let stored = lanes.load(plane, sample);
        let passes = by_face(&|face| {
            formats::compare(b, faces[face].test, false, b.and(reference, compared), b.and(stored, compared))
        });

        let new = by_face(&|face| {
            let [on_fail, on_depth_fail, on_pass] =
                [faces[face].on_fail, faces[face].on_depth_fail, faces[face].on_pass]
                    .map(|op| apply(b, op, stored, reference));
            b.select(passes, b.select(passes_depth, on_pass, on_depth_fail), on_fail)
        });
        if let Some(mask) = written.filter(|_| new != stored) {
            let changed =
                b.and(b.xor(new, stored), constant(offset_of!(FragmentConstants, stencil_write_mask)));
            lanes.store(plane, sample, mask, b.xor(stored, changed));
        }
        passes
    }
}

/// The new stencil value, in the low eight bits.
fn apply(b: &Builder, op: StencilOp, stored: Value, reference: Value) -> Value {
    match op {
        StencilOp::Keep => stored,
        StencilOp::Zero => b.word(0),
        StencilOp::Replace => reference,
        StencilOp::IncrementAndClamp => b.umin(b.add(stored, 1), 255),
        StencilOp::DecrementAndClamp => b.smax(b.sub(stored, 1), 0),
        StencilOp::Invert => b.not(stored),
        StencilOp::IncrementAndWrap => b.add(stored, 1),
        StencilOp::DecrementAndWrap => b.sub(stored, 1),
    }
}
