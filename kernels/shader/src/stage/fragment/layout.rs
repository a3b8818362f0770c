//! The order of the operations on a wave of fragments, from their coverage to their colours.

use std::mem::offset_of;

use softtensor_image::{Format, Numeric};
use softtensor_raster::Primitive;

use super::depth_stencil::DepthStencil;
use super::interpolation::{self, Point};
use super::lanes::{Lanes, Unit};
use super::{FragmentConstants, FragmentState, TargetFormats, launch};
use crate::front::Modes;
use crate::ir::{Alu, Builder, Builtin, Export, Node, Number, Op, Value, Values, Varying, operand, region};
use crate::library::blend::Colors;
use crate::library::fragment::sample_position;
use crate::stage::graphics::Link;
use crate::stage::invocation::{Exports, Invocation};

pub struct Pipeline<'a> {
    pub invocation: &'a Invocation,
    pub modes: &'a Modes,
    pub links: &'a [Link],
    pub target: &'a TargetFormats,
    pub state: &'a FragmentState,
}

/// When depth and stencil are tested.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// Before the shader, which asks for that or cannot tell the difference.
    Early,
    /// After it, since it may discard. Fragments that are bound to fail skip it.
    Both,
    /// After it, since it sets the depth, or what it does counts even if the fragment fails.
    Late,
}

/// The samples that one run of the shader stands for.
struct Samples {
    numbers: Values,
    /// Whether the primitive covers each.
    covered: Values,
    /// Where in the pixel the shader runs.
    place: [Value; 2],
}

impl Pipeline<'_> {
    fn has(&self, wanted: impl Fn(Op) -> bool) -> bool {
        let function = &self.invocation.function;
        function.values().any(|value| wanted(function[value].op))
    }

    fn timing(&self, tests: &DepthStencil) -> Timing {
        let function = &self.invocation.function;
        let has_effects = function.values().map(|value| &function[value]).any(|inst| match inst.op {
            Op::Store(_) => function.constant(inst.args[operand::REGION]) != Some(region::PRIVATE.into()),
            op => matches!(op, Op::Atomic(..) | Op::Call { effect: true, .. }),
        });
        let changes_coverage = self.state.alpha_to_coverage
            || self.has(|op| matches!(op, Op::Export(Export::IsAlive | Export::SampleMask)));
        if self.modes.tests_early {
            Timing::Early
        } else if has_effects
            || self.has(|op| op == Op::Export(Export::Depth))
            || (changes_coverage && tests.writes_on_failure())
        {
            Timing::Late
        } else if changes_coverage {
            Timing::Both
        } else {
            Timing::Early
        }
    }

    pub fn lay_out(&self, b: &Builder, unit: Unit) {
        let count = self.target.samples;
        Lanes::for_each(b, self.invocation, unit, count, |lanes| {
            let samples = |numbers: Values, place| {
                let is_allowed = |number| b.ne(b.and(b.shr(b.word(self.state.sample_mask), number), 1), 0);
                let covered =
                    numbers.iter().map(|&number| b.and(lanes.covers(number), is_allowed(number))).collect();
                Samples { numbers, covered, place }
            };
            if count > 1 && (self.state.shades_samples || self.modes.shades_samples) {
                b.count(b.word(0), b.word(count), 1, |number| {
                    self.process(
                        lanes,
                        samples(Values::from_elem(number, 1), sample_position(b, b.word(count), number)),
                    );
                });
            } else {
                self.process(
                    lanes,
                    samples((0..count).map(|number| b.word(number)).collect(), [b.word(0.5f32.to_bits()); 2]),
                );
            }
        });
    }

    fn process(&self, lanes: &Lanes, samples: Samples) {
        let b = lanes.b;
        let tests = DepthStencil { lanes, target: self.target, state: self.state };
        let timing = self.timing(&tests);
        let test = |covered: &[Value], depth: Option<Value>, writes: bool| {
            let own_depth = |number| {
                Point { lanes, place: sample_position(b, b.word(self.target.samples), number) }.depth()
            };
            let test_one = |(&number, &covered)| {
                tests.test(number, covered, depth.unwrap_or_else(|| own_depth(number)), writes)
            };
            let passed: Values = samples.numbers.iter().zip(covered).map(test_one).collect();
            if writes && self.state.counts_samples {
                lanes.count(&passed);
            }
            passed
        };

        let mut live = match timing {
            Timing::Late => samples.covered.clone(),
            _ => test(&samples.covered, None, timing == Timing::Early),
        };
        let is_live = live.iter().fold(b.boolean(false), |any, &sample| b.or(any, sample));
        let needs_helpers = self.has(|op| matches!(op, Op::Shuffle | Op::Ballot));
        b.open(Node::If(if needs_helpers { lanes.in_quad(is_live) } else { is_live }));
        let exports = self.invocation.inline(b, |op, args| self.supply(lanes, &samples, is_live, op, args));
        for (live, &number) in live.iter_mut().zip(&samples.numbers) {
            *live = b.and(*live, self.keeps(lanes, &exports, number));
        }
        if timing != Timing::Early {
            live = test(
                &live,
                exports.get(&Export::Depth).map(|&depth| interpolation::clamp_depth(lanes, depth)),
                true,
            );
        }
        self.write_colors(lanes, &exports, &samples.numbers, &live);
        b.close();
    }

    /// The value of an instruction of the shader that only this stage knows.
    fn supply(
        &self,
        lanes: &Lanes,
        samples: &Samples,
        is_live: Value,
        op: Op,
        args: &[Value],
    ) -> Option<Value> {
        let b = lanes.b;
        let point = Point { lanes, place: samples.place };
        let count = b.word(self.target.samples);
        let each = samples.numbers.iter().copied().zip(samples.covered.iter().copied());
        let builtin = match op {
            Op::Builtin(builtin) => builtin,
            Op::Interpolate { .. } => {
                return Some(
                    Point { lanes, place: [args[0], args[1]] }.interpolate(self.links, Link::of(op)?),
                );
            }
            Op::Shuffle => return Some(lanes.shuffle(args[0], args[1])),
            Op::Ballot => return Some(lanes.ballot(args[0])),
            _ => return None,
        };
        Some(match builtin {
            Builtin::Input(_) => interpolation::flat(lanes, self.links, Link::of(op)?),
            Builtin::Pixel(axis) => lanes.pixel(axis),
            Builtin::ShadedAt(axis) => samples.place[usize::from(axis)],
            Builtin::Centroid(axis) if samples.numbers.len() == 1 => samples.place[usize::from(axis)],
            Builtin::Centroid(axis) => {
                // The centre serves if all samples are covered, and otherwise the first that is.
                let centre = samples.place[usize::from(axis)];
                let choose = |later, (number, covered)| {
                    b.select(covered, sample_position(b, count, number)[usize::from(axis)], later)
                };
                let is_full =
                    samples.covered.iter().fold(b.boolean(true), |all, &covered| b.and(all, covered));
                b.select(is_full, centre, each.rev().fold(centre, choose))
            }
            Builtin::Depth => point.depth(),
            Builtin::InverseW => point.inverse_w(),
            Builtin::PointCoord(axis) => point.weight(axis.into()),
            Builtin::IsFrontFacing => lanes.primitive_word(offset_of!(Primitive, is_front_facing)),
            Builtin::IsHelper => b.replace(is_live, 0, b.word(1)),
            Builtin::SampleId => samples.numbers[0],
            Builtin::SampleCount => count,
            Builtin::SampleMask => each.fold(b.word(0), |mask, (number, covered)| {
                b.select(covered, b.or(mask, b.shl(b.word(1), number)), mask)
            }),
            Builtin::ViewIndex => b.launch(launch::VIEW_INDEX),
            Builtin::ChunkLane => lanes.chunk_lane(),
            _ => return None,
        })
    }

    /// Whether the shader leaves sample `number` covered.
    fn keeps(&self, lanes: &Lanes, exports: &Exports, number: Value) -> Value {
        let b = lanes.b;
        let mut keeps = exports.get(&Export::IsAlive).copied().unwrap_or(b.boolean(true));
        if let Some(&mask) = exports.get(&Export::SampleMask) {
            keeps = b.and(keeps, b.ne(b.and(b.shr(mask, number), 1), 0));
        }
        if let Some(&alpha) =
            exports.get(&Export::Varying(Varying(3))).filter(|_| self.state.alpha_to_coverage)
        {
            // An ordered dither: the samples of a quad take turns, diagonally opposite pixels first.
            let [x, y] = [0, 1].map(|axis| b.and(lanes.pixel(axis), 1));
            let rank = b.add(b.shl(number, 2), b.or(b.shl(b.xor(x, y), 1), y));
            let threshold = b.fdiv(b.fadd(b.unary(Alu::SToF, rank), 0.5), f64::from(4 * self.target.samples));
            keeps = b.and(keeps, b.flt(threshold, alpha));
        }
        keeps
    }

    fn write_colors(&self, lanes: &Lanes, exports: &Exports, numbers: &[Value], live: &[Value]) {
        let b = lanes.b;
        for (attachment, (format, state)) in self.target.colors.into_iter().zip(self.state.colors).enumerate()
        {
            let Some(format) = format.filter(|_| state.write_mask != 0) else { continue };
            let own = |component| Export::Varying(Varying(4 * attachment as u8 + component));
            // An attachment that the shader does not write keeps its contents.
            if exports.range(own(0)..=own(3)).next().is_none() {
                continue;
            }
            let color = |export: &dyn Fn(u8) -> Export| {
                let number = self.modes.outputs[&(attachment as u8)];
                let exported =
                    |component| Some(as_component(b, format, number, *exports.get(&export(component))?));
                let alpha = exported(3)
                    .filter(|_| !self.state.alpha_to_one || format.is_integer())
                    .unwrap_or(b.word(format.one()));
                let [red, green, blue] = [0, 1, 2].map(|component| exported(component).unwrap_or(b.word(0)));
                [red, green, blue, alpha]
            };
            let constant = [0, 4, 8, 12]
                .map(|component| lanes.constant(offset_of!(FragmentConstants, blend) + component));
            let colors = Colors { source: color(&own), second: color(&Export::SecondColor), constant };
            let planes =
                (0..format.size.div_ceil(4)).map(|word| self.target.color_plane(attachment, word, 0));
            for (&number, &is_live) in numbers.iter().zip(live) {
                let stored: Values = planes.clone().map(|plane| lanes.load(plane, number)).collect();
                for (plane, word) in
                    planes.clone().zip(colors.write(b, format, state, self.state.logic_op, &stored))
                {
                    lanes.store(plane, number, is_live, word);
                }
            }
        }
    }
}

/// An output `word` that holds this kind of `number`, as a component of `format`. Where only one of the two is an
/// integer, Vulkan leaves the result undefined, but applications expect the number that they wrote.
fn as_component(b: &Builder, format: Format, number: Number, word: Value) -> Value {
    match (number, format.numeric) {
        (Number::Float(_), Numeric::Uint) => b.unary(Alu::FToU, word),
        (Number::Float(_), Numeric::Sint) => b.unary(Alu::FToS, word),
        (Number::Int { signed, .. }, _) if !format.is_integer() => {
            b.unary(if signed { Alu::SToF } else { Alu::UToF }, word)
        }
        _ => word,
    }
}
