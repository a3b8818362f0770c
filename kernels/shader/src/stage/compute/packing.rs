//! Choosing how workgroups are packed into waves.

use super::properties::Properties;
use crate::back::MAX_NATIVE_LANES;
use crate::front::Shader;
use crate::ir::CHUNK_LANES;

/// Workgroups are not packed beyond this much shared and private memory for a wave.
const MAX_PACKED_MEMORY: u32 = 256 << 10;
/// A workgroup that is narrower than this means its neighbours in memory to lie along another axis.
const MIN_LINE_WIDTH: u32 = 4;
/// A native wave of this many lanes gains more from a uniform workgroup than from a second one.
const MIN_UNPACKED_LANES: u32 = 32;

/// How workgroups map to waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// A wave holds one workgroup, or part of one.
    Single,
    /// A wave holds neighbours along x.
    Row,
    /// A wave holds consecutive workgroups of the whole dispatch, which is treated as one row.
    Flat,
    /// A wave holds one line along x of each of some neighbours, so that y and z are uniform.
    Line,
}

/// The layout of invocations in waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub workgroup_size: [u32; 3],
    /// Whether each four lanes are 2 by 2 invocations.
    pub has_quads: bool,
    /// The lanes of a wave, which are whole chunks and whole subgroups.
    pub lanes: u32,
    /// The lanes set aside for a workgroup, or with [`Packing::Line`] for a line of it.
    pub group_lanes: u32,
    pub packing: Packing,
    /// Whether a workgroup's waves are separate runs of the code, which take turns at barriers.
    pub takes_turns: bool,

    /// Whether invocations may move to other waves.
    pub may_compact: bool,
    /// The bytes of shared memory for each workgroup.
    pub shared_bytes: u32,
    /// The bytes of private memory for each lane.
    pub private_bytes: u32,
}

impl Shape {
    pub fn groups_per_wave(&self) -> u32 {
        if self.packing == Packing::Single { 1 } else { self.lanes / self.group_lanes }
    }

    pub fn waves_per_group(&self) -> u32 {
        match self.packing {
            Packing::Line => self.workgroup_size[1] * self.workgroup_size[2],
            _ => self.group_lanes.div_ceil(self.lanes),
        }
    }
}

/// Packs one shader's workgroups into waves of about `lanes` lanes.
pub struct Packer<'a> {
    shader: &'a Shader,
    properties: Properties,
    lanes: u32,
    is_native: bool,
}

impl<'a> Packer<'a> {
    pub fn new(shader: &'a Shader, properties: Properties, lanes: u32, is_native: bool) -> Self {
        Self { shader, properties, lanes, is_native }
    }

    fn invocations(&self) -> u32 {
        self.shader.modes.local_size.iter().product()
    }

    /// The lanes that a whole workgroup takes. No subgroup may hold invocations of two.
    fn group_lanes(&self) -> u32 {
        let unit = if self.properties.uses_subgroups { self.shader.interface.least_lanes() } else { 1 };
        self.invocations().next_multiple_of(unit)
    }

    /// Whether the invocations of a workgroup work together, and so must run together.
    fn cooperates(&self) -> bool {
        self.properties.has_barriers
            || self.properties.uses_subgroups
            || self.shader.interface.shared_bytes > 0
    }

    /// Several workgroups, or lines of them, in each wave, unless that cannot or should not be.
    fn side_by_side(&self, packing: Packing) -> Option<Shape> {
        let packing = if packing == Packing::Line && self.cooperates() { Packing::Row } else { packing };
        let group_lanes = match packing {
            Packing::Single => return None,
            Packing::Line => self.shader.modes.local_size[0],
            _ if self.is_native && self.group_lanes() >= MIN_UNPACKED_LANES => return None,
            _ => self.group_lanes(),
        };
        let interface = &self.shader.interface;
        let memory = interface.shared_bytes + interface.private_bytes * group_lanes;
        let groups = (self.lanes / group_lanes).min(MAX_PACKED_MEMORY / memory.max(1));
        (groups >= 2 && !self.properties.may_spin)
            .then(|| self.complete(packing, group_lanes, groups * group_lanes))
    }

    /// Each workgroup in waves of its own, which are equally full.
    fn apart(&self) -> Shape {
        let group_lanes = self.group_lanes();
        // The interpreter takes no turns at barriers, and a second wave that is half empty is not worth having.
        let is_one_wave = (self.properties.has_barriers && !self.is_native)
            || group_lanes <= (self.lanes * 3 / 2).min(MAX_NATIVE_LANES);
        let waves = if is_one_wave { 1 } else { group_lanes.div_ceil(self.lanes) };
        self.complete(Packing::Single, group_lanes, group_lanes.div_ceil(waves))
    }

    fn complete(&self, packing: Packing, group_lanes: u32, used_lanes: u32) -> Shape {
        let interface = &self.shader.interface;
        let lanes = used_lanes.next_multiple_of(interface.least_lanes());
        let are_independent = !self.cooperates() && !self.properties.may_spin && interface.private_bytes == 0;
        let fills_waves = packing != Packing::Single || self.invocations() >= CHUNK_LANES;
        Shape {
            workgroup_size: self.shader.modes.local_size,
            has_quads: self.shader.modes.has_quads && self.properties.uses_subgroups,
            lanes,
            group_lanes,
            packing,
            takes_turns: self.properties.has_barriers && group_lanes > lanes,
            may_compact: self.is_native && are_independent && fills_waves,
            shared_bytes: interface.shared_bytes,
            private_bytes: interface.private_bytes,
        }
    }

    /// The layout with `packing`, or the nearest to it that the shader allows.
    pub fn shape(&self, packing: Packing) -> Shape {
        self.side_by_side(packing).unwrap_or_else(|| self.apart())
    }

    /// The packing for a dispatch of `count` workgroups.
    pub fn choose(&self, count: [u32; 3]) -> Packing {
        let columns = u64::from(count[0]);
        let rows = u64::from(count[1]) * u64::from(count[2]);
        // The workgroups that a row's waves have room for.
        let room = |shape: &Shape| columns.next_multiple_of(shape.groups_per_wave().into());

        let line = self.shape(Packing::Line);
        let has_lines = line.packing == Packing::Line
            && line.waves_per_group() > 1
            && line.workgroup_size[0] >= MIN_LINE_WIDTH;
        let gains_from_lines = !self.properties.diverges && !self.properties.uses_column;
        if has_lines && gains_from_lines && room(&line) * 7 <= columns * 8 {
            return Packing::Line;
        }
        // With one workgroup, much more is uniform.
        if columns * rows == 1 {
            return Packing::Single;
        }
        let row = self.shape(Packing::Row);
        let wastes_lanes = rows > 1 && room(&row) * 3 > columns * 4;
        if row.packing == Packing::Row && wastes_lanes && columns * rows < 1 << 31 {
            Packing::Flat
        } else {
            row.packing
        }
    }
}
