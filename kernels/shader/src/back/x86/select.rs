//! Instruction selection: from the IR to machine instructions on virtual registers.
//!
//! A wave is cut into slices of a vector's lanes. A varying value takes a vector or a mask for each, or two
//! vectors if it has 64 bits. A uniform value is a scalar, or one vector or mask with equal lanes.

use std::mem::offset_of;

use iced_x86::Code::{self, *};
use iced_x86::Register::{EAX, RAX};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use softtensor_tensor::Isa;

use super::asm::{Arg, Asm, Mem, emit};
use super::barrier::{join, switch_wave};
use super::facts::Facts;
use super::groups::Groups;
use super::halves::Halves;
use super::layout::{Header, SCRATCH_BASE, WAVE, WaveHeader};
use super::mir::Operand::{Def, Fixed, Use};
use super::mir::View::{Half, Quarter, Whole};
use super::mir::{Action, Class, Instruction, Operand, Program, Step, Var};
use super::target::Target;
use super::window::Window;
use crate::analysis::Analyzed;
use crate::ir::SUBGROUP_SIZE;
use crate::ir::{Node, Op, Ty, Value};
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub type Parts = SmallVec<[Var; 4]>;

pub struct Selector<'a> {
    pub function: &'a Analyzed,
    pub facts: Facts,
    pub groups: Groups,
    /// The windows that further loads may use.
    pub windows: Vec<Window>,
    /// By offsets, slice and number of words.
    pub halves: FxHashMap<(Value, usize, u32), Halves>,
    pub isa: Isa,
    pub asm: &'a mut Asm,
    /// Where the code goes when the host says to stop.
    pub exit: super::asm::Label,
    pub target: Target,
    pub slices: usize,
    waves: u32,
    pub position: usize,
    pub program: Program,
    pub kernels: Vec<Kernel>,
    pub scalars: Vec<Option<Var>>,
    pub parts: Vec<Parts>,
    /// For each value, the number of steps up to its definition.
    pub defined_by: Vec<usize>,
    /// Moves between classes, which go right after the definitions that they read.
    conversions: Vec<(usize, Step)>,
}

pub fn select(
    function: &Analyzed,
    shape: &Footprint,
    isa: Isa,
    asm: &mut Asm,
    exit: super::asm::Label,
) -> (Program, Vec<Kernel>) {
    let facts = Facts::new(function, shape);
    let mut selector = Selector {
        function,
        groups: Groups::new(function, &facts),
        windows: Vec::new(),
        halves: FxHashMap::default(),
        facts,
        isa,
        target: asm.target,
        slices: shape.lanes as usize / asm.target.lanes(),
        asm,
        exit,
        waves: shape.waves,
        position: 0,
        program: Program::default(),
        kernels: Vec::new(),
        scalars: vec![None; function.insts.len()],
        parts: vec![Parts::new(); function.insts.len()],
        defined_by: vec![0; function.insts.len()],
        conversions: Vec::new(),
    };
    for (position, &node) in function.body.iter().enumerate() {
        selector.position = position;
        match node {
            Node::Inst(value) => selector.instruction(value),
            Node::If(condition) => selector.branch(condition, Step::If),
            Node::While(condition) => selector.branch(condition, Step::While),
            Node::EndIf => selector.program.steps.push(Step::EndIf),
            Node::Loop => selector.begin_loop(),
            Node::EndLoop => {
                let carries = selector.carries(function.start_of(position), 1);
                selector.program.steps.push(Step::EndLoop(carries));
            }
        }
    }
    let Selector { mut program, kernels, mut conversions, .. } = selector;
    conversions.sort_by_key(|conversion| conversion.0);
    let mut conversions = conversions.into_iter().peekable();
    let steps = Vec::with_capacity(program.steps.len() + conversions.len());
    for (index, step) in std::mem::replace(&mut program.steps, steps).into_iter().enumerate() {
        program
            .steps
            .extend(std::iter::from_fn(|| conversions.next_if(|next| next.0 <= index)).map(|next| next.1));
        program.steps.push(step);
    }
    program.prune();
    (program, kernels)
}

impl Selector<'_> {
    pub fn variable(&mut self, class: Class) -> Var {
        self.program.variable(class, None)
    }

    pub fn push(&mut self, action: Action, operands: &[Operand]) {
        self.program.steps.push(Step::Do(Instruction { operands: operands.into(), action }));
    }

    /// One instruction whose first operand is a new variable.
    pub fn compute(&mut self, class: Class, code: Code, operands: &[Operand]) -> Var {
        self.compute_with(class, Action::One(code), operands)
    }

    pub fn compute_with(&mut self, class: Class, action: Action, operands: &[Operand]) -> Var {
        let result = self.variable(class);
        let operands = std::iter::once(Def(result, Whole)).chain(operands.iter().copied()).collect();
        self.program.steps.push(Step::Do(Instruction { operands, action }));
        result
    }

    pub fn many(&mut self, operands: &[Operand], emitter: impl Fn(&mut Asm, &[Arg]) + 'static) {
        self.push(Action::Many(Box::new(emitter)), operands);
    }

    fn constant(&mut self, class: Class, bytes: &[u8]) -> Var {
        let home = Mem::at(SCRATCH_BASE, self.asm.layout.constant(bytes));
        self.program.variable(class, Some(home))
    }

    pub fn words(&mut self, word: impl FnMut(usize) -> u32) -> Var {
        let home = self.asm.words(word);
        self.program.variable(Class::Vector, Some(home))
    }

    pub fn is_constant(&self, var: Var) -> bool {
        self.program.constants[var.index()].is_some()
    }

    /// The bits of a constant. Undefined values are zero.
    pub fn bits(&self, value: Value) -> Option<u64> {
        let inst = &self.function[value];
        match inst.op {
            Op::Const(1) if inst.ty == Ty::Bool => Some(u32::MAX.into()),
            Op::Const(bits) => Some(bits),
            Op::Undef => Some(0),
            _ => None,
        }
    }

    /// The class of a type's values that are not scalars.
    pub fn class(&self, ty: Ty) -> Class {
        if ty == Ty::Bool { self.target.booleans() } else { Class::Vector }
    }

    pub fn is_wide(&self, value: Value) -> bool {
        self.function[value].ty == Ty::B64
    }

    /// The number of vectors or masks of a value.
    pub fn part_count(&self, value: Value) -> usize {
        if self.function.is_varying(value) { self.slices << usize::from(self.is_wide(value)) } else { 1 }
    }

    pub fn is_defined(&self, value: Value) -> bool {
        !self.parts[value.index()].is_empty()
    }

    pub fn define_scalar(&mut self, value: Value, var: Var) {
        (self.scalars[value.index()], self.defined_by[value.index()]) = (Some(var), self.program.steps.len());
    }

    pub fn define_parts(&mut self, value: Value, parts: Parts) {
        (self.parts[value.index()], self.defined_by[value.index()]) = (parts, self.program.steps.len());
    }

    /// Whether `value` is used only here, in the construct that defines it, so that the two may be fused.
    pub fn is_fusible(&self, value: Value, user: Value) -> bool {
        let [inner, outer] = [value, user].map(|value| self.facts.scope_end[value.index()]);
        self.function.uses(value) == 1 && inner <= outer && self.facts.lanes[value.index()].is_none()
    }

    /// Moves `value` to another class. Returns whether the result was computed at its definition, for all its users.
    pub fn convert(&mut self, value: Value, action: Action, operands: &[Operand]) -> bool {
        self.push(action, operands);
        let is_shared = self.facts.scope_end[value.index()] >= self.position;
        if is_shared {
            self.conversions
                .extend(self.program.steps.pop().map(|step| (self.defined_by[value.index()], step)));
        }
        is_shared
    }

    /// A uniform value in a general-purpose register.
    pub fn scalar(&mut self, value: Value) -> Var {
        if let Some(var) = self.scalars[value.index()] {
            return var;
        }
        if let Some(bits) = self.bits(value) {
            let var = self.constant(Class::Scalar, &bits.to_le_bytes());
            return *self.scalars[value.index()].insert(var);
        }
        let (source, var) = (self.part(value, 0), self.variable(Class::Scalar));
        let is_shared = match self.function[value].ty {
            Ty::Bool if self.target == Target::Avx512 => {
                let emitter = |asm: &mut Asm, args: &[Arg]| {
                    emit!(asm, VEX_Kmovw_r32_kr, EAX, args[1]);
                    emit!(asm, Movsx_r32_rm16, args[0], Quarter.of(RAX));
                };
                self.convert(value, Action::Many(Box::new(emitter)), &[Def(var, Half), Use(source, Whole)])
            }
            Ty::B64 => self.convert(
                value,
                Action::One(EVEX_Vmovq_rm64_xmm),
                &[Def(var, Whole), Use(source, Quarter)],
            ),
            _ => {
                self.convert(value, Action::One(EVEX_Vmovd_rm32_xmm), &[Def(var, Half), Use(source, Quarter)])
            }
        };
        self.scalars[value.index()] = is_shared.then_some(var);
        var
    }

    /// Vector or mask number `index` of a value. A uniform value has the same one for every index.
    pub fn part(&mut self, value: Value, index: usize) -> Var {
        if self.parts[value.index()].is_empty() {
            let ty = self.function[value].ty;
            self.parts[value.index()] = if let Some(lanes) = self.facts.lanes[value.index()].clone() {
                lanes.chunks(self.target.lanes()).map(|lanes| self.lane_constant(ty, lanes)).collect()
            } else if let Some(bits) = self.bits(value) {
                let halves = [bits as u32, (if ty == Ty::B64 { bits >> 32 } else { bits }) as u32];
                smallvec![self.lane_constant(ty, &[halves; SUBGROUP_SIZE as usize / 2].concat())]
            } else {
                let source = self.scalars[value.index()].expect("definitions precede uses");
                let (class, code, view) = match ty {
                    Ty::Bool if self.target == Target::Avx512 => (Class::Mask, VEX_Kmovw_kr_r32, Half),
                    Ty::B64 => (Class::Vector, EVEX_Vpbroadcastq_zmm_k1z_r64, Whole),
                    _ => (Class::Vector, EVEX_Vpbroadcastd_zmm_k1z_r32, Half),
                };
                let var = self.variable(class);
                if !self.convert(value, Action::One(code), &[Def(var, Whole), Use(source, view)]) {
                    return var;
                }
                smallvec![var]
            };
        }
        let parts = &self.parts[value.index()];
        parts[index % parts.len()]
    }

    fn lane_constant(&mut self, ty: Ty, lanes: &[u32]) -> Var {
        if self.class(ty) == Class::Vector {
            let lanes = |lane| lanes[lane % lanes.len()];
            return self
                .words(|lane| if ty == Ty::Bool && lanes(lane) != 0 { u32::MAX } else { lanes(lane) });
        }
        let bits = lanes.iter().rev().fold(0u64, |bits, &lane| bits << 1 | u64::from(lane != 0));
        self.constant(Class::Mask, &bits.to_le_bytes())
    }

    fn instruction(&mut self, value: Value) {
        let inst = &self.function[value];
        let is_done = match inst.op {
            _ if self.facts.lanes[value.index()].is_some() => true,
            // x86 keeps the order that a fence asks for.
            Op::Const(_) | Op::Undef | Op::Phi | Op::Output(_) | Op::Fence | Op::WaveFence => true,
            Op::Launch(_) | Op::WaveNumber => {
                let source = match inst.op {
                    Op::Launch(position) => {
                        self.asm.layout.frame(offset_of!(Header, launch) + 4 * usize::from(position))
                    }
                    _ => Mem::at(WAVE, offset_of!(WaveHeader, number) as i32),
                };
                let var = self.variable(Class::Scalar);
                self.push(Action::One(Mov_r32_rm32), &[Def(var, Half), Fixed(source.into())]);
                self.define_scalar(value, var);
                true
            }
            Op::Alu(alu) if self.facts.is_scalar[value.index()] => {
                let var = self.scalar_operation(value, alu);
                self.define_scalar(value, var);
                true
            }
            Op::Alu(alu) => {
                self.vector_operation(value, alu).map(|parts| self.define_parts(value, parts)).is_some()
            }
            Op::Shuffle | Op::Ballot => {
                let parts = (0..self.part_count(value)).map(|index| self.cross_lanes(value, index)).collect();
                self.define_parts(value, parts);
                true
            }
            Op::LaneBits => {
                let bits = self.lane_bits(inst.args[0]);
                self.define_scalar(value, bits);
                true
            }
            Op::Field(field) => self.field(value, field),
            Op::Load(access, _) => self.load(value, access),
            Op::Store(access) => self.store(value, access),
            Op::Atomic(access, op) => self.atomic(value, access, op),
            Op::Barrier | Op::Join => {
                // The other waves use the same room for copies.
                self.windows.clear();
                let (waves, joins) = (self.waves, inst.op == Op::Join);
                let emitter =
                    move |asm: &mut Asm, _: &[Arg]| if joins { join(asm, waves) } else { switch_wave(asm) };
                self.program.steps.push(Step::Clobber(Box::new(emitter)));
                true
            }
            _ => false,
        };
        if !is_done {
            self.call_kernel(value);
        }
    }
}
