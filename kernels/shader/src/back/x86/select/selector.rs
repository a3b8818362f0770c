//! The state of instruction selection: where each value of the IR is, and the code so far.

use std::ops::{Deref, DerefMut};

use iced_x86::Code::{self, *};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use softtensor_tensor::Isa;

use super::halves::Halves;
use crate::analysis::{Analyzed, LikelyLanes, QuadUniformity};
use crate::back::machine::facts::Facts;
use crate::back::machine::frame::FrameLayout;
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Use};
use crate::back::machine::ir::View::{Half, Quarter, Whole};
use crate::back::machine::ir::{Class, Instruction, VReg};
use crate::back::machine::window::Windows;
use crate::back::x86::X86;
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::{MachineFunction, Operand, Operation, Pseudo, Statement};
use crate::ir::{CHUNK_LANES, Ty, Value};
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub type VRegs = SmallVec<[VReg; 4]>;

pub struct Selector<'a> {
    facts: Facts<'a>,
    pub quad_uniformity: QuadUniformity,
    pub likely_lanes: LikelyLanes,
    pub isa: Isa,
    pub extension: Extension,
    pub slices: usize,
    pub waves: u32,
    pub layout: &'a mut FrameLayout,
    pub code: MachineFunction,
    pub kernels: Vec<Kernel>,
    pub windows: Windows,
    /// By offsets, slice and number of words.
    pub gather_plans: FxHashMap<(Value, usize, u32), [Operand; 3]>,
    /// By offsets and slice: the offset of each quad, and then the largest.
    pub quad_offsets: FxHashMap<(Value, usize), VRegs>,
    /// By value and part.
    pub halves: FxHashMap<(Value, usize), Halves>,
    scalars: Vec<Option<VReg>>,
    parts: Vec<VRegs>,
    /// For each value, the number of statements up to its definition.
    pub defined_by: Vec<usize>,
    /// Moves between classes, which go right after the definitions that they read.
    conversions: Vec<(usize, Statement)>,
}

impl<'a> Deref for Selector<'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        &self.facts
    }
}

impl DerefMut for Selector<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.facts
    }
}

impl<'a> Selector<'a> {
    pub fn new(
        function: &'a Analyzed,
        footprint: &Footprint,
        target: &X86,
        layout: &'a mut FrameLayout,
    ) -> Self {
        let facts = Facts::new(function, footprint, layout.parts);
        Self {
            quad_uniformity: QuadUniformity::new(function, &facts.lane_constants),
            likely_lanes: LikelyLanes::new(footprint.lanes),
            facts,
            isa: target.isa,
            extension: target.extension,
            slices: footprint.lanes as usize / target.extension.lanes(),
            waves: footprint.waves,
            layout,
            code: MachineFunction::default(),
            kernels: Vec::new(),
            windows: Windows::default(),
            gather_plans: FxHashMap::default(),
            quad_offsets: FxHashMap::default(),
            halves: FxHashMap::default(),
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

    /// The class of a type's values that are not scalars.
    pub fn class(&self, ty: Ty) -> Class {
        if ty == Ty::Bool { self.extension.booleans() } else { Class::Vector }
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
                smallvec![self.lane_constant(ty, &[words; CHUNK_LANES as usize / 2].concat())]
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

    /// Whether all slices of `value` are known to be equal, as where its lanes depend only on a narrow workgroup's x.
    pub fn repeats(&self, value: Value) -> bool {
        if let Some(lanes) = self.lane_constants.get(value) {
            return lanes.chunks(self.extension.lanes()).all(|slice| lanes.starts_with(slice));
        }
        let parts = &self.parts[value.index()];
        !self.function.is_varying(value)
            || (!self.is_wide(value)
                && parts.first().is_some_and(|first| parts.iter().all(|part| part == first)))
    }

    /// A guess at the lanes of slice `index` of a 32-bit value, up to a uniform term.
    pub fn guess(&mut self, value: Value, index: usize) -> Option<[u32; CHUNK_LANES as usize]> {
        let all = self.likely_lanes.get(self.facts.function, &self.facts.lane_constants, value)?;
        let lanes = self.extension.lanes();
        Some(std::array::from_fn(|lane| all[index * lanes + lane % lanes]))
    }

    /// A slice's mask with every lane in it.
    pub fn all_lanes(&mut self) -> VReg {
        self.lane_constant(Ty::Bool, &[1; CHUNK_LANES as usize])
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
