//! Lowering a SPIR-V entry point to the IR.
//!
//! Calls are inlined, composites become lists of scalars, variables become SSA values where their
//! indices allow it, and loops with a small constant trip count are unrolled.

mod access;
mod address;
mod arithmetic;
mod blocks;
mod cells;
mod composite;
mod control;
mod convert;
mod cube;
mod entry;
mod glsl;
mod image;
mod loops;
mod math;
mod matrix;
mod observe;
mod pointer;
mod sampling;
mod subgroup;
mod switch;
mod tensor;
mod texel;
mod types;
mod variables;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_spirv::spv::{Decoration, Op};
use softtensor_spirv::{Id, Instruction, Module, Result, invalid, unsupported};

use self::blocks::Blocks;
use self::cells::Cells;
use self::control::Frame;
pub use self::entry::lower;
use self::pointer::Pointer;
pub use self::types::Number;
use self::types::Types;
use self::variables::Variables;
use crate::interface::{Interface, Service};
use crate::ir::{self, Builder, Ty, Value, Values};
use crate::profile::Profile;
use crate::{Options, ResourceKind, Slot};

/// The most scalars in one value.
const MAX_SCALARS: u64 = 1 << 20;

/// What a SPIR-V id stands for in a function.
#[derive(Clone)]
enum Object {
    Scalars(Values),
    Pointer(Pointer),
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    types: &'a Types<'a>,
    b: &'a Builder,
    interface: Interface,
    profile: &'a Profile,
    options: &'a Options,
    /// The type and the object of each id, from its latest definition.
    objects: FxHashMap<Id, (Id, Object)>,
    functions: FxHashMap<Id, Rc<Blocks<'a>>>,
    frames: Vec<Frame<'a>>,
    cells: Cells<'a>,
    variables: Variables,
    resource_positions: FxHashMap<(Slot, ResourceKind, Option<u32>), u32>,
    descriptor_positions: FxHashMap<(u32, u64), u32>,
    /// The resource behind each descriptor's region handle.
    handles: FxHashMap<Value, u32>,
    /// Products that `NoContraction` keeps out of fused multiply-adds.
    exact_products: RefCell<FxHashSet<Value>>,
    /// The headers of loops that could not be unrolled.
    rolled_loops: FxHashSet<Id>,

    /// Changes whenever memory may have.
    epoch: u32,
    nesting: u32,
    work: u64,
    work_limit: u64,
}

impl Lowering<'_> {
    /// Accounts for `amount` steps, so that no module takes more than linear time.
    fn spend(&mut self, amount: u64) -> Result<()> {
        self.work = self.work.saturating_add(amount);
        if self.work > self.work_limit {
            return Err(unsupported!(
                "inlining and expanding the shader takes over {} steps",
                self.work_limit
            ));
        }
        Ok(())
    }

    fn object(&mut self, id: Id) -> Result<&(Id, Object)> {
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

    fn type_of(&mut self, id: Id) -> Result<Id> {
        Ok(self.object(id)?.0)
    }

    /// The kind of the scalars of `id`.
    fn number_of(&mut self, id: Id) -> Result<Number> {
        self.types.number(self.type_of(id)?)
    }

    fn scalars(&mut self, id: Id) -> Result<Values> {
        let scalars = match &self.object(id)?.1 {
            Object::Scalars(scalars) => scalars.clone(),
            &Object::Pointer(pointer) => self.pointer_to_scalars(pointer)?,
        };
        self.spend(scalars.len() as u64 / 4)?;
        Ok(scalars)
    }

    /// The scalars of `id`, of which there must be `N`.
    fn fixed<const N: usize>(&mut self, id: Id) -> Result<[Value; N]> {
        self.scalars(id)?[..].try_into().map_err(|_| invalid!("%{id} does not have {N} components"))
    }

    fn scalar(&mut self, id: Id) -> Result<Value> {
        Ok(self.fixed::<1>(id)?[0])
    }

    /// Defines the result of `inst`, whose type the scalars must fit.
    fn define(&mut self, inst: Instruction, scalars: impl IntoIterator<Item = Value>) -> Result<()> {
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

    fn has_decoration(&self, inst: Instruction, decoration: Decoration) -> bool {
        inst.optional(1).is_some_and(|id| self.module.decoration(id, decoration).is_some())
    }

    /// Has the executor perform `service`, and returns its results.
    fn call_service(&mut self, service: Service, args: &[Value], results: &[Ty]) -> Values {
        let b = self.b;
        let op = ir::Op::Call { service: self.interface.services.len() as u32, effect: results.is_empty() };
        self.interface.services.push(service);
        let call = b.emit(op, Ty::Void, &[&[b.boolean(true)], args].concat());
        (0..).zip(results).map(|(index, &ty)| b.emit(ir::Op::Output(index), ty, &[call])).collect()
    }

    /// Lowers an instruction that is not control flow.
    #[inline(never)]
    fn instruction(&mut self, inst: Instruction) -> Result<()> {
        let handled = self.memory(inst)?
            || self.pointer_instruction(inst)?
            || self.composite(inst)?
            || self.arithmetic(inst)?
            || self.conversion(inst)?
            || self.matrix(inst)?
            || self.tensor(inst)?
            || self.image(inst)?
            || self.subgroup(inst)?;
        match inst.op {
            _ if handled => {}
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst)?,
            Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => {}
            _ => return Err(unsupported!("{inst} in a compute shader")),
        }
        if self.b.is_mistyped() {
            return Err(invalid!("an operand of {inst} has the wrong type"));
        }
        Ok(())
    }

    fn extended(&mut self, inst: Instruction) -> Result<()> {
        match self.module.import(inst.word(2)?)? {
            "GLSL.std.450" => self.glsl(inst),
            "NonSemantic.DebugPrintf" => self.print(inst),
            name if name.starts_with("NonSemantic.") => Ok(()),
            name => Err(unsupported!("the extended instruction set {name:?} in a compute shader")),
        }
    }

    fn print(&mut self, inst: Instruction) -> Result<()> {
        let format = self.module.string(inst.word(4)?)?.to_owned();
        self.spend(format.len() as u64 / 16)?;
        let (mut args, mut numbers) = (Vec::new(), Vec::new());
        for &id in inst.rest(5) {
            let number = self.number_of(id)?;
            for scalar in self.scalars(id)? {
                args.push(match number {
                    Number::Float(kind) => {
                        self.b.convert_float(scalar, kind, softtensor_spirv::FloatKind::F64)
                    }
                    _ => self.b.expect(scalar, number.ty()),
                });
                numbers.push(number);
            }
        }
        self.call_service(Service::Print { format, numbers }, &args, &[]);
        Ok(())
    }
}
