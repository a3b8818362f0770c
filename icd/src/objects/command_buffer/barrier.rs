//! Barriers. A queue runs its commands one after another in coherent memory, so only an observer needs them.

use std::ops::Range;

use softtensor_tensor::Span;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::objects::prelude::*;

const EVERY_STAGE: Stage = Stage::from_raw(u64::MAX);

#[derive(Clone)]
pub struct Barrier {
    pub before: Scope,
    pub after: Scope,
    /// Host addresses.
    pub bytes: Range<usize>,
}

pub fn host_addresses(span: Span) -> Range<usize> {
    span.as_ptr().addr()..span.as_ptr().addr() + span.len()
}

/// Stages with access types. An access belongs to a scope if they share one of each.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub stages: Stage,
    pub accesses: Access,
}

impl Scope {
    pub fn covers(&self, access: &Self) -> bool {
        self.stages.intersects(access.stages) && self.accesses.intersects(access.accesses)
    }

    /// With the stages that stand for several spelled out.
    pub fn expanded(mut self) -> Self {
        if self.stages.contains(Stage::ALL_COMMANDS) {
            self.stages = EVERY_STAGE;
        } else if self.stages.contains(Stage::ALL_TRANSFER) {
            self.stages |= Stage::COPY | Stage::BLIT | Stage::CLEAR | Stage::RESOLVE;
        }
        self
    }

    /// The stages that a dependency waits for: these, and those logically before them.
    pub fn stages_and_earlier(&self) -> Stage {
        match self.expanded().stages {
            stages if stages.contains(Stage::BOTTOM_OF_PIPE) => EVERY_STAGE,
            stages if stages.contains(Stage::COMPUTE_SHADER) => stages | Stage::DRAW_INDIRECT,
            stages => stages,
        }
    }

    /// The stages that a dependency holds back: these, and those logically after them.
    pub fn stages_and_later(&self) -> Stage {
        match self.expanded().stages {
            stages if stages.contains(Stage::TOP_OF_PIPE) => EVERY_STAGE,
            stages if stages.contains(Stage::DRAW_INDIRECT) => stages | Stage::COMPUTE_SHADER,
            stages => stages,
        }
    }
}
