//! Laying invocations out in waves, and looping over the workgroups of a task.

use super::packing::{Packing, Shape};
use crate::ir::{Builder, Builtin, CHUNK_LANES, Function, Node, Op, Rewrite, Ty, Value};

/// Positions among the launch words, which tell a run of the code which workgroups it covers.
mod launch {
    pub const COUNT: u8 = 0;
    pub const BASE: u8 = 3;
    pub const FIRST_ROW: u8 = 6;
    pub const END_ROW: u8 = 7;
    pub const FIRST_COLUMN: u8 = 8;
    pub const END_COLUMN: u8 = 9;
}

/// The workgroups of a dispatch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Grid {
    pub base: [u32; 3],
    pub count: [u32; 3],
}

/// The number `wave * span + lane`, where `lane < span`. Keeping the parts apart through divisions
/// shows later passes which indices are uniform and which are consecutive.
#[derive(Clone, Copy)]
struct Index {
    wave: Value,
    span: u32,
    lane: Value,
}

impl Index {
    fn value(self, b: &Builder) -> Value {
        b.add(b.mul(self.wave, self.span), self.lane)
    }

    /// The quotient and the remainder.
    fn divide(self, b: &Builder, divisor: u32) -> (Self, Value) {
        if divisor.is_multiple_of(self.span) {
            let waves = divisor / self.span;
            let quotient = Self { wave: b.udiv(self.wave, waves), span: 1, lane: b.word(0) };
            (quotient, Self { wave: b.urem(self.wave, waves), ..self }.value(b))
        } else if self.span.is_multiple_of(divisor) {
            (
                Self { span: self.span / divisor, lane: b.udiv(self.lane, divisor), ..self },
                b.urem(self.lane, divisor),
            )
        } else {
            let whole = self.value(b);
            (Self { wave: b.udiv(whole, divisor), span: 1, lane: b.word(0) }, b.urem(whole, divisor))
        }
    }
}

/// The three coordinates of position `index` in a grid.
fn coordinates(b: &Builder, index: Index, size: [u32; 3]) -> [Value; 3] {
    let mut rest = index;
    [0, 1, 2].map(|axis| {
        if size[axis + 1..].iter().any(|&outer| outer > 1) {
            let (quotient, remainder) = rest.divide(b, size[axis]);
            rest = quotient;
            remainder
        } else if size[axis] > 1 {
            rest.value(b)
        } else {
            b.word(0)
        }
    })
}

/// `after_wave` runs in every lane after each wave of invocations. With a `grid`, the code serves only that one.
pub fn lay_out(
    invocation: &Function,
    after_wave: Option<&Function>,
    shape: &Shape,
    grid: Option<Grid>,
) -> Function {
    let builder = Builder::continuing(invocation);
    let b = &builder;
    b.count(b.launch(launch::FIRST_ROW), b.launch(launch::END_ROW), 1, |row| {
        b.count(
            b.launch(launch::FIRST_COLUMN),
            b.launch(launch::END_COLUMN),
            shape.groups_per_wave(),
            |column| {
                let wave = |wave| emit_wave(b, invocation, after_wave, shape, grid, [column, row], wave);
                if shape.takes_turns {
                    wave(b.emit(Op::WaveNumber, Ty::B32, &[]));
                    // The next workgroup reuses the shared memory.
                    b.emit(Op::Join, Ty::Void, &[]);
                } else if shape.waves_per_group() > 1 {
                    b.count(b.word(0), b.word(shape.waves_per_group()), 1, wave);
                } else {
                    wave(b.word(0));
                }
            },
        );
    });
    builder.finish()
}

fn emit_wave(
    b: &Builder,
    invocation: &Function,
    after_wave: Option<&Function>,
    shape: &Shape,
    grid: Option<Grid>,
    [column, row]: [Value; 2],
    wave: Value,
) {
    let invocations: u32 = shape.workgroup_size.iter().product();
    let lane = b.lane();
    let mut present = b.boolean(true);
    let (neighbour, local) = if shape.packing == Packing::Single {
        let lane = if invocations == 1 { b.word(0) } else { lane };
        (b.word(0), Index { wave, span: shape.lanes, lane })
    } else {
        let neighbour = b.udiv(lane, shape.group_lanes);
        let remaining = b.sub(b.launch(launch::END_COLUMN), column);
        present = b.ult(neighbour, b.umin(remaining, shape.groups_per_wave()));
        (neighbour, Index { wave, span: shape.group_lanes, lane: b.urem(lane, shape.group_lanes) })
    };
    if !invocations.is_multiple_of(local.span) {
        let lane = if shape.packing == Packing::Single { lane } else { local.lane };
        present = b.and(present, b.ult(Index { lane, ..local }.value(b), invocations));
    }
    let [width, height, depth] = shape.workgroup_size;
    let (local_id, local_index) = if shape.has_quads {
        let (quad, corner) = local.divide(b, 4);
        let [x, y, z] = coordinates(b, quad, [width / 2, height / 2, depth]);
        let [x, y] = [b.add(b.shl(x, 1), b.and(corner, 1)), b.add(b.shl(y, 1), b.shr(corner, 1))];
        ([x, y, z], b.add(b.mul(b.add(b.mul(z, height), y), width), x))
    } else {
        (coordinates(b, local, shape.workgroup_size), local.value(b))
    };
    let counters = [
        (b.add(row, 1), b.launch(launch::END_ROW)),
        (b.add(column, shape.groups_per_wave()), b.launch(launch::END_COLUMN)),
        (b.add(wave, 1), b.word(shape.waves_per_group())),
    ];
    let has_more =
        counters.into_iter().fold(b.boolean(false), |more, (next, end)| b.or(more, b.ult(next, end)));
    let [group, count] = workgroup(b, shape, grid, [column, row], neighbour);
    let builtin = |builtin| match builtin {
        Builtin::LocalId(axis) => local_id[usize::from(axis)],
        Builtin::LocalIndex => local_index,
        Builtin::GroupId(axis) => group[usize::from(axis)],
        Builtin::GroupCount(axis) => count[usize::from(axis)],
        Builtin::ChunkId => local.divide(b, CHUNK_LANES).0.value(b),
        Builtin::ChunkLane => local.divide(b, CHUNK_LANES).1,
        Builtin::SharedBase => b.mul(neighbour, shape.shared_bytes),
        Builtin::PrivateLanes => b.word(shape.lanes),
        Builtin::PrivateLane if shape.packing == Packing::Single => local.lane,
        Builtin::PrivateLane => lane,
        Builtin::PrivateBase if shape.takes_turns => b.mul(wave, shape.private_bytes * shape.lanes),
        Builtin::PrivateBase => b.word(0),
        Builtin::IsLastWave => b.replace(has_more, 0, b.word(1)),
        // Those of other stages.
        _ => b.word(0),
    };
    b.open(Node::If(present));
    copy_body(b, invocation, shape, builtin);
    b.close();
    after_wave.into_iter().for_each(|function| copy_body(b, function, shape, builtin));
}

/// The ID of the workgroup that is `neighbour` columns after this one, and the number of workgroups along each axis.
fn workgroup(
    b: &Builder,
    shape: &Shape,
    grid: Option<Grid>,
    [column, row]: [Value; 2],
    neighbour: Value,
) -> [[Value; 3]; 2] {
    let [base, count] = match grid {
        Some(Grid { base, count }) => [base, count].map(|words| words.map(|word| b.word(word))),
        None => [launch::BASE, launch::COUNT].map(|first| [0, 1, 2].map(|axis| b.launch(first + axis))),
    };
    // These two change no value. They show that a wave starts at a multiple of its workgroups, and within the grid.
    let step = 1u32 << shape.groups_per_wave().trailing_zeros();
    let aligned = |value| b.and(value, step.wrapping_neg());
    let within = |value, axis: usize| grid.map_or(value, |grid| b.umin(value, grid.count[axis] - 1));
    let place = if shape.packing == Packing::Flat {
        let number = b.add(aligned(column), neighbour);
        let row = b.udiv(number, count[0]);
        [b.urem(number, count[0]), b.urem(row, count[1]), b.udiv(row, count[1])]
    } else {
        [
            b.add(aligned(within(column, 0)), neighbour),
            within(b.urem(row, count[1]), 1),
            within(b.udiv(row, count[1]), 2),
        ]
    };
    [[0, 1, 2].map(|axis| b.add(place[axis], base[axis])), count]
}

fn copy_body(b: &Builder, old: &Function, shape: &Shape, builtin: impl Fn(Builtin) -> Value) {
    Rewrite::new(old, b).copy_body(|_, value| match old[value].op {
        Op::Builtin(which) => Some(builtin(which)),
        Op::Export(_) => Some(b.undef(Ty::Void)),
        // Lanes of one wave are in step already.
        Op::Barrier if !shape.takes_turns => Some(b.emit(Op::WaveFence, Ty::Void, &[])),
        _ => None,
    });
}
