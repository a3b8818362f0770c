//! The state of lowering, and the values of SPIR-V's ids.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_spirv::spv::Decoration;
use softtensor_spirv::{Id, Instruction, Module, Result, Value as Constant, invalid, unsupported};

use super::arrays::WrittenFlags;
use super::cells::{Cell, Cells};
use super::entry::Modes;
use super::lines::Lines;
use super::locations::Scalar;
use super::pointer::Pointer;
use super::product::Products;
use super::types::{MatrixLayout, Types};
use super::variables::Variables;
use crate::ir::{
    Builder, Builtin, Descriptor, Interface, Number, ResourceKind, Slot, Stability, Value, Values,
};
use crate::library::numbers::{self, Reading};
use crate::options::Observed;

/// The most scalars in one value.
pub const MAX_SCALARS: u64 = 1 << 20;

/// What a SPIR-V id stands for in a function.
#[derive(Clone)]
pub enum Object {
    Scalars(Values),
    Pointer(Pointer),
}

pub struct Lowering<'a> {
    pub module: &'a Module<'a>,
    pub types: &'a Types<'a>,
    pub modes: &'a Modes,
    pub b: &'a Builder,
    pub observed: Observed,
    pub lines: &'a Lines<'a>,
    /// The instruction that is being lowered.
    pub current: Option<Instruction<'a>>,
    /// Those after it in its block.
    pub following: &'a [Instruction<'a>],
    pub written_flags: WrittenFlags,
    pub subgroup_size: u32,
    /// Whether [`Alu::DotBytes`](crate::ir::Alu::DotBytes) is one instruction.
    pub has_byte_dot: bool,
    pub interface: Interface,
    /// The type and the object of each id, from its latest definition.
    pub objects: FxHashMap<Id, (Id, Object)>,
    pub cells: Cells<'a>,
    pub variables: Variables,
    pub resource_positions: FxHashMap<(Slot, ResourceKind, Option<u32>), u32>,
    pub descriptor_positions: FxHashMap<Descriptor, u32>,
    /// The resource behind each descriptor's region handle.
    pub handles: FxHashMap<Value, u32>,
    /// Products that must stay out of fused multiply-adds.
    pub exact_products: RefCell<FxHashSet<Value>>,
    /// Products of halves, whose rounding a fused multiply-add may skip, unlike that of a conversion.
    pub half_products: RefCell<FxHashSet<Value>>,
    /// The scalars of all input variables, one after another.
    pub inputs: Vec<Scalar>,
    /// In a fragment shader, the cell that says whether the invocation has not been discarded.
    pub is_alive: Option<Cell>,
    /// Changes whenever memory may have.
    pub epoch: u32,
    /// Counts the writes to private memory that leave the epoch alone, because they reach no other memory.
    pub private_writes: u32,
    pub products: Products,
    /// About how many values the tensor and image instructions so far will become, once they are specialised.
    pub deferred_size: usize,
    pub work: u64,
    pub work_limit: u64,
}

impl Lowering<'_> {
    /// Accounts for `amount` steps, so that no module takes more than linear time.
    pub fn spend(&mut self, amount: u64) -> Result<()> {
        self.work = self.work.saturating_add(amount);
        if self.work > self.work_limit {
            return Err(unsupported!(
                "inlining and expanding the shader takes over {} steps",
                self.work_limit
            ));
        }
        Ok(())
    }

    /// How a load from private memory may be moved.
    pub fn private_stability(&self) -> Stability {
        Stability::Epoch(self.epoch + self.private_writes)
    }

    /// Where the current instruction is in the source.
    pub fn origin(&self) -> String {
        self.current.map_or("at the start".into(), |inst| self.lines.origin(inst))
    }

    pub fn object(&mut self, id: Id) -> Result<&(Id, Object)> {
        if !self.objects.contains_key(&id) {
            let object = if self.module.is_constant(id) {
                let constant = self.module.constant(id)?;
                (constant.ty, Object::Scalars(self.constant(constant.ty, &constant.value)?))
            } else {
                let variable = self.module.variable(id).map_err(|_| invalid!("%{id} has no value"))?;
                (variable.pointer_type, Object::Pointer(self.global(id, variable)?))
            };
            self.objects.insert(id, object);
        }
        Ok(&self.objects[&id])
    }

    pub fn type_of(&mut self, id: Id) -> Result<Id> {
        Ok(self.object(id)?.0)
    }

    /// The kind of the scalars of `id`.
    pub fn number_of(&mut self, id: Id) -> Result<Number> {
        self.types.number(self.type_of(id)?)
    }

    pub fn scalars(&mut self, id: Id) -> Result<Values> {
        let scalars = match &self.object(id)?.1 {
            Object::Scalars(scalars) => scalars.clone(),
            &Object::Pointer(pointer) => self.pointer_to_scalars(pointer)?,
        };
        self.spend(scalars.len() as u64 / 4)?;
        Ok(scalars)
    }

    /// The scalars of `id`, of which there must be `N`.
    pub fn fixed<const N: usize>(&mut self, id: Id) -> Result<[Value; N]> {
        self.scalars(id)?[..].try_into().map_err(|_| invalid!("%{id} does not have {N} components"))
    }

    pub fn scalar(&mut self, id: Id) -> Result<Value> {
        Ok(self.fixed::<1>(id)?[0])
    }

    /// Defines the result of `inst`, whose type the scalars must fit.
    pub fn define(&mut self, inst: Instruction, scalars: impl IntoIterator<Item = Value>) -> Result<()> {
        let [ty, id] = inst.words()?;
        let mut scalars: Values = scalars.into_iter().collect();
        let info = self.types.get(ty)?;
        if scalars.len() as u64 != info.scalars {
            return Err(invalid!("the operands of {inst} %{id} do not match its type"));
        }
        if let Some(number) = info.number {
            scalars.iter_mut().for_each(|scalar| *scalar = self.b.expect(*scalar, number.ty()));
        }
        self.objects.insert(id, (ty, Object::Scalars(scalars)));
        Ok(())
    }

    /// Whether the invocation's stores take effect, as those of a helper do not.
    pub fn may_write(&self) -> Value {
        let b = self.b;
        self.is_alive.map_or(b.boolean(true), |cell| {
            b.and(b.eq(b.builtin(Builtin::IsHelper), 0), self.cells.read(cell))
        })
    }

    /// Makes a fragment's invocation a helper.
    pub fn demote(&mut self, inst: Instruction) -> Result<()> {
        let cell = self.is_alive.ok_or_else(|| invalid!("{inst} outside a fragment shader"))?;
        self.cells.write(cell, self.b.boolean(false));
        Ok(())
    }

    pub fn has_decoration(&self, inst: Instruction, decoration: Decoration) -> bool {
        inst.optional(1).is_some_and(|id| self.module.decoration(id, decoration).is_some())
    }

    /// The scalars of `id` in the form that arithmetic works on.
    pub fn unpacked(&mut self, id: Id, reading: Reading) -> Result<Values> {
        let number = self.number_of(id)?;
        Ok(self
            .scalars(id)?
            .into_iter()
            .map(|value| numbers::unpack(self.b, value, number, reading))
            .collect())
    }

    /// Defines the result of `inst` from scalars in the form that arithmetic works on.
    pub fn define_packed(
        &mut self,
        inst: Instruction,
        scalars: impl IntoIterator<Item = Value>,
    ) -> Result<()> {
        let (b, number) = (self.b, self.types.number(inst.word(0)?)?);
        self.define(inst, scalars.into_iter().map(|value| numbers::pack(b, value, number)))
    }

    fn constant(&mut self, ty: Id, value: &Constant) -> Result<Values> {
        let numbers = self.flatten(ty, MatrixLayout::default())?;
        let mut bits = Vec::with_capacity(numbers.len());
        self.constant_bits(ty, value, &mut bits)?;
        Ok(numbers
            .into_iter()
            .zip(bits)
            .map(|((number, _), bits)| self.b.constant(number.ty(), bits))
            .collect())
    }

    fn constant_bits(&self, ty: Id, value: &Constant, out: &mut Vec<u64>) -> Result<()> {
        let scalars = self.types.get(ty)?.scalars as usize;
        match (value.scalar(), self.module.ty(ty)?.constituent_count()) {
            (None, Some(count)) => (0..count).try_for_each(|index| {
                let part =
                    value.constituent(index).ok_or_else(|| invalid!("a constant lacks constituents"))?;
                self.constant_bits(self.types.part(ty, index, MatrixLayout::default())?.ty, part, out)
            }),
            (bits, _) => {
                out.resize(out.len() + scalars, bits.unwrap_or(0));
                Ok(())
            }
        }
    }
}
