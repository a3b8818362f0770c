//! Indices and places: the patterns by which a program reaches memory and the parts of its variables.

use super::random::{any_of, chance, pick};
use super::resources::Role;
use super::{Context, Feature, Generator, Phase};
use crate::tree::Scalar::*;
use crate::tree::*;
use crate::types::*;

/// Indices that overflow when they are scaled, or that are negative when taken as signed.
const HUGE: [u32; 6] = [0x0100_0000, 0x2000_0000, 0x4000_0000, 0x7fff_0000, 0x8000_0000, 0xffff_0000];

/// `x + y`, without making an operation on two constants.
pub fn sum(x: Expr, y: Expr) -> Expr {
    match (&x.op, &y.op) {
        (Op::Literal(x), Op::Literal(y)) => Expr::uint((x[0] + y[0]) as u32),
        (Op::Literal(x), _) => y.by(Add, x[0]),
        (_, Op::Literal(y)) => x.by(Add, y[0]),
        _ => x.with(Add, y),
    }
}

impl Generator {
    /// A number that is no constant, and its largest value.
    fn bounded(&self, at: Context) -> (Expr, u32) {
        let Program { workgroup_size, workgroups, .. } = self.program;
        let counters =
            self.scope.iter().filter(|local| local.max.is_some() && (local.is_uniform || !at.uniform));
        if chance(0.5)
            && let Some(counter) = any_of(counters)
        {
            return (counter.expr.clone().convert(UINT), counter.max.unwrap());
        }
        let axis = pick(&[0, 0, 1, 2]);
        let (term, count) = match fastrand::u32(..if at.uniform { 1 } else { 8 }) {
            0 => (Builtin::WorkgroupId(axis).into(), workgroups[axis]),
            1 => (Builtin::LocalId(axis).into(), workgroup_size[axis]),
            2 => (Builtin::GlobalId(axis).into(), workgroup_size[axis] * workgroups[axis]),
            3 => (Builtin::LocalIndex.into(), self.program.workgroup_invocations()),
            _ => (self.id.clone(), self.program.invocations()),
        };
        let max = count - 1;
        let divisor = pick(&[2u32, 3, 4, 8, 16, 32]);
        match fastrand::u32(..12) {
            0 => (term.by(Div, divisor), max / divisor),
            1 => (term.by(Rem, divisor), max.min(divisor - 1)),
            2 => (term.by(Shr, divisor.ilog2()), max >> divisor.ilog2()),
            3 => (term.by(And, divisor - 1), max.min(divisor - 1)),
            4 => (term.by(Xor, divisor - 1), (max | divisor).saturating_add(1).next_power_of_two() - 1),
            5 => (Expr::uint(max).with(Sub, term), max),
            _ => (term, max),
        }
    }

    /// Any number, brought below `len`.
    pub fn below(&self, number: Expr, len: u32) -> Expr {
        match fastrand::u32(..8) {
            0..=2 => number.by(And, (1u32 << len.ilog2()) - 1),
            3..=4 => number.by(Rem, len),
            5 => Expr::each(
                Clamp,
                [number.convert(INT), Expr::splat(INT, 0), Expr::splat(INT, (len - 1).into())],
            )
            .convert(UINT),
            _ => number.by(Min, len - 1),
        }
    }

    /// An index below `len`, which may be a constant.
    pub fn index(&self, len: u32, depth: u32, at: Context) -> Expr {
        if !self.program.is_wild && (len == 1 || chance(0.2)) {
            return Expr::uint(fastrand::u32(..len));
        }
        self.computed_index(len, depth, at)
    }

    pub fn computed_index(&self, len: u32, depth: u32, at: Context) -> Expr {
        // In a wild program, a uniform expression may decide whether a barrier is reached.
        if !at.uniform && self.dares(0.3) {
            return self.outside(len, depth, at);
        }
        if depth > 0 && chance(if self.program.is_wild { 0.6 } else { 0.3 }) {
            return self.below(self.value(UINT, depth - 1, at.uniform_if(chance(0.25))), len);
        }
        let (mut index, mut max) = self.bounded(at);
        let stride = pick(&[1, 1, 1, 2, 3, 4, 8, 9]);
        if max * stride < len {
            (index, max) = (index.by(Mul, stride), max * stride);
        }
        let (term, term_max) = self.bounded(at);
        if max + term_max < len && chance(0.6) {
            (index, max) = (index.with(Add, term), max + term_max);
        }
        match len.checked_sub(max + 1) {
            Some(room) => index.by(Add, pick(&[0, 0, 1, 2, 3, room]).min(room)),
            None => self.below(index, len),
        }
    }

    /// An index that is likely to be outside `0..len` in some lanes.
    fn outside(&self, len: u32, depth: u32, at: Context) -> Expr {
        let (term, max) = self.bounded(at);
        match fastrand::u32(..5) {
            0 => term.by(Sub, fastrand::u32(1..5)),
            1 => term.by(Add, len.saturating_sub(fastrand::u32(..=max))),
            2 => term.by(Add, pick(&HUGE)),
            3 => term.by(Mul, pick(&HUGE)),
            _ => self.value(UINT, depth.saturating_sub(1), at),
        }
    }

    /// One step into a composite or a vector.
    pub fn step_into(&self, whole: Expr, depth: u32, at: Context) -> Expr {
        let parts = whole.ty.parts();
        let number = fastrand::usize(..parts.len());
        let ty = parts[number].clone();
        let len = parts.len() as u32;
        // glslang would fold what is computed from a constant's element, and not always as Vulkan does.
        let is_table = matches!(whole.op, Op::Variable(variable)
            if matches!(self.program.variables[variable].storage, Storage::Constant(_)));
        match whole.ty {
            Type::Struct(..) => Expr::new(ty, Op::Member(number), [whole]),
            _ if is_table => Expr::new(ty, Op::Index, [whole, self.computed_index(len, depth, at)]),
            _ => Expr::new(ty, Op::Index, [whole, self.index(len, depth, at)]),
        }
    }

    /// A scalar or a vector inside a variable.
    pub fn basic_part(&self, mut place: Expr, depth: u32, at: Context) -> Expr {
        while !matches!(place.ty, Type::Basic(_)) {
            place = self.step_into(place, depth, at);
        }
        if place.basic().len > 1 && chance(0.1) { self.step_into(place, depth, at) } else { place }
    }

    /// How a view may be used here.
    pub fn role(&self, view: &View, at: Context) -> Option<&Role> {
        let Region { is_shared, is_coherent, .. } = self.program.regions[view.region];
        match at.shared {
            Phase::Unused if is_shared || is_coherent => None,
            Phase::Reading if is_shared => Some(&Role::Input),
            Phase::Reading if is_coherent => Some(&Role::Neighbours),
            _ => Some(&self.roles[view.region]),
        }
    }

    /// The number of a view that suits.
    pub fn view(&self, at: Context, suits: impl Fn(&View, &Role) -> bool) -> Option<usize> {
        let views = &self.program.views;
        let suits =
            |&number: &usize| self.role(&views[number], at).is_some_and(|role| suits(&views[number], role));
        let is_shared = |&number: &usize| views[number].kind == ViewKind::Shared;
        let shared = any_of((0..views.len()).filter(suits).filter(is_shared));
        shared
            .filter(|_| at.shared == Phase::Reading && chance(0.7))
            .or_else(|| any_of((0..views.len()).filter(suits)))
    }

    pub fn readable_view(&self, at: Context, is_tensor: bool) -> Option<usize> {
        self.view(at, |view, role| {
            let is_owned = matches!(role, Role::Owned { .. } | Role::Neighbours) && !at.uniform;
            view.is_tensor() == is_tensor && (is_owned || *role == Role::Input)
        })
    }

    /// The element at a position in row-major order.
    pub fn element(&self, number: usize, position: Expr) -> Expr {
        let View { shape, element, .. } = &self.program.views[number];
        let coordinate = |axis: usize| {
            let inner: u32 = shape[axis + 1..].iter().product();
            match &position.op {
                Op::Literal(value) => Expr::uint(value[0] as u32 / inner % shape[axis]),
                _ if axis == 0 => position.clone().by(Div, inner),
                _ => position.clone().by(Div, inner).by(Rem, shape[axis]),
            }
        };
        Expr::new(*element, Op::Element(number), Vec::from_iter((0..shape.len()).map(coordinate)))
    }

    /// The number of a view's elements in each cell, if it has cells.
    pub fn cell_len(&self, number: usize) -> Option<u32> {
        let view = &self.program.views[number];
        if let Role::Owned { cell, .. } = self.roles[view.region] {
            Some(cell / view.element.bytes())
        } else {
            None
        }
    }

    /// The element at position `within` of the invocation's own cell in one plane.
    pub fn own_element(&self, number: usize, plane: Expr, within: Expr) -> Expr {
        self.cell_element(number, Builtin::LocalIndex.into(), plane, within)
    }

    /// The same for the cell of any invocation of the workgroup, if the region is one that they exchange.
    fn cell_element(&self, number: usize, local: Expr, plane: Expr, within: Expr) -> Expr {
        let view = &self.program.views[number];
        let Role::Owned { lead, cell, is_reversed, .. } = self.roles[view.region] else {
            unreachable!("only owned regions have cells")
        };
        let (owner, owners) = match view.kind {
            ViewKind::Shared => (local, self.program.workgroup_invocations()),
            _ if self.program.regions[view.region].is_coherent => {
                (self.id_in_workgroup(local), self.program.invocations())
            }
            _ => (self.id.clone(), self.program.invocations()),
        };
        let owner = if is_reversed { Expr::uint(owners - 1).with(Sub, owner) } else { owner };
        let first_cell = match &plane.op {
            Op::Literal(plane) => Expr::uint(plane[0] as u32 * owners),
            _ => plane.by(Mul, owners),
        };
        let bytes = view.element.bytes();
        let start = sum(owner, first_cell).by(Mul, cell / bytes);
        self.element(number, sum(start, sum(within, Expr::uint((lead - view.offset) / bytes))))
    }

    /// The first of `count` elements that the invocation may use.
    pub fn access(&self, number: usize, count: u32, depth: u32, at: Context) -> Expr {
        let view = &self.program.views[number];
        let strays = view.is_robust() && self.has(Feature::OutOfBounds) && chance(0.35);
        let axis = fastrand::usize(..view.shape.len());
        let mut element = match self.role(view, at) {
            Some(Role::Neighbours) => {
                let local = self.index(self.program.workgroup_invocations(), depth, at);
                let within = self.index(self.cell_len(number).unwrap(), depth, at);
                self.cell_element(number, local, Expr::uint(0), within)
            }
            Some(&Role::Owned { planes, .. }) => {
                let within = self.index(self.cell_len(number).unwrap() - count + 1, depth, at);
                let mut element = self.own_element(number, self.index(planes, depth, at), within);
                if strays {
                    let distance = if chance(0.5) { view.shape[axis] } else { pick(&HUGE) };
                    let jump = self.condition(0, at).convert(UINT).by(Mul, distance);
                    element.args[axis] = sum(element.args[axis].clone(), jump);
                }
                element
            }
            _ => {
                let mut element = self.element(number, self.index(view.elements(), depth, at));
                if chance(0.5) {
                    element.args = view.shape.iter().map(|&extent| self.index(extent, depth, at)).collect();
                }
                if strays {
                    element.args[axis] = self.outside(view.shape[axis], depth, at);
                }
                element
            }
        };
        if !at.uniform && self.dares(0.15) {
            element.args[axis] = self.outside(view.shape[axis], depth, at);
        }
        element
    }
}
