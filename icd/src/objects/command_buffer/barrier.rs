//! Barriers. A queue runs its commands one after another in coherent memory, so only an observer needs them.

use std::ops::Range;

use softtensor_tensor::Span;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use crate::objects::prelude::*;

const EVERY_STAGE: Stage = Stage::from_raw(u64::MAX);
pub const ALL_MEMORY: Range<usize> = 0..usize::MAX;

/// The stages of a draw and of a dispatch, each in their logical order.
const GRAPHICS_ORDER: &[Stage] = &[
    Stage::DRAW_INDIRECT,
    Stage::INDEX_INPUT,
    Stage::VERTEX_ATTRIBUTE_INPUT,
    Stage::VERTEX_SHADER,
    Stage::EARLY_FRAGMENT_TESTS,
    Stage::FRAGMENT_SHADER,
    Stage::LATE_FRAGMENT_TESTS,
    Stage::COLOR_ATTACHMENT_OUTPUT,
];
const COMPUTE_ORDER: &[Stage] = &[Stage::DRAW_INDIRECT, Stage::COMPUTE_SHADER];

/// Each stage that stands for others.
const SHORTHANDS: [(Stage, &[Stage]); 5] = [
    (Stage::ALL_COMMANDS, &[EVERY_STAGE]),
    (Stage::ALL_TRANSFER, &[Stage::COPY, Stage::BLIT, Stage::CLEAR, Stage::RESOLVE]),
    (Stage::ALL_GRAPHICS, GRAPHICS_ORDER),
    (Stage::VERTEX_INPUT, &[Stage::INDEX_INPUT, Stage::VERTEX_ATTRIBUTE_INPUT]),
    (Stage::PRE_RASTERIZATION_SHADERS, &[Stage::VERTEX_SHADER]),
];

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
    /// The second generation of flags has the same bits in wider fields.
    pub fn widened(stages: vk::PipelineStageFlags, accesses: vk::AccessFlags) -> Self {
        Self {
            stages: Stage::from_raw(stages.as_raw().into()),
            accesses: Access::from_raw(accesses.as_raw().into()),
        }
    }

    pub fn covers(&self, access: &Self) -> bool {
        self.stages.intersects(access.stages) && self.accesses.intersects(access.accesses)
    }

    /// With the stages that stand for several spelled out.
    pub fn expanded(mut self) -> Self {
        for (shorthand, meant) in SHORTHANDS {
            if self.stages.contains(shorthand) {
                self.stages = meant.iter().fold(self.stages, |all, &stage| all | stage);
            }
        }
        self
    }

    /// The stages that a dependency waits for: these, and those logically before them.
    pub fn stages_and_earlier(&self) -> Stage {
        match self.expanded().stages {
            stages if stages.contains(Stage::BOTTOM_OF_PIPE) => EVERY_STAGE,
            stages => {
                stages
                    | from_first(stages, GRAPHICS_ORDER.iter().rev())
                    | from_first(stages, COMPUTE_ORDER.iter().rev())
            }
        }
    }

    /// The stages that a dependency holds back: these, and those logically after them.
    pub fn stages_and_later(&self) -> Stage {
        match self.expanded().stages {
            stages if stages.contains(Stage::TOP_OF_PIPE) => EVERY_STAGE,
            stages => {
                stages | from_first(stages, GRAPHICS_ORDER.iter()) | from_first(stages, COMPUTE_ORDER.iter())
            }
        }
    }
}

/// The stages of `order`, from the first that is among `stages` on.
fn from_first<'a>(stages: Stage, order: impl Iterator<Item = &'a Stage>) -> Stage {
    order.skip_while(|&&stage| !stages.contains(stage)).fold(Stage::NONE, |all, &stage| all | stage)
}
