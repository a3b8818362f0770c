//! The dispatch, the memory and the constants of a program.

use super::random::{self, chance, pick};
use super::{Feature, Generator, Local};
use crate::tree::*;
use crate::types::*;

/// How invocations use a region without racing.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// Only the final hashes go there.
    Hashes,
    Input,
    /// After `lead` bytes come `planes` arrays, in each of which an invocation owns a cell of `cell` bytes.
    Owned {
        lead: u32,
        cell: u32,
        planes: u32,
        is_reversed: bool,
    },
    /// What an owned buffer is between two barriers at which a workgroup reads all its cells.
    Neighbours,
    /// All invocations apply one commutative atomic operation.
    Counters(Op),
}

const MAX_INVOCATIONS: u32 = 2100;
const MAX_REGION_BYTES: u32 = 32768;
const MAX_SHARED_BYTES: u32 = 8192;
const MAX_PUSH_BYTES: u32 = 128;
/// Tensors and buffers are bound at a multiple of this, and overlapping views start at most this far into
/// their region.
const LEAD: u32 = 64;
/// Buffer descriptors start at a multiple of this.
const BUFFER_ALIGNMENT: u32 = 16;
pub const ATOMICS: [Scalar; 7] = {
    use Scalar::*;
    [Add, Add, Min, Max, And, Or, Xor]
};

/// A shape with at least this many elements.
fn shape(kind: ViewKind, elements: u32) -> Vec<u32> {
    let rank = match kind {
        ViewKind::BufferArray => {
            let each = elements.div_ceil(fastrand::u32(2..=4)).next_multiple_of(LEAD);
            return vec![elements.div_ceil(each), each];
        }
        ViewKind::Rows => {
            let each = pick(&[1, 2, 3, 4, 5, 8]);
            return vec![elements.div_ceil(each), each];
        }
        ViewKind::Tensor { .. } => pick(&[1, 2, 2, 3, 4]),
        ViewKind::StorageImage | ViewKind::SampledImage => pick(&[1, 2, 2, 2, 3]),
        _ => 1,
    };
    let mut shape = Vec::from_iter((0..rank).map(|_| pick(&[1, 2, 3, 4, 5, 7, 8, 16])));
    if rank > 1 {
        // This keeps the first extent within the limits of images.
        shape[rank - 1] = (shape[rank - 1] * pick(&[1, 1, 4])).max(elements.div_ceil(2048));
    }
    shape[0] = elements.div_ceil(shape[1..].iter().product());
    shape
}

impl Generator {
    pub fn choose_dispatch(&mut self) {
        let size = match fastrand::u32(..40) {
            0..=4 => [1, 1, 1],
            5..=11 => [fastrand::u32(2..32), 1, 1],
            12..=22 => [pick(&[4, 8, 16, 16, 32, 32, 64, 64, 128]), 1, 1],
            23..=25 => [fastrand::u32(33..200), 1, 1],
            26..=31 => [pick(&[1, 2, 4, 8, 8, 16, 32]), pick(&[2, 3, 4, 8]), 1],
            32..=34 => [fastrand::u32(1..20), fastrand::u32(1..8), 1],
            35..=38 => [pick(&[1, 2, 3, 4, 8]), fastrand::u32(1..5), fastrand::u32(2..5)],
            _ => pick(&[
                [256, 1, 1],
                [16, 16, 1],
                [1024, 1, 1],
                [32, 32, 1],
                [1000, 1, 1],
                [8, 8, 16],
                [1, 300, 1],
            ]),
        };
        self.program.workgroup_size = size;
        self.program.specializes_width = self.has(Feature::Specialization) && chance(0.5);
        let invocations = if chance(0.02) { 2000 } else { pick(&[20, 70, 70, 150, 150, 300, 600]) };
        let mut room = (invocations / self.program.workgroup_invocations()).max(fastrand::u32(1..=2));
        assert!(room * self.program.workgroup_invocations() <= MAX_INVOCATIONS);
        let mut outer = || {
            let count = pick(&[1, 1, 1, 2, 3]).min(room);
            room /= count;
            count
        };
        let [y, z] = [outer(), outer()];
        self.program.workgroups = [fastrand::u32(room.div_ceil(2)..=room), y, z];
    }

    pub fn choose_resources(&mut self) {
        self.region(Role::Hashes, &[(ViewKind::Buffer, UINT)], self.program.invocations() * 4);
        self.constants();
        (0..fastrand::u32(1..=2)).for_each(|_| self.input());
        (0..fastrand::u32(1..=2)).for_each(|_| self.owned(false));
        if self.has(Feature::SharedMemory) {
            (0..fastrand::u32(1..=2)).for_each(|_| self.owned(true));
        }
        if self.has(Feature::Atomics) {
            (0..fastrand::u32(1..=2)).for_each(|_| self.counters());
        }
    }

    /// The offset of eight more bytes of push constants.
    fn push_slot(&mut self) -> Option<u32> {
        self.push_bytes += 8;
        (self.push_bytes <= MAX_PUSH_BYTES).then_some(self.push_bytes - 8)
    }

    fn constants(&mut self) {
        let mut constants = Vec::new();
        for _ in 0..fastrand::u32(1..=3) {
            let ty = pick(&self.palette);
            constants
                .push((ty, Storage::Push { offset: self.push_slot().unwrap(), value: random::scalar(ty) }));
        }
        if self.has(Feature::Specialization) {
            for id in 1..=2 {
                let ty = pick(&[UINT, UINT, INT, BOOL]);
                constants.push((ty, Storage::Specialization { id, value: random::scalar(ty) }));
            }
        }
        for (ty, storage) in constants {
            let (_, expr) = self.variable(ty, storage);
            self.scope.push(Local { expr, is_mutable: false, is_uniform: true, max: None });
        }
        // glslang makes invalid SPIR-V of a constant array at a specialised index.
        if !self.has(Feature::Specialization) && chance(0.3) {
            let ty = Type::array(pick(&self.palette), pick(&[2, 4, 7, 16, 17, 32, 33, 64]));
            let (_, expr) = self.variable(ty.clone(), Storage::Constant(random::value(&ty)));
            self.scope.push(Local { expr, is_mutable: false, is_uniform: true, max: None });
        }
    }

    /// A way to reach memory that other views may reach too.
    fn aliasable_view(&mut self, element: Basic) -> (ViewKind, Basic) {
        if self.has(Feature::Tensors) && chance(0.6) {
            let outside = chance(0.7).then(|| random::scalar(element));
            return (ViewKind::Tensor { outside }, element.with_len(1));
        }
        (self.buffer_kind(), element)
    }

    fn buffer_kind(&mut self) -> ViewKind {
        if self.has(Feature::Addresses)
            && chance(0.6)
            && let Some(push_offset) = self.push_slot()
        {
            ViewKind::Address { push_offset, arithmetic: chance(0.5) }
        } else if self.has(Feature::DescriptorArrays) && chance(0.5) {
            ViewKind::BufferArray
        } else if self.has(Feature::Composites) && chance(0.4) {
            ViewKind::Rows
        } else {
            ViewKind::Buffer
        }
    }

    /// The views of one region. Where elements are owned, their sizes must divide one another.
    fn views(&mut self, is_owned: bool) -> Vec<(ViewKind, Basic)> {
        let element = |this: &Self| {
            let ty = this.number_type();
            if ty.len == 3 && is_owned { ty.with_len(2) } else { ty }
        };
        let first = element(self);
        if self.has(Feature::Images) && chance(0.6) {
            let kind = if is_owned || chance(0.3) { ViewKind::StorageImage } else { ViewKind::SampledImage };
            return vec![(kind, Basic { bits: first.bits.min(32), len: pick(&[1, 1, 2, 4]), ..first })];
        }
        let count = if self.has(Feature::Aliasing) { fastrand::u32(2..=3) } else { 1 };
        let view = |_| {
            let element = if chance(0.6) { first } else { element(self) };
            self.aliasable_view(element)
        };
        (0..count).map(view).collect()
    }

    fn input(&mut self) {
        let mut views = self.views(false);
        let elements = match chance(0.35) {
            true => pick(&[1, 4, 15, 16, 17, 32, 64, 100, 256]),
            false => self.program.invocations() * pick(&[1, 2, 4, 9]) + pick(&[0, 3, 80]),
        };
        let largest = views.iter().map(|(_, element)| element.bytes()).max().unwrap();
        let bytes = (elements * largest).min(MAX_REGION_BYTES / 2);
        if views[0].0 == ViewKind::Buffer && chance(0.2) {
            views[0].0 = ViewKind::UniformBuffer;
        }
        self.region(Role::Input, &views, bytes);
    }

    fn owned(&mut self, is_shared: bool) {
        let (mut views, owners, limit) = if is_shared {
            // The index of a byte reaches the address as it is, with no shift to clear its upper bits.
            let element = if self.dares(0.5) { Basic::scalar(Kind::Unsigned, 8) } else { self.number_type() };
            (vec![(ViewKind::Shared, element)], self.program.workgroup_invocations(), MAX_SHARED_BYTES)
        } else {
            (self.views(true), self.program.invocations(), MAX_REGION_BYTES)
        };

        if is_shared && owners * views[0].1.bytes() > limit {
            views[0].1.len = 1;
        }
        let largest = views.iter().map(|(_, element)| element.bytes()).max().unwrap();
        let room = (limit / owners / largest).max(1);
        // Overlapping views matter most in loops along a row.
        let rows = [1, 1, 2, 3, 4, 8, 9, 16];
        let row = pick(if views.len() > 1 && chance(0.5) { &rows[5..] } else { &rows }).min(room);
        let planes = if row > 2 { 1 } else { pick(&[1, 2, 4, 5]).min(room / row) };
        let lead = if views.len() > 1 { LEAD } else { 0 };
        let cell = largest * row;
        let role = Role::Owned { lead, cell, planes, is_reversed: chance(0.15) };
        self.region(role, &views, lead + owners * cell * planes);
    }

    fn counters(&mut self) {
        let bits = if self.has(Feature::WideIntegers) { pick(&[32, 64]) } else { 32 };
        let element = Basic::scalar(pick(&[Kind::Signed, Kind::Unsigned]), bits);
        let kind = if self.has(Feature::SharedMemory) && chance(0.5) {
            ViewKind::Shared
        } else if self.has(Feature::Images) && bits == 32 && chance(0.5) {
            ViewKind::StorageImage
        } else {
            self.buffer_kind()
        };
        let op = if chance(0.25) { Op::Ticket } else { Op::Atomic(pick(&ATOMICS)) };
        self.region(Role::Counters(op), &[(kind, element)], pick(&[2, 4, 16, 33]) * element.bytes());
    }

    /// Adds a region with views that each reach to byte `end` or beyond.
    fn region(&mut self, role: Role, views: &[(ViewKind, Basic)], end: u32) {
        let lead = if let Role::Owned { lead, .. } = role { lead } else { 0 };
        let mut size = 0;
        for &(kind, element) in views {
            let is_tensor = matches!(kind, ViewKind::Tensor { .. });
            let is_bound_there = is_tensor || kind == ViewKind::BufferArray;
            let alignment = if is_bound_there { LEAD } else { element.bytes().max(BUFFER_ALIGNMENT) };
            let offset = if chance(0.5) { 0 } else { fastrand::u32(..=lead / alignment) * alignment };
            let shape = shape(kind, (end - offset).div_ceil(element.bytes()));
            let mut strides = vec![element.bytes(); shape.len()];
            let is_padded = is_tensor && views.len() == 1 && chance(0.4);
            for axis in (1..shape.len()).rev() {
                strides[axis - 1] = strides[axis] * (shape[axis] + u32::from(is_padded));
            }
            size = size.max(offset + shape[0] * strides[0]);
            self.program.views.push(View { kind, region: self.roles.len(), element, offset, shape, strides });
        }
        let is_shared = views[0].0 == ViewKind::Shared;
        let are_buffers = self
            .program
            .views
            .iter()
            .rev()
            .take(views.len())
            .all(|view| !view.is_tensor() && !view.is_image());
        let is_exchangeable = self.has(Feature::SharedMemory) && matches!(role, Role::Owned { .. });
        self.program.regions.push(Region {
            initial: random::contents(views[0].1, size as usize).into(),
            is_shared,
            is_zeroed: is_shared && chance(0.2),
            is_coherent: is_exchangeable && are_buffers && !is_shared && chance(0.4),
            is_volatile: chance(0.05),
            is_written: role != Role::Input,
        });
        self.roles.push(role);
    }
}
