//! The state of instruction selection: where each value of the IR is, and the code so far.

use iced_x86::Code::{self, *};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use softtensor_tensor::Isa;

use super::classes;
use super::window::Windows;
use crate::analysis::{AccessGroups, Analyzed, LaneConstants, QuadUniformity, Ranges};
use crate::back::machine::frame::FrameLayout;
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Use};
use crate::back::machine::ir::View::{Half, Quarter, Whole};
use crate::back::machine::ir::{Class, Instruction, VReg};
use crate::back::x86::X86;
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::{MachineFunction, Operand, Operation, Pseudo, Statement};
use crate::ir::{Alu, Op, SUBGROUP_SIZE, Ty, Value};
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub type VRegs = SmallVec<[VReg; 4]>;

pub struct Selector<'a> {
    pub function: &'a Analyzed,
    pub lane_constants: LaneConstants,
    pub quad_uniformity: QuadUniformity,
    pub groups: AccessGroups,
    ranges: Ranges,
    is_scalar: Vec<bool>,
    pub isa: Isa,
    pub extension: Extension,
    pub slices: usize,
    pub waves: u32,
    /// The node that is being selected.
    pub position: usize,
    pub layout: &'a mut FrameLayout,
    pub code: MachineFunction,
    pub kernels: Vec<Kernel>,
    pub windows: Windows,
    /// By offsets, slice and number of words.
    pub gather_plans: FxHashMap<(Value, usize, u32), [Operand; 3]>,
    /// By offsets and slice: the offset of each quad, and then the largest.
    pub quad_offsets: FxHashMap<(Value, usize), VRegs>,
    scalars: Vec<Option<VReg>>,
    parts: Vec<VRegs>,
    /// For each value, the number of statements up to its definition.
    pub defined_by: Vec<usize>,
    /// Moves between classes, which go right after the definitions that they read.
    conversions: Vec<(usize, Statement)>,
}

impl<'a> Selector<'a> {
    pub fn new(
        function: &'a Analyzed,
        footprint: &Footprint,
        target: &X86,
        layout: &'a mut FrameLayout,
    ) -> Self {
        let lane_constants = LaneConstants::new(function, footprint.lanes);
        Self {
            function,
            quad_uniformity: QuadUniformity::new(function, &lane_constants),
            lane_constants,
            groups: AccessGroups::new(function),
            ranges: Ranges::new(footprint.lanes, footprint.waves),
            is_scalar: classes::scalar_values(function),
            isa: target.isa,
            extension: target.extension,
            slices: footprint.lanes as usize / target.extension.lanes(),
            waves: footprint.waves,
            position: 0,
            layout,
            code: MachineFunction::default(),
            kernels: Vec::new(),
            windows: Windows::default(),
            gather_plans: FxHashMap::default(),
            quad_offsets: FxHashMap::default(),
            scalars: vec![None; function.insts.len()],
            parts: vec![VRegs::new(); function.insts.len()],
            defined_by: vec![0; function.insts.len()],
            conversions: Vec::new(),
        }
    }

    pub fn finish(self) -> (MachineFunction, Vec<Kernel>) {
        let Self { mut code, kernels, mut conversions, .. } = self;
        conversions.sort_by_key(|&(index, _)| index);
        let mut conversions = conversions.into_iter().peekable();
        let mut body = Vec::with_capacity(code.body.len() + conversions.len());
        for (index, statement) in code.body.into_iter().enumerate() {
            while let Some((_, conversion)) = conversions.next_if(|&(due, _)| due <= index) {
                body.push(conversion);
            }
            body.push(statement);
        }
        code.body = body;
        code.remove_dead_code();
        (code, kernels)
    }

    pub fn vreg(&mut self, class: Class) -> VReg {
        self.code.add_vreg(class, None)
    }

    pub fn push(&mut self, operation: Operation, operands: &[Operand]) {
        self.code
            .body
            .push(Statement::Do(Instruction { operation, operands: SmallVec::from_slice(operands) }));
    }

    pub fn plain(&mut self, code: Code, operands: &[Operand]) {
        self.push(Operation::Plain(code), operands);
    }

    pub fn pseudo(&mut self, pseudo: Pseudo, operands: &[Operand]) {
        self.push(Operation::Pseudo(pseudo), operands);
    }

    /// One instruction whose first operand is a new virtual register.
    pub fn compute(&mut self, class: Class, code: Code, operands: &[Operand]) -> VReg {
        self.compute_with(class, Operation::Plain(code), operands)
    }

    pub fn compute_with(&mut self, class: Class, operation: Operation, operands: &[Operand]) -> VReg {
        let result = self.vreg(class);
        let mut operands = SmallVec::from_slice(operands);
        operands.insert(0, Def(result, Whole));
        self.code.body.push(Statement::Do(Instruction { operation, operands }));
        result
    }

    /// An instruction on two vectors.
    pub fn apply(&mut self, code: Code, a: VReg, b: VReg) -> VReg {
        self.compute(Class::Vector, code, &[Use(a, Whole), Any(b, Whole)])
    }

    pub fn apply_immediate(&mut self, code: Code, a: VReg, immediate: u8) -> VReg {
        let source = if self.extension == Extension::Avx2 { Use(a, Whole) } else { Any(a, Whole) };
        self.compute(Class::Vector, code, &[source, Fixed(Imm8(immediate))])
    }

    fn constant(&mut self, class: Class, bytes: &[u8]) -> VReg {
        self.code.add_vreg(class, Some(self.layout.constant(bytes)))
    }

    /// A constant vector.
    pub fn words(&mut self, word: impl FnMut(usize) -> u32) -> VReg {
        self.code.add_vreg(Class::Vector, Some(self.layout.words(word)))
    }

    /// The same number in every lane of 32 or 64 bits.
    pub fn splat(&mut self, bits: u64, wide: usize) -> VReg {
        self.words(|lane| (bits >> (32 * (lane & wide))) as u32)
    }

    pub fn is_constant(&self, vreg: VReg) -> bool {
        self.code.constants[vreg.index()].is_some()
    }

    /// Whether `value` is computed in a general-purpose register.
    pub fn is_scalar(&self, value: Value) -> bool {
        self.is_scalar[value.index()]
    }

    pub fn scope_end(&self, value: Value) -> usize {
        self.function.scopes().end(value)
    }

    /// A limit on the low 32 bits of `value` here, whatever undefined values hold.
    pub fn maximum(&mut self, value: Value) -> u32 {
        let is_in_scope = |value| self.function.scopes().end(value) > self.position;
        let range = self.ranges.at(self.function, &is_in_scope, value);
        range.filter(|&(least, _)| least >= 0).map_or(u32::MAX, |(_, most)| most as u32)
    }

    /// The operand of `value`, if that is a negated boolean or float.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        let sign = if inst.ty == Ty::Bool { 1 } else { 1 << (inst.ty.width() - 1) };
        (inst.op == Op::Alu(Alu::Xor) && self.function.constant(inst.args[1]) == Some(sign))
            .then(|| inst.args[0])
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
        if ty == Ty::Bool { self.extension.booleans() } else { Class::Vector }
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

    pub fn define_scalar(&mut self, value: Value, vreg: VReg) {
        self.scalars[value.index()] = Some(vreg);
        self.defined_by[value.index()] = self.code.body.len();
    }

    pub fn define_parts(&mut self, value: Value, parts: VRegs) {
        self.parts[value.index()] = parts;
        self.defined_by[value.index()] = self.code.body.len();
    }

    /// Whether `value` is used only here, in the construct that defines it, so that the two may be fused.
    pub fn is_fusible(&self, value: Value, user: Value) -> bool {
        let [inner, outer] = [value, user].map(|value| self.scope_end(value));
        self.function.uses(value) == 1 && inner <= outer && self.lane_constants.get(value).is_none()
    }

    /// Moves `value` to another class. Returns whether the result was computed at its definition, for all its users.
    pub fn convert(&mut self, value: Value, operation: Operation, operands: &[Operand]) -> bool {
        self.push(operation, operands);
        let is_shared = self.scope_end(value) >= self.position;
        if is_shared {
            self.conversions
                .extend(self.code.body.pop().map(|statement| (self.defined_by[value.index()], statement)));
        }
        is_shared
    }

    /// A uniform value in a general-purpose register.
    pub fn scalar(&mut self, value: Value) -> VReg {
        if let Some(vreg) = self.scalars[value.index()] {
            return vreg;
        }
        if let Some(bits) = self.bits(value) {
            let vreg = self.constant(Class::Scalar, &bits.to_le_bytes());
            return *self.scalars[value.index()].insert(vreg);
        }
        let source = self.part(value, 0);
        let vreg = self.vreg(Class::Scalar);
        let is_shared = match self.function[value].ty {
            Ty::Bool if self.extension == Extension::Avx512 => self.convert(
                value,
                Operation::Pseudo(Pseudo::MaskToScalar),
                &[Def(vreg, Half), Use(source, Whole)],
            ),
            Ty::B64 => self.convert(
                value,
                Operation::Plain(EVEX_Vmovq_rm64_xmm),
                &[Def(vreg, Whole), Use(source, Quarter)],
            ),
            _ => self.convert(
                value,
                Operation::Plain(EVEX_Vmovd_rm32_xmm),
                &[Def(vreg, Half), Use(source, Quarter)],
            ),
        };
        self.scalars[value.index()] = is_shared.then_some(vreg);
        vreg
    }

    /// Vector or mask number `index` of a value. A uniform value has the same one for every index.
    pub fn part(&mut self, value: Value, index: usize) -> VReg {
        if self.parts[value.index()].is_empty() {
            let ty = self.function[value].ty;
            self.parts[value.index()] = if let Some(lanes) = self.lane_constants.get(value).cloned() {
                lanes.chunks(self.extension.lanes()).map(|lanes| self.lane_constant(ty, lanes)).collect()
            } else if let Some(bits) = self.bits(value) {
                let words = [bits as u32, (if ty == Ty::B64 { bits >> 32 } else { bits }) as u32];
                smallvec![self.lane_constant(ty, &[words; SUBGROUP_SIZE as usize / 2].concat())]
            } else {
                let source = self.scalars[value.index()].expect("definitions precede uses");
                let (class, code, view) = match ty {
                    Ty::Bool if self.extension == Extension::Avx512 => (Class::Mask, VEX_Kmovw_kr_r32, Half),
                    Ty::B64 => (Class::Vector, EVEX_Vpbroadcastq_zmm_k1z_r64, Whole),
                    _ => (Class::Vector, EVEX_Vpbroadcastd_zmm_k1z_r32, Half),
                };
                let vreg = self.vreg(class);
                if !self.convert(value, Operation::Plain(code), &[Def(vreg, Whole), Use(source, view)]) {
                    return vreg;
                }
                smallvec![vreg]
            };
        }
        let parts = &self.parts[value.index()];
        parts[index % parts.len()]
    }

    /// A slice's mask with every lane in it.
    pub fn all_lanes(&mut self) -> VReg {
        self.lane_constant(Ty::Bool, &[1; SUBGROUP_SIZE as usize])
    }

    fn lane_constant(&mut self, ty: Ty, lanes: &[u32]) -> VReg {
        if self.class(ty) == Class::Vector {
            let lanes = |lane| lanes[lane % lanes.len()];
            return self
                .words(|lane| if ty == Ty::Bool && lanes(lane) != 0 { u32::MAX } else { lanes(lane) });
        }
        let bits = lanes.iter().rev().fold(0u64, |bits, &lane| bits << 1 | u64::from(lane != 0));
        self.constant(Class::Mask, &bits.to_le_bytes())
    }
}
