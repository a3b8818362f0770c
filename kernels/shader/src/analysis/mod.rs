//! What can be known about a function without running it.

mod access_groups;
mod counter;
mod lane_constants;
#[cfg(target_arch = "x86_64")]
mod likely_lanes;
mod liveness;
pub mod pressure;
#[cfg(target_arch = "x86_64")]
mod quad_uniformity;
mod ranges;
mod scopes;
mod uniformity;

use std::ops::Deref;
use std::sync::OnceLock;

pub use self::access_groups::{AccessGroup, AccessGroups, Member, ROW_BYTES};
pub use self::counter::{Counter, step_of};
pub use self::lane_constants::LaneConstants;
#[cfg(target_arch = "x86_64")]
pub use self::likely_lanes::LikelyLanes;
pub use self::liveness::Liveness;
#[cfg(target_arch = "x86_64")]
pub use self::quad_uniformity::{QUAD_LANES, QuadUniformity};
pub use self::ranges::{Range, Ranges};
pub use self::scopes::Scopes;
pub use self::uniformity::Uniformity;
use crate::ir::{Builtin, Function, Op, Value};

/// Estimates of work take a loop to go round this often.
pub const ASSUMED_TRIPS: u32 = 16;

/// A finished function. Each analysis of it runs when it is first asked for, and only then.
pub struct Analyzed {
    function: Function,
    use_counts: OnceLock<Vec<u32>>,
    liveness: OnceLock<Liveness>,
    scopes: OnceLock<Scopes>,
    uniformity: OnceLock<Uniformity>,
    local_uniformity: OnceLock<Uniformity>,
}

impl From<Function> for Analyzed {
    fn from(function: Function) -> Self {
        Self {
            function,
            use_counts: OnceLock::new(),
            liveness: OnceLock::new(),
            scopes: OnceLock::new(),
            uniformity: OnceLock::new(),
            local_uniformity: OnceLock::new(),
        }
    }
}

impl Deref for Analyzed {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Analyzed {
    /// How often `value` is an operand or a condition.
    pub fn uses(&self, value: Value) -> u32 {
        let count = || {
            let mut counts = vec![0; self.insts.len()];
            self.body
                .iter()
                .flat_map(|node| self.operands(node))
                .for_each(|value| counts[value.index()] += 1);
            counts
        };
        self.use_counts.get_or_init(count)[value.index()]
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::new(self))
    }

    pub fn scopes(&self) -> &Scopes {
        self.scopes.get_or_init(|| Scopes::new(self))
    }

    /// What may differ between any two lanes.
    pub fn uniformity(&self) -> &Uniformity {
        self.uniformity.get_or_init(|| Uniformity::new(self, |value| self[value].op.is_varying()))
    }

    /// What may differ between lanes that have the same [`Builtin::GroupId`], as the lanes of a wave mostly do.
    pub fn local_uniformity(&self) -> &Uniformity {
        let is_source = |op: Op| op.is_varying() && !matches!(op, Op::Builtin(Builtin::GroupId(_)));
        self.local_uniformity.get_or_init(|| Uniformity::new(self, |value| is_source(self[value].op)))
    }
}
