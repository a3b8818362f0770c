//! What a shader does that limits how its invocations can be laid out.

use crate::analysis::Analyzed;
use crate::ir::{Builtin, Interface, Node, Op, Service, Stability};

#[derive(Clone, Copy, Debug, Default)]
pub struct Properties {
    pub has_barriers: bool,
    pub has_atomics: bool,
    pub uses_subgroups: bool,
    pub multiplies_matrices: bool,
    /// It may wait for another workgroup, which therefore must not be in the same wave.
    pub may_spin: bool,
    /// Lanes may leave a loop at different times or use different images, which they do less in a square than along
    /// a line.
    pub diverges: bool,
    /// It does more with its workgroup's position along x than to find its own.
    pub uses_column: bool,
}

impl Properties {
    pub fn of(function: &Analyzed, interface: &Interface) -> Self {
        let mut properties = Self { uses_subgroups: interface.subgroup_lanes > 0, ..Self::default() };
        let mut loops = 0;
        for (position, &node) in function.body.iter().enumerate() {
            match node {
                Node::Loop => {
                    loops += 1;
                    properties.diverges |= function.uniformity().varies[position];
                }
                Node::EndLoop => loops -= 1,
                Node::Inst(value) => match function[value].op {
                    Op::Atomic(..) => {
                        properties.has_atomics = true;
                        properties.may_spin |= loops > 0 && function.uses(value) > 0;
                    }
                    Op::Load(_, Stability::Volatile) | Op::Fence => properties.may_spin |= loops > 0,
                    Op::Call { service, .. } => match function.declarations.services[service as usize] {
                        Service::Image(_) => properties.diverges = true,
                        // A trace needs the same: one workgroup after another.
                        Service::Trace(_) => properties.may_spin = true,
                        Service::MultiplyMatrices { .. } => properties.multiplies_matrices = true,
                        _ => {}
                    },
                    Op::Barrier => properties.has_barriers = true,
                    Op::Builtin(Builtin::GroupId(0)) => properties.uses_column = function.uses(value) > 1,
                    Op::Shuffle | Op::Ballot | Op::Builtin(Builtin::ChunkId | Builtin::ChunkLane) => {
                        properties.uses_subgroups = true
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        properties
    }
}
